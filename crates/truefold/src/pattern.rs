//! Patterns over values, for [`Function::matches`]. A pattern gives back what it captured, as nested tuples.
//!
//! ```
//! use truefold::pattern::{any, binary, commuted, compare, either, flagged, int, one_use, same, select, unary, whole};
//! use truefold::{Flags, Module, Opcode, Predicate};
//!
//! let module = Module::read(
//!     "define i16 @f(i8 %x, i16 %y) {
//!        %masked = and i8 %x, 15
//!        %wide = zext i8 %masked to i16
//!        %sum = add nsw i16 %y, %wide
//!        %small = icmp ult i16 %sum, 10
//!        %r = select i1 %small, i16 %sum, i16 10
//!        ret i16 %r
//!      }",
//! )?;
//! module.inspect(|f| {
//!     let [_, _, sum, _, result, _] = f.insts()[..] else { panic!() };
//!
//!     let masked = one_use(binary(Opcode::And, any, int));
//!     let extended = either(unary(Opcode::SExt, masked), unary(Opcode::ZExt, masked));
//!     let ((x, mask), y) = f.matches(sum, flagged(Flags::NSW, commuted(Opcode::Add, extended, any))).unwrap();
//!     assert_eq!((vec![x, y], mask), (f.args(), 15));
//!
//!     let minimum = select(compare(any, int), same(sum.into()), whole(int));
//!     let ((predicate, _, bound), (), (_, other)) = f.matches(result, minimum).unwrap();
//!     assert_eq!((predicate, bound), (Predicate::Ult, other));
//! });
//! # Ok::<(), truefold::Error>(())
//! ```

use crate::{Flags, Function, Opcode, Predicate, Value};
use truefold_ir::require;

/// A test of a value that captures a `T`. Any function of this shape is one, so you can write your own.
pub trait Pattern<'f, T>: Fn(&Function<'f>, Value<'f>) -> Option<T> + Copy {}

impl<'f, T, F: Fn(&Function<'f>, Value<'f>) -> Option<T> + Copy> Pattern<'f, T> for F {}

fn operands<'f, const N: usize>(f: &Function<'f>, value: Value<'f>, opcode: Opcode) -> Option<[Value<'f>; N]> {
    f.operands(f.as_inst(value).filter(|&inst| f.opcode(inst) == opcode)?).try_into().ok()
}

/// Any value.
pub fn any<'f>(_: &Function<'f>, value: Value<'f>) -> Option<Value<'f>> {
    Some(value)
}

/// An integer constant, or a vector with one in every lane, as a signed number.
pub fn int<'f>(f: &Function<'f>, value: Value<'f>) -> Option<i128> {
    f.as_signed(value)
}

/// Exactly this value.
pub fn same(expected: Value<'_>) -> impl Pattern<'_, ()> {
    move |_, value| require(value == expected)
}

/// An argument or a result that has one use and matches.
pub fn one_use<'f, T>(pattern: impl Pattern<'f, T>) -> impl Pattern<'f, T> {
    move |f, value| f.has_one_use(value).then(|| pattern(f, value))?
}

/// An instruction that has at least these flags and matches.
pub fn flagged<'f, T>(flags: Flags, pattern: impl Pattern<'f, T>) -> impl Pattern<'f, T> {
    move |f, value| f.flags(f.as_inst(value)?).contains(flags).then(|| pattern(f, value))?
}

/// A value that matches, captured along with its parts.
pub fn whole<'f, T>(pattern: impl Pattern<'f, T>) -> impl Pattern<'f, (Value<'f>, T)> {
    move |f, value| Some((value, pattern(f, value)?))
}

/// The first pattern, or else the second.
pub fn either<'f, T>(first: impl Pattern<'f, T>, second: impl Pattern<'f, T>) -> impl Pattern<'f, T> {
    move |f, value| first(f, value).or_else(|| second(f, value))
}

/// An instruction with one operand, such as a conversion or a `load`.
pub fn unary<'f, T>(opcode: Opcode, operand: impl Pattern<'f, T>) -> impl Pattern<'f, T> {
    move |f, value| operands(f, value, opcode).and_then(|[x]| operand(f, x))
}

/// An instruction with two operands, in this order.
pub fn binary<'f, L, R>(
    opcode: Opcode,
    left: impl Pattern<'f, L>,
    right: impl Pattern<'f, R>,
) -> impl Pattern<'f, (L, R)> {
    move |f, value| operands(f, value, opcode).and_then(|[x, y]| Some((left(f, x)?, right(f, y)?)))
}

/// An instruction with two operands, in either order.
pub fn commuted<'f, L, R>(
    opcode: Opcode,
    left: impl Pattern<'f, L>,
    right: impl Pattern<'f, R>,
) -> impl Pattern<'f, (L, R)> {
    let swapped = move |f: &Function<'f>, value| binary(opcode, right, left)(f, value).map(|(r, l)| (l, r));
    either(binary(opcode, left, right), swapped)
}

/// `icmp` or `fcmp`, with its operands in this order.
pub fn compare<'f, L, R>(left: impl Pattern<'f, L>, right: impl Pattern<'f, R>) -> impl Pattern<'f, (Predicate, L, R)> {
    move |f, value| {
        let inst = f.as_inst(value)?;
        let predicate = f.predicate(inst)?;
        binary(f.opcode(inst), left, right)(f, value).map(|(l, r)| (predicate, l, r))
    }
}

/// `select`, with its arms in this order.
pub fn select<'f, C, Y, N>(
    condition: impl Pattern<'f, C>,
    yes: impl Pattern<'f, Y>,
    no: impl Pattern<'f, N>,
) -> impl Pattern<'f, (C, Y, N)> {
    move |f, value| {
        operands(f, value, Opcode::Select).and_then(|[c, y, n]| Some((condition(f, c)?, yes(f, y)?, no(f, n)?)))
    }
}
