//! Reads and writes LLVM bitcode.
//!
//! `stream` turns bits into records and back. `record` says, once for both directions, what the fields of each record
//! mean. `read` and `write` keep the tables that give meaning to the numbers in those fields.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod error;
mod read;
mod record;
mod stream;
mod write;

pub use error::Error;
pub use read::{is_bitcode, read};
pub use write::write;

/// The first bytes of a bit stream.
const MAGIC: [u8; 4] = *b"BC\xc0\xde";

/// The first of the five words that wrap a stream on Apple's targets: magic, version, offset, size and processor.
const WRAPPER_MAGIC: u32 = 0x0b17_c0de;
