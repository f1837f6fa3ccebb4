//! Intrinsics that ordinary instructions, or the intrinsics of all targets, have replaced.

use super::calls::Rewrite;
use super::names::suffix;
use crate::{
    Access, Align, AtomicOp, AtomicOrdering, Builder, Context, Flags, Int, Intrinsic, Md, MdKind, Opcode, Predicate,
    Type, Value,
};

/// Code that computes, from the arguments of a call, its result of the given type.
#[derive(Clone, Copy)]
pub(super) enum Expansion {
    /// An intrinsic at the first argument's type, with `false` for any flag, then truncated to the result.
    Generic(Intrinsic, &'static str),
    /// A funnel shift of a value with itself, by the second argument or else by half its width.
    Rotate(Intrinsic),
    Cast(Opcode),
    Atomic(AtomicOp),
    Abs,
    /// A load from global memory that never changes.
    InvariantLoad,
    /// A splice whose direction is the sign of its offset.
    Splice,
    /// An operation on the first lanes, or without one a square root. The other lanes stay.
    FirstLane(Option<Opcode>),
    /// The full product of the even lanes.
    WideningMultiply {
        signed: bool,
    },
    HalfToFloat,
    /// All ones in the lanes where a predicate holds, or else in all or none of them.
    Compare(Result<Predicate, bool>),
}

/// The rewrite of a call of this name and signature, if it is one of these.
pub(super) fn expansion(ctx: &Context, name: &str, result: Type, params: &[Type]) -> Option<Rewrite> {
    let is_splice = ["vector.splice", "experimental.vector.splice"].iter().any(|family| {
        suffix(name, family).is_some_and(|rest| !rest.starts_with(".left") && !rest.starts_with(".right"))
    });
    let expansion = match name.split_once('.')? {
        ("nvvm", name) => nvptx(name, result, params),
        ("x86", name) => x86(ctx, name, result, params),
        _ => (is_splice && result.is_vector() && params == [result, result, Type::I32]).then_some(Expansion::Splice),
    };
    expansion.map(Rewrite::Expand)
}

fn nvptx(name: &str, result: Type, params: &[Type]) -> Option<Expansion> {
    use Expansion::*;
    let (family, variant) = name.split_once('.').unwrap_or((name, ""));
    let takes_own = |count: usize| params.len() == count && params.iter().all(|&param| param == result);
    let width = |ty: Type| ty.int_width().or(ty.float_format().map(|format| format.width()));
    Some(match (family, variant, params) {
        ("abs", "i" | "ll", _) if result.is_int() && takes_own(1) => Abs,
        ("fabs", "f" | "d", _) if result.is_float() && takes_own(1) => Generic(Intrinsic::named("llvm.nvvm.fabs"), ""),
        ("fabs", "ftz.f", _) if result.is_float() && takes_own(1) => {
            Generic(Intrinsic::named("llvm.nvvm.fabs.ftz"), "")
        }
        ("ex2", "approx.f" | "approx.d" | "approx.f16x2", _) if result.is_float() && takes_own(1) => {
            Generic(Intrinsic::named("llvm.nvvm.ex2.approx"), "")
        }
        ("ex2", "approx.ftz.f", [Type::FLOAT]) if takes_own(1) => {
            Generic(Intrinsic::named("llvm.nvvm.ex2.approx.ftz"), "")
        }
        ("clz", "ll", [Type::I64]) if result == Type::I32 => Generic(Intrinsic::CTLZ, "ctlz"),
        ("popc", "ll", [Type::I64]) if result == Type::I32 => Generic(Intrinsic::CTPOP, "ctpop"),
        ("rotate", "b32" | "b64", &[value, Type::I32])
            if value == result && width(value) >= Some(32) && value.is_int() =>
        {
            Rotate(Intrinsic::FSHL)
        }
        ("rotate", "right.b64", [Type::I64, Type::I32]) if result == Type::I64 => Rotate(Intrinsic::FSHR),
        ("swap", "lo.hi.b64", [Type::I64]) if takes_own(1) => Rotate(Intrinsic::FSHL),
        ("bitcast", _, &[from]) if width(from).is_some() && width(from) == width(result) => Cast(Opcode::BitCast),
        ("ptr", _, [from]) if variant.contains(".to.") && from.is_ptr() && result.is_ptr() => {
            Cast(Opcode::AddrSpaceCast)
        }
        ("ldg", _, [address, Type::I32]) if address.is_ptr() && result != Type::VOID => InvariantLoad,
        ("atomic", _, &[address, value]) if address.is_ptr() && value == result => Atomic(match result {
            Type::FLOAT | Type::DOUBLE if variant.starts_with("load.add.f") => AtomicOp::FAdd,
            Type::I32 if variant.starts_with("load.inc.32") => AtomicOp::UIncWrap,
            Type::I32 if variant.starts_with("load.dec.32") => AtomicOp::UDecWrap,
            _ => return None,
        }),
        _ => return None,
    })
}

fn x86(ctx: &Context, name: &str, result: Type, params: &[Type]) -> Option<Expansion> {
    use Expansion::*;
    let (lanes, lane) = (ctx.fixed_lanes(result)?, ctx.scalar_type(result));
    let takes_own = |count: usize| params.len() == count && params.iter().all(|&param| param == result);
    let (extension, name) = name.split_once('.')?;
    let (operation, variant) = name.split_once('.').unwrap_or((name, ""));
    let takes_halves = lane == Type::I64 && params == [ctx.vector_type(Type::I32, lanes.checked_mul(2)?); 2];
    Some(match (extension, operation, variant) {
        ("sse" | "sse2", "sqrt", "ss" | "sd") if lane.is_float() && takes_own(1) => FirstLane(None),
        ("sse" | "sse2" | "avx", "sqrt", _) if lane.is_float() && takes_own(1) => Generic(Intrinsic::SQRT, ""),
        ("sse" | "sse2", "add" | "sub" | "mul" | "div", "ss" | "sd") if lane.is_float() && takes_own(2) => {
            FirstLane(Opcode::from_keyword(format!("f{operation}").as_bytes()))
        }
        (_, "pmulu", _) if takes_halves => WideningMultiply { signed: false },
        (_, "pmul" | "pmuldq", _) if takes_halves => WideningMultiply { signed: true },
        ("vcvtph2ps", "128" | "256", "") if lane == Type::FLOAT && lanes <= 8 => {
            (params == [ctx.vector_type(Type::I16, 8)]).then_some(HalfToFloat)?
        }
        ("ssse3" | "avx2", "pabs", _) if lane.is_int() && lanes > 1 && takes_own(1) => Generic(Intrinsic::ABS, ""),
        _ if !lane.is_int() || !takes_own(2) => return None,
        ("xop", _, "") => {
            Compare(xop_comparison(operation.strip_prefix("vpcom")?.strip_suffix(['b', 'w', 'd', 'q'])?)?)
        }
        ("sse2" | "sse41" | "avx2", ..) => {
            let families = [
                ("padds", Intrinsic::SADD_SAT),
                ("paddus", Intrinsic::UADD_SAT),
                ("psubs", Intrinsic::SSUB_SAT),
                ("psubus", Intrinsic::USUB_SAT),
                ("pmaxs", Intrinsic::SMAX),
                ("pmaxu", Intrinsic::UMAX),
                ("pmins", Intrinsic::SMIN),
                ("pminu", Intrinsic::UMIN),
            ];
            Generic(families.iter().find(|(family, _)| operation.starts_with(family))?.1, "")
        }
        _ => return None,
    })
}

/// What a word such as `ltu` or `true` compares.
fn xop_comparison(word: &str) -> Option<Result<Predicate, bool>> {
    let (relation, sign) = word.strip_suffix('u').map_or((word, "s"), |relation| (relation, "u"));
    if let Ok(truth) = relation.parse() {
        return Some(Err(truth));
    }
    let sign = if matches!(relation, "eq" | "ne") { "" } else { sign };
    Predicate::int_from_keyword(format!("{sign}{relation}").as_bytes()).map(Ok)
}

impl Expansion {
    /// Builds the code, unless the arguments are not the constants that they must be.
    pub fn build(self, b: &mut Builder<'_, '_>, args: &[Value], ty: Type) -> Option<Value> {
        let (ctx, first, last) = (b.ctx(), args[0], args[args.len() - 1]);
        Some(match self {
            Self::Generic(intrinsic, name) => {
                let own = b.ty(first);
                let count = ctx.signature(intrinsic.function_type(ctx, &[own])?).params().len();
                let args: Vec<Value> = args.iter().copied().chain([ctx.bool(false).into()]).take(count).collect();
                let call = b.named(name).intrinsic(Flags::NONE, intrinsic, &[own], &args);
                let result = if own == ty { call.into() } else { b.trunc(call, ty) };
                if own != ty {
                    b.editor.derive_name(result, call, ".trunc");
                }
                result
            }
            Self::Rotate(shift) => {
                let amount = if args.len() == 2 { b.resize(last, ty, false) } else { ctx.small_int(ty, 32).into() };
                b.intrinsic(Flags::NONE, shift, &[ty], &[first, first, amount]).into()
            }
            Self::Cast(opcode) => b.cast(opcode, Flags::NONE, first, ty),
            Self::Atomic(op) => {
                let plain = Access::plain(Align::from_bytes(ctx.store_size(ty)?)?);
                b.atomic_rmw(op, first, last, Access { ordering: AtomicOrdering::SeqCst, ..plain }).into()
            }
            Self::Abs => {
                let negated = b.named("neg").neg(first);
                let is_positive = b.named("abs.cond").icmp(Predicate::Sge, first, ctx.zero(ty));
                b.named("abs").select(is_positive, first, negated)
            }
            Self::InvariantLoad => {
                let align = Align::from_bytes(ctx.as_int(last)?.to_u64()?)?;
                let address = b.addrspacecast(first, Type::ptr(1));
                let load = b.load(ty, address, Access::plain(align));
                b.editor
                    .set_attachments(load, ctx.intern_attachments(&[(MdKind::INVARIANT_LOAD, ctx.md_tuple::<Md>([]))]));
                load.into()
            }
            Self::Splice => {
                let offset = ctx.as_int(last)?.to_i64()?;
                let side = if offset < 0 { "llvm.vector.splice.right" } else { "llvm.vector.splice.left" };
                let args = [first, args[1], ctx.small_int(Type::I32, offset.abs()).into()];
                b.intrinsic(Flags::NONE, Intrinsic::named(side), &[ty], &args).into()
            }
            Self::FirstLane(None) => {
                let lane = b.extract_element(first, ctx.zero(Type::I64));
                let root = b.intrinsic(Flags::NONE, Intrinsic::SQRT, &[ctx.scalar_type(ty)], &[lane]);
                b.insert_element(first, root, ctx.zero(Type::I64))
            }
            Self::FirstLane(Some(opcode)) => {
                let [left, right] = [first, last].map(|vector| b.extract_element(vector, ctx.zero(Type::I32)));
                let lane = b.binary(opcode, Flags::NONE, left, right);
                b.insert_element(first, lane, ctx.zero(Type::I32))
            }
            Self::WideningMultiply { signed } => {
                let (half, low) = (ctx.small_int(ty, 32), ctx.int(ty, Int::low_bits(64, 32)));
                let [left, right] = [first, last].map(|pairs| b.bitcast(pairs, ty)).map(|wide| {
                    let raised = signed.then(|| b.shl(wide, half));
                    if let Some(raised) = raised { b.ashr(raised, half) } else { b.and(wide, low) }
                });
                b.mul(left, right)
            }
            Self::HalfToFloat => {
                let lanes: Vec<_> = (0..ctx.fixed_lanes(ty)?).map(Some).collect();
                let bits = if lanes.len() == 8 { first } else { b.shuffle(first, first, &lanes) };
                let halves = b.bitcast(bits, ctx.with_scalar_type(ty, Type::HALF));
                b.named("cvtph2ps").cast(Opcode::FPExt, Flags::NONE, halves, ty)
            }
            Self::Compare(Ok(predicate)) => {
                let holds = b.icmp(predicate, first, last);
                b.sext(holds, ty)
            }
            Self::Compare(Err(truth)) => ctx.small_int(ty, -i64::from(truth)).into(),
        })
    }
}
