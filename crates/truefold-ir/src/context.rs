//! What all the functions of a module share.

use crate::Bundle;
use crate::attribute::AttributeTables;
use crate::constant::ConstData;
use crate::global::Globals;
use crate::intern::Interner;
use crate::layout::TargetTables;
use crate::metadata::MetadataTables;
use crate::types::TypeTables;

/// The shared part of a module. Its tables take additions through `&self`, from any number of threads.
///
/// The methods for each table are beside that table's types.
#[derive(Default)]
pub struct Context {
    pub(crate) symbols: Interner<Box<[u8]>>,
    pub(crate) types: TypeTables,
    pub(crate) attributes: AttributeTables,
    pub(crate) target: TargetTables,
    pub(crate) metadata: MetadataTables,
    pub(crate) constants: Interner<ConstData>,
    pub(crate) globals: Globals,
    pub(crate) indices: Interner<Box<[u32]>>,
    pub(crate) bundles: Interner<Box<[Bundle]>>,
    pub(crate) flags: crate::ModuleFlags,
}

impl Context {
    /// Makes all that has been added so far quicker to look up. A reader calls this between its stages.
    pub fn settle(&mut self) {
        self.symbols.settle();
        self.types.settle();
        self.attributes.settle();
        self.target.settle();
        self.metadata.settle();
        self.constants.settle();
        self.globals.data.settle();
        self.indices.settle();
    }
}
