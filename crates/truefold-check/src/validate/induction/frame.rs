//! Which calls cannot reach their caller's frame, and so may be marked `tail`.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{AttrKind, Inst, Intrinsic, Opcode, Value};

use crate::machine::Code;

/// The instructions that are handed a pointer into the frame, or that may run once one has escaped.
pub fn reaching_frame(code @ Code { ctx, body }: Code<'_>) -> FxHashSet<Inst> {
    // Variable arguments lie in the frame, and may be reached through a list anywhere.
    if ctx.signature(ctx.global(body.function()).ty).is_variadic() {
        return body.all_insts().collect();
    }
    let ((mut reaching, mut escapes), mut later) = (uses_of_frame(code), FxHashSet::default());
    while let Some(inst) = escapes.pop() {
        if later.insert(inst) {
            match body.insts_after(inst).next() {
                Some(next) => escapes.push(next),
                None => escapes.extend(body.successors(body.block_of(inst)).filter_map(|it| body.insts(it).next())),
            }
        }
    }
    reaching.extend(later);
    reaching
}

/// The users of pointers into the frame, and those among them after which others may know one.
fn uses_of_frame(code @ Code { ctx, body }: Code<'_>) -> (FxHashSet<Inst>, Vec<Inst>) {
    use AttrKind::{ByVal, InAlloca, Preallocated};
    let is_in_frame = |at| [ByVal, InAlloca, Preallocated].iter().any(|&it| ctx.param_attrs(code.attrs(), at).has(it));
    let mut pointers: Vec<_> = body.args().enumerate().filter(|it| is_in_frame(it.0)).map(|it| it.1).collect();
    let (mut uses, mut escapes) = (FxHashMap::<Value, Vec<(Inst, usize)>>::default(), Vec::new());
    for inst in body.all_insts() {
        body.operands(inst).iter().enumerate().for_each(|(at, &it)| uses.entry(it).or_default().push((inst, at)));
        pointers.extend((body.opcode(inst) == Opcode::Alloca).then_some(Value::from(inst)));
        escapes.extend(body.intrinsic(ctx, inst).filter(|&it| shows_frame(it)).map(|_| inst));
    }
    let mut users = FxHashSet::default();
    while let Some(pointer) = pointers.pop() {
        for (user, at) in uses.remove(&pointer).unwrap_or_default() {
            users.insert(user);
            let is_kept = match body.opcode(user) {
                Opcode::GetElementPtr | Opcode::Phi | Opcode::Select | Opcode::AddrSpaceCast => {
                    pointers.push(user.into());
                    false
                }
                Opcode::Load | Opcode::ICmp => false,
                Opcode::Store => at == 0,
                Opcode::Call | Opcode::Invoke if (1..=body.arguments(user).len()).contains(&at) => {
                    body.may_capture(ctx, user, at - 1)
                }
                _ => true,
            };
            escapes.extend(is_kept.then_some(user));
        }
    }
    (users, escapes)
}

/// Whether an intrinsic may give or take an address in the frame of the function that calls it.
pub fn shows_frame(intrinsic: Intrinsic) -> bool {
    ["address", "frame", "stack", "local", "sponentry", "register", "va_", "gcroot", "coro.", "eh.", "experimental."]
        .iter()
        .any(|part| intrinsic.name().contains(part))
}
