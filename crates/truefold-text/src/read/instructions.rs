//! Instructions, other than calls.

use smallvec::SmallVec;
use truefold_ir::{
    Access, Align, Alloca, AtomicOp, AtomicOrdering, Detail, Flags, Opcode, Operation, Predicate, SyncScope, TailKind,
    Type,
};

use super::body::BodyParser;

use super::parser::{Result, ensure, fault};
use super::typing::Operand;

/// The type and the detail of an operation.
pub(super) type Shape = (Type, Detail);

const NOTHING: Shape = (Type::VOID, Detail::None);

impl BodyParser<'_, '_> {
    /// Parses an instruction from its opcode on, and leaves its operands in `self.operands`.
    #[inline]
    pub fn instruction(&mut self) -> Result<Operation> {
        use Opcode::*;
        let at = self.p.here();
        let (opcode, tail) = match self.opcode() {
            Some(opcode) => (opcode, TailKind::None),
            None => {
                let tail = self.p.expect_keyword(TailKind::from_keyword, "an instruction")?;
                self.p.expect_word("call")?;
                (Call, tail)
            }
        };
        let flags = if opcode.allowed_flags().is_empty() { Flags::NONE } else { self.p.flags(opcode) };
        let plain = |ty| (ty, Detail::None);
        let (ty, detail) = match opcode {
            Load => self.load()?,
            Store => self.store()?,
            GetElementPtr => self.gep()?,
            Call | Invoke | CallBr => self.call(opcode, tail)?,
            ICmp | FCmp => self.compare(opcode)?,
            Phi => plain(self.phi()?),
            Br => self.branch().map(|()| NOTHING)?,
            Ret => self.ret().map(|()| NOTHING)?,
            Switch => self.switch().map(|()| NOTHING)?,
            IndirectBr => self.indirect_branch().map(|()| NOTHING)?,
            Unreachable => NOTHING,
            Resume => self.operand().map(|_| NOTHING)?,
            Alloca => self.alloca()?,
            Fence => self.fence(at)?,
            CmpXchg => self.cmpxchg(at)?,
            AtomicRmw => self.atomicrmw(at)?,
            ExtractValue | InsertValue => self.aggregate_access(opcode)?,
            FNeg | Freeze => plain(self.typed_operands::<1>(opcode)?),
            ExtractElement => plain(self.typed_operands::<2>(opcode)?),
            Select | InsertElement | ShuffleVector => plain(self.typed_operands::<3>(opcode)?),
            VaArg => plain(self.va_arg()?),
            _ if opcode.is_binary() => plain(self.pair().and_then(|mut pair| self.p.plain_type(opcode, &mut pair))?),
            _ if opcode.is_cast() => plain(self.operand().and_then(|from| self.p.cast_target(opcode, from))?),
            _ => self.exception_handling(opcode)?,
        };
        let op = Operation { opcode, flags, ty, detail };
        let suits = flags.is_empty() || op.allowed_flags(self.p.ctx).contains(flags);
        ensure(suits, at, "fast-math flags need a floating-point result")?;
        Ok(op)
    }

    /// Tries first the likeliest opcode for the first letter.
    #[inline]
    fn opcode(&mut self) -> Option<Opcode> {
        let opcode = match self.p.first() {
            b'b' => self.p.eat_word("br").then_some(Opcode::Br),
            b'c' => self.p.eat_word("call").then_some(Opcode::Call),
            b'g' => self.p.eat_word("getelementptr").then_some(Opcode::GetElementPtr),
            b'i' => self.p.eat_word("icmp").then_some(Opcode::ICmp),
            b'l' => self.p.eat_word("load").then_some(Opcode::Load),
            b'p' => self.p.eat_word("phi").then_some(Opcode::Phi),
            b's' => self.p.eat_word("store").then_some(Opcode::Store),
            _ => None,
        };
        opcode.or_else(|| self.p.keyword(Opcode::from_keyword))
    }

    /// Takes a comma, unless attachments follow it.
    #[inline]
    fn more(&mut self) -> bool {
        if !self.p.at(b',') {
            return false;
        }
        let mut ahead = self.p.lexer;
        ahead.move_to(ahead.at + 1);
        if ahead.first != b'!' {
            self.p.lexer = ahead;
        }
        ahead.first != b'!'
    }

    #[inline]
    fn next_operand(&mut self) -> Result<Operand> {
        self.p.expect(b',')?;
        self.operand()
    }

    /// `TYPE a, b`
    #[inline]
    fn pair(&mut self) -> Result<[Operand; 2]> {
        let first = self.operand()?;
        self.p.expect(b',')?;
        Ok([first, self.push_value(first.ty)?])
    }

    fn typed_operands<const N: usize>(&mut self, opcode: Opcode) -> Result<Type> {
        let mut operands = [self.operand()?; N];
        for operand in &mut operands[1..] {
            *operand = self.next_operand()?;
        }
        let ty = self.p.plain_type(opcode, &mut operands)?;
        self.operands[N - 1] = operands[N - 1].value;
        Ok(ty)
    }

    fn compare(&mut self, opcode: Opcode) -> Result<Shape> {
        let is_int = opcode == Opcode::ICmp;
        let predicates = if is_int { &Predicate::INT[..] } else { &Predicate::FLOAT };
        let predicate = self.p.one_of(predicates, Predicate::keyword).ok_or_else(|| self.p.expected("a predicate"))?;
        let [first, _] = self.pair()?;
        let lane = self.p.ctx.scalar_type(first.ty);
        let (suits, wanted) = match is_int {
            true => (lane.is_int() || lane.is_ptr(), "an integer or a pointer"),
            false => (lane.is_float(), "a floating-point number"),
        };
        self.p.require(suits, first.ty, wanted, first.at)?;
        Ok((self.p.ctx.with_scalar_type(first.ty, Type::I1), Detail::Compare(predicate)))
    }

    fn value_type(&mut self) -> Result<Type> {
        let (at, ty) = (self.p.here(), self.p.ty()?);
        self.p.require(!ty.is_function(), ty, "the type of a value", at).map(|()| ty)
    }

    fn va_arg(&mut self) -> Result<Type> {
        self.operand()?;
        self.p.expect(b',')?;
        self.value_type()
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.value_type()?;
        let mut more = self.p.at(b'[');
        while more {
            self.p.expect(b'[')?;
            self.push_value(ty)?;
            self.p.expect(b',')?;
            self.push_value(Type::LABEL)?;
            self.p.expect(b']')?;
            more = self.more();
        }
        Ok(ty)
    }

    fn gep(&mut self) -> Result<Shape> {
        let source = self.p.ty()?;
        let mut operands = SmallVec::<[Operand; 4]>::new();
        operands.push(self.next_operand()?);
        while self.more() {
            operands.push(self.operand()?);
        }
        Ok((self.p.gep_type(source, &operands)?, Detail::Gep(source)))
    }

    fn aggregate_access(&mut self, opcode: Opcode) -> Result<Shape> {
        let (ctx, whole) = (self.p.ctx, self.operand()?);
        let inserted = (opcode == Opcode::InsertValue).then(|| self.next_operand()).transpose()?;
        let (mut ty, mut path) = (whole.ty, SmallVec::<[u32; 4]>::new());
        self.p.expect(b',')?;
        while path.is_empty() || self.more() {
            let (at, index) = (self.p.here(), self.p.u32()?);
            let is_inside = ty.is_aggregate() && ctx.member_count(ty) > Some(index.into());
            let member = ctx.member_type(ty, index.into()).filter(|_| is_inside);
            ty = member.ok_or_else(|| fault(at, format_args!("no such member in {}", self.p.show(ty))))?;
            path.push(index);
        }
        if let Some(inserted) = inserted {
            self.p.same_type(inserted.ty, ty, inserted.at)?;
            ty = whole.ty;
        }
        Ok((ty, Detail::Indices(ctx.intern_indices(&path))))
    }

    fn ret(&mut self) -> Result<()> {
        let (at, ty) = (self.p.here(), self.p.result_type()?);
        self.p.same_type(ty, self.p.ctx.signature(self.signature).result(), at)?;
        if ty == Type::VOID { Ok(()) } else { self.push_value(ty).map(drop) }
    }

    fn next_target(&mut self) -> Result<()> {
        self.p.expect(b',')?;
        self.target()
    }

    fn branch(&mut self) -> Result<()> {
        if self.p.lexer.is_word("label") {
            return self.target();
        }
        let condition = self.operand()?;
        self.p.same_type(condition.ty, Type::I1, condition.at)?;
        self.next_target()?;
        self.next_target()
    }

    fn switch(&mut self) -> Result<()> {
        let value = self.operand()?;
        self.p.require(value.ty.is_int(), value.ty, "an integer", value.at)?;
        self.next_target()?;
        self.p.expect(b'[')?;
        let mut seen = rustc_hash::FxHashSet::default();
        while !self.p.eat(b']') {
            let case = self.operand()?;
            self.p.same_type(case.ty, value.ty, case.at)?;
            ensure(self.p.ctx.as_int(case.value).is_some(), case.at, "a case must be a constant integer")?;
            ensure(seen.insert(case.value), case.at, "this case is given twice")?;
            self.next_target()?;
        }
        Ok(())
    }

    fn indirect_branch(&mut self) -> Result<()> {
        self.pointer()?;
        self.p.expect(b',')?;
        self.p.expect(b'[')?;
        self.list(b']', Self::target)
    }

    #[inline]
    fn pointer(&mut self) -> Result<()> {
        let address = self.operand()?;
        self.p.require(address.ty.is_ptr(), address.ty, "a pointer", address.at)
    }

    fn alloca(&mut self) -> Result<Shape> {
        let (inalloca, swifterror) = (self.p.eat_word("inalloca"), self.p.eat_word("swifterror"));
        let (ctx, at, allocated) = (self.p.ctx, self.p.here(), self.p.ty()?);
        self.p.require(ctx.is_sized(allocated), allocated, "a type with a size", at)?;
        let mut more = self.more();
        if more && !matches!(self.p.word(), b"align" | b"addrspace") {
            let count = self.operand()?;
            self.p.require(count.ty.is_int(), count.ty, "an integer", count.at)?;
            more = self.more();
        } else {
            self.operands.push(self.p.small_int(Type::I32, 1).into());
        }
        let align = (more && self.p.eat_word("align")).then(|| self.p.alignment()).transpose()?;
        let mut space = 0;
        if more && (align.is_none() || self.more()) {
            space = self.p.address_space()?.ok_or_else(|| self.p.expected("'addrspace' or an attachment"))?;
        }
        let align = align.unwrap_or_else(|| ctx.preferred_align(allocated));
        Ok((Type::ptr(space), Detail::Alloca(Alloca { allocated, align, inalloca, swifterror })))
    }

    fn ordering(&mut self) -> Result<AtomicOrdering> {
        self.p.expect_keyword(AtomicOrdering::from_keyword, "an atomic ordering")
    }

    fn scope_and_ordering(&mut self) -> Result<(SyncScope, AtomicOrdering)> {
        let scope = self.p.eat_word("syncscope").then(|| self.p.parenthesized(|p| p.symbol())).transpose()?;
        Ok((scope.filter(|&name| !self.p.ctx.bytes(name).is_empty()), self.ordering()?))
    }

    #[inline]
    fn stated_alignment(&mut self) -> Result<Option<Align>> {
        let mut align = None;
        if let Some((bytes, end)) = self.p.lexer.number_after(self.p.here(), ", align ")
            && let usual @ Some(_) = Align::from_bytes(bytes.into())
        {
            self.p.lexer.move_to(end);
            align = usual;
        }
        while self.more() {
            self.p.expect_word("align")?;
            align = Some(self.p.alignment()?);
        }
        Ok(align)
    }

    /// What follows the address of a load or a store.
    #[inline]
    fn access(&mut self, (atomic, volatile): (bool, bool), ty: Type, at: usize) -> Result<Access> {
        self.pointer()?;
        let (scope, ordering) = if atomic { self.scope_and_ordering()? } else { Default::default() };
        let align = match self.stated_alignment()? {
            Some(align) => align,
            None if atomic => return Err(fault(at, "an atomic access must state its alignment")),
            None if self.p.ctx.is_sized(ty) => self.p.ctx.abi_align(ty),
            None => return Err(self.p.wrong_type(ty, "a type with a size", at)),
        };
        Ok(Access { align, volatile, ordering, scope })
    }

    fn load(&mut self) -> Result<Shape> {
        let marks = (self.p.eat_word("atomic"), self.p.eat_word("volatile"));
        let (at, ty) = (self.p.here(), self.value_type()?);
        self.p.expect(b',')?;
        let access = self.access(marks, ty, at)?;
        let releases = matches!(access.ordering, AtomicOrdering::Release | AtomicOrdering::AcqRel);
        ensure(!releases, at, "a load cannot release").map(|()| (ty, Detail::Access(access)))
    }

    fn store(&mut self) -> Result<Shape> {
        let marks = (self.p.eat_word("atomic"), self.p.eat_word("volatile"));
        let value = self.operand()?;
        self.p.expect(b',')?;
        let access = self.access(marks, value.ty, value.at)?;
        let acquires = matches!(access.ordering, AtomicOrdering::Acquire | AtomicOrdering::AcqRel);
        ensure(!acquires, value.at, "a store cannot acquire").map(|()| (Type::VOID, Detail::Access(access)))
    }

    fn fence(&mut self, at: usize) -> Result<Shape> {
        let (scope, ordering) = self.scope_and_ordering()?;
        ensure(ordering > AtomicOrdering::Monotonic, at, "a fence must acquire or release")?;
        Ok((Type::VOID, Detail::Access(Access { ordering, scope, ..Access::plain(Align::ONE) })))
    }

    /// The stated alignment of an atomic operation on this value, or else its size.
    fn atomic_alignment(&mut self, value: Operand) -> Result<Align> {
        let ctx = self.p.ctx;
        let natural = || Align::from_bytes(ctx.store_size(value.ty)?);
        let align = self.stated_alignment()?.or_else(natural);
        align.ok_or_else(|| self.p.wrong_type(value.ty, "a type whose size is a power of two", value.at))
    }

    fn cmpxchg(&mut self, at: usize) -> Result<Shape> {
        use AtomicOrdering::*;
        let (weak, volatile) = (self.p.eat_word("weak"), self.p.eat_word("volatile"));
        self.pointer()?;
        let (expected, new) = (self.next_operand()?, self.next_operand()?);
        self.p.same_type(new.ty, expected.ty, new.at)?;
        let ((scope, ordering), failure) = (self.scope_and_ordering()?, self.ordering()?);
        ensure(ordering != Unordered && failure != Unordered, at, "a cmpxchg cannot be unordered")?;
        ensure(!matches!(failure, Release | AcqRel), at, "a cmpxchg that fails cannot release")?;
        let access = Access { align: self.atomic_alignment(new)?, volatile, ordering, scope };
        Ok((self.p.ctx.struct_type(&[new.ty, Type::I1], false), Detail::CmpXchg { access, failure, weak }))
    }

    fn atomicrmw(&mut self, at: usize) -> Result<Shape> {
        let volatile = self.p.eat_word("volatile");
        let op = self.p.expect_keyword(AtomicOp::from_keyword, "an atomic operation")?;
        self.pointer()?;
        let value @ Operand { ty, .. } = self.next_operand()?;
        let (suits, wanted) = match op {
            AtomicOp::Xchg => (ty.is_int() || ty.is_float() || ty.is_ptr(), "a number or a pointer"),
            _ if op.is_float() => (self.p.ctx.scalar_type(ty).is_float(), "a floating-point number"),
            _ => (ty.is_int(), "an integer"),
        };
        self.p.require(suits && !self.p.ctx.is_scalable(ty), ty, wanted, value.at)?;
        let (scope, ordering) = self.scope_and_ordering()?;
        ensure(ordering != AtomicOrdering::Unordered, at, "an atomicrmw cannot be unordered")?;
        Ok((ty, Detail::AtomicRmw(op, Access { align: self.atomic_alignment(value)?, volatile, ordering, scope })))
    }

    /// `unwind to caller` or `unwind label %block`. Returns whether it is a block.
    fn unwind_target(&mut self) -> Result<bool> {
        self.p.expect_word("unwind")?;
        if self.p.eat_word("to") { self.p.expect_word("caller").map(|()| false) } else { self.target().map(|()| true) }
    }

    fn landing_pad(&mut self) -> Result<Shape> {
        let (ty, cleanup) = (self.p.ty()?, self.p.eat_word("cleanup"));
        while let word @ (b"catch" | b"filter") = self.p.word() {
            let at = self.p.next().start;
            let clause = self.p.typed_constant()?;
            let is_array = self.p.ctx.const_type(clause).is_array();
            ensure(is_array == (word == b"filter"), at, "a filter must be an array, and a catch must not")?;
            self.operands.push(clause.into());
        }
        Ok((ty, Detail::LandingPad { cleanup }))
    }

    fn exception_handling(&mut self, opcode: Opcode) -> Result<Shape> {
        if opcode == Opcode::LandingPad {
            return self.landing_pad();
        }
        self.p.expect_word(if opcode.is_pad() { "within" } else { "from" })?;
        self.push_value(Type::TOKEN)?;
        if opcode == Opcode::CleanupRet {
            return self.unwind_target().map(|_| NOTHING);
        } else if opcode == Opcode::CatchRet {
            self.p.expect_word("to")?;
            return self.target().map(|()| NOTHING);
        }
        self.p.expect(b'[')?;
        if opcode != Opcode::CatchSwitch {
            self.list(b']', |this| this.p.ty().and_then(|ty| this.argument(ty)))?;
            return Ok((Type::TOKEN, Detail::None));
        }
        ensure(!self.p.at(b']'), self.p.here(), "a catchswitch needs a handler")?;
        self.list(b']', Self::target)?;
        let has_unwind_target = self.unwind_target()?;
        self.operands[1..].rotate_right(has_unwind_target.into());
        Ok((Type::TOKEN, Detail::CatchSwitch { has_unwind_target }))
    }
}
