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
    if op.kind() == OperatorKind::PtrAdd {
        return offset(terms, flags, operands[0], operands[1]);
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

/// `getelementptr i8`. An object is any range of addresses.
fn offset<'t>(terms: &'t Terms, flags: &OpenFlags<'t>, base: Lane<'t>, step: Lane<'t>) -> Option<Lane<'t>> {
    let Kind::Pointer(object) = base.kind else { return None };
    let (address, width) = (base.bits + step.bits, base.bits.width());
    let [start, end] = ["start", "end"].map(|bound| terms.input(bound, Shape::Int, width, &[object]));
    let is_inside = |address: Term<'t>| start.ule(address) & address.ule(end) & !(end - start).sign();
    let carries = base.bits.overflows(Op::Add, step.bits, false);
    let leaves = !step.bits.is_zero() & !(is_inside(base.bits) & is_inside(address));
    let broken = [(Flags::NUW, carries), (Flags::NUSW, carries.ne(step.bits.sign())), (Flags::INBOUNDS, leaves)];
    let poison = terms.any(broken.map(|(flag, broken)| flags.has(terms, flag) & broken));
    Some(pointer(address, object).poisoned_by(&[base, step]).poisoned_if(poison))
}
