//! What the prover assumes of each word: any answer that is true, and of a hint any answer at all.

use truefold_ir::FpClass;
use truefold_rules::{Id, Kind, Sort, Word};

use super::encode::Encoding;
use super::undef::Scenario;
use crate::meaning::{Lane, is_in};
use crate::term::{Rewriter, Term};

/// A fact is taken to hold for every combination of this many choices of `undef`. Taking fewer only weakens it.
const MAX_CHOICES: usize = 4;

impl<'t> Encoding<'t, '_> {
    /// The answer of the word at node `id`.
    pub fn word(&mut self, word: Word, id: Id) -> Option<Lane<'t>> {
        let (form, terms) = (self.form, self.terms);
        let (args, guess) = (&form.node(id).args[..], self.input(id, "answer").bits);
        match word {
            Word::Width => {
                let (number, width) = (self.sort(args[0]).width(), guess.width());
                return Some(
                    Lane::int(terms.int(width, number.into()))
                        .poisoned_if(terms.bool(width < 32 && number >> width != 0)),
                );
            }
            // The condition of a select of vectors may be a scalar.
            Word::IsScalar if self.sort(args[0]) != Sort::Int(1) => return Some(Lane::int(!self.is_vector())),
            Word::IsScalar | Word::IsLegal | Word::WorthResizing => return Some(Lane::int(guess)),
            Word::NotUndef => return Some(Lane::int(guess & terms.bool(!self.constant(args[0])?.bits.taint().undef))),
            Word::AsWritten => {
                let reached = form.reachable(args[0], |node| !node.is_constant);
                let hidden = (0..form.matched).filter(|&id| reached[id]).map(|id| self.hidden_poison(id as Id));
                return Some(Lane::int(guess & !terms.any(hidden)));
            }
            Word::Known if form.node(args[0]).is_constant => return self.constant(args[0]),
            _ => {}
        }
        let applied = args.first().map(|&arg| form.node(arg)).filter(|node| matches!(node.kind, Kind::Apply { .. }));
        let subjects = applied.filter(|_| matches!(word, Word::Known | Word::Fits)).map_or(args, |node| &node.args);
        let mut unanswered = terms.bool(false);
        for &arg in subjects.iter().filter(|&&arg| form.node(arg).is_constant && word != Word::NotPoison) {
            unanswered = unanswered | self.constant(arg)?.poison;
        }
        let answer = match word {
            Word::Fits if form.node(args[0]).is_constant => !self.computed(args[0], true)?.poison,
            _ if word.is_fact() => {
                let mut lanes: Vec<_> = args.iter().map(|&arg| self.computed(arg, true)).collect::<Option<_>>()?;
                lanes.extend(if word == Word::Fits { self.computed(args[0], false) } else { None });
                self.worlds(&lanes).iter().try_fold(guess, |guess, lanes| weakened(word, guess, lanes))?
            }
            _ => guess,
        };
        Some(Lane::int(answer).poisoned_if(unanswered))
    }

    /// The values as they are for each choice that an `undef` in them has.
    fn worlds(&self, lanes: &[Lane<'t>]) -> Vec<Vec<Lane<'t>>> {
        let roots: Vec<_> = lanes.iter().flat_map(|lane| [lane.bits, lane.poison]).collect();
        let mut choices = Term::parts(&roots, |part| part.taint().undef);
        choices.retain(|part| part.as_choice().is_some() && matches!(self.scenario, Scenario::Either(_)));
        let world = |case: i64| {
            let mut rewriter = Rewriter::default();
            let settle = |part: Term<'t>| {
                let place = choices.iter().position(|&choice| choice == part).unwrap_or(0) % MAX_CHOICES;
                if part.as_choice().is_some() { part.like(case >> place & 1) } else { part }
            };
            lanes
                .iter()
                .map(|lane| lane.map_terms(|term| rewriter.rewrite(term, |part| part.taint().undef, settle)))
                .collect()
        };
        (0..1 << choices.len().min(MAX_CHOICES)).map(world).collect()
    }
}

/// The answer `guess` if it is true of the values, and otherwise a weaker one that is.
fn weakened<'t>(word: Word, guess: Term<'t>, lanes: &[Lane<'t>]) -> Option<Term<'t>> {
    let (x, bits) = (lanes[0], lanes[0].bits);
    let poison = guess.terms().any(lanes.iter().map(|lane| lane.poison));
    let truthful = match word {
        Word::Zeros => guess & !bits,
        Word::Ones => guess & bits,
        Word::MinUnsigned | Word::MinSigned => guess.min(bits, word == Word::MinSigned),
        Word::MaxUnsigned | Word::MaxSigned => guess.max(bits, word == Word::MaxSigned),
        Word::SignBits => {
            let (spare, one) = (guess - guess.like(1), guess.like(1));
            let is_count = spare.ule(guess.like(i64::from(guess.width()) - 1));
            return Some((is_count & (poison | bits.shl(spare).shr(spare, true).eq(bits))).ite(guess, one));
        }
        Word::Known => guess & bits,
        Word::Fits => return Some(guess & (!x.poison | lanes[1].poison)),
        Word::Disjoint => guess & (bits & lanes[1].bits).is_zero(),
        Word::Pow2 => guess & (bits & (bits - bits.like(1))).is_zero() & !bits.is_zero(),
        Word::Pow2OrZero => guess & (bits & (bits - bits.like(1))).is_zero(),
        Word::LowMask => guess & (bits & (bits + bits.like(1))).is_zero(),
        Word::HighMask => guess & (!bits & -bits).is_zero(),
        Word::NotPoison => return Some(guess & !poison),
        Word::Implies => guess & (bits.ne(lanes[1].bits) | lanes[2].bits.eq(lanes[3].bits)),
        Word::ImpliesPoison => return Some(guess & (!x.poison | lanes[1].poison)),
        Word::Never => guess & !is_in(x, FpClass::from_bits_truncate(lanes[1].bits.small_value()? as u16))?,
        _ => return None,
    };
    Some(poison.ite(guess, truthful))
}
