//! A buffer of output, and the spelling of numbers, names and strings.

use std::fmt::{self, Write};

/// Bytes being put together. Each method returns the buffer, so that a line reads from left to right.
#[derive(Default)]
pub(super) struct Text {
    /// The text, and then room. Copies of a fixed size may spill into the room.
    buffer: Vec<u8>,
    len: usize,
}

const HEX: &[u8; 16] = b"0123456789ABCDEF";

/// Whether a name may hold a byte without quotes.
#[inline]
fn is_bare(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'-') | (byte == b'.') | (byte == b'_')
}

/// Tests sixteen bytes at once, which an early exit after each byte would prevent.
#[inline]
fn all(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let test_run = |run: &[u8; 16]| run.iter().fold(true, |all, &byte| all & test(byte));
    match bytes.last_chunk() {
        Some(last) => bytes.as_chunks().0.iter().all(test_run) && test_run(last),
        None => bytes.iter().all(|&byte| test(byte)),
    }
}

/// The four digits of each number below 10,000, one to a byte, with the most significant in the lowest.
static DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut number = 1;
    while number < table.len() {
        table[number] = table[number / 10] >> 8 | (number as u32 % 10) << 24;
        number += 1;
    }
    table
};

/// The characters of a number below 100,000,000, from the lowest byte on, and how many they are.
#[inline]
pub(super) fn decimal(number: u64) -> Option<(u64, usize)> {
    let (high, low) = (*DIGITS.get(usize::try_from(number / 10_000).ok()?)?, DIGITS[(number % 10_000) as usize]);
    let digits = u64::from(high) | u64::from(low) << 32;
    let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
    Some(((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * leading_zeros), 8 - leading_zeros as usize))
}

/// Keywords, each padded to a fixed size for [`Text::put_padded`], with its length in the last byte.
macro_rules! padded {
    ($keywords:ty, $size:literal, $suffix:literal) => {{
        let mut table = [[0; $size]; <$keywords>::ALL.len()];
        let mut at = 0;
        while at < table.len() {
            let (keyword, suffix) = (<$keywords>::ALL[at].keyword().as_bytes(), $suffix.as_bytes());
            let (start, rest) = table[at].split_at_mut(keyword.len());
            start.copy_from_slice(keyword);
            rest.split_at_mut(suffix.len()).0.copy_from_slice(suffix);
            rest[rest.len() - 1] = (keyword.len() + suffix.len()) as u8;
            at += 1;
        }
        table
    }};
}
pub(super) use padded;

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text);
        Ok(())
    }
}

impl Text {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    pub fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.put_prefix(text.as_ref(), text.as_ref().len())
    }

    #[inline]
    pub fn put_if(&mut self, condition: bool, text: impl AsRef<[u8]>) -> &mut Self {
        if condition { self.put(text) } else { self }
    }

    /// The first `len` of `bytes`. A copy of a fixed size is a move or two, where any other is a call.
    #[inline]
    pub fn put_prefix(&mut self, bytes: &[u8], len: usize) -> &mut Self {
        // The mask changes nothing, but shows the compiler that the sum cannot overflow.
        let start = self.len & isize::MAX as usize;
        match self.buffer.get_mut(start..start + bytes.len()) {
            Some(room) => room.copy_from_slice(bytes),
            None => self.grow_with(bytes),
        }
        self.len = start + len;
        self
    }

    #[cold]
    #[inline(never)]
    fn grow_with(&mut self, bytes: &[u8]) {
        self.buffer.truncate(self.len);
        self.buffer.extend_from_slice(bytes);
        self.buffer.resize(self.buffer.len() + self.len.clamp(64, 1 << 14), 0);
    }

    /// An entry of a table that [`padded`] made.
    #[inline]
    pub fn put_padded<const N: usize>(&mut self, word: &[u8; N]) -> &mut Self {
        self.put_prefix(word, word[N - 1].into())
    }

    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        let number = number.into();
        match decimal(number) {
            Some((digits, len)) => self.put_prefix(&digits.to_le_bytes(), len),
            None => self.long_number(number),
        }
    }

    #[cold]
    fn long_number(&mut self, number: u64) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    #[inline]
    pub fn signed(&mut self, number: i64) -> &mut Self {
        self.put_if(number < 0, "-").number(number.unsigned_abs())
    }

    /// The low `digits` hexadecimal digits of a number.
    pub fn hex(&mut self, number: u64, digits: u32) -> &mut Self {
        (0..digits).rev().fold(self, |out, at| out.put([HEX[(number >> (4 * at)) as usize & 15]]))
    }

    /// For what is too rare to deserve code of its own.
    pub fn display(&mut self, value: impl fmt::Display) -> &mut Self {
        write!(self, "{value}").expect("the buffer takes any text");
        self
    }

    /// Any bytes, between quotes.
    pub fn quoted(&mut self, bytes: &[u8]) -> &mut Self {
        let is_plain = |byte: u8| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
        self.put("\"");
        if all(bytes, is_plain) {
            return self.put(bytes).put("\"");
        }
        for &byte in bytes {
            match byte {
                _ if is_plain(byte) => self.put([byte]),
                b'\\' => self.put("\\\\"),
                _ => self.escape(byte),
            };
        }
        self.put("\"")
    }

    fn escape(&mut self, byte: u8) -> &mut Self {
        self.put([b'\\', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]])
    }

    /// The name of a value, a type or a comdat, without its sigil.
    pub fn name(&mut self, name: &[u8]) -> &mut Self {
        let bare = name.first().is_some_and(|first| !first.is_ascii_digit()) && all(name, is_bare);
        if bare { self.put(name) } else { self.quoted(name) }
    }

    /// `!name`, which has escapes where other names have quotes.
    pub fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        self.put("!");
        for (at, &byte) in name.iter().enumerate() {
            let bare = (is_bare(byte) || byte == b'$') && !(at == 0 && byte.is_ascii_digit());
            if bare {
                self.put([byte])
            } else {
                self.escape(byte)
            };
        }
        self
    }

    /// Items with `, ` between them.
    #[inline]
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut put: impl FnMut(&mut Self, T)) -> &mut Self {
        let mut separator = 0;
        for item in items {
            put(self.put_prefix(b", ", separator), item);
            separator = 2;
        }
        self
    }

    /// ` addrspace(N)`
    pub fn address_space(&mut self, space: u32) -> &mut Self {
        self.put(" addrspace(").number(space).put(")")
    }

    /// Only a string attribute's key can hold bytes that are not ASCII.
    pub fn into_string(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_the_digits_that_the_standard_library_gives() {
        let near_powers = (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for number in (0..20_000).chain((0..100_000_000).step_by(9_973)).chain(near_powers).chain([u64::MAX]) {
            assert_eq!(Text::default().number(number).bytes(), number.to_string().as_bytes());
        }
        assert_eq!(Text::default().signed(i64::MIN).bytes(), i64::MIN.to_string().as_bytes());
    }

    #[test]
    fn odd_names_are_quoted_or_escaped() {
        assert_eq!(Text::default().name(b"a.b-c_1").bytes(), b"a.b-c_1");
        for at in 0..40 {
            let mut name = [b'a'; 40];
            name[at] = b'$';
            assert_eq!(Text::default().name(&name).len(), 42);
        }
        assert_eq!(Text::default().name(b"1a").bytes(), br#""1a""#);
        assert_eq!(Text::default().name(b"a\"\\\n\xff").bytes(), br#""a\22\\\0A\FF""#);
        assert_eq!(Text::default().metadata_name(b"1 $2").bytes(), br"!\31\20$2");
    }
}
