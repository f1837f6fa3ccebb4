//! Recognizing a byte swap or a bit reversal that is written out in shifts and masks.

use truefold_analysis::{Known, low_mask};
use truefold_ir::{Editor, Flags, Inst, Intrinsic, Opcode, Type, Value};
use truefold_transform::require;

use super::{constant, shift_amount};
use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[Procedure {
    // or (shl i16 %x, 8), (lshr i16 %x, 8)  =>  llvm.bswap(%x)
    name: "recognize_reversal",
    about: "Shifts and masks that put the bytes or the bits of one value in reverse order are one intrinsic.",
    llvm: &["matchBSwapOrBitReverse", "recognizeBSwapOrBitReverseIdiom"],
    on: On::Both(&[Opcode::Or], &[Intrinsic::FSHL, Intrinsic::FSHR, Intrinsic::BSWAP]),
    stage: Stage::Combine,
    run: recognize_reversal,
}];

/// How many instructions one bit is followed through.
const MAX_STEPS: u32 = 160;

/// The value and the place that a bit is taken from, or `None` for a zero.
type Origin = Option<(Value, u32)>;

/// Follows a bit back through the instructions that only move or clear bits. It fails where two bits meet.
fn origin(ed: &Editor<'_>, mut value: Value, mut bit: u32, steps: &mut u32) -> Option<Origin> {
    while let Some(inst) = value.as_inst() {
        *steps = steps.checked_sub(1)?;
        let (args, width) = (ed.arguments(inst), ed.ctx.lane_width(ed.ty(inst))?);
        let (from, place) = match (ed.opcode(inst), ed.intrinsic_of(inst)) {
            (Opcode::Or, _) => {
                return match (origin(ed, args[0], bit, steps)?, origin(ed, args[1], bit, steps)?) {
                    (Some(first), Some(second)) if first != second => None,
                    (first, second) => Some(first.or(second)),
                };
            }
            (Opcode::And, _) if args[1].is_const() => (0, ed.ctx.as_int(args[1])?.bit(bit).then_some(bit)),
            (Opcode::Shl, _) if args[1].is_const() => (0, bit.checked_sub(shift_amount(ed, args[1])?)),
            (Opcode::LShr, _) if args[1].is_const() => {
                (0, Some(bit + shift_amount(ed, args[1])?).filter(|&at| at < width))
            }
            (Opcode::ZExt | Opcode::Trunc, _) => (0, (bit < ed.ctx.lane_width(ed.ty(args[0]))?).then_some(bit)),
            (_, Some(Intrinsic::BITREVERSE)) => (0, Some(width - 1 - bit)),
            (_, Some(Intrinsic::BSWAP)) => (0, Some(swapped(width, bit))),
            (_, Some(id @ (Intrinsic::FSHL | Intrinsic::FSHR))) if args[2].is_const() => {
                let by = shift_amount(ed, args[2])?;
                let place = bit + if id == Intrinsic::FSHL { width - by } else { by };
                (usize::from(place < width), Some(place % width))
            }
            _ => break,
        };
        let Some(place) = place else { return Some(None) };
        (value, bit) = (args[from], place);
    }
    (!value.is_const()).then_some(Some((value, bit)))
}

fn swapped(width: u32, bit: u32) -> u32 {
    (width - 1 - bit) ^ 7
}

fn recognize_reversal(cx: &mut Combiner<'_, '_>, root: Inst) -> Option<Rewrite> {
    let (ed, ty) = (&*cx.ed, cx.ed.ty(root));
    let full = ed.ctx.lane_width(ty).filter(|&width| (2..=Known::MAX_WIDTH).contains(&width))?;
    require(ed.arguments(root).iter().take(2).all(|&arg| !arg.is_const()))?;
    let origin_of = |bit| origin(ed, root.into(), bit, &mut { MAX_STEPS });
    // The highest bit that is not zero tells the width of the reversal.
    let (top, first) = (0..full).rev().map(|bit| (bit, origin_of(bit))).find(|(_, origin)| *origin != Some(None))?;
    let ((source, place), width) = (first??, top + 1);
    let swaps = place == 7 && width % 16 == 0 && ed.intrinsic_of(root) != Some(Intrinsic::BSWAP);
    require(swaps || place == 0)?;
    let mut kept = 0;
    for bit in 0..width {
        if let Some(found) = origin_of(bit)? {
            require(found == (source, if swaps { swapped(width, bit) } else { top - bit }))?;
            kept |= 1 << bit;
        }
    }
    let (narrow, id) =
        (ed.ctx.with_scalar_type(ty, Type::int(width)), if swaps { Intrinsic::BSWAP } else { Intrinsic::BITREVERSE });
    let mask = constant(ed, narrow, kept);
    let mut builder = cx.ed.before(root);
    let source = builder.resize(source, narrow, false);
    let mut result = builder.intrinsic(Flags::NONE, id, &[narrow], &[source]).into();
    if kept != low_mask(width) {
        result = builder.and(result, mask);
    }
    Some(builder.zext(result, ty).into())
}
