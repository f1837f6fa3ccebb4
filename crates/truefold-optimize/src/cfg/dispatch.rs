//! Terminators that compare one value with constants: a `switch`, or a branch on an equality. Neighbours that test
//! the same value decide each other, or merge into one switch.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use truefold_analysis::evident::is_never_undef;
use truefold_ir::{Block, Inst, Opcode, Predicate, Value};

use super::edges::{Copies, distinct};
use super::{Cfg, require};

/// A switch is not copied into several predecessors if its ways times their number exceed this.
const MAX_COPIED_WAYS: usize = 128;
/// A switch with more ways is costly to rebuild for each link of a chain.
const MANY_WAYS: usize = 32;

/// One way out of a [`Dispatch`].
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub target: Block,
    pub weight: u64,
}

pub(super) struct Dispatch {
    pub value: Value,
    pub cases: SmallVec<[(Value, Way); 4]>,
    pub default: Way,
    /// If not, each weight is one.
    pub is_weighted: bool,
}

impl Dispatch {
    /// One way in place of all the cases.
    pub fn together(&self, target: Block) -> Way {
        Way { target, weight: self.cases.iter().fold(0, |sum, (_, way)| sum.saturating_add(way.weight)) }
    }

    fn total_weight(&self) -> u64 {
        self.together(self.default.target).weight.saturating_add(self.default.weight)
    }
}

impl Cfg<'_, '_> {
    fn dispatched_value(&self, block: Block) -> Option<Value> {
        let end = self.end(block);
        if self.ed.opcode(end) == Opcode::Switch {
            return Some(self.ed.operand(end, 0));
        }
        let compare = self.ed.defined_by(self.ed.conditional_branch(end)?.0, Opcode::ICmp)?;
        let is_test =
            self.ed.op(compare).predicate()?.is_equality() && self.ctx.as_int(self.ed.operand(compare, 1)).is_some();
        (is_test && self.ed.has_one_use(compare)).then(|| self.ed.operand(compare, 0))
    }

    /// The value that a block tests, seen through a `freeze` that is there only for its switch.
    fn tested_value(&self, block: Block) -> Option<Value> {
        let value = self.dispatched_value(block)?;
        let is_own = |&freeze: &Inst| self.ed.has_one_use(freeze) && self.ends_in_switch(block);
        Some(
            self.ed.defined_by(value, Opcode::Freeze).filter(is_own).map_or(value, |freeze| self.ed.operand(freeze, 0)),
        )
    }

    pub(super) fn ends_in_switch(&self, block: Block) -> bool {
        self.ed.opcode(self.end(block)) == Opcode::Switch
    }

    /// What a switch may test in place of compares of `value`. Those are defined if they give one answer for
    /// whatever its `undef` bits are, but a switch on such bits never is.
    pub(super) fn fit_for_switch(&mut self, block: Block, value: Value) -> Value {
        let end = self.end(block);
        if is_never_undef(self.ed, value) { value } else { self.ed.before(end).freeze(value) }
    }

    pub(super) fn dispatch(&self, block: Block) -> Option<Dispatch> {
        let (value, end) = (self.dispatched_value(block)?, self.end(block));
        let weights = self.ed.weights(end);
        let way = |index: usize, target| Way { target, weight: weights.as_ref().map_or(1, |weights| weights[index]) };
        let (cases, default) = if let Some((condition, yes, no)) = self.ed.conditional_branch(end) {
            let compare = condition.as_inst()?;
            let mut ways = [way(0, yes), way(1, no)];
            ways.rotate_left(usize::from(self.ed.op(compare).predicate()? == Predicate::Ne));
            ([(self.ed.operand(compare, 1), ways[0])].into_iter().collect(), ways[1])
        } else {
            let cases = self.ed.cases(end).enumerate().map(|(index, (case, target))| (case, way(index + 1, target)));
            (cases.collect(), way(0, self.ed.operand(end, 1).as_block()?))
        };
        Some(Dispatch { value, cases, default, is_weighted: weights.is_some() })
    }

    /// Ends a block in a switch. Targets that are new to it are those of `via`.
    pub(super) fn set_dispatch(&mut self, block: Block, dispatch: &Dispatch, via: Block) -> Inst {
        let cases = dispatch.cases.iter().flat_map(|&(case, way)| [case, way.target.into()]);
        let operands: Vec<Value> = [dispatch.value, dispatch.default.target.into()].into_iter().chain(cases).collect();
        let switch = self.rewire(block, Opcode::Switch, &operands, via, &Copies::default());
        if dispatch.is_weighted {
            let ways = [dispatch.default].into_iter().chain(dispatch.cases.iter().map(|&(_, way)| way));
            self.ed.set_weights(switch, &ways.map(|way| way.weight).collect::<Vec<_>>());
        }
        switch
    }

    /// Drops the cases of a block's terminator that cannot happen.
    pub(super) fn retain_cases(
        &mut self,
        block: Block,
        mut is_possible: impl FnMut(Value, Block) -> bool,
    ) -> Option<()> {
        let mut dispatch = self.dispatch(block)?;
        let before = dispatch.cases.len();
        dispatch.cases.retain(|&mut (case, way)| is_possible(case, way.target));
        require(dispatch.cases.len() < before)?;
        if dispatch.cases.is_empty() {
            self.ed.jump_instead(block, dispatch.default.target);
        } else {
            self.set_dispatch(block, &dispatch, block);
        }
        Some(())
    }

    /// ```text
    ///    br i1 (%x == 1), label %one, label %b       =>   switch i32 %x, label %other [1: %one, 2: %two]
    /// b: br i1 (%x == 2), label %two, label %other
    /// ```
    pub(super) fn fold_dispatch(&mut self, block: Block) -> Option<()> {
        let value = self.tested_value(block)?;
        require(value.as_inst().is_none_or(|inst| self.ed.parent(inst) != Some(block)))?;
        let tests_same = |&from: &Block| from != block && self.tested_value(from) == Some(value);
        let from = self.ed.predecessors(block).find(tests_same)?;
        let is_only = self.ed.predecessors(block).all(|other| other == from);
        require(!self.grows_first(from, block, value))?;
        if is_only && self.decide_by(from, block).is_some() {
            return Some(());
        }
        require(self.only_dispatches(block, value) && self.may_go_around(block))?;
        let ways = self.way_count(block);
        require(ways <= 2 || is_only || ways * self.ed.edge_count(block) <= MAX_COPIED_WAYS)?;
        self.merge_dispatches(from, block)
    }

    fn way_count(&self, block: Block) -> usize {
        self.ed.operands(self.end(block)).len().div_ceil(2)
    }

    fn only_dispatches(&self, block: Block, value: Value) -> bool {
        let condition = self.ed.operand(self.end(block), 0);
        self.contents(block).all(|inst| condition == inst.into() && condition != value) && !self.goes_to(block, block)
    }

    /// Whether a link of a chain should take in the next one before it joins the long switch of `from`. So switches
    /// of like size merge, and each case moves only a few times.
    fn grows_first(&self, from: Block, block: Block, value: Value) -> bool {
        let is_link = |next: Block| {
            self.ed.single_predecessor(next).is_some()
                && self.tested_value(next) == Some(value)
                && self.only_dispatches(next, value)
        };
        self.way_count(from) > MANY_WAYS.max(2 * self.way_count(block)) && self.ed.successors(block).any(is_link)
    }

    /// Uses what the only predecessor has found out about the value.
    fn decide_by(&mut self, from: Block, block: Block) -> Option<()> {
        // The one case that leads here is found without reading the others.
        let case_edge = self.ed.uses(block).next().filter(|edge| edge.position > 2 && self.ed.has_one_use(block));
        if let Some(edge) = case_edge {
            return self.decide_as(block, self.ed.operand(edge.user, edge.position - 1));
        }
        let earlier = self.dispatch(from)?;
        let (here, elsewhere): (Vec<&(Value, Way)>, Vec<_>) =
            earlier.cases.iter().partition(|(_, way)| way.target == block);
        if earlier.default.target == block {
            let excluded: FxHashSet<Value> = elsewhere.iter().map(|(case, _)| *case).collect();
            return self.retain_cases(block, |case, _| !excluded.contains(&case));
        }
        let &[&(known, _)] = &here[..] else { return None };
        self.decide_as(block, known)
    }

    fn decide_as(&mut self, block: Block, known: Value) -> Option<()> {
        let later = self.dispatch(block)?;
        let way = later.cases.iter().find(|(case, _)| *case == known).map_or(later.default, |&(_, way)| way);
        self.ed.jump_instead(block, way.target);
        Some(())
    }

    /// Makes `from` go straight to where `block` would send it.
    fn merge_dispatches(&mut self, from: Block, block: Block) -> Option<()> {
        let own = distinct(self.ed.successors(from));
        for target in distinct(self.ed.successors(block)) {
            let is_shared = own.binary_search_by_key(&target.index(), |block| block.index()).is_ok();
            if is_shared && !self.phis_agree(target, from, block) {
                self.split_edges(block, target, "switch.edge");
            }
        }
        let (mut merged, later) = (self.dispatch(from)?, self.dispatch(block)?);
        let ways: FxHashMap<Value, Way> = later.cases.iter().copied().collect();
        for (case, way) in merged.cases.iter_mut().filter(|(_, way)| way.target == block) {
            way.target = ways.get(case).unwrap_or(&later.default).target;
        }
        merged.is_weighted |= later.is_weighted;
        // A value with `undef` bits equals no case, so it used to reach a switch in the default's block.
        let was_switched_on = self.ends_in_switch(from)
            || merged.default.target == block && later.value == merged.value && self.ends_in_switch(block);
        if merged.default.target == block {
            let decided: FxHashSet<Value> = merged.cases.iter().map(|&(case, _)| case).collect();
            let mut rest = later;
            rest.cases.retain(|(case, _)| !decided.contains(case));
            let (total, share) = (rest.total_weight(), merged.default.weight);
            let scaled = |way: Way, factor: u64| Way { weight: way.weight.saturating_mul(factor), ..way };
            merged.cases.iter_mut().for_each(|(_, way)| *way = scaled(*way, total));
            merged.cases.extend(rest.cases.iter().map(|&(case, way)| (case, scaled(way, share))));
            merged.default = scaled(rest.default, share);
        }
        let is_one_test = merged.cases.len() == 1;
        if !was_switched_on && !is_one_test {
            merged.value = self.fit_for_switch(from, merged.value);
        }
        self.set_dispatch(from, &merged, block);
        if is_one_test {
            self.trim_switch(from);
        }
        Some(())
    }

    /// A block after a switch that only compares the value again, for a phi, becomes a case of the switch.
    ///
    /// ```text
    ///       switch i32 %x, label %rest [1: %join]              switch i32 %x, label %rest [1: %join, 2: %two]
    /// rest: %c = icmp eq i32 %x, 2                  =>   join: phi i1 [true, %entry], [true, %two], [false, %rest]
    /// join: phi i1 [true, %entry], [%c, %rest]
    /// ```
    pub(super) fn compare_after_switch(&mut self, block: Block) -> Option<()> {
        let compare = self.contents(block).next().filter(|&first| self.ed.opcode(first) == Opcode::ICmp)?;
        let from = self.ed.single_predecessor(block).filter(|&from| self.ends_in_switch(from))?;
        let predicate = self.ed.op(compare).predicate().filter(|predicate| predicate.is_equality())?;
        let (value, constant) = (self.ed.operand(compare, 0), self.ed.operand(compare, 1));
        require(self.contents(block).nth(1).is_none() && self.ctx.as_int(constant).is_some())?;
        require(self.tested_value(from) == Some(value))?;
        let mut dispatch = self.dispatch(from)?;
        let result = |is_equal: bool| Value::from(self.ctx.bool(is_equal == (predicate == Predicate::Eq)));
        let (equal, unequal) = (result(true), result(false));
        let case = dispatch.cases.iter().find(|(case, _)| *case == constant);
        if dispatch.default.target != block || case.is_some() {
            let is_equal = case.is_some_and(|(_, way)| way.target == block);
            self.ed.replace(compare, if is_equal { equal } else { unequal });
            return Some(());
        }
        let next = self.jump_target(block)?;
        let phi = self.phi_of(next, self.ed.single_user(compare)?.into()).filter(|_| self.ed.has_one_use(compare))?;
        self.ed.replace(compare, unequal);
        let edge = self.ed.add_block("switch.edge", Some(block));
        let location = self.ed.location(self.end(from));
        let jump = self.ed.builder(truefold_ir::Position::End(edge), location).jump(next);
        self.inherit_loop_hints(jump, block);
        self.ed.copy_edge(edge, next, block);
        self.set_arms(phi, edge, equal);
        dispatch.default.weight = dispatch.default.weight.div_ceil(2);
        dispatch.cases.push((constant, Way { target: edge, ..dispatch.default }));
        self.set_dispatch(from, &dispatch, from);
        Some(())
    }
}
