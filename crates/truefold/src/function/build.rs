//! Creating instructions. Each is checked before it is folded or inserted.

use truefold_ir::{self as ir, Access, Detail, Intrinsic, Operation, Position};

use super::{Block, Function, Inst, Value};
use crate::error::{ensure, invalid};
use crate::{Flags, Opcode, Predicate, Result, Signature, Type, types};

/// Computing. New instructions go to the function's position, one after another.
///
/// An operation on constants is folded, so what comes back is a [`Value`], which need not be an instruction.
///
/// ```
/// use truefold::{Flags, Module, Opcode, Predicate, Signature, Type};
///
/// let mut module = Module::new();
/// module.define("distance", Signature::new(Type::I64, [Type::I32; 2]), |f| {
///     let difference = f.binary_with(Opcode::Sub, Flags::NSW, f.arg(0)?, f.arg(1)?)?;
///     let zero = f.zero(Type::I32)?;
///     let is_negative = f.compare(Predicate::Slt, difference, zero)?;
///     let negated = f.binary(Opcode::Sub, zero, difference)?;
///     let distance = f.select(is_negative, negated, difference)?;
///     let wide = f.cast(Opcode::ZExt, distance, Type::I64)?;
///     f.ret(wide)
/// })?;
/// module.optimize("instcombine")?;
/// assert!(module.to_string().contains("@llvm.abs.i32"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// Puts the position before an instruction. New instructions get its debug location.
    pub fn position_before(&mut self, inst: Inst<'f>) -> Result<()> {
        self.position = Some((Position::Before(self.live(inst)?), self.editor.location(inst.0)));
        Ok(())
    }

    /// Puts the position at the end of a block that has no terminator yet. New instructions get the debug location of
    /// its last one, or else the location that was in use.
    pub fn position_at_end(&mut self, block: Block<'f>) {
        let last = self.editor.last_item(block.0).and_then(|last| self.editor.location(last));
        self.position = Some((Position::End(block.0), last.or(self.position.and_then(|(_, location)| location))));
    }

    /// `fneg` or `freeze`.
    pub fn unary(&mut self, opcode: Opcode, value: Value<'f>) -> Result<Value<'f>> {
        ensure!(matches!(opcode, Opcode::FNeg | Opcode::Freeze), "'{opcode}' is no unary operator");
        self.build(Operation::new(opcode.lower(), self.editor.ty(value.0)), &[value])
    }

    /// An integer or floating-point operator, such as `add`, with no flags.
    pub fn binary(&mut self, opcode: Opcode, left: Value<'f>, right: Value<'f>) -> Result<Value<'f>> {
        self.binary_with(opcode, Flags::NONE, left, right)
    }

    /// The same, with flags.
    pub fn binary_with(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        ensure!(opcode.lower().is_binary(), "'{opcode}' is no binary operator");
        self.build(Operation::new(opcode.lower(), self.editor.ty(left.0)).with_flags(flags.0), &[left, right])
    }

    /// A conversion, such as `zext`.
    pub fn cast(&mut self, opcode: Opcode, value: Value<'f>, to: Type) -> Result<Value<'f>> {
        ensure!(opcode.lower().is_cast(), "'{opcode}' is no conversion");
        self.build(Operation::new(opcode.lower(), self.types.lower_sized(&to)?), &[value])
    }

    /// `icmp` or `fcmp`, whichever has the predicate.
    pub fn compare(&mut self, predicate: Predicate, left: Value<'f>, right: Value<'f>) -> Result<Value<'f>> {
        let opcode = if predicate.lower().is_int() { ir::Opcode::ICmp } else { ir::Opcode::FCmp };
        let ty = self.editor.ctx.with_scalar_type(self.editor.ty(left.0), ir::Type::I1);
        self.build(Operation::new(opcode, ty).with_detail(Detail::Compare(predicate.lower())), &[left, right])
    }

    /// `select`
    pub fn select(&mut self, condition: Value<'f>, yes: Value<'f>, no: Value<'f>) -> Result<Value<'f>> {
        self.build(Operation::new(ir::Opcode::Select, self.editor.ty(yes.0)), &[condition, yes, no])
    }
}

/// Memory, aggregates and vectors. An access has the alignment that the data layout gives its type.
///
/// ```
/// use truefold::{Flags, Module, Signature, Type};
///
/// let (mut module, pair) = (Module::new(), Type::Struct(vec![Type::I8, Type::I32]));
/// module.define("f", Signature::new(Type::I32, [Type::I32]), |f| {
///     let (zero, one) = (f.int(Type::I32, 0)?, f.int(Type::I32, 1)?);
///     let lanes = f.insert_element(f.zero(Type::vector(2, Type::I32))?, f.arg(0)?, one)?;
///     let lane = f.extract_element(lanes, one)?;
///     let whole = f.insert_value(f.poison(pair.clone())?, lane, 1)?;
///     let member = f.extract_value(whole, 1)?;
///     let slot = f.alloca(pair.clone())?;
///     let field = f.gep(Flags::INBOUNDS, pair, slot, &[zero, one])?;
///     f.store(member, field)?;
///     let loaded = f.load(Type::I32, field)?;
///     f.ret(loaded)
/// })?;
/// module.optimize("sroa,instcombine")?;
/// assert!(module.to_string().contains("entry:\n  ret i32 %0\n"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// `alloca` of one value.
    pub fn alloca(&mut self, ty: Type) -> Result<Value<'f>> {
        let (ctx, allocated) = (self.editor.ctx, self.types.lower_sized(&ty)?);
        let alloca =
            ir::Alloca { allocated, align: ctx.preferred_align(allocated), inalloca: false, swifterror: false };
        let op = Operation::new(ir::Opcode::Alloca, ir::Type::ptr(ctx.layout().alloca_space));
        self.build(op.with_detail(Detail::Alloca(alloca)), &[self.int(Type::I32, 1)?])
    }

    /// `load`
    pub fn load(&mut self, ty: Type, address: Value<'f>) -> Result<Value<'f>> {
        let ty = self.types.lower_sized(&ty)?;
        self.build(Operation::new(ir::Opcode::Load, ty).with_detail(self.access(ty)), &[address])
    }

    /// `store`
    pub fn store(&mut self, value: Value<'f>, address: Value<'f>) -> Result<()> {
        let access = self.access(self.editor.ty(value.0));
        self.build(Operation::new(ir::Opcode::Store, ir::Type::VOID).with_detail(access), &[value, address]).map(drop)
    }

    /// `getelementptr` into memory that holds `source`.
    pub fn gep(&mut self, flags: Flags, source: Type, base: Value<'f>, indices: &[Value<'f>]) -> Result<Value<'f>> {
        let (ctx, operands) = (self.editor.ctx, [&[base], indices].concat());
        let pointer = self.editor.ty(base.0);
        ensure!(ctx.scalar_type(pointer).is_ptr(), "expected a pointer, found {}", self.ty(base));
        let shape = operands.iter().map(|operand| self.editor.ty(operand.0)).find(|ty| ty.is_vector());
        let ty = ctx.with_scalar_type(shape.unwrap_or(pointer), ctx.scalar_type(pointer));
        let detail = Detail::Gep(self.types.lower_sized(&source)?);
        self.build(Operation::new(ir::Opcode::GetElementPtr, ty).with_flags(flags.0).with_detail(detail), &operands)
    }

    /// `extractvalue`: one member of a structure or an array.
    pub fn extract_value(&mut self, aggregate: Value<'f>, index: u32) -> Result<Value<'f>> {
        let ty = self.editor.ctx.member_type(self.editor.ty(aggregate.0), index.into());
        let ty = ty.ok_or_else(|| invalid!("{} has no member {index}", self.ty(aggregate)))?;
        self.build(Operation::new(ir::Opcode::ExtractValue, ty).with_detail(self.path(index)), &[aggregate])
    }

    /// `insertvalue`: a structure or an array with one member changed.
    pub fn insert_value(&mut self, aggregate: Value<'f>, member: Value<'f>, index: u32) -> Result<Value<'f>> {
        let op = Operation::new(ir::Opcode::InsertValue, self.editor.ty(aggregate.0));
        self.build(op.with_detail(self.path(index)), &[aggregate, member])
    }

    /// `extractelement`: one lane of a vector.
    pub fn extract_element(&mut self, vector: Value<'f>, lane: Value<'f>) -> Result<Value<'f>> {
        let ty = self.editor.ctx.scalar_type(self.editor.ty(vector.0));
        self.build(Operation::new(ir::Opcode::ExtractElement, ty), &[vector, lane])
    }

    /// `insertelement`: a vector with one lane changed.
    pub fn insert_element(&mut self, vector: Value<'f>, new: Value<'f>, lane: Value<'f>) -> Result<Value<'f>> {
        self.build(Operation::new(ir::Opcode::InsertElement, self.editor.ty(vector.0)), &[vector, new, lane])
    }

    fn access(&self, ty: ir::Type) -> Detail {
        Detail::Access(Access::plain(self.editor.ctx.abi_align(ty)))
    }

    fn path(&self, index: u32) -> Detail {
        Detail::Indices(self.editor.ctx.intern_indices(&[index]))
    }
}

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
        let callee = self.find_global(name)?;
        let data = self.editor.ctx.global(callee);
        ensure!(data.function().is_some(), "@{name} is no function");
        let args = self.arguments(data.ty, args)?;
        let call = self.builder()?.call(ir::Flags::NONE, callee, &args);
        let declared = self.editor.call_attrs(self.editor.ctx, call)[1];
        self.editor.set_call_attrs(call, passing_attrs(self.editor.ctx, declared));
        Ok(Value::new(call))
    }

    /// Calls the function at an address, by the C convention.
    pub fn call_indirect(&mut self, address: Value<'f>, signature: Signature, args: &[Value<'f>]) -> Result<Value<'f>> {
        let address = self.typed(address, ir::Type::ptr(self.editor.ctx.layout().program_space))?;
        ensure!(self.editor.ctx.as_global(address).is_none(), "`call` calls a global, by its name");
        let signature = self.types.lower_signature(&signature)?;
        let (call, args) = (ir::Call::new(signature, args.len()), self.arguments(signature, args)?);
        Ok(Value::new(self.builder()?.call_with(ir::Flags::NONE, call, address, &args)))
    }

    /// Calls an intrinsic, which is declared if need be. Its name, such as `llvm.umax`, needs no suffix for types.
    pub fn intrinsic(&mut self, name: &str, result: Type, args: &[Value<'f>]) -> Result<Value<'f>> {
        let id = Intrinsic::from_name(name).ok_or_else(|| invalid!("there is no intrinsic {name}"))?;
        let (ctx, returned) = (self.editor.ctx, self.types.lower(&result)?);
        let given: Vec<_> = args.iter().map(|arg| self.editor.ty(arg.0)).collect();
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

    fn arguments(&self, signature: ir::Type, args: &[Value<'f>]) -> Result<Vec<ir::Value>> {
        let signature = self.editor.ctx.signature(signature);
        let (params, given) = (signature.params(), args.len());
        let is_enough = given == params.len() || given > params.len() && signature.is_variadic();
        ensure!(is_enough, "the callee takes ({}), but the call has {given} arguments", self.list(params));
        let check = |(position, &arg)| params.get(position).map_or_else(|| self.usable(arg), |&ty| self.typed(arg, ty));
        args.iter().enumerate().map(check).collect()
    }
}

impl<'f> Function<'f> {
    /// A builder at the position, if an instruction can go there.
    pub(super) fn builder(&mut self) -> Result<ir::Builder<'_, 'f>> {
        let (position, location) =
            self.position.ok_or_else(|| invalid!("`position_before` must say where to build"))?;
        match position {
            Position::Before(next) => {
                ensure!(!self.editor.is_erased(next), "the position is before an erased instruction")
            }
            Position::End(block) => ensure!(self.editor.terminator(block).is_none(), "the block has ended already"),
            Position::After(_) | Position::Start(_) => {}
        }
        Ok(self.editor.builder(position, location))
    }

    fn build(&mut self, op: Operation, operands: &[Value<'f>]) -> Result<Value<'f>> {
        let operands = operands.iter().map(|&operand| self.usable(operand)).collect::<Result<Vec<_>>>()?;
        self.check_operation(&op, &operands)?;
        self.check_flags(&op, Flags(op.flags))?;
        Ok(Value::new(self.builder()?.build(op, &operands)))
    }

    pub(super) fn check_operation(&self, op: &Operation, operands: &[ir::Value]) -> Result<()> {
        let types: Vec<_> = operands.iter().map(|&operand| self.editor.ty(operand)).collect();
        ir::verify_operation(self.editor.ctx, op, &types, |position| operands[position]).map_err(|fault| {
            invalid!("'{}' of ({}) to {}: {}", op.opcode, self.list(&types), self.types.lift(op.ty), fault.cause())
        })
    }

    pub(super) fn check_flags(&self, op: &Operation, flags: Flags) -> Result<()> {
        ensure!(op.allowed_flags(self.editor.ctx).contains(flags.0), "this '{}' cannot be '{flags}'", op.opcode);
        Ok(())
    }

    fn list(&self, types: &[ir::Type]) -> String {
        types::list(types.iter().map(|&ty| self.types.lift(ty)))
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
