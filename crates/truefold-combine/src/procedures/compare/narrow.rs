//! Compares that are better made in a type that only their constants name.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, binary, compare, int, one_use, unary, whole};
use truefold_ir::{Editor, Flags, Inst, Int, Intrinsic, Opcode, Predicate, Type, Value};
use truefold_transform::require;

use crate::{Combiner, Rewrite, widths};

/// A wide result with more users than this is left as it is.
const MAX_USERS: usize = 8;

pub(super) fn compare_low_part(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let shifted = one_use(whole(binary(Opcode::Shl, any, int)));
    let (how, (shift, (value, amount)), bound) = cx.ed.matches(inst, compare(shifted, int))?;
    let (ty, width) = (cx.ed.ty(value), bound.width());
    let amount = Some(amount.clamped(width)).filter(|amount| (1..width).contains(amount))?;
    let narrow = Type::int(width - amount);
    require(widths::worth_resizing(cx.ctx, cx.ctx.scalar_type(ty), narrow))?;
    // A bound between two multiples is the lower of them, with an order that includes it or not.
    let predicate = match how.predicate {
        predicate if bound.trailing_zeros() >= amount => predicate,
        Predicate::Ult | Predicate::Slt => how.predicate.non_strict(),
        Predicate::Ugt | Predicate::Sgt => how.predicate,
        _ => return None,
    };
    let (narrow, flags) = (cx.ctx.with_scalar_type(ty, narrow), cx.ed.flags(shift.as_inst()?) & Flags::NSW);
    let bound = cx.ctx.int(narrow, bound.lshr(amount).trunc(width - amount));
    let mut build = cx.ed.before(inst);
    let low = build.cast(Opcode::Trunc, flags, value, narrow);
    Some(build.icmp(predicate, low, bound).into())
}

pub(super) fn wide_sum_check(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let biased = one_use(whole(binary(Opcode::Add, whole(binary(Opcode::Add, any, any)), int)));
    let (how, (biased, ((sum, (a, b)), bias)), bound) = cx.ed.matches(inst, compare(biased, int))?;
    let (width, narrow) = (bias.width(), bias.trailing_zeros() + 1);
    let is_check = how.predicate == Predicate::Ugt && bias.is_power_of_two() && matches!(narrow, 8 | 16 | 32);
    require(is_check && narrow < width && *bound == Int::low_bits(width, narrow) && !cx.ed.ty(sum).is_vector())?;
    let sum = sum.as_inst()?;
    require([a, b].iter().all(|&term| cx.facts.sign_bits(cx.ed, term, sum) > width - narrow))?;
    let others = low_bit_users(cx.ed, sum, biased.as_inst()?, narrow)?;
    Some(check_narrowly(cx.ed, Intrinsic::SADD_WITH_OVERFLOW, sum, [a, b], Type::int(narrow), &others).into())
}

pub(super) fn wide_product_check(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let product = whole(binary(Opcode::Mul, unary(Opcode::ZExt, any), unary(Opcode::ZExt, any)));
    let (how, (product, (a, b)), bound) = cx.ed.matches(inst, compare(product, int))?;
    let (product, widths) = (product.as_inst()?, [cx.ed.ty(a).int_width()?, cx.ed.ty(b).int_width()?]);
    let narrow = widths[0].max(widths[1]);
    let is_check = match how.predicate {
        Predicate::Ugt => *bound == Int::low_bits(bound.width(), narrow),
        predicate => predicate == Predicate::Ult && *bound == Int::one_bit(bound.width(), narrow),
    };
    let is_exact = widths[0] + widths[1] <= bound.width() || cx.ed.flags(product).contains(Flags::NUW);
    require(is_check && is_exact)?;
    let others = low_bit_users(cx.ed, product, inst, narrow)?;
    let overflowed = check_narrowly(cx.ed, Intrinsic::UMUL_WITH_OVERFLOW, product, [a, b], Type::int(narrow), &others);
    Some(if how.predicate == Predicate::Ugt { overflowed } else { cx.ed.before(inst).not(overflowed) }.into())
}

/// The users of a value but one, if they all look only at its low `width` bits.
fn low_bit_users(ed: &Editor<'_>, wide: Inst, except: Inst, width: u32) -> Option<SmallVec<[Inst; MAX_USERS]>> {
    let seen_bits = |user| match ed.opcode(user) {
        Opcode::Trunc => ed.ty(user).int_width(),
        _ => ed.matches(user, binary(Opcode::And, any, int)).map(|(_, mask)| mask.active_bits()),
    };
    let others = ed.users(wide).filter(|&user| user != except).enumerate();
    others.map(|(count, user)| (count < MAX_USERS && seen_bits(user)? <= width).then_some(user)).collect()
}

/// Does a wide operation in a narrow type, gives `users` that result, and returns whether it overflowed.
fn check_narrowly(
    ed: &mut Editor<'_>,
    id: Intrinsic,
    wide: Inst,
    operands: [Value; 2],
    ty: Type,
    users: &[Inst],
) -> Value {
    let wide_ty = ed.ty(wide);
    let mut build = ed.before(wide);
    let operands = operands.map(|operand| build.resize(operand, ty, false));
    let pair = build.intrinsic(Flags::NONE, id, &[ty], &operands);
    let wrapped = build.extract_value(pair, &[0]);
    let (extended, overflowed) = (build.resize(wrapped, wide_ty, false), build.extract_value(pair, &[1]));
    for &user in users {
        ed.set_operand(user, 0, extended);
        ed.set_flags(user, Flags::NONE);
    }
    overflowed
}
