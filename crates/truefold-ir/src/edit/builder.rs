//! Creating instructions, and folding those whose operands are constants.

use smallvec::SmallVec;

use crate::{
    Access, Align, Alloca, AtomicOp, AtomicOrdering, AttrKind, AttrList, Block, Call, Comparison, Const, Context,
    Detail, Editor, Flags, Global, Inst, Intrinsic, Md, Opcode, Operation, Place, Position, Predicate, SyncScope, Type,
    Value, fold,
};

/// Where a new instruction's fast-math flags come from. There is no ambient state: each call says.
#[derive(Clone, Copy, Debug)]
pub enum FastMath {
    /// Those of an existing instruction.
    Of(Inst),
    /// These.
    Explicit(Flags),
}

impl From<Inst> for FastMath {
    fn from(inst: Inst) -> Self {
        Self::Of(inst)
    }
}

impl From<Flags> for FastMath {
    fn from(flags: Flags) -> Self {
        Self::Explicit(flags)
    }
}

/// Creates instructions one after another, all with one debug location.
///
/// A method that may fold returns a [`Value`], which need not be an instruction.
pub struct Builder<'e, 'a> {
    /// The editor that it works through.
    pub editor: &'e mut Editor<'a>,
    /// Where the next instruction goes.
    pub position: Position,
    /// The debug location that new instructions get.
    pub location: Option<Md>,
    name: &'static str,
}

impl<'a> Editor<'a> {
    /// A builder that inserts before an instruction, with that one's debug location.
    pub fn before(&mut self, inst: Inst) -> Builder<'_, 'a> {
        self.builder(Position::Before(inst), self.location(inst))
    }

    /// A builder that inserts after an instruction, with that one's debug location.
    pub fn after(&mut self, inst: Inst) -> Builder<'_, 'a> {
        self.builder(Position::After(inst), self.location(inst))
    }

    /// A builder that inserts at any place.
    pub fn builder(&mut self, position: Position, location: Option<Md>) -> Builder<'_, 'a> {
        Builder { editor: self, position, location, name: "" }
    }
}

macro_rules! integer_operators {
    ($($name:ident => $opcode:ident,)*) => {$(
        #[doc = concat!("`", stringify!($name), "`, with no flags.")]
        pub fn $name(&mut self, left: impl Into<Value>, right: impl Into<Value>) -> Value {
            self.binary(Opcode::$opcode, Flags::NONE, left, right)
        }
    )*};
}

macro_rules! float_operators {
    ($($name:ident => $opcode:ident,)*) => {$(
        #[doc = concat!("`", stringify!($name), "`.")]
        pub fn $name(&mut self, fast: impl Into<FastMath>, left: impl Into<Value>, right: impl Into<Value>) -> Value {
            self.binary(Opcode::$opcode, self.fast_math(fast), left, right)
        }
    )*};
}

macro_rules! casts {
    ($($name:ident => $opcode:ident,)*) => {$(
        #[doc = concat!("`", stringify!($name), "`, with no flags; the value itself if it has the type already.")]
        pub fn $name(&mut self, value: impl Into<Value>, to: Type) -> Value {
            self.cast(Opcode::$opcode, Flags::NONE, value, to)
        }
    )*};
}

impl<'a> Builder<'_, 'a> {
    /// The shared part of the module.
    #[inline]
    pub fn ctx(&self) -> &'a Context {
        self.editor.ctx
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: impl Into<Value>) -> Type {
        self.editor.ty(value)
    }

    /// Names the next instruction, unless it folds.
    pub fn named(&mut self, name: &'static str) -> &mut Self {
        self.name = name;
        self
    }

    fn fast_math(&self, source: impl Into<FastMath>) -> Flags {
        Flags::FAST
            & match source.into() {
                FastMath::Of(inst) => self.editor.flags(inst),
                FastMath::Explicit(flags) => flags,
            }
    }

    /// Creates an instruction without trying to fold it. Flags that it cannot carry are left out.
    pub fn insert(&mut self, mut op: Operation, operands: &[Value]) -> Inst {
        if !op.flags.is_empty() {
            op.flags &= op.allowed_flags(self.ctx());
        }
        let inst = self.editor.insert(self.position, op, operands);
        self.editor.set_location(inst, self.location);
        if !self.name.is_empty() {
            self.editor.set_name(inst, std::mem::take(&mut self.name));
        }
        if let Position::After(_) | Position::Start(_) = self.position {
            self.position = Position::After(inst);
        }
        inst
    }

    /// Folds an operation on constants, or else creates it.
    pub fn build(&mut self, op: Operation, operands: &[Value]) -> Value {
        if op.opcode.is_pure()
            && let Some(constants) = operands.iter().map(|v| v.as_const()).collect::<Option<SmallVec<[Const; 4]>>>()
            && let Some(folded) = fold::operation(self.ctx(), &op, &constants)
        {
            self.name = "";
            return folded.into();
        }
        self.insert(op, operands).into()
    }

    /// Any operator with two operands.
    pub fn binary(&mut self, opcode: Opcode, flags: Flags, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        let operands = [left.into(), right.into()];
        self.build(Operation::new(opcode, self.ty(operands[0])).with_flags(flags), &operands)
    }

    integer_operators! {
        add => Add, sub => Sub, mul => Mul, udiv => UDiv, sdiv => SDiv, urem => URem, srem => SRem,
        shl => Shl, lshr => LShr, ashr => AShr, and => And, or => Or, xor => Xor,
    }

    float_operators! { fadd => FAdd, fsub => FSub, fmul => FMul, fdiv => FDiv, }

    /// `xor value, -1`
    pub fn not(&mut self, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.xor(value, self.ctx().small_int(self.ty(value), -1))
    }

    /// `sub 0, value`
    pub fn neg(&mut self, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.sub(self.ctx().zero(self.ty(value)), value)
    }

    /// `fneg`
    pub fn fneg(&mut self, fast: impl Into<FastMath>, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.build(Operation::new(Opcode::FNeg, self.ty(value)).with_flags(self.fast_math(fast)), &[value])
    }

    /// Any conversion; the value itself if it has the type already.
    pub fn cast(&mut self, opcode: Opcode, flags: Flags, value: impl Into<Value>, to: Type) -> Value {
        let value = value.into();
        if self.ty(value) == to {
            self.name = "";
            return value;
        }
        self.build(Operation::new(opcode, to).with_flags(flags), &[value])
    }

    casts! {
        trunc => Trunc, zext => ZExt, sext => SExt, fptoui => FPToUI, fptosi => FPToSI, uitofp => UIToFP,
        sitofp => SIToFP, ptrtoint => PtrToInt, inttoptr => IntToPtr, bitcast => BitCast,
        addrspacecast => AddrSpaceCast,
    }

    /// Extends or truncates an integer, whichever gives the type.
    pub fn resize(&mut self, value: impl Into<Value>, to: Type, signed: bool) -> Value {
        let value = value.into();
        let narrows = self.ctx().lane_width(to) < self.ctx().lane_width(self.ty(value));
        let extension = if signed { Opcode::SExt } else { Opcode::ZExt };
        self.cast(if narrows { Opcode::Trunc } else { extension }, Flags::NONE, value, to)
    }

    /// `icmp` or `fcmp`, whichever has the predicate.
    pub fn compare(&mut self, predicate: Predicate, flags: Flags, left: Value, right: Value) -> Value {
        let opcode = if predicate.is_int() { Opcode::ICmp } else { Opcode::FCmp };
        let ty = self.ctx().with_scalar_type(self.ty(left), Type::I1);
        self.build(Operation { opcode, flags, ty, detail: Detail::Compare(predicate) }, &[left, right])
    }

    /// `icmp`
    pub fn icmp(&mut self, how: impl Into<Comparison>, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        let how = how.into();
        self.compare(how.predicate, Flags::SAMESIGN.when(how.samesign), left.into(), right.into())
    }

    /// `fcmp`
    pub fn fcmp(
        &mut self,
        fast: impl Into<FastMath>,
        predicate: Predicate,
        left: impl Into<Value>,
        right: impl Into<Value>,
    ) -> Value {
        self.compare(predicate, self.fast_math(fast), left.into(), right.into())
    }

    /// `select`, with no flags.
    pub fn select(&mut self, condition: impl Into<Value>, yes: impl Into<Value>, no: impl Into<Value>) -> Value {
        self.fast_select(Flags::NONE, condition, yes, no)
    }

    /// `select`, with fast-math flags if its type takes them.
    pub fn fast_select(
        &mut self,
        fast: impl Into<FastMath>,
        condition: impl Into<Value>,
        yes: impl Into<Value>,
        no: impl Into<Value>,
    ) -> Value {
        let operands = [condition.into(), yes.into(), no.into()];
        self.build(Operation::new(Opcode::Select, self.ty(operands[1])).with_flags(self.fast_math(fast)), &operands)
    }

    /// `freeze`
    pub fn freeze(&mut self, value: impl Into<Value>) -> Value {
        let value = value.into();
        self.build(Operation::new(Opcode::Freeze, self.ty(value)), &[value])
    }

    /// `getelementptr`
    pub fn gep(&mut self, flags: Flags, source: Type, base: impl Into<Value>, indices: &[Value]) -> Value {
        let operands: SmallVec<[Value; 4]> = std::iter::once(base.into()).chain(indices.iter().copied()).collect();
        let pointer = self.ty(operands[0]);
        let shape = operands.iter().map(|&operand| self.ty(operand)).find(|ty| ty.is_vector()).unwrap_or(pointer);
        let ty = self.ctx().with_scalar_type(shape, self.ctx().scalar_type(pointer));
        self.build(Operation { opcode: Opcode::GetElementPtr, flags, ty, detail: Detail::Gep(source) }, &operands)
    }

    /// `extractelement`
    pub fn extract_element(&mut self, vector: impl Into<Value>, lane: impl Into<Value>) -> Value {
        let operands = [vector.into(), lane.into()];
        self.build(Operation::new(Opcode::ExtractElement, self.ctx().scalar_type(self.ty(operands[0]))), &operands)
    }

    /// `insertelement`
    pub fn insert_element(&mut self, vector: impl Into<Value>, new: impl Into<Value>, lane: impl Into<Value>) -> Value {
        let operands = [vector.into(), new.into(), lane.into()];
        self.build(Operation::new(Opcode::InsertElement, self.ty(operands[0])), &operands)
    }

    /// `shufflevector` of fixed vectors. A lane of the mask that is `None` is poison.
    pub fn shuffle(&mut self, first: impl Into<Value>, second: impl Into<Value>, mask: &[Option<u32>]) -> Value {
        let ctx = self.ctx();
        let lane = |&lane: &Option<u32>| lane.map_or(ctx.poison(Type::I32), |n| ctx.small_int(Type::I32, n.into()));
        let mask_type = ctx.vector_type(Type::I32, mask.len() as u32);
        let mask = ctx.aggregate(mask_type, &mask.iter().map(lane).collect::<SmallVec<[Const; 16]>>());
        let operands = [first.into(), second.into(), mask.into()];
        let ty = ctx.with_scalar_type(mask_type, ctx.scalar_type(self.ty(operands[0])));
        self.build(Operation::new(Opcode::ShuffleVector, ty), &operands)
    }

    /// `extractvalue`
    ///
    /// # Panics
    /// If the path leaves the aggregate.
    pub fn extract_value(&mut self, aggregate: impl Into<Value>, path: &[u32]) -> Value {
        let (ctx, aggregate) = (self.ctx(), aggregate.into());
        let ty = path.iter().try_fold(self.ty(aggregate), |ty, &index| ctx.member_type(ty, index.into()));
        let op = Operation::new(Opcode::ExtractValue, ty.expect("the path names a member"));
        self.build(op.with_detail(Detail::Indices(ctx.intern_indices(path))), &[aggregate])
    }

    /// `insertvalue`
    pub fn insert_value(&mut self, aggregate: impl Into<Value>, member: impl Into<Value>, path: &[u32]) -> Value {
        let operands = [aggregate.into(), member.into()];
        let op = Operation::new(Opcode::InsertValue, self.ty(operands[0]));
        self.build(op.with_detail(Detail::Indices(self.ctx().intern_indices(path))), &operands)
    }

    /// `phi`. [`Editor::add_incoming`] adds more arms.
    pub fn phi(&mut self, ty: Type, arms: &[(Value, Block)]) -> Inst {
        let operands: SmallVec<[Value; 8]> = arms.iter().flat_map(|&(value, from)| [value, from.into()]).collect();
        self.insert(Operation::new(Opcode::Phi, ty), &operands)
    }

    /// `alloca` of one element.
    pub fn alloca(&mut self, allocated: Type, align: Align, address_space: u32) -> Inst {
        let detail = Detail::Alloca(Alloca { allocated, align, inalloca: false, swifterror: false });
        let one = self.ctx().small_int(Type::I32, 1);
        self.insert(Operation::new(Opcode::Alloca, Type::ptr(address_space)).with_detail(detail), &[one.into()])
    }

    /// `load`
    pub fn load(&mut self, ty: Type, address: impl Into<Value>, access: Access) -> Inst {
        self.insert(Operation::new(Opcode::Load, ty).with_detail(Detail::Access(access)), &[address.into()])
    }

    /// `store`
    pub fn store(&mut self, value: impl Into<Value>, address: impl Into<Value>, access: Access) -> Inst {
        let op = Operation::new(Opcode::Store, Type::VOID).with_detail(Detail::Access(access));
        self.insert(op, &[value.into(), address.into()])
    }

    /// `fence`
    pub fn fence(&mut self, ordering: AtomicOrdering, scope: SyncScope) -> Inst {
        let access = Access { ordering, scope, ..Access::plain(Align::ONE) };
        self.insert(Operation::new(Opcode::Fence, Type::VOID).with_detail(Detail::Access(access)), &[])
    }

    /// `atomicrmw`
    pub fn atomic_rmw(&mut self, op: AtomicOp, address: Value, value: Value, access: Access) -> Inst {
        let op = Operation::new(Opcode::AtomicRmw, self.ty(value)).with_detail(Detail::AtomicRmw(op, access));
        self.insert(op, &[address, value])
    }

    /// A strong `cmpxchg` with the operands `[address, expected, new]`.
    pub fn cmpxchg(&mut self, operands: [Value; 3], access: Access, failure: AtomicOrdering) -> Inst {
        let op = Operation::new(Opcode::CmpXchg, self.ctx().struct_type(&[self.ty(operands[1]), Type::I1], false));
        self.insert(op.with_detail(Detail::CmpXchg { access, failure, weak: false }), &operands)
    }

    /// A call of a function, with its own signature and convention.
    pub fn call(&mut self, fast: impl Into<FastMath>, function: Global, args: &[Value]) -> Inst {
        let data = self.ctx().global(function);
        let conv = data.function().map(|function| function.conv).unwrap_or_default();
        let call = Call { conv, attrs: self.call_attrs(AttrList::default()), ..Call::new(data.ty, args.len()) };
        self.call_with(fast, call, self.ctx().global_address(function), args)
    }

    /// Some attributes, with those that any call here needs: in a `strictfp` function it is `strictfp` too.
    pub fn call_attrs(&self, attrs: AttrList) -> AttrList {
        let is_strict = self.editor.policy().is_strict_float();
        if is_strict { self.ctx().with_attr(attrs, Place::Function, AttrKind::StrictFp) } else { attrs }
    }

    /// Any call. `rest` holds its arguments and then the operands of its bundles.
    pub fn call_with(
        &mut self,
        fast: impl Into<FastMath>,
        call: Call,
        callee: impl Into<Value>,
        rest: &[Value],
    ) -> Inst {
        let operands: SmallVec<[Value; 8]> = std::iter::once(callee.into()).chain(rest.iter().copied()).collect();
        let op = Operation::new(Opcode::Call, self.ctx().signature(call.signature).result());
        self.insert(op.with_flags(self.fast_math(fast)).with_detail(Detail::Call(call)), &operands)
    }

    /// A call of an intrinsic, which is declared if need be. `overloads` are the types in its name.
    pub fn intrinsic(&mut self, fast: impl Into<FastMath>, id: Intrinsic, overloads: &[Type], args: &[Value]) -> Inst {
        self.call(fast, self.ctx().declare_intrinsic(id, overloads), args)
    }

    /// An unconditional `br`.
    pub fn jump(&mut self, target: Block) -> Inst {
        self.insert(Operation::new(Opcode::Br, Type::VOID), &[target.into()])
    }

    /// A conditional `br`.
    pub fn branch(&mut self, condition: impl Into<Value>, yes: Block, no: Block) -> Inst {
        self.insert(Operation::new(Opcode::Br, Type::VOID), &[condition.into(), yes.into(), no.into()])
    }

    /// `ret`
    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.insert(Operation::new(Opcode::Ret, Type::VOID), value.as_slice())
    }

    /// `unreachable`
    pub fn unreachable(&mut self) -> Inst {
        self.insert(Operation::new(Opcode::Unreachable, Type::VOID), &[])
    }
}
