//! Doubts that matter only for some changes, and can be put aside where two functions show no sign of those.

use truefold_ir::{AttrKind, Inst, Int, Opcode};

use super::Code;

/// What a counterexample may rest on, though in general it may not.
#[derive(Clone, Copy, Default)]
pub struct Certainties {
    /// Poison in memory that the function did not write. Passes spread it when they copy bytes as an integer, or widen a load.
    pub poison_in_memory: bool,
    /// That a volatile fill or copy happens as it is written. Passes split those of locals, and make accesses of small ones.
    pub volatile_blocks: bool,
}

impl Certainties {
    pub fn of(codes: [Code<'_>; 2]) -> Self {
        let mut sizes =
            codes.into_iter().flat_map(|code| code.body.all_insts().filter_map(move |it| size_read(code, it)));
        let first = sizes.next();
        let [before, after] = codes.map(volatile_blocks);
        let count = |test: &dyn Fn(Code<'_>, Inst) -> bool| {
            codes.map(|code| code.body.all_insts().filter(|&it| test(code, it)).count())
        };
        let [old_accesses, new_accesses] =
            count(&|code, inst| code.body.op(inst).access().is_some_and(|it| it.volatile));
        Self {
            poison_in_memory: first.is_some_and(|first| first.is_some() && sizes.all(|size| size == first)),
            volatile_blocks: before != after
                && old_accesses == new_accesses
                && count(&|code, inst| code.body.opcode(inst) == Opcode::Alloca) == [0, 0],
        }
    }
}

/// If the run may read memory for an instruction, the size of the one scalar that it reads, if that is all.
fn size_read(Code { ctx, body }: Code<'_>, inst: Inst) -> Option<Option<u64>> {
    let op = body.op(inst);
    match op.opcode {
        Opcode::Load => Some(ctx.store_size(op.ty).filter(|_| !op.ty.is_vector() && !op.ty.is_aggregate())),
        Opcode::AtomicRmw | Opcode::CmpXchg => Some(None),
        Opcode::Call | Opcode::Invoke => {
            let is_known = body.callee(ctx, inst).is_none_or(|callee| {
                let name = String::from_utf8_lossy(ctx.global_name(callee));
                !ctx.global(callee).is_declaration()
                    || name.starts_with("llvm.")
                    || super::library::is_library(ctx, Some(callee), &name, body.call_attrs(ctx, inst))
            });
            let copies = (0..body.arguments(inst).len()).any(|at| body.param_has(ctx, inst, at, AttrKind::ByVal));
            (copies || is_known && body.may_read(ctx, inst)).then_some(None)
        }
        _ => None,
    }
}

/// The constant arguments of each volatile fill or copy.
fn volatile_blocks(Code { ctx, body }: Code<'_>) -> Vec<Vec<Option<&Int>>> {
    let is_block = |&inst: &Inst| body.intrinsic(ctx, inst).is_some_and(|id| id.name().starts_with("llvm.mem"));
    let calls = body.all_insts().filter(is_block).map(|inst| body.arguments(inst));
    let volatile = calls.filter(|args| args.get(3).and_then(|&flag| ctx.as_int(flag)).is_some_and(Int::is_all_ones));
    volatile.map(|args| args.iter().map(|&arg| ctx.as_int(arg)).collect()).collect()
}
