//! One side's module: the bodies of its functions, how its globals are used, and which global of the other side
//! stands for each.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Block, BlockLabel, Body, Const, ConstKind, Context, Global, GlobalKind, Opcode, Value};

use crate::term::Key;
use crate::validate::Digest;

/// The most instructions that an address is followed back through.
const MAX_CHAIN: usize = 8;

/// What a module does with a global.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub is_mentioned: bool,
    pub is_read: bool,
    pub is_written: bool,
    /// Whether its address serves for more than a direct call, load or store.
    pub is_taken: bool,
}

/// A module, or only its context.
pub struct Unit<'m> {
    pub ctx: &'m Context,
    bodies: FxHashMap<Global, &'m Body>,
    /// Known only for a whole module.
    usage: Option<FxHashMap<Global, Usage>>,
    /// The keys of those that go by no name of their own.
    keys: FxHashMap<Global, Key>,
    counterparts: FxHashMap<Global, Global>,
    /// Local variables that a pass over the whole module may have split, merged or given other contents.
    reshaped: FxHashSet<Global>,
}

/// The globals whose addresses are in some constants.
pub fn globals_in(ctx: &Context, constants: impl IntoIterator<Item = Const>) -> Vec<Global> {
    let (mut pending, mut seen, mut found): (Vec<_>, _, _) =
        (constants.into_iter().collect(), FxHashSet::default(), Vec::new());
    while let Some(constant) = pending.pop() {
        match ctx.const_kind(constant) {
            _ if !seen.insert(constant) => {}
            ConstKind::Global(global)
            | ConstKind::DsoLocalEquivalent(global)
            | ConstKind::NoCfi(global)
            | ConstKind::BlockAddress(global, _) => found.push(*global),
            _ => pending.extend(ctx.const_operands(constant)),
        }
    }
    found
}

/// The `blockaddress` constants of a function, each with its label and its block.
pub fn block_addresses(ctx: &Context, body: &Body) -> Vec<(Const, BlockLabel, Block)> {
    let own = |constant| match *ctx.const_kind(constant) {
        ConstKind::BlockAddress(function, label) if function == body.function() => {
            Some((constant, label, body.labelled_block(label)?))
        }
        _ => None,
    };
    ctx.constants().take_while(|_| body.has_labels()).filter_map(own).collect()
}

/// What an address is computed from by a chain of `getelementptr` instructions. `None` if the chain is long.
fn root_of(body: &Body, mut address: Value) -> Option<Value> {
    for _ in 0..MAX_CHAIN {
        let Some(step) = body.defined_by(address, Opcode::GetElementPtr) else { return Some(address) };
        address = body.operand(step, 0);
    }
    None
}

/// The global that an address is at a constant distance from.
fn base_of(ctx: &Context, mut address: Const) -> Option<Global> {
    while let ConstKind::Expr(expr) = ctx.const_kind(address)
        && expr.op.opcode == Opcode::GetElementPtr
        && expr.operands[1..].iter().all(|&index| ctx.as_int(index).is_some())
    {
        address = expr.operands[0];
    }
    ctx.as_global(address)
}

fn usage(ctx: &Context, globals: &[Global], bodies: &[Body]) -> FxHashMap<Global, Usage> {
    let (mut usage, mut others) = (FxHashMap::<Global, Usage>::default(), Vec::new());
    for &global in globals {
        match &ctx.global(global).kind {
            GlobalKind::Variable(variable) => others.extend(variable.initializer),
            GlobalKind::Function(it) => others.extend([it.prefix, it.prologue, it.personality].into_iter().flatten()),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => others.push(*target),
        }
    }
    for (body, inst) in bodies.iter().flat_map(|body| body.all_insts().map(move |inst| (body, inst))) {
        let opcode = body.opcode(inst);
        let is_direct = |position| match opcode {
            Opcode::Load => body.op(inst).access().is_some_and(|access| !access.volatile),
            Opcode::Store => position == 1,
            Opcode::GetElementPtr => position == 0 && root_of(body, inst.into()).is_some(),
            _ => opcode.is_call() && position == 0,
        };
        for (position, operand) in body.operands(inst).iter().enumerate() {
            let Some(constant) =
                root_of(body, *operand).and_then(Value::as_const).filter(|&it| ctx.as_int(it).is_none())
            else {
                continue;
            };
            match base_of(ctx, constant).filter(|_| is_direct(position)) {
                Some(global) => {
                    let entry = usage.entry(global).or_default();
                    (entry.is_mentioned, entry.is_written) = (true, entry.is_written || opcode == Opcode::Store);
                    entry.is_read |= opcode == Opcode::Load;
                }
                None => others.push(constant),
            }
        }
    }
    usage.extend(globals_in(ctx, others).into_iter().map(|global| (global, Usage::ANY)));
    usage
}

impl Usage {
    const ANY: Self = Self { is_mentioned: true, is_read: true, is_written: true, is_taken: true };
}

impl<'m> Unit<'m> {
    /// A module of which no body and no use of a global is known.
    pub fn bare(ctx: &'m Context) -> Self {
        let (bodies, keys, counterparts, reshaped) = Default::default();
        Self { ctx, bodies, usage: None, keys, counterparts, reshaped }
    }

    pub fn new(ctx: &'m Context, globals: &[Global], bodies: &'m [Body]) -> Self {
        let unnamed = globals.iter().copied().filter(|&global| ctx.global(global).name.is_none());
        Self {
            bodies: bodies.iter().map(|body| (body.function(), body)).collect(),
            usage: Some(usage(ctx, globals, bodies)),
            keys: unnamed.zip((0u32..).map(Key::new)).collect(),
            ..Self::bare(ctx)
        }
    }

    /// Finds the counterparts of the globals of two modules. A local constant is known by its contents, not its name.
    pub fn link(units: &mut [Self; 2], globals: [&[Global]; 2]) {
        let [source, target] = units;
        let contents = |unit: &Self, globals: &[Global]| -> FxHashMap<_, _> {
            let is_local = |global: &&Global| unit.ctx.global(**global).linkage.is_local();
            globals.iter().filter(is_local).filter_map(|&it| Some((it, Digest::of_contents(unit, it)?))).collect()
        };
        let is_constant = |unit: &Self, global| unit.ctx.global(global).variable().is_some_and(|it| it.constant);
        let (before, after) = (contents(source, globals[0]), contents(target, globals[1]));
        let by_key: FxHashMap<_, _> = globals[1].iter().map(|&global| (target.key(global), global)).collect();
        let mut by_contents = FxHashMap::<_, Vec<_>>::default();
        for &global in globals[1].iter().filter(|&&it| is_constant(target, it) && after.contains_key(&it)) {
            by_contents.entry(after[&global]).or_default().push(global);
        }
        let mut renamed = Vec::new();
        for &global in globals[0] {
            let (namesake, own) = (by_key.get(&source.key(global)).copied(), before.get(&global));
            let is_changed = own.is_some() && namesake.and_then(|it| after.get(&it)) != own;
            if is_changed && is_constant(source, global) {
                renamed.push(global);
                continue;
            }
            let has_twin = own.and_then(|it| by_contents.get(it)).is_some_and(|twins| twins.len() > 1);
            source.reshaped.extend((is_changed || has_twin).then_some(global));
            source.counterparts.extend(namesake.map(|other| (global, other)));
            target.counterparts.extend(namesake.map(|other| (other, global)));
        }
        for global in renamed {
            let twins = by_contents.get(&before[&global]).map_or(&[][..], |twins| twins);
            let free = twins.iter().find(|&it| !target.counterparts.contains_key(it));
            let may_merge = source.ctx.global(global).unnamed_addr.is_some();
            source.reshaped.extend((twins.len() > 1 || free.is_none() && !twins.is_empty()).then_some(global));
            let key = match free.or(twins.first().filter(|_| may_merge)).copied() {
                Some(other) => {
                    source.counterparts.insert(global, other);
                    target.counterparts.entry(other).or_insert(global);
                    target.key(other)
                }
                None => Key::new(("replaced", source.key(global))),
            };
            source.keys.insert(global, key);
        }
        let is_new = |global: &Global| !target.counterparts.contains_key(global) && !is_constant(target, *global);
        target.reshaped = after.keys().copied().filter(is_new).collect();
    }

    /// What a global is known by, on both sides.
    pub fn key(&self, global: Global) -> Key {
        self.keys.get(&global).copied().unwrap_or_else(|| self.name_key(global))
    }

    fn name_key(&self, global: Global) -> Key {
        Key::new((self.ctx.global_name(global), self.ctx.global(global).name.is_none().then_some(global)))
    }

    /// The global of `other` that stands for one of this module.
    pub fn counterpart(&self, global: Global, other: &Unit<'_>) -> Option<Global> {
        match () {
            _ if std::ptr::eq(self.ctx, other.ctx) => Some(global),
            _ if self.is_whole() => self.counterparts.get(&global).copied(),
            _ => other.ctx.find_global(self.ctx.global_name(global)),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.usage.is_some()
    }

    pub fn is_reshaped(&self, global: Global) -> bool {
        self.reshaped.contains(&global)
    }

    pub fn usage(&self, global: Global) -> Usage {
        self.usage.as_ref().map_or(Usage::ANY, |usage| usage.get(&global).copied().unwrap_or_default())
    }

    /// Whether a global is a function whose definition the linker may replace at most by an equivalent one.
    pub fn defines(&self, global: Global) -> bool {
        let data = self.ctx.global(global);
        (self.bodies.contains_key(&global) || data.function().is_some_and(|it| it.defined))
            && !self.ctx.is_interposable(global)
    }

    pub fn body(&self, function: Global) -> Option<&'m Body> {
        self.bodies.get(&function).copied()
    }
}
