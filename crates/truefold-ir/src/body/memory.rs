//! What allocas reserve, and what calls do with pointers.

use crate::{AttrKind, Body, Captures, Context, Detail, Inst, Intrinsic};

impl Body {
    /// The bytes that an instruction reserves, if it is an `alloca` of a fixed size.
    pub fn allocated_size(&self, ctx: &Context, inst: Inst) -> Option<u64> {
        let Detail::Alloca(alloca) = self.op(inst).detail else { return None };
        ctx.alloc_size(alloca.allocated)?.checked_mul(ctx.as_int(self.operand(inst, 0))?.to_u64()?)
    }

    /// Whether a call may keep or return something of a pointer argument.
    pub fn may_capture(&self, ctx: &Context, call: Inst, position: usize) -> bool {
        let lists = self.call_attrs(ctx, call).map(|list| ctx.param_attrs(list, position));
        !lists.iter().any(|attrs| attrs.captures() == Captures::NONE || attrs.has(AttrKind::ByVal))
    }

    /// Whether an instruction marks the start or the end of an alloca's lifetime.
    #[inline]
    pub fn is_lifetime_marker(&self, ctx: &Context, inst: Inst) -> bool {
        matches!(self.intrinsic(ctx, inst), Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END))
    }
}
