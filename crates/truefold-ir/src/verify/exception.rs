//! Exception handling: landing pads and funclets.

use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Checker;
use super::{Check, Locate, operation};
use crate::Opcode::*;
use crate::{Block, Detail, Inst, Type, Value};

impl Checker<'_, '_> {
    /// The pad that a block starts with.
    pub fn pad_of(&self, block: Value) -> Option<Inst> {
        self.body.first_non_phi(block.as_block()?).filter(|&first| self.body.opcode(first).is_pad())
    }

    fn is_one_of(&self, value: Value, opcodes: &[crate::Opcode]) -> bool {
        value.as_inst().is_some_and(|inst| opcodes.contains(&self.body.opcode(inst)))
    }

    fn is_funclet_or_none(&self, value: Value) -> bool {
        self.is_one_of(value, &[CleanupPad, CatchPad]) || self.type_of(value) == Type::TOKEN && self.ctx.is_zero(value)
    }

    fn starts_with(&self, block: Value, opcodes: &[crate::Opcode]) -> bool {
        self.pad_of(block).is_some_and(|pad| self.is_one_of(pad.into(), opcodes))
    }

    /// Checks a pad, or a terminator that leaves one.
    pub fn check_pad(&mut self, inst: Inst, block: Block, types: &[Type]) -> Check {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let opcode = op.opcode;
        require!(self.function.personality.is_some(), "'{opcode}' needs the function to have a personality");
        if opcode.is_pad() {
            require!(
                self.body.first_non_phi(block) == Some(inst),
                "'{opcode}' must come first in its block, after the phis"
            );
            require!(block != self.body.entry(), "the entry block cannot be an exception pad");
        }
        if matches!(opcode, LandingPad | Resume) {
            let ty = if opcode == Resume { types.first().copied().unwrap_or(Type::VOID) } else { op.ty };
            let consistent = operation::is_data(ty) && *self.exception_type.get_or_insert(ty) == ty;
            require!(consistent, "a function's landing pads and 'resume's must all have one type");
        } else {
            self.has_funclets = true;
            require!(op.ty == if opcode.is_pad() { Type::TOKEN } else { Type::VOID }, "'{opcode}' has the wrong type");
        }
        let can_unwind_to = |target: &Value| self.starts_with(*target, &[CleanupPad, CatchSwitch, CatchPad]);
        let fits = match (opcode, op.detail, operands) {
            (Resume, Detail::None, [_]) => op.ty == Type::VOID,
            (LandingPad, Detail::LandingPad { cleanup }, clauses) => {
                self.check_landing(block)?;
                let valid = clauses.iter().zip(types).all(|(it, ty)| it.is_const() && (ty.is_ptr() || ty.is_array()));
                valid && (cleanup || !clauses.is_empty())
            }
            (CleanupPad, Detail::None, &[parent, ..]) => self.is_funclet_or_none(parent),
            (CatchPad, Detail::None, &[parent, ..]) => self.is_one_of(parent, &[CatchSwitch]),
            (CatchRet, Detail::None, &[pad, target]) => self.is_one_of(pad, &[CatchPad]) && target.as_block().is_some(),
            (CleanupRet, Detail::None, [pad, target @ ..]) => {
                self.is_one_of(*pad, &[CleanupPad]) && target.len() <= 1 && target.iter().all(can_unwind_to)
            }
            (CatchSwitch, Detail::CatchSwitch { has_unwind_target }, [parent, targets @ ..]) => {
                let (unwind, handlers) = targets.split_at_checked(has_unwind_target.into()).unwrap_or_default();
                let handled = !handlers.is_empty() && handlers.iter().all(|&it| self.starts_with(it, &[CatchPad]));
                self.is_funclet_or_none(*parent) && unwind.iter().all(can_unwind_to) && handled
            }
            _ => false,
        };
        require!(fits, "the operands do not suit this '{opcode}'");
        Ok(())
    }

    fn check_landing(&self, block: Block) -> Check {
        let unwinds_here = |&from: &Block| {
            let invokes = self.body.terminator(from).is_some_and(|last| self.body.opcode(last) == Invoke);
            invokes && self.body.successors(from).next() != Some(block)
        };
        require!(
            self.predecessors(block).iter().all(unwinds_here),
            "only the unwinding of an 'invoke' can enter a landing pad"
        );
        Ok(())
    }

    /// The funclet pad or `catchswitch` that encloses another.
    fn parent_pad(&self, pad: Inst) -> Option<Inst> {
        self.body.operand(pad, 0).as_inst()
    }

    /// The pad that a terminator unwinds out of, and the one that it unwinds to. `None` is the function, or its caller.
    fn unwind_edge(&self, terminator: Inst) -> Option<(Option<Inst>, Option<Inst>)> {
        let (op, operands) = (self.body.op(terminator), self.body.operands(terminator));
        let (from, to) = match (op.opcode, op.detail) {
            (Invoke, _) => (self.bundle(terminator, b"funclet").and_then(|pad| pad[0].as_inst()), operands.last()),
            (CleanupRet, _) => (operands[0].as_inst(), operands.get(1)),
            (_, Detail::CatchSwitch { has_unwind_target }) => {
                (Some(terminator), operands.get(1).filter(|_| has_unwind_target))
            }
            _ => return None,
        };
        Some((from, to.and_then(|&to| self.pad_of(to))))
    }

    /// Checks how funclets nest and unwind, once each instruction is known to be well formed.
    pub fn check_funclets(&self) -> Check {
        let body = self.body;
        let mut exits = FxHashMap::default();
        let terminators = || body.blocks().filter_map(|block| body.terminator(block));
        terminators().try_for_each(|it| self.check_edges_to_pads(it, &mut exits).at_inst(it))?;

        let mut ends_well = FxHashSet::default();
        for start in body.blocks().filter_map(|block| self.pad_of(block.into())) {
            let mut path = FxHashSet::default();
            for pad in std::iter::successors(Some(start), |pad| exits.get(pad).copied().flatten()) {
                if ends_well.contains(&pad) {
                    break;
                }
                require!(path.insert(pad), "exception pads unwind to each other in a cycle");
            }
            ends_well.extend(path);
        }
        Ok(())
    }

    /// `exits` has, for each pad, where exceptions that leave it go.
    fn check_edges_to_pads(&self, terminator: Inst, exits: &mut FxHashMap<Inst, Option<Inst>>) -> Check {
        let (body, edge) = (self.body, self.unwind_edge(terminator));
        let mut unwinding = edge.and_then(|(_, to)| to);
        for pad in body.successors(body.block_of(terminator)).filter_map(|to| self.pad_of(to.into())) {
            let allowed = match body.opcode(pad) {
                CatchPad => self.parent_pad(pad) == Some(terminator) && unwinding != Some(pad),
                _ => unwinding.take_if(|to| *to == pad).is_some(),
            };
            require!(allowed, "only unwinding can enter a pad, and only its 'catchswitch' a 'catchpad'");
        }
        let Some((mut from, to)) = edge.filter(|(_, to)| to.is_none_or(|to| body.opcode(to) != LandingPad)) else {
            return Ok(());
        };
        // These may say that they unwind to the caller when they cannot unwind at all.
        let may_not_unwind = to.is_none() && body.opcode(terminator) == CatchSwitch;
        let outside = to.and_then(|to| self.parent_pad(to));
        if body.opcode(terminator) == CleanupRet {
            require!(to.is_none() || from != outside, "a 'cleanupret' must leave its cleanup");
        }
        let idle_intrinsic =
            self.intrinsic_behind(terminator.into()).is_some() && !body.may_throw(self.ctx, terminator);
        while from != outside && !idle_intrinsic {
            let pad =
                need!(from.filter(|&pad| Some(pad) != to), "an exception can enter only one pad, and not its own");
            match exits.insert(pad, to) {
                Some(earlier) if earlier == to => break,
                Some(_) => fail!("all exceptions that leave a funclet must go to one place"),
                None if may_not_unwind => break,
                None => from = self.parent_pad(pad),
            }
        }
        Ok(())
    }
}
