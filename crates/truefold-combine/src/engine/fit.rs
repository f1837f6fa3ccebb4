//! How near one rule comes to applying to an instruction, and what stops it.

use truefold_analysis::Facts;
use truefold_ir::{Editor, Inst, Value};
use truefold_rules::{Form, Id, Kind, Mismatch, ShapeFault};

use super::{Match, brings_in_floats, contradicts_a_shared_zero, depends_on_denormals};
use crate::Catalogue;
use crate::combiner::keeps_denormals;

/// How near a rule comes to applying. The greater is the nearer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Nearness {
    /// The shape differs, after so many of its tests have passed.
    Shape(usize),
    /// The shape fits, but not the types.
    Types,
    /// A constant has another value.
    Constants,
    /// So many conditions hold, and the next does not.
    Conditions(usize),
    /// Only something that the rule does not state is in the way.
    Setting,
    /// The rule applies.
    Applies,
}

/// What keeps a rule from an instruction.
#[derive(Clone, Debug)]
pub struct Fit {
    /// How far the match came.
    pub nearness: Nearness,
    /// What is in the way, as a clause.
    pub obstacle: String,
    /// The values that the pattern has matched, if its shape fits.
    pub matched: Vec<Value>,
}

/// Spells a value.
type Namer<'n> = &'n mut dyn FnMut(Value) -> String;

impl Catalogue {
    /// The forms of the rule with this name.
    pub fn forms_of(&self, rule: &str) -> Vec<&Form> {
        let ranks = self.rules.names().enumerate().filter(|&(_, name)| name == rule);
        ranks.map(|(rank, _)| self.rules.form(rank)).collect()
    }
}

impl Fit {
    /// The nearest of a form's fits, if it begins with the instruction's operator.
    pub fn of(form: &Form, ed: &Editor<'_>, facts: &mut Facts, inst: Inst, name: Namer<'_>) -> Option<Self> {
        let fit = |traced: Result<Vec<Value>, Mismatch>| match traced {
            Ok(matched) => {
                let (nearness, obstacle) = beyond_shape(form, ed, facts, &matched, inst, name);
                Self { nearness, obstacle, matched }
            }
            Err(mismatch) => {
                let obstacle = in_shape(form, mismatch, name);
                Self { nearness: Nearness::Shape(mismatch.progress), obstacle, matched: Vec::new() }
            }
        };
        let fits = form.trace(ed, inst).into_iter().rev().map(fit);
        fits.max_by_key(|fit| fit.nearness).filter(|fit| fit.nearness > Nearness::Shape(0))
    }
}

fn in_shape(form: &Form, Mismatch { value, fault, .. }: Mismatch, name: Namer<'_>) -> String {
    let value = name(value);
    match fault {
        ShapeFault::IsNot(id) if matches!(form.node(id).kind, Kind::Constant { .. }) => {
            format!("{value} is not a number, as {} must be", form.spell(id))
        }
        ShapeFault::IsNot(id) => format!("{value} is not {}", form.spell(id)),
        ShapeFault::DiffersFrom(other) => format!("{value} and {} are not the same value", name(other)),
        ShapeFault::Lacks(flags) => format!("{value} lacks {}", flags.keywords().collect::<Vec<_>>().join(" and ")),
        ShapeFault::IsShared => format!("{value} has more than one use, and the pattern says once"),
    }
}

fn beyond_shape(
    form: &Form,
    ed: &Editor<'_>,
    facts: &mut Facts,
    values: &[Value],
    at: Inst,
    name: Namer<'_>,
) -> (Nearness, String) {
    let Some(mut found) = Match::new(ed, facts, form, values, at) else {
        return (Nearness::Types, "the rule does not take these types, or one of its numbers does not fit".into());
    };
    if let Some(id) = found.unequal_constant() {
        return (Nearness::Constants, format!("{} is not {}", name(found.value(id)), form.spell(id)));
    }
    if let Some(index) = form.conditions.iter().position(|&condition| !found.is_true(condition)) {
        let condition = form.conditions[index];
        let is_named = |&id: &Id| !form.node(id).name.is_empty() && form.contains(condition, id);
        let named = (0..form.matched as Id).filter(is_named);
        let bindings: String =
            named.map(|id| format!(", {} = {}", form.node(id).name, name(found.value(id)))).collect();
        let bindings = bindings.replacen(", ", " for ", 1);
        return (Nearness::Conditions(index), format!("{} is not known to hold{bindings}", form.spell(condition)));
    }
    let obstacle = match () {
        () if !keeps_denormals(ed) && depends_on_denormals(form) => "the function flushes denormals",
        () if contradicts_a_shared_zero(ed, form, values) => "it would look through an nsz that has other users",
        () if brings_in_floats(form) && !ed.policy().may_use_floats() => "the function may not compute with floats",
        () if found.plan().is_none() => "its result cannot be built for these lanes",
        () => return (Nearness::Applies, String::new()),
    };
    (Nearness::Setting, obstacle.into())
}
