//! From records to bits.

use super::*;

/// A short form for the records of one code and length.
pub struct Abbreviation {
    pub code: u32,
    /// The chunk widths of the first fields. They grow as needed, so any number fits.
    pub widths: &'static [u8],
    pub tail: Tail,
}

/// How an [`Abbreviation`] stores the fields after its first ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    None,
    Vbr(u32),
    /// Of at most eight bits.
    Fixed(u32),
    Char6,
    Blob,
}

/// The six-bit number of each character, or more than six bits.
const CHAR_NUMBERS: [u8; 128] = {
    let (mut numbers, mut number) = ([u8::MAX; 128], 0);
    while number < CHARS.len() {
        numbers[CHARS[number] as usize] = number as u8;
        number += 1;
    }
    numbers
};

impl Abbreviation {
    const fn takes(&self, length: usize) -> bool {
        length == self.widths.len() || length > self.widths.len() && !matches!(self.tail, Tail::None | Tail::Blob)
    }

    /// Whether the tail can hold the last of these fields, whose count the abbreviation [takes](Self::takes).
    #[inline]
    fn holds(&self, fields: &[u64]) -> bool {
        let rest = || fields.iter().skip(self.widths.len());
        match self.tail {
            Tail::Fixed(width) => rest().fold(0, |all, field| all | field) >> width == 0,
            Tail::Char6 => rest().all(|&c| c < 128 && CHAR_NUMBERS[c as usize] < 64),
            _ => true,
        }
    }
}

/// One more than the highest code of a record.
const CODES: usize = 68;

/// Records with so many fields or more all have the same abbreviations to choose from.
const LONG: usize = 31;

/// A kind of block, with its abbreviations.
pub struct BlockFormat {
    id: u32,
    width: u32,
    abbreviations: &'static [Abbreviation],
    /// For each code and count of fields, the index of the first abbreviation that takes them, or one past the last.
    first: [[u8; LONG + 1]; CODES],
}

impl BlockFormat {
    /// The abbreviations of one code must be neighbours. The first that fits is used.
    pub const fn new(id: u32, abbreviations: &'static [Abbreviation]) -> Self {
        let (mut first, mut index) = ([[abbreviations.len() as u8; LONG + 1]; CODES], abbreviations.len());
        while index > 0 {
            index -= 1;
            let (abbreviation, mut length) = (&abbreviations[index], 0);
            assert!(abbreviation.widths.len() < LONG);
            while length <= LONG {
                if abbreviation.takes(length) {
                    first[abbreviation.code as usize][length] = index as u8;
                }
                length += 1;
            }
        }
        Self { id, width: (abbreviations.len() as u64 + FIRST_ABBREVIATION - 1).ilog2() + 1, abbreviations, first }
    }

    /// The abbreviation for a record, and its index.
    #[inline]
    fn choose(&self, code: u32, fields: &[u64]) -> Option<(&Abbreviation, usize)> {
        let mut index = usize::from(self.first[code as usize][fields.len().min(LONG)]);
        let mut abbreviation = self.abbreviations.get(index)?;
        while !abbreviation.holds(fields) {
            index += 1;
            abbreviation =
                self.abbreviations.get(index).filter(|next| next.code == code && next.takes(fields.len()))?;
        }
        Some((abbreviation, index))
    }
}

static TOP: BlockFormat = BlockFormat::new(u32::MAX, &[]);
static INFO: BlockFormat = BlockFormat::new(BLOCK_INFO, &[]);

/// What a word holds when it is stored at any bit of a byte.
const MAX_BITS: u32 = 56;

/// Bits, and after them room for more that is all zeros.
#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    length: usize,
}

impl Bits {
    /// Lets `write` append so many numbers, of any size and in any form.
    #[inline]
    fn write(&mut self, numbers: usize, write: impl FnOnce(&mut Pen)) {
        // Chunks of two bits double the size of a number.
        self.make_room((numbers + 2) * 16);
        let (byte, used) = (self.length / 8, self.length as u32 % 8);
        let mut pen = Pen { last: self.bytes[byte].into(), bytes: &mut self.bytes, byte, used };
        write(&mut pen);
        self.length = pen.byte * 8 + pen.used as usize;
    }

    #[inline]
    fn make_room(&mut self, bytes: usize) {
        #[cold]
        #[inline(never)]
        fn grow(bytes: &mut Vec<u8>, size: usize) {
            bytes.resize(size + 1024, 0);
        }
        if self.bytes.len() < self.length / 8 + bytes {
            grow(&mut self.bytes, self.length / 8 + bytes);
        }
    }

    fn align(&mut self) {
        self.length = self.length.next_multiple_of(32);
    }

    /// Appends whole words, padded with zeros, at the next whole word.
    fn words(&mut self, bytes: &[u8]) {
        self.align();
        self.make_room(bytes.len() + 4);
        self.bytes[self.length / 8..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len().next_multiple_of(4) * 8;
    }
}

/// Appends to [`Bits`] that have the room, and is small enough to stay in registers.
struct Pen<'a> {
    bytes: &'a mut [u8],
    /// The unfinished byte, and how many bits it has so far.
    byte: usize,
    used: u32,
    /// Those bits.
    last: u64,
}

impl Pen<'_> {
    /// Appends up to [`MAX_BITS`].
    #[inline]
    fn fixed(&mut self, value: u64, width: u32) {
        let (word, used) = (self.last | value << self.used, self.used + width);
        self.bytes[self.byte..self.byte + 8].copy_from_slice(&word.to_le_bytes());
        (self.byte, self.used, self.last) = (self.byte + used as usize / 8, used % 8, word >> (used & MAX_BITS));
    }

    /// Appends fields of at most eight bits, seven at a time.
    #[inline]
    fn characters(&mut self, fields: &[u64], width: u32, encode: impl Fn(u64) -> u64) {
        let mut put = |run: &[u64]| {
            self.fixed(run.iter().rfold(0, |word, &field| word << width | encode(field)), width * run.len() as u32);
        };
        let (runs, rest) = fields.as_chunks::<7>();
        runs.iter().for_each(|run| put(run));
        put(rest);
    }

    /// Appends a number in chunks of at most half of [`MAX_BITS`].
    #[inline(always)]
    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more * more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        // Whether one chunk or two are left is a toss-up, so it does not branch on that.
        let has_second = u32::from(value >= more);
        let chunks = (value & (more - 1)) | (u64::from(has_second) * more) | (value >> (width - 1) << width);
        self.fixed(chunks, width << has_second);
    }
}

/// Writes the entries of a block, or a stretch of them.
pub struct Encoder {
    bits: Bits,
    format: &'static BlockFormat,
    /// The fields of the next record.
    pub fields: Vec<u64>,
}

impl Encoder {
    /// For blocks that are inside no other.
    pub fn top() -> Self {
        Self::inside(&TOP)
    }

    /// For entries that will be put into a block of this format.
    pub fn inside(format: &'static BlockFormat) -> Self {
        Self { bits: Bits::default(), format, fields: Vec::new() }
    }

    /// Forgets the entries so far.
    pub fn clear(&mut self) {
        self.bits.bytes.clear();
        self.bits.length = 0;
    }

    /// The entries so far, padded to a whole word. One that ends with a block needs no padding.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.bits.bytes.resize(self.bits.length.div_ceil(32) * 4, 0);
        self.bits.bytes
    }

    /// Copies the entries of `other` after those of `self`. They must hold no block and no blob.
    pub fn append(&mut self, other: &Self) {
        let (Bits { bytes, length }, step) = (&other.bits, MAX_BITS as usize);
        self.bits.write(length / 128 + 1, |pen| {
            for start in (0..*length).step_by(step) {
                let word = u64::from_le_bytes(*bytes[start / 8..].first_chunk().expect("there is room after the bits"));
                pen.fixed(word & ((1 << step) - 1), step.min(length - start) as u32);
            }
        });
    }

    /// Writes a block whose abbreviations a [`Self::block_info`] has defined, or that [`Self::define`]s its own.
    pub fn block<T>(&mut self, format: &'static BlockFormat, contents: impl FnOnce(&mut Self) -> T) -> T {
        self.begin(format, 0);
        let (outer, start) = (std::mem::replace(&mut self.format, format), self.bits.length / 8);
        let result = contents(self);
        self.end();
        self.format = outer;
        let words = ((self.bits.length / 8 - start) / 4) as u32;
        self.bits.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        result
    }

    /// Writes the header of a block whose contents, with their [`Self::end`], take `words`.
    pub fn begin(&mut self, format: &BlockFormat, words: u32) {
        self.bits.write(3, |pen| {
            pen.fixed(ENTER_BLOCK, self.format.width);
            pen.vbr(format.id.into(), 8);
            pen.vbr(format.width.into(), 4);
        });
        self.bits.words(&words.to_le_bytes());
    }

    /// Ends the block.
    pub fn end(&mut self) {
        self.bits.write(1, |pen| pen.fixed(END_BLOCK, self.format.width));
        self.bits.align();
    }

    /// Defines the abbreviations of all later blocks of these formats.
    pub fn block_info(&mut self, formats: &[&BlockFormat]) {
        self.block(&INFO, |info| {
            for format in formats {
                info.record_of(SET_BLOCK, [format.id]);
                info.define(format);
            }
        });
    }

    /// Defines the abbreviations of a format.
    pub fn define(&mut self, format: &BlockFormat) {
        for abbreviation in format.abbreviations {
            let tail: &[_] = match abbreviation.tail {
                Tail::None => &[],
                Tail::Vbr(width) => &[(ARRAY, None), (VBR, Some(width))],
                Tail::Fixed(width) => &[(ARRAY, None), (FIXED, Some(width))],
                Tail::Char6 => &[(ARRAY, None), (CHAR6, None)],
                Tail::Blob => &[(BLOB, None)],
            };
            let count = 1 + abbreviation.widths.len() + tail.len();
            self.bits.write(count + 2, |pen| {
                pen.fixed(DEFINE_ABBREVIATION, self.format.width);
                pen.vbr(count as u64, 5);
                pen.fixed(1, 1);
                pen.vbr(abbreviation.code.into(), 8);
                let first = abbreviation.widths.iter().map(|&width| (VBR, Some(width.into())));
                for (encoding, width) in first.chain(tail.iter().copied()) {
                    pen.fixed(encoding << 1, 4);
                    width.into_iter().for_each(|width| pen.vbr(width.into(), 5));
                }
            });
        }
    }

    /// Writes [`Self::fields`] as a record, and clears them.
    pub fn record(&mut self, code: u32) {
        let (format, fields) = (self.format, &self.fields[..]);
        self.bits.write(fields.len() + 3, |pen| {
            let (widths, tail) = match format.choose(code, fields) {
                Some((abbreviation, index)) => {
                    pen.fixed(FIRST_ABBREVIATION + index as u64, format.width);
                    (abbreviation.widths, abbreviation.tail)
                }
                None => {
                    pen.fixed(UNABBREVIATED, format.width);
                    pen.vbr(code.into(), 6);
                    (&[][..], Tail::Vbr(6))
                }
            };
            let (first, rest) = fields.split_at(widths.len());
            for (&field, &width) in first.iter().zip(widths) {
                pen.vbr(field, width.into());
            }
            if !matches!(tail, Tail::None | Tail::Blob) {
                pen.vbr(rest.len() as u64, 6);
                match tail {
                    Tail::Vbr(width) => rest.iter().for_each(|&field| pen.vbr(field, width)),
                    Tail::Fixed(width) => pen.characters(rest, width, |byte| byte),
                    _ => pen.characters(rest, 6, |byte| CHAR_NUMBERS[byte as usize].into()),
                }
            }
        });
        self.fields.clear();
    }

    /// Writes [`Self::fields`] and then these as a record.
    pub fn record_of(&mut self, code: u32, fields: impl IntoIterator<Item: Into<u64>>) {
        self.fields.extend(fields.into_iter().map(Into::into));
        self.record(code);
    }

    /// Writes [`Self::fields`] and then one field for each byte as a record.
    pub fn text(&mut self, code: u32, bytes: &[u8]) {
        self.record_of(code, bytes.iter().copied());
    }

    /// Writes [`Self::fields`] and a blob as a record. Its code must have an abbreviation for that.
    pub fn blob(&mut self, code: u32, bytes: &[u8]) {
        self.record(code);
        self.bits.write(1, |pen| pen.vbr(bytes.len() as u64, 6));
        self.bits.words(bytes);
    }

    /// Packs numbers in chunks of six bits, outside any record.
    pub fn pack(numbers: impl Iterator<Item = u64>) -> Vec<u8> {
        let mut encoder = Self::top();
        numbers.for_each(|number| encoder.bits.write(1, |pen| pen.vbr(number, 6)));
        encoder.into_bytes()
    }
}
