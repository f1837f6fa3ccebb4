//! Tokens, which only point into the text.

use std::borrow::Cow;

use super::lexer::{Lexer, is_name_byte};

/// The kinds of token. Those of one character are written as that character: `Kind::Mark(b',')`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Kind {
    End,
    Mark(u8),
    Ellipsis,
    /// A keyword.
    Word,
    /// `i32`
    IntType,
    /// A decimal integer with no sign that fits 64 bits.
    Number,
    /// A negative decimal integer whose magnitude fits 64 bits.
    Negative,
    /// Any other decimal integer.
    LongNumber,
    /// `u0x1F` or `s0x1F`
    HexInt,
    /// `1.5e3`
    Decimal,
    /// `0x3FF0000000000000` or `0xH3C00`
    HexFloat,
    String,
    /// `name:` or `"name":`
    Label,
    /// `7:`
    LabelNumber,
    Local,
    LocalNumber,
    Global,
    GlobalNumber,
    Comdat,
    /// `!name`
    MdName,
    MdNumber,
    /// `#7`
    Group,
    /// `^7`
    Summary,
    Invalid(Flaw),
}

/// Why some text is no token.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Flaw {
    Character,
    OpenString,
    OpenComment,
    LargeNumber,
}

impl Flaw {
    pub fn message(self) -> &'static str {
        match self {
            Self::Character => "this character starts no token",
            Self::OpenString => "this string has no closing quote",
            Self::OpenComment => "this comment has no closing '*/'",
            Self::LargeNumber => "this number does not fit in 32 bits",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// The number in the token, if it has one.
    pub number: u64,
}

impl Token {
    /// What a name, label or string spells, without its sigil, quotes or escapes.
    #[inline]
    pub fn spelling(self, source: &[u8]) -> Cow<'_, [u8]> {
        let (sigil, colon) = match self.kind {
            Kind::String => (0, 0),
            Kind::Label => (0, 1),
            _ => (1, 0),
        };
        match &source[self.start + sigil..self.end - colon] {
            [b'"', quoted @ .., b'"'] => unescape(quoted),
            name if self.kind == Kind::MdName => unescape(name),
            name => Cow::Borrowed(name),
        }
    }
}

/// The token that starts at `start`.
#[inline(never)]
pub(super) fn token_at(lexer: &Lexer<'_>, start: usize) -> Token {
    let mut scanner = Scanner { lexer, source: lexer.source, number: 0 };
    let (kind, end) = match lexer.byte(start) {
        0 => (Kind::End, start),
        mark @ (b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'|' | b':') => {
            (Kind::Mark(mark), start + 1)
        }
        b'%' => scanner.sigil(start + 1, Kind::Local, Kind::LocalNumber),
        b'i' => scanner.int_type(start),
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => scanner.word(start),
        b'0'..=b'9' => scanner.number(start),
        b'!' if lexer.byte(start + 1).is_ascii_digit() => scanner.id(start + 1, Kind::MdNumber),
        b'/' if lexer.byte(start + 1) == b'*' => (Kind::Invalid(Flaw::OpenComment), lexer.source.len()),
        byte => scanner.rarer_token(start, byte),
    };
    Token { kind, start, end, number: scanner.number }
}

/// Each of its methods gives the kind and the end of a token.
struct Scanner<'l, 'a> {
    lexer: &'l Lexer<'a>,
    source: &'a [u8],
    number: u64,
}

impl Scanner<'_, '_> {
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.lexer.byte(at)
    }

    #[inline]
    fn skip(&self, at: usize, accepts: impl Fn(u8) -> bool) -> usize {
        at + self.source[at..].iter().take_while(|&&byte| accepts(byte)).count()
    }

    #[inline(never)]
    fn rarer_token(&mut self, at: usize, byte: u8) -> (Kind, usize) {
        let next = self.byte(at + 1);
        match byte {
            b'!' if is_name_byte(next) || next == b'\\' => {
                (Kind::MdName, self.skip(at + 1, |byte| is_name_byte(byte) || byte == b'\\'))
            }
            b'!' => match self.skip(at + 1, |byte| byte.is_ascii_whitespace()) {
                digits if self.byte(digits).is_ascii_digit() => self.id(digits, Kind::MdNumber),
                _ => (Kind::Mark(byte), at + 1),
            },
            b'@' => self.sigil(at + 1, Kind::Global, Kind::GlobalNumber),
            b'#' if next.is_ascii_digit() => self.id(at + 1, Kind::Group),
            b'#' => (Kind::Mark(byte), at + 1),
            b'^' if next.is_ascii_digit() => self.id(at + 1, Kind::Summary),
            b'"' => match self.quoted(at, Kind::String) {
                (Kind::String, end) if self.byte(end) == b':' => (Kind::Label, end + 1),
                string => string,
            },
            b'-' | b'.' | b'$' if let Some(label) = self.label(at) => label,
            b'$' if !next.is_ascii_digit() => self.sigil(at + 1, Kind::Comdat, Kind::Comdat),
            b'.' if self.source[at..].starts_with(b"...") => (Kind::Ellipsis, at + 3),
            b'-' | b'+' if next.is_ascii_digit() => match (byte, self.number(at + 1)) {
                (_, decimal @ (Kind::Decimal, _)) | (b'-', decimal @ (Kind::LongNumber, _)) => decimal,
                (b'-', (Kind::Number, end)) => (Kind::Negative, end),
                _ => (Kind::Invalid(Flaw::Character), at + 1),
            },
            _ => (Kind::Invalid(Flaw::Character), at + 1),
        }
    }

    /// Reads decimal digits into the token's number, which wraps, and returns their end.
    #[inline]
    fn digits(&mut self, mut at: usize) -> usize {
        let mut number = 0u64;
        while let digit @ 0..10 = self.byte(at).wrapping_sub(b'0') {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        self.number = number;
        at
    }

    #[cold]
    fn fits<T: std::str::FromStr>(&self, start: usize, end: usize) -> bool {
        str::from_utf8(&self.source[start..end]).is_ok_and(|digits| digits.parse::<T>().is_ok())
    }

    #[inline]
    fn id(&mut self, at: usize, kind: Kind) -> (Kind, usize) {
        let end = self.digits(at);
        (if end - at < 10 || self.fits::<u32>(at, end) { kind } else { Kind::Invalid(Flaw::LargeNumber) }, end)
    }

    #[inline]
    fn sigil(&mut self, at: usize, named: Kind, numbered: Kind) -> (Kind, usize) {
        match self.byte(at) {
            b'0'..=b'9' => self.id(at, numbered),
            b'"' => self.quoted(at, named),
            byte if is_name_byte(byte) => (named, self.lexer.name_end(at)),
            _ => (Kind::Invalid(Flaw::Character), at),
        }
    }

    #[inline(never)]
    fn quoted(&self, quote: usize, kind: Kind) -> (Kind, usize) {
        match memchr::memchr(b'"', &self.source[quote + 1..]) {
            Some(length) => (kind, quote + length + 2),
            None => (Kind::Invalid(Flaw::OpenString), self.source.len()),
        }
    }

    /// The label whose name goes on from `at`, if a colon ends that name. Long runs with no colon are not labels,
    /// which keeps text such as `1-1-1-...` from being scanned again at each token.
    #[inline(never)]
    fn label(&self, at: usize) -> Option<(Kind, usize)> {
        let end = Lexer { source: &self.source[..self.source.len().min(at + (1 << 16))], ..*self.lexer }.name_end(at);
        (self.byte(end) == b':').then_some((Kind::Label, end + 1))
    }

    #[inline]
    fn int_type(&mut self, at: usize) -> (Kind, usize) {
        let end = self.digits(at + 1);
        match self.byte(end) {
            _ if end == at + 1 => self.word(at),
            next if (is_name_byte(next) || next == b':')
                && let Some(label) = self.label(end) =>
            {
                label
            }
            _ if end - at > 10 => (Kind::Invalid(Flaw::LargeNumber), end),
            _ => (Kind::IntType, end),
        }
    }

    #[inline]
    fn word(&self, at: usize) -> (Kind, usize) {
        let end = self.skip(at + 1, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match self.byte(end) {
            b':' => (Kind::Label, end + 1),
            b'.' | b'-' | b'$' if let Some(label) = self.label(end) => label,
            _ if self.byte(at + 1) == b'0' && matches!(self.source[at..end], [b'u' | b's', _, b'x', _, ..]) => {
                (Kind::HexInt, end)
            }
            _ => (Kind::Word, end),
        }
    }

    #[inline]
    fn number(&mut self, at: usize) -> (Kind, usize) {
        let end = self.digits(at);
        let next = self.byte(end);
        if end - at < 20 && !is_name_byte(next) && next != b':' {
            (Kind::Number, end)
        } else {
            self.odd_number(at, end)
        }
    }

    #[inline(never)]
    fn odd_number(&mut self, at: usize, end: usize) -> (Kind, usize) {
        let is_digit = |byte: u8| byte.is_ascii_digit();
        match self.byte(end) {
            b':' => (self.id(at, Kind::LabelNumber).0, end + 1),
            _ if let Some(label) = self.label(end) => label,
            b'x' if self.source[at..end] == *b"0" => {
                let digits = end + 1 + usize::from(b"HKLMR".contains(&self.byte(end + 1)));
                (Kind::HexFloat, self.skip(digits, |byte| byte.is_ascii_hexdigit()))
            }
            b'.' => {
                let end = self.skip(end + 1, is_digit);
                let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
                let has_exponent = matches!(self.byte(end), b'e' | b'E') && is_digit(self.byte(exponent));
                (Kind::Decimal, if has_exponent { self.skip(exponent, is_digit) } else { end })
            }
            _ => (if self.fits::<u64>(at, end) { Kind::Number } else { Kind::LongNumber }, end),
        }
    }
}

/// Replaces `\\` and `\XX`. Any other backslash stands for itself.
fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let hex = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if let (Some(high), Some(low)) = (hex(*high), hex(*low)) => {
                ((high << 4 | low) as u8, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
    }
}
