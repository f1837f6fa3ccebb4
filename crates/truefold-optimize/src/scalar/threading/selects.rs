//! Behind a branch, a select on the same condition has made its choice.
//!
//! ```text
//!       %v = select i1 %c, i32 %x, i32 %y
//!       br i1 %c, label %join, label %other
//! join: %p = phi i32 [ %v, %entry ], ...      =>   %p = phi i32 [ %x, %entry ], ...
//! ```
//!
//! The same goes for a select that feeds a computation whose result is only used behind the branch, as in an iterator
//! that steps `if p == end { p } else { p + 1 }`.

use smallvec::SmallVec;
use truefold_analysis::memory::is_speculatable;
use truefold_ir::{Block, Dominators, Editor, Inst, Opcode, Use, Value};

/// How many uses of a condition are looked at, and how many a select on it may have.
const MAX_USES: usize = 32;

pub(super) fn choose_behind_branches(editor: &mut Editor<'_>) {
    let dominators = editor.dominators();
    for &block in dominators.reverse_postorder() {
        let branch = editor.terminator(block).and_then(|end| editor.conditional_branch(end));
        let Some((condition, yes, no)) = branch.filter(|(_, yes, no)| yes != no) else { continue };
        let is_select = |&Use { user, position }: &Use| {
            matches!(editor.opcode(user), Opcode::Select | Opcode::ZExt)
                && position == 0
                && editor.uses(user).nth(MAX_USES).is_none()
        };
        let selects: SmallVec<[Inst; 4]> =
            editor.uses(condition).take(MAX_USES).filter(is_select).map(|used| used.user).collect();
        for select in selects {
            for used in editor.uses(select).collect::<SmallVec<[Use; 8]>>() {
                let is_behind = |way, used| is_behind(editor, &dominators, (block, way), used);
                let is_needed_only_behind = |way| {
                    let (opcode, uses) = (editor.opcode(used.user), editor.uses(used.user));
                    opcode.is_pure()
                        && !opcode.is_int_division()
                        && is_speculatable(editor, used.user)
                        && uses.enumerate().all(|(count, used)| count < MAX_USES && is_behind(way, used))
                };
                let directly = [yes, no].into_iter().position(|way| is_behind(way, used));
                let Some(way) = directly.or_else(|| [yes, no].into_iter().position(is_needed_only_behind)) else {
                    continue;
                };
                if directly.is_none() {
                    // On the other way it now has another value.
                    editor.salvage(used.user);
                    editor.replace_debug_uses(used.user.into(), editor.ctx.poison(editor.ty(used.user)).into());
                }
                editor.set_operand(used.user, used.position, arm(editor, select, way));
            }
            editor.erase_if_dead(select);
        }
    }
}

/// What a select gives on the first or the second way. An extended condition is a select of one and zero.
fn arm(editor: &Editor<'_>, select: Inst, way: usize) -> Value {
    match editor.opcode(select) {
        Opcode::ZExt => editor.ctx.small_int(editor.ty(select), (way == 0).into()).into(),
        _ => editor.operand(select, 1 + way),
    }
}

/// Whether a use is reached only over an edge.
fn is_behind(editor: &Editor<'_>, dominators: &Dominators, (block, way): (Block, Block), used: Use) -> bool {
    let (home, from) = (editor.block_of(used.user), incoming_block(editor, used));
    from == Some(block) && home == way
        || editor.single_predecessor(way).is_some() && dominators.dominates(way, from.unwrap_or(home))
}

/// The block from which a phi takes an operand.
fn incoming_block(editor: &Editor<'_>, Use { user, position }: Use) -> Option<Block> {
    (editor.opcode(user) == Opcode::Phi).then(|| editor.operand(user, position + 1).as_block())?
}
