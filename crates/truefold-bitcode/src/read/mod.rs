//! From bitcode to a module.
//!
//! One thread reads the module's tables, and only notes where each function's block lies. Then all threads read bodies.

mod attributes;
mod constants;
mod function;
mod globals;
mod metadata;
mod module;
mod operands;
mod retired;
mod retired_attributes;
#[cfg(test)]
mod tests;
mod types;

use truefold_ir::Module;

use crate::error::{Result, ensure, error};
use crate::record::codes::{EPOCH, block, identification};
use crate::stream::{BlockInfo, Span, Stream};
use crate::{Error, MAGIC, WRAPPER_MAGIC};

/// Whether the first bytes are those of bitcode, with or without a wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&WRAPPER_MAGIC.to_le_bytes())
}

/// Reads a module, and upgrades it if an older LLVM wrote it. The module is not verified.
///
/// # Errors
/// If the bytes are not bitcode, are damaged, or use something that LLVM 15 to 22 do not write.
pub fn read(bytes: &[u8]) -> std::result::Result<Module, Error> {
    let mut producer = None;
    read_stream(bytes, &mut producer).map_err(|error| error.written_by(producer))
}

fn read_stream(bytes: &[u8], producer: &mut Option<String>) -> Result<Module> {
    let stream = Stream { bytes: without_wrapper(bytes)?, info: &BlockInfo::default() };
    ensure!(stream.bytes.starts_with(&MAGIC), "this is not bitcode");
    let (mut module, mut strings) = (None, None);
    for span in stream.top_blocks() {
        let span = span?;
        match span.id {
            block::IDENTIFICATION => identify(stream, span, producer)?,
            block::MODULE => ensure!(module.replace(span).is_none(), "the file holds more than one module"),
            block::STRING_TABLE => stream.records(span, |record| {
                strings.get_or_insert(record.blob);
                Ok(())
            })?,
            _ => {}
        }
    }
    module::read(stream, module.ok_or_else(|| error!("the file holds no module"))?, strings)
}

fn without_wrapper(bytes: &[u8]) -> Result<&[u8]> {
    let word = |index: usize| bytes.as_chunks().0.get(index).map(|&word| u32::from_le_bytes(word));
    if word(0) != Some(WRAPPER_MAGIC) {
        return Ok(bytes);
    }
    let wrapped = || bytes.get(word(2)? as usize..)?.get(..word(3)? as usize);
    wrapped().ok_or_else(|| error!("the file is shorter than its wrapper says"))
}

fn identify(stream: Stream, span: Span, producer: &mut Option<String>) -> Result {
    stream.records(span, |record| {
        match record.code {
            identification::PRODUCER => *producer = Some(text(record.fields)?.escape_ascii().to_string()),
            identification::EPOCH => ensure!(record.fields == [EPOCH], "the format is of a later epoch"),
            _ => {}
        }
        Ok(())
    })
}

/// The item with a number, where a function's own follow the module's.
#[inline]
fn either<T: Copy>(outer: &[T], own: &[T], number: usize) -> Option<T> {
    let (inside, outside) = ((own, number.wrapping_sub(outer.len())), (outer, number));
    let (items, index) = std::hint::select_unpredictable(number < outer.len(), outside, inside);
    items.get(index).copied()
}

/// The string of a record that has one field for each byte.
fn text(fields: &[u64]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    text_into(fields, &mut bytes).map(|()| bytes)
}

#[inline]
fn text_into(fields: &[u64], bytes: &mut Vec<u8>) -> Result {
    ensure!(fields.iter().fold(0, |all, field| all | field) < 256, "a string has a character that is no byte");
    bytes.clear();
    bytes.extend(fields.iter().map(|&field| field as u8));
    Ok(())
}

#[cold]
fn unknown_record(code: u32, block: &str) -> Error {
    error!("unknown record {code} in a block of {block}")
}
