//! Rewrites calls of old intrinsics.

use smallvec::SmallVec;

use super::targets::Expansion;
use crate::debug::{Expression, Step, op};
use crate::{
    Access, Align, AtomicOp, AtomicOrdering, AttrSet, Builder, Call, DebugRecord, Detail, Editor, Flags, Global, Inst,
    Md, MdKind, Opcode, Operation, Place, RecordKind, Type, Value,
};

type Values = SmallVec<[Value; 8]>;

/// What has to change in a call.
#[derive(Clone, Copy)]
pub(super) enum Rewrite {
    /// Only the callee.
    Callee,
    /// It does nothing any more.
    Erase,
    /// The callee takes and gives the same bits as other types, and zero keeps the old meaning of any new parameter.
    Adapt,
    /// Other code computes its result.
    Expand(Expansion),
    /// The callee returns a literal structure in place of a named one.
    LiteralResult,
    /// The size is gone, and only an `alloca` has a lifetime.
    Lifetime,
    /// An argument that gave an alignment is now an attribute of some pointers.
    Alignment { argument: usize, pointers: &'static [usize] },
    /// It is a debug record.
    Record(RecordKind),
    /// It is a record of the value behind an address.
    AddressRecord,
    /// It is an `atomicrmw`.
    AmdgpuAtomic(AtomicOp),
}

impl Rewrite {
    /// Replaces a call, whose signature is the one that the rewrite was chosen for. One with bad arguments stays.
    pub fn apply(self, editor: &mut Editor<'_>, call: Inst, callee: Option<Global>) {
        let args = Values::from_slice(editor.arguments(call));
        let new_callee = || callee.expect("this rewrite comes with a callee");
        match self {
            Self::Callee => return editor.set_operand(call, 0, editor.ctx.global_address(new_callee())),
            Self::Erase => {}
            Self::Adapt => adapt(editor, call, new_callee(), &args),
            Self::Expand(expansion) => {
                let ty = editor.ty(call);
                let Some(result) = expansion.build(&mut editor.before(call), &args, ty) else { return };
                editor.replace_uses(call, result);
            }
            Self::LiteralResult => literal_result(editor, call, new_callee(), &args),
            Self::Lifetime => lifetime(editor, call, new_callee(), args[1]),
            Self::Alignment { argument, .. } if !is_alignment(editor, args[argument]) => return,
            Self::Alignment { argument, pointers } => alignment(editor, call, new_callee(), argument, pointers),
            Self::Record(kind) => record(editor, call, kind, args, false),
            Self::AddressRecord => record(editor, call, RecordKind::Value, args, true),
            Self::AmdgpuAtomic(op) => amdgpu_atomic(editor, call, op, &args),
        }
        editor.erase(call);
    }
}

fn adapt(editor: &mut Editor<'_>, call: Inst, callee: Global, args: &[Value]) {
    let (ctx, ty) = (editor.ctx, editor.ty(call));
    let signature = ctx.signature(ctx.global(callee).ty);
    let mut builder = editor.before(call);
    let convert = |builder: &mut Builder<'_, '_>, value: Value, to: Type| {
        builder.cast(if to.is_ptr() { Opcode::AddrSpaceCast } else { Opcode::BitCast }, Flags::NONE, value, to)
    };
    let argument =
        |(at, &to): (usize, &Type)| args.get(at).map_or(ctx.zero(to).into(), |&arg| convert(&mut builder, arg, to));
    let args: Values = signature.params().iter().enumerate().map(argument).collect();
    let new = builder.call(Flags::NONE, callee, &args);
    if signature.result() != Type::VOID {
        let result = convert(&mut builder, new.into(), ty);
        editor.take_name(new, call);
        editor.replace_uses(call, result);
    } else if ty != Type::VOID {
        editor.replace_uses(call, ctx.zero(ty));
    }
}

fn literal_result(editor: &mut Editor<'_>, call: Inst, callee: Global, args: &[Value]) {
    let (ctx, ty) = (editor.ctx, editor.ty(call));
    let attrs = editor.op(call).call().map(|call| call.attrs).unwrap_or_default();
    let how = Call { attrs, ..Call::new(ctx.global(callee).ty, args.len()) };
    let mut builder = editor.before(call);
    let literal = builder.call_with(Flags::NONE, how, ctx.global_address(callee), args);
    let named = (0..ctx.member_count(ty).unwrap_or(0) as u32).fold(ctx.poison(ty).into(), |named: Value, field| {
        let member = builder.extract_value(literal, &[field]);
        builder.insert_value(named, member, &[field])
    });
    editor.replace_uses(call, named);
}

fn lifetime(editor: &mut Editor<'_>, call: Inst, callee: Global, pointer: Value) {
    /// Unreachable code may cast a value to itself.
    const MAX_CASTS: usize = 256;
    let ctx = editor.ctx;
    let uncast = |&inst: &Inst| match (editor.opcode(inst), editor.operands(inst)) {
        (Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr, [base, indices @ ..]) => {
            base.as_inst().filter(|_| indices.iter().all(|&index| ctx.is_zero(index)))
        }
        _ => None,
    };
    let base = std::iter::successors(pointer.as_inst(), uncast).take(MAX_CASTS).last();
    let marker = ctx.global(callee).function().and_then(|function| function.intrinsic);
    if let (Some(alloca), Some(marker)) = (base.filter(|&base| editor.opcode(base) == Opcode::Alloca), marker) {
        let ty = editor.ty(alloca);
        editor.before(call).intrinsic(Flags::NONE, marker, &[ty], &[alloca.into()]);
    }
}

fn is_alignment(editor: &Editor<'_>, bytes: Value) -> bool {
    editor.ctx.as_int(bytes).is_some_and(|bytes| bytes.is_zero() || bytes.is_power_of_two())
}

fn alignment(editor: &mut Editor<'_>, call: Inst, callee: Global, argument: usize, pointers: &[usize]) {
    let (ctx, mut args) = (editor.ctx, Values::from_slice(editor.arguments(call)));
    let signature = ctx.global(callee).ty;
    let is_masked = pointers.len() + argument < 4;
    let stated = ctx.as_int(args.remove(argument)).and_then(|bytes| Align::from_bytes(bytes.to_u64()?));
    let data = if argument == 1 { editor.ty(call) } else { editor.ty(args[0]) };
    // Zero asked a gather or a scatter for the alignment of a lane.
    let align =
        stated.or_else(|| editor.ty(args[pointers[0]]).is_vector().then(|| ctx.abi_align(ctx.scalar_type(data))));

    let mut attrs = editor.op(call).call().filter(|_| !is_masked).map(|call| call.attrs).unwrap_or_default();
    attrs = ctx.with_attr_set(attrs, Place::Param(argument), ctx.attr_set_at(attrs, Place::Param(argument + 1)));
    attrs = ctx.with_attr_set(attrs, Place::Param(argument + 1), AttrSet::EMPTY);
    for (&pointer, align) in pointers.iter().zip(align.into_iter().cycle()) {
        attrs = ctx.with_attr(attrs, Place::Param(pointer), align);
    }
    let how = Call { attrs, ..Call::new(signature, args.len()) };
    let new = editor.before(call).call_with(Flags::NONE, how, ctx.global_address(callee), &args);
    if is_masked {
        editor.set_attachments(new, editor.attachments(call));
    }
    editor.replace(call, new);
}

/// The values that a metadata argument wraps, and whether they form a list.
fn unwrapped(editor: &Editor<'_>, argument: Value) -> (Values, bool) {
    let ctx = editor.ctx;
    if let Some(wrapper) = editor.defined_by(argument, Opcode::LocalMetadata) {
        return (editor.operands(wrapper).into(), editor.op(wrapper).detail == Detail::LocalMetadata { list: true });
    }
    let constant = ctx.as_metadata(argument).and_then(|md| ctx.md_as_constant(md));
    (Values::from_slice(&[constant.map_or(argument, Value::from)]), false)
}

fn record(editor: &mut Editor<'_>, call: Inst, kind: RecordKind, mut args: Values, is_address: bool) {
    let ctx = editor.ctx;
    // An old offset other than zero has no meaning now.
    if args.len() == 4 && !ctx.is_zero(args.remove(1)) {
        return;
    }
    // The verifier refuses an empty tuple wherever a node is needed here.
    let node =
        |at: usize| ctx.as_metadata(args[at]).filter(|md| md.is_node()).unwrap_or_else(|| ctx.md_tuple::<Md>([]));
    let (mut operands, record) = if kind == RecordKind::Label {
        (Values::new(), DebugRecord { kind, list: false, variable: node(0), expression: None })
    } else {
        let (operands, list) = unwrapped(editor, args[0]);
        let deref = || {
            let mut expression = Expression::read(ctx, Some(node(2)));
            expression.steps.push(Step::bare(op::DEREF));
            expression.intern(ctx)
        };
        let expression = if is_address { deref() } else { node(2) };
        (operands, DebugRecord { kind, list, variable: node(1), expression: Some(expression) })
    };
    if kind == RecordKind::Assign {
        let wrapped = |md| Value::from(ctx.metadata_operand(md));
        let address = unwrapped(editor, args[4]).0.first().copied().unwrap_or_else(|| wrapped(ctx.md_tuple::<Md>([])));
        operands.extend([wrapped(node(3)), address, wrapped(node(5))]);
    }
    let op = Operation::new(Opcode::DebugRecord, Type::VOID).with_detail(Detail::Record(record));
    editor.before(call).insert(op, &operands);
}

fn amdgpu_atomic(editor: &mut Editor<'_>, call: Inst, op: AtomicOp, args: &[Value]) {
    const FLAT: u32 = 0;
    const LOCAL: u32 = 3;
    const PRIVATE: i64 = 5;
    let (ctx, ty) = (editor.ctx, editor.ty(call));
    let ordering = match args.get(2).and_then(|&ordering| ctx.as_int(ordering)?.to_u64()) {
        Some(2) => AtomicOrdering::Monotonic,
        Some(4) => AtomicOrdering::Acquire,
        Some(5) => AtomicOrdering::Release,
        Some(6) => AtomicOrdering::AcqRel,
        _ => AtomicOrdering::SeqCst,
    };
    let volatile = args.get(4).is_some_and(|&flag| !ctx.is_zero(flag));
    let align = ctx.store_size(ty).and_then(Align::from_bytes).unwrap_or(Align::ONE);
    let access = Access { align, volatile, ordering, scope: Some(ctx.symbol("agent")) };
    let space = editor.ty(args[0]).address_space();

    // Vectors of `bfloat` were once written as integers.
    let is_bfloat = ty.is_vector() && ctx.scalar_type(ty) == Type::I16;
    let value_type = if is_bfloat { ctx.with_scalar_type(ty, Type::BFLOAT) } else { ty };
    let mut builder = editor.before(call);
    let value = builder.bitcast(args[1], value_type);
    let atomic = builder.atomic_rmw(op, args[0], value, access);
    let result = builder.bitcast(atomic, ty);

    let (empty, bound) = (ctx.md_tuple::<Md>([]), |space| ctx.md_constant(ctx.small_int(Type::I32, space)));
    let claims = [
        (space != Some(LOCAL), ctx.md_kind("amdgpu.no.fine.grained.memory"), empty),
        (
            space != Some(LOCAL) && op == AtomicOp::FAdd && ty == Type::FLOAT,
            ctx.md_kind("amdgpu.ignore.denormal.mode"),
            empty,
        ),
        (space == Some(FLAT), MdKind::NOALIAS_ADDRSPACE, ctx.md_tuple([bound(PRIVATE), bound(PRIVATE + 1)])),
    ];
    let claims: Vec<_> = claims.into_iter().filter(|claim| claim.0).map(|(_, kind, md)| (kind, md)).collect();
    editor.set_attachments(atomic, ctx.intern_attachments(&claims));
    editor.replace_uses(call, result);
}
