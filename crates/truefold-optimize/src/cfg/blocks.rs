//! Blocks that need not exist: unreached ones, empty ones, and those that only continue another.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{Block, Inst, Intrinsic, Opcode, Position, Value};

use super::edges::{Blocks, Insts, distinct};
use super::{Cfg, require};
use truefold_analysis::evident::can_replace_undef;

/// Bypassing a block may add this many arms to the phis after it.
const MAX_NEW_ARMS: usize = 1000;
/// Up to this many phis of a block are compared pair by pair.
const FEW_PHIS: usize = 16;
/// An empty block with more edges into it waits for the empty blocks after it.
const FEW_EDGES: usize = 16;

impl Cfg<'_, '_> {
    pub(super) fn erase_if_unreached(&mut self, block: Block) -> Option<()> {
        let own_edges = self.ed.successors(block).filter(|&next| next == block).count();
        require(self.ed.edge_count(block) == own_edges && block != self.ed.entry())?;
        // Other blocks may still need the token of a pad.
        require(self.ed.insts(block).all(|inst| self.ed.ty(inst) != truefold_ir::Type::TOKEN))?;
        self.ed.narrow_terminator(block, Opcode::Unreachable, &[]);
        self.ed.erase_block(block);
        Some(())
    }

    /// ```text
    /// %p = phi i32 [%x, %a], [%y, %b]   =>   %p = phi i32 [%x, %a], [%y, %b]
    /// %q = phi i32 [%x, %a], [%y, %b]
    /// ```
    pub(super) fn merge_equal_phis(&mut self, block: Block) -> Option<()> {
        self.ed.phis(block).nth(1)?;
        let (ed, phis) = (&*self.ed, self.phis(block));
        let key = |phi: Inst| (ed.op(phi), ed.operands(phi));
        let mut firsts = FxHashMap::default();
        let twin = |(index, &phi): (usize, &Inst)| {
            let first = match phis.len() {
                ..=FEW_PHIS => *phis[..index].iter().find(|&&other| key(other) == key(phi))?,
                _ => *firsts.entry(key(phi)).or_insert(phi),
            };
            (first != phi).then_some((first, phi))
        };
        let twins: SmallVec<[_; 2]> = phis.iter().enumerate().filter_map(twin).collect();
        for &(first, phi) in &twins {
            self.ed.replace_uses(phi, first);
            self.ed.erase(phi);
        }
        require(!twins.is_empty())
    }

    /// Joins a block to the only one before it, if that one goes nowhere else.
    pub(super) fn merge_with_predecessor(&mut self, block: Block) -> Option<()> {
        let head = self.ed.single_predecessor(block).filter(|&head| head != block)?;
        require(self.jump_target(head).is_some() && !self.ed.is_address_taken(block))?;
        require(!self.holds_heart(block) || !self.ed.insts(head).any(|inst| self.ed.is_convergent(inst)))?;
        self.ed.fold_trivial_phis(block);
        self.ed.erase(self.end(head));
        // The lighter of the two moves, so that no order of merges is quadratic.
        let weight = |block| self.ed.insts(block).map(|_| ());
        let mut tail_weight = weight(block).chain(self.ed.arms_naming(block).map(|_| ()));
        let head_is_lighter =
            weight(head).chain(self.ed.users(head).map(|_| ())).all(|()| tail_weight.next().is_some());
        drop(tail_weight);
        if head_is_lighter && !self.ed.is_address_taken(head) {
            while let Some(last) = self.ed.last_item(head) {
                self.ed.move_to(last, Position::Start(block));
            }
            self.ed.replace_uses(head, block);
            self.ed.move_block(block, Some(head));
            self.ed.take_name(block, head);
            self.pass_header(head, block);
            self.ed.erase_block(head);
        } else {
            while let Some(first) = self.ed.first_item(block) {
                self.ed.move_to(first, Position::End(head));
            }
            self.ed.rename_edges_from(head, block);
            if self.ed.name(head).is_none() {
                self.ed.take_name(head, block);
            }
            self.ed.erase_block(block);
        }
        Some(())
    }

    /// Whether a block has the `convergence.loop` that must be its first convergent call. Finding out takes time in
    /// proportion to the block, but only in a function that has such calls.
    fn holds_heart(&self, block: Block) -> bool {
        let is_heart = |inst| self.ed.intrinsic_of(inst) == Some(Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP);
        self.has_convergent_calls() && self.ed.insts(block).find(|&it| self.ed.is_convergent(it)).is_some_and(is_heart)
    }

    /// Where a block goes that holds only phis.
    fn forwarded_to(&self, block: Block) -> Option<Block> {
        self.jump_target(block).filter(|&next| next != block && self.ed.first_non_phi(block) == Some(self.end(block)))
    }

    /// Nested joins are bypassed from the far end, so that each edge moves once and not at each level.
    ///
    /// ```text
    /// a:     br i1 %c, label %empty, label %b   =>   a: br i1 %c, label %join, label %b
    /// empty: br label %join
    /// ```
    pub(super) fn bypass_chain(&mut self, block: Block) -> Option<()> {
        let mut next = self.forwarded_to(block)?;
        let mut chain = Vec::new();
        if self.ed.edge_count(block) > FEW_EDGES {
            self.chained.insert(block);
            while let Some(after) = self.forwarded_to(next).filter(|_| self.chained.insert(next)) {
                chain.push(std::mem::replace(&mut next, after));
            }
        }
        chain.into_iter().rev().chain([block]).filter_map(|link| self.bypass_empty_block(link)).reduce(|(), ()| ())
    }

    /// Sends the predecessors of a block that holds only phis straight to its successor.
    fn bypass_empty_block(&mut self, block: Block) -> Option<()> {
        let (jump, next) = (self.end(block), self.forwarded_to(block)?);
        require(block != self.ed.entry() && !self.ed.is_address_taken(block))?;
        let edges = self.ed.edge_count(block);
        // Lanes that meet in a latch would otherwise start the next round apart.
        let shapes_loop = edges > 1 && (self.is_header(block) || self.is_header(next));
        require(!shapes_loop || !self.settings.keeps_loops && !self.has_convergent_calls())?;
        let only_feeds_next =
            |phi| self.ed.users(phi).all(|user| self.ed.opcode(user) == Opcode::Phi) && self.is_local(phi, block);
        require(self.ed.phis(block).all(only_feeds_next))?;
        let phis = self.phis(next);
        let widens =
            |&&phi: &&Inst| self.ed.incoming_from(phi, block).is_some_and(|value| self.phi_of(block, value).is_none());
        require(edges.saturating_sub(1) * phis.iter().filter(widens).count() <= MAX_NEW_ARMS)?;

        let sources = distinct(self.ed.predecessors(block));
        // One terminator cannot carry the hints of two loops.
        require(!self.has_loop_hints(jump) || !sources.iter().any(|&from| self.has_loop_hints(self.end(from))))?;
        // A phi knows at once, where the edges of a wide switch into a wide join would have to be searched.
        let has_arm = |&from: &Block| phis.first().is_some_and(|&phi| self.ed.incoming_from(phi, from).is_some());
        let shared: Blocks = sources.iter().copied().filter(has_arm).collect();
        let clashes = |&from: &Block| phis.iter().any(|&phi| self.merged_arm(phi, block, from).is_none());
        // A single predecessor that needs the block keeps it for itself.
        let keeper = shared.iter().copied().find(clashes);
        require(keeper.is_none() || shared.len() == 1 && sources.len() > 1 && self.has_phis(block))?;
        require(keeper.is_none() || !self.is_header(block))?;

        for from in sources.into_iter().filter(|&from| Some(from) != keeper) {
            let values: SmallVec<[_; 8]> = phis.iter().filter_map(|&phi| self.merged_arm(phi, block, from)).collect();
            let count = self.ed.retarget(from, block, next);
            for (&phi, value) in phis.iter().zip(values) {
                if self.ed.incoming_from(phi, from).is_some_and(|old| old != value) {
                    self.set_arms(phi, from, value);
                }
                (0..count).for_each(|_| self.ed.add_incoming(phi, value, from));
            }
            self.inherit_loop_hints(self.end(from), block);
        }
        self.pass_header(block, next);
        if let Some(keeper) = keeper {
            self.phis(block).into_iter().for_each(|phi| self.ed.retain_incoming(phi, |_, from| from == keeper));
            self.ed.fold_trivial_phis(block);
        } else {
            self.ed.keep_arms(block, next, 0);
            self.keep_declares(block, next);
            self.ed.erase_block(block);
        }
        Some(())
    }

    /// The address of a variable holds on every path, unlike its value.
    fn keep_declares(&mut self, block: Block, next: Block) {
        let is_declare =
            |&item: &Inst| self.ed.record(item).is_some_and(|it| it.kind == truefold_ir::RecordKind::Declare);
        let is_fixed = |&item: &Inst| self.ed.operands(item).iter().all(|&value| self.phi_of(block, value).is_none());
        let kept: Insts = self.ed.items(block).filter(is_declare).filter(is_fixed).collect();
        if let Some(first) = self.ed.first_insertion_point(next) {
            kept.into_iter().for_each(|item| self.ed.move_to(item, Position::Before(first)));
        }
    }

    pub(super) fn phi_of(&self, block: Block, value: Value) -> Option<Inst> {
        self.ed.defined_by(value, Opcode::Phi).filter(|&phi| self.ed.parent(phi) == Some(block))
    }

    /// One value that serves a phi for the paths from `from` through `block`, and for any edge straight from there.
    fn merged_arm(&self, phi: Inst, block: Block, from: Block) -> Option<Value> {
        let value = self.ed.incoming_from(phi, block)?;
        let through = self.phi_of(block, value).map_or(Some(value), |inner| self.ed.incoming_from(inner, from))?;
        let direct = self.ed.incoming_from(phi, from).unwrap_or(through);
        let refines = |new, old| {
            new == old || self.ctx.is_poison(old) || self.ctx.is_undef(old) && can_replace_undef(self.ed, new)
        };
        [(through, direct), (direct, through)].into_iter().find(|&(new, old)| refines(new, old)).map(|(new, _)| new)
    }

    /// Sets the value of each arm that a phi has for a block.
    pub(super) fn set_arms(&mut self, phi: Inst, from: Block, value: Value) {
        self.ed.arms_from(phi, from).into_iter().for_each(|position| self.ed.set_operand(phi, position, value));
    }
}
