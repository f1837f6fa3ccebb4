//! Patterns over values, for passes that are written in Rust.
//!
//! A pattern gives back what it captured, as nested tuples:
//!
//! ```
//! use truefold_ir::pattern::{any, binary, commuted, int, one_use};
//! use truefold_ir::{Editor, Int, Opcode, Value};
//!
//! /// Finds `(x & C) + y`, either way round, where the `and` has no other use.
//! fn masked_sum<'a>(editor: &Editor<'a>, value: Value) -> Option<(Value, &'a Int, Value)> {
//!     let masked = one_use(binary(Opcode::And, any, int));
//!     let ((x, mask), y) = editor.matches(value, commuted(Opcode::Add, masked, any))?;
//!     Some((x, mask, y))
//! }
//! ```

use crate::{Comparison, ConstKind, Editor, Flags, Float, Int, Intrinsic, Opcode, Type, Value, require};

/// A test of a value that captures a `T`.
pub trait Pattern<'a, T>: Fn(&Editor<'a>, Value) -> Option<T> + Copy {}

impl<'a, T, F: Fn(&Editor<'a>, Value) -> Option<T> + Copy> Pattern<'a, T> for F {}

impl<'a> Editor<'a> {
    /// What a pattern captures of a value, if it matches.
    #[inline]
    pub fn matches<T>(&self, value: impl Into<Value>, pattern: impl Pattern<'a, T>) -> Option<T> {
        pattern(self, value.into())
    }

    #[inline]
    fn operands_if<const N: usize>(&self, value: Value, opcode: Opcode) -> Option<[Value; N]> {
        self.operands(self.defined_by(value, opcode)?).try_into().ok()
    }
}

/// Any value.
#[inline]
pub fn any(_: &Editor<'_>, value: Value) -> Option<Value> {
    Some(value)
}

/// Exactly this value.
#[inline]
pub fn same<'a>(expected: Value) -> impl Pattern<'a, ()> {
    move |_: &Editor<'a>, value| require(value == expected)
}

/// An integer constant, or a vector with one in every lane.
#[inline]
pub fn int<'a>(editor: &Editor<'a>, value: Value) -> Option<&'a Int> {
    editor.ctx.as_int(value)
}

/// Like [`int`], but some lanes may be poison.
#[inline]
pub fn int_or_poison<'a>(editor: &Editor<'a>, value: Value) -> Option<&'a Int> {
    let ctx = editor.ctx;
    match ctx.as_const(value)? {
        ConstKind::Int(int) => Some(int),
        ConstKind::Aggregate(lanes) if editor.ty(value).is_vector() => {
            let mut defined = lanes.iter().filter(|&&lane| !ctx.is_poison(lane));
            let first = defined.next()?;
            ctx.as_int(*first).filter(|_| defined.all(|lane| lane == first))
        }
        _ => None,
    }
}

/// A floating-point constant, or a vector with one in every lane.
#[inline]
pub fn float(editor: &Editor<'_>, value: Value) -> Option<Float> {
    editor.ctx.as_float(value)
}

/// An integer constant that passes a test. Some lanes may be poison.
#[inline]
pub fn int_where<'a>(test: impl Fn(&Int) -> bool + Copy) -> impl Pattern<'a, ()> {
    move |editor: &Editor<'a>, value| require(test(int_or_poison(editor, value)?))
}

/// A value that has one use and matches.
#[inline]
pub fn one_use<'a, T>(pattern: impl Pattern<'a, T>) -> impl Pattern<'a, T> {
    move |editor: &Editor<'a>, value| editor.has_one_use(value).then(|| pattern(editor, value))?
}

/// An instruction that has these flags and matches.
#[inline]
pub fn flagged<'a, T>(flags: Flags, pattern: impl Pattern<'a, T>) -> impl Pattern<'a, T> {
    move |editor: &Editor<'a>, value: Value| {
        editor.flags(value.as_inst()?).contains(flags).then(|| pattern(editor, value))?
    }
}

/// A value that matches, captured along with its parts.
#[inline]
pub fn whole<'a, T>(pattern: impl Pattern<'a, T>) -> impl Pattern<'a, (Value, T)> {
    move |editor: &Editor<'a>, value| Some((value, pattern(editor, value)?))
}

/// The first pattern, or else the second.
#[inline]
pub fn either<'a, T>(first: impl Pattern<'a, T>, second: impl Pattern<'a, T>) -> impl Pattern<'a, T> {
    move |editor: &Editor<'a>, value| first(editor, value).or_else(|| second(editor, value))
}

/// A cast, `fneg` or `freeze`.
#[inline]
pub fn unary<'a, T>(opcode: Opcode, operand: impl Pattern<'a, T>) -> impl Pattern<'a, T> {
    move |editor: &Editor<'a>, value| editor.operands_if(value, opcode).and_then(|[x]| operand(editor, x))
}

/// An instruction with two operands, in this order.
#[inline]
pub fn binary<'a, L, R>(op: Opcode, left: impl Pattern<'a, L>, right: impl Pattern<'a, R>) -> impl Pattern<'a, (L, R)> {
    move |editor: &Editor<'a>, value| {
        let [x, y] = editor.operands_if(value, op)?;
        Some((left(editor, x)?, right(editor, y)?))
    }
}

/// An instruction with two operands, in either order.
#[inline]
pub fn commuted<'a, L, R>(
    opcode: Opcode,
    left: impl Pattern<'a, L>,
    right: impl Pattern<'a, R>,
) -> impl Pattern<'a, (L, R)> {
    move |editor: &Editor<'a>, value| {
        binary(opcode, left, right)(editor, value).or_else(|| binary(opcode, right, left)(editor, value).map(flip))
    }
}

fn flip<A, B>((a, b): (A, B)) -> (B, A) {
    (b, a)
}

/// `xor x, -1`
#[inline]
pub fn not<'a, T>(operand: impl Pattern<'a, T>) -> impl Pattern<'a, T> {
    move |editor: &Editor<'a>, value| {
        Some(commuted(Opcode::Xor, operand, int_where(Int::is_all_ones))(editor, value)?.0)
    }
}

/// `sub 0, x`
#[inline]
pub fn neg<'a, T>(operand: impl Pattern<'a, T>) -> impl Pattern<'a, T> {
    move |editor: &Editor<'a>, value| Some(binary(Opcode::Sub, int_where(Int::is_zero), operand)(editor, value)?.1)
}

/// `icmp` or `fcmp`, with its operands in this order.
#[inline]
pub fn compare<'a, L, R>(
    left: impl Pattern<'a, L>,
    right: impl Pattern<'a, R>,
) -> impl Pattern<'a, (Comparison, L, R)> {
    move |editor: &Editor<'a>, value: Value| {
        let inst = value.as_inst()?;
        let comparison = editor.op(inst).comparison()?;
        Some((comparison, left(editor, editor.operand(inst, 0))?, right(editor, editor.operand(inst, 1))?))
    }
}

/// `icmp` or `fcmp`, with its operands in either order. The comparison is that of `left` with `right`.
#[inline]
pub fn commuted_compare<'a, L, R>(
    left: impl Pattern<'a, L>,
    right: impl Pattern<'a, R>,
) -> impl Pattern<'a, (Comparison, L, R)> {
    move |editor: &Editor<'a>, value| {
        let swapped = || compare(right, left)(editor, value).map(|(how, r, l)| (how.swapped(), l, r));
        compare(left, right)(editor, value).or_else(swapped)
    }
}

/// `select`, with its arms in this order.
#[inline]
pub fn select<'a, C, Y, N>(
    condition: impl Pattern<'a, C>,
    yes: impl Pattern<'a, Y>,
    no: impl Pattern<'a, N>,
) -> impl Pattern<'a, (C, Y, N)> {
    move |editor: &Editor<'a>, value| {
        let [c, y, n] = editor.operands_if(value, Opcode::Select)?;
        Some((condition(editor, c)?, yes(editor, y)?, no(editor, n)?))
    }
}

/// `and` or `or` of booleans, or the `select` that means the same but shields its second operand's poison.
#[inline]
pub fn logical<'a>(opcode: Opcode) -> impl Pattern<'a, (Value, Value)> {
    move |editor: &Editor<'a>, value: Value| {
        let inst = value.as_inst()?;
        let ty = editor.op(inst).ty;
        let operands = match (editor.opcode(inst), editor.operands(inst)) {
            (found, &[x, y]) if found == opcode => (x, y),
            (Opcode::Select, &[x, yes, no]) if editor.ty(x) == ty => {
                let (y, short_cut) = if opcode == Opcode::And { (yes, no) } else { (no, yes) };
                (editor.ctx.as_int(short_cut)?.is_zero() == (opcode == Opcode::And)).then_some((x, y))?
            }
            _ => return None,
        };
        (editor.ctx.scalar_type(ty) == Type::I1).then_some(operands)
    }
}

/// A call of an intrinsic, whose `N` arguments are captured.
#[inline]
pub fn intrinsic<'a, const N: usize>(id: Intrinsic) -> impl Pattern<'a, [Value; N]> {
    move |editor: &Editor<'a>, value: Value| {
        let call = value.as_inst().filter(|&inst| editor.intrinsic_of(inst) == Some(id))?;
        editor.arguments(call).try_into().ok()
    }
}
