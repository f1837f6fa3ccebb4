//! Floats that do not round, in SMT-LIB: real numbers, two zeros, two infinities and a NaN.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use truefold_ir::{FpClass, Predicate};

/// Each field is an expression.
#[derive(Clone, PartialEq)]
pub(super) struct Number {
    pub is_nan: String,
    pub is_infinite: String,
    /// Its sign. This alone tells what an `i1` is.
    pub is_negative: String,
    /// Its value if it is finite.
    pub real: String,
}

impl Number {
    pub fn truth(holds: String) -> Self {
        Self { is_negative: holds, ..Self::of(0.0) }
    }

    pub fn of(value: f64) -> Self {
        let digits = format!("{:.1074}", if value.is_finite() { value.abs() } else { 0.0 });
        let digits = format!("{}0", digits.trim_end_matches('0'));
        Self {
            is_nan: value.is_nan().to_string(),
            is_infinite: value.is_infinite().to_string(),
            is_negative: value.is_sign_negative().to_string(),
            real: if value < 0.0 { format!("(- {digits})") } else { digits },
        }
    }

    pub fn is_finite(&self) -> String {
        format!("(not (or {} {}))", self.is_nan, self.is_infinite)
    }

    pub fn is_zero(&self) -> String {
        format!("(and {} (= {} 0.0))", self.is_finite(), self.real)
    }

    pub fn negated(&self) -> Self {
        Self { is_negative: format!("(not {})", self.is_negative), real: format!("(- {})", self.real), ..self.clone() }
    }

    pub fn abs(&self) -> Self {
        Self::select(&self.is_negative, &self.negated(), self)
    }

    /// The same, but a zero has the other sign if `flips`.
    pub fn with_other_zero(&self, flips: &str) -> Self {
        Self { is_negative: format!("(xor {} (and {flips} {}))", self.is_negative, self.is_zero()), ..self.clone() }
    }

    pub fn select(condition: &str, yes: &Self, no: &Self) -> Self {
        let pick = |yes, no| format!("(ite {condition} {yes} {no})");
        Self {
            is_nan: pick(&yes.is_nan, &no.is_nan),
            is_infinite: pick(&yes.is_infinite, &no.is_infinite),
            is_negative: pick(&yes.is_negative, &no.is_negative),
            real: pick(&yes.real, &no.real),
        }
    }

    /// Whether two numbers that are no NaNs are equal.
    pub fn equals(&self, other: &Self) -> String {
        let (
            Self { is_infinite: a, is_negative: s, real: x, .. },
            Self { is_infinite: b, is_negative: t, real: y, .. },
        ) = (self, other);
        format!("(ite (or {a} {b}) (and {a} {b} (= {s} {t})) (= {x} {y}))")
    }

    pub fn compare(&self, predicate: Predicate, other: &Self) -> String {
        let [equal, less, greater, unordered] =
            [Predicate::EQUAL, Predicate::LESS, Predicate::GREATER, Predicate::UNORDERED]
                .map(|outcome| predicate.outcomes() & outcome != 0);
        let (
            Self { is_infinite: a, is_negative: s, real: x, .. },
            Self { is_infinite: b, is_negative: t, real: y, .. },
        ) = (self, other);
        let unequal = format!("(ite (ite {a} {s} (ite {b} (not {t}) (< {x} {y}))) {less} {greater})");
        format!(
            "(ite (or {} {}) {unordered} (ite {} {equal} {unequal}))",
            self.is_nan,
            other.is_nan,
            self.equals(other)
        )
    }

    /// Whether it is surely in one of the classes. Nothing here tells a subnormal from a normal number.
    pub fn is_in(&self, classes: FpClass) -> String {
        let by_sign = |negative: u16, positive: u16| {
            let [negative, positive] = [negative, positive].map(|bits| classes.bits() & bits == bits);
            format!("(ite {} {negative} {positive})", self.is_negative)
        };
        let finite = format!("(ite (= {} 0.0) {} {})", self.real, by_sign(0x20, 0x40), by_sign(0x18, 0x180));
        let Self { is_nan, is_infinite, .. } = self;
        format!(
            "(ite {is_nan} {} (ite {is_infinite} {} {finite}))",
            classes.contains(FpClass::NAN),
            by_sign(0x4, 0x200)
        )
    }
}

/// Declarations and assertions so far.
#[derive(Default)]
pub(super) struct Arithmetic {
    pub text: String,
    names: FxHashMap<String, String>,
}

impl Arithmetic {
    /// The variable that `key` stands for.
    pub fn variable(&mut self, sort: &str, key: String) -> String {
        let name = format!("v{}", self.names.len());
        let declare = || {
            _ = writeln!(self.text, "(declare-const {name} {sort})");
            name
        };
        self.names.entry(key).or_insert_with(declare).clone()
    }

    /// A name for an expression.
    pub fn define(&mut self, sort: &str, value: String) -> String {
        let name = format!("v{}", self.names.len());
        let define = |value: &String| {
            _ = writeln!(self.text, "(define-fun {name} () {sort} {value})");
            name
        };
        self.names.entry(value).or_insert_with_key(define).clone()
    }

    pub fn assume(&mut self, fact: &str) {
        _ = writeln!(self.text, "(assert {fact})");
    }

    pub fn name(&mut self, number: Number) -> Number {
        let Number { is_nan, is_infinite, is_negative, real } = number;
        let [is_nan, is_infinite, is_negative] = [is_nan, is_infinite, is_negative].map(|it| self.define("Bool", it));
        Number { is_nan, is_infinite, is_negative, real: self.define("Real", real) }
    }

    /// The number that `key` stands for, which may be any.
    pub fn any(&mut self, key: &str) -> Number {
        let [is_nan, is_infinite, is_negative] =
            ["nan", "infinite", "negative"].map(|what| self.variable("Bool", format!("{what} {key}")));
        let real = self.variable("Real", format!("real {key}"));
        self.assume(&format!(
            "(and (not (and {is_nan} {is_infinite})) (ite {is_negative} (<= {real} 0.0) (>= {real} 0.0)))"
        ));
        Number { is_nan, is_infinite, is_negative, real }
    }

    /// All that rounding to some format may make of a number: it may overflow or vanish, but keeps its sign.
    pub fn rounded(&mut self, exact: &Number, key: &str) -> Number {
        let any = self.any(key);
        let is_alike = format!("(and (not {}) (= {} {}))", any.is_nan, any.is_negative, exact.is_negative);
        self.assume(&is_alike);
        Number::select(&format!("(or (not {}) {})", exact.is_finite(), exact.is_zero()), exact, &any)
    }

    pub fn add(&mut self, a: &Number, b: &Number) -> Number {
        let (Number { is_infinite: i, is_negative: s, .. }, Number { is_infinite: j, is_negative: t, .. }) = (a, b);
        let real = format!("(+ {} {})", a.real, b.real);
        let is_negative = format!("(ite {i} {s} (ite {j} {t} (ite (= {real} 0.0) (and {s} {t}) (< {real} 0.0))))");
        self.result([a, b], format!("(and {i} {j} (xor {s} {t}))"), format!("(or {i} {j})"), is_negative, real)
    }

    pub fn mul(&mut self, a: &Number, b: &Number) -> Number {
        let (i, j, real) = (&a.is_infinite, &b.is_infinite, format!("(* {} {})", a.real, b.real));
        let is_invalid = format!("(or (and {i} {}) (and {j} {}))", b.is_zero(), a.is_zero());
        self.result(
            [a, b],
            is_invalid,
            format!("(or {i} {j})"),
            format!("(xor {} {})", a.is_negative, b.is_negative),
            real,
        )
    }

    pub fn div(&mut self, a: &Number, b: &Number) -> Number {
        let (Number { is_infinite: i, real: x, .. }, Number { is_infinite: j, real: y, .. }) = (a, b);
        let quotient = self.variable("Real", format!("{x} / {y}"));
        self.assume(&format!("(or (= {y} 0.0) (= (* {quotient} {y}) {x}))"));
        let is_invalid = format!("(or (and {i} {j}) (and {} {}))", a.is_zero(), b.is_zero());
        let is_negative = format!("(xor {} {})", a.is_negative, b.is_negative);
        self.result(
            [a, b],
            is_invalid,
            format!("(or {i} {})", b.is_zero()),
            is_negative,
            format!("(ite {j} 0.0 {quotient})"),
        )
    }

    pub fn sqrt(&mut self, a: &Number) -> Number {
        let (x, root) = (&a.real, self.variable("Real", format!("sqrt {}", a.real)));
        self.assume(&format!("(and (>= {root} 0.0) (or (< {x} 0.0) (= (* {root} {root}) {x})))"));
        let is_invalid = format!("(and {} (not {}))", a.is_negative, a.is_zero());
        self.result([a, a], is_invalid, a.is_infinite.clone(), a.is_negative.clone(), root)
    }

    fn result(
        &mut self,
        [a, b]: [&Number; 2],
        is_invalid: String,
        is_infinite: String,
        is_negative: String,
        real: String,
    ) -> Number {
        let is_nan = self.define("Bool", format!("(or {} {} {is_invalid})", a.is_nan, b.is_nan));
        self.name(Number { is_infinite: format!("(and (not {is_nan}) {is_infinite})"), is_nan, is_negative, real })
    }
}
