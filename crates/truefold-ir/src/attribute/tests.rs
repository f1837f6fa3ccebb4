use super::*;
use crate::{Context, FloatFormat};

#[test]
fn codes_and_keywords_name_one_kind_each() {
    for &kind in AttrKind::ALL {
        assert_eq!(AttrKind::from_code(kind.code()), Some(kind));
        assert_eq!(AttrKind::from_keyword(kind.keyword().as_bytes()), Some(kind));
    }
}

#[test]
fn sets_are_sorted_and_the_later_duplicate_counts() {
    let ctx = Context::default();
    let bytes = |count| Attribute::Int(AttrKind::Dereferenceable, count);
    let (a, z) = (ctx.string_attr("a", "1"), ctx.string_attr("z", ""));
    let set = ctx.attr_set([z.clone(), bytes(4), a.clone(), AttrKind::NonNull.into(), bytes(8)]);
    let attrs = ctx.attrs(set);
    assert_eq!(attrs.iter().as_slice(), [AttrKind::NonNull.into(), bytes(8), a, z]);
    assert_eq!((attrs.dereferenceable(), attrs.string(&ctx, "a")), (8, Some(&b"1"[..])));
    assert_eq!(ctx.attr_set([bytes(0)]), AttrSet::EMPTY);
}

#[test]
fn undoing_an_edit_gives_the_same_handle() {
    let ctx = Context::default();
    let first = ctx.with_attr(AttrList::EMPTY, Place::Result, AttrKind::NoUndef);
    let second = ctx.with_attr(first, Place::Param(3), Captures::NONE);
    assert_eq!(ctx.param_attrs(second, 3).captures(), Captures::NONE);
    assert_eq!(ctx.param_attrs(second, 4).captures(), Captures::ALL);
    assert_eq!(ctx.without_attrs(second, Place::Param(3), AttrKind::Captures), first);
    assert_eq!(ctx.without_attrs(first, Place::Result, AttrMask::UB_IMPLYING), AttrList::EMPTY);
}

#[test]
fn payloads_display_as_in_the_text_form() {
    assert_eq!(MemoryEffects::NONE.to_string(), "none");
    assert_eq!(MemoryEffects::only(MemoryKind::Errno, MemoryAccess::Write).to_string(), "errnomem: write");
    assert_eq!(MemoryEffects::READ.with(MemoryKind::Argument, MemoryAccess::None).to_string(), "read, argmem: none");
    let captures = Captures { other: CaptureParts::ADDRESS_IS_NULL, result: CaptureParts::all() };
    assert_eq!(captures.to_string(), "address_is_null, ret: address, provenance");
    assert_eq!((FpClass::NAN | FpClass::NEG_NORMAL | FpClass::POS_INF).to_string(), "nan pinf nnorm");
}

#[test]
fn the_single_precision_denormal_mode_overrides_the_general_one() {
    let ctx = Context::default();
    let modes = [("denormal-fp-math", "preserve-sign"), ("denormal-fp-math-f32", "ieee,dynamic")];
    let set = ctx.attr_set(modes.map(|(key, value)| ctx.string_attr(key, value)));
    let list = ctx.attr_list(set, AttrSet::EMPTY, &[]);
    assert_eq!(ctx.denormal_mode(list, FloatFormat::Double), DenormalMode::PRESERVE_SIGN);
    let single = DenormalMode { output: DenormalKind::Ieee, input: DenormalKind::Dynamic };
    assert_eq!(ctx.denormal_mode(list, FloatFormat::Single), single);
}
