//! Walking the tree over an instruction.

use truefold_ir::{ConstKind, Editor, Flags, Inst, Int, Type, Value, pattern};

use super::{Table, Test};
use crate::lower::MAX_MATCHED;
use crate::{Form, Operator, OperatorKind, Special};

/// Each node of a pattern has at most three operands.
const REGISTERS: usize = 4 * MAX_MATCHED;
const NO_KEY: u16 = u16::MAX;
const UNKNOWN_KEY: u16 = u16::MAX - 1;

struct Walk<'w, 'a, F> {
    table: &'w Table,
    words: &'w [[u8; 4]],
    editor: &'w Editor<'a>,
    values: [Value; REGISTERS],
    keys: [u16; REGISTERS],
    /// Only forms of a lower rank are still of interest.
    limit: usize,
    accept: F,
}

impl Table {
    /// Offers `accept` forms of a rank below `limit` whose pattern an instruction has, with the value of each of the
    /// pattern's nodes. The last one that it accepts is the best.
    ///
    /// The tree checks a pattern's shape; types, constants and conditions are for `accept` to check.
    #[inline]
    pub fn find(
        &self,
        editor: &Editor<'_>,
        inst: Inst,
        limit: usize,
        accept: impl FnMut(usize, &Form, &[Value]) -> bool,
    ) {
        let (words, root) = (self.bytes.as_chunks().0, Value::from(inst));
        let (values, keys) = ([root; REGISTERS], [UNKNOWN_KEY; REGISTERS]);
        let mut walk = Walk { table: self, words, editor, values, keys, limit, accept };
        walk.visit(self.word(1), 1);
    }

    /// How many forms make no instruction. They rank before all others.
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

impl<F: FnMut(usize, &Form, &[Value]) -> bool> Walk<'_, '_, F> {
    /// Visits a node, with the registers below `free` loaded.
    fn visit(&mut self, node: usize, free: usize) {
        let &[best, leaves, branches, ref rest @ ..] = &self.words[node..] else { return };
        if word(best) >= self.limit {
            return;
        }
        let (leaves, rest) = rest.as_chunks::<2>().0.split_at(word(leaves));
        for &[[kind, register, low, high], target] in &rest[..word(branches)] {
            let (register, argument) = (usize::from(register) % REGISTERS, u16::from_le_bytes([low, high]));
            if kind == Test::KEY {
                self.switch(register, word(target), argument.into(), free);
            } else if self.passes(kind, self.values[register], argument) {
                self.visit(word(target), free);
            }
        }
        for &[rank, registers] in leaves {
            if word(rank) < self.limit {
                self.try_form(word(rank), word(registers));
            }
        }
    }

    #[inline]
    fn switch(&mut self, register: usize, edges: usize, count: usize, free: usize) {
        let value = self.values[register];
        if self.keys[register] == UNKNOWN_KEY {
            self.keys[register] = key_of(self.editor, value);
        }
        let edges = &self.words[edges..].as_chunks::<2>().0[..count];
        let key = self.keys[register];
        self.follow(edges, key, value, free);
        // A `samesign` compare is also the compare of the other signedness.
        if let Some(inst) = value.as_inst()
            && self.editor.flags(inst).contains(Flags::SAMESIGN)
            && let Some(predicate) = self.editor.op(inst).predicate().filter(|p| !p.is_equality())
        {
            let twin = OperatorKind::Compare(predicate.with_signedness(!predicate.is_signed()));
            self.follow(edges, Operator::from(twin).0, value, free);
        }
    }

    #[inline]
    fn follow(&mut self, edges: &[[[u8; 4]; 2]], key: u16, value: Value, mut free: usize) {
        let Ok(edge) = edges.binary_search_by_key(&usize::from(key), |&[key, _]| word(key)) else { return };
        for &operand in value.as_inst().map_or(&[][..], |inst| self.editor.arguments(inst)) {
            (self.values[free % REGISTERS], self.keys[free % REGISTERS]) = (operand, UNKNOWN_KEY);
            free += 1;
        }
        self.visit(word(edges[edge][1]), free);
    }

    #[inline]
    fn passes(&self, kind: u8, value: Value, argument: u16) -> bool {
        let editor = self.editor;
        match kind {
            Test::SAME => value == self.values[usize::from(argument) % REGISTERS],
            Test::SMALL => pattern::int_or_poison(editor, value)
                .is_some_and(|int| *int == Int::signed(int.width(), (argument as i16).into())),
            Test::BOOL => editor.ctx.scalar_type(editor.ty(value)) == Type::I1,
            Test::SHORTCUT => match argument {
                Test::IS_BOOL => editor.ctx.scalar_type(editor.ty(value)) == Type::I1,
                Test::IS_VECTOR => editor.ty(value).is_vector(),
                _ => editor.ctx.as_int(value).is_none_or(|int| int.is_signed_min() || int.is_signed_max()),
            },
            Test::FLAGS => value.as_inst().is_some_and(|inst| editor.flags(inst).bits() & argument == argument),
            _ => editor.has_one_use(value),
        }
    }

    fn try_form(&mut self, rank: usize, registers: usize) {
        let form = self.table.form(rank);
        let mut values = [self.values[0]; MAX_MATCHED];
        for (value, &register) in values.iter_mut().zip(&self.table.bytes[registers..][..form.matched]) {
            *value = self.values[usize::from(register) % REGISTERS];
        }
        if (self.accept)(rank, form, &values[..form.matched]) {
            self.limit = rank;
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
