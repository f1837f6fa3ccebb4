//! Runs a function on terms. On unknown inputs it follows every path at once, and yields formulas; on known ones
//! the formulas fold as they are built, and it is an interpreter.

mod access;
mod address;
mod atomic;
mod block;
mod call;
mod certainties;
mod compute;
mod conduct;
mod constant;
mod escape;
mod event;
mod extent;
mod flow;
mod footprint;
mod heap;
mod intrinsic;
mod library;
mod locals;
mod mark;
mod memory;
mod object;
mod piece;
mod promise;
mod reader;
mod scope;
mod shape;
mod unit;
mod unknown;
mod unwind;
pub mod vocabulary;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{AttrKind, AttrList, Body, Const, Context, FloatFormat, Global, Inst};

pub use address::{all_refine, refines};
pub use certainties::Certainties;
pub use event::{Event, Sight, Vantage};
pub use footprint::Touch;
pub use library::{is_builtin, is_library};
pub use locals::{Naming, Pairing};
pub use memory::{Byte, Moment, Span};
pub use object::{Class, NO_OBJECT, Objects, WILD};
pub use unit::{Unit, block_addresses, globals_in};

use crate::meaning::{Lane, Meaning};
use crate::term::{Key, Op, Side, Term, Terms};
use locals::Locals;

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

/// The calls that are followed into their callees' bodies.
#[derive(Clone, Copy)]
pub enum Following<'m> {
    All,
    /// Those to the functions with these keys, unless they recur.
    Only(&'m FxHashSet<Key>),
}

/// What a run assumes, and how far it goes.
#[derive(Clone, Copy)]
pub struct Setup<'m> {
    pub side: Side,
    /// The module of the function, and that of the one that it is compared with.
    pub unit: &'m Unit<'m>,
    pub other: &'m Unit<'m>,
    /// Whether the run is that of a whole program: globals start with their initializers, and nothing is unknown.
    pub is_program: bool,
    pub following: Following<'m>,
    /// Whether an atomic access is a plain one.
    pub single_thread: bool,
    pub certainties: Certainties,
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
    /// The number of events up to the last that may have freed the caller's memory.
    freeing: Term<'t>,
    /// The exception that was thrown last.
    exception: Term<'t>,
}

/// For an argument that may be `undef`, whether it is, and its bits if not.
fn undef_argument(lane: Lane<'_>) -> Option<(Term<'_>, Term<'_>)> {
    let &[is_undef, any, plain] = &lane.bits.args()[..] else { return None };
    let is_choice = lane.bits.op() == Op::Ite && any.as_choice().is_some() && any.taint().undef;
    (is_choice && !is_undef.taint().undef && !plain.taint().undef).then_some((is_undef, plain))
}

/// One side's run.
pub struct Machine<'t, 'm> {
    pub terms: &'t Terms,
    pub meaning: Meaning<'t>,
    pub ctx: &'m Context,
    pub objects: Objects<'t>,
    /// What the rest of the program can see happen, in order.
    pub events: Vec<Event<'t>>,
    /// The exceptions that leave the function.
    pub exits: Vec<Event<'t>>,
    pub footprint: footprint::Footprint<'t>,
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
    /// Whether it did something of which a pass may know more, so that no difference is sure to be a fault.
    pub doubt: Term<'t>,
    /// What is likely to be in the way, if there is neither a proof nor a counterexample.
    pub hint: Option<String>,
    /// Whether it took a callee as unknown whose body is at hand.
    pub skips_bodies: bool,
    /// While the target runs, the source's run.
    pub source: Option<Box<Self>>,
    pub trace: Vec<Step<'t>>,
    /// In a whole program, the instructions that made poison from operands that had none.
    pub poisoned: Vec<Place>,
    code: Code<'m>,
    setup: Setup<'m>,
    naming: Rc<Naming>,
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
    /// Those of the instruction that runs.
    claims: footprint::Claims,
    /// The functions that are running.
    stack: Vec<Global>,
    /// How many calls have been followed.
    pub activations: u32,
    scopes: Vec<Rc<scope::Scope<'t>>>,
    /// That of the function itself, which outlasts the run.
    own_scope: Option<Rc<scope::Scope<'t>>>,
    /// The locals of the callers that have made a tail call.
    spared: Vec<u64>,
    /// The exceptions on their way to an `invoke`.
    thrown: Vec<State<'t>>,
    records: Vec<unknown::Record<'t>>,
    marks: mark::Marks<'t>,
    clauses: call::ClauseCache,
    /// Whether a load has said that its memory never changes.
    has_invariants: bool,
    has_fence: bool,
}

impl<'t, 'm> Machine<'t, 'm> {
    pub fn new(terms: &'t Terms, code: Code<'m>, setup: Setup<'m>, naming: Rc<Naming>) -> Self {
        let mut meaning = Meaning::new(terms, setup.side);
        meaning.is_plain = setup.is_program;
        meaning.is_consistent = terms.is_concrete() && setup.side == Side::Target;
        let (least, most) = code.ctx.fn_attrs(code.attrs()).vscale_range().unwrap_or((1, None));
        let never = terms.bool(false);
        let mut machine = Self {
            terms,
            meaning,
            ctx: code.ctx,
            objects: Objects::default(),
            events: Vec::new(),
            exits: Vec::new(),
            footprint: Default::default(),
            faults: Vec::new(),
            halted: never,
            cut: never,
            opaque: Vec::new(),
            partial: Vec::new(),
            limit: None,
            doubt: never,
            hint: None,
            skips_bodies: false,
            source: None,
            code,
            naming,
            trace: Vec::new(),
            poisoned: Vec::new(),
            setup,
            state: State {
                path: !never,
                visit: 0,
                events: terms.int(16, 0),
                event_range: (0, 0),
                freeing: terms.int(16, 0),
                exception: terms.int(64, 0),
            },
            visits: vec![0],
            memory: memory::Memory::default(),
            constants: FxHashMap::default(),
            place: (code.body.function(), None),
            steps: 0,
            depth: 0,
            vscale: least.max(2).min(most.unwrap_or(u32::MAX)),
            null_is_valid: false,
            certainty: !never,
            claims: Default::default(),
            stack: Vec::new(),
            activations: 0,
            scopes: Vec::new(),
            own_scope: None,
            spared: Vec::new(),
            thrown: Vec::new(),
            records: Vec::new(),
            marks: Default::default(),
            clauses: FxHashMap::default(),
            has_invariants: false,
            has_fence: false,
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

    /// Notes that a promise may be broken, if the run gets here and `condition` holds. In the target that prevents a
    /// proof, and in the source a counterexample.
    fn suspect(&mut self, condition: Term<'t>, cause: &'static str) {
        if self.setup.side == Side::Source {
            return self.doubt_if(condition);
        }
        self.hint_if(condition, || format!("it may be that {cause}"));
        self.fail_if(condition & self.presumably(), cause);
    }

    fn doubt_if(&mut self, condition: Term<'t>) {
        self.doubt = self.doubt | (self.is_here() & condition);
    }

    fn hint_if(&mut self, condition: Term<'t>, hint: impl FnOnce() -> String) {
        if self.hint.is_none() && !condition.is_false() {
            self.hint = Some(hint());
        }
    }

    /// Does something whose conditions say for themselves where the run has been.
    fn regardless<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        let (path, halted) = (self.state.path, self.halted);
        (self.state.path, self.halted) = (self.terms.bool(true), self.terms.bool(false));
        let result = act(self);
        (self.state.path, self.halted) = (path, halted);
        result
    }

    /// Whether the function is newly `speculatable`, so that it must be defined even where the source is not.
    pub fn must_be_total(&self) -> bool {
        let scope = self.own_scope.as_ref().filter(|scope| scope.promises.has(AttrKind::Speculatable));
        scope.and_then(|scope| scope.old.as_ref()).is_some_and(|old| !old.has(AttrKind::Speculatable))
    }

    /// The function that a place is in.
    pub fn code_at(&self, (function, _): Place) -> Code<'m> {
        let other = self.setup.unit.body(function).filter(|_| function != self.code.body.function());
        Code { body: other.unwrap_or(self.code.body), ..self.code }
    }

    /// Whether a value is poison or `undef`. That of an argument is told without choices, which would have to be guessed.
    fn is_ill_defined(&mut self, lane: Lane<'t>) -> Term<'t> {
        undef_argument(lane).map_or_else(|| self.meaning.is_ill_defined(lane), |it| lane.poison | it.0)
    }

    /// An address that is about to be accessed, and so is no `undef` argument.
    fn settle_address(&mut self, pointer: Lane<'t>) -> Lane<'t> {
        let Some((is_undef, plain)) = undef_argument(pointer) else { return pointer };
        self.fail_if(is_undef, "the pointer is poison or undef");
        pointer.with_bits(plain)
    }

    /// Makes the behaviour undefined if a value is poison or `undef`.
    fn require_defined(&mut self, lanes: &[Lane<'t>], cause: &'static str) {
        let ill_defined = self.terms.any(lanes.iter().map(|&lane| self.is_ill_defined(lane)));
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
        self.terms.bool(true).loose_if(!self.setup.is_program)
    }

    pub fn check_size(&self) -> Run<()> {
        if self.terms.len() > self.setup.max_terms || self.terms.work() > self.setup.max_work {
            Err(Stop::TooLarge)
        } else {
            Ok(())
        }
    }
}
