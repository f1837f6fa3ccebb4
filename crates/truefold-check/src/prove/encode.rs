//! One form at one choice of types, as a claim about one lane.

use truefold_ir::{Flags, Int};
use truefold_rules::{FlagTerm, Form, Id, Kind, OperatorKind, Sort, Special, Word};

use super::operators::{OpenFlags, apply, pointer};
use super::undef::{Scenario, is_literal};
use crate::meaning::{Lane, Meaning};
use crate::term::{Shape, Side, Term, Terms};

/// A form with a term for each of its nodes.
pub(super) struct Encoding<'t, 'f> {
    pub terms: &'t Terms,
    pub form: &'f Form,
    pub sorts: &'f [Sort],
    pub scenario: Scenario,
    /// Each node's value, once it has been needed.
    pub lanes: Vec<Option<Lane<'t>>>,
    /// Each node's flags.
    pub flags: Vec<OpenFlags<'t>>,
    /// Whether the conditions hold.
    pub applies: Term<'t>,
    /// That the result refines the pattern wherever the rule applies.
    pub claim: Term<'t>,
    pub source: Meaning<'t>,
    pub target: Meaning<'t>,
    /// The matched nodes that the result keeps or a fact speaks of. Whatever makes them poison matters.
    observed: Vec<bool>,
    /// The matched instructions whose value may be seen from outside the pattern once the rule has been applied.
    outliving: Vec<bool>,
}

impl<'t, 'f> Encoding<'t, 'f> {
    /// `None` if an operator has no meaning at these types.
    pub fn new(terms: &'t Terms, form: &'f Form, sorts: &'f [Sort], scenario: Scenario) -> Option<Self> {
        let [source, target] = [Side::Source, Side::Target].map(|side| Meaning::new(terms, side));
        let (lanes, flags) = (vec![None; form.nodes.len()], vec![OpenFlags::default(); form.nodes.len()]);
        let (applies, claim, observed) = (terms.bool(true), terms.bool(true), form.observed());
        let outliving = form.outliving();
        let mut this =
            Self { terms, form, sorts, scenario, lanes, flags, applies, claim, source, target, observed, outliving };
        (0..form.matched as Id).for_each(|id| this.flags[usize::from(id)] = this.matched_flags(id));
        let is_lax = |id: Id| this.flags[usize::from(id)].has(terms, Flags::NSZ);
        let overlooked = (1..form.matched as Id).filter(|&id| form.overlooks_nsz(id));
        this.applies = !terms.any(overlooked.map(is_lax)) | is_lax(0);
        let before = this.lane(0)?;
        for &condition in &form.conditions {
            let holds = this.is_true(condition)?;
            this.applies = this.applies & holds;
        }
        let after = this.operand(form.result, Side::Target)?;
        let same_object = match (before.kind, after.kind) {
            (crate::meaning::Kind::Pointer(old), crate::meaning::Kind::Pointer(new)) => before.poison | old.eq(new),
            _ => terms.bool(true),
        };
        let refines = !this.target.undefined & before.is_refined_by(after) & same_object;
        this.claim = !this.applies | this.source.undefined | refines;
        Some(this)
    }

    pub fn sort(&self, id: Id) -> Sort {
        self.sorts[usize::from(self.form.node(id).ty)]
    }

    /// A truth value that nothing constrains.
    pub fn unknown(&self, what: &str, id: Id) -> Term<'t> {
        self.terms.input((what, id), Shape::Int, 1, &[])
    }

    /// Whether the rule is applied to vectors, whose constants may have poison lanes.
    pub fn is_vector(&self) -> Term<'t> {
        let asked = self.form.nodes.iter().any(|node| node.kind == Kind::Word(Word::IsScalar));
        if asked { self.unknown("vector", 0) } else { self.terms.bool(true) }
    }

    fn is_true(&mut self, id: Id) -> Option<Term<'t>> {
        self.constant(id).map(|lane| lane.bits & !lane.poison)
    }

    /// The flags that a matched instruction must have, and those that it may have and that matter.
    fn matched_flags(&self, id: Id) -> OpenFlags<'t> {
        let Kind::Match { op, flags, .. } = self.form.node(id).kind else { return OpenFlags::default() };
        // Where an instruction stays, an `nsz` that the rule does not mention is no liberty of the pattern's.
        let stays = if id == 0 {
            (1..self.form.matched as Id).any(|id| self.form.overlooks_nsz(id))
        } else {
            self.outliving[usize::from(id)]
        };
        let read = self.form.flags_read(id) | Flags::NSZ.when(stays);
        let (given, matter) =
            (Flags::from_bits_retain(flags), if self.observed[usize::from(id)] { Flags::all() } else { read });
        let is_number = matches!(self.sort(id), Sort::Float(_)) || op.predicate().is_some();
        let optional = (op.allowed_flags() & matter) - given - Flags::FAST.when(!is_number);
        let name = |flag: Flags| self.terms.input(("flag", id, flag.bits()), Shape::Int, 1, &[]);
        let sure = given.iter().map(|flag| (flag, self.terms.bool(true)));
        OpenFlags(sure.chain(optional.iter().map(|flag| (flag, name(flag)))).collect())
    }

    fn stated_flags(&mut self, stated: &[FlagTerm]) -> Option<OpenFlags<'t>> {
        let mut flags = OpenFlags::default();
        for term in stated {
            let wanted = term.when.map_or(Some(self.terms.bool(true)), |condition| self.is_true(condition))?;
            for flag in Flags::from_bits_retain(term.mask).iter() {
                flags.0.push((flag, wanted & self.all_have(&term.from, flag)));
            }
        }
        flags.0.retain(|(_, present)| !present.is_false());
        Some(flags)
    }

    fn all_have(&self, ids: &[Id], wanted: Flags) -> Term<'t> {
        let has = |&id: &Id| wanted.iter().map(move |flag| self.flags[usize::from(id)].has(self.terms, flag));
        self.terms.all(ids.iter().flat_map(has))
    }

    fn meaning(&mut self, side: Side) -> &mut Meaning<'t> {
        if side == Side::Source { &mut self.source } else { &mut self.target }
    }

    /// A node as one use on one side sees it.
    fn operand(&mut self, id: Id, side: Side) -> Option<Lane<'t>> {
        let lane =
            if side == Side::Target && self.form.node(id).is_constant { self.constant(id) } else { self.lane(id) }?;
        Some(self.meaning(side).another_use(lane))
    }

    /// A constant as the rule computes with it: one that the pattern spells out has no poison lane.
    pub fn constant(&mut self, id: Id) -> Option<Lane<'t>> {
        let node = self.form.node(id);
        if node.kind == Kind::Equal { self.constant(node.args[0]) } else { self.lane(id) }
    }

    pub fn lane(&mut self, id: Id) -> Option<Lane<'t>> {
        if self.lanes[usize::from(id)].is_none() {
            self.lanes[usize::from(id)] = Some(self.compute(id)?);
        }
        self.lanes[usize::from(id)]
    }

    fn compute(&mut self, id: Id) -> Option<Lane<'t>> {
        let (node, sort, terms) = (self.form.node(id), self.sort(id), self.terms);
        let rare = |what: &str| terms.input((what, id), Shape::Rare, 1, &[]);
        Some(match &node.kind {
            Kind::Value if is_literal(self.form, id) => self.input(id, "value"),
            Kind::Value => self.value(id),
            Kind::Constant { absorbs: true } => self.input(id, "value"),
            Kind::Constant { .. } => self.input(id, "value").poisoned_if(rare("poison") & self.is_vector()),
            Kind::Equal => {
                let expected = self.constant(node.args[0])?;
                self.applies = self.applies & !expected.poison;
                Lane { poison: self.hidden_poison(id), ..expected }
            }
            Kind::Special(special) => {
                let side = if self.form.is_matched(id) { Side::Source } else { Side::Target };
                let bits = if *special == Special::Undef {
                    self.meaning(side).undef(sort.width())
                } else {
                    terms.int(sort.width(), 0)
                };
                self.with_sort(sort, bits).poisoned_if(terms.bool(*special == Special::Poison))
            }
            Kind::Literal(literal) => self.with_sort(
                sort,
                terms.constant(match sort {
                    Sort::Float(format) => literal.float(format).to_int_bits(),
                    _ => literal.int(sort.width()),
                }),
            ),
            Kind::HasFlags(bits) => Lane::int(self.all_have(&node.args, Flags::from_bits_retain(*bits))),
            Kind::Word(Word::Pinned) => {
                let value = self.operand(node.args[0], Side::Target)?;
                if value.bits.taint().undef { self.target.freeze(value) } else { value }
            }
            Kind::Word(word) => self.word(*word, id)?,
            Kind::Match { .. } => {
                // What stays is one instruction on both sides, so the pattern has no say in its choices.
                let side = if self.outliving[usize::from(id)] { Side::Target } else { Side::Source };
                let lane = self.operation(id, side, true)?;
                lane.poisoned_if(self.hidden_poison(id))
            }
            Kind::Apply { flags, .. } => {
                self.flags[usize::from(id)] = self.stated_flags(flags)?;
                if node.is_constant { self.computed(id, true)? } else { self.operation(id, Side::Target, false)? }
            }
        })
    }

    /// Whether a matched node is poison for a reason that the pattern does not show: it is a poison lane of a constant,
    /// or a call with an attribute such as `range`.
    pub fn hidden_poison(&self, id: Id) -> Term<'t> {
        let possible = match self.form.node(id).kind {
            _ if !self.observed[usize::from(id)] => self.terms.bool(false),
            Kind::Equal if !is_literal(self.form, id) => self.is_vector(),
            Kind::Match { op, .. } => self.terms.bool(matches!(op.kind(), OperatorKind::Intrinsic(_))),
            _ => self.terms.bool(false),
        };
        self.terms.input(("hidden", id), Shape::Rare, 1, &[]) & possible
    }

    /// An instruction. The undefined behaviour of a matched one is the pattern's, whichever side chooses for it.
    fn operation(&mut self, id: Id, side: Side, is_matched: bool) -> Option<Lane<'t>> {
        let (form, mut node) = (self.form, self.form.node(id));
        let mut pair = None;
        if let OperatorKind::Field(field) = node.operator()?.kind() {
            pair = Some((field, self.operand(node.args[0], side)?));
            node = form.node(node.args[0]);
        }
        let mut operand = |&arg: &Id| match is_matched && form.node(arg).is_constant {
            true => self.lane(arg),
            false => self.operand(arg, side),
        };
        let operands: Vec<_> = node.args.iter().map(&mut operand).collect::<Option<_>>()?;
        let (flags, sorts) = (self.flags[usize::from(id)].clone(), [self.sort(node.args[0]), self.sort(id)]);
        let earlier = self.target.undefined;
        let lane = match (pair, node.operator()?.kind()) {
            (Some((0, first)), _) => first,
            (Some((_, first)), OperatorKind::Intrinsic(pair)) => {
                self.meaning(side).intrinsic_pair(pair, sorts[1].ty(), &operands)?[1].poisoned_if(first.poison)
            }
            _ if is_matched && side == Side::Target => {
                self.target.undefined = self.terms.bool(false);
                let lane = apply(&mut self.target, node.operator()?, &flags, sorts, &operands)?;
                self.source.undefined_if(std::mem::replace(&mut self.target.undefined, earlier));
                lane
            }
            _ => apply(self.meaning(side), node.operator()?, &flags, sorts, &operands)?,
        };
        Some(lane)
    }

    /// An operation that the combiner computes or asks about but does not build. It has no undefined behaviour and
    /// no choices.
    pub fn computed(&mut self, id: Id, with_flags: bool) -> Option<Lane<'t>> {
        let node = self.form.node(id);
        let Kind::Apply { op, flags } = &node.kind else { return self.constant(id) };
        let flags = if with_flags { self.stated_flags(flags)? } else { OpenFlags::default() };
        let operands: Vec<_> = node.args.iter().map(|&arg| self.constant(arg)).collect::<Option<_>>()?;
        let mut plain = Meaning::new(self.terms, Side::Target);
        plain.is_plain = true;
        let lane = apply(&mut plain, *op, &flags, [self.sort(node.args[0]), self.sort(id)], &operands)?;
        Some(lane.poisoned_if(plain.undefined))
    }

    fn value(&mut self, id: Id) -> Lane<'t> {
        let value = self.input(id, "value");
        match self.scenario {
            Scenario::Undef(chosen) if chosen == id => value.with_bits(self.source.undef(value.bits.width())),
            Scenario::Either(chosen) if chosen >> id & 1 == 1 => {
                Lane::select(self.source.undef(1), value, self.input(id, "other"))
            }
            _ => value.poisoned_if(self.terms.input(("poison", id), Shape::Rare, 1, &[])),
        }
    }

    pub fn input(&self, id: Id, what: &str) -> Lane<'t> {
        let sort = self.sort(id);
        let shape = if let Sort::Float(format) = sort { Shape::Float(format) } else { Shape::Int };
        let bits = self.terms.input((what, id), shape, sort.width(), &[]);
        match sort {
            Sort::Pointer(_) => pointer(bits, self.terms.input(("object", id), Shape::Int, 2, &[])),
            _ => self.with_sort(sort, bits),
        }
    }

    fn with_sort(&self, sort: Sort, bits: Term<'t>) -> Lane<'t> {
        match sort {
            Sort::Pointer(_) => pointer(bits, self.terms.constant(Int::zero(2))),
            _ => Lane::of_type(sort.ty(), bits, self.terms.bool(false)),
        }
    }
}
