//! What the functions of a module share: types, constants, attributes and metadata.

mod attributes;
mod constants;
mod metadata;
mod types;

use truefold_ir as ir;

use crate::Result;
use crate::error::{ensure, invalid};
pub use attributes::{Attribute, Attributes, Convention};
pub use constants::ConstantKind;
pub use metadata::{DebugNode, Field, Location, Node};
pub(crate) use types::list;
pub use types::{Layout, ModuleType, Signature, Type, TypeKind};

/// Makes and describes the types, constants and metadata of one module, from any number of threads.
///
/// [`Module::context`](crate::Module::context) and [`Function::context`](crate::Function::context) give it. Each kind of
/// thing has one enum, which says both what to make and what has been made.
///
/// ```
/// use truefold::{ConstantKind, Module, Type};
///
/// let module = Module::new();
/// let context = module.context();
/// let numbers = vec![context.int(Type::I16, 1)?, context.int(Type::I16, 2)?];
/// let table = context.constant(ConstantKind::Aggregate(Type::array(2, Type::I16), numbers))?;
/// assert_eq!(context.constant_text(table)?, "[i16 1, i16 2]");
/// assert!(Module::new().context().describe_constant(table).is_err(), "it belongs to another module");
/// # Ok::<(), truefold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Context<'m> {
    pub(crate) inner: &'m ir::Context,
    /// The number that tells this module's handles from another's.
    pub(crate) module: u64,
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident($inner:ty),)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub struct $name {
            module: u64,
            inner: $inner,
        }
    )*};
}

handles! {
    /// A function, variable, alias or ifunc of one module. It is refused once a pass has removed that global.
    GlobalId(ir::Global),
    /// A constant of one module. Equal constants have equal handles.
    Constant(ir::Const),
    /// A string, a constant or a node, as metadata of one module. Equal ones have equal handles, unless they are distinct.
    Metadata(ir::Md),
}

/// A global's name without its `@`, or its [`GlobalId`].
pub trait GlobalRef: Copy {
    /// The global that this names.
    fn resolve(self, context: Context<'_>) -> Result<GlobalId>;
}

impl GlobalRef for GlobalId {
    fn resolve(self, _: Context<'_>) -> Result<GlobalId> {
        Ok(self)
    }
}

impl<T: AsRef<str> + ?Sized> GlobalRef for &T {
    fn resolve(self, context: Context<'_>) -> Result<GlobalId> {
        let name = self.as_ref();
        // Other threads may declare intrinsics meanwhile, so whether one is found would depend on timing.
        let is_settled =
            |&global: &ir::Global| context.inner.global(global).function().is_none_or(|it| it.intrinsic.is_none());
        let global = context.inner.find_global(name).filter(is_settled);
        global.map(|global| context.lift_global(global)).ok_or_else(|| invalid!("there is no global @{name}"))
    }
}

impl Context<'_> {
    pub(crate) fn lift_global(self, inner: ir::Global) -> GlobalId {
        GlobalId { module: self.module, inner }
    }

    pub(crate) fn lift_constant(self, inner: ir::Const) -> Constant {
        Constant { module: self.module, inner }
    }

    pub(crate) fn lift_metadata(self, inner: ir::Md) -> Metadata {
        Metadata { module: self.module, inner }
    }

    pub(crate) fn lower_global(self, global: impl GlobalRef) -> Result<ir::Global> {
        let GlobalId { module, inner } = global.resolve(self)?;
        ensure!(module == self.module, "this global belongs to another module");
        ensure!(!self.inner.is_retired(inner), "this global has been removed");
        Ok(inner)
    }

    pub(crate) fn lower_constant(self, Constant { module, inner }: Constant) -> Result<ir::Const> {
        ensure!(module == self.module, "this constant belongs to another module");
        ensure!(!self.inner.names_retired_global(inner), "this constant names a global that has been removed");
        Ok(inner)
    }

    pub(crate) fn lower_metadata(self, Metadata { module, inner }: Metadata) -> Result<ir::Md> {
        ensure!(module == self.module, "this metadata belongs to another module");
        Ok(inner)
    }

    pub(crate) fn lift_symbol(self, symbol: Option<ir::Symbol>) -> Option<Vec<u8>> {
        symbol.map(|symbol| self.inner.bytes(symbol).to_vec())
    }

    pub(crate) fn lower_symbol(self, bytes: &Option<Vec<u8>>) -> Option<ir::Symbol> {
        bytes.as_ref().map(|bytes| self.inner.symbol(bytes))
    }
}

impl std::fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}

/// A name for a caller. Bytes that are no UTF-8 come as U+FFFD.
pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(crate) fn lower_align(bytes: u64) -> Result<ir::Align> {
    ir::Align::from_bytes(bytes).ok_or_else(|| invalid!("an alignment is a power of two up to 2^32, unlike {bytes}"))
}

/// How deep a type or a constant nests. What is shared is visited once.
fn depth<T: Copy + Eq + std::hash::Hash>(
    root: T,
    parts: &impl Fn(T) -> Vec<T>,
    known: &mut rustc_hash::FxHashMap<T, usize>,
) -> usize {
    if let Some(&found) = known.get(&root) {
        return found;
    }
    let found = 1 + parts(root).into_iter().map(|part| depth(part, parts, known)).max().unwrap_or(0);
    known.insert(root, found);
    found
}
