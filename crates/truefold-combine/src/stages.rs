//! The procedures for one kind of instruction, and which of them suit an instruction's operands.

use truefold_ir::{Editor, Inst};

use super::procedure::Run;
use super::{Operands, Procedure, Stage};

/// A set of the procedures of one [`Stages`]. Lower bits are tried first.
pub(super) type Choice = u64;

pub(super) struct Stages {
    pub preparing: Option<&'static Procedure>,
    pub simplifying: Choice,
    pub normalizing: Choice,
    pub after_rules: Choice,
    pub has_rules: bool,
    /// Those that ask for some kind of operand, and for each kind those that it satisfies.
    choosy: Choice,
    by_kind: [Choice; Operands::KINDS],
    /// Each with its function, so that trying one reads nothing else.
    all: Vec<(Run, &'static Procedure)>,
}

impl Stages {
    pub fn new(mut all: Vec<&'static Procedure>, has_rules: bool) -> Self {
        all.sort_by_key(|procedure| procedure.stage);
        assert!(all.len() <= Choice::BITS as usize);
        let those = |test: &dyn Fn(Stage) -> bool| {
            all.iter().rev().fold(0, |choice, procedure| choice << 1 | Choice::from(test(procedure.stage)))
        };
        let (mut choosy, mut by_kind) = (0, [0; _]);
        for (bit, procedure) in all.iter().enumerate() {
            for kind in procedure.on.operands().into_iter().flat_map(Operands::kinds) {
                by_kind[kind] |= 1 << bit;
                choosy |= 1 << bit;
            }
        }
        Self {
            preparing: all.first().copied().filter(|procedure| procedure.stage == Stage::Prepare),
            simplifying: those(&|stage| stage == Stage::Simplify),
            normalizing: those(&|stage| stage == Stage::Normalize),
            after_rules: those(&|stage| stage >= Stage::Combine),
            has_rules,
            choosy,
            by_kind,
            all: all.into_iter().map(|procedure| (procedure.run, procedure)).collect(),
        }
    }

    /// The procedures that an instruction's operands do not rule out.
    #[inline]
    pub fn suiting(&self, ed: &Editor<'_>, inst: Inst) -> Choice {
        let mut choice = !self.choosy;
        if self.choosy != 0 {
            Operands::each_kind_of(ed, inst, |kind| choice |= self.by_kind[kind]);
        }
        choice
    }

    #[inline]
    pub fn each(&self, mut choice: Choice) -> impl Iterator<Item = (Run, &'static Procedure)> {
        std::iter::from_fn(move || {
            let first = (choice != 0).then(|| self.all[choice.trailing_zeros() as usize])?;
            choice &= choice - 1;
            Some(first)
        })
    }
}
