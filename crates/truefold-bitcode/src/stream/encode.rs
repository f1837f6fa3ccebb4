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
    #[inline]
    fn fits(&self, fields: &[u64]) -> bool {
        fields.get(self.widths.len()..).is_some_and(|rest| match self.tail {
            Tail::None | Tail::Blob => rest.is_empty(),
            Tail::Vbr(_) => true,
            Tail::Fixed(width) => rest.iter().fold(0, |all, field| all | field) >> width == 0,
            Tail::Char6 => rest.iter().all(|&c| c < 128 && CHAR_NUMBERS[c as usize] < 64),
        })
    }
}

/// A kind of block, with its abbreviations.
pub struct BlockFormat {
    id: u32,
    width: u32,
    abbreviations: &'static [Abbreviation],
    /// For each code, the index of its first abbreviation.
    first: [u8; 80],
}

impl BlockFormat {
    /// The abbreviations of one code must be neighbours. The first that fits is used.
    pub const fn new(id: u32, abbreviations: &'static [Abbreviation]) -> Self {
        let (mut first, mut index) = ([abbreviations.len() as u8; 80], abbreviations.len());
        while index > 0 {
            index -= 1;
            first[abbreviations[index].code as usize] = index as u8;
        }
        Self { id, width: (abbreviations.len() as u64 + FIRST_ABBREVIATION - 1).ilog2() + 1, abbreviations, first }
    }
}

static TOP: BlockFormat = BlockFormat::new(u32::MAX, &[]);
static INFO: BlockFormat = BlockFormat::new(BLOCK_INFO, &[]);

#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    /// The bits after the bytes, fewer than 64.
    word: u64,
    used: u32,
}

impl Bits {
    /// Appends up to 63 bits.
    #[inline(always)]
    fn fixed(&mut self, value: u64, width: u32) {
        self.word |= value << self.used;
        self.used += width;
        if self.used >= 64 {
            self.bytes.extend_from_slice(&self.word.to_le_bytes());
            self.used -= 64;
            self.word = value >> (width - self.used);
        }
    }

    #[inline(always)]
    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.bytes.extend_from_slice(&self.word.to_le_bytes()[..self.used.div_ceil(32) as usize * 4]);
        (self.word, self.used) = (0, 0);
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

    /// The entries so far, padded to a whole word. One that ends with a block needs no padding.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.bits.align();
        self.bits.bytes
    }

    /// Moves the entries of `other` after those of `self`.
    pub fn append(&mut self, other: &mut Self) {
        let Bits { bytes, word, used } = &mut other.bits;
        if self.bits.used == 0 {
            self.bits.bytes.extend_from_slice(bytes);
        } else {
            bytes.as_chunks().0.iter().for_each(|&word| self.bits.fixed(u32::from_le_bytes(word).into(), 32));
        }
        self.bits.fixed(std::mem::take(word), std::mem::take(used));
        bytes.clear();
    }

    /// Writes a block whose abbreviations a [`Self::block_info`] has defined, or that [`Self::define`]s its own.
    pub fn block<T>(&mut self, format: &'static BlockFormat, contents: impl FnOnce(&mut Self) -> T) -> T {
        self.begin(format, 0);
        let (outer, start) = (std::mem::replace(&mut self.format, format), self.bits.bytes.len());
        let result = contents(self);
        self.end();
        self.format = outer;
        let words = ((self.bits.bytes.len() - start) / 4) as u32;
        self.bits.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        result
    }

    /// Writes the header of a block whose contents, with their [`Self::end`], take `words`.
    pub fn begin(&mut self, format: &BlockFormat, words: u32) {
        self.bits.fixed(ENTER_BLOCK, self.format.width);
        self.bits.vbr(format.id.into(), 8);
        self.bits.vbr(format.width.into(), 4);
        self.bits.align();
        self.bits.bytes.extend_from_slice(&words.to_le_bytes());
    }

    /// Ends the block.
    pub fn end(&mut self) {
        self.bits.fixed(END_BLOCK, self.format.width);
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
        let bits = &mut self.bits;
        for abbreviation in format.abbreviations {
            let tail: &[_] = match abbreviation.tail {
                Tail::None => &[],
                Tail::Vbr(width) => &[(ARRAY, None), (VBR, Some(width))],
                Tail::Fixed(width) => &[(ARRAY, None), (FIXED, Some(width))],
                Tail::Char6 => &[(ARRAY, None), (CHAR6, None)],
                Tail::Blob => &[(BLOB, None)],
            };
            bits.fixed(DEFINE_ABBREVIATION, self.format.width);
            bits.vbr((1 + abbreviation.widths.len() + tail.len()) as u64, 5);
            bits.fixed(1, 1);
            bits.vbr(abbreviation.code.into(), 8);
            let first = abbreviation.widths.iter().map(|&width| (VBR, Some(width.into())));
            for (encoding, width) in first.chain(tail.iter().copied()) {
                bits.fixed(encoding << 1, 4);
                width.into_iter().for_each(|width| bits.vbr(width.into(), 5));
            }
        }
    }

    /// Writes [`Self::fields`] as a record, and clears them.
    pub fn record(&mut self, code: u32) {
        let (format, fields, bits) = (self.format, &self.fields[..], &mut self.bits);
        let first = usize::from(format.first[code as usize]);
        let mut candidates = format.abbreviations[first..].iter().zip(first..).take_while(|(a, _)| a.code == code);
        let (widths, tail) = match candidates.find(|(abbreviation, _)| abbreviation.fits(fields)) {
            Some((abbreviation, index)) => {
                bits.fixed(FIRST_ABBREVIATION + index as u64, format.width);
                (abbreviation.widths, abbreviation.tail)
            }
            None => {
                bits.fixed(UNABBREVIATED, format.width);
                bits.vbr(code.into(), 6);
                (&[][..], Tail::Vbr(6))
            }
        };
        let (first, rest) = fields.split_at(widths.len());
        first.iter().zip(widths).for_each(|(&field, &width)| bits.vbr(field, width.into()));
        if !matches!(tail, Tail::None | Tail::Blob) {
            bits.vbr(rest.len() as u64, 6);
        }
        match tail {
            Tail::None | Tail::Blob => {}
            Tail::Vbr(width) => rest.iter().for_each(|&field| bits.vbr(field, width)),
            Tail::Fixed(width) => rest.iter().for_each(|&field| bits.fixed(field, width)),
            Tail::Char6 => rest.iter().for_each(|&c| bits.fixed(CHAR_NUMBERS[c as usize].into(), 6)),
        }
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
        self.bits.vbr(bytes.len() as u64, 6);
        self.bits.align();
        self.bits.bytes.extend_from_slice(bytes);
        self.bits.bytes.resize(self.bits.bytes.len().next_multiple_of(4), 0);
    }

    /// Packs numbers in chunks of six bits, outside any record.
    pub fn pack(numbers: impl Iterator<Item = u64>) -> Vec<u8> {
        let mut encoder = Self::top();
        numbers.for_each(|number| encoder.bits.vbr(number, 6));
        encoder.into_bytes()
    }
}
