//! The attributes of a function or a call as a whole.

use super::Check;
use crate::{AllocKind, AttrKind, AttrList, Attrs, Context, DenormalMode, MemoryKind, Type};

pub fn check(ctx: &Context, list: AttrList, params: &[Type]) -> Check {
    let attrs = ctx.fn_attrs(list);
    require!(!attrs.has(AttrKind::OptNone) || attrs.has(AttrKind::NoInline), "'optnone' needs 'noinline'");
    let may_write = attrs.memory().access(MemoryKind::Argument).writes();
    require!(
        may_write || !ctx.attr_kinds(list).contains(AttrKind::Writable),
        "'writable' needs 'memory' to allow writes"
    );
    if let Some((size, count)) = attrs.alloc_size() {
        let names_integer = |position: u32| params.get(position as usize).is_some_and(|ty| ty.is_int());
        require!(names_integer(size) && count.is_none_or(names_integer), "'allocsize' must name integer parameters");
    }
    if attrs.has(AttrKind::AllocKind) {
        check_alloc_kind(attrs.alloc_kind())?;
    }
    if let Some((min, max)) = attrs.vscale_range() {
        let valid = min.is_power_of_two() && max.is_none_or(|max| max.is_power_of_two() && min <= max);
        require!(valid, "the bounds of 'vscale_range' must be powers of two, in order");
    }
    check_strings(ctx, attrs)
}

fn check_alloc_kind(kind: AllocKind) -> Check {
    let action = kind & (AllocKind::ALLOC | AllocKind::REALLOC | AllocKind::FREE);
    require!(action.bits().is_power_of_two(), "'allockind' needs exactly one of alloc, realloc and free");
    require!(action != AllocKind::FREE || kind == action, "'allockind' allows nothing beside free");
    require!(
        !kind.contains(AllocKind::ZEROED | AllocKind::UNINITIALIZED),
        "memory is not both zeroed and uninitialized"
    );
    Ok(())
}

fn check_strings(ctx: &Context, attrs: &Attrs) -> Check {
    let mut groups = 0;
    for (key, value) in attrs.strings() {
        let (key, value) = (ctx.bytes(key), ctx.bytes(value));
        require!(is_valid_value(key, value), "\"{}\" cannot be \"{}\"", key.escape_ascii(), value.escape_ascii());
        let own = exclusive_groups(key);
        require!(groups & own == 0, "\"{}\" contradicts another attribute", key.escape_ascii());
        groups |= own;
        if key == b"sign-return-address-key" {
            require!(attrs.string(ctx, "sign-return-address").is_some(), "a key needs \"sign-return-address\"");
        }
    }
    Ok(())
}

/// Of AArch64's attributes about the streaming mode, ZA and ZT0, a function has one at most for each.
fn exclusive_groups(key: &[u8]) -> u8 {
    let [streaming, za, zt0] = [1, 2, 4];
    match key.strip_prefix(b"aarch64_").unwrap_or_default() {
        b"pstate_sm_enabled" | b"pstate_sm_compatible" => streaming,
        b"new_za" | b"in_za" | b"inout_za" | b"out_za" | b"preserves_za" => za,
        b"new_zt0" | b"in_zt0" | b"inout_zt0" | b"out_zt0" | b"preserves_zt0" => zt0,
        b"za_state_agnostic" => za | zt0,
        _ => 0,
    }
}

fn is_valid_value(key: &[u8], value: &[u8]) -> bool {
    match key {
        b"less-precise-fpmad"
        | b"no-infs-fp-math"
        | b"no-nans-fp-math"
        | b"no-signed-zeros-fp-math"
        | b"no-jump-tables"
        | b"no-inline-line-tables"
        | b"profile-sample-accurate"
        | b"use-sample-profile"
        | b"loader-replaceable"
        | b"branch-target-enforcement"
        | b"branch-protection-pauth-lr"
        | b"guarded-control-stack" => {
            matches!(value, b"" | b"true" | b"false")
        }
        b"frame-pointer" => matches!(value, b"all" | b"non-leaf" | b"non-leaf-no-reserve" | b"none" | b"reserved"),
        b"sign-return-address" => matches!(value, b"none" | b"all" | b"non-leaf"),
        b"sign-return-address-key" => matches!(value, b"a_key" | b"b_key"),
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
            value.first() != Some(&b'+') && str::from_utf8(value).is_ok_and(|digits| digits.parse::<u32>().is_ok())
        }
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => !value.is_empty(),
        b"denormal-fp-math" | b"denormal-fp-math-f32" => DenormalMode::parse(value).is_some(),
        b"vector-function-abi-variant" => value.starts_with(b"_ZGV"),
        b"target-features" => {
            value.is_empty() || value.split(|&byte| byte == b',').all(|feature| matches!(feature, [b'+' | b'-', ..]))
        }
        b"modular-format" => value.split(|&byte| byte == b',').count() >= 5,
        _ => true,
    }
}
