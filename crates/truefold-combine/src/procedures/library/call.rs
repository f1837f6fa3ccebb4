//! One call that is being folded, and the pieces that its replacement is built from.

use smallvec::SmallVec;
use truefold_analysis::memory::null_is_valid;
use truefold_ir::{
    Access, Align, AttrKind, AttrList, Attribute, Builder, Call, Context, Detail, Flags, Global, Inst, Intrinsic,
    MdKind, Opcode, Place, Predicate, Type, Value,
};

use super::functions;
use crate::Combiner;

pub(super) struct LibraryCall<'c, 'e, 'a> {
    pub cx: &'c mut Combiner<'e, 'a>,
    pub ctx: &'a Context,
    pub inst: Inst,
    /// The type of the result.
    pub ty: Type,
    pub args: SmallVec<[Value; 4]>,
}

impl<'c, 'e, 'a> LibraryCall<'c, 'e, 'a> {
    pub fn new(cx: &'c mut Combiner<'e, 'a>, inst: Inst) -> Self {
        Self { ctx: cx.ctx, inst, ty: cx.ed.ty(inst), args: cx.ed.arguments(inst).into(), cx }
    }

    pub fn build(&mut self) -> Builder<'_, 'a> {
        self.cx.ed.before(self.inst)
    }

    /// A number of the result's type, or for 0 the null pointer.
    pub fn result(&self, number: i64) -> Value {
        if number == 0 { self.ctx.zero(self.ty) } else { self.ctx.small_int(self.ty, number) }.into()
    }

    pub fn size(&self, number: u64) -> Value {
        self.ctx.small_int(self.ctx.index_type(Type::ptr(0)), number as i64).into()
    }

    pub fn int(&self, number: i64) -> Value {
        self.ctx.small_int(functions::int_type(self.ctx), number).into()
    }

    pub fn byte(&self, byte: u8) -> Value {
        self.ctx.small_int(Type::I8, (byte as i8).into()).into()
    }

    /// An argument that is a constant.
    pub fn number_at(&self, position: usize) -> Option<u64> {
        self.ctx.as_int(self.args[position])?.to_u64()
    }

    pub fn is_used(&self) -> bool {
        self.cx.ed.is_used(self.inst)
    }

    /// Whether every use of the result is an `icmp` with a value, and with `equality` one for equality.
    pub fn is_only_compared_with(&self, other: Value, equality: bool) -> bool {
        let ed = &*self.cx.ed;
        ed.users(self.inst).all(|user| {
            ed.opcode(user) == Opcode::ICmp
                && ed.operands(user).contains(&other)
                && (!equality || ed.op(user).predicate().is_some_and(Predicate::is_equality))
        })
    }

    pub fn is_only_tested_for_zero(&self) -> bool {
        self.is_only_compared_with(self.result(0), true)
    }

    /// The least that an argument can be.
    pub fn least(&mut self, position: usize) -> u64 {
        self.cx.facts.known(self.cx.ed, self.args[position], self.inst).map_or(0, |known| known.umin() as u64)
    }

    pub fn attrs(&self) -> AttrList {
        self.cx.ed.op(self.inst).call().expect("it is a call").attrs
    }

    pub fn add_attribute(&mut self, position: usize, attribute: Attribute) {
        let attrs = self.ctx.with_attr(self.attrs(), Place::Param(position), attribute);
        self.cx.ed.set_call_attrs(self.inst, attrs);
    }

    /// States that the call is sure to access the first byte that some arguments point to.
    pub fn accesses(&mut self, positions: &[usize]) {
        for &position in positions {
            let allows_null = null_is_valid(self.cx.ed, Type::ptr(0));
            for kind in [AttrKind::NoUndef, AttrKind::NonNull].into_iter().take(if allows_null { 1 } else { 2 }) {
                if !self.cx.ed.param_has(self.ctx, self.inst, position, kind) {
                    self.add_attribute(position, Attribute::Flag(kind));
                }
            }
            if self.cx.ed.param_has(self.ctx, self.inst, position, AttrKind::NonNull) {
                self.reaches(position, 1);
            }
        }
    }

    /// States that an argument points to at least so many bytes.
    pub fn reaches(&mut self, position: usize, bytes: u64) {
        let (ctx, stated) = (self.ctx, self.ctx.param_attrs(self.attrs(), position));
        let not_null = !null_is_valid(self.cx.ed, Type::ptr(0)) || stated.has(AttrKind::NonNull);
        let bytes = bytes.max(if not_null { stated.dereferenceable_or_null() } else { 0 });
        if stated.dereferenceable() < bytes {
            let weaker = if not_null { AttrKind::DereferenceableOrNull } else { AttrKind::Dereferenceable };
            self.cx.ed.set_call_attrs(self.inst, ctx.without_attrs(self.attrs(), Place::Param(position), weaker));
            self.add_attribute(position, Attribute::Int(AttrKind::Dereferenceable, bytes));
        }
    }

    /// States that the call accesses as many bytes of some arguments as another argument says.
    pub fn accesses_all(&mut self, positions: &[usize], count: usize) {
        let least = self.least(count);
        if least > 0 {
            self.accesses(positions);
            positions.iter().for_each(|&position| self.reaches(position, least));
        }
    }

    /// Whether a library function may be called, directly or by way of its intrinsic.
    pub fn may_call(&self, name: &str) -> bool {
        self.cx.ed.policy().may_call_library(name)
    }

    /// A function that may be called instead.
    pub fn function(&self, name: &str) -> Option<Global> {
        functions::declare(self.cx.ed, name, self.ty)
    }

    /// Makes a new call a tail call if this one is.
    pub fn in_its_place(&mut self, new: Inst) -> Value {
        let (op, tail) = (*self.cx.ed.op(new), self.cx.ed.op(self.inst).call().expect("it is a call").tail);
        if let Some(&call) = op.call().filter(|_| tail == truefold_ir::TailKind::Tail) {
            self.cx.ed.set_op(new, op.with_detail(Detail::Call(Call { tail, ..call })));
        }
        let remarks = self.ctx.attachment(self.cx.ed.attachments(self.inst), MdKind::ANNOTATION);
        self.cx
            .ed
            .set_attachments(new, self.ctx.with_attachment(self.cx.ed.attachments(new), MdKind::ANNOTATION, remarks));
        new.into()
    }

    pub fn call(&mut self, function: Global, args: &[Value]) -> Value {
        let like = self.inst;
        let new = self.build().call(like, function, args);
        self.in_its_place(new)
    }

    pub fn call_named(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        Some(self.call(self.function(name)?, args))
    }

    pub fn intrinsic(&mut self, id: Intrinsic, overloads: &[Type], args: &[Value]) -> Value {
        let like = self.inst;
        let new = self.build().intrinsic(like, id, overloads, args);
        self.in_its_place(new)
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub fn bulk(&mut self, id: Intrinsic, to: Value, from: Value, count: Value) -> Value {
        let (ctx, fills) = (self.ctx, id == Intrinsic::MEMSET);
        let types = [to, from, count].map(|value| self.cx.ed.ty(value));
        let overloads = if fills { &[types[0], types[2]][..] } else { &types };
        let new = self.intrinsic(id, overloads, &[to, from, count, ctx.bool(false).into()]);
        let aligned = |list, position| ctx.with_attr(list, Place::Param(position), Attribute::Int(AttrKind::Align, 1));
        let attrs = (0..if fills { 1 } else { 2 }).fold(AttrList::default(), aligned);
        self.cx.ed.set_call_attrs(new.as_inst().expect("it is a call"), attrs);
        new
    }

    pub fn copy_bytes(&mut self, to: Value, from: Value, count: u64) -> Value {
        self.bulk(Intrinsic::MEMCPY, to, from, self.size(count))
    }

    pub fn advanced(&mut self, pointer: Value, bytes: Value) -> Value {
        self.build().gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, pointer, &[bytes])
    }

    pub fn advanced_by(&mut self, pointer: Value, bytes: usize) -> Value {
        if bytes == 0 { pointer } else { self.advanced(pointer, self.size(bytes as u64)) }
    }

    pub fn load_byte(&mut self, pointer: Value) -> Value {
        self.build().load(Type::I8, pointer, Access::plain(Align::ONE)).into()
    }

    pub fn store_byte(&mut self, byte: Value, pointer: Value) {
        self.build().store(byte, pointer, Access::plain(Align::ONE));
    }

    /// An argument that stands for a character, as a byte.
    pub fn character(&mut self, position: usize) -> Value {
        let character = self.args[position];
        self.build().resize(character, Type::I8, false)
    }
}
