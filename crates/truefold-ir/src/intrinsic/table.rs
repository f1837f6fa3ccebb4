//! The table of intrinsics, as `cargo xtask intrinsics` writes it. It holds no pointers, so loading it costs nothing.
//!
//! Three text files have one distinct name, signature or attribute list a line. The index has a record for each
//! intrinsic, sorted by name: a 3-byte offset into each file, the length of the name, and flags.

static NAMES: &str = include_str!("generated/names.txt");
static SIGNATURES: &str = include_str!("generated/signatures.txt");
static ATTRIBUTES: &str = include_str!("generated/attributes.txt");
static INDEX: &[[u8; 11]] = include_bytes!("generated/index.bin").as_chunks().0;

pub const COUNT: usize = INDEX.len();

pub const OVERLOADED: u8 = 1;
pub const COMMUTATIVE: u8 = 2;
pub const OF_TARGET: u8 = 4;

#[inline]
pub fn flags(index: usize) -> u8 {
    INDEX[index][10]
}

#[inline]
const fn rest_of(file: &'static str, index: usize, column: usize) -> &'static str {
    let (record, at) = (&INDEX[index], 3 * column);
    file.split_at(u32::from_le_bytes([record[at], record[at + 1], record[at + 2], 0]) as usize).1
}

#[inline]
pub const fn name(index: usize) -> &'static str {
    rest_of(NAMES, index, 0).split_at(INDEX[index][9] as usize).0
}

pub fn signature(index: usize) -> &'static str {
    rest_of(SIGNATURES, index, 1).lines().next().unwrap_or("")
}

pub fn attributes(index: usize) -> &'static str {
    rest_of(ATTRIBUTES, index, 2).lines().next().unwrap_or("")
}

/// The first entry whose name does not sort before `wanted`.
pub const fn lower_bound(wanted: &[u8]) -> usize {
    let (mut low, mut high) = (0, COUNT);
    while low < high {
        let middle = (low + high) / 2;
        let name = name(middle).as_bytes();
        let same = common_prefix(name, wanted);
        if same < wanted.len() && (same == name.len() || name[same] < wanted[same]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

pub const fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let mut length = 0;
    while length < a.len() && length < b.len() && a[length] == b[length] {
        length += 1;
    }
    length
}
