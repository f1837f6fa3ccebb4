//! A whole module, cut into pieces that threads write side by side.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use truefold_ir::{Body, Global, Md, Module};

use super::function::FunctionWriter;
use super::numbering::{Contents, Numbering};
use super::text::Text;

/// About how many lines make a piece, so that its text is still in the cache when it is sent on.
const PIECE_LINES: usize = 2048;

enum Piece<'a> {
    /// From the first line to the comdats.
    Head,
    BlankLine,
    Globals(&'a [Global]),
    Functions(&'a [(Global, Option<&'a Body>)]),
    /// Attribute groups and named metadata.
    Tables,
    Nodes(&'a [Md]),
}

/// Writes a module as `opt -S` does, on all threads. `identifier` goes in the comment on the first line.
///
/// The text is sent on in large pieces as they are finished, so `out` needs no buffer.
pub fn write_module(module: &Module, identifier: &[u8], out: &mut (dyn Write + Send)) -> io::Result<()> {
    write_as(module, *crate::LLVM_VERSIONS.end(), identifier, out)
}

/// Writes a module in the spelling of some version of LLVM, which has all that the module uses.
pub(crate) fn write_as(
    module: &Module,
    llvm_version: u8,
    identifier: &[u8],
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    let contents = Contents::new(module);
    let mut numbering = Numbering::of_module(module, &contents);
    numbering.llvm_version = llvm_version;
    let pieces = cut(&contents, &numbering);
    let next = AtomicUsize::new(0);
    let queue = Mutex::new(Queue { out, due: 0, early: BTreeMap::new(), spare: Vec::new() });
    let work = |_| {
        let (mut writer, mut text) = (FunctionWriter::new(&numbering), Text::default());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            match pieces.get(index) {
                None => return Ok(()),
                Some(Piece::Head) => head(&mut text, module, identifier, &contents, &numbering),
                Some(Piece::BlankLine) => _ = text.put("\n"),
                Some(Piece::Globals(globals)) => {
                    globals.iter().for_each(|&it| numbering.global_definition(&mut text, it))
                }
                Some(Piece::Functions(functions)) => {
                    functions.iter().for_each(|&(global, body)| writer.function(text.put("\n"), global, body));
                }
                Some(Piece::Tables) => tables(&mut text, module, &numbering),
                Some(Piece::Nodes(nodes)) => nodes.iter().for_each(|&md| {
                    numbering.node_definition(&mut text, md);
                    text.put("\n");
                }),
            }
            let sent = queue.lock().unwrap_or_else(PoisonError::into_inner).send(index, text);
            text = sent.inspect_err(|_| next.store(pieces.len(), Ordering::Relaxed))?;
        }
    };
    let large_pieces = contents.functions.iter().map(lines).sum::<usize>().max(numbering.nodes.len()) / PIECE_LINES;
    (0..rayon::current_num_threads().min(large_pieces + 1)).into_par_iter().with_max_len(1).try_for_each(work)
}

/// Puts finished pieces back in order. A slow reader holds up all threads here, which bounds the text in memory.
struct Queue<'a> {
    out: &'a mut (dyn Write + Send),
    due: usize,
    early: BTreeMap<usize, Text>,
    spare: Vec<Text>,
}

impl Queue<'_> {
    /// Takes a piece, and gives an empty buffer for the next. After a failure no piece is ever due again.
    fn send(&mut self, index: usize, text: Text) -> io::Result<Text> {
        self.early.insert(index, text);
        while let Some(mut text) = self.early.remove(&self.due) {
            self.out.write_all(text.bytes())?;
            self.due += 1;
            text.truncate(0);
            self.spare.push(text);
        }
        Ok(self.spare.pop().unwrap_or_default())
    }
}

fn lines(&(_, body): &(Global, Option<&Body>)) -> usize {
    3 + body.map_or(0, Body::slot_count)
}

fn cut<'a>(contents: &'a Contents<'a>, numbering: &'a Numbering<'a>) -> Vec<Piece<'a>> {
    let mut pieces = vec![Piece::Head];
    for globals in [&contents.variables, &contents.aliases, &contents.ifuncs] {
        pieces.extend((!globals.is_empty()).then_some(Piece::BlankLine));
        pieces.extend(globals.chunks(PIECE_LINES / 4).map(Piece::Globals));
    }
    let mut so_far = 0;
    let ends_piece = |function: &_| {
        so_far = if so_far < PIECE_LINES { so_far } else { 0 } + lines(function);
        so_far >= PIECE_LINES
    };
    pieces.extend(contents.functions.split_inclusive(ends_piece).map(Piece::Functions));
    pieces.push(Piece::Tables);
    pieces.extend(numbering.nodes.chunks(PIECE_LINES).map(Piece::Nodes));
    pieces
}

fn head(out: &mut Text, module: &Module, identifier: &[u8], contents: &Contents<'_>, numbering: &Numbering<'_>) {
    let ctx = &module.ctx;
    if !identifier.is_empty() && !identifier.contains(&b'\n') && !identifier.contains(&b'\r') {
        out.put("; ModuleID = '").put(identifier).put("'\n");
    }
    let properties = [
        ("source_filename = ", &module.source_filename[..]),
        ("target datalayout = ", ctx.layout().text().as_bytes()),
        ("target triple = ", ctx.triple().text()),
    ];
    for (introduction, value) in properties.into_iter().filter(|(_, value)| !value.is_empty()) {
        out.put(introduction).quoted(value).put("\n");
    }
    out.put_if(!module.asm.is_empty(), "\n");
    for line in module.asm.split_inclusive(|&byte| byte == b'\n') {
        out.put("module asm ").quoted(line.strip_suffix(b"\n").unwrap_or(line)).put("\n");
    }
    out.put_if(!numbering.structs.is_empty(), "\n");
    for &ty in &numbering.structs {
        numbering.ty(out, ty);
        if let truefold_ir::TypeKind::Struct(body) = ctx.type_kind(ty) {
            numbering.struct_body(out.put(" = type "), body);
        }
        out.put("\n");
    }
    let mut seen = FxHashSet::default();
    let objects = contents.functions.iter().map(|(global, _)| global).chain(&contents.variables);
    for comdat in objects.filter_map(|&global| ctx.global(global).comdat).filter(|comdat| seen.insert(comdat.name)) {
        numbering.comdat_definition(out.put("\n"), comdat);
    }
}

fn tables(out: &mut Text, module: &Module, numbering: &Numbering<'_>) {
    out.put_if(!numbering.groups.is_empty(), "\n");
    (0..).zip(&numbering.groups).for_each(|(number, &set)| numbering.group_definition(out, number, set));
    out.put_if(!module.named_metadata.is_empty(), "\n");
    for (name, nodes) in &module.named_metadata {
        out.metadata_name(module.ctx.bytes(*name)).put(" = !{");
        out.list(nodes, |out, &md| numbering.metadata(out, md)).put("}\n");
    }
    out.put_if(!numbering.nodes.is_empty(), "\n");
}
