//! Attribute lists, and the attributes of results and parameters.

use super::{Check, function_attribute};
use crate::AttrKind::{self, *};
use crate::{AttrList, AttrMask, AttrPayload, AttrSet, Attribute, Attrs, Context, FunctionType, Place, Type};

/// Pairs that contradict each other.
#[rustfmt::skip]
const CONFLICTS: [(AttrKind, AttrKind); 15] = [
    (InAlloca, ReadOnly), (StructRet, Returned), (ZeroExt, SignExt), (ReadNone, ReadOnly), (ReadNone, WriteOnly),
    (ReadOnly, WriteOnly), (Writable, ReadNone), (Writable, ReadOnly), (NoInline, AlwaysInline), (OptNone, OptSize),
    (OptNone, MinSize), (OptNone, OptDebug), (OptDebug, OptSize), (OptDebug, MinSize),
    (SanitizeRealtime, SanitizeRealtimeBlocking),
];

/// The first of each pair, which few sets have.
const IN_CONFLICTS: AttrMask = {
    let (mut firsts, mut at) = ([ZeroExt; CONFLICTS.len()], 0);
    while at < firsts.len() {
        firsts[at] = CONFLICTS[at].0;
        at += 1;
    }
    AttrMask::of(&firsts)
};

/// Those that at most one parameter may have.
const ONCE: AttrMask = AttrMask::of(&[Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError]);

/// Those that exclude each other, and `sret` and `inreg` too.
const WAYS_TO_PASS: AttrMask = AttrMask::of(&[ByVal, InAlloca, Preallocated, Nest, ByRef]);

/// Checks the attributes of a function or a call, but for those of variadic arguments.
pub fn check_list(ctx: &Context, list: AttrList, signature: &FunctionType, is_intrinsic_or_asm: bool) -> Check {
    if list.is_empty() {
        return Ok(());
    }
    let params = signature.params();
    let mut seen = AttrMask::EMPTY;
    for (place, set) in ctx.attr_sets(list) {
        let attrs = ctx.attrs(set);
        let position = match place {
            Place::Function => {
                check_set(attrs, place)?;
                function_attribute::check(ctx, list, params)?;
                continue;
            }
            Place::Result => {
                check_value_set(ctx, set, place, signature.result())?;
                continue;
            }
            Place::Param(position) => position,
        };
        if let Some(kind) = (attrs.kinds() & seen & ONCE).iter().next() {
            fail!("only one parameter can be '{kind}'");
        }
        seen = seen | attrs.kinds();
        let Some(&ty) = params.get(position) else { continue };
        check_value_set(ctx, set, place, ty)?;
        require!(is_intrinsic_or_asm || !attrs.has(ImmArg), "only an intrinsic can have 'immarg'");
        require!(is_intrinsic_or_asm || !attrs.has(ElementType), "only intrinsics and assembly take 'elementtype'");
        require!(!attrs.has(StructRet) || position < 2, "only the first or second parameter can be 'sret'");
        require!(!attrs.has(InAlloca) || position + 1 == params.len(), "only the last parameter can be 'inalloca'");
        let same_bits =
            |a: Type, b: Type| a == b || a.is_vector() && b.is_vector() && ctx.size_in_bits(a) == ctx.size_in_bits(b);
        require!(
            !attrs.has(Returned) || same_bits(ty, signature.result()),
            "a 'returned' parameter needs the result's type"
        );
    }
    Ok(())
}

#[inline(always)]
fn check_set(attrs: &Attrs, place: Place) -> Check {
    for attribute in attrs.iter() {
        let Some(kind) = attribute.kind() else { continue };
        let whom = match place {
            Place::Function => "a function",
            Place::Result => "a result",
            Place::Param(_) => "a parameter",
        };
        require!(kind.allowed_at(place), "'{kind}' does not apply to {whom}");
        require!(has_valid_payload(attribute, kind), "'{kind}' has an invalid value");
    }
    let suspect = !(attrs.kinds() & IN_CONFLICTS).is_empty();
    if suspect && let Some((a, b)) = CONFLICTS.iter().find(|&&(a, b)| attrs.has(a) && attrs.has(b)) {
        fail!("'{a}' and '{b}' contradict each other");
    }
    Ok(())
}

fn has_valid_payload(attribute: &Attribute, kind: AttrKind) -> bool {
    match attribute {
        Attribute::Flag(_) => kind.payload() == AttrPayload::None,
        Attribute::Type(..) => kind.payload() == AttrPayload::Type,
        Attribute::Int(Align | AlignStack, bytes) => crate::Align::from_bytes(*bytes).is_some(),
        Attribute::Int(NoFpClass, classes) => *classes <= crate::FpClass::all().bits().into(),
        Attribute::Int(UwTable, table) => *table <= 2,
        Attribute::Int(..) => kind.payload() == AttrPayload::Int,
        Attribute::Range(lower, upper) => lower.width() == upper.width() && (lower != upper || lower.is_zero()),
        Attribute::Initializes(ranges) => {
            !ranges.is_empty() && ranges.iter().flat_map(|&(start, end)| [start, end]).is_sorted_by(|a, b| a < b)
        }
        Attribute::String(..) => true,
    }
}

/// Checks the attributes of a result or a parameter of this type.
pub fn check_value_set(ctx: &Context, set: AttrSet, place: Place, ty: Type) -> Check {
    let attrs = ctx.attrs(set);
    check_set(attrs, place)?;
    if let Some(kind) = ctx.attrs_unfit_for_type(set, ty).iter().next() {
        fail!("'{kind}' does not suit the type of its value");
    }
    if (attrs.kinds() & (WAYS_TO_PASS | ImmArg)).is_empty() {
        return Ok(());
    }
    let alone = !attrs.has(ImmArg) || attrs.iter().len() == 1 + usize::from(attrs.has(Range));
    require!(alone, "'immarg' goes with no other attribute but 'range'");
    let ways = (attrs.kinds() & WAYS_TO_PASS).iter().count();
    let ways = ways + usize::from(attrs.has(StructRet) || attrs.has(InReg));
    require!(
        ways <= 1,
        "'byval', 'inalloca', 'preallocated', 'nest', 'byref' and 'sret' or 'inreg' exclude each other"
    );
    for kind in [ByVal, ByRef, InAlloca, Preallocated] {
        let Some(pointee) = attrs.ty(kind) else { continue };
        let layout = need!(ctx.type_layout(pointee), "'{kind}' needs a sized type");
        require!(layout.min_alloc_size().is_some_and(|size| size < 1 << 32), "'{kind}' needs a type under 4 GiB");
        let local = kind != ByVal || !ctx.holds_target_type(pointee, |info| !info.can_be_local);
        require!(local, "'byval' cannot hold this target type");
    }
    Ok(())
}
