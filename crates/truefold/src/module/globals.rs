//! The globals of a module: listing them, and adding those that have no body.

use truefold_ir::{self as ir, GlobalData};

use super::Module;
use crate::error::{ensure, invalid};
use crate::{Constant, GlobalId, GlobalRef, Result, Signature, Type};

/// A function, variable or alias, as [`Module::globals`] describes it.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Global {
    /// Its handle.
    pub id: GlobalId,
    /// Its name, with no `@`. It is empty if the global is numbered.
    pub name: String,
    /// What it is.
    pub kind: GlobalKind,
    /// The type of what it holds or stands for.
    pub ty: Type,
    /// The address space that it lives in.
    pub address_space: u32,
    /// Whether the module defines it, and does not only declare it.
    pub is_defined: bool,
}

/// What a [`Global`] is.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum GlobalKind {
    /// A function.
    Function(Signature),
    /// A variable or a constant that holds this type.
    Variable(Type),
    /// Another name for an address.
    Alias,
    /// A function that is picked when the program is loaded.
    IFunc,
}

/// Listing.
impl Module {
    /// Its functions, variables and aliases. Those of one kind come in the order that they are written in.
    ///
    /// ```
    /// let module = truefold::Module::read("declare void @f()\n@n = global i8 1")?;
    /// let imports: Vec<_> = module.globals().filter(|global| !global.is_defined).map(|global| global.name).collect();
    /// assert_eq!(imports, ["f"]);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn globals(&self) -> impl Iterator<Item = Global> {
        self.inner.globals.iter().map(|&global| self.describe(global))
    }

    /// One of its globals.
    pub fn global(&self, global: impl GlobalRef) -> Result<Global> {
        self.context().lower_global(global).map(|global| self.describe(global))
    }

    fn describe(&self, global: ir::Global) -> Global {
        let (context, data) = (self.context(), self.inner.ctx.global(global));
        let kind = match data.kind {
            ir::GlobalKind::Function(_) => GlobalKind::Function(context.lift_signature(data.ty)),
            ir::GlobalKind::Variable(_) => GlobalKind::Variable(context.lift(data.ty)),
            ir::GlobalKind::Alias(_) => GlobalKind::Alias,
            ir::GlobalKind::IFunc(_) => GlobalKind::IFunc,
        };
        let (id, name, ty) = (context.lift_global(global), self.name_of(global), context.lift(data.ty));
        Global { id, name, kind, ty, address_space: data.address_space, is_defined: !data.is_declaration() }
    }
}

/// Building. Unless a method says otherwise, a name cannot be empty, hold a NUL or begin with `llvm.`.
/// [`Function::intrinsic`](crate::Function::intrinsic) declares intrinsics.
///
/// ```
/// use truefold::{Module, Signature, Type};
///
/// let mut module = Module::new();
/// module.declare("puts", Signature::new(Type::I32, [Type::PTR]))?;
/// module.define_bytes("greeting", b"hello\0")?;
/// module.define_variable("status", Type::I32)?;
/// module.define("main", Signature::new(Type::I32, []), |f| {
///     let status = f.call("puts", &[f.global("greeting")?])?;
///     f.store(status, f.global("status")?)?;
///     f.ret(f.int(Type::I32, 0)?)
/// })?;
/// assert!(module.to_string().contains("call i32 @puts(ptr @greeting)"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl Module {
    /// Declares a function, to be linked in or defined later. Declaring it again with the same signature does nothing.
    pub fn declare(&mut self, name: &str, signature: Signature) -> Result<()> {
        let function = self.find_or_declare(name, &signature)?;
        self.list(function);
        Ok(())
    }

    /// Defines a variable that starts as zero, and that other modules can see.
    pub fn define_variable(&mut self, name: &str, ty: Type) -> Result<()> {
        let (ctx, inner) = (&self.inner.ctx, self.context().lower_sized(&ty)?);
        ensure!(!ctx.is_scalable(inner), "a variable cannot have the scalable type {ty}");
        let variable = ir::Variable { initializer: Some(ctx.zero(inner)), ..Default::default() };
        self.add_named(name, GlobalData::new(None, inner, ir::GlobalKind::Variable(variable)))
    }

    /// Defines a private constant that holds these bytes. No NUL is added.
    pub fn define_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let (ctx, bytes) = (&self.inner.ctx, self.inner.ctx.byte_array(bytes));
        let variable = ir::Variable { initializer: Some(bytes), constant: true, ..Default::default() };
        let data = GlobalData::new(None, ctx.const_type(bytes), ir::GlobalKind::Variable(variable));
        self.add_named(name, GlobalData { linkage: ir::Linkage::Private, dso_local: true, ..data })
    }

    /// Defines a variable with a first value, which other modules can see. With an empty name it is numbered. The name may be
    /// one that LLVM reserves, such as `llvm.used`, which then gets the linkage that it needs.
    pub fn add_variable(&mut self, name: &str, initializer: Constant) -> Result<GlobalId> {
        let (ctx, initializer) = (&self.inner.ctx, self.context().lower_constant(initializer)?);
        let kind = ir::GlobalKind::Variable(ir::Variable { initializer: Some(initializer), ..Default::default() });
        let is_list = matches!(name, "llvm.used" | "llvm.compiler.used" | "llvm.global_ctors" | "llvm.global_dtors");
        let linkage = if is_list { ir::Linkage::Appending } else { ir::Linkage::External };
        let data = GlobalData::new(None, ctx.const_type(initializer), kind);
        self.add(name, GlobalData { linkage, address_space: ctx.layout().globals_space, ..data })
    }

    /// Declares any function or variable, even one whose name LLVM reserves. With an empty name it is numbered.
    /// [`Self::set_properties`] gives a variable its first value, and [`Self::define_with`] gives a function its body.
    pub fn add_declaration(&mut self, name: &str, kind: &GlobalKind, address_space: u32) -> Result<GlobalId> {
        let context = self.context();
        let data = match kind {
            GlobalKind::Function(signature) => {
                let (ty, intrinsic) = (context.lower_signature(signature)?, ir::Intrinsic::from_name(name));
                let known = intrinsic.filter(|id| id.match_type(context.inner, ty).is_some());
                let attrs = known.map(|id| id.attributes(context.inner, ty)).unwrap_or_default();
                GlobalData::new(
                    None,
                    ty,
                    ir::GlobalKind::Function(ir::Function { intrinsic, attrs, ..Default::default() }),
                )
            }
            GlobalKind::Variable(ty) => {
                GlobalData::new(None, context.lower(ty)?, ir::GlobalKind::Variable(Default::default()))
            }
            GlobalKind::Alias | GlobalKind::IFunc => return Err(invalid!("`add_alias` and `add_ifunc` make those")),
        };
        context.lower(&Type::Ptr(address_space))?;
        self.add(name, GlobalData { address_space, ..data })
    }

    /// Gives another name to the address of a definition, as that of a `ty`. The definition may come later.
    pub fn add_alias(&mut self, name: &str, ty: &Type, target: Constant) -> Result<GlobalId> {
        self.add_indirect(name, ty, target, ir::GlobalKind::Alias)
    }

    /// Adds a function of the type `ty` that `resolver` picks when the program is loaded.
    pub fn add_ifunc(&mut self, name: &str, ty: &Type, resolver: Constant) -> Result<GlobalId> {
        self.add_indirect(name, ty, resolver, ir::GlobalKind::IFunc)
    }

    /// Gives a global another name.
    pub fn rename(&mut self, global: impl GlobalRef, name: &str) -> Result<()> {
        let global = self.context().lower_global(global)?;
        check_name(name)?;
        ensure!(
            !self.inner.ctx.global_name(global).starts_with(b"llvm."),
            "@{} must keep its name",
            self.name_of(global)
        );
        let ctx = &mut self.change().ctx;
        ctx.rename_global(global, Some(ctx.symbol(name))).map_err(|_| invalid!("there is already a global @{name}"))
    }

    fn add_indirect(
        &mut self,
        name: &str,
        ty: &Type,
        target: Constant,
        kind: fn(ir::Const) -> ir::GlobalKind,
    ) -> Result<GlobalId> {
        let (ty, target) = (self.context().lower(ty)?, self.context().lower_constant(target)?);
        let address_space =
            self.inner.ctx.const_type(target).address_space().ok_or_else(|| invalid!("expected an address"))?;
        ensure!(ty.is_function() || self.inner.ctx.is_sized(ty) || ty.is_aggregate(), "no global has this type");
        self.add(name, GlobalData { address_space, ..GlobalData::new(None, ty, kind(target)) })
    }

    fn add_named(&mut self, name: &str, data: GlobalData) -> Result<()> {
        check_name(name)?;
        self.add(name, GlobalData { address_space: self.inner.ctx.layout().globals_space, ..data }).map(drop)
    }

    fn add(&mut self, name: &str, data: GlobalData) -> Result<GlobalId> {
        ensure!(!name.contains('\0'), "no global can be named {name:?}");
        let ctx = &mut self.inner.ctx;
        let data = GlobalData { name: (!name.is_empty()).then(|| ctx.symbol(name)), ..data };
        let global = ctx.add_global(data).map_err(|_| invalid!("there is already a global @{name}"))?;
        // What an alias leads to may be defined later.
        if !matches!(ctx.global(global).kind, ir::GlobalKind::Alias(_)) {
            ir::verify_global(ctx, global).inspect_err(|_| ctx.retire_global(global))?;
        }
        self.list(global);
        Ok(self.context().lift_global(global))
    }

    pub(super) fn find_or_declare(&self, name: &str, signature: &Signature) -> Result<ir::Global> {
        check_name(name)?;
        let (ctx, ty) = (&self.inner.ctx, self.context().lower_signature(signature)?);
        let function = ctx.declare_function(name, ty, ir::AttrList::default());
        let data = ctx.global(function);
        ensure!(data.function().is_some() && data.ty == ty, "there is already a global @{name}, of another type");
        Ok(function)
    }

    /// Appends a global to those that are written. Unlike `settle`, this takes no time in proportion to the module.
    pub(super) fn list(&mut self, global: ir::Global) {
        self.change();
        self.listing.list(&mut self.inner, global);
    }
}

fn check_name(name: &str) -> Result<()> {
    ensure!(!name.is_empty() && !name.contains('\0') && !name.starts_with("llvm."), "no global can be named {name:?}");
    Ok(())
}
