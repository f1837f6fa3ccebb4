//! The words of a condition. A fact gives any answer that is true, and a hint any answer at all.

use truefold_rules::{Id, Kind, Word};

use super::encode::{Encoder, Lane, User};
use super::machine::Bit;
use super::shift::Distance;

impl<'m> Encoder<'m, '_> {
    pub fn answer(&mut self, word: Word, id: Id) -> Option<Lane<'m>> {
        let (form, machine) = (self.form, self.machine);
        let args = &form.node(id).args[..];
        match word {
            Word::Width => {
                let (of, clock) = (self.clock_of(args[0]), self.clock_of(id));
                let width = self.unknowns.width(of, clock);
                return Some(self.lane_of(id, width).poisoned_if(machine.guess() & of.is_wider_than(clock)));
            }
            // At one bit it may be the scalar condition of a select of vectors.
            Word::IsScalar if !self.is_boolean(args[0]) => {
                let truth = self.clock_of(args[0]).has_bits(2).ite(!self.is_vector(), machine.guess());
                return Some(self.plain(truth));
            }
            Word::IsScalar | Word::IsLegal | Word::WorthResizing => return Some(self.any(id)),
            Word::AsWritten => {
                let reached = form.reachable(args[0], |node| !node.is_constant);
                let ids = (0..form.matched as Id).filter(|&id| reached[usize::from(id)]);
                let truth = ids.fold(machine.guess(), |all, id| all & !self.hidden_poison(id));
                return Some(self.plain(truth));
            }
            Word::Known if form.node(args[0]).is_constant => return self.constant(args[0]),
            _ => {}
        }
        let applied = args.first().map(|&arg| form.node(arg)).filter(|node| matches!(node.kind, Kind::Apply { .. }));
        let subjects = applied.filter(|_| matches!(word, Word::Known | Word::Fits)).map_or(args, |node| &node.args);
        let mut unanswered = machine.bool(false);
        for &arg in subjects
            .iter()
            .filter(|&&arg| form.node(arg).is_constant && !matches!(word, Word::NotPoison | Word::NotUndef))
        {
            unanswered = unanswered | self.constant(arg)?.poison;
        }
        let answer = if word == Word::Fits && form.node(args[0]).is_constant {
            let keeps_promise = !self.computed(args[0], true)?.poison;
            self.plain(keeps_promise)
        } else {
            self.facts.extend(word.is_fact().then_some(id));
            self.any(id)
        };
        Some(answer.poisoned_if(unanswered))
    }

    /// Assumes that each answer is true of each number that a use of an `undef` has seen.
    pub fn hold_to_facts(&mut self) -> Option<()> {
        while let Some(id) = self.facts.pop() {
            for index in 0..self.seen.values().map(Vec::len).max().unwrap_or(1) {
                self.user = User::Fact(index);
                self.machine.assume(self.is_truthful(id)?);
            }
        }
        Some(())
    }

    fn is_truthful(&mut self, id: Id) -> Option<Bit<'m>> {
        let (node, always) = (self.form.node(id), self.machine.bool(true));
        let Kind::Word(word) = node.kind else { return None };
        let answer = self.constant(id)?;
        let lanes: Vec<_> = node.args.iter().map(|&arg| self.computed(arg, true)).collect::<Option<_>>()?;
        let (first, poison) = (lanes[0], lanes.iter().fold(!always, |any, lane| any | lane.poison));
        let truth = match word {
            Word::Fits => return Some(answer.bit.implies(!first.poison | self.computed(node.args[0], false)?.poison)),
            Word::NotPoison => return Some(answer.bit.implies(!poison)),
            Word::ImpliesPoison => return Some(answer.bit.implies(first.poison.implies(lanes[1].poison))),
            Word::NotUndef if let Some(&[same, ..]) = self.seen.get(&node.args[0]).map(Vec::as_slice) => {
                return Some(
                    answer.bit.implies(self.equals(node.args[0], first, same) & first.poison.iff(same.poison)),
                );
            }
            Word::NotUndef => always,
            Word::Known => first.bit,
            Word::Implies => first.bit.iff(lanes[1].bit).implies(lanes[2].bit.iff(lanes[3].bit)),
            _ if word.is_bound() => {
                let (x, bound) = (self.word(node.args[0], first), self.word(id, answer));
                let holds = match word {
                    Word::Zeros => (x & bound).is_zero(),
                    Word::Ones => (!x & bound).is_zero(),
                    Word::MinUnsigned | Word::MinSigned => !x.less(bound, word == Word::MinSigned),
                    Word::MaxUnsigned | Word::MaxSigned => !bound.less(x, word == Word::MaxSigned),
                    _ => {
                        let spare = self.unknowns.amount(bound + bound.like(-1));
                        return Some(
                            !spare.is_too_far() & (poison | !self.unknowns.shl_wraps(x, Distance::Any(spare), true)),
                        );
                    }
                };
                return Some(poison | holds);
            }
            _ => {
                let x = self.word(node.args[0], first);
                match word {
                    Word::Disjoint => (x & self.word(node.args[1], lanes[1])).is_zero(),
                    Word::Pow2 => x.has_one_bit(),
                    Word::Pow2OrZero => x.has_one_bit_at_most(),
                    Word::LowMask => (!x).is_high_mask(),
                    Word::HighMask => x.is_high_mask(),
                    _ => return None,
                }
            }
        };
        Some(answer.bit.implies(poison | truth))
    }
}
