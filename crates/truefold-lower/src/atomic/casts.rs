//! Floats, vectors and pointers as integers.
//!
//! ```text
//! load atomic float, ptr %p acquire   =>   bitcast (load atomic i32, ptr %p acquire) to float
//! ```

use truefold_ir::{Builder, Editor, Inst, Type, Value};

use super::{Atomic, Kind};

/// The bits of a value, as one integer.
pub(crate) fn to_integer(b: &mut Builder<'_, '_>, mut value: Value) -> Value {
    let (ctx, ty) = (b.ctx(), b.ty(value));
    if ty.is_vector() {
        // One lane of poison would spoil the others.
        value = b.freeze(value);
    }
    if ctx.scalar_type(ty).is_ptr() {
        value = b.ptrtoint(value, ctx.int_ptr_type(ty));
    }
    b.bitcast(value, integer_like(b, ty))
}

/// The integer type of the same size.
pub(crate) fn integer_like(b: &Builder<'_, '_>, ty: Type) -> Type {
    Type::int(b.ctx().size_in_bits(ty).expect("an atomic has a fixed size") as u32)
}

/// The value of a type that has these bits.
pub(crate) fn from_integer(b: &mut Builder<'_, '_>, bits: Value, ty: Type) -> Value {
    if !b.ctx().scalar_type(ty).is_ptr() {
        return b.bitcast(bits, ty);
    }
    let addresses = b.bitcast(bits, b.ctx().int_ptr_type(ty));
    b.inttoptr(addresses, ty)
}

/// The low and high halves of an integer, with these names.
pub(crate) fn split_halves(b: &mut Builder<'_, '_>, whole: Value, names: [&'static str; 2]) -> [Value; 2] {
    let ty = b.ty(whole);
    let half = ty.int_width().expect("it is an integer") / 2;
    let low = b.named(names[0]).trunc(whole, Type::int(half));
    let high = b.lshr(whole, b.ctx().small_int(ty, half.into()));
    [low, b.named(names[1]).trunc(high, Type::int(half))]
}

/// The integer whose halves are the members of a pair.
pub(crate) fn join_halves(b: &mut Builder<'_, '_>, pair: Inst, high_first: bool) -> Value {
    let mut halves = [b.named("lo").extract_value(pair, &[0]), b.named("hi").extract_value(pair, &[1])];
    if high_first {
        halves.reverse();
    }
    let half = b.ty(halves[0]).int_width().expect("the halves are integers");
    let ty = Type::int(2 * half);
    let (low, high) = (b.named("lo64").zext(halves[0], ty), b.named("hi64").zext(halves[1], ty));
    let high = b.shl(high, b.ctx().small_int(ty, half.into()));
    b.named("val64").or(low, high)
}

/// Replaces a load, a store, an `xchg` or a `cmpxchg` by the same on an integer, and gives that one.
pub(super) fn use_integer(editor: &mut Editor<'_>, atomic: &Atomic) -> Inst {
    let b = &mut editor.before(atomic.inst);
    let expected = (atomic.kind == Kind::CmpXchg).then(|| to_integer(b, atomic.expected(b.editor)));
    let value = atomic.stores().then(|| to_integer(b, atomic.value(b.editor)));
    let inst = match (atomic.kind, expected, value) {
        (_, Some(expected), Some(new)) => atomic.exchange(b, [atomic.address, expected, new], atomic.access),
        (Kind::Rmw(op), _, Some(value)) => b.atomic_rmw(op, atomic.address, value, atomic.access),
        (_, _, Some(value)) => b.store(value, atomic.address, atomic.access),
        (_, _, None) => b.load(Type::int(atomic.bits), atomic.address, atomic.access),
    };
    atomic.pass_metadata(b.editor, inst);
    let result = match atomic.kind {
        Kind::Store => inst.into(),
        Kind::Load | Kind::Rmw(_) => from_integer(b, inst.into(), atomic.ty),
        Kind::CmpXchg => {
            let (old, success) = (b.extract_value(inst, &[0]), b.extract_value(inst, &[1]));
            let old = from_integer(b, old, atomic.ty);
            atomic.outcome(b, old, success)
        }
    };
    atomic.replace(editor, result);
    inst
}
