//! Metadata that is attached to instructions and globals, but for debug information.

use rustc_hash::FxHashSet;

use super::body::Checker;
use super::{Check, Locate, tbaa};
use crate::metadata::{Node, NodeKind};
use crate::{Context, FloatFormat, Global, Inst, Int, Md, MdKind, Opcode, Operation, Type};

/// The nodes that have passed as an attachment of some kind, and those that are known to lead to no `DILocation`.
#[derive(Default)]
pub struct Checked {
    contents: FxHashSet<(MdKind, Md)>,
    without_locations: FxHashSet<Md>,
    tbaa: tbaa::Checked,
}

impl Checker<'_, '_> {
    /// Checks attachments that no instruction with this opcode and type has passed with.
    #[inline(never)]
    pub fn check_attachments(&mut self, inst: Inst) -> Check {
        let (op, list) = (self.body.op(inst), self.body.attachments(inst));
        let mut holds_for_all_alike = true;
        for &(kind, md) in self.ctx.attachments(list) {
            self.check_attachment(inst, kind, md).at_node(md)?;
            holds_for_all_alike &= !matches!(kind, MdKind::PROF | MdKind::MMRA | MdKind::ASSIGN_ID | MdKind::CAPTURES);
        }
        if holds_for_all_alike {
            self.memory.attachments.insert((list, op.opcode, op.ty));
        }
        Ok(())
    }

    fn check_attachment(&mut self, inst: Inst, kind: MdKind, md: Md) -> Check {
        let (ctx, op) = (self.ctx, self.body.op(inst));
        let name = || ctx.md_kind_name(kind).escape_ascii();
        let node = need!(ctx.node(md), "!{} must be a node", name());
        require!(suits(ctx, kind, op), "!{} does not suit this instruction or its type", name());
        let fits = match kind {
            MdKind::ASSIGN_ID => return self.check_assign_id(inst, node).in_debug_info(),
            MdKind::RANGE => is_range_list(ctx, node, ctx.scalar_type(op.ty), false),
            MdKind::PROF => self.is_valid_profile(inst, node),
            MdKind::MMRA => !op.opcode.is_call() || self.body.call_effects(ctx, inst) != crate::MemoryEffects::NONE,
            MdKind::CAPTURES => self.type_of(self.body.operand(inst, 0)).is_ptr(),
            _ => true,
        };
        let checked = &mut self.memory.nodes;
        if fits && checked.contents.contains(&(kind, md)) {
            return Ok(());
        }
        require!(fits && has_valid_contents(ctx, kind, node), "!{} has the wrong operands", name());
        if kind == MdKind::TBAA {
            checked.tbaa.check_tag(ctx, md)?;
        } else if kind != MdKind::LOOP {
            forbid_locations(ctx, md, &mut checked.without_locations).in_debug_info()?;
        }
        checked.contents.insert((kind, md));
        Ok(())
    }

    fn is_valid_profile(&self, inst: Inst, node: Node<'_>) -> bool {
        let (ctx, opcode) = (self.ctx, self.body.opcode(inst));
        let weights = match opcode {
            Opcode::Call => 1..=1,
            Opcode::Invoke => 1..=2,
            Opcode::Select => 2..=2,
            Opcode::Br | Opcode::Switch | Opcode::IndirectBr | Opcode::CallBr => {
                let count = self.body.successors(self.body.block_of(inst)).count();
                count..=count
            }
            _ => usize::MAX..=usize::MAX,
        };
        let numbers_from = |first| node.items().skip(first).all(|item| ctx.md_scalar_int(item).is_some());
        match (string_at(ctx, node, 0), string_at(ctx, node, 1)) {
            (Some(b"branch_weights"), origin) => {
                let first = 1 + usize::from(origin == Some(b"expected"));
                weights.contains(&(node.items().len() - first)) && numbers_from(first)
            }
            (Some(b"unknown"), pass) => node.items().len() == 2 && pass.is_some_and(|name| !name.is_empty()),
            (Some(b"VP"), _) => node.items().len() % 2 == 1 && node.items().len() >= 3 && numbers_from(1),
            _ => false,
        }
    }
}

fn string_at<'a>(ctx: &'a Context, node: Node<'_>, index: usize) -> Option<&'a [u8]> {
    ctx.md_as_string(node.item(index)?)
}

/// Whether this kind of metadata may be on this operation.
fn suits(ctx: &Context, kind: MdKind, op: &Operation) -> bool {
    use Opcode::*;
    let (opcode, ty) = (op.opcode, op.ty);
    match kind {
        MdKind::TBAA => matches!(opcode, Load | Store | Call | VaArg | AtomicRmw | CmpXchg),
        MdKind::RANGE => matches!(opcode, Load | Call | Invoke),
        MdKind::FPMATH => ctx.scalar_type(ty).is_float(),
        MdKind::NONNULL | MdKind::ALIGN => opcode == Load && ty.is_ptr(),
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => matches!(opcode, Load | IntToPtr) && ty.is_ptr(),
        MdKind::NOFREE => opcode == IntToPtr && ty.is_ptr(),
        MdKind::INVARIANT_GROUP => matches!(opcode, Load | Store),
        MdKind::NOALIAS_ADDRSPACE => matches!(opcode, Load | Store | AtomicRmw | CmpXchg | Call),
        MdKind::MMRA => matches!(opcode, Load | Store | AtomicRmw | CmpXchg | Fence) || opcode.is_call(),
        MdKind::MEMPROF | MdKind::CALLSITE | MdKind::CALLEE_TYPE | MdKind::ALLOC_TOKEN => opcode.is_call(),
        MdKind::CAPTURES => opcode == Store,
        _ => true,
    }
}

fn has_valid_contents(ctx: &Context, kind: MdKind, node: Node<'_>) -> bool {
    let count = node.items().len();
    let node_of = |item: Option<Md>| ctx.node(item?);
    let is_string = |item: Option<Md>| item.and_then(Md::as_symbol).is_some();
    let all_nodes = |test: &dyn Fn(Node<'_>) -> bool| node.items().all(|item| node_of(item).is_some_and(test));
    let only_i64 = || ctx.md_scalar_int(node.item(0)).filter(|int| count == 1 && int.width() == 64).map(Int::low_word);
    let is_call_stack =
        |stack: Node<'_>| stack.items().len() > 0 && stack.items().all(|id| ctx.md_scalar_int(id).is_some());
    match kind {
        MdKind::NONNULL | MdKind::NOFREE => count == 0,
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => only_i64().is_some(),
        MdKind::ALIGN => only_i64().and_then(crate::Align::from_bytes).is_some(),
        MdKind::FPMATH => {
            let ulps = node.item(0).and_then(|item| ctx.as_float(ctx.md_as_constant(item)?));
            let ulps =
                ulps.filter(|ulps| ulps.format() == FloatFormat::Single).map(|it| f32::from_bits(it.bits() as u32));
            count == 1 && ulps.is_some_and(|ulps| ulps > 0.0 && ulps.is_finite())
        }
        MdKind::NOALIAS_ADDRSPACE => is_range_list(ctx, node, Type::I32, false),
        MdKind::ALIAS_SCOPE | MdKind::NOALIAS => is_scope_list(ctx, node),
        MdKind::ACCESS_GROUP => {
            let is_group = |group: Node<'_>| group.is_distinct() && group.items().len() == 0;
            is_group(node) || all_nodes(&is_group)
        }
        MdKind::ANNOTATION => {
            let is_list =
                |item| node_of(item).is_some_and(|list| list.items().len() > 0 && list.items().all(is_string));
            count > 0 && node.items().all(|item| is_string(item) || is_list(item))
        }
        MdKind::MMRA => {
            let is_tag = |tag: Node<'_>| tag.items().len() == 2 && tag.items().all(is_string);
            node.kind() == NodeKind::Tuple && (is_tag(node) || all_nodes(&is_tag))
        }
        MdKind::CALLSITE => is_call_stack(node),
        MdKind::MEMPROF => {
            let is_sizes = |item| node_of(item).is_some_and(|pair| pair.items().len() == 2 && is_call_stack(pair));
            let is_block = |block: Node<'_>| {
                let named = node_of(block.item(0)).is_some_and(is_call_stack) && is_string(block.item(1));
                named && block.items().skip(2).all(is_sizes)
            };
            count > 0 && all_nodes(&is_block)
        }
        MdKind::CALLEE_TYPE => {
            all_nodes(&|ty| string_at(ctx, ty, 1).is_some_and(|name| name.ends_with(b".generalized")))
        }
        MdKind::ALLOC_TOKEN => count == 2 && is_string(node.item(0)) && ctx.md_scalar_int(node.item(1)).is_some(),
        MdKind::CAPTURES => {
            let is_part = |word: &[u8]| crate::CaptureParts::WORDS.iter().any(|(part, _)| part.as_bytes() == word);
            count > 0 && (0..count).all(|at| string_at(ctx, node, at).is_some_and(is_part))
        }
        _ => true,
    }
}

/// A list of scopes. Each has a name and a domain, and may have a description; so has a domain, less the domain.
pub fn is_scope_list(ctx: &Context, list: Node<'_>) -> bool {
    let named = |md: Option<Md>, least: usize| {
        let node = ctx.node(md?)?;
        let is_string = |index| string_at(ctx, node, index).is_some();
        let sized = node.items().len() == least || node.items().len() == least + 1 && is_string(least);
        (sized && (node.item(0) == md || is_string(0))).then_some(node)
    };
    list.items().all(|scope| named(scope, 2).and_then(|scope| named(scope.item(1), 1)).is_some())
}

/// Pairs of bounds: none is empty, they ascend as signed numbers, and no two overlap or touch.
fn is_range_list(ctx: &Context, node: Node<'_>, ty: Type, may_be_full: bool) -> bool {
    let bound = |item| ctx.md_scalar_int(item).filter(|int| Some(int.width()) == ty.int_width());
    let Some(bounds) = node.items().map(bound).collect::<Option<Vec<_>>>() else { return false };
    let (ranges @ [first, ..], []) = bounds.as_chunks::<2>() else { return false };
    let holds = |[lower, upper]: [&Int; 2], value: &Int| (value - lower).ule(&(upper - lower));
    let apart = |a: [&Int; 2], b: [&Int; 2]| !holds(a, b[0]) && !holds(b, a[0]);
    ranges.iter().all(|[lower, upper]| lower != upper || may_be_full && lower.is_all_ones() && ranges.len() == 1)
        && ranges.is_sorted_by(|&a, &b| a[0].slt(b[0]) && apart(a, b))
        && ranges[1..].last().is_none_or(|&last| apart(*first, last))
}

/// Debug locations may stand only in `!dbg` and `!llvm.loop`.
fn forbid_locations(ctx: &Context, md: Md, cleared: &mut FxHashSet<Md>) -> Check {
    let (mut pending, mut seen) = (vec![md], FxHashSet::default());
    while let Some(md) = pending.pop() {
        for item in ctx.node(md).into_iter().flat_map(|node| node.items()).flatten().filter(|item| item.is_node()) {
            require!(ctx.node_of(item, NodeKind::Location).is_none(), "a DILocation cannot stand in this metadata");
            if !cleared.contains(&item) && seen.insert(item) {
                pending.push(item);
            }
        }
    }
    cleared.extend(seen);
    Ok(())
}

pub fn check_on_global(ctx: &Context, global: Global, kind: MdKind, md: Md) -> Check {
    let name = || ctx.md_kind_name(kind).escape_ascii();
    let node = need!(ctx.node(md), "!{} must be a node", name());
    let fits = match kind {
        MdKind::ASSOCIATED | MdKind::IMPLICIT_REF => {
            let other = node.item(0).and_then(|item| ctx.md_as_constant(item)).filter(|_| node.items().len() == 1);
            other.is_some_and(|other| ctx.const_type(other).is_ptr() && ctx.as_global(other) != Some(global))
        }
        MdKind::ABSOLUTE_SYMBOL => {
            is_range_list(ctx, node, ctx.int_ptr_type(Type::ptr(ctx.global(global).address_space)), true)
        }
        _ => true,
    };
    require!(fits, "!{} has the wrong operands", name());
    Ok(())
}

pub fn check_on_function(ctx: &Context, kind: MdKind, md: Md) -> Check {
    let Some(node) = ctx.node(md) else { return Ok(()) };
    let fits = match (kind, string_at(ctx, node, 0)) {
        (MdKind::PROF, Some(b"function_entry_count" | b"synthetic_function_entry_count")) => {
            node.item(1).and_then(|count| ctx.md_as_constant(count)).is_some()
        }
        (MdKind::PROF, name) => name == Some(b"unknown") && string_at(ctx, node, 1).is_some(),
        (MdKind::KCFI_TYPE, _) => {
            node.items().len() == 1 && ctx.md_scalar_int(node.item(0)).is_some_and(|it| it.width() == 32)
        }
        _ => true,
    };
    require!(fits, "!{} has the wrong operands", ctx.md_kind_name(kind).escape_ascii());
    Ok(())
}
