//! Switches that have needless cases, or need not be switches.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::Facts;
use truefold_ir::{Block, Change, Inst, Int, Intrinsic, MdKind, Opcode, Predicate, Value};

use super::dispatch::{Dispatch, Way};
use super::edges::{Blocks, Copies, distinct};
use super::{Cfg, require};

/// A switch with more cases is not turned into selects.
const MAX_SELECT_CASES: usize = 16;

impl Cfg<'_, '_> {
    /// Drops cases that go where the default does, and makes a branch of a switch with one case.
    pub(super) fn trim_switch(&mut self, block: Block) -> Option<()> {
        let switch = self.end(block);
        let default = self.ed.operand(switch, 1).as_block()?;
        let (_, first) = self.ed.cases(switch).next()?;
        let targets = || self.ed.cases(switch).map(|(_, target)| target);
        if self.is_dead_end(default) && targets().all(|target| target == first) {
            self.ed.jump_instead(block, first);
            return Some(());
        }
        require(targets().len() == 1 || targets().any(|target| target == default))?;
        let mut dispatch = self.dispatch(block)?;
        let same = dispatch.cases.iter().filter(|(_, way)| way.target == default);
        dispatch.default.weight = same.fold(dispatch.default.weight, |sum, (_, way)| sum.saturating_add(way.weight));
        dispatch.cases.retain(|(_, way)| way.target != default);
        if let [(case, way)] = dispatch.cases[..] {
            let condition = self.ed.before(switch).named("cond").icmp(Predicate::Eq, dispatch.value, case);
            let branch = self.branch_instead(block, condition, [way, dispatch.default], dispatch.is_weighted);
            self.copy_attachment(branch, switch, MdKind::MAKE_IMPLICIT);
        } else {
            self.set_dispatch(block, &dispatch, block);
        }
        Some(())
    }

    pub(super) fn branch_instead(
        &mut self,
        block: Block,
        condition: Value,
        [yes, no]: [Way; 2],
        is_weighted: bool,
    ) -> Inst {
        let operands = [condition, yes.target.into(), no.target.into()];
        let branch = self.rewire(block, Opcode::Br, &operands, block, &Copies::default());
        if is_weighted {
            self.ed.set_weights(branch, &[yes.weight, no.weight]);
        }
        branch
    }

    /// Drops the cases and defaults that known bits rule out, in all switches or in those that have changed from some
    /// place in the log on. This only removes edges, so the facts stay true.
    pub(super) fn drop_impossible_cases(&mut self, since: Option<usize>) {
        let changed = |change: &Change| match *change {
            Change::Inserted(inst) | Change::Modified(inst) if self.ed.opcode(inst) == Opcode::Switch => {
                self.ed.parent(inst)
            }
            _ => None,
        };
        let switches = match since {
            Some(since) => distinct(self.ed.changes()[since..].iter().filter_map(changed)),
            None => self.ed.blocks().filter(|&block| self.ends_in_switch(block)).collect(),
        };
        if switches.is_empty() {
            return;
        }
        let mut facts = Facts::new(self.ed);
        let known = |&block: &Block| {
            let switch = self.end(block);
            let known = facts.known(self.ed, self.ed.operand(switch, 0), switch)?;
            // With nothing known, the cases can only leave the default unused by being nearly all values.
            let is_nearly_full = known.width() < usize::BITS && (self.ed.cases(switch).len() + 1) >> known.width() > 0;
            (is_nearly_full || !known.is_any()).then_some((block, known))
        };
        let ctx = self.ctx;
        for (block, known) in switches.iter().filter_map(known).collect::<Vec<_>>() {
            let is_possible = |case, _| ctx.as_int(case).and_then(Int::to_u128).is_none_or(|case| known.contains(case));
            self.retain_cases(block, is_possible);
            let unknown_bits = (known.possible_ones() & !known.ones()).count_ones();
            let count = 1u128
                .checked_shl(unknown_bits)
                .unwrap_or(u128::MAX)
                .min((known.umax() - known.umin()).saturating_add(1));
            let is_switch = self.ends_in_switch(block);
            let Some(mut dispatch) =
                self.dispatch(block).filter(|it| is_switch && !self.is_dead_end(it.default.target))
            else {
                continue;
            };
            let cases = dispatch.cases.len() as u128;
            if cases + 1 == count
                && ctx.is_legal_int(known.width().next_power_of_two().max(8))
                && unknown_bits > 1
                && count == 1 << unknown_bits.min(127)
            {
                // Over all the values, each unknown bit is set an even number of times.
                let values = dispatch.cases.iter().filter_map(|&(case, _)| ctx.as_int(case));
                let missing = values.fold(Int::zero(known.width()), |sum, case| &sum ^ case);
                dispatch.cases.push((ctx.int(self.ed.ty(dispatch.value), missing).into(), dispatch.default));
            } else if cases != count {
                continue;
            }
            dispatch.default =
                Way { target: self.add_dead_end("default.unreachable", dispatch.default.target), weight: 0 };
            self.set_dispatch(block, &dispatch, block);
        }
    }

    /// A `switch` on a select of two constants is a branch.
    ///
    /// ```text
    /// switch i32 (select %c, 1, 2), label %d [1: %a, 2: %b]   =>   br i1 %c, label %a, label %b
    /// ```
    pub(super) fn branch_for_selected_target(&mut self, block: Block) -> Option<()> {
        let select = self.ed.defined_by(self.ed.operand(self.end(block), 0), Opcode::Select)?;
        let dispatch = self.dispatch(block)?;
        let way = |value: Value| self.ctx.as_int(value).map(|_| way_of(&dispatch, value));
        let ways = [way(self.ed.operand(select, 1))?, way(self.ed.operand(select, 2))?];
        if ways[0].target == ways[1].target {
            self.ed.jump_instead(block, ways[0].target);
        } else {
            self.branch_instead(block, self.ed.operand(select, 0), ways, dispatch.is_weighted);
        }
        Some(())
    }

    /// A switch on `scmp` or `ucmp` that tells only one outcome from the others is a compare.
    ///
    /// ```text
    /// switch i8 (scmp %x, %y), label %no [-1: %yes]   =>   br i1 (icmp slt %x, %y), label %yes, label %no
    /// ```
    pub(super) fn branch_for_three_way_compare(&mut self, block: Block) -> Option<()> {
        let call = self.ed.operand(self.end(block), 0).as_inst().filter(|&call| self.ed.has_one_use(call))?;
        let intrinsic = self.ed.intrinsic_of(call).filter(|&it| it == Intrinsic::SCMP || it == Intrinsic::UCMP)?;
        let dispatch = self.dispatch(block)?;
        let ways = [-1, 0, 1].map(|outcome| way_of(&dispatch, self.ctx.small_int(self.ed.ty(call), outcome).into()));
        let odd = (0..3).find(|&odd| ways[(odd + 1) % 3].target == ways[(odd + 2) % 3].target)?;
        let (one, mut rest) = (ways[odd], ways[(odd + 1) % 3]);
        require(one.target != rest.target)?;
        let all = dispatch.cases.iter().map(|&(_, way)| way).chain([dispatch.default]);
        rest.weight = all.filter(|way| way.target == rest.target).fold(0, |sum, way| sum.saturating_add(way.weight));
        let predicate =
            [Predicate::Ult, Predicate::Eq, Predicate::Ugt][odd].with_signedness(intrinsic == Intrinsic::SCMP);
        let (left, right, switch) = (self.ed.operand(call, 1), self.ed.operand(call, 2), self.end(block));
        let condition = self.ed.before(switch).icmp(predicate, left, right);
        self.branch_instead(block, condition, [one, rest], dispatch.is_weighted);
        Some(())
    }

    /// A switch whose cases are one run of values with one target is a compare.
    ///
    /// ```text
    /// switch i32 %x, label %no [3: %a, 4: %a, 5: %a]   =>   br i1 (icmp ult (%x - 3), 3), label %a, label %no
    /// ```
    pub(super) fn compare_for_range(&mut self, block: Block) -> Option<()> {
        let dispatch = self.dispatch(block)?;
        let inside = dispatch.together(dispatch.cases.first()?.1.target);
        require(dispatch.cases.iter().all(|(_, way)| way.target == inside.target))?;
        let mut values: Vec<&Int> = dispatch.cases.iter().filter_map(|&(case, _)| self.ctx.as_int(case)).collect();
        values.sort_unstable_by(|a, b| a.cmp_unsigned(b));
        let (first, span) = (values[0], values[values.len() - 1] - values[0]);
        require(span.to_u64() == Some(values.len() as u64 - 1) && !span.is_all_ones())?;
        let (ctx, ty, switch) = (self.ctx, self.ed.ty(dispatch.value), self.end(block));
        let mut builder = self.ed.before(switch);
        let offset = if first.is_zero() { dispatch.value } else { builder.add(dispatch.value, ctx.int(ty, -first)) };
        let condition = builder.named("switch").icmp(Predicate::Ult, offset, ctx.small_int(ty, values.len() as i64));
        self.branch_instead(block, condition, [inside, dispatch.default], dispatch.is_weighted);
        Some(())
    }

    /// A switch that only picks one of two or three constants for a phi becomes selects.
    ///
    /// ```text
    ///       switch i32 %x, label %other [1: %join, 2: %two]   =>   select (%x == 1), 7, (select (%x == 2), 8, 9)
    /// join: phi i32 [7, %entry], [8, %two], [9, %other]
    /// ```
    pub(super) fn select_for_switch(&mut self, block: Block) -> Option<()> {
        let switch = self.end(block);
        let (_, first) = self.ed.cases(switch).next().filter(|_| self.ed.cases(switch).len() <= MAX_SELECT_CASES)?;
        let through = |target| self.is_bare(target).then(|| self.jump_target(target))?;
        let join = through(first).unwrap_or(first);
        let &[phi] = &self.phis(join)[..] else { return None };
        let result = |target| {
            let from =
                if target == join { block } else { through(target).filter(|&next| next == join).map(|_| target)? };
            self.ed.incoming_from(phi, from).filter(|value| value.is_const())
        };
        result(first)?;
        let dispatch = self.dispatch(block)?;
        let mut groups: SmallVec<[(Value, SmallVec<[Value; 4]>); 2]> = SmallVec::new();
        for &(case, way) in &dispatch.cases {
            let value = result(way.target)?;
            match groups.iter_mut().find(|(other, _)| *other == value) {
                Some((_, cases)) => cases.push(case),
                None => groups.push((value, [case].into_iter().collect())),
            }
        }
        let otherwise = result(dispatch.default.target);
        require(otherwise.is_some() || self.is_dead_end(dispatch.default.target))?;
        let value = match (&groups[..], otherwise) {
            ([(a, first), (b, second)], _) if first.len() == 1 && second.len() == 1 => {
                let mut builder = self.ed.before(switch);
                let mut pick = |case: Value, yes: Value, no: Value| {
                    let is_case = builder.named("switch.selectcmp").icmp(Predicate::Eq, dispatch.value, case);
                    builder.named("switch.select").select(is_case, yes, no)
                };
                let rest = otherwise.map_or(*b, |otherwise| pick(second[0], *b, otherwise));
                pick(first[0], *a, rest)
            }
            ([(value, cases)], Some(otherwise)) => {
                let is_case = self.test_membership(switch, dispatch.value, cases)?;
                self.ed.before(switch).select(is_case, *value, otherwise)
            }
            _ => return None,
        };
        if !self.goes_to(block, join) {
            self.ed.add_incoming(phi, value, block);
        }
        self.set_arms(phi, block, value);
        self.ed.jump_instead(block, join);
        Some(())
    }

    /// Whether a value is one of some constants, if one or two compares can tell.
    fn test_membership(&mut self, at: Inst, value: Value, cases: &[Value]) -> Option<Value> {
        let (ctx, ty) = (self.ctx, self.ed.ty(value));
        let numbers = || cases.iter().filter_map(|&case| ctx.as_int(case));
        let least = numbers().min_by(|a, b| a.cmp_signed(b))?;
        let fills = |bits: &Int| 1usize.checked_shl(bits.count_ones()) == Some(cases.len());
        let varying = numbers().fold(Int::zero(least.width()), |bits, case| &bits | &(case ^ least));
        let distances = numbers().fold(Int::zero(least.width()), |bits, case| &bits | &(case - least));
        let mut builder = self.ed.before(at);
        if fills(&varying) {
            let fixed = builder.and(value, ctx.int(ty, !&varying));
            Some(builder.icmp(Predicate::Eq, fixed, ctx.int(ty, least & &!&varying)))
        } else if fills(&distances) {
            let distance = builder.sub(value, ctx.int(ty, least.clone()));
            let rest = builder.named("switch.and").and(distance, ctx.int(ty, !&distances));
            Some(builder.named("switch.selectcmp").icmp(Predicate::Eq, rest, ctx.zero(ty)))
        } else if let &[first, second] = cases {
            let [first, second] = [first, second].map(|case| builder.icmp(Predicate::Eq, value, case));
            Some(builder.named("switch.selectcmp").or(first, second))
        } else {
            None
        }
    }

    /// Of the empty targets of a switch that give the same values to the same block, one is enough.
    pub(super) fn merge_equal_arms(&mut self, block: Block) -> Option<()> {
        let is_arm = |&arm: &Block| self.is_bare(arm) && self.jump_target(arm).is_some() && arm != block;
        let mut targets: Blocks = self.ed.successors(block).collect();
        targets.sort_unstable_by_key(|target| target.index());
        let own = targets.chunk_by(|a, b| a == b).filter(|edges| edges.len() == self.ed.edge_count(edges[0]));
        let arms: Blocks = own.map(|edges| edges[0]).filter(is_arm).collect();
        require(arms.len() > 1)?;
        let mut given: FxHashMap<Block, SmallVec<[Value; 4]>> = FxHashMap::default();
        given.extend(arms.iter().filter_map(|&arm| Some((arm, [self.jump_target(arm)?.into()].into_iter().collect()))));
        for join in distinct(arms.iter().filter_map(|&arm| self.jump_target(arm))) {
            for (value, from) in self.ed.phis(join).flat_map(|phi| self.ed.incoming(phi)) {
                given.entry(from).and_modify(|values| values.push(value));
            }
        }
        let (switch, before) = (self.end(block), self.ed.changes().len());
        let mut firsts = FxHashMap::default();
        for position in (1..self.ed.operands(switch).len()).step_by(2) {
            let arm = self.ed.operand(switch, position);
            if let Some(values) = arm.as_block().and_then(|arm| given.get(&arm)) {
                self.ed.set_operand(switch, position, *firsts.entry(values).or_insert(arm));
            }
        }
        require(self.ed.changes().len() != before)
    }
}

fn way_of(dispatch: &Dispatch, constant: Value) -> Way {
    dispatch.cases.iter().find(|&&(case, _)| case == constant).map_or(dispatch.default, |&(_, way)| way)
}
