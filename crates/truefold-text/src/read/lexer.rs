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
#[inline(always)]
pub(super) const fn is_name_byte(byte: u8) -> bool {
    let is_alphanumeric = ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10);
    is_alphanumeric | (byte.wrapping_sub(b'-') < 2) | (byte == b'_') | (byte == b'$')
}

/// A byte that may start white space or a comment.
const BLANK: u8 = 1;
/// A byte after which the letters or digits before it may be something else than they seem.
const JOINS: u8 = 2;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b' ' | b'\n' | b'\t' | b'\r' | 0 | b';' | b'/' => BLANK,
            b':' | b'\\' => JOINS,
            _ if is_name_byte(byte) => JOINS,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] == class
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

    /// Moves to the first token at or after an offset.
    #[inline(always)]
    pub fn move_to(&mut self, offset: usize) {
        if let Some(&[next, after, ..]) = self.source.get(offset..) {
            let (at, first) = if next == b' ' { (offset + 1, after) } else { (offset, next) };
            if !is(BLANK, first) {
                (self.at, self.first) = (at, first);
                return;
            }
        }
        self.move_past_blanks(offset);
    }

    #[inline(never)]
    fn move_past_blanks(&mut self, mut at: usize) {
        if let Some(&[b'\n', b' ', b' ', first @ (b'%' | b'a'..), ..]) = self.source.get(at..) {
            (self.at, self.first) = (at + 3, first);
            return;
        }
        self.first = loop {
            at += match &self.source[at..] {
                [b' ', ..] => {
                    (u128::from_le_bytes(self.window(at)) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() as usize
                        / 8
                }
                [b'\n' | b'\t' | b'\r' | 0, ..] => 1,
                rest @ [b';', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] if let Some(length) = memchr::memmem::find(rest, b"*/") => length + 4,
                rest => break rest.first().copied().unwrap_or(0),
            };
        };
        self.at = at;
    }

    /// A byte of the text, or zero past its end.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    /// Some bytes of the text, with zeros past its end.
    #[inline(always)]
    fn window<const N: usize>(&self, at: usize) -> [u8; N] {
        match self.source.get(at..).and_then(<[u8]>::first_chunk) {
            Some(&window) => window,
            None => self.last_window(at),
        }
    }

    #[cold]
    #[inline(never)]
    fn last_window<const N: usize>(&self, at: usize) -> [u8; N] {
        std::array::from_fn(|offset| self.byte(at + offset))
    }

    /// Where the bytes that a name may have end, from `at` on.
    #[inline]
    pub fn name_end(&self, mut at: usize) -> usize {
        loop {
            let (window, mut stops) = (self.window::<16>(at), [0; 16]);
            for place in 0..16 {
                stops[place] = if is_name_byte(window[place]) { 0 } else { u8::MAX };
            }
            match u128::from_le_bytes(stops) {
                0 => at += 16,
                stops => return at + stops.trailing_zeros() as usize / 8,
            }
        }
    }

    /// The number of one to seven digits at `at`, and its end, if nothing makes it part of something longer.
    #[inline(always)]
    pub fn short_number(&self, at: usize) -> Option<(u32, usize)> {
        const ONES: u64 = u64::MAX / 0xff;
        let window = u64::from_le_bytes(self.window(at));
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
    #[inline(always)]
    pub fn has(&self, at: usize, text: &str) -> bool {
        self.source.get(at..).is_some_and(|rest| rest.starts_with(text.as_bytes()))
    }

    /// Whether the current token is this keyword.
    #[inline(always)]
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
            for tail in ["", ",", "\n12", " 3", "\u{e9}"] {
                let text = format!("{digits}{tail}");
                assert_eq!(Lexer::new(text.as_bytes(), 0).short_number(0), Some((number, digits.len())), "{text}");
            }
        }
        for text in ["", "x", "12345678", "1.5", "7:", "0x1", "1a", "-1"] {
            assert_eq!(Lexer::new(text.as_bytes(), 0).short_number(0), None, "{text}");
        }
    }

    #[test]
    fn a_name_ends_at_the_first_other_byte() {
        for byte in 0..=u8::MAX {
            for length in [0, 7, 8, 15, 16, 40] {
                let text = [vec![b'n'; length], vec![byte]].concat();
                let continues = byte.is_ascii_alphanumeric() || b"-._$".contains(&byte);
                assert_eq!(Lexer::new(&text, 0).name_end(0), length + usize::from(continues));
            }
        }
    }
}
