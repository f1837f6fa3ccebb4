//! Writes a formula in SMT-LIB, over bit vectors and floats alone.
//!
//! A function that is applied becomes one variable for each application, with the constraint that equal arguments
//! give equal results. No name in a script comes from the user's text.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use truefold_ir::{Float, FloatFormat, Int};

use super::lemma::{lemma, symmetry};
use crate::term::{FloatOp, Number, Op, Round, Term};

/// The most pairs of applications that are tied together. Leaving a pair out can lose a proof, but cannot make one.
const MAX_PAIRS: usize = 3000;

/// How much of the arithmetic the solver is told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Costly operations are unknown functions. That is enough where both sides do the same ones.
    Abstract,
    Exact,
}

/// Whether the circuit for a term is large.
pub fn is_costly(term: Term<'_>) -> bool {
    match term.op() {
        Op::Float(..) => true,
        Op::Mul => term.width() > 8 && !term.arg(1).is_const(),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem => term.width() > 8,
        _ => false,
    }
}

/// Whether a term is a variable to the solver.
fn is_opaque(term: Term<'_>, detail: Detail) -> bool {
    match term.op() {
        Op::Symbol(_) | Op::Float(FloatOp::Rem, _) => true,
        // An `x86_fp80` can be made, but one that is read may be in an encoding that SMT-LIB lacks.
        Op::Float(FloatOp::Convert(FloatFormat::X86Fp80), _) => true,
        Op::Float(op, FloatFormat::X86Fp80) if !matches!(op, FloatOp::Convert(_) | FloatOp::FromInt { .. }) => true,
        _ => detail == Detail::Abstract && is_costly(term),
    }
}

/// A query.
pub struct Script<'t> {
    /// The declarations and the assertion.
    pub text: String,
    /// The terms that are declared as variables, each named `t` and its index.
    pub variables: Vec<Term<'t>>,
    /// Whether it has floating-point arithmetic.
    pub has_floats: bool,
    detail: Detail,
}

impl<'t> Script<'t> {
    /// Asserts that `goal` holds for every value of the variables in `universal`.
    pub fn new(goal: Term<'t>, universal: &[Term<'t>], detail: Detail) -> Self {
        let opaque = |goal: Term<'t>| -> Vec<_> {
            let parts = Term::parts(&[goal], |_| true).into_iter();
            parts.filter(|&term| is_opaque(term, detail) && !universal.contains(&term)).collect()
        };
        let with_lemmas = |goal: Term<'t>| goal & goal.terms().all(opaque(goal).into_iter().map(lemma));
        // A lemma may speak of a simpler operation, which has one too.
        let goal = if detail == Detail::Abstract { with_lemmas(with_lemmas(goal)) } else { goal };
        let variables = opaque(goal);
        let goal = goal & congruence(goal, &variables);
        let mut script = Self { text: String::new(), variables, has_floats: false, detail };
        for variable in &script.variables {
            _ = writeln!(script.text, "(declare-const t{} {})", variable.index(), sort(*variable));
        }
        script.text.push_str("(assert ");
        let mut open = 1;
        if !universal.is_empty() {
            let bound: String = universal.iter().map(|&term| format!("(t{} {})", term.index(), sort(term))).collect();
            _ = write!(script.text, "(forall ({bound}) ");
            open += 1;
        }
        for term in Term::parts(&[goal], |term| !term.is_const() && !is_opaque(term, detail)) {
            open += script.define(term);
        }
        _ = writeln!(script.text, "{}{}", name(goal), ")".repeat(open));
        script
    }

    /// Whether every application in `goal` is free of the source's choices, so that a quantifier can bind those.
    pub fn can_quantify(goal: Term<'t>) -> bool {
        let parts = Term::parts(&[goal], |term| term.taint().source_choice);
        parts.iter().all(|&term| !is_opaque(term, Detail::Exact) || term.args().is_empty())
    }

    /// Binds a term's name, and returns the number of brackets that this leaves open.
    fn define(&mut self, term: Term<'t>) -> usize {
        let id = term.index();
        let Op::Float(op, format) = term.op() else {
            _ = writeln!(self.text, "(let ((t{id} {}))", expression(term));
            return 1;
        };
        self.has_floats = true;
        let value = self.float_expression(term, op, format);
        if let FloatOp::ToInt { .. } = op {
            _ = writeln!(self.text, "(let ((t{id} {}))", from_vector(term, value));
            return 1;
        }
        let nan = literal(&Float::nan(format).to_int_bits());
        let mut bits = format!("(fp.to_ieee_bv f{id})");
        if format == FloatFormat::X86Fp80 {
            let leading = format!("(ite (or (fp.isZero f{id}) (fp.isSubnormal f{id})) #b0 #b1)");
            bits = format!("(concat ((_ extract 78 63) {bits}) {leading} ((_ extract 62 0) {bits}))");
        }
        _ = writeln!(self.text, "(let ((f{id} {value})) (let ((t{id} (ite (fp.isNaN f{id}) {nan} {bits})))");
        2
    }

    fn float(&self, term: Term<'t>, format: FloatFormat) -> String {
        match term.op() {
            Op::Float(op, own)
                if own == format && !matches!(op, FloatOp::ToInt { .. }) && !is_opaque(term, self.detail) =>
            {
                format!("f{}", term.index())
            }
            _ => format!("({} {})", to_float(format, 0), name(term)),
        }
    }

    fn float_expression(&self, term: Term<'t>, op: FloatOp, format: FloatFormat) -> String {
        let arg = |position| self.float(term.arg(position), format);
        let (exponent, precision) = (Number::exponent_width(format), format.precision());
        let narrow = to_float(format, 0);
        match op {
            FloatOp::Add => format!("(fp.add RNE {} {})", arg(0), arg(1)),
            FloatOp::Mul => format!("(fp.mul RNE {} {})", arg(0), arg(1)),
            FloatOp::Div => format!("(fp.div RNE {} {})", arg(0), arg(1)),
            FloatOp::Fma => format!("(fp.fma RNE {} {} {})", arg(0), arg(1), arg(2)),
            FloatOp::Sqrt => format!("(fp.sqrt RNE {})", arg(0)),
            FloatOp::Rem => unreachable!("the remainder is an unknown function"),
            // With three more bits of exponent the product is exact, so it is rounded once.
            FloatOp::Scale => {
                let bias = literal(&Int::signed_max(exponent + 3));
                let zeros = literal(&Int::zero(precision - 1));
                let power = format!("(fp #b0 (bvadd {} {bias}) {zeros})", name(term.arg(1)));
                format!("({narrow} RNE (fp.mul RNE ({} RNE {}) {power}))", to_float(format, 3), arg(0))
            }
            FloatOp::Integral(round) => {
                let mode = match round {
                    Round::Even => "RNE",
                    Round::Away => "RNA",
                    Round::Up => "RTP",
                    Round::Down => "RTN",
                    Round::Zero => "RTZ",
                };
                format!("(fp.roundToIntegral {mode} {})", arg(0))
            }
            FloatOp::Convert(from) => format!("({narrow} RNE {})", self.float(term.arg(0), from)),
            FloatOp::FromInt { signed: true } => format!("({narrow} RNE {})", vector(term.arg(0))),
            FloatOp::FromInt { .. } => {
                format!("((_ to_fp_unsigned {exponent} {precision}) RNE {})", vector(term.arg(0)))
            }
            FloatOp::ToInt { signed } => {
                format!("((_ fp.to_{}bv {}) RTZ {})", if signed { 's' } else { 'u' }, term.width(), arg(0))
            }
        }
    }
}

/// That applications of one function to equal arguments are equal.
fn congruence<'t>(goal: Term<'t>, variables: &[Term<'t>]) -> Term<'t> {
    let terms = goal.terms();
    let mut earlier: FxHashMap<_, Vec<Term<'t>>> = FxHashMap::default();
    let mut lemmas = Vec::new();
    for &term in variables.iter().filter(|term| !term.args().is_empty()) {
        let others = earlier.entry((term.op(), term.width(), term.arg(0).width())).or_default();
        for &other in others.iter().take(MAX_PAIRS.saturating_sub(lemmas.len())) {
            let mut same = terms.all(term.args().into_iter().zip(other.args()).map(|(a, b)| a.eq(b)));
            if matches!(term.op(), Op::Mul | Op::Float(FloatOp::Add | FloatOp::Mul | FloatOp::Fma, _)) {
                let mut swapped = other.args();
                swapped.swap(0, 1);
                same = same | terms.all(term.args().into_iter().zip(swapped).map(|(a, b)| a.eq(b)));
            }
            lemmas.extend(Some(symmetry(term, other)).filter(|lemma| !lemma.is_true()));
            if !same.is_false() {
                lemmas.push(!same | term.eq(other));
            }
        }
        others.push(term);
    }
    terms.all(lemmas)
}

fn to_float(format: FloatFormat, more_exponent: u32) -> String {
    format!("(_ to_fp {} {})", Number::exponent_width(format) + more_exponent, format.precision())
}

fn sort(term: Term<'_>) -> String {
    if term.width() == 1 { "Bool".into() } else { format!("(_ BitVec {})", term.width()) }
}

fn literal(value: &Int) -> String {
    format!("(_ bv{} {})", value.to_unsigned_string(), value.width())
}

/// A term of one bit is a `Bool`.
fn name(term: Term<'_>) -> String {
    match term.value() {
        Some(value) if value.width() == 1 => value.is_one().to_string(),
        Some(value) => literal(&value),
        None => format!("t{}", term.index()),
    }
}

/// A term as a bit vector, even if it has one bit.
fn vector(term: Term<'_>) -> String {
    if term.width() == 1 { format!("(ite {} #b1 #b0)", name(term)) } else { name(term) }
}

fn from_vector(term: Term<'_>, text: String) -> String {
    if term.width() == 1 { format!("(= {text} #b1)") } else { text }
}

fn expression(term: Term<'_>) -> String {
    let call = |head: &str, show: fn(Term<'_>) -> String| {
        term.args().into_iter().fold(format!("({head}"), |text, arg| text + " " + &show(arg)) + ")"
    };
    let logic = |head: &str| if term.width() == 1 { call(head, name) } else { call(&format!("bv{head}"), name) };
    let arithmetic = |head: &str| from_vector(term, call(head, vector));
    match term.op() {
        Op::Const(_) | Op::Symbol(_) | Op::Float(..) => unreachable!("it is written elsewhere"),
        Op::Loose => name(term.arg(0)),
        Op::Not => logic("not"),
        Op::And => logic("and"),
        Op::Or => logic("or"),
        Op::Xor => logic("xor"),
        Op::Add => arithmetic("bvadd"),
        Op::Sub => arithmetic("bvsub"),
        Op::Mul => arithmetic("bvmul"),
        Op::UDiv => arithmetic("bvudiv"),
        Op::URem => arithmetic("bvurem"),
        Op::SDiv => arithmetic("bvsdiv"),
        Op::SRem => arithmetic("bvsrem"),
        Op::Shl => arithmetic("bvshl"),
        Op::LShr => arithmetic("bvlshr"),
        Op::AShr => arithmetic("bvashr"),
        Op::Concat => arithmetic("concat"),
        Op::Extract(start) => arithmetic(&format!("(_ extract {} {start})", start + term.width() - 1)),
        Op::SExt => arithmetic(&format!("(_ sign_extend {})", term.width() - term.arg(0).width())),
        Op::Eq => call("=", name),
        Op::Ult => call("bvult", vector),
        Op::Slt => call("bvslt", vector),
        Op::Ite => call("ite", name),
    }
}
