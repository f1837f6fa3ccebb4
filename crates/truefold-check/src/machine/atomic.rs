//! The instructions that access memory. A volatile or an ordered one is an event as well.

use truefold_ir::{Access, AtomicOp, AtomicOrdering, Detail, Flags, Inst, Intrinsic, Opcode, Operation, Type};

use super::object::provenance;
use super::{Code, Lanes, Machine, Run, Sight, Span, unsupported};
use crate::meaning::Lane;
use crate::term::{ChoiceKind, Key, Shape};

/// What an ordering promises, as a set: a stronger one may stand for it.
fn strength(ordering: AtomicOrdering) -> u8 {
    let parts = [
        ordering >= AtomicOrdering::Monotonic,
        ordering.acquires(),
        ordering.releases(),
        ordering == AtomicOrdering::SeqCst,
    ];
    parts.into_iter().fold(0, |set, part| set << 1 | u8::from(part))
}

impl<'t> Machine<'t, '_> {
    pub(super) fn access(&mut self, code: Code<'_>, inst: Inst, operands: &[Lanes<'t>]) -> Run<Lanes<'t>> {
        let op = code.body.op(inst);
        let mut access = op.access().expect("it accesses memory");
        let is_alone = self.setup.single_thread || self.setup.program.is_some();
        if op.opcode == Opcode::Fence {
            if !is_alone {
                self.opaque.push("fence".into());
                self.announce("fence", access, Vec::new());
            }
            return Ok(Vec::new());
        }
        let (address, value) = match op.opcode {
            Opcode::Load => (0, inst.into()),
            Opcode::Store => (1, code.body.operand(inst, 0)),
            _ => (0, code.body.operand(inst, 1)),
        };
        let (pointer, ty) = (operands[address][0], code.body.type_of(self.ctx, value));
        let pointer_type = code.body.type_of(self.ctx, code.body.operand(inst, address));
        let is_hidden = self.objects.is_hidden(provenance(pointer), self.objects.escapes.len()).is_true();
        let is_constant = self.objects.get(provenance(pointer)).is_some_and(|object| object.contents.is_some());
        if is_alone || is_hidden || is_constant || access.ordering == AtomicOrdering::Unordered {
            access.ordering = AtomicOrdering::NotAtomic;
        }
        access.volatile &= self.setup.program.is_none();
        let span = if access.volatile {
            // A volatile access may be to memory that is no object.
            self.require_defined(&[pointer], "the pointer is poison or undef");
            let is_aligned = self.is_aligned(pointer, access.align);
            self.fail_if(!is_aligned, "the address is not aligned");
            Span { pointer, size: self.terms.int(64, self.store_size(ty)?), align: access.align }
        } else {
            let (null_was_valid, allows_null) = (self.null_is_valid, self.allows_null(pointer_type));
            self.null_is_valid = allows_null;
            let span = self.checked_span(ty, pointer, access.align, op.opcode != Opcode::Load)?;
            self.null_is_valid = null_was_valid;
            span
        };
        if op.opcode == Opcode::Store {
            self.announce("store", access, [&[pointer], &operands[0][..]].concat());
            return self.store(ty, span, &operands[0]).map(|()| Vec::new());
        }
        let old = match access.is_plain() {
            true => self.load(ty, span)?,
            false => self.outside_value("loaded", ty, &[self.state.events])?,
        };
        let is_split = op.opcode == Opcode::Load || access.ordering == AtomicOrdering::NotAtomic;
        if is_split {
            self.announce(("load", span.size.small_value()), access, vec![pointer]);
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
        self.announce(if is_split { "store" } else { "update" }, access, [&[pointer], &new[..]].concat());
        self.store(ty, span, &new).map(|()| result)
    }

    /// Makes an access an event, unless it is plain. Other threads see memory at a release, and change it at an acquire.
    fn announce(&mut self, what: impl std::hash::Hash, access: Access, args: Lanes<'t>) {
        if access.is_plain() {
            return;
        }
        let label = Key::new((what, access.volatile, access.scope.map(|scope| self.ctx.bytes(scope))));
        let sight = access.ordering.releases().then(Sight::everything);
        let number = self.add_event(label, strength(access.ordering), args, sight, false);
        if access.ordering.acquires() {
            self.havoc(number, Sight { is_total: false, ..Sight::everything() });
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
