//! A whole module.

mod define;
mod files;
mod functions;
mod globals;
mod link;
mod listing;
mod metadata;
mod properties;

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustc_hash::FxHashSet;
use truefold_ir as ir;

use crate::context::text;
use crate::error::{ensure, invalid};
use crate::{Context, Error, Result, Type};
pub use files::{LLVM_VERSIONS, ReadOptions, is_bitcode};
pub use functions::CallGraphNode;
pub use globals::{Global, GlobalKind};
pub use link::Linker;
use listing::Listing;
pub use properties::Properties;

/// A module of LLVM IR. It keeps all that it was read with, such as attributes and debug info.
///
/// Each change is checked as it is made. The few rules that span a module are checked before it is written, linked or
/// optimized, and by [`Self::verify`].
///
/// It displays as its text form. Work on all cores runs in [rayon](https://docs.rs/rayon)'s current pool, and its
/// result is the same at any number of threads.
pub struct Module {
    pub(crate) inner: ir::Module,
    pub(crate) id: u64,
    listing: Listing,
    /// Whether nothing has changed since the whole module was found valid.
    is_verified: AtomicBool,
    /// What the text form calls it, if not its source file.
    identifier: Option<Vec<u8>>,
    /// The names of its structures, once one has been added.
    struct_names: Option<FxHashSet<ir::Symbol>>,
    pub(crate) warnings: Vec<String>,
}

impl Module {
    /// An empty module, with no target.
    pub fn new() -> Self {
        Self::around(ir::Module::default())
    }

    /// An empty module for a target, with that target's data layout. It is an error if the layout is not known.
    /// The name is LLVM's or Rust's.
    ///
    /// ```
    /// let module = truefold::Module::for_target("aarch64-linux-gnu")?;
    /// assert_eq!(module.target(), "aarch64-unknown-linux-gnu");
    /// assert!(truefold::Module::for_target("abacus").is_err());
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn for_target(triple: &str) -> Result<Self> {
        let mut module = Self::new();
        module.inner.ctx.retarget(Some(ir::Triple::normalize(&llvm_triple(triple))), None);
        ensure!(!module.inner.ctx.layout().text().is_empty(), "no data layout is known for the target '{triple}'");
        Ok(module)
    }

    /// The target triple, which is empty if there is none.
    pub fn target(&self) -> String {
        String::from_utf8_lossy(self.inner.ctx.triple().text()).into_owned()
    }

    /// The data layout, which is empty if there is none.
    pub fn data_layout(&self) -> String {
        self.inner.ctx.layout().text().into()
    }

    /// Sets the target triple and the data layout as they are given.
    pub fn set_target(&mut self, triple: &str, data_layout: &str) -> Result<()> {
        let layout = ir::DataLayout::parse(data_layout).map_err(|error| invalid!("{error}"))?;
        let ctx = &mut self.change().ctx;
        ctx.set_triple(ir::Triple::parse(triple));
        ctx.set_layout(layout);
        Ok(())
    }

    /// The name of the source file that it came from.
    pub fn source_filename(&self) -> &[u8] {
        &self.inner.source_filename
    }

    /// Sets the name of its source file.
    pub fn set_source_filename(&mut self, name: impl Into<Vec<u8>>) {
        self.inner.source_filename = name.into();
    }

    /// Its file-level inline assembly.
    pub fn assembly(&self) -> &[u8] {
        &self.inner.asm
    }

    /// Adds lines to its file-level inline assembly.
    pub fn append_assembly(&mut self, lines: impl AsRef<[u8]>) {
        let asm = &mut self.inner.asm;
        asm.extend(lines.as_ref());
        asm.extend(asm.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
    }

    /// What makes and describes its types, constants and metadata.
    pub fn context(&self) -> Context<'_> {
        Context { inner: &self.inner.ctx, module: self.id }
    }

    /// Adds a structure with an identity of its own. With no fields it is opaque, and with an empty name it is numbered.
    pub fn add_struct(&mut self, name: &str, fields: Option<&[Type]>, is_packed: bool) -> Result<Type> {
        let fields = fields.map(|fields| self.context().lower_parts(fields)).transpose()?;
        let ctx = &self.inner.ctx;
        let (names, symbol) = (self.struct_names.get_or_insert_with(|| ctx.struct_names().collect()), ctx.symbol(name));
        ensure!(!name.contains('\0'), "a name cannot hold a NUL, as {name:?} does");
        ensure!(name.is_empty() || names.insert(symbol), "there is already a structure %{name}");
        let ty = ctx.new_struct_type((!name.is_empty()).then_some(symbol));
        fields.map(|fields| ctx.set_struct_body(ty, ir::StructType { fields, packed: is_packed }));
        Ok(self.context().lift(ty))
    }

    /// Checks every rule of LLVM IR. It costs nothing if the module has not changed since.
    pub fn verify(&self) -> Result<()> {
        if !self.is_verified.load(Ordering::Relaxed) {
            ir::verify(&self.inner)
                .map_err(|fault| Error::Invalid(truefold_text::describe_fault(&self.inner, &fault)))?;
            self.is_verified.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// What reading, linking and passes have warned of since this was last called.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Takes a module that is known to be valid.
    pub(crate) fn around(inner: ir::Module) -> Self {
        static MODULES: AtomicU64 = AtomicU64::new(0);
        let (id, (listing, identifier, struct_names, warnings)) =
            (MODULES.fetch_add(1, Ordering::Relaxed), Default::default());
        Self { inner, id, listing, is_verified: true.into(), identifier, struct_names, warnings }
    }

    /// The module, for a change that keeps its list of globals as it is.
    fn change(&mut self) -> &mut ir::Module {
        *self.is_verified.get_mut() = false;
        &mut self.inner
    }

    /// The module, for any change.
    pub(crate) fn rework(&mut self) -> &mut ir::Module {
        (self.listing, self.struct_names) = Default::default();
        self.change()
    }

    pub(crate) fn name_of(&self, global: ir::Global) -> String {
        text(self.inner.ctx.global_name(global))
    }
}

/// Rust's names of some processors include their extensions, as `riscv64gc` does. LLVM's do not.
fn llvm_triple(triple: &str) -> String {
    let (arch, rest) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
    let extends = |base: &&str| arch.strip_prefix(base).is_some_and(|more| more.starts_with(['a', 'e', 'g', 'i', 'v']));
    let base = ["aarch64", "riscv32", "riscv64", "wasm32"].into_iter().find(extends);
    format!("{}{rest}", base.unwrap_or(arch))
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&truefold_text::module_text(&self.inner))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("globals", &self.inner.globals.len()).finish_non_exhaustive()
    }
}
