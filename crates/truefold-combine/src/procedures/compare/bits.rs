//! Compares of the bits of vectors and floats.

use truefold_ir::pattern::{any, compare, int, one_use, unary};
use truefold_ir::{Flags, Float, FloatFormat, FpClass, Inst, Intrinsic, Opcode, Predicate, Type, Value};
use truefold_transform::require;

use crate::{Combiner, Rewrite, inversion, widths};

pub(super) fn compare_packed_lanes(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (how, vector, bound) = cx.ed.matches(inst, compare(one_use(unary(Opcode::BitCast, any)), int))?;
    let (ctx, ty, packed) = (cx.ctx, cx.ed.ty(vector), cx.ed.ty(cx.ed.operand(inst, 0)));
    let lane_width = ctx.scalar_type(ty).int_width().filter(|_| ty.is_vector() && !packed.is_vector())?;
    let (source, lanes) = (vector.as_inst()?, bound.width() / lane_width);
    if let (Opcode::ShuffleVector, &[from, _, mask]) = (cx.ed.opcode(source), cx.ed.operands(source)) {
        let (repeated, lane) = (bound.trunc(lane_width), cx.ed.matches(mask, int)?.clamped(u32::MAX));
        let repeats = (1..lanes).all(|lane| bound.lshr(lane * lane_width).trunc(lane_width) == repeated);
        require(repeats && lane < ctx.fixed_lanes(cx.ed.ty(from))?)?;
        let mut build = cx.ed.before(inst);
        let lane = build.extract_element(from, ctx.small_int(Type::I64, lane.into()));
        return Some(build.icmp(how.predicate, lane, ctx.int(ctx.scalar_type(ty), repeated)).into());
    }
    require(how.predicate.is_equality())?;
    let sides: [Value; 2] = match (cx.ed.opcode(source), cx.ed.operands(source)) {
        _ if bound.is_all_ones() => {
            inversion::gain(cx.ed, vector)?;
            [inversion::invert(cx.ed, vector, inst), ctx.zero(ty).into()]
        }
        (Opcode::ZExt | Opcode::SExt, &[narrow]) if bound.is_zero() => [narrow, ctx.zero(cx.ed.ty(narrow)).into()],
        (Opcode::ICmp, &[a, b]) if bound.is_zero() && cx.ed.has_one_use(source) => {
            let whole =
                Type::int(ctx.scalar_type(cx.ed.ty(a)).int_width()?.checked_mul(lanes).filter(|&bits| bits <= 128)?);
            (cx.ed.op(source).predicate() == Some(Predicate::Ne) && widths::is_legal(ctx, whole)).then_some([a, b])?
        }
        _ => return None,
    };
    let whole = Type::int(ctx.lane_width(cx.ed.ty(sides[0]))? * lanes);
    let mut build = cx.ed.before(inst);
    let [a, b] = sides.map(|side| build.cast(Opcode::BitCast, Flags::NONE, side, whole));
    Some(build.icmp(how.predicate, a, b).into())
}

pub(super) fn compare_float_bits(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (how, float, bound) = cx.ed.matches(inst, compare(one_use(unary(Opcode::BitCast, any)), int))?;
    let (ctx, ty) = (cx.ctx, cx.ed.ty(float));
    // The bits of a pair of doubles are not those of one number.
    let format_of = |ty| ctx.scalar_type(ty).float_format().filter(|&format| format != FloatFormat::PpcDoubleDouble);
    let format = format_of(ty).filter(|_| ctx.with_scalar_type(ty, Type::I1) == cx.ed.ty(inst))?;
    let source = float.as_inst().filter(|&source| matches!(cx.ed.opcode(source), Opcode::FPExt | Opcode::FPTrunc));
    let sign = match how.predicate {
        Predicate::Slt if bound.is_zero() => 0,
        Predicate::Sgt if bound.is_all_ones() => -1,
        Predicate::Eq | Predicate::Ne if format != FloatFormat::X86Fp80 && cx.ed.policy().may_use_floats() => {
            let class = Some(Float::from_bits(format, bound.to_u128()?).class())
                .filter(|&class| (FpClass::INF | FpClass::ZERO).contains(class))?;
            let classes = if how.predicate == Predicate::Eq { class } else { !class };
            let args = [float, ctx.small_int(Type::I32, classes.bits().into()).into()];
            return Some(cx.ed.before(inst).intrinsic(Flags::NONE, Intrinsic::IS_FPCLASS, &[ty], &args).into());
        }
        _ => return None,
    };
    let original = cx.ed.operand(source?, 0);
    let bits = ctx.with_scalar_type(ty, Type::int(format_of(cx.ed.ty(original))?.width()));
    let mut build = cx.ed.before(inst);
    let cast = build.cast(Opcode::BitCast, Flags::NONE, original, bits);
    Some(build.icmp(how.predicate, cast, ctx.small_int(bits, sign)).into())
}
