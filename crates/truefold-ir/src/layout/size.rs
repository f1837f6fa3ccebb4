//! The sizes and alignments of types.

use std::borrow::Borrow;

use rustc_hash::FxHashSet;

use super::Align;
use super::data_layout::Alignments;
use crate::{Context, StructType, Type, TypeKind};

/// How a sized type lies in memory. Each size is `None` if it does not fit 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TypeLayout {
    /// Saturated far above anything that the getters return.
    bits: u128,
    /// Whether `vscale` multiplies the sizes.
    pub scalable: bool,
    /// The least alignment.
    pub abi: Align,
    /// The alignment when there is a choice.
    pub preferred: Align,
}

impl TypeLayout {
    #[inline]
    fn new(bits: u128, scalable: bool, Alignments { abi, preferred }: Alignments) -> Self {
        Self { bits: bits.min(1 << 70), scalable, abi, preferred }
    }

    /// The bits of a value when `vscale` is one.
    #[inline]
    pub fn min_bits(self) -> Option<u64> {
        self.bits.try_into().ok()
    }

    /// The bytes that a store writes when `vscale` is one.
    #[inline]
    pub fn min_store_size(self) -> Option<u64> {
        self.bits.div_ceil(8).try_into().ok()
    }

    /// The distance in bytes between the elements of an array when `vscale` is one.
    #[inline]
    pub fn min_alloc_size(self) -> Option<u64> {
        self.stride().try_into().ok()
    }

    #[inline]
    fn stride(self) -> u128 {
        round_up(self.bits.div_ceil(8), self.abi)
    }
}

#[inline]
fn round_up(bytes: u128, align: Align) -> u128 {
    let mask = u128::from(align.bytes() - 1);
    (bytes + mask) & !mask
}

/// Where the fields of a sized structure lie.
#[derive(Debug)]
pub struct StructLayout {
    ty: Type,
    /// The structure as a whole.
    pub whole: TypeLayout,
    /// Each field's offset in bytes, modulo 2<sup>64</sup>, when `vscale` is one.
    pub offsets: Box<[u64]>,
}

impl StructLayout {
    /// The last field that starts at or before an offset.
    pub fn field_at(&self, offset: u64) -> Option<usize> {
        self.offsets.partition_point(|&start| start <= offset).checked_sub(1)
    }
}

impl Borrow<Type> for StructLayout {
    fn borrow(&self) -> &Type {
        &self.ty
    }
}

/// The layout of a type that is no scalar, once it has been worked out.
pub(super) struct CompoundLayout(Type, TypeLayout);

impl Borrow<Type> for CompoundLayout {
    fn borrow(&self) -> &Type {
        &self.0
    }
}

/// The listed alignments for a width, or else its size rounded up to a power of two.
fn listed_or_natural(table: &[(u32, Alignments)], bits: u128) -> Alignments {
    let natural = || Alignments::both(Align::from_trailing_zeros(bits.div_ceil(8).next_power_of_two().ilog2()));
    table.iter().find(|(width, _)| u128::from(*width) == bits).map_or_else(natural, |entry| entry.1)
}

impl Context {
    /// How a type lies in memory, if it is sized. This is the way to the size of a scalable type.
    #[inline]
    pub fn type_layout(&self, ty: Type) -> Option<TypeLayout> {
        self.scalar_layout(ty).or_else(|| self.compound_layout(ty))
    }

    #[inline]
    fn scalar_layout(&self, ty: Type) -> Option<TypeLayout> {
        let layout = self.layout();
        let (bits, aligns) = if let Some(width) = ty.int_width() {
            (width, layout.int_alignments(width))
        } else if let Some(space) = ty.address_space() {
            let pointer = layout.pointer(space);
            (pointer.width, Alignments { abi: pointer.abi, preferred: pointer.preferred })
        } else {
            let width = ty.float_format()?.width();
            (width, listed_or_natural(&layout.floats, width.into()))
        };
        Some(TypeLayout::new(bits.into(), false, aligns))
    }

    fn compound_layout(&self, ty: Type) -> Option<TypeLayout> {
        let known = &self.target.compounds;
        let add = || self.lay_out(ty).map(|layout| known.intern_with(&ty, || CompoundLayout(ty, layout)));
        Some(known[known.find(&ty).or_else(add)?].1)
    }

    #[cold]
    fn lay_out(&self, ty: Type) -> Option<TypeLayout> {
        let (inner, count) = self.peel_arrays(ty);
        let element = match self.type_kind(inner) {
            TypeKind::Struct(_) => self.struct_layout(inner)?.whole,
            TypeKind::Vector(vector) => {
                let lane = self.scalar_layout(self.peel_arrays(vector.element).0)?;
                let bits = lane.bits * u128::from(vector.lanes);
                TypeLayout::new(bits, vector.scalable, listed_or_natural(&self.layout().vectors, bits))
            }
            TypeKind::X86Amx => TypeLayout::new(8192, false, Alignments::both(Align::from_bytes(64)?)),
            _ => self.scalar_layout(inner)?,
        };
        let Some(count) = count else { return Some(element) };
        let aligns = Alignments { abi: element.abi, preferred: element.preferred };
        Some(TypeLayout::new(count.saturating_mul(element.stride() * 8), element.scalable, aligns))
    }

    /// What lies inside any arrays and target types, and how many times if there was an array.
    fn peel_arrays(&self, mut ty: Type) -> (Type, Option<u128>) {
        let mut count = None::<u128>;
        loop {
            ty = match self.type_kind(ty) {
                TypeKind::Array(array) => {
                    count = Some(count.unwrap_or(1).saturating_mul(array.len.into()));
                    array.element
                }
                TypeKind::Target(target) => self.target_type_info(target).layout,
                _ => return (ty, count),
            };
        }
    }

    /// Where the fields lie, if this is a sized structure.
    #[inline]
    pub fn struct_layout(&self, ty: Type) -> Option<&StructLayout> {
        let structs = &self.target.structs;
        Some(&structs[structs.find(&ty).or_else(|| self.lay_out_structs(ty))?])
    }

    /// Lays out a structure after those inside it. Failure is not remembered, as an opaque one may yet get a body.
    #[cold]
    fn lay_out_structs(&self, outermost: Type) -> Option<usize> {
        let structs = &self.target.structs;
        let mut entered = FxHashSet::default();
        let mut stack = vec![(outermost, 0)];
        while let Some((ty, next)) = stack.pop() {
            let TypeKind::Struct(Some(body)) = self.type_kind(ty) else { return None };
            if next == 0 && !entered.insert(ty) {
                return None;
            }
            let mut inner = body.fields.iter().map(|&field| self.peel_arrays(field).0).enumerate().skip(next);
            if let Some((at, inner)) = inner.find(|(_, inner)| inner.is_struct() && structs.find(inner).is_none()) {
                stack.extend([(ty, at + 1), (inner, 0)]);
            } else {
                let layout = self.place_fields(ty, body)?;
                structs.intern_with(&ty, || layout);
            }
        }
        structs.find(&outermost)
    }

    fn place_fields(&self, ty: Type, body: &StructType) -> Option<StructLayout> {
        let (mut size, mut align, mut scalable) = (0, Align::ONE, false);
        let mut offsets = Vec::with_capacity(body.fields.len());
        for &field in &body.fields {
            let field = self.type_layout(field)?;
            let field_align = if body.packed { Align::ONE } else { field.abi };
            size = round_up(size, field_align);
            offsets.push(size as u64);
            (size, align, scalable) = (size + field.stride(), align.max(field_align), scalable || field.scalable);
        }
        // Of the structures that hold something scalable, only a row of one vector type has a size.
        if scalable && !body.fields.iter().all(|&field| field.is_vector() && field == body.fields[0]) {
            return None;
        }
        let least = self.layout().aggregates;
        let abi = if body.packed { Align::ONE } else { align.max(least.abi) };
        let aligns = Alignments { abi, preferred: align.max(least.preferred) };
        let whole = TypeLayout::new(round_up(size, align) * 8, scalable, aligns);
        Some(StructLayout { ty, whole, offsets: offsets.into() })
    }

    /// Whether values of a type can be kept in memory.
    #[inline]
    pub fn is_sized(&self, ty: Type) -> bool {
        ty.is_int() || ty.is_ptr() || ty.is_float() || self.compound_layout(ty).is_some()
    }

    /// Whether a type is sized, and `vscale` multiplies its size.
    #[inline]
    pub fn is_scalable(&self, ty: Type) -> bool {
        !(ty.is_int() || ty.is_ptr() || ty.is_float()) && self.compound_layout(ty).is_some_and(|it| it.scalable)
    }

    #[inline]
    fn fixed_layout(&self, ty: Type) -> Option<TypeLayout> {
        self.type_layout(ty).filter(|layout| !layout.scalable)
    }

    /// The bits of a value, unless the type is unsized, scalable or too large to count.
    #[inline]
    pub fn size_in_bits(&self, ty: Type) -> Option<u64> {
        self.fixed_layout(ty)?.min_bits()
    }

    /// The bytes that a store writes, unless the type is unsized, scalable or too large to count.
    #[inline]
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        self.fixed_layout(ty)?.min_store_size()
    }

    /// The distance in bytes between array elements, unless the type is unsized, scalable or too large to count.
    #[inline(always)]
    pub fn alloc_size(&self, ty: Type) -> Option<u64> {
        // Most addresses count in bytes, whose alignment no layout may change.
        if ty == Type::I8 { Some(1) } else { self.fixed_layout(ty)?.min_alloc_size() }
    }

    /// The least alignment of a type, or one byte if it is unsized.
    #[inline]
    pub fn abi_align(&self, ty: Type) -> Align {
        self.type_layout(ty).map_or(Align::ONE, |layout| layout.abi)
    }

    /// The alignment of a type when there is a choice, or one byte if it is unsized.
    #[inline]
    pub fn preferred_align(&self, ty: Type) -> Align {
        self.type_layout(ty).map_or(Align::ONE, |layout| layout.preferred)
    }

    /// The offset in bytes of a field of a structure that is sized and not scalable.
    #[inline]
    pub fn field_offset(&self, ty: Type, field: usize) -> Option<u64> {
        self.struct_layout(ty).filter(|layout| !layout.whole.scalable)?.offsets.get(field).copied()
    }

    /// The width of a pointer type, or of a lane of a vector of pointers. Other types get that of `ptr`.
    #[inline]
    pub fn pointer_width(&self, ty: Type) -> u32 {
        self.layout().pointer(self.scalar_type(ty).address_space().unwrap_or(0)).width
    }

    /// The width of an offset from a pointer, or from a lane of a vector of pointers. Other types get that of `ptr`.
    #[inline]
    pub fn index_width(&self, ty: Type) -> u32 {
        self.layout().pointer(self.scalar_type(ty).address_space().unwrap_or(0)).index_width
    }

    /// The integer type, or vector of them, that holds all the bits of a pointer type.
    pub fn int_ptr_type(&self, ty: Type) -> Type {
        self.with_scalar_type(ty, Type::int(self.pointer_width(ty)))
    }

    /// The integer type, or vector of them, of an offset from a pointer type.
    #[inline(always)]
    pub fn index_type(&self, ty: Type) -> Type {
        self.with_scalar_type(ty, Type::int(self.index_width(ty)))
    }

    /// Whether the target has native integers of this width.
    #[inline]
    pub fn is_legal_int(&self, width: u32) -> bool {
        self.layout().legal_ints.contains(&width)
    }
}
