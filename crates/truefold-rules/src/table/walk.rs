//! Walking the tree over an instruction.

use truefold_ir::{ConstKind, Editor, Flags, Inst, Int, Type, Value, pattern};

use super::{Table, Test, screen};
use crate::lower::MAX_MATCHED;
use crate::{Form, Operator, OperatorKind, Special, Word};

/// Each node of a pattern has at most three operands.
const REGISTERS: usize = 4 * MAX_MATCHED;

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
    /// The bit of each key. All are set until the key is known, and none if the value has no key.
    key_bits: [u64; REGISTERS],
    numbers: screen::Registers,
}

impl Default for Scratch {
    fn default() -> Self {
        let (values, numbers) = ([Value::arg(0); REGISTERS], Default::default());
        Self { values, keys: [0; REGISTERS], key_bits: [0; REGISTERS], numbers }
    }
}

impl Scratch {
    #[inline(always)]
    fn load(&mut self, register: usize, value: Value) {
        (self.values[register % REGISTERS], self.key_bits[register % REGISTERS]) = (value, u64::MAX);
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
        scratch.load(0, inst.into());
        Walk { table: self, words: self.bytes.as_chunks().0, editor, scratch, limit, judge }.visit(self.word(1), 1);
    }

    /// How many forms make no instruction. They rank before all others.
    #[inline]
    pub fn simplification_count(&self) -> usize {
        self.word(2 + 2 * self.count)
    }
}

impl Operator {
    /// Whether a value is an instruction with this operator.
    pub fn computes(self, editor: &Editor<'_>, value: Value) -> bool {
        value.as_inst().and_then(|inst| Self::of_inst(editor, inst)) == Some(self)
    }
}

#[inline(always)]
fn word(bytes: [u8; 4]) -> usize {
    u32::from_le_bytes(bytes) as usize
}

impl<J: Judge> Walk<'_, '_, J> {
    /// Visits a node, with the registers below `free` loaded.
    fn visit(&mut self, node: usize, free: usize) {
        let &[_, leaves, branches, ref rest @ ..] = &self.words[node..] else { return };
        let (leaves, rest) = rest.split_at(3 * word(leaves));
        for &[[kind, register, low, high], target, keys_low, keys_high] in &rest.as_chunks().0[..word(branches)] {
            let (register, argument) = (usize::from(register) % REGISTERS, u16::from_le_bytes([low, high]));
            if kind == Test::KEY {
                let keys = word(keys_low) as u64 | (word(keys_high) as u64) << 32;
                if self.scratch.key_bits[register] == u64::MAX {
                    self.find_key(register);
                }
                if self.scratch.key_bits[register] & keys != 0 {
                    self.switch(register, &self.words[word(target)..].as_chunks().0[..argument.into()], free);
                }
            } else if self.is_of_interest(word(target)) && self.passes(kind, self.scratch.values[register], argument) {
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
    fn is_of_interest(&self, node: usize) -> bool {
        word(self.words[node]) < self.limit
    }

    #[inline(always)]
    fn find_key(&mut self, register: usize) {
        let value = self.scratch.values[register];
        let key = key_of(self.editor, value);
        self.scratch.keys[register] = key.unwrap_or(0);
        self.scratch.key_bits[register] =
            key.map_or(0, Test::key_bit) | twin_key(self.editor, value).map_or(0, Test::key_bit);
    }

    #[inline(always)]
    fn switch(&mut self, register: usize, edges: &[[[u8; 4]; 2]], free: usize) {
        let (value, key_bits) = (self.scratch.values[register], self.scratch.key_bits[register]);
        let mut key = self.scratch.keys[register];
        let mut twin = if key_bits.is_power_of_two() { None } else { twin_key(self.editor, value) };
        loop {
            if let Ok(edge) = edges.binary_search_by_key(&usize::from(key), |&[key, _]| word(key))
                && self.is_of_interest(word(edges[edge][1]))
            {
                let operands = value.as_inst().map_or(&[][..], |inst| self.editor.arguments(inst));
                (free..).zip(operands).for_each(|(register, &operand)| self.scratch.load(register, operand));
                self.visit(word(edges[edge][1]), free + operands.len());
            }
            let Some(next) = twin.take() else { return };
            key = next;
        }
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

/// A `samesign` compare is also the compare of the other signedness.
#[inline(always)]
fn twin_key(editor: &Editor<'_>, value: Value) -> Option<u16> {
    let inst = value.as_inst().filter(|&inst| editor.flags(inst).contains(Flags::SAMESIGN))?;
    let predicate = editor.op(inst).predicate().filter(|p| !p.is_equality())?;
    Some(Operator::from(OperatorKind::Compare(predicate.with_signedness(!predicate.is_signed()))).0)
}

#[inline]
fn key_of(editor: &Editor<'_>, value: Value) -> Option<u16> {
    if let Some(inst) = value.as_inst() {
        return Operator::of_inst(editor, inst).map(|op| op.0);
    }
    let ctx = editor.ctx;
    let is_lane = |&lane: &truefold_ir::Const| {
        matches!(ctx.const_kind(lane), ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Poison)
    };
    Some(match ctx.as_const(value) {
        Some(ConstKind::Int(_) | ConstKind::Float(_)) => Test::NUMBER,
        Some(ConstKind::Aggregate(lanes)) if editor.ty(value).is_vector() && lanes.iter().all(is_lane) => Test::NUMBER,
        Some(ConstKind::Poison) => Test::SPECIAL + Special::Poison as u16,
        Some(ConstKind::Undef) => Test::SPECIAL + Special::Undef as u16,
        Some(ConstKind::Zero) => Test::SPECIAL + Special::Null as u16,
        _ => return None,
    })
}
