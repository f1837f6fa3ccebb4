//! Splits text into tokens, which only point into it.

use std::borrow::Cow;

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

/// A cursor over the tokens of a text.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub source: &'a [u8],
    pub token: Token,
}

/// The letters, the digits, and some more.
const fn byte_set(mut more: &[u8]) -> [bool; 256] {
    let (mut set, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        set[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    while let [first, rest @ ..] = more {
        (set[*first as usize], more) = (true, rest);
    }
    set
}

static WORD_BYTES: [bool; 256] = byte_set(b"_");
static NAME_BYTES: [bool; 256] = byte_set(b"_-.$");

#[inline]
fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

impl<'a> Lexer<'a> {
    /// Starts on the first token at or after `offset`.
    pub fn new(source: &'a [u8], offset: usize) -> Self {
        let mut lexer = Self { source, token: Token { kind: Kind::End, start: offset, end: offset, number: 0 } };
        lexer.advance();
        lexer
    }

    /// The whole of the current token.
    #[inline]
    pub fn text(&self) -> &'a [u8] {
        &self.source[self.token.start..self.token.end]
    }

    /// What a name, label or string spells, without its sigil, quotes or escapes.
    #[inline]
    pub fn spelling(&self, token: Token) -> Cow<'a, [u8]> {
        let (sigil, colon) = match token.kind {
            Kind::String => (0, 0),
            Kind::Label => (0, 1),
            _ => (1, 0),
        };
        match &self.source[token.start + sigil..token.end - colon] {
            [b'"', quoted @ .., b'"'] => unescape(quoted),
            name if token.kind == Kind::MdName => unescape(name),
            name => Cow::Borrowed(name),
        }
    }

    /// The token after the current one.
    pub fn peek(&self) -> Token {
        Self::new(self.source, self.token.end).token
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn skip(&self, mut at: usize, accepts: impl Fn(u8) -> bool) -> usize {
        while self.source.get(at).is_some_and(|&byte| accepts(byte)) {
            at += 1;
        }
        at
    }

    /// Moves to the next token.
    pub fn advance(&mut self) {
        let mut at = self.token.end;
        at += usize::from(self.byte(at) == b' ');
        let (kind, end) = loop {
            let Some(&byte) = self.source.get(at) else { break (Kind::End, at) };
            break match byte {
                b' ' | b'\n' | b'\t' | b'\r' | 0 => {
                    at = self.skip(at + 1, |byte| byte == b' ');
                    continue;
                }
                b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'|' | b':' => {
                    (Kind::Mark(byte), at + 1)
                }
                b'%' => self.sigil(at + 1, Kind::Local, Kind::LocalNumber),
                b'i' => self.int_type(at),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(at),
                b'0'..=b'9' => self.number(at),
                b'!' if self.byte(at + 1).is_ascii_digit() => self.id(at + 1, Kind::MdNumber),
                b';' => {
                    at += self.comment_length(at);
                    continue;
                }
                b'/' if self.byte(at + 1) == b'*' => match memchr::memmem::find(&self.source[at + 2..], b"*/") {
                    Some(length) => {
                        at += length + 4;
                        continue;
                    }
                    None => (Kind::Invalid(Flaw::OpenComment), self.source.len()),
                },
                _ => self.rarer_token(at, byte),
            };
        };
        (self.token.kind, self.token.start, self.token.end) = (kind, at, end);
    }

    #[inline(never)]
    fn comment_length(&self, at: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.source[at..]).unwrap_or(self.source.len() - at)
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
        self.token.number = number;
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
            byte if is_name_byte(byte) => (named, self.skip(at + 1, is_name_byte)),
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
        let length = self.source[at..].iter().take(1 << 16).take_while(|&&byte| is_name_byte(byte)).count();
        (self.byte(at + length) == b':').then_some((Kind::Label, at + length + 1))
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
        let end = self.skip(at + 1, |byte| WORD_BYTES[usize::from(byte)]);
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
    if !text.contains(&b'\\') {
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
