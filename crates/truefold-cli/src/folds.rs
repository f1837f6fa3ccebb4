//! The flags that choose the combiner's folds.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use truefold_check::{Coverage, Prover, RuleVerdict};
use truefold_pipeline::Catalogue;
use truefold_rules::{Arm, Form, Rule, Sort};

use crate::proofs::ProofCache;
use crate::rule_files::{RuleFiles, located};
use crate::{Failure, output};

#[derive(clap::Args)]
#[group(id = "folds")]
pub struct Flags {
    /// Also use the rules in this file, each at the types where it is proved
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// The solver's time for one query about such a rule
    #[arg(long, value_name = "SECONDS", default_value = "4", value_parser = crate::solver::seconds)]
    proof_timeout: Duration,
    /// Remember proofs in this folder, or none [default: truefold/proofs in your cache]
    #[arg(long, value_name = "FOLDER")]
    proof_cache: Option<PathBuf>,
    /// Do without this rule or procedure
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    disable_rule: Vec<String>,
}

/// The folds to use, and which of them are the user's.
pub struct Folds {
    pub catalogue: Arc<Catalogue>,
    pub own: Vec<Rule>,
}

impl Flags {
    /// Reads the user's rules. Each is proved when it is about to fire, with the solver if there is one.
    pub fn load(&self, solver: Option<PathBuf>) -> Result<Folds, Failure> {
        if self.rules.is_empty() && self.disable_rule.is_empty() {
            return Ok(Folds { catalogue: Catalogue::built_in(), own: Vec::new() });
        }
        let files = RuleFiles::read(&self.rules)?;
        let (prover, cache) =
            (Prover::new(solver, u32::MAX, self.proof_timeout), ProofCache::new(self.proof_cache.as_deref()));
        let referee = move |rule: &Rule, arm: &Arm, form: &Form, sorts: &[Sort]| {
            let verdict =
                if rule.is_assumed { prover.test_at(form, sorts) } else { prover.prove_at(form, sorts, &cache) };
            refusal(&rule.name, arm, &Coverage::of(form, sorts), verdict).map_or(Ok(()), Err)
        };
        let catalogue =
            Catalogue::new(&files.sources(), self.disable_rule.clone(), Box::new(referee)).map_err(located)?;
        if let Some(name) = self.disable_rule.iter().find(|name| !catalogue.has(name)) {
            return Err(Failure::new(format!("there is no rule or procedure '{name}'; `truefold rules` lists them")));
        }
        for hidden in catalogue.hidden() {
            output::warn(&format!("{}: warning: {}", hidden.place, hidden.cause));
        }
        Ok(Folds { own: catalogue.own_rules().to_vec(), catalogue: Arc::new(catalogue) })
    }
}

/// Why a rule may not fire at some types, and what its author can do.
fn refusal(name: &str, arm: &Arm, types: &Coverage, verdict: RuleVerdict) -> Option<String> {
    let (state, why, advice) = match verdict {
        RuleVerdict::Wrong(why) => {
            ("wrong", why, "mend it, or keep it from these types with a condition such as `if width(x) <=u 16`".into())
        }
        RuleVerdict::Undecided(why) => {
            let help = "give it Z3 on the PATH or by --solver, or more time by --proof-timeout";
            ("not proved", why, format!("{help}; or vouch for it, as `rule {name} assumed:`"))
        }
        _ => return None,
    };
    Some(format!("the rule `{name}` would fire at {types}, where it is {state}\n  {}: {why}\n  {advice}", arm.place))
}
