//! Files that no writer makes, put together record by record.

use crate::record::codes::{self, block, constant, function, identification, metadata, module, ty};
use crate::stream::{BlockFormat, Encoder};
use crate::write::formats;

static IDENTIFICATION: BlockFormat = BlockFormat::new(block::IDENTIFICATION, &[]);
static MODULE: BlockFormat = BlockFormat::new(block::MODULE, &[]);
static TYPES: BlockFormat = BlockFormat::new(block::TYPES, &[]);
static CONSTANTS: BlockFormat = BlockFormat::new(block::CONSTANTS, &[]);
static METADATA: BlockFormat = BlockFormat::new(block::METADATA, &[]);
static FUNCTION: BlockFormat = BlockFormat::new(block::FUNCTION, &[]);

type Records<'a> = &'a [(u32, &'a [u64])];

/// The types `void`, `void ()` and `i32`, numbered from zero.
const USUAL_TYPES: Records = &[(ty::VOID, &[]), (ty::FUNCTION, &[0, 0]), (ty::INTEGER, &[32])];

/// Why a module with one unnamed function and these blocks is refused.
fn refusal(types: Records, blocks: &[(&'static BlockFormat, Records)]) -> String {
    let records = |out: &mut Encoder, records: Records| {
        records.iter().for_each(|(code, fields)| out.record_of(*code, fields.iter().copied()));
    };
    let mut out = Encoder::top();
    out.block(&IDENTIFICATION, |out| out.text(identification::PRODUCER, b"LLVM99.0"));
    out.block(&MODULE, |out| {
        out.record_of(module::VERSION, [codes::MODULE_VERSION]);
        out.block(&TYPES, |out| records(out, &[USUAL_TYPES, types].concat()));
        out.record_of(module::FUNCTION, [0u64, 0, 1]);
        blocks.iter().for_each(|(format, contents)| out.block(format, |out| records(out, contents)));
    });
    super::read(&[&crate::MAGIC[..], &out.into_bytes()].concat()).err().expect("it is refused").to_string()
}

#[track_caller]
fn assert_refused(types: Records, blocks: &[(&'static BlockFormat, Records)], cause: &str) {
    let message = refusal(types, blocks);
    assert!(message.starts_with(cause), "{message}");
}

#[test]
fn an_unknown_record_names_its_place_and_its_producer() {
    let expected = "unknown type record 60, at byte 56 (written by LLVM99.0; truefold reads bitcode of LLVM 15 to 22)";
    assert_eq!(refusal(&[(60, &[])], &[]), expected);
}

#[test]
fn a_field_that_a_later_llvm_added_is_not_dropped() {
    assert_refused(&[(ty::INTEGER, &[8, 1])], &[], "a record has fields of unknown meaning");
}

#[test]
fn counts_and_numbers_of_billions_take_no_room() {
    const MANY: u64 = 4_000_000_000;
    assert_refused(&[], &[(&FUNCTION, &[(function::DECLARE_BLOCKS, &[MANY])])], "a function claims 4000000000 blocks");
    assert_refused(&[], &[(&METADATA, &[(metadata::STRINGS, &[MANY, 0])])], "the strings of metadata are malformed");
    assert_refused(&[], &[(&METADATA, &[(metadata::TUPLE, &[MANY / 8])])], "metadata 499999999 is not defined");
    assert_refused(&[(ty::TARGET, &[MANY])], &[], "a record has too few fields");
}

/// Why a module with these contents and a string table of 20,000 bytes is refused.
fn refusal_of(contents: impl FnOnce(&mut Encoder)) -> String {
    let mut out = Encoder::top();
    out.block(&MODULE, contents);
    out.block(&formats::STRING_TABLE, |out| {
        out.define(&formats::STRING_TABLE);
        out.blob(codes::STRING, &[b'a'; 20_000]);
    });
    super::read(&[&crate::MAGIC[..], &out.into_bytes()].concat()).err().expect("it is refused").to_string()
}

#[test]
fn what_records_share_is_not_copied_without_end() {
    let names = refusal_of(|out| (1..100u64).for_each(|cut| out.record_of(module::COMDAT, [0, 20_000 - cut, 1])));
    assert!(names.starts_with("the names are more than"), "{names}");

    let arguments = refusal_of(|out| {
        out.block(&TYPES, |out| {
            out.record_of(ty::INTEGER, [32u64]);
            out.record_of(ty::FUNCTION, [0u64; 2000]);
        });
        (0..1000).for_each(|_| out.record_of(module::FUNCTION, [0u64, 0, 1]));
        (0..1000).for_each(|_| out.block(&FUNCTION, |_| {}));
    });
    assert!(arguments.starts_with("functions have more arguments"), "{arguments}");

    static GROUPS: BlockFormat = BlockFormat::new(block::ATTRIBUTE_GROUPS, &[]);
    static LISTS: BlockFormat = BlockFormat::new(block::ATTRIBUTE_LISTS, &[]);
    let attributes = refusal_of(|out| {
        let keys = (0..625u64).flat_map(|key| [3, 97 + key / 25, 97 + key % 25, 0]);
        out.block(&GROUPS, |out| out.record_of(codes::attribute::GROUP, [1, 0].into_iter().chain(keys)));
        out.block(&LISTS, |out| out.record_of(codes::attribute::LIST, [1u64; 500]));
    });
    assert!(attributes.starts_with("lists merge more"), "{attributes}");
}

#[test]
fn a_named_number_of_a_node_stays_in_its_range() {
    let mut composite = [0; 25];
    (composite[0], composite[24]) = (2, 2);
    assert_refused(&[], &[(&METADATA, &[(18, &composite)])], "the `enumKind` of a DICompositeType is not valid");
}

#[test]
fn the_version_of_a_language_needs_its_name() {
    let mut unit = [0; 23];
    (unit[0], unit[1], unit[2], unit[22]) = (1, 12, 1, 20);
    let cause = "the `sourceLanguageVersion` of a DICompileUnit needs a `sourceLanguageName`";
    assert_refused(&[], &[(&METADATA, &[(metadata::TUPLE, &[]), (20, &unit)])], cause);
}

#[test]
fn a_constant_cannot_hold_itself() {
    let constants: Records = &[(constant::SET_TYPE, &[2]), (constant::BINARY, &[0, 1, 1])];
    assert_refused(&[], &[(&CONSTANTS, constants)], "a constant holds itself");
}

#[test]
fn a_type_that_doubles_at_each_step_is_refused() {
    let fields: Vec<_> = (2..40).map(|last| [0, last, last]).collect();
    let types: Vec<_> = fields.iter().map(|fields| (ty::LITERAL_STRUCT, &fields[..])).collect();
    assert_refused(&types, &[], "a type has more than");
}

#[test]
fn a_body_must_be_whole() {
    let one_block = (function::DECLARE_BLOCKS, &[1][..]);
    assert_refused(&[], &[], "1 functions have 0 bodies");
    assert_refused(&[], &[(&FUNCTION, &[one_block])], "a block has no terminator");
    assert_refused(&[], &[(&FUNCTION, &[one_block, (function::BR, &[1])])], "there is no block 1");
    assert_refused(&[], &[(&FUNCTION, &[one_block, (function::RET, &[0, 2])])], "value 1 is not defined");
}
