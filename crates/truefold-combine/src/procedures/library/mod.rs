//! Calls of the C library, where the target has one.

mod call;
mod comparing;
mod copying;
mod functions;
mod math;
mod numbers;
mod powers;
mod printing;
mod searching;
mod text;

use truefold_ir::{Inst, Intrinsic, Opcode, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};
use call::LibraryCall;
pub(super) use copying::duplicated_bytes;
pub use functions::library_function;
pub(crate) use text::StringEnds;

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // cos(0.0)  =>  1.0
        name: "math_of_constants",
        about: "A function of `math.h` has a constant value at constants, where it sets no `errno`.",
        llvm: &["ConstantFoldCall"],
        on: On::FUNCTION_CALLS,
        stage: Stage::Simplify,
        run: math_of_constants,
    },
    Procedure {
        // strlen("abc")  =>  3
        name: "library_call",
        about: "A call of the C library states what it reads, and becomes its result or a cheaper call if it can.",
        llvm: &["SimplifyLibCalls", "LibCallSimplifier"],
        on: On::FUNCTION_CALLS,
        stage: Stage::Combine,
        run: library_call,
    },
    Procedure {
        // llvm.pow(2.0, %x)  =>  llvm.exp2(%x)
        name: "math_intrinsic",
        about: "An intrinsic for a function of `math.h` folds as that function does.",
        llvm: &["SimplifyLibCalls", "optimizePow", "optimizeExp2", "optimizeSqrt", "optimizeLog"],
        on: On::Intrinsics({
            use Intrinsic as I;
            &[I::POW, I::EXP2, I::SQRT, I::LOG, I::LOG2, I::LOG10, I::SIN, I::COS]
        }),
        stage: Stage::Combine,
        run: math_intrinsic,
    },
];

fn math_of_constants(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let is_wanted = cx.ed.ty(inst).is_float() && cx.ed.arguments(inst).first()?.is_const();
    let name = functions::called(cx.ed, is_wanted.then_some(inst)?)?;
    Some(LibraryCall::new(cx, inst)).filter(|call| !call.is_strict())?.of_constants(name).map(Rewrite::from)
}

impl Combiner<'_, '_> {
    /// Whether an instruction calls a function of `<math.h>` on constants for which it leaves `errno` alone.
    pub fn is_constant_call(&mut self, inst: Inst) -> bool {
        self.ed.opcode(inst) == Opcode::Call && math_of_constants(self, inst).is_some()
    }
}

fn library_call(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let name = functions::called(cx.ed, inst)?;
    finish(cx, inst, |call| match name {
        "strlen" | "wcslen" | "strnlen" | "strchr" | "strrchr" | "memchr" | "memrchr" | "strstr" | "strpbrk"
        | "strspn" | "strcspn" => call.search(name),
        "strcmp" | "strncmp" | "memcmp" | "bcmp" => call.compare(name),
        _ => call.copy(name).or_else(|| call.print(name)).or_else(|| call.number(name)).or_else(|| call.math(name)),
    })
}

fn math_intrinsic(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let name = math::name_of(cx.ed, inst)?;
    finish(cx, inst, |call| call.math(name))
}

/// Runs a fold, which may only have added attributes to the call if it finds nothing to replace it by.
fn finish(
    cx: &mut Combiner<'_, '_>,
    inst: Inst,
    fold: impl FnOnce(&mut LibraryCall<'_, '_, '_>) -> Option<Value>,
) -> Option<Rewrite> {
    let changes = cx.ed.changes().len();
    match fold(&mut LibraryCall::new(cx, inst)) {
        Some(value) if cx.ed.is_used(inst) && cx.ed.ty(value) == cx.ed.ty(inst) => return Some(value.into()),
        Some(_) => cx.ed.erase(inst),
        None => require(cx.ed.changes().len() != changes)?,
    }
    Some(Rewrite::Done)
}
