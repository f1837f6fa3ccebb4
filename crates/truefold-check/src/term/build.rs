//! Builds terms in a simple, canonical form, so that most of what two functions share cancels before any solver runs.

use truefold_ir::Int;

use super::fold::fold;
use super::{FloatOp, Op, Taint, Term, Terms};

/// Simplifications nest no deeper than this, whatever the depth of a term.
const MAX_DEPTH: u32 = 64;

impl Terms {
    /// A term, simplified.
    pub fn build<'t>(&'t self, op: Op, width: u32, args: &[Term<'t>]) -> Term<'t> {
        let (a, b, c) = (args[0], args[1.min(args.len() - 1)], args[args.len() - 1]);
        self.work.set(self.work.get() + 1);
        match op {
            Op::And | Op::Or if a.id < 2 => return if (a.id == 1) == (op == Op::And) { b } else { a },
            Op::And | Op::Or if b.id < 2 => return if (b.id == 1) == (op == Op::And) { a } else { b },
            Op::Ite if a.id < 2 => return if a.id == 1 { b } else { c },
            Op::Symbol(index) => return self.apply(index, width, args),
            Op::Loose => return a.loose(),
            _ => {}
        }
        if let Some(x) = a.value()
            && let Some(y) = b.value()
            && let Some(z) = c.value()
        {
            return self.constant(fold(op, width, [&x, &y, &z]));
        }
        let commutes = matches!(
            op,
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Mul | Op::Eq | Op::Float(FloatOp::Add | FloatOp::Mul, _)
        );
        if (commutes || matches!(op, Op::Float(FloatOp::Fma, _))) && (a.is_const(), a.id) > (b.is_const(), b.id) {
            return self.build(op, width, &[b, a, c][..args.len()]);
        }
        let depth = self.depth.replace(self.depth.get() + 1);
        let simpler = if depth < MAX_DEPTH { simplify(op, width, a, b, c) } else { None };
        self.depth.set(depth);
        simpler.unwrap_or_else(|| self.intern(op, width, args, Taint::default()))
    }
}

/// A constant operand of a commutative operation is the second. No rule looks further than two levels down, but
/// for those that follow the bits of one value through its parts.
fn simplify<'t>(op: Op, width: u32, a: Term<'t>, b: Term<'t>, c: Term<'t>) -> Option<Term<'t>> {
    match op {
        Op::Not => (a.op() == Op::Not).then(|| a.arg(0)),
        Op::And | Op::Or => lattice(op, a, b),
        Op::Xor => xor(a, b),
        Op::Add | Op::Sub if width == 1 => Some(a ^ b),
        Op::Add => add(a, b),
        Op::Sub => sub(a, b),
        Op::Mul => mul(a, b),
        Op::UDiv | Op::URem => {
            let divisor = b.value().filter(Int::is_power_of_two)?;
            Some(if op == Op::UDiv { a.lshr(a.like(divisor.trailing_zeros().into())) } else { a & (b - a.like(1)) })
        }
        Op::Shl | Op::LShr | Op::AShr => shift(op, a, b),
        Op::Eq => equal(a, b),
        Op::Ult | Op::Slt => less(op, a, b),
        Op::Ite => ite(a, b, c),
        Op::Concat => concat(a, b),
        Op::Extract(start) => extract(a, start, width),
        Op::SExt if a.width() == width => Some(a),
        Op::SExt if a.op() == Op::SExt => Some(a.arg(0).sext(width)),
        _ => None,
    }
}

/// A truth that is in doubt is one term, whatever the doubt. So it and its negation may stand for different doubts, and
/// do not surely contradict each other.
fn opposite(a: Term<'_>, b: Term<'_>) -> bool {
    let is_doubt = |term: Term<'_>| term.op() == Op::Loose && term.arg(0).is_const();
    [(a, b), (b, a)].into_iter().any(|(not, plain)| not.op() == Op::Not && not.arg(0) == plain && !is_doubt(plain))
}

/// The operands of `term`, if it is this operation and its second is a constant.
fn with_constant(term: Term<'_>, op: Op) -> Option<(Term<'_>, Term<'_>)> {
    (term.op() == op && term.arg(1).is_const()).then(|| (term.arg(0), term.arg(1)))
}

/// `and` and `or`, which are each other's duals.
fn lattice<'t>(op: Op, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    let (dual, absorbing) = if op == Op::And { (Op::Or, 0) } else { (Op::And, -1) };
    if let Some(value) = b.value() {
        if value.is_zero() || value.is_all_ones() {
            return Some(if value.is_zero() == (op == Op::And) { b } else { a });
        }
        return with_constant(a, op).map(|(x, k)| x.binary(op, k.binary(op, b)));
    }
    if a == b {
        return Some(a);
    }
    if opposite(a, b) {
        return Some(a.like(absorbing));
    }
    for (outer, other) in [(a, b), (b, a)] {
        let inner = outer.op();
        if inner == op || inner == dual {
            let parts = [outer.arg(0), outer.arg(1)];
            if parts.contains(&other) {
                return Some(if inner == op { outer } else { other });
            }
            if inner == op && parts.iter().any(|&part| opposite(part, other)) {
                return Some(a.like(absorbing));
            }
        }
    }
    // Two paths that split on a condition join again.
    let pairs = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().filter(|_| a.op() == dual && b.op() == dual);
    pairs.filter(|&(i, j)| a.arg(i) == b.arg(j) && opposite(a.arg(1 - i), b.arg(1 - j))).map(|(i, _)| a.arg(i)).next()
}

fn xor<'t>(a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    if a == b {
        Some(a.like(0))
    } else if b.is_false() {
        Some(a)
    } else if b.is_true() {
        Some(!a)
    } else if a.op() == Op::Not {
        Some(!(a.arg(0) ^ b))
    } else if b.op() == Op::Not {
        Some(!(a ^ b.arg(0)))
    } else {
        with_constant(a, Op::Xor).filter(|_| b.is_const()).map(|(x, k)| x ^ (k ^ b))
    }
}

/// Constants move to the outside of a sum.
fn add<'t>(a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    if b.is_false() {
        return Some(a);
    }
    for (first, second) in [(a, b), (b, a)] {
        if let Some((x, k)) = with_constant(first, Op::Add) {
            return Some(if second.is_const() { x + (k + second) } else { (x + second) + k });
        }
        if first.op() == Op::Sub && first.arg(1) == second {
            return Some(first.arg(0));
        }
    }
    None
}

fn sub<'t>(a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    if a == b {
        return Some(a.like(0));
    }
    if let Some(value) = b.value() {
        return Some(a + a.terms.constant(-value));
    }
    if let Some((x, k)) = with_constant(a, Op::Add) {
        return Some((x - b) + k);
    }
    if let Some((y, k)) = with_constant(b, Op::Add) {
        return Some((a - y) - k);
    }
    if a.op() != Op::Add {
        return None;
    }
    [(0, 1), (1, 0)].into_iter().find_map(|(i, j)| {
        let (shared, rest) = (a.arg(i), a.arg(j));
        if shared == b {
            return Some(rest);
        }
        let position = (0..2).find(|&k| b.op() == Op::Add && b.arg(k) == shared)?;
        Some(a.terms.intern(Op::Sub, a.width(), &[rest, b.arg(1 - position)], Taint::default()))
    })
}

fn mul<'t>(a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    if a.width() == 1 {
        return Some(a & b);
    }
    let factor = b.value()?;
    if factor.is_zero() {
        Some(b)
    } else if factor.is_power_of_two() {
        Some(a.shl(a.like(factor.trailing_zeros().into())))
    } else if (-&factor).is_power_of_two() {
        Some(-(a * -b))
    } else {
        with_constant(a, Op::Mul).map(|(x, k)| x * (k * b))
    }
}

/// A shift by a constant only moves bits.
fn shift<'t>(op: Op, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    let width = a.width();
    if a.is_false() {
        return Some(a);
    }
    Some(match (op, b.value()?.clamped(width)) {
        (_, 0) => a,
        (Op::AShr, by) => a.extract(by.min(width - 1), width - by.min(width - 1)).sext(width),
        (_, by) if by == width => a.like(0),
        (Op::Shl, by) => a.trunc(width - by).concat(a.terms.int(by, 0)),
        (_, by) => a.extract(by, width - by).zext(width),
    })
}

/// Compares a choice between constants with a constant.
fn compare_arms<'t>(op: Op, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    let constant_arms = a.op() == Op::Ite && a.arg(1).is_const() && a.arg(2).is_const() && b.is_const();
    constant_arms.then(|| a.arg(0).ite(a.arg(1).compare(op, b), a.arg(2).compare(op, b)))
}

fn equal<'t>(a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    if a == b {
        return Some(a.terms.bool(true));
    }
    if a.width() == 1 {
        return Some(!(a ^ b));
    }
    let ((x, j), (y, k)) = (a.split_offset(), b.split_offset());
    if x.is_some() && x == y {
        return Some(a.terms.bool(j == k));
    }
    if let Some(shared) = (0..2).find(|&at| a.op() == Op::Concat && b.op() == Op::Concat && a.arg(at) == b.arg(at)) {
        return Some(a.arg(1 - shared).eq(b.arg(1 - shared)));
    }
    if !b.is_const() {
        return None;
    }
    if let Some((x, k)) = with_constant(a, Op::Add) {
        return Some(x.eq(b - k));
    }
    if a.op() == Op::Concat && (a.arg(0).is_const() || a.arg(1).is_const()) {
        let (high, low) = (a.arg(0), a.arg(1));
        return Some(high.eq(b.extract(low.width(), high.width())) & low.eq(b.trunc(low.width())));
    }
    compare_arms(Op::Eq, a, b)
}

fn less<'t>(op: Op, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    let signed = op == Op::Slt;
    let least = b.value().is_some_and(|b| if signed { b.is_signed_min() } else { b.is_zero() });
    let greatest = a.value().is_some_and(|a| if signed { a.is_signed_max() } else { a.is_all_ones() });
    if a == b || least || greatest {
        Some(a.terms.bool(false))
    } else if a.width() == 1 {
        Some(if signed { a & !b } else { !a & b })
    } else if signed && b.is_false() {
        Some(a.sign())
    } else {
        compare_arms(op, a, b)
    }
}

fn ite<'t>(condition: Term<'t>, yes: Term<'t>, no: Term<'t>) -> Option<Term<'t>> {
    let repeats = |arm: Term<'t>| arm.op() == Op::Ite && arm.arg(0) == condition;
    Some(match () {
        _ if condition.is_const() => {
            if condition.is_true() {
                yes
            } else {
                no
            }
        }
        _ if yes == no => yes,
        _ if condition.op() == Op::Not => condition.arg(0).ite(no, yes),
        _ if repeats(yes) => condition.ite(yes.arg(1), no),
        _ if repeats(no) => condition.ite(yes, no.arg(2)),
        _ if yes.width() > 1 => return None,
        _ if yes.is_true() || yes == condition => condition | no,
        _ if yes.is_false() => !condition & no,
        _ if no.is_true() => !condition | yes,
        _ if no.is_false() || no == condition => condition & yes,
        _ => return None,
    })
}

/// The term that `part` is some bits of, and the first of those.
fn as_slice(part: Term<'_>) -> Option<(Term<'_>, u32)> {
    if let Op::Extract(start) = part.op() { Some((part.arg(0), start)) } else { None }
}

fn concat<'t>(high: Term<'t>, low: Term<'t>) -> Option<Term<'t>> {
    if high.is_const() && low.op() == Op::Concat && low.arg(0).is_const() {
        return Some(high.concat(low.arg(0)).concat(low.arg(1)));
    }
    // The bytes of a value that was chosen as a whole.
    if high.op() == Op::Ite && low.op() == Op::Ite && high.arg(0) == low.arg(0) && high.width().is_multiple_of(8) {
        return Some(high.arg(0).ite(high.arg(1).concat(low.arg(1)), high.arg(2).concat(low.arg(2))));
    }
    let (whole, start) = as_slice(high)?;
    let first = start.checked_sub(low.width())?;
    (whole.extract(first, low.width()) == low).then(|| whole.extract(first, low.width() + high.width()))
}

fn extract(a: Term<'_>, start: u32, width: u32) -> Option<Term<'_>> {
    if width == a.width() {
        return Some(a);
    }
    let part = |position| a.arg(position).extract(start, width);
    match a.op() {
        Op::Extract(first) => Some(a.arg(0).extract(first + start, width)),
        Op::Concat => {
            let (high, low) = (a.arg(0), a.arg(1));
            Some(match low.width() {
                split if start >= split => high.extract(start - split, width),
                split if start + width <= split => part(1),
                split => high.trunc(start + width - split).concat(low.extract(start, split - start)),
            })
        }
        Op::SExt => {
            let first = start.min(a.arg(0).width() - 1);
            Some(a.arg(0).extract(first, width.min(a.arg(0).width() - first)).sext(width))
        }
        Op::Ite if a.arg(1).is_const() && a.arg(2).is_const() => Some(a.arg(0).ite(part(1), part(2))),
        // The alignment of an object's address plus a constant.
        Op::Add if start == 0 && a.arg(1).is_const() && a.arg(0).op() == Op::Concat && part(0).is_const() => {
            Some(part(0) + part(1))
        }
        _ => None,
    }
}
