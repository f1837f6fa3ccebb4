//! Putting in a value's place what it is known to equal there.

use smallvec::SmallVec;
use truefold_analysis::can_create_poison;
use truefold_analysis::memory::is_speculatable;
use truefold_ir::pattern::{any, binary, compare, int_where, unary};
use truefold_ir::{Flags, Inst, Int, Opcode, Predicate, Value};
use truefold_transform::require;

use super::through_select::{LANEWISE, LANEWISE_INTRINSICS};
use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// How deep into an expression a value is replaced.
const MAX_DEPTH: u32 = 3;

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // select (icmp eq %x, 0), %y, (or %x, %y)  =>  or %x, %y
        name: "arms_agree_when_equal",
        about: "A select on an equality is its other arm, if that gives the same where the equality holds.",
        llvm: &["simplifyWithOpReplaced"],
        on: On::Opcodes(&[Opcode::Select]),
        stage: Stage::Simplify,
        run: |cx, select| arms_agree(cx, select, false),
    },
    Procedure {
        // select (icmp eq i8 %x, 127), -128, (add nsw %x, 1)  =>  add %x, 1
        name: "arms_agree_without_flags",
        about: "A select on an equality is its other arm less its flags, if that gives the same where it holds.",
        llvm: &["foldSelectValueEquivalence"],
        on: On::Opcodes(&[Opcode::Select]),
        stage: Stage::Normalize,
        run: |cx, select| arms_agree(cx, select, true),
    },
    Procedure {
        // select (icmp eq %x, 3), (add %x, 1), %y  =>  select (icmp eq %x, 3), 4, %y
        name: "simplify_equal_arm",
        about: "The arm that is taken where a value equals another is simplified with that knowledge.",
        llvm: &["foldSelectValueEquivalence"],
        on: On::Opcodes(&[Opcode::Select]),
        stage: Stage::Combine,
        run: simplify_equal_arm,
    },
    Procedure {
        // and (xor (and %x, %y), %z), %x  =>  and (xor %y, %z), %x
        name: "logic_knows_operand",
        about: "In `x & f(x)` and `x | f(x)`, only the bits of `x` that do not decide reach the logic in `f`.",
        llvm: &["simplifyAndOrWithOpReplaced"],
        on: On::Opcodes(&[Opcode::And, Opcode::Or]),
        stage: Stage::Combine,
        run: logic_knows_operand,
    },
    Procedure {
        // and (icmp eq %x, 0), (icmp ult %y, %x)  =>  false
        name: "logic_with_equality",
        about: "Beside an equality, a condition is settled if it is constant where the equality holds.",
        llvm: &["simplifyAndOrWithICmpEq"],
        on: On::Opcodes(&[Opcode::And, Opcode::Or]),
        stage: Stage::Simplify,
        run: logic_with_equality,
    },
];

/// Pairs of a value and what may stand for it.
type Equalities = SmallVec<[(Value, Value); 2]>;

/// The ways to use a condition as equalities, and the truth value at which they hold.
#[inline]
fn equalities(cx: &Combiner<'_, '_>, condition: Value) -> Option<(bool, SmallVec<[Equalities; 3]>)> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let (how, a, b) = ed.matches(condition, compare(any, any))?;
    let has_one_spelling =
        |number| ctx.as_float(number).is_some_and(|x| !x.is_zero() && !x.is_nan() && !x.is_denormal());
    let holds_at = match how.predicate {
        Predicate::Eq => true,
        Predicate::Ne => false,
        Predicate::FUeq | Predicate::FOne
            if ed.flags(condition.as_inst()?).contains(Flags::NNAN) && has_one_spelling(b) =>
        {
            how.predicate == Predicate::FUeq
        }
        Predicate::FOeq | Predicate::FUne if has_one_spelling(b) => how.predicate == Predicate::FOeq,
        _ => return None,
    };
    // Equal addresses may belong to different objects.
    require(!ctx.scalar_type(ed.ty(a)).is_ptr() || ctx.is_zero(b))?;
    let is_usable = |value: Value| value.as_const().is_none_or(|constant| ctx.is_well_defined(constant));
    let ways = [(a, b), (b, a)].into_iter().filter(|&(old, new)| !old.is_const() && is_usable(new));
    let mut ways: SmallVec<[Equalities; 3]> = ways.map(|pair| [pair][..].into()).collect();
    let joined =
        |opcode, test: fn(&Int) -> bool| ed.matches(b, int_where(test)).and(ed.matches(a, binary(opcode, any, any)));
    if let Some((x, y)) =
        joined(Opcode::Or, Int::is_zero).or(joined(Opcode::And, Int::is_all_ones)).filter(|_| is_usable(b))
    {
        ways.push([(x, b), (y, b)].into_iter().filter(|(old, _)| !old.is_const()).collect());
    }
    Some((holds_at, ways))
}

/// One walk through an expression.
struct Substitution<'s> {
    pairs: &'s [(Value, Value)],
    at: Inst,
    /// If the result must be just the expression's value and no refinement: the instructions whose flags must go.
    exact: Option<SmallVec<[Inst; 4]>>,
}

impl Substitution<'_> {
    /// The existing value that an expression is with the replacements, if it has any.
    fn apply(&mut self, cx: &mut Combiner<'_, '_>, value: Value, depth: u32) -> Option<Value> {
        if let Some(&(_, new)) = self.pairs.iter().find(|&&(old, _)| old == value) {
            return Some(new);
        }
        let inst = value.as_inst().filter(|&inst| depth > 0 && is_lanewise(cx, inst))?;
        let mut operands = SmallVec::<[Value; 4]>::from_slice(cx.ed.operands(inst));
        for operand in &mut operands {
            *operand = self.apply(cx, *operand, depth - 1).unwrap_or(*operand);
        }
        let has_undef = |constant| cx.ctx.any_part(constant, |part| cx.ctx.is_undef(part));
        require(
            operands[..] != *cx.ed.operands(inst) && !operands.iter().filter_map(|it| it.as_const()).any(has_undef),
        )?;
        let op = *cx.ed.op(inst);
        let Some(flagged) = &mut self.exact else {
            return cx.simplify_operation(op, &operands, self.at).filter(|&simpler| simpler != value);
        };
        let (result, keeps_flags) = exactly(cx, inst, &operands, self.at)?;
        flagged.extend((!keeps_flags && can_create_poison(cx.ed, inst, true) && has_claims(cx, inst)).then_some(inst));
        Some(result)
    }
}

fn is_lanewise(cx: &Combiner<'_, '_>, inst: Inst) -> bool {
    match cx.ed.opcode(inst) {
        Opcode::Call => cx
            .ed
            .intrinsic_of(inst)
            .is_some_and(|id| LANEWISE_INTRINSICS.contains(&id) || id == truefold_ir::Intrinsic::FABS),
        Opcode::BitCast => !cx.ed.ty(inst).is_vector() && !cx.ed.ty(cx.ed.operand(inst, 0)).is_vector(),
        Opcode::Select | Opcode::FNeg | Opcode::GetElementPtr => true,
        opcode => LANEWISE.contains(&opcode),
    }
}

fn has_claims(cx: &Combiner<'_, '_>, inst: Inst) -> bool {
    cx.ed.flags(inst).intersects(Flags::POISONING)
        || cx.ed.op(inst).call().is_some_and(|call| !call.attrs.is_empty() || !cx.ed.attachments(inst).is_empty())
}

/// Just the value of an instruction on other operands, and whether that is so with its flags too.
fn exactly(cx: &mut Combiner<'_, '_>, inst: Inst, operands: &[Value], at: Inst) -> Option<(Value, bool)> {
    use Opcode::*;
    let (ctx, op) = (cx.ctx, *cx.ed.op(inst));
    if operands.iter().all(|operand| operand.is_const()) {
        let folded = cx.simplify_operation(op, operands, at)?;
        let is_sure =
            folded.as_const().is_some_and(|constant| ctx.is_well_defined(constant)) && !op.opcode.is_float_binary();
        let scalars = operands.iter().map(|&operand| ctx.as_int(operand).map(|int| int.clone().into()));
        let keeps_flags = scalars.collect::<Option<SmallVec<[_; 2]>>>().is_some_and(|scalars| {
            truefold_ir::eval::operation(&op, ctx.scalar_type(op.ty), truefold_ir::DenormalMode::IEEE, &scalars).is_ok()
        });
        return is_sure.then_some((folded, keeps_flags));
    }
    let is = |value, test: fn(&Int) -> bool| ctx.as_int(value).is_some_and(test);
    let identity: fn(&Int) -> bool = match op.opcode {
        Mul | UDiv | SDiv => |int| int.is_one() && int.width() > 1,
        And => Int::is_all_ones,
        _ => Int::is_zero,
    };
    let &[a, b] = operands else { return None };
    match op.opcode {
        URem | SRem => None,
        GetElementPtr if ctx.is_zero(b) && cx.ed.ty(a) == op.ty => Some((a, true)),
        _ if !op.opcode.is_int_binary() => None,
        _ if is(b, identity) => Some((a, true)),
        _ if is(a, identity) && op.opcode.is_commutative() => Some((b, true)),
        And | Or if a == b => Some((a, false)),
        // The condition is poison if what it compares is, so that cannot be poison here.
        Sub | Xor if a == b && is_compared(cx, a, at) => Some((ctx.zero(op.ty).into(), true)),
        Mul | And | Or => {
            let absorbs = if op.opcode == Or { Int::is_all_ones } else { Int::is_zero };
            let (absorber, other) = [(a, b), (b, a)].into_iter().find(|&(operand, _)| is(operand, absorbs))?;
            let is_safe = cx.facts.is_not_poison(cx.ed, other, at)
                || cx.facts.implies_poison(cx.ed, inst.into(), cx.ed.operand(at, 0));
            is_safe.then_some((absorber, false))
        }
        _ => None,
    }
}

fn is_compared(cx: &Combiner<'_, '_>, value: Value, select: Inst) -> bool {
    cx.ed.matches(cx.ed.operand(select, 0), compare(any, any)).is_some_and(|(_, a, b)| value == a || value == b)
}

fn arms_agree(cx: &mut Combiner<'_, '_>, select: Inst, may_drop_flags: bool) -> Option<Rewrite> {
    let &[condition, yes, no] = cx.ed.operands(select) else { return None };
    let (holds_at, ways) = equalities(cx, condition)?;
    let (equal, other) = if holds_at { (yes, no) } else { (no, yes) };
    other.as_inst().map(drop).or(require(!other.is_const() || equal.as_inst().is_some()))?;
    let flagged = ways.iter().find_map(|pairs| {
        let mut exact = Substitution { pairs, at: select, exact: Some(SmallVec::new()) };
        let there = exact.apply(cx, other, MAX_DEPTH).unwrap_or(other);
        let is_same = there == equal
            || Substitution { pairs, at: select, exact: None }.apply(cx, equal, MAX_DEPTH) == Some(there);
        exact.exact.filter(|flagged| is_same && (may_drop_flags || flagged.is_empty()))
    })?;
    flagged.into_iter().for_each(|inst| cx.ed.drop_promises(inst));
    Some(other.into())
}

fn simplify_equal_arm(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let condition = cx.ed.operand(select, 0);
    if let Some(bit) =
        cx.ed.matches(condition, unary(Opcode::Trunc, any)).filter(|&bit| cx.ed.ty(bit) == cx.ed.ty(select))
    {
        let is_exact = condition.as_inst().is_some_and(|cast| cx.ed.flags(cast).contains(Flags::NUW));
        let position = (1..3).find(|&position| is_exact && cx.ed.operand(select, position) == bit)?;
        cx.ed.set_operand(select, position, cx.ctx.small_int(cx.ed.ty(bit), i64::from(position == 1)));
        return Some(Rewrite::Done);
    }
    let (holds_at, ways) = equalities(cx, condition)?;
    let position = if holds_at { 1 } else { 2 };
    let arm = cx.ed.operand(select, position);
    require(!arm.is_const())?;
    ways.iter().find_map(|pairs| {
        let &[(old, new)] = &pairs[..] else { return None };
        require(arm != old || new.is_const())?;
        let simpler = Substitution { pairs, at: select, exact: None }.apply(cx, arm, MAX_DEPTH);
        if let Some(simpler) = simpler
            .filter(|simpler| (simpler.is_const() || new.is_const()) && cx.facts.is_not_undef(cx.ed, new, select))
        {
            cx.ed.set_operand(select, position, simpler);
            return Some(Rewrite::Done);
        }
        (new.is_const() && !cx.ed.ty(old).is_ptr() && replace_within(cx, arm, old, new, 2)).then_some(Rewrite::Done)
    })
}

/// Replaces a value by a constant in instructions that only one arm needs, and that are safe on any operands.
fn replace_within(cx: &mut Combiner<'_, '_>, value: Value, old: Value, new: Value, depth: u32) -> bool {
    let is_private = |&inst: &Inst| cx.ed.has_one_use(inst) && is_lanewise(cx, inst) && is_speculatable(cx.ed, inst);
    let Some(inst) = value.as_inst().filter(|_| depth > 0).filter(is_private) else { return false };
    let may_trap = cx.ed.opcode(inst).is_int_division()
        || cx.ed.op(inst).call().is_some_and(|call| call.attrs != Default::default());
    !may_trap
        && (0..cx.ed.operands(inst).len()).fold(false, |changed, position| match cx.ed.operand(inst, position) {
            operand if operand == old => {
                cx.ed.set_operand(inst, position, new);
                true
            }
            operand => replace_within(cx, operand, old, new, depth - 1) || changed,
        })
}

fn logic_with_equality(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (&[a, b], is_and) = (cx.ed.operands(inst), cx.ed.opcode(inst) == Opcode::And) else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(test, other)| {
        let (holds_at, ways) = equalities(cx, test)?;
        // Only where the test does not decide can the other condition be refined at will.
        require(holds_at == is_and)?;
        let there =
            ways.iter().find_map(|pairs| Substitution { pairs, at: inst, exact: None }.apply(cx, other, MAX_DEPTH))?;
        Some(if cx.ctx.as_int(there)?.is_zero() == is_and { there } else { test }.into())
    })
}

fn logic_knows_operand(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let op = *cx.ed.op(inst);
    (0..2).find_map(|position| {
        let (logic, known) = (cx.ed.operand(inst, position), cx.ed.operand(inst, 1 - position));
        require(!known.is_const() && logic != known && reaches(cx, logic, known, MAX_DEPTH))?;
        let passing = cx.ctx.small_int(op.ty, if op.opcode == Opcode::And { -1 } else { 0 }).into();
        let simpler = rebuild(cx, logic, (known, passing), false, inst, MAX_DEPTH)?;
        Some(cx.ed.before(inst).binary(op.opcode, Flags::NONE, simpler, known).into())
    })
}

fn reaches(cx: &Combiner<'_, '_>, from: Value, value: Value, depth: u32) -> bool {
    let is_logic = |&inst: &Inst| depth > 0 && cx.ed.opcode(inst).is_bitwise();
    from == value
        || from
            .as_inst()
            .filter(is_logic)
            .is_some_and(|inst| cx.ed.operands(inst).iter().any(|&operand| reaches(cx, operand, value, depth - 1)))
}

/// Bitwise logic with one value replaced. What has other users may only simplify.
fn rebuild(
    cx: &mut Combiner<'_, '_>,
    value: Value,
    (old, new): (Value, Value),
    is_shared: bool,
    at: Inst,
    depth: u32,
) -> Option<Value> {
    if value == old {
        return Some(new);
    }
    let inst = value.as_inst().filter(|&inst| depth > 0 && cx.ed.opcode(inst).is_bitwise())?;
    let (opcode, is_shared) = (cx.ed.opcode(inst), is_shared || !cx.ed.has_one_use(inst));
    let [a, b] = [0, 1].map(|position| cx.ed.operand(inst, position));
    let [left, right] = [a, b].map(|operand| rebuild(cx, operand, (old, new), is_shared, at, depth - 1));
    left.or(right)?;
    let (left, right) = (left.unwrap_or(a), right.unwrap_or(b));
    cx.simplify_binary(opcode, left, right, at)
        .or_else(|| (!is_shared).then(|| cx.ed.before(at).binary(opcode, Flags::NONE, left, right)))
}
