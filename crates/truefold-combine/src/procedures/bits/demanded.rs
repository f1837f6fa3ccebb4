//! Finding the bits of each operand that a result depends on, so that the others need not be computed.
//!
//! The walk goes from an instruction up through operands that have no other use, and makes one change at most. It stops
//! where all bits are demanded: such an operand has had its own visit.

use truefold_analysis::{Known, low_mask};
use truefold_ir::{Flags, Inst, Intrinsic, Opcode, Predicate, Value};
use truefold_transform::require;

use super::undemanded::{Use, bypass, cheaper};
use super::{bits_of, constant, shift_amount};
use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[Procedure {
    // trunc (or %x, 256) to i8  =>  trunc %x to i8
    name: "demanded_bits",
    about: "What only gives bits that nothing depends on is left out, and constants lose such bits.",
    llvm: &["SimplifyDemandedBits", "SimplifyDemandedUseBits", "ShrinkDemandedConstant"],
    on: On::Both(
        {
            use Opcode::*;
            &[And, Or, Xor, Add, Sub, Mul, UDiv, SRem, Shl, LShr, AShr, Trunc, ICmp]
        },
        &[Intrinsic::FSHL, Intrinsic::FSHR],
    ),
    stage: Stage::Combine,
    run: demanded_bits,
}];

/// How many instructions one walk looks into.
const MAX_STEPS: u32 = 32;

fn demanded_bits(cx: &mut Combiner<'_, '_>, root: Inst) -> Option<Rewrite> {
    require(cx.ed.opcode(root) != Opcode::ICmp || !cx.ed.op(root).predicate()?.is_equality())?;
    let all = low_mask(cx.ctx.lane_width(cx.ed.ty(root)).filter(|&width| width <= Known::MAX_WIDTH)?);
    Walk { cx, root, steps: MAX_STEPS }.operands(root, all)?;
    cx.worklist.push(root);
    Some(Rewrite::Done)
}

/// The bits up to the highest of a mask, which are those that carries into it come from.
#[inline]
pub(super) fn with_lower_bits(mask: u128) -> u128 {
    u128::MAX.unbounded_shr(mask.leading_zeros())
}

struct Walk<'c, 'e, 'a> {
    cx: &'c mut Combiner<'e, 'a>,
    /// The only instruction that sees the values which are walked over, so its conditions hold for them.
    root: Inst,
    steps: u32,
}

impl Walk<'_, '_, '_> {
    #[inline]
    fn known(&mut self, value: Value) -> Option<&Known> {
        self.cx.facts.known_in_place(self.cx.ed, value, self.root)
    }

    /// Simplifies an operand of an instruction of which only some bits are demanded.
    fn operands(&mut self, inst: Inst, demanded: u128) -> Option<()> {
        let first = usize::from(self.cx.ed.opcode(inst) == Opcode::Call);
        (0..self.cx.ed.arguments(inst).len().min(3)).rev().find_map(|index| {
            let value = self.cx.ed.arguments(inst)[index];
            let all = low_mask(self.cx.ctx.lane_width(self.cx.ed.ty(value)).filter(|&w| w <= Known::MAX_WIDTH)?);
            let mask = self.demand(inst, index, demanded, all)? & all;
            let new =
                if value.is_const() { self.shrunk(inst, value, mask, all)? } else { self.value(value, mask, all)? };
            if new != value {
                self.cx.ed.set_operand(inst, first + index, new);
            }
            if mask != all {
                self.withdraw_claims(inst, demanded, all);
            }
            Some(())
        })
    }

    /// A value that has the same bits in `mask`. It is the same value, if it or its operands were changed in place.
    fn value(&mut self, value: Value, mask: u128, all: u128) -> Option<Value> {
        let (zeros, ones) = self.known(value).map(|known| (known.zeros(), known.ones()))?;
        if mask & !(zeros | ones) == 0 {
            return Some(constant(self.cx.ed, self.cx.ed.ty(value), ones));
        }
        self.computed_value(value.as_inst().filter(|_| mask != all)?, mask, all)
    }

    #[inline(never)]
    fn computed_value(&mut self, inst: Inst, mask: u128, all: u128) -> Option<Value> {
        let value = Value::from(inst);
        self.steps = self.steps.checked_sub(1)?;
        let used = Use { inst, mask, all, at: self.root };
        if let Some(operand) = bypass(self.cx, used) {
            return Some(operand);
        }
        require(self.cx.ed.has_one_use(value))?;
        if self.operands(inst, mask).is_some() {
            self.cx.ed.replace_debug_uses(value, self.cx.ctx.poison(self.cx.ed.ty(value)).into());
            return Some(value);
        }
        let new = cheaper(self.cx, used)?;
        if self.cx.ed.name(new).is_none() && !new.is_const() {
            self.cx.ed.take_name(new, value);
        }
        Some(new)
    }

    /// A better constant with the same bits in `mask`.
    fn shrunk(&mut self, user: Inst, value: Value, mask: u128, all: u128) -> Option<Value> {
        let ed = &*self.cx.ed;
        let bits = (mask != all).then(|| bits_of(ed, value))??;
        let new = match ed.opcode(user) {
            Opcode::Xor if mask & !bits == 0 => all,
            Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Add | Opcode::Sub | Opcode::Mul => bits & mask,
            // A select on a compare with its own arm may be a minimum or a maximum.
            Opcode::Select => {
                let compare = ed.defined_by(ed.operand(user, 0), Opcode::ICmp).map(|compare| ed.operand(compare, 1));
                let bound = compare.filter(|&bound| ed.ty(bound) == ed.ty(value)).and_then(|bound| bits_of(ed, bound));
                bound.filter(|bound| (bound ^ bits) & mask == 0).unwrap_or(bits & mask)
            }
            _ => bits,
        };
        (new != bits).then(|| constant(ed, ed.ty(value), new))
    }

    /// The bits of an argument that the `demanded` bits of the result depend on. With `None` it is left alone.
    fn demand(&mut self, inst: Inst, index: usize, demanded: u128, all: u128) -> Option<u128> {
        let ed = &*self.cx.ed;
        let (op, args, sign) = (*ed.op(inst), ed.arguments(inst), all ^ all >> 1);
        let (own, other) = (args[index], args[usize::from(index == 0 && args.len() > 1)]);
        let width = || all.count_ones();
        Some(match (op.opcode, index) {
            (Opcode::And, 0) => demanded & !self.known(other)?.zeros(),
            (Opcode::And, _) if own.is_const() => demanded & !self.known(other)?.zeros(),
            (Opcode::Or, 0) => demanded & !self.known(other)?.ones(),
            (Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Trunc | Opcode::ZExt, _) | (Opcode::Select, 1 | 2) => {
                demanded
            }
            // No carry comes out of low bits to which only zeros are added.
            (Opcode::Add | Opcode::Sub, 0) if demanded & 1 == 0 => {
                with_lower_bits(demanded) & !low_mask((!demanded & self.known(other)?.zeros()).trailing_ones())
            }
            (Opcode::Add | Opcode::Sub | Opcode::Mul, _) => with_lower_bits(demanded),
            (Opcode::SExt, _) if demanded > all => demanded | sign,
            (Opcode::SExt, _) => demanded,
            (Opcode::Shl, 0) => {
                let Some(by) = shift_amount(ed, other) else { return Some(with_lower_bits(demanded)) };
                let promised =
                    if op.flags.contains(Flags::NSW) { by + 1 } else { by * u32::from(!op.flags.is_empty()) };
                demanded >> by | !all.unbounded_shr(promised)
            }
            (Opcode::LShr | Opcode::AShr, 0) => {
                let Some(by) = shift_amount(ed, other) else { return Some(all) };
                demanded << by | if op.opcode == Opcode::AShr && demanded > all >> by { sign } else { 0 }
            }
            (Opcode::Shl | Opcode::LShr | Opcode::AShr, _) if !own.is_const() => all,
            (Opcode::UDiv, 0) if other.is_const() && !op.flags.contains(Flags::EXACT) => {
                !low_mask(bits_of(ed, other).filter(|&divisor| divisor != 0)?.trailing_zeros())
            }
            (Opcode::SRem, 0) => (bits_of(ed, other).filter(|divisor| divisor.is_power_of_two())? - 1) | sign,
            (Opcode::ICmp, 0) => match (op.predicate()?, bits_of(ed, other)?) {
                (Predicate::Slt, 0) => sign,
                (Predicate::Sgt, bound) if bound == all => sign,
                (Predicate::Ugt, bound) => !low_mask(bound.trailing_ones()) | sign,
                (Predicate::Ult, bound) => !low_mask(bound.trailing_zeros()) | sign,
                _ => return None,
            },
            (Opcode::Call, _) => match (ed.intrinsic_of(inst)?, index) {
                (Intrinsic::FSHL | Intrinsic::FSHR, 2) if width().is_power_of_two() => (width() - 1).into(),
                // A rotation stays one.
                (id @ (Intrinsic::FSHL | Intrinsic::FSHR), 0 | 1) if own != other => {
                    let by = shift_amount(ed, args[2])?;
                    let left = if id == Intrinsic::FSHL { by } else { width() - by };
                    if index == 0 { demanded.unbounded_shr(left) } else { demanded.unbounded_shl(width() - left) }
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Drops the promises that depended on bits of an operand which have changed.
    fn withdraw_claims(&mut self, inst: Inst, demanded: u128, all: u128) {
        let ed = &mut *self.cx.ed;
        match ed.opcode(inst) {
            Opcode::ICmp => {}
            Opcode::Shl if shift_amount(ed, ed.operand(inst, 1)).is_some() => {}
            Opcode::Add | Opcode::Sub if demanded > all >> 1 => {}
            Opcode::Call => ed.drop_promises(inst),
            _ => ed.set_flags(inst, Flags::NONE),
        }
    }
}
