//! The closed vocabulary of conditions. The combiner and the prover each give every word its meaning.

use serde::{Deserialize, Serialize};

macro_rules! words {
    ($($(#[$doc:meta])* $variant:ident = $name:literal $signature:literal,)*) => {
        /// A word that is no operator. What a fact says of a value holds unless that value is poison; a fact
        /// that is false is merely not known. A hint says nothing of values, so no proof can rest on one.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
        pub enum Word { $($(#[$doc])* $variant,)* }

        impl Word {
            /// Every word, at the index that `as usize` gives.
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in a rule.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The word with this name, and its signature, in the notation of operators.
            pub(crate) fn named(name: &str) -> Option<(Self, &'static str)> {
                match name {
                    $($name => Some((Self::$variant, $signature)),)*
                    _ => None,
                }
            }
        }
    };
}

words! {
    /// The width of a value's lanes, or poison if that does not fit the type that it is used at.
    Width = "width" "t>a",
    /// Fact: a mask of bits that are zero.
    Zeros = "zeros" "a>a",
    /// Fact: a mask of bits that are one.
    Ones = "ones" "a>a",
    /// Fact: an unsigned lower bound.
    MinUnsigned = "min_u" "a>a",
    /// Fact: an unsigned upper bound.
    MaxUnsigned = "max_u" "a>a",
    /// Fact: a signed lower bound.
    MinSigned = "min_s" "a>a",
    /// Fact: a signed upper bound.
    MaxSigned = "max_s" "a>a",
    /// Fact: how many leading bits, at least, equal the sign.
    SignBits = "sign_bits" "a>a",
    /// Fact: an integer compare, or a matched boolean, is true.
    Known = "known" "1>1",
    /// Fact: an operation keeps the promise of its flags. Exact on constants.
    Fits = "fits" "a>1",
    /// Fact: two values share no set bit.
    Disjoint = "disjoint" "aa>1",
    /// Fact: exactly one bit is set.
    Pow2 = "pow2" "a>1",
    /// Fact: at most one bit is set.
    Pow2OrZero = "pow2_or_zero" "a>1",
    /// Fact: no set bit is above a clear one.
    LowMask = "low_mask" "a>1",
    /// Fact: no set bit is below a clear one.
    HighMask = "high_mask" "a>1",
    /// Fact: a value is not poison.
    NotPoison = "not_poison" "t>1",
    /// Fact: in the part of the pattern that a name stands for, no spelled constant has a poison lane and no call has
    /// attributes or metadata that could make it poison.
    AsWritten = "as_written" "t>1",
    /// Fact: a value is not `undef`.
    NotUndef = "not_undef" "t>1",
    /// Fact: where the first is the second's value, the third is the fourth's.
    Implies = "implies" "1111>1",
    /// Fact: where the first is poison, so is the second.
    ImpliesPoison = "implies_poison" "tu>1",
    /// Fact: a float is in none of a literal set of classes.
    Never = "never" "f4>1",
    /// Hint: a value has one use.
    OneUse = "one_use" "t>1",
    /// Hint: a phi uses a value.
    FeedsPhi = "feeds_phi" "t>1",
    /// Hint: a value is a constant of any kind.
    IsConst = "is_const" "t>1",
    /// Hint: a value is no vector.
    IsScalar = "is_scalar" "t>1",
    /// Hint: two terms matched the same value.
    IsSame = "is_same" "tu>1",
    /// Hint: a value is an instruction with an operator, which is written as the second argument.
    Is = "is" "t4>1",
    /// Hint: a value's type is a native integer of the target.
    IsLegal = "is_legal" "a>1",
    /// Hint: arithmetic is no worse in the second value's type than in the first's.
    WorthResizing = "worth_resizing" "ab>1",
    /// Hint: the `not` of a value folds away.
    FreeToInvert = "free_to_invert" "a>1",
    /// Hint: the `not` of a value folds away, and takes another `not` with it.
    ShedsNot = "sheds_not" "a>1",
    /// Hint: the result has no more instructions than the rewrite leaves dead.
    NoGrowth = "no_growth" ">1",
    /// In a result: a value, frozen unless it is known not to be `undef`, so that it can be used twice.
    Pinned = "pinned" "t>t",
}

impl Word {
    /// Whether it says something about values. Facts are listed between `Width` and the first hint.
    pub fn is_fact(self) -> bool {
        (Self::Zeros as u8..Self::OneUse as u8).contains(&(self as u8))
    }

    /// Whether it gives a mask or a bound of its value.
    #[inline]
    pub fn is_bound(self) -> bool {
        (Self::Zeros as u8..Self::Known as u8).contains(&(self as u8))
    }

    /// Whether its answer depends only on its arguments, and not on how the rule writes them.
    pub fn asks_about_values(self) -> bool {
        use Word::*;
        !matches!(self, Width | Fits | AsWritten | WorthResizing | NoGrowth | Pinned)
    }

    /// Whether an argument is a number that says what is asked, and no value that is asked about.
    pub fn takes_number(self, position: usize) -> bool {
        matches!(self, Self::Implies | Self::Never | Self::Is) && position % 2 == 1
    }

    /// Whether it only says if a rewrite pays.
    pub fn is_hint(self) -> bool {
        (Self::OneUse as u8..Self::Pinned as u8).contains(&(self as u8))
    }
}
