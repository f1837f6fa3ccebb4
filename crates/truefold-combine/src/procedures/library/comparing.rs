//! The functions that compare strings and memory.

use truefold_analysis::memory::is_dereferenceable;
use truefold_ir::{Access, Align, Predicate, Type, Value, fold};
use truefold_transform::require;

use super::LibraryCall;

impl LibraryCall<'_, '_, '_> {
    pub fn compare(&mut self, name: &str) -> Option<Value> {
        let (a, b) = (self.args[0], self.args[1]);
        let limit = if name == "strcmp" { Some(u64::MAX) } else { self.number_at(2) };
        let are_strings = name.starts_with("str");
        if a == b || limit == Some(0) {
            return Some(self.result(0));
        }
        if let Some(order) = self.compare_constants(are_strings) {
            return Some(order);
        }
        if limit == Some(1) {
            return Some(self.difference_of_first_bytes());
        }
        if are_strings { self.compare_strings(limit) } else { self.compare_memory(name, limit) }
    }

    fn difference_of_first_bytes(&mut self) -> Value {
        let ty = self.ty;
        let [a, b] = [0, 1].map(|position| {
            let byte = self.load_byte(self.args[position]);
            self.build().zext(byte, ty)
        });
        self.build().sub(a, b)
    }

    fn compare_constants(&mut self, are_strings: bool) -> Option<Value> {
        let (a, b) = (self.bytes(self.args[0])?, self.bytes(self.args[1])?);
        let end = a.iter().zip(b.iter()).position(|(a, b)| a != b || are_strings && *a == 0);
        let Some(end) = end.filter(|&end| a[end] != b[end]) else { return Some(self.result(0)) };
        let (order, same, end) = (self.result(a[end].cmp(&b[end]) as i64), self.result(0), self.size(end as u64));
        let Some(&count) = self.args.get(2) else { return Some(order) };
        let stops_before = self.build().icmp(Predicate::Ule, count, end);
        Some(self.build().select(stops_before, same, order))
    }

    fn compare_strings(&mut self, limit: Option<u64>) -> Option<Value> {
        if limit.is_some() || self.least(2) > 0 {
            self.accesses(&[0, 1]);
        }
        let limit = limit?;
        let lengths = [0, 1].map(|position| self.whole_length(position));
        if lengths.contains(&Some(0)) {
            return Some(self.difference_of_first_bytes());
        }
        let count = (lengths.into_iter().flatten().min()? + 1).min(limit);
        // `memcmp` may read all the bytes, where a string compare stops at the first difference.
        let is_readable = |position: usize| {
            lengths[position].is_some()
                || self.is_only_compared_with(self.result(0), false)
                    && self.cx.ed.policy().may_speculate_loads()
                    && is_dereferenceable(self.cx.ed, self.args[position], count, Align::ONE)
        };
        require(is_readable(0) && is_readable(1))?;
        self.call_named("memcmp", &[self.args[0], self.args[1], self.size(count)])
    }

    fn compare_memory(&mut self, name: &str, count: Option<u64>) -> Option<Value> {
        self.accesses_all(&[0, 1], 2);
        require(name == "bcmp" || self.is_only_tested_for_zero())?;
        let as_words = count.filter(|_| self.is_only_tested_for_zero()).and_then(|count| self.compare_words(count));
        as_words.or_else(|| if name == "bcmp" { None } else { self.call_named("bcmp", &self.args.clone()) })
    }

    /// Whether two aligned integers of so many bytes differ.
    fn compare_words(&mut self, bytes: u64) -> Option<Value> {
        let (ctx, ty) = (self.ctx, self.ty);
        let word = Type::int(u32::try_from(bytes).ok()?.checked_mul(8).filter(|&width| ctx.is_legal_int(width))?);
        let (pointers, align) = ([self.args[0], self.args[1]], ctx.preferred_align(word));
        let constants = pointers.map(|pointer| fold::load(ctx, word, pointer.as_const()?));
        let mut is_aligned = |pointer| {
            self.cx
                .facts
                .known(self.cx.ed, pointer, self.inst)
                .is_some_and(|known| known.trailing_zeros() >= align.log2())
        };
        require((0..2).all(|side| constants[side].is_some() || is_aligned(pointers[side])))?;
        let mut build = self.build();
        let [a, b] = [0, 1].map(|side| {
            constants[side].map_or_else(|| build.load(word, pointers[side], Access::plain(align)).into(), Value::from)
        });
        let differ = build.icmp(Predicate::Ne, a, b);
        Some(build.zext(differ, ty))
    }
}
