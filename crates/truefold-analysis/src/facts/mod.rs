//! What is known about the values of one function, cached and kept true as the function is edited.

mod cache;
mod condition;
mod float;
mod guards;
mod implication;
mod int;
mod masks;
mod non_zero;
mod order;
mod poison;
mod stated;
#[cfg(test)]
mod tests;
mod transfer;

use truefold_ir::{Change, Dominators, Editor, Inst, Opcode, Value, pattern, require};

use crate::{Classes, Known, Overflow, Relation};
use cache::{Aspect, Cache, Fact, Point};
use guards::Guards;
pub use poison::{can_create_poison, propagates_poison};

/// The analyses of one function. Each query first catches up with the editor's log.
///
/// A fact about a value holds unless the value is poison, and in every lane of a vector. Where a query takes an
/// instruction `at`, the fact holds just before it: dominating branches and assumptions count.
pub struct Facts {
    cache: Cache,
    guards: Guards,
    witnesses: non_zero::Witnesses,
    /// Instructions about whose operands a new or changed guard may say more.
    guarded: Vec<Inst>,
    /// How much of the editor's log has been read.
    cursor: usize,
    /// How many instructions up a query looks for operands that conditions say more about.
    depth: u8,
    /// The latest answers since the last edit. Each fold that is tried asks the same again.
    recent: [Fact; RECENT],
    /// The value that each of those is about, and the place where it holds.
    recent_keys: [Option<(Value, Value)>; RECENT],
    /// The latest answers about constants, which no edit changes.
    constants: [(Option<Value>, Fact); RECENT],
}

const RECENT: usize = 16;
const NOT_STARTED: usize = usize::MAX;

impl Facts {
    /// Nothing is worked out until it is asked for.
    pub fn new(editor: &Editor<'_>) -> Self {
        Self {
            cache: Cache::new(editor),
            guards: Guards::default(),
            witnesses: Default::default(),
            guarded: Vec::new(),
            cursor: NOT_STARTED,
            depth: Point::DEPTH,
            recent: [Fact::Opaque; RECENT],
            recent_keys: [None; RECENT],
            constants: [(None, Fact::Opaque); RECENT],
        }
    }

    /// Facts that take no notice of branches, for a pass that follows those itself.
    pub fn ignoring_branches(editor: &Editor<'_>) -> Self {
        Self { guards: Guards::ignoring_branches(), ..Self::new(editor) }
    }

    /// From now on, a condition that stands after a value's definition counts only if it is about that value, or about
    /// what that is computed from by at most `depth` instructions.
    pub fn limit_depth(&mut self, depth: u8) {
        self.depth = depth;
    }

    #[inline]
    fn catch_up(&mut self, editor: &Editor<'_>) {
        if self.cursor != editor.changes().len() {
            self.read_log(editor);
        }
    }

    fn read_log(&mut self, editor: &Editor<'_>) {
        if self.cursor == NOT_STARTED {
            self.cursor = editor.changes().len();
            self.guards.index(editor);
            return self.cache.grow(editor);
        }
        let changes = &editor.changes()[self.cursor..];
        self.cursor += changes.len();
        self.recent_keys.fill(None);
        self.cache.grow(editor);
        self.guards.grow(editor);
        let mut last = None;
        for &change in changes {
            if let Change::Inserted(inst) | Change::Modified(inst) | Change::Strengthened(inst) | Change::Moved(inst) =
                change
                && last.replace(inst) != Some(inst)
                && !editor.is_erased(inst)
            {
                self.cache.recheck(editor, inst);
                self.witnesses.update(editor, inst);
                self.guards.update(editor, inst, |user| {
                    self.cache.recheck(editor, user);
                    self.guarded.push(user);
                });
            }
        }
        self.settle(editor, true);
    }

    /// A value of which more is known than when it was last asked about. Its users may now simplify.
    #[inline]
    pub fn next_improved(&mut self, editor: &Editor<'_>) -> Option<Value> {
        if self.cursor != NOT_STARTED {
            self.catch_up(editor);
        }
        self.cache.improved.pop()
    }

    /// An instruction that a changed condition may tell more about its operands, as of the last query.
    #[inline]
    pub fn next_guarded(&mut self) -> Option<Inst> {
        self.guarded.pop()
    }

    /// The dominator tree. All that it says is true, but it need not have noticed that edges were removed.
    pub fn dominators(&mut self, editor: &Editor<'_>) -> &Dominators {
        self.catch_up(editor);
        &self.guards.flow(editor).tree
    }

    /// The bits and bounds of an integer or a pointer, unless it is wider than [`Known::MAX_WIDTH`]. Never empty.
    #[inline]
    pub fn known(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> Option<Known> {
        self.known_in_place(editor, value, at).copied()
    }

    /// [`Self::known`], without a copy.
    #[inline]
    pub fn known_in_place(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> Option<&Known> {
        if let Fact::Int(known) = self.answer(editor, value, at) { Some(known) } else { None }
    }

    /// The classes that a floating-point value may be in. Never empty.
    pub fn fp_classes(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> Classes {
        if let Fact::Float(classes) = self.answer(editor, value, at) { *classes } else { Classes::ANY }
    }

    #[inline(never)]
    fn answer(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> &Fact {
        let Some(slot) = value.slot() else { return self.answer_for_constant(editor, value) };
        self.catch_up(editor);
        let (entry, place) = (slot % RECENT, self.guards.extent(editor, at));
        if self.recent_keys[entry] != Some((value, place)) {
            self.work_out(editor, value, at, entry);
            self.recent_keys[entry] = Some((value, place));
        }
        &self.recent[entry]
    }

    #[inline(never)]
    fn work_out(&mut self, editor: &Editor<'_>, value: Value, at: Inst, entry: usize) {
        self.recent[entry] = self.fact(editor, value, Aspect::Value, Point { at, depth: Some(self.depth) });
        self.recent[entry].fill_if_empty();
    }

    #[inline(never)]
    fn answer_for_constant(&mut self, editor: &Editor<'_>, value: Value) -> &Fact {
        let (subject, fact) = &mut self.constants[value.as_const().map_or(0, |constant| constant.index() % RECENT)];
        if subject.replace(value) != Some(value) {
            *fact = stated::of_constant(editor, value, Aspect::Value);
            fact.fill_if_empty();
        }
        fact
    }

    /// How many of an integer's highest bits equal its sign bit, at least.
    pub fn sign_bits(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> u32 {
        self.known_in_place(editor, value, at).map_or(1, |known| known.sign_bits())
    }

    /// Whether an integer is not zero, or a pointer not null.
    #[inline]
    pub fn is_non_zero(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.known_in_place(editor, value, at).is_some_and(|known| known.is_non_zero())
            || editor.ctx.as_int(value).is_some_and(|int| !int.is_zero())
            || self.is_used_as_non_zero(editor, value, at)
    }

    /// Whether an integer's sign bit is clear.
    pub fn is_non_negative(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.known_in_place(editor, value, at).is_some_and(|known| known.is_non_negative())
    }

    /// Whether an integer's sign bit is set.
    pub fn is_negative(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.known_in_place(editor, value, at).is_some_and(|known| known.is_negative())
    }

    /// Whether an integer has exactly one bit set, or with `or_zero` at most one.
    pub fn is_power_of_two(&mut self, editor: &Editor<'_>, value: Value, or_zero: bool, at: Inst) -> bool {
        self.known_in_place(editor, value, at).is_some_and(|known| known.is_power_of_two(or_zero))
    }

    /// Whether no bit is set in both integers.
    pub fn no_common_bits(&mut self, editor: &Editor<'_>, a: Value, b: Value, at: Inst) -> bool {
        let mut ones = |value| self.known_in_place(editor, value, at).map(Known::possible_ones);
        ones(a).zip(ones(b)).is_some_and(|(a, b)| a & b == 0)
            || [(a, b), (b, a)].into_iter().any(|(a, b)| {
                let inverted = |mask| editor.matches(mask, pattern::not(pattern::any));
                let mut masks = factors(editor, a).filter_map(inverted);
                masks.any(|mask| factors(editor, b).any(|other| other == mask) && self.is_not_undef(editor, mask, at))
                    || shared_amount(editor, a, b).is_some_and(|amount| self.is_not_undef(editor, amount, at))
            })
    }

    /// Whether the true result of `add`, `sub` or `mul` lies outside the type.
    pub fn overflow(
        &mut self,
        editor: &Editor<'_>,
        opcode: Opcode,
        signed: bool,
        [a, b]: [Value; 2],
        at: Inst,
    ) -> Overflow {
        let Some((x, y)) = self.known(editor, a, at).zip(self.known(editor, b, at)) else { return Overflow::Maybe };
        match opcode {
            Opcode::Add => x.add_overflow(&y, signed),
            Opcode::Mul => x.mul_overflow(&y, signed),
            Opcode::Sub if signed => x.sub_overflow(&y, true),
            Opcode::Sub => match self.relation(editor, a, b, at).decides(Relation::ULT) {
                Some(true) => Overflow::AlwaysLow,
                Some(false) => Overflow::Never,
                None => Overflow::Maybe,
            },
            _ => Overflow::Maybe,
        }
    }

    /// Whether `add`, `sub`, `mul` or `shl` could be marked `nsw`, or `nuw` if not `signed`.
    pub fn never_overflows(
        &mut self,
        editor: &Editor<'_>,
        opcode: Opcode,
        signed: bool,
        [a, b]: [Value; 2],
        at: Inst,
    ) -> bool {
        if opcode != Opcode::Shl {
            return self.overflow(editor, opcode, signed, [a, b], at) == Overflow::Never;
        }
        self.known(editor, a, at).zip(self.known(editor, b, at)).is_some_and(|(value, amount)| {
            let room = if signed { value.sign_bits() - 1 } else { value.leading_zeros() };
            amount.umax().min((value.width() - 1).into()) <= room.into()
        })
    }
}

/// The amount that `a` is shifted by, if `b` is shifted the other way by at least the rest of the width.
fn shared_amount(editor: &Editor<'_>, a: Value, b: Value) -> Option<Value> {
    let (first, second) = (a.as_inst()?, b.as_inst()?);
    let opcodes = [first, second].map(|it| editor.opcode(it));
    require(matches!(opcodes, [Opcode::Shl, Opcode::LShr] | [Opcode::LShr, Opcode::Shl]))?;
    let (whole, amount) =
        editor.matches(editor.operand(second, 1), pattern::binary(Opcode::Sub, pattern::int, pattern::any))?;
    (amount == editor.operand(first, 1) && whole.clamped(u32::MAX) >= whole.width()).then_some(amount)
}

/// A value, and the operands of the `and` that it is. Each has all of its set bits.
fn factors(editor: &Editor<'_>, value: Value) -> impl Iterator<Item = Value> {
    let operands = editor.defined_by(value, Opcode::And).map_or(&[][..], |and| editor.operands(and));
    operands.iter().copied().chain([value])
}
