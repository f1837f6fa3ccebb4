//! Walking the tree over an instruction.

use truefold_ir::{ConstKind, Detail, Editor, Flags, Inst, Opcode, Operation, Type, Value, pattern};

use super::{StoredNode, Table, Test, screen, sieve, slot};
use crate::lower::MAX_MATCHED;
use crate::{Form, Operator, OperatorKind, Special, Word};

/// Each node of a pattern has at most three operands.
const REGISTERS: usize = 4 * MAX_MATCHED;

/// Decides between the forms whose shape an instruction has.
pub trait Judge {
    /// What [`Self::accept`] would take a word to say, if that is cheap to tell. A word about one value gets it twice.
    /// Types have not been checked yet.
    fn truth(&mut self, word: Word, values: [Value; 2], numbers: [u64; 2]) -> Option<bool>;

    /// The same for a word that gives a mask or a bound: its width and its low bits.
    fn bound(&mut self, word: Word, value: Value) -> Option<(u32, u64)>;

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
        Self { values: [Value::arg(0); REGISTERS], keys: [0; REGISTERS], numbers: Default::default() }
    }
}

impl Scratch {
    #[inline]
    fn load(&mut self, editor: &Editor<'_>, register: usize, value: Value) {
        (self.values[register % REGISTERS], self.keys[register % REGISTERS]) = (value, key_of(editor, value));
    }

    /// Loads the operands of the value in a register whose key has passed a test.
    #[inline(never)]
    fn load_operands(&mut self, editor: &Editor<'_>, inst: Inst, free: u8) {
        for (register, &operand) in (usize::from(free)..).zip(editor.arguments(inst).iter().take(3)) {
            self.load(editor, register, operand);
        }
    }
}

impl Table {
    /// Offers a judge the forms of a rank below `limit` that may apply to an instruction.
    #[inline]
    pub fn find(&self, editor: &Editor<'_>, inst: Inst, limit: usize, scratch: &mut Scratch, judge: &mut impl Judge) {
        let (nodes, mut place, mut limit) = (self.bytes.as_chunks().0, self.word(1), limit.min(self.count) as u32);
        scratch.load(editor, 0, inst.into());
        while place != 0 {
            let mut node = StoredNode(&nodes[place]);
            let register = usize::from(node.register()) % REGISTERS;
            let (value, key) = (scratch.values[register], scratch.keys[register]);
            if node.kind() == Test::SWITCH {
                if node.best() & sieve(key) == 0 {
                    place = node.otherwise() as usize;
                    continue;
                }
                node = StoredNode(&nodes[node.then() as usize + slot(key, node.argument(), node.free())]);
            }
            let lane = || editor.ctx.scalar_type(editor.ty(value));
            let passes = match node.kind() {
                _ if node.best() >= limit => false,
                Test::KEY if u32::from(key) != node.argument() => false,
                Test::KEY => {
                    value.as_inst().inspect(|&inst| scratch.load_operands(editor, inst, node.free()));
                    true
                }
                Test::FORM => {
                    if self.try_form(editor, node, scratch, judge) {
                        limit = node.best();
                    }
                    false
                }
                Test::SAME => value == scratch.values[node.argument() as usize % REGISTERS],
                Test::SMALL => pattern::int_or_poison(editor, value).is_some_and(|int| match node.argument() {
                    0 => int.is_zero(),
                    1 => int.is_one(),
                    _ => int.is_all_ones(),
                }),
                Test::FLAGS => value
                    .as_inst()
                    .is_some_and(|inst| u32::from(editor.flags(inst).bits()) & node.argument() == node.argument()),
                Test::ONCE => editor.has_one_use(value),
                Test::BOOL | Test::IS_BOOL => lane() == Type::I1,
                Test::IS_INT => lane().is_int(),
                Test::IS_VECTOR => editor.ty(value).is_vector(),
                Test::IS_NO_CONSTANT => !value.is_const(),
                Test::MAY_BE_SIGNED_END => {
                    editor.ctx.as_int(value).is_none_or(|int| int.is_signed_min() || int.is_signed_max())
                }
                Test::MAY_BE_ROUND => editor.ctx.as_float(value).is_none_or(|float| is_round(float.to_f64())),
                _ => judge.truth(Word::ShedsNot, [value; 2], [0; 2]) != Some(false),
            };
            place = node.otherwise() as usize;
            if passes {
                // This keeps it a branch, so that the next node is fetched before the test is done.
                std::hint::cold_path();
                place = node.then() as usize;
            }
        }
    }

    #[inline(never)]
    fn try_form(
        &self,
        editor: &Editor<'_>,
        leaf: StoredNode<'_>,
        Scratch { values, numbers, .. }: &mut Scratch,
        judge: &mut impl Judge,
    ) -> bool {
        let (rank, registers) = (leaf.best() as usize, &self.bytes[leaf.then() as usize..]);
        let node = |id: u8| values[usize::from(registers[usize::from(id)]) % REGISTERS];
        numbers.admit(self.bytes[leaf.argument() as usize..].as_chunks().0, editor, node, judge) && {
            let (form, mut matched) = (self.form(rank), [values[0]; MAX_MATCHED]);
            matched.iter_mut().zip(0..form.matched as u8).for_each(|(value, id)| *value = node(id));
            judge.accept(rank, form, &matched[..form.matched])
        }
    }

    /// Whether any form may apply to an instruction with this opcode.
    pub fn has_forms_for(&self, opcode: Opcode) -> bool {
        self.word(3 + 2 * self.count + opcode as usize / 32) >> (opcode as usize % 32) & 1 == 1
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

/// Whether a float has no bits of fraction, or is a NaN. Rounding to another format keeps that so.
#[inline]
pub(super) fn is_round(float: f64) -> bool {
    float.to_bits() << 12 == 0 || float.is_nan()
}

/// A `samesign` compare has the key of the unsigned one.
#[inline]
pub(super) fn key_of(editor: &Editor<'_>, value: Value) -> u16 {
    let Some(inst) = value.as_inst() else {
        return match editor.ctx.as_const(value) {
            Some(ConstKind::Int(_) | ConstKind::Float(_)) => Test::NUMBER,
            Some(_) => key_of_constant(editor, value),
            None => Test::NO_KEY,
        };
    };
    match editor.op(inst) {
        &Operation { opcode: Opcode::ICmp, flags, detail: Detail::Compare(how), .. }
            if flags.contains(Flags::SAMESIGN) && how.is_signed() =>
        {
            Operator::from(OperatorKind::Compare(how.with_signedness(false))).0
        }
        _ => Operator::of_inst(editor, inst).map_or(Test::NO_KEY, |op| op.0),
    }
}

#[inline(never)]
fn key_of_constant(editor: &Editor<'_>, value: Value) -> u16 {
    let ctx = editor.ctx;
    let is_lane = |&lane: &truefold_ir::Const| {
        matches!(ctx.const_kind(lane), ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Poison)
    };
    match ctx.as_const(value) {
        Some(ConstKind::Aggregate(lanes)) if editor.ty(value).is_vector() && lanes.iter().all(is_lane) => Test::NUMBER,
        Some(ConstKind::Poison) => Test::SPECIAL + Special::Poison as u16,
        Some(ConstKind::Undef) => Test::SPECIAL + Special::Undef as u16,
        Some(ConstKind::Zero) => Test::SPECIAL + Special::Null as u16,
        _ => Test::NO_KEY,
    }
}
