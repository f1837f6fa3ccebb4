//! An `atomicrmw` that x86 does more cheaply, given its operand or what becomes of its result.

use truefold_ir::pattern::{any, binary, commuted, commuted_compare, compare, int, int_where, neg, not, same};
use truefold_ir::{
    Access, AtomicOp, AtomicOrdering, Editor, Flags, Inst, Int, Intrinsic, Opcode, Predicate, Type, Value,
};

use crate::atomic::{Atomic, Kind, Strategy};

/// The cheaper way, if there is one.
pub(super) fn find(editor: &Editor<'_>, atomic: &Atomic, op: AtomicOp) -> Option<Strategy<'static>> {
    let operand = editor.ctx.as_int(atomic.value(editor));
    // A lone `or 0` is the back end's own way to write a fence.
    let is_fence = op == AtomicOp::Or && !editor.is_used(atomic.inst);
    // None of the idioms can say `volatile`, and the intrinsics take no address in a segment.
    let (plain, flat) = (!atomic.access.volatile, atomic.address_space == 0);
    if plain && !is_fence && operand.is_some_and(|operand| changes_nothing(op, operand)) {
        Some(Strategy::Custom(fence_and_load))
    } else if plain && flat && flag_test(editor, atomic).is_some() {
        Some(Strategy::Custom(use_flag))
    } else if op == AtomicOp::Xor && operand.is_some_and(Int::is_signed_min) {
        // Flipping the top bit is an addition.
        Some(Strategy::Native)
    } else {
        (plain && flat && bit_test(editor, atomic).is_some()).then_some(Strategy::Custom(use_bit_test))
    }
}

fn changes_nothing(op: AtomicOp, operand: &Int) -> bool {
    match op {
        AtomicOp::Add | AtomicOp::Sub | AtomicOp::Or | AtomicOp::Xor | AtomicOp::UMax => operand.is_zero(),
        AtomicOp::And | AtomicOp::UMin => operand.is_all_ones(),
        AtomicOp::Min => operand.is_signed_max(),
        AtomicOp::Max => operand.is_signed_min(),
        _ => false,
    }
}

/// The fence keeps earlier stores before the load, as the locked instruction would.
fn fence_and_load(editor: &mut Editor<'_>, atomic: &Atomic) {
    let b = &mut editor.before(atomic.inst);
    b.fence(AtomicOrdering::SeqCst, atomic.access.scope);
    let load = b.load(atomic.ty, atomic.address, Access { ordering: atomic.failure, ..atomic.access });
    atomic.pass_metadata(editor, load);
    atomic.replace(editor, load.into());
}

fn only_user(editor: &Editor<'_>, inst: Inst) -> Option<Inst> {
    editor.users(inst).next().filter(|_| editor.has_one_use(inst))
}

/// A compare that only asks for a flag which the locked instruction sets.
struct FlagTest {
    intrinsic: Intrinsic,
    /// The compare, and the instruction between it and the atomic, which may be the compare again.
    users: [Inst; 2],
    /// x86's number for the condition.
    condition: i64,
}

fn flag_test(editor: &Editor<'_>, atomic: &Atomic) -> Option<FlagTest> {
    let (opcode, intrinsic) = match atomic.kind {
        Kind::Rmw(AtomicOp::Add) => (Opcode::Add, const { Intrinsic::named("llvm.x86.atomic.add.cc") }),
        Kind::Rmw(AtomicOp::Sub) => (Opcode::Sub, const { Intrinsic::named("llvm.x86.atomic.sub.cc") }),
        Kind::Rmw(AtomicOp::And) => (Opcode::And, const { Intrinsic::named("llvm.x86.atomic.and.cc") }),
        Kind::Rmw(AtomicOp::Or) => (Opcode::Or, const { Intrinsic::named("llvm.x86.atomic.or.cc") }),
        Kind::Rmw(AtomicOp::Xor) => (Opcode::Xor, const { Intrinsic::named("llvm.x86.atomic.xor.cc") }),
        _ => return None,
    };
    let (old, operand) = (same(atomic.inst.into()), same(atomic.value(editor)));
    let user = only_user(editor, atomic.inst)?;
    let equality =
        |predicate| [Predicate::Eq, Predicate::Ne].iter().position(|&p| p == predicate).map(|n| 4 + n as i64);

    // Whether the new value is zero, asked of the old one.
    let direct = match opcode {
        Opcode::Add => editor.matches(user, commuted_compare(old, neg(operand))),
        Opcode::Sub | Opcode::Xor => editor.matches(user, commuted_compare(old, operand)),
        _ => None,
    };
    if let Some((how, ..)) = direct {
        return Some(FlagTest { intrinsic, users: [user; 2], condition: equality(how.predicate)? });
    }

    let swapped = || editor.matches(user, binary(opcode, operand, old)).filter(|_| opcode.is_commutative());
    editor.matches(user, binary(opcode, old, operand)).or_else(swapped)?;
    let test = only_user(editor, user)?;
    let (how, (), bound) = editor.matches(test, compare(same(user.into()), int))?;
    let condition = match how.predicate {
        Predicate::Slt if bound.is_zero() => 8,
        Predicate::Sgt if bound.is_all_ones() => 9,
        predicate if bound.is_zero() && matches!(opcode, Opcode::And | Opcode::Or) => equality(predicate)?,
        _ => return None,
    };
    Some(FlagTest { intrinsic, users: [test, user], condition })
}

fn use_flag(editor: &mut Editor<'_>, atomic: &Atomic) {
    let Some(FlagTest { intrinsic, users, condition }) = flag_test(editor, atomic) else { return };
    let args = [atomic.address, atomic.value(editor), editor.ctx.small_int(Type::I32, condition).into()];
    let b = &mut editor.before(atomic.inst);
    let flag = b.intrinsic(Flags::NONE, intrinsic, &[atomic.ty], &args);
    let flag = b.trunc(flag, Type::I1);
    editor.replace_uses(users[0], flag);
    users.into_iter().chain([atomic.inst]).for_each(|inst| editor.erase(inst));
}

/// The position of a single bit.
#[derive(Clone, Copy, PartialEq)]
enum Bit {
    Fixed(u32),
    Variable(Value),
}

/// The one bit that is set in a value, or that is clear if `inverted`.
fn single_bit(editor: &Editor<'_>, value: Value, inverted: bool) -> Option<Bit> {
    if let Some(constant) = editor.ctx.as_int(value) {
        let bits = if inverted { !constant } else { constant.clone() };
        return bits.is_power_of_two().then(|| Bit::Fixed(bits.trailing_zeros()));
    }
    let subtracted = || Some(editor.matches(value, binary(Opcode::Sub, int_where(Int::is_all_ones), any))?.1);
    let shift = if inverted { editor.matches(value, not(any)).or_else(subtracted)? } else { value };
    let ((), amount) = editor.matches(shift, binary(Opcode::Shl, int_where(Int::is_one), any))?;
    let wrap = int_where(|mask| mask.to_u64() == Some(u64::from(mask.width()) - 1));
    Some(Bit::Variable(editor.matches(amount, commuted(Opcode::And, any, wrap)).map_or(amount, |(inner, ())| inner)))
}

/// The `and` that keeps only the old value of the one bit which the atomic changes, and that bit.
fn bit_test(editor: &Editor<'_>, atomic: &Atomic) -> Option<(Inst, Bit)> {
    let user = only_user(editor, atomic.inst).filter(|&user| editor.parent(user) == editor.parent(atomic.inst))?;
    let ((), mask) = editor.matches(user, commuted(Opcode::And, same(atomic.inst.into()), any))?;
    let changed = single_bit(editor, atomic.value(editor), atomic.kind == Kind::Rmw(AtomicOp::And))?;
    let suits = atomic.kind.is_bitwise() && atomic.bits > 8 && single_bit(editor, mask, false) == Some(changed);
    suits.then_some((user, changed))
}

fn use_bit_test(editor: &mut Editor<'_>, atomic: &Atomic) {
    let Some((user, bit)) = bit_test(editor, atomic) else { return };
    let (ctx, ty) = (editor.ctx, atomic.ty);
    let name = match atomic.kind {
        Kind::Rmw(AtomicOp::Or) => "bts",
        Kind::Rmw(AtomicOp::And) => "btr",
        _ => "btc",
    };
    let suffix = if let Bit::Variable(_) = bit { ".rm" } else { "" };
    let id = Intrinsic::from_name(format!("llvm.x86.atomic.{name}{suffix}")).expect("x86 has the intrinsic");
    let only_tested = editor.users(user).all(|test| {
        let compared = editor.matches(test, commuted_compare(any, int_where(Int::is_zero)));
        compared.is_some_and(|(how, ..)| matches!(how.predicate, Predicate::Eq | Predicate::Ne))
    });
    let b = &mut editor.before(atomic.inst);
    let result = match bit {
        Bit::Fixed(position) => b
            .intrinsic(Flags::NONE, id, &[ty], &[atomic.address, ctx.small_int(Type::I8, position.into()).into()])
            .into(),
        Bit::Variable(amount) => {
            let position = b.and(amount, ctx.small_int(ty, i64::from(atomic.bits) - 1));
            let flag = b.intrinsic(Flags::NONE, id, &[ty], &[atomic.address, position]);
            let low = b.zext(flag, ty);
            if only_tested { low } else { b.shl(low, position) }
        }
    };
    editor.replace_uses(user, result);
    editor.erase(user);
    editor.erase(atomic.inst);
}
