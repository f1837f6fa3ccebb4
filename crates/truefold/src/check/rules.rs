//! Rules: reading, proving and using them.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use truefold_check::{Coverage, ProofStore, RuleVerdict, Standing};
use truefold_pipeline::{Catalogue, RULE_SOURCES};
use truefold_rules::{Arm, Classes, Form, Sort, Source};

use super::ProofRecord;
use crate::error::invalid;
use crate::passes::Pipeline;
use crate::{Error, Result};

/// The text of a `.rules` file.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct RuleFile {
    /// Its name, for messages.
    pub name: String,
    /// What it holds.
    pub text: String,
}

fn sources(files: &[RuleFile]) -> Vec<Source<'_>> {
    files.iter().map(|RuleFile { name, text }| Source { name, text }).collect()
}

fn located(error: truefold_rules::Error) -> Error {
    Error::Rules(error.to_string())
}

/// A rewrite rule.
#[derive(Clone, Debug)]
pub struct Rule(pub(super) truefold_rules::Rule);

impl Rule {
    /// The rules of some files.
    pub fn read(files: &[RuleFile]) -> Result<Vec<Self>> {
        Ok(truefold_rules::read(&sources(files)).map_err(located)?.into_iter().map(Self).collect())
    }

    /// The rules of `instcombine`.
    pub fn built_in() -> Vec<Self> {
        truefold_rules::read(RULE_SOURCES).expect("the build has compiled them").into_iter().map(Self).collect()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What it says, in a sentence.
    pub fn about(&self) -> &str {
        &self.0.about
    }

    /// Its text, as written.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The name of its file.
    pub fn file(&self) -> &str {
        &self.0.place.file
    }

    /// Where it stands, as `file:line:column`.
    pub fn place(&self) -> String {
        self.0.place.to_string()
    }

    /// Whether it has nothing to do with floats.
    pub fn is_integer(&self) -> bool {
        self.0
            .arms
            .iter()
            .flat_map(|arm| &arm.forms)
            .flat_map(|form| &form.types)
            .all(|var| var.classes != Classes::FLOAT)
    }

    /// What has been proved of a built-in rule.
    pub fn standing(&self) -> Option<&'static str> {
        static BUILT_IN: LazyLock<ProofRecord> =
            LazyLock::new(|| ProofRecord::parse(include_str!("../../standing.txt")));
        BUILT_IN.standing(self)
    }
}

/// Proves rules, on any number of threads. It keeps its solvers running until it is dropped.
pub struct Prover(pub(super) truefold_check::Prover);

impl Prover {
    /// A prover that tries the types with these numbers of bits, or the nearest that a rule applies at. `solver` is Z3, or
    /// one that takes its command line. `timeout` limits each query, and is counted in the solver's own steps.
    pub fn new(solver: Option<PathBuf>, widths: std::ops::RangeInclusive<u32>, timeout: Duration) -> Self {
        Self(truefold_check::Prover::new(solver, *widths.end(), timeout).starting_at(*widths.start()))
    }

    /// Proves that each result of a rule refines its pattern, and that its conditions can hold.
    pub fn prove(&self, rule: &Rule) -> Standing {
        self.0.prove(&rule.0)
    }

    /// Which conditions of a right rule are not needed, and which flags its result could keep.
    pub fn advise(&self, rule: &Rule) -> Vec<String> {
        self.0.advise(&rule.0)
    }
}

impl std::fmt::Debug for Prover {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prover").finish_non_exhaustive()
    }
}

/// How a pipeline proves rules of your own, and which folds it does without.
#[non_exhaustive]
pub struct RuleOptions {
    /// Z3, or a solver that takes its command line. The default is `z3` on the `PATH`.
    pub solver: Option<PathBuf>,
    /// The solver's time for one query. The default is 4 seconds.
    pub timeout: Duration,
    /// Where proofs are remembered. By default they are not.
    pub store: Box<dyn ProofStore + Send + Sync>,
    /// The names of rules and procedures that are not used.
    pub disabled: Vec<String>,
}

impl Default for RuleOptions {
    fn default() -> Self {
        struct Forgetful;
        impl ProofStore for Forgetful {
            fn has(&self, _: &str) -> bool {
                false
            }

            fn keep(&self, _: &str) {}
        }
        Self {
            solver: Some("z3".into()),
            timeout: Duration::from_secs(4),
            store: Box::new(Forgetful),
            disabled: Vec::new(),
        }
    }
}

impl Pipeline {
    /// Has `instcombine` use rules of your own beside the built-in ones. Each is proved at the types where it is about to
    /// fire; if that fails, so does this run and each later one. Returns warnings about rules that can never fire.
    ///
    /// ```
    /// use truefold::check::{RuleFile, RuleOptions};
    /// use truefold::passes::Pipeline;
    ///
    /// let text = "/// Wrong.\nrule mine: add(x, mul(y, y)) => x".into();
    /// let mut pipeline = Pipeline::new("instcombine");
    /// pipeline.use_rules(&[RuleFile { name: "my.rules".into(), text }], RuleOptions::default())?;
    /// let text = "define i4 @f(i4 %x, i4 %y) { %s = mul i4 %y, %y  %r = add i4 %x, %s  ret i4 %r }";
    /// assert!(truefold::Module::read(text)?.run(&pipeline).unwrap_err().to_string().contains("where it is wrong"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn use_rules(&mut self, files: &[RuleFile], options: RuleOptions) -> Result<Vec<String>> {
        let RuleOptions { solver, timeout, store, disabled } = options;
        let prover = truefold_check::Prover::new(solver, u32::MAX, timeout);
        let referee = move |rule: &truefold_rules::Rule, arm: &Arm, form: &Form, sorts: &[Sort]| {
            let verdict =
                if rule.is_assumed { prover.test_at(form, sorts) } else { prover.prove_at(form, sorts, &*store) };
            refusal(&rule.name, arm, &Coverage::of(form, sorts), verdict).map_or(Ok(()), Err)
        };
        let catalogue = Catalogue::new(&sources(files), disabled.clone(), Box::new(referee)).map_err(located)?;
        if let Some(name) = disabled.iter().find(|name| !catalogue.has(name)) {
            return Err(invalid!("there is no rule or procedure '{name}'; `truefold rules` lists them"));
        }
        self.catalogue = Arc::new(catalogue);
        Ok(self
            .catalogue
            .hidden()
            .iter()
            .map(|hidden| format!("{}: warning: {}", hidden.place, hidden.cause))
            .collect())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_all_integer_rules_are_proved_up_to_64_bits() {
        let rules = Rule::built_in();
        let standings: Vec<_> = rules.iter().filter(|rule| rule.is_integer()).map(Rule::standing).collect();
        let count = |test: fn(&str) -> bool| standings.iter().flatten().filter(|standing| test(standing)).count();
        let every = count(|standing| standing.ends_with("every width"));
        let wide = count(|standing| standing.starts_with("proved") && !standing.starts_with("proved below"));
        println!("of {} integer rules, {every} are proved at every width and {wide} up to 64 bits", standings.len());
        assert!(100 * every >= 60 * standings.len() && 100 * wide >= 97 * standings.len());
    }
}
