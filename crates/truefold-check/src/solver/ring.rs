//! Words as polynomials in bits, modulo a power of two.
//!
//! Such a polynomial is a normal form: two ways to multiply, add, mask and cut the same words give the same one.
//!
//! ```text
//! x * y at two bits  =  x0 y0 + 2 x1 y0 + 2 x0 y1   (mod 4)
//! ```

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::term::{Op, Term};

/// The width of a coefficient.
const MAX_WIDTH: u32 = u128::BITS;
/// The most products of two monomials that are formed.
const MAX_WORK: usize = 1 << 20;
/// A bit whose polynomial has more monomials is an unknown of its own.
const MAX_BIT_SIZE: usize = 8;

/// The unknown bits in a product, in order. Each is there once, since a bit is its own square.
type Monomial = SmallVec<[u32; 4]>;

/// No coefficient is zero.
#[derive(Clone, Default, PartialEq)]
struct Polynomial(FxHashMap<Monomial, u128>);

/// The greatest number of a width.
fn ones(width: u32) -> u128 {
    u128::MAX >> MAX_WIDTH.saturating_sub(width)
}

impl Polynomial {
    fn constant(number: u128) -> Self {
        Self::sum(MAX_WIDTH, [(Monomial::new(), number)])
    }

    /// A sum modulo two to the `width`.
    fn sum(width: u32, parts: impl IntoIterator<Item = (Monomial, u128)>) -> Self {
        let mut all = FxHashMap::default();
        for (monomial, coefficient) in parts {
            let sum: &mut u128 = all.entry(monomial).or_default();
            *sum = sum.wrapping_add(coefficient) & ones(width);
        }
        all.retain(|_, coefficient| *coefficient != 0);
        Self(all)
    }

    /// The same for multiples of polynomials.
    fn linear<const N: usize>(width: u32, parts: [(i128, &Self); N]) -> Self {
        Self::sum(width, parts.into_iter().flat_map(|(factor, part)| part.times(factor as u128)))
    }

    fn times(&self, factor: u128) -> impl Iterator<Item = (Monomial, u128)> {
        self.0.iter().map(move |(monomial, coefficient)| (monomial.clone(), coefficient.wrapping_mul(factor)))
    }
}

/// Finds the polynomials of terms.
#[derive(Default)]
pub struct Ring<'t> {
    unknowns: FxHashMap<(Term<'t>, u32), u32>,
    bits: FxHashMap<(Term<'t>, u32), Rc<Polynomial>>,
    numbers: FxHashMap<(Term<'t>, u32), Option<Rc<Polynomial>>>,
    /// Products that are known to be zero.
    vanishing: FxHashSet<Monomial>,
    work: usize,
}

impl<'t> Ring<'t> {
    /// A ring for the inputs at which these words are zero.
    pub fn with_zeros(zeros: impl IntoIterator<Item = Term<'t>>) -> Self {
        let mut ring = Self::default();
        for zero in zeros {
            for place in 0..zero.width() {
                let bit = ring.bit(zero, place);
                // A sum of bits is zero only if each is.
                if bit.0.values().all(|&coefficient| coefficient == 1) {
                    ring.vanishing.extend(bit.0.keys().cloned());
                }
            }
            ring.bits.clear();
        }
        ring
    }

    /// Whether two words are shown to be equal.
    pub fn are_equal(&mut self, a: Term<'t>, b: Term<'t>) -> bool {
        a.width() <= MAX_WIDTH
            && self.number(a, a.width()).is_some_and(|first| self.number(b, a.width()) == Some(first))
    }

    fn product(&mut self, width: u32, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        self.work = self.work.checked_add(a.0.len() * b.0.len()).filter(|&work| work <= MAX_WORK)?;
        let pairs =
            a.0.iter().flat_map(|(first, &x)| b.0.iter().map(move |(second, &y)| (first, second, x.wrapping_mul(y))));
        let parts =
            pairs.filter(|&(.., coefficient)| coefficient & ones(width) != 0).map(|(first, second, coefficient)| {
                let mut monomial: Monomial = first.iter().chain(second).copied().collect();
                monomial.sort_unstable();
                monomial.dedup();
                (monomial, coefficient)
            });
        Some(Polynomial::sum(width, parts.filter(|(monomial, _)| !self.vanishes(monomial))))
    }

    /// Whether one or two bits of a product are known to make it zero.
    fn vanishes(&self, monomial: &[u32]) -> bool {
        let with_earlier =
            |at: usize| monomial[..at].iter().any(|&other| self.vanishing.contains(&[other, monomial[at]][..]));
        !self.vanishing.is_empty()
            && (0..monomial.len()).any(|at| self.vanishing.contains(&monomial[at..=at]) || with_earlier(at))
    }

    /// One bit of a word.
    fn bit(&mut self, term: Term<'t>, place: u32) -> Rc<Polynomial> {
        if let Some(known) = self.bits.get(&(term, place)) {
            return known.clone();
        }
        let bit = self.bit_of_logic(term, place).filter(|bit| bit.0.len() <= MAX_BIT_SIZE).unwrap_or_else(|| {
            let next = self.unknowns.len() as u32;
            let name = *self.unknowns.entry((term, place)).or_insert(next);
            Polynomial::sum(MAX_WIDTH, [(Monomial::from_slice(&[name]), u128::from(!self.vanishes(&[name])))]).into()
        });
        self.bits.insert((term, place), bit.clone());
        bit
    }

    fn bit_of_logic(&mut self, term: Term<'t>, place: u32) -> Option<Rc<Polynomial>> {
        let (one, operand) = (Polynomial::constant(1), |at| term.arg(at));
        Some(match term.op() {
            Op::Const(_) => Polynomial::constant(term.value()?.bit(place).into()).into(),
            Op::Not => Polynomial::linear(MAX_WIDTH, [(1, &one), (-1, &self.bit(operand(0), place))]).into(),
            op @ (Op::And | Op::Or | Op::Xor) => {
                let [a, b] = [0, 1].map(|at| self.bit(operand(at), place));
                let both = self.product(MAX_WIDTH, &a, &b)?;
                logic(op, MAX_WIDTH, [&a, &b, &both]).into()
            }
            Op::Eq if operand(1).is_false() => {
                let mut all = one;
                for place in 0..operand(0).width() {
                    let is_clear = self.bit(!operand(0), place);
                    all = self.product(MAX_WIDTH, &all, &is_clear).filter(|all| all.0.len() <= MAX_BIT_SIZE)?;
                }
                all.into()
            }
            Op::Concat => match place.checked_sub(operand(1).width()) {
                Some(above) => self.bit(operand(0), above),
                None => self.bit(operand(1), place),
            },
            Op::Extract(start) => self.bit(operand(0), start + place),
            Op::SExt => self.bit(operand(0), place.min(operand(0).width() - 1)),
            _ => return None,
        })
    }

    /// The unsigned value of a word, modulo two to the `width`. `None` if that takes too much work.
    fn number(&mut self, term: Term<'t>, width: u32) -> Option<Rc<Polynomial>> {
        if let Some(known) = self.numbers.get(&(term, width)) {
            return known.clone();
        }
        let number = self.compute(term, width);
        self.numbers.insert((term, width), number.clone());
        number
    }

    fn compute(&mut self, term: Term<'t>, width: u32) -> Option<Rc<Polynomial>> {
        // What an operation loses by wrapping counts only in a wider sum.
        let (is_modular, operand) = (width <= term.width(), |at| term.arg(at));
        let mut operands = || Some([self.number(operand(0), width)?, self.number(operand(1), width)?]);
        let number = match term.op() {
            Op::Add if is_modular || ceiling_of_sum(term).is_some() => {
                operands().map(|[a, b]| Polynomial::linear(width, [(1, &a), (1, &b)]))?
            }
            Op::Sub if is_modular => operands().map(|[a, b]| Polynomial::linear(width, [(1, &a), (-1, &b)]))?,
            Op::Mul if is_modular => operands().and_then(|[a, b]| self.product(width, &a, &b))?,
            op @ (Op::Or | Op::Xor) => {
                let ([a, b], both) = (operands()?, self.number(operand(0) & operand(1), width)?);
                logic(op, width, [&a, &b, &both])
            }
            Op::Not if is_modular => return self.number(term.like(-1) - operand(0), width),
            Op::Extract(0) if is_modular => return self.number(operand(0), width),
            Op::Shl if is_modular && operand(0) != term.like(1) => {
                return self.number(operand(0) * term.like(1).shl(operand(1)), width);
            }
            Op::Concat if let Some(above @ 1..) = width.checked_sub(operand(1).width()) => {
                let (high, low) = (self.number(operand(0), above)?, self.number(operand(1), width)?);
                Polynomial::linear(width, [(1 << operand(1).width(), &high), (1, &low)])
            }
            Op::Concat => return self.number(operand(1), width),
            Op::Ite if operand(1).is_const() || operand(2).is_const() => {
                let (yes, no) = (self.number(operand(1), width)?, self.number(operand(2), width)?);
                let (condition, step) = (self.bit(operand(0), 0), Polynomial::linear(width, [(1, &yes), (-1, &no)]));
                Polynomial::linear(width, [(1, &no), (1, &self.product(width, &condition, &step)?)])
            }
            _ => {
                let bits: Vec<_> = (0..width.min(term.width())).map(|place| self.bit(term, place)).collect();
                Polynomial::sum(width, bits.iter().zip(0..).flat_map(|(bit, place)| bit.times(1 << place)))
            }
        };
        Some(number.into())
    }
}

/// `and`, `or` or `xor`, from its operands and the bits that they share.
fn logic(op: Op, width: u32, [a, b, both]: [&Polynomial; 3]) -> Polynomial {
    match op {
        Op::And => both.clone(),
        _ => Polynomial::linear(width, [(1, a), (1, b), (if op == Op::Or { -1 } else { -2 }, both)]),
    }
}

/// A bound on a sum that cannot wrap, such as a count of bits.
fn ceiling_of_sum(sum: Term<'_>) -> Option<u128> {
    fn ceiling(term: Term<'_>) -> u128 {
        match term.op() {
            Op::Add if let Some(ceiling) = ceiling_of_sum(term) => ceiling,
            Op::Concat if term.arg(0).is_false() => ceiling(term.arg(1)),
            _ => ones(term.width()),
        }
    }
    ceiling(sum.arg(0)).checked_add(ceiling(sum.arg(1))).filter(|&total| total <= ones(sum.width()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::with;
    use crate::term::{Shape, Terms};

    fn random_word<'t>(random: &mut fastrand::Rng, pool: &[Term<'t>]) -> Term<'t> {
        let [a, b, c] = [(); 3].map(|()| pool[random.usize(..pool.len())]);
        let (cut, number) = (random.u32(1..3), a.like(random.i64(-2..4)));
        match random.u32(..12) {
            0 => !a,
            1 => a.trunc(cut).zext(3),
            2 => a.extract(3 - cut, cut).sext(3),
            3 => (a.trunc(2) + b.bit(0).zext(2)).concat(c.bit(1)),
            4 => (a & number).is_zero().ite(b, number),
            5 => a.count_ones().zext(3),
            6 => a * number,
            _ => a.binary([Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Shl][random.usize(..7)], b),
        }
    }

    #[test]
    fn a_polynomial_has_the_value_of_its_word_wherever_the_premise_holds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..150 {
            let terms = Terms::default();
            let [x, y] = ["x", "y"].map(|name| terms.input(name, Shape::Int, 3, &[]));
            let mut pool = vec![x, y];
            (0..6).for_each(|_| pool.push(random_word(&mut random, &pool)));
            let (word, zero, width) = (pool[7], pool[random.usize(..8)] & pool[random.usize(..8)], random.u32(1..6));
            let mut ring = Ring::with_zeros([zero]);
            let polynomial = ring.number(word, width).expect("it is small");
            for case in 0..64 {
                let value = |term| with(with(term, x, x.like(case & 7)), y, y.like(case >> 3)).small_value().unwrap();
                let is_set =
                    |name: &u32| ring.unknowns.iter().any(|(&(term, at), it)| it == name && value(term) >> at & 1 == 1);
                let sum: u128 = polynomial.0.iter().filter(|(bits, _)| bits.iter().all(is_set)).map(|(_, it)| it).sum();
                assert!(value(zero) != 0 || (sum ^ u128::from(value(word))) & ones(width) == 0);
            }
        }
    }

    #[test]
    fn wide_products_are_told_equal_and_apart() {
        let terms = Terms::default();
        let [x, y] = ["x", "y"].map(|name| terms.input(name, Shape::Int, 64, &[]));
        let mut ring = Ring::default();
        assert!(ring.are_equal((x + y) * (x - y), x * x - y * y));
        assert!(!ring.are_equal((x + y) * (x + y), x * x + y * y));
        let counts = [x.count_ones() + y.count_ones(), (x | y).count_ones()];
        assert!(!ring.are_equal(counts[0], counts[1]));
        assert!(Ring::with_zeros([x & y]).are_equal(counts[0], counts[1]));
    }
}
