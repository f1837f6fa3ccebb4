//! The target of a module, and where it puts things in memory.

mod align;
mod data_layout;
mod defaults;
mod offset;
mod parse;
mod size;
mod target_type;
#[cfg(test)]
mod tests;
mod triple;
mod upgrade;

pub use align::Align;
pub use data_layout::{DataLayout, FunctionPointerAlign, PointerLayout};
pub use parse::LayoutError;
pub use size::{StructLayout, TypeLayout};
pub use target_type::TargetTypeInfo;
pub use triple::{Arch, Environment, ObjectFormat, Os, Triple};

use crate::Context;
use crate::intern::Interner;

#[derive(Default)]
pub(crate) struct TargetTables {
    triple: Triple,
    layout: DataLayout,
    structs: Interner<StructLayout>,
    compounds: Interner<size::CompoundLayout>,
}

impl TargetTables {
    pub fn settle(&mut self) {
        self.structs.settle();
        self.compounds.settle();
    }
}

impl Context {
    /// The module's data layout.
    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.target.layout
    }

    /// The module's target.
    #[inline]
    pub fn triple(&self) -> &Triple {
        &self.target.triple
    }

    /// Replaces the data layout.
    pub fn set_layout(&mut self, layout: DataLayout) {
        self.target = TargetTables { triple: self.target.triple.clone(), layout, ..TargetTables::default() };
    }

    /// Replaces the target. The data layout stays as it is.
    pub fn set_triple(&mut self, triple: Triple) {
        self.target.triple = triple;
    }

    /// Replaces the target or the data layout, as `opt`'s flags do. A module left with no layout gets its target's.
    pub fn retarget(&mut self, triple: Option<Triple>, layout: Option<DataLayout>) {
        if let Some(triple) = triple {
            self.set_triple(triple);
        }
        let implied = || self.layout().text().is_empty().then(|| DataLayout::for_triple(self.triple()))?;
        if let Some(layout) = layout.or_else(implied) {
            self.set_layout(layout);
        }
    }
}
