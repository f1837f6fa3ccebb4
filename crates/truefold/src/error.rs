//! The one error type.

/// The result of whatever can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module could not be read, changed or written.
///
/// ```
/// let error = truefold::Module::new().optimize("no-such-pass").unwrap_err();
/// assert!(matches!(error, truefold::Error::Passes(_)));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is no valid text or bitcode. The message gives the place and the cause.
    #[error("{0}")]
    Read(String),
    /// A request makes no sense, or would break a rule of LLVM IR.
    #[error("{0}")]
    Invalid(String),
    /// A list of built-in passes is wrong, or one of them failed.
    #[error("{0}")]
    Passes(String),
    /// A rule file is not valid. The message gives the place and the cause.
    #[error("{0}")]
    Rules(String),
    /// The validator found that passes changed a function wrongly.
    #[cfg(feature = "check")]
    #[error("a function was changed wrongly")]
    Wrong(Box<crate::check::Validation>),
    /// The output could not be written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// An error of your own, from [`Error::custom`].
    #[error(transparent)]
    Custom(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps a message or an error of your own, for a closure to return.
    ///
    /// ```
    /// assert_eq!(truefold::Error::custom("no such variable").to_string(), "no such variable");
    /// ```
    pub fn custom(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Custom(cause.into())
    }
}

#[doc(hidden)]
impl From<truefold_ir::VerifyError> for Error {
    fn from(fault: truefold_ir::VerifyError) -> Self {
        Self::Invalid(fault.cause().into())
    }
}

/// An [`Error::Invalid`], from the arguments of `format!`.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::Invalid(format!($($message)*)) };
}

/// Returns an [`Error::Invalid`] unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::error::invalid!($($message)*));
        }
    };
}

pub(crate) use {ensure, invalid};
