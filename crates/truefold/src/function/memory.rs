//! Creating instructions on memory, aggregates and vectors.

use truefold_ir::{self as ir, Detail, Operation, Position};

use super::{Function, Value};
use crate::error::{ensure, invalid};
use crate::{Access, AtomicOp, AtomicOrdering, ConstantKind, Flags, Opcode, Result, Type};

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
        let (ctx, allocated) = (self.ctx(), self.context.lower_sized(&ty)?);
        let alloca =
            ir::Alloca { allocated, align: ctx.preferred_align(allocated), inalloca: false, swifterror: false };
        let op = Operation::new(ir::Opcode::Alloca, ir::Type::ptr(ctx.layout().alloca_space));
        self.build(op.with_detail(Detail::Alloca(alloca)), &[self.int(Type::I32, 1)?])
    }

    /// `alloca` of one value, at the start of the entry block, where passes look for it. The position stays as it is.
    pub fn entry_alloca(&mut self, ty: Type) -> Result<Value<'f>> {
        let (ctx, allocated) = (self.ctx(), self.context.lower_sized(&ty)?);
        let (entry, body) = (self.body().entry(), self.body());
        let last = self.last_alloca.filter(|&last| body.parent(last) == Some(entry));
        let mut builder = self.edit().builder(last.map_or(Position::Start(entry), Position::After), None);
        let alloca = builder.alloca(allocated, ctx.preferred_align(allocated), ctx.layout().alloca_space);
        self.last_alloca = Some(alloca);
        Ok(Value::new(alloca))
    }

    /// `load`
    pub fn load(&mut self, ty: Type, address: Value<'f>) -> Result<Value<'f>> {
        let ty = self.context.lower_sized(&ty)?;
        self.build(Operation::new(ir::Opcode::Load, ty).with_detail(self.access(ty)), &[address])
    }

    /// `store`
    pub fn store(&mut self, value: Value<'f>, address: Value<'f>) -> Result<()> {
        let access = self.access(self.type_of(value.0));
        self.build(Operation::new(ir::Opcode::Store, ir::Type::VOID).with_detail(access), &[value, address]).map(drop)
    }

    /// `getelementptr` into memory that holds `source`.
    pub fn gep(&mut self, flags: Flags, source: Type, base: Value<'f>, indices: &[Value<'f>]) -> Result<Value<'f>> {
        let (ctx, operands) = (self.ctx(), [&[base], indices].concat());
        let pointer = self.type_of(base.0);
        ensure!(ctx.scalar_type(pointer).is_ptr(), "expected a pointer, found {}", self.ty(base));
        let shape = operands.iter().map(|operand| self.type_of(operand.0)).find(|ty| ty.is_vector());
        let ty = ctx.with_scalar_type(shape.unwrap_or(pointer), ctx.scalar_type(pointer));
        let detail = Detail::Gep(self.context.lower_sized(&source)?);
        self.build(Operation::new(ir::Opcode::GetElementPtr, ty).with_flags(flags.0).with_detail(detail), &operands)
    }

    /// The address of one field of the structure at `base`.
    pub fn field_address(&mut self, structure: Type, base: Value<'f>, field: u32) -> Result<Value<'f>> {
        let indices = [self.int(Type::I32, 0)?, self.int(Type::I32, field.into())?];
        self.gep(Flags::INBOUNDS | Flags::NUW, structure, base, &indices)
    }

    /// `extractvalue`: one member of a structure or an array.
    pub fn extract_value(&mut self, aggregate: Value<'f>, index: u32) -> Result<Value<'f>> {
        let ty = self.ctx().member_type(self.type_of(aggregate.0), index.into());
        let ty = ty.ok_or_else(|| invalid!("{} has no member {index}", self.ty(aggregate)))?;
        self.build(Operation::new(ir::Opcode::ExtractValue, ty).with_detail(self.path(index)), &[aggregate])
    }

    /// `insertvalue`: a structure or an array with one member changed.
    pub fn insert_value(&mut self, aggregate: Value<'f>, member: Value<'f>, index: u32) -> Result<Value<'f>> {
        let op = Operation::new(ir::Opcode::InsertValue, self.type_of(aggregate.0));
        self.build(op.with_detail(self.path(index)), &[aggregate, member])
    }

    /// `extractelement`: one lane of a vector.
    pub fn extract_element(&mut self, vector: Value<'f>, lane: Value<'f>) -> Result<Value<'f>> {
        let ty = self.ctx().scalar_type(self.type_of(vector.0));
        self.build(Operation::new(ir::Opcode::ExtractElement, ty), &[vector, lane])
    }

    /// `insertelement`: a vector with one lane changed.
    pub fn insert_element(&mut self, vector: Value<'f>, new: Value<'f>, lane: Value<'f>) -> Result<Value<'f>> {
        self.build(Operation::new(ir::Opcode::InsertElement, self.type_of(vector.0)), &[vector, new, lane])
    }

    /// `shufflevector`: lanes of two vectors, which are numbered on from the first to the second. `None` gives poison.
    pub fn shuffle(&mut self, first: Value<'f>, second: Value<'f>, mask: &[Option<u32>]) -> Result<Value<'f>> {
        let (context, lanes) = (self.context, u32::try_from(mask.len()).unwrap_or(0));
        let Type::Vector(_, lane) = self.ty(first) else { return Err(invalid!("{} is no vector", self.ty(first))) };
        let index = |lane: &Option<u32>| match *lane {
            Some(lane) => context.int(Type::I32, lane.into()),
            None => context.constant(ConstantKind::Poison(Type::I32)),
        };
        let mask =
            ConstantKind::Aggregate(Type::vector(lanes, Type::I32), mask.iter().map(index).collect::<Result<_>>()?);
        let (mask, ty) = (self.constant(context.constant(mask)?)?, context.lower(&Type::Vector(lanes, lane))?);
        self.build(Operation::new(ir::Opcode::ShuffleVector, ty), &[first, second, mask])
    }

    fn access(&self, ty: ir::Type) -> Detail {
        Detail::Access(ir::Access::plain(self.ctx().abi_align(ty)))
    }

    fn path(&self, index: u32) -> Detail {
        Detail::Indices(self.ctx().intern_indices(&[index]))
    }
}

/// Atomic and volatile accesses, and those with an alignment of their own.
///
/// ```
/// use truefold::{Access, AtomicOp, AtomicOrdering, Module, Signature, Type};
///
/// let mut module = Module::new();
/// module.define("next", Signature::new(Type::I64, [Type::PTR]), |f| {
///     let access = Access::atomic(8, AtomicOrdering::Monotonic);
///     let old = f.atomic_rmw(AtomicOp::Add, f.arg(0)?, f.int(Type::I64, 1)?, access)?;
///     f.fence(AtomicOrdering::Acquire)?;
///     f.ret(old)
/// })?;
/// assert!(module.to_string().contains("atomicrmw add ptr %0, i64 1 monotonic, align 8"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// `load`
    pub fn load_with(&mut self, ty: Type, address: Value<'f>, access: Access) -> Result<Value<'f>> {
        self.accessing(Opcode::Load, ty, crate::Detail::Access(access), &[address])
    }

    /// `store`
    pub fn store_with(&mut self, value: Value<'f>, address: Value<'f>, access: Access) -> Result<()> {
        self.accessing(Opcode::Store, Type::Void, crate::Detail::Access(access), &[value, address]).map(drop)
    }

    /// `atomicrmw`, which gives the old value.
    pub fn atomic_rmw(
        &mut self,
        op: AtomicOp,
        address: Value<'f>,
        value: Value<'f>,
        access: Access,
    ) -> Result<Value<'f>> {
        self.accessing(Opcode::AtomicRmw, self.ty(value), crate::Detail::AtomicRmw(op, access), &[address, value])
    }

    /// A strong `cmpxchg`, which gives the old value and whether it was the expected one, as a structure.
    pub fn cmpxchg(
        &mut self,
        address: Value<'f>,
        expected: Value<'f>,
        new: Value<'f>,
        access: Access,
        failure: AtomicOrdering,
    ) -> Result<Value<'f>> {
        let (ty, detail) =
            (Type::Struct(vec![self.ty(new), Type::I1]), crate::Detail::CmpXchg { access, failure, is_weak: false });
        self.accessing(Opcode::CmpXchg, ty, detail, &[address, expected, new])
    }

    /// `fence`
    pub fn fence(&mut self, ordering: AtomicOrdering) -> Result<()> {
        self.accessing(Opcode::Fence, Type::Void, crate::Detail::Access(Access::atomic(1, ordering)), &[]).map(drop)
    }

    fn accessing(
        &mut self,
        opcode: Opcode,
        ty: Type,
        detail: crate::Detail,
        operands: &[Value<'f>],
    ) -> Result<Value<'f>> {
        self.insert(&crate::Operation::new(opcode, ty, detail), operands, &[]).map(Value::from)
    }
}
