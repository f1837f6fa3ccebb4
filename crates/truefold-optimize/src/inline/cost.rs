//! What inlining one call would add to its caller.
//!
//! The walk leaves out what constant arguments would fold or make unreachable, and the accesses to a local of the
//! caller that could then be kept in registers.

use truefold_analysis::memory::constant_offset;
use truefold_ir::{Block, Body, Const, Context, Editor, Inst, Intrinsic, Opcode, Value};

use crate::constants::{evaluate, known_target};
use crate::module::Finished;
use crate::size::{INSTRUCTION, cost_of};

/// What is known of a value of the callee.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Nothing,
    Constant(Const),
    /// It points into the caller's alloca that was passed at this position.
    Local(usize),
}

/// What a call's argument tells its callee.
pub(super) fn known_of(editor: &Editor<'_>, argument: Value, position: usize) -> Known {
    let is_local = || editor.defined_by(constant_offset(editor, argument).0, Opcode::Alloca).is_some();
    match argument.as_const() {
        Some(constant) => Known::Constant(constant),
        None if editor.ty(argument).is_ptr() && is_local() => Known::Local(position),
        None => Known::Nothing,
    }
}

/// The cost of inlining, less that of the call. It is only exact enough to be compared with `limit`.
pub(super) fn estimate(editor: &Editor<'_>, call: Inst, callee: &Finished, limit: i32) -> i32 {
    let (ctx, body) = (editor.ctx, &callee.body);
    let (profile, saved) = (callee.profile(ctx), cost_of(ctx, editor, call));
    let arguments = editor.arguments(call).iter().zip(0..body.args().len());
    let mut known: Vec<Known> = arguments.map(|(&argument, position)| known_of(editor, argument, position)).collect();
    if profile.cost - saved <= 0 || known.iter().all(|&known| known == Known::Nothing) {
        return profile.cost - saved;
    }
    let savings = vec![Some(0); known.len()];
    known.resize(body.slot_count(), Known::Nothing);
    let mut walk = Walk { ctx, body, known, savings, cost: -saved };
    // By block, whether it may run, and the only block that it then goes to.
    let mut reached: Vec<Option<Option<Block>>> = vec![None; body.block_count()];
    reached[body.entry().index()] = Some(None);
    for &block in &profile.order {
        if reached[block.index()].is_none() {
            continue;
        }
        for inst in body.insts(block) {
            if body.opcode(inst) == Opcode::Phi {
                let is_later = |from: Block| profile.ranks[from.index()] >= profile.ranks[block.index()];
                let is_live = |from: Block| reached[from.index()].is_some_and(|only| only.is_none_or(|to| to == block));
                walk.visit_phi(inst, |from| is_later(from) || is_live(from));
            } else if !body.opcode(inst).is_terminator() {
                walk.visit(inst, callee);
            } else if let Some(target) = known_target(ctx, body, inst, |value| walk.constant(value)) {
                reached[block.index()] = Some(Some(target));
                reached[target.index()].get_or_insert(None);
            } else {
                walk.visit(inst, callee);
                body.successors(block).for_each(|to| _ = reached[to.index()].get_or_insert(None));
            }
            if walk.cost >= limit {
                return walk.cost;
            }
        }
    }
    walk.cost
}

struct Walk<'w> {
    ctx: &'w Context,
    body: &'w Body,
    /// By slot.
    known: Vec<Known>,
    /// By argument, the cost of the accesses to its local, for as long as that can become registers.
    savings: Vec<Option<i32>>,
    cost: i32,
}

impl Walk<'_> {
    fn of(&self, value: Value) -> Known {
        value.as_const().map(Known::Constant).or_else(|| Some(self.known[value.slot()?])).unwrap_or(Known::Nothing)
    }

    fn constant(&self, value: Value) -> Option<Const> {
        if let Known::Constant(constant) = self.of(value) { Some(constant) } else { None }
    }

    /// Notes that a local, if the value points into one, must stay in memory.
    fn pin(&mut self, value: Value) {
        if let Known::Local(position) = self.of(value) {
            self.cost += self.savings[position].take().unwrap_or(0);
        }
    }

    fn visit_phi(&mut self, phi: Inst, is_live: impl Fn(Block) -> bool) {
        let body = self.body;
        let arms = || body.incoming(phi).filter(|&(_, from)| is_live(from)).map(|(value, _)| value);
        let first = arms().next().map_or(Known::Nothing, |value| self.of(value));
        if arms().all(|value| self.of(value) == first) {
            self.known[phi.index()] = first;
        } else {
            arms().for_each(|value| self.pin(value));
        }
    }

    fn visit(&mut self, inst: Inst, callee: &Finished) {
        let (ctx, body) = (self.ctx, self.body);
        if let Some(constant) = evaluate(ctx, (body, callee.attrs), inst, |value| self.constant(value)) {
            return self.known[inst.index()] = Known::Constant(constant);
        }
        let (op, operands) = (body.op(inst), body.operands(inst));
        let local = |value: Value| if let Known::Local(position) = self.of(value) { Some(position) } else { None };
        let first = operands.first().and_then(|&first| local(first));
        match op.opcode {
            Opcode::GetElementPtr if first.is_some() && operands[1..].iter().all(|&it| self.constant(it).is_some()) => {
                return self.known[inst.index()] = self.of(operands[0]);
            }
            Opcode::Select if self.constant(operands[0]).is_some() => return,
            Opcode::ICmp if first.is_some() && ctx.is_zero(operands[1]) => {
                if let Some(predicate) = op.predicate().filter(|predicate| predicate.is_equality()) {
                    return self.known[inst.index()] = Known::Constant(ctx.bool(!predicate.holds_when_equal()));
                }
            }
            Opcode::Load | Opcode::Store if op.access().is_some_and(|access| access.is_plain()) => {
                if let Some(savings) = body.address(inst).and_then(local).and_then(|it| self.savings[it].as_mut()) {
                    *savings += INSTRUCTION;
                    return operands[..operands.len() - 1].iter().for_each(|&stored| self.pin(stored));
                }
            }
            _ => {}
        }
        self.cost += cost_of(ctx, body, inst);
        if !matches!(body.intrinsic(ctx, inst), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET)) {
            operands.iter().for_each(|&operand| self.pin(operand));
        }
    }
}
