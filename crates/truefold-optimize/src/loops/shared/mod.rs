//! What the passes on loops share: the walk over a function's loops, their forms, and ways to copy and count them.

mod closed;
mod closed_form;
mod copy;
mod effects;
mod expand;
mod form;
mod hints;
mod size;
mod walk;

pub(crate) use closed_form::ClosedForm;
pub(crate) use copy::{copy_iteration, copy_loop, fold_constants};
pub(crate) use effects::{Certain, Effects};
pub(crate) use expand::{Recurrence, expand, expand_count, expand_value};
pub(crate) use hints::Hints;
pub(crate) use size::{is_gpu, is_note, is_real_call, size_of};
pub(crate) use walk::{LoopView, each_loop};
