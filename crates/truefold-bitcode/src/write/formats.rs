//! The blocks that are written, with their abbreviations.
//!
//! The widths suit compiled C, C++ and Rust. They are generous: a field that seldom needs a second chunk is quicker
//! to write and to read.

use truefold_ir::metadata::NodeKind;

use crate::record::codes::{self, STRING, block};
use crate::record::metadata::Layout;
use crate::stream::{Abbreviation, BlockFormat, Tail};

const fn exact(code: u32, widths: &'static [u8]) -> Abbreviation {
    Abbreviation { code, widths, tail: Tail::None }
}

const fn then(code: u32, widths: &'static [u8], tail: Tail) -> Abbreviation {
    Abbreviation { code, widths, tail }
}

const fn node(kind: NodeKind, widths: &'static [u8]) -> Abbreviation {
    exact(Layout::for_kind(kind).expect("it is no tuple").code, widths)
}

/// The formats whose abbreviations the module defines once for all.
pub static COMMON: [&BlockFormat; 6] = [&TYPES, &CONSTANTS, &METADATA, &FUNCTION, &NAMES, &ATTACHMENTS];

pub static IDENTIFICATION: BlockFormat = BlockFormat::new(block::IDENTIFICATION, &[]);
pub static ATTRIBUTE_GROUPS: BlockFormat = BlockFormat::new(block::ATTRIBUTE_GROUPS, &[]);
pub static ATTRIBUTE_LISTS: BlockFormat = BlockFormat::new(block::ATTRIBUTE_LISTS, &[]);
pub static METADATA_KINDS: BlockFormat = BlockFormat::new(block::METADATA_KINDS, &[]);
pub static BUNDLE_TAGS: BlockFormat = BlockFormat::new(block::BUNDLE_TAGS, &[]);
pub static SYNC_SCOPES: BlockFormat = BlockFormat::new(block::SYNC_SCOPES, &[]);
pub static STRING_TABLE: BlockFormat = BlockFormat::new(block::STRING_TABLE, &[then(STRING, &[], Tail::Blob)]);

pub static MODULE: BlockFormat = BlockFormat::new(block::MODULE, {
    use codes::module::*;
    &[
        exact(VARIABLE, &[10, 7, 8, 3, 8, 5, 4, 2, 2, 2, 3, 2, 2, 4, 2, 2, 2, 2, 2, 2]),
        exact(FUNCTION, &[10, 7, 8, 5, 2, 4, 7, 3, 2, 2, 2, 3, 2, 2, 4, 2, 4, 2, 2, 2, 2]),
        exact(COMDAT, &[10, 8, 2]),
    ]
});

pub static TYPES: BlockFormat = BlockFormat::new(block::TYPES, {
    use codes::ty::*;
    &[
        exact(ARRAY, &[6, 6]),
        then(FUNCTION, &[2], Tail::Vbr(5)),
        then(NAMED_STRUCT, &[2], Tail::Vbr(6)),
        then(NAME, &[], Tail::Fixed(8)),
    ]
});

pub static CONSTANTS: BlockFormat = BlockFormat::new(block::CONSTANTS, {
    use codes::constant::*;
    &[
        exact(SET_TYPE, &[5]),
        exact(INTEGER, &[8]),
        exact(ZERO, &[]),
        exact(POISON, &[]),
        exact(FLOAT, &[17]),
        then(AGGREGATE, &[], Tail::Vbr(8)),
        then(STRING, &[], Tail::Fixed(8)),
        then(C_STRING, &[], Tail::Char6),
        then(C_STRING, &[], Tail::Fixed(7)),
        then(C_STRING, &[], Tail::Fixed(8)),
        then(DATA, &[], Tail::Fixed(8)),
        then(DATA, &[], Tail::Vbr(9)),
    ]
});

pub static METADATA: BlockFormat = BlockFormat::new(block::METADATA, {
    use NodeKind::*;
    use codes::metadata::*;
    &[
        then(STRINGS, &[6, 6], Tail::Blob),
        exact(VALUE, &[5, 8]),
        then(TUPLE, &[], Tail::Vbr(9)),
        then(DISTINCT_TUPLE, &[], Tail::Vbr(9)),
        node(Location, &[2, 7, 7, 10, 7, 2, 2, 2]),
        node(LexicalBlock, &[2, 10, 8, 7, 7]),
        node(LocalVariable, &[3, 10, 8, 8, 7, 9, 3, 2, 2, 2]),
        node(DerivedType, &[3, 7, 8, 8, 7, 7, 9, 6, 2, 6, 2, 2, 2, 2, 2]),
        node(Subprogram, &[4, 9, 8, 8, 8, 7, 9, 7, 2, 6, 2, 6, 8, 4, 4, 7, 2, 2, 2, 2, 2]),
        node(SubroutineType, &[3, 2, 9, 2]),
        node(GlobalVariable, &[4, 6, 6, 4, 8, 7, 9, 2, 2, 2, 2, 2, 2]),
        node(TemplateTypeParameter, &[2, 8, 9, 2]),
    ]
});

pub static FUNCTION: BlockFormat = BlockFormat::new(block::FUNCTION, {
    use codes::function::*;
    &[
        exact(DECLARE_BLOCKS, &[5]),
        exact(BINARY, &[9, 13, 5]),
        exact(BINARY, &[9, 13, 5, 3]),
        exact(CAST, &[7, 5, 5]),
        exact(CAST, &[7, 5, 5, 3]),
        exact(COMPARE, &[6, 13, 7]),
        exact(SELECT, &[9, 9, 4]),
        exact(GEP, &[4, 8, 9, 9]),
        exact(GEP, &[4, 10, 9, 13, 13]),
        exact(LOAD, &[7, 5, 4, 2]),
        exact(STORE, &[7, 9, 4, 2]),
        exact(ALLOCA, &[8, 4, 15, 8]),
        exact(EXTRACT_ELEMENT, &[7, 9]),
        exact(INSERT_ELEMENT, &[7, 4, 9]),
        exact(SHUFFLE, &[7, 9, 9]),
        exact(EXTRACT_VALUE, &[4, 2]),
        exact(PHI, &[5, 9, 8, 9, 8]),
        then(PHI, &[5], Tail::Vbr(9)),
        then(CALL, &[8, 17, 10, 16], Tail::Vbr(8)),
        exact(BR, &[8]),
        exact(BR, &[8, 8, 2]),
        exact(RET, &[]),
        exact(RET, &[4]),
        exact(UNREACHABLE, &[]),
        exact(LOCATION, &[10, 8, 10, 9, 2]),
        exact(SAME_LOCATION, &[]),
        exact(DEBUG_SIMPLE_VALUE, &[10, 10, 8, 6]),
        exact(DEBUG_DECLARE, &[10, 10, 8, 10]),
    ]
});

pub static NAMES: BlockFormat = BlockFormat::new(block::NAMES, {
    use codes::name::*;
    &[
        then(VALUE, &[8], Tail::Char6),
        then(VALUE, &[8], Tail::Fixed(8)),
        then(BLOCK, &[6], Tail::Char6),
        then(BLOCK, &[6], Tail::Fixed(8)),
    ]
});

pub static ATTACHMENTS: BlockFormat = BlockFormat::new(block::ATTACHMENTS, {
    use codes::metadata::ATTACHMENT;
    &[exact(ATTACHMENT, &[10, 4, 10]), exact(ATTACHMENT, &[7, 4, 7, 4, 7]), exact(ATTACHMENT, &[2, 9])]
});
