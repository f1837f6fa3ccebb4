//! A finite automaton that reads words from their lowest bit up.

use std::cell::{Cell, RefCell};
use std::ops::{BitAnd, BitOr, BitXor, Not};

use rustc_hash::FxHashMap;

use super::bdd::{Bdd, FALSE, Ref, TRUE, Var};
use super::search::{self, Circuit};

/// A machine with more variables has no chance, and would only deepen the recursion.
const MAX_VARS: u32 = 1000;

/// A truth that is a function of the machine's variables. Those are of three kinds:
/// - an input is new at each step;
/// - a latch starts clear, and follows from the step before;
/// - a guess is any, but the same at every step.
///
/// One that depends on no input can also be read once the run has ended, as a statement about whole words.
#[derive(Clone, Copy)]
pub(super) struct Bit<'m> {
    pub machine: &'m Machine,
    id: Ref,
}

/// The variables that say where a type's words end.
#[derive(Clone, Copy)]
pub(super) struct Clock<'m> {
    /// Whether the words have ended before this step.
    pub is_over: Bit<'m>,
    /// Whether this step reads their sign.
    pub is_last: Bit<'m>,
}

pub(super) struct Machine {
    bdd: RefCell<Bdd>,
    count: Cell<u32>,
    circuit: RefCell<Circuit>,
    latches: RefCell<FxHashMap<[Ref; 3], Ref>>,
    prophecies: RefCell<FxHashMap<Ref, Ref>>,
    /// What holds at the end of a run that counts, besides the lemmas.
    premise: Cell<Ref>,
}

impl Machine {
    /// A machine on which no more than `budget` steps are spent.
    pub fn new(budget: usize) -> Self {
        let (count, latches, prophecies, inputs, next, lemmas) = Default::default();
        let circuit = Circuit { inputs, next, invariant: TRUE, lemmas }.into();
        Self { bdd: Bdd::new(budget).into(), count, circuit, latches, prophecies, premise: TRUE.into() }
    }

    /// Counts a step. `None` once there are none left.
    pub fn step(&self) -> Option<()> {
        let budget = &mut self.bdd.borrow_mut().budget;
        budget.checked_sub(1).map(|left| *budget = left)
    }

    fn bit(&self, id: Ref) -> Bit<'_> {
        Bit { machine: self, id }
    }

    pub fn bool(&self, value: bool) -> Bit<'_> {
        self.bit(value.into())
    }

    fn fresh(&self) -> (Var, Bit<'_>) {
        let (var, mut bdd) = (self.count.replace(self.count.get() + 1), self.bdd.borrow_mut());
        if self.count.get() > MAX_VARS {
            bdd.budget = 0;
        }
        (var, self.bit(bdd.var(var)))
    }

    pub fn input(&self) -> Bit<'_> {
        let (var, input) = self.fresh();
        self.circuit.borrow_mut().inputs.insert(var);
        input
    }

    pub fn guess(&self) -> Bit<'_> {
        self.fresh().1
    }

    /// The clock of a type that may have any width. A run ends when all clocks have.
    pub fn clock(&self) -> Clock<'_> {
        let (ends, (var, is_over)) = (self.input(), self.fresh());
        let next = is_over | ends;
        self.circuit.borrow_mut().next.insert(var, next.id);
        self.require(is_over);
        Clock { is_over, is_last: ends & !is_over }
    }

    /// A latch with its next value if it is clear, and if it is set. It keeps its value once `clock` is over.
    pub fn latch(&self, clock: Clock<'_>, if_clear: Bit<'_>, if_set: Bit<'_>) -> Bit<'_> {
        let key = [clock.is_over.id, if_clear.id, if_set.id];
        if let Some(known) = if if_clear.is(false) { Some(FALSE) } else { self.latches.borrow().get(&key).copied() } {
            return self.bit(known);
        }
        let (var, latch) = self.fresh();
        let next = clock.is_over.ite(latch, latch.ite(if_set, if_clear));
        self.circuit.borrow_mut().next.insert(var, next.id);
        self.latches.borrow_mut().insert(key, latch.id);
        latch
    }

    /// What a statement about whole words will be at the end, as a guess that every step can use.
    pub fn prophecy<'m>(&'m self, outcome: Bit<'m>) -> Bit<'m> {
        if self.bdd.borrow().support([outcome.id]).iter().all(|var| !self.circuit.borrow().next.contains_key(var)) {
            return outcome;
        }
        let opposite = !outcome;
        if let Some(&known) = self.prophecies.borrow().get(&outcome.id) {
            return self.bit(known);
        }
        let guess = self.guess();
        self.prophecies.borrow_mut().extend([(outcome.id, guess.id), (opposite.id, (!guess).id)]);
        self.assume(guess.iff(outcome));
        guess
    }

    /// Leaves out the runs in which something is false at some step.
    pub fn always(&self, fact: Bit<'_>) {
        let invariant = &mut self.circuit.borrow_mut().invariant;
        *invariant = (self.bit(*invariant) & fact).id;
    }

    /// Leaves out the runs at whose end something is false.
    pub fn require(&self, fact: Bit<'_>) {
        self.premise.set((self.bit(self.premise.get()) & fact).id);
    }

    /// The same, for something that a proof may well do without.
    pub fn assume(&self, lemma: Bit<'_>) {
        self.circuit.borrow_mut().lemmas.push(lemma.id);
    }

    /// Whether a claim is shown to hold at the end of every run.
    pub fn proves(&self, claim: Bit<'_>) -> bool {
        let bad = self.bit(self.premise.get()) & !claim;
        search::is_unreachable(&mut self.bdd.borrow_mut(), &self.circuit.borrow(), bad.id)
    }
}

impl Bit<'_> {
    pub fn is(self, value: bool) -> bool {
        self.id == Ref::from(value)
    }

    pub fn ite(self, yes: Self, no: Self) -> Self {
        let id = self.machine.bdd.borrow_mut().ite(self.id, yes.id, no.id);
        Self { id, ..self }
    }

    pub fn iff(self, other: Self) -> Self {
        self.ite(other, !other)
    }

    pub fn implies(self, other: Self) -> Self {
        self.ite(other, Self { id: TRUE, ..self })
    }
}

impl PartialEq for Bit<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Not for Bit<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.implies(Self { id: FALSE, ..self })
    }
}

impl BitAnd for Bit<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.ite(other, Self { id: FALSE, ..self })
    }
}

impl BitOr for Bit<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.ite(Self { id: TRUE, ..self }, other)
    }
}

impl BitXor for Bit<'_> {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        self.ite(!other, other)
    }
}
