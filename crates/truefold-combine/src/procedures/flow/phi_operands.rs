//! An operation that every arm of a phi ends in is done once, after the phi.

use smallvec::SmallVec;
use truefold_analysis::memory::constant_offset;
use truefold_ir::{Block, Detail, Editor, Flags, Inst, MemoryKind, Opcode, Position, Value};
use truefold_transform::require;

use super::phis::MAX_ARMS;
use super::start_of_code;
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage, widths};

/// How far a load may be from the end of its block.
const MAX_SCAN: usize = 64;

const COMMUTATIVE: &[Opcode] = {
    use Opcode::*;
    &[Add, Mul, And, Or, Xor, FAdd, FMul, Call]
};

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // phi [(add %x, 1), %a], [(add %y, 1), %b]  =>  add (phi [%x, %a], [%y, %b]), 1
        name: "operate_after_phi",
        about: "A phi of one operation on all arms is that operation on a phi of the operands that differ.",
        llvm: &["foldPHIArgOpIntoPHI", "foldPHIArgBinOpIntoPHI", "foldPHIArgGEPIntoPHI", "foldPHIArgLoadIntoPHI"],
        on: On::Opcodes(&[Opcode::Phi]),
        stage: Stage::Combine,
        run: operate_after_phi,
    },
    Procedure {
        // add (phi [%x, %a], [%y, %b]), (phi [%y, %a], [%x, %b])  =>  add %x, %y
        name: "commute_through_phis",
        about: "A commutative operation on two phis that only exchange two values is on those values.",
        llvm: &["matchSymmetricPair"],
        on: On::Over(Operands::PHI, &On::Opcodes(COMMUTATIVE)),
        stage: Stage::Combine,
        run: commute_through_phis,
    },
    Procedure {
        // phi [(zext %x), %a], [(zext %y), %b], [0, %c]  =>  zext (phi [%x, %a], [%y, %b], [0, %c])
        name: "extend_after_phi",
        about: "A phi of several `zext`s and small constants is a `zext` of a narrow phi.",
        llvm: &["foldPHIArgZextsIntoPHI"],
        on: On::Opcodes(&[Opcode::Phi]),
        stage: Stage::Combine,
        run: extend_after_phi,
    },
    Procedure {
        // add (select %c, %x, %y), (select %c, %y, %x)  =>  add %x, %y
        name: "commute_through_selects",
        about: "A commutative operation on two selects that only exchange two values is on those values.",
        llvm: &["matchSymmetricPair"],
        on: On::Over(Operands::SELECT, &On::Opcodes(COMMUTATIVE)),
        stage: Stage::Combine,
        run: commute_through_selects,
    },
];

/// An operation less what may differ among the arms and be reconciled.
fn shape(ed: &Editor<'_>, inst: Inst) -> truefold_ir::Operation {
    let op = ed.op(inst).with_flags(Flags::NONE);
    let Detail::Access(access) = op.detail else { return op };
    op.with_detail(Detail::Access(truefold_ir::Access { align: truefold_ir::Align::ONE, ..access }))
}

fn is_only_for(ed: &Editor<'_>, inst: Inst, phi: Inst) -> bool {
    ed.users(inst).enumerate().all(|(count, user)| count < MAX_ARMS && user == phi)
}

fn operate_after_phi(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    use Opcode::{ExtractValue, GetElementPtr, InsertValue, Load};
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let first = ed.operands(phi).first()?.as_inst().filter(|_| ed.incoming(phi).len() <= MAX_ARMS)?;
    let (opcode, count) = (ed.opcode(first), ed.operands(first).len());
    let is_operator = opcode.is_binary() || opcode.is_compare() || opcode.is_cast();
    require(is_operator || matches!(opcode, GetElementPtr | Load | InsertValue | ExtractValue))?;
    let types = |inst| ed.operands(inst).iter().map(|&operand| ed.ty(operand));
    let is_alike = |&inst: &Inst| {
        shape(ed, inst) == shape(ed, first) && types(inst).eq(types(first)) && is_only_for(ed, inst, phi)
    };
    let arms = ed.incoming(phi).map(|(value, from)| Some((value.as_inst().filter(is_alike)?, from)));
    let arms: SmallVec<[(Inst, Block); 4]> = arms.collect::<Option<_>>()?;
    let block = ed.block_of(phi);
    let start = ed.first_insertion_point(block).filter(|_| arms.iter().any(|arm| arm.0 != first))?;
    let differs =
        |&position: &usize| arms.iter().any(|&(inst, _)| ed.operand(inst, position) != ed.operand(first, position));
    let differing: SmallVec<[usize; 2]> = (0..count).filter(differs).collect();
    let any_operand =
        |position, test: &dyn Fn(Value) -> bool| arms.iter().any(|&(inst, _)| test(ed.operand(inst, position)));
    // An operand that all arms share must have the same value after the phi as it had on the way there.
    let is_fresh = |position| ed.operand(first, position).as_inst().is_some_and(|inst| ed.parent(inst) == Some(block));
    require((0..count).all(|position| differing.contains(&position) || !is_fresh(position)))?;
    let is_worthwhile = match opcode {
        InsertValue | ExtractValue => true,
        Load => arms.iter().all(|&(load, from)| can_sink_load(ed, load, from)),
        // Constant offsets and places on the stack are free in an addressing mode.
        GetElementPtr => {
            let is_fixed = |&(gep, _): &(Inst, Block)| is_on_stack(ed, gep.into());
            differing.len() <= 1
                && !differing.iter().any(|&at| at > 0 && any_operand(at, &Value::is_const))
                && !arms.iter().all(is_fixed)
        }
        _ if opcode.is_cast() => {
            let (from, to) = (ed.ty(phi), ed.ty(ed.operand(first, 0)));
            !from.is_int() || !to.is_int() || widths::worth_resizing(ctx, from, to)
        }
        _ => differing.len() <= 1 && !(differing[..] == [1] && ed.operand(first, 1).is_const()),
    };
    require(is_worthwhile)?;

    let merged = ed.insert_copy(start_of_code(ed, start), first);
    for position in differing {
        let operands: SmallVec<[_; 4]> = arms.iter().map(|&(inst, from)| (ed.operand(inst, position), from)).collect();
        let ty = ed.ty(operands[0].0);
        let inner = ed.builder(Position::Before(phi), None).phi(ty, &operands);
        ed.derive_name(inner, phi, ".in");
        ed.set_operand(merged, position, inner);
    }
    arms[1..].iter().for_each(|&(inst, _)| ed.merge_into(merged, inst));
    Some(merged.into())
}

/// The position of the first of two operands that can be exchanged.
#[inline]
fn commuting_position(ed: &Editor<'_>, inst: Inst) -> Option<usize> {
    let at = usize::from(ed.opcode(inst) == Opcode::Call);
    (at == 0 || ed.intrinsic_of(inst)?.is_commutative() && ed.op(inst).call()?.attrs.is_empty()).then_some(at)
}

fn commute_through_selects(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let at = commuting_position(ed, inst)?;
    let choice = |position| ed.defined_by(ed.operand(inst, position), Opcode::Select).map(|it| ed.operands(it));
    let (&[condition, a, b], other) = (choice(at)?, choice(at + 1)?) else { return None };
    require(other == [condition, b, a])?;
    ed.set_operand(inst, at, a);
    ed.set_operand(inst, at + 1, b);
    Some(Rewrite::Done)
}

fn commute_through_phis(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let at = commuting_position(ed, inst)?;
    let (left, right) =
        (ed.defined_by(ed.operand(inst, at), Opcode::Phi)?, ed.defined_by(ed.operand(inst, at + 1), Opcode::Phi)?);
    require(left != right && ed.parent(left) == ed.parent(right) && ed.incoming(left).len() <= MAX_ARMS)?;
    let (a, b) = (*ed.operands(left).first()?, *ed.operands(right).first()?);
    let is_exchange = |((x, from), (y, same)): ((Value, Block), (Value, Block))| {
        from == same && ((x, y) == (a, b) || (x, y) == (b, a))
    };
    let is_above = |value: Value| value.as_inst().is_none_or(|source| ed.parent(source) != ed.parent(left));
    require(ed.incoming(left).zip(ed.incoming(right)).all(is_exchange) && is_above(a) && is_above(b))?;
    ed.set_operand(inst, at, a);
    ed.set_operand(inst, at + 1, b);
    Some(Rewrite::Done)
}

fn is_on_stack(ed: &Editor<'_>, address: Value) -> bool {
    ed.defined_by(constant_offset(ed, address).0, Opcode::Alloca).is_some()
}

/// Whether a load can move to the end of its block, and an alloca is no harder to promote for it.
fn can_sink_load(ed: &Editor<'_>, load: Inst, from: Block) -> bool {
    let ctx = ed.ctx;
    let is_harmless = |inst| {
        !ed.may_write(ctx, inst)
            || ed.opcode(inst).is_call() && ed.call_effects(ctx, inst).touches_only(MemoryKind::Inaccessible)
    };
    let address = ed.operand(load, 0);
    let is_promotable =
        |alloca: Inst| ed.uses(alloca).take(MAX_SCAN).all(|used| ed.address(used.user) == Some(address));
    let is_swift_error = address
        .as_arg()
        .is_some_and(|at| ctx.param_attrs(ed.function_attrs(), at).has(truefold_ir::AttrKind::SwiftError));
    let stays = match address.as_inst().map(|inst| (inst, ed.op(inst).detail)) {
        Some((alloca, Detail::Alloca(detail))) => detail.swifterror || is_promotable(alloca),
        _ => is_swift_error || is_on_stack(ed, address),
    };
    ed.parent(load) == Some(from)
        && ed.op(load).access().is_some_and(|access| access.is_plain())
        && !stays
        && !ed.policy().has_asynchronous_exceptions()
        && ed.insts_after(load).enumerate().all(|(count, inst)| count < MAX_SCAN && is_harmless(inst))
}

fn extend_after_phi(cx: &mut Combiner<'_, '_>, phi: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    require((3..=MAX_ARMS).contains(&ed.incoming(phi).len()))?;
    let source = |value| {
        ed.defined_by(value, Opcode::ZExt).filter(|&cast| is_only_for(ed, cast, phi)).map(|cast| ed.operand(cast, 0))
    };
    let ty = ed.ty(ed.incoming(phi).find_map(|(value, _)| source(value))?);
    let width = ctx.lane_width(ty)?;
    let narrow = |value| match ctx.as_int(value) {
        Some(int) => (int.active_bits() <= width).then(|| ctx.int(ty, int.trunc(width)).into()),
        None => source(value).filter(|&source| ed.ty(source) == ty),
    };
    let arms: SmallVec<[(Value, Block); 4]> =
        ed.incoming(phi).map(|(value, from)| Some((narrow(value)?, from))).collect::<Option<_>>()?;
    // With one `zext` the opposite fold applies, and with no constant the one above.
    let constants = arms.iter().filter(|arm| arm.0.is_const()).count();
    let start = ed.first_insertion_point(ed.block_of(phi)).filter(|_| constants > 0 && arms.len() - constants > 1)?;
    let (wide, location) = (ed.ty(phi), ed.location(phi));
    let inner = ed.builder(Position::Before(phi), location).phi(ty, &arms);
    ed.derive_name(inner, phi, ".shrunk");
    Some(ed.builder(start_of_code(ed, start), location).zext(inner, wide).into())
}
