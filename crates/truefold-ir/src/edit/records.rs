//! Edits to debug records, for variables that leave memory.

use smallvec::SmallVec;

use crate::debug::{Expression, Step, op};
use crate::{Body, DebugRecord, Detail, Editor, Inst, Md, Opcode, Operation, Position, RecordKind, Type, Value};

impl Body {
    /// What an item of a block says, if it is a debug record.
    #[inline]
    pub fn record(&self, item: Inst) -> Option<DebugRecord> {
        if let Detail::Record(record) = self.op(item).detail { Some(record) } else { None }
    }
}

impl Editor<'_> {
    /// Changes what a debug record says.
    pub fn set_record(&mut self, item: Inst, record: DebugRecord) {
        self.set_op(item, self.op(item).with_detail(Detail::Record(record)));
    }

    /// Inserts a debug record with one location.
    pub fn insert_record(&mut self, at: Position, record: DebugRecord, value: Value, location: Option<Md>) -> Inst {
        let op = Operation::new(Opcode::DebugRecord, Type::VOID).with_detail(Detail::Record(record));
        let item = self.insert(at, op, &[value]);
        self.set_location(item, location);
        item
    }

    /// The records of one kind that mention a value, the oldest first.
    pub fn records_of(&self, value: impl Into<Value>, kind: RecordKind) -> SmallVec<[Inst; 2]> {
        let users = self.debug_uses(value).map(|used| used.user);
        let mut records: SmallVec<[Inst; 2]> =
            users.filter(|&user| self.record(user).is_some_and(|record| record.kind == kind)).collect();
        records.sort_unstable_by_key(|record| record.index());
        records.dedup();
        records
    }

    /// Says that from `at` on, the memory which a `dbg_declare` names holds `value`. If that is only a part of the
    /// variable, all that can be said is that the variable is no longer known.
    pub fn describe_contents(&mut self, declare: Inst, value: Value, at: Position) {
        let Some(record) = self.record(declare) else { return };
        let expression = Expression::read(self.ctx, record.expression);
        let ty = self.ty(value);
        let is_whole = if expression.starts_with_deref() {
            expression.steps.len() == 1
        } else {
            let storage = || self.allocated_size(self.ctx, self.operand(declare, 0).as_inst()?)?.checked_mul(8);
            let needed = expression.fragment.map(|part| part.bits).or_else(|| self.ctx.variable_bits(record.variable));
            needed.or_else(storage).zip(self.ctx.alloc_size(ty)).is_some_and(|(bits, size)| bits.div_ceil(8) <= size)
        };
        let value = if is_whole { value } else { self.ctx.poison(ty).into() };
        let location = self.ctx.without_line(self.location(declare));
        self.insert_record(at, DebugRecord { kind: RecordKind::Value, ..record }, value, location);
    }

    /// Says that from `at` on, the variable of a `dbg_declare` can be read from its memory.
    pub fn describe_in_memory(&mut self, declare: Inst, at: Position) {
        let Some(record) = self.record(declare) else { return };
        let mut expression = Expression::read(self.ctx, record.expression);
        expression.steps.push(Step::bare(op::DEREF));
        let record = DebugRecord { kind: RecordKind::Value, expression: Some(expression.intern(self.ctx)), ..record };
        self.insert_record(at, record, self.operand(declare, 0), self.ctx.without_line(self.location(declare)));
    }
}
