//! What becomes of the instructions that a rule matches. The matcher and the prover must agree on this.

use truefold_ir::Flags;

use crate::{Classes, Form, Id, Kind, Node};

impl Form {
    /// By node, whether the result keeps it or a fact speaks of it.
    pub fn observed(&self) -> Vec<bool> {
        let facts = self.nodes.iter().filter(|node| matches!(node.kind, Kind::Word(word) if word.is_fact()));
        self.below(facts.flat_map(|fact| fact.args.iter().copied()).chain([self.result]))
    }

    /// By node, whether its value may still be seen once the root is gone. It goes with the root only if it is matched
    /// `once`, and its user goes too.
    pub fn outliving(&self) -> Vec<bool> {
        let observed = self.observed();
        let stays =
            |&id: &Id| matches!(self.node(id).kind, Kind::Match { once: false, .. }) || observed[usize::from(id)];
        self.below((1..self.matched as Id).filter(stays))
    }

    fn below(&self, starts: impl Iterator<Item = Id>) -> Vec<bool> {
        let mut all = vec![false; self.nodes.len()];
        for reached in starts.map(|start| self.reachable(start, |node| !node.is_constant)) {
            all.iter_mut().zip(reached).for_each(|(all, reached)| *all |= reached);
        }
        all
    }

    /// The flags of a matched instruction that a condition or the result reads.
    pub fn flags_read(&self, id: Id) -> Flags {
        let read_by = |node: &Node| match &node.kind {
            Kind::HasFlags(bits) if node.args.contains(&id) => *bits,
            Kind::Apply { flags, .. } => {
                flags.iter().filter(|term| term.from.contains(&id)).fold(0, |all, term| all | term.mask)
            }
            _ => 0,
        };
        Flags::from_bits_retain(self.nodes.iter().fold(0, |all, node| all | read_by(node)))
    }

    /// Whether the rule looks through an instruction with no thought for its `nsz`, on the way to a float.
    ///
    /// With other users, that instruction has one sign of zero for all of them, which the result might contradict.
    /// The rule then applies only if the root has `nsz` too.
    pub fn overlooks_nsz(&self, id: Id) -> bool {
        let is_float = |id: Id| self.types[usize::from(self.node(id).ty)].classes.contains(Classes::FLOAT);
        let Kind::Match { flags, .. } = self.node(id).kind else { return false };
        let is_named = (Flags::from_bits_retain(flags) | self.flags_read(id)).contains(Flags::NSZ);
        is_float(0)
            && is_float(id)
            && !is_named
            && self.outliving()[usize::from(id)]
            && !self.observed()[usize::from(id)]
    }
}
