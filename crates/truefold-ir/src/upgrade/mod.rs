//! Brings what older versions of LLVM wrote up to date.

mod calls;
mod declarations;
mod metadata;
mod names;
mod strip;
mod targets;

pub use declarations::{UndeclaredCall, declare_called_intrinsics};

use crate::Module;

/// Upgrades a module that has just been read. What cannot be mended is left for the verifier.
pub fn upgrade(module: &mut Module) {
    declarations::upgrade_intrinsics(module);
    metadata::upgrade_flags(module);
    module.read_flags();
    metadata::upgrade_sections(module);
    metadata::upgrade_alias_tags(module);
}
