//! The operands of the intrinsics of targets.

use super::Check;
use super::function::conv::*;
use super::intrinsic::{Rule, Site};
use crate::{AttrKind, CallingConv, Opcode, Type};

pub fn check(site: Site<'_, '_>) -> Check {
    let name = site.intrinsic.name();
    let typed = |position| (site.attrs(position).has(AttrKind::ElementType), "needs 'elementtype' on its address");
    let (holds, demand) = match name["llvm.".len()..].split_once('.').unwrap_or_default() {
        ("aarch64", "ldxr" | "ldaxr") | ("arm", "ldrex" | "ldaex") => typed(0),
        ("aarch64", "stxr" | "stlxr") | ("arm", "strex" | "stlex") => typed(1),
        ("aarch64", "prefetch") => (
            [2, 4, 2, 2].into_iter().zip(1..).all(|(limit, at)| site.is_below(at, limit)),
            "has an argument out of range",
        ),
        ("nvvm", "setmaxnreg.inc.sync.aligned.u32" | "setmaxnreg.dec.sync.aligned.u32") => {
            (site.number(0).is_some_and(|count| count % 8 == 0), "needs a multiple of 8")
        }
        ("amdgcn", operation) => amdgcn_rule(site, operation),
        _ => return Ok(()),
    };
    require!(holds, "'{name}' {demand}");
    Ok(())
}

fn amdgcn_rule(site: Site<'_, '_>, operation: &str) -> Rule {
    let Site { ctx, checker, args, .. } = site;
    let conv = checker.function.conv;
    let in_chain = matches!(conv, AMDGPU_CHAIN | AMDGPU_CHAIN_PRESERVE);
    match operation {
        "cs.chain" => {
            let in_register = |position| checker.body.param_has(ctx, site.inst, position, AttrKind::InReg);
            let ends =
                site.next().is_some_and(|next| matches!(checker.body.opcode(next), Opcode::Unreachable | Opcode::Call));
            let may_chain = !super::function::is_callable(conv) && !matches!(conv, AMDGPU_KERNEL | SPIR_KERNEL);
            (may_chain && in_register(2) && !in_register(3) && ends, "must end a shader, with only its scalars 'inreg'")
        }
        "set.inactive.chain.arg" => (
            in_chain && parameter_in_register(site, 1) == Some(false),
            "needs a chain function's parameter that is not 'inreg'",
        ),
        "init.exec.from.input" => (parameter_in_register(site, 0) == Some(true), "needs an 'inreg' parameter"),
        "s.prefetch.data" => {
            (!matches!(site.ty(0).address_space(), Some(2 | 3 | 5 | 7..=9)), "needs global or constant memory")
        }
        "call.whole.wave" => {
            let callee = ctx.as_global(args[0]).and_then(|callee| ctx.global(callee).function());
            (callee.map_or(CallingConv::C, |callee| callee.conv) == AMDGPU_WHOLE_WAVE, "needs a whole-wave function")
        }
        "mfma.scale.f32.16x16x128.f8f6f4" | "mfma.scale.f32.32x32x64.f8f6f4" => {
            (holds_format(site, 0, 3, 1) && holds_format(site, 1, 4, 1), "needs 4, 6 or 8 i32s, enough for the format")
        }
        "wmma.f32.16x16x128.f8f6f4" | "wmma.scale.f32.16x16x128.f8f6f4" | "wmma.scale16.f32.16x16x128.f8f6f4" => (
            holds_format(site, 1, 0, 2) && holds_format(site, 3, 2, 2),
            "needs 8, 12 or 16 i32s, enough for the format",
        ),
        _ => (true, ""),
    }
}

/// Whether an argument is `inreg` in the calling function, if it is one of that function's parameters.
fn parameter_in_register(site: Site<'_, '_>, position: usize) -> Option<bool> {
    Some(site.ctx.param_attrs(site.checker.function.attrs, site.args[position].as_arg()?).has(AttrKind::InReg))
}

/// Whether a matrix has registers enough for the 8-, 6- or 4-bit format that another argument selects.
fn holds_format(site: Site<'_, '_>, matrix: usize, format: usize, registers_per_bit: u32) -> bool {
    let bits = site.number(format).and_then(|format| [8, 8, 6, 6, 4].get(format as usize).copied());
    let fits = |room: u32| {
        bits.is_some_and(|bits| bits <= room)
            && site.ty(matrix) == site.ctx.vector_type(Type::I32, room * registers_per_bit)
    };
    [4, 6, 8].into_iter().any(fits)
}
