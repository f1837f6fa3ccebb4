//! How narrow the lanes of each integer may be, given which of its bits are used.
//!
//! C computes with bytes in 32 bits. In `(a * x + b * y) >> 8`, stored as a byte, only 16 of those matter, and a
//! register holds twice as many.

use rustc_hash::FxHashMap;
use truefold_ir::{Editor, Inst, Opcode, Type, Value};

use super::carried::{Carried, Kind};

/// By instruction, how many of the lowest bits must be computed rightly, if that is not all.
pub(super) struct Widths(FxHashMap<Inst, u32>);

impl Widths {
    pub fn new(editor: &Editor<'_>, schedule: &[Value], carried: &[Carried]) -> Self {
        use Opcode::*;
        let (mut used, mut needs) = (FxHashMap::<Value, u32>::default(), FxHashMap::default());
        let keeps_state = |it: &&Carried| matches!(it.kind, Kind::Reduction(_) | Kind::Previous);
        used.extend(carried.iter().filter(keeps_state).flat_map(|it| [(it.phi.into(), u32::MAX), (it.next, u32::MAX)]));
        for inst in schedule.iter().rev().filter_map(|value| value.as_inst()) {
            let (operands, bits) = (editor.arguments(inst), used.get(&inst.into()).copied().unwrap_or(u32::MAX));
            let constant = operands.get(1).and_then(|&second| editor.ctx.as_int(second));
            let need = match (editor.opcode(inst), constant.map(|amount| amount.clamped(64))) {
                (Add | Sub | Mul | And | Or | Xor | Select | Phi | Trunc | ZExt | SExt, _) => bits,
                (Shl, Some(amount)) => bits.max(amount + 1),
                (LShr | AShr, Some(amount)) => bits.saturating_add(amount),
                _ => u32::MAX,
            };
            let width = editor.ty(inst).int_width();
            let need = if width.is_some_and(|width| need < width) { need } else { u32::MAX };
            needs.extend((need != u32::MAX).then_some((inst, need)));
            let passed = match (editor.opcode(inst), constant) {
                (And, Some(mask)) => need.min(mask.active_bits().max(1)),
                (Trunc, _) => need.min(width.unwrap_or(need)),
                _ => need,
            };
            for &operand in operands {
                used.entry(operand).and_modify(|bits| *bits = passed.max(*bits)).or_insert(passed);
            }
        }
        Self(needs)
    }

    /// Whether some bits of an instruction may be wrong, so that its flags do not hold.
    pub fn is_partial(&self, inst: Inst) -> bool {
        self.0.contains_key(&inst)
    }

    /// The type of an instruction's lanes.
    pub fn lane_type(&self, editor: &Editor<'_>, inst: Inst) -> Type {
        self.0.get(&inst).map_or(editor.ty(inst), |need| Type::int(need.next_power_of_two().max(8)))
    }
}

/// Whether a value is a signed integer of 16 bits, which machines multiply cheaply.
pub(super) fn is_short(editor: &Editor<'_>, value: Value) -> bool {
    let source = |opcode| editor.ty(editor.operand(editor.defined_by(value, opcode)?, 0)).int_width();
    editor.ctx.as_int(value).is_some_and(|int| int.significant_bits() <= 16)
        || source(Opcode::SExt).is_some_and(|width| width <= 16)
        || source(Opcode::ZExt).is_some_and(|width| width < 16)
}
