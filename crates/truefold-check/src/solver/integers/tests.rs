use super::*;
use crate::term::{Shape, Terms};

const TIMEOUT: Duration = Duration::from_secs(60);

fn results<'t>(x: Term<'t>, y: Term<'t>, with_signs: bool) -> Vec<Term<'t>> {
    use Op::*;
    let signed = [SDiv, SRem, AShr].into_iter().filter(|_| with_signs);
    let ops = [And, Or, Xor, Add, Sub, Mul, UDiv, URem, Shl, LShr].into_iter().chain(signed);
    let [wide_x, wide_y] = [x, y].map(|it| it.resize(6, with_signs));
    let quotient = wide_x.binary(if with_signs { SDiv } else { UDiv }, wide_y);
    let wide = [wide_x * wide_y, x.zext(6) * y.zext(6), quotient, x.concat(y)];
    let parts = [x.extract(1, 1), x.extract(1, 2), x.trunc(2), x & x.like(3), x & x.like(6), x & x.like(5)];
    let rest = [!x, x.ult(y), x.less(y, true), x.sign().ite(x, y), y.shl(x), x.ult(y).resize(3, with_signs)];
    ops.map(|op| x.binary(op, y)).chain(wide).chain(parts).chain(rest).collect()
}

#[test]
#[ignore = "needs z3"]
fn nothing_that_happens_is_ruled_out() {
    let (terms, mut solver) = (Terms::default(), Solver::new("z3".into()));
    let [x, y] = ["x", "y"].map(|name| terms.input(name, Shape::Int, 3, &[]));
    for case in 0..128 {
        let (a, b, with_signs) = (x.like(case & 7), y.like(case >> 3 & 7), case >= 64);
        let pairs = results(x, y, with_signs).into_iter().zip(results(a, b, with_signs)).chain([(x, a), (y, b)]);
        let Query { text, algebra, .. } =
            translate(terms.all(pairs.map(|(it, known)| it.eq(known))), &FxHashSet::default());
        assert_eq!(solver.check(&(text + &algebra.concat()), LINEAR, TIMEOUT), Ok(true), "case {case}");
    }
    assert!(solver.refutes_in_integers(!y.is_zero() & y.ule(x.binary(Op::URem, y)), TIMEOUT));
}

#[test]
#[ignore = "needs z3"]
fn two_divisions_are_one_only_if_the_product_does_not_wrap() {
    let (terms, mut solver) = (Terms::default(), Solver::counting_steps("z3".into()));
    let [x, y, z] = ["x", "y", "z"].map(|name| terms.input(name, Shape::Int, 64, &[]));
    let differ = x.binary(Op::UDiv, y).binary(Op::UDiv, z).ne(x.binary(Op::UDiv, y * z)) & !(y * z).is_zero();
    assert!(solver.refutes_by_algebra(differ & !y.overflows(Op::Mul, z, false), TIMEOUT));
    assert!(!solver.refutes_by_algebra(differ, TIMEOUT / 60));
}
