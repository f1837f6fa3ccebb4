//! Giving functions their bodies.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use truefold_ir::{self as ir, Body, Editor, GlobalData};

use super::Module;
use crate::error::ensure;
use crate::function::Edited;
use crate::{Function, GlobalId, GlobalRef, Properties, Result, Signature};

/// Defining functions. `build` starts in an empty entry block. If it fails or leaves the function invalid, the module stays
/// as it was.
impl Module {
    /// Defines a function that other modules can see. It may have been declared, even as `extern_weak` or `dllimport`.
    pub fn define(
        &mut self,
        name: &str,
        signature: Signature,
        build: impl FnOnce(&mut Function<'_>) -> Result<()>,
    ) -> Result<()> {
        let is_new = self.inner.ctx.find_global(name).is_none();
        let function = self.find_or_declare(name, &signature)?;
        let mut data = self.inner.ctx.global(function).clone();
        // Only a declaration may say these.
        data.linkage = ir::Linkage::External;
        data.dll_storage.take_if(|storage| *storage == ir::DllStorage::Import);
        data.metadata.retain(|&(kind, _)| kind != ir::MdKind::DBG);
        self.define_as(function, data, build).inspect_err(|_| self.discard(is_new.then_some(function).as_slice()))
    }

    /// Defines a function that has been declared. `properties` take the place of those of the declaration.
    ///
    /// ```
    /// use truefold::{Convention, Linkage, Module, Properties, Signature, Type};
    ///
    /// let (mut module, mut properties) = (Module::new(), Properties::default());
    /// module.declare("helper", Signature::new(Type::Void, [Type::PTR]))?;
    /// (properties.linkage, properties.convention) = (Linkage::Internal, Convention::FAST);
    /// properties.attributes.param(0).push("noalias".into());
    /// module.define_with("helper", properties, |f| f.ret_void())?;
    /// assert!(module.to_string().contains("define internal fastcc void @helper(ptr noalias %0)"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn define_with(
        &mut self,
        function: impl GlobalRef,
        properties: Properties,
        build: impl FnOnce(&mut Function<'_>) -> Result<()>,
    ) -> Result<()> {
        let function = self.context().lower_global(function)?;
        self.define_as(function, self.with_properties(function, &properties)?, build)
    }

    /// Defines functions that have been declared, on all cores. `build` gets the position of each in `functions`.
    /// The result is the error of the first that fails, and then none is defined.
    ///
    /// ```
    /// use truefold::{GlobalKind, Module, Properties, Signature, Type};
    ///
    /// let (mut module, kind) = (Module::new(), GlobalKind::Function(Signature::new(Type::I32, [])));
    /// let declare = |number| Ok((module.add_declaration(&format!("f{number}"), &kind, 0)?, Properties::default()));
    /// let functions = (0..100).map(declare).collect::<truefold::Result<Vec<_>>>()?;
    /// module.define_all(&functions, |number, f| f.ret(f.int(Type::I32, number as i128)?))?;
    /// assert!(module.to_string().contains("@f42() {\nentry:\n  ret i32 42"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn define_all(
        &mut self,
        functions: &[(GlobalId, Properties)],
        build: impl Fn(usize, &mut Function<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut declarations = Vec::new();
        let begun = functions.iter().try_for_each(|(function, properties)| {
            let function = self.context().lower_global(*function)?;
            declarations.push((function, self.begin(function, self.with_properties(function, properties)?)?));
            Ok(())
        });
        let fill = |(position, &(function, _))| self.fill(function, |f| build(position, f));
        let to_fill = if begun.is_ok() { &declarations[..] } else { &[] };
        let (bodies, edits): (Vec<_>, Vec<_>) = to_fill.par_iter().enumerate().map(fill).unzip();
        let (outcomes, strings): (Vec<_>, Vec<_>) = edits.into_iter().map(|it| (it.outcome, it.strings)).unzip();
        if let Err(error) = begun.and_then(|()| outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))) {
            declarations.into_iter().for_each(|(function, data)| *self.inner.ctx.global_mut(function) = data);
            self.discard(&strings.concat());
            return Err(error);
        }
        bodies.iter().zip(&strings).for_each(|(body, strings)| self.list_used(body, strings));
        let module = self.rework();
        let places: FxHashMap<_, _> = module.globals.iter().copied().zip(0usize..).collect();
        module.bodies.extend(bodies);
        module.bodies.sort_by_cached_key(|body| places[&body.function()]);
        Ok(())
    }

    fn define_as(
        &mut self,
        function: ir::Global,
        data: GlobalData,
        build: impl FnOnce(&mut Function<'_>) -> Result<()>,
    ) -> Result<()> {
        let declaration = self.begin(function, data)?;
        let (body, Edited { outcome, strings }) = self.fill(function, build);
        if let Err(error) = outcome {
            *self.inner.ctx.global_mut(function) = declaration;
            self.discard(&strings);
            return Err(error);
        }
        self.listing.list_definition(&mut self.inner, function);
        self.list_used(&body, &strings);
        self.change().bodies.push(body);
        Ok(())
    }

    /// Describes a declared function as defined, and returns how it was described.
    fn begin(&mut self, function: ir::Global, mut data: GlobalData) -> Result<GlobalData> {
        let name = self.name_of(function);
        let ir::GlobalKind::Function(own) = &mut data.kind else {
            return Err(crate::error::invalid!("@{name} is no function"));
        };
        ensure!(!std::mem::replace(&mut own.defined, true), "@{name} is defined already");
        ensure!(data.linkage != ir::Linkage::ExternWeak, "a definition cannot be 'extern_weak'");
        self.redescribe(function, data)
    }

    fn fill(&self, function: ir::Global, build: impl FnOnce(&mut Function<'_>) -> Result<()>) -> (Body, Edited) {
        let ctx = &self.inner.ctx;
        let mut body = Body::new(function, ctx.signature(ctx.global(function).ty).params());
        let edited = Function::lend(self.id, &mut Editor::new(ctx, &mut body), |f| {
            let entry = f.add_block("entry")?;
            f.position_at_end(entry);
            build(f)
        });
        (body, edited)
    }

    /// Lists the strings that were made for a body, and the intrinsics that it calls.
    fn list_used(&mut self, body: &Body, strings: &[ir::Global]) {
        strings.iter().for_each(|&string| self.list(string));
        for call in body.all_insts() {
            body.callee(&self.inner.ctx, call).into_iter().for_each(|callee| self.list(callee));
        }
    }
}
