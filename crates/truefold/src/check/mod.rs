//! The validator, the interpreter, the prover of rules, and generated tests. They need the feature `check`.
//!
//! ```
//! use truefold::Module;
//! use truefold::check::{CheckOptions, Validator};
//!
//! let before = Module::read("define i4 @f(i4 %x) { %r = mul i4 %x, 2  ret i4 %r }")?;
//! let after = Module::read("define i4 @f(i4 %x) { %r = shl nsw i4 %x, 1  ret i4 %r }")?;
//! let validator = Validator::new(CheckOptions { solver: None, ..CheckOptions::default() });
//! let [(name, verdict)] = &validator.compare(&before, &after, None)?[..] else { panic!() };
//! assert_eq!((&**name, verdict.name()), ("f", "wrong"));
//! # Ok::<(), truefold::Error>(())
//! ```

mod interpret;
mod mine;
mod record;
mod rules;
mod staged;
mod steps;
mod trial;

pub use mine::{MAX_MINED_SIZE, MinedRule};
pub use record::ProofRecord;
pub use rules::{Prover, Rule, RuleFile, RuleOptions};
use rustc_hash::FxHashMap;
pub(crate) use staged::Checker;
pub use staged::Validation;
pub use steps::StepCounts;
pub use trial::{Subject, Trial};
pub use truefold_check::{CheckOptions, Coverage, Ending, Execution, ProofStore, RuleVerdict, Standing, Verdict};
use truefold_check::{Pair, Versions};

use crate::error::ensure;
use crate::passes::{Listener, in_parallel};
use crate::{Module, Result};

/// Tells whether functions still mean the same, on all cores. It keeps its solvers running until it is dropped.
pub struct Validator(truefold_check::Validator);

impl Validator {
    /// A validator that has started no solver yet.
    pub fn new(options: CheckOptions) -> Self {
        Self(truefold_check::Validator::new(options))
    }

    /// Whether each function of `after` refines its namesake in `before`. A verdict follows for each other global that has
    /// changed in a way that is not known to be right.
    pub fn compare(
        &self,
        before: &Module,
        after: &Module,
        progress: Option<Listener<'_>>,
    ) -> Result<Vec<(String, Verdict)>> {
        before.verify().and(after.verify())?;
        let versions = Versions::new(&before.inner, &after.inner);
        let pairs = versions.pairs();
        let has_common = pairs.is_empty() || pairs.iter().any(|pair| pair.after.is_some());
        ensure!(has_common, "nothing to compare: expected a function that both modules define");
        Ok(self.judge(&versions, &pairs, progress))
    }

    /// Whether `@tgt` refines `@src`, and each `@tgtX` its `@srcX`.
    pub fn compare_within(&self, module: &Module, progress: Option<Listener<'_>>) -> Result<Vec<(String, Verdict)>> {
        module.verify()?;
        let versions = Versions::new(&module.inner, &module.inner);
        let functions = versions.pairs();
        let bodies: FxHashMap<_, _> = functions.iter().map(|pair| (pair.name.clone(), pair.before)).collect();
        let target = |name: &str| Some(bodies.get(&format!("tgt{}", name.strip_prefix("src")?)).copied());
        let pairs: Vec<_> =
            functions.into_iter().filter_map(|pair| Some(Pair { after: target(&pair.name)?, ..pair })).collect();
        let has_pair = pairs.iter().any(|pair| pair.after.is_some());
        ensure!(has_pair, "nothing to compare: expected a second file, or @src and @tgt in the first");
        Ok(self.judge(&versions, &pairs, progress))
    }

    fn judge<'m>(
        &self,
        versions: &Versions<'m>,
        pairs: &[Pair<'m>],
        progress: Option<Listener<'_>>,
    ) -> Vec<(String, Verdict)> {
        let verdicts = in_parallel(pairs, progress, |pair| match pair.after {
            Some(after) => self.0.check_in(versions, pair.before, after),
            None => versions.verdict_on_removed(pair.before),
        });
        versions.findings(pairs, verdicts)
    }
}

impl std::fmt::Debug for Validator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Validator").finish_non_exhaustive()
    }
}
