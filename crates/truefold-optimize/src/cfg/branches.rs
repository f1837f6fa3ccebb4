//! Two conditional branches that share a target become one.

use smallvec::SmallVec;
use truefold_ir::{Block, Detail, Flags, Inst, Opcode, Value};

use super::cost::{predictable_way, speculation_cost};
use super::edges::{Copies, distinct};
use super::{Cfg, require};

/// How many free instructions may be copied along with a condition.
const MAX_COPIED: usize = 16;
/// How many phis the shared target may have, if they need selects.
const MAX_SELECTS: usize = 3;

/// A branch in `from` that goes either to a block with another branch, or to a target of that one.
#[derive(Clone, Copy)]
struct Shortcut {
    from: Block,
    common: Block,
    /// Which way, 0 or 1, of the earlier and of the later branch leads to `common`.
    ways: [usize; 2],
}

impl Cfg<'_, '_> {
    fn shortcut(&self, from: Block, block: Block) -> Option<Shortcut> {
        let ((_, first_yes, first_no), (_, yes, no)) = (self.branch(from)?, self.branch(block)?);
        let (common, first_way) = if first_no == block { (first_yes, 0) } else { (first_no, 1) };
        let way = [yes, no].into_iter().position(|target| target == common)?;
        let is_proper = from != block && yes != block && no != block && yes != no;
        is_proper.then_some(Shortcut { from, common, ways: [first_way, way] })
    }

    /// Computes a block's cheap condition in a predecessor, which then decides for both.
    ///
    /// ```text
    ///    br i1 %a, label %b, label %out         %c = icmp eq i32 %x, 0
    /// b: %c = icmp eq i32 %x, 0            =>   %both = select i1 %a, i1 %c, i1 false
    ///    br i1 %c, label %in, label %out        br i1 %both, label %in, label %out
    /// ```
    pub(super) fn merge_into_earlier_branch(&mut self, block: Block) -> Option<()> {
        let condition = self.branch(block)?.0.as_inst().filter(|_| self.settings.speculates)?;
        let opcode = self.ed.opcode(condition);
        require(opcode.is_compare() || opcode.is_binary() || matches!(opcode, Opcode::Select | Opcode::Trunc))?;
        require(self.ed.parent(condition) == Some(block) && self.ed.has_one_use(condition))?;
        let is_worthwhile = |shortcut: &Shortcut| {
            predictable_way(self.ed, self.end(shortcut.from)) != Some(shortcut.ways[0])
                && self.phis_agree(shortcut.common, shortcut.from, block)
        };
        let mut shortcuts =
            self.ed.predecessors(block).filter_map(|from| self.shortcut(from, block)).filter(is_worthwhile);
        let shortcut = shortcuts.next()?;
        let sources = 1 + shortcuts.take(self.settings.bonus_insts.saturating_mul(2)).count();
        let (mut bonus, mut has_vectors) = (0, false);
        for (index, inst) in self.contents(block).enumerate() {
            let cost = speculation_cost(self.ed, inst).filter(|_| index < MAX_COPIED && self.is_local(inst, block))?;
            bonus += if cost == 0 || inst == condition { 0 } else { sources };
            has_vectors |= self.ed.operands(inst).iter().any(|&operand| self.ed.ty(operand).is_vector());
        }
        require(bonus <= self.settings.bonus_insts.saturating_mul(1 + usize::from(has_vectors)))?;

        require(self.may_go_around(block))?;

        let (branch, mut copies) = (self.end(shortcut.from), Copies::default());
        for copy in self.copy_contents(block, branch, &mut copies) {
            let location = self.ed.location(copy);
            self.ed.speculate(copy);
            if location == self.ed.location(branch) {
                self.ed.set_location(copy, location);
            }
        }
        self.join_branches(shortcut, block, &copies);
        Some(())
    }

    /// Merges a block that only branches into a predecessor. Phis that tell the two apart get selects.
    ///
    /// ```text
    ///      br i1 %a, label %b, label %out              %v = select i1 %a, i32 2, i32 1
    /// b:   br i1 %c, label %in, label %out   =>        br i1 (%a && %c), label %in, label %out
    /// out: phi i32 [1, %entry], [2, %b]           out: phi i32 [%v, %entry]
    /// ```
    pub(super) fn merge_bare_branch(&mut self, block: Block) -> Option<()> {
        require(self.is_bare(block))?;
        let is_worthwhile = |shortcut: &Shortcut| {
            predictable_way(self.ed, self.end(shortcut.from)) != Some(shortcut.ways[0])
                && self.ed.phis(shortcut.common).nth(MAX_SELECTS).is_none()
        };
        let shortcut = self.ed.predecessors(block).filter_map(|from| self.shortcut(from, block)).find(is_worthwhile)?;
        require(self.may_go_around(block))?;
        let Shortcut { from, common, ways } = shortcut;
        let branch = self.end(from);
        for phi in self.phis(common) {
            let (early, late) = (self.ed.incoming_from(phi, from)?, self.ed.incoming_from(phi, block)?);
            if early != late {
                let [yes, no] = if ways[0] == 0 { [early, late] } else { [late, early] };
                let value = self.select_like(branch, Flags::NONE, [self.ed.operand(branch, 0), yes, no]);
                self.set_arms(phi, from, value);
            }
        }
        self.join_branches(shortcut, block, &Copies::default());
        Some(())
    }

    fn join_branches(&mut self, Shortcut { from, ways, .. }: Shortcut, block: Block, copies: &Copies) {
        let (first, second) = (self.end(from), self.end(block));
        if ways[0] != ways[1] {
            self.invert(first);
        }
        let way = ways[1];
        let (early, late) = (self.ed.operand(first, 0), copies.of(self.ed.operand(second, 0)));
        let weights = self.joint_weights(first, second, way);
        // The later condition did not count where the earlier one decided, so its poison must not either.
        let condition = if self.is_poison_only_with(late, early) {
            let opcode = if way == 0 { Opcode::Or } else { Opcode::And };
            self.ed.before(first).named("or.cond").binary(opcode, Flags::NONE, early, late)
        } else {
            let decided = self.ctx.bool(way == 0).into();
            let [yes, no] = if way == 0 { [decided, late] } else { [late, decided] };
            self.select_like(first, Flags::NONE, [early, yes, no])
        };
        let operands = [condition, self.ed.operand(second, 1), self.ed.operand(second, 2)];
        let branch = self.rewire(from, Opcode::Br, &operands, block, copies);
        self.ed.set_weights(branch, &weights);
    }

    /// The weights of a branch that takes `way` if either of two does.
    fn joint_weights(&self, first: Inst, second: Inst, way: usize) -> SmallVec<[u64; 2]> {
        let weights = [first, second].map(|branch| self.ed.weights(branch));
        if weights.iter().all(Option::is_none) {
            return SmallVec::new();
        }
        let [early, late] = weights.map(|weights| weights.map_or([1, 1], |it| [it[way], it[1 - way]].map(u128::from)));
        let mut joint = [early[0] * (late[0] + late[1]) + early[1] * late[0], early[1] * late[1]];
        joint.rotate_left(way);
        let excess = 64u32.saturating_sub((joint[0] | joint[1]).leading_zeros());
        joint.into_iter().map(|weight| (weight >> excess) as u64).collect()
    }

    /// Makes a branch test the opposite, and go the same ways as before.
    fn invert(&mut self, branch: Inst) {
        let condition = self.ed.operand(branch, 0);
        let compare = condition.as_inst().filter(|&inst| self.ed.has_one_use(inst));
        if let Some((compare, predicate)) = compare.and_then(|inst| Some((inst, self.ed.op(inst).predicate()?))) {
            self.ed.salvage(compare);
            self.ed.set_op(compare, self.ed.op(compare).with_detail(Detail::Compare(predicate.inverse())));
        } else {
            let inverse = self.ed.before(branch).named("not").not(condition);
            self.ed.set_operand(branch, 0, inverse);
        }
        self.ed.swap_ways(branch);
    }

    /// Whether `other` is poison whenever `value` is, as far as a few steps show.
    fn is_poison_only_with(&self, value: Value, other: Value) -> bool {
        use truefold_analysis::{can_create_poison, propagates_poison};
        let ed = &*self.ed;
        let spreading = |value: Value| {
            let operands = move |inst| {
                ed.operands(inst).iter().enumerate().filter(move |&(at, _)| propagates_poison(ed, inst, at))
            };
            value.as_inst().into_iter().flat_map(operands).map(|(_, &operand)| operand)
        };
        let is_covered = |value| {
            truefold_analysis::evident::is_never_poison(ed, value)
                || value == other
                || spreading(other).any(|near| near == value || spreading(near).any(|far| far == value))
        };
        let by_operands = |value: Value, test: &dyn Fn(Value) -> bool| {
            let inst = value.as_inst().filter(|&inst| ed.opcode(inst).is_pure() && !can_create_poison(ed, inst, true));
            is_covered(value) || inst.is_some_and(|inst| ed.operands(inst).iter().all(|&operand| test(operand)))
        };
        by_operands(value, &|operand| by_operands(operand, &is_covered))
    }

    /// Two bare blocks that branch on one condition, the opposite ways, become a branch on an `xor`.
    ///
    /// ```text
    ///    br i1 %a, label %l, label %r               %x = xor i1 %a, %b
    /// l: br i1 %b, label %same, label %other   =>   br i1 %x, label %other, label %same
    /// r: br i1 %b, label %other, label %same
    /// ```
    pub(super) fn merge_mirrored_branches(&mut self, block: Block) -> Option<()> {
        let (outer, left, right) = self.branch(block)?;
        require(self.is_bare(left) && self.is_bare(right))?;
        let (inner, yes, no) = self.branch(left)?;
        require(self.branch(right)? == (inner, no, yes) && !self.has_phis(yes) && !self.has_phis(no))?;
        require(distinct([block, left, right, yes, no].into_iter()).len() == 5)?;
        require(self.may_go_around(left) && self.may_go_around(right))?;
        let branch = self.end(block);
        let weights = [block, left, right].map(|block| self.ed.weights(self.end(block)));
        let differ = self.ed.before(branch).xor(outer, inner);
        let merged = self.rewire(block, Opcode::Br, &[differ, no.into(), yes.into()], left, &Copies::default());
        if weights.iter().any(Option::is_some) {
            let [outer, left, right] = weights.map(|weights| weights.map_or([1, 1], |it| [it[0], it[1]]));
            let through =
                |a: usize, b: usize| outer[0].saturating_mul(left[a]).saturating_add(outer[1].saturating_mul(right[b]));
            self.ed.set_weights(merged, &[through(1, 0), through(0, 1)]);
        }
        Some(())
    }
}
