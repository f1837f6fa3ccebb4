//! What the inliner needs to know of a finished function, worked out once for all its callers.

use truefold_ir::{
    Arch, AttrKind, AttrList, Block, Body, Context, Detail, Inst, Intrinsic, Opcode, Type, TypeKind, reverse_postorder,
};

use super::coldness::{self, Heat};
use super::noalias::Origins;
use crate::size::cost_of;

#[derive(Default)]
pub(crate) struct Profile {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// By block, its place in `order`.
    pub(super) ranks: Vec<u32>,
    /// By block, the number of edges into it.
    pub(super) entries: Vec<u32>,
    pub(super) heats: Vec<Heat>,
    /// The number of instructions.
    pub size: usize,
    /// Their cost where nothing is known of the arguments.
    pub cost: i32,
    /// The percentage by which its share of vector instructions raises the threshold.
    pub vector_bonus: u32,
    /// The bytes of its static allocas.
    pub frame: u64,
    /// The static allocas that have no lifetime markers.
    pub unmarked: Vec<Inst>,
    /// What keeps it from being inlined anywhere.
    pub obstacle: Option<&'static str>,
    /// The type of its landing pads.
    pub pad_type: Option<Type>,
    pub has_cycle: bool,
    pub has_funclets: bool,
    pub has_resume: bool,
    pub has_dynamic_alloca: bool,
    pub has_convergent_call: bool,
    pub has_unwinding_intrinsic: bool,
    /// Whether it has a call or a float operation, which a `strictfp` caller would need in another form.
    pub may_use_floats: bool,
    /// Whether it passes a wide vector to a function, which other target features may do in another way.
    pub passes_vectors: bool,
    pub(super) origins: Option<Origins>,
}

/// Whether an instruction is an alloca that is part of the frame.
pub(super) fn is_static_alloca(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst).detail, Detail::Alloca(alloca) if !alloca.inalloca)
        && body.operand(inst, 0).is_const()
        && body.parent(inst) == Some(body.entry())
}

/// Whether a type is, or may hold, a vector that the baseline of a target has no register for.
fn holds_wide_vector(ctx: &Context, ty: Type) -> bool {
    let baseline = if matches!(ctx.triple().arch, Arch::X86_64 | Arch::AArch64) { 128 } else { 0 };
    match ctx.type_kind(ty) {
        TypeKind::Vector(_) => ctx.size_in_bits(ty).is_none_or(|bits| bits > baseline),
        TypeKind::Array(array) => array.element.is_compound(),
        TypeKind::Struct(body) => body.is_some_and(|body| body.fields.iter().any(|field| field.is_compound())),
        _ => false,
    }
}

impl Profile {
    pub fn new(ctx: &Context, body: &Body, attrs: AttrList) -> Self {
        let (order, blocks) = (reverse_postorder(body), body.block_count());
        let mut profile = Self { ranks: vec![u32::MAX; blocks], entries: vec![0; blocks], ..Self::default() };
        let (mut vectors, mut is_marked) = (0, vec![false; body.slot_count()]);
        for (rank, &block) in (0..).zip(&order) {
            profile.ranks[block.index()] = rank;
            for to in body.successors(block) {
                profile.entries[to.index()] += 1;
                profile.has_cycle |= profile.ranks[to.index()] <= rank;
            }
            for inst in body.insts(block) {
                profile.add(ctx, body, inst);
                vectors += usize::from(body.op(inst).ty.is_vector() || body.opcode(inst) == Opcode::ExtractElement);
                if let Some(slot) = body.is_lifetime_marker(ctx, inst).then(|| body.arguments(inst)[0].slot()).flatten()
                {
                    is_marked[slot] = true;
                }
            }
        }
        profile.unmarked.retain(|alloca| !is_marked[alloca.index()]);
        profile.vector_bonus = 75 * (u32::from(vectors * 10 > profile.size) + u32::from(vectors * 2 > profile.size));
        if body.has_labels() {
            profile.obstacle = Some("the address of one of its blocks is taken");
        }
        // Code without loops has already gained all that it can from `noalias`.
        profile.origins = profile.has_cycle.then(|| Origins::new(ctx, body, attrs, &order)).flatten();
        Self { heats: coldness::estimate(ctx, body, &order), order, ..profile }
    }

    fn add(&mut self, ctx: &Context, body: &Body, inst: Inst) {
        let op = body.op(inst);
        (self.size, self.cost) = (self.size + 1, self.cost.saturating_add(cost_of(ctx, body, inst)));
        let is_float = |ty| ctx.scalar_type(ty).is_float();
        self.may_use_floats |=
            op.opcode.is_pure() && (is_float(op.ty) || is_float(body.type_of(ctx, body.operand(inst, 0))));
        match op.opcode {
            Opcode::Alloca if is_static_alloca(body, inst) => {
                let size = body.allocated_size(ctx, inst);
                self.frame = self.frame.saturating_add(size.unwrap_or(0));
                let is_plain = matches!(op.detail, Detail::Alloca(alloca) if !alloca.swifterror);
                self.unmarked.extend((is_plain && size.is_some_and(|size| size > 0)).then_some(inst));
            }
            Opcode::Alloca => self.has_dynamic_alloca = true,
            Opcode::IndirectBr | Opcode::CallBr => self.obstacle = Some("it jumps to a computed address"),
            Opcode::LandingPad => self.pad_type = Some(op.ty),
            Opcode::Resume => (self.has_resume, self.pad_type) = (true, Some(body.type_of(ctx, body.operand(inst, 0)))),
            Opcode::CleanupPad | Opcode::CatchSwitch => self.has_funclets = true,
            Opcode::Call | Opcode::Invoke => self.add_call(ctx, body, inst),
            _ => {}
        }
    }

    fn add_call(&mut self, ctx: &Context, body: &Body, call: Inst) {
        let (has, intrinsic) = (|kind| body.call_has(ctx, call, kind), body.intrinsic(ctx, call));
        let obstacle = match intrinsic {
            Some(Intrinsic::VA_START) => Some("it reads variable arguments"),
            Some(Intrinsic::LOCALESCAPE | Intrinsic::ICALL_BRANCH_FUNNEL | Intrinsic::GCROOT) => {
                Some("it is tied to its own frame")
            }
            Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE | Intrinsic::EXPERIMENTAL_GUARD) => Some("it may deoptimize"),
            Some(Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY | Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR) => {
                Some("it has convergence tokens")
            }
            Some(
                Intrinsic::CORO_ID
                | Intrinsic::CORO_ID_ASYNC
                | Intrinsic::CORO_ID_RETCON
                | Intrinsic::CORO_ID_RETCON_ONCE,
            ) => Some("it is a coroutine"),
            _ if body.callee(ctx, call) == Some(body.function()) => Some("it calls itself"),
            _ if body.is_must_tail(call) => Some("it has a musttail call"),
            _ if has(AttrKind::ReturnsTwice) => Some("it calls a function that returns twice"),
            _ if has(AttrKind::NoDuplicate) => Some("it has a noduplicate call"),
            _ => None,
        };
        self.obstacle = self.obstacle.or(obstacle);
        self.has_convergent_call |= has(AttrKind::Convergent);
        self.has_unwinding_intrinsic |= intrinsic.is_some() && !has(AttrKind::NoUnwind);
        self.may_use_floats |= !body.is_lifetime_marker(ctx, call);
        let is_wide = |ty| holds_wide_vector(ctx, ty);
        self.passes_vectors |= intrinsic.is_none()
            && (is_wide(body.op(call).ty) || body.arguments(call).iter().any(|&arg| is_wide(body.type_of(ctx, arg))));
    }
}
