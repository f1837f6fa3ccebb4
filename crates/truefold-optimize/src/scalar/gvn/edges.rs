//! Putting a load on the one edge that lacks its value: partial redundancy elimination (PRE) of loads.
//!
//! ```text
//! a:    br i1 %c, label %join, label %b        a:     br i1 %c, label %split, label %b
//!                                         =>   split: %early = load i32, ptr %p
//! join: %v = load i32, ptr %p                  join:  %v = phi i32 [ %early, %split ], ...
//! ```
//!
//! An edge that needs a block of its own gets it only after the walk, which relies on the dominators. Until then the
//! load's value is an opaque stand-in, since a load before the branch would tell the analyses that its address is good.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::memory::{Location, across_iterations};
use truefold_ir::{Attachments, Block, Editor, Flags, Inst, MdKind, Opcode, Operation, Position, Type, Value};
use truefold_transform::split_edge;

pub(super) struct EdgeLoad {
    edge: (Block, Block),
    op: Operation,
    tags: Attachments,
    /// The instructions that compute the address. The last only holds on to it.
    address: SmallVec<[Inst; 3]>,
    stand_in: Inst,
}

/// The value that `load` would give on an edge into its block.
pub(super) fn load_on(
    editor: &mut Editor<'_>,
    load: Inst,
    edge: (Block, Block),
    location: &Location,
    deferred: &mut Vec<EdgeLoad>,
) -> Value {
    let (ctx, end, op) = (editor.ctx, editor.terminator(edge.0).expect("a finished block"), *editor.op(load));
    let (at, place, first_new) = (Position::Before(end), editor.location(load), editor.slot_count());
    let address = on_edge(editor, edge, editor.operand(load, 0)).unwrap_or_else(|| {
        let base = on_edge(editor, edge, location.base).unwrap_or_else(|| {
            let (gep, operands) = translated_gep(editor, edge, location.base).expect("the plan has checked");
            editor.insert_like(at, *editor.op(gep), &operands, place, Attachments::NONE).into()
        });
        let offset = ctx.small_int(ctx.index_type(editor.ty(base)), location.offset).into();
        if location.offset == 0 { base } else { editor.builder(at, place).gep(Flags::NONE, Type::I8, base, &[offset]) }
    });
    // The load may leave the loop of its access group, and the declarations of its scopes.
    let tags = ctx.filter_attachments(across_iterations(editor, editor.attachments(load)), |kind, _| {
        kind != MdKind::ACCESS_GROUP
    });
    if editor.jump_target(end).is_some() {
        return editor.insert_like(at, op, &[address], place, tags).into();
    }
    editor.insert(at, Operation::new(Opcode::Freeze, editor.ty(address)), &[address]);
    let address = (first_new..editor.slot_count()).map(Inst::new).collect();
    let unknown = [ctx.poison(op.ty).into()];
    let stand_in = editor.insert_like(at, Operation::new(Opcode::Freeze, op.ty), &unknown, place, Attachments::NONE);
    deferred.push(EdgeLoad { edge, op, tags, address, stand_in });
    stand_in.into()
}

/// Splits the edges, and makes their loads.
pub(super) fn insert_deferred(editor: &mut Editor<'_>, deferred: Vec<EdgeLoad>) {
    let mut middles = FxHashMap::default();
    for EdgeLoad { edge, op, tags, address, stand_in } in deferred {
        let middle = *middles.entry(edge).or_insert_with(|| split_edge(editor, edge.0, edge.1));
        let (at, holder) =
            (Position::Before(editor.terminator(middle).expect("a finished block")), address[address.len() - 1]);
        address.iter().for_each(|&inst| editor.move_to(inst, at));
        let load = editor.insert_like(at, op, &[editor.operand(holder, 0)], editor.location(stand_in), tags);
        editor.erase(holder);
        editor.replace(stand_in, load);
    }
}

/// What a value is on an edge, if it is a phi of the edge's target or is defined above that.
pub(super) fn on_edge(editor: &Editor<'_>, (from, to): (Block, Block), value: Value) -> Option<Value> {
    match value.as_inst().filter(|&inst| editor.block_of(inst) == to) {
        Some(phi) if editor.opcode(phi) == Opcode::Phi => editor.incoming_from(phi, from),
        Some(_) => None,
        None => Some(value),
    }
}

/// A `getelementptr` at the target of an edge, and its operands on that edge.
pub(super) fn translated_gep(
    editor: &Editor<'_>,
    edge: (Block, Block),
    value: Value,
) -> Option<(Inst, SmallVec<[Value; 4]>)> {
    let gep = editor.defined_by(value, Opcode::GetElementPtr)?;
    Some((gep, editor.operands(gep).iter().map(|&operand| on_edge(editor, edge, operand)).collect::<Option<_>>()?))
}
