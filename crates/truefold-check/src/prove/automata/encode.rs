//! A form as a claim about words of any width. It says what `prove::encode` says at one width, or more.

use rustc_hash::FxHashMap;
use truefold_ir::{Flags, Opcode, Predicate};
use truefold_rules::{Form, Id, Kind, LaneType, Literal, OperatorKind, Special, WidthRelation, Word as Vocabulary};

use super::machine::{Bit, Clock, Machine};
use super::operators::{Operation, Spelling};
use super::unknown::Unknowns;
use super::word::Word;
use crate::prove::undef::{is_literal, repeated};

/// A width above this that a rule fixes or needs is taken for any width above it.
const MAX_COUNTED: u32 = 16;
/// The most ways in which the pattern's uses of `undef` are chosen.
const MAX_PICKS: usize = 16;

/// A value. If its type is `i1` whatever the widths, its bit is a statement about whole words, and otherwise a word's.
#[derive(Clone, Copy)]
pub(super) struct Lane<'m> {
    pub bit: Bit<'m>,
    pub poison: Bit<'m>,
    /// The second field of a pair.
    overflow: Bit<'m>,
}

/// Who uses a value, which decides what it sees of one that is `undef`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum User {
    /// Each use sees a number of its own.
    Result,
    /// Each use picks one of those. These are the picks that are left, as the digits of a number.
    Pattern(usize),
    /// A fact holds for each of them, and this is for the one with this number.
    Fact(usize),
}

pub(super) struct Encoder<'m, 'f> {
    pub machine: &'m Machine,
    pub form: &'f Form,
    pub unknowns: Unknowns<'m>,
    pub user: User,
    /// For each value, the numbers that its uses see.
    pub seen: FxHashMap<Id, Vec<Lane<'m>>>,
    /// The facts that have been answered, but not yet held to their word.
    pub facts: Vec<Id>,
    clocks: Vec<Option<Clock<'m>>>,
    /// The nodes that all users see alike.
    settled: FxHashMap<Id, Lane<'m>>,
    guesses: FxHashMap<(&'static str, Id, u16), Bit<'m>>,
    observed: Vec<bool>,
    /// How many ways to pick the current pass over the pattern has had.
    picks: usize,
    undefined: Bit<'m>,
}

/// That the result refines the pattern wherever the rule applies. `None` if the form is out of reach.
pub(super) fn claim<'m>(machine: &'m Machine, form: &Form) -> Option<Bit<'m>> {
    let (unknowns, seen, facts, settled, guesses) = Default::default();
    let (clocks, observed, undefined) = (vec![None; form.types.len()], form.observed(), machine.bool(false));
    let user = User::Result;
    let mut this =
        Encoder { machine, form, unknowns, user, seen, facts, clocks, settled, guesses, observed, picks: 1, undefined };
    for &(first, relation, second) in &form.relations {
        let (a, b) = (this.clock(first), this.clock(second));
        machine.always(match relation {
            WidthRelation::Narrower => (b.is_over | b.is_last).implies(a.is_over),
            WidthRelation::NoWider => (b.is_over | b.is_last).implies(a.is_over | a.is_last),
            WidthRelation::AsWide => a.is_over.iff(b.is_over) & a.is_last.iff(b.is_last),
        });
    }
    for &condition in &form.conditions {
        machine.assume(this.is_true(condition)?);
    }
    let after = this.lane(form.result)?;
    let (is_defined, mut claim, mut pick) = (!this.undefined, machine.bool(false), 0);
    while pick < this.picks.min(MAX_PICKS) {
        (this.user, this.picks, this.undefined) = (User::Pattern(pick), 1, machine.bool(false));
        let before = this.lane(0)?;
        let is_same = this.equals(0, before, after);
        claim = claim | this.undefined | is_defined & (before.poison | !after.poison & is_same);
        pick += 1;
    }
    this.hold_to_facts()?;
    this.unknowns.relate();
    Some(claim)
}

impl<'m> Encoder<'m, '_> {
    fn clock(&mut self, ty: u8) -> Clock<'m> {
        let (machine, var) = (self.machine, self.form.types[usize::from(ty)]);
        *self.clocks[usize::from(ty)].get_or_insert_with(|| {
            let clock = machine.clock();
            let fixed = var.fixed.and_then(|fixed| fixed.ty().int_width());
            let least = fixed.unwrap_or(var.min_width).min(MAX_COUNTED);
            let may_end = clock.ones_from(least - 1).bit;
            let must_end = fixed.is_some_and(|width| width <= MAX_COUNTED);
            machine.always(
                clock.is_over | if must_end { clock.is_last.iff(may_end) } else { clock.is_last.implies(may_end) },
            );
            clock
        })
    }

    pub fn clock_of(&mut self, id: Id) -> Clock<'m> {
        self.clock(self.form.node(id).ty)
    }

    pub fn is_boolean(&self, id: Id) -> bool {
        self.form.types[usize::from(self.form.node(id).ty)].fixed == Some(LaneType::Int(1))
    }

    /// A lane of a node as a word.
    pub fn word(&mut self, id: Id, lane: Lane<'m>) -> Word<'m> {
        let bit = if self.is_boolean(id) { self.machine.prophecy(lane.bit) } else { lane.bit };
        self.clock_of(id).word(bit)
    }

    /// A word as the lane of a node.
    pub fn lane_of(&self, id: Id, word: Word<'m>) -> Lane<'m> {
        self.plain(if self.is_boolean(id) { word.sign() } else { word.bit })
    }

    pub fn plain(&self, bit: Bit<'m>) -> Lane<'m> {
        Lane { bit, poison: self.machine.bool(false), overflow: self.machine.bool(false) }
    }

    /// Any number of a node's type.
    pub fn any(&self, id: Id) -> Lane<'m> {
        self.plain(if self.is_boolean(id) { self.machine.guess() } else { self.machine.input() })
    }

    pub fn equals(&mut self, id: Id, a: Lane<'m>, b: Lane<'m>) -> Bit<'m> {
        if self.is_boolean(id) { a.bit.iff(b.bit) } else { self.word(id, a).equals(self.word(id, b)) }
    }

    fn guess(&mut self, what: &'static str, id: Id, flag: Flags) -> Bit<'m> {
        *self.guesses.entry((what, id, flag.bits())).or_insert_with(|| self.machine.guess())
    }

    pub fn is_vector(&mut self) -> Bit<'m> {
        let is_asked = self.form.nodes.iter().any(|node| node.kind == Kind::Word(Vocabulary::IsScalar));
        if is_asked { self.guess("vector", 0, Flags::NONE) } else { self.machine.bool(true) }
    }

    /// Whether a matched node is a poison lane of a constant, or a call whose attributes make it poison.
    pub fn hidden_poison(&mut self, id: Id) -> Bit<'m> {
        let is_possible = match self.form.node(id).kind {
            _ if !self.observed[usize::from(id)] => return self.machine.bool(false),
            Kind::Equal if !is_literal(self.form, id) => self.is_vector(),
            Kind::Match { op, .. } => self.machine.bool(matches!(op.kind(), OperatorKind::Intrinsic(_))),
            _ => self.machine.bool(false),
        };
        is_possible & self.guess("hidden", id, Flags::NONE)
    }

    fn is_true(&mut self, id: Id) -> Option<Bit<'m>> {
        self.constant(id).map(|lane| lane.bit & !lane.poison)
    }

    /// A node as the rule computes with it: a constant that the pattern spells out has no poison lane.
    pub fn constant(&mut self, id: Id) -> Option<Lane<'m>> {
        let node = self.form.node(id);
        if node.kind == Kind::Equal { self.constant(node.args[0]) } else { self.lane(id) }
    }

    /// One use of a node.
    fn lane(&mut self, id: Id) -> Option<Lane<'m>> {
        self.machine.step()?;
        if let Some(&lane) = self.settled.get(&id) {
            return Some(lane);
        }
        let node = self.form.node(id);
        let is_frozen = node.operator().is_some_and(|op| op.kind() == OperatorKind::Opcode(Opcode::Freeze));
        let lane = self.compute(id)?;
        if node.is_constant || is_frozen || node.kind == Kind::Word(Vocabulary::Pinned) {
            self.settled.insert(id, lane);
        }
        Some(lane)
    }

    fn compute(&mut self, id: Id) -> Option<Lane<'m>> {
        let (machine, node) = (self.machine, self.form.node(id));
        Some(match &node.kind {
            Kind::Value => self.value(id),
            Kind::Constant { absorbs: true } => self.any(id),
            Kind::Constant { .. } => Lane { poison: machine.guess() & self.is_vector(), ..self.any(id) },
            Kind::Equal => {
                let expected = self.constant(node.args[0])?;
                machine.assume(!expected.poison);
                Lane { poison: self.hidden_poison(id), ..expected }
            }
            Kind::Special(Special::Undef) if self.user == User::Result => self.any(id),
            Kind::Special(special) => {
                Lane { poison: machine.bool(*special == Special::Poison), ..self.plain(machine.bool(false)) }
            }
            Kind::Literal(literal) if self.is_boolean(id) => self.plain(machine.bool(literal.int(1).is_one())),
            Kind::Literal(literal) => {
                let clock = self.clock_of(id);
                self.plain(match *literal {
                    Literal::Int(value) => clock.number(value).bit,
                    Literal::SignedMin => clock.is_last,
                    Literal::SignedMax => !clock.is_last,
                    Literal::Float(_) => return None,
                })
            }
            &Kind::HasFlags(bits) => {
                let flags = Flags::from_bits_retain(bits).iter();
                let all = flags.fold(machine.bool(true), |all, flag| all & self.all_have(&node.args, flag));
                self.plain(all)
            }
            Kind::Word(Vocabulary::Pinned) => self.operand(node.args[0])?,
            &Kind::Word(word) => self.answer(word, id)?,
            Kind::Match { .. } => {
                // Its undefined behaviour is the pattern's, even if the result uses it.
                let earlier = self.undefined;
                let lane = self.operation(id, true)?;
                if !matches!(self.user, User::Pattern(_)) {
                    self.undefined = earlier;
                }
                Lane { poison: lane.poison | self.hidden_poison(id), ..lane }
            }
            Kind::Apply { .. } if node.is_constant => self.computed(id, true)?,
            Kind::Apply { .. } => self.operation(id, true)?,
        })
    }

    fn value(&mut self, id: Id) -> Lane<'m> {
        let count = self.seen.get(&id).map_or(0, Vec::len);
        let asks = |&condition: &Id| {
            self.form.node(condition).kind == Kind::Word(Vocabulary::NotUndef) && self.form.node(condition).args == [id]
        };
        let varies = || repeated(self.form).any(|other| other == id) && !self.form.conditions.iter().any(asks);
        let index = match self.user {
            _ if count == 0 => 0,
            User::Result if varies() => count,
            User::Result => 0,
            User::Pattern(picks) => {
                (self.user, self.picks) = (User::Pattern(picks / count), self.picks.saturating_mul(count));
                picks % count
            }
            User::Fact(index) => index % count,
        };
        if index == count {
            let poison = if is_literal(self.form, id) { self.machine.bool(false) } else { self.machine.guess() };
            let lane = Lane { poison, ..self.any(id) };
            self.seen.entry(id).or_default().push(lane);
        }
        self.seen[&id][index]
    }

    fn all_have(&mut self, ids: &[Id], flag: Flags) -> Bit<'m> {
        let mut all = self.machine.bool(true);
        for &id in ids {
            let found = self.matched_flags(id).into_iter().find(|&(given, _)| given == flag);
            all = all & found.map_or(self.machine.bool(false), |(_, has)| has);
        }
        all
    }

    /// The flags that a matched instruction must have, and those that it may have and that matter.
    fn matched_flags(&mut self, id: Id) -> Vec<(Flags, Bit<'m>)> {
        let Kind::Match { op, flags, .. } = self.form.node(id).kind else { return Vec::new() };
        let (given, read) = (Flags::from_bits_retain(flags), self.form.flags_read(id));
        let matter = read | (Flags::all() - Flags::FAST).when(self.observed[usize::from(id)]);
        let mut has = |flag| if given.contains(flag) { self.machine.bool(true) } else { self.guess("flag", id, flag) };
        (given | op.allowed_flags() & matter).iter().map(|flag| (flag, has(flag))).collect()
    }

    fn flags(&mut self, id: Id) -> Option<Vec<(Flags, Bit<'m>)>> {
        let Kind::Apply { flags, .. } = &self.form.node(id).kind else { return Some(self.matched_flags(id)) };
        let mut all = Vec::new();
        for term in flags {
            let wanted = term.when.map_or(Some(self.machine.bool(true)), |condition| self.is_true(condition))?;
            all.extend(
                Flags::from_bits_retain(term.mask).iter().map(|flag| (flag, wanted & self.all_have(&term.from, flag))),
            );
        }
        Some(all)
    }

    /// An operation that the combiner computes or asks about but does not build. What would be undefined is poison.
    pub fn computed(&mut self, id: Id, with_flags: bool) -> Option<Lane<'m>> {
        if !matches!(self.form.node(id).kind, Kind::Apply { .. }) {
            return self.constant(id);
        }
        let earlier = std::mem::replace(&mut self.undefined, self.machine.bool(false));
        let lane = self.operation(id, with_flags)?;
        Some(Lane { poison: lane.poison | std::mem::replace(&mut self.undefined, earlier), ..lane })
    }

    fn operand(&mut self, id: Id) -> Option<Lane<'m>> {
        if self.form.node(id).is_constant { self.constant(id) } else { self.lane(id) }
    }

    fn operation(&mut self, id: Id, with_flags: bool) -> Option<Lane<'m>> {
        let (form, machine, node) = (self.form, self.machine, self.form.node(id));
        let op = node.operator()?;
        if let Some(truth) = op.predicate().and_then(|predicate| self.compare_widths(predicate, id)) {
            return Some(self.plain(truth));
        }
        let second = node.args.get(1).map_or(Spelling::Other, |&arg| self.spelling(arg));
        let shifts = matches!(op.kind(), OperatorKind::Opcode(Opcode::Shl | Opcode::LShr | Opcode::AShr));
        let mut args = Vec::new();
        for (position, &arg) in node.args.iter().enumerate() {
            args.push(match (position, second) {
                // The number itself would only be one more unknown.
                (1, Spelling::WidthLessOne) if shifts => {
                    let poison = if form.is_matched(id) { self.hidden_poison(arg) } else { machine.bool(false) };
                    Lane { poison, ..self.plain(machine.bool(false)) }
                }
                _ if form.is_matched(id) => self.lane(arg)?,
                _ => self.operand(arg)?,
            });
        }
        let flags = if with_flags { self.flags(id)? } else { Vec::new() };
        let (a, b) = (args[0], args[1.min(args.len() - 1)]);
        let pick = |condition: Bit<'m>, is_boolean| if is_boolean { condition } else { machine.prophecy(condition) };
        let lane = match op.kind() {
            OperatorKind::Opcode(Opcode::Select) => {
                let bit = pick(a.bit, self.is_boolean(id)).ite(b.bit, args[2].bit);
                return Some(Lane { poison: a.poison | a.bit.ite(b.poison, args[2].poison), ..self.plain(bit) });
            }
            OperatorKind::Opcode(Opcode::Freeze) => {
                return Some(self.plain(pick(a.poison, self.is_boolean(id)).ite(self.any(id).bit, a.bit)));
            }
            OperatorKind::Field(field) => self.plain(if field == 0 { a.bit } else { a.overflow }),
            OperatorKind::Opcode(Opcode::And) => self.plain(a.bit & b.bit),
            OperatorKind::Opcode(Opcode::Xor) => self.plain(a.bit ^ b.bit),
            OperatorKind::Opcode(Opcode::Or) if self.is_boolean(id) => {
                let is_disjoint = flags.iter().fold(machine.bool(false), |any, &(_, has)| any | has);
                Lane { poison: is_disjoint & a.bit & b.bit, ..self.plain(a.bit | b.bit) }
            }
            OperatorKind::Opcode(opcode @ (Opcode::ZExt | Opcode::SExt))
                if self.is_boolean(node.args[0]) && !self.is_boolean(id) =>
            {
                let clock = self.clock_of(id);
                let is_nneg = flags.iter().fold(machine.bool(false), |any, &(_, has)| any | has);
                let poison = if is_nneg.is(false) { is_nneg } else { is_nneg & a.bit & clock.has_bits(2) };
                let word = clock.number(if opcode == Opcode::ZExt { 1 } else { -1 }).or_else(a.bit, clock.number(0));
                Lane { poison, ..self.plain(word.bit) }
            }
            kind => {
                let mut words = Vec::new();
                for (position, (&arg, &lane)) in node.args.iter().zip(&args).enumerate() {
                    words.push(if op.takes_literal(position) {
                        self.clock_of(id).word(lane.bit)
                    } else {
                        self.word(arg, lane)
                    });
                }
                let operation = Operation { op, args: &words, second, flags: &flags };
                if let OperatorKind::Compare(predicate) = kind {
                    let [truth, poison] = operation.compare(predicate);
                    Lane { poison, ..self.plain(truth) }
                } else {
                    let outcome = operation.apply(self.clock_of(id), &mut self.unknowns)?;
                    if op.may_trap() {
                        let is_signed = matches!(kind, OperatorKind::Opcode(Opcode::SDiv | Opcode::SRem));
                        let may_overflow =
                            if is_signed { a.poison & (!words[1]).is_zero() } else { machine.bool(false) };
                        self.undefined = self.undefined | outcome.undefined | b.poison | may_overflow;
                    }
                    Lane { poison: outcome.poison, overflow: outcome.overflow, ..self.lane_of(id, outcome.word) }
                }
            }
        };
        Some(Lane { poison: args.iter().fold(lane.poison, |any, arg| any | arg.poison), ..lane })
    }

    fn spelling(&self, id: Id) -> Spelling {
        let node = self.form.node(id);
        let is_own_width = |arg: Id| self.width_of(arg).is_some_and(|of| self.form.node(of).ty == node.ty);
        match &node.kind {
            Kind::Equal => self.spelling(node.args[0]),
            &Kind::Literal(Literal::Int(value)) => Spelling::Literal(value),
            Kind::Apply { op, flags } if op.kind() == OperatorKind::Opcode(Opcode::Sub) && flags.is_empty() => {
                let is_one = matches!(self.spelling(node.args[1]), Spelling::Literal(1));
                if is_own_width(node.args[0]) && is_one { Spelling::WidthLessOne } else { Spelling::Other }
            }
            _ => Spelling::Other,
        }
    }

    /// The node whose width a node is.
    fn width_of(&self, id: Id) -> Option<Id> {
        let node = self.form.node(id);
        (node.kind == Kind::Word(Vocabulary::Width)).then(|| node.args[0])
    }

    /// A compare of a width with another or with a small number, as `i32`, which holds every width.
    fn compare_widths(&mut self, predicate: Predicate, id: Id) -> Option<Bit<'m>> {
        let node = self.form.node(id);
        let is_plain = matches!(&node.kind, Kind::Apply { flags, .. } if flags.is_empty());
        let is_wide = self.form.types[usize::from(self.form.node(node.args[0]).ty)].fixed == Some(LaneType::Int(32));
        let clock = self.clock_of(self.width_of(node.args[0]).filter(|_| is_plain && is_wide)?);
        let [less, greater] = match (self.width_of(node.args[1]), self.spelling(node.args[1])) {
            (Some(other), _) => [self.clock_of(other).is_wider_than(clock), clock.is_wider_than(self.clock_of(other))],
            (_, Spelling::Literal(count @ 1..=64)) => [!clock.has_bits(count as u32), clock.has_bits(count as u32 + 1)],
            _ => return None,
        };
        let [if_less, if_equal, if_greater] = [Predicate::LESS, Predicate::EQUAL, Predicate::GREATER]
            .map(|way| self.machine.bool(predicate.outcomes() & way != 0));
        Some(less.ite(if_less, greater.ite(if_greater, if_equal)))
    }
}

impl<'m> Lane<'m> {
    pub fn poisoned_if(self, condition: Bit<'m>) -> Self {
        Self { poison: self.poison | condition, ..self }
    }
}
