//! Words as polynomials.
//!
//! A word is read as a signed or an unsigned number, as each user needs it. Of logic, and of the powers that shifts
//! multiply by, only some things are stated.

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::polynomial::Polynomial;
use super::system::System;
use crate::term::{Op, Term};

/// A term, and whether it is read with a sign.
pub type Reading<'t> = (Term<'t>, bool);

/// A formula over the integers.
pub struct Query<'t> {
    pub text: String,
    /// More that is true, and that spares a solver the algebra. It makes an easy formula slow.
    pub algebra: [String; 2],
    /// The results that may have wrapped, each with the claim that it has not.
    pub doubts: Vec<(Reading<'t>, String)>,
}

/// `unwrapped` are the results that do not wrap if the goal holds.
pub fn translate<'t>(goal: Term<'t>, unwrapped: &FxHashSet<Reading<'t>>) -> Query<'t> {
    let is_signed = |term: &Term<'_>| matches!(term.op(), Op::SDiv | Op::SRem | Op::AShr | Op::SExt);
    let has_signs = Term::parts(&[goal], |_| true).iter().any(is_signed);
    let (system, truths, numbers, powers, divisions, doubts) = Default::default();
    let mut this = Translator { system, has_signs, unwrapped, truths, numbers, powers, divisions, doubts };
    let goal = this.truth(goal);
    this.system.state(&goal);
    let [text, algebra @ ..] = this.system.finish(has_signs);
    Query { text, algebra, doubts: this.doubts }
}

#[derive(Clone, Copy, PartialEq)]
enum Division {
    /// It rounds down, and the divisor is positive.
    Floor,
    /// That of words with this width, on which the quotient by zero depends.
    Unsigned(u32),
    /// It rounds towards zero.
    Signed,
}

/// What an operation gives.
enum Ideal {
    /// The very number.
    Exact(Polynomial),
    /// One that differs by at most the number of values.
    Near(Polynomial),
    /// One that differs by a multiple of that.
    Congruent(Polynomial),
}

struct Translator<'t, 'u> {
    system: System,
    /// How words are read where it makes no difference.
    has_signs: bool,
    unwrapped: &'u FxHashSet<Reading<'t>>,
    truths: FxHashMap<Term<'t>, String>,
    numbers: FxHashMap<Reading<'t>, Polynomial>,
    /// Each amount of a shift, and what it multiplies by.
    powers: Vec<(Term<'t>, Polynomial)>,
    /// Each dividend and divisor, and what they give.
    divisions: Vec<(Division, [Polynomial; 2], [Polynomial; 2])>,
    doubts: Vec<(Reading<'t>, String)>,
}

macro_rules! state {
    ($this:expr, $($format:tt)*) => {{
        let truth = format!($($format)*);
        $this.system.state(&truth)
    }};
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

impl<'t> Translator<'t, '_> {
    fn truth(&mut self, term: Term<'t>) -> String {
        if let Some(known) = term.value().map(|it| it.is_one().to_string()).or_else(|| self.truths.get(&term).cloned())
        {
            return known;
        }
        let mut logic = |name: &str| {
            format!("({name} {})", term.args().iter().map(|&arg| self.truth(arg)).collect::<Vec<_>>().join(" "))
        };
        let value = match term.op() {
            Op::Not => Some(logic("not")),
            Op::And => Some(logic("and")),
            Op::Or => Some(logic("or")),
            Op::Xor => Some(logic("xor")),
            Op::Ite => Some(logic("ite")),
            Op::Loose => Some(self.truth(term.arg(0))),
            op @ (Op::Eq | Op::Ult | Op::Slt) => {
                let signed = op == Op::Slt || op == Op::Eq && self.has_signs;
                let [a, b] = self.operands(term, signed);
                Some(self.system.compare(&a, if op == Op::Eq { "=" } else { "<" }, &b))
            }
            Op::Extract(start) if start + 1 == term.arg(0).width() => Some(self.is_negative(term.arg(0))),
            Op::Extract(start) => {
                let whole = self.number(term.arg(0), self.has_signs);
                let [above, _] = self.division(whole, Polynomial::two_to_the(start), Division::Floor);
                let [_, bit] = self.division(above, Polynomial::constant(2), Division::Floor);
                Some(self.system.compare(&bit, ">", &Polynomial::default()))
            }
            _ => None,
        };
        let name = self.system.truth(value);
        self.truths.insert(term, name.clone());
        name
    }

    fn is_negative(&mut self, term: Term<'t>) -> String {
        let number = self.number(term, self.has_signs);
        match self.has_signs {
            true => self.system.compare(&number, "<", &Polynomial::default()),
            false => self.system.relate(&number, ">=", &Polynomial::two_to_the(term.width() - 1)),
        }
    }

    fn operands(&mut self, term: Term<'t>, signed: bool) -> [Polynomial; 2] {
        [0, 1].map(|at| self.number(term.arg(at), signed))
    }

    fn is_in_range(&mut self, number: &Polynomial, (term, signed): Reading<'t>) -> String {
        let offset = if signed { Polynomial::two_to_the(term.width() - 1) } else { Polynomial::default() };
        let (moved, whole) = (self.system.spell(&(number + &offset)), Polynomial::two_to_the(term.width()));
        format!("(and (<= 0 {moved}) (< {moved} {}))", whole.text())
    }

    fn number(&mut self, term: Term<'t>, signed: bool) -> Polynomial {
        let (reading, whole) = ((term, signed), Polynomial::two_to_the(term.width()));
        if let Some(value) = term.value() {
            let number = Polynomial::constant(value.to_unsigned_string().parse::<BigInt>().expect("it is a number"));
            return if signed && value.is_negative() { &number - &whole } else { number };
        } else if let Some(known) = self.numbers.get(&reading) {
            return known.clone();
        }
        let number = match self.ideal(term, signed) {
            Ideal::Exact(number) => number,
            Ideal::Near(number) | Ideal::Congruent(number) if self.unwrapped.contains(&reading) => number,
            Ideal::Near(ideal) => {
                let number = self.wrapped(&ideal, reading);
                let ways = [&ideal - &whole, &ideal + &whole, ideal].map(|it| self.system.relate(&number, "=", &it));
                state!(self, "(or {})", ways.join(" "));
                number
            }
            Ideal::Congruent(ideal) => {
                let (number, turns) = (self.wrapped(&ideal, reading), self.system.variable());
                state!(self, "{}", self.system.compare(&ideal, "=", &(&number + &(&turns * &whole))));
                number
            }
        };
        state!(self, "{}", self.is_in_range(&number, reading));
        if let Some(other) = self.numbers.get(&(term, !signed)).cloned() {
            let (with_sign, without) = if signed { (&number, &other) } else { (&other, &number) };
            let ways = [with_sign, &(with_sign + &whole)].map(|it| self.system.relate(without, "=", it));
            state!(self, "(or {})", ways.join(" "));
        }
        self.numbers.insert(reading, number.clone());
        number
    }

    /// A number that is the ideal one if that is in range.
    fn wrapped(&mut self, ideal: &Polynomial, reading: Reading<'t>) -> Polynomial {
        let (number, fits) = (self.system.variable(), self.is_in_range(ideal, reading));
        state!(self, "(=> {fits} {})", self.system.compare(&number, "=", ideal));
        self.doubts.push((reading, fits));
        number
    }

    fn ideal(&mut self, term: Term<'t>, signed: bool) -> Ideal {
        use Ideal::{Congruent, Exact, Near};
        let width = term.width();
        let doubled = |signed| term.op() == Op::Mul && term.args().iter().all(|&it| is_doubled(it, signed));
        let natural = match term.op() {
            _ if width == 1 => signed,
            Op::UDiv | Op::URem | Op::LShr | Op::And => false,
            Op::SDiv | Op::SRem | Op::AShr | Op::SExt => true,
            Op::Mul if doubled(!signed) && !doubled(signed) => !signed,
            Op::Symbol(_) | Op::Float(..) => signed != self.numbers.contains_key(&(term, !signed)),
            _ => signed,
        };
        if natural != signed {
            return Near(self.number(term, natural));
        }
        match term.op() {
            _ if width == 1 => {
                let (truth, one) = (self.truth(term), Polynomial::constant(if signed { -1 } else { 1 }));
                Exact(self.choice(&truth, &one, &Polynomial::default()))
            }
            Op::Ite => {
                let (truth, [yes, no]) = (self.truth(term.arg(0)), [1, 2].map(|at| self.number(term.arg(at), signed)));
                Exact(self.choice(&truth, &yes, &no))
            }
            Op::Loose | Op::SExt => Exact(self.number(term.arg(0), signed)),
            Op::Not => Exact(&self.number(term.like(-1), signed) - &self.number(term.arg(0), signed)),
            Op::Concat => {
                let high = &self.number(term.arg(0), signed) * &Polynomial::two_to_the(term.arg(1).width());
                Exact(&high + &self.number(term.arg(1), false))
            }
            Op::Extract(start) => {
                let whole = self.number(term.arg(0), signed);
                let [above, _] = self.division(whole, Polynomial::two_to_the(start), Division::Floor);
                if start + width == term.arg(0).width() { Exact(above) } else { Congruent(above) }
            }
            Op::And => Exact(self.shared_bits(term)),
            op @ (Op::Or | Op::Xor) => {
                let ([a, b], shared) = (self.operands(term, signed), self.number(term.arg(0) & term.arg(1), signed));
                Exact(&(&a + &b) - &(&shared * &Polynomial::constant(if op == Op::Or { 1 } else { 2 })))
            }
            op @ (Op::Add | Op::Sub) => {
                let [a, b] = self.operands(term, signed);
                Near(if op == Op::Add { &a + &b } else { &a - &b })
            }
            Op::Mul => {
                let [a, b] = self.operands(term, signed);
                let product = self.system.product(&a, &b);
                if doubled(signed) { Exact(product) } else { Congruent(product) }
            }
            Op::Shl => {
                let (value, power) = (self.number(term.arg(0), signed), self.power(term.arg(1)));
                Congruent(self.system.product(&value, &power))
            }
            Op::LShr | Op::AShr => {
                let (value, power) = (self.number(term.arg(0), signed), self.power(term.arg(1)));
                let [quotient, _] = self.division(value, power, Division::Floor);
                Exact(quotient)
            }
            op @ (Op::UDiv | Op::URem | Op::SDiv | Op::SRem) => {
                let [a, b] = self.operands(term, signed);
                let [quotient, rest] =
                    self.division(a, b, if signed { Division::Signed } else { Division::Unsigned(width) });
                match op {
                    Op::UDiv => Exact(quotient),
                    Op::SDiv => Near(quotient),
                    _ => Exact(rest),
                }
            }
            Op::Const(_) | Op::Eq | Op::Ult | Op::Slt | Op::Symbol(_) | Op::Float(..) => Exact(self.system.variable()),
        }
    }

    fn choice(&mut self, truth: &str, yes: &Polynomial, no: &Polynomial) -> Polynomial {
        let number = self.system.variable();
        state!(self, "(ite {truth} {})", [yes, no].map(|arm| self.system.compare(&number, "=", arm)).join(" "));
        number
    }

    /// The unsigned value of an `and`.
    fn shared_bits(&mut self, term: Term<'t>) -> Polynomial {
        let [a, b] = self.operands(term, false);
        for (low_mask, is_kept) in [(term.arg(1), true), (!term.arg(1), false)] {
            if let Some(next) = (low_mask + term.like(1)).value().filter(|next| next.is_power_of_two()) {
                let [_, low] = self.division(a.clone(), Polynomial::two_to_the(next.trailing_zeros()), Division::Floor);
                return if is_kept { low } else { &a - &low };
            }
        }
        let (number, half) = (self.system.variable(), Polynomial::two_to_the(term.width() - 1));
        let [within_a, within_b] = [&a, &b].map(|it| self.system.relate(&number, "<=", it));
        let union = &(&a + &b) - &number;
        let fits = self.is_in_range(&union, (term, false));
        state!(self, "(and {within_a} {within_b} {fits})");
        for (name, result) in [("and", &number), ("or", &union), ("xor", &(&union - &number))] {
            let [has_top, a_has, b_has] = [result, &a, &b].map(|it| self.system.relate(it, ">=", &half));
            state!(self, "(= {has_top} ({name} {a_has} {b_has}))");
        }
        number
    }

    /// What a shift by `amount` multiplies or divides by. From the width on, that is the number of values.
    fn power(&mut self, amount: Term<'t>) -> Polynomial {
        if let Some((_, known)) = self.powers.iter().find(|it| it.0 == amount) {
            return known.clone();
        }
        let (power, count, width) = (self.system.variable(), self.number(amount, false), amount.width());
        let [p, n] = [&power, &count].map(|it| self.system.spell(it));
        let [half, whole] = [width - 1, width].map(|exponent| Polynomial::two_to_the(exponent).text());
        state!(self, "(and (>= {p} 1) (= (= {n} 0) (= {p} 1)) (= (= {n} {}) (= {p} {half})))", width - 1);
        state!(self, "(ite (< {n} {width}) (<= {p} {half}) (= {p} {whole}))");
        state!(self, "(or (>= {n} {}) (<= (* 2 {p}) {half}))", width - 1);
        for (other, its_power) in self.powers.clone().into_iter().filter(|it| it.0.width() == width) {
            let its_count = self.number(other, false);
            let (m, is_same) = (self.system.spell(&its_count), self.system.compare(&power, "=", &its_power));
            let q = its_power.text();
            state!(
                self,
                "(or (>= {n} {width}) (ite (= {n} {m}) {is_same} (ite (< {n} {m}) (<= (* 2 {p}) {q}) (<= (* 2 {q}) {p}))))"
            );
        }
        self.powers.push((amount, power.clone()));
        power
    }

    /// The quotient and the remainder. Dividing by zero gives any quotient, and leaves the whole dividend.
    fn division(&mut self, dividend: Polynomial, divisor: Polynomial, kind: Division) -> [Polynomial; 2] {
        let (operands, zero) = ([dividend.clone(), divisor.clone()], Polynomial::default());
        if divisor == Polynomial::constant(1) {
            return [dividend, zero];
        } else if let Some((.., known)) = self.divisions.iter().find(|it| it.0 == kind && it.1 == operands) {
            return known.clone();
        }
        let (quotient, rest) = (self.system.quotient(), self.system.variable());
        let whole = &self.system.product(&quotient, &divisor) + &rest;
        state!(self, "{}", self.system.compare(&dividend, "=", &whole));
        let (is_below, is_positive) =
            (self.system.compare(&rest, "<", &divisor), self.system.compare(&rest, ">", &zero));
        let [x, y, r] = [&dividend, &divisor, &rest].map(|it| self.system.spell(it));
        if kind != Division::Signed {
            state!(self, "(or (= {y} 0) (and (>= {r} 0) {is_below}))");
        } else {
            let is_above = self.system.compare(&(&rest + &divisor), ">", &zero);
            state!(self, "(and (=> {is_positive} (> {x} 0)) (=> (< {r} 0) (< {x} 0)))");
            state!(self, "(=> (> {y} 0) (and {is_below} {is_above}))");
            state!(self, "(=> (< {y} 0) (and (> {r} {y}) (< (+ {r} {y}) 0)))");
        }
        self.divisions.push((kind, operands, [quotient.clone(), rest.clone()]));
        [quotient, rest]
    }
}
