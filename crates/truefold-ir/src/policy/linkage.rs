//! How far a definition can be trusted.

use crate::{AttrKind, Context, Global, Linkage, Visibility};

impl Context {
    /// Whether the linker or the loader may put a different definition in a global's place. Then its body or its
    /// initializer tells nothing.
    pub fn is_interposable(&self, global: Global) -> bool {
        let data = self.global(global);
        let is_bound = data.dso_local || data.linkage.is_local() || data.visibility != Visibility::Default;
        let attrs = data.function().map(|function| self.fn_attrs(function.attrs));
        data.linkage.is_interposable()
            || data.linkage == Linkage::Appending
            || self.module_flags().semantic_interposition && !is_bound
            || attrs.is_some_and(|attrs| attrs.strings().any(|(key, _)| self.bytes(key) == b"loader-replaceable"))
    }

    /// Whether this very definition is the one that runs, so that attributes may be inferred from it. One that may be
    /// replaced by an equivalent can be inlined, but the other may have been optimized less: it may still read, write
    /// or trap where this one does not.
    pub fn has_exact_definition(&self, global: Global) -> bool {
        let data = self.global(global);
        // A `builtin` call of a `nobuiltin` function may get the library's, and a `naked` body is not what it seems.
        let is_opaque = data.function().is_some_and(|function| {
            let attrs = self.fn_attrs(function.attrs);
            attrs.has(AttrKind::NoBuiltin) || attrs.has(AttrKind::Naked)
        });
        let has_equivalents =
            matches!(data.linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr | Linkage::AvailableExternally);
        !(data.is_declaration() || has_equivalents || is_opaque || self.is_interposable(global))
    }
}
