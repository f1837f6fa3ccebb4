//! `cmpxchg` as load-linked and store-conditional.
//!
//! ```text
//! cmpxchg ptr %p, i32 %expected, i32 %new   =>   start: %old = load-linked %p
//!                                                       br (icmp eq %old, %expected), label %try, label %end
//!                                                try:   %status = store-conditional %new, %p
//!                                                       br (icmp eq %status, 0), label %end, label %start
//! ```

use truefold_ir::{
    AtomicOrdering, AttrKind, AttrList, Attribute, Block, Builder, Editor, Flags, Inst, Intrinsic, Opcode, Place,
    Position, Predicate, Type, Value,
};

use super::loops::open_blocks;
use super::{Atomic, Atomics, Fencing, Field, Linked};

/// Calls an intrinsic whose last argument is the address of an `element`, and whose name has that pointer's type.
pub(crate) fn call_on_element(b: &mut Builder<'_, '_>, id: Intrinsic, args: &[Value], element: Type) -> Value {
    let last = args.len() - 1;
    let call = b.intrinsic(Flags::NONE, id, &[b.ty(args[last])], args);
    let attrs = b.ctx().with_attr(AttrList::EMPTY, Place::Param(last), Attribute::Type(AttrKind::ElementType, element));
    b.editor.set_call_attrs(call, attrs);
    call.into()
}

/// Replaces a `cmpxchg`.
pub(super) fn exchange(editor: &mut Editor<'_>, target: &dyn Atomics, linked: &dyn Linked, atomic: &Atomic) {
    let fencing = target.fencing(atomic);
    let fenced = matches!(fencing, Fencing::Around(_));
    let ordering = if fenced { AtomicOrdering::Monotonic } else { atomic.ordering() };
    // The leading fence waits until the store is sure to be tried. A retry then skips it, by a second copy of the
    // load. Where size counts most, the fence comes first and there is no copy.
    let fence_first = editor.ctx.fn_attrs(editor.function_attrs()).has(AttrKind::MinSize) && !atomic.weak;
    let reloads = fenced && atomic.access.ordering.releases() && !atomic.weak && !fence_first;

    let b = &mut editor.before(atomic.inst);
    let (_, [start, fenced_store, try_store, reload, success, no_store, failure], end) =
        open_blocks(b, atomic, BLOCKS, "cmpxchg.end");
    let leading_fence = |b: &mut Builder<'_, '_>, here: bool| {
        if fenced && here {
            target.leading_fence(b, atomic, atomic.access.ordering);
        }
    };
    leading_fence(b, fence_first);
    let field = Field::locate(b, atomic, target.narrowest());
    let cell = field.cell(atomic);
    b.jump(start);

    let load_and_compare = |b: &mut Builder<'_, '_>, block: Block, if_equal: Block| {
        b.position = Position::End(block);
        let word = linked.load(b, cell.ty, cell.address, ordering);
        let (found, expected) = (field.extract(b, word), atomic.expected(b.editor));
        let equal = b.named("should_store").icmp(Predicate::Eq, found, expected);
        likely_branch(b, equal, if_equal, no_store);
        word
    };
    let first = load_and_compare(b, start, fenced_store);

    b.position = Position::End(fenced_store);
    leading_fence(b, !fence_first);
    b.jump(try_store);

    b.position = Position::End(try_store);
    let matching = b.named("loaded.trystore").phi(cell.ty, &[(first, fenced_store)]);
    let new = field.insert(b, matching.into(), atomic.value(b.editor));
    let (status, zero) = (linked.store(b, new, cell.address, ordering), b.ctx().zero(Type::I32));
    let stored = b.named("success").icmp(Predicate::Eq, status, zero);
    let retry = if reloads { reload } else { start };
    likely_branch(b, stored, success, if atomic.weak { failure } else { retry });

    let mut unequal = vec![(first, start)];
    if reloads {
        let second = load_and_compare(b, reload, try_store);
        b.editor.add_incoming(matching, second, reload);
        unequal.push((second, reload));
    } else {
        b.position = Position::End(reload);
        b.unreachable();
    }

    b.position = Position::End(success);
    if fencing != Fencing::Own {
        target.trailing_fence(b, atomic, atomic.access.ordering);
    }
    b.jump(end);

    b.position = Position::End(no_store);
    let mut failed = vec![(b.named("loaded.nostore").phi(cell.ty, &unequal).into(), no_store)];
    failed.extend(atomic.weak.then_some((matching.into(), try_store)));
    linked.clear(b);
    b.jump(failure);

    b.position = Position::End(failure);
    let failed = b.named("loaded.failure").phi(cell.ty, &failed);
    if fenced {
        target.trailing_fence(b, atomic, atomic.failure);
    }
    b.jump(end);

    b.position = Position::Start(end);
    let word = b.named("loaded.exit").phi(cell.ty, &[(matching.into(), success), (failed.into(), failure)]);
    let [yes, no] = [true, false].map(|flag| b.ctx().bool(flag).into());
    let succeeded = b.named("success").phi(Type::I1, &[(yes, success), (no, failure)]);
    let old = field.extract(b, word.into());
    replace_by_parts(b, atomic, [old, succeeded.into()]);
}

const BLOCKS: [&str; 7] = [
    "cmpxchg.start",
    "cmpxchg.fencedstore",
    "cmpxchg.trystore",
    "cmpxchg.releasedload",
    "cmpxchg.success",
    "cmpxchg.nostore",
    "cmpxchg.failure",
];

fn likely_branch(b: &mut Builder<'_, '_>, condition: Value, likely: Block, unlikely: Block) {
    let branch = b.branch(condition, likely, unlikely);
    b.editor.set_weights(branch, &[(1 << 20) - 1, 1]);
}

/// Gives the parts straight to those who take the pair apart, so that a branch on success can see the phi.
fn replace_by_parts(b: &mut Builder<'_, '_>, atomic: &Atomic, parts: [Value; 2]) {
    let extracts: Vec<Inst> =
        b.editor.users(atomic.inst).filter(|&u| b.editor.opcode(u) == Opcode::ExtractValue).collect();
    for extract in extracts {
        b.editor.replace_uses(extract, parts[usize::from(b.ty(extract) == Type::I1)]);
        b.editor.erase(extract);
    }
    if b.editor.is_used(atomic.inst) {
        let pair = atomic.outcome(b, parts[0], parts[1]);
        b.editor.replace_uses(atomic.inst, pair);
    }
    b.editor.erase(atomic.inst);
}
