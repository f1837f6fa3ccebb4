//! How to make one vector from a *bundle* of scalars, and what that costs.
//!
//! A scalar that has other users stays where it is, so no lane is ever extracted and nothing needs scheduling.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use truefold_analysis::memory::Aliases;
use truefold_ir::{Editor, Flags, Inst, Intrinsic, Opcode, Operation, Type, Value, require};

use super::{Cell, lane_bits, order};
use crate::vector::machine::{Machine, scalar_cost};

const MAX_DEPTH: u32 = 16;
/// How many bundles one seed may look at, those that it gives up included.
const MAX_VISITS: u32 = 200;

/// The scalar of each lane.
pub(super) type Bundle = SmallVec<[Value; 8]>;

#[derive(Clone)]
enum Recipe {
    /// An earlier tree has the vector.
    Made(Inst),
    /// Each lane is inserted, or the one scalar is spread.
    Gather,
    /// The lanes were extracted from one or two vectors.
    Shuffle([Value; 2], SmallVec<[Option<u32>; 8]>),
    /// One load, just before the first of the scalar ones.
    Load { lowest: Cell, first: Inst },
    /// The operation of the first lane, on the vectors of other nodes.
    Operation(Inst, SmallVec<[usize; 3]>),
}

/// The plan for the vector of one seed.
pub(super) struct Tree<'t> {
    machine: Machine,
    /// New instructions go before this one.
    seed: Inst,
    pub aliases: &'t mut Aliases,
    made: &'t mut FxHashMap<Bundle, Inst>,
    nodes: Vec<(Bundle, Recipe, Option<Value>)>,
    visits: u32,
}

impl<'t> Tree<'t> {
    pub fn new(machine: Machine, seed: Inst, aliases: &'t mut Aliases, made: &'t mut FxHashMap<Bundle, Inst>) -> Self {
        Self { machine, seed, aliases, made, nodes: Vec::new(), visits: 0 }
    }

    /// Returns the node for the values of a seed, and the instructions that it adds less those that then die.
    pub fn plan(&mut self, editor: &Editor<'_>, values: &Bundle) -> (usize, i32) {
        self.node(editor, values, true, MAX_DEPTH)
    }

    fn node(&mut self, editor: &Editor<'_>, bundle: &Bundle, do_users_die: bool, depth: u32) -> (usize, i32) {
        if let Some(known) = self.nodes.iter().position(|node| node.0 == *bundle) {
            return (known, 0);
        }
        self.visits += 1;
        let is_at_hand = |&vector: &Inst| !editor.is_erased(vector) && editor.comes_before(vector, self.seed);
        let (recipe, cost) = match self.made.get(bundle).copied().filter(is_at_hand) {
            Some(vector) => (Recipe::Made(vector), 0),
            None => {
                let (gathering, before) = (gathering_cost(bundle), self.nodes.len());
                self.whole(editor, bundle, do_users_die, depth).filter(|it| it.1 < gathering).unwrap_or_else(|| {
                    self.nodes.truncate(before);
                    (Recipe::Gather, gathering)
                })
            }
        };
        self.nodes.push((bundle.clone(), recipe, None));
        (self.nodes.len() - 1, cost)
    }

    /// A way to make the vector without inserting its lanes.
    fn whole(&mut self, editor: &Editor<'_>, bundle: &Bundle, do_users_die: bool, depth: u32) -> Option<(Recipe, i32)> {
        let insts: SmallVec<[Inst; 8]> = bundle.iter().map(|it| it.as_inst()).collect::<Option<_>>()?;
        let kind = |inst| (editor.opcode(inst), editor.op(inst).predicate(), editor.intrinsic_of(inst));
        require(!is_uniform(bundle) && insts.iter().all(|&inst| kind(inst) == kind(insts[0])))?;
        let do_die = do_users_die && insts.iter().all(|&inst| editor.single_user(inst).is_some());
        let is_near = insts.iter().all(|&inst| editor.parent(inst) == editor.parent(self.seed));
        let (recipe, cost) = match editor.opcode(insts[0]) {
            Opcode::ExtractElement => shuffle(editor, &insts)?,
            Opcode::Load if is_near => self.load(editor, &insts)?,
            _ if is_near && depth > 0 && self.visits < MAX_VISITS => self.operation(editor, &insts, do_die, depth)?,
            _ => return None,
        };
        let each = match editor.opcode(insts[0]) {
            // These also move a value between two kinds of register.
            Opcode::SIToFP | Opcode::UIToFP | Opcode::FPToSI | Opcode::FPToUI | Opcode::ExtractElement => 2,
            _ => scalar_cost(editor, insts[0]),
        };
        let saved = if do_die { insts.len() as u32 * each } else { 0 };
        Some((recipe, cost - saved as i32))
    }

    fn load(&mut self, editor: &Editor<'_>, insts: &[Inst]) -> Option<(Recipe, i32)> {
        let loads: SmallVec<[Cell; 8]> =
            insts.iter().map(|&it| Cell::of(editor, it, Opcode::Load)).collect::<Option<_>>()?;
        require(loads.is_sorted_by(Cell::is_just_before))?;
        let (first, last) = order::span(editor, &loads);
        require(order::may_hoist(editor, self.aliases, &loads, last))?;
        let registers = self.machine.registers(lane_bits(loads[0].ty)?, loads.len() as u32);
        Some((Recipe::Load { lowest: loads[0], first }, registers as i32))
    }

    fn operation(&mut self, editor: &Editor<'_>, insts: &[Inst], do_die: bool, depth: u32) -> Option<(Recipe, i32)> {
        let (model, lanes) = (insts[0], insts.len() as u32);
        let (opcode, bits_of) = (editor.opcode(model), |ty| if ty == Type::I1 { Some(1) } else { lane_bits(ty) });
        let own = bits_of(editor.ty(model))?;
        let types = |inst| editor.arguments(inst).iter().map(|&it| editor.ty(it));
        require(insts.iter().all(|&inst| types(inst).eq(types(model))) && opcode != Opcode::Freeze)?;
        let input = types(model).try_fold(1, |widest, ty| Some(bits_of(ty)?.max(widest)))?;
        let bits = own.max(input).max(8);
        let each =
            insts.iter().try_fold(0, |most, &it| Some(self.machine.operation_cost(editor, it, bits)?.max(most)))?;
        let is_float = editor.ty(model).is_float() || types(model).any(Type::is_float);
        // Where a result is a matter of choice, the scalar and the vector could choose differently.
        let has_choice = |&inst: &Inst| is_float && (opcode == Opcode::Call || !editor.flags(inst).is_empty());
        require(do_die || !insts.iter().any(has_choice))?;
        let mut inputs = operand_bundles(editor, insts);
        if has_scalar_flag(editor, model) {
            require(is_uniform(&inputs.pop()?))?;
        }
        // The cost of a shift by a constant is that of one amount for all lanes.
        require(!opcode.is_shift() && !opcode.is_int_division() || !inputs[1][0].is_const() || is_uniform(&inputs[1]))?;
        let resizing = if opcode.is_cast() { self.machine.resize_cost(input, own, lanes) } else { 0 };
        let (nodes, costs): (_, SmallVec<[i32; 3]>) =
            inputs.iter().map(|it| self.node(editor, it, do_die, depth - 1)).unzip();
        let cost = (each * self.machine.registers(bits, lanes) + resizing) as i32 + costs.iter().sum::<i32>();
        Some((Recipe::Operation(model, nodes), cost))
    }

    /// Writes the instructions of a node and of those below it.
    pub fn emit(&mut self, editor: &mut Editor<'_>, node: usize) -> Value {
        let (bundle, recipe, known) = self.nodes[node].clone();
        if let Some(vector) = known {
            return vector;
        }
        let ty = editor.ctx.vector_type(editor.ty(bundle[0]), bundle.len() as u32);
        let vector = match recipe {
            Recipe::Made(vector) => vector.into(),
            Recipe::Gather => gather(editor, self.seed, ty, &bundle),
            Recipe::Shuffle([only, _], mask) if editor.ty(only) == ty && is_identity(&mask) => only,
            Recipe::Shuffle([first, second], mask) => editor.before(self.seed).shuffle(first, second, &mask),
            Recipe::Load { lowest, first } => {
                let offset = editor.ctx.small_int(Type::I64, lowest.offset).into();
                let access = editor.op(lowest.inst).access().expect("it is a load");
                let mut builder = editor.before(first);
                let address = builder.gep(Flags::NONE, Type::I8, lowest.base, &[offset]);
                builder.load(ty, address, access).into()
            }
            Recipe::Operation(model, nodes) => {
                let inputs = nodes.into_iter().map(|node| self.emit(editor, node)).collect();
                let insts = bundle.iter().filter_map(|it| it.as_inst());
                let flags = insts.fold(editor.flags(model), |common, inst| common & editor.flags(inst));
                widen(editor, self.seed, model, Operation { ty, flags, ..*editor.op(model) }, inputs)
            }
        };
        self.nodes[node].2 = Some(vector);
        self.made.extend(
            vector.as_inst().filter(|&it| editor.parent(it) == editor.parent(self.seed)).map(|it| (bundle, it)),
        );
        vector
    }
}

/// Of inserting the lanes of a bundle. A constant is an operand in memory.
pub(super) fn gathering_cost(bundle: &Bundle) -> i32 {
    match bundle.iter().filter(|it| !it.is_const()).count() as i32 {
        0 => 0,
        _ if is_uniform(bundle) => 2,
        count => 2 * count - 1,
    }
}

fn is_uniform(bundle: &Bundle) -> bool {
    bundle.iter().all(|&it| it == bundle[0])
}

fn is_identity(mask: &[Option<u32>]) -> bool {
    (0..).zip(mask).all(|(lane, &from)| from == Some(lane))
}

/// Whether the last argument of an intrinsic is a flag that stays scalar.
fn has_scalar_flag(editor: &Editor<'_>, inst: Inst) -> bool {
    matches!(editor.intrinsic_of(inst), Some(Intrinsic::ABS | Intrinsic::CTLZ | Intrinsic::CTTZ))
}

fn shuffle(editor: &Editor<'_>, extracts: &[Inst]) -> Option<(Recipe, i32)> {
    let first = editor.operand(extracts[0], 0);
    let second = extracts.iter().map(|&it| editor.operand(it, 0)).find(|&it| it != first).unwrap_or(first);
    let count = editor.ctx.fixed_lanes(editor.ty(first)).filter(|_| editor.ty(first) == editor.ty(second))?;
    let lane = |&extract: &Inst| {
        let source = [first, second].into_iter().position(|it| it == editor.operand(extract, 0))? as u32;
        let lane = editor.ctx.as_int(editor.operand(extract, 1))?.to_u64().filter(|&lane| lane < count.into())?;
        Some(Some(source * count + lane as u32))
    };
    let mask: SmallVec<_> = extracts.iter().map(lane).collect::<Option<_>>()?;
    let cost = if is_identity(&mask) { 0 } else { 2 };
    Some((Recipe::Shuffle([first, second], mask), cost))
}

/// The bundle of each operand. Where an operation commutes, a lane takes the order that is most like its neighbour's.
fn operand_bundles(editor: &Editor<'_>, insts: &[Inst]) -> SmallVec<[Bundle; 3]> {
    let of = |position| insts.iter().map(|&inst| editor.arguments(inst)[position]).collect();
    let mut bundles: SmallVec<[Bundle; 3]> = (0..editor.arguments(insts[0]).len()).map(of).collect();
    if let [left, right] = &mut bundles[..]
        && editor.opcode(insts[0]).is_commutative()
    {
        for lane in 1..insts.len() {
            let score = |a, b| likeness(editor, left[lane - 1], a, 2) + likeness(editor, right[lane - 1], b, 2);
            if score(right[lane], left[lane]) > score(left[lane], right[lane]) {
                std::mem::swap(&mut left[lane], &mut right[lane]);
            }
        }
    }
    bundles
}

/// How well two values would go into neighbouring lanes.
fn likeness(editor: &Editor<'_>, value: Value, next: Value, depth: u32) -> u32 {
    let Some((a, b)) = value.as_inst().zip(next.as_inst()).filter(|(a, b)| a != b) else {
        return 2 * u32::from(value == next || value.is_const() && next.is_const());
    };
    let cells = Cell::of(editor, a, Opcode::Load).zip(Cell::of(editor, b, Opcode::Load));
    match cells {
        Some((a, b)) if a.is_just_before(&b) => 4,
        _ if editor.opcode(a) != editor.opcode(b) => 0,
        None if depth > 0 => {
            let operands = editor.operands(a).iter().zip(editor.operands(b)).take(3);
            1 + operands.map(|(&a, &b)| likeness(editor, a, b, depth - 1)).sum::<u32>()
        }
        _ => 1,
    }
}

fn gather(editor: &mut Editor<'_>, before: Inst, ty: Type, bundle: &Bundle) -> Value {
    let ctx = editor.ctx;
    let (poison, lane_number) = (ctx.poison(editor.ty(bundle[0])), |lane| ctx.small_int(Type::I64, lane));
    let constants: SmallVec<[_; 8]> = bundle.iter().map(|it| it.as_const().unwrap_or(poison)).collect();
    let (start, mut builder) = (Value::from(ctx.aggregate(ty, &constants)), editor.before(before));
    if is_uniform(bundle) && !bundle[0].is_const() {
        let (one, mask): (_, SmallVec<[_; 8]>) =
            (builder.insert_element(start, bundle[0], lane_number(0)), smallvec![Some(0); bundle.len()]);
        return builder.shuffle(one, start, &mask);
    }
    let variables = (0..).zip(bundle).filter(|(_, value)| !value.is_const());
    variables.fold(start, |vector, (lane, &value)| builder.insert_element(vector, value, lane_number(lane)))
}

/// The vector form `op` of the scalar instruction `model`.
fn widen(editor: &mut Editor<'_>, before: Inst, model: Inst, op: Operation, mut inputs: SmallVec<[Value; 3]>) -> Value {
    let (intrinsic, location) = (editor.intrinsic_of(model), editor.location(model));
    inputs.extend(has_scalar_flag(editor, model).then(|| editor.arguments(model)[1]));
    let overloads = [op.ty, editor.ty(inputs[0])];
    let mut builder = editor.builder(truefold_ir::Position::Before(before), location);
    match intrinsic {
        None => builder.build(op, &inputs),
        Some(id @ (Intrinsic::FPTOSI_SAT | Intrinsic::FPTOUI_SAT)) => {
            builder.intrinsic(op.flags, id, &overloads, &inputs).into()
        }
        Some(id) => builder.intrinsic(op.flags, id, &overloads[..1], &inputs).into(),
    }
}
