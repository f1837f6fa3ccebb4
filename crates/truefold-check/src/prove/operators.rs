//! The operators of rules on terms, with flags that may or may not be there.

use smallvec::SmallVec;
use truefold_ir::{Flags, Opcode};
use truefold_rules::{Operator, OperatorKind, Sort};

use crate::meaning::{Kind, Lane, Meaning};
use crate::term::{Op, Shape, Term, Terms};

/// Flags, each with a condition under which it is there.
#[derive(Clone, Default)]
pub(super) struct OpenFlags<'t>(pub SmallVec<[(Flags, Term<'t>); 4]>);

impl<'t> OpenFlags<'t> {
    pub fn has(&self, terms: &'t Terms, flag: Flags) -> Term<'t> {
        let implies = |given: Flags| given.contains(flag) || flag == Flags::NUSW && given.contains(Flags::INBOUNDS);
        terms.any(self.0.iter().filter(|&&(given, _)| implies(given)).map(|&(_, present)| present))
    }
}

/// A pointer that is not poison.
pub(super) fn pointer<'t>(address: Term<'t>, object: Term<'t>) -> Lane<'t> {
    Lane { kind: Kind::Pointer(object), ..Lane::int(address) }
}

/// Applies an operator. `sorts` are the types of its first operand and of its result.
pub(super) fn apply<'t>(
    meaning: &mut Meaning<'t>,
    op: Operator,
    flags: &OpenFlags<'t>,
    sorts: [Sort; 2],
    operands: &[Lane<'t>],
) -> Option<Lane<'t>> {
    let terms = meaning.terms;
    match (op.kind(), operands) {
        (OperatorKind::PtrAdd, &[base, step]) => return offset(flags, base, step, step),
        (OperatorKind::Gep, &[base, index, stride]) => return offset(flags, base, scaled(flags, index, stride), index),
        (OperatorKind::Member, &[base, index, stride, inner]) => {
            let outer = scaled(flags, index, stride);
            let sum_wraps = breaks_promise(flags, |signed| outer.bits.overflows(Op::Add, inner.bits, signed));
            return Some(offset(flags, offset(flags, base, outer, index)?, inner, inner)?.poisoned_if(sum_wraps));
        }
        // Its value is where it goes. It is undefined if its condition is poison, or may be either.
        (OperatorKind::Opcode(Opcode::Br), &[condition, yes, no]) => {
            let mut taken = [condition];
            meaning.fix_undefs(&mut taken);
            meaning.undefined_if(condition.poison | condition.bits.ne(taken[0].bits));
            return Some(Lane::select(taken[0].bits, yes, no));
        }
        _ => {}
    }
    let lax = flags.has(terms, Flags::NSZ);
    meaning.heeds_nsz = lax;
    meaning.start_instruction();
    let mut lane = exactly(meaning, op, Flags::NSZ.when(!lax.is_false()), sorts, operands)?;
    for &(flag, present) in flags.0.iter().filter(|(flag, _)| Flags::POISONING.contains(*flag)) {
        lane = lane.poisoned_if(present & exactly(meaning, op, flag, sorts, operands)?.poison);
    }
    Some(lane)
}

fn exactly<'t>(
    meaning: &mut Meaning<'t>,
    op: Operator,
    flags: Flags,
    [from, to]: [Sort; 2],
    operands: &[Lane<'t>],
) -> Option<Lane<'t>> {
    let first = operands[0];
    match op.kind() {
        OperatorKind::Opcode(opcode) if opcode.is_cast() && from == to => Some(first),
        OperatorKind::Opcode(Opcode::PtrToInt) => Some(Lane { kind: Kind::Int, ..first }),
        OperatorKind::Opcode(Opcode::IntToPtr) => {
            let object = meaning.terms.input("object at", Shape::Int, 2, &[first.bits]);
            Some(Lane { kind: Kind::Pointer(object), ..first })
        }
        OperatorKind::Intrinsic(id) if op.gives_pair() => {
            Some(meaning.intrinsic_pair(id, truefold_ir::Type::I1, operands)?[0])
        }
        OperatorKind::Intrinsic(id) => meaning.intrinsic(id, flags, to.ty(), operands),
        _ => meaning.operation(&op.operation(flags, from.ty(), to.ty())?, to.ty(), operands),
    }
}

/// Whether the arithmetic on an offset wraps in a way that the flags of its address rule out.
fn breaks_promise<'t>(flags: &OpenFlags<'t>, wraps: impl Fn(bool) -> Term<'t>) -> Term<'t> {
    let [signed, unsigned] = [true, false].map(wraps);
    flags.has(signed.terms(), Flags::NUSW) & signed | flags.has(signed.terms(), Flags::NUW) & unsigned
}

/// The bytes that an index adds.
fn scaled<'t>(flags: &OpenFlags<'t>, index: Lane<'t>, stride: Lane<'t>) -> Lane<'t> {
    let width = stride.bits.width();
    let count = index.bits.resize(width, true);
    let wraps = |signed| !index.bits.fits(width, signed) | count.overflows(Op::Mul, stride.bits, signed);
    Lane::int(count * stride.bits).poisoned_by(&[index, stride]).poisoned_if(breaks_promise(flags, wraps))
}

/// The step of a `getelementptr` for one index. An object is any range of addresses.
fn offset<'t>(flags: &OpenFlags<'t>, base: Lane<'t>, step: Lane<'t>, index: Lane<'t>) -> Option<Lane<'t>> {
    let (Kind::Pointer(object), terms) = (base.kind, base.bits.terms()) else { return None };
    let (address, width) = (base.bits + step.bits, base.bits.width());
    let [start, end] = ["start", "end"].map(|bound| terms.input(bound, Shape::Int, width, &[object]));
    let is_inside = |address: Term<'t>| start.ule(address) & address.ule(end) & !(end - start).sign();
    let carries = base.bits.overflows(Op::Add, step.bits, false);
    let leaves = !index.bits.is_zero() & !(is_inside(base.bits) & is_inside(address));
    let broken = [(Flags::NUW, carries), (Flags::NUSW, carries.ne(step.bits.sign())), (Flags::INBOUNDS, leaves)];
    let poison = terms.any(broken.map(|(flag, broken)| flags.has(terms, flag) & broken));
    Some(pointer(address, object).poisoned_by(&[base, step]).poisoned_if(poison))
}
