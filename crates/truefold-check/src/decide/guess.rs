//! Guesses what the source should choose, as terms over the inputs and the target's choices.

use rustc_hash::FxHashMap;
use truefold_ir::Int;

use crate::term::{ChoiceKind, FloatOp, Op, Rewriter, Side, Term};

/// Whether a term depends on a choice of the source.
pub fn is_open(term: Term<'_>) -> bool {
    term.taint().source_choice
}

/// The source's choices in a term, oldest first.
pub fn source_choices(term: Term<'_>) -> Vec<Term<'_>> {
    Term::parts(&[term], is_open).into_iter().filter(|part| part.as_choice().is_some()).collect()
}

/// Values for the source's choices.
#[derive(Default)]
pub struct Guess<'t>(Rewriter<'t>);

impl<'t> Guess<'t> {
    pub fn set(&mut self, choice: Term<'t>, value: Term<'t>) {
        self.0.set(choice, value);
    }

    /// A term with these values in place of the choices. A choice that has none is zero.
    pub fn apply(&mut self, term: Term<'t>) -> Term<'t> {
        self.0.rewrite(
            term,
            is_open,
            |part| if part.as_choice().is_some_and(|_| is_open(part)) { part.like(0) } else { part },
        )
    }
}

/// Which of the target's choices about the same subject a choice of the source copies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    None,
    InOrder,
    First,
    Last,
    /// In order, whatever the subject.
    Blind,
    /// The same, but a NaN gets the other sign.
    Mirrored,
}

/// What each open term should be.
pub type Wishes<'t> = FxHashMap<Term<'t>, Wish<'t>>;

/// Makes the choices in `settled` as it says, copies the target's, and takes the others from `wishes`.
pub fn imitate<'t>(
    claim: Term<'t>,
    pairing: Pairing,
    wishes: &Wishes<'t>,
    settled: &[(Term<'t>, Term<'t>)],
) -> Guess<'t> {
    let choices = Term::parts(&[claim], |part| part.taint().undef || part.taint().fixed_choice);
    let choices: Vec<_> = choices.into_iter().filter_map(|term| Some((term, term.as_choice()?))).collect();
    let mut counterparts: FxHashMap<_, (usize, Vec<Term<'t>>)> = FxHashMap::default();
    let mut exact = Rewriter::default();
    let mut topic =
        |subject| (!matches!(pairing, Pairing::Blind | Pairing::Mirrored)).then(|| super::tighten(&mut exact, subject));
    for &(term, choice) in choices.iter().filter(|(_, choice)| choice.side == Side::Target) {
        counterparts.entry((term.width(), topic(choice.subject))).or_default().1.push(term);
    }
    let mut guess = Guess::default();
    for &(term, choice) in choices.iter().filter(|(_, choice)| choice.side == Side::Source) {
        let subject = topic(guess.apply(choice.subject));
        let copied = counterparts.get_mut(&(term.width(), subject)).and_then(|(taken, all)| {
            *taken += 1;
            match pairing {
                Pairing::None => None,
                Pairing::InOrder | Pairing::Blind | Pairing::Mirrored => all.get(*taken - 1).or(all.last()).copied(),
                Pairing::First => all.first().copied(),
                Pairing::Last => all.last().copied(),
            }
        });
        let is_mirrored = pairing == Pairing::Mirrored && choice.kind == ChoiceKind::Nan;
        let copied = copied.map(|copy| if is_mirrored { copy ^ copy.signed_min() } else { copy });
        let given = settled.iter().find(|entry| entry.0 == term).map(|entry| entry.1);
        guess.set(term, given.or(copied).or(wishes.get(&term).map(|wish| wish.value)).unwrap_or(term.like(0)));
    }
    guess
}

/// The value that some bits of a term should have.
#[derive(Clone)]
pub struct Wish<'t> {
    value: Term<'t>,
    mask: Int,
}

/// Solves each equation of the claim for the choices in it, as far as its operations can be undone. Where two
/// operands are open, the older one is taken to have its value under `base`.
pub fn wishes<'t>(claim: Term<'t>, base: &mut Guess<'t>) -> Wishes<'t> {
    let terms = claim.terms();
    let mut wishes = FxHashMap::default();
    wishes.insert(claim, Wish { value: terms.bool(true), mask: Int::one(1) });
    for term in Term::parts(&[claim], is_open).into_iter().rev() {
        let Some(Wish { value, mask }) = wishes.get(&term).cloned() else { continue };
        let mut wish = |part: Term<'t>, value: Term<'t>, mask: Int| {
            if !is_open(part) || mask.is_zero() {
                return;
            }
            let old = wishes.entry(part).or_insert_with(|| Wish { value, mask: mask.clone() });
            // A wish that depends on the target says more than a constant one, and otherwise the first one wins.
            if old.value.is_const() && !value.is_const() {
                *old = Wish { value, mask };
            } else if !mask.is_subset_of(&old.mask) {
                let kept = terms.constant(old.mask.clone());
                *old = Wish { value: (old.value & kept) | (value & !kept), mask: &old.mask | &mask };
            }
        };
        let whole = |part: Term<'t>| Int::all_ones(part.width());
        match (term.op(), &term.args()[..]) {
            (Op::Not, &[a]) => wish(a, !value, mask),
            (Op::And | Op::Or, &[a, b]) => [a, b].into_iter().for_each(|part| wish(part, value, mask.clone())),
            (op @ (Op::Xor | Op::Add | Op::Sub | Op::Eq), &[a, b]) => {
                let solves_first = !is_open(b) || (is_open(a) && a.index() > b.index());
                let (part, other) = if solves_first { (a, base.apply(b)) } else { (b, base.apply(a)) };
                match op {
                    Op::Eq if value.is_false() => {}
                    Op::Eq => wish(part, other, whole(part)),
                    Op::Xor => wish(part, value ^ other, mask),
                    Op::Add => wish(part, value - other, mask),
                    _ => wish(part, if solves_first { value + other } else { other - value }, mask),
                }
            }
            (Op::Ite, &[condition, yes, no]) => {
                if condition.as_choice().is_some() {
                    wish(condition, base.apply(no).ne(value), Int::one(1));
                }
                [yes, no].into_iter().for_each(|part| wish(part, value, mask.clone()));
            }
            (Op::Concat, &[high, low]) => {
                let split = low.width();
                wish(high, value.extract(split, high.width()), mask.extract(split, high.width()));
                wish(low, value.trunc(split), mask.trunc(split));
            }
            (Op::Extract(start), &[a]) => {
                wish(a, value.zext(a.width()).shl(a.like(start.into())), mask.zext(a.width()).shl(start));
            }
            (Op::Shl, &[a, amount]) if !is_open(amount) => wish(a, value.lshr(amount), whole(a)),
            (Op::LShr, &[a, amount]) if !is_open(amount) => wish(a, value.shl(amount), whole(a)),
            (Op::SExt, &[a]) => wish(a, value.trunc(a.width()), mask.trunc(a.width())),
            (Op::Float(FloatOp::FromInt { .. } | FloatOp::ToInt { .. } | FloatOp::Convert(_), _), _) => {}
            (Op::Float(..) | Op::Loose, &[a, ..]) => wish(a, value, mask),
            _ => {}
        }
    }
    wishes
}
