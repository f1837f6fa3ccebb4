//! The table of attributes that have a keyword.

use std::ops::{BitAnd, BitOr, Not};

use super::Place;
use crate::keywords;

/// What follows an attribute's keyword, and so which variant of [`Attribute`](super::Attribute) holds it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AttrPayload {
    /// Nothing.
    None,
    /// A type.
    Type,
    /// Something that is encoded in 64 bits.
    Int,
    /// A range of integers.
    Range,
    /// A list of ranges of byte offsets.
    RangeList,
}

const FUNCTION: u8 = 1;
const PARAM: u8 = 2;
const RESULT: u8 = 4;

macro_rules! attributes {
    ($($name:ident = $keyword:literal, $code:literal, $payload:ident, $places:expr;)*) => {
        keywords! {
            /// An attribute's keyword. The order is the order in which a set is printed.
            pub enum AttrKind { $($name = $keyword,)* }
        }

        const TABLE: &[(u8, AttrPayload, u8)] = &[$(($code, AttrPayload::$payload, $places)),*];

        impl AttrKind {
            /// The kind that bitcode stores as `code`. Retired codes have none.
            pub fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

// Keyword, code in bitcode, payload, and where the attribute may stand.
attributes! {
    AllocAlign = "allocalign", 80, None, PARAM;
    AllocPtr = "allocptr", 81, None, PARAM;
    AlwaysInline = "alwaysinline", 2, None, FUNCTION;
    Builtin = "builtin", 35, None, FUNCTION;
    Cold = "cold", 36, None, FUNCTION;
    Convergent = "convergent", 43, None, FUNCTION;
    CoroDestroyOnlyWhenComplete = "coro_only_destroy_when_complete", 90, None, FUNCTION;
    CoroElideSafe = "coro_elide_safe", 98, None, FUNCTION;
    DeadOnReturn = "dead_on_return", 103, None, PARAM;
    DeadOnUnwind = "dead_on_unwind", 91, None, PARAM;
    DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation", 78, None, FUNCTION;
    FnRetThunkExtern = "fn_ret_thunk_extern", 84, None, FUNCTION;
    Hot = "hot", 72, None, FUNCTION;
    HybridPatchable = "hybrid_patchable", 95, None, FUNCTION;
    ImmArg = "immarg", 60, None, PARAM;
    InReg = "inreg", 5, None, PARAM | RESULT;
    InlineHint = "inlinehint", 4, None, FUNCTION;
    JumpTable = "jumptable", 40, None, FUNCTION;
    MinSize = "minsize", 6, None, FUNCTION;
    MustProgress = "mustprogress", 70, None, FUNCTION;
    Naked = "naked", 7, None, FUNCTION;
    Nest = "nest", 8, None, PARAM;
    NoAlias = "noalias", 9, None, PARAM | RESULT;
    NoBuiltin = "nobuiltin", 10, None, FUNCTION;
    NoCallback = "nocallback", 71, None, FUNCTION;
    NoCfCheck = "nocf_check", 56, None, FUNCTION;
    NoCreateUndefOrPoison = "nocreateundeforpoison", 105, None, FUNCTION;
    NoDivergenceSource = "nodivergencesource", 100, None, FUNCTION;
    NoDuplicate = "noduplicate", 12, None, FUNCTION;
    NoExt = "noext", 99, None, PARAM | RESULT;
    NoFree = "nofree", 62, None, FUNCTION | PARAM;
    NoImplicitFloat = "noimplicitfloat", 13, None, FUNCTION;
    NoInline = "noinline", 14, None, FUNCTION;
    NoMerge = "nomerge", 66, None, FUNCTION;
    NoProfile = "noprofile", 73, None, FUNCTION;
    NoRecurse = "norecurse", 48, None, FUNCTION;
    NoRedZone = "noredzone", 16, None, FUNCTION;
    NoReturn = "noreturn", 17, None, FUNCTION;
    NoSanitizeBounds = "nosanitize_bounds", 79, None, FUNCTION;
    NoSanitizeCoverage = "nosanitize_coverage", 76, None, FUNCTION;
    NoSync = "nosync", 63, None, FUNCTION;
    NoUndef = "noundef", 68, None, PARAM | RESULT;
    NoUnwind = "nounwind", 18, None, FUNCTION;
    NonLazyBind = "nonlazybind", 15, None, FUNCTION;
    NonNull = "nonnull", 39, None, PARAM | RESULT;
    NullPointerIsValid = "null_pointer_is_valid", 67, None, FUNCTION;
    OptForFuzzing = "optforfuzzing", 57, None, FUNCTION;
    OptDebug = "optdebug", 88, None, FUNCTION;
    OptSize = "optsize", 19, None, FUNCTION;
    OptNone = "optnone", 37, None, FUNCTION;
    PresplitCoroutine = "presplitcoroutine", 83, None, FUNCTION;
    ReadNone = "readnone", 20, None, PARAM;
    ReadOnly = "readonly", 21, None, PARAM;
    Returned = "returned", 22, None, PARAM;
    ReturnsTwice = "returns_twice", 23, None, FUNCTION;
    SignExt = "signext", 24, None, PARAM | RESULT;
    SafeStack = "safestack", 44, None, FUNCTION;
    SanitizeAddress = "sanitize_address", 30, None, FUNCTION;
    SanitizeAllocToken = "sanitize_alloc_token", 104, None, FUNCTION;
    SanitizeHwAddress = "sanitize_hwaddress", 55, None, FUNCTION;
    SanitizeMemTag = "sanitize_memtag", 64, None, FUNCTION;
    SanitizeMemory = "sanitize_memory", 32, None, FUNCTION;
    SanitizeNumericalStability = "sanitize_numerical_stability", 93, None, FUNCTION;
    SanitizeRealtime = "sanitize_realtime", 96, None, FUNCTION;
    SanitizeRealtimeBlocking = "sanitize_realtime_blocking", 97, None, FUNCTION;
    SanitizeThread = "sanitize_thread", 31, None, FUNCTION;
    SanitizeType = "sanitize_type", 101, None, FUNCTION;
    ShadowCallStack = "shadowcallstack", 58, None, FUNCTION;
    SkipProfile = "skipprofile", 85, None, FUNCTION;
    Speculatable = "speculatable", 53, None, FUNCTION;
    SpeculativeLoadHardening = "speculative_load_hardening", 59, None, FUNCTION;
    StackProtect = "ssp", 26, None, FUNCTION;
    StackProtectReq = "sspreq", 27, None, FUNCTION;
    StackProtectStrong = "sspstrong", 28, None, FUNCTION;
    StrictFp = "strictfp", 54, None, FUNCTION;
    SwiftAsync = "swiftasync", 75, None, PARAM;
    SwiftError = "swifterror", 47, None, PARAM;
    SwiftSelf = "swiftself", 46, None, PARAM;
    WillReturn = "willreturn", 61, None, FUNCTION;
    Writable = "writable", 89, None, PARAM;
    WriteOnly = "writeonly", 52, None, PARAM;
    ZeroExt = "zeroext", 34, None, PARAM | RESULT;
    ByRef = "byref", 69, Type, PARAM;
    ByVal = "byval", 3, Type, PARAM;
    ElementType = "elementtype", 77, Type, PARAM;
    InAlloca = "inalloca", 38, Type, PARAM;
    Preallocated = "preallocated", 65, Type, FUNCTION | PARAM;
    StructRet = "sret", 29, Type, PARAM;
    Align = "align", 1, Int, PARAM | RESULT;
    AllocKind = "allockind", 82, Int, FUNCTION;
    AllocSize = "allocsize", 51, Int, FUNCTION;
    Captures = "captures", 102, Int, PARAM;
    Dereferenceable = "dereferenceable", 41, Int, PARAM | RESULT;
    DereferenceableOrNull = "dereferenceable_or_null", 42, Int, PARAM | RESULT;
    Memory = "memory", 86, Int, FUNCTION;
    NoFpClass = "nofpclass", 87, Int, PARAM | RESULT;
    AlignStack = "alignstack", 25, Int, FUNCTION | PARAM | RESULT;
    UwTable = "uwtable", 33, Int, FUNCTION;
    VScaleRange = "vscale_range", 74, Int, FUNCTION;
    Range = "range", 92, Range, PARAM | RESULT;
    Initializes = "initializes", 94, RangeList, PARAM;
}

impl AttrKind {
    /// The number that bitcode stores.
    pub fn code(self) -> u64 {
        TABLE[self as usize].0.into()
    }

    /// What follows the keyword.
    pub fn payload(self) -> AttrPayload {
        TABLE[self as usize].1
    }

    /// Whether the attribute may stand there.
    pub fn allowed_at(self, place: Place) -> bool {
        let wanted = match place {
            Place::Function => FUNCTION,
            Place::Result => RESULT,
            Place::Param(_) => PARAM,
        };
        TABLE[self as usize].2 & wanted != 0
    }
}

/// A set of kinds.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct AttrMask(u128);

impl AttrMask {
    /// No kind.
    pub const EMPTY: Self = Self(0);

    /// Those that make a result or an argument poison when it breaks their promise.
    pub const POISON_GENERATING: Self =
        Self::of(&[AttrKind::NonNull, AttrKind::Align, AttrKind::Range, AttrKind::NoFpClass]);

    /// Those that make it undefined behaviour for a result or an argument to break their promise.
    pub const UB_IMPLYING: Self =
        Self::of(&[AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull]);

    /// The set of these kinds.
    pub const fn of(mut kinds: &[AttrKind]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = kinds {
            bits |= 1 << *first as u32;
            kinds = rest;
        }
        Self(bits)
    }

    /// Whether the set has `kind`.
    #[inline]
    pub const fn contains(self, kind: AttrKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    /// Whether the set has no kind.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The kinds, in order.
    pub fn iter(mut self) -> impl Iterator<Item = AttrKind> {
        std::iter::from_fn(move || {
            let kind = *AttrKind::ALL.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(kind)
        })
    }

    /// How many of the set's kinds come before `kind`.
    #[inline]
    pub(super) fn rank(self, kind: AttrKind) -> usize {
        (self.0 & ((1 << kind as u32) - 1)).count_ones() as usize
    }
}

impl From<AttrKind> for AttrMask {
    #[inline]
    fn from(kind: AttrKind) -> Self {
        Self(1 << kind as u32)
    }
}

impl<T: Into<Self>> BitOr<T> for AttrMask {
    type Output = Self;

    #[inline]
    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl BitAnd for AttrMask {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for AttrMask {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}
