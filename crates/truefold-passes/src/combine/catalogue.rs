//! The folds that the combiner may use: rules and procedures.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use truefold_ir::{Intrinsic, Opcode};
use truefold_rules::{Source, Table};

use super::{On, Operands, Procedure, Stage, procedures};
use crate::Step;

/// The text of the built-in rules.
pub const RULE_SOURCES: &[Source<'static>] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
const RULE_TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.table"));

/// The folds that are written in Rust, and so are not proved as rules are.
pub fn procedure_names() -> impl Iterator<Item = Step<'static>> {
    procedures::all().map(Procedure::step)
}

/// Rules and procedures, ready to run.
pub struct Catalogue {
    pub(super) rules: Table,
    by_opcode: Vec<Stages>,
    /// For the intrinsics that some procedure names. The others are as any call.
    by_intrinsic: FxHashMap<Intrinsic, Stages>,
    disabled: Vec<String>,
}

/// A procedure, and the kinds of operand of which it needs one.
pub(super) type Candidate = (Operands, &'static Procedure);

/// The procedures for one kind of instruction, in the order that they are tried in.
#[derive(Clone, Default)]
pub(super) struct Stages {
    pub preparing: Option<&'static Procedure>,
    pub all: Vec<Candidate>,
    /// How many of them only find a value.
    pub simplifying: usize,
    pub before_rules: usize,
    pub has_rules: bool,
}

impl Stages {
    fn push(&mut self, candidate @ (_, procedure): Candidate) {
        if procedure.stage == Stage::Prepare {
            self.preparing = Some(procedure);
            return;
        }
        self.all.push(candidate);
        self.simplifying += usize::from(procedure.stage == Stage::Simplify);
        self.before_rules += usize::from(procedure.stage < Stage::Combine);
    }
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
        let rules = Table::open(table);
        let stages = |&opcode| Stages { has_rules: rules.has_forms_for(opcode), ..Stages::default() };
        let mut by_opcode: Vec<_> = Opcode::ALL.iter().map(stages).collect();
        let mut by_intrinsic = FxHashMap::<Intrinsic, Stages>::default();
        for procedure in enabled {
            let (opcodes, intrinsics, wanted) = procedure.on.parts();
            if opcodes.contains(&Opcode::Call) {
                by_intrinsic.values_mut().for_each(|stages| stages.push((wanted, procedure)));
            } else {
                let as_any_call = || by_opcode[Opcode::Call as usize].clone();
                intrinsics
                    .iter()
                    .for_each(|&id| by_intrinsic.entry(id).or_insert_with(as_any_call).push((wanted, procedure)));
            }
            opcodes.iter().for_each(|&opcode| by_opcode[opcode as usize].push((wanted, procedure)));
        }
        Self { rules, by_opcode, by_intrinsic, disabled }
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
        intrinsic.and_then(|id| self.by_intrinsic.get(&id)).unwrap_or(&self.by_opcode[opcode as usize])
    }
}

impl On {
    fn parts(&self) -> (&[Opcode], &[Intrinsic], Operands) {
        match *self {
            Self::Opcodes(opcodes) => (opcodes, &[], Operands::ANY),
            Self::Intrinsics(intrinsics) => (&[], intrinsics, Operands::ANY),
            Self::Both(opcodes, intrinsics) => (opcodes, intrinsics, Operands::ANY),
            Self::Over(wanted, on) => (on.parts().0, on.parts().1, wanted),
        }
    }
}
