//! All that a global says besides its name, type and body.

use truefold_ir::{self as ir, GlobalData, GlobalKind};

use super::Module;
use crate::context::lower_align;
use crate::error::{ensure, invalid};
use crate::{Attributes, CodeModel, ComdatKind, Constant, Convention, DllStorage, GlobalRef, Linkage, Metadata};
use crate::{Result, Sanitizer, TlsModel, UnnamedAddr, Visibility};

/// All that a global says besides its name, type and body. The default is external, and says nothing else.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct Properties {
    /// How it is linked.
    pub linkage: Linkage,
    /// Who sees it.
    pub visibility: Visibility,
    /// `dso_local`. Local linkage and hidden or protected visibility imply it.
    pub is_dso_local: bool,
    /// Which way it crosses the border of a DLL.
    pub dll_storage: Option<DllStorage>,
    /// Its model, if it is thread-local.
    pub thread_local: Option<TlsModel>,
    /// Where its address does not matter.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Its section.
    pub section: Option<Vec<u8>>,
    /// Its partition.
    pub partition: Option<Vec<u8>>,
    /// The name and the kind of its comdat.
    pub comdat: Option<(Vec<u8>, ComdatKind)>,
    /// Its alignment in bytes, if it states one.
    pub align: Option<u64>,
    /// Its metadata, each by its name with no `!`. A name may repeat.
    pub metadata: Vec<(String, Metadata)>,
    /// Its attributes. A variable has only those of the first place.
    pub attributes: Attributes,
    /// A variable's first value, unless it is only declared; an alias's target; an ifunc's resolver.
    pub initializer: Option<Constant>,
    /// Whether a variable is never written.
    pub is_constant: bool,
    /// Whether something outside may change a variable before the program starts.
    pub is_externally_initialized: bool,
    /// A variable's code model.
    pub code_model: Option<CodeModel>,
    /// What a variable asks of the sanitizers.
    pub sanitizers: Vec<Sanitizer>,
    /// A function's calling convention.
    pub convention: Convention,
    /// A function's personality routine.
    pub personality: Option<Constant>,
    /// A function's garbage collector.
    pub garbage_collector: Option<Vec<u8>>,
    /// The data before a function.
    pub prefix: Option<Constant>,
    /// The data at the start of a function.
    pub prologue: Option<Constant>,
}

impl Properties {
    /// The same, with another linkage.
    #[must_use]
    pub fn with_linkage(self, linkage: Linkage) -> Self {
        Self { linkage, ..self }
    }

    /// The same, with one more attachment, such as `dbg`.
    #[must_use]
    pub fn with_metadata(mut self, name: &str, node: Metadata) -> Self {
        self.metadata.push((name.into(), node));
        self
    }
}

/// The properties of globals.
///
/// ```
/// use truefold::{Linkage, Module};
///
/// let mut module = Module::read("@n = global i8 1  define void @f() { ret void }")?;
/// module.update("f", |f| f.linkage = Linkage::Internal)?;
/// module.update("n", |n| (n.is_constant, n.align) = (true, Some(4)))?;
/// assert!(module.to_string().contains("@n = constant i8 1, align 4\n\ndefine internal void @f()"));
/// assert!(module.update("n", |n| n.linkage = Linkage::Appending).is_err());
/// # Ok::<(), truefold::Error>(())
/// ```
impl Module {
    /// The properties of a global.
    pub fn properties(&self, global: impl GlobalRef) -> Result<Properties> {
        let (ctx, context) = (&self.inner.ctx, self.context());
        let data = ctx.global(context.lower_global(global)?);
        let constant = |constant: Option<ir::Const>| constant.map(|constant| context.lift_constant(constant));
        let shared = Properties {
            linkage: data.linkage,
            visibility: data.visibility,
            is_dso_local: data.dso_local,
            dll_storage: data.dll_storage,
            thread_local: data.thread_local,
            unnamed_addr: data.unnamed_addr,
            section: context.lift_symbol(data.section),
            partition: context.lift_symbol(data.partition),
            comdat: data.comdat.map(|comdat| (ctx.bytes(comdat.name).into(), comdat.kind)),
            align: data.align.map(ir::Align::bytes),
            metadata: context.lift_attachments(data.metadata.iter().copied()),
            ..Properties::default()
        };
        Ok(match &data.kind {
            GlobalKind::Variable(variable) => Properties {
                attributes: context.lift_attributes(variable.attrs),
                initializer: constant(variable.initializer),
                is_constant: variable.constant,
                is_externally_initialized: variable.externally_initialized,
                code_model: variable.code_model,
                sanitizers: Sanitizer::ALL
                    .iter()
                    .copied()
                    .filter(|&it| variable.sanitizers >> it as u8 & 1 != 0)
                    .collect(),
                ..shared
            },
            GlobalKind::Function(function) => Properties {
                attributes: context.lift_attributes(function.attrs),
                convention: Convention(function.conv),
                personality: constant(function.personality),
                garbage_collector: context.lift_symbol(function.gc),
                prefix: constant(function.prefix),
                prologue: constant(function.prologue),
                ..shared
            },
            &GlobalKind::Alias(target) | &GlobalKind::IFunc(target) => {
                Properties { initializer: constant(Some(target)), ..shared }
            }
        })
    }

    /// Replaces the properties of a global. One that its kind does not have must keep its default.
    pub fn set_properties(&mut self, global: impl GlobalRef, properties: Properties) -> Result<()> {
        let global = self.context().lower_global(global)?;
        self.redescribe(global, self.with_properties(global, &properties)?).map(drop)
    }

    /// Changes some properties of a global.
    pub fn update(&mut self, global: impl GlobalRef, change: impl FnOnce(&mut Properties)) -> Result<()> {
        let mut properties = self.properties(global)?;
        change(&mut properties);
        self.set_properties(global, properties)
    }

    /// Gives a global a description, if that is valid, and returns the one that it had.
    pub(super) fn redescribe(&mut self, global: ir::Global, data: GlobalData) -> Result<GlobalData> {
        let ctx = &mut self.change().ctx;
        let old = std::mem::replace(ctx.global_mut(global), data);
        if let Err(fault) = ir::verify_global(ctx, global) {
            *ctx.global_mut(global) = old;
            return Err(invalid!("in @{}: {}", self.name_of(global), fault.cause()));
        }
        Ok(old)
    }

    /// How a global would be described if it had these properties.
    pub(super) fn with_properties(&self, global: ir::Global, it: &Properties) -> Result<GlobalData> {
        let (ctx, context) = (&self.inner.ctx, self.context());
        let old = ctx.global(global);
        check_kind(&old.kind, it).map_err(|what| invalid!("@{} cannot have {what}", self.name_of(global)))?;
        let constant =
            |constant: Option<Constant>| constant.map(|constant| context.lower_constant(constant)).transpose();
        let (attrs, initializer) = (context.lower_attributes(&it.attributes)?, constant(it.initializer)?);
        let target = || initializer.ok_or_else(|| invalid!("@{} needs a target", self.name_of(global)));
        let kind = match &old.kind {
            GlobalKind::Variable(_) => GlobalKind::Variable(ir::Variable {
                initializer,
                constant: it.is_constant,
                externally_initialized: it.is_externally_initialized,
                code_model: it.code_model,
                sanitizers: it.sanitizers.iter().fold(0, |all, &one| all | 1 << one as u8),
                attrs,
            }),
            GlobalKind::Function(function) => GlobalKind::Function(ir::Function {
                conv: it.convention.0,
                attrs,
                gc: context.lower_symbol(&it.garbage_collector),
                prefix: constant(it.prefix)?,
                prologue: constant(it.prologue)?,
                personality: constant(it.personality)?,
                ..*function
            }),
            GlobalKind::Alias(_) => GlobalKind::Alias(target()?),
            GlobalKind::IFunc(_) => GlobalKind::IFunc(target()?),
        };
        let is_local = it.linkage.is_local();
        let is_hidden = it.visibility != Visibility::Default;
        ensure!(!is_local || !is_hidden && it.dll_storage.is_none(), "a local global has no visibility or DLL storage");
        let is_bodied = old.function().is_some_and(|function| function.defined) || initializer.is_some();
        ensure!(it.linkage != Linkage::ExternWeak || !is_bodied, "a definition cannot be 'extern_weak'");
        Ok(GlobalData {
            linkage: it.linkage,
            dso_local: it.is_dso_local || is_local || is_hidden && it.linkage != Linkage::ExternWeak,
            visibility: it.visibility,
            dll_storage: it.dll_storage,
            thread_local: it.thread_local,
            unnamed_addr: it.unnamed_addr,
            section: context.lower_symbol(&it.section),
            partition: context.lower_symbol(&it.partition),
            comdat: it.comdat.as_ref().map(|(name, kind)| ir::Comdat { name: ctx.symbol(name), kind: *kind }),
            align: it.align.map(lower_align).transpose()?,
            metadata: it
                .metadata
                .iter()
                .map(|(name, node)| context.lower_attachment(name, *node))
                .collect::<Result<_>>()?,
            kind,
            ..*old
        })
    }
}

/// Names the properties that are set, though a global of this kind does not have them.
fn check_kind(kind: &GlobalKind, it: &Properties) -> Result<(), &'static str> {
    let (is_variable, is_function) = (matches!(kind, GlobalKind::Variable(_)), matches!(kind, GlobalKind::Function(_)));
    let of_variable =
        it.is_constant || it.is_externally_initialized || it.code_model.is_some() || !it.sanitizers.is_empty();
    let of_function = it.convention != Convention::C
        || it.garbage_collector.is_some()
        || it.personality.or(it.prefix).or(it.prologue).is_some()
        || !it.attributes.result.is_empty()
        || !it.attributes.params.is_empty();
    let of_object = it.section.is_some() || it.align.is_some() || !it.attributes.function.is_empty();
    let of_alias = it.comdat.is_some() || !it.metadata.is_empty();
    match kind {
        _ if of_variable && !is_variable => Err("what only a variable has"),
        _ if of_function && !is_function => Err("what only a function has"),
        _ if it.comdat.as_ref().is_some_and(|(name, _)| name.is_empty()) => Err("a comdat with no name"),
        GlobalKind::Function(_) if it.initializer.is_some() || it.thread_local.is_some() => {
            Err("an initializer or a thread's own copy")
        }
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) if of_object => Err("a section, an alignment or attributes"),
        GlobalKind::Alias(_) if of_alias => Err("a comdat or metadata"),
        _ => Ok(()),
    }
}
