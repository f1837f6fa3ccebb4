//! Numbers of every size, as fields.

use truefold_ir::{Align, Int, Type};

use super::Port;
use super::port::{Plain, invalid};
use crate::error::{Result, ensure};

macro_rules! unsigned {
    ($($ty:ty = $name:literal),*) => {$(
        impl Plain for $ty {
            const NAME: &str = $name;

            #[inline]
            fn encode(self) -> u64 {
                self.into()
            }

            #[inline]
            fn decode(field: u64) -> Option<Self> {
                field.try_into().ok()
            }
        }
    )*};
}

unsigned!(u8 = "byte", u16 = "16-bit number", u32 = "32-bit number", u64 = "number");

impl Plain for bool {
    const NAME: &str = "truth value";

    #[inline]
    fn encode(self) -> u64 {
        self.into()
    }

    #[inline]
    fn decode(field: u64) -> Option<Self> {
        (field < 2).then_some(field == 1)
    }
}

/// One more than the logarithm.
impl Plain for Align {
    const NAME: &str = "alignment";

    #[inline]
    fn encode(self) -> u64 {
        u64::from(self.bytes().trailing_zeros()) + 1
    }

    #[inline]
    fn decode(field: u64) -> Option<Self> {
        (1..=33).contains(&field).then(|| Self::from_trailing_zeros(field as u32 - 1))
    }
}

impl Plain for Option<Align> {
    const NAME: &str = Align::NAME;

    fn encode(self) -> u64 {
        self.map_or(0, Align::encode)
    }

    fn decode(field: u64) -> Option<Self> {
        if field == 0 { Some(None) } else { Align::decode(field).map(Some) }
    }
}

/// Moves the sign to the lowest bit, so that small negative numbers stay short.
#[inline]
pub fn rotate_sign(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

/// The inverse of [`rotate_sign`].
#[inline]
pub fn unrotate_sign(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 1 => -((field >> 1) as i64),
        _ => (field >> 1) as i64,
    }
}

pub fn int_width(field: u64) -> Result<u32> {
    let valid = (1..=Type::MAX_INT_WIDTH.into()).contains(&field);
    if valid { Ok(field as u32) } else { Err(invalid("integer width", field)) }
}

pub fn address_space(field: u64) -> Result<u32> {
    if field <= Type::MAX_ADDRESS_SPACE.into() { Ok(field as u32) } else { Err(invalid("address space", field)) }
}

/// The words that an integer needs, which is at least one.
pub fn word_count(int: &Int) -> u64 {
    int.active_bits().div_ceil(64).max(1).into()
}

/// Passes an integer of at most 64 bits.
#[inline]
pub fn narrow<'a, P: Port<'a>>(io: &mut P, int: &mut Int, width: u32) -> Result {
    io.convert(
        int,
        "integer",
        |int| int.to_i64().map(rotate_sign),
        |field| Some(Int::signed(width, unrotate_sign(field))),
    )
}

/// Passes the low words of an integer: so many, or all that the record has left.
pub fn wide<'a, P: Port<'a>>(io: &mut P, int: &mut Int, width: u32, count: Option<u64>) -> Result {
    let mut words: Vec<u64> = if P::READS { Vec::new() } else { int.words().take(word_count(int) as usize).collect() };
    let word = |io: &mut P, word: &mut u64| {
        io.convert(word, "word", |&word| Some(rotate_sign(word as i64)), |field| Some(unrotate_sign(field) as u64))
    };
    match count {
        Some(count) => (0..count as usize).try_for_each(|index| word(io, super::port::item(&mut words, index, &0)))?,
        None => io.rest(&mut words, 0, word)?,
    }
    if P::READS {
        ensure!(words.len() <= width.div_ceil(64) as usize, "an integer has more words than its type");
        *int = Int::from_words(width, &words);
    }
    Ok(())
}

/// Passes the width of a range, and then its bounds.
pub fn range<'a>(io: &mut impl Port<'a>, (lower, upper): &mut (Int, Int)) -> Result {
    let width = int_width(io.pass(lower.width().into())?)?;
    if width <= 64 {
        narrow(io, lower, width)?;
        return narrow(io, upper, width);
    }
    let counts = io.pass(word_count(lower) | word_count(upper) << 32)?;
    wide(io, lower, width, Some(counts & u64::from(u32::MAX)))?;
    wide(io, upper, width, Some(counts >> 32))
}
