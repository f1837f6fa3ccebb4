//! Paths on which a small block's condition is known skip its branch.

use smallvec::SmallVec;
use truefold_ir::{Block, Inst, Opcode, Position, Value};

use super::edges::{Blocks, Copies, distinct};
use super::{Cfg, require};

/// How many instructions a block may have to be copied.
const MAX_COPIED: usize = 10;

impl Cfg<'_, '_> {
    /// ```text
    /// a:    br label %join                          a:    br label %yes
    /// join: %c = phi i1 [true, %a], [%d, %b]   =>   join: br i1 %d, label %yes, label %no
    ///       br i1 %c, label %yes, label %no
    /// ```
    pub(super) fn thread_known_edges(&mut self, block: Block) -> Option<()> {
        let (condition, yes, no) = self.branch(block)?;
        let phi = self.phi_of(block, condition);
        require(phi.is_some() || condition.as_inst().is_none_or(|inst| self.ed.parent(inst) != Some(block)))?;
        let truth_from = |from: Block| match phi {
            _ if from == block || !matches!(self.ed.opcode(self.end(from)), Opcode::Br | Opcode::Switch) => None,
            Some(phi) => Some(!self.ctx.as_int(self.ed.incoming_from(phi, from)?)?.is_zero()),
            None => self.branch(from).filter(|&(tested, a, b)| tested == condition && a != b).map(|it| it.1 == block),
        };
        let target_of = |truth| if truth { yes } else { no };
        let truth = self.ed.predecessors(block).filter_map(truth_from).find(|&truth| target_of(truth) != block)?;
        require(self.can_copy(block) && self.may_go_around(block))?;
        let sources = distinct(self.ed.predecessors(block).filter(|&from| truth_from(from) == Some(truth)));
        let target = target_of(truth);

        let edge = self.ed.add_block("", Some(target));
        self.ed.derive_name(edge, target, ".critedge");
        let mut copies = self.take_arms(block, &sources, edge);
        copies.0.insert(0, (condition, self.ctx.bool(truth).into()));
        let location = self.ed.location(self.end(block));
        let jump = self.ed.builder(Position::End(edge), location).jump(target);
        if self.is_header(target) {
            self.inherit_loop_hints(jump, block);
        }
        let made = self.copy_contents(block, jump, &mut copies);
        for phi in self.phis(target) {
            let value = copies.of(self.ed.incoming_from(phi, block).expect("an arm for each edge"));
            self.ed.add_incoming(phi, value, edge);
        }
        made.into_iter().rev().for_each(|copy| self.ed.erase_if_dead(copy));
        self.ed.fold_trivial_phis(block);
        self.merge_with_predecessor(edge);
        Some(())
    }

    fn can_copy(&self, block: Block) -> bool {
        let ed = &*self.ed;
        let is_unique = |inst: Inst| !ed.may_duplicate(inst) || ed.opcode(inst).is_pad();
        let stays_inside =
            |inst| ed.users(inst).all(|user| ed.parent(user) == Some(block) && ed.opcode(user) != Opcode::Phi);
        self.contents(block).filter(|&inst| ed.opcode(inst) != Opcode::Phi).nth(MAX_COPIED).is_none()
            && self.contents(block).all(|inst| !is_unique(inst) && stays_inside(inst))
    }

    /// Moves the edges from `sources` to `block` over to the empty block `edge`. Returns what the phis are there.
    fn take_arms(&mut self, block: Block, sources: &Blocks, edge: Block) -> Copies {
        let is_source = |from: Block| sources.binary_search_by_key(&from.index(), |source| source.index()).is_ok();
        let mut copies = Copies::default();
        for phi in self.phis(block) {
            let arms: SmallVec<[(Value, Block); 4]> =
                self.ed.incoming(phi).filter(|&(_, from)| is_source(from)).collect();
            let ty = self.ed.ty(phi);
            let is_uniform = arms.iter().all(|arm| arm.0 == arms[0].0);
            let value =
                if is_uniform { arms[0].0 } else { self.ed.builder(Position::End(edge), None).phi(ty, &arms).into() };
            copies.0.push((phi.into(), value));
            self.ed.retain_incoming(phi, |_, from| !is_source(from));
        }
        sources.iter().for_each(|&from| _ = self.ed.retarget(from, block, edge));
        copies
    }
}
