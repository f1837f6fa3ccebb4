//! What a condition's being true or false says about the values that it is computed from.

use truefold_ir::pattern::{any, logical, not};
use truefold_ir::{Comparison, Editor, Flags, FpClass, Inst, Intrinsic, Opcode, Predicate, Type, Value, require};

use super::cache::{Aspect, Fact};
use super::stated::of_constant;
use crate::{Classes, Known, NoWrap, Relation};

/// How many `and`s, `or`s and `not`s are looked through.
const LOGIC_DEPTH: u32 = 5;
/// How many operations are undone to get from a compare's operand to a value.
const OPERAND_DEPTH: u32 = 2;

impl From<Predicate> for Relation {
    #[inline]
    fn from(predicate: Predicate) -> Self {
        const SETS: [Relation; 10] = {
            use Relation as R;
            [R::EQ, R::NE, R::UGT, R::UGE, R::ULT, R::ULE, R::SGT, R::SGE, R::SLT, R::SLE]
        };
        SETS[predicate as usize - Predicate::Eq as usize]
    }
}

impl Relation {
    /// How the operands of an `icmp` stand if it gives `truth`.
    #[inline]
    pub fn when(how: Comparison, truth: bool) -> Self {
        let relation = Self::from(how.predicate);
        (if truth { relation } else { !relation }) & if how.samesign { Self::SAME_SIGN } else { Self::all() }
    }

    /// The `icmp` predicate that is this relation.
    pub fn predicate(self) -> Option<Predicate> {
        Predicate::INT.into_iter().find(|&predicate| Self::from(predicate) == self)
    }
}

/// How a boolean is made of others.
pub(super) enum Logic {
    Not(Value),
    /// It has the given value exactly if both have: true for `and`, false for `or`.
    Both(bool, Value, Value),
}

#[inline(always)]
pub(super) fn logic(editor: &Editor<'_>, value: Value) -> Option<Logic> {
    let both = |opcode| editor.matches(value, logical(opcode)).map(|(a, b)| Logic::Both(opcode == Opcode::And, a, b));
    match editor.opcode(value.as_inst()?) {
        Opcode::Xor => editor.matches(value, not(any)).map(Logic::Not),
        Opcode::And | Opcode::Or | Opcode::Select => both(Opcode::And).or_else(|| both(Opcode::Or)),
        _ => None,
    }
}

/// The operands of an instruction that something can be learnt about from its result.
#[inline(always)]
fn traceable<'e>(editor: &'e Editor<'_>, inst: Inst) -> &'e [Value] {
    use Opcode::*;
    match editor.opcode(inst) {
        ICmp | FCmp | Add | Sub | And | Or | Xor => editor.operands(inst),
        Shl | LShr | AShr | Trunc | ZExt | SExt | PtrToInt | BitCast | FNeg => &editor.operands(inst)[..1],
        Call => match editor.intrinsic_of(inst) {
            Some(Intrinsic::CTPOP | Intrinsic::FABS | Intrinsic::IS_FPCLASS) => &editor.arguments(inst)[..1],
            _ => &[],
        },
        _ => &[],
    }
}

/// Whether what a condition says of an instruction may say something of its operands too.
pub(super) fn is_looked_through(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Select || !traceable(editor, inst).is_empty()
}

/// Visits each value that a condition may say something about, and so each instruction that [`assuming`] reads.
pub(super) fn each_subject(editor: &Editor<'_>, condition: Value, mut visit: impl FnMut(Value)) {
    fn operands(editor: &Editor<'_>, value: Value, depth: u32, visit: &mut impl FnMut(Value)) {
        visit(value);
        if let Some(inst) = value.as_inst().filter(|_| depth > 0) {
            for &operand in traceable(editor, inst).iter().filter(|operand| !operand.is_const()) {
                operands(editor, operand, depth - 1, visit);
            }
        }
    }
    fn parts(editor: &Editor<'_>, value: Value, depth: u32, visit: &mut impl FnMut(Value)) {
        match logic(editor, value).filter(|_| depth > 0) {
            Some(Logic::Not(inner)) => parts(editor, inner, depth - 1, visit),
            Some(Logic::Both(_, a, b)) => [a, b].into_iter().for_each(|part| parts(editor, part, depth - 1, visit)),
            None => return operands(editor, value, OPERAND_DEPTH + 1, visit),
        }
        visit(value);
    }
    parts(editor, condition, LOGIC_DEPTH, &mut visit);
}

/// Whether `value` is computed from `subject` in at most `depth` traceable steps.
fn mentions(editor: &Editor<'_>, value: Value, subject: Value, depth: u32) -> bool {
    let deeper = |inst| traceable(editor, inst).iter().any(|&operand| mentions(editor, operand, subject, depth - 1));
    value == subject || depth > 0 && value.as_inst().is_some_and(deeper)
}

/// A fact about `subject`, with what follows from `condition` being `truth`.
pub(super) fn assuming(editor: &Editor<'_>, fact: &Fact, subject: Value, condition: Value, truth: bool) -> Fact {
    compared(editor, fact, subject, condition, truth).unwrap_or_else(|| {
        let mut fact = *fact;
        Learner { editor, subject }.given_logic(&mut fact, condition, truth, LOGIC_DEPTH);
        fact
    })
}

/// The same for the commonest condition by far, which compares the value itself.
#[inline(always)]
fn compared(editor: &Editor<'_>, fact: &Fact, subject: Value, condition: Value, truth: bool) -> Option<Fact> {
    let (Fact::Int(known), Some(inst)) = (fact, editor.defined_by(condition, Opcode::ICmp)) else { return None };
    let &[left, right] = editor.operands(inst) else { return None };
    require((left == subject || right == subject) && !known.is_empty())?;
    let relation = Relation::when(editor.op(inst).comparison()?, truth);
    let (relation, other) = if left == subject { (relation, right) } else { (relation.swapped(), left) };
    if other.is_const() {
        let Fact::Int(bound) = of_constant(editor, other, Aspect::Value) else { return None };
        return (!bound.is_empty()).then(|| Fact::Int(known.constrained(relation, &bound)));
    }
    require(!mentions(editor, other, subject, OPERAND_DEPTH))?;
    let is_order = relation != Relation::EQ && relation != Relation::NE;
    Some(Fact::Int(if is_order { known.constrained(relation, &Known::any(known.width())) } else { *known }))
}

struct Learner<'e, 'a> {
    editor: &'e Editor<'a>,
    subject: Value,
}

impl Learner<'_, '_> {
    fn given_logic(&self, fact: &mut Fact, condition: Value, truth: bool, depth: u32) {
        match logic(self.editor, condition).filter(|_| depth > 0 && condition != self.subject) {
            Some(Logic::Not(inner)) => self.given_logic(fact, inner, !truth, depth - 1),
            Some(Logic::Both(both, a, b)) if both == truth => {
                [a, b].into_iter().for_each(|part| self.given_logic(fact, part, truth, depth - 1));
            }
            Some(Logic::Both(_, a, b)) => {
                let mut first = *fact;
                self.given_logic(&mut first, a, truth, depth - 1);
                if first != *fact {
                    self.given_logic(fact, b, truth, depth - 1);
                    *fact = first.join(fact);
                }
            }
            None if let Some(narrowed) = compared(self.editor, fact, self.subject, condition, truth) => {
                *fact = narrowed
            }
            None => self.given_result(fact, condition, &Fact::Int(Known::exactly(1, truth.into())), OPERAND_DEPTH + 1),
        }
    }

    /// Adds what follows from `value` satisfying `result`.
    fn given_result(&self, fact: &mut Fact, value: Value, result: &Fact, depth: u32) {
        if value == self.subject {
            *fact = fact.meet(result);
            return;
        }
        let Some(inst) = value.as_inst().filter(|_| depth > 0) else { return };
        for (position, &operand) in traceable(self.editor, inst).iter().enumerate() {
            if !operand.is_const() && mentions(self.editor, operand, self.subject, depth - 1) {
                let before =
                    if operand == self.subject { &*fact } else { &Fact::any(self.editor, operand, Aspect::Value) };
                if let Some(after) = &self.undo(inst, position, before, result) {
                    self.given_result(fact, operand, after, depth - 1);
                }
            }
        }
    }

    /// What is known of an operand from its instruction's result, and from the other operand if that is a constant.
    fn undo(&self, inst: Inst, position: usize, operand: &Fact, result: &Fact) -> Option<Fact> {
        let editor = self.editor;
        let other = editor.arguments(inst).get(1 - position).copied();
        match (operand, result) {
            (Fact::Int(operand), Fact::Int(result)) if !operand.is_empty() && !result.is_empty() => {
                let other = match other.filter(|other| other.is_const()).map(|c| of_constant(editor, c, Aspect::Value))
                {
                    Some(Fact::Int(known)) if !known.is_empty() => known,
                    _ => Known::any(operand.width()),
                };
                undo_int(editor, inst, position, operand, &other, result).map(Fact::Int)
            }
            (Fact::Float(_), &Fact::Float(result)) => {
                let result = if editor.flags(inst).contains(Flags::NSZ) { result.with_either_zero() } else { result };
                Some(Fact::Float(match editor.opcode(inst) {
                    Opcode::FNeg => result.neg(),
                    Opcode::Call => result.with_sign(false).copy_sign(Classes::ANY),
                    _ => return None,
                }))
            }
            (Fact::Float(operand), Fact::Int(result)) => {
                undo_float_test(editor, inst, position, *operand, result).map(Fact::Float)
            }
            _ => None,
        }
    }
}

fn undo_int(
    editor: &Editor<'_>,
    inst: Inst,
    position: usize,
    operand: &Known,
    other: &Known,
    result: &Known,
) -> Option<Known> {
    let (op, any) = (editor.op(inst), Known::any(operand.width()));
    let at_least_one = |known: Known| if result.is_non_zero() { known.non_zero() } else { known };
    let amount = || other.constant().filter(|&amount| amount < any.width().into());
    Some(match op.opcode {
        Opcode::ICmp => {
            let relation = Relation::when(op.comparison()?, result.constant()? == 1);
            operand.constrained(if position == 0 { relation } else { relation.swapped() }, other)
        }
        Opcode::Add => result.sub(other, op.flags.into()),
        Opcode::Sub if position == 0 => result.add(other, op.flags.into()),
        Opcode::Sub => other.sub(result, op.flags.into()),
        Opcode::Xor => result.xor(other),
        Opcode::And => {
            let result = Some(result.meet(&any.and(other))).filter(|result| !result.is_empty())?;
            any.with_bits(result.zeros() & other.ones(), result.ones()).with_unsigned(result.umin(), u128::MAX)
        }
        Opcode::Or => any.with_bits(result.zeros(), result.ones() & other.zeros()).with_unsigned(0, result.umax()),
        Opcode::Shl => {
            at_least_one(amount().map_or(any, |by| any.with_bits(result.zeros() >> by, result.ones() >> by)))
        }
        Opcode::LShr | Opcode::AShr => {
            at_least_one(amount().map_or(any, |by| any.with_bits(result.zeros() << by, result.ones() << by)))
        }
        Opcode::Trunc if op.flags.contains(Flags::NUW) => result.zext(any.width()),
        Opcode::Trunc if op.flags.contains(Flags::NSW) => result.sext(any.width()),
        Opcode::Trunc => at_least_one(any.with_bits(result.zeros(), result.ones())),
        Opcode::ZExt => result.trunc(any.width(), NoWrap::UNSIGNED),
        Opcode::SExt => result.trunc(any.width(), NoWrap::SIGNED),
        Opcode::PtrToInt if result.width() == any.width() => *result,
        Opcode::Call if result.umax() <= 1 => at_least_one(any.with_single_bit()),
        Opcode::Call => at_least_one(any),
        _ => return None,
    })
}

/// The classes of a float that give this result of `fcmp`, `llvm.is.fpclass` or `bitcast`.
fn undo_float_test(
    editor: &Editor<'_>,
    inst: Inst,
    position: usize,
    operand: Classes,
    result: &Known,
) -> Option<Classes> {
    let (ctx, op, args) = (editor.ctx, editor.op(inst), editor.arguments(inst));
    let format = ctx.scalar_type(editor.ty(args[position])).float_format()?;
    if op.opcode == Opcode::BitCast {
        let has_sign = result.is_negative() || result.is_non_negative();
        return (has_sign && super::float::sign_is_top_bit(format, result.width()))
            .then(|| operand.with_sign(result.is_negative()));
    }
    let truth = result.constant().filter(|_| ctx.scalar_type(op.ty) == Type::I1)? == 1;
    let Some(predicate) = op.predicate() else {
        let tested = FpClass::from_bits_truncate(ctx.as_int(args[1])?.low_word() as u16);
        return Some(operand.without(if truth { !tested } else { tested }));
    };
    let predicate = if position == 0 { predicate } else { predicate.swapped() };
    let wanted = if truth { predicate } else { predicate.inverse() }.outcomes();
    let (other, flush) = (args[1 - position], ctx.denormal_mode(editor.function_attrs(), format).input);
    let is_plain = |bound: &truefold_ir::Float| flush == truefold_ir::DenormalKind::Ieee || !bound.is_denormal();
    if let Some(bound) = ctx.as_float(other).filter(is_plain) {
        return Some(operand.passing(wanted, bound, flush));
    }
    let outcomes = |class: Classes| match other == args[position] {
        true if class.never(FpClass::NAN) => Predicate::EQUAL,
        true => Predicate::UNORDERED,
        false => class.flushed(flush).outcomes(Classes::ANY),
    };
    Some(operand.filter(|class| outcomes(class) & wanted != 0))
}

impl From<Flags> for NoWrap {
    #[inline]
    fn from(flags: Flags) -> Self {
        Self { unsigned: flags.contains(Flags::NUW), signed: flags.contains(Flags::NSW) }
    }
}
