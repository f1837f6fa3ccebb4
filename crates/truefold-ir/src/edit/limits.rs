//! What a pass must ask before it copies, merges or replaces an instruction.

use crate::{AttrKind, Editor, Inst, Intrinsic, Opcode, Type};

impl Editor<'_> {
    /// Whether an instruction is a volatile access, a volatile intrinsic, or assembly with side effects. No pass may
    /// change the number, the order or the width of those.
    #[inline]
    pub fn is_volatile(&self, inst: Inst) -> bool {
        self.acts_as_volatile(self.ctx, inst)
    }

    /// Whether it matters which threads run an instruction together, so that it must stay under the same conditions.
    #[inline]
    pub fn is_convergent(&self, inst: Inst) -> bool {
        self.opcode(inst).is_call() && self.call_has(self.ctx, inst, AttrKind::Convergent)
    }

    /// Whether a phi may stand for an instruction at its uses. None can hold a token, and a lifetime marker must name
    /// its `alloca` directly.
    pub fn may_pass_through_phi(&self, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Alloca => !self.users(inst).any(|user| self.is_lifetime_marker(self.ctx, user)),
            _ => self.ty(inst) != Type::TOKEN,
        }
    }

    /// Whether a second copy of an instruction may be made in its function. A `landingpad` may, with its whole block.
    pub fn may_duplicate(&self, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::CallBr | Opcode::IndirectBr => false,
            _ if !self.may_pass_through_phi(inst) => false,
            opcode if !opcode.is_call() => true,
            _ => {
                use Intrinsic as I;
                // The back end numbers the scopes of asynchronous exceptions by their markers.
                let is_unique =
                    self.called_function(self.ctx, inst).and_then(|(_, it)| it.intrinsic).is_some_and(|it| {
                        matches!(
                            it,
                            I::LOCALESCAPE | I::SEH_TRY_BEGIN | I::SEH_TRY_END | I::SEH_SCOPE_BEGIN | I::SEH_SCOPE_END
                        ) || it.name().starts_with("llvm.coro.") && self.policy().may_change_thread()
                    });
                !(is_unique || self.is_convergent(inst) || self.call_has(self.ctx, inst, AttrKind::NoDuplicate))
            }
        }
    }

    /// Whether one instruction may stand for two that do the same, but perhaps for their flags, attributes and
    /// metadata. See [`Self::stand_in`] and [`Self::merge_into`].
    pub fn may_merge(&self, first: Inst, second: Inst) -> bool {
        let Some((own, other)) = self.op(first).call().zip(self.op(second).call()) else { return true };
        let is_pinned = |call| {
            self.is_result_pinned(call)
                || self.call_has(self.ctx, call, AttrKind::NoMerge)
                || self.is_convergent(call) && self.parent(first) != self.parent(second)
        };
        !is_pinned(first) && !is_pinned(second) && self.ctx.common_attrs(own.attrs, other.attrs).is_some()
    }

    /// Whether the uses of a call's result must stay as they are, even if its value is known: the `ret` after a
    /// `musttail` call or a deoptimization, and the runtime's hidden use of an Objective-C result.
    pub fn is_result_pinned(&self, inst: Inst) -> bool {
        self.opcode(inst).is_call()
            && (self.is_must_tail(inst)
                || self.intrinsic_of(inst) == Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE)
                || self.bundles(self.ctx, inst).any(|(tag, _)| self.ctx.bytes(tag) == b"clang.arc.attachedcall"))
    }
}
