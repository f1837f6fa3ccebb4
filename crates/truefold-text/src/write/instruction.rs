//! Instructions and debug records.

use truefold_ir::{
    Access, Align, Alloca, AtomicOrdering, Body, DebugRecord, Detail, Flags, Inst, Opcode, Operation, RecordKind, Type,
    Value,
};

use super::function::FunctionWriter;
use super::text::{Text, padded};

static OPCODES: [[u8; 16]; Opcode::ALL.len()] = padded!(Opcode, 16, "");
static RECORDS: [[u8; 32]; RecordKind::ALL.len()] = padded!(RecordKind, 32, "(");

impl FunctionWriter<'_> {
    /// An instruction or a debug record, without the indentation of its first line. Any operands are taken,
    /// since the verifier's messages show instructions that are not valid.
    #[inline(always)]
    pub fn item(&mut self, out: &mut Text, body: &Body, item: Inst) {
        let (location, list) = (body.location(item), body.attachments(item));
        if let Detail::Record(record) = body.op(item).detail {
            return self.record(out.put("  "), body, item, record);
        }
        self.bare_instruction(out, body, item);
        let numbering = self.numbering;
        if let Some(location) = location {
            numbering.metadata(out.put(", !dbg "), location);
        }
        if !list.is_empty() {
            let spell = |out: &mut Text| numbering.attachments(out, ", ", numbering.ctx.attachments_in_order(list));
            self.attachments.put(out, list.index(), spell);
        }
        if self.numbering.has_relocations {
            self.relocation_comment(out, body, item);
        }
    }

    /// An instruction up to its metadata.
    #[inline]
    pub fn bare_instruction(&mut self, out: &mut Text, body: &Body, item: Inst) {
        let (op, operands) = (body.op(item), body.operands(item));
        if op.ty != Type::VOID {
            self.local(out, item.into());
            out.put(" = ");
        }
        if let Detail::Call(call) = &op.detail {
            self.call(out, body, item, call);
        } else {
            self.put_flags(out.put_padded(&OPCODES[op.opcode as usize]), op.flags);
            self.operation(out, body, op, operands);
        }
    }

    /// What follows the opcode and the flags.
    #[inline]
    fn operation(&mut self, out: &mut Text, body: &Body, op: &Operation, operands: &[Value]) {
        match (op.detail, operands) {
            (Detail::None, _) => self.plain_operation(out, body, op, operands),
            (Detail::Compare(predicate), &[left, right]) => {
                self.predicates.put(out, predicate as usize, |out| _ = out.put(" ").put(predicate.keyword()).put(" "));
                self.typed(out, body, left);
                self.value(out.put(", "), body, right);
            }
            (Detail::Gep(indexed), _) => {
                self.ty(out.put(" "), indexed);
                self.typed_operands(out.put(","), body, operands);
            }
            (Detail::Access(access), []) => self.ordering(out, access),
            (Detail::Access(access), _) => {
                out.put_if(access.ordering != AtomicOrdering::NotAtomic, " atomic")
                    .put_if(access.volatile, " volatile");
                if op.opcode == Opcode::Load {
                    self.ty(out.put(" "), op.ty);
                    out.put(",");
                }
                self.access(out, body, operands, access, None);
            }
            (Detail::CmpXchg { access, failure, weak }, _) => {
                out.put_if(weak, " weak").put_if(access.volatile, " volatile");
                self.access(out, body, operands, access, Some(failure));
            }
            (Detail::AtomicRmw(operation, access), _) => {
                out.put_if(access.volatile, " volatile").put(" ").put(operation.keyword());
                self.access(out, body, operands, access, None);
            }
            (Detail::Alloca(alloca), &[count]) => self.alloca(out, body, op.ty, alloca, count),
            (Detail::Indices(indices), _) => {
                self.typed_list(out.put(" "), body, operands);
                self.numbering.ctx.indices(indices).iter().for_each(|&index| _ = out.put(", ").number(index));
            }
            _ => self.exception_handling(out, body, op, operands),
        }
    }

    #[inline]
    fn plain_operation(&mut self, out: &mut Text, body: &Body, op: &Operation, operands: &[Value]) {
        match (op.opcode, operands) {
            (opcode, &[left, right]) if opcode.is_binary() => {
                self.typed(out.put(" "), body, left);
                self.value(out.put(", "), body, right);
            }
            (opcode, &[value]) if opcode.is_cast() => {
                self.typed(out.put(" "), body, value);
                self.ty(out.put(" to "), op.ty);
            }
            (Opcode::Phi, _) => {
                self.ty(out.put(" "), op.ty);
                out.put(" ").list(operands.as_chunks().0, |out, &[value, from]| {
                    self.value(out.put("[ "), body, value);
                    self.value(out.put(", "), body, from);
                    out.put(" ]");
                });
            }
            (Opcode::Ret, []) => _ = out.put(" void"),
            (Opcode::Switch, [_, _, cases @ ..]) => {
                self.typed_list(out.put(" "), body, &operands[..2]);
                out.put(" [");
                cases.chunks(2).for_each(|case| self.typed_list(out.put("\n    "), body, case));
                out.put("\n  ]");
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.typed(out.put(" "), body, *address);
                self.typed_list(out.put(", ["), body, targets);
                out.put("]");
            }
            (Opcode::VaArg, &[list]) => {
                self.typed(out.put(" "), body, list);
                self.ty(out.put(", "), op.ty);
            }
            (Opcode::ShuffleVector, &[_, _, mask]) if let Some(mask) = mask.as_const() => {
                self.typed_list(out.put(" "), body, &operands[..2]);
                self.masks.put(out.put(", "), mask.index(), |out| self.numbering.shuffle_mask(out, mask));
            }
            (Opcode::CleanupRet | Opcode::CatchRet | Opcode::CleanupPad | Opcode::CatchPad, _) => {
                self.exception_handling(out, body, op, operands);
            }
            _ => self.typed_operands(out, body, operands),
        }
    }

    #[inline]
    fn access(
        &mut self,
        out: &mut Text,
        body: &Body,
        operands: &[Value],
        access: Access,
        failure: Option<AtomicOrdering>,
    ) {
        self.typed_operands(out, body, operands);
        if access.ordering != AtomicOrdering::NotAtomic {
            self.ordering(out, access);
        }
        if let Some(failure) = failure {
            out.put(" ").put(failure.keyword());
        }
        self.alignment(out, access.align);
    }

    fn ordering(&self, out: &mut Text, access: Access) {
        if let Some(scope) = access.scope {
            out.put(" syncscope(").quoted(self.numbering.ctx.bytes(scope)).put(")");
        }
        out.put(" ").put(access.ordering.keyword());
    }

    #[inline(never)]
    fn alloca(&mut self, out: &mut Text, body: &Body, pointer: Type, alloca: Alloca, count: Value) {
        out.put_if(alloca.inalloca, " inalloca").put_if(alloca.swifterror, " swifterror");
        self.ty(out.put(" "), alloca.allocated);
        if !self.numbering.ctx.as_int(count).is_some_and(|count| count.is_one() && count.width() == 32) {
            self.typed(out.put(", "), body, count);
        }
        self.alignment(out, alloca.align);
        if let Some(space @ 1..) = pointer.address_space() {
            out.put(",").address_space(space);
        }
    }

    #[cold]
    fn exception_handling(&mut self, out: &mut Text, body: &Body, op: &Operation, operands: &[Value]) {
        match (op.opcode, op.detail, operands) {
            (_, Detail::LandingPad { cleanup }, clauses) => {
                self.ty(out.put(" "), op.ty);
                out.put_if(cleanup, "\n          cleanup");
                for &clause in clauses {
                    let is_filter = body.type_of(self.numbering.ctx, clause).is_array();
                    self.typed(out.put("\n          ").put(if is_filter { "filter " } else { "catch " }), body, clause);
                }
            }
            (_, Detail::CatchSwitch { has_unwind_target }, [parent, targets @ ..]) => {
                let (unwind, handlers) = targets.split_at(targets.len().min(has_unwind_target.into()));
                self.value(out.put(" within "), body, *parent);
                self.typed_list(out.put(" ["), body, handlers);
                self.unwind_target(out.put("]"), body, unwind);
            }
            (Opcode::CleanupPad | Opcode::CatchPad, _, [parent, arguments @ ..]) => {
                self.value(out.put(" within "), body, *parent);
                self.typed_list(out.put(" ["), body, arguments);
                out.put("]");
            }
            (Opcode::CatchRet, _, &[pad, target]) => {
                self.value(out.put(" from "), body, pad);
                self.typed(out.put(" to "), body, target);
            }
            (Opcode::CleanupRet, _, [pad, unwind @ ..]) => {
                self.value(out.put(" from "), body, *pad);
                self.unwind_target(out, body, unwind);
            }
            _ => self.typed_list(out.put(" "), body, operands),
        }
    }

    fn unwind_target(&mut self, out: &mut Text, body: &Body, target: &[Value]) {
        self.typed_list(out.put(" unwind ").put_if(target.is_empty(), "to caller"), body, target);
    }

    #[inline(never)]
    fn record(&mut self, out: &mut Text, body: &Body, item: Inst, record: DebugRecord) {
        let numbering = self.numbering;
        let (locations, assignment) = body.operands(item).split_at(body.record_locations(item).len());
        out.put("#").put_padded(&RECORDS[record.kind as usize]);
        if record.kind != RecordKind::Label {
            self.described(out, body, locations, record.list);
            out.put(", ");
        }
        numbering.metadata(out, record.variable);
        if let Some(expression) = record.expression {
            self.expression(out.put(", "), expression);
        }
        if !assignment.is_empty() {
            self.described(out.put(", "), body, assignment, false);
        }
        numbering.nullable_metadata(out.put(", "), body.location(item));
        out.put(")");
    }

    /// Each flag, with a space before it.
    #[inline(always)]
    pub fn put_flags(&mut self, out: &mut Text, flags: Flags) {
        // No operation has both the fast-math flags, which are the high byte, and others. That keeps the table small.
        match flags.bits().to_le_bytes().map(usize::from) {
            [index, 0] => self.flags.put(out, index, |out| _ = out.flags(flags)),
            [0, index] => self.flags.put(out, 256 + index, |out| _ = out.flags(flags)),
            _ => _ = out.flags(flags),
        }
    }

    #[inline]
    fn alignment(&mut self, out: &mut Text, align: Align) {
        self.alignments.put(out, align.log2() as usize, |out| _ = out.put(", align ").number(align.bytes()));
    }
}
