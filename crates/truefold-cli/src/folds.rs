//! The flags that choose the combiner's folds.

use std::path::PathBuf;
use std::time::Duration;

use truefold::check::RuleOptions;
use truefold::passes::Pipeline;

use crate::proofs::ProofCache;
use crate::{Failure, input, output};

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

impl Flags {
    /// Gives a pipeline the user's rules. Each is proved when it is about to fire, with the solver if there is one.
    pub fn load(&self, pipeline: &mut Pipeline, solver: Option<PathBuf>) -> Result<(), Failure> {
        if !self.rules.is_empty() || !self.disable_rule.is_empty() {
            let mut options = RuleOptions::default();
            (options.solver, options.timeout, options.disabled) =
                (solver, self.proof_timeout, self.disable_rule.clone());
            options.store = Box::new(ProofCache::new(self.proof_cache.as_deref()));
            pipeline
                .use_rules(&input::read_rules(&self.rules)?, options)?
                .iter()
                .for_each(|warning| output::warn(warning));
        }
        Ok(())
    }
}
