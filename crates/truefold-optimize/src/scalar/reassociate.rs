//! `reassociate`: in a chain of one operator, the operands that a loop does not change are combined first.
//!
//! ```text
//! (%a + %i) + %b   =>   (%a + %b) + %i      ; and `licm` can take `%a + %b` out of the loop over `%i`
//! ```
//!
//! A chain that gains nothing keeps its order, and so its flags. `instcombine` gathers constants. Floats need
//! `reassoc` and `nsz`.

use smallvec::SmallVec;
use truefold_ir::{Editor, Flags, Inst, LoopForest, Opcode, Value, require};

const MAX_LEAVES: usize = 16;
const FLOAT_LICENCE: Flags = Flags::REASSOC.union(Flags::NSZ);

pub(super) fn run(editor: &mut Editor<'_>) {
    let loops = editor.loops();
    let outermost = loops.loops().filter(|&it| loops.parent(it).is_none());
    let insts = outermost.flat_map(|it| loops.blocks(it)).flat_map(|&block| editor.insts(block));
    let is_root = |&inst: &Inst| {
        is_link(editor, inst, inst) && editor.single_user(inst).is_none_or(|user| !is_link(editor, user, inst))
    };
    for root in insts.filter(is_root).collect::<Vec<_>>() {
        regroup(editor, &loops, root);
    }
}

/// Whether an instruction can be part of the same chain as `like`.
fn is_link(editor: &Editor<'_>, inst: Inst, like: Inst) -> bool {
    let opcode = editor.opcode(inst);
    opcode == editor.opcode(like)
        && opcode.is_commutative()
        && (opcode.is_int_binary() || editor.flags(inst).contains(FLOAT_LICENCE))
        && editor.parent(inst) == editor.parent(like)
}

fn regroup(editor: &mut Editor<'_>, loops: &LoopForest, root: Inst) -> Option<()> {
    let this = loops.innermost(editor.parent(root)?)?;
    let (mut links, mut leaves) = (SmallVec::<[Inst; 8]>::from_slice(&[root]), SmallVec::<[Value; 8]>::new());
    let mut next = 0;
    while let Some(&link) = links.get(next).filter(|_| links.len() < MAX_LEAVES) {
        next += 1;
        for &operand in editor.operands(link) {
            match operand.as_inst().filter(|&inner| is_link(editor, inner, root) && editor.has_one_use(inner)) {
                Some(inner) => links.push(inner),
                None => leaves.push(operand),
            }
        }
    }
    // A constant stays outermost, where it folds into an address.
    let is_fixed = |value: Value| !value.is_const() && loops.is_invariant(editor, this, value);
    let pairs = links.iter().filter(|&&link| editor.operands(link).iter().all(|&operand| is_fixed(operand))).count();
    let fixed = leaves.iter().filter(|&&leaf| is_fixed(leaf)).count();
    let varying = leaves.iter().filter(|leaf| !leaf.is_const()).count() - fixed;
    require(next == links.len() && varying > 0 && fixed >= 2 && (pairs == 0 || fixed > 2 * pairs + 1))?;
    leaves.sort_by_key(|&leaf| (leaf.is_const(), !is_fixed(leaf)));

    let (opcode, shared) =
        (editor.opcode(root), links.iter().fold(Flags::all(), |flags, &link| flags & editor.flags(link)));
    // No part of a sum without unsigned wrap wraps. A part of a float sum may overflow where the whole does not.
    let flags = shared & (Flags::REWRITING | Flags::NSZ | Flags::DISJOINT | Flags::NUW.when(opcode == Opcode::Add));
    let mut builder = editor.before(root);
    let regrouped = leaves.into_iter().reduce(|sum, leaf| builder.binary(opcode, flags, sum, leaf))?;
    editor.replace(root, regrouped);
    links[1..].iter().for_each(|&link| editor.erase_if_dead(link));
    Some(())
}
