//! The functions that copy and fill strings and memory, and their checked forms.

use smallvec::SmallVec;
use truefold_analysis::memory::constant_offset;
use truefold_ir::{
    AttrKind, AttrSet, Attribute, ConstKind, Editor, Inst, Int, Intrinsic, Place, Predicate, Type, Value, fold,
};
use truefold_transform::require;

use super::{LibraryCall, functions};

/// The longest padded copy of a string that is made a constant.
const MAX_PADDED: u64 = 128;

impl LibraryCall<'_, '_, '_> {
    pub fn copy(&mut self, name: &str) -> Option<Value> {
        let unchecked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
        let needed: &[&str] = match unchecked.unwrap_or(name) {
            "memset" => &["memset"],
            "memmove" | "bcopy" => &["memmove"],
            "strncpy" | "stpncpy" => &["memcpy", "memset"],
            "memcpy" | "mempcpy" | "strcpy" | "stpcpy" | "strcat" | "strncat" | "strlcpy" => &["memcpy"],
            _ => &[],
        };
        require(needed.iter().all(|name| self.may_call(name)))?;
        if let Some(unchecked) = unchecked {
            return self.without_check(unchecked);
        }
        if let Some(bytes) = duplicated_bytes(self.cx.ed, self.inst).filter(|_| matches!(name, "strdup" | "strndup")) {
            let (attrs, size) = (self.attrs(), Attribute::Int(AttrKind::DereferenceableOrNull, bytes));
            let is_last_form = name == "strdup" || self.length(self.args[0]) > self.number_at(1);
            if is_last_form && self.ctx.result_attrs(attrs).dereferenceable_or_null() < bytes {
                self.cx.ed.set_call_attrs(self.inst, self.ctx.with_attr(attrs, Place::Result, size));
            }
        }
        let &[to, from, ..] = &self.args[..] else { return None };
        match name {
            "memcpy" | "memmove" | "mempcpy" | "memset" => Some(self.copy_memory(name)),
            "bcopy" => Some(self.bulk(Intrinsic::MEMMOVE, from, to, self.args[2])),
            "strcpy" | "stpcpy" => self.copy_string(name == "stpcpy"),
            "strncpy" | "stpncpy" => self.copy_padded(name == "stpncpy"),
            "strcat" | "strncat" => self.append(),
            "strlcpy" => self.copy_bounded(),
            "strndup" => {
                let limit = self.number_at(1)?;
                (self.whole_length(0)? <= limit).then(|| self.call_named("strdup", &[to]))?
            }
            _ => None,
        }
    }

    fn copy_memory(&mut self, name: &str) -> Value {
        let (to, count) = (self.args[0], self.args[2]);
        let (id, from) = match name {
            "memset" => (Intrinsic::MEMSET, self.character(1)),
            "memmove" => (Intrinsic::MEMMOVE, self.args[1]),
            _ => (Intrinsic::MEMCPY, self.args[1]),
        };
        self.bulk(id, to, from, count);
        if name == "mempcpy" { self.advanced(to, count) } else { to }
    }

    fn copy_string(&mut self, gives_end: bool) -> Option<Value> {
        let (to, from) = (self.args[0], self.args[1]);
        if to == from {
            return if gives_end {
                self.call_named("strlen", &[to]).map(|length| self.advanced(to, length))
            } else {
                Some(to)
            };
        }
        if let Some(length) = self.length(from) {
            self.copy_bytes(to, from, length + 1);
            return Some(self.advanced_by(to, if gives_end { length as usize } else { 0 }));
        }
        if !gives_end {
            self.accesses(&[0, 1]);
        }
        (gives_end && !self.is_used()).then(|| self.call_named("strcpy", &[to, from]))?
    }

    fn copy_padded(&mut self, gives_end: bool) -> Option<Value> {
        let (to, mut from, count, end) = (self.args[0], self.args[1], self.number_at(2), self.byte(0));
        if self.least(2) > 0 {
            self.accesses(&[0, 1]);
        }
        if count == Some(0) {
            return Some(to);
        }
        if count == Some(1) {
            let first = self.load_byte(from);
            self.store_byte(first, to);
            let (is_empty, next) = (self.build().icmp(Predicate::Eq, first, end), self.advanced_by(to, 1));
            return Some(if gives_end { self.build().select(is_empty, to, next) } else { to });
        }
        let length = self.whole_length(1).or_else(|| Some(self.string(from)?.len() as u64))?;
        if length == 0 {
            self.bulk(Intrinsic::MEMSET, to, end, self.args[2]);
            return Some(to);
        }
        let count = count?;
        if count > length + 1 {
            let mut padded = self.string(from).filter(|_| count <= MAX_PADDED)?.into_owned();
            padded.resize(count as usize, 0);
            from = self.new_string(&padded);
        }
        self.copy_bytes(to, from, count);
        Some(self.advanced_by(to, if gives_end { length.min(count) as usize } else { 0 }))
    }

    fn append(&mut self) -> Option<Value> {
        let (to, from, is_bounded) = (self.args[0], self.args[1], self.args.len() == 3);
        let reads = !is_bounded || self.least(2) > 0;
        self.accesses(if reads { &[0, 1] } else { &[0] });
        let limit = if is_bounded { self.number_at(2)? } else { u64::MAX };
        let length = if limit == 0 { 0 } else { self.whole_length(1).filter(|&length| length <= limit)? };
        if length > 0 {
            let used = self.call_named("strlen", &[to])?;
            let end = self.advanced(to, used);
            self.copy_bytes(end, from, length + 1);
        }
        Some(to)
    }

    fn copy_bounded(&mut self) -> Option<Value> {
        let (to, from) = (self.args[0], self.args[1]);
        let writes = self.least(2) > 0;
        self.accesses(if writes { &[0, 1] } else { &[1] });
        let room = self.number_at(2)?;
        let known = self.length(from);
        let length = match known {
            Some(length) => self.size(length),
            None => (room <= 1).then(|| self.call_named("strlen", &[from]))??,
        };
        if writes {
            self.copy_cut(to, from, known.unwrap_or(0), room);
        }
        Some(length)
    }

    /// Copies as much of a string as fits in `room` bytes, which are not zero, with a terminator.
    pub fn copy_cut(&mut self, to: Value, from: Value, length: u64, room: u64) {
        if length > 0 && length < room {
            self.copy_bytes(to, from, length + 1);
            return;
        }
        let kept = length.min(room - 1);
        if kept > 0 {
            self.copy_bytes(to, from, kept);
        }
        let end = self.advanced_by(to, kept as usize);
        self.store_byte(self.byte(0), end);
    }

    /// A call of `__name_chk` whose check cannot fail is a call of `name`.
    fn without_check(&mut self, name: &str) -> Option<Value> {
        let (flag, room) = match name {
            "sprintf" | "vsprintf" => (Some(1), 2),
            "snprintf" | "vsnprintf" => (Some(2), 3),
            _ => (None, self.args.len() - 1),
        };
        require(flag.is_none_or(|flag| self.number_at(flag) == Some(0)))?;
        let needed = match name {
            "strcpy" | "stpcpy" => self.whole_length(1).map(|length| self.size(length + 1)),
            "strlen" => self.whole_length(0).map(|length| self.size(length + 1)),
            "sprintf" | "vsprintf" | "strcat" | "strncat" | "strlcat" => None,
            "snprintf" | "vsnprintf" => Some(self.args[1]),
            "memccpy" => Some(self.args[3]),
            _ => Some(self.args[2]),
        };
        let fits = |needed| {
            needed == self.args[room]
                || self.ctx.as_int(needed).zip(self.ctx.as_int(self.args[room])).is_some_and(|(a, b)| a.ule(b))
        };
        if self.ctx.as_int(self.args[room]).is_some_and(Int::is_all_ones) || needed.is_some_and(fits) {
            if name.starts_with("mem") && name != "memccpy" {
                return Some(self.copy_memory(name));
            }
            let kept = (0..self.args.len()).filter(|&position| position != room && Some(position) != flag);
            let (args, sets): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
                kept.map(|at| (self.args[at], self.ctx.attr_set_at(self.attrs(), Place::Param(at)))).unzip();
            // The further arguments of `sprintf` are passed as their attributes say.
            let call = self.call_named(name, &args)?;
            self.cx.ed.set_call_attrs(call.as_inst()?, self.ctx.attr_list(AttrSet::EMPTY, AttrSet::EMPTY, &sets));
            return Some(call);
        }
        // The check stays, but of a copy whose length is known.
        let (to, size) = (self.args[0], needed.filter(|_| matches!(name, "strcpy" | "stpcpy"))?);
        let copied = self.call_named("__memcpy_chk", &[to, self.args[1], size, self.args[room]])?;
        let one = self.ctx.small_int(self.ctx.index_type(Type::ptr(0)), 1);
        let length = self.build().sub(size, one);
        Some(if name == "stpcpy" { self.advanced(to, length) } else { copied })
    }
}

/// The size of the block that `strdup` or `strndup` allocates for a constant string.
pub(in crate::procedures) fn duplicated_bytes(ed: &Editor<'_>, call: Inst) -> Option<u64> {
    let ctx = ed.ctx;
    let (string, offset) = constant_offset(ed, *ed.arguments(call).first().filter(|it| it.is_const())?);
    let limit = match functions::called(ed, call)? {
        "strndup" => ctx.as_int(ed.arguments(call)[1])?.to_u64()?,
        name => (name == "strdup").then_some(u64::MAX)?,
    };
    let length = match ctx.const_kind(fold::constant_initializer(ctx, ctx.as_global(string)?)?) {
        ConstKind::Bytes(bytes) => bytes.get(usize::try_from(offset).ok()?..)?.iter().position(|&byte| byte == 0)?,
        kind => matches!(kind, ConstKind::Zero).then_some(0)?,
    };
    Some(limit.min(length as u64) + 1)
}
