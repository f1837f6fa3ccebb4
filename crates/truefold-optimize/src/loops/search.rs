//! The part of `loop-idiom` for a loop that only counts the steps to a zero. One operation tells how many there are.
//!
//! ```text
//! loop: %n  = phi i64 [ 0, %entry ], [ %next, %loop ]      entry: %n = call i64 @strlen(ptr %s)
//!       %at = getelementptr i8, ptr %s, i64 %n        =>
//!       %c  = load i8, ptr %at      ; until it is 0
//!
//! loop: %x  = phi i32 [ %v, %entry ], [ %y, %loop ]        entry: %z = call i32 @llvm.ctlz(i32 %v, i1 false)
//!       %y  = lshr i32 %x, 1        ; until %x is 0   =>          %n = sub i32 32, %z
//! ```

use truefold_analysis::induction::Induction;
use truefold_ir::pattern::{any, compare, int};
use truefold_ir::{Builder, Editor, Flags, Global, Inst, Intrinsic, Opcode, Position, Predicate, Type, Value, require};

use super::deletion::has_no_effect;
use super::shared::{ClosedForm, LoopView, Recurrence, expand_value};

enum Search {
    /// For the end of the string at this address.
    Length { strlen: Global, address: Box<Recurrence> },
    /// For the highest bit of a number, of which the first test misses so many low bits.
    HighestBit { start: Value, shifted: u32 },
}

pub(super) fn replace(editor: &mut Editor<'_>, view: &LoopView) -> Option<()> {
    let &[block] = view.blocks() else { return None };
    let (condition, yes, no) = editor.conditional_branch(editor.terminator(block)?)?;
    let (how, tested, bound) = editor.matches(condition, compare(any, int))?;
    let (goes_on, exit) = if yes == block { (how.predicate, no) } else { (how.predicate.inverse(), yes) };
    // The loop goes on while the tested value has any bit set but these lowest ones.
    let ignored = match goes_on {
        Predicate::Ne if bound.is_zero() => 0,
        Predicate::Ugt if bound.is_mask() => bound.active_bits(),
        Predicate::Uge if bound.is_power_of_two() => bound.trailing_zeros(),
        _ => return None,
    };
    require(exit != block)?;
    let tested = tested.as_inst().filter(|&it| editor.parent(it) == Some(block) && editor.ty(it).is_int())?;
    require(matches!(editor.opcode(tested), Opcode::Load | Opcode::LShr | Opcode::Phi) && has_no_effect(editor, view))?;

    let mut induction = view.induction(editor)?;
    let live = view.insts(editor).filter(|&inst| view.is_live_out(editor, inst));
    let forms: Vec<_> =
        live.map(|inst| Some((inst, ClosedForm::of(editor, view, &mut induction, inst)?))).collect::<Option<_>>()?;
    require(!forms.is_empty())?;
    let search = Search::of(editor, view, &mut induction, tested, ignored)?;
    let (entrance, location) = (view.make_entrance(editor)?, editor.location(tested));
    let count = search.expand(&mut editor.builder(Position::Before(entrance), location));
    view.use_closed_forms(editor, &forms, entrance, |builder, ty| builder.resize(count, ty, false));
    editor.jump_instead(block, exit);
    Some(())
}

impl Search {
    fn of(editor: &Editor<'_>, view: &LoopView, induction: &mut Induction, tested: Inst, ignored: u32) -> Option<Self> {
        if editor.opcode(tested) == Opcode::Load {
            let address = editor.operand(tested, 0);
            require(ignored == 0 && editor.ty(tested) == Type::I8 && editor.ty(address) == Type::PTR)?;
            // In a funclet a call needs a bundle that names it, or the back end takes the call to be unreachable.
            require(!may_have_funclets(editor))?;
            let address = Recurrence::of(editor, view, induction, address).filter(|it| it.step() == 1)?.into();
            return Some(Self::Length { strlen: truefold_combine::library_function(editor, "strlen")?, address });
        }
        let is_shifted = editor.opcode(tested) == Opcode::LShr;
        let phi = if is_shifted { editor.operand(tested, 0) } else { tested.into() };
        let phi = editor.defined_by(phi, Opcode::Phi).filter(|&phi| editor.parent(phi) == Some(view.header))?;
        let (start, next) = induction.arms(editor, phi)?;
        let shift = editor.defined_by(next, Opcode::LShr).filter(|&shift| !is_shifted || shift == tested)?;
        require(editor.operand(shift, 0) == phi.into() && editor.ctx.as_int(editor.operand(shift, 1))?.is_one())?;
        let (width, shifted) = (editor.ty(phi).int_width()?, ignored + u32::from(is_shifted));
        ((8..=64).contains(&width) && shifted < width).then_some(Self::HighestBit { start, shifted })
    }

    /// How often the back edge is taken.
    fn expand(&self, builder: &mut Builder<'_, '_>) -> Value {
        let ctx = builder.ctx();
        match *self {
            Self::Length { strlen, ref address } => {
                let string = expand_value(builder, address, None);
                builder.call(Flags::NONE, strlen, &[string]).into()
            }
            Self::HighestBit { start, shifted } => {
                let ty = builder.ty(start);
                let first = builder.lshr(start, ctx.small_int(ty, shifted.into()));
                let zeros = builder.intrinsic(Flags::NONE, Intrinsic::CTLZ, &[ty], &[first, ctx.bool(false).into()]);
                builder.sub(ctx.small_int(ty, ty.int_width().expect("an integer").into()), zeros)
            }
        }
    }
}

/// Whether the function has a personality, other than those that are known to use landing pads.
fn may_have_funclets(editor: &Editor<'_>) -> bool {
    let lands =
        |name: &[u8]| matches!(name, b"__gxx_personality_v0" | b"__gcc_personality_v0" | b"rust_eh_personality");
    editor.personality().is_some() && !editor.personality_name().is_some_and(lands)
}
