//! From bits to records. No count is believed before the bits that it claims are known to exist.

use super::*;
use crate::error::{Result, ensure, error};

/// Constant fields take no bits, so without this limit a short file could spell very many of them.
const MAX_ABBREVIATION_FIELDS: u64 = 128;

/// Blocks with higher numbers are never opened.
const KNOWN_BLOCKS: usize = 32;

/// A cursor over bits. Past the end it reads zeros, so its users check its position once for each record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Whether all that was read so far existed.
    pub fn is_within(self) -> bool {
        self.at <= self.bytes.len() * 8
    }

    /// At least the next 57 bits.
    #[inline]
    fn peek(self) -> u64 {
        #[cold]
        #[inline(never)]
        fn last_word(rest: &[u8]) -> u64 {
            rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
        }
        let byte = self.at / 8;
        let word = match self.bytes.get(byte..byte + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word),
            None => last_word(self.bytes.get(byte..).unwrap_or_default()),
        };
        word >> (self.at % 8)
    }

    #[inline]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.at += width as usize;
        value
    }

    /// A number in chunks whose top bit says that another follows. One of more than 64 bits ends the stream.
    #[inline]
    pub fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.peek();
        let (mut value, mut shift) = (chunk & (more - 1), 0);
        self.at += width as usize;
        while chunk & more != 0 {
            shift += width - 1;
            if shift >= u64::BITS {
                self.at = self.bytes.len() * 8 + 1;
                break;
            }
            chunk = self.peek();
            value |= (chunk & (more - 1)) << shift;
            self.at += width as usize;
        }
        value
    }

    /// [`Self::vbr`] with chunks of six bits. It does not branch on whether there is one chunk or two, which is a toss-up.
    #[inline]
    fn short_vbr6(&mut self) -> u64 {
        const MORE: u64 = 1 << 5;
        let chunks = self.peek();
        if chunks & MORE & chunks >> 6 != 0 {
            return self.vbr(6);
        }
        let second = chunks >> 5 & 1;
        self.at += 6 + 6 * second as usize;
        (chunks % MORE) | (second * ((chunks >> 6) % MORE * MORE))
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar) -> u64 {
        match scalar {
            Scalar::Vbr(width) => self.vbr(width),
            Scalar::Fixed(width) => self.fixed(width),
            Scalar::Literal(value) => value,
            Scalar::Char6 => CHARS[self.fixed(6) as usize].into(),
        }
    }

    /// The length of a list whose items take at least `width` bits each, and end before `end`.
    #[inline]
    fn length(&mut self, width: u32, end: usize) -> Result<usize> {
        let length = self.vbr(6);
        let fits = length.saturating_mul(width.into()) <= end.saturating_sub(self.at) as u64;
        if fits { Ok(length as usize) } else { Err(too_long(length)) }
    }

    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }

    /// Reads the header of a block that must end before `end`, and moves past the block.
    fn skip_block(&mut self, end: usize) -> Result<Span> {
        let (id, width) = (self.vbr(8), self.vbr(4));
        self.align();
        let words = self.fixed(32);
        let start = self.at;
        ensure!(start as u64 + words * 32 <= end as u64, "a block is cut short");
        ensure!((2..=32).contains(&width), "a block's entries have the impossible width {width}");
        self.at += words as usize * 32;
        Ok(Span { id: u32::try_from(id).unwrap_or(u32::MAX), width: width as u32, start, end: self.at })
    }

    /// Reads a record into the start of a buffer that only grows.
    #[inline]
    fn record<'r>(&mut self, form: &Form, buffer: &'r mut Vec<u64>, end: usize) -> Result<Record<'r, 'a>> {
        let code = u32::try_from(self.scalar(form.code)).unwrap_or(u32::MAX);
        let (mut count, mut blob) = (form.scalars.len(), &[][..]);
        for (field, &scalar) in room(buffer, 0, count).iter_mut().zip(&form.scalars) {
            *field = self.scalar(scalar);
        }
        match form.tail {
            None => {}
            Some(FormTail::Array(element)) => {
                let items = room(buffer, count, self.length(element.width(), end)?);
                count += items.len();
                match element {
                    Scalar::Vbr(6) => {
                        for item in items {
                            *item = self.short_vbr6();
                        }
                    }
                    Scalar::Char6 => self.fill(items, 6, |number| CHARS[number as usize].into()),
                    Scalar::Fixed(7) => self.fill(items, 7, |byte| byte),
                    Scalar::Fixed(8) => self.fill(items, 8, |byte| byte),
                    _ => items.iter_mut().for_each(|item| *item = self.scalar(element)),
                }
            }
            Some(FormTail::Blob) => {
                let length = self.length(8, end)?;
                self.align();
                blob = self.bytes.get(self.at / 8..self.at / 8 + length).unwrap_or_default();
                self.at += length.next_multiple_of(4) * 8;
            }
        }
        Ok(Record { code, fields: &buffer[..count], blob })
    }

    /// Reads characters of at most eight bits, seven from each word.
    #[inline]
    fn fill(&mut self, items: &mut [u64], width: usize, decode: impl Fn(u64) -> u64) {
        let mut fill_run = |run: &mut [u64]| {
            let word = self.peek();
            self.at += width * run.len();
            run.iter_mut().enumerate().for_each(|(at, item)| *item = decode((word >> (at * width)) % (1 << width)));
        };
        let (runs, rest) = items.as_chunks_mut::<7>();
        runs.iter_mut().for_each(|run| fill_run(run));
        fill_run(rest);
    }
}

#[inline]
fn room(buffer: &mut Vec<u64>, start: usize, length: usize) -> &mut [u64] {
    #[cold]
    #[inline(never)]
    fn grow(buffer: &mut Vec<u64>, size: usize) {
        buffer.resize(size + 32, 0);
    }
    if buffer.len() < start + length {
        grow(buffer, start + length);
    }
    &mut buffer[start..start + length]
}

#[cold]
fn too_long(length: u64) -> crate::Error {
    error!("a record claims {length} fields, more than its block can hold")
}

#[derive(Clone, Copy)]
enum Scalar {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Char6,
}

impl Scalar {
    fn width(self) -> u32 {
        match self {
            Self::Literal(_) => 0,
            Self::Fixed(width) | Self::Vbr(width) => width,
            Self::Char6 => 6,
        }
    }

    /// Reads one field of an abbreviation. The error is an encoding that is no scalar.
    fn parse(bits: &mut Bits) -> std::result::Result<Self, u64> {
        if bits.fixed(1) == 1 {
            return Ok(Self::Literal(bits.vbr(8)));
        }
        match bits.fixed(3) {
            CHAR6 => Ok(Self::Char6),
            encoding @ (FIXED | VBR) => match (encoding, bits.vbr(5)) {
                (_, 0) => Ok(Self::Literal(0)),
                (FIXED, width @ ..=32) => Ok(Self::Fixed(width as u32)),
                (_, width @ 2..=32) => Ok(Self::Vbr(width as u32)),
                _ => Err(encoding),
            },
            encoding => Err(encoding),
        }
    }
}

#[derive(Clone, Copy)]
enum FormTail {
    Array(Scalar),
    Blob,
}

/// How an abbreviation stores a record.
struct Form {
    code: Scalar,
    scalars: Vec<Scalar>,
    tail: Option<FormTail>,
}

static UNABBREVIATED_FORM: Form =
    Form { code: Scalar::Vbr(6), scalars: Vec::new(), tail: Some(FormTail::Array(Scalar::Vbr(6))) };

impl Form {
    fn parse(bits: &mut Bits) -> Result<Self> {
        let malformed = || error!("an abbreviation is malformed");
        let count = bits.vbr(5);
        ensure!((1..=MAX_ABBREVIATION_FIELDS).contains(&count), "an abbreviation has {count} fields");
        let code = Scalar::parse(bits).map_err(|_| malformed())?;
        let mut form = Self { code, scalars: Vec::with_capacity(count as usize - 1), tail: None };
        for left in (0..count - 1).rev() {
            let tail = match (Scalar::parse(bits), left) {
                (Ok(scalar), _) => {
                    form.scalars.push(scalar);
                    continue;
                }
                (Err(ARRAY), 1) => Scalar::parse(bits).ok().filter(|item| item.width() > 0).map(FormTail::Array),
                (Err(BLOB), 0) => Some(FormTail::Blob),
                _ => None,
            };
            form.tail = Some(tail.ok_or_else(malformed)?);
            break;
        }
        Ok(form)
    }
}

/// Where a block lies in the stream.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// The kind of block.
    pub id: u32,
    width: u32,
    /// The bit where its contents start.
    pub start: usize,
    end: usize,
}

impl Span {
    /// The size of the block's contents.
    pub fn bits(self) -> usize {
        self.end - self.start
    }
}

/// One record.
#[derive(Clone, Copy)]
pub struct Record<'r, 'a> {
    pub code: u32,
    pub fields: &'r [u64],
    pub blob: &'a [u8],
}

/// What a block holds.
pub enum Entry<'r, 'a> {
    Record(Record<'r, 'a>),
    Block(Span),
}

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub struct BlockInfo([Vec<Form>; KNOWN_BLOCKS]);

/// A stream whose blocks can be opened in any order, from any thread.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    /// The bytes from the magic number on.
    pub bytes: &'a [u8],
    pub info: &'a BlockInfo,
}

impl<'a> Stream<'a> {
    /// The blocks after the magic number. Archivers pad files, so a rest too short for a block is ignored.
    pub fn top_blocks(self) -> impl Iterator<Item = Result<Span>> {
        let (mut bits, end) = (Bits { bytes: self.bytes, at: 32 }, self.bytes.len() * 8);
        std::iter::from_fn(move || {
            let start = bits.at;
            (start + 64 < end && bits.peek() != 0).then(|| {
                let block = match bits.fixed(TOP_WIDTH) {
                    ENTER_BLOCK => bits.skip_block(end),
                    _ => Err(error!("expected a block")),
                };
                block.map_err(|error| error.at(start))
            })
        })
    }

    /// Hands each record and inner block of a block to `visit`, whose errors get the entry's place.
    #[inline]
    pub fn entries(self, span: Span, mut visit: impl FnMut(Entry<'_, 'a>) -> Result) -> Result {
        let mut cursor = Cursor::new(self, span);
        loop {
            let start = cursor.bits.at;
            match cursor.next() {
                Ok(Some(entry)) => visit(entry),
                Ok(None) => return Ok(()),
                Err(error) => Err(error),
            }
            .map_err(|error| error.at(start))?;
        }
    }

    /// Like [`Self::entries`], for a block whose inner blocks mean nothing.
    #[inline]
    pub fn records(self, span: Span, mut visit: impl FnMut(Record<'_, 'a>) -> Result) -> Result {
        self.entries(span, |entry| if let Entry::Record(record) = entry { visit(record) } else { Ok(()) })
    }

    /// Reads a block of the kind [`BLOCK_INFO`].
    pub fn block_info(self, span: Span) -> Result<BlockInfo> {
        let (mut info, mut cursor, mut described) = (BlockInfo::default(), Cursor::new(self, span), None);
        loop {
            let start = cursor.bits.at;
            let entry = cursor.next().map_err(|error| error.at(start))?;
            let next = match entry {
                Some(Entry::Record(Record { code: SET_BLOCK, fields: &[id, ..], .. })) => Some(id as usize),
                _ => described,
            };
            let is_last = entry.is_none();
            let defined = std::mem::take(&mut cursor.own);
            if let Some(forms) = described.and_then(|id| info.0.get_mut(id)) {
                forms.extend(defined);
            }
            if is_last {
                return Ok(info);
            }
            described = next;
        }
    }
}

struct Cursor<'a> {
    bits: Bits<'a>,
    span: Span,
    inherited: &'a [Form],
    own: Vec<Form>,
    fields: Vec<u64>,
}

impl<'a> Cursor<'a> {
    fn new(stream: Stream<'a>, span: Span) -> Self {
        let inherited = stream.info.0.get(span.id as usize).map_or(&[][..], |forms| forms);
        let bits = Bits { bytes: stream.bytes, at: span.start };
        Self { bits, span, inherited, own: Vec::new(), fields: Vec::new() }
    }

    #[inline]
    fn next(&mut self) -> Result<Option<Entry<'_, 'a>>> {
        let (mut bits, end) = (self.bits, self.span.end);
        let form = loop {
            match bits.fixed(self.span.width) {
                END_BLOCK => {
                    ensure!(bits.at.next_multiple_of(32) == end, "a block does not end where its header says");
                    return Ok(None);
                }
                ENTER_BLOCK => {
                    self.bits = bits;
                    return Ok(Some(Entry::Block(self.bits.skip_block(end)?)));
                }
                DEFINE_ABBREVIATION => {
                    self.bits = bits;
                    self.own.push(Form::parse(&mut self.bits)?);
                    bits = self.bits;
                }
                UNABBREVIATED => break &UNABBREVIATED_FORM,
                number => {
                    let index = (number - FIRST_ABBREVIATION) as usize;
                    let form = self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()));
                    break form.ok_or_else(|| error!("a record uses an abbreviation that is not defined"))?;
                }
            }
        };
        let record = bits.record(form, &mut self.fields, end)?;
        self.bits.at = bits.at;
        ensure!(bits.at <= end, "a record runs past the end of its block");
        Ok(Some(Entry::Record(record)))
    }
}
