//! Building a value where it is going, which LLVM calls the call slot optimization.
//!
//! ```text
//! call void @make(ptr sret(%T) %temporary)
//! memcpy(%result, %temporary)                 =>   call void @make(ptr sret(%T) %result)
//! ```
//!
//! All that touches the temporary must come shortly before the copy in its block. The destination must be a local or
//! the function's own `sret`, not yet written, and left alone meanwhile.

use std::ops::ControlFlow;

use smallvec::SmallVec;
use truefold_analysis::memory::{Location, MemoryState, PointerUse, is_dereferenceable, walk_uses};
use truefold_ir::{Align, AttrKind, Flags, Inst, Intrinsic, Position, Type, require};

use super::{BUDGET, Copies, Transfer, drop_alias_metadata, raise_align, static_alloca, whole_alloca};

/// The most instructions from the first use of the temporary to the copy.
const MAX_SPAN: usize = 64;

impl Copies<'_, '_> {
    pub(super) fn build_in_place(&mut self, transfer: Transfer) -> Option<()> {
        let (editor, ctx, copy) = (&*self.editor, self.editor.ctx, transfer.call);
        let (temporary, shape) = whole_alloca(editor, &transfer.from)?;
        let destination = Location { tags: Default::default(), ..transfer.to };
        let (local, size, offset) =
            (static_alloca(editor, destination.base), destination.size?, u64::try_from(destination.offset).ok()?);
        let own = destination.base.as_arg().map(|position| ctx.param_attrs(editor.function_attrs(), position));
        let is_result = own.is_some_and(|attrs| attrs.has(AttrKind::StructRet) && attrs.has(AttrKind::NoAlias));
        let needed = if local.is_some() { Align::ONE } else { shape.align };
        let fits = shape.align.at_offset(offset) == shape.align
            && is_dereferenceable(editor, editor.arguments(copy)[0], size, needed);
        require(
            (local.is_some() || is_result)
                && fits
                && destination.base != temporary.into()
                && editor.ty(destination.base) == editor.ty(temporary),
        )?;

        let (mut users, mut markers) = (SmallVec::<[Inst; 8]>::new(), SmallVec::<[Inst; 4]>::new());
        let is_before = |inst| editor.parent(inst) == editor.parent(copy) && editor.comes_before(inst, copy);
        let flow = walk_uses(editor, temporary.into(), |user, how| {
            match how {
                _ if editor.is_lifetime_marker(ctx, user) => markers.push(user),
                _ if user == copy => {}
                PointerUse::Access | PointerUse::Argument(_) if is_before(user) && users.len() < MAX_SPAN => {
                    users.push(user)
                }
                _ => return ControlFlow::Break(()),
            }
            ControlFlow::Continue(())
        });
        let first = users
            .iter()
            .copied()
            .reduce(|a, b| if editor.comes_before(a, b) { a } else { b })
            .filter(|_| flow.is_continue())?;
        // In a loop, the temporary could bring bytes from the round before.
        let is_renewed = markers.iter().any(|&it| is_before(it) && editor.comes_before(it, first));
        require(
            is_renewed
                || !editor.loops().has_irreducible_cycle() && editor.loops().innermost(editor.block_of(copy)).is_none(),
        )?;

        let starts_destination = |inst| {
            editor.intrinsic_of(inst) == Some(Intrinsic::LIFETIME_START)
                && editor.arguments(inst)[0] == destination.base
        };
        let mut late_start = None;
        for (distance, inst) in
            std::iter::once(first).chain(editor.insts_after(first)).take_while(|&it| it != copy).enumerate()
        {
            let may_be_seen = is_result
                && !own.is_some_and(|attrs| attrs.has(AttrKind::DeadOnUnwind) && attrs.has(AttrKind::Writable))
                && !editor.always_continues(ctx, inst);
            if starts_destination(inst) && late_start.is_none() {
                late_start = Some(inst);
            } else if distance == MAX_SPAN
                || may_be_seen
                || markers.contains(&inst)
                || self.aliases.may_read_at(editor, inst, &destination)
                || self.aliases.may_write_at(editor, inst, &destination)
            {
                return None;
            }
        }
        // What is never written in the temporary is `undef`, and must be so in the destination.
        let span = (self.memory.before(first)?, MemoryState::Entry);
        let is_fresh = late_start.is_some()
            || match self.memory.clobber(editor, &mut self.aliases, span, &destination, &mut { BUDGET }) {
                MemoryState::After(write) => starts_destination(write),
                state => state == MemoryState::Entry,
            };
        // Moving the start of its life would cut short an earlier life of its other parts.
        let is_whole = whole_alloca(editor, &destination).is_some();
        let other_parts = Location { size: None, ..destination };
        let is_idle = |start: Inst, aliases: &mut truefold_analysis::memory::Aliases| {
            let mut earlier = std::iter::once(first).chain(editor.insts_after(first)).take_while(|&it| it != start);
            is_whole
                || !earlier.any(|it| {
                    aliases.may_read_at(editor, it, &other_parts) || aliases.may_write_at(editor, it, &other_parts)
                })
        };
        require(is_fresh && late_start.is_none_or(|start| is_idle(start, &mut self.aliases)))?;

        let editor = &mut *self.editor;
        late_start.inspect(|&start| editor.move_to(start, Position::Before(first)));
        let mut at = Position::Start(editor.entry());
        if let Some(local) = local {
            raise_align(editor, local, shape.align);
            editor.move_to(local.0, at);
            at = Position::After(local.0);
        }
        let step = ctx.small_int(ctx.index_type(editor.ty(destination.base)), destination.offset).into();
        let place = if offset == 0 {
            destination.base
        } else {
            editor.builder(at, None).gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, destination.base, &[step])
        };
        users.into_iter().for_each(|user| drop_alias_metadata(editor, user));
        markers.into_iter().chain([copy]).for_each(|inst| editor.erase(inst));
        editor.replace_uses(temporary, place);
        editor.erase(temporary);
        Some(())
    }
}
