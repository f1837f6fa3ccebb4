//! The flags that choose the combiner's folds.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use truefold_check::{Prover, RuleVerdict};
use truefold_passes::Catalogue;

use crate::Failure;
use crate::rule_files::RuleFiles;

/// The solver's time for one query about a user's rule. What it leaves open is tested instead.
const TIMEOUT: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(id = "folds")]
pub struct Flags {
    /// Also use the rules in this file, once they are checked
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Do without this rule or procedure
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    disable_rule: Vec<String>,
}

impl Flags {
    pub fn catalogue(&self) -> Result<Arc<Catalogue>, Failure> {
        let files = RuleFiles::read(&self.rules)?;
        let catalogue = Catalogue::new(&files.sources(), self.disable_rule.clone()).map_err(located)?;
        if let Some(name) = self.disable_rule.iter().find(|name| !catalogue.has(name)) {
            return Err(Failure::new(format!("there is no rule or procedure '{name}'; `truefold rules` lists them")));
        }
        if !self.rules.is_empty() {
            let prover = Prover::new(Some("z3".into()), 64, TIMEOUT);
            for rule in truefold_rules::read(&files.sources()).map_err(located)? {
                if let RuleVerdict::Wrong(why) = prover.prove(&rule) {
                    return Err(Failure::new(format!("the rule `{}` is wrong\n  {why}", rule.name)));
                }
            }
        }
        Ok(Arc::new(catalogue))
    }
}

fn located(error: truefold_rules::Error) -> Failure {
    Failure(error.to_string())
}
