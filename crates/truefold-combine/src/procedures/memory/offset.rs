//! The bytes that a `getelementptr` adds, as an integer.

use smallvec::SmallVec;
use truefold_ir::{Detail, Editor, Flags, Inst, Opcode, Type, Value};

/// A `getelementptr` with one index of the index type, which is its canonical form.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub gep: Inst,
    pub base: Value,
    pub index: Value,
    pub element: Type,
    pub stride: u64,
    pub flags: Flags,
}

impl Step {
    #[inline]
    pub fn of(ed: &Editor<'_>, pointer: impl Into<Value>) -> Option<Self> {
        let gep = pointer.into().as_inst()?;
        let (Detail::Gep(element), &[base, index]) = (ed.op(gep).detail, ed.operands(gep)) else { return None };
        let is_plain = ed.ty(gep) == ed.ty(base) && ed.ty(index) == ed.ctx.index_type(ed.ty(gep));
        let stride = ed.ctx.alloc_size(element).filter(|_| is_plain)?;
        Some(Self { gep, base, index, element, stride, flags: ed.flags(gep) })
    }

    /// The flags of arithmetic on the offset that the flags of the address imply.
    pub fn wrap_flags(flags: Flags) -> Flags {
        Flags::NSW.when(flags.contains(Flags::NUSW)) | flags & Flags::NUW
    }

    /// Builds the offset before `at`.
    pub fn offset(self, ed: &mut Editor<'_>, at: Inst) -> Value {
        if self.stride == 1 {
            return self.index;
        }
        let stride = ed.ctx.small_int(ed.ty(self.index), self.stride as i64);
        ed.before(at).binary(Opcode::Mul, Self::wrap_flags(self.flags), self.index, stride)
    }

    /// Builds the offset for a fold that leaves the address in place, which then uses it too.
    pub fn shared_offset(self, ed: &mut Editor<'_>) -> Value {
        let offset = self.offset(ed, self.gep);
        if !offset.is_const() && self.element != Type::I8 && !ed.has_one_use(self.gep) {
            ed.set_op(self.gep, ed.op(self.gep).with_detail(Detail::Gep(Type::I8)));
            ed.set_operand(self.gep, 1, offset);
        }
        offset
    }
}

/// The steps from a pointer back towards its object, a few at most.
pub(super) fn steps(ed: &Editor<'_>, pointer: Value) -> SmallVec<[Step; 4]> {
    const MAX_STEPS: usize = 8;
    std::iter::successors(Step::of(ed, pointer), |step| Step::of(ed, step.base)).take(MAX_STEPS).collect()
}
