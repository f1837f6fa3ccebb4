//! Moving the accesses through a phi or a select of pointers onto its arms.

use rustc_hash::FxHashMap;
use truefold_analysis::memory::can_load_at;
use truefold_ir::{Access, Align, Block, ConstKind, Detail, Editor, Inst, Opcode, Position, Value};

use truefold_transform::promote::is_hint;

/// How far a load may be from its phi.
const MAX_DISTANCE: usize = 64;
/// How many selects below an arm are looked through.
const MAX_DEPTH: u32 = 2;

/// Removes the phis and selects that use an alloca, if they are all that keeps it in memory and all can go.
pub(super) fn through_merges(editor: &mut Editor<'_>, alloca: Inst, merges: &[Inst], may_add_blocks: bool) -> bool {
    let merges: Vec<Inst> = merges.iter().copied().filter(|&merge| !editor.is_erased(merge)).collect();
    let can_go = |&merge: &Inst| match editor.opcode(merge) {
        Opcode::Phi => can_load_on_edges(editor, merge),
        _ => editor.users(merge).all(|user| {
            editor.op(user).access().is_some_and(|access| access.is_unordered())
                && editor.address(user) == Some(merge.into())
                && (may_add_blocks || safe_arms(editor, merge, user).iter().all(Option::is_some))
        }),
    };
    let is_obstacle = |user| {
        editor.op(user).access().map_or(editor.opcode(user) == Opcode::Call && !is_hint(editor, user), |a| a.volatile)
    };
    if merges.is_empty() || !merges.iter().all(can_go) || editor.users(alloca).any(is_obstacle) {
        return false;
    }
    for merge in merges {
        let users: Vec<Inst> = editor.users(merge).collect();
        match editor.opcode(merge) {
            Opcode::Phi => load_on_edges(editor, merge, &users),
            _ => users.into_iter().for_each(|access| access_each_arm(editor, merge, access)),
        }
        let arms = |opcode| editor.operands(merge).iter().filter_map(|&arm| editor.defined_by(arm, opcode)).collect();
        let (casts, selects): (Vec<Inst>, Vec<Inst>) = (arms(Opcode::AddrSpaceCast), arms(Opcode::Select));
        editor.erase(merge);
        casts.into_iter().for_each(|cast| editor.erase_if_dead(cast));
        for select in selects {
            if !editor.is_erased(select) && editor.is_dead(select) {
                editor.erase(select);
            }
        }
    }
    true
}

fn can_load_on_edges(editor: &Editor<'_>, phi: Inst) -> bool {
    let (ctx, block) = (editor.ctx, editor.block_of(phi));
    let Some(first) = editor.users(phi).next() else { return false };
    let quiet = || editor.insts_after(phi).take(MAX_DISTANCE).take_while(|&i| !editor.has_side_effects(ctx, i));
    let is_early_load = |user| {
        editor.opcode(user) == Opcode::Load
            && editor.op(user).access().is_some_and(|access| access.is_plain())
            && editor.ty(user) == editor.ty(first)
            && quiet().any(|inst| inst == user)
    };
    let align = editor.users(phi).filter_map(|user| editor.op(user).access()).map(|access| access.align).max();
    let suits = |(pointer, from): (Value, Block)| {
        editor.terminator(from).zip(align).is_some_and(|(end, align)| {
            matches!(editor.opcode(end), Opcode::Br | Opcode::Switch | Opcode::IndirectBr)
                && (editor.jump_target(end) == Some(block)
                    || can_load_at(editor, pointer, editor.ty(first), align, end))
        })
    };
    editor.users(phi).all(is_early_load) && editor.incoming(phi).all(suits)
}

fn load_on_edges(editor: &mut Editor<'_>, phi: Inst, loads: &[Inst]) {
    let (ty, first) = (editor.ty(loads[0]), loads[0]);
    let Some(access) = editor.op(first).access() else { return };
    let mut loaded: FxHashMap<Block, Value> = FxHashMap::default();
    let mut arms: Vec<(Value, Block)> = editor.incoming(phi).collect();
    for (value, from) in &mut arms {
        let Some(end) = editor.terminator(*from) else { continue };
        *value = *loaded.entry(*from).or_insert_with(|| editor.before(end).load(ty, *value, access).into());
    }
    let merged = editor.before(phi).phi(ty, &arms);
    loads.iter().for_each(|&load| editor.replace(load, merged));
}

/// An arm of a select. A variable is accessed in its own address space, where it is known to be good.
fn arm_address(editor: &Editor<'_>, select: Inst, arm: usize) -> Value {
    let (ctx, address) = (editor.ctx, editor.operand(select, arm));
    let source = match ctx.as_const(address) {
        Some(ConstKind::Expr(cast)) if cast.op.opcode == Opcode::AddrSpaceCast => Some(cast.operands[0].into()),
        _ => editor.defined_by(address, Opcode::AddrSpaceCast).map(|cast| editor.operand(cast, 0)),
    };
    let is_variable = |&it: &Value| editor.defined_by(it, Opcode::Alloca).is_some() || ctx.as_global(it).is_some();
    source.filter(is_variable).unwrap_or(address)
}

/// For each arm of a select, an alignment with which the access is a load that cannot trap there. It may claim less
/// than the access does, but no less than its type needs, since that load would be slow.
fn safe_arms(editor: &Editor<'_>, select: Inst, access: Inst) -> [Option<Align>; 2] {
    let load = editor.op(access).access().filter(|load| editor.opcode(access) == Opcode::Load && load.is_plain());
    [1, 2].map(|arm| {
        let (claimed, ty, address) = (load?.align, editor.ty(access), arm_address(editor, select, arm));
        let least = claimed.min(editor.ctx.abi_align(ty));
        [claimed, least].into_iter().find(|&align| can_load_leaves(editor, address, align, access, MAX_DEPTH))
    })
}

/// Whether a load cannot trap at an address, or else at any that a tree of selects may choose for it.
fn can_load_leaves(editor: &Editor<'_>, address: Value, align: Align, load: Inst, depth: u32) -> bool {
    match editor.defined_by(address, Opcode::Select).filter(|_| depth > 0) {
        Some(select) => {
            [1, 2].iter().all(|&arm| can_load_leaves(editor, arm_address(editor, select, arm), align, load, depth - 1))
        }
        None => can_load_at(editor, address, editor.ty(load), align, load),
    }
}

/// Speculates a load at each leaf, and chooses among the values. The address itself is poison if a condition is.
///
/// ```text
/// %p = select i1 %c, ptr %a, ptr %b        %x = load i32, ptr %a
/// %v = load i32, ptr %p               =>   %y = load i32, ptr %b
///                                          %v = select i1 %c, i32 %x, i32 %y
/// ```
fn load_leaves(editor: &mut Editor<'_>, address: Value, align: Align, load: Inst, depth: u32) -> Value {
    if let Some(select) = editor.defined_by(address, Opcode::Select).filter(|_| depth > 0) {
        let arms = [1, 2].map(|arm| load_leaves(editor, arm_address(editor, select, arm), align, load, depth - 1));
        return choose(editor, select, arms, load);
    }
    let copy = editor.insert_copy(Position::Before(load), load);
    editor.set_operand(copy, 0, address);
    editor.set_op(copy, editor.op(copy).with_detail(Detail::Access(Access::plain(align))));
    editor.speculate(copy);
    copy.into()
}

/// Makes the choice of a select between other values, before an instruction.
fn choose(editor: &mut Editor<'_>, select: Inst, [yes, no]: [Value; 2], before: Inst) -> Value {
    let (condition, weights) = (editor.operand(select, 0), editor.weights(select).unwrap_or_default());
    let chosen = editor.before(before).select(condition, yes, no);
    chosen.as_inst().into_iter().for_each(|chosen| editor.set_weights(chosen, &weights));
    chosen
}

/// Makes the access on each arm: at once where that is safe, and else in a block of its own.
fn access_each_arm(editor: &mut Editor<'_>, select: Inst, access: Inst) {
    let (condition, safe, ty) = (editor.operand(select, 0), safe_arms(editor, select, access), editor.ty(access));
    let pointer = editor.operands(access).len() - 1;
    let copy_for = |editor: &mut Editor<'_>, arm: usize, at: Position| {
        let copy = editor.insert_copy(at, access);
        editor.set_operand(copy, pointer, arm_address(editor, select, arm + 1));
        Value::from(copy)
    };
    let early = [0, 1]
        .map(|arm| Some(load_leaves(editor, arm_address(editor, select, arm + 1), safe[arm]?, access, MAX_DEPTH)));
    if let [Some(yes), Some(no)] = early {
        let chosen = choose(editor, select, [yes, no], access);
        return editor.replace(access, chosen);
    }
    let (head, location) = (editor.block_of(access), editor.location(access));
    let tail = editor.split_block(access, "");
    let arms = [0, 1].map(|arm| {
        early[arm].map(|value| (value, head)).unwrap_or_else(|| {
            let block = editor.add_block("", Some(tail));
            let jump = editor.builder(Position::End(block), location).jump(tail);
            (copy_for(editor, arm, Position::Before(jump)), block)
        })
    });
    let [yes, no] = arms.map(|(_, block)| if block == head { tail } else { block });
    let branch = editor.builder(Position::End(head), location).branch(condition, yes, no);
    editor.set_weights(branch, &editor.weights(select).unwrap_or_default());
    if editor.opcode(access) == Opcode::Load {
        let merged = editor.before(access).phi(ty, &arms);
        editor.replace(access, merged);
    }
    editor.erase(access);
}
