//! Decides whether one function refines another, trying the cheap ways first.

mod claim;
mod digest;
mod report;
mod versions;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use truefold_ir::{AttrKind, Body, Flags, MdKind};

pub(crate) use digest::Digest;
pub use versions::{Pair, Versions};

use crate::decide::{Decision, Effort, decide};
use crate::machine::{Code, Run, Setup, Stop};
use crate::solver::Solver;
use crate::term::{Model, Sampler, Side, Terms};
use claim::Runs;

/// The most terms that two runs and their comparison may take.
const MAX_TERMS: usize = 150_000;
const MAX_WORK: usize = 1_000_000;
/// The most instructions in one run.
const MAX_STEPS: u64 = 1_000;
/// The most runs on drawn inputs, where the formulas fall short, and the work that they may take together.
const TEST_RUNS: u64 = 100;
const TEST_WORK: usize = 400_000;

/// What was found out about a pair of functions.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// The second refines the first on every input.
    Proved,
    /// It does on every input that was tried. The text says why that is all.
    Tested(String),
    /// It does not. The text shows a counterexample, which the interpreter has replayed.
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
            Self::Proved => 0,
            Self::Tested(_) => 1,
            Self::Wrong(_) => 2,
            Self::Unknown(_) => 3,
            Self::Unsupported(_) => 4,
        }]
    }

    /// The text that comes with it.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Proved => None,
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

    /// Whether two functions are the same but for names and debug information.
    pub fn are_identical(before: Code<'_>, after: Code<'_>) -> bool {
        Digest::of_function(before) == Digest::of_function(after)
    }

    /// Whether `after`, a function of the second of `versions`, refines `before`, one of the first.
    pub fn check_in<'m>(&self, versions: &Versions<'m>, before: &'m Body, after: &'m Body) -> Verdict {
        let [before, after] = versions.codes(before, after);
        self.check(before, after)
    }

    /// Whether `after` refines `before`: whatever it can do, `before` could.
    pub fn check(&self, before: Code<'_>, after: Code<'_>) -> Verdict {
        if Self::are_identical(before, after) {
            return Verdict::Proved;
        }
        if Digest::of_signature(before) != Digest::of_signature(after) {
            return Verdict::Unsupported("a change of the function's type".into());
        }
        if before.ctx.layout().text() != after.ctx.layout().text() {
            return Verdict::Unsupported("a change of the data layout".into());
        }
        let idle = || self.idle_solvers.lock().unwrap_or_else(PoisonError::into_inner);
        let solver = idle().pop().or_else(|| self.options.solver.clone().map(Solver::new));
        let mut check = Check { codes: [before, after], options: &self.options, solver };
        let verdict = match check.run() {
            Ok(Verdict::Proved) if !liberties(before).contains(liberties(after)) => {
                Verdict::Tested("it is right if the new fast-math flags are not used".into())
            }
            Ok(verdict) => verdict,
            Err(Stop::Unsupported(construct)) => Verdict::Unsupported(construct),
            Err(Stop::TooLarge) => Verdict::Unknown("the function is too large".into()),
        };
        idle().extend(check.solver);
        verdict
    }
}

/// The ways in which some instruction of a function may be inexact.
fn liberties(Code { ctx, body }: Code<'_>) -> Flags {
    let of =
        |inst| body.flags(inst) | Flags::AFN.when(ctx.attachment(body.attachments(inst), MdKind::FPMATH).is_some());
    body.all_insts().fold(Flags::NONE, |all, inst| all | of(inst)) & Flags::REWRITING
}

/// The comparison of one pair.
struct Check<'m> {
    codes: [Code<'m>; 2],
    options: &'m CheckOptions,
    solver: Option<Solver>,
}

impl<'m> Check<'m> {
    fn runs<'t>(&self, terms: &'t Terms, undef_inputs: bool, traces: bool) -> Run<Runs<'t, 'm>> {
        let size = self.codes[0].body.all_insts().count() as u32;
        let setup = Setup {
            side: Side::Source,
            other: self.codes[1].ctx,
            program: None,
            single_thread: self.options.single_thread,
            traces,
            unroll: (100 / size).clamp(1, 4),
            max_steps: MAX_STEPS,
            max_terms: MAX_TERMS,
            max_work: MAX_WORK,
        };
        Runs::new(terms, self.codes, setup, undef_inputs)
    }

    fn may_get_undef(&self) -> bool {
        let source = self.codes[0];
        let is_defined = |position| source.ctx.param_attrs(source.attrs(), position).has(AttrKind::NoUndef);
        self.options.undef_inputs && !(0..source.body.args().len()).all(is_defined)
    }

    fn effort(&self) -> Effort {
        let (exhaustive_steps, samples) = if self.solver.is_some() { (1 << 17, 200) } else { (1 << 20, 1000) };
        Effort { exhaustive_steps, samples, timeout: self.options.timeout }
    }

    fn run(&mut self) -> Run<Verdict> {
        let (verdict, is_complete) = match self.with_formulas(false) {
            Err(Stop::TooLarge) => (Verdict::Tested("the function is too large for a proof".into()), false),
            outcome => outcome?,
        };
        match verdict {
            Verdict::Tested(why) if !is_complete => self.with_drawn_inputs(why),
            Verdict::Proved | Verdict::Tested(_) if self.may_get_undef() => Ok(match self.with_formulas(true) {
                Ok((wrong @ Verdict::Wrong(_), _)) => wrong,
                Ok((Verdict::Proved, _)) => verdict,
                _ if verdict == Verdict::Proved => {
                    Verdict::Tested("it is proved only for arguments that are not undef".into())
                }
                _ => verdict,
            }),
            _ => Ok(verdict),
        }
    }

    /// Follows all paths at once. Also tells whether none was abandoned. With `undef_inputs`, the verdict is only about
    /// what those add.
    fn with_formulas(&mut self, undef_inputs: bool) -> Run<(Verdict, bool)> {
        let terms = Terms::default();
        let runs = self.runs(&terms, undef_inputs, false)?;
        let (claim, effort, is_complete) = (runs.claim(true), self.effort(), runs.cut().is_false());
        if undef_inputs && !runs.repeats_undef(claim) {
            return Ok((Verdict::Proved, true));
        }
        let verdict = match decide(claim, effort, self.solver.as_mut()) {
            Decision::Refuted(model) => self.replay(|| Terms::with_inputs(model.clone(), None), undef_inputs)?,
            Decision::Proved => {
                let quick = Effort { timeout: effort.timeout / 8, samples: 20, ..effort };
                match runs.limit() {
                    Some(limit) => Verdict::Tested(limit),
                    None if is_complete
                        || matches!(decide(runs.claim(false), quick, self.solver.as_mut()), Decision::Proved) =>
                    {
                        Verdict::Proved
                    }
                    None => Verdict::Tested("loops were followed up to a bound".into()),
                }
            }
            Decision::Tested(why) => Verdict::Tested(why),
            Decision::Unknown(why) => match runs.opaque_difference() {
                Some(name) if name.starts_with("@llvm.") => Verdict::Unsupported(name.into()),
                Some(name) => {
                    Verdict::Unknown(format!("they differ in their use of {name}, which is not fully modelled"))
                }
                None => Verdict::Unknown(why),
            },
        };
        Ok((verdict, is_complete))
    }

    /// Interprets both functions on a counterexample, which rests on nothing that is not modelled.
    fn replay(&mut self, inputs: impl Fn() -> Terms, undef_inputs: bool) -> Run<Verdict> {
        let terms = inputs();
        let mut runs = self.runs(&terms, undef_inputs, true)?;
        runs.is_comparable = true;
        Ok(match decide(runs.claim(true), self.effort(), self.solver.as_mut()) {
            Decision::Refuted(choices) => Verdict::Wrong(report::describe(&runs, self.codes, choices)),
            _ => Verdict::Unknown("they may differ, but the interpreter did not confirm it".into()),
        })
    }

    /// Interprets both functions on drawn inputs, which takes loops further than formulas do.
    fn with_drawn_inputs(&mut self, why: String) -> Run<Verdict> {
        let operands = |Code { ctx, body }: Code<'m>| {
            body.all_insts().flat_map(move |inst| body.operands(inst).iter().filter_map(move |&it| ctx.as_int(it)))
        };
        let constants: Vec<_> = self.codes.into_iter().flat_map(operands).cloned().collect();
        let (mut spent, mut finished) = (0, 0);
        for seed in 0..TEST_RUNS {
            let inputs = || Terms::with_inputs(Model::default(), Some(Sampler::new(constants.clone()).seeded(seed)));
            let terms = inputs();
            match self.runs(&terms, false, false) {
                Err(Stop::TooLarge) => {}
                runs => {
                    let runs = runs?;
                    finished += u32::from(!runs.cut().is_true());
                    if let Decision::Refuted(_) =
                        decide(runs.claim(true), Effort { samples: 10, ..Effort::default() }, None)
                    {
                        return self.replay(inputs, false);
                    }
                    spent += 10 * runs.machines[0].steps as usize;
                }
            }
            spent += terms.work();
            if spent > TEST_WORK && finished > 0 || spent > 4 * TEST_WORK {
                break;
            }
        }
        Ok(if finished > 0 { Verdict::Tested(why) } else { Verdict::Unknown("no run ended within the limits".into()) })
    }
}
