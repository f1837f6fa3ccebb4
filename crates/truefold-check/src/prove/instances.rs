//! The choices of types that a form is proved or tested at.

use std::collections::{BTreeMap, BTreeSet};

use truefold_ir::FloatFormat;
use truefold_rules::{Classes, Form, Kind, Literal, Sort, TypeVar, WidthRelation, Word};

/// The widths at which a proof is tried.
const PROVED: [u32; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 32, 64, 128];
/// The widths that are tested in every combination.
const PAIRED: [u32; 14] = [1, 2, 3, 7, 8, 16, 17, 24, 32, 33, 64, 65, 128, 256];
/// The widths above 64 bits that are tested. Each narrower one is.
const WIDE: [u32; 7] = [65, 96, 127, 128, 129, 256, 1024];
/// A number in a rule is taken for a width up to this.
const MAX_NAMED: i64 = 4096;
const FORMATS: [FloatFormat; 6] = {
    use FloatFormat::*;
    [Half, BFloat, Single, Double, X86Fp80, Quad]
};
/// How many choices of types are listed before some are picked.
const MAX_CHOICES: usize = 5_000;

/// A type for each of a form's type variables.
pub(super) struct Instance {
    pub sorts: Vec<Sort>,
    /// The width of the widest that the rule leaves open.
    pub width: u32,
    /// Whether the solver is asked. The others are only run.
    pub is_key: bool,
}

/// The widest type that is tried for a form. One that may have floats is always tried with the narrowest.
pub(super) fn reach(form: &Form, max_width: u32) -> u32 {
    let has_floats = form.types.iter().any(|var| var.classes.contains(Classes::FLOAT));
    if has_floats { max_width.max(16) } else { max_width }
}

/// The choices of types for a form, narrowest first. Of the many that several variables allow, some are picked.
pub(super) fn instances(form: &Form) -> Vec<Instance> {
    let named = named_widths(form);
    let least = form.types.iter().filter(|var| var.fixed.is_none()).map(|var| var.min_width);
    let beside = |widths: &[u32]| -> Vec<u32> { widths.iter().flat_map(|&n| [n.max(2) - 1, n, n + 1]).collect() };
    let mut key = keys(form, &PROVED);
    if !named.is_empty() {
        key.extend(spread(choices(form, &named), 24));
    }
    let mut all = key.clone();
    all.extend(spread(choices(form, &[&PAIRED[..], &beside(&named)].concat()), 400));
    // A count of bits that is compared with a number may outgrow it.
    let counted = literals(form, &vec![true; form.nodes.len()]);
    for width in (1..=64).chain(WIDE).chain(least).chain(beside(&counted).into_iter().filter(|&width| width > 64)) {
        let mut around = choices(form, &[width.div_ceil(2), width.max(2) - 1, width]);
        around.retain(|sorts| open(form, sorts).contains(&Sort::Int(width)));
        all.extend(spread(around, 3));
    }
    let instance = |sorts: Vec<Sort>| Instance { width: widest(form, &sorts), is_key: key.contains(&sorts), sorts };
    let mut instances: Vec<_> = all.into_iter().map(instance).collect();
    instances.sort_by_key(|instance| instance.width);
    instances
}

/// Some choices for each widest type.
fn keys(form: &Form, widths: &[u32]) -> BTreeSet<Vec<Sort>> {
    let mut by_width = BTreeMap::<u32, Vec<Vec<Sort>>>::new();
    for sorts in choices(form, widths) {
        by_width.entry(widest(form, &sorts)).or_default().push(sorts);
    }
    let picked = by_width.into_iter().flat_map(|(width, mut level)| {
        let is_usual = |sorts: &Vec<Sort>| {
            open(form, sorts).iter().all(|sort| sort.width() == width || matches!(sort.width(), 8 | 16 | 32 | 64))
        };
        if width > 8 && level.iter().any(is_usual) {
            level.retain(is_usual);
        }
        let has_floats = level.iter().flatten().any(|sort| matches!(sort, Sort::Float(_)));
        spread(level, if width <= 4 { 12 } else { 3 + usize::from(has_floats) })
    });
    picked.collect()
}

/// The numbers in the conditions that ask for a width.
fn named_widths(form: &Form) -> Vec<u32> {
    let mut named = Vec::new();
    for &condition in &form.conditions {
        let reached = form.reachable(condition, |node| node.is_constant && node.kind != Kind::Word(Word::Width));
        if form.nodes.iter().zip(&reached).any(|(node, &reached)| reached && node.kind == Kind::Word(Word::Width)) {
            named.extend(literals(form, &reached));
        }
    }
    named
}

fn literals(form: &Form, among: &[bool]) -> Vec<u32> {
    let numbers = form.nodes.iter().zip(among).filter_map(|(node, &wanted)| match node.kind {
        Kind::Literal(Literal::Int(number @ 1..=MAX_NAMED)) if wanted => Some(number as u32),
        _ => None,
    });
    numbers.collect()
}

/// Every choice of types whose integers have these widths.
pub(super) fn choices(form: &Form, widths: &[u32]) -> Vec<Vec<Sort>> {
    let widths: BTreeSet<u32> = widths.iter().copied().collect();
    let mut choices = vec![Vec::new()];
    for var in &form.types {
        let candidates = candidates(var, &widths);
        let extended =
            choices.iter().flat_map(|known| candidates.iter().map(move |&sort| [&known[..], &[sort]].concat()));
        choices = spread(extended.filter(|sorts| widths_agree(form, sorts)).collect(), MAX_CHOICES);
    }
    choices
}

fn candidates(var: &TypeVar, widths: &BTreeSet<u32>) -> Vec<Sort> {
    if let Some(fixed) = var.fixed {
        return vec![Sort::of_number(fixed.ty())];
    }
    // What holds for integers and floats of any kind cannot tell a pointer from them.
    let pointers = [2, 4, 8, 16, 32, 64].map(Sort::Pointer).into_iter().filter(|_| var.classes != Classes::ANY);
    let all = widths.iter().map(|&width| Sort::Int(width)).chain(FORMATS.map(Sort::Float)).chain(pointers);
    all.filter(|sort| var.admits(sort.ty())).collect()
}

/// Those of a choice of types that the rule leaves open.
pub(super) fn open(form: &Form, sorts: &[Sort]) -> Vec<Sort> {
    sorts.iter().zip(&form.types).filter(|(_, var)| var.fixed.is_none()).map(|(&sort, _)| sort).collect()
}

/// Whether these could be the types that a form leaves open.
pub(super) fn admits(form: &Form, open: &[Sort]) -> bool {
    let mut open = open.iter().copied();
    let pick = |var: &TypeVar| match var.fixed {
        Some(fixed) => Some(Sort::of_number(fixed.ty())),
        None => open.next().filter(|sort| var.admits(sort.ty())),
    };
    let sorts: Option<Vec<_>> = form.types.iter().map(pick).collect();
    open.next().is_none() && sorts.is_some_and(|sorts| widths_agree(form, &sorts))
}

fn widest(form: &Form, sorts: &[Sort]) -> u32 {
    open(form, sorts).into_iter().map(Sort::width).max().unwrap_or(1)
}

/// Whether the types so far are as wide as they must be beside each other.
fn widths_agree(form: &Form, sorts: &[Sort]) -> bool {
    form.relations.iter().all(|&(first, relation, second)| {
        let Some((a, b)) = sorts.get(usize::from(first)).zip(sorts.get(usize::from(second))) else { return true };
        match relation {
            WidthRelation::Narrower => a.width() < b.width(),
            WidthRelation::NoWider => a.width() < b.width() || a == b,
            WidthRelation::AsWide => a.width() == b.width(),
        }
    })
}

/// At most `count` items, evenly spaced, with the first and the last.
fn spread<T: Clone>(items: Vec<T>, count: usize) -> Vec<T> {
    if items.len() <= count {
        return items;
    }
    (0..count).map(|step| items[step * (items.len() - 1) / (count - 1)].clone()).collect()
}
