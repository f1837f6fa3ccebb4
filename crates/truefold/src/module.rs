//! A whole module: reading, building, running passes, and writing.

use std::fmt;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use truefold_ir::{self as ir, Body, GlobalData};
use truefold_pipeline::{Options, Pipeline};

use crate::error::{ensure, invalid};
use crate::listing::Listing;
use crate::types::Types;
use crate::{Error, Function, Result, Signature, Type};

/// A module of LLVM IR. It is always valid, and keeps all that it was read with, such as attributes and debug info.
///
/// It displays as its text form. Work on all cores runs in [rayon](https://docs.rs/rayon)'s current pool, and its
/// result is the same at any number of threads.
pub struct Module {
    inner: ir::Module,
    id: u64,
    listing: Listing,
}

/// A function, variable or alias, as [`Module::globals`] describes it.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Global {
    /// Its name, with no `@`. It is empty if the global is numbered.
    pub name: String,
    /// What it is.
    pub kind: GlobalKind,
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

/// Reading and writing.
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

    /// Reads and verifies text or bitcode of LLVM 15 to 22. Invalid debug info is dropped, as `opt` does.
    ///
    /// ```
    /// let error = truefold::Module::read("define i8 @f() {\n  ret i16 0\n}").unwrap_err();
    /// assert!(error.to_string().contains(":2:"));
    /// ```
    pub fn read(input: impl AsRef<[u8]>) -> Result<Self> {
        let input = input.as_ref();
        if !truefold_bitcode::is_bitcode(input) {
            return truefold_text::parse(input).map(Self::around).map_err(|error| Error::Read(error.to_string()));
        }
        let mut inner = truefold_bitcode::read(input).map_err(|error| Error::Read(error.to_string()))?;
        ir::verify_input(&mut inner).map_err(|fault| Error::Read(truefold_text::describe_fault(&inner, &fault)))?;
        Ok(Self::around(inner))
    }

    /// Writes the text that LLVM 22 reads.
    ///
    /// ```
    /// let mut text = Vec::new();
    /// truefold::Module::read("@n=global i32 00")?.write_text(&mut text)?;
    /// assert!(text.ends_with(b"@n = global i32 0\n"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn write_text(&self, mut out: impl Write + Send) -> Result<()> {
        self.verify()?;
        truefold_text::write_module(&self.inner, &self.inner.source_filename, &mut out)?;
        Ok(out.flush()?)
    }

    /// Writes the bitcode that LLVM 22 reads.
    ///
    /// ```
    /// use truefold::Module;
    ///
    /// let mut bitcode = Vec::new();
    /// Module::read("@counter = global i32 7")?.write_bitcode(&mut bitcode)?;
    /// assert!(Module::read(bitcode)?.to_string().contains("@counter = global i32 7"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn write_bitcode(&self, mut out: impl Write) -> Result<()> {
        self.verify()?;
        truefold_bitcode::write(&self.inner, &mut out)?;
        Ok(out.flush()?)
    }

    /// The target triple, which is empty if there is none.
    pub fn target(&self) -> String {
        String::from_utf8_lossy(self.inner.ctx.triple().text()).into_owned()
    }

    /// Its functions, variables and aliases. Those of one kind come in the order that they are written in.
    ///
    /// ```
    /// let module = truefold::Module::read("declare void @f()\n@n = global i8 1")?;
    /// let imports: Vec<_> = module.globals().filter(|global| !global.is_defined).map(|global| global.name).collect();
    /// assert_eq!(imports, ["f"]);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn globals(&self) -> impl Iterator<Item = Global> {
        self.inner.globals.iter().map(|&global| {
            let data = self.inner.ctx.global(global);
            let kind = match data.kind {
                ir::GlobalKind::Function(_) => GlobalKind::Function(self.types().lift_signature(data.ty)),
                ir::GlobalKind::Variable(_) => GlobalKind::Variable(self.types().lift(data.ty)),
                ir::GlobalKind::Alias(_) => GlobalKind::Alias,
                ir::GlobalKind::IFunc(_) => GlobalKind::IFunc,
            };
            let name = String::from_utf8_lossy(self.inner.ctx.global_name(global)).into_owned();
            Global { name, kind, is_defined: !data.is_declaration() }
        })
    }

    fn around(inner: ir::Module) -> Self {
        static MODULES: AtomicU64 = AtomicU64::new(0);
        Self { inner, id: MODULES.fetch_add(1, Ordering::Relaxed), listing: Listing::default() }
    }

    fn types(&self) -> Types<'_> {
        Types { ctx: &self.inner.ctx, module: self.id }
    }

    /// Each change was checked by itself. This also covers the rules that span the module.
    fn verify(&self) -> Result<()> {
        ir::verify(&self.inner).map_err(|fault| Error::Invalid(truefold_text::describe_fault(&self.inner, &fault)))
    }
}

/// Analyses and passes.
impl Module {
    /// Runs built-in passes on all cores. `passes` is what opt's `-passes=` takes.
    ///
    /// ```
    /// let text = "define i8 @f(i8 %x) { %p = alloca i8  store i8 %x, ptr %p  %v = load i8, ptr %p  ret i8 %v }";
    /// let mut module = truefold::Module::read(text)?;
    /// module.optimize("sroa,instcombine,simplifycfg")?;
    /// assert!(module.to_string().contains("ret i8 %x"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn optimize(&mut self, passes: &str) -> Result<()> {
        self.verify()?;
        self.listing = Listing::default();
        let pipeline = Pipeline::parse(passes, &self.inner.ctx, &Options::default());
        let outcome = pipeline.and_then(|pipeline| pipeline.run(&mut self.inner));
        outcome.map(drop).map_err(|error| Error::Passes(error.to_string()))
    }

    /// Joins modules into one, by LLVM's rules for linkage, comdats, types and module flags.
    ///
    /// ```
    /// use truefold::Module;
    /// let program = Module::read("declare i8 @one() define i8 @main() { %x = call i8 @one() ret i8 %x }")?;
    /// let library = Module::read("define i8 @one() { ret i8 1 } define i8 @two() { ret i8 2 }")?;
    /// assert_eq!(Module::link([&program, &library], [])?.inspect(|f| f.name()), ["one", "main", "two"]);
    /// assert_eq!(Module::link([&program], [&library])?.inspect(|f| f.name()), ["one", "main"]);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    ///
    /// From each of `libraries` it takes only what the modules before it need.
    pub fn link<'m>(
        modules: impl IntoIterator<Item = &'m Self>,
        libraries: impl IntoIterator<Item = &'m Self>,
    ) -> Result<Self> {
        let mut linker = truefold_link::Linker::default();
        for (module, only_needed) in
            modules.into_iter().map(|it| (it, false)).chain(libraries.into_iter().map(|it| (it, true)))
        {
            module.verify()?;
            linker.add(&module.inner, only_needed).map_err(|error| Error::Invalid(error.to_string()))?;
        }
        Ok(Self::around(linker.finish()))
    }

    /// Shows each defined function to `look`, on all cores. The results come in the order of the functions.
    ///
    /// ```
    /// let module = truefold::Module::read("define void @f() { ret void }")?;
    /// assert_eq!(module.inspect(|f| (f.name(), f.insts().len())), [("f".into(), 1)]);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn inspect<T: Send>(&self, look: impl Fn(&Function<'_>) -> T + Sync) -> Vec<T> {
        self.inner.bodies.par_iter().map(|body| look(&Function::open(self.types(), &mut body.clone()))).collect()
    }

    /// Runs a pass of your own on each defined function, `optnone` ones too, on all cores.
    ///
    /// If it fails on a function or leaves one invalid, the result is the error of the first such, and the whole module
    /// stays as it was.
    ///
    /// ```
    /// use truefold::{Flags, Module};
    ///
    /// let mut module = Module::read("define i8 @f(i8 %x) { %r = add nsw i8 %x, 1  ret i8 %r }")?;
    /// module.run_pass(|f| f.insts().into_iter().try_for_each(|inst| f.set_flags(inst, Flags::NONE)))?;
    /// assert!(module.to_string().contains("%r = add i8 %x, 1"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn run_pass(&mut self, pass: impl Fn(&mut Function<'_>) -> Result<()> + Sync) -> Result<()> {
        let edit = |body: &Body| {
            let mut copy = body.clone();
            Ok(Function::edit(self.types(), &mut copy, &pass)?.then_some(copy))
        };
        let outcomes: Vec<Result<_>> = self.inner.bodies.par_iter().map(edit).collect();
        let copies = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
        for (body, copy) in self.inner.bodies.iter_mut().zip(copies) {
            if let Some(copy) = copy {
                *body = copy;
            }
        }
        self.inner.settle();
        Ok(())
    }
}

/// Building. A name cannot be empty, hold a NUL or begin with `llvm.`; [`Function::intrinsic`] declares intrinsics.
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

    /// Defines a function that other modules can see. It may have been declared, even as `extern_weak` or `dllimport`.
    /// `build` starts in an empty entry block.
    ///
    /// If `build` fails or leaves the function invalid, the module stays as it was.
    pub fn define(
        &mut self,
        name: &str,
        signature: Signature,
        build: impl FnOnce(&mut Function<'_>) -> Result<()>,
    ) -> Result<()> {
        let is_new = self.inner.ctx.find_global(name).is_none();
        let function = self.find_or_declare(name, &signature)?;
        let ctx = &mut self.inner.ctx;
        ensure!(ctx.global(function).is_declaration(), "@{name} is defined already");
        let mut body = Body::new(function, ctx.signature(ctx.global(function).ty).params());
        let declaration = ctx.global(function).clone();
        make_definition(ctx.global_mut(function));
        let outcome = Function::edit(self.types(), &mut body, |f| {
            let entry = f.add_block("entry")?;
            f.position_at_end(entry);
            build(f)
        });
        if let Err(error) = outcome {
            *self.inner.ctx.global_mut(function) = declaration;
            if is_new {
                self.inner.ctx.rename_global(function, None).expect("any number of globals have no name");
            }
            return Err(error);
        }
        self.listing.list_definition(&mut self.inner, function);
        for operand in body.all_insts().flat_map(|inst| body.operands(inst)) {
            self.inner.ctx.as_global(*operand).into_iter().for_each(|global| self.list(global));
        }
        self.inner.bodies.push(body);
        Ok(())
    }

    /// Defines a variable that starts as zero, and that other modules can see.
    pub fn define_variable(&mut self, name: &str, ty: Type) -> Result<()> {
        let (ctx, inner) = (&self.inner.ctx, self.types().lower_sized(&ty)?);
        ensure!(!ctx.is_scalable(inner), "a variable cannot have the scalable type {ty}");
        let variable = ir::Variable { initializer: Some(ctx.zero(inner)), ..Default::default() };
        self.add_variable(name, GlobalData::new(None, inner, ir::GlobalKind::Variable(variable)))
    }

    /// Defines a private constant that holds these bytes. No NUL is added.
    pub fn define_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let (ctx, bytes) = (&self.inner.ctx, self.inner.ctx.byte_array(bytes));
        let variable = ir::Variable { initializer: Some(bytes), constant: true, ..Default::default() };
        let data = GlobalData::new(None, ctx.const_type(bytes), ir::GlobalKind::Variable(variable));
        self.add_variable(name, GlobalData { linkage: ir::Linkage::Private, dso_local: true, ..data })
    }

    fn add_variable(&mut self, name: &str, data: GlobalData) -> Result<()> {
        check_name(name)?;
        let ctx = &self.inner.ctx;
        let data = GlobalData { name: Some(ctx.symbol(name)), address_space: ctx.layout().globals_space, ..data };
        let variable = ctx.add_global(data).map_err(|_| invalid!("there is already a global @{name}"))?;
        self.list(variable);
        Ok(())
    }

    fn find_or_declare(&self, name: &str, signature: &Signature) -> Result<ir::Global> {
        check_name(name)?;
        let (ctx, ty) = (&self.inner.ctx, self.types().lower_signature(signature)?);
        let function = ctx.declare_function(name, ty, ir::AttrList::default());
        let data = ctx.global(function);
        ensure!(data.function().is_some() && data.ty == ty, "there is already a global @{name}, of another type");
        Ok(function)
    }

    /// Appends a global to those that are written. Unlike `settle`, this takes no time in proportion to the module.
    fn list(&mut self, global: ir::Global) {
        self.listing.list(&mut self.inner, global);
    }
}

fn check_name(name: &str) -> Result<()> {
    ensure!(!name.is_empty() && !name.contains('\0') && !name.starts_with("llvm."), "no global can be named {name:?}");
    Ok(())
}

/// Drops what only a declaration may say.
fn make_definition(data: &mut GlobalData) {
    data.linkage = ir::Linkage::External;
    data.dll_storage.take_if(|storage| *storage == ir::DllStorage::Import);
    data.metadata.retain(|&(kind, _)| kind != ir::MdKind::DBG);
    if let ir::GlobalKind::Function(function) = &mut data.kind {
        function.defined = true;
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
