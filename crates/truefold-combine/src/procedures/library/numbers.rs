//! The functions on integers and characters, and those that read an integer from a string.

use truefold_ir::{Access, AttrKind, Attribute, Captures, Flags, Intrinsic, Opcode, Predicate, Type, Value};
use truefold_transform::require;

use super::LibraryCall;

impl LibraryCall<'_, '_, '_> {
    pub fn number(&mut self, name: &str) -> Option<Value> {
        let (ctx, ty, x) = (self.ctx, self.ty, self.args[0]);
        let own = self.cx.ed.ty(x);
        let number = |number| ctx.small_int(own, number);
        let result = match name {
            "abs" | "labs" | "llabs" => self.intrinsic(Intrinsic::ABS, &[ty], &[x, ctx.bool(true).into()]),
            "toascii" => self.build().and(x, number(0x7f)),
            "isascii" => self.build().icmp(Predicate::Ult, x, number(0x80)),
            "isdigit" => {
                let digit = self.build().sub(x, number(b'0'.into()));
                self.build().icmp(Predicate::Ult, digit, number(10))
            }
            "ffs" | "ffsl" | "ffsll" => {
                let zeros = self.intrinsic(Intrinsic::CTTZ, &[own], &[x, ctx.bool(true).into()]);
                let mut build = self.build();
                let place = build.add(zeros, number(1));
                let (place, any) = (build.resize(place, ty, false), build.icmp(Predicate::Ne, x, number(0)));
                build.select(any, place, ctx.zero(ty))
            }
            "fls" | "flsl" | "flsll" => {
                let (zeros, width) =
                    (self.intrinsic(Intrinsic::CTLZ, &[own], &[x, ctx.bool(false).into()]), own.int_width()?);
                self.build().binary(Opcode::Sub, Flags::NONE, number(width.into()), zeros)
            }
            "atoi" | "atol" | "atoll" => return Some(self.result(parse(&self.string(x)?, 10, ty.int_width()?, true)?)),
            "strtol" | "strtoll" | "strtoul" | "strtoull" => return self.read_integer(!name.contains('u')),
            _ => return None,
        };
        Some(self.build().resize(result, ty, false))
    }

    fn read_integer(&mut self, signed: bool) -> Option<Value> {
        let (ctx, string, end) = (self.ctx, self.args[0], self.args[1]);
        if ctx.is_zero(end) && !ctx.param_attrs(self.attrs(), 0).has(AttrKind::Captures) {
            self.add_attribute(0, Attribute::Int(AttrKind::Captures, Captures::NONE.bits()));
        }
        require(ctx.is_zero(end) || self.cx.facts.is_non_zero(self.cx.ed, end, self.inst))?;
        let text = self.string(string)?;
        let number = parse(&text, self.number_at(2)?.try_into().ok()?, self.ty.int_width()?, signed)?;
        if !ctx.is_zero(end) {
            let after = self.advanced_by(string, text.len());
            self.build().store(after, end, Access::plain(ctx.abi_align(Type::ptr(0))));
        }
        Some(self.result(number))
    }
}

/// What `strtol` or `strtoul` gives for a string that is all one number, unless it might set `errno`.
fn parse(text: &[u8], base: u32, width: u32, signed: bool) -> Option<i64> {
    let text = str::from_utf8(text).ok()?.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    let (negative, digits) = (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text));
    let (base, digits) = match (base, digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"))) {
        (0 | 16, Some(digits)) => (16, digits),
        (0, _) => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        (2..=36, _) => (base, digits),
        _ => return None,
    };
    let size = u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?;
    let most = (u64::MAX >> (64 - width + u32::from(signed))) + u64::from(signed && negative);
    (size <= most).then(|| if negative { size.wrapping_neg() } else { size } as i64)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn numbers_are_read_whole_and_in_range() {
        assert_eq!(parse(b" \t-0x80", 0, 8, true), Some(-128));
        assert_eq!(parse(b"017", 0, 32, true), Some(15));
        assert_eq!(parse(b"-1", 10, 32, false), Some(-1));
        for text in ["128", "", "-", "+-1", "-+1", "0x", "12 ", "09"] {
            assert_eq!(parse(text.as_bytes(), 0, 8, true), None, "{text}");
        }
    }
}
