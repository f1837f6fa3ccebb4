//! What an instruction may still claim once it stands in for another, runs where it did not before, or is given
//! another operand. What is not known to hold is dropped.

use smallvec::SmallVec;

use crate::{
    AttrKind, AttrList, AttrMask, AttrSet, Attribute, Call, Context, Detail, Editor, Flags, Inst, Md, MdKind, Place,
    TailKind, Value,
};

/// The attributes that only add knowledge, so that a call is still right without them.
const HINTS: AttrMask = {
    use AttrKind::*;
    #[rustfmt::skip]
    let kinds = [
        NonNull, NoUndef, Dereferenceable, DereferenceableOrNull, Range, NoFpClass, NoAlias, Captures, ReadNone,
        ReadOnly, WriteOnly, Writable, Initializes, Returned, Memory, NoFree, NoSync, NoUnwind, NoReturn, NoRecurse,
        NoCallback, WillReturn, Cold, Hot, MustProgress, Speculatable, InlineHint, DeadOnUnwind, DeadOnReturn,
        NoCreateUndefOrPoison, NoDivergenceSource,
    ];
    AttrMask::of(&kinds)
};

impl Context {
    /// The attributes that hold for both of two calls. `None` if they differ in one that cannot be dropped.
    pub fn common_attrs(&self, first: AttrList, second: AttrList) -> Option<AttrList> {
        let common = self.weakened_attrs(first, second);
        (first == second || common == self.weakened_attrs(second, first)).then_some(common)
    }

    /// `own`, with no more knowledge than `other` has.
    fn weakened_attrs(&self, own: AttrList, other: AttrList) -> AttrList {
        self.attr_sets(own).fold(own, |list, (place, set)| {
            self.with_attr_set(list, place, self.weakened_set(set, self.attr_set_at(other, place)))
        })
    }

    fn weakened_set(&self, own: AttrSet, other: AttrSet) -> AttrSet {
        use AttrKind::{Align, Dereferenceable, DereferenceableOrNull};
        if own == other {
            return own;
        }
        let (droppable, other) = (self.hints_in(own), self.attrs(other));
        self.attr_set(self.attrs(own).iter().filter_map(|attribute| match *attribute {
            _ if attribute.kind().is_none_or(|kind| !droppable.contains(kind)) => Some(attribute.clone()),
            Attribute::Int(kind @ (Align | Dereferenceable | DereferenceableOrNull), bytes) => {
                Some(Attribute::Int(kind, other.int(kind)?.min(bytes)))
            }
            _ => other.iter().find(|&theirs| theirs == attribute).cloned(),
        }))
    }

    /// The alignment of an argument that is passed in memory is no hint: it is part of the convention.
    fn hints_in(&self, set: AttrSet) -> AttrMask {
        if self.attrs(set).pointee_type().is_some() { HINTS } else { HINTS | AttrKind::Align }
    }

    /// A list that promises nothing of one place.
    #[must_use]
    pub fn without_promises(&self, list: AttrList, place: Place) -> AttrList {
        self.without_attrs(list, place, self.hints_in(self.attr_set_at(list, place)))
    }

    /// The node that says only what two nodes of one kind both say.
    fn weaker_node(&self, kind: MdKind, own: Md, other: Option<Md>) -> Option<Md> {
        let other = other?;
        let number = |md| self.md_as_constant(self.node(md)?.item(0)?);
        match kind {
            _ if own == other => Some(own),
            MdKind::ALIGN | MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => {
                let bytes = |md| self.as_int(number(md)?)?.to_u64();
                Some(if bytes(own)? <= bytes(other)? { own } else { other })
            }
            MdKind::TBAA => self.common_type_tag(own, other),
            // The bits of positive floats are in the order of their values.
            MdKind::FPMATH => {
                let error = |md| Some(self.as_float(number(md)?)?.bits());
                Some(if error(own)? <= error(other)? { own } else { other })
            }
            _ => None,
        }
    }
}

impl Editor<'_> {
    /// Weakens the flags, attributes and metadata of `kept`, which stays where it is, so that it can take over the
    /// uses of `dropped`. Two calls must be such that [they may be merged](Self::may_merge); their arguments may
    /// be commuted. This is also for a store that makes a later one needless.
    pub fn stand_in(&mut self, kept: Inst, dropped: Inst) {
        self.weaken(kept, dropped, false);
    }

    /// Like [`Self::stand_in`], where `kept` moves so that it runs whenever either did. Their debug locations merge,
    /// and an access takes the smaller alignment.
    pub fn merge_into(&mut self, kept: Inst, dropped: Inst) {
        self.weaken(kept, dropped, true);
        self.set_location(kept, self.ctx.merge_locations(self.location(kept), self.location(dropped)));
        if let (Detail::Access(mut access), Some(other)) = (self.op(kept).detail, self.op(dropped).access()) {
            access.align = access.align.min(other.align);
            self.set_op(kept, self.op(kept).with_detail(Detail::Access(access)));
        }
    }

    fn weaken(&mut self, kept: Inst, dropped: Inst, moves: bool) {
        self.set_flags(kept, self.flags(kept) & self.flags(dropped));
        self.weaken_call(kept, dropped, moves);
        let (ctx, own, other) = (self.ctx, self.attachments(kept), self.attachments(dropped));
        if own == other || own.is_empty() {
            return;
        }
        // With `!noundef`, a broken promise is undefined behaviour where `kept` stands, and not poison for its users.
        let is_checked = !moves && ctx.attachment(own, MdKind::NOUNDEF).is_some();
        // A write that takes over another's effect must stay in order with all that the other had to.
        let is_own_access = !moves && !self.may_write(ctx, dropped);
        let holds = |kind| match kind {
            MdKind::PRESERVE_ACCESS_INDEX | MdKind::ASSIGN_ID => true,
            MdKind::RANGE | MdKind::NONNULL | MdKind::ALIGN => is_checked,
            MdKind::TBAA | MdKind::ALIAS_SCOPE | MdKind::NOALIAS | MdKind::NOALIAS_ADDRSPACE => is_own_access,
            MdKind::INVARIANT_LOAD | MdKind::INVARIANT_GROUP => is_own_access,
            MdKind::ACCESS_GROUP | MdKind::MEM_PARALLEL_LOOP_ACCESS => is_own_access,
            MdKind::NOUNDEF | MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL | MdKind::PROF => !moves,
            _ => false,
        };
        let weaker = |&(kind, md): &(MdKind, Md)| {
            Some((kind, if holds(kind) { md } else { ctx.weaker_node(kind, md, ctx.attachment(other, kind))? }))
        };
        let list: SmallVec<[_; 8]> = ctx.attachments(own).iter().filter_map(weaker).collect();
        self.set_attachments(kept, ctx.intern_attachments(&list));
    }

    fn weaken_call(&mut self, kept: Inst, dropped: Inst, moves: bool) {
        let Some(&own) = self.op(kept).call() else { return };
        let other = self.op(dropped).call().copied().unwrap_or(Call { attrs: AttrList::EMPTY, ..own });
        let mut attrs = self.ctx.weakened_attrs(own.attrs, other.attrs);
        if self.intrinsic_of(kept).is_some_and(|intrinsic| intrinsic.is_commutative())
            && self.arguments(kept).first() != self.arguments(dropped).first()
        {
            attrs = self.ctx.weakened_attrs(attrs, self.ctx.with_params_swapped(other.attrs, 0, 1));
        }
        // `tail` promises that the arguments lead to no alloca.
        let tail = match (own.tail, other.tail) {
            (_, TailKind::NoTail) if moves => TailKind::NoTail,
            (TailKind::Tail, TailKind::None) if moves => TailKind::None,
            (tail, _) => tail,
        };
        self.set_op(kept, self.op(kept).with_detail(Detail::Call(Call { attrs, tail, ..own })));
    }

    /// Gives an instruction an operand whose value is not the old one's, and drops what a call promised of that
    /// argument. If the result may change as well, call [`Self::drop_result_promises`] too.
    pub fn change_operand(&mut self, inst: Inst, position: usize, value: impl Into<Value>) {
        self.set_operand(inst, position, value);
        if let (Some(call), Some(argument)) = (self.op(inst).call(), position.checked_sub(1)) {
            self.set_call_attrs(inst, self.ctx.without_promises(call.attrs, Place::Param(argument)));
        }
    }

    /// Drops the flags, attributes and metadata that say something of an instruction's result.
    pub fn drop_result_promises(&mut self, inst: Inst) {
        use MdKind as K;
        self.set_flags(inst, self.flags(inst) - Flags::POISONING);
        let promises = [K::RANGE, K::NONNULL, K::ALIGN, K::NOUNDEF, K::DEREFERENCEABLE, K::DEREFERENCEABLE_OR_NULL];
        let rest = self.ctx.filter_attachments(self.attachments(inst), |kind, _| !promises.contains(&kind));
        self.set_attachments(inst, rest);
        if let Some(call) = self.op(inst).call() {
            self.set_call_attrs(inst, self.ctx.without_promises(call.attrs, Place::Result));
        }
    }

    /// Drops all that an instruction promises of its result and of its arguments.
    pub fn drop_promises(&mut self, inst: Inst) {
        self.drop_result_promises(inst);
        if let Some(call) = self.op(inst).call() {
            let params = (0..call.arg_count as usize).map(Place::Param);
            self.set_call_attrs(inst, params.fold(call.attrs, |list, place| self.ctx.without_promises(list, place)));
        }
    }

    /// Sets the attributes of a call.
    pub fn set_call_attrs(&mut self, inst: Inst, attrs: AttrList) {
        if let Some(&call) = self.op(inst).call() {
            self.set_op(inst, self.op(inst).with_detail(Detail::Call(Call { attrs, ..call })));
        }
    }

    /// Readies an instruction to run on paths where it did not: drops each promise whose breach would be undefined
    /// behaviour rather than poison, and the source line, which a debugger would now show on the wrong path.
    pub fn speculate(&mut self, inst: Inst) {
        use MdKind as K;
        let ctx = self.ctx;
        let stays = |kind, _| matches!(kind, K::ANNOTATION | K::RANGE | K::NONNULL | K::ALIGN | K::FPMATH | K::PROF);
        self.set_attachments(inst, ctx.filter_attachments(self.attachments(inst), stays));
        let Some(call) = self.op(inst).call() else { return self.set_location(inst, None) };
        let [_, declared] = self.call_attrs(ctx, inst);
        let attrs = ctx.attr_sets(call.attrs).fold(call.attrs, |list, (place, set)| {
            let unsafe_kinds = match place {
                Place::Function => AttrMask::of(&[AttrKind::NoReturn, AttrKind::NoCreateUndefOrPoison]),
                // The callee's own `noundef` turns poison into undefined behaviour.
                _ if ctx.attrs(ctx.attr_set_at(declared, place)).has(AttrKind::NoUndef) => ctx.hints_in(set),
                _ => ctx.hints_in(set) & !AttrMask::POISON_GENERATING,
            };
            ctx.without_attrs(list, place, unsafe_kinds)
        });
        self.set_call_attrs(inst, attrs);
        // A call that may be inlined must keep a scope.
        let keeps_scope = self.intrinsic_of(inst).is_none();
        self.set_location(inst, ctx.without_line(self.location(inst).filter(|_| keeps_scope)));
    }
}
