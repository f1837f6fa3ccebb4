//! Polynomials with integer coefficients.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

use num_bigint::{BigInt, Sign};

/// The variables of a product, in order.
pub type Monomial = Vec<u32>;

/// No coefficient is zero.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Monomial, BigInt>);

impl Polynomial {
    pub fn constant(value: impl Into<BigInt>) -> Self {
        Self::sum([(Vec::new(), value.into())])
    }

    pub fn two_to_the(exponent: u32) -> Self {
        Self::constant(BigInt::from(1) << exponent)
    }

    pub fn product(variables: &[u32]) -> Self {
        Self::sum([(variables.to_vec(), 1.into())])
    }

    fn sum(parts: impl IntoIterator<Item = (Monomial, BigInt)>) -> Self {
        let mut all = BTreeMap::new();
        parts.into_iter().for_each(|(monomial, coefficient)| *all.entry(monomial).or_default() += coefficient);
        all.retain(|_, coefficient: &mut BigInt| coefficient.sign() != Sign::NoSign);
        Self(all)
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    pub fn monomials(&self) -> impl Iterator<Item = &Monomial> {
        self.0.keys().filter(|monomial| !monomial.is_empty())
    }

    /// The polynomial or its negation, and the same one for both.
    pub fn up_to_sign(self) -> Self {
        let is_negated = self.0.values().next_back().is_some_and(|last| last.sign() == Sign::Minus);
        if is_negated { &Self::default() - &self } else { self }
    }

    /// In SMT-LIB, as a linear sum of the names of its monomials.
    pub fn text(&self) -> String {
        let part = |(monomial, coefficient): (&Monomial, &BigInt)| {
            let size = coefficient.magnitude();
            let number = if coefficient.sign() == Sign::Minus { format!("(- {size})") } else { size.to_string() };
            if monomial.is_empty() { format!(" {number}") } else { format!(" (* {number} {})", name(monomial)) }
        };
        format!("(+ 0 0{})", self.0.iter().map(part).collect::<String>())
    }
}

/// What is left of a product without some of its variables, if it has them all.
pub fn divide(whole: &[u32], part: &[u32]) -> Option<Monomial> {
    part.iter().try_fold(whole.to_vec(), |mut rest, variable| {
        rest.remove(rest.binary_search(variable).ok()?);
        Some(rest)
    })
}

/// The name that stands for a product.
pub fn name(monomial: &[u32]) -> String {
    monomial.iter().map(|variable| format!("v{variable}")).collect()
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        Polynomial::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self + &(other * &Polynomial::constant(-1))
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let pairs = self.0.iter().flat_map(|first| other.0.iter().map(move |second| (first, second)));
        Polynomial::sum(pairs.map(|((first, a), (second, b))| {
            let mut monomial = [&first[..], second].concat();
            monomial.sort_unstable();
            (monomial, a * b)
        }))
    }
}
