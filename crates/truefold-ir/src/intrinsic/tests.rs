use super::*;
use crate::{AttrKind, Context, Int, MemoryEffects, Type};

fn all() -> impl Iterator<Item = Intrinsic> {
    (0..).map_while(Intrinsic::from_index)
}

#[test]
fn the_longest_name_wins_and_only_overloaded_ones_take_a_suffix() {
    assert!(all().all(|intrinsic| Intrinsic::from_name(intrinsic.name()) == Some(intrinsic)));
    assert_eq!(Intrinsic::from_name("llvm.memcpy.p0.p0.i64"), Some(Intrinsic::MEMCPY));
    assert_eq!(Intrinsic::from_name("llvm.memcpy.inline.p0.p0.i64"), Some(Intrinsic::MEMCPY_INLINE));
    for name in ["llvm.trap.i32", "llvm.umaxi32", "llvm.", "llvm.zzz", "umax", "llvm.sadd"] {
        assert_eq!(Intrinsic::from_name(name), None, "{name}");
    }
}

#[test]
fn every_plain_intrinsic_has_a_type_and_all_its_attributes() {
    let ctx = Context::default();
    for intrinsic in all().filter(|intrinsic| !intrinsic.is_overloaded()) {
        let ty = intrinsic.function_type(&ctx, &[]).unwrap_or_else(|| panic!("{intrinsic:?}"));
        let count: usize =
            ctx.attr_sets(intrinsic.attributes(&ctx, ty)).map(|(_, set)| ctx.attrs(set).iter().len()).sum();
        let listed = table::attributes(intrinsic.index()).split([' ', '|']).filter(|word| !word.is_empty());
        assert_eq!(count, listed.count(), "{intrinsic:?}");
    }
}

#[test]
fn overloads_are_inferred_checked_and_mangled() {
    let ctx = Context::default();
    let [ints, mask, pointers] = [Type::I32, Type::I1, Type::ptr(3)].map(|lane| ctx.vector_type(lane, 4));
    let name = |intrinsic: Intrinsic, result, params: &[Type]| {
        let overloads = intrinsic.match_type(&ctx, ctx.function_type(result, params, false))?;
        String::from_utf8(intrinsic.mangled_name(&ctx, &overloads)).ok()
    };
    let pair = ctx.struct_type(&[ints, mask], false);
    assert_eq!(name(Intrinsic::SADD_WITH_OVERFLOW, pair, &[ints, ints]).unwrap(), "llvm.sadd.with.overflow.v4i32");
    assert_eq!(name(Intrinsic::MASKED_GATHER, ints, &[pointers, mask, ints]).unwrap(), "llvm.masked.gather.v4i32.v4p3");
    assert_eq!(name(Intrinsic::SSA_COPY, pair, &[pair]).unwrap(), "llvm.ssa.copy.sl_v4i32v4i1s");
    assert_eq!(name(Intrinsic::UMAX, Type::I32, &[Type::I32, Type::I64]), None);
    assert_eq!(name(Intrinsic::UMAX, Type::FLOAT, &[Type::FLOAT, Type::FLOAT]), None);
    assert_eq!(name(Intrinsic::UMAX, Type::I32, &[Type::I32]), None);
}

#[test]
fn a_range_has_the_width_of_its_value() {
    let (ctx, intrinsic) = (Context::default(), Intrinsic::AMDGCN_WORKITEM_ID_X);
    let list = intrinsic.attributes(&ctx, intrinsic.function_type(&ctx, &[]).unwrap());
    assert_eq!(ctx.result_attrs(list).range(), Some((&Int::new(32, 0), &Int::new(32, 1024))));
    assert_eq!(ctx.fn_attrs(list).memory(), MemoryEffects::NONE);
    assert!(ctx.fn_attrs(list).has(AttrKind::Speculatable));
}
