//! The flags that choose the combiner's folds.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use truefold_check::{Prover, RuleVerdict};
use truefold_pipeline::Catalogue;
use truefold_rules::Rule;

use crate::rule_files::{RuleFiles, located};
use crate::{Failure, output};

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

/// The folds to use, and which of them are the user's.
pub struct Folds {
    pub catalogue: Arc<Catalogue>,
    pub own: Vec<Rule>,
}

impl Flags {
    /// Reads the user's rules and checks them, with the solver if there is one.
    pub fn load(&self, solver: Option<PathBuf>) -> Result<Folds, Failure> {
        if self.rules.is_empty() && self.disable_rule.is_empty() {
            return Ok(Folds { catalogue: Catalogue::built_in(), own: Vec::new() });
        }
        let files = RuleFiles::read(&self.rules)?;
        let catalogue = Catalogue::new(&files.sources(), self.disable_rule.clone()).map_err(located)?;
        if let Some(name) = self.disable_rule.iter().find(|name| !catalogue.has(name)) {
            return Err(Failure::new(format!("there is no rule or procedure '{name}'; `truefold rules` lists them")));
        }
        let own = if self.rules.is_empty() { Vec::new() } else { files.rules()? };
        let prover = Prover::new(solver, 64, TIMEOUT);
        for rule in &own {
            match prover.prove(rule) {
                RuleVerdict::Wrong(why) => {
                    return Err(Failure::new(format!("the rule `{}` is wrong\n  {why}", rule.name)));
                }
                RuleVerdict::Undecided(why) => {
                    output::warn(&format!(
                        "truefold: warning: the rule `{}` is used without a proof\n  {why}",
                        rule.name
                    ));
                }
                _ => {}
            }
        }
        Ok(Folds { catalogue: Arc::new(catalogue), own })
    }
}
