//! What an instruction may still claim once it stands in for another, or runs where it did not before.

use smallvec::SmallVec;

use crate::{AttrKind, AttrList, AttrSet, Attribute, Call, Context, Detail, Editor, Inst, Md, MdKind, Place};

/// The attributes that only add knowledge, so that a call is still right without them.
fn is_hint(attribute: &Attribute) -> bool {
    use AttrKind::*;
    attribute.kind().is_some_and(|kind| {
        matches!(kind, NonNull | NoUndef | Dereferenceable | DereferenceableOrNull | Range | NoFpClass | NoAlias)
            || matches!(kind, Captures | ReadNone | ReadOnly | WriteOnly | Writable | Initializes | Returned | Memory)
            || matches!(kind, NoFree | NoSync | NoUnwind | NoReturn | NoRecurse | NoCallback | WillReturn | Cold | Hot)
            || matches!(kind, MustProgress | Speculatable | InlineHint | DeadOnUnwind | DeadOnReturn)
    })
}

impl Context {
    /// The attributes that hold for both of two calls. `None` if they differ in one that cannot be dropped.
    pub fn common_attrs(&self, first: AttrList, second: AttrList) -> Option<AttrList> {
        if first == second {
            return Some(first);
        }
        self.attr_sets(first).chain(self.attr_sets(second)).try_fold(first, |list, (place, _)| {
            let set = self.common_attr_set(self.attr_set_at(first, place), self.attr_set_at(second, place))?;
            Some(self.with_attr_set(list, place, set))
        })
    }

    fn common_attr_set(&self, first: AttrSet, second: AttrSet) -> Option<AttrSet> {
        use AttrKind::{Align, Dereferenceable, DereferenceableOrNull};
        let (first, second) = (self.attrs(first), self.attrs(second));
        // The alignment of an argument that is passed in memory is part of the convention.
        let by_address = first.pointee_type().is_none();
        let mut common = SmallVec::<[Attribute; 8]>::new();
        for (own, other) in [(first, second), (second, first)] {
            for attribute in own.iter() {
                match *attribute {
                    _ if other.iter().any(|theirs| theirs == attribute) => common.push(attribute.clone()),
                    Attribute::Int(kind @ (Align | Dereferenceable | DereferenceableOrNull), bytes) if by_address => {
                        common.extend(other.int(kind).map(|theirs| Attribute::Int(kind, theirs.min(bytes))));
                    }
                    _ if is_hint(attribute) => {}
                    _ => return None,
                }
            }
        }
        Some(self.attr_set(common))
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
    /// uses of `dropped`. Two calls must have [common attributes](Context::common_attrs).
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
        if let (Some(&own), Some(other)) = (self.op(kept).call(), self.op(dropped).call()) {
            let attrs = self.ctx.common_attrs(own.attrs, other.attrs).unwrap_or(own.attrs);
            self.set_call_attrs(kept, attrs);
        }
        let (ctx, own, other) = (self.ctx, self.attachments(kept), self.attachments(dropped));
        if own == other || own.is_empty() {
            return;
        }
        // With `!noundef`, a broken promise is undefined behaviour where `kept` stands, and not poison for its users.
        let is_checked = !moves && ctx.attachment(own, MdKind::NOUNDEF).is_some();
        let holds = |kind| match kind {
            MdKind::INVARIANT_GROUP | MdKind::PRESERVE_ACCESS_INDEX | MdKind::ASSIGN_ID => true,
            MdKind::RANGE | MdKind::NONNULL | MdKind::ALIGN => is_checked,
            MdKind::TBAA | MdKind::ALIAS_SCOPE | MdKind::NOALIAS | MdKind::NOALIAS_ADDRSPACE => !moves,
            MdKind::NOUNDEF | MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => !moves,
            MdKind::INVARIANT_LOAD | MdKind::ACCESS_GROUP | MdKind::MEM_PARALLEL_LOOP_ACCESS | MdKind::PROF => !moves,
            _ => false,
        };
        let weaker = |&(kind, md): &(MdKind, Md)| {
            Some((kind, if holds(kind) { md } else { ctx.weaker_node(kind, md, ctx.attachment(other, kind))? }))
        };
        let list: SmallVec<[_; 8]> = ctx.attachments(own).iter().filter_map(weaker).collect();
        self.set_attachments(kept, ctx.intern_attachments(&list));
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
        let places = ctx.attr_sets(call.attrs).map(|(place, _)| place).filter(|&place| place != Place::Function);
        let attrs = places.fold(call.attrs, |list, place| ctx.without_attrs(list, place, crate::AttrMask::UB_IMPLYING));
        self.set_call_attrs(inst, attrs);
        // A call that may be inlined must keep a scope.
        let keeps_scope = self.intrinsic_of(inst).is_none();
        self.set_location(inst, ctx.without_line(self.location(inst).filter(|_| keeps_scope)));
    }
}
