//! The functions that find a length or a place in a string.

use truefold_ir::{Access, Detail, Flags, Int, Intrinsic, Opcode, Predicate, Type, Value};
use truefold_transform::require;

use super::LibraryCall;

impl LibraryCall<'_, '_, '_> {
    pub fn search(&mut self, name: &str) -> Option<Value> {
        match name {
            "strlen" => self.string_length(None),
            "wcslen" => self.wide_length(),
            "strnlen" => self.string_length(Some(self.args[1])),
            "strchr" => self.first_in_string(),
            "strrchr" => self.last_in_string(),
            "memchr" => self.first_in_memory(),
            "memrchr" => self.last_in_memory(),
            "strstr" => self.substring(),
            _ => self.span(name),
        }
    }

    /// A place in the first argument, or null.
    fn place(&mut self, index: Option<usize>) -> Value {
        match index {
            Some(index) => self.advanced_by(self.args[0], index),
            None => self.result(0),
        }
    }

    fn wanted_byte(&self) -> Option<u8> {
        Some(self.ctx.as_int(self.args[1])?.low_word() as u8)
    }

    fn string_length(&mut self, bound: Option<Value>) -> Option<Value> {
        let (string, ty, limit) = (self.args[0], self.ty, bound.and_then(|_| self.number_at(1)));
        let reads = bound.is_none() || self.least(1) > 0;
        if limit == Some(0) {
            return Some(self.result(0));
        }
        if limit == Some(1) || reads && self.is_only_tested_for_zero() {
            let (mut first, end) = (self.load_byte(string), self.byte(0));
            if limit == Some(1) {
                first = self.build().icmp(Predicate::Ne, first, end);
            }
            return Some(self.build().zext(first, ty));
        }
        if let Some(length) = self.length(string).or_else(|| Some(self.string(string)?.len() as u64)) {
            let length = self.size(length);
            return Some(bound.map_or(length, |bound| self.intrinsic(Intrinsic::UMIN, &[ty], &[length, bound])));
        }
        if reads {
            self.accesses(&[0]);
        }
        let (ed, inner) = (&*self.cx.ed, string.as_inst().filter(|_| bound.is_none())?);
        match (ed.opcode(inner), ed.operands(inner)) {
            (Opcode::Select, &[condition, yes, no]) => {
                let (yes, no) = (self.size(self.length(yes)?), self.size(self.length(no)?));
                Some(self.build().select(condition, yes, no))
            }
            // A string that fills its object is as much shorter as it is entered later.
            (Opcode::GetElementPtr, &[base, index])
                if ed.op(inner).detail == Detail::Gep(Type::I8) && ed.ty(index) == ty =>
            {
                let length = self.length(base)?;
                let fills = self.ctx.as_global(base).is_some() && self.bytes(base)?.len() as u64 == length + 1;
                require(fills || self.cx.facts.known(ed, index, self.inst)?.umax() <= length.into())?;
                let length = self.size(length);
                Some(self.build().sub(length, index))
            }
            _ => None,
        }
    }

    /// `wcslen`, where the module says how wide a `wchar_t` is.
    fn wide_length(&mut self) -> Option<Value> {
        let (ctx, string, ty, size) = (self.ctx, self.args[0], self.ty, self.ctx.module_flags().wchar_size?);
        let character = Type::int(8 * u32::from(size));
        if self.is_used() && self.is_only_tested_for_zero() && character.int_width() <= ty.int_width() {
            let first = self.build().load(character, string, Access::plain(ctx.abi_align(character)));
            return Some(self.build().zext(first, ty));
        }
        let length = |string| {
            let bytes = self.bytes(string)?;
            let length =
                bytes.chunks_exact(size.into()).position(|character| character.iter().all(|&byte| byte == 0))?;
            Some((length as u64, (length + 1) * usize::from(size) == bytes.len()))
        };
        let (ed, Some(inner)) = (&*self.cx.ed, string.as_inst()) else { return Some(self.size(length(string)?.0)) };
        match (ed.opcode(inner), ed.operands(inner)) {
            (Opcode::Select, &[condition, yes, no]) => {
                let (yes, no) = (self.size(length(yes)?.0), self.size(length(no)?.0));
                Some(self.build().select(condition, yes, no))
            }
            (Opcode::GetElementPtr, &[base, index])
                if ed.op(inner).detail == Detail::Gep(character) && ed.ty(index) == ty =>
            {
                let (length, fills) = length(base)?;
                let fills = fills && ctx.as_global(base).is_some();
                require(fills || self.cx.facts.known(ed, index, self.inst)?.umax() <= length.into())?;
                let length = self.size(length);
                Some(self.build().sub(length, index))
            }
            _ => None,
        }
    }

    /// The first argument if it starts with the wanted character and `count`, if any, is not zero. Otherwise null.
    fn found_at_start(&mut self, count: Option<Value>) -> Value {
        let (start, null, none) = (self.args[0], self.result(0), self.size(0));
        let (first, wanted) = (self.load_byte(start), self.character(1));
        let mut found = self.build().icmp(Predicate::Eq, first, wanted);
        if let Some(count) = count {
            let (looks, no) = (self.build().icmp(Predicate::Ne, count, none), self.ctx.bool(false));
            found = self.build().select(looks, found, no);
        }
        self.build().select(found, start, null)
    }

    fn first_in_string(&mut self) -> Option<Value> {
        let string = self.args[0];
        self.accesses(&[0]);
        if self.is_used() && self.is_only_compared_with(string, true) {
            return Some(self.found_at_start(None));
        }
        let Some(wanted) = self.wanted_byte() else {
            let length = self.whole_length(0).or_else(|| Some(self.string(string)?.len() as u64))?;
            return self.call_named("memchr", &[string, self.args[1], self.size(length + 1)]);
        };
        if let Some(text) = self.string(string) {
            return Some(self.place(if wanted == 0 {
                Some(text.len())
            } else {
                text.iter().position(|&c| c == wanted)
            }));
        }
        require(wanted == 0)?;
        if self.is_only_tested_for_zero() && !truefold_analysis::memory::null_is_valid(self.cx.ed, self.ty) {
            return Some(string);
        }
        let length = self.call_named("strlen", &[string])?;
        Some(self.advanced(string, length))
    }

    fn last_in_string(&mut self) -> Option<Value> {
        self.accesses(&[0]);
        match self.length(self.args[0]) {
            Some(length) if self.wanted_byte().is_some() => {
                let (bytes, wanted) = (self.bytes(self.args[0])?, self.wanted_byte()?);
                Some(self.place(bytes[..=length as usize].iter().rposition(|&byte| byte == wanted)))
            }
            Some(length) if self.ctx.triple().os == truefold_ir::Os::Linux => {
                self.call_named("memrchr", &[self.args[0], self.args[1], self.size(length + 1)])
            }
            None if self.wanted_byte() == Some(0) => self.call_named("strchr", &[self.args[0], self.args[1]]),
            _ => None,
        }
    }

    /// What `memchr` and `memrchr` both give for no byte or one.
    fn in_short_memory(&mut self) -> Option<Value> {
        if self.least(2) > 0 {
            self.accesses(&[0]);
        }
        match self.number_at(2)? {
            0 => Some(self.result(0)),
            1 => Some(self.found_at_start(None)),
            _ => None,
        }
    }

    /// `place` if `count` reaches past `index`, and otherwise null.
    fn if_reached(&mut self, index: usize) -> Value {
        let (count, index_value, null, place) =
            (self.args[2], self.size(index as u64), self.result(0), self.place(Some(index)));
        let short = self.build().icmp(Predicate::Ule, count, index_value);
        self.build().select(short, null, place)
    }

    fn first_in_memory(&mut self) -> Option<Value> {
        if let Some(found) = self.in_short_memory() {
            return Some(found);
        }
        let (start, count, limit) = (self.args[0], self.args[2], self.number_at(2));
        let is_compared_with_start = self.is_used() && self.is_only_compared_with(start, true);
        if is_compared_with_start && self.least(2) > 0 {
            return Some(self.found_at_start(None));
        }
        let all = self.bytes(start)?;
        let bytes = &all[..limit.map_or(all.len(), |limit| limit.min(all.len() as u64) as usize)];
        if let Some(wanted) = self.wanted_byte() {
            return Some(
                bytes.iter().position(|&byte| byte == wanted).map_or(self.result(0), |index| self.if_reached(index)),
            );
        }
        let runs: Vec<usize> = (0..bytes.len()).filter(|&at| at == 0 || bytes[at] != bytes[at - 1]).take(3).collect();
        if runs.len() < 3 {
            let wanted = self.character(1);
            return Some(runs.iter().rev().fold(self.result(0), |otherwise, &index| {
                let (byte, offset, place) = (self.byte(bytes[index]), self.size(index as u64), self.place(Some(index)));
                let (matches, reached) =
                    (self.build().icmp(Predicate::Eq, wanted, byte), self.build().icmp(Predicate::Ugt, count, offset));
                let found = self.build().and(reached, matches);
                self.build().select(found, place, otherwise)
            }));
        }
        if is_compared_with_start {
            return Some(self.found_at_start(Some(count)));
        }
        require(limit.is_some() && self.is_only_tested_for_zero() && !self.is_for_size())?;
        let (member, ty) = (self.is_one_of(bytes)?, self.ty);
        Some(self.build().inttoptr(member, ty))
    }

    /// Whether the wanted character is in a set that fits in a register's bits, or is at most two runs.
    fn is_one_of(&mut self, set: &[u8]) -> Option<Value> {
        let (ctx, most) = (self.ctx, u32::from(*set.iter().max()?));
        if ctx.layout().legal_ints().iter().any(|&legal| legal > most) {
            let width = (most.max(7) + 1).next_power_of_two();
            let (ty, bits) = (
                Type::int(width),
                set.iter().fold(Int::zero(width), |all, &byte| all | Int::one_bit(width, byte.into())),
            );
            let wanted = self.character(1);
            let mut build = self.build();
            let place = build.zext(wanted, ty);
            let (fits, bit) = (
                build.icmp(Predicate::Ult, place, ctx.small_int(ty, width.into())),
                build.shl(ctx.small_int(ty, 1), place),
            );
            let masked = build.and(bit, ctx.int(ty, bits));
            let is_set = build.icmp(Predicate::Ne, masked, ctx.zero(ty));
            return Some(build.select(fits, is_set, ctx.bool(false)));
        }
        let mut sorted = set.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let runs: Vec<_> = sorted.chunk_by(|a, b| b - a == 1).collect();
        require(runs.len() <= 2)?;
        let wanted = self.character(1);
        Some(runs.iter().fold(ctx.bool(false).into(), |any, run| {
            let (first, last) = (self.byte(run[0]), self.byte(run[run.len() - 1] - run[0]));
            let mut build = self.build();
            let offset = build.sub(wanted, first);
            let inside = build.icmp(Predicate::Ule, offset, last);
            build.or(any, inside)
        }))
    }

    fn last_in_memory(&mut self) -> Option<Value> {
        self.accesses_all(&[0], 2);
        if let Some(found) = self.in_short_memory() {
            return Some(found);
        }
        let (start, count, limit, all) = (self.args[0], self.args[2], self.number_at(2), self.bytes(self.args[0])?);
        let bytes = all.get(..limit.map_or(Some(all.len()), |limit| usize::try_from(limit).ok())?)?;
        if let Some(wanted) = self.wanted_byte() {
            match bytes.iter().rposition(|&byte| byte == wanted) {
                Some(index) if limit.is_none() && bytes[..index].contains(&wanted) => {}
                index => return Some(index.map_or(self.result(0), |index| self.if_reached(index))),
            }
        }
        let Some(&only) = bytes.first() else { return Some(self.result(0)) };
        require(bytes.iter().all(|&byte| byte == only))?;
        let (wanted, only, none, one, null, no) =
            (self.character(1), self.byte(only), self.size(0), self.size(1), self.result(0), self.ctx.bool(false));
        let mut build = self.build();
        let (looks, matches) = (build.icmp(Predicate::Ne, count, none), build.icmp(Predicate::Eq, only, wanted));
        let (found, last) = (build.select(looks, matches, no), build.sub(count, one));
        let place = build.gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, start, &[last]);
        Some(build.select(found, place, null))
    }

    fn substring(&mut self) -> Option<Value> {
        let (within, wanted) = (self.args[0], self.args[1]);
        match (self.string(within), self.string(wanted).as_deref()) {
            _ if within == wanted => Some(within),
            (_, Some([])) => Some(within),
            (Some(text), Some(part)) => Some(self.place(text.windows(part.len()).position(|window| window == part))),
            (_, Some(&[only])) => self.call_named("strchr", &[within, self.int(only.into())]),
            _ => {
                self.accesses(&[0, 1]);
                None
            }
        }
    }

    /// `strspn`, `strcspn` and `strpbrk`.
    fn span(&mut self, name: &str) -> Option<Value> {
        let (text, set) = (self.string(self.args[0]), self.string(self.args[1]));
        match (name, text.as_deref(), set.as_deref()) {
            (_, Some([]), _) | ("strspn" | "strpbrk", _, Some([])) => Some(self.result(0)),
            (_, Some(text), Some(set)) => {
                let end = text.iter().position(|character| set.contains(character) != (name == "strspn"));
                Some(if name == "strpbrk" { self.place(end) } else { self.size(end.unwrap_or(text.len()) as u64) })
            }
            ("strcspn", _, Some([])) => self.call_named("strlen", &[self.args[0]]),
            ("strpbrk", _, Some(&[only])) => self.call_named("strchr", &[self.args[0], self.int(only.into())]),
            _ => None,
        }
    }
}
