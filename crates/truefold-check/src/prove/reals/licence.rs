//! Which arithmetic of a pattern its flags allow to be rewritten.

use truefold_ir::{Flags, Intrinsic, Opcode};
use truefold_rules::{Form, Id, Kind, Node, OperatorKind, Word};

/// What a node does, as far as algebra goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Algebra {
    Add,
    Sub,
    Mul,
    Div,
    MulAdd,
    Sqrt,
    Neg,
    Abs,
    Select,
}

impl Algebra {
    pub fn of(node: &Node) -> Option<Self> {
        Some(match node.operator()?.kind() {
            OperatorKind::Opcode(Opcode::FAdd) => Self::Add,
            OperatorKind::Opcode(Opcode::FSub) => Self::Sub,
            OperatorKind::Opcode(Opcode::FMul) => Self::Mul,
            OperatorKind::Opcode(Opcode::FDiv) => Self::Div,
            OperatorKind::Opcode(Opcode::FNeg) => Self::Neg,
            OperatorKind::Opcode(Opcode::Select) => Self::Select,
            OperatorKind::Intrinsic(Intrinsic::FMA | Intrinsic::FMULADD) => Self::MulAdd,
            OperatorKind::Intrinsic(Intrinsic::SQRT) => Self::Sqrt,
            OperatorKind::Intrinsic(Intrinsic::FABS) => Self::Abs,
            _ => return None,
        })
    }

    pub fn rounds(self) -> bool {
        !matches!(self, Self::Neg | Self::Abs | Self::Select)
    }
}

pub(super) fn rounds(node: &Node) -> bool {
    Algebra::of(node).is_some_and(Algebra::rounds)
}

/// The flags that a matched instruction must have.
pub(super) fn required(node: &Node) -> Flags {
    if let Kind::Match { flags, .. } = node.kind { Flags::from_bits_retain(flags) } else { Flags::NONE }
}

/// By node of the pattern, whether it may be taken to be exact. Such arithmetic has the flag itself, and gives the root
/// its value through selects, changes of sign and other such arithmetic.
pub(super) fn exact_nodes(form: &Form) -> Result<Vec<bool>, &'static str> {
    let is_named_rewrite = is_named_rewrite(form);
    let (mut exact, mut seen, mut pending) = (vec![false; form.matched], Vec::new(), vec![(0, false)]);
    while let Some(item @ (id, is_below)) = pending.pop() {
        let node = form.node(id);
        let Some(algebra) = Algebra::of(node).filter(|_| !seen.contains(&item)) else { continue };
        seen.push(item);
        let is_licensed = is_named_rewrite || required(node).contains(Flags::REASSOC);
        let is_exact = if algebra.rounds() { is_licensed } else { is_below };
        exact[usize::from(id)] |= is_exact;
        if is_exact || !algebra.rounds() {
            pending.extend(node.args[usize::from(algebra == Algebra::Select)..].iter().map(|&arg| (arg, is_exact)));
        }
    }
    if form.nodes.iter().any(|node| node.is_built() && node.operator().is_some_and(|op| op.may_trap())) {
        Err("the result divides integers")
    } else if exact.contains(&true) {
        Ok(exact)
    } else {
        Err(
            "it is no rewrite that `arcp` or `contract` names, and no arithmetic with `reassoc` gives the root its value",
        )
    }
}

/// Whether the two sides differ only by what `arcp` and `contract` allow, on instructions that have those.
pub(super) fn is_named_rewrite(form: &Form) -> bool {
    required(form.node(0)).intersects(Flags::ARCP | Flags::CONTRACT) && normal(form, 0) == normal(form, form.result)
}

/// An expression in which what those flags equate is written alike.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Normal {
    One,
    Literal(u64),
    /// A node that cannot be looked into.
    Atom(Id),
    Sum(Box<[Normal; 2]>),
    Product(Box<[Normal; 2]>),
    Reciprocal(Box<Normal>),
    Negation(Box<Normal>),
}

fn normal(form: &Form, id: Id) -> Normal {
    let node = form.node(id);
    // The root's flags are the result's.
    let flags = required(form.node(0)) & if form.is_matched(id) { required(node) } else { Flags::all() };
    let arg = |position: usize| normal(form, node.args[position]);
    let is_fused = node.operator().is_some_and(|op| op.kind() == OperatorKind::Intrinsic(Intrinsic::FMA));
    let (contracts, inverts) = (flags.contains(Flags::CONTRACT), flags.contains(Flags::ARCP));
    match (Algebra::of(node), &node.kind) {
        (_, Kind::Equal | Kind::Word(Word::Pinned)) => arg(0),
        (_, &Kind::Literal(truefold_rules::Literal::Float(bits))) => match f64::from_bits(bits) {
            1.0 => Normal::One,
            _ => Normal::Literal(bits),
        },
        (Some(Algebra::Neg), _) => negation(arg(0)),
        (Some(Algebra::Add), _) if contracts => Normal::Sum(sorted(arg(0), arg(1))),
        (Some(Algebra::Sub), _) if contracts => Normal::Sum(sorted(arg(0), negation(arg(1)))),
        (Some(Algebra::Mul), _) if contracts || inverts => product(arg(0), arg(1)),
        (Some(Algebra::Div), _) if inverts => product(arg(0), reciprocal(arg(1))),
        // What is fused stays so.
        (Some(Algebra::MulAdd), _) if contracts && !(is_fused && form.is_matched(id)) => {
            Normal::Sum(sorted(product(arg(0), arg(1)), arg(2)))
        }
        _ => Normal::Atom(id),
    }
}

fn sorted(a: Normal, b: Normal) -> Box<[Normal; 2]> {
    Box::new(if a <= b { [a, b] } else { [b, a] })
}

fn negation(a: Normal) -> Normal {
    if let Normal::Negation(inner) = a { *inner } else { Normal::Negation(a.into()) }
}

fn product(a: Normal, b: Normal) -> Normal {
    match (a, b) {
        (Normal::Negation(a), b) | (b, Normal::Negation(a)) => negation(product(*a, b)),
        (Normal::One, other) | (other, Normal::One) => other,
        (a, b) => Normal::Product(sorted(a, b)),
    }
}

/// The reciprocal of `b / c` is `c / b`.
fn reciprocal(a: Normal) -> Normal {
    match a {
        Normal::Negation(inner) => negation(reciprocal(*inner)),
        Normal::Reciprocal(inner) => *inner,
        Normal::Product(factors) if factors.iter().any(|factor| matches!(factor, Normal::Reciprocal(_))) => {
            let [a, b] = *factors;
            product(reciprocal(a), reciprocal(b))
        }
        other => Normal::Reciprocal(other.into()),
    }
}
