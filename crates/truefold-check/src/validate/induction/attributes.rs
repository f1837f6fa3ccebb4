//! What the attributes of a call or a function say of the values that pass.

use truefold_ir::{
    Align, AttrKind, AttrList, Attribute, Attrs, Context, FpClass, Inst, Intrinsic, Linkage, Opcode, Place, Value,
};

use super::graph::Constraint;
use super::{Proof, SOURCE, TARGET};
use crate::machine::vocabulary::{Sense, sense_of_attribute};
use crate::machine::{Code, is_builtin};
use crate::validate::Digest;

/// The functions of C that surely access a string, each with the positions of those.
const STRINGS: [(&str, &[usize]); 4] = [
    ("atof atoi atol atoll printf puts strchr strdup strlen strrchr strtod strtol strtoul", &[0]),
    ("sprintf stpcpy strcat strcmp strcpy strcspn strpbrk strspn strstr", &[0, 1]),
    ("fprintf", &[1]),
    ("snprintf", &[2]),
];

pub fn is_hint(ctx: &Context, attribute: &Attribute) -> bool {
    sense_of_attribute(ctx, attribute) == Sense::Hint
}

pub fn constraint(attribute: &Attribute) -> Option<Constraint> {
    match attribute {
        Attribute::Flag(AttrKind::NonNull) => Some(Constraint::NonZero),
        Attribute::Int(AttrKind::Align, bytes) => Align::from_bytes(*bytes).map(Constraint::Aligned),
        Attribute::Int(AttrKind::NoFpClass, bits) => {
            Some(Constraint::NotOfClass(FpClass::from_bits_truncate(*bits as _)))
        }
        Attribute::Range(start, end) => Some(Constraint::Within(vec![(start.clone(), end.clone())])),
        _ => None,
    }
}

/// Whether an attribute is the alignment of an argument's slot in memory, which is part of the calling convention.
fn is_of_slot(attrs: &Attrs, attribute: &Attribute) -> bool {
    use AttrKind::{ByRef, ByVal, InAlloca, Preallocated};
    attribute.kind() == Some(AttrKind::Align) && [ByRef, ByVal, InAlloca, Preallocated].iter().any(|&it| attrs.has(it))
}

pub fn constraints(attrs: &Attrs) -> impl Iterator<Item = Constraint> {
    attrs.iter().filter(|it| !is_of_slot(attrs, it)).filter_map(constraint)
}

/// What is demanded of a value that passes, on pain of undefined behaviour.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub is_defined: bool,
    /// The bytes that it must point to, and those that it must unless it is null.
    pub bytes: u64,
    pub bytes_or_null: u64,
}

impl Demand {
    pub fn of(attrs: &Attrs) -> Self {
        let bytes = attrs.dereferenceable();
        let bytes_or_null = bytes.max(attrs.dereferenceable_or_null());
        Self { is_defined: attrs.has(AttrKind::NoUndef) || bytes > 0, bytes, bytes_or_null }
    }

    pub fn of_bytes(bytes: u64) -> Self {
        Self { is_defined: bytes > 0, bytes, bytes_or_null: bytes }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            is_defined: self.is_defined || other.is_defined,
            bytes: self.bytes.max(other.bytes),
            bytes_or_null: self.bytes_or_null.max(other.bytes_or_null),
        }
    }
}

/// The bytes that a call surely accesses through an argument, by the name of its callee.
pub fn bytes_accessed(code @ Code { ctx, body }: Code<'_>, call: Inst, position: usize) -> u64 {
    use Intrinsic as I;
    let args = body.arguments(call);
    let Some(callee) = body.callee(ctx, call).filter(|_| body.type_of(ctx, args[position]).is_ptr()) else { return 0 };
    let length = args.get(2).and_then(|&length| ctx.as_int(length)?.to_u64()).unwrap_or(0);
    match body.intrinsic(ctx, call) {
        Some(I::MEMCPY | I::MEMMOVE | I::MEMSET) if ctx.is_zero(args[3]) => return length,
        _ if !ctx.global(callee).is_declaration() => return 0,
        _ => {}
    }
    let name = std::str::from_utf8(ctx.global_name(callee)).unwrap_or("");
    let bytes = match (name, position) {
        ("memcpy" | "memmove" | "memcmp" | "bcmp", 0 | 1) | ("memset", 0) => length,
        ("strncmp" | "strncpy", 0 | 1) | ("memchr", 0) => length.min(1),
        ("snprintf", 0) => args.get(1).and_then(|&size| ctx.as_int(size)).is_some_and(|size| !size.is_zero()).into(),
        _ => STRINGS.iter().any(|it| it.1.contains(&position) && it.0.split(' ').any(|known| known == name)).into(),
    };
    if bytes > 0 && is_builtin(code, body.call_attrs(ctx, call), name) { bytes } else { 0 }
}

/// The bytes that a pointer has as long as the program runs, if it is the address of a variable.
pub fn lasting_bytes(ctx: &Context, pointer: Value) -> u64 {
    let data = ctx.as_global(pointer).map(|global| ctx.global(global));
    let variable =
        data.filter(|it| it.variable().is_some() && it.linkage != Linkage::ExternWeak && it.thread_local.is_none());
    variable.and_then(|it| ctx.alloc_size(it.ty)).unwrap_or(0)
}

impl Proof<'_> {
    /// Whether a call of the target promises no more than the source's, and passes its values alike. What it says of
    /// those values is left out.
    pub(super) fn keeps_attributes(&self, old: Inst, new: Inst) -> bool {
        let [before, after] = self.codes;
        let ([site, declared], [own, _]) =
            (before.body.call_attrs(before.ctx, old), after.body.call_attrs(after.ctx, new));
        let has = |side: usize, list: AttrList, place: Place, attribute: &Attribute| {
            let (ctx, units) = (self.codes[side].ctx, &self.versions.units);
            let mut alike = ctx.attrs(ctx.attr_set_at(list, place)).iter().filter(|it| it.kind() == attribute.kind());
            alike.any(|it| match it {
                Attribute::Type(..) | Attribute::String(..) => {
                    Digest::of_attribute(&units[side], it) == Digest::of_attribute(&units[1 - side], attribute)
                }
                _ => it == attribute,
            })
        };
        // To unwind out of the function is undefined in any case.
        let cannot_unwind =
            before.body.opcode(old) == Opcode::Call && before.ctx.fn_attrs(before.attrs()).has(AttrKind::NoUnwind);
        let may_come = |place, attrs: &Attrs, attribute: &Attribute| match attribute.kind() {
            _ if has(SOURCE, site, place, attribute) || is_hint(after.ctx, attribute) => true,
            _ if is_of_slot(attrs, attribute) => false,
            Some(AttrKind::NoUndef | AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull) => true,
            Some(AttrKind::NoUnwind) if cannot_unwind => true,
            _ if constraint(attribute).is_some() => true,
            _ => sense_of_attribute(after.ctx, attribute) == Sense::Modelled && has(SOURCE, declared, place, attribute),
        };
        let may_go = |place, attrs: &Attrs, attribute: &Attribute| match attribute.kind() {
            _ if has(TARGET, own, place, attribute) => true,
            _ if is_of_slot(attrs, attribute) => false,
            Some(AttrKind::Convergent | AttrKind::NullPointerIsValid) => false,
            None => is_hint(before.ctx, attribute),
            _ => matches!(sense_of_attribute(before.ctx, attribute), Sense::Hint | Sense::Modelled | Sense::Promise),
        };
        let all = |ctx: &Context, list, test: &dyn Fn(Place, &Attrs, &Attribute) -> bool| {
            ctx.attr_sets(list).all(|(place, set)| ctx.attrs(set).iter().all(|it| test(place, ctx.attrs(set), it)))
        };
        all(after.ctx, own, &may_come) && all(before.ctx, site, &may_go)
    }
}
