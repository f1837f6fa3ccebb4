//! `loop-rotate`: moves the test at the top of a loop to its bottom, and leaves a copy in front as a guard. That is,
//! `while (i < n) body` becomes `if (i < n) do body while (i < n)`.
//!
//! ```text
//! entry: br label %head                               entry: %any = icmp slt i32 0, %n
//!                                                            br i1 %any, label %body, label %exit
//! head:  %i = phi [ 0, %entry ], [ %next, %body ]     body:  %i = phi [ 0, %entry ], [ %next, %head ]
//!        %more = icmp slt i32 %i, %n             =>          %next = add i32 %i, 1
//!        br i1 %more, label %body, label %exit               br label %head
//! body:  %next = add i32 %i, 1                        head:  %more = icmp slt i32 %next, %n
//!        br label %head                                      br i1 %more, label %body, label %exit
//! ```
//!
//! An iteration then takes one branch less, and the body is sure to run once the loop is entered, which the other
//! passes build on. It stops at a header that is large, convergent or not to be duplicated.

use smallvec::SmallVec;
use truefold_analysis::memory::{Aliases, is_speculatable};
use truefold_ir::{Block, Editor, Inst, Intrinsic, MdKind, Opcode, Position, Use, require};
use truefold_transform::{CloneMap, ScopeRenewal, block_of_use, clone_insts, move_loop_hints, split_edge};

use super::licm::hoist_from_header;
use super::shared::{LoopView, each_loop, fold_constants, size_of};

pub(super) fn run(editor: &mut Editor<'_>, max_header_size: u32) {
    let mut aliases = Aliases::default();
    each_loop(editor, |editor, view| {
        view.comes_again = fold_settled_branches(editor, view);
        require(!view.comes_again)?;
        let (latch, is_alone) = (view.latch(editor), view.blocks().len() == 2);
        let fold = |editor: &mut Editor<'_>| fold_latch(editor, view, latch?);
        // Where the header is all of the work, the test is at the bottom already.
        (if is_alone { fold(editor) } else { None })
            .or_else(|| rotate(editor, view, &mut aliases, max_header_size))
            .or_else(|| fold(editor))
    });
}

/// Folds the branches on constants that `instcombine` leaves in a loop, which would count as exits. Returns whether
/// there were any.
fn fold_settled_branches(editor: &mut Editor<'_>, view: &LoopView) -> bool {
    let is_settled = |&block: &Block| {
        let branch = editor.terminator(block).and_then(|end| editor.conditional_branch(end));
        branch.is_some_and(|(condition, ..)| editor.ctx.as_int(condition).is_some())
    };
    let settled: SmallVec<[Block; 4]> = view.blocks().iter().copied().filter(is_settled).collect();
    settled.iter().for_each(|&block| _ = editor.fold_terminator(block));
    !settled.is_empty()
}

/// Where a block's branch stays in the loop, and where it leaves for.
fn stay_and_exit(editor: &Editor<'_>, view: &LoopView, block: Block) -> Option<(Block, Block)> {
    let (_, yes, no) = editor.conditional_branch(editor.terminator(block)?)?;
    (view.contains(yes) != view.contains(no)).then_some(if view.contains(yes) { (yes, no) } else { (no, yes) })
}

/// Moves a latch that only takes one step to above the test before it, which so becomes the latch.
///
/// ```text
/// test:  br i1 %c, label %latch, label %exit        test: %next = add i32 %i, 1
/// latch: %next = add i32 %i, 1                 =>         br i1 %c, label %head, label %exit
///        br label %head
/// ```
fn fold_latch(editor: &mut Editor<'_>, view: &LoopView, latch: Block) -> Option<()> {
    let (jump, test) = (editor.terminator(latch)?, editor.single_predecessor(latch)?);
    editor.jump_target(jump).and(stay_and_exit(editor, view, test))?;
    let steps: SmallVec<[Inst; 2]> = editor.insts(latch).take_while(|&inst| inst != jump).take(2).collect();
    let is_step = |&inst: &Inst| {
        matches!(editor.opcode(inst), Opcode::Add | Opcode::Sub | Opcode::GetElementPtr)
            && is_speculatable(editor, inst)
            && editor.operands(inst)[1..].iter().all(|operand| operand.is_const())
            // The old value and the new one would both need a register.
            && editor.operand(inst, 0).as_inst().is_some_and(|old| !view.is_live_out(editor, old))
    };
    let is_own = view.forest.innermost(test) == Some(view.this) && !editor.is_address_taken(latch);
    require(is_own && steps.len() <= 1 && steps.iter().all(is_step))?;
    let branch = editor.terminator(test)?;
    for step in steps {
        editor.move_to(step, Position::Before(branch));
        editor.speculate(step);
    }
    editor.retarget(test, latch, view.header);
    editor.rename_incoming(view.header, latch, test);
    move_loop_hints(editor, jump, branch);
    editor.erase_block(latch);
    Some(())
}

fn rotate(editor: &mut Editor<'_>, view: &LoopView, aliases: &mut Aliases, max_header_size: u32) -> Option<()> {
    let header = view.header;
    let (mut body, exit) = stay_and_exit(editor, view, header).filter(|&(body, _)| body != header)?;
    // A latch that leaves only to fail, as a bounds check does, is not the loop's own test.
    let fails = |block| editor.terminator(block).is_some_and(|end| editor.opcode(end) == Opcode::Unreachable);
    let last_exit = view.latch(editor).and_then(|latch| editor.successors(latch).find(|&to| !view.contains(to)));
    if last_exit.is_some_and(|last| !fails(last) || fails(exit))
        || editor.insts(header).map(|inst| size_of(editor, inst)).sum::<u32>() > max_header_size
        || !editor.insts(header).all(|inst| editor.may_duplicate(inst))
        || editor.is_address_taken(header)
    {
        return None;
    }
    let (latches, guard) = (view.predecessors(editor, header, true), view.make_preheader(editor)?);
    // A bound that the guard and the loop each loaded would look like two.
    hoist_from_header(editor, view, aliases);
    view.close(editor, &[header])?;
    match editor.single_predecessor(body) {
        Some(_) => editor.fold_trivial_phis(body),
        None => body = split_edge(editor, header, body),
    }

    let mut map = CloneMap::default();
    view.phis(editor).into_iter().zip(view.incoming(editor, guard)).for_each(|(phi, start)| map.insert(phi, start));
    let items: SmallVec<[Inst; 16]> = editor.items(header).collect();
    editor.erase(editor.terminator(guard)?);
    clone_insts(editor, &items, Position::End(guard), &mut map);
    editor.remove_arms(guard, header);
    for phi in editor.phis(exit).collect::<SmallVec<[Inst; 8]>>() {
        editor.add_incoming(phi, map.value(editor.incoming_from(phi, header)?), guard);
    }
    items.iter().for_each(|&inst| join_copies(editor, inst, &map, guard, body));
    renew_scopes(editor, &items, body);

    let branch = editor.terminator(header)?;
    for &latch in latches.iter().filter(|&&latch| view.forest.innermost(latch) == Some(view.this)) {
        move_loop_hints(editor, editor.terminator(latch)?, branch);
    }
    let test = editor.terminator(guard)?;
    editor.set_attachments(test, editor.ctx.with_attachment(editor.attachments(test), MdKind::LOOP, None));
    editor.move_block(header, editor.next_block(*latches.last()?));
    if editor.single_predecessor(header).is_some() {
        editor.fold_trivial_phis(header);
    }
    fold_constants(editor, guard);
    Some(())
}

/// Gives the rest of the loop a phi of a value of the old header and of its copy.
fn join_copies(editor: &mut Editor<'_>, inst: Inst, map: &CloneMap, guard: Block, body: Block) {
    let header = editor.block_of(inst);
    let is_later = |used: &Use| editor.parent(used.user).is_some() && block_of_use(editor, *used) != header;
    let mut uses: SmallVec<[Use; 8]> = editor.uses(inst).filter(is_later).collect();
    let (is_needed, ty) = (!uses.is_empty(), editor.ty(inst));
    uses.extend(editor.debug_uses(inst).filter(is_later));
    let joined = if is_needed {
        let phi =
            editor.builder(Position::Start(body), None).phi(ty, &[(map.value(inst), guard), (inst.into(), header)]);
        editor.derive_name(phi, inst, "");
        truefold_ir::Value::from(phi)
    } else if uses.is_empty() {
        return;
    } else {
        editor.ctx.poison(ty).into()
    };
    uses.into_iter().for_each(|used| editor.set_operand(used.user, used.position, joined));
}

/// The old header now opens its alias scopes for the *next* iteration, so the body needs scopes of its own.
fn renew_scopes(editor: &mut Editor<'_>, items: &[Inst], body: Block) {
    let mut renewal = ScopeRenewal::of_declared(editor, items.iter().copied());
    for &inst in items {
        if editor.intrinsic_of(inst) == Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) {
            editor.insert_copy(Position::Before(editor.first_non_phi(body).expect("a finished block")), inst);
        }
        renewal.apply(editor, inst);
    }
}
