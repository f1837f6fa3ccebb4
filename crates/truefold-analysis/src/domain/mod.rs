//! Sets of values, and what each operation makes of them. Nothing here knows of instructions.

mod arithmetic;
mod bitwise;
mod classes;
mod known;
mod order;
mod range;
#[cfg(test)]
mod tests;

pub use arithmetic::{NoWrap, Overflow};
pub use classes::Classes;
pub use known::{Known, low_mask};
pub use order::Relation;
pub use range::Range;
