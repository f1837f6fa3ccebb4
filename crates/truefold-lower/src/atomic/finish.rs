//! What every expansion ends with: dropping the steps that do nothing, and passing on the atomic's marks.

use smallvec::SmallVec;
use truefold_ir::{Attachments, Change, Const, Editor, Inst, Intrinsic, MdKind, Opcode, Predicate, Value, fold};

use super::Atomic;

/// The instructions that are made from now on, in the place of one atomic.
pub(super) struct Expansion {
    start: usize,
    metadata: Attachments,
}

impl Expansion {
    pub fn of(editor: &Editor<'_>, atomic: &Atomic) -> Self {
        Self { start: editor.changes().len(), metadata: editor.attachments(atomic.inst) }
    }

    /// Removes the new instructions that do nothing, and marks all the others.
    pub fn finish(self, editor: &mut Editor<'_>) {
        for inst in self.insts(editor) {
            match known_result(editor, inst) {
                Some(result) => {
                    editor.replace_uses(inst, result);
                    editor.erase(inst);
                }
                None => self.mark(editor, inst),
            }
        }
    }

    /// Marks only the new calls, and the new instructions that touch memory.
    pub fn mark_accesses(self, editor: &mut Editor<'_>) {
        for inst in self.insts(editor) {
            if editor.opcode(inst) == Opcode::Call || editor.op(inst).access().is_some() {
                self.mark(editor, inst);
            }
        }
    }

    fn insts(&self, editor: &Editor<'_>) -> Vec<Inst> {
        let inserted = |change: &Change| if let Change::Inserted(inst) = *change { Some(inst) } else { None };
        editor.changes()[self.start..].iter().filter_map(inserted).filter(|&inst| !editor.is_erased(inst)).collect()
    }

    fn mark(&self, editor: &mut Editor<'_>, inst: Inst) {
        let ctx = editor.ctx;
        for kind in [MdKind::PCSECTIONS, MdKind::MMRA] {
            if let Some(node) = ctx.attachment(self.metadata, kind)
                && (kind != MdKind::MMRA || touches_memory(editor, inst))
            {
                editor.set_attachments(inst, ctx.with_attachment(editor.attachments(inst), kind, node));
            }
        }
    }
}

fn touches_memory(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.op(inst).access().is_some()
        || editor.opcode(inst) == Opcode::Call
            && !matches!(editor.intrinsic_of(inst), Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END))
            && (editor.may_read(editor.ctx, inst) || editor.may_write(editor.ctx, inst))
}

/// What an instruction gives, if that is a constant or a value that exists already.
fn known_result(editor: &Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, op, operands) = (editor.ctx, editor.op(inst), editor.operands(inst));
    if !op.opcode.is_pure() {
        return None;
    }
    if let Some(constants) = operands.iter().map(|value| value.as_const()).collect::<Option<SmallVec<[Const; 3]>>>() {
        return fold::operation(ctx, op, &constants).map(Value::from);
    }
    match (op.opcode, operands) {
        (Opcode::Select, &[condition, yes, no]) => ctx.as_int(condition).map(|c| if c.is_one() { yes } else { no }),
        (Opcode::ICmp, &[left, right]) => known_comparison(editor, op.predicate()?, left, right),
        (opcode, &[left, right]) if opcode.is_binary() => known_arithmetic(editor, opcode, left, right)
            .or_else(|| known_arithmetic(editor, opcode, right, left).filter(|_| opcode.is_commutative())),
        (opcode, &[cast]) => {
            let first = cast.as_inst()?;
            let undoes = matches!(
                (editor.opcode(first), opcode),
                (Opcode::BitCast, Opcode::BitCast) | (Opcode::ZExt | Opcode::SExt, Opcode::Trunc)
            );
            undoes.then(|| editor.operand(first, 0)).filter(|&source| editor.ty(source) == op.ty)
        }
        _ => None,
    }
}

fn known_arithmetic(editor: &Editor<'_>, opcode: Opcode, left: Value, right: Value) -> Option<Value> {
    if opcode.is_shift() && editor.ctx.is_zero(left) {
        return Some(left);
    }
    let constant = editor.ctx.as_int(right)?;
    let (zero, ones) = (constant.is_zero(), constant.is_all_ones());
    match opcode {
        Opcode::And if zero => Some(right),
        Opcode::Or if ones => Some(right),
        Opcode::And => ones.then_some(left),
        Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor | Opcode::Shl | Opcode::LShr => zero.then_some(left),
        _ => None,
    }
}

fn known_comparison(editor: &Editor<'_>, predicate: Predicate, left: Value, right: Value) -> Option<Value> {
    let constant = editor.ctx.as_int(right)?;
    let answer = match predicate {
        Predicate::Uge if constant.is_zero() => true,
        Predicate::Ugt | Predicate::Ule if constant.is_all_ones() => predicate == Predicate::Ule,
        Predicate::Sgt | Predicate::Sle if constant.is_signed_max() => predicate == Predicate::Sle,
        Predicate::Ne if constant.is_zero() => {
            let flag = editor.operand(editor.defined_by(left, Opcode::ZExt)?, 0);
            return (editor.ty(flag).int_width() == Some(1)).then_some(flag);
        }
        _ => return None,
    };
    Some(editor.ctx.bool(answer).into())
}
