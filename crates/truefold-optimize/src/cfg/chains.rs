//! A branch on a chain of compares of one value with constants becomes a switch.

use smallvec::{SmallVec, smallvec};
use truefold_analysis::Range;
use truefold_analysis::evident::is_never_poison;
use truefold_ir::{Block, Editor, Int, Opcode, Position, Value, pattern};

use super::dispatch::{Dispatch, Way};
use super::{Cfg, require};

/// How many values one compare may stand for, and how many parts a chain may have.
const MAX_SPAN: u64 = 8;
const MAX_PARTS: usize = 1024;

type Members = SmallVec<[Int; 8]>;

/// The tested value, and the few constants for which a compare gives `truth`.
fn members(editor: &Editor<'_>, condition: Value, truth: bool) -> Option<(Value, Members)> {
    let compare = editor.defined_by(condition, Opcode::ICmp)?;
    let predicate = editor.op(compare).predicate().map(|it| if truth { it } else { it.inverse() })?;
    let (mut value, bound) = (editor.operand(compare, 0), editor.ctx.as_int(editor.operand(compare, 1))?);
    let with_constant = |opcode| editor.matches(value, pattern::binary(opcode, pattern::any, pattern::int));
    if predicate == truefold_ir::Predicate::Eq {
        // A compare that ignores one bit stands for two values.
        let cleared = with_constant(Opcode::And).map(|(inner, mask)| (inner, !mask, false));
        let ignored = cleared.or_else(|| with_constant(Opcode::Or).map(|(inner, bit)| (inner, bit.clone(), true)));
        let fits = |(_, bit, is_set): &(Value, Int, bool)| bit.is_power_of_two() && bit.is_subset_of(bound) == *is_set;
        return Some(match ignored.filter(fits) {
            Some((inner, bit, _)) => (inner, smallvec![bound.clone(), bound ^ &bit]),
            None => (value, smallvec![bound.clone()]),
        });
    }
    let mut range = Range::satisfying(predicate.into(), bound);
    if let Some((inner, offset)) = with_constant(Opcode::Add) {
        (value, range) = (inner, range.shifted(&-offset));
    }
    let Range::Run(start, end) = range else { return None };
    let count = (&end - &start).to_u64().filter(|&count| count <= MAX_SPAN)?;
    Some((value, (0..count).map(|step| &start + &Int::new(start.width(), step)).collect()))
}

impl Cfg<'_, '_> {
    /// ```text
    /// br i1 (%x == 1 || %x == 7), label %yes, label %no   =>   switch i32 %x, label %no [1: %yes, 7: %yes]
    /// ```
    pub(super) fn switch_for_compares(&mut self, block: Block) -> Option<()> {
        let (branch, (condition, yes, no)) = (self.end(block), self.branch(block)?);
        let ed = &*self.ed;
        let parts = |value, is_or| ed.matches(value, pattern::logical(if is_or { Opcode::Or } else { Opcode::And }));
        let is_or = [true, false].into_iter().find(|&is_or| parts(condition, is_or).is_some())?;
        let mut pending: SmallVec<[Value; 8]> = smallvec![condition];
        let (mut tested, mut constants, mut compares, mut extra) = (None, Members::new(), 0, None);
        for step in 0.. {
            let Some(part) = pending.pop() else { break };
            require(step < MAX_PARTS)?;
            if let Some((first, second)) = parts(part, is_or) {
                pending.extend([second, first]);
            } else if let Some((value, more)) = members(ed, part, is_or).filter(|it| tested.is_none_or(|v| v == it.0)) {
                (tested, compares) = (Some(value), compares + 1);
                constants.extend(more);
            } else {
                require(extra.replace(part).is_none())?;
            }
        }
        constants.sort_unstable_by(Int::cmp_unsigned);
        constants.dedup();
        let value = tested.filter(|_| compares > 1 && (extra.is_none() || constants.len() > 1))?;
        require(extra.is_none() || !ed.policy().tracks_uninitialized())?;

        let (matched, unmatched) = if is_or { (yes, no) } else { (no, yes) };
        let weights = ed.weights(branch).filter(|_| extra.is_none());
        let weight = |way: bool| weights.as_ref().map_or(1, |weights| weights[usize::from(!way)]);
        let ty = ed.ty(value);
        let way = Way { target: matched, weight: weight(is_or) / constants.len() as u64 };
        let cases = constants.into_iter().rev().map(|constant| (self.ctx.int(ty, constant).into(), way)).collect();
        let default = Way { target: unmatched, weight: weight(!is_or) };
        let dispatch = Dispatch { value, cases, default, is_weighted: weights.is_some() };
        let home = extra.map_or(block, |extra| self.test_first(block, extra, is_or, matched));
        self.set_dispatch(home, &dispatch, home);
        if self.compare_for_range(home).is_none() {
            let (switch, tested) = (self.end(home), self.fit_for_switch(home, value));
            self.ed.set_operand(switch, 0, tested);
        }
        Some(())
    }

    /// Splits a block before its branch, and leaves early for `target` if `condition` is `truth`.
    fn test_first(&mut self, block: Block, condition: Value, truth: bool, target: Block) -> Block {
        let branch = self.end(block);
        let rest = self.ed.split_block(branch, "switch.early.test");
        let (is_safe, location) =
            (is_never_poison(self.ed, condition) && !condition.is_const(), self.ed.location(branch));
        let mut builder = self.ed.builder(Position::End(block), location);
        // The chain may not have reached this part, and so may have hidden its poison.
        let condition = if is_safe { condition } else { builder.freeze(condition) };
        let (yes, no) = if truth { (target, rest) } else { (rest, target) };
        builder.branch(condition, yes, no);
        self.ed.copy_edge(block, target, rest);
        rest
    }
}
