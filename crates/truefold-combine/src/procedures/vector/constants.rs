//! A long constant that is built one member at a time.
//!
//! ```text
//! %a = insertvalue [500 x i32] poison, i32 7, 0
//! %b = insertvalue [500 x i32] %a, i32 8, 1        =>    [i32 7, i32 8, ...]
//! ...
//! ```
//!
//! Folding each insert would copy the whole constant each time, so the chain is folded at its end, all at once.

use smallvec::SmallVec;
use truefold_ir::{Const, Context, Detail, Editor, Inst, Opcode, Value, fold};
use truefold_transform::require;

use crate::{Combiner, Rewrite};

/// The members that may be spelled out for each insert, which keeps the output in proportion to the input.
const MEMBERS_PER_INSERT: u64 = 16;

struct Insert {
    path: SmallVec<[u32; 2]>,
    member: Const,
}

/// What an instruction inserts, if that is a small constant at a fixed place.
fn insert_of(ed: &Editor<'_>, inst: Inst) -> Option<Insert> {
    let ctx = ed.ctx;
    let path = match (ed.opcode(inst), ed.op(inst).detail) {
        (Opcode::InsertValue, Detail::Indices(path)) => ctx.indices(path).into(),
        (Opcode::InsertElement, _) => {
            let lane = ctx.as_int(ed.operand(inst, 2))?.clamped(u32::MAX);
            (lane < ctx.fixed_lanes(ed.ty(inst))?).then(|| SmallVec::from_slice(&[lane]))?
        }
        _ => return None,
    };
    let member = ed.operand(inst, 1).as_const()?;
    let parts = ctx.const_operands(member);
    let is_flat = parts.len() as u64 <= MEMBERS_PER_INSERT && parts.iter().all(|&it| ctx.const_operands(it).is_empty());
    is_flat.then_some(Insert { path, member })
}

pub(super) fn insert_all(cx: &mut Combiner<'_, '_>, last: Inst) -> Option<Rewrite> {
    let ed = &*cx.ed;
    let mut inserts = vec![insert_of(ed, last)?];
    let goes_on = |user| insert_of(ed, user).is_some() && ed.operand(user, 0) == last.into();
    require(!ed.single_user(last).is_some_and(goes_on))?;
    let mut base: Value = ed.operand(last, 0);
    while let Some(inst) = base.as_inst() {
        // Unreachable code may form a cycle.
        inserts.push(insert_of(ed, inst).filter(|_| ed.has_one_use(inst) && inst != last)?);
        base = ed.operand(inst, 0);
    }
    inserts.reverse();
    let mut room = fold::MAX_INSERTED_INTO + MEMBERS_PER_INSERT * inserts.len() as u64;
    let whole = with_inserts(cx.ctx, base.as_const()?, &mut inserts, 0, &mut room)?;
    (inserts.len() > 1).then(|| whole.into())
}

/// A member at some depth after the inserts into it, which are in the program's order.
fn with_inserts(ctx: &Context, old: Const, inserts: &mut [Insert], depth: usize, room: &mut u64) -> Option<Const> {
    let (old, inserts) = match inserts.iter().rposition(|insert| insert.path.len() == depth) {
        Some(at) => (inserts[at].member, &mut inserts[at + 1..]),
        None => (old, inserts),
    };
    if inserts.is_empty() {
        return Some(old);
    }
    let ty = ctx.const_type(old);
    let count = ctx.member_count(ty).or(ctx.fixed_lanes(ty).map(u64::from))?;
    *room = room.checked_sub(count)?;
    let mut members = (0..count).map(|index| ctx.member(old, index)).collect::<Option<Vec<_>>>()?;
    inserts.sort_by_key(|insert| insert.path[depth]);
    for group in inserts.chunk_by_mut(|a, b| a.path[depth] == b.path[depth]) {
        let member = &mut members[group[0].path[depth] as usize];
        *member = with_inserts(ctx, *member, group, depth + 1, room)?;
    }
    Some(ctx.aggregate(ty, &members))
}
