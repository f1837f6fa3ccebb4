use fastrand::Rng;
use truefold_ir::Int;

use super::search::{Literal, Search};
use super::{Validity, validity};
use crate::term::{Op, Program, Shape, Term, Terms};

const BUDGET: u64 = 1 << 26;
const BINARY: [Op; 13] = {
    use Op::*;
    [And, Or, Xor, Add, Sub, Mul, UDiv, URem, SDiv, SRem, Shl, LShr, AShr]
};

#[test]
fn the_search_agrees_with_trying_every_assignment() {
    let (mut rng, mut satisfiable) = (Rng::with_seed(1), 0);
    for _ in 0..300 {
        let clause = |_| rng.choose_multiple(0..12, 3).into_iter().map(|var| Literal::new(var, rng.bool())).collect();
        let clauses: Vec<Vec<_>> = (0..56).map(clause).collect();
        let holds = |case: u32, literal: &Literal| (case >> literal.var() & 1 == 1) != literal.is_negated();
        let expected = (0..1 << 12).any(|case| clauses.iter().all(|clause| clause.iter().any(|it| holds(case, it))));
        let mut search = Search::new(12);
        clauses.iter().for_each(|clause| search.add(clause));
        assert_eq!(search.solve(BUDGET), Some(expected));
        satisfiable += u32::from(expected);
    }
    assert!((50..250).contains(&satisfiable));
}

fn expression<'t>(rng: &mut Rng, inputs: [Term<'t>; 2], depth: u32) -> Term<'t> {
    let width = inputs[0].width();
    if depth == 0 {
        return if rng.u8(..3) == 0 { inputs[0].like(rng.i64(..)) } else { inputs[rng.usize(..2)] };
    }
    let [a, b] = [(); 2].map(|()| expression(rng, inputs, depth - 1));
    match rng.u8(..12) {
        0 => a.less(b, rng.bool()).ite(a, !b),
        1 => a.eq(b).zext(width),
        2 => a.concat(b).extract(rng.u32(..=width), width),
        3 => a.trunc(rng.u32(1..=width)).sext(width),
        _ => a.binary(BINARY[rng.usize(..BINARY.len())], b),
    }
}

#[test]
fn a_circuit_takes_just_the_values_that_its_term_does() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..400 {
        let (terms, width, depth) = (Terms::default(), rng.u32(1..=4), rng.u32(1..=3));
        let inputs = [0, 1].map(|name| terms.input(name, Shape::Int, width, &[]));
        let term = expression(&mut rng, inputs, depth);
        for x in 0..1 << width {
            let claim = inputs[0].ne(terms.int(width, x)) | term.ne(term.like(rng.i64(..)));
            let mut program = Program::new(&[claim]);
            let always = (0..1 << width).all(|y| {
                program.run(|input, _, _| Int::new(width, if input == inputs[0] { x } else { y }));
                program.holds(claim)
            });
            assert_eq!(validity(claim, BUDGET), if always { Validity::Valid } else { Validity::Refutable });
        }
    }
}

#[test]
fn wide_claims_are_decided_within_a_budget() {
    let terms = Terms::default();
    let [x, y, z] = [0, 1, 2].map(|name| terms.input(name, Shape::Int, 64, &[]));
    assert_eq!(validity(!(x.ult(y) & y.ult(z)) | x.ult(z), BUDGET), Validity::Valid);
    assert_eq!(validity(((x | y) + (x & y)).eq(x + y), BUDGET), Validity::Valid);
    assert_eq!(validity(x.ult(x + x.like(1)), BUDGET), Validity::Refutable);
    assert_eq!(validity((x * (y + z)).eq(x * y + x * z), 1 << 16), Validity::Undecided);
}
