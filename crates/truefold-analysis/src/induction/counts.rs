//! Trip counts: in which iteration a test first leaves the loop.

use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Opcode, Predicate};

use super::conditions::{Test, split_condition};
use super::forms::width_of;
use super::prover::limits_of;
use super::{Atom, Induction, Linear, View};

/// How many tests of one loop are read.
const MAX_LIMITS: usize = 16;

/// A test that each iteration passes on its way to the back edge.
#[derive(Clone, Debug)]
pub struct Limit {
    /// The block that ends in the branch.
    pub from: Block,
    /// Where the branch leaves the loop for.
    pub exit: Block,
    /// How often the test is passed.
    pub count: Count,
}

/// The unsigned integer `distance / divisor + extra`, or zero if `provided` is false.
#[derive(Clone, Debug)]
pub struct Count {
    /// The number of bits in which all this is computed.
    pub width: u32,
    /// The dividend.
    pub distance: Linear,
    /// Whether `distance` is in range as it is. If not, only its lowest bits count.
    pub is_exact: bool,
    /// The divisor, which is not zero.
    pub divisor: u64,
    /// Zero or one.
    pub extra: u64,
    /// A compare of the lowest bits of two sums.
    pub provided: Option<(Predicate, Linear, Linear)>,
}

impl Count {
    fn new(width: u32, distance: Linear, is_exact: bool, divisor: i128) -> Option<Self> {
        let (distance, divisor) = match distance.divided(divisor).filter(|_| is_exact) {
            Some(quotient) => (quotient, 1),
            None => (distance, divisor.try_into().ok()?),
        };
        Some(Self { width, distance, is_exact, divisor, extra: 0, provided: None })
    }

    /// The count, if it is a constant.
    pub fn as_constant(&self) -> Option<u64> {
        let distance = self.distance.as_constant().filter(|_| self.provided.is_none())?;
        ((distance & limits_of(self.width, false).1) as u64 / self.divisor).checked_add(self.extra)
    }
}

impl Induction {
    pub(super) fn count_exits(&mut self, editor: &Editor<'_>) {
        let forest = self.forest.clone();
        let exits: SmallVec<[(Block, Block); 4]> = forest.exits(editor, self.this).collect();
        self.is_counted = true;
        let mut ends = false;
        for &(from, exit) in &exits {
            let branch = editor.terminator(from).and_then(|end| editor.conditional_branch(end));
            let is_read = self.limits.len() < MAX_LIMITS && self.dominators.dominates(from, self.latch);
            let Some((condition, _, no)) = branch.filter(|_| is_read) else {
                self.is_counted = false;
                continue;
            };
            let mut tests = SmallVec::new();
            self.is_counted &= split_condition(editor, condition, no == exit, &mut tests);
            // What is only assumed not to wrap does so without becoming poison.
            let is_alone = self.is_counted && exits.len() == 1 && tests.len() == 1 && self.assumptions.is_none();
            for test in tests {
                let count = self.count_test(editor, test, is_alone);
                ends |= count.is_some();
                match count.or_else(|| self.count_settled(editor, test)) {
                    Some(count) => self.limits.push(Limit { from, exit, count }),
                    None => self.is_counted = false,
                }
            }
        }
        self.is_counted &= ends;
        // With a bound on the iterations, more is known not to wrap.
        self.sums.retain(|_, sum| sum.is_some());
    }

    /// Whether nothing but its exits can stop the loop. If its only test is never met, a variable that must not wrap
    /// then surely does, and the branch on it is undefined.
    fn runs_on(&self, editor: &Editor<'_>) -> bool {
        let goes_on = |inst| editor.opcode(inst) == Opcode::Br || editor.always_continues(editor.ctx, inst);
        self.forest.is_innermost(self.this)
            && !self.forest.has_irreducible_cycle()
            && self.forest.blocks(self.this).iter().all(|&block| editor.insts(block).all(goes_on))
    }

    fn count_test(&mut self, editor: &Editor<'_>, test: Test, is_alone: bool) -> Option<Count> {
        let test = if self.is_invariant(editor, test.left) { test.swapped() } else { test };
        let width = width_of(editor, editor.ty(test.left))?;
        let (left, right) =
            (self.sum(editor, test.left, View::Wrapping)?, self.sum(editor, test.right, View::Wrapping)?);
        let gap = right.minus(&left)?.wrapped(width);
        match test.predicate {
            _ if gap.step() == 0 => None,
            Predicate::Eq => None,
            Predicate::Ne => self.count_until_equal(editor, test, &gap, width, is_alone),
            _ => test.views().find_map(|view| self.count_in_order(editor, test, view, width, is_alone)),
        }
    }

    /// A test that fails in the first iteration or never. The greatest count stands for never, which will do only for
    /// a caller that leaves the rest of the iterations to the loop itself, as one that makes assumptions must.
    fn count_settled(&mut self, editor: &Editor<'_>, test: Test) -> Option<Count> {
        let width = width_of(editor, editor.ty(test.left)).filter(|_| self.assumptions.is_some())?;
        test.views().find_map(|view| {
            let (left, right) = (self.sum(editor, test.left, view)?, self.sum(editor, test.right, view)?);
            let is_settled = match test.predicate.is_equality() {
                true => left.step() == right.step(),
                false => test.margin(&left, &right)?.step() >= 0,
            };
            let provided = Some((test.predicate, left.start(), right.start()));
            Some(Count {
                provided,
                ..Count::new(width, limits_of(width, false).1.into(), true, 1).filter(|_| is_settled)?
            })
        })
    }

    /// Takes it that `stride` times the iteration's number is at most `room`, or else zero.
    fn bound_iterations(&mut self, room: &Linear, stride: i128, is_non_negative: bool) {
        if let Some(greatest) = self.prover.greatest(room) {
            self.prover.narrow(Atom::Iteration, 0, greatest.max(0) / stride);
        }
        if let Some(fact) = room.clone().plus_times(-stride, &Atom::Iteration.into()).filter(|_| is_non_negative) {
            self.prover.assume(fact);
        }
    }

    /// `left != right`, where `gap` is `right - left`.
    fn count_until_equal(
        &mut self,
        editor: &Editor<'_>,
        test: Test,
        gap: &Linear,
        width: u32,
        is_alone: bool,
    ) -> Option<Count> {
        let (stride, sign) = (gap.step().abs(), -gap.step().signum());
        let exact = test.views().find_map(|view| {
            let (left, right) = (self.first(editor, test.left, view)?, self.first(editor, test.right, view)?);
            right.minus(&left)?.times(sign).filter(|distance| self.prover.is_non_negative(distance))
        });
        let mut distance = gap.start().times(sign)?.wrapped(width);
        if distance.terms.is_empty() {
            distance.constant &= limits_of(width, false).1;
        }
        let exact = exact.or_else(|| distance.as_constant().map(Linear::from));
        // Wrapping keeps a multiple a multiple only of a power of two.
        let is_met = match &exact {
            Some(exact) => is_multiple(editor, exact, stride),
            None => stride.count_ones() == 1 && is_multiple(editor, &distance, stride),
        };
        let mut cannot_wrap = || test.views().any(|view| self.sum(editor, test.left, view).is_some());
        if !(is_met || is_alone && cannot_wrap() && self.is_invariant(editor, test.right) && self.runs_on(editor)) {
            return None;
        }
        self.bound_iterations(&limits_of(width, false).1.into(), stride, true);
        exact.iter().for_each(|exact| self.bound_iterations(exact, stride, true));
        Count::new(width, exact.clone().unwrap_or(distance), exact.is_some(), stride)
    }

    /// `left < right` and its kin.
    fn count_in_order(
        &mut self,
        editor: &Editor<'_>,
        test: Test,
        view: View,
        width: u32,
        is_alone: bool,
    ) -> Option<Count> {
        let right = self.sum(editor, test.right, view)?;
        let is_strict = !test.predicate.holds_when_equal();
        let left = self.sum(editor, test.left, view).or_else(|| {
            // It may wrap, but not before the test fails if the step past the last value that passes is in range.
            let step = self.sum(editor, test.left, View::Wrapping)?.step();
            let beyond = right.clone().plus(step - step.signum() * i128::from(is_strict))?;
            let (least, greatest) = limits_of(width, view == View::Signed);
            let is_safe = (step > 0) == test.is_less()
                && right.step() == 0
                && (beyond.constant == right.constant
                    || if step > 0 {
                        self.is_ordered(&beyond, &greatest.into())
                    } else {
                        self.is_ordered(&least.into(), &beyond)
                    });
            self.first(editor, test.left, view).filter(|_| is_safe)?.plus_times(step, &Atom::Iteration.into())
        })?;
        let margin = test.margin(&left, &right)?;
        let stride = Some(-margin.step()).filter(|&stride| stride > 0)?;
        let (margin, room) = (margin.start(), margin.start().plus(stride)?);
        let has_room = self.prover.is_non_negative(&room);
        let room_fits = is_strict && stride == 1 || self.is_ordered(&room, &limits_of(width, false).1.into());
        // `i <= n` may hold for every `i`, and then the count has too few bits.
        if stride == 1 && !room_fits && !(is_alone && self.runs_on(editor)) {
            return None;
        }
        let count = if self.is_ordered(&margin, &(-1).into()) {
            Count::new(width, 0.into(), true, 1)?
        } else if has_room && (room_fits || stride == 1) {
            Count::new(width, room.clone(), true, stride)?
        } else {
            let provided = (test.predicate.with_signedness(view == View::Signed), left.start(), right.start());
            let provided = (!self.prover.is_non_negative(&margin)).then_some(provided);
            Count { extra: 1, provided, ..Count::new(width, margin, false, stride)? }
        };
        self.bound_iterations(&room, stride, has_room);
        Some(count)
    }
}

/// Whether each part of a sum is a multiple of a positive number.
fn is_multiple(editor: &Editor<'_>, sum: &Linear, divisor: i128) -> bool {
    let clear_bits = |atom| {
        let Atom::Invariant { value, .. } = atom else { return None };
        let mask = editor.ctx.as_int(editor.operand(editor.defined_by(value, Opcode::And)?, 1))?;
        Some(mask.trailing_zeros().min(32))
    };
    sum.constant % divisor == 0
        && sum.terms.iter().all(|&(atom, factor)| ((factor % divisor) << clear_bits(atom).unwrap_or(0)) % divisor == 0)
}
