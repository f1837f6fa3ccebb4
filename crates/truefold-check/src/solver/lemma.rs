//! What a solver is told of a floating-point operation that it takes for an unknown function: the special cases, the
//! class and the sign. That decides most claims, at a cost that does not grow with the format.

use truefold_ir::{Float, FloatFormat};

use crate::term::{FloatOp, Number, Op, Term};

/// Something that is always true of a term and its arguments.
pub fn lemma<'t>(term: Term<'t>) -> Term<'t> {
    let terms = term.terms();
    let Op::Float(op, format) = term.op() else { return terms.bool(true) };
    // Arithmetic on `x86_fp80` does not keep an operand that is not in the usual encoding.
    let from = if let FloatOp::Convert(from) = op { from } else { format };
    if [from, format].contains(&FloatFormat::X86Fp80) || matches!(op, FloatOp::ToInt { .. }) {
        return terms.bool(true);
    }
    let (result, arg) = (term.as_number(format), |position| term.arg(position).as_number(from));
    let is = |other: Number<'t>| term.eq(other.bits);
    let (is_nan, otherwise) = match op {
        FloatOp::Add => sum(result, arg(0), arg(1)),
        FloatOp::Mul | FloatOp::Div => product(result, arg(0), arg(1), op == FloatOp::Div),
        FloatOp::Sqrt => {
            let x = arg(0);
            (x.is_nan() | (x.sign() & !x.is_zero()), is_edge(x).ite(is(x), !is_edge(result) & !result.sign()))
        }
        FloatOp::Convert(_) | FloatOp::Scale | FloatOp::Integral(_) => {
            let x = arg(0);
            let keeps_edges = (!x.is_zero() | result.is_zero()) & (!x.is_infinite() | result.is_infinite());
            (x.is_nan(), keeps_edges & result.sign().eq(x.sign()))
        }
        FloatOp::Fma => {
            return !terms.any([0, 1, 2].map(|position| arg(position).is_nan())) | is(result.like(Float::nan));
        }
        _ => return terms.bool(true),
    };
    is_nan.ite(is(result.like(Float::nan)), !result.is_nan() & otherwise)
}

fn is_edge(x: Number<'_>) -> Term<'_> {
    x.is_zero() | x.is_infinite()
}

/// When a sum is a NaN, and what holds otherwise.
fn sum<'t>(result: Number<'t>, x: Number<'t>, y: Number<'t>) -> (Term<'t>, Term<'t>) {
    let cancels = x.bits.eq(y.negated().bits);
    let is_second = x.abs().precedes(y.abs());
    let (larger, smaller) = (x.unless(is_second, y), y.unless(is_second, x));
    let is_nonzero = !result.is_zero() & result.sign().eq(larger.sign());
    let rest = (smaller.is_zero() | larger.is_infinite()).ite(result.bits.eq(larger.bits), is_nonzero);
    (x.is_nan() | y.is_nan() | (cancels & x.is_infinite()), cancels.ite(result.bits.is_zero(), rest))
}

/// When a product or a quotient is a NaN, and what holds otherwise.
fn product<'t>(result: Number<'t>, x: Number<'t>, y: Number<'t>, divides: bool) -> (Term<'t>, Term<'t>) {
    let (shrinks, grows) = if divides { (y.is_infinite(), y.is_zero()) } else { (y.is_zero(), y.is_infinite()) };
    let (is_zero, is_infinite) = (x.is_zero() | shrinks, x.is_infinite() | grows);
    let one = x.like(Float::one);
    let same = |a: Number<'t>, b: Number<'t>| a.abs().bits.eq(b.abs().bits);
    let by_first = if divides { !same(x, y) | same(result, one) } else { !same(x, one) | same(result, y) };
    let edges = (!is_zero | result.is_zero()) & (!is_infinite | result.is_infinite());
    let holds = edges & by_first & (!same(y, one) | same(result, x)) & result.sign().eq(x.sign() ^ y.sign());
    (x.is_nan() | y.is_nan() | (is_zero & is_infinite), holds)
}

/// That two sums of opposite operands are opposite, unless they are zeros or NaNs.
pub fn symmetry<'t>(first: Term<'t>, second: Term<'t>) -> Term<'t> {
    let Op::Float(FloatOp::Add, format) = first.op() else { return first.terms().bool(true) };
    let opposite = |a: Term<'t>, b: Term<'t>| a.eq(b.as_number(format).negated().bits);
    let mirrored = |at: usize| opposite(first.arg(0), second.arg(at)) & opposite(first.arg(1), second.arg(1 - at));
    let sum = first.as_number(format);
    let is_exempt = sum.is_zero() | sum.is_nan() | first.terms().bool(format == FloatFormat::X86Fp80);
    !(mirrored(0) | mirrored(1)) | is_exempt | opposite(first, second)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decide::{Decision, Effort, decide};
    use crate::term::{Round, Shape, Terms};

    #[test]
    fn the_lemmas_hold_of_the_folder() {
        for format in [FloatFormat::Half, FloatFormat::BFloat, FloatFormat::Double] {
            let terms = Terms::default();
            let [x, y, z] = [0, 1, 2].map(|name| terms.input(name, Shape::Float(format), format.width(), &[]));
            let apply = |op, others: &[_]| x.float_op(op, format, others).bits;
            let minus = |term| Term::as_number(term, format).negated().bits;
            let mut claims = vec![
                lemma(apply(FloatOp::Fma, &[y, z])),
                lemma(apply(FloatOp::Sqrt, &[])),
                lemma(apply(FloatOp::Integral(Round::Down), &[])),
                lemma(x.as_number(format).scale(terms.input("power", Shape::Int, 8, &[])).bits),
                lemma(x.float_op(FloatOp::Convert(format), FloatFormat::Single, &[]).bits),
                symmetry(apply(FloatOp::Add, &[y]), minus(y).float_op(FloatOp::Add, format, &[minus(x)]).bits),
            ];
            for op in [FloatOp::Add, FloatOp::Mul, FloatOp::Div] {
                claims.extend([y, x, minus(x)].map(|other| lemma(apply(op, &[other]))));
            }
            for claim in claims {
                assert!(!claim.is_const());
                let effort = Effort { samples: 3000, ..Effort::default() };
                assert!(matches!(decide(claim, effort, None), Decision::Tested(_) | Decision::Proved));
            }
        }
    }
}
