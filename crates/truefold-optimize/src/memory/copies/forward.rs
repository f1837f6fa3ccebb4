//! Reading bytes from where they were copied from.

use truefold_analysis::memory::{Location, MemoryState, Region};
use truefold_ir::{
    AttrKind, AttrSet, Call, Captures, Detail, Flags, Inst, Intrinsic, Opcode, Place, Position, TailKind, Type, Value,
    require,
};

use super::{BUDGET, Copies, Transfer, drop_alias_metadata, whole_alloca};

impl Copies<'_, '_> {
    /// The write that all of a location last came from before an instruction, and where in that write it starts.
    fn origin(&mut self, reader: Inst, location: &Location) -> Option<(Inst, u64)> {
        let (editor, span) = (&*self.editor, (self.memory.before(reader)?, MemoryState::Entry));
        let MemoryState::After(write) = self.memory.clobber(editor, &mut self.aliases, span, location, &mut { BUDGET })
        else {
            return None;
        };
        require(!editor.is_erased(write) && !editor.is_volatile(write) && editor.intrinsic_of(write).is_some())?;
        Some((write, Location::new(editor, Region::written_by(editor, write)?).offset_of(location)?))
    }

    /// What an earlier copy read, from an offset on, if that is as it was when `reader` runs.
    fn unchanged_source(
        &mut self,
        earlier: &Transfer,
        offset: u64,
        size: Option<u64>,
        reader: Inst,
    ) -> Option<Location> {
        let source = Location {
            offset: earlier.from.offset.checked_add_unsigned(offset)?,
            size,
            tags: Default::default(),
            ..earlier.from
        };
        // The earlier copy is among the writes that are asked about, so the two sides of a `memmove` must be apart.
        let is_exact = self.editor.intrinsic_of(earlier.call) == Some(Intrinsic::MEMCPY);
        let limit = if is_exact { MemoryState::After(earlier.call) } else { self.memory.before(earlier.call)? };
        let mut clobber_before = |inst: Inst| {
            let span = (self.memory.before(inst)?, limit);
            Some(self.memory.clobber(self.editor, &mut self.aliases, span, &source, &mut { BUDGET }))
        };
        let postponed = self.postponed_ends.get(&source.base).copied();
        let end = match clobber_before(reader)? {
            state if state == limit => postponed,
            MemoryState::After(end) if postponed.is_none_or(|it| it == end) && clobber_before(end) == Some(limit) => {
                Some(end)
            }
            _ => return None,
        };
        end.map_or(Some(()), |end| self.outlive(end, source.base, reader)).map(|()| source)
    }

    /// Lets a local live until `reader` has run, if `end` ends its life and is in the same block.
    ///
    /// ```text
    /// lifetime.end(%a); memcpy(%c, %b)   =>   memcpy(%c, %b); lifetime.end(%a)
    /// ```
    fn outlive(&mut self, end: Inst, local: Value, reader: Inst) -> Option<()> {
        let editor = &mut *self.editor;
        require(editor.intrinsic_of(end) == Some(Intrinsic::LIFETIME_END) && editor.arguments(end)[0] == local)?;
        require(editor.parent(end) == editor.parent(reader) && editor.opcode(reader) == Opcode::Call)?;
        require(editor.comes_before(end, reader) && !editor.is_must_tail(reader))?;
        let starts_again =
            |inst: Inst| editor.is_lifetime_marker(editor.ctx, inst) && editor.arguments(inst)[0] == local;
        let is_passable = |(inst, distance)| distance < BUDGET && !starts_again(inst);
        require(editor.insts_after(end).take_while(|&inst| inst != reader).zip(0..).all(is_passable))?;
        editor.move_to(end, Position::After(reader));
        self.postponed_ends.insert(local, end);
        Some(())
    }

    /// Makes a copy read what an earlier copy read, or repeat an earlier `memset`.
    ///
    /// ```text
    /// memcpy(%b, %a); memcpy(%c, %b)     =>   memcpy(%b, %a); memcpy(%c, %a)
    /// memset(%b, 0); memcpy(%c, %b)      =>   memset(%b, 0); memset(%c, 0)
    /// memmove(%c, %b), which are apart   =>   memcpy(%c, %b)
    /// ```
    pub(super) fn forward_to_transfer(&mut self, transfer: Transfer) -> Option<()> {
        let (ctx, call) = (self.editor.ctx, transfer.call);
        let [to, from, length, volatile] = *self.editor.arguments(call) else { return None };
        let are_apart = |this: &mut Self, source: Location| {
            let [to, source] = [transfer.to, source].map(|it| Location { tags: Default::default(), ..it });
            !this.aliases.may_alias(this.editor, &to, &source)
        };
        if self.editor.intrinsic_of(call) == Some(Intrinsic::MEMMOVE) && are_apart(self, transfer.from) {
            self.call_instead(call, Intrinsic::MEMCPY, [to, from, length, volatile]);
        }
        let (write, offset) = self.origin(call, &transfer.from)?;
        let earlier = self.editor.arguments(write)[1];
        let attrs = ctx.with_attr_set(self.editor.call_attrs(ctx, call)[0], Place::Param(1), AttrSet::EMPTY);
        if self.editor.intrinsic_of(write) == Some(Intrinsic::MEMSET) {
            self.call_instead(call, Intrinsic::MEMSET, [to, earlier, length, volatile]);
            self.editor.set_call_attrs(call, attrs);
        } else {
            let first = Transfer::of(self.editor, write).filter(|first| first.from.base != transfer.from.base)?;
            let source = self.unchanged_source(&first, offset, transfer.from.size, call)?;
            if (source.base, source.offset) == (transfer.to.base, transfer.to.offset) {
                self.editor.erase(call);
                return Some(());
            }
            let how = if are_apart(self, source) { Intrinsic::MEMCPY } else { Intrinsic::MEMMOVE };
            require(how == Intrinsic::MEMCPY || self.editor.policy().may_call_library("memmove"))?;
            let step = ctx.small_int(ctx.index_type(self.editor.ty(earlier)), offset as i64).into();
            let from = if offset == 0 {
                earlier
            } else {
                self.editor.before(call).gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, earlier, &[step])
            };
            self.call_instead(call, how, [to, from, length, volatile]);
            self.editor.set_call_attrs(
                call,
                ctx.with_attr(attrs, Place::Param(1), first.source_align(self.editor).at_offset(offset)),
            );
        }
        drop_alias_metadata(self.editor, call);
        Some(())
    }

    /// Changes a call in place, so that it keeps its state in memory SSA.
    fn call_instead(&mut self, call: Inst, intrinsic: Intrinsic, arguments: [Value; 4]) {
        let (ctx, editor) = (self.editor.ctx, &mut *self.editor);
        let [to, from, length, _] = arguments.map(|argument| editor.ty(argument));
        let overloads: &[Type] = if intrinsic == Intrinsic::MEMSET { &[to, length] } else { &[to, from, length] };
        let function = ctx.declare_intrinsic(intrinsic, overloads);
        let detail = Call {
            signature: ctx.global(function).ty,
            tail: TailKind::None,
            ..*editor.op(call).call().expect("it is a call")
        };
        editor.set_op(call, editor.op(call).with_detail(Detail::Call(detail)));
        editor.set_operand(call, 0, ctx.global_address(function));
        (1..).zip(arguments).for_each(|(position, argument)| editor.set_operand(call, position, argument));
    }

    /// Passes the original to a call in place of a copy of it.
    ///
    /// ```text
    /// memcpy(%copy, %a); call @f(ptr byval(%T) %copy)   =>   memcpy(%copy, %a); call @f(ptr byval(%T) %a)
    /// ```
    ///
    /// The same goes for an argument that is `noalias readonly captures(none)`, if the call leaves `%a` alone.
    pub(super) fn forward_to_arguments(&mut self, call: Inst) {
        (0..self.editor.arguments(call).len()).for_each(|position| _ = self.forward_to_argument(call, position));
    }

    fn forward_to_argument(&mut self, call: Inst, position: usize) -> Option<()> {
        let (editor, ctx) = (&*self.editor, self.editor.ctx);
        let copy = editor.arguments(call)[position];
        let size = editor.allocated_size(ctx, copy.as_inst()?);
        let lists = editor.call_attrs(ctx, call).map(|list| ctx.param_attrs(list, position));
        let has = |kind| lists.iter().any(|attrs| attrs.has(kind));
        let is_borrowed =
            has(AttrKind::NoAlias) && has(AttrKind::ReadOnly) && lists.iter().any(|it| it.captures() == Captures::NONE);
        let is_by_value = has(AttrKind::ByVal);
        require((is_by_value || is_borrowed) && !editor.is_must_tail(call))?;
        let location = Location::new(editor, Region { size, ..Region::around(copy) });
        let (_, alloca) = whole_alloca(editor, &location)?;
        let (write, offset) = self.origin(call, &location)?;
        let earlier = Transfer::of(self.editor, write)
            .filter(|it| offset == 0 && it.source_align(self.editor) >= alloca.align)?;
        let (source, original) = (self.unchanged_source(&earlier, 0, size, call)?, self.editor.arguments(write)[1]);
        let is_safe = is_by_value || !self.aliases.may_write_at(self.editor, call, &source);
        require(is_safe && self.editor.ty(original) == self.editor.ty(copy))?;
        let detail = *self.editor.op(call).call()?;
        let tail = if detail.tail == TailKind::Tail { TailKind::None } else { detail.tail };
        self.editor.set_op(call, self.editor.op(call).with_detail(Detail::Call(Call { tail, ..detail })));
        self.editor.set_operand(call, 1 + position, original);
        drop_alias_metadata(self.editor, call);
        Some(())
    }
}
