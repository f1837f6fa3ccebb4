//! Terms as circuits. A word is its bits, the lowest first.

use rustc_hash::FxHashMap;
use truefold_ir::require;

use super::circuit::{Circuit, FALSE, TRUE};
use super::search::Literal;
use crate::term::{Op, Term};

const MAX_GATES: usize = 200_000;
/// The widest product or quotient.
const MAX_QUADRATIC: u32 = 256;

type Word = Vec<Literal>;

/// A circuit and its output for a term of one bit, unless it is too large. Symbols and float operations are inputs.
pub fn blast(claim: Term<'_>) -> Option<(Circuit, Literal)> {
    let (mut circuit, mut words) = (Circuit::new(), FxHashMap::<_, Word>::default());
    let is_input = |term: Term<'_>| matches!(term.op(), Op::Symbol(_) | Op::Float(..));
    for term in Term::parts(&[claim], |term| !is_input(term)) {
        let is_quadratic = matches!(term.op(), Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem);
        require(circuit.size() < MAX_GATES && (!is_quadratic || term.width() <= MAX_QUADRATIC))?;
        let args = term.args();
        for &arg in &args {
            words.entry(arg).or_insert_with(|| (0..arg.width()).map(|_| circuit.input()).collect());
        }
        let word = match term.value() {
            Some(value) => (0..value.width()).map(|index| FALSE.negated_if(value.bit(index))).collect(),
            None => {
                let operands = [0, 1, 2].map(|at| args.get(at).map_or(&[][..], |arg| &words[arg]));
                circuit.operation(term.op(), term.width() as usize, operands)
            }
        };
        words.insert(term, word);
    }
    let output = words.get(&claim).map_or_else(|| circuit.input(), |word| word[0]);
    Some((circuit, output))
}

fn inverted(word: &[Literal]) -> Word {
    word.iter().map(|&bit| !bit).collect()
}

fn sign(word: &[Literal]) -> Literal {
    word[word.len() - 1]
}

impl Circuit {
    fn operation(&mut self, op: Op, width: usize, [a, b, c]: [&[Literal]; 3]) -> Word {
        match op {
            Op::Const(_) | Op::Symbol(_) | Op::Float(..) => unreachable!("it is a constant or an input"),
            Op::Loose => a.to_vec(),
            Op::Not => inverted(a),
            Op::And => self.bitwise(a, b, Self::and),
            Op::Or => self.bitwise(a, b, Self::or),
            Op::Xor => self.bitwise(a, b, Self::xor),
            Op::Add => self.sum(a, b, FALSE),
            Op::Sub => self.sum(a, &inverted(b), TRUE),
            Op::Mul => self.product(a, b),
            Op::UDiv => self.divide(a, b).0,
            Op::URem => self.divide(a, b).1,
            Op::SDiv | Op::SRem => {
                let [x, y] = [a, b].map(|word| self.negated_if(sign(word), word));
                let ((quotient, rest), differ) = (self.divide(&x, &y), self.xor(sign(a), sign(b)));
                if op == Op::SDiv { self.negated_if(differ, &quotient) } else { self.negated_if(sign(a), &rest) }
            }
            Op::Shl => {
                let reversed: Word = a.iter().rev().copied().collect();
                self.shift_right(reversed, b, FALSE).into_iter().rev().collect()
            }
            Op::LShr => self.shift_right(a.to_vec(), b, FALSE),
            Op::AShr => self.shift_right(a.to_vec(), b, sign(a)),
            Op::Eq => vec![self.bitwise(a, b, Self::xor).into_iter().fold(TRUE, |all, bit| self.and(all, !bit))],
            Op::Ult => vec![self.less(a, b)],
            Op::Slt => {
                let below = self.less(&a[..a.len() - 1], &b[..b.len() - 1]);
                vec![self.majority([sign(a), !sign(b), below])]
            }
            Op::Ite => self.select(a[0], b, c),
            Op::Concat => [b, a].concat(),
            Op::Extract(start) => a[start as usize..][..width].to_vec(),
            Op::SExt => a.iter().copied().chain(std::iter::repeat(sign(a))).take(width).collect(),
        }
    }

    fn bitwise(&mut self, a: &[Literal], b: &[Literal], gate: fn(&mut Self, Literal, Literal) -> Literal) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn select(&mut self, condition: Literal, yes: &[Literal], no: &[Literal]) -> Word {
        yes.iter().zip(no).map(|(&yes, &no)| self.ite(condition, yes, no)).collect()
    }

    fn sum(&mut self, a: &[Literal], b: &[Literal], mut carry: Literal) -> Word {
        let add = |(&a, &b)| {
            let half = self.xor(a, b);
            let bit = self.xor(half, carry);
            carry = self.majority([a, b, carry]);
            bit
        };
        a.iter().zip(b).map(add).collect()
    }

    fn negated_if(&mut self, condition: Literal, word: &[Literal]) -> Word {
        let flipped = self.bitwise(word, &vec![condition; word.len()], Self::xor);
        self.sum(&flipped, &vec![FALSE; word.len()], condition)
    }

    fn less(&mut self, a: &[Literal], b: &[Literal]) -> Literal {
        a.iter().zip(b).fold(FALSE, |below, (&a, &b)| self.majority([!a, b, below]))
    }

    fn product(&mut self, a: &[Literal], b: &[Literal]) -> Word {
        let mut total = vec![FALSE; a.len()];
        for (place, &bit) in b.iter().enumerate().filter(|it| *it.1 != FALSE) {
            let row = self.bitwise(a, &vec![bit; a.len() - place], Self::and);
            let high = self.sum(&total[place..], &row, FALSE);
            total[place..].copy_from_slice(&high);
        }
        total
    }

    /// The quotient and the remainder, by long division. Dividing by zero gives all ones and the dividend.
    fn divide(&mut self, a: &[Literal], b: &[Literal]) -> (Word, Word) {
        // A remainder has no more bits than the divisor.
        let length =
            b.iter().rposition(|&bit| bit != FALSE).filter(|&top| b[top] == TRUE).map_or(b.len(), |top| top + 1);
        let divisor = [&b[..length], &[FALSE]].concat();
        let (mut quotient, mut rest) = (vec![FALSE; a.len()], vec![FALSE; length]);
        for place in (0..a.len()).rev() {
            rest.insert(0, a[place]);
            quotient[place] = !self.less(&rest, &divisor);
            let difference = self.sum(&rest, &inverted(&divisor), TRUE);
            rest = self.select(quotient[place], &difference[..length], &rest);
        }
        rest.resize(a.len(), FALSE);
        (quotient, rest)
    }

    fn shift_right(&mut self, mut word: Word, amount: &[Literal], fill: Literal) -> Word {
        for (place, &bit) in amount.iter().enumerate() {
            let distance = 1 << place.min(30);
            let moved: Word = (0..word.len()).map(|at| word.get(at + distance).copied().unwrap_or(fill)).collect();
            word = self.select(bit, &moved, &word);
        }
        word
    }
}
