//! The flags of instructions.

bitflags::bitflags! {
    /// Promises that an instruction makes, and liberties that it allows.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u16 {
        /// The address stays inside its object. Always comes with [`Self::NUSW`].
        const INBOUNDS = 1 << 0;
        /// Adding the signed offset does not wrap the unsigned address.
        const NUSW = 1 << 1;
        /// No unsigned wrap.
        const NUW = 1 << 2;
        /// No signed wrap.
        const NSW = 1 << 3;
        /// No remainder, or no set bit shifted out.
        const EXACT = 1 << 4;
        /// The operands share no set bit.
        const DISJOINT = 1 << 5;
        /// The operand is not negative.
        const NNEG = 1 << 6;
        /// The operands have the same sign.
        const SAMESIGN = 1 << 7;
        /// May be reassociated.
        const REASSOC = 1 << 8;
        /// No operand or result is a NaN.
        const NNAN = 1 << 9;
        /// No operand or result is infinite.
        const NINF = 1 << 10;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 11;
        /// May multiply by a reciprocal.
        const ARCP = 1 << 12;
        /// May be fused with a neighbour.
        const CONTRACT = 1 << 13;
        /// May be approximated.
        const AFN = 1 << 14;
    }
}

impl Flags {
    /// No flag.
    pub const NONE: Self = Self::empty();
    /// `nuw nsw`
    pub const NO_WRAP: Self = Self::NUW.union(Self::NSW);
    /// Every fast-math flag.
    pub const FAST: Self = Self::from_bits_retain(0x7f00);
    /// The flags that allow a result which IEEE 754 does not.
    pub const REWRITING: Self = Self::REASSOC.union(Self::ARCP).union(Self::CONTRACT).union(Self::AFN);
    /// The flags that make the result poison when they do not hold.
    pub const POISONING: Self = Self::from_bits_retain(0xff).union(Self::NNAN).union(Self::NINF);

    /// The spelling of each flag, by bit, which is also the order that they are printed in.
    pub const KEYWORDS: [&str; 15] = [
        "inbounds", "nusw", "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "reassoc", "nnan", "ninf", "nsz",
        "arcp", "contract", "afn",
    ];

    /// The flags that a keyword sets: `fast` and `inbounds` set more than one.
    pub fn from_keyword(word: &[u8]) -> Option<Self> {
        match word {
            b"fast" => Some(Self::FAST),
            b"inbounds" => Some(Self::INBOUNDS | Self::NUSW),
            _ => Self::KEYWORDS.iter().position(|k| k.as_bytes() == word).map(|bit| Self::from_bits_retain(1 << bit)),
        }
    }

    /// The keywords that spell these flags, in order.
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        let fast = self.contains(Self::FAST);
        let implied = Self::FAST.when(fast) | Self::NUSW.when(self.contains(Self::INBOUNDS));
        let spelled = (self - implied).iter().map(|flag| Self::KEYWORDS[flag.bits().trailing_zeros() as usize]);
        spelled.chain(fast.then_some("fast"))
    }

    /// These flags if `condition` holds, and otherwise none.
    #[inline]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}
