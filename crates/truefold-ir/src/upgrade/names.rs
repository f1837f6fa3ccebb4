//! What the names and signatures that intrinsics once had stand for now.

use smallvec::SmallVec;

use super::calls::Rewrite;
use crate::{AtomicOp, Context, Intrinsic, RecordKind, Type};

/// How to treat the calls of some name and signature.
#[derive(Clone, Copy)]
pub(super) struct Upgrade {
    /// The intrinsic that they call from now on, with a signature that suits it.
    pub callee: Option<(Intrinsic, Type)>,
    pub rewrite: Rewrite,
}

/// Intrinsics that changed only their names: the old start of a name, and the new.
const RENAMED: &[(&str, &str)] = &[
    ("aarch64.neon.frintn", "roundeven"),
    ("aarch64.neon.rbit", "bitreverse"),
    ("aarch64.thread.pointer", "thread.pointer"),
    ("amdgcn.alignbit", "fshr"),
    ("amdgcn.ldexp", "ldexp"),
    ("arm.neon.vclz", "ctlz"),
    ("arm.neon.vcnt", "ctpop"),
    ("arm.neon.vqadds", "sadd.sat"),
    ("arm.neon.vqaddu", "uadd.sat"),
    ("arm.neon.vqsubs", "ssub.sat"),
    ("arm.neon.vqsubu", "usub.sat"),
    ("arm.neon.vrinta", "round"),
    ("arm.neon.vrintm", "floor"),
    ("arm.neon.vrintn", "roundeven"),
    ("arm.neon.vrintp", "ceil"),
    ("arm.neon.vrintx", "rint"),
    ("arm.neon.vrintz", "trunc"),
    ("arm.rbit", "bitreverse"),
    ("arm.thread.pointer", "thread.pointer"),
    ("experimental.stepvector", "stepvector"),
    ("experimental.vector.deinterleave2", "vector.deinterleave2"),
    ("experimental.vector.extract", "vector.extract"),
    ("experimental.vector.insert", "vector.insert"),
    ("experimental.vector.interleave2", "vector.interleave2"),
    ("experimental.vector.partial.reduce.add", "vector.partial.reduce.add"),
    ("experimental.vector.reduce.v2", "vector.reduce"),
    ("experimental.vector.reduce", "vector.reduce"),
    ("experimental.vector.reverse", "vector.reverse"),
    ("flt.rounds", "get.rounding"),
    ("invariant.group.barrier", "launder.invariant.group"),
    ("nvvm.bar.sync", "nvvm.barrier.cta.sync.aligned.all"),
    ("nvvm.barrier.n", "nvvm.barrier.cta.sync.aligned.all"),
    ("nvvm.barrier.sync.cnt", "nvvm.barrier.cta.sync.count"),
    ("nvvm.barrier.sync", "nvvm.barrier.cta.sync.all"),
    ("nvvm.barrier0", "nvvm.barrier.cta.sync.aligned.all"),
    ("nvvm.barrier", "nvvm.barrier.cta.sync.aligned.count"),
    ("nvvm.brev32", "bitreverse"),
    ("nvvm.brev64", "bitreverse"),
    ("nvvm.clz.i", "ctlz"),
    ("nvvm.h2f", "convert.from.fp16"),
    ("nvvm.max.i", "smax"),
    ("nvvm.max.ll", "smax"),
    ("nvvm.max.s", "smax"),
    ("nvvm.max.ui", "umax"),
    ("nvvm.max.ull", "umax"),
    ("nvvm.max.us", "umax"),
    ("nvvm.min.i", "smin"),
    ("nvvm.min.ll", "smin"),
    ("nvvm.min.s", "smin"),
    ("nvvm.min.ui", "umin"),
    ("nvvm.min.ull", "umin"),
    ("nvvm.min.us", "umin"),
    ("nvvm.popc.i", "ctpop"),
    ("wasm.dot.i8x16.i7x16.add.signed", "wasm.relaxed.dot.i8x16.i7x16.add.signed"),
    ("wasm.dot.i8x16.i7x16.signed", "wasm.relaxed.dot.i8x16.i7x16.signed"),
    ("wasm.fma", "wasm.relaxed.madd"),
    ("wasm.fms", "wasm.relaxed.nmadd"),
    ("wasm.laneselect", "wasm.relaxed.laneselect"),
    ("x86.seh.recoverfp", "eh.recoverfp"),
];

/// The starts of the names of intrinsics that now take the same bits as other types, or have more parameters.
const RETYPED: &[&str] = &[
    "aarch64.neon.bfmlal",
    "aarch64.neon.bfmmla",
    "arm.neon.bfmlal",
    "arm.neon.bfmmla",
    "nvvm.barrier.cta.sync.aligned.all",
    "nvvm.cp.async.bulk.global.to.shared.cluster",
    "nvvm.cp.async.bulk.shared.cta.to.cluster",
    "nvvm.cp.async.bulk.tensor.g2s.",
    "nvvm.mapa.shared.cluster",
    "x86.avx10.vpdp",
    "x86.avx2.vpdp",
    "x86.avx512.vpdp",
    "x86.avx512bf16.",
    "x86.sse41.ptest",
];

/// The intrinsics of AMD's GPUs that are now `atomicrmw`.
const AMDGPU_ATOMICS: &[(&str, AtomicOp)] = &[
    ("amdgcn.atomic.inc", AtomicOp::UIncWrap),
    ("amdgcn.atomic.dec", AtomicOp::UDecWrap),
    ("amdgcn.atomic.cond.sub", AtomicOp::USubCond),
    ("amdgcn.atomic.csub", AtomicOp::USubSat),
    ("amdgcn.ds.fadd", AtomicOp::FAdd),
    ("amdgcn.ds.fmin", AtomicOp::FMin),
    ("amdgcn.ds.fmax", AtomicOp::FMax),
    ("amdgcn.flat.atomic.fadd", AtomicOp::FAdd),
    ("amdgcn.flat.atomic.fmin", AtomicOp::FMin),
    ("amdgcn.flat.atomic.fmax", AtomicOp::FMax),
    ("amdgcn.global.atomic.fadd", AtomicOp::FAdd),
    ("amdgcn.global.atomic.fmin", AtomicOp::FMin),
    ("amdgcn.global.atomic.fmax", AtomicOp::FMax),
];

/// What follows `family` in `name`, if the name starts with those whole components.
pub(super) fn suffix<'a>(name: &'a str, family: &str) -> Option<&'a str> {
    name.strip_prefix(family).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// How to treat the calls of a function that is named like an intrinsic, if it is or was one.
pub(super) fn upgrade(ctx: &Context, name: &[u8], signature: Type) -> Option<Upgrade> {
    let name = String::from_utf8_lossy(name.strip_prefix(b"llvm.")?);
    if let Some(rewrite) = instruction(ctx, &name, signature) {
        return Some(Upgrade { callee: None, rewrite });
    }
    let present = |name: &str| Intrinsic::from_name(format!("llvm.{name}"));
    let renamed = |&(old, new): &(&str, &str)| {
        let rest = suffix(&name, old)?;
        // A name that had no suffix starts other names, such as `nvvm.barrier0.popc`.
        present(&format!("{new}{rest}")).filter(|_| rest.is_empty() || !old.starts_with("nvvm."))
    };
    let mut intrinsic = present(&name).or_else(|| RENAMED.iter().find_map(renamed))?;
    let lane = ctx.scalar_type(ctx.signature(signature).result());
    if intrinsic.name() == "llvm.aarch64.neon.addp" && lane.is_float() {
        intrinsic = Intrinsic::named("llvm.aarch64.neon.faddp");
    }
    let (signature, rewrite) = match intrinsic.match_type(ctx, signature) {
        Some(_) => (signature, Rewrite::Callee),
        None => new_signature(ctx, intrinsic, signature)?,
    };
    intrinsic.match_type(ctx, signature).map(|_| Upgrade { callee: Some((intrinsic, signature)), rewrite })
}

/// The rewrite of an intrinsic that is one no more.
fn instruction(ctx: &Context, name: &str, signature: Type) -> Option<Rewrite> {
    const MD: Type = Type::METADATA;
    let (result, params) = (ctx.signature(signature).result(), ctx.signature(signature).params());
    if let Some(&(_, op)) = AMDGPU_ATOMICS.iter().find(|(family, _)| suffix(name, family).is_some()) {
        let suits = matches!(*params, [address, value, ..] if address.is_ptr() && value == result);
        let has_size = ctx.store_size(result).and_then(crate::Align::from_bytes).is_some();
        return (suits && has_size && !name.contains(".num")).then_some(Rewrite::AmdgpuAtomic(op));
    }
    Some(match (name, params) {
        _ if result != Type::VOID => return super::targets::expansion(ctx, name, result, params),
        ("dbg.value", [MD, MD, MD] | [MD, Type::I64, MD, MD]) => Rewrite::Record(RecordKind::Value),
        ("dbg.declare", [MD, MD, MD]) => Rewrite::Record(RecordKind::Declare),
        ("dbg.assign", [MD, MD, MD, MD, MD, MD]) => Rewrite::Record(RecordKind::Assign),
        ("dbg.label", [MD]) => Rewrite::Record(RecordKind::Label),
        ("dbg.addr", [MD, MD, MD]) => Rewrite::AddressRecord,
        ("stackprotectorcheck", _) => Rewrite::Erase,
        _ => return None,
    })
}

/// The signature that replaces an old one, and how the calls get there.
fn new_signature(ctx: &Context, intrinsic: Intrinsic, old: Type) -> Option<(Type, Rewrite)> {
    let old = ctx.signature(old);
    let (mut result, mut params) = (old.result(), SmallVec::<[Type; 8]>::from_slice(old.params()));
    let rewrite = match (intrinsic.name().strip_prefix("llvm.")?, old.params()) {
        ("lifetime.start" | "lifetime.end", [_, _]) => {
            params.remove(0);
            Rewrite::Lifetime
        }
        ("masked.load" | "masked.gather", [_, Type::I32, _, _]) => {
            params.remove(1);
            Rewrite::Alignment { argument: 1, pointers: &[0] }
        }
        ("masked.store" | "masked.scatter", [_, _, Type::I32, _]) => {
            params.remove(2);
            Rewrite::Alignment { argument: 2, pointers: &[1] }
        }
        (name @ ("memcpy" | "memmove" | "memset"), [_, _, _, Type::I32, _]) => {
            params.remove(3);
            Rewrite::Alignment { argument: 3, pointers: if name == "memset" { &[0] } else { &[0, 1] } }
        }
        ("ctlz" | "cttz", [_]) | ("objectsize", [_, _, _]) => {
            params.push(Type::I1);
            Rewrite::Adapt
        }
        ("objectsize", [_, _]) => {
            params.extend([Type::I1; 2]);
            Rewrite::Adapt
        }
        ("ptr.annotation" | "var.annotation", &[_, text, _, _]) => {
            params.push(text);
            Rewrite::Adapt
        }
        ("coro.end", [_, _] | [_, _, _]) => {
            result = Type::VOID;
            params.resize(3, Type::TOKEN);
            Rewrite::Adapt
        }
        (name, _) if RETYPED.iter().any(|start| name.starts_with(start)) => {
            let new = intrinsic.function_type(ctx, &[])?;
            let fits = |(old, new): (&Type, &Type)| {
                let is_plain =
                    |ty: &Type| !ctx.scalar_type(*ty).is_ptr() && !ty.is_aggregate() && ctx.size_in_bits(*ty).is_some();
                let has_same_bits = is_plain(old) && is_plain(new) && ctx.size_in_bits(*old) == ctx.size_in_bits(*new);
                old == new || old.is_ptr() && new.is_ptr() || has_same_bits
            };
            let now = ctx.signature(new);
            let all_fit = fits((&result, &now.result())) && params.iter().zip(now.params()).all(fits);
            return (all_fit && params.len() <= now.params().len()).then_some((new, Rewrite::Adapt));
        }
        _ if let crate::TypeKind::Struct(Some(body)) = ctx.type_kind(result) => {
            result = ctx.struct_type(&body.fields, false);
            Rewrite::LiteralResult
        }
        _ => return None,
    };
    Some((ctx.function_type(result, &params, old.is_variadic()), rewrite))
}
