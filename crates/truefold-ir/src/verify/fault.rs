//! What the verifier reports.

use std::fmt;

use crate::{Context, Global, Inst, Md};

/// Why a module is not valid, and where.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct VerifyError(Box<Fault>);

#[derive(Clone, PartialEq, Eq, Debug)]
struct Fault {
    cause: String,
    in_debug_info: bool,
    global: Option<(Global, String)>,
    inst: Option<Inst>,
    metadata: Option<Md>,
}

pub(super) type Check<T = ()> = Result<T, VerifyError>;

impl VerifyError {
    #[cold]
    pub(super) fn new(cause: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Fault {
            cause: cause.to_string(),
            in_debug_info: false,
            global: None,
            inst: None,
            metadata: None,
        }))
    }

    /// The rule that is broken.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Whether the module would be rid of the fault without its debug information.
    pub fn is_in_debug_info(&self) -> bool {
        self.0.in_debug_info
    }

    /// The function or other global that is at fault, or that leads to what is.
    pub fn global(&self) -> Option<Global> {
        self.0.global.as_ref().map(|(global, _)| *global)
    }

    /// The instruction or debug record, in the body of [`Self::global`].
    pub fn inst(&self) -> Option<Inst> {
        self.0.inst
    }

    /// The metadata node.
    pub fn metadata(&self) -> Option<Md> {
        self.0.metadata
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.global {
            Some((_, name)) => write!(f, "in {name}: {}", self.0.cause),
            None => f.write_str(&self.0.cause),
        }
    }
}

impl std::error::Error for VerifyError {}

/// Adds to a failure what its callers know. The innermost place of each sort is kept.
pub(super) trait Locate: Sized {
    fn note(self, note: impl FnOnce(&mut VerifyError)) -> Self;

    #[inline]
    fn in_debug_info(self) -> Self {
        self.note(|error| error.0.in_debug_info = true)
    }

    #[inline]
    fn at_inst(self, inst: Inst) -> Self {
        self.note(|error| _ = error.0.inst.get_or_insert(inst))
    }

    #[inline]
    fn at_node(self, md: Md) -> Self {
        self.note(|error| _ = error.0.metadata.get_or_insert(md))
    }

    #[inline]
    fn in_global(self, ctx: &Context, global: Global) -> Self {
        let name = || match ctx.global_name(global) {
            [] => "an unnamed global".into(),
            name => format!("@{}", name.escape_ascii()),
        };
        self.note(|error| _ = error.0.global.get_or_insert_with(|| (global, name())))
    }
}

impl<T> Locate for Check<T> {
    #[inline]
    fn note(mut self, note: impl FnOnce(&mut VerifyError)) -> Self {
        if let Err(error) = &mut self {
            note(error);
        }
        self
    }
}

/// Returns a failure with this cause.
macro_rules! fail {
    ($($cause:tt)+) => {
        return Err($crate::verify::VerifyError::new(format_args!($($cause)+)))
    };
}

/// Returns a failure unless the condition holds.
macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        if !$condition {
            fail!($($cause)+);
        }
    };
}

/// The contents of an `Option`, or else returns a failure.
macro_rules! need {
    ($option:expr, $($cause:tt)+) => {
        match $option {
            Some(value) => value,
            None => fail!($($cause)+),
        }
    };
}
