//! Module flags, alias tags and section names in their old forms.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Arch, Context, GlobalKind, Md, MdKind, Module, Place, Type};

/// How the linker merges a module flag.
mod merge {
    pub const ERROR: i64 = 1;
    pub const OVERRIDE: i64 = 4;
    pub const MAX: i64 = 7;
    pub const MIN: i64 = 8;
}

/// The three parts of a module flag.
#[derive(Clone, Copy, PartialEq)]
struct Flag<'a> {
    merge: i64,
    key: &'a [u8],
    value: Md,
}

impl<'a> Flag<'a> {
    fn read(ctx: &'a Context, md: Md) -> Option<Self> {
        let node = ctx.node(md).filter(|node| node.items().len() == 3)?;
        let merge = ctx.md_scalar_int(node.item(0))?.to_i64()?;
        Some(Self { merge, key: ctx.md_as_string(node.item(1)?)?, value: node.item(2)? })
    }

    fn intern(self, ctx: &Context) -> Md {
        ctx.md_tuple([number(ctx, Type::I32, self.merge), ctx.md_string(self.key), self.value])
    }
}

fn number(ctx: &Context, ty: Type, value: i64) -> Md {
    ctx.md_constant(ctx.small_int(ty, value))
}

fn without_spaces(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&byte| byte != b' ').collect()
}

pub(super) fn upgrade_flags(module: &mut Module) {
    let ctx = &module.ctx;
    let mut lists = module.named_metadata.iter_mut();
    let Some((_, flags)) = lists.find(|(name, _)| ctx.bytes(*name) == b"llvm.module.flags") else { return };
    let mut added = Vec::new();
    let has = |key: &[u8]| flags.iter().any(|&md| Flag::read(ctx, md).is_some_and(|flag| flag.key == key));
    if has(b"Objective-C Image Info Version") && !has(b"Objective-C Class Properties") {
        added.push(Flag {
            merge: merge::OVERRIDE,
            key: b"Objective-C Class Properties",
            value: number(ctx, Type::I32, 0),
        });
    }
    for md in flags.iter_mut() {
        let Some(old) = Flag::read(ctx, *md) else { continue };
        let new = upgraded_flag(ctx, old, &mut added);
        if new != old {
            *md = new.intern(ctx);
        }
    }
    flags.extend(added.into_iter().map(|flag| flag.intern(ctx)));
    move_branch_protection(module);
}

fn upgraded_flag<'a>(ctx: &Context, old: Flag<'a>, added: &mut Vec<Flag<'a>>) -> Flag<'a> {
    let protects = old.key == b"branch-target-enforcement" || old.key.starts_with(b"sign-return-address");
    match (old.key, old.merge) {
        (b"PIC Level", merge::ERROR | merge::MAX) => Flag { merge: merge::MIN, ..old },
        (b"PIE Level", merge::ERROR) => Flag { merge: merge::MAX, ..old },
        (_, merge::ERROR) if protects => Flag { merge: merge::MIN, ..old },
        (b"amdgpu_code_object_version", _) => Flag { key: b"amdhsa_code_object_version", ..old },
        (b"Objective-C Image Info Section", _) if let Some(section) = ctx.md_as_string(old.value) => {
            Flag { value: ctx.md_string(without_spaces(section)), ..old }
        }
        // Swift once kept its versions in the upper bytes of this flag.
        (b"Objective-C Garbage Collection", _)
            if let Some(int) = ctx.md_scalar_int(old.value).filter(|int| int.width() != 8) =>
        {
            let [own, abi, minor, major] = (int.low_word() as u32).to_le_bytes();
            let flag = |key, ty, byte: u8| Flag { merge: merge::ERROR, key, value: number(ctx, ty, byte.into()) };
            if [abi, minor, major] != [0; 3] {
                added.push(flag(b"Swift ABI Version", Type::I32, abi));
                added.push(flag(b"Swift Major Version", Type::I8, major));
                added.push(flag(b"Swift Minor Version", Type::I8, minor));
            }
            flag(old.key, Type::I8, own)
        }
        _ => old,
    }
}

/// On Arm, a protection flag of 1 applies to each function that says nothing else. A 2 says that they all carry it.
fn move_branch_protection(module: &mut Module) {
    const SWITCHES: [&str; 3] = ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"];
    const SIGNING: [&str; 3] = ["sign-return-address", "sign-return-address-all", "sign-return-address-with-bkey"];
    let ctx = &module.ctx;
    let is_arm = matches!(ctx.triple().arch, Arch::AArch64 | Arch::AArch64Ilp32 | Arch::Arm | Arch::Thumb);
    let mut lists = module.named_metadata.iter_mut().filter(|_| is_arm);
    let Some((_, flags)) = lists.find(|(name, _)| ctx.bytes(*name) == b"llvm.module.flags") else { return };
    let value = |flag: Flag| ctx.md_scalar_int(flag.value).and_then(|int| int.to_u64());
    let own =
        |md| Flag::read(ctx, md).filter(|flag| SWITCHES.iter().chain(&SIGNING).any(|key| key.as_bytes() == flag.key));
    if flags.iter().any(|&md| own(md).and_then(value) == Some(2)) {
        return;
    }
    let mut on = Vec::new();
    for md in flags {
        if let Some(flag) = own(*md).filter(|&flag| value(flag) == Some(1)) {
            on.push(flag.key.to_vec());
            *md = Flag { merge: merge::MIN, value: number(ctx, Type::I32, 2), ..flag }.intern(ctx);
        }
    }
    let is_on = |key: &str| on.iter().any(|other| other == key.as_bytes());
    let [signs, signs_all, has_b_key] = SIGNING.map(is_on);
    let signing = [
        ("sign-return-address", if signs_all { "all" } else { "non-leaf" }),
        ("sign-return-address-key", if has_b_key { "b_key" } else { "a_key" }),
    ];
    for function in module.bodies.iter().map(|body| body.function()) {
        let ctx = &mut module.ctx;
        let mut attrs = ctx.global(function).function().map(|function| function.attrs).unwrap_or_default();
        let defaults = signing
            .into_iter()
            .filter(|_| signs)
            .chain(SWITCHES.into_iter().filter(|key| is_on(key)).map(|key| (key, "")));
        for (key, value) in defaults {
            if ctx.fn_attrs(attrs).string(ctx, key).is_none() {
                attrs = ctx.with_attr(attrs, Place::Function, ctx.string_attr(key, value));
            }
        }
        for key in SWITCHES {
            attrs = match ctx.fn_attrs(attrs).string(ctx, key) {
                Some(b"true") => ctx.with_attr(attrs, Place::Function, ctx.string_attr(key, "")),
                Some(b"false") => ctx.without_string_attr(attrs, Place::Function, key),
                _ => attrs,
            };
        }
        if let GlobalKind::Function(function) = &mut ctx.global_mut(function).kind {
            function.attrs = attrs;
        }
    }
}

pub(super) fn upgrade_sections(module: &mut Module) {
    let ctx = &mut module.ctx;
    for &global in &module.globals {
        let section = ctx.global(global).section.map(|section| ctx.bytes(section));
        if let Some(old) = section.filter(|section| section.starts_with(b"__DATA, __objc_catlist")) {
            ctx.global_mut(global).section = Some(ctx.symbol(without_spaces(old)));
        }
    }
}

/// Turns each `!tbaa` that is a scalar type into an access to the whole of that type.
pub(super) fn upgrade_alias_tags(module: &mut Module) {
    let ctx = &module.ctx;
    let upgraded = |list| {
        let old = ctx.attachment(list, MdKind::TBAA)?;
        let (items, offset): (Vec<_>, _) = (ctx.node(old)?.items().collect(), || Some(number(ctx, Type::I64, 0)));
        let new = match items[..] {
            [] => return None,
            [Some(base), _, _, ..] if base.is_node() => return None,
            [name, parent, is_constant] => {
                let scalar = Some(ctx.md_tuple([name, parent]));
                ctx.md_tuple([scalar, scalar, offset(), is_constant])
            }
            _ => ctx.md_tuple([Some(old), Some(old), offset()]),
        };
        Some((list, ctx.with_attachment(list, MdKind::TBAA, new)))
    };
    let changes: FxHashMap<_, _> = ctx.attachment_lists().filter_map(upgraded).collect();
    if changes.is_empty() {
        return;
    }
    module.bodies.par_iter_mut().for_each(|body| {
        let changed: Vec<_> =
            body.all_insts().filter_map(|inst| Some((inst, changes.get(&body.attachments(inst))?))).collect();
        changed.into_iter().for_each(|(inst, &list)| body.set_attachments(inst, list));
    });
}
