//! Statements about polynomials, for a solver that knows only linear arithmetic.
//!
//! Each product of variables is a name of its own. What ties the names together is the rule of signs, which is stated
//! for each difference that the formula looks at, times each of its factors. So `r < y` gives `r * c + c <= y * c` for a
//! positive `c`, and `x = q * y + r` gives `x * c = q * y * c + r * c`.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::polynomial::{Monomial, Polynomial, divide, name};

const MAX_DEGREE: usize = 3;
const MAX_LEMMAS: usize = 600;

#[derive(Default)]
pub struct System {
    /// Declarations and assertions.
    text: String,
    variables: u32,
    quotients: Vec<u32>,
    declared: BTreeSet<Monomial>,
    differences: BTreeSet<Polynomial>,
    factors: BTreeSet<Polynomial>,
}

impl System {
    pub fn variable(&mut self) -> Polynomial {
        self.variables += 1;
        Polynomial::product(&[self.variables])
    }

    /// A variable that is to be compared with all else that its divisor multiplies.
    pub fn quotient(&mut self) -> Polynomial {
        self.quotients.push(self.variables + 1);
        self.variable()
    }

    /// A name for a truth value, which is unknown if none is given.
    pub fn truth(&mut self, value: Option<String>) -> String {
        self.variables += 1;
        _ = writeln!(self.text, "(declare-const t{} Bool)", self.variables);
        value.inspect(|value| self.state(&format!("(= t{} {value})", self.variables)));
        format!("t{}", self.variables)
    }

    pub fn state(&mut self, truth: &str) {
        _ = writeln!(self.text, "(assert {truth})");
    }

    pub fn spell(&mut self, polynomial: &Polynomial) -> String {
        for monomial in polynomial.monomials().filter(|&monomial| self.declared.insert(monomial.clone())) {
            _ = writeln!(self.text, "(declare-const {} Int)", name(monomial));
        }
        polynomial.text()
    }

    /// That two numbers stand in a relation such as `<`.
    pub fn relate(&mut self, a: &Polynomial, relation: &str, b: &Polynomial) -> String {
        format!("({relation} {} 0)", self.spell(&(a - b)))
    }

    /// The same for a relation that is to be multiplied.
    pub fn compare(&mut self, a: &Polynomial, relation: &str, b: &Polynomial) -> String {
        self.differences.insert((a - b).up_to_sign());
        self.relate(a, relation, b)
    }

    pub fn product(&mut self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        let product = a * b;
        if a.degree() > 0 && b.degree() > 0 {
            self.differences.extend([a, b, &product].map(|it| it.clone().up_to_sign()));
            for (factor, other) in [(a, b), (b, a)] {
                self.factors.insert(factor.clone().up_to_sign());
                for unit in [1, -1].map(Polynomial::constant) {
                    let (is_unit, follows) =
                        (self.relate(factor, "=", &unit), self.relate(&product, "=", &(other * &unit)));
                    self.state(&format!("(=> {is_unit} {follows})"));
                }
            }
        }
        product
    }

    /// The statements with the lemmas that need no new product, then the other lemmas, and then those on the quotients
    /// in the new products.
    pub fn finish(mut self, has_signs: bool) -> [String; 3] {
        let gaps = self.factors.iter().flat_map(|a| self.factors.range(..a).map(move |b| [a - b, a + b]));
        let gaps: Vec<_> = gaps.flat_map(|both| both.into_iter().take(1 + usize::from(has_signs))).collect();
        let [own, mut others] = [self.times_factors(self.differences.iter().cloned()), self.times_factors(gaps)];
        others.extend(own.iter().cloned());
        self.state_signs_of_known(&mut others);
        let near = std::mem::take(&mut self.text);
        let is_low = |pair: &[Polynomial; 2]| own.contains(pair) && pair[0].degree() + pair[1].degree() <= MAX_DEGREE;
        others.extract_if(.., |pair| is_low(pair)).take(MAX_LEMMAS).for_each(|[a, b]| self.state_signs(&a, &b));
        self.state_signs_of_known(&mut others);
        let far = std::mem::take(&mut self.text);
        let mut rivals = BTreeSet::new();
        for (monomial, &quotient) in self.declared.iter().flat_map(|it| self.quotients.iter().map(move |q| (it, q))) {
            let Some(shared) = divide(monomial, &[quotient]).filter(|rest| !rest.is_empty()) else { continue };
            let others = self.declared.iter().filter(|other| other.len() > 2 && *other != monomial);
            for other in others.filter_map(|other| divide(other, &shared)) {
                let [a, b, shared] = [&[quotient][..], &other, &shared].map(Polynomial::product);
                let gaps = [&a - &b, &a + &b].into_iter().take(1 + usize::from(has_signs));
                rivals.extend(gaps.map(|gap| [gap.up_to_sign(), shared.clone()]));
            }
        }
        self.state_signs_of_known(&mut rivals);
        [near, far, self.text]
    }

    fn times_factors(&self, differences: impl IntoIterator<Item = Polynomial>) -> BTreeSet<[Polynomial; 2]> {
        let differences = differences.into_iter().filter(|it| it.degree() > 0).map(Polynomial::up_to_sign);
        differences.flat_map(|a| self.factors.iter().map(move |b| [b.min(&a).clone(), b.max(&a).clone()])).collect()
    }

    /// Takes out the pairs whose product needs no new name.
    fn state_signs_of_known(&mut self, pairs: &mut BTreeSet<[Polynomial; 2]>) {
        let is_known = |[a, b]: &[Polynomial; 2]| (a * b).monomials().all(|it| self.declared.contains(it));
        let known: Vec<_> = pairs.extract_if(.., is_known).take(MAX_LEMMAS).collect();
        known.iter().for_each(|[a, b]| self.state_signs(a, b));
    }

    /// For positive numbers `(a - 1) * (b - 1)` is not negative, and likewise for the other signs.
    fn state_signs(&mut self, a: &Polynomial, b: &Polynomial) {
        let [a, b, product] = [a, b, &(a * b)].map(|it| self.spell(it));
        self.state(&format!(
            "(let ((a {a}) (b {b}) (p {product})) (and (=> (or (and (<= a 0) (>= a 0)) (and (<= b 0) (>= b 0))) (and (<= p 0) (>= p 0))) \
             (=> (and (> a 0) (> b 0)) (>= p (+ a b (- 1)))) (=> (and (< a 0) (< b 0)) (>= p (- (- 1) a b))) \
             (=> (and (> a 0) (< b 0)) (<= p (- (+ b 1) a))) (=> (and (< a 0) (> b 0)) (<= p (- (+ a 1) b)))))"
        ));
    }
}
