//! A cursor that rests on the first byte of a token.
//!
//! The parser mostly knows what should come next, and asks for just that: a mark, a keyword, a short number. Those
//! questions take a few instructions and no loop. Only when they fail is the [`Token`] worked out in full.

use super::token::{Token, token_at};

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    pub source: &'a [u8],
    /// The offset of the current token.
    pub at: usize,
    /// Its first byte, which is zero only at the end of the text.
    pub first: u8,
}

/// Without branches, so that sixteen bytes can be tested at once.
#[inline]
pub(super) const fn is_name_byte(byte: u8) -> bool {
    let is_alphanumeric = ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10);
    is_alphanumeric | (byte.wrapping_sub(b'-') < 2) | (byte == b'_') | (byte == b'$')
}

/// A byte that may start white space or a comment.
const BLANK: u8 = 1;
/// A byte that a name may have.
const NAME: u8 = 2;
/// A byte after which the letters or digits before it may be something else than they seem.
const JOINS: u8 = 4;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b' ' | b'\n' | b'\t' | b'\r' | 0 | b';' | b'/' => BLANK,
            b':' | b'\\' => JOINS,
            _ if is_name_byte(byte) => NAME | JOINS,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

impl<'a> Lexer<'a> {
    /// Starts on the first token at or after `offset`.
    pub fn new(source: &'a [u8], offset: usize) -> Self {
        let mut lexer = Self { source, at: offset, first: 0 };
        lexer.move_to(offset);
        lexer
    }

    /// The current token.
    #[inline]
    pub fn token(&self) -> Token {
        token_at(self, self.at)
    }

    /// The token after the current one.
    pub fn peek(&self) -> Token {
        Self::new(self.source, self.token().end).token()
    }

    /// The whole of the current token.
    pub fn text(&self) -> &'a [u8] {
        &self.source[self.at..self.token().end]
    }

    /// Moves to a token that is known to start at an offset, with this byte.
    #[inline]
    pub fn rest_on(&mut self, at: usize, first: u8) {
        (self.at, self.first) = (at, first);
    }

    /// Moves to the first token at or after an offset.
    #[inline]
    pub fn move_to(&mut self, offset: usize) {
        if let Some(&[next, after]) = self.window(offset) {
            let (at, first) = if next == b' ' { (offset + 1, after) } else { (offset, next) };
            if !is(BLANK, first) {
                return self.rest_on(at, first);
            }
        }
        self.move_past_blanks(offset);
    }

    #[inline(never)]
    fn move_past_blanks(&mut self, at: usize) {
        match self.window(at) {
            Some(&[b'\n', b' ', b' ', first @ (b'%' | b'a'..)]) => self.rest_on(at + 3, first),
            Some(&[b'\n', b'!', _, _]) => self.rest_on(at + 1, b'!'),
            _ => self.move_past_any_blanks(at),
        }
    }

    #[inline(never)]
    fn move_past_any_blanks(&mut self, mut at: usize) {
        self.first = loop {
            at += match &self.source[at..] {
                [b' ', ..] if let Some(&window) = self.window(at) => {
                    (u128::from_le_bytes(window) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize / 8
                }
                [b' ' | b'\n' | b'\t' | b'\r' | 0, ..] => 1,
                rest @ [b';', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] if let Some(length) = memchr::memmem::find(rest, b"*/") => length + 4,
                rest => break rest.first().copied().unwrap_or(0),
            };
        };
        self.at = at;
    }

    /// A byte of the text, or zero past its end.
    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    /// Some bytes of the text, unless it ends too soon. Offsets fit 32 bits, and saying so saves a test for overflow.
    #[inline]
    fn bytes(&self, at: usize, count: usize) -> Option<&'a [u8]> {
        let at = at as u32 as usize;
        self.source.get(at..at + count)
    }

    #[inline]
    pub fn window<const N: usize>(&self, at: usize) -> Option<&'a [u8; N]> {
        self.bytes(at, N)?.try_into().ok()
    }

    /// Where the bytes that a name may have end, from `at` on.
    #[inline(always)]
    pub fn name_end(&self, at: usize) -> usize {
        match self.window::<16>(at).and_then(|window| window.iter().position(|&byte| !is(NAME, byte))) {
            Some(length) => at + length,
            None => self.long_name_end(at),
        }
    }

    #[inline(never)]
    fn long_name_end(&self, mut at: usize) -> usize {
        let is_all_name = |window: &[u8; 16]| window.iter().fold(true, |all, &byte| all & is_name_byte(byte));
        while self.window(at).is_some_and(is_all_name) {
            at += 16;
        }
        while is(NAME, self.byte(at)) {
            at += 1;
        }
        at
    }

    /// The number of one to seven digits at `at`, and its end, if nothing makes it part of something longer.
    /// It finds none in the last bytes of the text.
    #[inline]
    pub fn short_number(&self, at: usize) -> Option<(u32, usize)> {
        const ONES: u64 = u64::MAX / 0xff;
        let window = u64::from_le_bytes(*self.window(at)?);
        let digits = window ^ (ONES * u64::from(b'0'));
        let others = (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES * 0x80);
        let bits = others.trailing_zeros() & 0x38;
        if bits == 0 || is(JOINS, (window >> bits) as u8) {
            return None;
        }
        // Neighbours are joined three times over: into numbers of two digits, of four and of eight.
        let twos = (digits << (64 - bits)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, at + bits as usize / 8))
    }

    /// Whether the text has exactly these bytes at `at`.
    #[inline]
    pub fn has(&self, at: usize, text: &str) -> bool {
        self.bytes(at, text.len()) == Some(text.as_bytes())
    }

    /// The short number that follows exactly this text at `at`, and its end.
    #[inline]
    pub fn number_after(&self, at: usize, text: &str) -> Option<(u32, usize)> {
        if self.has(at, text) { self.short_number(at + text.len()) } else { None }
    }

    /// Whether the current token is this keyword.
    #[inline]
    pub fn is_word(&self, word: &str) -> bool {
        self.first == word.as_bytes()[0] && self.has(self.at, word) && !is(JOINS, self.byte(self.at + word.len()))
    }

    /// The keyword, or integer type, that the current token is; empty if it is none.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        if !self.first.is_ascii_alphabetic() {
            return &[];
        }
        let end = self.name_end(self.at);
        if self.byte(end) == b':' { &[] } else { &self.source[self.at..end] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_numbers_agree_with_the_standard_library() {
        for number in (0..10_000_000).step_by(997).chain([9, 10, 99, 100, 9_999_999]) {
            let digits = number.to_string();
            for tail in [",", "\n12", " 3", "\u{e9}"] {
                let text = format!("{digits}{tail:8}");
                assert_eq!(Lexer::new(text.as_bytes(), 0).short_number(0), Some((number, digits.len())), "{text}");
            }
        }
        for text in ["", "x", "12345678", "1.5", "7:", "0x1", "1a", "-1"] {
            assert_eq!(Lexer::new(format!("{text:16}").as_bytes(), 0).short_number(0), None, "{text}");
        }
    }

    #[test]
    fn a_name_ends_at_the_first_other_byte() {
        for byte in 0..=u8::MAX {
            for length in [0, 7, 8, 15, 16, 40] {
                let text = [vec![b'n'; length], vec![byte], vec![b' '; usize::from(byte) % 20]].concat();
                let continues = byte.is_ascii_alphanumeric() || b"-._$".contains(&byte);
                assert_eq!(Lexer::new(&text, 0).name_end(0), length + usize::from(continues));
            }
        }
    }
}
