//! Loads from constant memory.

use super::{Folder, address};
use crate::eval::Scalar;
use crate::{Const, ConstKind, Context, DenormalMode, Global, GlobalKind, Int, Opcode, Type};

/// The most bytes that are pieced together into one value.
const MAX_BYTES: u64 = 128;

/// What a constant global is sure to hold, whatever it is linked with.
pub fn constant_initializer(ctx: &Context, global: Global) -> Option<Const> {
    let data = ctx.global(global);
    let variable = data.variable().filter(|variable| variable.constant && !variable.externally_initialized)?;
    variable.initializer.filter(|_| !ctx.is_interposable(global))
}

/// The value of type `ty` that a constant pointer points to.
pub fn load(ctx: &Context, ty: Type, pointer: Const) -> Option<Const> {
    let mut place = address(ctx, pointer);
    let global = ctx.as_global(place.base)?;
    if let GlobalKind::Alias(target) = ctx.global(global).kind
        && !ctx.is_interposable(global)
    {
        let target = address(ctx, target);
        (place.base, place.offset) = (target.base, target.offset + place.offset);
    }
    load_from(ctx, ty, constant_initializer(ctx, ctx.as_global(place.base)?)?, place.offset.to_i64())
}

/// The value of type `ty` at an offset into an object that holds `contents`. At an unknown offset it is known
/// only if all the bytes are alike.
pub fn load_from(ctx: &Context, ty: Type, contents: Const, offset: Option<i64>) -> Option<Const> {
    let folder = Folder { ctx, mode: DenormalMode::IEEE, uses_layout: true };
    let Some(offset) = offset else { return folder.uniform(contents, ty) };
    let Ok(offset) = u64::try_from(offset) else { return Some(ctx.poison(ty)) };
    if let Some(member) = folder.whole_member(contents, offset, ty) {
        return Some(member);
    }
    if offset >= ctx.alloc_size(ctx.const_type(contents))? {
        return Some(ctx.poison(ty));
    }
    folder.uniform(contents, ty).or_else(|| folder.pieced_together(contents, offset, ty))
}

impl Folder<'_> {
    fn uniform(self, contents: Const, ty: Type) -> Option<Const> {
        let ctx = self.ctx;
        let is_plain = ty.is_aggregate() || self.is_data(ctx.scalar_type(ty));
        let fills_its_bytes = ctx.size_in_bits(self.ty(contents)).is_none_or(|bits| bits % 8 == 0);
        match ctx.const_kind(contents) {
            ConstKind::Poison => Some(ctx.poison(ty)),
            ConstKind::Undef => Some(ctx.undef(ty)),
            _ if !is_plain || !fills_its_bytes => None,
            ConstKind::Int(int) if int.is_all_ones() && ctx.lane_width(ty).is_some() => Some(ctx.small_int(ty, -1)),
            _ => ctx.is_zero(contents).then(|| ctx.zero(ty)),
        }
    }

    fn is_data(self, ty: Type) -> bool {
        ty.is_int() || ty.is_float() || ty.is_ptr()
    }

    /// The member that holds byte `offset` of an aggregate or a vector, and the offset into it.
    fn member_at(self, whole: Const, offset: u64) -> Option<(Const, u64)> {
        let (ctx, ty) = (self.ctx, self.ty(whole));
        if ty.is_struct() {
            let field = ctx.struct_layout(ty)?.field_at(offset)?;
            return Some((ctx.member(whole, field as u64)?, offset - ctx.field_offset(ty, field)?));
        }
        let element = ctx.member_type(ty, 0)?;
        let whole_bytes = ctx.size_in_bits(element).filter(|bits| bits % 8 == 0).map(|bits| bits / 8);
        let stride = if ty.is_vector() { whole_bytes } else { ctx.alloc_size(element) }?;
        Some((ctx.member(whole, offset.checked_div(stride)?)?, offset % stride))
    }

    /// A member that starts at `offset` and has the size of `ty`, as a value of that type.
    fn whole_member(self, contents: Const, offset: u64, ty: Type) -> Option<Const> {
        let ctx = self.ctx;
        let parts = std::iter::successors(Some((contents, offset)), |&(whole, offset)| self.member_at(whole, offset));
        parts.filter(|&(_, offset)| offset == 0).find_map(|(part, _)| {
            let from = self.ty(part);
            if from == ty {
                return Some(part);
            }
            let (old, new) = (ctx.scalar_type(from), ctx.scalar_type(ty));
            let is_opaque = |ty: Type| ty.address_space().is_some_and(|space| ctx.layout().is_non_integral(space));
            let same_size = ctx.size_in_bits(from)? == ctx.size_in_bits(ty)?;
            let opcode = match (old.is_ptr(), new.is_ptr()) {
                _ if !same_size || !self.is_data(old) || !self.is_data(new) || is_opaque(old) || is_opaque(new) => None,
                (false, false) => Some(Opcode::BitCast),
                (true, false) if from.is_ptr() && ty.is_int() => Some(Opcode::PtrToInt),
                (false, true) if from.is_int() && ty.is_ptr() => Some(Opcode::IntToPtr),
                _ => None,
            };
            self.cast(opcode?, part, ty)
        })
    }

    /// One byte of a constant. Padding and `undef` are read as zero.
    fn byte_at(self, contents: Const, offset: u64) -> Option<u8> {
        let ctx = self.ctx;
        let parts = std::iter::successors(Some((contents, offset)), |&(whole, offset)| self.member_at(whole, offset));
        let (leaf, offset) = parts.last()?;
        let size = ctx.store_size(self.ty(leaf))?;
        if offset >= size || ctx.is_zero(leaf) || ctx.is_undef_or_poison(leaf) {
            return Some(0);
        }
        let number = self.expr(leaf, Opcode::IntToPtr).map_or(leaf, |cast| cast.operands[0]);
        let bits =
            self.scalar(number).map(|scalar| scalar.bits()).filter(|bits| u64::from(bits.width()) == 8 * size)?;
        let from_low_end = match ctx.layout().big_endian {
            // The greater half comes first in either byte order.
            true if super::cast::is_double_double(self.ty(leaf)) => offset ^ 7,
            true => size - 1 - offset,
            false => offset,
        };
        Some(bits.lshr(8 * from_low_end as u32).low_word() as u8)
    }

    fn pieced_together(self, contents: Const, offset: u64, ty: Type) -> Option<Const> {
        let (ctx, lane) = (self.ctx, self.ctx.scalar_type(ty));
        let size = ctx.store_size(ty).filter(|&size| size <= MAX_BYTES && self.is_data(lane))?;
        let mut bytes: Vec<u8> = (offset..offset + size).map(|at| self.byte_at(contents, at)).collect::<Option<_>>()?;
        if ctx.layout().big_endian {
            bytes.reverse();
        }
        let bits = Int::from_le_bytes(ctx.size_in_bits(ty)? as u32, &bytes);
        if bits.is_zero() {
            return Some(ctx.zero(ty));
        }
        let int = self.outcome(Type::int(bits.width()), Ok(Scalar::Int(bits)))?;
        match lane.address_space() {
            Some(space) if ctx.layout().is_non_integral(space) => None,
            Some(_) => self.cast(Opcode::IntToPtr, self.cast(Opcode::BitCast, int, ctx.int_ptr_type(ty))?, ty),
            None => self.cast(Opcode::BitCast, int, ty),
        }
    }
}
