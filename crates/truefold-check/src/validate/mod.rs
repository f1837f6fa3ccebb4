//! Decides whether one function refines another.

mod attempt;
mod claim;
mod digest;
mod induction;
mod interface;
mod report;
mod rights;
mod versions;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use truefold_ir::{Body, Inst, Opcode};

pub(crate) use digest::Digest;
pub use induction::{Callee, Callees};
pub use versions::{Pair, Versions};

use crate::machine::{Certainties, Code, Unit};
use crate::solver::Solver;
use attempt::Check;

/// A function of up to this many instructions is first run whole, which tells more than a proof by induction.
const SMALL_FUNCTION: usize = 16;

/// What was found out about a pair of functions.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// The second refines the first on every input.
    Proved,
    /// It does, because the first is undefined on every input.
    Vacuous,
    /// It does on every input that was tried. The text says why that is all.
    Tested(String),
    /// It does not. The text shows a counterexample, which the interpreter has replayed, or what other modules would notice.
    Wrong(String),
    /// They differ in a way that may be allowed, or no input could be tried.
    Unknown(String),
    /// The text names a construct that is not modelled.
    Unsupported(String),
}

impl Verdict {
    /// The name of each kind of verdict.
    pub const NAMES: [&str; 5] = ["proved", "tested", "wrong", "unknown", "unsupported"];

    /// One of [`Self::NAMES`].
    pub fn name(&self) -> &'static str {
        Self::NAMES[match self {
            Self::Proved | Self::Vacuous => 0,
            Self::Tested(_) => 1,
            Self::Wrong(_) => 2,
            Self::Unknown(_) => 3,
            Self::Unsupported(_) => 4,
        }]
    }

    /// Whether it holds on every input.
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved | Self::Vacuous)
    }

    /// The text that comes with it.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Proved => None,
            Self::Vacuous => Some("the first function is undefined on every input"),
            Self::Tested(text) | Self::Wrong(text) | Self::Unknown(text) | Self::Unsupported(text) => Some(text),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.detail().map_or(Ok(()), |detail| write!(f, ": {}", detail.replace('\n', "\n  ")))
    }
}

/// How functions are compared.
#[derive(Clone, Debug)]
pub struct CheckOptions {
    /// An SMT solver that takes Z3's command line and tactics.
    pub solver: Option<PathBuf>,
    /// The solver's time for one question.
    pub timeout: Duration,
    /// Whether an argument without `noundef` may be `undef`. It may be poison in any case.
    pub undef_inputs: bool,
    /// Whether no other thread runs, so that an atomic access is a plain one.
    pub single_thread: bool,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self { solver: Some("z3".into()), timeout: Duration::from_secs(2), undef_inputs: true, single_thread: false }
    }
}

/// Compares functions, on any number of threads. It keeps its solvers running until it is dropped.
pub struct Validator {
    options: CheckOptions,
    idle_solvers: Mutex<Vec<Solver>>,
}

impl Validator {
    /// A validator that has started no solver yet.
    pub fn new(options: CheckOptions) -> Self {
        Self { options, idle_solvers: Mutex::default() }
    }

    /// One with the same options and no external solver.
    pub fn without_solver(&self) -> Self {
        Self::new(CheckOptions { solver: None, ..self.options.clone() })
    }

    /// Whether two functions are the same but for names, hints and debug information.
    pub fn are_identical(before: Code<'_>, after: Code<'_>) -> bool {
        Versions::bare([before.ctx, after.ctx]).are_identical(before.body, after.body)
    }

    /// Whether `after` refines `before`: whatever it can do, `before` could. No callee's body is read.
    pub fn check(&self, before: Code<'_>, after: Code<'_>) -> Verdict {
        self.check_in(&Versions::bare([before.ctx, after.ctx]), before.body, after.body)
    }

    /// Whether `after`, a function of the second of `versions`, refines `before`, one of the first, given that the
    /// functions which it calls refine theirs.
    pub fn check_in(&self, versions: &Versions<'_>, before: &Body, after: &Body) -> Verdict {
        let [source, target] = &versions.units;
        let codes = [Code { ctx: source.ctx, body: before }, Code { ctx: target.ctx, body: after }];
        if versions.are_identical(before, after) {
            return Verdict::Proved;
        }
        let signature = |unit: &Unit<'_>, body: &Body| Digest::of_type(unit, unit.ctx.global(body.function()).ty);
        if signature(source, before) != signature(target, after) {
            return Verdict::Unsupported("a change of the function's type".into());
        }
        if let Some(story) = interface::changed_convention(codes) {
            return Verdict::Wrong(story);
        }
        if source.ctx.layout().text() != target.ctx.layout().text() {
            return Verdict::Unsupported("a change of the data layout".into());
        }
        let is_small = before.all_insts().nth(SMALL_FUNCTION).is_none();
        if !is_small && self.proves_by_induction(versions, before, after) {
            return Verdict::Proved;
        }
        let (options, certainties) = (&self.options, Certainties::of(codes));
        let run =
            |solver: Option<&mut Solver>| Check { versions, codes, options, solver, certainties, wasted: 0 }.run();
        match self.with_solver(run) {
            Verdict::Tested(_) | Verdict::Unknown(_) | Verdict::Unsupported(_)
                if is_small && self.proves_by_induction(versions, before, after) =>
            {
                Verdict::Proved
            }
            Verdict::Wrong(story) if versions.may_be_specialized(codes) => {
                Verdict::Unknown(format!("they differ, but perhaps not for this function's callers: {story}"))
            }
            Verdict::Wrong(story) if options.single_thread && lowers_a_volatile_atomic(before, after) => {
                Verdict::Unknown(format!("they differ, but a volatile atomic may have no other form: {story}"))
            }
            Verdict::Proved | Verdict::Vacuous | Verdict::Tested(_)
                if let Some(what) = interface::changed_header(&versions.units, codes) =>
            {
                Verdict::Unknown(format!("they differ in {what}, which is not modelled"))
            }
            verdict => verdict,
        }
    }

    /// Whether a proof by induction shows that `after` refines `before`. That is the quickest part of [`Self::check_in`],
    /// and needs the same loops and the same effects on both sides. A failure says nothing.
    pub fn proves_by_induction(&self, versions: &Versions<'_>, before: &Body, after: &Body) -> bool {
        self.proves_with_callees(versions, &Callees::default(), before, after)
    }

    /// The same for a step of a pass that could see some finished callees, which share the context of `before`.
    pub fn proves_with_callees(
        &self,
        versions: &Versions<'_>,
        callees: &Callees<'_>,
        before: &Body,
        after: &Body,
    ) -> bool {
        let [source, target] = &versions.units;
        let codes = [Code { ctx: source.ctx, body: before }, Code { ctx: target.ctx, body: after }];
        self.with_solver(|solver| induction::proves(versions, callees, codes, &self.options, solver))
    }

    fn with_solver<T>(&self, act: impl FnOnce(Option<&mut Solver>) -> T) -> T {
        let idle = || self.idle_solvers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut solver = idle().pop().or_else(|| self.options.solver.clone().map(Solver::new));
        let result = act(solver.as_mut());
        idle().extend(solver);
        result
    }
}

/// Whether a volatile read-modify-write may have become several volatile accesses.
fn lowers_a_volatile_atomic(before: &Body, after: &Body) -> bool {
    let is_volatile = |body: &Body, inst| body.op(inst).access().is_some_and(|access| access.volatile);
    let count = |body: &Body| body.all_insts().filter(|&inst| is_volatile(body, inst)).count();
    let is_atomic = |&inst: &Inst| matches!(before.opcode(inst), Opcode::CmpXchg | Opcode::AtomicRmw);
    before.all_insts().filter(is_atomic).any(|inst| is_volatile(before, inst)) && count(after) > count(before)
}
