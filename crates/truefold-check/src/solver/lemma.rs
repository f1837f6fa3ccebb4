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
        FloatOp::Fma => return fused(result, [0, 1, 2].map(arg)),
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

/// A fused product by zero or one, or with a zero added, rounds no differently from the one operation that is left.
fn fused<'t>(result: Number<'t>, [x, y, z]: [Number<'t>; 3]) -> Term<'t> {
    let is = |other: Number<'t>| result.bits.eq(other.bits);
    let is_invalid =
        x.is_nan() | y.is_nan() | z.is_nan() | (x.is_zero() & y.is_infinite()) | (x.is_infinite() & y.is_zero());
    let adds_zero = !(x.is_zero() | y.is_zero()) | z.is_zero().ite(result.is_zero(), is(z));
    let mut holds = is_invalid.ite(is(x.like(Float::nan)), adds_zero);
    if y == y.like(Float::one) {
        holds = holds & is(x.apply(FloatOp::Add, &[z.bits]));
    }
    if z.is_zero().is_true() {
        let product = x.apply(FloatOp::Mul, &[y.bits]);
        holds = holds & (is(product) | (!z.sign() & product.is_zero() & result.is_zero()));
    }
    holds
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
    use std::time::Duration;

    use super::*;
    use crate::decide::{Decision, Effort, decide};
    use crate::solver::{Answer, Detail, Solver};
    use crate::term::{Round, Shape, Terms};

    fn lemmas(terms: &Terms, format: FloatFormat) -> Vec<Term<'_>> {
        let [x, y, z] = [0, 1, 2].map(|name| terms.input(name, Shape::Float(format), format.width(), &[]));
        let apply = |op, others: &[_]| x.float_op(op, format, others).bits;
        let minus = |term| Term::as_number(term, format).negated().bits;
        let [zero, one] = [Float::zero, Float::one].map(|make| terms.number(make(format)).bits);
        let mut applied = vec![
            apply(FloatOp::Sqrt, &[]),
            x.as_number(format).scale(terms.input("power", Shape::Int, 8, &[])).bits,
            x.float_op(FloatOp::Convert(format), FloatFormat::Single, &[]).bits,
        ];
        applied.extend(
            [Round::Even, Round::Away, Round::Up, Round::Down, Round::Zero]
                .map(|how| apply(FloatOp::Integral(how), &[])),
        );
        for op in [FloatOp::Add, FloatOp::Mul, FloatOp::Div] {
            applied.extend([y, x, minus(x)].map(|other| apply(op, &[other])));
        }
        applied.extend([[y, z], [one, z], [y, zero], [y, minus(zero)]].map(|others| apply(FloatOp::Fma, &others)));
        let mirrored = symmetry(apply(FloatOp::Add, &[y]), minus(y).float_op(FloatOp::Add, format, &[minus(x)]).bits);
        applied.into_iter().map(lemma).chain([mirrored]).collect()
    }

    #[test]
    fn they_hold_of_the_folder() {
        for format in
            [FloatFormat::Half, FloatFormat::BFloat, FloatFormat::Single, FloatFormat::Double, FloatFormat::Quad]
        {
            for claim in lemmas(&Terms::default(), format) {
                assert!(!claim.is_const());
                let effort = Effort { samples: 1000, ..Effort::default() };
                assert!(matches!(decide(claim, effort, None), Decision::Tested(_)));
            }
        }
    }

    #[test]
    #[ignore = "needs z3"]
    fn they_follow_from_the_circuits_for_half() {
        let (terms, mut solver) = (Terms::default(), Solver::new("z3".into()));
        for (index, claim) in lemmas(&terms, FloatFormat::Half).into_iter().enumerate() {
            let answer = solver.run(!claim, &[], Detail::Exact, Duration::from_secs(900));
            assert!(matches!(answer, Answer::Unsat), "lemma {index}");
        }
    }
}
