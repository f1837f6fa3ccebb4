//! Who uses which global: the summaries that module passes work on.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Body, Const, ConstKind, Context, Global, GlobalKind, MdKind, Module};

/// How one body, or one global's own description, uses a global.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// What is used.
    pub global: Global,
    /// How many instructions call it, with its own signature.
    pub calls: u32,
    /// Whether it is used in any other way.
    pub takes_address: bool,
}

/// Gathers references, in the order in which they are first met.
#[derive(Default)]
struct Gatherer {
    found: Vec<Reference>,
    places: FxHashMap<Global, usize>,
    seen: FxHashSet<Const>,
}

impl Gatherer {
    fn with_capacity(globals: usize) -> Self {
        let places = FxHashMap::with_capacity_and_hasher(globals, Default::default());
        Self { found: Vec::with_capacity(globals), places, seen: FxHashSet::default() }
    }

    fn entry(&mut self, global: Global) -> &mut Reference {
        let place = *self.places.entry(global).or_insert(self.found.len());
        if place == self.found.len() {
            self.found.push(Reference { global, calls: 0, takes_address: false });
        }
        &mut self.found[place]
    }

    #[inline]
    fn constant(&mut self, ctx: &Context, constant: Const) {
        if !matches!(ctx.const_kind(constant), ConstKind::Int(_) | ConstKind::Zero) {
            self.search(ctx, constant);
        }
    }

    fn search(&mut self, ctx: &Context, constant: Const) {
        let (mut next, mut pending) = (Some(constant), Vec::new());
        while let Some(constant) = next {
            match *ctx.const_kind(constant) {
                ConstKind::Global(global)
                | ConstKind::BlockAddress(global, _)
                | ConstKind::DsoLocalEquivalent(global)
                | ConstKind::NoCfi(global) => self.entry(global).takes_address = true,
                ConstKind::Aggregate(_) | ConstKind::Expr(_) | ConstKind::PtrAuth(_) if self.seen.insert(constant) => {
                    pending.extend(ctx.const_operands(constant).iter().rev());
                }
                _ => {}
            }
            next = pending.pop();
        }
    }
}

/// The globals that a constant is made of.
pub fn references_of_constant(ctx: &Context, constant: Const) -> Vec<Reference> {
    let mut gatherer = Gatherer::default();
    gatherer.constant(ctx, constant);
    gatherer.found
}

/// The globals that the instructions of a body use. Debug records do not count.
pub fn references_of_body(ctx: &Context, body: &Body) -> Vec<Reference> {
    body.prefetch();
    let mut gatherer = Gatherer::with_capacity((body.slot_count() / 4).min(28));
    for inst in body.all_insts() {
        let callee = body.callee(ctx, inst).inspect(|&callee| gatherer.entry(callee).calls += 1);
        let operands = body.operands(inst)[usize::from(callee.is_some())..].iter();
        operands.filter_map(|operand| operand.as_const()).for_each(|constant| gatherer.constant(ctx, constant));
    }
    gatherer.found
}

/// The globals that a global uses, apart from any body: through its initializer, its personality and the like.
pub fn references_of_global(ctx: &Context, global: Global) -> Vec<Reference> {
    let (data, mut gatherer) = (ctx.global(global), Gatherer::default());
    let parts = match &data.kind {
        GlobalKind::Variable(variable) => [variable.initializer, None, None],
        GlobalKind::Function(function) => [function.prefix, function.prologue, function.personality],
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
    };
    let tied = data.metadata.iter().filter(|(kind, _)| matches!(*kind, MdKind::ASSOCIATED | MdKind::IMPLICIT_REF));
    let tied = tied.filter_map(|&(_, md)| ctx.md_as_constant(ctx.node(md)?.item(0)?));
    parts.into_iter().flatten().chain(tied).for_each(|constant| gatherer.constant(ctx, constant));
    gatherer.found
}

/// All the uses of one global.
#[derive(Clone, Copy, Default, Debug)]
pub struct Usage {
    /// How many instructions call it, with its own signature.
    pub calls: u32,
    /// Whether an instruction uses it in another way.
    pub is_operand: bool,
    /// Whether another global, or metadata other than debug information, holds it.
    pub is_held: bool,
}

/// Who uses which global in a module.
pub struct References {
    /// What each body uses, in the order of the bodies.
    pub of_bodies: Vec<Vec<Reference>>,
    /// What each global uses by itself, in the order of the globals.
    pub of_globals: Vec<Vec<Reference>>,
    /// The globals that metadata other than debug information names.
    pub in_metadata: Vec<Global>,
    usages: Vec<Usage>,
    places: Vec<Places>,
}

/// Where a global is among the globals of its module, and among the bodies.
#[derive(Clone, Copy, Default)]
struct Places {
    global: Option<u32>,
    body: Option<u32>,
}

impl References {
    /// Looks through a module, on all threads.
    pub fn new(module: &Module) -> Self {
        let ctx = &*module.ctx;
        let of_bodies: Vec<_> = module.bodies.par_iter().map(|body| references_of_body(ctx, body)).collect();
        let of_globals: Vec<_> = module.globals.par_iter().map(|&global| references_of_global(ctx, global)).collect();
        let in_tuples = ctx.addresses_in_tuples().into_iter();
        let in_metadata: Vec<_> =
            in_tuples.flat_map(|it| references_of_constant(ctx, it)).map(|it| it.global).collect();
        let mut usages = vec![Usage::default(); ctx.global_count()];
        for reference in of_bodies.iter().flatten() {
            let usage = &mut usages[reference.global.index()];
            usage.calls += reference.calls;
            usage.is_operand |= reference.takes_address;
        }
        let held = of_globals.iter().flatten().map(|reference| &reference.global).chain(&in_metadata);
        held.for_each(|global| usages[global.index()].is_held = true);
        let mut places = vec![Places::default(); ctx.global_count()];
        (0..).zip(&module.globals).for_each(|(at, global)| places[global.index()].global = Some(at));
        (0..).zip(&module.bodies).for_each(|(at, body)| places[body.function().index()].body = Some(at));
        Self { of_bodies, of_globals, in_metadata, usages, places }
    }

    /// What a global uses: first by itself, and then in its body.
    pub fn used_by(&self, user: Global) -> impl DoubleEndedIterator<Item = Global> {
        let Places { global, body } = self.places.get(user.index()).copied().unwrap_or_default();
        let lists = [global.map(|at| &self.of_globals[at as usize]), body.map(|at| &self.of_bodies[at as usize])];
        lists.into_iter().flatten().flatten().map(|reference| reference.global)
    }

    /// All the uses of a global.
    pub fn usage(&self, global: Global) -> Usage {
        self.usages.get(global.index()).copied().unwrap_or_default()
    }

    /// Whether a function is only ever entered by the direct calls in this module.
    pub fn are_all_calls_known(&self, ctx: &Context, function: Global) -> bool {
        let usage = self.usage(function);
        ctx.global(function).linkage.is_local() && !usage.is_operand && !usage.is_held
    }
}
