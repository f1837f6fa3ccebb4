//! Constants: boundary values, and relatives of those that the function has already.

use super::{Generator, Scalar, Ty};

const FLOATS: [&str; 14] = [
    "0.0",
    "0.0",
    "-0.0",
    "1.0",
    "-1.0",
    "2.0",
    "0.5",
    "3.0",
    "-4.0",
    "255.0",
    "65504.0",
    "0x7FF0000000000000",
    "0xFFF0000000000000",
    "0x7FF8000000000000",
];

impl Generator {
    pub(super) fn constant(&mut self, ty: Ty) -> String {
        self.lanes_of(ty, |generator| match ty.scalar {
            Scalar::Float(_) => generator.pick(&FLOATS).into(),
            _ => generator.integer(ty.width()).to_string(),
        })
    }

    /// A constant that is a valid amount to shift by.
    pub(super) fn shift_amount(&mut self, ty: Ty) -> String {
        self.lanes_of(ty, |generator| {
            let width = i128::from(ty.width());
            let earlier = generator.constants.last().map_or(1, |earlier| earlier.rem_euclid(width));
            let any = generator.rng.i128(0..width);
            let amount = generator.pick(&[any, any, 1, width - 1, width / 2, earlier, width - earlier]) % width;
            generator.constants.push(amount);
            amount.to_string()
        })
    }

    fn lanes_of(&mut self, ty: Ty, lane: impl Fn(&mut Self) -> String) -> String {
        if self.one_in(120) {
            return self.pick(&["undef", "poison"]).into();
        }
        let (first, varies) = (lane(self), self.one_in(4));
        let mut next = || match self.rng.u8(..40) {
            0..4 => "poison".into(),
            4 => "undef".into(),
            _ if varies => lane(self),
            _ => first.clone(),
        };
        let lanes: Vec<_> = (0..ty.lanes).map(|_| format!("{} {}", ty.lane(), next())).collect();
        if lanes.is_empty() { first } else { format!("<{}>", lanes.join(", ")) }
    }

    /// A value of this width, as a signed number.
    pub(super) fn integer(&mut self, width: u32) -> i128 {
        let (bit, sign) = (1i128 << self.rng.u32(..width), 1i128 << (width - 1));
        let earlier = self.rng.choice(&self.constants).copied();
        let value = match (self.rng.u8(..16), earlier) {
            (0..5, Some(it)) => {
                let power = 1i128 << it.rem_euclid(width.into());
                self.pick(&[
                    it,
                    it,
                    !it,
                    it.wrapping_neg(),
                    it.wrapping_add(1),
                    it.wrapping_sub(1),
                    power,
                    power.wrapping_sub(1),
                    it << 1,
                ])
            }
            (0..8, _) => self.pick(&[0, 0, 1, -1, -1]),
            (8 | 9, _) => self.pick(&[sign, sign.wrapping_sub(1)]),
            (10..13, _) => self.pick(&[bit, bit.wrapping_sub(1), bit.wrapping_neg()]),
            (13 | 14, _) => self.rng.i128(-8..20),
            _ => self.rng.i128(..),
        };
        let value = value << (128 - width) >> (128 - width);
        self.constants.push(value);
        value
    }
}
