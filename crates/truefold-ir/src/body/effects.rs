//! What an instruction may do besides computing its result.

use crate::{
    AtomicOrdering, AttrKind, AttrList, Body, ConstKind, Context, Inst, Intrinsic, MemoryAccess, MemoryEffects,
    MemoryKind, Opcode,
};

impl Body {
    /// The attributes of a call itself, and those of the function that it names.
    #[inline]
    pub fn call_attrs(&self, ctx: &Context, call: Inst) -> [AttrList; 2] {
        let own = self.op(call).call().map(|call| call.attrs);
        let declared = self.called_function(ctx, call).map(|(_, function)| function.attrs);
        [own.unwrap_or_default(), declared.unwrap_or_default()]
    }

    /// Whether a call or its callee has a function attribute.
    pub fn call_has(&self, ctx: &Context, call: Inst, kind: AttrKind) -> bool {
        self.call_attrs(ctx, call).into_iter().any(|list| ctx.fn_summary(list).0.contains(kind))
    }

    /// Whether a call or its callee has an attribute on a parameter.
    pub fn param_has(&self, ctx: &Context, call: Inst, position: usize, kind: AttrKind) -> bool {
        let has = |list| ctx.attr_kinds(list).contains(kind) && ctx.param_attrs(list, position).has(kind);
        self.call_attrs(ctx, call).into_iter().any(has)
    }

    /// Whether a call or its callee has an attribute on its result.
    pub fn result_has(&self, ctx: &Context, call: Inst, kind: AttrKind) -> bool {
        self.call_attrs(ctx, call).into_iter().any(|list| ctx.result_attrs(list).has(kind))
    }

    /// The memory that a call may access. A volatile one also acts on what the program cannot see.
    pub fn call_effects(&self, ctx: &Context, call: Inst) -> MemoryEffects {
        let [own, mut declared] = self.call_attrs(ctx, call).map(|list| ctx.fn_summary(list).1);
        for (tag, _) in self.bundles(ctx, call) {
            declared = declared
                | match ctx.bytes(tag) {
                    _ if self.intrinsic(ctx, call) == Some(Intrinsic::ASSUME) => MemoryEffects::NONE,
                    b"ptrauth" | b"kcfi" | b"convergencectrl" | b"deactivation-symbol" => MemoryEffects::NONE,
                    b"deopt" | b"funclet" => MemoryEffects::READ,
                    _ => MemoryEffects::UNKNOWN,
                };
        }
        let stated = own & declared;
        let with_hidden = stated | MemoryEffects::only(MemoryKind::Inaccessible, MemoryAccess::ReadWrite);
        if stated == with_hidden || self.is_volatile_call(ctx, call) { with_hidden } else { stated }
    }

    /// Whether an instruction is a volatile access, a volatile intrinsic, or assembly with side effects.
    #[inline]
    pub(crate) fn acts_as_volatile(&self, ctx: &Context, inst: Inst) -> bool {
        match self.op(inst).access() {
            Some(access) => access.volatile,
            None => self.opcode(inst).is_call() && self.is_volatile_call(ctx, inst),
        }
    }

    fn is_volatile_call(&self, ctx: &Context, call: Inst) -> bool {
        use Intrinsic as I;
        const DS_APPEND: I = I::named("llvm.amdgcn.ds.append");
        const DS_CONSUME: I = I::named("llvm.amdgcn.ds.consume");
        const DS_ORDERED_ADD: I = I::named("llvm.amdgcn.ds.ordered.add");
        const DS_ORDERED_SWAP: I = I::named("llvm.amdgcn.ds.ordered.swap");
        const BPF_LOAD: I = I::named("llvm.bpf.getelementptr.and.load");
        const BPF_STORE: I = I::named("llvm.bpf.getelementptr.and.store");
        let Some((_, callee)) = self.called_function(ctx, call) else {
            let callee = self.operands(call).first().and_then(|&callee| ctx.as_const(callee));
            return matches!(callee, Some(ConstKind::InlineAsm(asm)) if asm.side_effects);
        };
        let Some(intrinsic) = callee.intrinsic else { return false };
        let args = self.arguments(call);
        let flag = match intrinsic {
            I::READ_VOLATILE_REGISTER => return true,
            DS_APPEND | DS_CONSUME | BPF_LOAD => 1,
            I::MATRIX_COLUMN_MAJOR_LOAD | BPF_STORE => 2,
            I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE | I::MEMSET | I::MEMSET_INLINE => 3,
            I::EXPERIMENTAL_MEMSET_PATTERN | I::MATRIX_COLUMN_MAJOR_STORE => 3,
            DS_ORDERED_ADD | DS_ORDERED_SWAP => 4,
            _ if !intrinsic.is_target_specific() => return false,
            // AMDGPU's accesses end in a cache policy, whose top bit says so.
            _ => {
                let has_policy = |name: &str| [".buffer.", ".image.", ".lds"].iter().any(|part| name.contains(part));
                let policy = args.last().and_then(|&last| ctx.as_int(last));
                return policy.is_some_and(|policy| policy.width() == 32 && policy.is_negative())
                    && intrinsic.name().strip_prefix("llvm.amdgcn").is_some_and(has_policy);
            }
        };
        args.get(flag).is_some_and(|&flag| !ctx.is_zero(flag))
    }

    /// Whether an instruction may read memory, or order other threads' accesses as if it did.
    pub fn may_read(&self, ctx: &Context, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Load => true,
            Opcode::Store => !self.is_unordered_access(inst),
            opcode if opcode.is_call() => self.call_effects(ctx, inst).reads(),
            opcode => always_reads_and_writes(opcode),
        }
    }

    /// Whether an instruction may write memory, or order other threads' accesses as if it did.
    #[inline]
    pub fn may_write(&self, ctx: &Context, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Store => true,
            Opcode::Load => !self.is_unordered_access(inst),
            opcode if opcode.is_call() => self.call_effects(ctx, inst).writes(),
            opcode => always_reads_and_writes(opcode),
        }
    }

    #[inline]
    fn is_unordered_access(&self, inst: Inst) -> bool {
        self.op(inst).access().is_some_and(|access| access.is_unordered())
    }

    /// Whether an instruction may unwind.
    #[inline]
    pub fn may_throw(&self, ctx: &Context, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Resume | Opcode::CleanupRet | Opcode::CatchSwitch => true,
            Opcode::Invoke if ctx.policy(self.function()).has_asynchronous_exceptions() => true,
            opcode => opcode.is_call() && !self.call_has(ctx, inst, AttrKind::NoUnwind),
        }
    }

    /// Whether an instruction ends, by unwinding or otherwise. A volatile store need not.
    #[inline]
    pub fn will_return(&self, ctx: &Context, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => !self.acts_as_volatile(ctx, inst),
            opcode if !opcode.is_call() => true,
            _ => self.call_has(ctx, inst, AttrKind::WillReturn) && !self.is_volatile_call(ctx, inst),
        }
    }

    /// Whether the next instruction runs whenever this one does.
    #[inline]
    pub fn always_continues(&self, ctx: &Context, inst: Inst) -> bool {
        !self.opcode(inst).is_terminator() && !self.may_throw(ctx, inst) && self.will_return(ctx, inst)
    }

    /// Whether an instruction may write, unwind or never end.
    #[inline]
    pub fn has_side_effects(&self, ctx: &Context, inst: Inst) -> bool {
        !self.will_return(ctx, inst) || self.may_throw(ctx, inst) || self.may_write(ctx, inst)
    }

    /// Whether an instruction can go once its result has no use.
    #[inline]
    pub fn is_removable(&self, ctx: &Context, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Phi | Opcode::Alloca => true,
            Opcode::Load => self.is_unordered_access(inst) || self.loads_a_constant(ctx, inst),
            Opcode::Call => self.is_removable_call(ctx, inst),
            opcode => opcode.is_pure(),
        }
    }

    fn is_removable_call(&self, ctx: &Context, call: Inst) -> bool {
        let callee = self.called_function(ctx, call).map(|(_, function)| function);
        let own = ctx.fn_summary(self.op(call).call().map(|call| call.attrs).unwrap_or_default());
        let declared = ctx.fn_summary(callee.map(|function| function.attrs).unwrap_or_default());
        let may_be_quiet = (own.0 | declared.0).contains(AttrKind::WillReturn) && !(own.1 & declared.1).writes();
        may_be_quiet && !self.has_side_effects(ctx, call)
            || callee.and_then(|function| function.intrinsic).is_some_and(|id| self.is_idle_intrinsic(ctx, call, id))
    }

    /// An atomic load of memory that nobody writes synchronizes with nothing.
    fn loads_a_constant(&self, ctx: &Context, load: Inst) -> bool {
        let variable = ctx.as_global(self.operand(load, 0)).and_then(|global| ctx.global(global).variable());
        let atomic = |access: crate::Access| !access.volatile && access.ordering != AtomicOrdering::NotAtomic;
        variable.is_some_and(|variable| variable.constant) && self.op(load).access().is_some_and(atomic)
    }

    /// Intrinsics that claim an effect only to stay in place, or that have none with these arguments.
    fn is_idle_intrinsic(&self, ctx: &Context, call: Inst, intrinsic: Intrinsic) -> bool {
        let args = self.arguments(call);
        match intrinsic {
            Intrinsic::STACKSAVE
            | Intrinsic::LAUNDER_INVARIANT_GROUP
            | Intrinsic::ALLOW_RUNTIME_CHECK
            | Intrinsic::ALLOW_UBSAN_CHECK => true,
            Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END => ctx.is_undef_or_poison(args[0]),
            Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_GUARD => {
                let says_more = intrinsic == Intrinsic::ASSUME && self.bundles(ctx, call).next().is_some();
                !says_more && matches!(ctx.as_const(args[0]), Some(ConstKind::Int(holds)) if !holds.is_zero())
            }
            // A constrained operation may go unless its exceptions must be seen.
            _ => {
                let mode = args.last().and_then(|&last| ctx.md_as_string(ctx.as_metadata(last)?));
                matches!(mode, Some(b"fpexcept.ignore" | b"fpexcept.maytrap"))
            }
        }
    }
}

#[inline]
fn always_reads_and_writes(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Fence | CmpXchg | AtomicRmw | VaArg | CatchPad | CatchRet)
}
