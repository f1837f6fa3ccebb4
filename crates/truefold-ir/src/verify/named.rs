//! Named metadata and module flags.

use rustc_hash::FxHashMap;

use super::{Check, Locate};
use crate::metadata::{Node, NodeKind};
use crate::{Context, Md, Module};

pub const DEBUG_INFO_VERSION: u64 = 3;

// How the linker merges a flag.
const ERROR: u64 = 1;
const REQUIRE: u64 = 3;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

fn nodes_named<'a>(module: &'a Module, name: &str) -> impl Iterator<Item = Md> + use<'a> {
    let name = module.ctx.find_symbol(name);
    module.named_metadata.iter().filter(move |list| Some(list.0) == name).flat_map(|list| list.1.iter().copied())
}

/// The version that the module's flags claim, or zero.
pub fn debug_info_version(module: &Module) -> u64 {
    let ctx = &module.ctx;
    let is_version =
        |flag: &Node<'_>| flag.item(1).and_then(|key| ctx.md_as_string(key)) == Some(b"Debug Info Version");
    let flag = nodes_named(module, "llvm.module.flags").filter_map(|flag| ctx.node(flag)).find(is_version);
    flag.and_then(|flag| ctx.md_scalar_int(flag.item(2))?.to_u64()).unwrap_or(0)
}

pub fn check_all(module: &Module) -> Check {
    let ctx = &module.ctx;
    for (name, nodes) in &module.named_metadata {
        let name = ctx.bytes(*name);
        let is_debug_info = name.starts_with(b"llvm.dbg.");
        let check = || {
            require!(!is_debug_info || name == b"llvm.dbg.cu", "names that start with 'llvm.dbg.' are reserved");
            nodes.iter().try_for_each(|&md| check_entry(ctx, name, md).at_node(md))
        };
        if is_debug_info { check().in_debug_info()? } else { check()? }
    }
    check_flags(module)
}

fn check_entry(ctx: &Context, name: &[u8], md: Md) -> Check {
    let node = need!(ctx.node(md), "named metadata can list only nodes");
    let fits = match name {
        b"llvm.dbg.cu" => node.kind() == NodeKind::CompileUnit,
        b"llvm.ident" | b"llvm.commandline" => {
            node.items().len() == 1 && node.item(0).and_then(Md::as_symbol).is_some()
        }
        b"llvm.errno.tbaa" => return super::tbaa::Checked::default().check_tag(ctx, md),
        _ => true,
    };
    require!(fits, "an entry of !{} has the wrong form", name.escape_ascii());
    Ok(())
}

fn check_flags(module: &Module) -> Check {
    let ctx = &module.ctx;
    let (mut values, mut required) = (FxHashMap::default(), Vec::new());
    for md in nodes_named(module, "llvm.module.flags") {
        match check_flag(ctx, md).at_node(md)? {
            (REQUIRE, _, pair) => required.extend(pair.and_then(|pair| ctx.node(pair))),
            (_, key, value) => require!(values.insert(key, value).is_none(), "two module flags have the same key"),
        }
    }
    let is_met = |pair: &Node<'_>| pair.item(0).and_then(|key| values.get(&key)) == Some(&pair.item(1));
    require!(required.iter().all(is_met), "a module flag requires another that is missing or has a different value");
    let has = |key| ctx.find_symbol(key).is_some_and(|key| values.contains_key(&Md::string(key)));
    let paired = has("aarch64-elf-pauthabi-platform") == has("aarch64-elf-pauthabi-version");
    require!(paired, "the platform and the version of the pointer authentication ABI go together");
    Ok(())
}

/// Gives the flag's behaviour, key and value.
fn check_flag(ctx: &Context, md: Md) -> Check<(u64, Md, Option<Md>)> {
    let flag = need!(ctx.node(md).filter(|flag| flag.items().len() == 3), "a module flag has three operands");
    let behaviour = ctx.md_scalar_int(flag.item(0)).and_then(|int| int.to_u64());
    let behaviour =
        need!(behaviour.filter(|it| (ERROR..=MIN).contains(it)), "a module flag's behaviour is from 1 to 8");
    let name = need!(flag.item(1).and_then(Md::as_symbol), "a module flag's key must be a string");
    let (value, key) = (flag.item(2), ctx.bytes(name));
    let (number, node) = (ctx.md_scalar_int(value), value.and_then(|value| ctx.node(value)));
    let mergeable = match behaviour {
        MAX => number.is_some(),
        MIN => number.is_some_and(|number| !number.is_negative()),
        APPEND | APPEND_UNIQUE => node.is_some(),
        REQUIRE => node.is_some_and(|pair| pair.items().len() == 2 && pair.item(0).and_then(Md::as_symbol).is_some()),
        _ => true,
    };
    let fits = match key {
        b"wchar_size" | b"SemanticInterposition" => number.is_some(),
        b"CG Profile" => node.is_some_and(|list| list.items().all(|edge| is_profile_edge(ctx, edge))),
        _ => true,
    };
    require!(mergeable && fits, "the module flag \"{}\" has the wrong kind of value", key.escape_ascii());
    Ok((behaviour, Md::string(name), value))
}

/// A caller, a callee and a count.
fn is_profile_edge(ctx: &Context, edge: Option<Md>) -> bool {
    let Some(edge) = edge.and_then(|edge| ctx.node(edge)) else { return false };
    let is_function = |md| ctx.md_as_constant(md).is_some_and(|constant| ctx.const_type(constant).is_ptr());
    edge.items().len() == 3
        && edge.items().take(2).flatten().all(is_function)
        && ctx.md_scalar_int(edge.item(2)).is_some()
}
