//! Splitting and redirecting edges. The edits that only remove edges are the editor's own.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, MdKind, Opcode, Position, Value};

/// Whether the edges from one block to another can be led through a new block. Those that unwind or go to a
/// computed address cannot.
pub fn can_split_edge(editor: &Editor<'_>, from: Block, to: Block) -> bool {
    editor
        .terminator(from)
        .is_some_and(|end| matches!(editor.opcode(end), Opcode::Br | Opcode::Switch | Opcode::Invoke))
        && editor.first_non_phi(to).is_some_and(|first| !editor.opcode(first).is_pad())
}

/// Leads the edges from one block to another through a new block, if [`can_split_edge`].
///
/// ```text
/// from: br i1 %c, label %to, label %other   =>   from:     br i1 %c, label %to.split, label %other
///                                                to.split: br label %to
/// ```
pub fn split_edge(editor: &mut Editor<'_>, from: Block, to: Block) -> Block {
    let middle = split_predecessors(editor, to, &[from], ".split");
    editor.move_block(middle, editor.next_block(from).filter(|&next| next != middle).or(Some(middle)));
    middle
}

/// Leads the edges from some predecessors of a block through one new block, if [`can_split_edge`] for each.
///
/// ```text
/// block: %x = phi [1, %a], [2, %b], [3, %c]   =>   new:   %y = phi [1, %a], [2, %b]
///                                                         br label %block
///                                                  block: %x = phi [3, %c], [%y, %new]
/// ```
pub fn split_predecessors(editor: &mut Editor<'_>, block: Block, predecessors: &[Block], suffix: &str) -> Block {
    let middle = editor.add_block("", Some(block));
    editor.derive_name(middle, block, suffix);
    let moved: FxHashSet<Block> = predecessors.iter().copied().collect();
    predecessors.iter().for_each(|&from| _ = editor.retarget(from, block, middle));
    for phi in editor.phis(block).collect::<SmallVec<[Inst; 8]>>() {
        let arms: SmallVec<[(Value, Block); 4]> =
            editor.incoming(phi).filter(|(_, from)| moved.contains(from)).collect();
        let value = match arms[..] {
            [(first, _), ..] if arms.iter().all(|&(value, _)| value == first) => first,
            _ => {
                let ty = editor.ty(phi);
                let joined = editor.builder(Position::End(middle), None).phi(ty, &arms);
                editor.derive_name(joined, phi, suffix);
                joined.into()
            }
        };
        editor.retain_incoming(phi, |_, from| !moved.contains(&from));
        editor.add_incoming(phi, value, middle);
    }
    let ends: SmallVec<[Inst; 4]> = predecessors.iter().filter_map(|&from| editor.terminator(from)).collect();
    let location = ends.first().and_then(|&end| editor.location(end));
    editor.builder(Position::End(middle), location).jump(block);
    middle
}

/// Moves `!llvm.loop` from one terminator to another, which now holds the back edge.
pub fn move_loop_hints(editor: &mut Editor<'_>, from: Inst, to: Inst) {
    let ctx = editor.ctx;
    if let Some(hints) = ctx.attachment(editor.attachments(from), MdKind::LOOP) {
        editor.set_attachments(from, ctx.with_attachment(editor.attachments(from), MdKind::LOOP, None));
        editor.set_attachments(to, ctx.with_attachment(editor.attachments(to), MdKind::LOOP, hints));
    }
}
