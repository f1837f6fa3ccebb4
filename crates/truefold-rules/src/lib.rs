//! The rule language of truefold: parser, type checker and compiler.
//!
//! [`read`] turns text into [`Rule`]s, each a list of typed [`Form`]s. The prover proves those forms, and
//! [`Table::compile`] turns the same forms into the decision tree that the combiner walks.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod emit;
mod error;
mod expand;
mod form;
mod lower;
mod operator;
mod sharing;
mod sort;
mod spell;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod word;

use rustc_hash::FxHashSet;

use error::Fault;
pub use error::{Error, Place};
pub use form::{Classes, FlagTerm, Form, Id, Kind, LaneType, Literal, Node, Special, TypeVar, WidthRelation};
pub use operator::{Operator, OperatorKind};
pub use sort::Sort;
pub use table::{Extended, Judge, Mismatch, Scratch, ShapeFault, Table};
pub use word::Word;

/// The text of a rule file.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The file's name, for messages.
    pub name: &'a str,
    /// What it holds.
    pub text: &'a str,
}

/// The definitions that every rule file can use.
pub const PRELUDE: Source<'static> = Source { name: "prelude.rules", text: include_str!("prelude.rules") };

/// A named rule.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Its name.
    pub name: String,
    /// What it says, in a sentence.
    pub about: String,
    /// Its text, as written.
    pub text: String,
    /// Where it stands.
    pub place: Place,
    /// Its stated priority. Higher wins.
    pub priority: i64,
    /// Whether its author vouches for it, so that it is tested and needs no proof.
    pub is_assumed: bool,
    /// Each of its `=>`, in order.
    pub arms: Vec<Arm>,
}

/// One `=>` of a rule.
#[derive(Clone, Debug)]
pub struct Arm {
    /// Where it stands.
    pub place: Place,
    /// What it means for each choice of `for` and `either`.
    pub forms: Vec<Form>,
}

/// Parses and type-checks rule files.
pub fn read(sources: &[Source<'_>]) -> Result<Vec<Rule>, Error> {
    let prelude = syntax::parse(PRELUDE.text).map_err(|fault| fault.in_file(PRELUDE))?;
    let mut names = FxHashSet::default();
    let mut rules = Vec::new();
    for &source in sources {
        let mut read_file = || {
            let file = syntax::parse(source.text)?;
            let definitions = expand::Definitions::new(&prelude, &file)?;
            for rule in &file.rules {
                if !names.insert(rule.name) {
                    return Err(Fault::new(rule.name, format!("there is already a rule named `{}`", rule.name)));
                }
                rules.push(lower::rule(rule, &definitions, source)?);
            }
            Ok(())
        };
        read_file().map_err(|fault| fault.in_file(source))?;
    }
    Ok(rules)
}
