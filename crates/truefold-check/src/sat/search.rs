//! Conflict-driven clause learning, with two watched literals, saved phases and restarts.

use std::ops::Not;

use super::order::Order;

/// The conflicts between two restarts.
const RESTART_INTERVAL: u64 = 100;

/// A variable or its negation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Literal(u32);

impl Literal {
    pub const fn new(var: usize, is_negated: bool) -> Self {
        Self(2 * var as u32 + is_negated as u32)
    }

    pub fn var(self) -> usize {
        self.index() / 2
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// A run of `Search::literals`. Its first two are watched, and the first is the one that it implies.
#[derive(Clone, Copy, Default)]
struct Clause {
    start: u32,
    end: u32,
}

impl Clause {
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy)]
struct Watch {
    clause: Clause,
    /// Another of its literals. While that is true, the clause need not be looked at.
    blocker: Literal,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    level: usize,
    /// The clause that implied its value. It is empty for a decision.
    reason: Clause,
    was_true: bool,
    is_marked: bool,
}

/// Clauses, and the search for values that satisfy them.
pub struct Search {
    literals: Vec<Literal>,
    units: Vec<Literal>,
    /// By literal.
    watches: Vec<Vec<Watch>>,
    is_true: Vec<bool>,
    variables: Vec<Variable>,
    order: Order,
    trail: Vec<Literal>,
    /// The length of the trail before each decision.
    levels: Vec<usize>,
    propagated: usize,
    steps: u64,
}

impl Search {
    /// No clauses, over this many variables.
    pub fn new(count: usize) -> Self {
        Self {
            literals: Vec::new(),
            units: Vec::new(),
            watches: vec![Vec::new(); 2 * count],
            is_true: vec![false; 2 * count],
            variables: vec![Variable::default(); count],
            order: Order::new(count),
            trail: Vec::new(),
            levels: Vec::new(),
            propagated: 0,
            steps: 0,
        }
    }

    /// Adds a clause of one or more literals, whose variables differ.
    pub fn add(&mut self, literals: &[Literal]) {
        match literals {
            &[unit] => self.units.push(unit),
            _ => _ = self.attach(literals),
        }
    }

    fn attach(&mut self, literals: &[Literal]) -> Clause {
        let start = self.literals.len() as u32;
        let clause = Clause { start, end: start + literals.len() as u32 };
        self.literals.extend(literals);
        if let [first, second, ..] = *literals {
            self.watches[first.index()].push(Watch { clause, blocker: second });
            self.watches[second.index()].push(Watch { clause, blocker: first });
        }
        clause
    }

    /// Whether all clauses can hold, unless that takes more than `budget` steps to tell.
    pub fn solve(mut self, budget: u64) -> Option<bool> {
        for unit in std::mem::take(&mut self.units) {
            if self.holds(!unit) {
                return Some(false);
            }
            if !self.holds(unit) {
                self.assign(unit, Clause::default());
            }
        }
        let mut conflicts = 0;
        while self.steps < budget {
            match self.propagate() {
                Some(_) if self.levels.is_empty() => return Some(false),
                Some(conflict) => {
                    self.learn(conflict);
                    conflicts += 1;
                    if conflicts % RESTART_INTERVAL == 0 {
                        self.backtrack(0);
                    }
                }
                None => {
                    let Some(decision) = self.next_decision() else { return Some(true) };
                    self.levels.push(self.trail.len());
                    self.assign(decision, Clause::default());
                }
            }
        }
        None
    }

    fn holds(&self, literal: Literal) -> bool {
        self.is_true[literal.index()]
    }

    fn next_decision(&mut self) -> Option<Literal> {
        loop {
            let var = self.order.pop()?;
            let literal = Literal::new(var, !self.variables[var].was_true);
            if !self.holds(literal) && !self.holds(!literal) {
                return Some(literal);
            }
        }
    }

    fn assign(&mut self, literal: Literal, reason: Clause) {
        self.is_true[literal.index()] = true;
        self.variables[literal.var()] =
            Variable { level: self.levels.len(), reason, was_true: !literal.is_negated(), is_marked: false };
        self.trail.push(literal);
    }

    fn backtrack(&mut self, level: usize) {
        let Some(&length) = self.levels.get(level) else { return };
        for literal in self.trail.drain(length..) {
            self.is_true[literal.index()] = false;
            self.order.insert(literal.var());
        }
        self.levels.truncate(level);
        self.propagated = length;
    }

    /// Assigns all that the clauses imply, or finds one that is false.
    fn propagate(&mut self) -> Option<Clause> {
        let mut conflict = None;
        while conflict.is_none() && self.propagated < self.trail.len() {
            let falsified = !self.trail[self.propagated];
            self.propagated += 1;
            let mut watches = std::mem::take(&mut self.watches[falsified.index()]);
            self.steps += 1 + watches.len() as u64;
            watches.retain_mut(|watch| {
                if conflict.is_some() || self.holds(watch.blocker) {
                    return true;
                }
                let literals = &mut self.literals[watch.clause.range()];
                if literals[0] == falsified {
                    literals.swap(0, 1);
                }
                watch.blocker = literals[0];
                if self.is_true[watch.blocker.index()] {
                    return true;
                }
                if let Some(free) = (2..literals.len()).find(|&at| !self.is_true[(!literals[at]).index()]) {
                    literals.swap(1, free);
                    self.watches[literals[1].index()].push(*watch);
                    return false;
                }
                match self.holds(!watch.blocker) {
                    true => conflict = Some(watch.clause),
                    false => self.assign(watch.blocker, watch.clause),
                }
                true
            });
            self.watches[falsified.index()] = watches;
        }
        conflict
    }

    /// Learns the clause at the first unique implication point, and goes back to where that implies a literal.
    fn learn(&mut self, conflict: Clause) {
        let (mut learned, mut causes, mut open) = (Vec::new(), conflict.range(), 0);
        let mut place = self.trail.len();
        let asserted = loop {
            for &literal in &self.literals[causes] {
                let variable = &mut self.variables[literal.var()];
                if variable.level > 0 && !std::mem::replace(&mut variable.is_marked, true) {
                    self.order.promote(literal.var());
                    if variable.level == self.levels.len() { open += 1 } else { learned.push(literal) }
                }
            }
            let is_marked = |literal: &Literal| self.variables[literal.var()].is_marked;
            place = self.trail[..place].iter().rposition(is_marked).expect("a conflict has a cause at its level");
            let variable = &mut self.variables[self.trail[place].var()];
            (variable.is_marked, open) = (false, open - 1);
            if open == 0 {
                break !self.trail[place];
            }
            causes = variable.reason.start as usize + 1..variable.reason.end as usize;
        };
        let mut clause = vec![asserted];
        clause.extend(learned.iter().filter(|&&literal| !self.follows_from_marked(literal)));
        learned.iter().for_each(|literal| self.variables[literal.var()].is_marked = false);
        clause[1..].sort_unstable_by_key(|literal| std::cmp::Reverse(self.variables[literal.var()].level));
        self.backtrack(clause.get(1).map_or(0, |literal| self.variables[literal.var()].level));
        let reason = self.attach(&clause);
        self.assign(asserted, reason);
        self.order.end_conflict();
    }

    fn follows_from_marked(&self, literal: Literal) -> bool {
        let reason = &self.literals[self.variables[literal.var()].reason.range()];
        let is_given = |cause: &Literal| {
            matches!(self.variables[cause.var()], Variable { is_marked: true, .. } | Variable { level: 0, .. })
        };
        !reason.is_empty() && reason.iter().all(is_given)
    }
}
