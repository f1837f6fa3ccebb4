//! A quick look at a form's constants and conditions, in machine words.
//!
//! Most forms that match in shape fail on these. A screen finds that out without decoding the form or building a
//! number. It only ever turns a form down: one that it lets through is checked in full. So what would be poison may be
//! given any value, since a condition that is poison fails, and so may what has the wrong type.

mod compile;
mod run;

pub(super) use compile::compile;
pub(super) use run::Registers;

/// How many steps a screen may have. Each leaves its result in the register of its own number.
const MAX_STEPS: usize = 64;

/// The [`Code`], its three operands, and a little-endian `i32`.
pub(super) type Step = [u8; 8];

/// As the operand `y`, this stands for the immediate, as wide as `x`.
const IMMEDIATE: u8 = u8::MAX;
/// Added to the outcomes that make a compare true, if it is signed.
const SIGNED: u8 = 16;

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a step does. `x`, `y` and `z` are its operands, which are registers unless it says otherwise.
        #[derive(Clone, Copy, PartialEq, Eq)]
        enum Code { $($(#[$doc])* $name,)* }

        impl Code {
            #[inline]
            fn of(byte: u8) -> Self {
                $(if byte == Self::$name as u8 { return Self::$name; })*
                Self::End
            }
        }
    };
}

codes! {
    /// Lets the form through.
    End,
    /// Turns the form down if `x` is false.
    Require,
    /// Turns the form down if `x` and `y` differ.
    RequireSame,
    /// Turns the form down if [`Self::Compare`] would give false.
    RequireCompare,
    /// If `x` is the truth value `z`, that is the result of the step whose number is the immediate, and those up to that
    /// one are left out.
    Settle,
    /// Gives nothing.
    Unknown,
    /// The constant that node `x` matched.
    Constant,
    /// Zero, of the lane type of node `x`.
    ZeroOf,
    /// The immediate, at the width `x`.
    Fixed,
    /// The immediate, as wide as `x`.
    Literal,
    /// The least signed number plus the immediate, as wide as `x`.
    FromSignedMin,
    /// The `f32` whose bits are the immediate.
    FloatLiteral,
    /// The width of the lanes of node `y`, as wide as `x`.
    Width,
    /// Whether node `x` has the flags in the immediate.
    HasFlags,
    /// The mask or the bound that word `z` gives for node `x`.
    Bound,
    /// The answer of word `z` about the nodes `x` and `y`. The immediate holds the registers of its numbers.
    Ask,
    /// `x` compared with `y`. `z` has the outcomes that make it true, and may be [`SIGNED`].
    Compare,
    Select,
    /// `x && y`, or with a true `z`, `x || y`, after a [`Self::Settle`] of `x`.
    Join,
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    /// `x`, as wide as `y`.
    ZExt,
    /// `x`, as wide as `y`.
    SExt,
    CountOnes,
    TrailingZeros,
    LeadingZeros,
    FAbs,
}
