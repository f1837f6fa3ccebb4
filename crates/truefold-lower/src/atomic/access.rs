//! One view of the four atomic instructions.

use truefold_ir::{
    Access, AtomicOp, AtomicOrdering, Attachments, Builder, Detail, Editor, Inst, MdKind, Opcode, Operation, Type,
    Value,
};

use super::value::frozen;

/// What an atomic does.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Load,
    Store,
    Rmw(AtomicOp),
    CmpXchg,
}

/// An atomic `load`, `store`, `atomicrmw` or `cmpxchg`, as it was when this was made.
#[derive(Clone, Copy)]
pub(crate) struct Atomic {
    pub inst: Inst,
    pub kind: Kind,
    pub address: Value,
    pub address_space: u32,
    /// The type in memory.
    pub ty: Type,
    /// The bits of memory that it covers.
    pub bits: u32,
    pub access: Access,
    /// The ordering when nothing is stored: a `cmpxchg`'s own, or else all that a load can keep of `access.ordering`.
    pub failure: AtomicOrdering,
    /// Whether it is a `cmpxchg` that may fail spuriously.
    pub weak: bool,
}

impl Atomic {
    /// The instruction, if it is an atomic.
    #[inline]
    pub fn at(editor: &Editor<'_>, inst: Inst) -> Option<Self> {
        let op = editor.op(inst);
        let access = op.access().filter(|access| access.ordering != AtomicOrdering::NotAtomic)?;
        let address = editor.address(inst)?;
        let (mut failure, mut weak) = (without_release(access.ordering), false);
        let (kind, ty) = match op.detail {
            Detail::AtomicRmw(operation, _) => (Kind::Rmw(operation), op.ty),
            Detail::CmpXchg { failure: own, weak: spurious, .. } => {
                (failure, weak) = (own, spurious);
                (Kind::CmpXchg, editor.ty(editor.operand(inst, 1)))
            }
            _ if op.opcode == Opcode::Load => (Kind::Load, op.ty),
            _ => (Kind::Store, editor.ty(editor.operand(inst, 0))),
        };
        let bits = editor.ctx.store_size(ty).and_then(|bytes| u32::try_from(bytes * 8).ok()).unwrap_or(u32::MAX);
        let address_space = editor.ty(address).address_space()?;
        Some(Self { inst, kind, address, address_space, ty, bits, access, failure, weak })
    }

    /// An atomic that an expansion has just made or changed.
    pub fn made(editor: &Editor<'_>, inst: Inst) -> Self {
        Self::at(editor, inst).expect("the expansion made an atomic")
    }

    /// The operand of a store or an `atomicrmw`, or the new value of a `cmpxchg`.
    pub fn value(&self, editor: &Editor<'_>) -> Value {
        let position = match self.kind {
            Kind::Load | Kind::Store => 0,
            Kind::Rmw(_) => 1,
            Kind::CmpXchg => 2,
        };
        editor.operand(self.inst, position)
    }

    /// Freezes the operands that may be `undef` or poison, for an expansion that uses one twice, or that joins it to
    /// the other bytes of a word.
    pub fn freeze_operands(&self, editor: &mut Editor<'_>) {
        for position in 1..editor.operands(self.inst).len() {
            let operand = editor.operand(self.inst, position);
            let frozen = frozen(&mut editor.before(self.inst), operand);
            editor.set_operand(self.inst, position, frozen);
        }
    }

    /// The value that a `cmpxchg` expects.
    pub fn expected(&self, editor: &Editor<'_>) -> Value {
        editor.operand(self.inst, 1)
    }

    /// The weakest ordering that serves for both a success and a failure.
    pub fn ordering(&self) -> AtomicOrdering {
        match (self.access.ordering, self.failure) {
            (AtomicOrdering::Release, AtomicOrdering::Acquire) => AtomicOrdering::AcqRel,
            (success, failure) => success.max(failure),
        }
    }

    /// Whether it may write.
    pub fn stores(&self) -> bool {
        self.kind != Kind::Load
    }

    /// Whether it is a load or a store, which only moves a value.
    pub fn only_moves(&self) -> bool {
        matches!(self.kind, Kind::Load | Kind::Store)
    }

    /// Whether its address is a multiple of its size.
    pub fn is_aligned(&self) -> bool {
        self.access.align.bytes() * 8 >= self.bits.into()
    }

    /// The same access with no ordering. It stays volatile.
    pub fn plain_access(&self) -> Access {
        Access { volatile: self.access.volatile, ..Access::plain(self.access.align) }
    }

    /// The access for an `atomicrmw` or a `cmpxchg` in its place. Neither can be `unordered`.
    pub fn exchanging_access(&self) -> Access {
        Access { ordering: self.access.ordering.max(AtomicOrdering::Monotonic), ..self.access }
    }

    /// Whether the instruction has metadata of this name.
    pub fn has_metadata(&self, editor: &Editor<'_>, name: &str) -> bool {
        let attached = editor.ctx.attachments(editor.attachments(self.inst));
        attached.iter().any(|&(kind, _)| editor.ctx.md_kind_name(kind) == name.as_bytes())
    }

    /// The metadata that holds for any access to the same memory.
    pub fn aliasing_metadata(&self, editor: &Editor<'_>) -> Attachments {
        editor.ctx.filter_attachments(editor.attachments(self.inst), |kind, _| describes_aliasing(kind))
    }

    /// Gives `other`, an atomic on the same memory, the metadata that holds for it too.
    pub fn pass_metadata(&self, editor: &mut Editor<'_>, other: Inst) {
        let ctx = editor.ctx;
        let kept = ctx.filter_attachments(editor.attachments(self.inst), |kind, _| {
            describes_aliasing(kind)
                || kind == MdKind::NOALIAS_ADDRSPACE
                || matches!(ctx.md_kind_name(kind), b"amdgpu.no.remote.memory" | b"amdgpu.no.fine.grained.memory")
        });
        editor.set_attachments(other, kept);
    }

    /// A `cmpxchg` like this one, with the operands `[address, expected, new]`.
    pub fn exchange(&self, b: &mut Builder<'_, '_>, operands: [Value; 3], access: Access) -> Inst {
        let ty = b.ctx().struct_type(&[b.ty(operands[1]), Type::I1], false);
        let detail = Detail::CmpXchg { access, failure: self.failure.max(AtomicOrdering::Monotonic), weak: self.weak };
        let exchange = b.insert(Operation::new(Opcode::CmpXchg, ty).with_detail(detail), &operands);
        self.pass_metadata(b.editor, exchange);
        exchange
    }

    /// The result of a `cmpxchg`, from its two parts.
    pub fn outcome(&self, b: &mut Builder<'_, '_>, old: Value, success: Value) -> Value {
        self.outcome_with(b, old, |_| success)
    }

    /// As [`Self::outcome`], with the test for success built after the first part is in place.
    pub fn outcome_with(
        &self,
        b: &mut Builder<'_, '_>,
        old: Value,
        success: impl FnOnce(&mut Builder<'_, '_>) -> Value,
    ) -> Value {
        let empty = b.ctx().poison(b.ctx().struct_type(&[b.ty(old), Type::I1], false));
        let partial = b.insert_value(empty, old, &[0]);
        let success = success(b);
        b.insert_value(partial, success, &[1])
    }

    /// Puts a value in the instruction's place.
    pub fn replace(&self, editor: &mut Editor<'_>, value: Value) {
        editor.replace_uses(self.inst, value);
        editor.erase(self.inst);
    }

    /// Changes how the instruction accesses memory. A `cmpxchg` then fails with the same ordering.
    pub fn set_access(&self, editor: &mut Editor<'_>, access: Access) {
        let detail = match self.kind {
            Kind::Load | Kind::Store => Detail::Access(access),
            Kind::Rmw(operation) => Detail::AtomicRmw(operation, access),
            Kind::CmpXchg => Detail::CmpXchg { access, failure: access.ordering, weak: self.weak },
        };
        editor.set_op(self.inst, editor.op(self.inst).with_detail(detail));
    }

    /// Makes the instruction access another address.
    pub fn set_address(&self, editor: &mut Editor<'_>, address: Value) {
        editor.set_operand(self.inst, usize::from(self.kind == Kind::Store), address);
    }
}

fn describes_aliasing(kind: MdKind) -> bool {
    matches!(kind, MdKind::TBAA | MdKind::TBAA_STRUCT | MdKind::ALIAS_SCOPE | MdKind::NOALIAS | MdKind::ACCESS_GROUP)
}

fn without_release(ordering: AtomicOrdering) -> AtomicOrdering {
    match ordering {
        AtomicOrdering::Release => AtomicOrdering::Monotonic,
        AtomicOrdering::AcqRel => AtomicOrdering::Acquire,
        other => other,
    }
}
