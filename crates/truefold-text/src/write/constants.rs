//! Constants.

use truefold_ir::{
    Const, ConstExpr, ConstKind, Detail, Flags, Float, FloatFormat, Global, InlineAsm, Int, Opcode, Type, TypeKind,
};

use super::UNKNOWN;
use super::numbering::Numbering;
use super::text::Text;

impl Numbering<'_> {
    pub fn global_name(&self, out: &mut Text, global: Global) {
        out.put("@");
        match self.ctx.global(global).name {
            Some(name) => out.name(self.ctx.bytes(name)),
            None if let Some(number) = self.global_number(global) => out.number(number),
            None => out.put(UNKNOWN),
        };
    }

    pub fn typed_constant(&self, out: &mut Text, constant: Const) {
        self.ty(out, self.ctx.const_type(constant));
        self.constant(out.put(" "), constant);
    }

    pub fn constant(&self, out: &mut Text, constant: Const) {
        let (ctx, ty) = (self.ctx, self.ctx.const_type(constant));
        match ctx.const_kind(constant) {
            ConstKind::Int(_) | ConstKind::Float(_) if ty.is_vector() && ctx.is_zero(constant) => {
                _ = out.put("zeroinitializer");
            }
            ConstKind::Int(int) => self.in_every_lane(out, ty, |out| _ = out.int_value(int)),
            ConstKind::Float(float) => self.in_every_lane(out, ty, |out| _ = out.float(*float)),
            ConstKind::Zero if ty.is_ptr() => _ = out.put("null"),
            ConstKind::Zero if ty == Type::TOKEN => _ = out.put("none"),
            ConstKind::Zero => _ = out.put("zeroinitializer"),
            ConstKind::Undef => _ = out.put("undef"),
            ConstKind::Poison => _ = out.put("poison"),
            ConstKind::Aggregate(members) => self.aggregate(out, ty, members),
            ConstKind::Bytes(bytes) => _ = out.put("c").quoted(bytes),
            ConstKind::Global(global) => self.global_name(out, *global),
            ConstKind::Expr(expr) => self.constant_expression(out, expr),
            ConstKind::BlockAddress(function, label) => {
                self.global_name(out.put("blockaddress("), *function);
                match self.addressed_block(*function, *label) {
                    Some(label) => label.write(out.put(", %")),
                    None => _ = out.put(", ").put(UNKNOWN),
                }
                out.put(")");
            }
            ConstKind::DsoLocalEquivalent(global) => self.global_name(out.put("dso_local_equivalent "), *global),
            ConstKind::NoCfi(global) => self.global_name(out.put("no_cfi "), *global),
            ConstKind::PtrAuth(parts) => {
                let shown = parts.iter().rposition(|&part| !ctx.is_zero(part)).unwrap_or(0).max(1);
                out.put("ptrauth (").list(&parts[..=shown], |out, &part| self.typed_constant(out, part)).put(")");
            }
            ConstKind::InlineAsm(asm) => self.inline_asm(out, asm),
            ConstKind::Metadata(md) => self.metadata(out, *md),
        }
    }

    fn in_every_lane(&self, out: &mut Text, ty: Type, put: impl FnOnce(&mut Text)) {
        let Some(vector) = self.ctx.as_vector(ty) else { return put(out) };
        self.ty(out.put("splat ("), vector.element);
        put(out.put(" "));
        out.put(")");
    }

    fn aggregate(&self, out: &mut Text, ty: Type, members: &[Const]) {
        let member = |out: &mut Text, member| self.typed_constant(out, member);
        match self.ctx.type_kind(ty) {
            TypeKind::Struct(body) => out.fields(members, body.is_some_and(|body| body.packed), member),
            TypeKind::Vector(_) => out.put("<").list(members.iter().copied(), member).put(">"),
            _ => out.put("[").list(members.iter().copied(), member).put("]"),
        };
    }

    fn constant_expression(&self, out: &mut Text, expr: &ConstExpr) {
        out.put(expr.op.opcode.keyword()).flags(expr.op.flags);
        if let Some((start, end)) = &expr.in_range {
            out.put(" inrange(").int(start).put(", ").int(end).put(")");
        }
        out.put(" (");
        if let Detail::Gep(indexed) = expr.op.detail {
            self.ty(out, indexed);
            out.put(", ");
        }
        out.list(expr.operands.iter().enumerate(), |out, (position, &operand)| match (expr.op.opcode, position) {
            (Opcode::ShuffleVector, 2) => self.shuffle_mask(out, operand),
            _ => self.typed_constant(out, operand),
        });
        if expr.op.opcode.is_cast() {
            self.ty(out.put(" to "), expr.op.ty);
        }
        out.put(")");
    }

    /// A mask has no `splat` form, and no `undef` lanes.
    pub fn shuffle_mask(&self, out: &mut Text, mask: Const) {
        let ctx = self.ctx;
        self.ty(out, ctx.const_type(mask));
        let lane = |out: &mut Text, index: Option<&Int>| match index {
            Some(index) => _ = out.put("i32 ").int(index),
            None => _ = out.put("i32 poison"),
        };
        match (ctx.const_kind(mask), ctx.fixed_lanes(ctx.const_type(mask))) {
            (ConstKind::Undef, _) => _ = out.put(" poison"),
            (ConstKind::Aggregate(lanes), _) if lanes.iter().all(|&lane| ctx.is_undef_or_poison(lane)) => {
                _ = out.put(" poison");
            }
            (ConstKind::Aggregate(lanes), _) => {
                _ = out.put(" <").list(lanes.iter().map(|&index| ctx.as_int(index)), lane).put(">");
            }
            (ConstKind::Int(index), Some(lanes)) if !index.is_zero() => {
                _ = out.put(" <").list((0..lanes).map(|_| Some(index)), lane).put(">");
            }
            _ => self.constant(out.put(" "), mask),
        }
    }

    fn inline_asm(&self, out: &mut Text, asm: &InlineAsm) {
        out.put("asm ").put_if(asm.side_effects, "sideeffect ").put_if(asm.align_stack, "alignstack ");
        out.put_if(asm.intel_dialect, "inteldialect ").put_if(asm.unwinds, "unwind ");
        out.quoted(self.ctx.bytes(asm.text)).put(", ").quoted(self.ctx.bytes(asm.constraints));
    }
}

impl Text {
    /// Each flag, with a space before it.
    pub fn flags(&mut self, flags: Flags) -> &mut Self {
        flags.keywords().for_each(|keyword| _ = self.put(" ").put(keyword));
        self
    }

    /// An integer as a signed number.
    pub fn int(&mut self, int: &Int) -> &mut Self {
        match int.to_i64() {
            Some(small) => self.signed(small),
            None => self.display(int),
        }
    }

    /// An integer as an unsigned number.
    pub fn unsigned_int(&mut self, int: &Int) -> &mut Self {
        match int.to_u64() {
            Some(small) => self.number(small),
            None => self.put(int.to_unsigned_string()),
        }
    }

    fn int_value(&mut self, int: &Int) -> &mut Self {
        if int.width() == 1 { self.put(if int.is_zero() { "false" } else { "true" }) } else { self.int(int) }
    }

    fn float(&mut self, float: Float) -> &mut Self {
        let (low, high) = (float.bits() as u64, (float.bits() >> 64) as u64);
        match float.format() {
            FloatFormat::Half => self.put("0xH").hex(low, 4),
            FloatFormat::BFloat => self.put("0xR").hex(low, 4),
            FloatFormat::X86Fp80 => self.put("0xK").hex(high, 4).hex(low, 16),
            FloatFormat::Quad => self.put("0xL").hex(low, 16).hex(high, 16),
            FloatFormat::PpcDoubleDouble => self.put("0xM").hex(low, 16).hex(high, 16),
            FloatFormat::Single | FloatFormat::Double => self.double(float.to_double_bits()),
        }
    }

    /// In decimal if six digits, as LLVM rounds them, give the number back. Otherwise its bits.
    fn double(&mut self, bits: u64) -> &mut Self {
        let (value, start) = (f64::from_bits(bits), self.len());
        if may_have_six_digits(value) {
            self.display(format_args!("{:#1$.6}", Float::from_bits(FloatFormat::Double, bits.into()), 0));
            if str::from_utf8(&self.bytes()[start..]).is_ok_and(|digits| digits.parse() == Ok(value)) {
                return self;
            }
            self.truncate(start);
        }
        self.put("0x").hex(bits, (64 - bits.leading_zeros()).div_ceil(4))
    }
}

/// Spares most numbers the exact conversion, which takes long arithmetic.
fn may_have_six_digits(value: f64) -> bool {
    if !(1e-290..1e290).contains(&value.abs()) {
        return value.is_finite();
    }
    let exponent = (value.abs().to_bits() >> 52) as f64 - 1023.0;
    // Seven or eight digits stand before the point, and rounding errors stay far below the bound.
    let scaled = value * 10f64.powi(6 - (exponent * std::f64::consts::LOG10_2).floor() as i32);
    (scaled - scaled.round()).abs() < 1e-4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_passes_six_digits_at_any_exponent() {
        for exponent in -320..300 {
            for digits in ["1", "-1.00001", "1.99999", "3.14159", "-5.00001", "9.99999"] {
                assert!(may_have_six_digits(format!("{digits}e{exponent}").parse().unwrap()), "{digits}e{exponent}");
            }
        }
        assert!(!may_have_six_digits(std::f64::consts::PI));
    }
}
