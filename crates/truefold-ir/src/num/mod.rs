//! Integers of any width and floating-point numbers of every format.

mod arithmetic;
mod float;
mod int;
#[cfg(test)]
mod tests;

pub use float::{Float, Rounding};
pub use int::Int;
