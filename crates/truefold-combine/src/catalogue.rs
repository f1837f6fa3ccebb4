//! The folds that the combiner may use: rules and procedures.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;
use truefold_ir::{Global, Intrinsic, Opcode};
use truefold_rules::{Rule, Source, Table};

use super::engine::{OwnRules, Referee};
use super::stages::Stages;
use super::{Procedure, in_place, procedures};
use truefold_transform::Step;

/// The text of the built-in rules.
pub const RULE_SOURCES: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
const RULE_TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.table"));

/// The folds that are written in Rust, and so are not proved as rules are.
pub fn procedure_names() -> impl Iterator<Item = Step<'static>> {
    procedures::all().map(Procedure::step).filter(|step| !in_place::rules::NAMES.contains(&step.name))
}

/// The names of the functions in LLVM that do the job of a procedure.
pub fn llvm_names(procedure: &str) -> &'static [&'static str] {
    procedures::all().find(|other| other.name == procedure).map_or(&[], |procedure| procedure.llvm)
}

/// Rules and procedures, ready to run.
pub struct Catalogue {
    pub(super) rules: Table,
    /// Each is worked out when a run first meets the opcode.
    by_opcode: [OnceLock<Box<Stages>>; Opcode::ALL.len()],
    /// For the intrinsics that some procedure names. The others are as any call.
    by_intrinsic: FxHashMap<Intrinsic, OnceLock<Box<Stages>>>,
    disabled: Vec<String>,
    pub(super) own: Option<OwnRules>,
}

impl fmt::Debug for Catalogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Catalogue").field("disabled", &self.disabled).finish_non_exhaustive()
    }
}

impl Catalogue {
    /// The built-in folds, which a process sets up once.
    pub fn built_in() -> Arc<Self> {
        static BUILT_IN: LazyLock<Arc<Catalogue>> =
            LazyLock::new(|| Catalogue::with_table(Cow::Borrowed(RULE_TABLE), Vec::new()).into());
        Arc::clone(&BUILT_IN)
    }

    /// The built-in folds with a user's rules, and without the folds that `disabled` names. One of those rules fires only
    /// at the types where `referee` allows it: ask for [`Self::refusal`] after a run.
    pub fn new(more: &[Source<'_>], disabled: Vec<String>, referee: Referee) -> Result<Self, truefold_rules::Error> {
        if more.is_empty() {
            return Ok(Self::with_table(Cow::Borrowed(RULE_TABLE), disabled));
        }
        let mut built_in = truefold_rules::read(&[RULE_SOURCES, more].concat())?;
        let own = built_in.split_off(built_in.len() - truefold_rules::read(more)?.len());
        built_in.retain(|rule| rule.place.file != in_place::FILE);
        let table = Table::extend(&built_in, &own, &disabled)?;
        let own = Some(OwnRules::new(own, table.origins, table.hidden, referee));
        Ok(Self { own, ..Self::with_table(Cow::Owned(table.bytes), disabled) })
    }

    /// The user's rules.
    pub fn own_rules(&self) -> &[Rule] {
        self.own.as_ref().map_or(&[], |own| &own.rules)
    }

    /// The results of the user's rules that can never fire, since a built-in rule always wins.
    pub fn hidden(&self) -> &[truefold_rules::Error] {
        self.own.as_ref().map_or(&[], |own| &own.hidden)
    }

    /// Why a user's rule was kept from firing, if one was. Of several reasons it gives the same at any thread count.
    pub fn refusal(&self) -> Option<String> {
        self.own.as_ref()?.refusal()
    }

    pub(super) fn refusal_in(&self, function: Global) -> Option<String> {
        self.own.as_ref()?.refusal_in(function)
    }

    fn with_table(table: Cow<'static, [u8]>, disabled: Vec<String>) -> Self {
        let named = procedures::all().flat_map(|procedure| procedure.on.intrinsics());
        let by_intrinsic = named.map(|&id| (id, OnceLock::new())).collect();
        Self { rules: Table::open(table), by_opcode: [const { OnceLock::new() }; _], by_intrinsic, disabled, own: None }
    }

    /// Whether a rule or a procedure has this name.
    pub fn has(&self, name: &str) -> bool {
        procedures::all().any(|procedure| procedure.name == name) || self.rules.names().any(|rule| rule == name)
    }

    #[inline]
    pub(super) fn allows_rule(&self, rank: usize) -> bool {
        self.disabled.iter().all(|name| name != self.rules.heading(rank).0)
    }

    #[inline]
    pub(super) fn procedures(&self, opcode: Opcode, intrinsic: Option<Intrinsic>) -> &Stages {
        let named = intrinsic.and_then(|id| self.by_intrinsic.get(&id));
        named.unwrap_or(&self.by_opcode[opcode as usize]).get_or_init(|| self.stages(opcode, intrinsic))
    }

    #[cold]
    fn stages(&self, opcode: Opcode, intrinsic: Option<Intrinsic>) -> Box<Stages> {
        let is_enabled = |procedure: &&Procedure| self.disabled.iter().all(|name| name != procedure.name);
        let suited = procedures::all().filter(|procedure| procedure.on.includes(opcode, intrinsic));
        Box::new(Stages::new(suited.filter(is_enabled).collect(), self.rules.has_forms_for(opcode)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_instruction_has_room_for_its_procedures() {
        let catalogue = Catalogue::built_in();
        let opcodes = Opcode::ALL.iter().map(|&opcode| (opcode, None));
        for (opcode, intrinsic) in opcodes.chain(catalogue.by_intrinsic.keys().map(|&id| (Opcode::Call, Some(id)))) {
            let suited = procedures::all().filter(|procedure| procedure.on.includes(opcode, intrinsic)).count();
            let stages = catalogue.procedures(opcode, intrinsic);
            let tried = stages.each(stages.simplifying | stages.normalizing | stages.after_rules).count();
            assert_eq!(tried + usize::from(stages.preparing.is_some()), suited, "{opcode} {intrinsic:?}");
        }
    }
}
