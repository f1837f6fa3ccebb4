//! The intrinsics of AMD's GPUs. There are thousands, in families that share a part of their name.

mod access;
mod numbers;
mod waves;

use smallvec::SmallVec;
use truefold_ir::{Arch, Call, Detail, Editor, Inst, Intrinsic, Opcode, Operation, Place, Position, Type, Value};

pub(super) use access::trim_load;

use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

const CALLS: On = On::Over(Operands::TARGET_INTRINSIC, &On::Opcodes(&[Opcode::Call]));

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // llvm.amdgcn.rcp(4.0)  =>  0.25
        name: "amdgpu_arithmetic",
        about: "AMDGPU's arithmetic on special operands is a constant, or an operation that every target has.",
        llvm: &["instCombineIntrinsic"],
        on: CALLS,
        stage: Stage::Combine,
        run: |cx, call| numbers::simplify(cx, call, name_of(cx.ed, call)?),
    },
    Procedure {
        // llvm.amdgcn.readfirstlane(7)  =>  7
        name: "amdgpu_wave",
        about: "What all lanes of a wave agree on needs no reading from one of them, and its size is known.",
        llvm: &["instCombineIntrinsic"],
        on: CALLS,
        stage: Stage::Combine,
        run: |cx, call| waves::simplify(cx, call, name_of(cx.ed, call)?),
    },
    Procedure {
        // llvm.amdgcn.image.sample.l(.., lod 0.0, ..)  =>  llvm.amdgcn.image.sample.lz(..)
        name: "amdgpu_access",
        about: "An access to an image or a buffer leaves out the arguments and components that are the default.",
        llvm: &["simplifyAMDGCNImageIntrinsic", "simplifyAMDGCNMemoryIntrinsicDemanded"],
        on: CALLS,
        stage: Stage::Combine,
        run: |cx, call| access::simplify(cx.ed, call, name_of(cx.ed, call)?).map(|()| Rewrite::Done),
    },
];

type Arguments = SmallVec<[Value; 8]>;

/// What follows `llvm.amdgcn.` in the name of the intrinsic that an instruction calls.
#[inline]
fn name_of(ed: &Editor<'_>, call: Inst) -> Option<&'static str> {
    let intrinsic = ed.intrinsic_of(call).filter(|_| ed.ctx.triple().arch == Arch::AmdGcn)?;
    intrinsic.name().strip_prefix("llvm.amdgcn.").filter(|_| !ed.is_volatile(call))
}

/// A call like `old`, just before it, of an intrinsic at the types of a result and some arguments. It has the same
/// bundles, and promises nothing of its values.
fn call_like(ed: &mut Editor<'_>, old: Inst, id: Intrinsic, ty: Type, args: &[Value]) -> Inst {
    let (ctx, own) = (ed.ctx, *ed.op(old).call().expect("it is a call"));
    let types: SmallVec<[Type; 8]> = args.iter().map(|&arg| ed.ty(arg)).collect();
    let callee = ctx.declare_intrinsic(id, &id.infer_overloads(ctx, ty, &types).expect("the types suit it"));
    let attrs = ctx.with_attr_set(Default::default(), Place::Function, ctx.attr_set_at(own.attrs, Place::Function));
    let call = Call { signature: ctx.global(callee).ty, attrs, arg_count: args.len() as u32, ..own };
    let op = Operation::new(Opcode::Call, ty).with_detail(Detail::Call(call));
    let bundled = &ed.operands(old)[1 + own.arg_count as usize..];
    let operands = [&[ctx.global_address(callee).into()], args, bundled].concat();
    let new = ed.insert_like(Position::Before(old), op, &operands, ed.location(old), ed.attachments(old));
    ed.drop_result_promises(new);
    ed.set_flags(new, ed.flags(old) & op.allowed_flags(ctx));
    new
}

/// A call of the same intrinsic with other arguments.
fn call_again(cx: &mut Combiner<'_, '_>, old: Inst, ty: Type, args: &[Value]) -> Option<Inst> {
    let id = cx.ed.intrinsic_of(old)?;
    Some(call_like(cx.ed, old, id, ty, args))
}

/// The value of an argument that is a small constant.
fn number(ed: &Editor<'_>, value: Value) -> Option<u32> {
    ed.ctx.as_int(value).map(|int| int.low_word() as u32)
}

/// Builds the first lanes of a vector, or the scalar if that is one.
fn first_lanes(ed: &mut Editor<'_>, at: Inst, vector: Value, count: u32) -> Value {
    let (ctx, poison) = (ed.ctx, ed.ctx.poison(ed.ty(vector)));
    match count {
        1 => ed.before(at).extract_element(vector, ctx.zero(Type::I64)),
        _ => ed.before(at).shuffle(vector, poison, &(0..count).map(Some).collect::<SmallVec<[_; 8]>>()),
    }
}
