//! What stays true of the phis at the heads of the source's loops: that one is not negative, or not zero.
//!
//! Each is guessed, and a guess is dropped if an edge does not keep it, given the other guesses. Those that are left
//! hold by induction.

use std::collections::BTreeMap;

use truefold_ir::{Inst, Int};

use super::facts::Claim;
use super::graph::{Constraint, Id, Ids};
use super::{Proof, SOURCE};

#[derive(Default)]
pub struct Invariants {
    /// The phis that nothing has been guessed of yet.
    waiting: BTreeMap<Id, Inst>,
    /// For the others, what holds unless the phi is poison.
    known: BTreeMap<Id, Vec<Constraint>>,
    /// While guesses are being checked, the phis that they are about.
    in_doubt: Vec<(Id, Inst)>,
}

impl Invariants {
    pub fn add_phi(&mut self, phi: Inst, id: Id) {
        self.waiting.insert(id, phi);
    }
}

impl Proof<'_> {
    /// A node under each constraint that it is known to meet.
    pub(super) fn invariants_of(&mut self, id: Id) -> Ids {
        if let Some(phi) = self.invariants.waiting.remove(&id) {
            let ty = self.graph[id].sort.ty;
            let non_negative = ty.int_width().map(|it| Constraint::Within(vec![(Int::zero(it), Int::signed_min(it))]));
            let non_zero = (ty.is_int() || ty.is_ptr()).then_some(Constraint::NonZero);
            self.invariants.known.insert(id, non_negative.into_iter().chain(non_zero).collect());
            self.invariants.in_doubt.push((id, phi));
            // A phi that comes up while others are in doubt is settled together with them.
            if self.invariants.in_doubt.len() == 1 {
                while self.drop_a_guess() {}
                self.invariants.in_doubt.clear();
            }
        }
        let known = self.invariants.known.get(&id).cloned().unwrap_or_default();
        known.into_iter().map(|constraint| self.graph.constrained(id, [constraint])).collect()
    }

    /// Drops the guesses that some edge is not shown to keep, and tells whether there were any.
    fn drop_a_guess(&mut self) -> bool {
        let (mut next, mut has_dropped) = (0, false);
        while let Some(&(id, phi)) = self.invariants.in_doubt.get(next) {
            for constraint in self.invariants.known[&id].clone() {
                if !self.is_kept(phi, &constraint) {
                    self.invariants.known.entry(id).or_default().retain(|it| *it != constraint);
                    has_dropped = true;
                }
            }
            next += 1;
        }
        has_dropped
    }

    fn is_kept(&mut self, phi: Inst, constraint: &Constraint) -> bool {
        let body = self.codes[SOURCE].body;
        self.courses[body.block_of(phi).index()].edges.clone().into_iter().all(|edge| {
            body.incoming_from(phi, edge.from).and_then(|value| self.value(SOURCE, value)).is_some_and(|value| {
                let constrained = self.graph.constrained(value, [constraint.clone()]);
                constrained == value || self.holds(Claim::Refines(value, constrained), edge.point)
            })
        })
    }
}
