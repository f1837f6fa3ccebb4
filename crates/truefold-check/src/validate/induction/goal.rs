//! Proves one claim at one point, on slices that grow until one suffices.

use std::sync::PoisonError;

use super::Proof;
use super::facts::{Claim, Point};
use super::graph::{Id, Kind};
use super::slice::{REACHES, Slice};
use crate::sat::Validity;

/// The most questions about one function that may be too hard.
const MAX_SETBACKS: u32 = 4;
/// How far down two values are compared operand by operand.
const MAX_DEPTH: u32 = 200;

impl Proof<'_> {
    /// Whether `new` is shown to refine `old`.
    pub(super) fn refines(&mut self, old: Id, new: Id, point: Point) -> bool {
        self.refines_at_depth(old, new, point, 0)
    }

    fn refines_at_depth(&mut self, old: Id, new: Id, point: Point, depth: u32) -> bool {
        if old == new || self.graph[old].sort.key != self.graph[new].sort.key {
            return old == new;
        }
        if let Some(&known) = self.refinements.get(&(old, new, point)) {
            return known;
        }
        let (a, b) = (&self.graph[old], &self.graph[new]);
        // Each operation gives a refined result for refined operands, `undef` or not.
        let is_alike = matches!(a.kind, Kind::Operation(_) | Kind::Constrained(_) | Kind::Route(_))
            && (a.shape, a.operands.len()) == (b.shape, b.operands.len())
            && a.flags.contains(b.flags);
        let pairs: Vec<_> = a.operands.iter().copied().zip(b.operands.iter().copied()).collect();
        let is_likely =
            |&(old, new): &(Id, Id)| self.graph.are_related(old, new) && (old == new || self.graph[old].support != 0);
        let holds = is_alike
            && depth < MAX_DEPTH
            && pairs.iter().all(is_likely)
            && pairs.iter().all(|&(old, new)| self.refines_at_depth(old, new, point, depth + 1))
            || self.holds(Claim::Refines(old, new), point);
        self.refinements.insert((old, new, point), holds);
        holds
    }

    /// Whether a claim is shown to hold.
    pub(super) fn holds(&mut self, goal: Claim, point: Point) -> bool {
        if goal.nodes().len() == 1 && self.facts.at(point).any(|fact| fact == goal) {
            return true;
        }
        for reach in &REACHES {
            if self.setbacks >= MAX_SETBACKS {
                return false;
            }
            let slice = self.slice(goal, point, reach);
            if !self.allows_undef(&slice, point) {
                continue;
            }
            match self.answer(&slice) {
                Validity::Valid => return true,
                Validity::Refutable => {}
                Validity::Undecided => {
                    self.setbacks += 1;
                    return false;
                }
            }
        }
        false
    }

    fn answer(&mut self, slice: &Slice) -> Validity {
        let (question, versions) = (self.question(slice), self.versions);
        let answers = || versions.answers.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers().get(&question.key).copied();
        known.unwrap_or_else(|| {
            let answer = self.decide(slice, &question).unwrap_or(Validity::Refutable);
            answers().insert(question.key, answer);
            answer
        })
    }
}
