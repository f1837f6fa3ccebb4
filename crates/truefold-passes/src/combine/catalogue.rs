//! The folds that the combiner may use: rules and procedures.

use std::borrow::Cow;
use std::fmt;

use truefold_ir::{Intrinsic, Opcode};
use truefold_rules::{Source, Table};

use super::{On, Procedure, Stage, procedures};
use crate::Step;

/// The text of the built-in rules.
pub const RULE_SOURCES: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
const RULE_TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.table"));

/// The folds that are written in Rust, and so are not proved as rules are.
pub fn procedure_names() -> impl Iterator<Item = Step<'static>> {
    procedures::all().map(Procedure::step)
}

/// Rules and procedures, ready to run. The default holds the built-in ones.
pub struct Catalogue {
    pub(super) rules: Table,
    /// By opcode, the procedures in the order that they are tried in.
    by_opcode: Vec<Vec<&'static Procedure>>,
    /// The same for calls of intrinsics, which each procedure picks from.
    for_intrinsics: Vec<&'static Procedure>,
    disabled: Vec<String>,
}

impl Default for Catalogue {
    fn default() -> Self {
        Self::with_table(Cow::Borrowed(RULE_TABLE), Vec::new())
    }
}

impl fmt::Debug for Catalogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Catalogue").field("disabled", &self.disabled).finish_non_exhaustive()
    }
}

impl Catalogue {
    /// The built-in folds with more rules, and without the folds that `disabled` names. Nothing here proves the rules.
    pub fn new(more: &[Source<'_>], disabled: Vec<String>) -> Result<Self, truefold_rules::Error> {
        if more.is_empty() {
            return Ok(Self::with_table(Cow::Borrowed(RULE_TABLE), disabled));
        }
        let rules = truefold_rules::read(&[RULE_SOURCES, more].concat())?;
        Ok(Self::with_table(Cow::Owned(Table::compile(&rules)?), disabled))
    }

    fn with_table(table: Cow<'static, [u8]>, disabled: Vec<String>) -> Self {
        let mut enabled: Vec<_> = procedures::all().filter(|p| !disabled.iter().any(|name| name == p.name)).collect();
        enabled.sort_by_key(|procedure| procedure.stage);
        let mut by_opcode = vec![Vec::new(); Opcode::ALL.len()];
        let mut for_intrinsics = Vec::new();
        for procedure in enabled {
            let (opcodes, intrinsics) = procedure.on.parts();
            opcodes.iter().for_each(|&opcode| by_opcode[opcode as usize].push(procedure));
            for_intrinsics.extend((!intrinsics.is_empty() || opcodes.contains(&Opcode::Call)).then_some(procedure));
        }
        Self { rules: Table::open(table), by_opcode, for_intrinsics, disabled }
    }

    /// Whether a rule or a procedure has this name.
    pub fn has(&self, name: &str) -> bool {
        procedures::all().any(|procedure| procedure.name == name) || self.rules.names().any(|rule| rule == name)
    }

    #[inline]
    pub(super) fn allows_rule(&self, rank: usize) -> bool {
        self.disabled.iter().all(|name| name != self.rules.heading(rank).0)
    }

    /// The procedures for an instruction that come before the rules, and those that come after.
    #[inline]
    pub(super) fn procedures(
        &self,
        opcode: Opcode,
        intrinsic: Option<Intrinsic>,
    ) -> [impl Iterator<Item = &'static Procedure>; 2] {
        let all = if intrinsic.is_some() { &self.for_intrinsics } else { &self.by_opcode[opcode as usize] };
        let (before, after) = all.split_at(all.iter().take_while(|p| p.stage < Stage::Combine).count());
        [before, after].map(|part| part.iter().copied().filter(move |p| intrinsic.is_none_or(|id| p.on.covers(id))))
    }
}

impl On {
    fn parts(&self) -> (&[Opcode], &[Intrinsic]) {
        match *self {
            Self::Opcodes(opcodes) => (opcodes, &[]),
            Self::Intrinsics(intrinsics) => (&[], intrinsics),
            Self::Both(opcodes, intrinsics) => (opcodes, intrinsics),
        }
    }

    fn covers(&self, intrinsic: Intrinsic) -> bool {
        let (opcodes, intrinsics) = self.parts();
        opcodes.contains(&Opcode::Call) || intrinsics.contains(&intrinsic)
    }
}
