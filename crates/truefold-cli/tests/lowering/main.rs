//! Runs what `amdgpu-codegenprepare` and the atomic passes emit.
//!
//! The ignored tests need LLVM 22's `clang`, `llc` and `llvm-link`: `cargo test --test lowering -- --ignored`.

mod atomics;
mod division;
mod floats;
mod gpu;
mod targets;
mod tools;
