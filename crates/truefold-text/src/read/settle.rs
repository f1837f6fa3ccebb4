//! What can only be settled once the whole module has been read.

use rustc_hash::FxHashMap;
use truefold_ir::{Block, UndeclaredCall};

use super::body::NumberedBody;
use super::module::Reader;
use super::names::Key;
use super::parser::{Notes, Result, fault};

/// What reading one global brought.
pub(super) struct Finding<'a> {
    pub notes: Notes<'a>,
    pub body: Option<NumberedBody>,
}

impl<'a> Reader<'a> {
    /// Takes the findings, which are in the order of the globals.
    pub fn settle(&mut self, mut findings: Vec<Finding<'a>>) -> Result<()> {
        self.label_blocks(&mut findings)?;
        let first = |place: fn(&Notes) -> Option<usize>| findings.iter().find_map(|finding| place(&finding.notes));
        if let (Some(record), Some(call)) = (first(|notes| notes.debug_record), first(|notes| notes.debug_intrinsic)) {
            return Err(fault(record.max(call), "a module cannot have both debug records and llvm.dbg calls"));
        }
        let (mut calls, mut offsets) = (Vec::new(), Vec::new());
        for Finding { notes, body } in findings {
            notes.custom_kinds.into_iter().for_each(|kind| self.module.ctx.rank_md_kind(kind));
            for (name, inst, at) in notes.undeclared_intrinsics {
                calls.push(UndeclaredCall { name, body: self.module.bodies.len(), inst });
                offsets.push(at);
            }
            self.module.bodies.extend(body.map(|(body, _)| body));
        }
        truefold_ir::declare_called_intrinsics(&mut self.module, &calls).map_err(|index| {
            let name = calls[index].name.escape_ascii();
            fault(offsets[index], format_args!("'@{name}' is not declared, and no intrinsic has this name and type"))
        })
    }

    /// Finds the blocks that `blockaddress` constants name.
    fn label_blocks(&mut self, findings: &mut [Finding<'a>]) -> Result<()> {
        let mut addresses = std::mem::take(&mut self.scope.block_addresses);
        findings.iter_mut().for_each(|finding| addresses.append(&mut finding.notes.block_addresses));
        let mut blocks_by_function = FxHashMap::default();
        for (function, key, label, at) in addresses {
            let Some((body, numbered)) = &mut findings[function.index()].body else {
                return Err(fault(at, "a block can only be named in a function that this module defines"));
            };
            let blocks: &mut FxHashMap<Key, Block> = blocks_by_function.entry(function).or_insert_with(|| {
                let named =
                    body.blocks().filter_map(|block| Some((Key::Name(body.name(block)?.to_vec().into()), block)));
                named.chain(numbered.iter().map(|&(number, block)| (Key::Number(number), block))).collect()
            });
            let block =
                *blocks.get(&key).ok_or_else(|| fault(at, format_args!("this function has no block '%{key}'")))?;
            label.inspect(|&label| body.label_block(label, block));
        }
        Ok(())
    }
}
