//! Walking the tree over an instruction.

use truefold_ir::{ConstKind, Editor, Flags, Inst, Int, Type, Value, pattern};

use super::{Table, Test, screen};
use crate::lower::MAX_MATCHED;
use crate::{Form, Operator, OperatorKind, Special, Word};

/// Each node of a pattern has at most three operands.
const REGISTERS: usize = 4 * MAX_MATCHED;
const NO_KEY: u16 = u16::MAX;
const UNKNOWN_KEY: u16 = u16::MAX - 1;

/// Decides between the forms whose shape an instruction has.
pub trait Judge {
    /// The width and the bits of what [`Self::accept`] would take a word to say, if that is cheap to tell. A word about
    /// one value gets it twice. Types have not been checked yet.
    fn answer(&mut self, word: Word, values: [Value; 2], numbers: [u64; 2]) -> Option<(u32, u64)>;

    /// Whether a form applies, given the value of each node of its pattern. Types, constants and conditions are for this
    /// to check. The last form that it accepts is the best.
    fn accept(&mut self, rank: usize, form: &Form, values: &[Value]) -> bool;
}

/// Room for [`Table::find`] to work in, which it is quicker to keep than to make.
pub struct Scratch {
    values: [Value; REGISTERS],
    keys: [u16; REGISTERS],
    numbers: screen::Registers,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { values: [Value::arg(0); REGISTERS], keys: [UNKNOWN_KEY; REGISTERS], numbers: Default::default() }
    }
}

struct Walk<'w, 'a, J> {
    table: &'w Table,
    words: &'w [[u8; 4]],
    editor: &'w Editor<'a>,
    scratch: &'w mut Scratch,
    /// Only forms of a lower rank are still of interest.
    limit: usize,
    judge: &'w mut J,
}

impl Table {
    /// Offers a judge the forms of a rank below `limit` that may apply to an instruction.
    #[inline]
    pub fn find(&self, editor: &Editor<'_>, inst: Inst, limit: usize, scratch: &mut Scratch, judge: &mut impl Judge) {
        (scratch.values[0], scratch.keys[0]) = (inst.into(), UNKNOWN_KEY);
        Walk { table: self, words: self.bytes.as_chunks().0, editor, scratch, limit, judge }.visit(self.word(1), 1);
    }

    /// How many forms make no instruction. They rank before all others.
    #[inline]
    pub fn simplification_count(&self) -> usize {
        self.word(2 + 2 * self.forms.len())
    }
}

impl Operator {
    /// Whether a value is an instruction with this operator.
    pub fn computes(self, editor: &Editor<'_>, value: Value) -> bool {
        value.as_inst().and_then(|inst| Self::of_inst(editor, inst)) == Some(self)
    }
}

fn word(bytes: [u8; 4]) -> usize {
    u32::from_le_bytes(bytes) as usize
}

impl<J: Judge> Walk<'_, '_, J> {
    /// Visits a node, with the registers below `free` loaded.
    fn visit(&mut self, node: usize, free: usize) {
        let &[best, leaves, branches, ref rest @ ..] = &self.words[node..] else { return };
        if word(best) >= self.limit {
            return;
        }
        let (leaves, rest) = rest.split_at(3 * word(leaves));
        for &[[kind, register, low, high], target] in &rest.as_chunks().0[..word(branches)] {
            let (register, argument) = (usize::from(register) % REGISTERS, u16::from_le_bytes([low, high]));
            if kind == Test::KEY {
                self.switch(register, word(target), argument.into(), free);
            } else if self.passes(kind, self.scratch.values[register], argument) {
                self.visit(word(target), free);
            }
        }
        for &[rank, registers, screen] in leaves.as_chunks().0 {
            if word(rank) < self.limit {
                self.try_form(word(rank), word(registers), word(screen));
            }
        }
    }

    #[inline(always)]
    fn switch(&mut self, register: usize, edges: usize, count: usize, free: usize) {
        let value = self.scratch.values[register];
        if self.scratch.keys[register] == UNKNOWN_KEY {
            self.scratch.keys[register] = key_of(self.editor, value);
        }
        let key = self.scratch.keys[register];
        if key == NO_KEY {
            return;
        }
        let edges = &self.words[edges..].as_chunks::<2>().0[..count];
        self.follow(edges, key, value, free);
        if let Some(inst) = value.as_inst().filter(|&inst| self.editor.flags(inst).contains(Flags::SAMESIGN)) {
            self.follow_twin(edges, inst, free);
        }
    }

    /// A `samesign` compare is also the compare of the other signedness.
    #[inline(never)]
    fn follow_twin(&mut self, edges: &[[[u8; 4]; 2]], inst: Inst, free: usize) {
        if let Some(predicate) = self.editor.op(inst).predicate().filter(|p| !p.is_equality()) {
            let twin = OperatorKind::Compare(predicate.with_signedness(!predicate.is_signed()));
            self.follow(edges, Operator::from(twin).0, inst.into(), free);
        }
    }

    #[inline(always)]
    fn follow(&mut self, edges: &[[[u8; 4]; 2]], key: u16, value: Value, mut free: usize) {
        let Ok(edge) = edges.binary_search_by_key(&usize::from(key), |&[key, _]| word(key)) else { return };
        for &operand in value.as_inst().map_or(&[][..], |inst| self.editor.arguments(inst)) {
            (self.scratch.values[free % REGISTERS], self.scratch.keys[free % REGISTERS]) = (operand, UNKNOWN_KEY);
            free += 1;
        }
        self.visit(word(edges[edge][1]), free);
    }

    #[inline]
    fn passes(&self, kind: u8, value: Value, argument: u16) -> bool {
        let editor = self.editor;
        match kind {
            Test::SAME => value == self.scratch.values[usize::from(argument) % REGISTERS],
            Test::SMALL => pattern::int_or_poison(editor, value)
                .is_some_and(|int| *int == Int::signed(int.width(), (argument as i16).into())),
            Test::BOOL => editor.ctx.scalar_type(editor.ty(value)) == Type::I1,
            Test::SHORTCUT => match argument {
                Test::IS_BOOL => editor.ctx.scalar_type(editor.ty(value)) == Type::I1,
                Test::IS_VECTOR => editor.ty(value).is_vector(),
                Test::IS_INT => editor.ctx.scalar_type(editor.ty(value)).is_int(),
                _ => editor.ctx.as_int(value).is_none_or(|int| int.is_signed_min() || int.is_signed_max()),
            },
            Test::FLAGS => value.as_inst().is_some_and(|inst| editor.flags(inst).bits() & argument == argument),
            _ => editor.has_one_use(value),
        }
    }

    #[inline(never)]
    fn try_form(&mut self, rank: usize, registers: usize, screen: usize) {
        let (bytes, Scratch { values, numbers, .. }) = (self.words.as_flattened(), &mut *self.scratch);
        let node = |id: u8| values[usize::from(bytes[registers + usize::from(id)]) % REGISTERS];
        if numbers.admit(bytes[screen..].as_chunks().0, self.editor, node, self.judge) {
            let (form, mut matched) = (self.table.form(rank), [values[0]; MAX_MATCHED]);
            matched.iter_mut().zip(0..form.matched as u8).for_each(|(value, id)| *value = node(id));
            if self.judge.accept(rank, form, &matched[..form.matched]) {
                self.limit = rank;
            }
        }
    }
}

#[inline]
fn key_of(editor: &Editor<'_>, value: Value) -> u16 {
    if let Some(inst) = value.as_inst() {
        return Operator::of_inst(editor, inst).map_or(NO_KEY, |op| op.0);
    }
    let ctx = editor.ctx;
    let is_lane = |&lane: &truefold_ir::Const| {
        matches!(ctx.const_kind(lane), ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Poison)
    };
    match ctx.as_const(value) {
        Some(ConstKind::Int(_) | ConstKind::Float(_)) => Test::NUMBER,
        Some(ConstKind::Aggregate(lanes)) if editor.ty(value).is_vector() && lanes.iter().all(is_lane) => Test::NUMBER,
        Some(ConstKind::Poison) => Test::SPECIAL + Special::Poison as u16,
        Some(ConstKind::Undef) => Test::SPECIAL + Special::Undef as u16,
        Some(ConstKind::Zero) => Test::SPECIAL + Special::Null as u16,
        _ => NO_KEY,
    }
}
