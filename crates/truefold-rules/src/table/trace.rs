//! Matching one form by itself, to tell where its pattern and an instruction part ways.

use truefold_ir::{Editor, Flags, Inst, Value};

use super::Test;
use super::variants::{Variant, variants};
use super::walk::key_of;
use crate::{Form, Id};

/// Where an instruction lacks the shape of a pattern.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    /// How many tests it has passed before.
    pub progress: usize,
    /// The value at fault.
    pub value: Value,
    /// What is amiss with it.
    pub fault: ShapeFault,
}

/// What is amiss with one value.
#[derive(Clone, Copy, Debug)]
pub enum ShapeFault {
    /// It is not what this node asks for.
    IsNot(Id),
    /// It is not this other value, which the pattern gives the same name.
    DiffersFrom(Value),
    /// It lacks these flags.
    Lacks(Flags),
    /// It has more than one use.
    IsShared,
}

impl Form {
    /// For each way in which the pattern may be written: the value of each of its nodes, or the first mismatch.
    pub fn trace(&self, editor: &Editor<'_>, root: Inst) -> Vec<Result<Vec<Value>, Mismatch>> {
        variants(self).unwrap_or_default().iter().map(|variant| trace(variant, editor, root)).collect()
    }
}

fn trace(variant: &Variant, editor: &Editor<'_>, root: Inst) -> Result<Vec<Value>, Mismatch> {
    let mut values = [Value::from(root); 1 << u8::BITS];
    for (progress, test) in variant.shape().iter().enumerate() {
        let value = values[usize::from(test.register)];
        let fault = match test.kind {
            Test::KEY if u32::from(key_of(editor, value)) != test.argument => {
                variant.registers.iter().position(|&it| it == test.register).map(|id| ShapeFault::IsNot(id as Id))
            }
            Test::KEY => {
                let operands = value.as_inst().map_or(&[][..], |inst| editor.arguments(inst));
                values[usize::from(test.free)..].iter_mut().zip(operands.iter().take(3)).for_each(|(to, &it)| *to = it);
                None
            }
            Test::SAME => Some(values[test.argument as usize]).filter(|&it| it != value).map(ShapeFault::DiffersFrom),
            Test::FLAGS => {
                let present = value.as_inst().map_or(Flags::NONE, |inst| editor.flags(inst));
                let missing = Flags::from_bits_retain(test.argument as u16) - present;
                (!missing.is_empty()).then_some(ShapeFault::Lacks(missing))
            }
            Test::ONCE => (!editor.has_one_use(value)).then_some(ShapeFault::IsShared),
            // Types and the values of constants are checked with the conditions.
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Mismatch { progress, value, fault });
        }
    }
    Ok(variant.registers.iter().map(|&register| values[usize::from(register)]).collect())
}
