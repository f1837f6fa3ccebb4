//! The module flags that limit an optimizer.

use crate::{Context, Module};

/// What `!llvm.module.flags` says that passes must heed. Readers and [`Module::settle`] keep it up to date.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct ModuleFlags {
    /// `eh-asynch`: handlers catch hardware faults.
    pub asynchronous_exceptions: bool,
    /// `SemanticInterposition`: another module may replace any definition that is not `dso_local`.
    pub semantic_interposition: bool,
    /// `NumRegisterParameters`: the library takes its first arguments in registers.
    pub register_parameters: bool,
    /// `wchar_size`: the bytes of a `wchar_t`.
    pub wchar_size: Option<u8>,
}

impl Context {
    /// The module's flags.
    #[inline]
    pub fn module_flags(&self) -> ModuleFlags {
        self.flags
    }
}

impl Module {
    /// Brings [`Context::module_flags`] up to date.
    pub fn read_flags(&mut self) {
        let ctx = &self.ctx;
        let lists = self.named_metadata.iter().filter(|(name, _)| ctx.bytes(*name) == b"llvm.module.flags");
        let mut flags = ModuleFlags::default();
        for flag in lists.flat_map(|(_, nodes)| nodes).filter_map(|&md| ctx.node(md)) {
            let is_on = ctx.md_scalar_int(flag.item(2)).is_none_or(|value| !value.is_zero());
            match flag.item(1).and_then(|key| ctx.md_as_string(key)) {
                Some(b"eh-asynch") => flags.asynchronous_exceptions |= is_on,
                Some(b"SemanticInterposition") => flags.semantic_interposition |= is_on,
                Some(b"NumRegisterParameters") => flags.register_parameters |= is_on,
                Some(b"wchar_size") => {
                    let size = ctx.md_scalar_int(flag.item(2)).map(|size| size.clamped(u8::MAX.into()) as u8);
                    flags.wchar_size = size.filter(|size| matches!(size, 2 | 4));
                }
                _ => {}
            }
        }
        self.ctx.flags = flags;
    }
}
