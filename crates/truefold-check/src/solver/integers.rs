//! Writes a formula over the integers, where a claim about products and quotients is no harder at 64 bits than at 8.
//!
//! A term is `u`, its unsigned value, `s`, its signed one, and `m`, the magnitude of that; one of a single bit is the truth value `t`. Of logic and
//! of the powers that shifts multiply by, only some things are stated. All that is stated is true, so if it cannot hold
//! together then neither can the formula; if it can, nothing follows.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use truefold_ir::Int;

use crate::term::{Op, Term};

/// A formula that takes more pieces out of its words is about bits, not numbers.
const MAX_EXTRACTS: usize = 32;
/// Products are related in pairs, so there may not be many.
const MAX_TERMS: usize = 400;

macro_rules! state {
    ($script:expr, $($format:tt)*) => {{ _ = writeln!($script.text, "(assert {})", format_args!($($format)*)); }};
}

/// The query for `goal`, if that is arithmetic on more than a few bits.
pub fn script(goal: Term<'_>) -> Option<String> {
    use Op::*;
    let parts = Term::parts(&[goal], |_| true);
    let count =
        |test: fn(Op) -> bool, least| parts.iter().filter(|term| test(term.op()) && term.width() >= least).count();
    let is_arithmetic = count(|op| matches!(op, Add | Sub | Mul | UDiv | URem | SDiv | SRem), 5) > 0;
    let is_plain =
        count(|op| matches!(op, Extract(1..)), 1) <= MAX_EXTRACTS && count(|op| matches!(op, Float(..)), 1) == 0;
    (is_arithmetic && is_plain && parts.len() <= MAX_TERMS).then(|| translate(goal))
}

fn translate(goal: Term<'_>) -> String {
    let parts = Term::parts(&[goal], |_| true);
    let is_signed = |term: &Term<'_>| matches!(term.op(), Op::SDiv | Op::SRem | Op::AShr | Op::SExt);
    let mut script = Script {
        text: String::new(),
        declared: FxHashSet::default(),
        products: Vec::new(),
        has_signs: parts.iter().any(is_signed),
    };
    for term in parts.into_iter().filter(|term| !term.is_const()) {
        script.declare(term);
        script.define(term);
    }
    script.order_products();
    state!(script, "{}", truth(goal));
    script.text
}

fn power(exponent: u32) -> String {
    Int::one_bit(exponent + 1, exponent).to_unsigned_string()
}

fn truth(term: Term<'_>) -> String {
    term.value().map_or_else(|| format!("t{}", term.index()), |value| value.is_one().to_string())
}

fn unsigned(term: Term<'_>) -> String {
    term.value().map_or_else(|| format!("u{}", term.index()), |value| value.to_unsigned_string())
}

fn signed(term: Term<'_>) -> String {
    match term.value() {
        Some(value) if value.is_negative() => format!("(- {})", (-value).to_unsigned_string()),
        Some(value) => value.to_unsigned_string(),
        None => format!("s{}", term.index()),
    }
}

fn magnitude(term: Term<'_>) -> String {
    term.value().map_or_else(|| format!("m{}", term.index()), |value| value.abs().to_unsigned_string())
}

fn is_negative(term: Term<'_>) -> String {
    format!("(< {} 0)", signed(term))
}

/// Whether a term is an extension of its lower half, so that a product of two such cannot overflow.
fn is_doubled(term: Term<'_>, with_sign: bool) -> bool {
    let half = term.width() / 2;
    match (term.value(), term.op()) {
        (Some(value), _) => (if with_sign { value.significant_bits() } else { value.active_bits() }) <= half,
        (_, Op::SExt) => with_sign && term.arg(0).width() <= half,
        (_, Op::Concat) => !with_sign && term.arg(0).is_false() && term.arg(1).width() <= half,
        _ => false,
    }
}

struct Script {
    text: String,
    declared: FxHashSet<String>,
    /// Each product's name, and its factors.
    products: Vec<[String; 3]>,
    /// Whether products are stated of the signed values too.
    has_signs: bool,
}

impl Script {
    /// Declares an integer, and tells whether it is new.
    fn variable(&mut self, name: &str) -> bool {
        let is_new = self.declared.insert(name.into());
        if is_new {
            _ = writeln!(self.text, "(declare-const {name} Int)");
        }
        is_new
    }

    fn declare(&mut self, term: Term<'_>) {
        let (u, s, width) = (unsigned(term), signed(term), term.width());
        self.variable(&u);
        self.variable(&s);
        _ = writeln!(self.text, "(define-fun {} () Int (abs {s}))", magnitude(term));
        if width == 1 {
            let t = truth(term);
            _ = writeln!(self.text, "(declare-const {t} Bool)");
            state!(self, "(and (= {u} (ite {t} 1 0)) (= {s} (- {u})))");
        } else {
            let (half, whole) = (power(width - 1), power(width));
            state!(self, "(and (<= 0 {u}) (< {u} {whole}) (<= (- {half}) {s}) (< {s} {half}))");
            state!(self, "(ite (< {s} 0) (= {u} (+ {s} {whole})) (= {u} {s}))");
        }
    }

    fn define(&mut self, term: Term<'_>) {
        let (args, width) = (term.args(), term.width());
        let (Some(&a), Some(&b)) = (args.first(), args.get(1).or(args.first())) else { return };
        let [u, ua, ub] = [term, a, b].map(unsigned);
        let [s, sa, sb] = [term, a, b].map(signed);
        let ([t, ta, tb], whole) = ([term, a, b].map(truth), power(width));
        match term.op() {
            Op::Not if width == 1 => state!(self, "(= {t} (not {ta}))"),
            Op::And if width == 1 => state!(self, "(= {t} (and {ta} {tb}))"),
            Op::Or if width == 1 => state!(self, "(= {t} (or {ta} {tb}))"),
            Op::Xor if width == 1 => state!(self, "(= {t} (xor {ta} {tb}))"),
            Op::Ite if width == 1 => state!(self, "(= {t} (ite {ta} {tb} {}))", truth(args[2])),
            Op::Eq if a.width() == 1 => state!(self, "(= {t} (= {ta} {tb}))"),
            Op::Eq => state!(self, "(and (= {t} (= {ua} {ub})) (= {t} (= {sa} {sb})))"),
            Op::Ult => state!(self, "(= {t} (< {ua} {ub}))"),
            Op::Slt => state!(self, "(= {t} (< {sa} {sb}))"),
            Op::Ite => state!(self, "(ite {ta} (= {u} {ub}) (= {u} {}))", unsigned(args[2])),
            Op::Loose => state!(self, "(= {u} {ua})"),
            Op::Not => state!(self, "(= {s} (- (- 1) {sa}))"),
            Op::Add => state!(self, "(or (= {u} (+ {ua} {ub})) (= (+ {u} {whole}) (+ {ua} {ub})))"),
            Op::Sub => state!(self, "(or (= {u} (- {ua} {ub})) (= (- {u} {whole}) (- {ua} {ub})))"),
            Op::And => state!(self, "(and (<= {u} {ua}) (<= {u} {ub}) (= (< {s} 0) (and (< {sa} 0) (< {sb} 0))))"),
            Op::Or => state!(self, "(and (>= {u} {ua}) (>= {u} {ub}) (= (< {s} 0) (or (< {sa} 0) (< {sb} 0))))"),
            Op::Xor => state!(self, "(and (= (= {u} 0) (= {ua} {ub})) (= (< {s} 0) (xor (< {sa} 0) (< {sb} 0))))"),
            Op::SExt => state!(self, "(= {s} {sa})"),
            Op::Concat => state!(self, "(= {u} (+ (* {} {ua}) {ub}))", power(b.width())),
            Op::Extract(start) => self.extract(term, a, start),
            Op::Mul if is_doubled(a, true) && is_doubled(b, true) => {
                let exact = self.signed_product(a, magnitude(b), &is_negative(b));
                state!(self, "(= {s} {exact})");
            }
            Op::Mul if is_doubled(a, false) && is_doubled(b, false) => {
                let exact = self.product(ua, ub);
                state!(self, "(= {u} {exact})");
            }
            Op::Mul => self.wrapped_product(term, a, [ub, magnitude(b)], &is_negative(b)),
            Op::Shl => {
                let p = self.two_to_the(b);
                self.wrapped_product(term, a, [p.clone(), p], "false");
            }
            Op::LShr => {
                let p = self.two_to_the(b);
                let [q, _] = self.division(ua, p);
                state!(self, "(= {u} {q})");
            }
            Op::AShr => {
                let p = self.two_to_the(b);
                let [q, r] = self.division(magnitude(a), p);
                state!(self, "(= {s} (ite (>= {sa} 0) {q} (ite (= {r} 0) (- {q}) (- (- 1) {q}))))");
            }
            op @ (Op::UDiv | Op::URem) => {
                let [q, r] = self.division(ua, ub.clone());
                state!(self, "(or (= {ub} 0) (= {u} {}))", if op == Op::UDiv { q } else { r });
            }
            Op::SDiv => {
                let ([q, _], differ) = (self.division(magnitude(a), magnitude(b)), [a, b].map(is_negative).join(" "));
                state!(self, "(or (= {sb} 0) (ite (xor {differ}) (= {s} (- {q})) (= {u} {q})))");
            }
            Op::SRem => {
                let [_, r] = self.division(magnitude(a), magnitude(b));
                state!(self, "(or (= {sb} 0) (= {s} (ite (< {sa} 0) (- {r}) {r})))");
            }
            Op::Const(_) | Op::Symbol(_) | Op::Float(..) => {}
        }
    }

    fn extract(&mut self, term: Term<'_>, from: Term<'_>, start: u32) {
        let (id, end) = (term.index(), start + term.width());
        if start + 1 == from.width() {
            return state!(self, "(= {} (< {} 0))", truth(term), signed(from));
        }
        let (u, whole, [above, below]) = (unsigned(term), unsigned(from), [end, start].map(power));
        self.variable(&format!("h{id}"));
        self.variable(&format!("l{id}"));
        state!(self, "(= {whole} (+ (* {above} h{id}) (* {below} {u}) l{id}))");
        state!(self, "(and (<= 0 h{id}) (< h{id} {}) (<= 0 l{id}) (< l{id} {below}))", power(from.width() - end));
        if start == 0 {
            self.unless_wrapped(term, &whole, &signed(from));
        }
    }

    /// A term is these numbers, where they are in its range.
    fn unless_wrapped(&mut self, term: Term<'_>, as_unsigned: &str, as_signed: &str) {
        let (half, whole) = (power(term.width() - 1), power(term.width()));
        state!(self, "(or (>= {as_unsigned} {whole}) (= {} {as_unsigned}))", unsigned(term));
        if self.has_signs {
            state!(self, "(or (< {as_signed} (- {half})) (>= {as_signed} {half}) (= {} {as_signed}))", signed(term));
        }
    }

    /// The product of two numbers that are not negative.
    fn product(&mut self, x: String, y: String) -> String {
        let mut factors = [x, y];
        factors.sort();
        let ([x, y], name) = (&factors, format!("x_{}", factors.join("_")));
        if self.variable(&name) {
            state!(
                self,
                "(and (= {name} (* {x} {y})) (ite (or (= {x} 0) (= {y} 0)) (= {name} 0) (and (>= {name} {x}) (>= {name} {y}))))"
            );
            self.products.push([name.clone(), x.clone(), y.clone()]);
        }
        name
    }

    fn signed_product(&mut self, a: Term<'_>, size: String, is_minus: &str) -> String {
        let size = self.product(magnitude(a), size);
        format!("(ite (xor {} {is_minus}) (- {size}) {size})", is_negative(a))
    }

    /// `term` is `a` times a factor, which is given as unsigned and as a magnitude with a sign.
    fn wrapped_product(&mut self, term: Term<'_>, a: Term<'_>, [factor, size]: [String; 2], is_minus: &str) {
        let as_unsigned = self.product(unsigned(a), factor);
        let as_signed = if self.has_signs { self.signed_product(a, size, is_minus) } else { String::new() };
        self.unless_wrapped(term, &as_unsigned, &as_signed);
        let (id, whole) = (term.index(), power(term.width()));
        let (exact, value) = if self.has_signs { (as_signed, signed(term)) } else { (as_unsigned, unsigned(term)) };
        self.variable(&format!("k{id}"));
        state!(self, "(= {exact} (+ {value} (* {whole} k{id})))");
    }

    /// What a shift by `amount` multiplies or divides by. From the width on, that is the number of values.
    fn two_to_the(&mut self, amount: Term<'_>) -> String {
        let (p, n, width) = (format!("p{}", amount.index()), unsigned(amount), amount.width());
        if self.variable(&p) {
            let (half, whole) = (power(width - 1), power(width));
            state!(self, "(and (>= {p} 1) (= (= {n} 0) (= {p} 1)) (= (= {n} {}) (= {p} {half})))", width - 1);
            state!(self, "(ite (< {n} {width}) (<= {p} {half}) (= {p} {whole}))");
            state!(self, "(or (>= {n} {}) (<= (* 2 {p}) {half}))", width - 1);
        }
        p
    }

    /// The quotient and the remainder of two numbers that are not negative, unless the divisor is zero.
    fn division(&mut self, x: String, y: String) -> [String; 2] {
        let [q, r] = ['q', 'r'].map(|part| format!("{part}_{x}_{y}"));
        if self.variable(&q) && self.variable(&r) {
            let whole = self.product(q.clone(), y.clone());
            state!(self, "(and (<= 0 {q}) (<= {q} {x}) (<= 0 {r}))");
            state!(self, "(or (= {y} 0) (and (= {x} (+ {whole} {r})) (< {r} {y})))");
        }
        [q, r]
    }

    /// Products that share a factor are in the order of their other factors, and at least that factor apart. With this
    /// said, the solver seldom has to multiply.
    fn order_products(&mut self) {
        let products = std::mem::take(&mut self.products);
        let turns = |[name, x, y]: &[String; 3]| [[name, x, y], [name, y, x]].map(|all| all.map(String::clone));
        for (at, first) in products.iter().enumerate() {
            for [p, x, y] in turns(first) {
                state!(self, "(and (=> (= {x} 1) (= {p} {y})) (=> (> {x} 1) (>= {p} (* 2 {y}))))");
                for [other, shared, z] in products[..at].iter().flat_map(turns) {
                    let apart = format!("(ite (< {y} {z}) (<= (+ {p} {x}) {other}) (<= (+ {other} {x}) {p}))");
                    state!(self, "(=> (= {x} {shared}) (ite (= {y} {z}) (= {p} {other}) {apart}))");
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::solver::Solver;
    use crate::term::{Shape, Terms};

    fn results<'t>(x: Term<'t>, y: Term<'t>, with_signs: bool) -> Vec<Term<'t>> {
        use Op::*;
        let signed = [SDiv, SRem, AShr].into_iter().filter(|_| with_signs);
        let ops = [And, Or, Xor, Add, Sub, Mul, UDiv, URem, Shl, LShr].into_iter().chain(signed);
        let wide = x.resize(6, with_signs) * y.resize(6, with_signs);
        let rest = [!x, x.ult(y), x.less(y, true), x.sign().ite(x, y), x.extract(1, 1), x.trunc(2), x.concat(y), wide];
        ops.map(|op| x.binary(op, y)).chain(rest).collect()
    }

    #[test]
    #[ignore = "needs z3"]
    fn nothing_that_happens_is_ruled_out() {
        let (terms, mut solver) = (Terms::default(), Solver::new("z3".into()));
        let mut can_hold = |goal| solver.check(&translate(goal), "smt", Duration::from_secs(60));
        let [x, y] = ["x", "y"].map(|name| terms.input(name, Shape::Int, 3, &[]));
        for case in 0..128 {
            let (a, b, with_signs) = (x.like(case & 7), y.like(case >> 3 & 7), case >= 64);
            let pairs = results(x, y, with_signs).into_iter().zip(results(a, b, with_signs)).chain([(x, a), (y, b)]);
            assert_eq!(can_hold(terms.all(pairs.map(|(open, known)| open.eq(known)))), Ok(true), "case {case}");
        }
        assert_eq!(can_hold(!y.is_zero() & y.ule(x.binary(Op::URem, y))), Ok(false));
    }
}
