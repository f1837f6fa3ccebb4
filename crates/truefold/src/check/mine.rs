//! Finding new rules in programs.

pub use truefold_check::{MAX_MINED_SIZE, MinedRule};

use super::Prover;
use crate::error::ensure;
use crate::{Module, Result};

impl Prover {
    /// Finds up to `limit` rules that make expressions of up to `size` instructions in these modules cheaper, and proves
    /// them. Those that would fire most often come first. Optimize the modules before, or known rules are found again.
    ///
    /// ```
    /// use std::time::Duration;
    /// use truefold::{Module, check::Prover};
    ///
    /// let text = "define i8 @f(i8 %x, i8 %y) { %a = or i8 %x, %y  %r = and i8 %a, %x  ret i8 %r }";
    /// let rules = Prover::new(None, 1..=4, Duration::from_secs(1)).mine(&[Module::read(text)?], 4, 10)?;
    /// assert!(rules[0].text.ends_with("=> x\n"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn mine(&self, modules: &[Module], size: usize, limit: usize) -> Result<Vec<MinedRule>> {
        ensure!((2..=MAX_MINED_SIZE).contains(&size), "expected a size from 2 to {MAX_MINED_SIZE}, not {size}");
        modules.iter().try_for_each(Module::verify)?;
        let modules: Vec<_> = modules.iter().map(|module| &module.inner).collect();
        Ok(truefold_check::mine(&modules, size, limit, &self.0))
    }
}
