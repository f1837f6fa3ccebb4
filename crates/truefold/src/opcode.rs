//! Opcodes, predicates and flags. They mirror the inner ones, which are then free to change.

use std::{fmt, ops};

use truefold_ir as ir;

/// Declares an enum whose variants have the names of an inner one's.
macro_rules! mirror {
    ($(#[$doc:meta])* $name:ident { $($variant:ident)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "each is what it spells")]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            pub(crate) fn lower(self) -> ir::$name {
                match self {
                    $(Self::$variant => ir::$name::$variant,)*
                }
            }

            #[allow(unreachable_patterns, reason = "only some inner enums have more variants")]
            pub(crate) fn lift(inner: ir::$name) -> Option<Self> {
                match inner {
                    $(ir::$name::$variant => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        /// The keyword in the text form.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.lower().keyword())
            }
        }
    };
}

mirror! {
    /// What an instruction does.
    ///
    /// ```
    /// assert_eq!(truefold::Opcode::LShr.to_string(), "lshr");
    /// ```
    Opcode {
        Ret Br Switch IndirectBr Resume Unreachable CleanupRet CatchRet CatchSwitch Invoke CallBr Call
        FNeg Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv FRem
        Trunc ZExt SExt FPToUI FPToSI UIToFP SIToFP FPTrunc FPExt PtrToInt PtrToAddr IntToPtr BitCast AddrSpaceCast
        ICmp FCmp Select Freeze GetElementPtr ExtractElement InsertElement ShuffleVector ExtractValue InsertValue
        Phi Alloca Load Store Fence CmpXchg AtomicRmw VaArg LandingPad CleanupPad CatchPad
    }
}

mirror! {
    /// What a compare tests. Those that begin with `F` are `fcmp`'s.
    ///
    /// ```
    /// assert_eq!(truefold::Predicate::FOlt.to_string(), "olt");
    /// ```
    Predicate {
        Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle
        FFalse FOeq FOgt FOge FOlt FOle FOne FOrd FUno FUeq FUgt FUge FUlt FUle FUne FTrue
    }
}

/// A set of the promises that an instruction makes, and of the liberties that it allows.
///
/// ```
/// use truefold::Flags;
///
/// let flags = Flags::NUW | Flags::NSW;
/// assert!(flags.contains(Flags::NSW));
/// assert_eq!((flags - Flags::NUW).to_string(), "nsw");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Flags(pub(crate) ir::Flags);

macro_rules! flags {
    ($($name:ident: $about:literal,)*) => {$(
        #[doc = $about]
        pub const $name: Self = Self(ir::Flags::$name);
    )*};
}

impl Flags {
    flags! {
        NONE: "No flag.",
        NUW: "No unsigned wrap.",
        NSW: "No signed wrap.",
        EXACT: "No remainder, or no set bit shifted out.",
        DISJOINT: "The operands share no set bit.",
        NNEG: "The operand is not negative.",
        SAMESIGN: "The operands have the same sign.",
        NUSW: "Adding the signed offset does not wrap the unsigned address.",
        REASSOC: "May be reassociated.",
        NNAN: "No operand or result is a NaN.",
        NINF: "No operand or result is infinite.",
        NSZ: "The sign of a zero does not matter.",
        ARCP: "May multiply by a reciprocal.",
        CONTRACT: "May be fused with a neighbour.",
        AFN: "May be approximated.",
        FAST: "Every fast-math flag.",
    }

    /// The address stays inside its object. This includes [`Self::NUSW`].
    pub const INBOUNDS: Self = Self(ir::Flags::INBOUNDS.union(ir::Flags::NUSW));

    /// Whether it has all of `other`.
    pub fn contains(self, other: Self) -> bool {
        self.0.contains(other.0)
    }

    /// Without `inbounds`, unless it has the `nusw` that this implies.
    fn whole(flags: ir::Flags) -> Self {
        Self(flags - ir::Flags::INBOUNDS.when(!flags.contains(ir::Flags::NUSW)))
    }
}

impl ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ops::BitAnd for Flags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl ops::Sub for Flags {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::whole(self.0 - other.0)
    }
}

/// The keywords in the text form.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.keywords().collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flags({self})")
    }
}

#[test]
fn every_instruction_has_an_opcode() {
    for &opcode in ir::Opcode::ALL {
        assert_eq!(Opcode::lift(opcode).map(Opcode::lower), (!opcode.is_pseudo()).then_some(opcode));
    }
}
