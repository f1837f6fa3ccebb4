//! Finds new rules in optimized programs, in the manner of a superoptimizer.
//!
//! 1. `harvest` cuts the small integer expressions out of each function.
//! 2. `search` looks for a way to compute each with fewer instructions, by running candidates on `inputs`.
//! 3. `generalize` opens up the constants and widths, and learns the conditions that this needs.
//! 4. `spell` writes the rule, and the prover reads that text.
//!
//! Only the last step is trusted: all before it is guessing and testing.

mod formulas;
mod generalize;
mod harvest;
mod inputs;
mod search;
mod spell;
mod term;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::Module;
use truefold_rules::Source;

use crate::{Prover, RuleVerdict};
use generalize::Rewrite;
use harvest::{Expression, Harvest};
use spell::{Types, spell};
use term::Term;

/// Expressions that differ only in their constants are searched for this many choices of them, the commonest.
const MAX_VARIANTS: usize = 24;
/// The rules that are tried for examples of one shape.
const MAX_RULES_OF_SHAPE: usize = 3;
/// A rule that needs more conditions than this fits its example by chance.
const MAX_CONDITIONS: usize = 2;

/// The most instructions that [`mine`] can take in one expression.
pub const MAX_MINED_SIZE: usize = 5;

/// A rule that was found and proved.
#[derive(Clone, Debug)]
pub struct MinedRule {
    /// Its pattern, conditions and result in the rule language: all that follows `rule NAME:`.
    pub text: String,
    /// The number of places where it would save instructions.
    pub places: usize,
    /// The commonest of them, with its own constants and widths.
    pub example: String,
    /// A function that has that example.
    pub function: String,
    /// How far it is proved.
    pub verdict: RuleVerdict,
}

/// A rewrite of particular constants and widths, and where it applies.
struct Example {
    rewrite: Rewrite,
    places: usize,
    function: String,
}

/// Finds up to `limit` rules for expressions of up to `size` instructions, those with the most places first.
pub fn mine(modules: &[&Module], size: usize, limit: usize, prover: &Prover) -> Vec<MinedRule> {
    let examples = examples(modules, size.min(MAX_MINED_SIZE));
    let shapes = commonest_first(examples, |example| example.rewrite.shape(), |example| example.places);
    let mut rules = Vec::new();
    // Some shapes give no rule, so they are taken in batches until there are enough.
    for batch in shapes.chunks(limit.max(1)) {
        if rules.len() < limit {
            rules.par_extend(batch.par_iter().flat_map_iter(|examples| rules_for(examples, prover)));
        }
    }
    let mut rules: Vec<_> = commonest_first(rules, |rule| rule.text.clone(), |rule| rule.places)
        .into_iter()
        .map(|same| MinedRule { places: same.iter().map(|rule| rule.places).sum(), ..same[0].clone() })
        .collect();
    rules.truncate(limit);
    rules
}

/// Groups items by a key. Groups, and the items in each, are in falling order of weight, and else as they came.
fn commonest_first<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
    weight: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let (mut groups, mut numbers) = (Vec::<Vec<T>>::new(), FxHashMap::default());
    for item in items {
        let number = *numbers.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(item);
    }
    groups.iter_mut().for_each(|group| group.sort_by_key(|item| Reverse(weight(item))));
    groups.sort_by_cached_key(|group| Reverse(group.iter().map(&weight).sum::<usize>()));
    groups
}

/// Searches the smallest cuts first. An instruction that has a cheaper form takes no part in larger ones.
fn examples(modules: &[&Module], size: usize) -> Vec<Example> {
    let bodies = modules.iter().flat_map(|module| module.bodies.iter().map(|body| Harvest::new(&module.ctx, body)));
    let mut functions: Vec<_> = bodies.map(|harvest| (harvest, FxHashSet::default())).collect();
    let mut examples = Vec::new();
    for _ in 1..size {
        functions.par_iter_mut().for_each(|(harvest, settled)| harvest.grow(settled));
        let places = functions.iter().enumerate().flat_map(|(function, (harvest, _))| {
            harvest.cuts.iter().filter_map(move |cut| Some((harvest.expression(cut)?, function, cut[0])))
        });
        let blank = |expression: &Expression| {
            let term = expression.term.replace(&|part| part.is_number().then(|| Term::number(part.width, 0)));
            (term, expression.shared.len())
        };
        let expressions = commonest_first(places, |place| place.0.clone(), |_| 1);
        let variants = commonest_first(expressions, |places| blank(&places[0].0), Vec::len);
        let searched: Vec<_> = variants.iter().flat_map(|variants| variants.iter().take(MAX_VARIANTS)).collect();
        let found: Vec<_> = searched.par_iter().map(|places| search::cheaper(&places[0].0)).collect();
        for (places, result) in searched.into_iter().zip(found).filter_map(|(places, result)| Some((places, result?))) {
            let new = places.iter().filter(|&&(_, function, root)| functions[function].1.insert(root)).count();
            let (expression, function, _) = &places[0];
            let rewrite = Rewrite { pattern: expression.term.clone(), conditions: Vec::new(), result };
            let function = functions[*function].0.function_name();
            examples.extend((new > 0).then(|| Example {
                rewrite: rewrite.without_idle_flags(),
                places: new,
                function,
            }));
        }
    }
    examples
}

/// Rules that cover the commonest examples of one shape.
fn rules_for(examples: &[Example], prover: &Prover) -> Vec<MinedRule> {
    let (mut left, mut rules) = (examples.iter().collect::<Vec<_>>(), Vec::new());
    for _ in 0..MAX_RULES_OF_SHAPE {
        let Some(&first) = left.first() else { break };
        // Sample inputs can miss a fault, and so can a proof at other widths.
        if judge(&first.rewrite, Types::Fixed, prover)
            .is_none_or(|(_, verdict)| matches!(verdict, RuleVerdict::Wrong(_)))
        {
            left.remove(0);
            continue;
        }
        let general = first.rewrite.generalizations();
        let general = general.iter().filter(|rewrite| rewrite.conditions.len() <= MAX_CONDITIONS);
        let open = general.flat_map(|rewrite| [(rewrite, Types::Open), (rewrite, Types::Related)]);
        let proved = open.chain([(&first.rewrite, Types::Fixed)]).find_map(|(rewrite, types)| {
            let (text, verdict) = judge(rewrite, types, prover)?;
            (verdict <= RuleVerdict::Proved).then_some((rewrite, types, text, verdict))
        });
        let is_covered = |example: &mut &Example| match &proved {
            Some((rewrite, Types::Open | Types::Related, ..)) => rewrite.covers(&example.rewrite),
            _ => example.rewrite.pattern == first.rewrite.pattern,
        };
        let places = left.extract_if(.., is_covered).map(|example| example.places).sum();
        let (example, function) = (spell(&first.rewrite, Types::Fixed).join(" => "), first.function.clone());
        rules.extend(proved.map(|(_, _, text, verdict)| MinedRule { text, places, example, function, verdict }));
    }
    rules
}

/// The text of a rule and its verdict, if the language can say it.
fn judge(rewrite: &Rewrite, types: Types, prover: &Prover) -> Option<(String, RuleVerdict)> {
    let [pattern, result] = spell(rewrite, types);
    let parts = rewrite.pattern.parts();
    let new = rewrite.result.parts().into_iter().filter(|it| it.is_operation() && it.variables() != 0);
    let hint = match new.filter(|part| !parts.contains(part)).count() {
        0 | 1 => "",
        _ if pattern.contains("  if ") => " && no_growth()",
        _ => "  if no_growth()",
    };
    let text = format!("    {pattern}{hint}\n    => {result}\n");
    let source = format!("/// A candidate.\nrule mined:\n{text}");
    let rules = truefold_rules::read(&[Source { name: "mined.rules", text: &source }]).ok()?;
    Some((text, prover.prove(rules.first()?).verdict))
}
