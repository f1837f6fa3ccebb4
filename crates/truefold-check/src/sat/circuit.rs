//! Gates, shared and simplified as they are built, and their clauses.

use rustc_hash::FxHashMap;

use super::search::{Literal, Search};

pub const FALSE: Literal = Literal::new(0, false);
pub const TRUE: Literal = Literal::new(0, true);

/// The operands of a gate are older than it, no constants, and of different variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Input,
    And([Literal; 2]),
    Xor([Literal; 2]),
    Ite([Literal; 3]),
    Majority([Literal; 3]),
}

impl Gate {
    fn operands(&self) -> &[Literal] {
        match self {
            Self::Input => &[],
            Self::And(operands) | Self::Xor(operands) => operands,
            Self::Ite(operands) | Self::Majority(operands) => operands,
        }
    }
}

/// A gate for each variable. The first stands for the constants.
pub struct Circuit {
    gates: Vec<Gate>,
    outputs: FxHashMap<Gate, Literal>,
}

impl Circuit {
    pub fn new() -> Self {
        Self { gates: vec![Gate::Input], outputs: FxHashMap::default() }
    }

    pub fn size(&self) -> usize {
        self.gates.len()
    }

    pub fn input(&mut self) -> Literal {
        self.gates.push(Gate::Input);
        Literal::new(self.gates.len() - 1, false)
    }

    fn gate(&mut self, gate: Gate) -> Literal {
        *self.outputs.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Literal::new(self.gates.len() - 1, false)
        })
    }

    pub fn and(&mut self, a: Literal, b: Literal) -> Literal {
        match (a.min(b), a.max(b)) {
            (a, b) if a == FALSE || a == !b => FALSE,
            (a, b) if a == TRUE || a == b => b,
            (a, b) => self.gate(Gate::And([a, b])),
        }
    }

    pub fn or(&mut self, a: Literal, b: Literal) -> Literal {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Literal, b: Literal) -> Literal {
        let [x, y] = [a.min(b), a.max(b)].map(|it| Literal::new(it.var(), false));
        let plain = match x {
            _ if x == y => FALSE,
            FALSE => y,
            _ => self.gate(Gate::Xor([x, y])),
        };
        plain.negated_if(a.is_negated() != b.is_negated())
    }

    pub fn ite(&mut self, condition: Literal, yes: Literal, no: Literal) -> Literal {
        let is_plain = |it: Literal| it.var() == 0 || it.var() == condition.var();
        if condition.is_negated() {
            self.ite(!condition, no, yes)
        } else if condition == FALSE || yes == no {
            no
        } else if yes == !no {
            self.xor(condition, no)
        } else if is_plain(yes) || is_plain(no) {
            let (yes, no) = (self.and(condition, yes), self.and(!condition, no));
            self.or(yes, no)
        } else {
            self.gate(Gate::Ite([condition, yes, no]))
        }
    }

    /// Whether at least two hold.
    pub fn majority(&mut self, mut operands: [Literal; 3]) -> Literal {
        operands.sort_unstable();
        match operands {
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [FALSE, b, c] => self.and(b, c),
            [TRUE, b, c] => self.or(b, c),
            [a, ..] => {
                let flip = a.is_negated();
                self.gate(Gate::Majority(operands.map(|it| it.negated_if(flip)))).negated_if(flip)
            }
        }
    }

    /// Clauses that can hold just if `goal` can.
    pub fn clauses_for(&self, goal: Literal) -> Search {
        let (mut numbers, mut cone) = (vec![None; self.gates.len()], vec![0]);
        numbers[0] = Some(0);
        let mut number = |literal: Literal, cone: &mut Vec<usize>| {
            let var = *numbers[literal.var()].get_or_insert_with(|| {
                cone.push(literal.var());
                cone.len() - 1
            });
            Literal::new(var, literal.is_negated())
        };
        let (goal, mut next) = (number(goal, &mut cone), 0);
        while let Some(&var) = cone.get(next) {
            self.gates[var].operands().iter().for_each(|&operand| _ = number(operand, &mut cone));
            next += 1;
        }
        let mut search = Search::new(cone.len());
        search.add(&[TRUE]);
        search.add(&[goal]);
        for (place, &var) in cone.iter().enumerate() {
            let out = Literal::new(place, false);
            let renamed = |it: Literal| Literal::new(numbers[it.var()].expect("it is in the cone"), it.is_negated());
            let clauses: &[[Literal; 3]] = match self.gates[var] {
                Gate::Input => &[],
                Gate::And(operands) => {
                    let [a, b] = operands.map(renamed);
                    search.add(&[!out, a]);
                    search.add(&[!out, b]);
                    &[[out, !a, !b]]
                }
                Gate::Xor(operands) => {
                    let [a, b] = operands.map(renamed);
                    &[[!out, a, b], [!out, !a, !b], [out, !a, b], [out, a, !b]]
                }
                Gate::Ite(operands) => {
                    let [c, a, b] = operands.map(renamed);
                    &[[!out, !c, a], [!out, c, b], [!out, a, b], [out, !c, !a], [out, c, !b], [out, !a, !b]]
                }
                Gate::Majority(operands) => {
                    let [a, b, c] = operands.map(renamed);
                    &[[!out, a, b], [!out, a, c], [!out, b, c], [out, !a, !b], [out, !a, !c], [out, !b, !c]]
                }
            };
            clauses.iter().for_each(|clause| search.add(clause));
        }
        search
    }
}
