//! Runs a function of a whole program on given arguments.

use truefold_ir::{Body, Const, Module};

use crate::machine::{Code, Following, Machine, Place, Run, Setup, Stop, Unit};
use crate::show::{Viewer, place_text};
use crate::term::{Model, Side, Terms};

/// The most values that one run may make.
const MAX_TERMS: usize = 20_000_000;
/// Room for the deepest calls that the machine follows.
const STACK_SIZE: usize = 256 << 20;

/// How a run ended.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Ending {
    /// The function returned this value, which is empty for `void`.
    Returned(String),
    /// The behaviour became undefined. The text says where and why.
    Undefined(String),
    /// The run could not go on. The text names the construct or the limit.
    Stopped(String),
}

/// What a run did.
#[derive(Clone, Debug)]
pub struct Execution {
    /// How it ended.
    pub ending: Ending,
    /// The instructions that made poison from operands that had none.
    pub poisoned: Vec<String>,
}

/// Runs a function of `module` for at most `max_steps` instructions. `args` have the types of its parameters.
pub fn interpret(module: &Module, body: &Body, args: &[Const], max_steps: u64) -> Execution {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(scope, || run(module, body, args, max_steps));
        match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => Execution { ending: Ending::Stopped(error.to_string()), poisoned: Vec::new() },
        }
    })
}

fn run(module: &Module, body: &Body, args: &[Const], max_steps: u64) -> Execution {
    let (ctx, terms) = (&module.ctx, Terms::with_inputs(Model::default(), None));
    let code = Code { ctx, body };
    let unit = Unit::new(ctx, &module.globals, &module.bodies);
    let setup = Setup {
        side: Side::Target,
        unit: &unit,
        other: &unit,
        is_program: true,
        following: Following::All,
        single_thread: true,
        certainties: Default::default(),
        traces: false,
        unroll: u32::MAX,
        max_steps,
        max_terms: MAX_TERMS,
        max_work: usize::MAX,
    };
    let mut machine = Machine::new(&terms, code, setup, Default::default());
    let args: Run<Vec<_>> = args.iter().map(|&arg| machine.constant(arg)).collect();
    let result = args.and_then(|args| machine.start(args));
    let describe = |place: Place| {
        let body = module.body(place.0).expect("it was run");
        format!("{} in @{}", place_text(Code { ctx, body }, place), String::from_utf8_lossy(ctx.global_name(place.0)))
    };
    let mut viewer = Viewer { model: Model::default() };
    let fault = machine
        .faults
        .iter()
        .find(|fault| viewer.holds(fault.condition) || viewer.other_value(fault.condition).is_some());
    let ending = match (fault, result) {
        (Some(fault), _) => Ending::Undefined(format!("{}: {}", describe(fault.place), fault.cause)),
        (_, Err(Stop::Unsupported(construct))) => {
            Ending::Stopped(format!("{construct} is not supported, at {}", describe(machine.place)))
        }
        (_, Err(Stop::TooLarge)) => Ending::Stopped(format!("the run made more than {MAX_TERMS} values")),
        _ if !machine.cut.is_false() => Ending::Stopped(format!("the run took more than {max_steps} steps")),
        (_, Ok(lanes)) => {
            Ending::Returned(viewer.lanes(ctx, ctx.signature(ctx.global(body.function()).ty).result(), &lanes))
        }
    };
    Execution { ending, poisoned: machine.poisoned.iter().map(|&place| describe(place)).collect() }
}
