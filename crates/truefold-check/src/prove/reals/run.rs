//! Running a form that may round otherwise than its pattern, on numbers for which that makes little difference.

use fastrand::Rng;
use truefold_ir::{Float, FloatFormat, Int};
use truefold_rules::{Form, Sort};

use crate::prove::counterexample::describe;
use crate::prove::encode::Encoding;
use crate::prove::undef::Scenario;
use crate::term::{Program, Role, Shape, Terms};

const RUNS: usize = 64;
/// Their sums, products and roots are mostly exact.
const NUMBERS: [f64; 8] = [1.0, 4.0, 9.0, 0.25, 16.0, -1.0, -4.0, -2.25];
/// Rounding a few operations on such doubles stays far below this.
const TOLERANCE: f64 = 1e-6;

/// Numbers for which the pattern is finite, and the result is far from it.
pub(in crate::prove) fn counterexample(form: &Form, sorts: &[Sort]) -> Option<String> {
    const DOUBLE: Sort = Sort::Float(FloatFormat::Double);
    // A form that casts keeps its types, and is run only where those are doubles.
    let widen = |&sort: &Sort| if matches!(sort, Sort::Float(_)) && form.relations.is_empty() { DOUBLE } else { sort };
    let sorts: Vec<_> = sorts.iter().map(widen).collect();
    if sorts.iter().any(|&sort| matches!(sort, Sort::Float(_)) && sort != DOUBLE) {
        return None;
    }
    let terms = Terms::splitting_signs();
    let mut encoding = Encoding::new(&terms, form, &sorts, Scenario::Defined)?;
    let (before, after) = (encoding.lane(0)?, encoding.lane(form.result)?);
    let matters = encoding.applies & !encoding.source.undefined & !before.poison;
    let (mut program, mut rng) = (Program::new(&[matters, before.bits, after.bits, after.poison]), Rng::with_seed(1));
    for _ in 0..RUNS {
        program.run(|term, symbol, args| match &symbol.role {
            Role::Input(Shape::Float(format)) => {
                Float::from_f64(*format, NUMBERS[rng.usize(..NUMBERS.len())]).to_int_bits()
            }
            Role::Input(Shape::Int) => Int::new(term.width(), rng.u64(..4)),
            Role::Defined(compute) => compute(&args[0]),
            _ => Int::zero(term.width()),
        });
        let [old, new] = [before, after].map(|lane| program.value(lane.bits));
        let (x, y) = (f64::from_bits(old.low_word()), f64::from_bits(new.low_word()));
        let is_near = match encoding.sort(0) {
            DOUBLE => !x.is_finite() || (x - y).abs() <= TOLERANCE * x.abs().max(1.0),
            _ => old == new,
        };
        if program.holds(matters) && (program.holds(after.poison) || !is_near) {
            return Some(describe(&encoding, program.model()));
        }
    }
    None
}
