//! The container: nested blocks of records, each a code and a list of numbers, packed into bits.

mod decode;
mod encode;
#[cfg(test)]
mod tests;

pub use decode::{Bits, BlockInfo, Entry, Record, Span, Stream};
pub use encode::{Abbreviation, BlockFormat, Encoder, Tail};

// What the number before each entry of a block announces.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

// How an abbreviation stores a field.
const FIXED: u64 = 1;
const VBR: u64 = 2;
const ARRAY: u64 = 3;
const CHAR6: u64 = 4;
const BLOB: u64 = 5;

/// The width of the numbers that announce entries outside any block.
const TOP_WIDTH: u32 = 2;

/// The block that defines abbreviations for other blocks, and its record that names such a block.
pub const BLOCK_INFO: u32 = 0;
const SET_BLOCK: u32 = 1;

/// The characters that fit six bits.
const CHARS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
