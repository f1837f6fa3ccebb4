//! All that an instruction says besides its operands.

use truefold_ir as ir;

use crate::context::lower_align;
use crate::error::ensure;
use crate::{AtomicOp, AtomicOrdering, Attributes, Context, Convention, Flags, Opcode, Predicate, Result, Signature};
use crate::{TailKind, Type};

/// An instruction without its operands, name and metadata.
///
/// [`Function::operation`](crate::Function::operation) reads one, [`set_operation`](crate::Function::set_operation) changes
/// it, and [`insert`](crate::Function::insert) makes any instruction from one.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Operation {
    /// What it does.
    pub opcode: Opcode,
    /// Its flags.
    pub flags: Flags,
    /// The type of its result.
    pub ty: Type,
    /// What its opcode needs besides.
    pub detail: Detail,
}

impl Operation {
    /// An operation with no flags.
    pub fn new(opcode: Opcode, ty: Type, detail: Detail) -> Self {
        Self { opcode, flags: Flags::NONE, ty, detail }
    }
}

/// The part of an [`Operation`] that only some opcodes have.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Detail {
    /// Nothing.
    None,
    /// `icmp` and `fcmp`.
    Compare(Predicate),
    /// `getelementptr`: the type that it indexes.
    Gep(Type),
    /// `extractvalue` and `insertvalue`: the path into the aggregate.
    Indices(Vec<u32>),
    /// `alloca`, whose operand is the number of elements.
    Alloca {
        /// The type of one element.
        ty: Type,
        /// The alignment in bytes.
        align: u64,
        /// `inalloca`
        is_inalloca: bool,
        /// `swifterror`
        is_swifterror: bool,
    },
    /// `load`, `store`, and `fence`, which has only an ordering and a scope.
    Access(Access),
    /// `cmpxchg`
    CmpXchg {
        /// The access, with the ordering of a success.
        access: Access,
        /// The ordering of a failure.
        failure: AtomicOrdering,
        /// Whether it may fail spuriously.
        is_weak: bool,
    },
    /// `atomicrmw`
    AtomicRmw(AtomicOp, Access),
    /// `call`, `invoke` and `callbr`. The operands are the callee, the arguments, and then those of the bundles.
    Call(Call),
    /// `landingpad`, whose operands are its clauses. One of array type is a `filter`, and any other a `catch`.
    LandingPad {
        /// Whether it is entered for every exception.
        is_cleanup: bool,
    },
    /// `catchswitch`
    CatchSwitch {
        /// Whether its first target is where it unwinds to. If not, it unwinds to the caller.
        has_unwind_target: bool,
    },
}

/// How memory is accessed.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    /// The alignment of the address in bytes.
    pub align: u64,
    /// `volatile`
    pub is_volatile: bool,
    /// Its ordering, if it is atomic.
    pub ordering: AtomicOrdering,
    /// The `syncscope` of an atomic access, unless that is the whole system.
    pub scope: Option<Vec<u8>>,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    pub fn aligned(align: u64) -> Self {
        Self::atomic(align, AtomicOrdering::NotAtomic)
    }

    /// An atomic access that the whole system sees.
    pub fn atomic(align: u64, ordering: AtomicOrdering) -> Self {
        Self { align, is_volatile: false, ordering, scope: None }
    }
}

/// How a function is called.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The signature that the call assumes.
    pub signature: Signature,
    /// The call's own attributes.
    pub attributes: Attributes,
    /// The calling convention.
    pub convention: Convention,
    /// What it says about being a tail call.
    pub tail: TailKind,
    /// The tag of each operand bundle, and the number of its operands.
    pub bundles: Vec<(Vec<u8>, u32)>,
}

impl Call {
    /// A plain call by C's convention.
    pub fn new(signature: Signature) -> Self {
        let (attributes, convention, tail, bundles) = Default::default();
        Self { signature, attributes, convention, tail, bundles }
    }
}

impl Context<'_> {
    pub(crate) fn lift_operation(self, op: &ir::Operation) -> Operation {
        let ctx = self.inner;
        let access = |access: ir::Access| Access {
            align: access.align.bytes(),
            is_volatile: access.volatile,
            ordering: access.ordering,
            scope: self.lift_symbol(access.scope),
        };
        let detail = match op.detail {
            ir::Detail::Compare(predicate) => Predicate::lift(predicate).map_or(Detail::None, Detail::Compare),
            ir::Detail::Gep(source) => Detail::Gep(self.lift(source)),
            ir::Detail::Indices(path) => Detail::Indices(ctx.indices(path).to_vec()),
            ir::Detail::Alloca(ir::Alloca { allocated, align, inalloca, swifterror }) => Detail::Alloca {
                ty: self.lift(allocated),
                align: align.bytes(),
                is_inalloca: inalloca,
                is_swifterror: swifterror,
            },
            ir::Detail::Access(how) => Detail::Access(access(how)),
            ir::Detail::CmpXchg { access: how, failure, weak } => {
                Detail::CmpXchg { access: access(how), failure, is_weak: weak }
            }
            ir::Detail::AtomicRmw(update, how) => Detail::AtomicRmw(update, access(how)),
            ir::Detail::Call(call) => Detail::Call(Call {
                signature: self.lift_signature(call.signature),
                attributes: self.lift_attributes(call.attrs),
                convention: Convention(call.conv),
                tail: call.tail,
                bundles: ctx.bundles(call.bundles).iter().map(|it| (ctx.bytes(it.tag).into(), it.len)).collect(),
            }),
            ir::Detail::LandingPad { cleanup } => Detail::LandingPad { is_cleanup: cleanup },
            ir::Detail::CatchSwitch { has_unwind_target } => Detail::CatchSwitch { has_unwind_target },
            ir::Detail::None | ir::Detail::Record(_) | ir::Detail::LocalMetadata { .. } => Detail::None,
        };
        let opcode = Opcode::lift(op.opcode).expect("handles are made only for real instructions");
        Operation { opcode, flags: Flags(op.flags), ty: self.lift(op.ty), detail }
    }

    /// `value_count` is the number of its operands that are no blocks.
    pub(crate) fn lower_operation(self, operation: &Operation, value_count: usize) -> Result<ir::Operation> {
        use Opcode::*;
        let (ctx, Operation { opcode, flags, ty, detail }) = (self.inner, operation);
        let access = |access: &Access| -> Result<_> {
            let (align, scope) = (lower_align(access.align)?, self.lower_symbol(&access.scope));
            Ok(ir::Access { align, volatile: access.is_volatile, ordering: access.ordering, scope })
        };
        let lowered = match (opcode, detail) {
            (ICmp | FCmp, Detail::Compare(predicate)) => Some(ir::Detail::Compare(predicate.lower())),
            (GetElementPtr, Detail::Gep(source)) => Some(ir::Detail::Gep(self.lower_sized(source)?)),
            (ExtractValue | InsertValue, Detail::Indices(path)) => Some(ir::Detail::Indices(ctx.intern_indices(path))),
            (Alloca, &Detail::Alloca { ref ty, align, is_inalloca: inalloca, is_swifterror: swifterror }) => {
                let (allocated, align) = (self.lower_sized(ty)?, lower_align(align)?);
                Some(ir::Detail::Alloca(ir::Alloca { allocated, align, inalloca, swifterror }))
            }
            (Load | Store | Fence, Detail::Access(how)) => Some(ir::Detail::Access(access(how)?)),
            (CmpXchg, &Detail::CmpXchg { access: ref how, failure, is_weak }) => {
                Some(ir::Detail::CmpXchg { access: access(how)?, failure, weak: is_weak })
            }
            (AtomicRmw, Detail::AtomicRmw(update, how)) => Some(ir::Detail::AtomicRmw(*update, access(how)?)),
            (Call | Invoke | CallBr, Detail::Call(call)) => {
                ensure!(call.signature.result == *ty, "a call of {ty} needs a signature that returns it");
                ensure!(*opcode == Call || call.tail == TailKind::None, "only a 'call' can be a tail call");
                Some(ir::Detail::Call(self.lower_call(call, value_count)?))
            }
            (LandingPad, &Detail::LandingPad { is_cleanup }) => Some(ir::Detail::LandingPad { cleanup: is_cleanup }),
            (CatchSwitch, &Detail::CatchSwitch { has_unwind_target }) => {
                Some(ir::Detail::CatchSwitch { has_unwind_target })
            }
            (ICmp | FCmp | GetElementPtr | ExtractValue | InsertValue | Alloca | Load | Store | Fence, _) => None,
            (CmpXchg | AtomicRmw | Call | Invoke | CallBr | LandingPad | CatchSwitch, _) => None,
            (_, detail) => (*detail == Detail::None).then_some(ir::Detail::None),
        };
        let lowered = lowered.ok_or_else(|| crate::error::invalid!("'{opcode}' cannot have the detail {detail:?}"))?;
        let op = ir::Operation::new(opcode.lower(), self.lower(ty)?).with_flags(flags.0).with_detail(lowered);
        ensure!(op.allowed_flags(ctx).contains(flags.0), "this '{opcode}' cannot be '{flags}'");
        Ok(op)
    }

    fn lower_call(self, call: &Call, value_count: usize) -> Result<ir::Call> {
        let ctx = self.inner;
        let bundles: Vec<_> =
            call.bundles.iter().map(|(tag, len)| ir::Bundle { tag: ctx.symbol(tag), len: *len }).collect();
        let others = 1 + bundles.iter().map(|bundle| bundle.len as usize).sum::<usize>();
        ensure!(value_count >= others, "a call needs a callee, and the operands of its bundles");
        Ok(ir::Call {
            attrs: self.lower_attributes(&call.attributes)?,
            bundles: ctx.intern_bundles(&bundles),
            conv: call.convention.0,
            tail: call.tail,
            ..ir::Call::new(self.lower_signature(&call.signature)?, value_count - others)
        })
    }
}
