//! Text for LLVM 19, 20 and 21.
//!
//! What those lack is dropped if it only adds knowledge, and is otherwise put in the form that they have.

use std::io::{self, Write};

use truefold_ir::metadata::{Field, NodeKind};
use truefold_ir::{
    AttrKind, AttrList, AttrMask, AttrSet, Attribute, Call, Captures, Context, Detail, Editor, Flags, Global,
    GlobalKind, Inst, Intrinsic, MemoryEffects, MemoryKind, Module, Opcode, Operation, Place, Type, Value,
};

/// The versions of LLVM that can be written for.
pub const LLVM_VERSIONS: std::ops::RangeInclusive<u8> = 19..=22;

/// Attributes that only add knowledge, by the version that brought them.
const HINTS: [(u8, AttrMask); 3] = [
    (20, AttrMask::of(&[AttrKind::CoroElideSafe, AttrKind::NoDivergenceSource, AttrKind::NoExt])),
    (21, AttrMask::of(&[AttrKind::DeadOnReturn])),
    (22, AttrMask::of(&[AttrKind::NoCreateUndefOrPoison])),
];
/// Attributes that ask for something, by the version that brought them.
const REQUESTS: [(u8, AttrKind); 4] = [
    (20, AttrKind::SanitizeRealtime),
    (20, AttrKind::SanitizeRealtimeBlocking),
    (20, AttrKind::SanitizeType),
    (22, AttrKind::SanitizeAllocToken),
];

/// Whether a version of LLVM has a field of debug information. A debugger can do without those that came later.
#[inline]
pub(crate) fn knows_field(version: u8, kind: NodeKind, field: Field) -> bool {
    version >= *LLVM_VERSIONS.end()
        || match field {
            Field::NumExtraInhabitants | Field::Specification => version >= 20,
            Field::AtomGroup | Field::AtomRank | Field::KeyInstructions | Field::EnumKind | Field::BitStride => {
                version >= 21
            }
            Field::Column | Field::IsArtificial | Field::CoroSuspendIdx if kind == NodeKind::Label => version >= 21,
            Field::DataSize | Field::SourceLanguageVersion => false,
            _ => true,
        }
}

/// Writes a module as text that LLVM of this version reads. For an older one, the module is of no use afterwards.
///
/// # Errors
/// Those of `out`, and [`io::ErrorKind::InvalidInput`] with nothing written if that version cannot say what the module does.
pub fn write_module_for(
    module: &mut Module,
    version: u8,
    identifier: &[u8],
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    if version < *LLVM_VERSIONS.end() {
        let refusal = |what| io::Error::new(io::ErrorKind::InvalidInput, format!("LLVM {version} has no {what}"));
        downgrade(module, version).map_err(refusal)?;
    }
    crate::write::write_as(module, version, identifier, out)
}

fn downgrade(module: &mut Module, version: u8) -> Result<(), &'static str> {
    let rewrite = |editor: &mut Editor<'_>| {
        editor.all_insts().collect::<Vec<_>>().into_iter().try_for_each(|inst| instruction(editor, inst, version))
    };
    module.edit_bodies(rewrite).into_iter().collect::<Result<(), _>>()?;
    for &global in &module.globals {
        let ctx = &mut *module.ctx;
        let Some(function) = ctx.global(global).function() else { continue };
        // LLVM gives an intrinsic its attributes itself.
        let attrs =
            if function.intrinsic.is_some() { AttrList::EMPTY } else { attributes(ctx, function.attrs, version)? };
        let signature = lost_argument(ctx, global).map(|(.., signature)| signature);
        let data = ctx.global_mut(global);
        data.ty = signature.unwrap_or(data.ty);
        if let GlobalKind::Function(function) = &mut data.kind {
            function.attrs = attrs;
        }
    }
    Ok(())
}

fn attributes(ctx: &Context, list: AttrList, version: u8) -> Result<AttrList, &'static str> {
    if let Some((_, kind)) =
        REQUESTS.iter().find(|&&(since, kind)| version < since && ctx.attr_kinds(list).contains(kind))
    {
        return Err(kind.keyword());
    }
    let older = |attribute: &Attribute| match *attribute {
        Attribute::Int(AttrKind::Memory, bits) => Some(effects(MemoryEffects::from_bits(bits), version).into()),
        // The writer spells `captures(none)` as `nocapture`.
        Attribute::Int(AttrKind::Captures, bits) if version < 21 && bits != Captures::NONE.bits() => None,
        Attribute::Flag(kind) if HINTS.iter().any(|&(since, kinds)| version < since && kinds.contains(kind)) => None,
        _ => Some(attribute.clone()),
    };
    let replace =
        |list, (place, set)| ctx.with_attr_set(list, place, ctx.attr_set(ctx.attrs(set).iter().filter_map(older)));
    Ok(ctx.attr_sets(list).fold(list, replace))
}

/// A kind of memory that a version lacks counts as the kind that it was part of. The text names only the kinds that
/// differ from `Other`.
fn effects(effects: MemoryEffects, version: u8) -> MemoryEffects {
    use MemoryKind::{Errno, Inaccessible, Other, Target0, Target1};
    let fold = |effects: MemoryEffects, part, whole| effects | MemoryEffects::only(whole, effects.access(part));
    let mut effects = fold(fold(effects, Target0, Inaccessible), Target1, Inaccessible);
    if version < 21 {
        effects = fold(effects, Errno, Other);
        effects = effects.with(Errno, effects.access(Other));
    }
    effects.with(Target0, effects.access(Other)).with(Target1, effects.access(Other))
}

/// For an intrinsic that lost an argument in LLVM 22: where that stood, the pointer whose alignment it was, and the
/// signature with it. The size that a lifetime marker had belongs to no pointer.
fn lost_argument(ctx: &Context, function: Global) -> Option<(usize, Option<usize>, Type)> {
    let (position, pointer) = match ctx.global(function).function()?.intrinsic? {
        Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END => (0, None),
        Intrinsic::MASKED_LOAD | Intrinsic::MASKED_GATHER => (1, Some(0)),
        Intrinsic::MASKED_STORE | Intrinsic::MASKED_SCATTER => (2, Some(1)),
        _ => return None,
    };
    let signature = ctx.signature(ctx.global(function).ty);
    let mut params = signature.params().to_vec();
    params.insert(position, if pointer.is_some() { Type::I32 } else { Type::I64 });
    Some((position, pointer, ctx.function_type(signature.result(), &params, false)))
}

fn instruction(editor: &mut Editor<'_>, inst: Inst, version: u8) -> Result<(), &'static str> {
    let (ctx, mut op) = (editor.ctx, *editor.op(inst));
    if version < 20 && (matches!(op.opcode, Opcode::ICmp | Opcode::FPExt | Opcode::FPTrunc) || op.ty.is_struct()) {
        op.flags = Flags::NONE;
    }
    match op.detail {
        _ if op.opcode == Opcode::PtrToAddr => op = Operation { opcode: Opcode::PtrToInt, ..op },
        Detail::AtomicRmw(how, _) => match how.keyword() {
            name @ ("usub_cond" | "usub_sat") if version < 20 => return Err(name),
            name @ ("fmaximum" | "fminimum") if version < 21 => return Err(name),
            _ => {}
        },
        Detail::Call(mut call) => {
            call.attrs = attributes(ctx, call.attrs, version)?;
            if let Some((position, pointer, signature)) =
                editor.callee(ctx, inst).and_then(|callee| lost_argument(ctx, callee))
            {
                let align =
                    pointer.map(|pointer| ctx.param_attrs(call.attrs, pointer).align().unwrap_or_default().bytes());
                let argument = align
                    .map_or(ctx.small_int(Type::I64, -1), |bytes| ctx.small_int(Type::I32, bytes.min(1 << 30) as i64));
                let mut operands: Vec<Value> = editor.operands(inst).to_vec();
                operands.insert(1 + position, argument.into());
                editor.set_operands(inst, &operands);
                let attrs = ctx.attr_list(ctx.attr_set_at(call.attrs, Place::Function), AttrSet::EMPTY, &[]);
                call = Call { signature, attrs, arg_count: call.arg_count + 1, ..call };
            }
            op.detail = Detail::Call(call);
        }
        _ => {}
    }
    editor.set_op(inst, op);
    Ok(())
}
