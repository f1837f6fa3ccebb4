//! Creating calls, and the handling of exceptions.

use truefold_ir::{self as ir, Intrinsic};

use super::{Block, Function, Value};
use crate::error::{ensure, invalid};
use crate::{Call, Convention, Detail, Opcode, Operation, Result, Signature, Type};

/// Calls. The value of one that returns `void` cannot be an operand.
///
/// ```
/// use truefold::{Module, Signature, Type};
///
/// let (mut module, signature) = (Module::new(), Signature::new(Type::I32, [Type::PTR, Type::I32]));
/// module.define("f", signature.clone(), |f| {
///     let bits = f.intrinsic("llvm.ctpop", Type::I32, &[f.arg(1)?])?;
///     let again = f.call("f", &[f.arg(0)?, bits])?;
///     let result = f.call_indirect(f.arg(0)?, signature, &[f.arg(0)?, again])?;
///     f.ret(result)
/// })?;
/// assert!(module.to_string().contains("declare i32 @llvm.ctpop.i32(i32)"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// Calls a function that the module declares or defines, by its convention and with its `byval`, `zeroext` and
    /// other attributes that say how values are passed.
    pub fn call(&mut self, name: &str, args: &[Value<'f>]) -> Result<Value<'f>> {
        let callee = self.context.lower_global(name)?;
        let data = self.ctx().global(callee);
        ensure!(data.function().is_some(), "@{name} is no function");
        let args = self.arguments(data.ty, args)?;
        let call = self.builder()?.call(ir::Flags::NONE, callee, &args);
        let passing = passing_attrs(self.ctx(), self.body().call_attrs(self.ctx(), call)[1]);
        self.edit().set_call_attrs(call, passing);
        Ok(Value::new(call))
    }

    /// Calls the function at an address, by the C convention.
    pub fn call_indirect(&mut self, address: Value<'f>, signature: Signature, args: &[Value<'f>]) -> Result<Value<'f>> {
        let address = self.typed(address, ir::Type::ptr(self.ctx().layout().program_space))?;
        ensure!(self.ctx().as_global(address).is_none(), "`call` calls a global, by its name");
        let signature = self.context.lower_signature(&signature)?;
        let (call, args) = (ir::Call::new(signature, args.len()), self.arguments(signature, args)?);
        Ok(Value::new(self.builder()?.call_with(ir::Flags::NONE, call, address, &args)))
    }

    /// Calls an intrinsic, which is declared if need be. Its name, such as `llvm.umax`, needs no suffix for types.
    pub fn intrinsic(&mut self, name: &str, result: Type, args: &[Value<'f>]) -> Result<Value<'f>> {
        let id = Intrinsic::from_name(name).ok_or_else(|| invalid!("there is no intrinsic {name}"))?;
        let (ctx, returned) = (self.ctx(), self.context.lower(&result)?);
        let given: Vec<_> = args.iter().map(|arg| self.type_of(arg.0)).collect();
        let typed = id.infer_overloads(ctx, returned, &given).and_then(|it| Some((id.function_type(ctx, &it)?, it)));
        let (signature, overloads) = typed
            .filter(|&(signature, _)| ctx.signature(signature).result() == returned)
            .ok_or_else(|| invalid!("{name} cannot give {result} for ({})", self.list(&given)))?;
        let args = self.arguments(signature, args)?;
        let attributes = id.attributes(ctx, signature);
        for (position, &arg) in args.iter().enumerate() {
            let is_number = ctx.as_int(arg).is_some() || ctx.as_float(arg).is_some();
            let is_immediate = ctx.param_attrs(attributes, position).has(ir::AttrKind::ImmArg);
            ensure!(is_number || !is_immediate, "argument {position} of {name} must be a constant number");
        }
        Ok(Value::new(self.builder()?.intrinsic(ir::Flags::NONE, id, &overloads, &args)))
    }

    pub(super) fn arguments(&self, signature: ir::Type, args: &[Value<'f>]) -> Result<Vec<ir::Value>> {
        let signature = self.ctx().signature(signature);
        let (params, given) = (signature.params(), args.len());
        let is_enough = given == params.len() || given > params.len() && signature.is_variadic();
        ensure!(is_enough, "the callee takes ({}), but the call has {given} arguments", self.list(params));
        let check = |(position, &arg)| params.get(position).map_or_else(|| self.usable(arg), |&ty| self.typed(arg, ty));
        args.iter().enumerate().map(check).collect()
    }
}

/// Exceptions. The function needs a [`personality`](crate::Properties::personality). [`Function::insert`] makes funclets.
///
/// ```
/// use truefold::{Module, Properties, Signature, Type};
///
/// let (mut module, nothing) = (Module::new(), Signature::new(Type::Void, []));
/// module.declare("__gxx_personality_v0", Signature::new(Type::I32, []).variadic())?;
/// ["work", "clean_up", "f"].into_iter().try_for_each(|name| module.declare(name, nothing.clone()))?;
/// let mut properties = Properties::default();
/// properties.personality = Some(module.context().address("__gxx_personality_v0")?);
/// module.define_with("f", properties, |f| {
///     let (done, thrown) = (f.add_block("done")?, f.add_block("thrown")?);
///     f.invoke("work", &[], done, thrown)?;
///     f.position_at_end(thrown);
///     let exception = f.landing_pad(Type::Struct(vec![Type::PTR, Type::I32]), true, &[])?;
///     f.call("clean_up", &[])?;
///     f.resume(exception)?;
///     f.position_at_end(done);
///     f.ret_void()
/// })?;
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// As [`Self::call`], but it ends the block: it goes on at `normal`, or at `unwind` if the callee throws.
    pub fn invoke(
        &mut self,
        name: &str,
        args: &[Value<'f>],
        normal: Block<'f>,
        unwind: Block<'f>,
    ) -> Result<Value<'f>> {
        let data = self.ctx().global(self.context.lower_global(name)?);
        let callee = data.function().ok_or_else(|| invalid!("@{name} is no function"))?;
        let call = Call {
            attributes: self.context.lift_attributes(passing_attrs(self.ctx(), callee.attrs)),
            convention: Convention(callee.conv),
            ..Call::new(self.context.lift_signature(data.ty))
        };
        let operation = Operation::new(Opcode::Invoke, call.signature.result.clone(), Detail::Call(call));
        self.insert(&operation, &[&[self.global(name)?], args].concat(), &[normal, unwind]).map(Value::from)
    }

    /// `landingpad`. A clause of array type is a `filter`, and any other a `catch`.
    pub fn landing_pad(&mut self, ty: Type, is_cleanup: bool, clauses: &[Value<'f>]) -> Result<Value<'f>> {
        self.insert(&Operation::new(Opcode::LandingPad, ty, Detail::LandingPad { is_cleanup }), clauses, &[])
            .map(Value::from)
    }

    /// `resume`
    pub fn resume(&mut self, exception: Value<'f>) -> Result<()> {
        self.insert(&Operation::new(Opcode::Resume, Type::Void, Detail::None), &[exception], &[]).map(drop)
    }
}

/// The attributes of a function that each call must repeat, since the two sides must agree on them.
fn passing_attrs(ctx: &ir::Context, declared: ir::AttrList) -> ir::AttrList {
    use ir::AttrKind::*;
    let values = ctx.attr_sets(declared).filter(|&(place, _)| place != ir::Place::Function);
    values.fold(ir::AttrList::default(), |list, (place, set)| {
        let is_in_memory = ctx.attrs(set).pointee_type().is_some();
        let is_passing = |attribute: &ir::Attribute| match attribute.kind() {
            Some(ZeroExt | SignExt | NoExt | InReg | Nest | SwiftSelf | SwiftAsync | SwiftError | AlignStack) => true,
            Some(ByVal | ByRef | StructRet | InAlloca | Preallocated) => true,
            kind => kind == Some(Align) && is_in_memory,
        };
        ctx.with_attr_set(list, place, ctx.filter_attr_set(set, is_passing))
    })
}
