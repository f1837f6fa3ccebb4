//! What an instruction of a loop gives in the last iteration, as a formula of the trip count.

use smallvec::SmallVec;
use truefold_analysis::induction::Induction;
use truefold_ir::{Builder, Editor, Inst, Opcode, Position, Type, Use, Value, require};

use super::{LoopView, Recurrence, expand_value};

pub(crate) enum ClosedForm {
    /// It moves by a constant.
    Affine(Recurrence),
    /// Each iteration adds a term to it, or subtracts one. The terms move by a constant, which may be zero.
    Total { start: Value, opcode: Opcode, term: Recurrence },
}

impl ClosedForm {
    pub fn of(editor: &Editor<'_>, view: &LoopView, induction: &mut Induction, inst: Inst) -> Option<Self> {
        if let Some(recurrence) = Recurrence::of(editor, view, induction, inst.into()) {
            return Some(Self::Affine(recurrence));
        }
        let start_of = |total: Value| {
            let phi = editor.defined_by(total, Opcode::Phi).filter(|&phi| editor.parent(phi) == Some(view.header))?;
            induction.arms(editor, phi).filter(|&(_, next)| next == inst.into()).map(|(start, _)| start)
        };
        let (opcode, &[a, b]) = (editor.opcode(inst), editor.operands(inst)) else { return None };
        require(matches!(opcode, Opcode::Add | Opcode::Sub))?;
        let (start, term) =
            start_of(a).zip(Some(b)).or_else(|| start_of(b).zip((opcode == Opcode::Add).then_some(a)))?;
        Some(Self::Total { start, opcode, term: Recurrence::of(editor, view, induction, term)? })
    }

    /// The type in which [`Self::expand`] needs the count.
    pub fn count_type(&self) -> Type {
        match self {
            Self::Total { term, .. } if term.step() != 0 => Type::I64,
            Self::Affine(recurrence) | Self::Total { term: recurrence, .. } => recurrence.ty,
        }
    }

    /// The value once the back edge has been taken `count` times.
    pub fn expand(&self, builder: &mut Builder<'_, '_>, count: Value) -> Value {
        let (start, opcode, term) = match self {
            Self::Affine(recurrence) => return expand_value(builder, recurrence, Some(count)),
            Self::Total { start, opcode, term } => (*start, *opcode, term),
        };
        let (ctx, first) = (builder.ctx(), expand_value(builder, term, None));
        let rounds = builder.resize(count, term.ty, false);
        let rounds = builder.add(rounds, ctx.small_int(term.ty, 1));
        let mut sum = builder.mul(rounds, first);
        if term.step() != 0 {
            // This is `1 + 2 + ... + count`. Whichever of `count` and `count + 1` is even is halved first, so no bit is lost.
            let one = ctx.small_int(Type::I64, 1);
            let (half, odd) = (builder.lshr(count, one), builder.or(count, one));
            let half = builder.sub(count, half);
            let steps = builder.mul(half, odd);
            let steps = builder.resize(steps, term.ty, false);
            let growth = builder.mul(steps, ctx.small_int(term.ty, term.step() as i64));
            sum = builder.add(sum, growth);
        }
        builder.binary(opcode, truefold_ir::Flags::NONE, start, sum)
    }
}

impl LoopView {
    /// Gives the uses of instructions after the loop their closed forms, which are computed before `at`. `count` builds the
    /// lowest bits of how often the back edge is taken.
    pub fn use_closed_forms(
        &self,
        editor: &mut Editor<'_>,
        forms: &[(Inst, ClosedForm)],
        at: Inst,
        mut count: impl FnMut(&mut Builder<'_, '_>, Type) -> Value,
    ) {
        for (inst, form) in forms {
            let mut builder = editor.builder(Position::Before(at), None);
            let count = count(&mut builder, form.count_type());
            let value = form.expand(&mut builder, count);
            let is_after = |used: &Use| editor.parent(used.user).is_some_and(|block| !self.contains(block));
            // Debug records that stand before the formula cannot name it.
            let can_see =
                |used: &Use| editor.parent(used.user) != editor.parent(at) || editor.comes_before(at, used.user);
            let records = editor.debug_uses(*inst).filter(is_after).filter(can_see);
            let uses: SmallVec<[Use; 4]> = editor.uses(*inst).filter(is_after).chain(records).collect();
            uses.into_iter().for_each(|used| editor.set_operand(used.user, used.position, value));
        }
    }
}
