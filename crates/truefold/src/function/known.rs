//! Known bits and ranges.

use std::ops::RangeInclusive;

use truefold_analysis::Facts;

use super::{Function, Inst, Value};
use crate::Result;
use crate::error::invalid;

/// What is known of an integer or a pointer, in every lane of a vector. It holds unless the value is poison.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Known {
    /// How many bits the value has.
    pub width: u32,
    /// The bits that are zero.
    pub zeros: u128,
    /// The bits that are one.
    pub ones: u128,
    /// Its bounds as an unsigned number.
    pub unsigned: RangeInclusive<u128>,
    /// Its bounds as a signed number.
    pub signed: RangeInclusive<i128>,
}

/// Analysis.
impl<'f> Function<'f> {
    /// What is known of a value just before the instruction `at`, where dominating branches and assumptions count.
    ///
    /// Answers are cached, and stay true as you edit. It is an error if the value is no integer or pointer of up to
    /// 128 bits, or if the function is not finished: it may lack a terminator, say.
    ///
    /// ```
    /// let module = truefold::Module::read("define i8 @f(i8 %x) { %r = and i8 %x, 12  ret i8 %r }")?;
    /// let known = module.inspect(|f| f.known(f.insts()[0], f.insts()[1])).remove(0)?;
    /// assert_eq!((known.zeros, known.unsigned), (0b1111_0011, 0..=12));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn known(&self, value: impl Into<Value<'f>>, at: Inst<'f>) -> Result<Known> {
        let (value, at) = (self.usable(value)?, self.live(at)?);
        let mut facts = self.facts.borrow_mut();
        if facts.is_none() {
            self.verify()?;
        }
        let known = facts.get_or_insert_with(|| Facts::new(self.editor())).known(self.editor(), value, at);
        let known = known.ok_or_else(|| invalid!("the bits of {} are not tracked", self.ty(Value::new(value))))?;
        Ok(Known {
            width: known.width(),
            zeros: known.zeros(),
            ones: known.ones(),
            unsigned: known.umin()..=known.umax(),
            signed: known.smin()..=known.smax(),
        })
    }
}
