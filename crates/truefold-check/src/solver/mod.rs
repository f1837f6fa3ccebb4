//! The SMT solver: a separate program, started on first need and kept for later queries.

mod cases;
mod identities;
mod integers;
mod lemma;
mod parts;
mod process;
mod ring;
mod script;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use truefold_ir::Int;

use crate::term::{Model, Op, Program, Rewriter, Term};
use process::{Process, Silence};
use script::{Detail, Script, is_costly};

/// How long a solver may overrun its time limit before it is taken to hang.
const GRACE: Duration = Duration::from_secs(2);
/// About how many of its own steps Z3 takes in a second.
const STEPS_A_SECOND: f64 = 2e6;
/// A query that is limited in steps is still stopped after this many times the time that they should take.
const SLOWEST: u32 = 40;
const SETUP: &str = "(reset)(set-option :rewriter.hi_fp_unspecified true)";

/// What the solver says of a formula.
pub enum Answer {
    /// It holds for these values, as far as the solver knows the functions in it.
    Sat(Model),
    /// It never holds.
    Unsat,
    /// No answer, for this reason.
    Unknown(String),
}

/// A solver program.
pub struct Solver {
    program: PathBuf,
    process: Option<Process>,
    counts_steps: bool,
    /// Whether the process is set up, and holds the last query.
    is_set_up: bool,
}

impl Solver {
    /// A solver that is not running yet.
    pub fn new(program: PathBuf) -> Self {
        Self { program, process: None, counts_steps: false, is_set_up: false }
    }

    /// One whose time is counted in its own steps, for each query anew, so that no answer depends on the machine's speed.
    pub fn counting_steps(program: PathBuf) -> Self {
        Self { counts_steps: true, ..Self::new(program) }
    }

    /// Makes the next query as if it were the first. The steps that Z3 takes depend on the terms it has seen, popped or not.
    pub fn forget(&mut self) {
        self.is_set_up = false;
    }

    /// Whether its time is that of the clock.
    pub fn is_clocked(&self) -> bool {
        !self.counts_steps
    }

    /// Asks whether `goal` can hold.
    pub fn solve(&mut self, goal: Term<'_>, timeout: Duration) -> Answer {
        if !self.counts_steps {
            return self.solve_whole(goal, timeout);
        }
        // Arithmetic is seldom decided as a whole, unless it is at once.
        let is_arithmetic = integers::is_arithmetic(goal);
        let first = self.solve_whole(goal, if is_arithmetic { timeout / 8 } else { timeout });
        // A solver that is missing or broken is reported, and not worked around.
        if !matches!(first, Answer::Unknown(_)) || self.process.is_none() {
            return first;
        }
        if cases::is_absurd_by_cases(goal) {
            return Answer::Unsat;
        }
        if !is_arithmetic {
            let is_refuted = self.refutes_by_cases(goal, timeout) || self.refutes_by_parts(goal, timeout);
            return if is_refuted { Answer::Unsat } else { first };
        }
        if self.refutes_by_parts(goal, timeout) { Answer::Unsat } else { self.solve_by_cases(goal, timeout) }
    }

    /// Whether each part of `goal` is shown never to hold.
    fn refutes_by_parts(&mut self, goal: Term<'_>, timeout: Duration) -> bool {
        parts::parts(goal).is_some_and(|parts| {
            parts.into_iter().all(|part| {
                self.rewrites_to_false(part, timeout)
                    || cases::is_absurd_by_cases(part)
                    || integers::is_arithmetic(part) && self.refutes_by_algebra(part, timeout)
                    || matches!(self.solve_by_cases(part, timeout), Answer::Unsat)
            })
        })
    }

    fn solve_by_cases(&mut self, goal: Term<'_>, timeout: Duration) -> Answer {
        let multiplies = |goal| Term::parts(&[goal], |_| true).iter().any(|&it| it.op() == Op::Mul && it.width() > 8);
        let goal = if multiplies(goal) { self.without_identity(goal, timeout) } else { goal };
        match self.solve_whole(goal, timeout) {
            Answer::Unknown(_) if self.refutes_by_cases(goal, timeout) => Answer::Unsat,
            answer => answer,
        }
    }

    fn solve_whole(&mut self, goal: Term<'_>, timeout: Duration) -> Answer {
        if goal.is_false() {
            return Answer::Unsat;
        }
        let costly: Vec<_> = Term::parts(&[goal], |_| true).into_iter().filter(|&term| is_costly(term)).collect();
        if costly.iter().any(|term| term.op() != Op::Mul || term.width() > 16) {
            // A rule about floats is decided in this way or hardly at all.
            let is_all = self.counts_steps && costly.iter().any(|term| matches!(term.op(), Op::Float(..)));
            match self.run(goal, &[], Detail::Abstract, if is_all { timeout } else { timeout / 4 }) {
                Answer::Unsat => return Answer::Unsat,
                // Its inputs often do for the real operations too.
                Answer::Sat(mut model) => {
                    let mut program = Program::new(&[goal]);
                    program.run_in(&mut model);
                    if program.holds(goal) {
                        return Answer::Sat(model);
                    }
                }
                Answer::Unknown(_) => {}
            }
        }
        // Most circuits without a product are quick, but long sums are hard for them too.
        if self.counts_steps && integers::is_arithmetic(goal) {
            if costly.is_empty()
                && let answer @ (Answer::Sat(_) | Answer::Unsat) = self.run(goal, &[], Detail::Exact, timeout / 8)
            {
                return answer;
            }
            if self.refutes_in_integers(goal, timeout / 4) {
                return Answer::Unsat;
            }
        }
        // A wide circuit for a product or a quotient gives its answer soon or never.
        let is_vast = |term: &Term<'_>| term.width() >= 32 && !matches!(term.op(), Op::Float(..));
        self.run(
            goal,
            &[],
            Detail::Exact,
            if self.counts_steps && costly.iter().any(is_vast) { timeout / 4 } else { timeout },
        )
    }

    /// Asks whether `goal` can hold for all values of the source's choices, which are `choices`.
    pub fn solve_for_all<'t>(&mut self, goal: Term<'t>, choices: &[Term<'t>], timeout: Duration) -> Answer {
        if !Script::can_quantify(goal) {
            return Answer::Unknown("the source has too many choices".into());
        }
        self.run(goal, choices, Detail::Exact, timeout)
    }

    fn run<'t>(&mut self, goal: Term<'t>, universal: &[Term<'t>], detail: Detail, timeout: Duration) -> Answer {
        let script = Script::new(goal, universal, detail);
        let floats = if script.has_floats { "fpa2bv simplify" } else { "" };
        let tactic = match universal {
            [] => format!(
                "(then (using-params simplify :som {}) {floats} propagate-values solve-eqs elim-uncnstr simplify bit-blast sat)",
                self.counts_steps
            ),
            _ => format!("(then simplify {floats} bv)"),
        };
        let answer = self.check(&script.text, &tactic, timeout).and_then(|sat| match sat {
            true => self.model(goal, &script.variables).map(Answer::Sat),
            false => Ok(Answer::Unsat),
        });
        answer.unwrap_or_else(Answer::Unknown)
    }

    /// Whether the assertions in `text` can hold, by one of Z3's tactics. They stay in force until the next query.
    pub fn check(&mut self, text: &str, tactic: &str, timeout: Duration) -> Result<bool, String> {
        let start = if std::mem::replace(&mut self.is_set_up, true) { "(pop)" } else { SETUP };
        let steps = if self.counts_steps { (timeout.as_secs_f64() * STEPS_A_SECOND).max(1.0) as u32 } else { 0 };
        let timeout = if self.counts_steps { (timeout + GRACE / 8) * SLOWEST } else { timeout };
        let limit = timeout.as_millis().clamp(1, u32::MAX.into());
        let query =
            format!("(set-option :rlimit {steps})(check-sat-using (try-for {tactic} {limit}))(set-option :rlimit 0)");
        let reply = self.ask(&format!("{start}(push)\n{text}{query}"), timeout)?;
        match reply.trim() {
            "sat" => Ok(true),
            "unsat" => Ok(false),
            "unknown" => Err("the solver ran out of time".into()),
            other => Err(self.fail(&format!("answered `{}`", other.lines().next().unwrap_or("").escape_debug()))),
        }
    }

    fn ask(&mut self, commands: &str, timeout: Duration) -> Result<String, String> {
        let process = match &mut self.process {
            Some(process) => process,
            None => match Process::start(&self.program) {
                Ok(process) => self.process.insert(process),
                Err(error) => return Err(self.fail(&format!("cannot be started: {error}"))),
            },
        };
        process.ask(commands, Instant::now() + timeout + GRACE).map_err(|silence| match silence {
            Silence::Died => self.fail("stopped without an answer"),
            Silence::Hung => self.fail("did not answer in time, and was stopped"),
        })
    }

    /// Ends the process, and describes what it did.
    fn fail(&mut self, what: &str) -> String {
        self.process = None;
        self.forget();
        format!("the solver `{}` {what}", self.program.display())
    }

    fn model<'t>(&mut self, goal: Term<'t>, variables: &[Term<'t>]) -> Result<Model, String> {
        let mut model = Model::default();
        if variables.is_empty() {
            return Ok(model);
        }
        let names: String = variables.iter().map(|term| format!(" t{}", term.index())).collect();
        let reply = self.ask(&format!("(get-value ({names}))"), GRACE)?;
        let words = reply.split(['(', ')', ' ', '\n']).filter(|word| !word.is_empty());
        let values = variables.iter().zip(words.skip(1).step_by(2));
        let values: FxHashMap<_, _> =
            values.filter_map(|(&term, word)| Some((term, parse(word, term.width())?))).collect();
        if values.len() < variables.len() {
            return Err(self.fail("gave values that cannot be read"));
        }
        Program::new(&[goal]).run(|term, symbol, args| match values.get(&term) {
            Some(value) => model.get_or(symbol, args, || value.clone()),
            None => Int::zero(term.width()),
        });
        Ok(model)
    }
}

/// A formula with one term in the place of another.
fn with<'t>(goal: Term<'t>, old: Term<'t>, new: Term<'t>) -> Term<'t> {
    let mut rewriter = Rewriter::default();
    rewriter.set(old, new);
    rewriter.rewrite(goal, |part| !part.is_const(), |part| part)
}

fn parse(word: &str, width: u32) -> Option<Int> {
    match (word, word.split_at_checked(2)?) {
        ("true" | "false", _) => Some(Int::new(width, (word == "true").into())),
        (_, ("#x", digits)) => Int::from_hex(width, digits.as_bytes()),
        (_, ("#b", digits)) if digits.len() == width as usize => {
            let ones = (0..width).zip(digits.bytes().rev()).filter(|&(_, digit)| digit == b'1');
            Some(ones.fold(Int::zero(width), |value, (index, _)| value | Int::one_bit(width, index)))
        }
        _ => None,
    }
}
