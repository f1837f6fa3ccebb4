//! Stores, calls and all else that the rest of the program sees. Both sides must do the same, with refined operands.

use truefold_ir::{Align, AttrKind, Attrs, Inst, Intrinsic, Opcode, TailKind, require};

use super::attributes::{self, Demand, bytes_accessed};
use super::facts::{Claim, Point};
use super::graph::{Constraint, Id, Ids};
use super::memory::{Change, State};
use super::values::starting_dead;
use super::{Proof, SOURCE, TARGET, frame, metadata};
use crate::machine::Code;
use crate::validate::Digest;

/// An instruction of the source.
#[derive(Clone)]
pub struct Effect {
    pub inst: Inst,
    /// Under their attributes.
    pub operands: Ids,
    /// What it gives, and that under its attributes and metadata.
    pub answer: Id,
    pub result: Id,
    /// The memory before it and after it.
    pub states: [State; 2],
    /// The facts of all that the source is sure to do, once it is about to do this.
    pub horizon: Point,
    /// The facts once it has given its result.
    pub after: Point,
    /// Whether the source is then sure to reach `unreachable`.
    pub is_doomed: bool,
    /// Whether nothing sees it, so that the target may do without.
    pub is_optional: bool,
    /// Whether it is a copy or a fill whose length has been shown not to be zero.
    pub has_bytes: bool,
}

/// The attributes of a call and of its callee, on an argument or else on the result.
fn attributes_at(Code { ctx, body }: Code<'_>, call: Inst, position: Option<usize>) -> [&Attrs; 2] {
    body.call_attrs(ctx, call).map(|list| position.map_or(ctx.result_attrs(list), |at| ctx.param_attrs(list, at)))
}

fn is_optional(Code { ctx, body }: Code<'_>, inst: Inst) -> bool {
    body.intrinsic(ctx, inst) == Some(Intrinsic::ASSUME)
        || body.opcode(inst) == Opcode::Call
            && !body.has_side_effects(ctx, inst)
            && !body.call_has(ctx, inst, AttrKind::Convergent)
            && !body.call_has(ctx, inst, AttrKind::NoReturn)
            && body.bundles(ctx, inst).next().is_none()
}

impl Proof<'_> {
    pub(super) fn note_effect(&mut self, inst: Inst, mut point: Point, state: State) -> Option<Effect> {
        use Opcode::*;
        let code @ Code { ctx, body } = self.codes[SOURCE];
        let (op, mut operands) = (body.op(inst), self.operands(SOURCE, inst)?);
        let (is_optional, mut change) = (is_optional(code, inst), Change::Unknown);
        match op.opcode {
            Call | Invoke => {
                for position in 0..body.arguments(inst).len() {
                    let demand = Demand::of_bytes(bytes_accessed(code, inst, position));
                    let sets = attributes_at(code, inst, Some(position));
                    operands[1 + position] = self.pass(&mut point, operands[1 + position], &sets, demand);
                }
                if body.intrinsic(ctx, inst) == Some(Intrinsic::ASSUME) {
                    self.note(&mut point, Claim::Is(operands[1], 1));
                }
            }
            Store if op.access()?.is_plain() => {
                self.note_access(&mut point, inst, body.type_of(ctx, body.operand(inst, 0)))?;
                change = Change::Stored { before: state, store: inst, address: operands[1], value: operands[0] };
            }
            Ret | Br | Switch if operands.is_empty() => {}
            Ret => {
                operands[0] = self.pass(&mut point, operands[0], &[ctx.result_attrs(code.attrs())], Demand::default())
            }
            Br | Switch => self.note(&mut point, Claim::Defined(operands[0])),
            IndirectBr | Resume | Unreachable | LandingPad => {}
            Alloca | Load | Store | Fence | CmpXchg | AtomicRmw | VaArg => {}
            _ => return None,
        }
        let is_silent = is_optional || matches!(op.opcode, Br | Switch | IndirectBr);
        let states = [state, if is_silent { state } else { self.memory.add(change) }];
        let (horizon, answer) = (point, self.unknown(SOURCE, inst));
        let result = self.pass(&mut point, answer, &attributes_at(code, inst, None), Demand::default());
        let result = self.annotated(&mut point, inst, result);
        Some(Effect {
            inst,
            operands,
            answer,
            result,
            states,
            horizon,
            after: point,
            is_doomed: false,
            is_optional,
            has_bytes: false,
        })
    }

    /// Shows that an instruction of the target does what one of the source does, and gives its result.
    pub(super) fn match_effect(&mut self, effect: &Effect, inst: Inst) -> Option<Id> {
        let [before, after] = self.codes;
        let (old, new) = (before.body.op(effect.inst), after.body.op(inst));
        require(self.shape(SOURCE, effect.inst) == self.shape(TARGET, inst) && old.flags.contains(new.flags))?;
        let with_bytes = self.with_bytes(effect, inst);
        let effect = with_bytes.as_ref().unwrap_or(effect);
        let (mut operands, mut result) = (self.operands(TARGET, inst)?, effect.answer);
        require(operands.len() == effect.operands.len())?;
        match new.opcode {
            Opcode::Call | Opcode::Invoke => {
                self.match_callee(effect, inst, operands[0])?;
                for position in 0..after.body.arguments(inst).len() {
                    operands[1 + position] = self.match_value(effect, inst, Some(position), operands[1 + position])?;
                }
                result = self.match_value(effect, inst, None, result)?;
            }
            Opcode::Alloca => {
                require(
                    starting_dead(before).contains(&effect.inst.into()) || !starting_dead(after).contains(&inst.into()),
                )?;
            }
            Opcode::Store => operands[1] = self.realigned(effect.inst, inst, operands[1]),
            Opcode::Ret if let [value] = &mut operands[..] => {
                *value = self.graph.constrained(*value, attributes::constraints(after.ctx.result_attrs(after.attrs())));
            }
            _ => {}
        }
        require(self.keeps_metadata(effect.inst, inst))?;
        require(effect.operands.iter().zip(operands).all(|(&old, new)| self.refines(old, new, effect.horizon)))?;
        let result = self.graph.constrained(result, metadata::constraints(after, inst));
        require(self.refines(effect.result, result, effect.after))?;
        Some(result)
    }

    /// A copy or a fill whose length is not zero accesses a byte. That is shown only if the target claims it.
    fn with_bytes(&mut self, effect: &Effect, inst: Inst) -> Option<Effect> {
        use Intrinsic as I;
        let [before @ Code { ctx, body }, after] = self.codes;
        require(matches!(body.intrinsic(ctx, effect.inst)?, I::MEMCPY | I::MEMMOVE | I::MEMSET))?;
        let &[_, _, length, volatile] = body.arguments(effect.inst) else { return None };
        let claims_more = |at| {
            let [old, new] = [(before, effect.inst), (after, inst)].map(|it| attributes_at(it.0, it.1, Some(at))[0]);
            new.dereferenceable() > old.dereferenceable()
        };
        require(!length.is_const() && ctx.is_zero(volatile) && (0..2).any(claims_more))?;
        // A length that is poison is undefined behaviour.
        let non_zero = self.graph.constrained(effect.operands[3], [Constraint::NonZero]);
        require(self.holds(Claim::Refines(effect.operands[3], non_zero), effect.horizon))?;
        let mut sharper = Effect { has_bytes: true, ..effect.clone() };
        for &pointer in effect.operands[1..3].iter().filter(|&&it| self.graph[it].sort.ty.is_ptr()).collect::<Vec<_>>()
        {
            self.note(&mut sharper.horizon, Claim::Accessible(pointer, 1, Align::ONE));
        }
        Some(sharper)
    }

    /// The address of an access of the target, which is poison unless it has any alignment that the source's lacks.
    pub(super) fn realigned(&mut self, old: Inst, new: Inst, address: Id) -> Id {
        let [old, new] = [(SOURCE, old), (TARGET, new)].map(|(side, it)| self.codes[side].body.op(it).access());
        let raised = new.map(|it| it.align).filter(|&align| old.is_none_or(|old| old.align < align));
        self.graph.constrained(address, raised.map(Constraint::Aligned))
    }

    /// Shows that a call of the target has the source's callee, and says no more of its behaviour.
    fn match_callee(&mut self, effect: &Effect, inst: Inst, callee: Id) -> Option<()> {
        let ([before, after], [source, target]) = (self.codes, &self.versions.units);
        let (old, new) = (before.body.op(effect.inst).call()?, after.body.op(inst).call()?);
        let reaches_frame = || self.reaching_frame.get_or_init(|| frame::reaching_frame(after)).contains(&inst);
        require(new.tail != TailKind::Tail || old.tail == TailKind::Tail || !reaches_frame())?;
        let callees = [before.body.operand(effect.inst, 0), after.body.operand(inst, 0)];
        require(callee == effect.operands[0] || !callees.iter().any(|it| it.is_const()))?;
        if let Some((old, new)) = before.ctx.as_global(callees[SOURCE]).zip(after.ctx.as_global(callees[TARGET]))
            && !std::ptr::eq(before.ctx, after.ctx)
        {
            require(Digest::of_callee(source, old) == Digest::of_callee(target, new))?;
        }
        for (&old, &new) in before.body.arguments(effect.inst).iter().zip(after.body.arguments(inst)) {
            if let Some((old, new)) = before.ctx.as_metadata(old).zip(after.ctx.as_metadata(new)) {
                require(self.correspond(old, new))?;
            }
        }
        require(self.keeps_attributes(effect.inst, inst))
    }

    /// An argument or else the result of a call of the target, under its attributes. What those demand must follow
    /// from what the source demands, given that the value refines the source's.
    fn match_value(&mut self, effect: &Effect, inst: Inst, position: Option<usize>, value: Id) -> Option<Id> {
        let [before, after] = self.codes;
        let ([site, declared], [own, _]) =
            (attributes_at(before, effect.inst, position), attributes_at(after, inst, position));
        let id = self.graph.constrained(value, [own, declared].into_iter().flat_map(attributes::constraints));
        let least = u64::from(effect.has_bytes && self.graph[value].sort.ty.is_ptr());
        let accessed = Demand::of_bytes(position.map_or(0, |at| bytes_accessed(before, effect.inst, at).max(least)));
        let (old, new) = (accessed.and(Demand::of(site)).and(Demand::of(declared)), Demand::of(own));
        let lasting = position.map_or(0, |at| attributes::lasting_bytes(after.ctx, after.body.arguments(inst)[at]));
        require(new.bytes <= old.bytes.max(lasting) && new.bytes_or_null <= old.bytes_or_null.max(lasting))?;
        let point = if position.is_some() { effect.horizon } else { effect.after };
        require(old.is_defined || !new.is_defined || self.holds(Claim::Defined(id), point))?;
        Some(id)
    }
}
