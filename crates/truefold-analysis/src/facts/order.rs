//! How two integers compare: by their bounds, by how one is computed from the other, and by dominating conditions.

use truefold_ir::{Comparison, Editor, Flags, Inst, Intrinsic, Opcode, Predicate, Value};

use super::Facts;
use super::cache::Point;
use super::guards::condition_of;
use super::implication::Claim;
use crate::{Known, Overflow, Relation};

/// How many instructions may lie between two values and the one that they are both computed from.
const MAX_STEPS: u32 = 3;

impl Facts {
    /// The ways in which two integers or pointers can stand to each other.
    pub fn relation(&mut self, editor: &Editor<'_>, a: Value, b: Value, at: Inst) -> Relation {
        let by_shape = self.by_shape(editor, a, b, at, MAX_STEPS);
        // Each use of an `undef` may differ, so a value that is one stands in no relation to itself.
        let is_sure =
            by_shape != Relation::all() && self.is_not_undef(editor, a, at) && self.is_not_undef(editor, b, at);
        self.by_facts(editor, a, b, at) & if is_sure { by_shape } else { Relation::all() }
    }

    /// Whether a predicate of `icmp` holds, if that is known.
    pub fn compare(&mut self, editor: &Editor<'_>, predicate: Predicate, a: Value, b: Value, at: Inst) -> Option<bool> {
        self.relation(editor, a, b, at).decides(predicate.into())
    }

    /// The ways in which the operands of an `icmp` that is about to be replaced may be taken to stand.
    /// This is more than [`Self::relation`], since whoever replaces it may pick one value for each `undef`.
    pub fn relation_to_fold(&mut self, editor: &Editor<'_>, how: Comparison, a: Value, b: Value, at: Inst) -> Relation {
        let allowed = if how.samesign { Relation::SAME_SIGN } else { Relation::all() };
        self.by_facts(editor, a, b, at) & self.by_shape(editor, a, b, at, MAX_STEPS) & allowed
    }

    fn by_facts(&mut self, editor: &Editor<'_>, a: Value, b: Value, at: Inst) -> Relation {
        let mut relation = self.by_bounds(editor, a, b, at);
        if relation.contains(Relation::EQ) && editor.ctx.is_zero(b) && self.is_used_as_non_zero(editor, a, at) {
            relation -= Relation::EQ;
        }
        let subject = if self.guards.concern(a) { a } else { b };
        for (guard, truth) in self.guards.holding(editor, subject, Point::query(at)) {
            relation &= self.under(editor, condition_of(editor, guard), truth, Claim { a, b, at });
        }
        relation
    }

    #[inline]
    pub(super) fn by_bounds(&mut self, editor: &Editor<'_>, a: Value, b: Value, at: Inst) -> Relation {
        let Some(a) = self.known(editor, a, at) else { return Relation::all() };
        self.known_in_place(editor, b, at).map_or(Relation::all(), |b| a.relation(b))
    }

    /// What follows from both values being computed from the same one.
    pub(super) fn by_shape(&mut self, editor: &Editor<'_>, a: Value, b: Value, at: Inst, steps: u32) -> Relation {
        if a == b {
            return Relation::EQ;
        }
        if steps == 0 || a.is_const() || b.is_const() {
            return Relation::all();
        }
        self.by_operands(editor, a, b, at, steps)
            & self.by_operands(editor, b, a, at, steps).swapped()
            & self.by_common_operator(editor, a, b, at, steps).unwrap_or(Relation::all())
    }

    /// How `a` stands to `b`, by way of the operands of `a`.
    fn by_operands(&mut self, editor: &Editor<'_>, a: Value, b: Value, at: Inst, steps: u32) -> Relation {
        let Some(inst) = a.as_inst() else { return Relation::all() };
        let (opcode, args) = (editor.opcode(inst), editor.arguments(inst));
        if opcode == Opcode::Phi {
            return self.by_start(editor, inst, b, at, steps).unwrap_or(Relation::all());
        }
        if opcode == Opcode::Select {
            let mut arm = |arm| self.by_shape(editor, arm, b, at, steps - 1);
            return Some(arm(args[1])).filter(|yes| !yes.is_all()).map_or(Relation::all(), |yes| yes | arm(args[2]));
        }
        let is_operator =
            opcode.is_int_binary() || opcode == Opcode::GetElementPtr || editor.intrinsic_of(inst).is_some();
        let mut relation = Relation::all();
        for position in
            (0..2).filter(|&position| is_operator && args.len() == 2 && editor.ty(args[position]) == editor.ty(a))
        {
            let onward = self.by_shape(editor, args[position], b, at, steps - 1);
            if !onward.is_all() {
                relation &= self.to_operand(editor, inst, position, at).unwrap_or(Relation::all()).then(onward);
            }
        }
        relation
    }

    /// How a phi that moves in one direction round a loop stands to `b`, by way of the value that it starts from.
    fn by_start(&mut self, editor: &Editor<'_>, phi: Inst, b: Value, at: Inst, steps: u32) -> Option<Relation> {
        let &[first, _, second, _] = editor.operands(phi) else { return None };
        let (start, step) = [(first, second), (second, first)].into_iter().find_map(|(start, next)| {
            let step =
                next.as_inst().filter(|&step| matches!(editor.opcode(step), Opcode::Add | Opcode::GetElementPtr))?;
            matches!(*editor.operands(step), [from, _] if from == phi.into()).then_some((start, step))
        })?;
        let onward = Some(self.by_shape(editor, start, b, at, steps - 1)).filter(|onward| !onward.is_all())?;
        let each = self.to_operand(editor, step, 0, step)? | Relation::EQ;
        Some(each.then(each).then(onward))
    }

    /// How an instruction's result stands to one of its two operands.
    #[expect(clippy::wrong_self_convention, reason = "it names a relation, and converts nothing")]
    fn to_operand(&mut self, editor: &Editor<'_>, inst: Inst, position: usize, at: Inst) -> Option<Relation> {
        let (op, args) = (editor.op(inst), editor.arguments(inst));
        let (this, other) = (self.known(editor, args[position], at)?, self.known(editor, args[1 - position], at)?);
        let (nuw, nsw) = (op.flags.contains(Flags::NUW), op.flags.contains(Flags::NSW));
        let when = |condition: bool, relation: Relation| if condition { relation } else { Relation::all() };
        let moved = when(other.is_non_zero(), Relation::NE);
        let signed_step = when(other.smin() >= 0, Relation::SGE) & when(other.smax() <= 0, Relation::SLE);
        let scaled = |unit: u128| when(this.is_non_zero() && !other.contains(unit), Relation::NE);
        let never =
            |overflow: fn(&Known, &Known, bool) -> Overflow, signed| overflow(&this, &other, signed) == Overflow::Never;
        Some(match (op.opcode, position) {
            (Opcode::Add, _) => {
                moved
                    & when(nuw || never(Known::add_overflow, false), Relation::UGE)
                    & when(nsw || never(Known::add_overflow, true), signed_step)
            }
            (Opcode::Sub, 0) => moved & when(nuw, Relation::ULE) & when(nsw, signed_step.swapped()),
            (Opcode::GetElementPtr, 0) => {
                let is_bytes = op.detail == truefold_ir::Detail::Gep(truefold_ir::Type::I8)
                    && other.width() <= editor.ctx.index_width(op.ty);
                let forward = when(other.smin() >= 0, Relation::UGE) & when(other.smax() <= 0, Relation::ULE);
                when(is_bytes, moved)
                    & when(nuw, Relation::UGE)
                    & when(is_bytes && op.flags.contains(Flags::NUSW), forward)
            }
            (Opcode::Xor, _) => moved,
            (Opcode::Or, _) => {
                let disjoint = op.flags.contains(Flags::DISJOINT);
                Relation::UGE & when(other.is_non_negative(), Relation::SGE) & when(disjoint, moved)
            }
            (Opcode::And, _) => Relation::ULE & when(other.is_negative(), Relation::SLE),
            (Opcode::Mul, _) => when(nuw && other.is_non_zero(), Relation::UGE) & when(nuw || nsw, scaled(1)),
            (Opcode::Shl, 0) => when(nuw, Relation::UGE) & scaled(0),
            (Opcode::LShr, 0) => Relation::ULE & scaled(0),
            (Opcode::UDiv, 0) => Relation::ULE & scaled(1),
            (Opcode::URem, 0) => Relation::ULE,
            (Opcode::URem, 1) => Relation::ULT,
            _ => match editor.intrinsic_of(inst)? {
                Intrinsic::UMIN => Relation::ULE,
                Intrinsic::UMAX | Intrinsic::UADD_SAT => Relation::UGE,
                Intrinsic::SMIN => Relation::SLE,
                Intrinsic::SMAX => Relation::SGE,
                Intrinsic::USUB_SAT if position == 0 => Relation::ULE,
                _ => return None,
            },
        })
    }

    /// Two results of the same operator with one operand in common stand much as their other operands do.
    fn by_common_operator(
        &mut self,
        editor: &Editor<'_>,
        a: Value,
        b: Value,
        at: Inst,
        steps: u32,
    ) -> Option<Relation> {
        let (first, second) = (a.as_inst()?, b.as_inst()?);
        let opcode = Some(editor.opcode(first)).filter(|&opcode| opcode == editor.opcode(second))?;
        let flags = editor.flags(first) & editor.flags(second);
        let (x, y, shared) = match (opcode, editor.operands(first), editor.operands(second)) {
            (Opcode::ZExt | Opcode::SExt, &[x], &[y]) if editor.ty(x) == editor.ty(y) => (x, y, x),
            (_, &[x, shared], &[y, other]) if opcode.is_int_binary() && shared == other => (x, y, shared),
            (_, &[shared, x], &[other, y] | &[y, other]) | (_, &[x, shared], &[other, y])
                if opcode.is_commutative() && shared == other =>
            {
                (x, y, shared)
            }
            _ => return None,
        };
        let inner = self.by_bounds(editor, x, y, at) & self.by_shape(editor, x, y, at, steps - 1);
        let shared = self.known(editor, shared, at)?;
        let (nuw, nsw) = (flags.contains(Flags::NUW), flags.contains(Flags::NSW));
        let (one_to_one, unsigned, signed) = match opcode {
            Opcode::ZExt => (true, true, false),
            Opcode::SExt => (true, true, true),
            Opcode::Add | Opcode::Sub => (true, nuw, nsw),
            Opcode::Xor => (true, false, false),
            Opcode::Or => [flags.contains(Flags::DISJOINT); 3].into(),
            Opcode::Shl => (nuw || nsw, nuw, nsw),
            Opcode::Mul if shared.is_non_zero() => {
                (nuw || nsw || shared.ones() & 1 != 0, nuw, nsw && shared.is_non_negative())
            }
            Opcode::LShr | Opcode::AShr if flags.contains(Flags::EXACT) => (true, true, opcode == Opcode::AShr),
            _ => return None,
        };
        let orders = [
            (one_to_one, Relation::EQ),
            (unsigned, Relation::ULT),
            (unsigned, Relation::UGT),
            (signed, Relation::SLT),
            (signed, Relation::SGT),
        ];
        let kept = orders
            .into_iter()
            .filter(|&(kept, _)| kept)
            .filter_map(|(_, order)| Some(if inner.decides(order)? { order } else { !order }));
        Some(kept.fold(Relation::all(), |all, order| all & order))
    }
}
