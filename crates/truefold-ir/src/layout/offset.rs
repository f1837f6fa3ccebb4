//! What a `getelementptr` adds to its base.

use crate::{Context, Type, Value};

impl Context {
    /// The bytes that the constant indices into `source` add, wrapping at 64 bits. Each other index goes to
    /// `variable` with its stride. `None` if a stride is not fixed, or if `variable` says so.
    pub fn gep_offset(
        &self,
        source: Type,
        indices: &[Value],
        mut variable: impl FnMut(Value, u64) -> Option<()>,
    ) -> Option<i64> {
        let (mut offset, mut ty) = (0i64, source);
        for (position, &index) in indices.iter().enumerate() {
            let constant = self.as_int(index).and_then(|int| int.to_i64());
            if position > 0 {
                let outer = ty;
                ty = self.member_type(outer, if outer.is_struct() { constant? as u64 } else { 0 })?;
                if outer.is_struct() {
                    offset = offset.wrapping_add(self.field_offset(outer, constant? as usize)? as i64);
                    continue;
                }
                if outer.is_vector() && self.size_in_bits(ty)? != self.alloc_size(ty)?.wrapping_mul(8) {
                    return None;
                }
            }
            match constant {
                Some(0) => {}
                Some(count) => offset = offset.wrapping_add(count.wrapping_mul(self.alloc_size(ty)? as i64)),
                None => variable(index, self.alloc_size(ty)?)?,
            }
        }
        Some(offset)
    }

    /// The bytes that constant indices add to a pointer of type `pointer`, wrapped at its index width.
    #[inline]
    pub fn constant_gep_offset(&self, pointer: Type, source: Type, indices: &[Value]) -> Option<i64> {
        let unused = 64u32.checked_sub(self.index_width(pointer)).filter(|&unused| unused < 64)?;
        Some(self.gep_offset(source, indices, |_, _| None)? << unused >> unused)
    }
}
