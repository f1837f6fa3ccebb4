//! The numbers of blocks and of their records.

macro_rules! codes {
    ($($module:ident { $($name:ident = $code:literal),* $(,)? })*) => {
        $(pub mod $module { $(pub const $name: u32 = $code;)* })*
    };
}

codes! {
    block {
        MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11, FUNCTION = 12, IDENTIFICATION = 13, THIN_SUMMARY = 20,
        NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17, BUNDLE_TAGS = 21, METADATA_KINDS = 22,
        STRING_TABLE = 23, SYNC_SCOPES = 26,
    }
    identification { PRODUCER = 1, EPOCH = 2 }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION = 5, VARIABLE = 7, FUNCTION = 8, GC = 11,
        COMDAT = 12, NAMES_OFFSET = 13, ALIAS = 14, SOURCE_FILENAME = 16, HASH = 17, IFUNC = 18,
    }
    attribute { LIST = 2, GROUP = 3 }
    ty {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8, HALF = 10,
        ARRAY = 11, VECTOR = 12, X86_FP80 = 13, FP128 = 14, PPC_FP128 = 15, METADATA = 16, X86_MMX = 17,
        LITERAL_STRUCT = 18, NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22, BFLOAT = 23, X86_AMX = 24,
        POINTER = 25, TARGET = 26,
    }
    constant {
        SET_TYPE = 1, ZERO = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7, STRING = 8,
        C_STRING = 9, BINARY = 10, CAST = 11, OLD_GEP = 12, SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15,
        SHUFFLE = 16, COMPARE = 17, RESIZING_SHUFFLE = 19, OLD_INBOUNDS_GEP = 20, BLOCK_ADDRESS = 21, DATA = 22,
        OLD_GEP_IN_RANGE = 24, UNARY = 25, POISON = 26, DSO_LOCAL_EQUIVALENT = 27, NO_CFI = 29, INLINE_ASM = 30,
        GEP_IN_RANGE = 31, GEP = 32, OLD_PTRAUTH = 33, PTRAUTH = 34,
    }
    metadata {
        VALUE = 2, TUPLE = 3, NAME = 4, DISTINCT_TUPLE = 5, KIND = 6, NAMED_NODE = 10, ATTACHMENT = 11, STRINGS = 35,
        GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39, ARG_LIST = 46,
    }
    function {
        DECLARE_BLOCKS = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8, RET = 10,
        BR = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19, LOAD = 20, VA_ARG = 23,
        EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28, SELECT = 29, INDIRECT_BR = 31, SAME_LOCATION = 33,
        CALL = 34, LOCATION = 35, FENCE = 36, RESUME = 39, ATOMIC_LOAD = 41, GEP = 43, STORE = 44, ATOMIC_STORE = 45,
        CMPXCHG = 46, LANDING_PAD = 47, CLEANUP_RET = 48, CATCH_RET = 49, CATCH_PAD = 50, CLEANUP_PAD = 51,
        CATCH_SWITCH = 52, BUNDLE = 55, UNARY = 56, CALL_BR = 57, FREEZE = 58, ATOMIC_RMW = 59,
        BLOCK_ADDRESS_USERS = 60, DEBUG_VALUE = 61, DEBUG_DECLARE = 62, DEBUG_ASSIGN = 63, DEBUG_SIMPLE_VALUE = 64,
        DEBUG_LABEL = 65, DEBUG_DECLARE_VALUE = 66,
    }
    name { VALUE = 1, BLOCK = 2 }
}

/// The only record of the string table, and of the blocks of bundle tags and of sync scopes.
pub const STRING: u32 = 1;

/// The version of the module block: operands are relative, and the names of globals are in the string table.
pub const MODULE_VERSION: u64 = 2;

/// The format's era, which has never changed.
pub const EPOCH: u64 = 0;
