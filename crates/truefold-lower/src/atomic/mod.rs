//! `lower-atomic` turns every atomic into plain code, for programs with one thread. `atomic-expand` rewrites those that
//! the target has no instruction for, and leaves the others alone.
//!
//! ```text
//! %old = atomicrmw nand ptr %p, i32 %x seq_cst   =>   loop: %old = phi i32 [ %guess, %entry ], [ %found, %loop ]
//!                                                           %new = xor (and %old, %x), -1
//!                                                           %found, %ok = cmpxchg ptr %p, i32 %old, i32 %new
//!                                                           br i1 %ok, label %end, label %loop
//! ```
//!
//! A target answers the questions of [`Atomics`] about one access, and the other files here carry out its answers. An
//! atomic that needs a library call is an error on a target that has no library.

mod access;
mod address_test;
mod casts;
mod expand;
mod finish;
mod library;
mod linked;
mod loops;
mod partword;
mod plain;
mod strategy;
mod value;

use truefold_ir::{Context, Editor, Inst, Opcode};

pub(crate) use access::{Atomic, Kind};
pub(crate) use address_test::{Elsewhere, test_address};
pub(crate) use casts::{from_integer, integer_like, join_halves, split_halves, to_integer};
pub(crate) use linked::call_on_element;
pub(crate) use partword::Field;
pub(crate) use strategy::{Atomics, Fencing, Linked, Masked, Strategy};

use crate::target::Targets;
use truefold_transform::{FunctionPass, Observer, PassError};

/// Turns every atomic into plain code, and removes every fence.
pub struct LowerAtomic;

impl FunctionPass for LowerAtomic {
    fn run(&self, editor: &mut Editor<'_>, _: &mut Observer<'_>) -> Result<(), PassError> {
        let synchronizes = |&inst: &Inst| editor.opcode(inst) == Opcode::Fence || Atomic::at(editor, inst).is_some();
        for inst in editor.all_insts().filter(synchronizes).collect::<Vec<_>>() {
            match Atomic::at(editor, inst) {
                Some(atomic) => plain::lower(editor, &atomic),
                None => editor.erase(inst),
            }
        }
        Ok(())
    }

    fn is_required(&self) -> bool {
        true
    }
}

/// Rewrites the atomics that the target has no instruction for.
pub struct AtomicExpand(Targets);

impl AtomicExpand {
    /// The pass for a module, whose target must have a description.
    pub fn new(ctx: &Context, codegen_opt_level: u8) -> Result<Self, String> {
        Targets::new(ctx, codegen_opt_level).map(Self)
    }
}

impl FunctionPass for AtomicExpand {
    fn run(&self, editor: &mut Editor<'_>, _: &mut Observer<'_>) -> Result<(), PassError> {
        let target = self.0.of_function(editor)?;
        let mut block = Some(editor.entry()).filter(|_| !target.atomics().is_single_threaded());
        // Going backwards, a split moves only what has been seen. The blocks that it makes come next, so the
        // `cmpxchg` of a new loop is expanded in its turn.
        while let Some(current) = block {
            let mut item = editor.last_item(current);
            while let Some(inst) = item {
                item = editor.prev_item(inst);
                if let Some(atomic) = Atomic::at(editor, inst) {
                    expand::expand(editor, &*target.atomics(), atomic).map_err(|why| target.refusal(&why))?;
                }
            }
            block = editor.next_block(current);
        }
        Ok(())
    }

    fn is_required(&self) -> bool {
        true
    }
}
