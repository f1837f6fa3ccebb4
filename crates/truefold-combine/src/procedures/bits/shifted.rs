//! Moving a shift by a constant into an expression whose leaves take it for free.

use truefold_ir::{ConstKind, Flags, Inst, Int, Opcode, Value};
use truefold_transform::require;

use super::shift_amount;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[Procedure {
    // lshr (or (lshr %x, 4), 256), 4  =>  or (lshr %x, 8), 16
    name: "shift_expression",
    about: "Logic on shifts and constants is shifted by changing those.",
    llvm: &["canEvaluateShifted", "getShiftedValue"],
    on: On::Opcodes(&[Opcode::Shl, Opcode::LShr]),
    stage: Stage::Combine,
    run: shift_expression,
}];

/// How many operands of one expression are looked at.
const MAX_STEPS: u32 = 64;

fn shift_expression(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (value, by) = (cx.ed.operand(inst, 0), shift_amount(cx.ed, cx.ed.operand(inst, 1))?);
    let (opcode, width) = (cx.ed.opcode(inst), cx.ctx.lane_width(cx.ed.ty(inst))?);
    let mut shifter = Shifter { cx, root: inst, opcode, by, width, steps: MAX_STEPS };
    shifter.accept(value)?;
    Some(shifter.shifted(value).into())
}

struct Shifter<'c, 'e, 'a> {
    cx: &'c mut Combiner<'e, 'a>,
    root: Inst,
    opcode: Opcode,
    by: u32,
    width: u32,
    steps: u32,
}

impl Shifter<'_, '_, '_> {
    /// The positions of the operands that a shift passes through to.
    fn branches(&self, inst: Inst) -> Option<impl Iterator<Item = usize> + use<>> {
        Some(match self.cx.ed.opcode(inst) {
            Opcode::And | Opcode::Or | Opcode::Xor => (0..2).step_by(1),
            Opcode::Select => (1..3).step_by(1),
            Opcode::Phi => (0..self.cx.ed.operands(inst).len()).step_by(2),
            _ => return None,
        })
    }

    fn accept(&mut self, value: Value) -> Option<()> {
        self.steps = self.steps.checked_sub(1)?;
        let ctx = self.cx.ctx;
        let Some(inst) = value.as_inst() else {
            return require(
                !ctx.any_part(value.as_const()?, |part| matches!(ctx.const_kind(part), ConstKind::Expr(_))),
            );
        };
        require(self.cx.ed.has_one_use(inst))?;
        if let Some(mut positions) = self.branches(inst) {
            return positions.try_for_each(|position| self.accept(self.cx.ed.operand(inst, position)));
        }
        let (opcode, &[x, y]) = (self.cx.ed.opcode(inst), self.cx.ed.operands(inst)) else { return None };
        let absorbs = match opcode {
            Opcode::Mul => self.opcode == Opcode::LShr && *ctx.as_int(y)? == -Int::one_bit(self.width, self.by),
            Opcode::Shl | Opcode::LShr => {
                let inner = shift_amount(self.cx.ed, y)?;
                // Part of a longer shift the other way is undone, if the bits that it dropped were zero anyway.
                opcode == self.opcode
                    || inner == self.by
                    || inner > self.by && {
                        let start = if opcode == Opcode::Shl { self.width - inner } else { inner - self.by };
                        let zeros = self.cx.facts.known(self.cx.ed, x, inst)?.zeros();
                        (zeros >> start).trailing_ones() >= self.by
                    }
            }
            _ => false,
        };
        require(absorbs)
    }

    /// The shifted value of an accepted one, which may be changed in place.
    fn shifted(&mut self, value: Value) -> Value {
        let (ctx, ty, width, by) = (self.cx.ctx, self.cx.ed.ty(value), self.width, self.by);
        let amount = |by: u32| ctx.small_int(ty, by.into());
        let Some(inst) = value.as_inst() else {
            return self.cx.ed.before(self.root).binary(self.opcode, Flags::NONE, value, amount(by));
        };
        if let Some(positions) = self.branches(inst) {
            for position in positions {
                let new = self.shifted(self.cx.ed.operand(inst, position));
                self.cx.ed.set_operand(inst, position, new);
            }
            // Its debug records describe the value from before.
            self.cx.ed.replace_debug_uses(value, ctx.poison(ty).into());
            return value;
        }
        let (opcode, x, y) = (self.cx.ed.opcode(inst), self.cx.ed.operand(inst, 0), self.cx.ed.operand(inst, 1));
        let inner = shift_amount(self.cx.ed, y).filter(|_| opcode != Opcode::Mul).unwrap_or(by);
        let kept = if self.opcode == Opcode::Shl {
            Int::high_bits(width, width - by)
        } else {
            Int::low_bits(width, width - by)
        };
        let mut builder = self.cx.ed.before(inst);
        match opcode {
            Opcode::Mul => {
                let negated = builder.neg(x);
                builder.and(negated, ctx.int(ty, kept))
            }
            _ if opcode == self.opcode && inner + by >= width => ctx.zero(ty).into(),
            _ if opcode == self.opcode => builder.binary(opcode, Flags::NONE, x, amount(inner + by)),
            _ if inner == by => builder.and(x, ctx.int(ty, kept)),
            _ => builder.binary(opcode, Flags::NONE, x, amount(inner - by)),
        }
    }
}
