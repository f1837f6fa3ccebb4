//! Values of any type as lists of scalars.

use std::hash::Hash;

use truefold_ir::{FloatFormat, Type, TypeKind};

use super::{Lanes, Machine, NO_OBJECT, Run, unsupported};
use crate::meaning::{Kind, Lane};
use crate::term::{Shape, Term};

/// The most scalars in one value.
const MAX_LANES: u64 = 4096;
/// The most bits in one integer.
const MAX_WIDTH: u32 = 4096;

impl<'t> Machine<'t, '_> {
    /// The number of times that a size or a length of this type is multiplied at run time.
    pub(super) fn scale(&mut self, ty: Type) -> u64 {
        if !self.ctx.is_scalable(ty) {
            return 1;
        }
        self.note_vscale().into()
    }

    /// The one value of `vscale` that is tried.
    pub(super) fn note_vscale(&mut self) -> u32 {
        self.note_limit("only one value of vscale was tried");
        self.vscale
    }

    /// The type of each scalar of a value.
    pub fn leaves(&mut self, ty: Type) -> Run<Vec<Type>> {
        let (mut leaves, mut pending, mut budget) = (Vec::new(), vec![ty], 4 * MAX_LANES);
        while let Some(ty) = pending.pop() {
            let (member, count) = match self.ctx.type_kind(ty) {
                TypeKind::Int(width) if width > MAX_WIDTH => return unsupported(format!("i{width}")),
                TypeKind::Float(FloatFormat::PpcDoubleDouble) => return unsupported("ppc_fp128"),
                TypeKind::Ptr(_) if self.width(ty) > 64 => return unsupported("a pointer of more than 64 bits"),
                TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr(_) => {
                    leaves.push(ty);
                    continue;
                }
                TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token => continue,
                TypeKind::Vector(vector) => (vector.element, u64::from(vector.lanes) * self.scale(ty)),
                TypeKind::Array(array) => (array.element, array.len),
                TypeKind::Struct(Some(body)) => {
                    pending.extend(body.fields.iter().rev());
                    (ty, 0)
                }
                _ => return unsupported("an opaque or target type"),
            };
            budget = budget.saturating_sub(count.max(1));
            if budget == 0 || leaves.len() as u64 + count > MAX_LANES {
                return unsupported(format!("a value of more than {MAX_LANES} scalars"));
            }
            pending.extend(std::iter::repeat_n(member, count as usize));
        }
        Ok(leaves)
    }

    /// The number of bits in a scalar.
    pub fn width(&self, ty: Type) -> u32 {
        let number = ty.int_width().or(ty.float_format().map(FloatFormat::width));
        number.unwrap_or_else(|| self.ctx.pointer_width(ty))
    }

    /// The bytes that a value takes in an array.
    pub(super) fn stride(&mut self, ty: Type) -> Run<u64> {
        match self.ctx.type_layout(ty).and_then(|layout| layout.min_alloc_size()) {
            Some(size) => Ok(size.wrapping_mul(self.scale(ty))),
            None => unsupported("a type with no size"),
        }
    }

    /// A scalar with these bits. A pointer gets no object.
    pub(super) fn scalar(&self, ty: Type, bits: Term<'t>) -> Lane<'t> {
        let lane = Lane::of_type(ty, bits, self.terms.bool(false));
        if ty.is_ptr() { Lane { kind: Kind::Pointer(self.terms.int(64, NO_OBJECT)), ..lane } } else { lane }
    }

    pub(super) fn poison(&self, ty: Type) -> Lane<'t> {
        self.scalar(ty, self.terms.int(self.width(ty), 0)).poisoned_if(self.terms.bool(true))
    }

    pub(super) fn shape(ty: Type) -> Shape {
        if ty.is_ptr() { Shape::Pointer } else { ty.float_format().map_or(Shape::Int, Shape::Float) }
    }

    /// A value that the rest of the program computes from `args`.
    pub fn outside_value(&mut self, name: impl Hash + Copy, ty: Type, args: &[Term<'t>]) -> Run<Lanes<'t>> {
        let leaves = self.leaves(ty)?.into_iter().enumerate();
        let lane = |(index, ty): (usize, Type)| {
            let part = |part, shape, width| self.terms.input((name, index, part), shape, width, args);
            let lane = Lane::of_type(ty, part("bits", Self::shape(ty), self.width(ty)), part("poison", Shape::Rare, 1));
            if ty.is_ptr() {
                Lane { kind: Kind::Pointer(part("object", Shape::Int, 16).zext(64)), ..lane }
            } else {
                lane
            }
        };
        Ok(leaves.map(lane).collect())
    }
}
