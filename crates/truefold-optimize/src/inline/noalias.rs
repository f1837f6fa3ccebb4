//! A `noalias` argument becomes an alias scope, so that its promise outlives the call.
//!
//! ```text
//! define void @f(ptr noalias %a, ptr %b) {      call void @llvm.experimental.noalias.scope.decl(metadata !a)
//!   store i8 0, ptr %a                     =>   store i8 0, ptr %a, !alias.scope !a
//!   store i8 1, ptr %b                          store i8 1, ptr %b, !noalias !a
//! ```

use truefold_ir::{
    Attachments, AttrKind, AttrList, Block, Body, Builder, Context, Flags, Inst, Intrinsic, Md, MdKind, MemoryKind,
    Opcode, Value, require,
};
use truefold_transform::new_scope;

/// One bit for each `noalias` argument that a pointer may be derived from, and [`FOREIGN`].
type Sources = u8;

/// The pointer may come from elsewhere.
const FOREIGN: Sources = 1 << MAX_ARGUMENTS;
const MAX_ARGUMENTS: usize = 7;
/// How often the function is gone through for its loops of pointers to settle.
const MAX_ROUNDS: usize = 4;
/// An access that is in, or avoids, more scopes than this gets no more.
const MAX_SCOPES: usize = 32;

/// Where the pointers of a function come from.
pub(super) struct Origins {
    /// By slot.
    sources: Vec<Sources>,
    count: usize,
    /// The arguments that a foreign pointer may be derived from after all.
    captured: Sources,
}

impl Origins {
    /// `None` if the function has nothing to say.
    pub fn new(ctx: &Context, body: &Body, attrs: AttrList, order: &[Block]) -> Option<Self> {
        let mut origins = Self { sources: vec![0; body.slot_count()], count: 0, captured: 0 };
        for position in 0..body.args().len() {
            let is_scoped = origins.count < MAX_ARGUMENTS && ctx.param_attrs(attrs, position).has(AttrKind::NoAlias);
            origins.sources[position] = if is_scoped { 1 << origins.count } else { FOREIGN };
            origins.count += usize::from(is_scoped);
        }
        let insts = || order.iter().flat_map(|&block| body.insts(block));
        require(origins.count > 0 && insts().any(|inst| body.may_write(ctx, inst)))?;
        let settles = |_| !insts().fold(false, |has_changed, inst| origins.update(ctx, body, inst) | has_changed);
        (0..MAX_ROUNDS).any(settles).then_some(origins)
    }

    fn of(&self, value: Value) -> Sources {
        value.slot().map_or(if value.is_const() { FOREIGN } else { 0 }, |slot| self.sources[slot])
    }

    fn update(&mut self, ctx: &Context, body: &Body, inst: Inst) -> bool {
        let (opcode, operands) = (body.opcode(inst), body.operands(inst));
        let passed_on = match opcode {
            Opcode::GetElementPtr | Opcode::AddrSpaceCast => &operands[..1],
            Opcode::Select => &operands[1..],
            Opcode::Phi => operands,
            _ => &[],
        };
        let is_harmless = |position: usize| match opcode {
            Opcode::Load | Opcode::ICmp | Opcode::Ret => true,
            Opcode::Store => position == 1,
            _ if opcode.is_call() => {
                (1..=body.arguments(inst).len()).contains(&position) && !body.may_capture(ctx, inst, position - 1)
            }
            _ => !passed_on.is_empty(),
        };
        for (_, &operand) in operands.iter().enumerate().filter(|&(position, _)| !is_harmless(position)) {
            self.captured |= self.of(operand);
        }
        let new = passed_on.iter().map(|&value| self.of(value)).reduce(|a, b| a | b).unwrap_or(FOREIGN);
        std::mem::replace(&mut self.sources[inst.index()], new) != new
    }

    /// Declares the scopes of one copy.
    pub fn declare(&self, builder: &mut Builder<'_, '_>) -> Vec<Md> {
        let ctx = builder.ctx();
        let domain = new_scope(ctx, None);
        let declare = |_| {
            let scope = new_scope(ctx, Some(domain));
            let list = ctx.metadata_operand(ctx.md_tuple([scope])).into();
            builder.intrinsic(Flags::NONE, Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL, &[], &[list]);
            scope
        };
        (0..self.count).map(declare).collect()
    }

    /// The metadata of a copy of one of the function's instructions, with the scopes that it is in and avoids.
    pub fn mark(&self, ctx: &Context, body: &Body, inst: Inst, scopes: &[Md], mut tags: Attachments) -> Attachments {
        let used = match body.address(inst) {
            Some(address) => self.of(address),
            None if body.opcode(inst).is_call() && !body.is_lifetime_marker(ctx, inst) => {
                let is_pointer = |&&argument: &&Value| ctx.scalar_type(body.type_of(ctx, argument)).is_ptr();
                let passed = body.arguments(inst).iter().filter(is_pointer).fold(0, |all, &it| all | self.of(it));
                if body.call_effects(ctx, inst).touches_only(MemoryKind::Argument) { passed } else { passed | FOREIGN }
            }
            None => 0,
        };
        if used == 0 {
            return tags;
        }
        let (within, avoided) = if used & FOREIGN == 0 { (used, !used) } else { (0, !used & !self.captured) };
        for (kind, chosen) in [(MdKind::ALIAS_SCOPE, within), (MdKind::NOALIAS, avoided)] {
            let old = ctx.attachment(tags, kind).and_then(|list| ctx.node(list));
            let mut list: Vec<Md> = old.into_iter().flat_map(|list| list.items().flatten()).collect();
            let count = list.len();
            list.extend((0..).zip(scopes).filter(|(bit, _)| chosen >> bit & 1 != 0).map(|(_, &scope)| scope));
            if count < list.len() && count < MAX_SCOPES {
                tags = ctx.with_attachment(tags, kind, ctx.md_tuple(list));
            }
        }
        tags
    }
}
