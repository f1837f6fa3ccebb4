//! What an optimizer may do in a function: the one reading of its attributes and of the module's flags.

mod flags;
mod library;
mod linkage;

pub use flags::ModuleFlags;

use crate::{AttrKind, AttrList, AttrMask, Attrs, Const, Context, Editor, Global};

/// The limits that one function and its module set on every pass. It costs nothing to make.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    ctx: &'a Context,
    function: Global,
    attrs: &'a Attrs,
    personality: Option<Const>,
}

impl Context {
    /// The policy of a function as the module declares it.
    pub fn policy(&self, function: Global) -> Policy<'_> {
        let (attrs, personality) =
            self.global(function).function().map(|it| (it.attrs, it.personality)).unwrap_or_default();
        Policy::new(self, function, attrs, personality)
    }
}

impl<'a> Editor<'a> {
    /// What passes may do in this function.
    #[inline]
    pub fn policy(&self) -> Policy<'a> {
        Policy::new(self.ctx, self.function(), self.function_attrs(), self.personality())
    }
}

impl<'a> Policy<'a> {
    #[inline]
    fn new(ctx: &'a Context, function: Global, attrs: AttrList, personality: Option<Const>) -> Self {
        Self { ctx, function, attrs: ctx.fn_attrs(attrs), personality }
    }

    /// Whether float operations may be made from code that has none.
    #[inline]
    pub fn may_use_floats(self) -> bool {
        !self.attrs.has(AttrKind::NoImplicitFloat)
    }

    /// Whether vectors, of integers too, may be made from scalar code.
    #[inline]
    pub fn may_use_vectors(self) -> bool {
        self.may_use_floats()
    }

    /// Whether a sanitizer will check the function's accesses, so that one which the language leaves undefined, or
    /// whose result is unspecified, must stay for it to report. The markers of lifetimes must stay as well.
    #[inline]
    pub fn is_memory_sanitized(self) -> bool {
        use AttrKind::*;
        const WATCHERS: AttrMask = AttrMask::of(&[
            SanitizeAddress,
            SanitizeHwAddress,
            SanitizeMemTag,
            SanitizeMemory,
            SanitizeThread,
            SanitizeType,
        ]);
        !(self.attrs.kinds() & WATCHERS).is_empty()
    }

    /// Whether a sanitizer will report a branch on uninitialized bits, even one that could not change the outcome.
    #[inline]
    pub fn tracks_uninitialized(self) -> bool {
        self.attrs.has(AttrKind::SanitizeMemory)
    }

    /// Whether memory may be read where, or more widely than, the program reads it, if that cannot trap.
    #[inline]
    pub fn may_speculate_loads(self) -> bool {
        !self.is_memory_sanitized()
    }

    /// Whether a `switch` may become a table.
    pub fn may_use_jump_tables(self) -> bool {
        self.attrs.string(self.ctx, "no-jump-tables") != Some(b"true")
    }

    /// Whether branches should stay branches, for a fuzzer to count.
    #[inline]
    pub fn keeps_branches(self) -> bool {
        self.attrs.has(AttrKind::OptForFuzzing)
    }

    /// Whether a handler may catch a hardware fault. Then an `invoke` unwinds even if its callee is `nounwind`, and
    /// each block must stay between the markers of its scope.
    pub fn has_asynchronous_exceptions(self) -> bool {
        let routine = self.personality.and_then(|it| self.ctx.as_global(it)).map(|it| self.ctx.global_name(it));
        self.ctx.module_flags().asynchronous_exceptions
            || matches!(routine, Some(b"__C_specific_handler" | b"_except_handler3" | b"_except_handler4"))
    }

    /// Whether the rounding mode and the float exceptions matter.
    #[inline]
    pub fn is_strict_float(self) -> bool {
        self.attrs.has(AttrKind::StrictFp)
    }

    /// Whether each loop without effects may be taken to end.
    #[inline]
    pub fn must_progress(self) -> bool {
        self.attrs.has(AttrKind::MustProgress) || self.attrs.has(AttrKind::WillReturn)
    }

    /// Whether the function is a coroutine that may resume on another thread. Then a call that reads no memory, such
    /// as one for the address of a thread-local variable, may give another result each time.
    #[inline]
    pub fn may_change_thread(self) -> bool {
        self.attrs.has(AttrKind::PresplitCoroutine)
    }

    /// Whether small code matters more than fast code.
    #[inline]
    pub fn optimizes_for_size(self) -> bool {
        self.attrs.has(AttrKind::OptSize) || self.attrs.has(AttrKind::MinSize)
    }

    /// Whether a call of the function with this name, such as `sqrtf`, does what the C library's does.
    pub fn knows_library(self, name: &str) -> bool {
        let refuses = |key: &[u8]| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(name.as_bytes());
        library::exists(self.ctx.triple(), name) && !self.attrs.strings().any(|(key, _)| refuses(self.ctx.bytes(key)))
    }

    /// Whether a new call of this library function may be made, or of an intrinsic that the back end turns into one.
    pub fn may_call_library(self, name: &str) -> bool {
        // The back end passes the arguments of its own calls in registers; a new declaration would not say so.
        let is_intrinsic = matches!(name, "memcpy" | "memmove" | "memset");
        self.knows_library(name)
            && library::is_sure_to_link(self.ctx.triple(), name)
            && (is_intrinsic || !self.ctx.module_flags().register_parameters)
            && !self.implements(name)
    }

    /// Whether this is the library's function itself. Written in terms of another, it must not become its own caller.
    pub fn implements(self, name: &str) -> bool {
        let own = self.ctx.global_name(self.function);
        own.strip_prefix(b"\x01_").or(own.strip_prefix(b"\x01")).unwrap_or(own) == name.as_bytes()
    }
}
