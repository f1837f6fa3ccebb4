//! The values that one iteration hands to the next, and how each is kept in lanes.
//!
//! They are inductions, reductions and first-order recurrences. For a reduction:
//!
//! ```text
//! loop: %sum = phi i32 [ %a, %entry ], [ %new, %loop ]       loop: %sums = phi [ 0, ... ], [ %news, ... ]
//!       %new = add i32 %sum, %x                         =>         %news = add <4 x i32> %sums, %xs
//!                                                            done: %all = call i32 @llvm.vector.reduce.add(%news)
//!                                                                  %new = add i32 %all, %a
//! ```

use smallvec::{SmallVec, smallvec};
use truefold_analysis::induction::Induction;
use truefold_ir::{Builder, Editor, Flags, Inst, Intrinsic, Opcode, Predicate, Type, Value, fold, require};

use crate::loops::shared::{LoopView, Recurrence};

/// A phi of the header.
pub(super) struct Carried {
    pub phi: Inst,
    /// Its value on the back edge.
    pub next: Value,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// It advances by a constant.
    Counter(Recurrence),
    /// It is an integer that advances by this invariant.
    Stride(Value),
    /// Each lane gathers its own share, and the lanes are combined after the loop.
    Reduction(Reduction),
    /// A first-order recurrence: what the iteration before computed, so the lanes of that value, moved up by one.
    Previous,
}

pub(super) struct Reduction {
    pub operator: Operator,
    /// The fast-math flags that all its steps have.
    flags: Flags,
    /// The phi and all that depends on it.
    pub chain: SmallVec<[Inst; 4]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    /// The reducing intrinsic, such as `llvm.vector.reduce.add`.
    Reduce(Intrinsic),
    /// Some iterations set it to this invariant.
    AnyOf(Value),
}

impl Carried {
    pub fn new(editor: &Editor<'_>, view: &LoopView, induction: &mut Induction, phi: Inst) -> Option<Self> {
        let next = induction.arms(editor, phi)?.1;
        let stride = || {
            let operands = editor.operands(editor.defined_by(next, Opcode::Add)?);
            operands
                .iter()
                .copied()
                .find(|&it| view.is_invariant(editor, it))
                .filter(|_| operands.contains(&phi.into()))
        };
        let kind = (Recurrence::of(editor, view, induction, phi.into()).map(Kind::Counter))
            .or_else(|| stride().map(Kind::Stride))
            .or_else(|| Reduction::of(editor, view, phi, next).map(Kind::Reduction));
        Some(Self { phi, next, kind: kind.unwrap_or(Kind::Previous) })
    }

    pub fn reduction(&self) -> Option<&Reduction> {
        if let Kind::Reduction(reduction) = &self.kind { Some(reduction) } else { None }
    }
}

/// The reduction that an instruction is a step of, if the value so far is its argument at `position`.
fn operator_of(editor: &Editor<'_>, view: &LoopView, inst: Inst, position: usize) -> Option<Operator> {
    use Intrinsic as I;
    let may_reorder = editor.flags(inst).contains(Flags::REASSOC);
    let has_total_order = editor.flags(inst).contains(Flags::NNAN | Flags::NSZ);
    Some(Operator::Reduce(match (editor.opcode(inst), editor.intrinsic_of(inst), position) {
        (Opcode::Add, ..) | (Opcode::Sub, _, 0) => I::VECTOR_REDUCE_ADD,
        (Opcode::Mul, ..) => I::VECTOR_REDUCE_MUL,
        (Opcode::And, ..) => I::VECTOR_REDUCE_AND,
        (Opcode::Or, ..) => I::VECTOR_REDUCE_OR,
        (Opcode::Xor, ..) => I::VECTOR_REDUCE_XOR,
        (Opcode::FAdd, ..) | (Opcode::FSub, _, 0) | (_, Some(I::FMULADD), 2) if may_reorder => I::VECTOR_REDUCE_FADD,
        (Opcode::FMul, ..) if may_reorder => I::VECTOR_REDUCE_FMUL,
        (_, Some(I::SMIN), _) => I::VECTOR_REDUCE_SMIN,
        (_, Some(I::SMAX), _) => I::VECTOR_REDUCE_SMAX,
        (_, Some(I::UMIN), _) => I::VECTOR_REDUCE_UMIN,
        (_, Some(I::UMAX), _) => I::VECTOR_REDUCE_UMAX,
        (_, Some(I::MINNUM), _) if has_total_order => I::VECTOR_REDUCE_FMIN,
        (_, Some(I::MAXNUM), _) if has_total_order => I::VECTOR_REDUCE_FMAX,
        (_, Some(I::MINIMUM), _) => I::VECTOR_REDUCE_FMINIMUM,
        (_, Some(I::MAXIMUM), _) => I::VECTOR_REDUCE_FMAXIMUM,
        (Opcode::Select, _, 1 | 2) if editor.ty(inst).is_int() => {
            return Some(editor.operand(inst, 3 - position))
                .filter(|&it| view.is_invariant(editor, it))
                .map(Operator::AnyOf);
        }
        _ => return None,
    }))
}

impl Reduction {
    /// Each user of the phi, and each of theirs, must take one step with the same operator or choose among such.
    fn of(editor: &Editor<'_>, view: &LoopView, phi: Inst, next: Value) -> Option<Self> {
        let (mut chain, mut visited): (SmallVec<[Inst; 4]>, _) = (smallvec![phi], 0);
        while let Some(&member) = chain.get(visited).filter(|_| chain.len() <= 64) {
            visited += 1;
            for user in editor.users(member).filter(|&user| editor.parent(user).is_some_and(|it| view.contains(it))) {
                // A running total may be written to one place, where only the last counts.
                let is_kept = next == member.into()
                    && editor.opcode(user) == Opcode::Store
                    && view.is_invariant(editor, editor.operand(user, 1));
                chain.extend((!is_kept && !chain.contains(&user)).then_some(user));
            }
        }
        let is_member = |value: Value| value.as_inst().is_some_and(|inst| chain.contains(&inst));
        require(visited == chain.len() && is_member(next))?;
        let (mut operator, mut flags, mut may_skip) = (None, Flags::FAST, false);
        for &step in &chain[1..] {
            let operands = editor.arguments(step);
            let positions: SmallVec<[usize; 2]> = (0..operands.len()).filter(|&at| is_member(operands[at])).collect();
            match (editor.opcode(step), &positions[..]) {
                (Opcode::Phi, _)
                    if editor.parent(step) != Some(view.header) && 2 * positions.len() == operands.len() =>
                {
                    may_skip = true
                }
                (Opcode::Select, [1, 2]) => may_skip = true,
                (_, &[position]) => {
                    let own = operator_of(editor, view, step, position)?;
                    require(*operator.get_or_insert(own) == own)?;
                    flags &= editor.flags(step);
                }
                _ => return None,
            }
        }
        // If no step is taken, the result is the start, of which their flags say nothing.
        let needs_flags =
            matches!(operator?, Operator::Reduce(Intrinsic::VECTOR_REDUCE_FMIN | Intrinsic::VECTOR_REDUCE_FMAX));
        let flags = if may_skip { flags & Flags::REASSOC } else { flags };
        (!(may_skip && needs_flags)).then_some(Self { operator: operator?, flags, chain })
    }

    /// What changes nothing, for an operator that must not see a value twice.
    fn identity(&self, builder: &Builder<'_, '_>, ty: Type) -> Option<Value> {
        let ctx = builder.ctx();
        let float = |opcode, operand| fold::operation(ctx, &truefold_ir::Operation::new(opcode, ty), &[operand]);
        match self.operator {
            Operator::Reduce(Intrinsic::VECTOR_REDUCE_ADD | Intrinsic::VECTOR_REDUCE_XOR) => Some(ctx.zero(ty)),
            Operator::Reduce(Intrinsic::VECTOR_REDUCE_MUL) => Some(ctx.small_int(ty, 1)),
            Operator::Reduce(Intrinsic::VECTOR_REDUCE_FADD) => float(Opcode::FNeg, ctx.zero(ty)),
            Operator::Reduce(Intrinsic::VECTOR_REDUCE_FMUL) => float(Opcode::SIToFP, ctx.small_int(Type::I32, 1)),
            _ => None,
        }
        .map(Value::from)
    }

    /// The lanes before the first iteration.
    pub fn spread(&self, builder: &mut Builder<'_, '_>, start: Value, lanes: u32) -> Value {
        match self.identity(builder, builder.ty(start)) {
            Some(identity) => splat(builder, identity, lanes),
            None => {
                // All lanes must agree on what an undefined start is.
                let start = builder.freeze(start);
                splat(builder, start, lanes)
            }
        }
    }

    /// The result, from its start and from the lanes before the first iteration and after the last.
    pub fn gather(&self, builder: &mut Builder<'_, '_>, start: Value, first: Value, last: Value) -> Value {
        let (ctx, ty) = (builder.ctx(), builder.ty(last));
        match self.operator {
            Operator::Reduce(id @ (Intrinsic::VECTOR_REDUCE_FADD | Intrinsic::VECTOR_REDUCE_FMUL)) => {
                builder.intrinsic(self.flags, id, &[ty], &[start, last]).into()
            }
            Operator::Reduce(id) => {
                let reduced = builder.intrinsic(self.flags, id, &[ty], &[last]);
                match id {
                    Intrinsic::VECTOR_REDUCE_ADD => builder.add(reduced, start),
                    Intrinsic::VECTOR_REDUCE_MUL => builder.mul(reduced, start),
                    Intrinsic::VECTOR_REDUCE_XOR => builder.xor(reduced, start),
                    _ => reduced.into(),
                }
            }
            Operator::AnyOf(other) => {
                // A lane that was poison may have been overwritten later, in another lane.
                let last = builder.freeze(last);
                let differs = builder.icmp(Predicate::Ne, last, first);
                let any =
                    builder.intrinsic(Flags::NONE, Intrinsic::VECTOR_REDUCE_OR, &[builder.ty(differs)], &[differs]);
                let start = builder.extract_element(first, ctx.zero(Type::I64));
                builder.select(any, other, start)
            }
        }
    }
}

/// A vector with one value in each lane.
pub(super) fn splat(builder: &mut Builder<'_, '_>, value: Value, lanes: u32) -> Value {
    let ctx = builder.ctx();
    let empty = ctx.poison(ctx.vector_type(builder.ty(value), lanes));
    let first = builder.insert_element(empty, value, ctx.zero(Type::I64));
    builder.shuffle(first, empty, &vec![Some(0); lanes as usize])
}
