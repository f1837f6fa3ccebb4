//! Functions, apart from their bodies.

use super::{Check, Locate, attachment, attribute, operation};
use crate::metadata::NodeKind;
use crate::{AttrKind, CallingConv, Context, Function, FunctionType, GlobalData, Linkage, MdKind, Type};

/// The calling conventions that have rules of their own.
pub mod conv {
    use crate::CallingConv;

    pub const FAST: CallingConv = CallingConv(8);
    pub const COLD: CallingConv = CallingConv(9);
    pub const TAIL: CallingConv = CallingConv(18);
    pub const SWIFT_TAIL: CallingConv = CallingConv(20);
    pub const PTX_KERNEL: CallingConv = CallingConv(71);
    pub const PTX_DEVICE: CallingConv = CallingConv(72);
    pub const SPIR_KERNEL: CallingConv = CallingConv(76);
    pub const INTEL_OPENCL: CallingConv = CallingConv(77);
    pub const X86_INTERRUPT: CallingConv = CallingConv(83);
    pub const AMDGPU_VS: CallingConv = CallingConv(87);
    pub const AMDGPU_GS: CallingConv = CallingConv(88);
    pub const AMDGPU_PS: CallingConv = CallingConv(89);
    pub const AMDGPU_CS: CallingConv = CallingConv(90);
    pub const AMDGPU_KERNEL: CallingConv = CallingConv(91);
    pub const AMDGPU_HS: CallingConv = CallingConv(93);
    pub const AMDGPU_LS: CallingConv = CallingConv(95);
    pub const AMDGPU_ES: CallingConv = CallingConv(96);
    pub const AMDGPU_CHAIN: CallingConv = CallingConv(104);
    pub const AMDGPU_CHAIN_PRESERVE: CallingConv = CallingConv(105);
    pub const AMDGPU_WHOLE_WAVE: CallingConv = CallingConv(124);
}

use conv::*;

fn returns_nothing(conv: CallingConv) -> bool {
    matches!(conv, AMDGPU_KERNEL | SPIR_KERNEL | AMDGPU_CHAIN | AMDGPU_CHAIN_PRESERVE)
}

fn is_entry_point(conv: CallingConv) -> bool {
    returns_nothing(conv) || matches!(conv, AMDGPU_VS | AMDGPU_GS | AMDGPU_PS | AMDGPU_CS | AMDGPU_HS)
}

#[inline]
pub fn is_callable(conv: CallingConv) -> bool {
    conv == CallingConv::C || !is_entry_point(conv) && !matches!(conv, AMDGPU_LS | AMDGPU_ES | AMDGPU_WHOLE_WAVE)
}

/// What depends only on the signature, the attributes, the convention and whether it is an intrinsic.
pub fn check_shape(ctx: &Context, ty: Type, function: &Function, is_intrinsic: bool) -> Check {
    require!(ty.is_function(), "a function needs a function type");
    let (signature, attrs) = (ctx.signature(ty), function.attrs);
    let (result, params) = (signature.result(), signature.params());
    require!(result == Type::VOID || operation::is_data(result), "a function cannot return this type");
    let passable = |&ty: &Type| operation::is_data(ty) || is_intrinsic && ty == Type::METADATA;
    require!(params.iter().all(passable), "a function cannot take this type");
    let special = |&ty: &Type| ty == Type::X86_AMX || operation::is_token_like(ctx, ty);
    let plain = is_intrinsic || !params.iter().chain([&result]).any(special);
    require!(plain, "only an intrinsic can take or return a token or x86_amx");

    require!(ctx.param_attr_sets(attrs).len() <= params.len(), "there are attributes past the last parameter");
    attribute::check_list(ctx, attrs, signature, is_intrinsic)?;
    let has = |kind| ctx.attr_kinds(attrs).contains(kind);
    require!(!has(AttrKind::StructRet) || result == Type::VOID, "a function with an 'sret' parameter must return void");
    for kind in [AttrKind::Builtin, AttrKind::ElementType] {
        require!(!has(kind), "only a call can have '{kind}'");
    }
    let for_calls = ctx.fn_attrs(attrs).string(ctx, "aarch64_zt0_undef");
    require!(for_calls.is_none(), "only a call can have \"aarch64_zt0_undef\"");
    check_convention(ctx, function, signature)
}

fn check_convention(ctx: &Context, function: &Function, signature: &FunctionType) -> Check {
    let (conv, params) = (function.conv, signature.params());
    let param_has = |position, kind| ctx.param_attrs(function.attrs, position).has(kind);
    require!(!returns_nothing(conv) || signature.result() == Type::VOID, "this calling convention must return void");
    let fixed = matches!(conv, FAST | COLD | INTEL_OPENCL | PTX_KERNEL | PTX_DEVICE | AMDGPU_WHOLE_WAVE);
    require!(
        !(signature.is_variadic() && (fixed || is_entry_point(conv))),
        "this calling convention cannot be variadic"
    );
    match conv {
        X86_INTERRUPT => {
            require!(params.is_empty() || param_has(0, AttrKind::ByVal), "the first parameter must be 'byval'")
        }
        AMDGPU_WHOLE_WAVE => {
            let mask_first = params.first() == Some(&Type::I1) && !param_has(0, AttrKind::InReg);
            require!(mask_first, "the first parameter must be an i1 that is not 'inreg'");
        }
        _ if is_entry_point(conv) => {
            for (position, ty) in params.iter().enumerate() {
                let on_stack = param_has(position, AttrKind::ByRef) && *ty == Type::ptr(ctx.layout().alloca_space);
                let in_memory =
                    [AttrKind::ByVal, AttrKind::Preallocated, AttrKind::InAlloca].map(|kind| param_has(position, kind));
                let by_stack = conv != SPIR_KERNEL && (on_stack || in_memory.contains(&true));
                require!(
                    !by_stack && !param_has(position, AttrKind::StructRet),
                    "this calling convention has no stack arguments"
                );
            }
        }
        _ => {}
    }
    Ok(())
}

pub fn check(ctx: &Context, data: &GlobalData, function: &Function, is_intrinsic: bool) -> Check {
    require!(data.linkage != Linkage::Common, "a function cannot have 'common' linkage");
    require!(!(is_intrinsic && function.defined), "an intrinsic cannot be defined");
    require!(function.defined || function.personality.is_none(), "a declaration cannot have a personality");
    let unnamed = data.unnamed_addr == Some(crate::UnnamedAddr::Global);
    require!(unnamed || !ctx.fn_attrs(function.attrs).has(AttrKind::JumpTable), "'jumptable' needs 'unnamed_addr'");

    let all = |wanted| data.metadata.iter().filter(move |entry| entry.0 == wanted).map(|entry| entry.1);
    require!(all(MdKind::PROF).count() <= usize::from(function.defined), "only a definition has a !prof, and only one");
    require!(all(MdKind::KCFI_TYPE).count() <= 1, "a function can have only one !kcfi_type");
    for &(kind, md) in &data.metadata {
        attachment::check_on_function(ctx, kind, md).at_node(md)?;
    }
    let check_subprogram = || {
        require!(!function.defined || all(MdKind::DBG).count() <= 1, "a function can have only one !dbg");
        for md in all(MdKind::DBG) {
            let node = need!(ctx.node_of(md, NodeKind::Subprogram), "a function's !dbg must be a DISubprogram");
            require!(node.is_distinct() == function.defined, "a DISubprogram is distinct exactly for a definition");
        }
        Ok(())
    };
    check_subprogram().in_debug_info()
}
