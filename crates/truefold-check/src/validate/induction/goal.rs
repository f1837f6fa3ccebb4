//! Proves one claim at one point, on slices that grow until one suffices.

use std::sync::PoisonError;

use truefold_ir::{Opcode, require};

use super::Proof;
use super::facts::{Claim, Point};
use super::graph::{Id, Kind};
use super::slice::{REACHES, Slice};
use crate::sat::Validity;
use crate::term::Key;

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
        let in_order = || a.operands.iter().copied().zip(b.operands.iter().copied()).collect();
        let pairs = self.exchanged_arms(old, new).unwrap_or_else(in_order);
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

    /// The arms that stand for each other in two selects whose conditions are inverse compares of the same values.
    fn exchanged_arms(&self, old: Id, new: Id) -> Option<Vec<(Id, Id)>> {
        let operation = |id: Id, opcode| match self.graph[id].kind {
            Kind::Operation(inst) => {
                Some(self.codes[self.graph[id].sort.side].body.op(inst)).filter(|op| op.opcode == opcode)
            }
            _ => None,
        };
        operation(old, Opcode::Select).and(operation(new, Opcode::Select))?;
        let (a, b) = (&self.graph[old].operands, &self.graph[new].operands);
        let (first, second) = (&self.graph[a[0]], &self.graph[b[0]]);
        let predicate = |id| operation(id, Opcode::ICmp)?.predicate();
        require(predicate(a[0])?.inverse() == predicate(b[0])?)?;
        require(first.operands == second.operands && first.flags.contains(second.flags))?;
        Some(vec![(a[1], b[2]), (a[2], b[1])])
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
        // What is undecided without the solver may be decided with it.
        let harder = Key::new((question.key, self.solver.is_some()));
        let known = [question.key, harder].iter().find_map(|key| answers().get(key).copied());
        known.unwrap_or_else(|| {
            let answer = self.decide(slice, &question).unwrap_or(Validity::Refutable);
            answers().insert(if matches!(answer, Validity::Undecided) { harder } else { question.key }, answer);
            answer
        })
    }
}
