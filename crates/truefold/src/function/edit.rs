//! Changing the instructions that are there.

use super::{Function, Inst, Value};
use crate::error::{ensure, invalid};
use crate::{Flags, Result};

/// Editing.
///
/// ```
/// use truefold::{Flags, Module};
///
/// let mut module = Module::read("define i8 @f(i8 %x) { %a = add i8 %x, 0  %b = mul i8 %a, %a  ret i8 %b }")?;
/// module.run_pass(|f| {
///     let [add, mul, _] = f.insts()[..] else { return Ok(()) };
///     assert!(f.erase(add).is_err(), "it is in use");
///     f.replace(add, f.arg(0)?)?;
///     f.set_operand(mul, 1, f.int(f.ty(mul), 3)?)?;
///     f.set_flags(mul, Flags::NSW)?;
///     f.set_name(mul, "triple")
/// })?;
/// assert!(module.to_string().contains("{\n  %triple = mul nsw i8 %x, 3\n  ret i8 %triple\n}"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// Makes each use of an instruction a use of a value of the same type, and erases it. Debug records follow, and a
    /// new instruction with no name takes the name of the old.
    pub fn replace(&mut self, inst: Inst<'f>, value: impl Into<Value<'f>>) -> Result<()> {
        let old = self.live(inst)?;
        let new = self.typed(value, self.type_of(old))?;
        ensure!(new != old.into(), "an instruction cannot replace itself");
        self.note_removal(inst);
        self.edit().replace(old, new);
        Ok(())
    }

    /// Erases an instruction that has no use. The block of a terminator will need a new one.
    pub fn erase(&mut self, inst: Inst<'f>) -> Result<()> {
        ensure!(
            !self.editor().is_used(self.live(inst)?),
            "this '{}' cannot be erased: it is in use",
            self.opcode(inst)
        );
        self.note_removal(inst);
        self.edit().erase(inst.0);
        Ok(())
    }

    /// Changes one of an instruction's [operands](Self::operands) to a value of the same type.
    pub fn set_operand(&mut self, inst: Inst<'f>, position: usize, value: impl Into<Value<'f>>) -> Result<()> {
        let place = self.operand_positions(self.live(inst)?).nth(position);
        let place = place.ok_or_else(|| invalid!("this '{}' has no operand {position}", self.opcode(inst)))?;
        let (op, old) = (self.body().op(inst.0), self.body().operand(inst.0, place));
        let new = self.typed(value, self.type_of(old))?;
        if op.opcode.is_pure() {
            let mut operands = self.body().operands(inst.0).to_vec();
            operands[place] = new;
            self.check_operation(op, &operands)?;
        } else if old.is_const() && (op.opcode.is_call() || op.opcode.is_terminator()) {
            // It may be a callee, a case or an immediate, which the analyses rely on. They start again by verifying.
            self.forget_facts();
        }
        self.edit().set_operand(inst.0, place, new);
        Ok(())
    }

    /// Sets an instruction's flags, which must suit it.
    pub fn set_flags(&mut self, inst: Inst<'f>, flags: Flags) -> Result<()> {
        self.check_flags(self.body().op(self.live(inst)?), flags)?;
        self.edit().set_flags(inst.0, flags.0);
        Ok(())
    }

    /// Names an argument or a result; a constant is left as it is. If the name is taken, a number is appended later.
    pub fn set_name(&mut self, value: impl Into<Value<'f>>, name: &str) -> Result<()> {
        check_name(name)?;
        let value = self.usable(value)?;
        self.edit().set_name(value, name);
        self.is_touched = true;
        Ok(())
    }

    pub(super) fn note_removal(&mut self, inst: Inst<'f>) {
        if self.body().opcode(inst.0).is_terminator() {
            self.forget_facts();
        }
    }
}

pub(super) fn check_name(name: &str) -> Result<()> {
    ensure!(!name.contains('\0'), "a name cannot hold a NUL, as {name:?} does");
    Ok(())
}
