//! What one condition says about another.

use truefold_ir::pattern::{any, binary, compare, flagged, int, int_or_poison, unary};
use truefold_ir::{Comparison, Editor, Flags, Inst, Int, Opcode, Predicate, Value, require};

use super::Facts;
use super::cache::{Aspect, Fact, Point};
use super::condition::{Logic, assuming, logic};
use super::guards::condition_of;
use crate::{Classes, Known, Range, Relation};

/// How many `and`s, `or`s and `not`s are looked through, on both sides together.
const LOGIC_DEPTH: u32 = 6;

/// Two integers whose relation is wanted, and where.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub a: Value,
    pub b: Value,
    pub at: Inst,
}

/// An `icmp`, or a `trunc nuw` to a boolean, which is one with zero.
#[inline]
fn as_icmp(editor: &Editor<'_>, value: Value) -> Option<(Comparison, Value, Value)> {
    let truncated = || editor.matches(value, flagged(Flags::NUW, unary(Opcode::Trunc, any)));
    let compared = editor.matches(value, compare(any, any)).filter(|(how, ..)| how.predicate.is_int());
    compared.or_else(|| truncated().map(|x| (Predicate::Ne.into(), x, editor.ctx.zero(editor.ty(x)).into())))
}

impl Facts {
    /// The value that `other` has, unless it is poison, in each lane where `condition` is `truth`.
    /// Each `undef` that both depend on is taken to be one value.
    pub fn implies(&mut self, editor: &Editor<'_>, condition: Value, truth: bool, other: Value) -> Option<bool> {
        self.catch_up(editor);
        (editor.ty(condition) == editor.ty(other))
            .then(|| self.follows(editor, (condition, truth), other, LOGIC_DEPTH))?
    }

    /// The value that a boolean has at `at`, if dominating branches or assumptions settle it.
    pub fn truth_at(&mut self, editor: &Editor<'_>, condition: Value, at: Inst) -> Option<bool> {
        self.catch_up(editor);
        let compared = editor.matches(condition, compare(any, any)).map(|(_, left, _)| left);
        let guards = self.guards.holding(editor, compared.unwrap_or(condition), Point::query(at));
        guards
            .into_iter()
            .find_map(|(guard, truth)| self.implies(editor, condition_of(editor, guard), truth, condition))
    }

    /// The dominating branches' and assumptions' conditions that concern a value, each with its truth at `at`.
    pub fn conditions_on<'e>(
        &mut self,
        editor: &'e Editor<'_>,
        value: Value,
        at: Inst,
    ) -> impl Iterator<Item = (Value, bool)> + 'e {
        self.catch_up(editor);
        let guards = self.guards.holding(editor, value, Point::query(at));
        guards.into_iter().map(|(guard, truth)| (condition_of(editor, guard), truth))
    }

    /// How two integers or pointers can stand to each other in the lanes where `condition` is `truth`.
    pub fn relation_given(
        &mut self,
        editor: &Editor<'_>,
        condition: Value,
        truth: bool,
        [a, b]: [Value; 2],
        at: Inst,
    ) -> Relation {
        self.catch_up(editor);
        match a.is_const() {
            true => self.under(editor, condition, truth, Claim { a: b, b: a, at }).swapped(),
            false => self.under(editor, condition, truth, Claim { a, b, at }),
        }
    }

    fn follows(
        &mut self,
        editor: &Editor<'_>,
        (premise, truth): (Value, bool),
        other: Value,
        depth: u32,
    ) -> Option<bool> {
        if premise == other {
            return Some(truth);
        }
        let depth = depth.checked_sub(1)?;
        let from_parts = match logic(editor, premise) {
            Some(Logic::Not(inner)) => return self.follows(editor, (inner, !truth), other, depth),
            Some(Logic::Both(both, a, b)) if both == truth => {
                [a, b].into_iter().find_map(|part| self.follows(editor, (part, truth), other, depth))
            }
            _ => None,
        };
        from_parts.or_else(|| match logic(editor, other) {
            Some(Logic::Not(inner)) => self.follows(editor, (premise, truth), inner, depth).map(|holds| !holds),
            Some(Logic::Both(both, a, b)) => {
                match [a, b].map(|part| self.follows(editor, (premise, truth), part, depth)) {
                    parts if parts.contains(&Some(!both)) => Some(!both),
                    [Some(_), Some(_)] => Some(both),
                    _ => None,
                }
            }
            None => match as_icmp(editor, other) {
                Some((how, a, b)) => {
                    let relation = self.given_compare(editor, premise, truth, Claim { a, b, at: other.as_inst()? });
                    (relation & (Relation::when(how, true) | Relation::when(how, false))).decides(how.predicate.into())
                }
                None => float_follows(editor, premise, truth, other),
            },
        })
    }

    /// How two integers can stand where a condition is `truth`.
    pub(super) fn under(&mut self, editor: &Editor<'_>, condition: Value, truth: bool, claim: Claim) -> Relation {
        let (mut parts, mut relation) =
            (smallvec::SmallVec::<[_; 4]>::from_slice(&[(condition, truth)]), Relation::all());
        for _ in 0..4 * LOGIC_DEPTH {
            let Some((part, truth)) = parts.pop() else { break };
            match logic(editor, part) {
                Some(Logic::Not(inner)) => parts.push((inner, !truth)),
                Some(Logic::Both(both, a, b)) if both == truth => parts.extend([(a, truth), (b, truth)]),
                _ => relation &= self.given_compare(editor, part, truth, claim),
            }
        }
        relation
    }

    /// How two integers can stand where `premise`, if it is an `icmp`, is `truth`.
    fn given_compare(
        &mut self,
        editor: &Editor<'_>,
        premise: Value,
        truth: bool,
        Claim { a, b, at }: Claim,
    ) -> Relation {
        let Some((how, x, y)) = as_icmp(editor, premise).filter(|&(_, x, _)| editor.ty(x) == editor.ty(a)) else {
            return Relation::all();
        };
        let given = Relation::when(how, truth);
        if (x, y) == (a, b) || (y, x) == (a, b) {
            let stated = if x == a { given } else { given.swapped() };
            return stated & by_ranges(editor, given, (x, y), (a, b)).unwrap_or(Relation::all());
        }
        if let Some(relation) = by_ranges(editor, given, (x, y), (a, b)) {
            return relation;
        }
        // Only the shapes and the constants are used: the answer must hold wherever the premise does.
        let mut link = |from: Value, to: Value| match from.is_const() && to.is_const() {
            true => self.by_bounds(editor, from, to, at),
            false => self.by_shape(editor, from, to, at, 1),
        };
        let mut through = |x, given: Relation, y| match link(a, x) {
            first if first.is_all() => first,
            first => first.then(given).then(link(y, b)),
        };
        let mut relation = through(x, given, y) & through(y, given.swapped(), x);
        relation &= by_masks(editor, given, (x, y), (a, b)).unwrap_or(Relation::all());
        if let (Fact::Int(any), Some(Fact::Int(bound))) = (
            Fact::any(editor, a, Aspect::Value),
            b.is_const().then(|| super::stated::of_constant(editor, b, Aspect::Value)),
        ) && let Fact::Int(known) = assuming(editor, &Fact::Int(any), a, premise, truth)
            && !known.is_empty()
            && !bound.is_empty()
        {
            relation &= known.relation(&bound);
        }
        relation
    }
}

/// How `a` stands to the constant `b`, if `x` stands as `given` to the constant `y` and differs from `a` by a constant.
fn by_ranges(editor: &Editor<'_>, given: Relation, (x, y): (Value, Value), (a, b): (Value, Value)) -> Option<Relation> {
    let (limit, bound) = (editor.matches(y, int_or_poison)?, editor.matches(b, int_or_poison)?);
    let split = |value| match editor.matches(value, binary(Opcode::Add, any, int)) {
        Some((base, offset)) if x != a => (base, offset.clone()),
        _ => (value, Int::zero(limit.width())),
    };
    let ((base, from), (other_base, to)) = (split(x), split(a));
    if base != other_base {
        return None;
    }
    // With `samesign` the signed and the unsigned reading both hold.
    let readings = Predicate::INT.into_iter().map(Relation::from).filter(|reading| reading.contains(given));
    let narrow = |all: Range, reading| all.intersection(&Range::satisfying(reading, limit)).unwrap_or(all);
    let range = readings.fold(Range::Full, narrow).shifted(&(to - from));
    let orders = [Relation::EQ, Relation::ULT, Relation::UGT, Relation::SLT, Relation::SGT];
    let impossible = orders.into_iter().filter(|&order| !range.intersects(&Range::satisfying(order, bound)));
    Some(impossible.fold(Relation::all(), |all, order| all - order))
}

/// How `a` stands to the constant `b`, if `x` stands as `given` to the constant `y` and both are bits of one value.
fn by_masks(editor: &Editor<'_>, given: Relation, (x, y): (Value, Value), (a, b): (Value, Value)) -> Option<Relation> {
    let known = |constant| Known::of(editor.matches(constant, int)?);
    let (limit, bound) = (known(y)?, known(b)?);
    let any_bits = Known::any(limit.width());
    let split = |value| {
        let masked =
            editor.matches(value, binary(Opcode::And, any, any)).and_then(|(base, mask)| Some((base, known(mask)?)));
        masked.unwrap_or((value, Known::exactly(limit.width(), limit.mask())))
    };
    let ((base, tested), (other_base, asked)) = (split(x), split(a));
    require(base == other_base)?;
    let bits_under = |mask: &Known, seen: Known| any_bits.with_bits(seen.zeros() & mask.ones(), seen.ones());
    let seen = Some(any_bits.and(&tested).constrained(given, &limit)).filter(|seen| !seen.is_empty())?;
    let relation = bits_under(&tested, seen).with_unsigned(seen.umin(), u128::MAX).and(&asked).relation(&bound);
    let could_be_equal = bits_under(&asked, bound).and(&tested).relation(&limit).intersects(given);
    Some(if could_be_equal { relation } else { relation - Relation::EQ })
}

/// What a test of a float says about an `fcmp` of it.
fn float_follows(editor: &Editor<'_>, premise: Value, truth: bool, other: Value) -> Option<bool> {
    let (how, a, b) = editor.matches(other, compare(any, any))?;
    let mut outcomes = Predicate::FTrue.outcomes();
    if let Some((given, x, y)) = editor.matches(premise, compare(any, any)).filter(|(how, ..)| !how.predicate.is_int())
    {
        let given = if truth { given.predicate } else { given.predicate.inverse() };
        match editor.ctx.as_float(y).zip(editor.ctx.as_float(b)) {
            _ if (x, y) == (a, b) => outcomes = given.outcomes(),
            _ if (y, x) == (a, b) => outcomes = given.swapped().outcomes(),
            Some((limit, bound)) if x == a && limit.is_normal() && bound.is_normal() => {
                let side = if limit.compare(bound)?.is_lt() { Predicate::LESS } else { Predicate::GREATER };
                let beyond = given.outcomes() & (side ^ Predicate::FOne.outcomes()) != 0;
                outcomes =
                    given.outcomes() & Predicate::UNORDERED | if beyond { Predicate::FOrd.outcomes() } else { side };
            }
            _ => {}
        }
    }
    if let (Some(bound), Fact::Float(classes)) =
        (editor.ctx.as_float(b), assuming(editor, &Fact::Float(Classes::ANY), a, premise, truth))
        && !bound.is_denormal()
    {
        outcomes &= classes
            .flushed(editor.ctx.denormal_mode(editor.function_attrs(), bound.format()).input)
            .outcomes_with(bound);
    }
    let holds = how.predicate.outcomes();
    if outcomes & !holds == 0 { Some(true) } else { (outcomes & holds == 0).then_some(false) }
}
