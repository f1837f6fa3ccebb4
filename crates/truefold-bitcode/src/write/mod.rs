//! From a module to bitcode.
//!
//! All threads survey the bodies, and one numbers what they found in order of first use. Then the module's tables,
//! its metadata and its bodies are encoded at once, in stretches that are joined at the end.

mod constants;
pub(crate) mod formats;
mod function;
mod metadata;
mod module;
mod operands;
mod plan;
mod survey;

use std::io::{self, Write};

use rayon::prelude::*;
use truefold_ir::{Arch, Body, Module, ObjectFormat, Triple};

use crate::error::{Result, error};
use crate::record::codes::{EPOCH, STRING, identification};
use crate::stream::Encoder;
use crate::{MAGIC, WRAPPER_MAGIC};
use plan::Plan;

/// Bodies are surveyed and encoded in stretches of about so many instructions.
const STRETCH_INSTRUCTIONS: usize = 4096;

/// Writes a valid module as LLVM 22's bitcode. The bytes do not depend on the number of threads.
///
/// # Errors
/// Those of `out`, and [`io::ErrorKind::InvalidInput`] with nothing written if bitcode cannot hold the module.
pub fn write(module: &Module, mut out: impl Write) -> io::Result<()> {
    let parts = encode(module).map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
    parts.iter().try_for_each(|part| out.write_all(part))
}

fn encode(module: &Module) -> Result<Vec<Vec<u8>>> {
    let stretches = stretches(&module.bodies);
    let plan = &Plan::new(module, &stretches);
    let (((tables, strings), metadata), bodies) = rayon::join(
        || rayon::join(|| module::tables(plan), || metadata::module_block(plan)),
        || stretches.par_iter().with_max_len(1).map(|bodies| function::bodies(plan, bodies)).collect::<Vec<_>>(),
    );
    let mut end = Encoder::inside(&formats::MODULE);
    end.end();
    let contents = [tables, metadata].into_iter().chain(bodies).chain([Ok(end.into_bytes())]);
    let mut parts = contents.collect::<Result<Vec<_>>>()?;

    let mut head = Encoder::top();
    head.block(&formats::IDENTIFICATION, |out| {
        out.text(identification::PRODUCER, concat!("truefold", env!("CARGO_PKG_VERSION"), "-LLVM22").as_bytes());
        out.record_of(identification::EPOCH, [EPOCH]);
    });
    head.begin(&formats::MODULE, as_word(size(&parts) / 4)?);
    let mut tail = Encoder::top();
    tail.block(&formats::STRING_TABLE, |out| {
        out.define(&formats::STRING_TABLE);
        out.blob(STRING, &strings);
    });
    parts.splice(0..0, [MAGIC.to_vec(), head.into_bytes()]);
    parts.push(tail.into_bytes());
    wrap(module.ctx.triple(), &mut parts)?;
    Ok(parts)
}

fn stretches(bodies: &[Body]) -> Vec<&[Body]> {
    let mut size = 0;
    let is_last = |body: &Body| {
        size = if size >= STRETCH_INSTRUCTIONS { 0 } else { size } + body.slot_count();
        size >= STRETCH_INSTRUCTIONS
    };
    bodies.split_inclusive(is_last).collect()
}

fn size(parts: &[Vec<u8>]) -> usize {
    parts.iter().map(Vec::len).sum()
}

fn as_word(size: usize) -> Result<u32> {
    size.try_into().map_err(|_| error!("the module is too large for bitcode"))
}

/// Apple's tools want a header that names the processor, and a size that is a multiple of 16.
fn wrap(triple: &Triple, parts: &mut Vec<Vec<u8>>) -> Result {
    const HEADER_BYTES: u32 = 20;
    const WIDE: u32 = 1 << 24;
    if triple.is_darwin() || triple.format == ObjectFormat::MachO {
        let processor = match triple.arch {
            Arch::X86 => 7,
            Arch::X86_64 => 7 | WIDE,
            Arch::Arm => 12,
            Arch::PowerPc => 18,
            Arch::PowerPc64 => 18 | WIDE,
            _ => u32::MAX,
        };
        let header = [WRAPPER_MAGIC, 0, HEADER_BYTES, as_word(size(parts))?, processor];
        parts.insert(0, header.map(u32::to_le_bytes).concat());
        parts.push(vec![0; size(parts).wrapping_neg() % 16]);
    }
    Ok(())
}
