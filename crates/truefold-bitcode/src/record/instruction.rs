//! The records of instructions and of debug records.

use truefold_ir::{
    Access, Align, Alloca, AtomicOp, AtomicOrdering, Call, CallingConv, Context, DebugRecord, Detail, Md, Opcode,
    Operation, RecordKind, TailKind, Type,
};

use super::codes::function::*;
use super::metadata::MetadataPort;
use super::numbers::address_space;
use super::operator::{self, CASTS, UNARY_OPERATORS, last_flags};
use super::port::{Plain, invalid};
use super::{Codes, Port};
use crate::error::{Result, ensure, error};

/// Comes before each operand of a bundle that is metadata.
pub const METADATA_MARKER: u64 = 1 << 31;

/// How a field numbers a value.
#[derive(Clone, Copy)]
pub enum Numbering {
    /// Backwards from the instruction's own number, wrapping at 32 bits.
    Relative,
    /// The same, with a sign.
    Signed,
    /// From the module's first value.
    Absolute,
}

/// What these records need besides a [`Port`]. Operands are named by their positions in the IR.
pub trait InstructionPort<'a>: MetadataPort<'a> {
    /// For a writer, the number of operands. For a reader, the number so far.
    fn operand_count(&self) -> usize;

    /// For a writer, the type of an operand.
    fn operand_type(&self, at: usize) -> Type;

    /// Passes an operand, and its type if it is defined later. Returns the type.
    fn typed(&mut self, at: usize) -> Result<Type>;

    /// Passes an operand whose type is known.
    fn value(&mut self, at: usize, ty: Type, numbering: Numbering) -> Result;

    fn block(&mut self, at: usize) -> Result;

    /// Passes a block that a call goes to, in their order. It stands so many places before the end of the operands.
    fn exit(&mut self, from_end: usize) -> Result;

    /// For a writer, the number of such blocks.
    fn exit_count(&self) -> usize;

    /// Passes an operand of a debug record as the number of metadata.
    fn wrapped(&mut self, at: usize) -> Result;

    /// The same for all the operands that are a debug record's location. Returns their count.
    fn locations(&mut self, list: &mut bool) -> Result<usize>;
}

use Numbering::*;

#[rustfmt::skip]
const ORDERINGS: Codes<AtomicOrdering> = Codes("atomic ordering", {
    use AtomicOrdering::*;
    &[(1, Unordered), (2, Monotonic), (3, Acquire), (4, Release), (5, AcqRel), (6, SeqCst)]
});

macro_rules! opcodes {
    ($($code:ident = $first:ident $(| $other:ident)*,)*) => {
        /// The opcode that a reader starts with. Some records then say which it is.
        #[inline]
        pub fn opcode(code: u32) -> Option<Opcode> {
            match code {
                $($code => Some(Opcode::$first),)*
                ATOMIC_LOAD => Some(Opcode::Load),
                ATOMIC_STORE => Some(Opcode::Store),
                _ => None,
            }
        }

        /// The code of an instruction's record.
        #[inline]
        pub fn code(op: &Operation) -> Option<u32> {
            let is_atomic = || op.access().is_some_and(|access| access.ordering != AtomicOrdering::NotAtomic);
            match op.opcode {
                Opcode::Load if is_atomic() => Some(ATOMIC_LOAD),
                Opcode::Store if is_atomic() => Some(ATOMIC_STORE),
                $(Opcode::$first $(| Opcode::$other)* => Some($code),)*
                Opcode::DebugRecord | Opcode::LocalMetadata | Opcode::Argument => None,
            }
        }
    };
}

opcodes! {
    BINARY = Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor | FAdd | FSub | FMul
        | FDiv | FRem,
    CAST = Trunc | ZExt | SExt | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt | PtrToInt | PtrToAddr | IntToPtr
        | BitCast | AddrSpaceCast,
    COMPARE = ICmp | FCmp, UNARY = FNeg, SELECT = Select, FREEZE = Freeze, GEP = GetElementPtr, PHI = Phi,
    EXTRACT_ELEMENT = ExtractElement, INSERT_ELEMENT = InsertElement, SHUFFLE = ShuffleVector,
    EXTRACT_VALUE = ExtractValue, INSERT_VALUE = InsertValue,
    ALLOCA = Alloca, LOAD = Load, STORE = Store, FENCE = Fence, CMPXCHG = CmpXchg, ATOMIC_RMW = AtomicRmw,
    VA_ARG = VaArg, CALL = Call, INVOKE = Invoke, CALL_BR = CallBr,
    RET = Ret, BR = Br, SWITCH = Switch, INDIRECT_BR = IndirectBr, UNREACHABLE = Unreachable,
    RESUME = Resume, LANDING_PAD = LandingPad, CLEANUP_PAD = CleanupPad, CATCH_PAD = CatchPad,
    CLEANUP_RET = CleanupRet, CATCH_RET = CatchRet, CATCH_SWITCH = CatchSwitch,
}

/// Passes an instruction. A reader starts with its [`opcode`] and the type `void`.
#[inline]
pub fn layout<'a, P: InstructionPort<'a>>(io: &mut P, code: u32, op: &mut Operation) -> Result {
    match code {
        BINARY => {
            op.ty = io.typed(0)?;
            io.value(1, op.ty, Relative)?;
            operator::binary(io, op)?;
            last_flags(io, op)
        }
        CAST => {
            io.typed(0)?;
            io.ty(&mut op.ty)?;
            io.coded(&mut op.opcode, &CASTS)?;
            last_flags(io, op)
        }
        COMPARE => {
            let compared = io.typed(0)?;
            io.value(1, compared, Relative)?;
            operator::predicate(io, op)?;
            infer(io, op, |ctx| Some(ctx.with_scalar_type(compared, Type::I1)))?;
            last_flags(io, op)
        }
        SELECT => {
            op.ty = io.typed(1)?;
            io.value(2, op.ty, Relative)?;
            io.typed(0)?;
            last_flags(io, op)
        }
        GEP => gep(io, op),
        PHI => phi(io, op),
        LOAD | ATOMIC_LOAD => {
            io.typed(0)?;
            io.ty(&mut op.ty)?;
            plain_access(io, op, code == ATOMIC_LOAD)
        }
        STORE | ATOMIC_STORE => {
            io.typed(1)?;
            io.typed(0)?;
            plain_access(io, op, code == ATOMIC_STORE)
        }
        BR if io.has(3, io.operand_count() == 3) => {
            io.block(1)?;
            io.block(2)?;
            io.value(0, Type::I1, Relative)
        }
        BR => io.block(0),
        RET if more(io, 0) => io.typed(0).map(drop),
        RET | UNREACHABLE => Ok(()),
        CALL | INVOKE | CALL_BR => call(io, code, op),
        _ => rarer(io, code, op),
    }
}

#[inline]
fn rarer<'a, P: InstructionPort<'a>>(io: &mut P, code: u32, op: &mut Operation) -> Result {
    match code {
        UNARY => {
            op.ty = io.typed(0)?;
            io.coded(&mut op.opcode, &UNARY_OPERATORS)?;
            last_flags(io, op)
        }
        FREEZE => io.typed(0).map(|ty| op.ty = ty),
        EXTRACT_ELEMENT => {
            let vector = io.typed(0)?;
            io.typed(1)?;
            infer(io, op, |ctx| Some(ctx.as_vector(vector)?.element))
        }
        INSERT_ELEMENT => {
            op.ty = io.typed(0)?;
            io.value(1, io.ctx().scalar_type(op.ty), Relative)?;
            io.typed(2).map(drop)
        }
        SHUFFLE => {
            let vector = io.typed(0)?;
            io.value(1, vector, Relative)?;
            let mask = io.typed(2)?;
            infer(io, op, |ctx| Some(ctx.with_scalar_type(mask, ctx.as_vector(vector)?.element)))
        }
        EXTRACT_VALUE | INSERT_VALUE => member(io, op),
        ALLOCA => alloca(io, op),
        FENCE | CMPXCHG | ATOMIC_RMW => atomic(io, code, op),
        VA_ARG => {
            stated(io, 0, Relative)?;
            io.ty(&mut op.ty)
        }
        SWITCH => {
            let ty = stated(io, 0, Relative)?;
            io.block(1)?;
            repeat(io, 2, 2, |io, at| io.value(at, ty, Absolute).and_then(|()| io.block(at + 1)))
        }
        INDIRECT_BR => stated(io, 0, Relative).and_then(|_| repeat(io, 1, 1, P::block)),
        _ => exception(io, code, op),
    }
}

/// Whether there is an operand at this position.
#[inline]
fn more<'a>(io: &impl InstructionPort<'a>, at: usize) -> bool {
    io.has(1, at < io.operand_count())
}

/// Passes the operands from `first` on, in groups of `size`, for as long as the record has a field for each.
#[inline]
fn repeat<'a, P: InstructionPort<'a>>(
    io: &mut P,
    mut at: usize,
    size: usize,
    mut each: impl FnMut(&mut P, usize) -> Result,
) -> Result {
    while io.has(size, at < io.operand_count()) {
        each(io, at)?;
        at += size;
    }
    Ok(())
}

/// Passes the type of an operand, and then the operand.
fn stated<'a>(io: &mut impl InstructionPort<'a>, at: usize, numbering: Numbering) -> Result<Type> {
    let mut ty = io.operand_type(at);
    io.ty(&mut ty)?;
    io.value(at, ty, numbering)?;
    Ok(ty)
}

/// Has a reader work out the type of a result, which the record leaves out.
#[inline]
fn infer<'a, P: Port<'a>>(io: &P, op: &mut Operation, ty: impl FnOnce(&Context) -> Option<Type>) -> Result {
    if P::READS {
        let opcode = op.opcode;
        op.ty = ty(io.ctx()).ok_or_else(|| error!("the operands of `{opcode}` do not suit it"))?;
    }
    Ok(())
}

#[inline]
fn gep<'a>(io: &mut impl InstructionPort<'a>, op: &mut Operation) -> Result {
    operator::flags(io, op)?;
    operator::indexed_type(io, op)?;
    let base = io.typed(0)?;
    let mut shape = base;
    repeat(io, 1, 1, |io, at| io.typed(at).map(|index| shape = if shape.is_vector() { shape } else { index }))?;
    infer(io, op, |ctx| Some(ctx.with_scalar_type(shape, ctx.scalar_type(base))))
}

#[inline]
fn phi<'a>(io: &mut impl InstructionPort<'a>, op: &mut Operation) -> Result {
    io.ty(&mut op.ty)?;
    repeat(io, 0, 2, |io, at| io.value(at, op.ty, Signed).and_then(|()| io.block(at + 1)))?;
    last_flags(io, op)
}

fn member<'a, P: InstructionPort<'a>>(io: &mut P, op: &mut Operation) -> Result {
    let (ctx, aggregate, inserts) = (io.ctx(), io.typed(0)?, op.opcode == Opcode::InsertValue);
    if inserts {
        io.typed(1)?;
    }
    let mut path = if let Detail::Indices(path) = op.detail { ctx.indices(path).to_vec() } else { Vec::new() };
    io.rest(&mut path, 0, P::field)?;
    op.detail = Detail::Indices(ctx.intern_indices(&path));
    infer(io, op, |ctx| {
        let step = |ty: Type, &index: &u32| {
            ctx.member_type(ty, index.into()).filter(|_| ty.is_aggregate() && ctx.member_count(ty) > Some(index.into()))
        };
        let member = path.iter().try_fold(aggregate, step).filter(|_| !path.is_empty())?;
        Some(if inserts { aggregate } else { member })
    })
}

fn alloca<'a>(io: &mut impl InstructionPort<'a>, op: &mut Operation) -> Result {
    // The alignment is split around three flags.
    const INALLOCA: u64 = 1 << 5;
    const EXPLICIT_TYPE: u64 = 1 << 6;
    const SWIFTERROR: u64 = 1 << 7;
    let blank = Alloca { allocated: Type::VOID, align: Align::ONE, inalloca: false, swifterror: false };
    let Alloca { mut allocated, align, inalloca, swifterror } =
        if let Detail::Alloca(own) = op.detail { own } else { blank };
    io.ty(&mut allocated)?;
    stated(io, 0, Absolute)?;
    let flags = EXPLICIT_TYPE | (INALLOCA * u64::from(inalloca)) | (SWIFTERROR * u64::from(swifterror));
    let packed = io.pass(align.encode() & 31 | flags | align.encode() >> 5 << 8)?;
    let align = Align::decode(packed & 31 | packed >> 8 << 5).filter(|_| packed & EXPLICIT_TYPE != 0);
    let align = align.ok_or_else(|| invalid("description of an alloca", packed))?;
    let (inalloca, swifterror) = (packed & INALLOCA != 0, packed & SWIFTERROR != 0);
    op.detail = Detail::Alloca(Alloca { allocated, align, inalloca, swifterror });

    let usual = io.ctx().layout().alloca_space;
    let space = op.ty.address_space().unwrap_or(usual);
    op.ty = Type::ptr(if io.has(1, space != usual) { address_space(io.pass(space.into())?)? } else { usual });
    Ok(())
}

#[inline]
fn plain_access<'a>(io: &mut impl Port<'a>, op: &mut Operation, is_atomic: bool) -> Result {
    let mut access = op.access().unwrap_or(Access::plain(Align::ONE));
    io.field(&mut access.align)?;
    io.field(&mut access.volatile)?;
    if is_atomic {
        synchronization(io, &mut access)?;
    }
    op.detail = Detail::Access(access);
    Ok(())
}

fn synchronization<'a>(io: &mut impl Port<'a>, access: &mut Access) -> Result {
    io.coded(&mut access.ordering, &ORDERINGS)?;
    io.listed(&mut access.scope, "sync scope", &io.tables().scopes)
}

fn atomic<'a>(io: &mut impl InstructionPort<'a>, code: u32, op: &mut Operation) -> Result {
    let mut access = op.access().unwrap_or(Access::plain(Align::ONE));
    if code == FENCE {
        synchronization(io, &mut access)?;
        op.detail = Detail::Access(access);
        return Ok(());
    }
    io.typed(0)?;
    let ty = io.typed(1)?;
    if code == ATOMIC_RMW {
        let mut update = if let Detail::AtomicRmw(update, _) = op.detail { update } else { AtomicOp::Xchg };
        let decode = |field| AtomicOp::ALL.get(usize::try_from(field).ok()?).copied();
        io.convert(&mut update, "atomic operation", |&update| Some(update as u64), decode)?;
        io.field(&mut access.volatile)?;
        synchronization(io, &mut access)?;
        io.field(&mut access.align)?;
        (op.ty, op.detail) = (ty, Detail::AtomicRmw(update, access));
        return Ok(());
    }
    let (mut failure, mut weak) =
        if let Detail::CmpXchg { failure, weak, .. } = op.detail { (failure, weak) } else { Default::default() };
    io.value(2, ty, Relative)?;
    io.field(&mut access.volatile)?;
    synchronization(io, &mut access)?;
    io.coded(&mut failure, &ORDERINGS)?;
    io.field(&mut weak)?;
    io.field(&mut access.align)?;
    op.detail = Detail::CmpXchg { access, failure, weak };
    infer(io, op, |ctx| Some(ctx.struct_type(&[ty, Type::I1], false)))
}

/// The operands of bundles have records of their own, before the call's.
#[inline]
fn call<'a, P: InstructionPort<'a>>(io: &mut P, code: u32, op: &mut Operation) -> Result {
    let mut call = op.call().copied().unwrap_or(Call::new(Type::VOID, 0));
    io.attrs(&mut call.attrs)?;
    if code == INVOKE {
        const EXPLICIT_TYPE: u64 = 1 << 13;
        let decode = |field| CallingConv::decode(field ^ EXPLICIT_TYPE);
        io.convert(&mut call.conv, CallingConv::NAME, |conv| Some(conv.encode() | EXPLICIT_TYPE), decode)?;
        io.exit(2)?;
        io.exit(1)?;
    } else {
        markers(io, op, &mut call)?;
    }
    if code == CALL_BR {
        let exits = io.exit_count();
        io.exit(exits)?;
        let indirect = io.pass(exits.saturating_sub(1) as u64)?;
        (1..=indirect as usize).rev().try_for_each(|from_end| io.exit(from_end))?;
    }
    io.ty(&mut call.signature)?;
    ensure!(call.signature.is_function(), "a call does not have a function type");
    let signature = io.ctx().signature(call.signature);
    io.typed(0)?;
    let mut at = 1;
    for &param in signature.params() {
        if param == Type::LABEL { io.block(at) } else { io.value(at, param, Relative) }?;
        at += 1;
    }
    while signature.is_variadic() && io.has(1, at <= call.arg_count as usize) {
        io.typed(at)?;
        at += 1;
    }
    call.arg_count = at as u32 - 1;
    (op.ty, op.detail) = (signature.result(), Detail::Call(call));
    Ok(())
}

/// Passes a call's convention and tail marker, which share a field, and its flags.
#[inline]
fn markers<'a>(io: &mut impl Port<'a>, op: &mut Operation, call: &mut Call) -> Result {
    const CONVENTION: u64 = 0x3ff << 1;
    const EXPLICIT_TYPE: u64 = 1 << 15;
    const HAS_FLAGS: u64 = 1 << 17;
    const TAILS: [(u64, TailKind); 4] =
        [(0, TailKind::None), (1, TailKind::Tail), (1 | 1 << 14, TailKind::MustTail), (1 << 16, TailKind::NoTail)];
    let has_flags = HAS_FLAGS * u64::from(!op.flags.is_empty());
    let packed = io.pass(TAILS[call.tail as usize].0 | call.conv.encode() << 1 | EXPLICIT_TYPE | has_flags)?;
    let tail = TAILS.iter().find(|tail| tail.0 | EXPLICIT_TYPE == packed & !(CONVENTION | HAS_FLAGS));
    call.tail = tail.ok_or_else(|| invalid("description of a call", packed))?.1;
    call.conv = CallingConv(((packed & CONVENTION) >> 1) as u16);
    if packed & HAS_FLAGS != 0 { operator::flags(io, op) } else { Ok(()) }
}

fn exception<'a, P: InstructionPort<'a>>(io: &mut P, code: u32, op: &mut Operation) -> Result {
    let count = io.operand_count() as u64;
    if code == RESUME {
        return io.typed(0).map(drop);
    }
    if code == LANDING_PAD {
        let mut cleanup = op.detail == Detail::LandingPad { cleanup: true };
        io.ty(&mut op.ty)?;
        io.field(&mut cleanup)?;
        op.detail = Detail::LandingPad { cleanup };
        return (0..io.pass(count)? as usize).try_for_each(|at| {
            let is_filter = io.pass(io.operand_type(at).is_array().into())?;
            ensure!(is_filter == u64::from(io.typed(at)?.is_array()), "a landingpad's clause has the wrong type");
            Ok(())
        });
    }
    io.value(0, Type::TOKEN, Relative)?;
    match code {
        CLEANUP_RET if !more(io, 1) => Ok(()),
        CLEANUP_RET | CATCH_RET => io.block(1),
        CATCH_SWITCH => {
            let unwinds = op.detail == Detail::CatchSwitch { has_unwind_target: true };
            let handlers = io.pass(count.saturating_sub(1 + u64::from(unwinds)))? as usize;
            let unwinds = io.has(handlers.saturating_add(1), unwinds);
            (op.ty, op.detail) = (Type::TOKEN, Detail::CatchSwitch { has_unwind_target: unwinds });
            (0..handlers).try_for_each(|handler| io.block(1 + usize::from(unwinds) + handler))?;
            if unwinds { io.block(1) } else { Ok(()) }
        }
        _ => {
            op.ty = Type::TOKEN;
            (0..io.pass(count.saturating_sub(1))? as usize).try_for_each(|argument| io.typed(1 + argument).map(drop))
        }
    }
}

/// The code of each kind of debug record. A value that is defined earlier has the short form [`DEBUG_SIMPLE_VALUE`].
pub const DEBUG_RECORDS: [(u32, RecordKind); 6] = [
    (DEBUG_VALUE, RecordKind::Value),
    (DEBUG_SIMPLE_VALUE, RecordKind::Value),
    (DEBUG_DECLARE, RecordKind::Declare),
    (DEBUG_DECLARE_VALUE, RecordKind::DeclareValue),
    (DEBUG_ASSIGN, RecordKind::Assign),
    (DEBUG_LABEL, RecordKind::Label),
];

/// Passes a debug record. It is stored after the instruction that it stands before.
#[inline]
pub fn debug_record<'a>(
    io: &mut impl InstructionPort<'a>,
    code: u32,
    record: &mut DebugRecord,
    location: &mut Option<Md>,
) -> Result {
    *location = io.metadata(*location, 0)?;
    record.variable = io.metadata(Some(record.variable), 0)?.unwrap_or(record.variable);
    if code == DEBUG_LABEL {
        return Ok(());
    }
    record.expression = io.metadata(record.expression, 0)?;
    if code == DEBUG_SIMPLE_VALUE {
        return io.typed(0).map(drop);
    }
    let id = io.locations(&mut record.list)?;
    let (address, address_expression) = (id + 1, id + 2);
    if code == DEBUG_ASSIGN {
        [id, address_expression, address].into_iter().try_for_each(|at| io.wrapped(at))
    } else {
        Ok(())
    }
}
