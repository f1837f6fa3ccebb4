//! The operands of intrinsics, beyond what their signatures and `immarg` say.

use super::body::Checker;
use super::{Check, attachment};
use crate::{AttrKind, Attrs, Context, Detail, Inst, Intrinsic as I, Opcode, Type, Value, VectorType};

/// A call of an intrinsic whose arguments are known to match its signature.
#[derive(Clone, Copy)]
pub struct Site<'a, 'm> {
    pub checker: &'a Checker<'a, 'm>,
    pub ctx: &'a Context,
    pub inst: Inst,
    pub intrinsic: I,
    pub args: &'a [Value],
    pub result: Type,
}

impl<'a> Site<'a, '_> {
    pub fn ty(self, position: usize) -> Type {
        self.checker.type_of(self.args[position])
    }

    /// An argument that is a constant integer of up to 64 bits.
    pub fn number(self, position: usize) -> Option<u64> {
        self.ctx.as_int(*self.args.get(position)?)?.to_u64()
    }

    pub fn is_below(self, position: usize, limit: u64) -> bool {
        self.number(position).is_some_and(|number| number < limit)
    }

    pub fn string(self, position: usize) -> Option<&'a [u8]> {
        self.ctx.md_as_string(self.ctx.as_metadata(self.args[position])?)
    }

    pub fn attrs(self, position: usize) -> &'a Attrs {
        let [own, _] = self.checker.body.call_attrs(self.ctx, self.inst);
        self.ctx.param_attrs(own, position)
    }

    pub fn shape(self, ty: Type) -> Option<(u32, bool)> {
        self.ctx.as_vector(ty).map(|VectorType { lanes, scalable, .. }| (lanes, scalable))
    }

    /// Whether the result has as many lanes as the first argument.
    pub fn keeps_shape(self) -> bool {
        self.shape(self.result) == self.shape(self.ty(0))
    }

    pub fn next(self) -> Option<Inst> {
        self.checker.body.insts_after(self.inst).next()
    }

    /// What an argument that is an `alloca` holds.
    fn allocated(self, position: usize) -> Option<Type> {
        let body = self.checker.body;
        let value = self.args[position];
        let cast = |opcode| body.defined_by(value, opcode).and_then(|cast| body.operands(cast).first().copied());
        let source = cast(Opcode::BitCast).or(cast(Opcode::AddrSpaceCast)).unwrap_or(value);
        if let Detail::Alloca(alloca) = body.op(source.as_inst()?).detail { Some(alloca.allocated) } else { None }
    }

    fn is_alloca(self, position: usize) -> bool {
        self.allocated(position).is_some()
    }

    fn is_function(self, position: usize) -> bool {
        self.ctx.as_global(self.args[position]).is_some_and(|global| self.ctx.global(global).function().is_some())
    }
}

impl Checker<'_, '_> {
    pub fn check_intrinsic_call(&mut self, inst: Inst, intrinsic: I) -> Check {
        self.has_convergence_tokens |= matches!(
            intrinsic,
            I::EXPERIMENTAL_CONVERGENCE_ENTRY | I::EXPERIMENTAL_CONVERGENCE_ANCHOR | I::EXPERIMENTAL_CONVERGENCE_LOOP
        );
        if intrinsic == I::LOCALESCAPE {
            require!(
                !std::mem::replace(&mut self.has_escapes, true),
                "a function can call 'llvm.localescape' only once"
            );
        }
        let (ctx, args, result) = (self.ctx, self.body.arguments(inst), self.body.op(inst).ty);
        let site = Site { checker: self, ctx, inst, intrinsic, args, result };
        let constant_amx = |&arg: &Value| arg.as_const().is_some_and(|it| self.summary(it).ty == Type::X86_AMX);
        require!(!args.iter().any(constant_amx), "an x86_amx argument cannot be a constant");
        match intrinsic {
            I::ASSUME => self.check_assumptions(inst),
            _ if intrinsic.is_target_specific() => super::target_intrinsic::check(site),
            _ => match rule(site) {
                (true, _) => Ok(()),
                (false, demand) => fail!("'{}' {demand}", intrinsic.name()),
            },
        }
    }
}

/// Whether a call keeps to its intrinsic's rule, and what the rule demands.
pub type Rule = (bool, &'static str);

#[inline(always)]
fn rule(site: Site<'_, '_>) -> Rule {
    let Site { ctx, checker, args, result, .. } = site;
    let width = |ty| u64::from(ctx.lane_width(ty).unwrap_or(0));
    match site.intrinsic {
        I::LIFETIME_START | I::LIFETIME_END => (
            checker.body.defined_by(args[0], Opcode::Alloca).is_some() || ctx.is_poison(args[0]),
            "needs an alloca or poison",
        ),
        I::MEMCPY | I::MEMMOVE | I::MEMSET => (true, ""),
        I::BSWAP => (width(result) % 16 == 0, "needs an even number of bytes"),
        I::SCMP | I::UCMP => {
            (width(result) >= 2 && site.keeps_shape(), "needs a result of two bits or more for each lane")
        }
        I::LRINT | I::LLRINT | I::LROUND | I::LLROUND | I::FPTOSI_SAT | I::FPTOUI_SAT => {
            (site.keeps_shape(), "needs one result for each lane")
        }
        I::SMUL_FIX | I::SMUL_FIX_SAT | I::SDIV_FIX | I::SDIV_FIX_SAT => {
            (site.is_below(2, width(result)), "needs a scale below the width")
        }
        I::UMUL_FIX | I::UMUL_FIX_SAT | I::UDIV_FIX | I::UDIV_FIX_SAT => {
            (site.is_below(2, width(result) + 1), "needs a scale up to the width")
        }
        I::IS_FPCLASS | I::VP_IS_FPCLASS => (site.is_below(1, 1 << 10), "needs a mask of the ten classes"),
        I::PREFETCH => {
            (site.is_below(1, 2) && site.is_below(2, 4) && site.is_below(3, 2), "has an argument out of range")
        }
        I::PTRMASK => {
            let masks_pointers = ctx.scalar_type(result).is_ptr() && site.ty(1) == ctx.index_type(result);
            (masks_pointers, "needs pointers, and masks as wide as their index")
        }
        I::FPTRUNC_ROUND => (
            site.string(1).is_some_and(|mode| is_rounding_mode(mode) && mode != b"round.dynamic"),
            "needs a static rounding mode",
        ),
        I::MEMCPY_ELEMENT_UNORDERED_ATOMIC
        | I::MEMMOVE_ELEMENT_UNORDERED_ATOMIC
        | I::MEMSET_ELEMENT_UNORDERED_ATOMIC => {
            let size = site.number(3).filter(|size| size.is_power_of_two());
            let aligned = |at| !site.ty(at).is_ptr() || site.attrs(at).align().map(|align| align.bytes()) >= size;
            (
                size.is_some() && aligned(0) && aligned(1),
                "needs pointers aligned to an element size that is a power of two",
            )
        }
        I::EXPERIMENTAL_MEMSET_PATTERN => (ctx.is_sized(site.ty(1)), "needs a sized pattern"),
        I::VA_START => (checker.signature.is_variadic(), "needs a variadic function"),
        I::STACKPROTECTOR => (site.is_alloca(1), "needs an alloca"),
        I::INIT_TRAMPOLINE => (site.is_function(1), "needs a function"),
        I::INVARIANT_START => {
            (ctx.as_int(args[0]).is_some_and(|it| !it.is_negative() || it.is_all_ones()), "needs a size or -1")
        }
        I::THREADLOCAL_ADDRESS => (
            ctx.as_global(args[0]).is_some_and(|global| ctx.global(global).thread_local.is_some()),
            "needs a thread-local global",
        ),
        I::EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
            let list = ctx.as_metadata(args[0]).and_then(|list| ctx.node(list));
            (
                list.is_some_and(|list| list.items().len() == 1 && attachment::is_scope_list(ctx, list)),
                "needs a list of one scope",
            )
        }
        I::PRESERVE_ARRAY_ACCESS_INDEX | I::PRESERVE_STRUCT_ACCESS_INDEX => {
            (site.attrs(0).has(AttrKind::ElementType), "needs 'elementtype' on its address")
        }
        I::RELOC_NONE => (site.string(0).is_some(), "needs a metadata string"),
        I::DBG_VALUE | I::DBG_DECLARE | I::DBG_ASSIGN | I::DBG_LABEL => (false, "must be written as a debug record"),
        _ => runtime_rule(site),
    }
}

/// Intrinsics that work with a language's runtime.
fn runtime_rule(site: Site<'_, '_>) -> Rule {
    let Site { ctx, checker, inst, args, .. } = site;
    let body = checker.body;
    match site.intrinsic {
        I::GCROOT => {
            let is_root = |held: Type| args[1].is_const() && (held.is_ptr() || !ctx.is_zero(args[1]));
            (
                checker.function.gc.is_some() && site.allocated(0).is_some_and(is_root),
                "needs a collector, an alloca and a constant, which may be null only if the alloca holds a pointer",
            )
        }
        I::GCREAD | I::GCWRITE => (checker.function.gc.is_some(), "needs the function to have a collector"),
        I::LOCALESCAPE => {
            let allocas = (0..args.len()).all(|at| site.is_alloca(at) || ctx.is_zero(args[at]));
            (allocas && body.block_of(inst) == body.entry(), "takes allocas, in the entry block")
        }
        I::LOCALRECOVER => {
            let defined = ctx.as_global(args[0]).is_some_and(|function| !ctx.global(function).is_declaration());
            (defined && site.is_function(0), "needs a function that this module defines")
        }
        I::EH_EXCEPTIONCODE | I::EH_EXCEPTIONPOINTER => {
            (body.defined_by(args[0], Opcode::CatchPad).is_some(), "needs a 'catchpad'")
        }
        I::EXPERIMENTAL_GUARD => (checker.bundle(inst, b"deopt").is_some(), "needs a \"deopt\" bundle"),
        I::EXPERIMENTAL_DEOPTIMIZE => {
            let gives_result = |next| body.operands(next).iter().all(|&value| value == inst.into());
            let returns = site.next().is_some_and(|next| body.opcode(next) == Opcode::Ret && gives_result(next));
            let complete = checker.bundle(inst, b"deopt").is_some() && site.result == checker.signature.result();
            (complete && returns, "needs a \"deopt\" bundle, and a 'ret' of its result right after it")
        }
        I::CALL_PREALLOCATED_SETUP => (site.number(0).is_some(), "needs a constant count"),
        I::CALL_PREALLOCATED_ARG | I::CALL_PREALLOCATED_TEARDOWN => {
            let typed = site.intrinsic != I::CALL_PREALLOCATED_ARG || body.call_has(ctx, inst, AttrKind::Preallocated);
            let set_up = checker.intrinsic_behind(args[0]) == Some(I::CALL_PREALLOCATED_SETUP);
            (typed && set_up, "needs the token of a set-up, and for an argument 'preallocated'")
        }
        I::CALLBR_LANDINGPAD => {
            let (block, source) =
                (body.block_of(inst), body.defined_by(args[0], Opcode::CallBr).and_then(|it| body.parent(it)));
            let entered = source.is_some_and(|from| {
                checker.predecessors(block) == [from] && body.successors(from).next() != Some(block)
            });
            (
                entered && body.insts(block).next() == Some(inst),
                "must start a block that only its 'callbr' enters, indirectly",
            )
        }
        I::EXPERIMENTAL_GC_STATEPOINT => super::statepoint::statepoint_rule(site),
        I::EXPERIMENTAL_GC_RESULT | I::EXPERIMENTAL_GC_RELOCATE => super::statepoint::projection_rule(site),
        intrinsic if intrinsic.name().starts_with("llvm.experimental.constrained.") => constrained_rule(site),
        _ => super::vector_intrinsic::rule(site),
    }
}

fn is_rounding_mode(word: &[u8]) -> bool {
    let mode = word.strip_prefix(b"round.").unwrap_or_default();
    matches!(mode, b"dynamic" | b"tonearest" | b"tonearestaway" | b"downward" | b"upward" | b"towardzero")
}

fn constrained_rule(site: Site<'_, '_>) -> Rule {
    let (ctx, last) = (site.ctx, site.args.len() - 1);
    if !matches!(site.string(last), Some(b"fpexcept.ignore" | b"fpexcept.maytrap" | b"fpexcept.strict")) {
        return (false, "needs an exception behaviour");
    }
    let width = |ty| ctx.scalar_type(ty).float_format().map(|format| format.width());
    let (from, to) = (width(site.ty(0)), width(site.result));
    let rounds = site.ty(last - 1) != Type::METADATA || site.string(last - 1).is_some_and(is_rounding_mode);
    match site.intrinsic {
        I::EXPERIMENTAL_CONSTRAINED_FCMP | I::EXPERIMENTAL_CONSTRAINED_FCMPS => {
            (site.string(2).and_then(crate::Predicate::float_from_keyword).is_some(), "needs a predicate")
        }
        _ if !rounds => (false, "needs a rounding mode"),
        I::EXPERIMENTAL_CONSTRAINED_FPTRUNC => (from > to && site.keeps_shape(), "must narrow each lane"),
        I::EXPERIMENTAL_CONSTRAINED_FPEXT => (from < to && site.keeps_shape(), "must widen each lane"),
        _ => (site.keeps_shape(), "needs one result for each lane"),
    }
}
