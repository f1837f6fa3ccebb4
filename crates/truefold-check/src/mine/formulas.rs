//! The constants that can be made of a pattern's own: guesses for the search, and formulas for a general rule.

use truefold_ir::{Intrinsic, Opcode};
use truefold_rules::OperatorKind;

use super::term::{Kind, Term};

/// What formulas of one width are made of: the constants, cast if need be, then 0, 1, -1 and the pattern's widths.
pub(super) fn atoms(constants: &[Term], widths: &[u32], width: u32) -> Vec<Term> {
    let cast = |opcode, constant| Term::apply(OperatorKind::Opcode(opcode), width, &[constant]);
    let mut atoms: Vec<_> = constants.iter().filter(|constant| constant.width == width).cloned().collect();
    for constant in constants {
        match constant.width.cmp(&width) {
            std::cmp::Ordering::Less => atoms.extend([cast(Opcode::ZExt, constant), cast(Opcode::SExt, constant)]),
            std::cmp::Ordering::Greater => atoms.push(cast(Opcode::Trunc, constant)),
            std::cmp::Ordering::Equal => {}
        }
    }
    atoms.extend([0, 1, u64::MAX].map(|number| Term::number(width, number)));
    atoms.extend(widths.iter().map(|&of| Term { width, kind: Kind::WidthOf(of) }));
    atoms
}

/// The atoms, and each operation on them.
pub(super) fn simple(atoms: &[Term]) -> Vec<Term> {
    let mut formulas = atoms.to_vec();
    for atom in atoms.iter().filter(|atom| !atom.is_number()) {
        formulas.push(Term::apply(OperatorKind::Intrinsic(Intrinsic::CTTZ), atom.width, &[atom]));
    }
    formulas.extend(combined(atoms, atoms));
    formulas
}

/// Each operation on one of `left` and one of `right`, unless both are plain numbers.
pub(super) fn combined<'t>(left: &'t [Term], right: &'t [Term]) -> impl Iterator<Item = Term> + 't {
    use Opcode::*;
    let pairs = left.iter().flat_map(move |a| right.iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| a != b && !(a.is_number() && b.is_number()) && b.kind != Kind::Number(0)).flat_map(
        |(a, b)| {
            let opcodes: &[_] = match (&a.kind, &b.kind) {
                (Kind::Number(0), _) => &[Sub],
                (Kind::Number(_), _) => &[Shl, LShr],
                (_, Kind::Number(-1)) => &[Xor],
                (_, Kind::Number(_)) => &[Add, Sub],
                _ => &[Add, Sub, And, Or, Xor, Shl, LShr, Mul, UDiv],
            };
            opcodes.iter().map(move |&opcode| Term::binary(opcode, a, b))
        },
    )
}
