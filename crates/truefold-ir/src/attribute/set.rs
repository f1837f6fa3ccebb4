//! The attributes of one place.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::{AllocKind, AttrKind, AttrMask, Attribute, Captures, DenormalMode, FpClass, MemoryEffects};
use crate::{Align, Context, Int, Symbol, Type};

/// An interned set of attributes, empty by default. [`Context::attrs`] gives its contents.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct AttrSet(u32);

impl AttrSet {
    /// No attributes.
    pub const EMPTY: Self = Self(0);

    /// Whether the set has no attributes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// A small number for side tables. The empty set's is zero.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The contents of an [`AttrSet`].
#[derive(Debug)]
pub struct Attrs {
    kinds: AttrMask,
    items: Vec<Attribute>,
    memory: MemoryEffects,
    pub(super) denormal_modes: [DenormalMode; 2],
}

static NO_ATTRS: Attrs = Attrs {
    kinds: AttrMask::EMPTY,
    items: Vec::new(),
    memory: MemoryEffects::UNKNOWN,
    denormal_modes: [DenormalMode::IEEE; 2],
};

impl Borrow<[Attribute]> for Attrs {
    fn borrow(&self) -> &[Attribute] {
        &self.items
    }
}

impl Attrs {
    /// The attributes in the order in which they are printed: by kind, then strings by key.
    #[inline]
    pub fn iter(&self) -> std::slice::Iter<'_, Attribute> {
        self.items.iter()
    }

    /// The kinds that are present.
    #[inline]
    pub fn kinds(&self) -> AttrMask {
        self.kinds
    }

    /// Whether an attribute of this kind is present.
    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds.contains(kind)
    }

    /// The attribute of this kind.
    #[inline]
    pub fn get(&self, kind: AttrKind) -> Option<&Attribute> {
        self.has(kind).then(|| &self.items[self.kinds.rank(kind)])
    }

    /// The encoded payload of an [`Attribute::Int`].
    #[inline]
    pub fn int(&self, kind: AttrKind) -> Option<u64> {
        if let Attribute::Int(_, value) = self.get(kind)? { Some(*value) } else { None }
    }

    /// The payload of an [`Attribute::Type`].
    pub fn ty(&self, kind: AttrKind) -> Option<Type> {
        if let Attribute::Type(_, ty) = self.get(kind)? { Some(*ty) } else { None }
    }

    /// The keys and values of the string attributes.
    pub fn strings(&self) -> impl Iterator<Item = (Symbol, Symbol)> {
        self.iter().filter_map(|item| if let Attribute::String(key, value) = *item { Some((key, value)) } else { None })
    }

    /// The value of the string attribute with this key.
    pub fn string<'a>(&self, ctx: &'a Context, key: &str) -> Option<&'a [u8]> {
        let wanted = ctx.find_symbol(key)?;
        self.strings().find(|&(key, _)| key == wanted).map(|(_, value)| ctx.bytes(value))
    }

    /// `align`
    #[inline]
    pub fn align(&self) -> Option<Align> {
        Align::from_bytes(self.int(AttrKind::Align)?)
    }

    /// The bytes that `dereferenceable` promises, or zero.
    pub fn dereferenceable(&self) -> u64 {
        self.int(AttrKind::Dereferenceable).unwrap_or(0)
    }

    /// The bytes that `dereferenceable_or_null` promises, or zero.
    pub fn dereferenceable_or_null(&self) -> u64 {
        self.int(AttrKind::DereferenceableOrNull).unwrap_or(0)
    }

    /// What `memory` allows, or everything.
    #[inline]
    pub fn memory(&self) -> MemoryEffects {
        self.memory
    }

    /// What `captures` allows, or everything.
    pub fn captures(&self) -> Captures {
        self.int(AttrKind::Captures).map_or(Captures::ALL, Captures::from_bits)
    }

    /// The classes that `nofpclass` excludes.
    pub fn no_fp_class(&self) -> FpClass {
        FpClass::from_bits_truncate(self.int(AttrKind::NoFpClass).unwrap_or(0) as u16)
    }

    /// The payload of `allockind`, or the empty set.
    pub fn alloc_kind(&self) -> AllocKind {
        AllocKind::from_bits_truncate(self.int(AttrKind::AllocKind).unwrap_or(0))
    }

    /// The parameters that `allocsize` names: an element's size, and perhaps a count.
    pub fn alloc_size(&self) -> Option<(u32, Option<u32>)> {
        self.pair(AttrKind::AllocSize, u32::MAX)
    }

    /// The least value of `vscale`, and the greatest if there is one.
    pub fn vscale_range(&self) -> Option<(u32, Option<u32>)> {
        self.pair(AttrKind::VScaleRange, 0)
    }

    fn pair(&self, kind: AttrKind, absent: u32) -> Option<(u32, Option<u32>)> {
        self.int(kind).map(|bits| ((bits >> 32) as u32, Some(bits as u32).filter(|&second| second != absent)))
    }

    /// The bounds of `range`.
    #[inline]
    pub fn range(&self) -> Option<(&Int, &Int)> {
        if let Attribute::Range(lower, upper) = self.get(AttrKind::Range)? { Some((lower, upper)) } else { None }
    }

    /// The type that a pointer parameter passes in memory: that of `byval`, `byref`, `sret`, `inalloca` or
    /// `preallocated`.
    pub fn pointee_type(&self) -> Option<Type> {
        use AttrKind::*;
        [ByVal, ByRef, Preallocated, InAlloca, StructRet].into_iter().find_map(|kind| self.ty(kind))
    }
}

impl Context {
    /// The contents of a set.
    #[inline]
    pub fn attrs(&self, set: AttrSet) -> &Attrs {
        set.index().checked_sub(1).map_or(&NO_ATTRS, |index| &self.attributes.sets[index])
    }

    /// Interns a set. Of two attributes with the same kind or key, the later one counts.
    pub fn attr_set(&self, attributes: impl IntoIterator<Item = Attribute>) -> AttrSet {
        let mut items = SmallVec::<[Attribute; 16]>::new();
        attributes.into_iter().filter(|item| !item.is_vacuous()).for_each(|item| items.push(item));
        let order = |item: &Attribute| match *item {
            Attribute::String(key, _) => (u8::MAX, self.bytes(key)),
            _ => (item.kind().map_or(0, |kind| kind as u8), &[][..]),
        };
        if !items.is_sorted_by(|a, b| order(a) < order(b)) {
            items.reverse();
            items.sort_by_key(order);
            items.dedup_by_key(|item| order(item));
        }
        if items.is_empty() {
            return AttrSet::EMPTY;
        }
        let make = || {
            let kinds = items.iter().filter_map(Attribute::kind).fold(AttrMask::EMPTY, |mask, kind| mask | kind);
            let mut attrs = Attrs { kinds, items: items.to_vec(), ..NO_ATTRS };
            attrs.memory = attrs.int(AttrKind::Memory).map_or(MemoryEffects::UNKNOWN, MemoryEffects::from_bits);
            if attrs.strings().next().is_some() {
                attrs.denormal_modes = self.stated_denormal_modes(&attrs);
            }
            attrs
        };
        AttrSet(self.attributes.sets.intern_with(&items[..], make) as u32 + 1)
    }

    /// `"key"="value"`
    pub fn string_attr(&self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Attribute {
        Attribute::String(self.symbol(key), self.symbol(value))
    }

    /// The attributes of both sets. Where they have the same kind or key, that of `second` counts.
    pub fn merge_attr_sets(&self, first: AttrSet, second: AttrSet) -> AttrSet {
        if first.is_empty() {
            return second;
        }
        self.attr_set(self.attrs(first).iter().chain(self.attrs(second).iter()).cloned())
    }

    /// The attributes of a set that `keep` accepts.
    pub fn filter_attr_set(&self, set: AttrSet, keep: impl Fn(&Attribute) -> bool) -> AttrSet {
        let items = self.attrs(set);
        if items.iter().all(&keep) { set } else { self.attr_set(items.iter().filter(|item| keep(item)).cloned()) }
    }

    /// The kinds in a set that make no sense on a result or a parameter of this type.
    pub fn attrs_unfit_for_type(&self, set: AttrSet, ty: Type) -> AttrMask {
        use AttrKind::*;
        #[rustfmt::skip]
        const POINTER: AttrMask = AttrMask::of(&[
            NoAlias, NonNull, ReadNone, ReadOnly, Dereferenceable, DereferenceableOrNull, Writable, DeadOnUnwind,
            DeadOnReturn, Initializes, Captures, Nest, SwiftError, Preallocated, InAlloca, ByVal, StructRet, ByRef,
            ElementType, AllocPtr,
        ]);
        let attrs = self.attrs(set);
        let needs = [
            (POINTER, ty.is_ptr()),
            (AttrMask::of(&[AllocAlign, SignExt, ZeroExt]), ty.is_int()),
            (Align.into(), self.scalar_type(ty).is_ptr()),
            (NoUndef.into(), ty != Type::VOID),
            (Range.into(), attrs.range().map(|(lower, _)| lower.width()) == self.lane_width(ty)),
            (NoFpClass.into(), attrs.has(NoFpClass) && self.takes_fast_math(ty)),
        ];
        attrs.kinds & needs.into_iter().filter(|(_, met)| !met).fold(AttrMask::EMPTY, |all, (kinds, _)| all | kinds)
    }
}
