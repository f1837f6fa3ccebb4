//! Following a pointer back to its object.

use smallvec::SmallVec;
use truefold_ir::{
    Align, AttrKind, ConstKind, Detail, Editor, GlobalKind, Intrinsic, MdKind, Opcode, Value, ValueKind,
};

/// How many steps a pointer is followed. Unreachable code may form a cycle, and a query must not cost a long chain.
const MAX_STEPS: usize = 16;

/// The base of a scalar `getelementptr`, instruction or constant, and its offset if that is constant.
fn gep_parts(editor: &Editor<'_>, pointer: Value) -> Option<(Value, Option<i64>)> {
    let ctx = editor.ctx;
    let of_constant: SmallVec<[Value; 4]>;
    let (op, operands) = match pointer.kind() {
        ValueKind::Inst(inst) => (editor.op(inst), editor.operands(inst)),
        _ => {
            let ConstKind::Expr(expr) = ctx.as_const(pointer)? else { return None };
            of_constant = expr.operands.iter().map(|&operand| operand.into()).collect();
            (&expr.op, &of_constant[..])
        }
    };
    let Detail::Gep(source) = op.detail else { return None };
    op.ty.is_ptr().then(|| (operands[0], ctx.constant_gep_offset(op.ty, source, &operands[1..])))
}

/// A pointer as a base and a constant number of bytes.
pub fn constant_offset(editor: &Editor<'_>, pointer: Value) -> (Value, i64) {
    let (mut base, mut offset) = (pointer, 0i64);
    for _ in 0..MAX_STEPS {
        let Some((inner, Some(step))) = gep_parts(editor, base) else { break };
        let bits = editor.ctx.index_width(editor.ty(base));
        let fits = |&sum: &i64| bits >= 64 || matches!(sum >> (bits - 1), 0 | -1);
        let Some(sum) = offset.checked_add(step).filter(fits) else { break };
        (base, offset) = (inner, sum);
    }
    (base, offset)
}

/// The pointer that another is derived from, as far as address arithmetic and casts lead.
pub fn underlying_object(editor: &Editor<'_>, mut pointer: Value) -> Value {
    for _ in 0..MAX_STEPS {
        let inner = match (pointer.as_inst(), editor.ctx.as_const(pointer)) {
            (Some(inst), _) => match editor.opcode(inst) {
                Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::BitCast => editor.operand(inst, 0),
                Opcode::Call if editor.intrinsic_of(inst).is_some_and(returns_its_pointer) => editor.operand(inst, 1),
                _ => break,
            },
            (_, Some(ConstKind::Expr(expr))) => match expr.op.opcode {
                Opcode::GetElementPtr | Opcode::AddrSpaceCast => expr.operands[0].into(),
                _ => break,
            },
            _ => break,
        };
        if !editor.ty(inner).is_ptr() {
            break;
        }
        pointer = inner;
    }
    pointer
}

/// Like [`underlying_object`], but also past phis and selects whose arms all lead to one object, as those of a pointer
/// that steps through an array do.
pub fn sole_object(editor: &Editor<'_>, pointer: Value) -> Value {
    const MAX_JOINS: usize = 4;
    let as_join =
        |value: Value| value.as_inst().filter(|&it| matches!(editor.opcode(it), Opcode::Phi | Opcode::Select));
    let nearest = underlying_object(editor, pointer);
    let Some(first) = as_join(nearest) else { return nearest };
    let (mut joins, mut object, mut next) = (SmallVec::<[_; MAX_JOINS]>::from_slice(&[first]), None, 0);
    while let Some(&join) = joins.get(next) {
        next += 1;
        if editor.operands(join).len() > MAX_STEPS {
            return nearest;
        }
        for &arm in editor.operands(join).iter().filter(|&&operand| editor.ty(operand) == editor.ty(join)) {
            let inner = underlying_object(editor, arm);
            match as_join(inner) {
                Some(join) if joins.contains(&join) => {}
                Some(join) if joins.len() < MAX_JOINS => joins.push(join),
                None if *object.get_or_insert(inner) == inner => {}
                _ => return nearest,
            }
        }
    }
    object.unwrap_or(nearest)
}

fn returns_its_pointer(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP | Intrinsic::PTRMASK)
}

/// The exact size of the object that a pointer is the start of: an `alloca`, a `byval` argument or a global variable
/// that no other definition can replace.
pub fn object_size(editor: &Editor<'_>, object: Value) -> Option<u64> {
    let ctx = editor.ctx;
    match object.kind() {
        ValueKind::Inst(inst) => editor.allocated_size(ctx, inst),
        ValueKind::Arg(position) => {
            ctx.alloc_size(ctx.param_attrs(editor.function_attrs(), position).ty(AttrKind::ByVal)?)
        }
        _ => {
            let global = ctx.as_global(object).filter(|&global| !ctx.is_interposable(global))?;
            ctx.global(global).variable()?.initializer?;
            ctx.alloc_size(ctx.global(global).ty)
        }
    }
}

/// The alignment that a pointer's own definition states.
pub fn object_align(editor: &Editor<'_>, object: Value) -> Align {
    let ctx = editor.ctx;
    let stated = match object.kind() {
        ValueKind::Arg(position) => {
            let attrs = ctx.param_attrs(editor.function_attrs(), position);
            attrs.align().or_else(|| Some(ctx.abi_align(attrs.ty(AttrKind::StructRet)?)))
        }
        ValueKind::Inst(inst) => match editor.op(inst).detail {
            Detail::Alloca(alloca) => Some(alloca.align),
            Detail::Call(_) => editor.call_attrs(ctx, inst).iter().filter_map(|&l| ctx.result_attrs(l).align()).max(),
            _ => attached_number(editor, object, MdKind::ALIGN).and_then(Align::from_bytes),
        },
        _ => ctx.as_global(object).map(|global| ctx.global(global)).and_then(|global| match global.kind {
            GlobalKind::Variable(_) => global.align.or_else(|| ctx.type_layout(global.ty).map(|layout| layout.abi)),
            _ => None,
        }),
    };
    stated.unwrap_or(Align::ONE)
}

/// The number in an attachment such as `!align`.
pub(super) fn attached_number(editor: &Editor<'_>, value: Value, kind: MdKind) -> Option<u64> {
    let ctx = editor.ctx;
    let node = ctx.node(ctx.attachment(editor.attachments(value.as_inst()?), kind)?)?;
    ctx.as_int(ctx.md_as_constant(node.item(0)?)?)?.to_u64()
}
