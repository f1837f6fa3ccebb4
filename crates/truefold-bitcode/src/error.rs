//! Why a file cannot be read.

use std::fmt;

/// Bitcode that is damaged, or that uses something which this reader does not know.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: String,
    bit: Option<usize>,
    producer: Option<String>,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub(crate) fn new(cause: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details { cause: cause.to_string(), bit: None, producer: None }))
    }

    /// Gives the error a place, unless it has a more exact one.
    #[cold]
    pub(crate) fn at(mut self, bit: usize) -> Self {
        self.0.bit.get_or_insert(bit);
        self
    }

    pub(crate) fn written_by(mut self, producer: Option<String>) -> Self {
        self.0.producer = producer;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.cause)?;
        if let Some(bit) = self.0.bit {
            write!(f, ", at byte {}", bit / 8)?;
        }
        match &self.0.producer {
            Some(producer) => write!(f, " (written by {producer}; truefold reads bitcode of LLVM 15 to 22)"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// An [`Error`] with a formatted cause.
macro_rules! error {
    ($($cause:tt)*) => { $crate::Error::new(format_args!($($cause)*)) };
}

/// Returns an [`Error`] unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            return Err($crate::error::error!($($cause)*));
        }
    };
}

pub(crate) use {ensure, error};
