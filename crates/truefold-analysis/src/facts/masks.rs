//! Values whose set bits are all at one end.

use truefold_ir::pattern::{any, binary, int_where, neg, not};
use truefold_ir::{ConstKind, Editor, Inst, Int, Intrinsic, Opcode, Value};

use super::Facts;

/// How many instructions are looked through.
const MAX_STEPS: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
enum End {
    Low,
    High,
}

impl Facts {
    /// Whether no set bit of an integer is above a clear one.
    pub fn is_low_mask(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.is_mask(editor, value, End::Low, at, MAX_STEPS)
    }

    /// Whether no set bit of an integer is below a clear one.
    pub fn is_high_mask(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.is_mask(editor, value, End::High, at, MAX_STEPS)
    }

    fn is_mask(&mut self, editor: &Editor<'_>, value: Value, end: End, at: Inst, steps: u32) -> bool {
        let Some(inst) = value.as_inst().filter(|_| steps > 0) else {
            let is_low = |mask: &Int| mask.is_zero() || mask.is_mask();
            let is_mask = |mask: &Int| if end == End::Low { is_low(mask) } else { is_low(&!mask) };
            let is_lane =
                |lane: Value| editor.ctx.is_poison(lane) || editor.matches(lane, int_where(is_mask)).is_some();
            return match editor.ctx.as_const(value) {
                Some(ConstKind::Aggregate(lanes)) => lanes.iter().all(|&lane| is_lane(lane.into())),
                _ => is_lane(value),
            };
        };
        let less_one =
            |value| editor.matches(value, binary(Opcode::Add, any, int_where(Int::is_all_ones))).map(|(x, ())| x);
        if let Some(power) = if end == End::Low { less_one(value) } else { editor.matches(value, neg(any)) } {
            return self.is_power_of_two(editor, power, true, at);
        }
        let opposite = if end == End::Low { End::High } else { End::Low };
        let mut all =
            |values: &[Value], end| values.iter().all(|&value| self.is_mask(editor, value, end, at, steps - 1));
        if let Some(inverse) = editor.matches(value, not(any)) {
            return all(&[inverse], opposite);
        }
        let args = editor.arguments(inst);
        match (editor.opcode(inst), end) {
            (Opcode::ZExt | Opcode::LShr, End::Low) | (Opcode::Shl, End::High) => all(&args[..1], end),
            (Opcode::SExt | Opcode::Trunc | Opcode::AShr, _) => all(&args[..1], end),
            (Opcode::And | Opcode::Or, _) => all(args, end),
            (Opcode::Select, _) => all(&args[1..], end),
            // The bits up to the lowest one, or above it. Both uses must see the same value.
            (Opcode::Xor, _) => [(args[0], args[1]), (args[1], args[0])].into_iter().any(|(x, other)| {
                let from = if end == End::Low { less_one(other) } else { editor.matches(other, neg(any)) };
                from == Some(x) && self.is_not_undef(editor, x, at)
            }),
            _ => match editor.intrinsic_of(inst) {
                Some(Intrinsic::UMIN | Intrinsic::UMAX | Intrinsic::SMIN | Intrinsic::SMAX) => all(args, end),
                Some(Intrinsic::BITREVERSE) => all(args, opposite),
                _ => false,
            },
        }
    }
}
