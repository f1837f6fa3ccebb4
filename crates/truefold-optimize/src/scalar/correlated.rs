//! `correlated-propagation`: uses what branches and ranges say of a value where it is used.
//!
//! ```text
//!       %small = icmp ult i32 %x, 8
//!       br i1 %small, label %then, label %else
//! then: %c = icmp ult i32 %x, 10                  =>   true
//! ```
//!
//! It decides compares, folds phis and narrows unsigned divisions. `instcombine` asks the same analyses, and so does
//! the rest of what LLVM's pass does: signed to unsigned, flags, selects, minima and maxima.

use truefold_analysis::Facts;
use truefold_ir::{Block, Editor, Flags, Inst, Opcode, Predicate, Type, Value, require};

pub(super) fn run(editor: &mut Editor<'_>) {
    let mut facts = Facts::new(editor);
    let insts: Vec<Inst> =
        editor.dominators().reverse_postorder().iter().flat_map(|&block| editor.insts(block)).collect();
    for inst in insts {
        let simpler = match editor.opcode(inst) {
            Opcode::ICmp => decided(editor, &mut facts, inst),
            Opcode::Phi => common_value(editor, inst),
            Opcode::UDiv | Opcode::URem => narrow_division(editor, &mut facts, inst),
            _ => None,
        };
        simpler.inspect(|&value| editor.replace(inst, value));
    }
    if editor.blocks().collect::<Vec<_>>().into_iter().filter(|&block| editor.fold_terminator(block)).count() > 0 {
        editor.remove_unreachable_blocks();
    }
}

fn decided(editor: &Editor<'_>, facts: &mut Facts, compare: Inst) -> Option<Value> {
    let [left, right] = *editor.operands(compare) else { return None };
    let truth = facts.compare(editor, editor.op(compare).predicate()?, left, right, compare)?;
    Some(editor.ctx.small_int(editor.ty(compare), truth.into()).into())
}

/// The one integer that a phi takes, if its other arms are the constants which that equals on their edges.
///
/// ```text
/// a:    %zero = icmp eq i32 %x, 0
///       br i1 %zero, label %join, label %b
/// join: %y = phi i32 [ 0, %a ], [ %x, %b ]   =>   %x
/// ```
fn common_value(editor: &Editor<'_>, phi: Inst) -> Option<Value> {
    let (common, _) = editor.incoming(phi).find(|(value, _)| !value.is_const()).filter(|_| editor.ty(phi).is_int())?;
    let is_equal = |constant: Value, from: Block| {
        let (condition, yes, no) =
            editor.conditional_branch(editor.terminator(from)?).filter(|(_, yes, no)| yes != no)?;
        let compare =
            editor.defined_by(condition, Opcode::ICmp).filter(|&it| editor.operands(it) == [common, constant])?;
        let taken = match editor.op(compare).predicate()? {
            Predicate::Eq => yes,
            Predicate::Ne => no,
            _ => return None,
        };
        require(taken == editor.block_of(phi) && editor.ctx.as_int(constant).is_some())
    };
    let is_above = common.as_inst().is_none_or(|inst| editor.parent(inst) != editor.parent(phi));
    let agree = editor.incoming(phi).all(|(value, from)| value == common || is_equal(value, from).is_some());
    (agree && is_above && editor.dominators().is_available(editor, common, phi)).then_some(common)
}

/// A division of 64 bits takes many processors several times as long as one of 32.
///
/// ```text
/// udiv i64 %x, %y   =>   zext (udiv i32 (trunc %x), (trunc %y))      ; if both are below 2^32
/// ```
fn narrow_division(editor: &mut Editor<'_>, facts: &mut Facts, division: Inst) -> Option<Value> {
    let ([dividend, divisor], op) = (*editor.operands(division).first_chunk()?, *editor.op(division));
    let mut fits = |value| facts.known(editor, value, division).is_some_and(|known| known.umax() <= u32::MAX.into());
    require(op.ty.int_width()? > 32 && fits(dividend) && fits(divisor))?;
    let mut builder = editor.before(division);
    let [dividend, divisor] = [dividend, divisor].map(|value| builder.trunc(value, Type::I32));
    let narrow = builder.binary(op.opcode, op.flags & Flags::EXACT, dividend, divisor);
    Some(builder.zext(narrow, op.ty))
}
