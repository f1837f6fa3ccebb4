//! Escape analysis, or capture tracking: following a pointer forwards, to all that is done with it.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use truefold_ir::{AttrKind, CaptureParts, Editor, Inst, Intrinsic, Opcode, Use, Value};

use super::pointer::sole_object;

/// What an instruction does with a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum PointerUse {
    /// It is the address of a load, a store or an atomic that is not volatile.
    Access,
    /// It is the argument at this position, and the callee keeps no right to access through it.
    Argument(usize),
    /// It is compared, which shows something of its address but gives no right to access.
    Compare,
    /// It is returned.
    Return,
    /// Anything else: others may come to have it.
    Escape,
}

/// Shows `visit` each use of a pointer, and of the pointers that are derived from it.
pub fn walk_uses(
    editor: &Editor<'_>,
    pointer: Value,
    mut visit: impl FnMut(Inst, PointerUse) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let (mut pending, mut joins): (SmallVec<[Value; 16]>, _) = (smallvec![pointer], FxHashSet::default());
    // Breadth first, since the processor can then fetch the next pointer's uses while it waits for this one's.
    let mut next = 0;
    while let Some(&derived) = pending.get(next) {
        next += 1;
        for Use { user, position } in editor.uses(derived) {
            let opcode = editor.opcode(user);
            let how = match opcode {
                Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => {
                    // Without a join, only unreachable code has a cycle, and that is entered from nowhere.
                    pending.extend((Value::from(user) != pointer).then_some(Value::from(user)));
                    continue;
                }
                Opcode::Phi | Opcode::Select => {
                    pending.extend(joins.insert(user).then_some(Value::from(user)));
                    continue;
                }
                Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg
                    if position == usize::from(opcode == Opcode::Store)
                        && editor.op(user).access().is_some_and(|access| !access.volatile) =>
                {
                    PointerUse::Access
                }
                Opcode::ICmp => PointerUse::Compare,
                Opcode::Ret => PointerUse::Return,
                _ if editor.intrinsic_of(user) == Some(Intrinsic::ASSUME) => PointerUse::Compare,
                _ if opcode.is_call()
                    && (1..=editor.arguments(user).len()).contains(&position)
                    && !editor.is_volatile(user) =>
                {
                    let kept = kept_by_callee(editor, user, position - 1);
                    if !kept.is_empty() {
                        visit(user, PointerUse::Compare)?;
                    }
                    if CaptureParts::ADDRESS.contains(kept) {
                        PointerUse::Argument(position - 1)
                    } else {
                        PointerUse::Escape
                    }
                }
                _ => PointerUse::Escape,
            };
            visit(user, how)?;
        }
    }
    ControlFlow::Continue(())
}

fn kept_by_callee(editor: &Editor<'_>, call: Inst, position: usize) -> CaptureParts {
    let kept = |list| {
        let attrs = editor.ctx.param_attrs(list, position);
        if attrs.has(AttrKind::ByVal) {
            CaptureParts::empty()
        } else {
            attrs.captures().other | attrs.captures().result
        }
    };
    let [own, declared] = editor.call_attrs(editor.ctx, call).map(kept);
    own & declared
}

/// Whether a pointer to an object may be kept in memory, in an integer or by a callee while the function runs.
///
/// A compare with an unrelated pointer counts. It may be what is left of two `ptrtoint`s, after which an `inttoptr`
/// of the other address may reach this object.
pub(super) fn escapes(editor: &Editor<'_>, object: Value) -> bool {
    let is_unrelated = |&side: &Value| !editor.ctx.is_zero(side) && sole_object(editor, side) != object;
    let stop_at_escape = |user, how| match how {
        PointerUse::Escape => ControlFlow::Break(()),
        _ if editor.opcode(user) == Opcode::ICmp && editor.operands(user).iter().any(is_unrelated) => {
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    };
    walk_uses(editor, object, stop_at_escape).is_break()
}
