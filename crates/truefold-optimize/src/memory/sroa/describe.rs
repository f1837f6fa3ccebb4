//! Telling the debugger which piece of a variable each part holds.

use truefold_ir::debug::{Expression, Fragment, Step, op};
use truefold_ir::{DebugRecord, Editor, Inst, Position, RecordKind};

use super::rewrite::Part;

/// Replaces each `dbg_declare` of an alloca by one for each part that holds some of the variable.
pub(super) fn split_declares(editor: &mut Editor<'_>, alloca: Inst, size: u64, parts: &[Part]) {
    for declare in editor.records_of(alloca, RecordKind::Declare) {
        let Some(record) = editor.record(declare) else { continue };
        let whole = Expression::read(editor.ctx, record.expression);
        let variable_bits = editor.ctx.variable_bits(record.variable);
        for part in parts {
            let held = editor.ctx.size_in_bits(part.ty).unwrap_or(0).min(part.size() * 8);
            let held = Fragment { offset: part.start * 8, bits: held };
            if let Some(expression) = piece(&whole, variable_bits, size.saturating_mul(8), held) {
                let record = DebugRecord { expression: Some(expression.intern(editor.ctx)), ..record };
                editor.insert_record(Position::Before(declare), record, part.alloca.into(), editor.location(declare));
            }
        }
        editor.erase(declare);
    }
}

/// The expression for what the bits `held` of an alloca have of a variable.
fn piece(whole: &Expression, variable_bits: Option<u64>, alloca_bits: u64, held: Fragment) -> Option<Expression> {
    let (start, rest) = match &whole.steps[..] {
        [Step(op::PLUS_UCONST, bytes, _), rest @ ..] => (bytes.checked_mul(8)?, rest),
        all => (0, all),
    };
    let at = |bit: u64| Step::offset(((bit - held.offset) / 8) as i64);
    if !rest.is_empty() {
        // The variable is computed from the bytes at that offset, and so is not cut with the alloca.
        let steps = (held.offset..held.offset + held.bits).contains(&start).then(|| at(start))?;
        return Some(Expression { steps: steps.chain(rest.iter().copied()).collect(), ..whole.clone() });
    }
    let bits = variable_bits.unwrap_or(alloca_bits.saturating_sub(start));
    let described = whole.fragment.unwrap_or(Fragment { offset: 0, bits });
    let (first, end) = (start.max(held.offset), start.checked_add(described.bits)?.min(held.offset + held.bits));
    let fragment = Fragment { offset: described.offset + (first - start), bits: end.checked_sub(first)? };
    (fragment.bits != 0).then(|| Expression {
        steps: at(first).collect(),
        stack_value: false,
        fragment: (fragment != Fragment { offset: 0, bits }).then_some(fragment),
    })
}
