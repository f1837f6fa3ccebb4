//! The instructions that access memory. A volatile or an ordered one is an event as well.

use truefold_ir::{
    Access, AtomicOp, AtomicOrdering, AttrKind, Detail, Flags, Inst, Intrinsic, MemoryKind, Opcode, Operation, Type,
};

use super::event::{Event, Strength, Vantage};
use super::memory::Havoc;
use super::object::{Class, provenance};
use super::scope::Breach;
use super::{Code, Lanes, Machine, Run, Sight, Span, unsupported};
use crate::meaning::Lane;
use crate::term::{ChoiceKind, Shape};

impl<'t> Machine<'t, '_> {
    pub(super) fn access(&mut self, code: Code<'_>, inst: Inst, operands: &[Lanes<'t>]) -> Run<Lanes<'t>> {
        let op = code.body.op(inst);
        let mut access = op.access().expect("it accesses memory");
        let is_alone = self.setup.single_thread || self.setup.is_program;
        if op.opcode == Opcode::Fence {
            self.heed_synchronizing(access.scope.is_none_or(|scope| self.ctx.bytes(scope) != b"singlethread"));
            if !is_alone {
                // Passes merge fences, but leave one.
                self.opaque.extend(std::mem::replace(&mut self.has_fence, true).then(|| "fence".into()));
                self.announce("fence", access, AtomicOrdering::NotAtomic, Vec::new());
                self.heed_state(Breach::Possible, MemoryKind::Other);
            }
            return Ok(Vec::new());
        }
        let (address, value) = match op.opcode {
            Opcode::Load => (0, inst.into()),
            Opcode::Store => (1, code.body.operand(inst, 0)),
            _ => (0, code.body.operand(inst, 1)),
        };
        let (pointer, ty) = (self.settle_address(operands[address][0]), code.body.type_of(self.ctx, value));
        let pointer_type = code.body.type_of(self.ctx, code.body.operand(inst, address));
        let is_atomic_update = matches!(op.opcode, Opcode::AtomicRmw | Opcode::CmpXchg);
        let mut failure =
            if let Detail::CmpXchg { failure, .. } = op.detail { failure } else { AtomicOrdering::NotAtomic };
        if !access.is_plain() && op.opcode != Opcode::Load {
            self.heed(
                Breach::Possible,
                "it initializes memory by a volatile or atomic store",
                |it, scope, promises| {
                    it.terms.bool(promises.params.iter().any(|param| !param.initializes.is_empty()))
                        & it.is_unwritten(scope, promises, pointer)
                },
            );
        }
        let may_be_hidden = self.objects.is_hidden(provenance(pointer), self.objects.escapes.len());
        let is_hidden = may_be_hidden.is_true();
        let is_constant = self.objects.get(provenance(pointer)).is_some_and(|object| object.contents.is_some());
        self.heed_synchronizing(access.volatile || access.ordering.max(failure) > AtomicOrdering::Monotonic);
        if is_atomic_update && self.store_size(ty)? < 4 && !self.setup.is_program {
            self.claims.ordering = access.ordering;
            self.note_right(self.word_around(pointer));
        }
        if is_alone || is_hidden || is_constant {
            (access.ordering, failure) = (AtomicOrdering::NotAtomic, AtomicOrdering::NotAtomic);
        }
        // The other side may know that the object is hidden, and then has no event here.
        self.doubt_if(may_be_hidden & self.terms.bool(access.ordering > AtomicOrdering::Unordered));
        access.volatile &= !self.setup.is_program;
        self.claims.ordering = if access.volatile { AtomicOrdering::Monotonic } else { access.ordering };
        if access.ordering == AtomicOrdering::Unordered {
            access.ordering = AtomicOrdering::NotAtomic;
        }
        let span = if access.volatile {
            // A volatile access may be to memory that is no object.
            self.require_defined(&[pointer], "the pointer is poison or undef");
            let is_aligned = self.is_aligned(pointer, access.align);
            self.fail_if(!is_aligned, "the address is not aligned");
            let span = Span { pointer, size: self.terms.int(64, self.store_size(ty)?), align: access.align };
            self.note_access(span, op.opcode != Opcode::Load, self.terms.bool(true));
            self.heed_state(Breach::Wrong, MemoryKind::Inaccessible);
            self.heed_leak(provenance(pointer), self.terms.bool(true));
            self.show(provenance(pointer), None);
            span
        } else {
            self.in_space_of(pointer_type, |it| it.checked_span(ty, pointer, access.align, op.opcode != Opcode::Load))?
        };
        // A pass may cut a local into several, and so move an access within what is left of it.
        let is_movable = self.objects.get(provenance(pointer)).is_some_and(|object| object.class == Class::Local);
        let pointer = pointer.with_bits(pointer.bits.loose_if(is_movable && may_be_hidden.is_true()));
        if op.opcode == Opcode::Store {
            let number = self.state.events;
            self.announce("store", access, failure, [&[pointer], &operands[0][..]].concat());
            if access.volatile {
                self.hang(self.terms.input("traps", Shape::Rare, 1, &[number]) & self.presumably());
            }
            return self.store(ty, span, &operands[0]).map(|()| Vec::new());
        }
        let old = match access.is_plain() {
            true => self.load(ty, span)?,
            false => self.outside_value("loaded", ty, &[self.state.events])?,
        };
        let is_split = op.opcode == Opcode::Load || access.ordering == AtomicOrdering::NotAtomic;
        if is_split {
            self.announce(("load", span.size.small_value()), access, failure, vec![pointer]);
        }
        let (new, result) = match op.detail {
            Detail::AtomicRmw(rmw, _) => {
                let lane_type = self.ctx.scalar_type(ty);
                let new = old.iter().zip(&operands[1]).map(|(&old, &value)| self.modify(rmw, lane_type, old, value));
                let Some(new) = new.collect::<Option<Lanes<'t>>>() else {
                    return unsupported("atomicrmw on this type");
                };
                (new, old)
            }
            Detail::CmpXchg { weak, .. } => {
                if !is_alone {
                    self.opaque.push("cmpxchg".into());
                }
                let (found, expected) = (old[0], operands[1][0]);
                // No lowering to a loop could compare poison that is in memory, and no machine has to.
                self.doubt_if(found.poison);
                let fails = match (weak, is_alone) {
                    (false, _) => self.terms.bool(false),
                    (true, true) => self.meaning.choose(ChoiceKind::Liberty, 1, found.bits),
                    (true, false) => {
                        self.terms.input("spurious", Shape::Rare, 1, &[self.state.events]) & self.presumably()
                    }
                };
                let success = Lane::int(found.bits.eq(expected.bits) & !fails).poisoned_by(&[found, expected]);
                (
                    vec![Lane::select(success.bits, operands[2][0], found).poisoned_if(success.poison)],
                    vec![found, success],
                )
            }
            _ if access.is_plain() || old.is_empty() => return Ok(old),
            _ => return self.bytes_of(ty, &old).map(|bytes| self.note_seen(span, bytes)).map(|()| old),
        };
        self.announce(if is_split { "store" } else { "update" }, access, failure, [&[pointer], &new[..]].concat());
        self.store(ty, span, &new).map(|()| result)
    }

    pub(super) fn heed_synchronizing(&mut self, does: bool) {
        self.heed(Breach::Wrong, "it synchronizes, against nosync", |machine, _, promises| {
            machine.terms.bool(does && promises.has(AttrKind::NoSync))
        });
    }

    /// Makes an access an event, unless it is plain. Other threads see memory at a release, and change it at an acquire.
    fn announce(&mut self, what: impl std::hash::Hash, access: Access, failure: AtomicOrdering, args: Lanes<'t>) {
        if access.is_plain() {
            return;
        }
        let (terms, strength) = (self.terms, Strength::new(access.ordering, failure));
        let event = self.event((what, access.volatile, access.scope.map(|scope| self.ctx.bytes(scope))), args);
        let (number, reads) = (event.number, strength.releases().then(|| Sight::everything(terms, Vantage::Reader)));
        self.add_event(Event { strength, reads, ..event }, terms.bool(true));
        if strength.acquires() {
            let sight = Sight::everything(terms, Vantage::Writer);
            self.havoc(Havoc { event: number, sight, is_total: false, may_keep: Some(terms.bool(true)) });
        }
    }

    /// The value that an `atomicrmw` stores.
    fn modify(&mut self, rmw: AtomicOp, ty: Type, old: Lane<'t>, value: Lane<'t>) -> Option<Lane<'t>> {
        let (x, y, meaning) = (old.bits, value.bits, &mut self.meaning);
        let id = match rmw {
            AtomicOp::Xchg => return Some(value),
            AtomicOp::FAdd | AtomicOp::FSub => {
                let opcode = if rmw == AtomicOp::FAdd { Opcode::FAdd } else { Opcode::FSub };
                return meaning.operation(&Operation::new(opcode, ty), ty, &[old, value]);
            }
            AtomicOp::Max => Intrinsic::SMAX,
            AtomicOp::Min => Intrinsic::SMIN,
            AtomicOp::UMax => Intrinsic::UMAX,
            AtomicOp::UMin => Intrinsic::UMIN,
            AtomicOp::USubSat => Intrinsic::USUB_SAT,
            AtomicOp::FMax => Intrinsic::MAXNUM,
            AtomicOp::FMin => Intrinsic::MINNUM,
            AtomicOp::FMaximum => Intrinsic::MAXIMUM,
            AtomicOp::FMinimum => Intrinsic::MINIMUM,
            _ => {
                let bits = match rmw {
                    AtomicOp::Add => x + y,
                    AtomicOp::Sub => x - y,
                    AtomicOp::And => x & y,
                    AtomicOp::Nand => !(x & y),
                    AtomicOp::Or => x | y,
                    AtomicOp::Xor => x ^ y,
                    AtomicOp::UIncWrap => x.ult(y).ite(x + x.like(1), x.like(0)),
                    AtomicOp::UDecWrap => (x.is_zero() | y.ult(x)).ite(y, x - x.like(1)),
                    _ => x.ult(y).ite(x, x - y),
                };
                return Some(Lane::int(bits).poisoned_by(&[old, value]));
            }
        };
        meaning.intrinsic(id, Flags::NONE, ty, &[old, value])
    }
}
