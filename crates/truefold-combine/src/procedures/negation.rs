//! Sinking a negation into an expression that can absorb it.

use smallvec::SmallVec;
use truefold_ir::Opcode::{self, *};
use truefold_ir::pattern::{any, binary, either, int, int_or_poison, neg, not, one_use, unary};
use truefold_ir::{Dominators, Editor, Flags, Inst, Intrinsic, Operation, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage, inversion};

/// How deep into an expression a negation is pushed.
const MAX_DEPTH: u32 = 6;
/// A phi with more arms is not negated.
const MAX_ARMS: usize = 64;

pub(super) const PROCEDURES: &[Procedure] = &[Procedure {
    // sub %x, (select %c, 1, (sub 0, %y))  =>  add (select %c, -1, %y), %x
    name: "sink_negation",
    about: "What is subtracted, or multiplied by a negative power of two, is negated if that costs nothing.",
    llvm: &["Negator"],
    on: On::Opcodes(&[Sub, Mul]),
    stage: Stage::Combine,
    run: sink_negation,
}];

fn sink_negation(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (op, [left, right]) = (*cx.ed.op(inst), [0, 1].map(|position| cx.ed.operand(inst, position)));
    let nsw = op.flags.contains(Flags::NSW);
    if op.opcode == Mul {
        let factor = cx.ctx.as_int(right).map(|factor| -factor).filter(|f| f.is_power_of_two() && !f.is_negative())?;
        require(cx.ed.has_one_use(left))?;
        let plan = Negator::new(cx, true).plan(left, false, MAX_DEPTH)?;
        let negated = plan.build(cx.ed);
        return Some(cx.ed.before(inst).mul(negated, cx.ctx.int(op.ty, factor)).into());
    }
    let is_negation = cx.ed.matches(inst, neg(any)).is_some();
    // `select(c, x, -x)` is on its way to being an absolute value.
    let picks_sign = |user| cx.ed.opcode(user) == Select && cx.ed.operands(user)[1..].contains(&right);
    let is_half_of_abs = is_negation && cx.ed.users(inst).take(8).any(picks_sign);
    require(!is_half_of_abs)?;
    let negated = Negator::new(cx, is_negation).plan(right, is_negation && nsw, MAX_DEPTH)?.build(cx.ed);
    Some(if is_negation { negated } else { cx.ed.before(inst).add(negated, left) }.into())
}

/// An expression that is yet to be built.
enum Plan {
    Value(Value),
    /// An operation, built before the instruction whose negation it is part of.
    New(Inst, Operation, Vec<Plan>),
}

impl Plan {
    fn build(self, ed: &mut Editor<'_>) -> Value {
        let (at, op, operands) = match self {
            Self::Value(value) => return value,
            Self::New(at, op, operands) => (at, op, operands),
        };
        let mut operands: SmallVec<[Value; 4]> = operands.into_iter().map(|operand| operand.build(ed)).collect();
        // The edges from one block must bring one value.
        for arm in (0..operands.len()).step_by(2).filter(|_| op.opcode == Phi) {
            let is_twin = |&other: &usize| operands[other + 1] == operands[arm + 1];
            operands[arm] = operands[(0..arm).step_by(2).find(is_twin).unwrap_or(arm)];
        }
        let value = ed.before(at).build(op, &operands);
        if let Some(new) = value.as_inst() {
            ed.derive_name(new, at, ".neg");
            if op.opcode == Select {
                ed.set_attachments(new, ed.attachments(at));
            }
        }
        value
    }
}

#[derive(Clone, Copy)]
struct Negator<'e, 'a> {
    ed: &'e Editor<'a>,
    dominators: &'e Dominators,
    /// Whether a negation goes away, which pays for one more instruction.
    spare: bool,
}

impl<'e, 'a> Negator<'e, 'a> {
    fn new(cx: &'e mut Combiner<'_, 'a>, spare: bool) -> Self {
        Self { ed: cx.ed, dominators: cx.facts.dominators(cx.ed), spare }
    }

    /// The negation of a value. With `nsw`, it may be poison for the least signed value.
    fn plan(self, value: Value, nsw: bool, depth: u32) -> Option<Plan> {
        let (ed, ctx) = (self.ed, self.ed.ctx);
        if ctx.lane_width(ed.ty(value)) == Some(1) || ctx.is_undef_or_poison(value) {
            return Some(Plan::Value(value));
        }
        if let Some(constant) = value.as_const() {
            let (ty, zero) = (ed.ty(value), ctx.zero(ed.ty(value)));
            require(inversion::is_plain(ed, value))?;
            return Some(Plan::Value(
                truefold_ir::fold::operation(ctx, &Operation::new(Sub, ty), &[zero, constant])?.into(),
            ));
        }
        if let Some(negated) = ed.matches(value, neg(any)) {
            return Some(Plan::Value(negated));
        }
        let (inst, is_single) = (value.as_inst()?, ed.has_one_use(value));
        require(is_single || self.spare)?;
        self.at_once(inst, nsw, is_single).or_else(|| {
            require(is_single && depth > 0)?;
            self.by_shifts(inst).or_else(|| self.by_operands(inst, nsw, depth - 1))
        })
    }

    fn new_like(self, inst: Inst, opcode: Opcode, flags: Flags, operands: impl IntoIterator<Item = Plan>) -> Plan {
        Plan::New(inst, Operation::new(opcode, self.ed.ty(inst)).with_flags(flags), operands.into_iter().collect())
    }

    fn small(self, like: impl Into<Value>, number: i64) -> Value {
        self.ed.ctx.small_int(self.ed.ty(like), number).into()
    }

    /// One instruction on the operands as they are.
    fn at_once(self, inst: Inst, nsw: bool, is_single: bool) -> Option<Plan> {
        let (ed, op, operands) = (self.ed, *self.ed.op(inst), self.ed.operands(inst));
        let new = |opcode, flags, operands: &[Value]| {
            Some(self.new_like(inst, opcode, flags, operands.iter().copied().map(Plan::Value)))
        };
        let is = |value, number: u32| int_or_poison(ed, value).is_some_and(|int| int.to_u64() == Some(number.into()));
        let top = ed.ctx.lane_width(op.ty)? - 1;
        match (op.opcode, operands) {
            (Add, &[x, one]) if is(one, 1) => new(Xor, Flags::NONE, &[x, self.small(inst, -1)]),
            (Xor, _) => new(Add, Flags::NONE, &[ed.matches(inst, not(any))?, self.small(inst, 1)]),
            (AShr | LShr, &[_, by]) if is(by, top) => {
                new(if op.opcode == AShr { LShr } else { AShr }, op.flags, operands)
            }
            (ZExt | SExt, &[x]) if ed.ctx.lane_width(ed.ty(x)) == Some(1) => {
                new(if op.opcode == ZExt { SExt } else { ZExt }, Flags::NONE, operands)
            }
            (Select, &[condition, yes, no]) if yes.is_const() && no.is_const() => {
                let arms = [Plan::Value(condition), self.plan(yes, false, 0)?, self.plan(no, false, 0)?];
                Some(self.new_like(inst, Select, Flags::NONE, arms))
            }
            (Sub, &[x, y]) if is_single || x.is_const() => new(Sub, op.flags & Flags::NSW.when(nsw), &[y, x]),
            (SDiv, &[x, by]) if is_single && int(ed, by).is_some_and(|by| !by.is_one() && !by.is_signed_min()) => {
                Some(self.new_like(inst, SDiv, op.flags, [Plan::Value(x), self.plan(by, false, 0)?]))
            }
            (Call, &[callee, x, y])
                if is_single && matches!(ed.intrinsic_of(inst)?, Intrinsic::UCMP | Intrinsic::SCMP) =>
            {
                let call = truefold_ir::Call { attrs: Default::default(), ..*op.call()? };
                Some(Plan::New(
                    inst,
                    op.with_detail(truefold_ir::Detail::Call(call)),
                    [callee, y, x].map(Plan::Value).into(),
                ))
            }
            _ => None,
        }
    }

    /// The negation of one bit is that bit spread over the whole value.
    fn by_shifts(self, inst: Inst) -> Option<Plan> {
        let ed = self.ed;
        let shift = |opcode, of: Plan, like: Value, by: u32| {
            Plan::New(inst, Operation::new(opcode, ed.ty(like)), vec![of, Plan::Value(self.small(like, by.into()))])
        };
        let top = |value| ed.ctx.lane_width(ed.ty(value)).map(|width| width - 1);
        if let Some((x, by)) = ed.matches(inst, unary(ZExt, binary(LShr, any, int))) {
            require(self.spare && by.to_u64() == Some(top(x)?.into()))?;
            return Some(self.new_like(inst, SExt, Flags::NONE, [shift(AShr, Plan::Value(x), x, top(x)?)]));
        }
        let field = binary(LShr, any, int);
        let ((x, by), one) = ed.matches(inst, binary(And, one_use(either(field, unary(Trunc, field))), int))?;
        let room = top(x)?.checked_sub(by.clamped(u32::MAX)).filter(|_| one.is_one())?;
        let spread = shift(AShr, shift(Shl, Plan::Value(x), x, room), x, top(x)?);
        Some(if ed.ty(x) == ed.ty(inst) { spread } else { self.new_like(inst, Trunc, Flags::NONE, [spread]) })
    }

    /// The same operation, on operands of which some are negated.
    fn by_operands(self, inst: Inst, nsw: bool, depth: u32) -> Option<Plan> {
        let (ed, op, operands) = (self.ed, *self.ed.op(inst), self.ed.operands(inst));
        let negating = |chosen: fn(usize) -> bool, nsw: bool, flags: Flags| {
            let operand = |(position, &value): (usize, &Value)| {
                if chosen(position) { self.plan(value, nsw, depth) } else { Some(Plan::Value(value)) }
            };
            Some(Plan::New(
                inst,
                op.with_flags(flags),
                operands.iter().enumerate().map(operand).collect::<Option<Vec<Plan>>>()?,
            ))
        };
        let is_earlier_and_single = |arm: Inst| {
            !self.dominators.dominates(ed.block_of(inst), ed.block_of(arm)) && ed.users(arm).all(|user| user == inst)
        };
        let plain = |opcode, operands: [Plan; 2]| Some(self.new_like(inst, opcode, Flags::NONE, operands));
        match (op.opcode, operands) {
            (Freeze | Trunc, _) => negating(|_| true, false, Flags::NONE),
            // A value that comes round a loop would have its negation pushed round for ever.
            (Phi, _)
                if ed.incoming(inst).len() <= MAX_ARMS
                    && ed.incoming(inst).all(|(value, _)| value.as_inst().is_none_or(is_earlier_and_single)) =>
            {
                negating(|position| position % 2 == 0, nsw, Flags::NONE)
            }
            (Select, &[condition, yes, no]) => {
                let is_exact = |neg: Inst| ed.flags(neg).is_empty() && ed.ctx.is_zero(ed.operand(neg, 0));
                let negates = |a: Value, b| ed.matches(a, neg(any)) == Some(b) && a.as_inst().is_some_and(is_exact);
                if negates(yes, no) || negates(no, yes) {
                    return Some(Plan::New(inst, op, [condition, no, yes].map(Plan::Value).into()));
                }
                negating(|position| position > 0, nsw, Flags::NONE)
            }
            (ShuffleVector | InsertElement, _) => negating(|position| position < 2, nsw, Flags::NONE),
            (ExtractElement, _) => negating(|position| position == 0, nsw, Flags::NONE),
            (Shl, &[x, by]) => {
                let kept = op.flags & Flags::NSW.when(nsw);
                negating(|position| position == 0, !kept.is_empty(), kept).or_else(|| {
                    let factor = self.new_like(inst, Shl, Flags::NONE, [self.small(inst, -1), by].map(Plan::Value));
                    (self.spare && by.is_const()).then(|| self.new_like(inst, Mul, kept, [Plan::Value(x), factor]))
                })
            }
            (Add | Or, &[x, y]) if op.opcode == Add || op.flags.contains(Flags::DISJOINT) => {
                match [x, y].map(|term| self.plan(term, false, depth)) {
                    [Some(x), Some(y)] => plain(Add, [x, y]),
                    [Some(x), None] if self.spare => plain(Sub, [x, Plan::Value(y)]),
                    [None, Some(y)] if self.spare => plain(Sub, [y, Plan::Value(x)]),
                    _ => None,
                }
            }
            (Xor, &[x, mask]) if self.spare && mask.is_const() => {
                let inverse = plain(Xor, [mask, self.small(inst, -1)].map(Plan::Value))?;
                plain(Add, [plain(Xor, [Plan::Value(x), inverse])?, Plan::Value(self.small(inst, 1))])
            }
            (Mul, _) => negating(|position| position == 1, false, Flags::NONE)
                .or_else(|| negating(|position| position == 0, false, Flags::NONE)),
            _ => None,
        }
    }
}
