//! Runs a function on terms. On unknown inputs it follows every path at once, and yields formulas; on known ones
//! the formulas fold as they are built, and it is an interpreter.

mod access;
mod address;
mod atomic;
mod call;
mod compute;
mod constant;
mod flow;
mod intrinsic;
mod library;
mod locals;
mod memory;
mod object;
mod promise;
mod shape;

use rustc_hash::FxHashMap;
use truefold_ir::{AttrKind, AttrList, Body, Const, Context, FloatFormat, Global, Inst, Module};

pub use call::{Event, Sight};
pub use locals::Locals;
pub use memory::{Byte, Moment, Span};
pub use object::{NO_OBJECT, Objects, WILD};

use crate::meaning::{Lane, Meaning};
use crate::term::{Key, Side, Term, Terms};

/// The scalars of a value, with those of vectors and aggregates in order.
pub type Lanes<'t> = Vec<Lane<'t>>;

/// A function's body, with the context that it belongs to.
#[derive(Clone, Copy)]
pub struct Code<'m> {
    /// Its types, constants and globals.
    pub ctx: &'m Context,
    /// Its instructions.
    pub body: &'m Body,
}

impl Code<'_> {
    pub(crate) fn attrs(self) -> AttrList {
        self.ctx.global(self.body.function()).function().map_or(AttrList::EMPTY, |function| function.attrs)
    }
}

/// Why a run has no result.
#[derive(Clone, Debug)]
pub enum Stop {
    /// It met this construct, which is not modelled.
    Unsupported(String),
    /// The formulas outgrew the limit.
    TooLarge,
}

pub type Run<T> = Result<T, Stop>;

pub fn unsupported<T>(construct: impl Into<String>) -> Run<T> {
    Err(Stop::Unsupported(construct.into()))
}

/// What a run assumes, and how far it goes.
#[derive(Clone, Copy)]
pub struct Setup<'m> {
    pub side: Side,
    /// The context of the function that this one is compared with.
    pub other: &'m Context,
    /// If given, the run is that of a whole program: globals start with their initializers, and calls are followed.
    pub program: Option<&'m Module>,
    /// Whether an atomic access is a plain one.
    pub single_thread: bool,
    /// Whether each instruction's value is recorded.
    pub traces: bool,
    /// How often a loop is repeated on conditions that are not known.
    pub unroll: u32,
    pub max_steps: u64,
    pub max_terms: usize,
    pub max_work: usize,
}

/// An instruction that was executed if `path` holds.
pub struct Step<'t> {
    pub inst: Inst,
    pub path: Term<'t>,
    pub value: Lanes<'t>,
}

/// Behaviour that is undefined if `condition` holds.
#[derive(Clone, Copy)]
pub struct Fault<'t> {
    pub condition: Term<'t>,
    pub cause: &'static str,
    pub place: Place,
}

/// A function, and one of its instructions or else its entry.
pub type Place = (Global, Option<Inst>);

/// Where a run is. Each execution of a block is a visit.
#[derive(Clone, Copy)]
struct State<'t> {
    /// Whether the run gets here, if no call has ended it.
    path: Term<'t>,
    visit: u32,
    /// The number of events so far, and the least and the most that it can be.
    events: Term<'t>,
    event_range: (u32, u32),
}

/// One side's run.
pub struct Machine<'t, 'm> {
    pub terms: &'t Terms,
    pub meaning: Meaning<'t>,
    pub ctx: &'m Context,
    pub objects: Objects<'t>,
    /// What the rest of the program can see happen, in order.
    pub events: Vec<Event<'t>>,
    pub faults: Vec<Fault<'t>>,
    /// Whether a call did not return.
    pub halted: Term<'t>,
    /// Whether the run was abandoned at a limit.
    pub cut: Term<'t>,
    /// What the run did that has a meaning beyond the model, such as a call to `printf`.
    pub opaque: Vec<String>,
    /// What it did whose model leaves something out, such as `errno`.
    pub partial: Vec<String>,
    /// A way in which the run covers only some cases.
    pub limit: Option<&'static str>,
    /// Whether it branched on something loose.
    pub is_inexact: bool,
    pub trace: Vec<Step<'t>>,
    /// In a whole program, the instructions that made poison from operands that had none.
    pub poisoned: Vec<Place>,
    setup: Setup<'m>,
    state: State<'t>,
    /// For each visit, the latest one that every way to it goes through.
    visits: Vec<u32>,
    memory: memory::Memory<'t>,
    constants: FxHashMap<Const, Lanes<'t>>,
    pub place: Place,
    pub steps: u64,
    depth: u32,
    vscale: u32,
    null_is_valid: bool,
    /// A truth that each fault is taken together with: a loose one while faults are in doubt.
    certainty: Term<'t>,
    /// What the instruction that runs claims of aliasing, if anything.
    alias_claims: Option<Key>,
    /// Whether a load has said that its memory never changes.
    has_invariants: bool,
}

impl<'t, 'm> Machine<'t, 'm> {
    pub fn new(terms: &'t Terms, code: Code<'m>, setup: Setup<'m>) -> Self {
        let mut meaning = Meaning::new(terms, setup.side);
        meaning.is_plain = setup.program.is_some();
        meaning.is_consistent = terms.is_concrete() && setup.side == Side::Target;
        let (least, most) = code.ctx.fn_attrs(code.attrs()).vscale_range().unwrap_or((1, None));
        let never = terms.bool(false);
        let mut machine = Self {
            terms,
            meaning,
            ctx: code.ctx,
            objects: Objects::default(),
            events: Vec::new(),
            faults: Vec::new(),
            halted: never,
            cut: never,
            opaque: Vec::new(),
            partial: Vec::new(),
            limit: None,
            is_inexact: false,
            trace: Vec::new(),
            poisoned: Vec::new(),
            setup,
            state: State { path: !never, visit: 0, events: terms.int(16, 0), event_range: (0, 0) },
            visits: vec![0],
            memory: memory::Memory::default(),
            constants: FxHashMap::default(),
            place: (code.body.function(), None),
            steps: 0,
            depth: 0,
            vscale: least.max(2).min(most.unwrap_or(u32::MAX)),
            null_is_valid: false,
            certainty: !never,
            alias_claims: None,
            has_invariants: false,
        };
        machine.enter(code);
        machine
    }

    /// Takes on the modes of a function.
    fn enter(&mut self, code: Code<'_>) {
        self.meaning.denormals = self.ctx.denormal_mode(code.attrs(), FloatFormat::Double);
        self.meaning.single_denormals = self.ctx.denormal_mode(code.attrs(), FloatFormat::Single);
        self.null_is_valid = self.ctx.fn_attrs(code.attrs()).has(AttrKind::NullPointerIsValid);
    }

    /// Whether the behaviour is undefined.
    pub fn undefined(&self) -> Term<'t> {
        self.terms.any(self.faults.iter().map(|fault| fault.condition))
    }

    /// Whether the run gets to where the machine is.
    pub fn is_here(&self) -> Term<'t> {
        self.state.path & !self.halted
    }

    /// Makes the behaviour undefined if the run gets here and `condition` holds.
    fn fail_if(&mut self, condition: Term<'t>, cause: &'static str) {
        let condition = condition & self.certainty;
        if condition.is_false() {
            return;
        }
        self.faults.push(Fault { condition: self.is_here() & condition, cause, place: self.place });
        if condition.is_true() {
            self.state.path = !condition;
        }
    }

    /// Makes the behaviour undefined if a value is poison or `undef`.
    fn require_defined(&mut self, lanes: &[Lane<'t>], cause: &'static str) {
        let ill_defined = self.terms.any(lanes.iter().map(|&lane| self.meaning.is_ill_defined(lane)));
        self.fail_if(ill_defined, cause);
    }

    /// Abandons the run if it gets here and `condition` holds.
    fn cut_if(&mut self, condition: Term<'t>) {
        self.cut = self.cut | (self.is_here() & condition);
    }

    fn note_limit(&mut self, limit: &'static str) {
        self.limit = Some(limit);
    }

    /// A truth that no counterexample may rest on.
    fn presumably(&self) -> Term<'t> {
        self.terms.bool(true).loose_if(self.setup.program.is_none())
    }

    pub fn check_size(&self) -> Run<()> {
        if self.terms.len() > self.setup.max_terms || self.terms.work() > self.setup.max_work {
            Err(Stop::TooLarge)
        } else {
            Ok(())
        }
    }
}
