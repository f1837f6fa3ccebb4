//! The statepoints of garbage collection.
//!
//! A statepoint's arguments are an id, a size, a callee, a count, flags, that many arguments, and two zeros.

use super::intrinsic::{Rule, Site};
use crate::{AttrKind, Context, FunctionType, Inst, Intrinsic, Opcode};

const CALLEE: usize = 2;
const FIRST_ARGUMENT: usize = 5;

fn wrapped_signature<'a>(ctx: &'a Context, site: Site<'_, '_>, statepoint: Inst) -> Option<&'a FunctionType> {
    let [own, _] = site.checker.body.call_attrs(ctx, statepoint);
    ctx.param_attrs(own, CALLEE).ty(AttrKind::ElementType).filter(|ty| ty.is_function()).map(|ty| ctx.signature(ty))
}

pub fn statepoint_rule(site: Site<'_, '_>) -> Rule {
    let Some(signature) = wrapped_signature(site.ctx, site, site.inst) else {
        return (false, "needs a function type as the 'elementtype' of its callee");
    };
    let (params, count) = (signature.params(), site.number(3).unwrap_or(0) as usize);
    let end = FIRST_ARGUMENT + count;
    if site.args.len() != end + 2 || site.number(end) != Some(0) || site.number(end + 1) != Some(0) {
        return (false, "needs as many arguments as it counts, and then two zeros");
    }
    let counted = count == params.len() || signature.is_variadic() && count > params.len();
    if !counted || params.iter().enumerate().any(|(at, &param)| site.ty(FIRST_ARGUMENT + at) != param) {
        return (false, "needs arguments that match its callee");
    }
    let sound = site.is_below(1, 1 << 31) && site.is_below(4, 4) && site.checker.function.gc.is_some();
    (sound, "needs a collector, a size that is not negative, and known flags")
}

/// `gc.result` and `gc.relocate`.
pub fn projection_rule(site: Site<'_, '_>) -> Rule {
    let Site { ctx, checker, args, result, .. } = site;
    let body = checker.body;
    if args[0].is_const() {
        return (
            ctx.is_undef_or_poison(args[0]) || site.intrinsic == Intrinsic::EXPERIMENTAL_GC_RELOCATE,
            "needs a statepoint",
        );
    }
    let unwound = |pad| body.terminator(*checker.predecessors(body.parent(pad)?).first()?);
    let source = body.defined_by(args[0], Opcode::LandingPad).map_or(args[0].as_inst(), unwound);
    let is_statepoint =
        |&inst: &Inst| checker.intrinsic_behind(inst.into()) == Some(Intrinsic::EXPERIMENTAL_GC_STATEPOINT);
    let Some(statepoint) = source.filter(is_statepoint) else { return (false, "needs a statepoint") };
    if site.intrinsic == Intrinsic::EXPERIMENTAL_GC_RESULT {
        return (
            wrapped_signature(ctx, site, statepoint).is_some_and(|it| it.result() == result),
            "needs the callee's result type",
        );
    }
    let live = checker.bundle(statepoint, b"gc-live").unwrap_or_default();
    let relocated = |position| live.get(usize::try_from(site.number(position)?).ok()?);
    let derived = relocated(1).and(relocated(2)).map(|&value| checker.type_of(value));
    let alike = |ty| ctx.scalar_type(ty) == ctx.scalar_type(result) && ty.is_vector() == result.is_vector();
    (ctx.scalar_type(result).is_ptr() && derived.is_some_and(alike), "needs live pointers of the type that it gives")
}
