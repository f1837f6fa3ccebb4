//! Behind a branch, a select on the same condition has made its choice.
//!
//! ```text
//!       %v = select i1 %c, i32 %x, i32 %y
//!       br i1 %c, label %join, label %other
//! join: %p = phi i32 [ %v, %entry ], ...      =>   %p = phi i32 [ %x, %entry ], ...
//! ```

use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, Opcode, Use};

/// How many uses of a condition are looked at, and how many a select on it may have.
const MAX_USES: usize = 32;

pub(super) fn choose_behind_branches(editor: &mut Editor<'_>) {
    let dominators = editor.dominators();
    for &block in dominators.reverse_postorder() {
        let branch = editor.terminator(block).and_then(|end| editor.conditional_branch(end));
        let Some((condition, yes, no)) = branch.filter(|(_, yes, no)| yes != no) else { continue };
        let is_select = |&Use { user, position }: &Use| {
            editor.opcode(user) == Opcode::Select && position == 0 && editor.uses(user).nth(MAX_USES).is_none()
        };
        let selects: SmallVec<[Inst; 4]> =
            editor.uses(condition).take(MAX_USES).filter(is_select).map(|used| used.user).collect();
        for select in selects {
            for used in editor.uses(select).collect::<SmallVec<[Use; 8]>>() {
                let (home, from) = (editor.block_of(used.user), incoming_block(editor, used));
                let is_behind = |way: Block| {
                    from == Some(block) && home == way
                        || editor.single_predecessor(way).is_some() && dominators.dominates(way, from.unwrap_or(home))
                };
                if let Some(way) = [yes, no].into_iter().position(is_behind) {
                    editor.set_operand(used.user, used.position, editor.operand(select, 1 + way));
                }
            }
            editor.erase_if_dead(select);
        }
    }
}

/// The block from which a phi takes an operand.
fn incoming_block(editor: &Editor<'_>, Use { user, position }: Use) -> Option<Block> {
    (editor.opcode(user) == Opcode::Phi).then(|| editor.operand(user, position + 1).as_block())?
}
