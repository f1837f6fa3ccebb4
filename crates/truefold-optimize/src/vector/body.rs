//! One vector loop. Branches within the scalar loop become masks, and its phis selects.
//!
//! This is known as if-conversion:
//!
//! ```text
//!       br i1 %c, label %then, label %join
//! then: %y = add i32 %x, 1                          %ys = add <4 x i32> %xs, splat (i32 1)
//! join: %z = phi [ %y, %then ], [ %x, %head ]  =>   %zs = select <4 x i1> %cs, <4 x i32> %ys, <4 x i32> %xs
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{
    Align, Attachments, AttrKind, AttrList, Attribute, Block, Builder, Const, Flags, Inst, Intrinsic, Opcode,
    Operation, Place, Position, Predicate, Type, Value,
};

use super::accesses::{Access, Shape};
use super::carried::{Carried, Kind, splat};
use super::plan::{Plan, condition_of};
use super::skeleton::{advance, block_of};
use crate::loops::shared::{LoopView, Recurrence, expand_value};

/// How far the loop has got.
#[derive(Clone)]
pub(super) struct Progress {
    /// The number of iterations.
    pub done: Value,
    /// The value of each phi of the header. Those that follow from `done` are not kept up.
    pub values: SmallVec<[Value; 8]>,
}

struct Writer<'w, 'e, 'a> {
    builder: &'w mut Builder<'e, 'a>,
    view: &'w LoopView,
    plan: &'w Plan,
    lanes: u32,
    preheader: Block,
    body: Block,
    /// The number of the iteration in the first lane.
    index: Inst,
    /// The vector of each instruction, and the mask of each block.
    vectors: FxHashMap<Value, Value>,
    /// Values in lanes of another type, and invariants in lanes of any.
    converted: FxHashMap<(Value, Type), Value>,
    /// The whole records that were loaded since the last store, by an access of one of their fields.
    records: Vec<(&'w Access, u32, Value)>,
    /// Each phi, with what each round adds to it, or else the scalar whose vector it takes.
    counters: Vec<(Inst, Value)>,
    kept: Vec<(usize, Inst)>,
}

/// Continues the builder's block with a loop over the iterations from `before.done` up to `end`, of which there are
/// some, and leaves the builder in the block after it. New blocks go before `next`. Returns the back edge's branch too.
#[expect(clippy::too_many_arguments, reason = "it has one caller")]
pub(super) fn build_loop(
    builder: &mut Builder<'_, '_>,
    view: &LoopView,
    plan: &Plan,
    lanes: u32,
    starts: &[Value],
    before: &Progress,
    end: Value,
    next: Block,
) -> (Progress, Inst) {
    let (ctx, preheader, location) = (builder.ctx(), block_of(builder), builder.location);
    let [body, middle] = ["vector.body", "vector.done"].map(|name| builder.editor.add_block(name, Some(next)));
    builder.position = Position::End(body);
    let index = builder.named("index").phi(Type::I64, &[(before.done, preheader)]);
    let (vectors, converted, records, counters, kept) = Default::default();
    let mut writer =
        Writer { builder, view, plan, lanes, preheader, body, index, vectors, converted, records, counters, kept };
    for &value in &plan.schedule {
        writer.builder.location = value.as_inst().and_then(|inst| writer.builder.editor.location(inst));
        let vector = match value.as_inst() {
            Some(inst) => match plan.carried.iter().position(|it| it.phi == inst) {
                Some(position) => writer.carried(position, starts[position], before),
                None => writer.inst(inst),
            },
            None => writer.mask(value.as_block().expect("a block")),
        };
        writer.vectors.insert(value, vector);
    }
    writer.builder.location = location;
    let mut lasts = Vec::new();
    for (position, phi) in std::mem::take(&mut writer.kept) {
        let last = writer.whole(plan.carried[position].next);
        writer.builder.editor.add_incoming(phi, last, body);
        lasts.push((position, writer.builder.editor.operand(phi, 0), last));
    }
    for (phi, step) in std::mem::take(&mut writer.counters) {
        let advanced = writer.builder.add(phi, step);
        writer.builder.editor.add_incoming(phi, advanced, body);
    }
    let is_deferred = |access: &&Access| access.is_store && matches!(access.shape, Shape::Uniform);
    let deferred: Vec<_> =
        plan.accesses.iter().filter(is_deferred).map(|it| (it, writer.vectors[&it.inst.into()])).collect();
    let advanced =
        builder.named("index.next").binary(Opcode::Add, Flags::NUW, index, ctx.small_int(Type::I64, lanes.into()));
    builder.editor.add_incoming(index, advanced, body);
    let is_through = builder.icmp(Predicate::Eq, advanced, end);
    let back_edge = builder.branch(is_through, middle, body);
    builder.position = Position::End(preheader);
    builder.jump(body);

    builder.position = Position::End(middle);
    let last_lane = ctx.small_int(Type::I64, (lanes - 1).into());
    let mut after = Progress { done: end, values: before.values.clone() };
    for (position, first, last) in lasts {
        after.values[position] = match plan.carried[position].reduction() {
            Some(reduction) => reduction.gather(builder, before.values[position], first, last),
            None => builder.extract_element(last, last_lane),
        };
    }
    for (access, vector) in deferred {
        let stored = builder.editor.operand(access.inst, 0);
        let value =
            plan.result_of(stored).map_or_else(|| builder.extract_element(vector, last_lane), |it| after.values[it]);
        let address = expand_value(builder, &access.address, None);
        builder.store(value, address, truefold_ir::Access::plain(access.align));
    }
    (after, back_edge)
}

fn lanes_of(mask: impl Iterator<Item = u32>) -> Vec<Option<u32>> {
    mask.map(Some).collect()
}

impl<'w, 'e, 'a> Writer<'w, 'e, 'a> {
    fn in_preheader<T>(&mut self, build: impl FnOnce(&mut Builder<'e, 'a>) -> T) -> T {
        self.builder.position = Position::End(self.preheader);
        let built = build(self.builder);
        self.builder.position = Position::End(self.body);
        built
    }

    fn vector_type(&self, lane: Type) -> Type {
        self.builder.ctx().vector_type(lane, self.lanes)
    }

    fn phi(&mut self, first: Value) -> Inst {
        let ty = self.builder.ty(first);
        self.builder.editor.builder(Position::After(self.index), None).phi(ty, &[(first, self.preheader)])
    }

    /// The lowest bits of a value, in lanes of some type. The bits that were not computed are anything.
    fn vector(&mut self, value: Value, lane: Type) -> Value {
        if let Some(&known) = self.converted.get(&(value, lane)) {
            return known;
        }
        let (lanes, ty) = (self.lanes, self.vector_type(lane));
        let vector = match self.vectors.get(&value) {
            Some(&vector) => self.builder.resize(vector, ty, false),
            None => self.in_preheader(|builder| {
                let scalar = builder.resize(value, lane, false);
                splat(builder, scalar, lanes)
            }),
        };
        self.converted.insert((value, lane), vector);
        vector
    }

    /// A value in lanes of its own type.
    fn whole(&mut self, value: Value) -> Value {
        self.vector(value, self.builder.ty(value))
    }

    fn shuffle(&mut self, vector: Value, mask: impl Iterator<Item = u32>) -> Value {
        let unused = self.builder.ctx().poison(self.builder.ty(vector));
        self.builder.shuffle(vector, unused, &lanes_of(mask))
    }

    fn carried(&mut self, position: usize, start: Value, before: &Progress) -> Value {
        let (Carried { phi, next, kind }, ctx, lanes) = (&self.plan.carried[position], self.builder.ctx(), self.lanes);
        let (lane, kept) = (self.plan.widths.lane_type(self.builder.editor, *phi), before.values[position]);
        let first = match kind {
            Kind::Counter(recurrence) => {
                let number = Recurrence { base: None, ..recurrence.clone() };
                let first = self.in_preheader(|builder| expand_value(builder, &number, Some(before.done)));
                let step = ctx.small_int(Type::I64, recurrence.step() as i64).into();
                let numbers = self.counter(first, step, if lane.is_ptr() { recurrence.ty } else { lane });
                return recurrence
                    .base
                    .map_or(numbers, |base| self.builder.gep(Flags::NONE, Type::I8, base, &[numbers]));
            }
            &Kind::Stride(step) => {
                let first = self.in_preheader(|builder| advance(builder, start, step, before.done));
                return self.counter(first, step, lane);
            }
            Kind::Reduction(reduction) => self.in_preheader(|builder| reduction.spread(builder, kept, lanes)),
            Kind::Previous => self.in_preheader(|builder| splat(builder, kept, lanes)),
        };
        let own = self.phi(first);
        self.kept.push((position, own));
        if let Kind::Previous = kind {
            let current = self.whole(*next);
            return self.builder.shuffle(own, current, &lanes_of(lanes - 1..2 * lanes - 1));
        }
        own.into()
    }

    /// `<first, first + step, ...>`, which each round advances.
    fn counter(&mut self, first: Value, step: Value, lane: Type) -> Value {
        let (ctx, lanes, ty) = (self.builder.ctx(), self.lanes, self.vector_type(lane));
        let number =
            |it: u32| ctx.int(lane, truefold_ir::Int::from_i128(lane.int_width().expect("an integer"), it.into()));
        let numbers: SmallVec<[Const; 16]> = (0..lanes).map(number).collect();
        let (firsts, stride) = self.in_preheader(|builder| {
            let [first, step] = [first, step].map(|it| builder.trunc(it, lane));
            let stride = builder.mul(step, number(lanes));
            let [firsts, steps, stride] = [first, step, stride].map(|it| splat(builder, it, lanes));
            let offsets = builder.mul(steps, ctx.aggregate(ty, &numbers));
            (builder.add(firsts, offsets), stride)
        });
        let phi = self.phi(firsts);
        self.counters.push((phi, stride));
        phi.into()
    }

    /// The lanes that take an edge. A condition may be poison in those that do not reach it.
    fn edge_mask(&mut self, from: Block, to: Block) -> Value {
        let (ctx, ty) = (self.builder.ctx(), self.vector_type(Type::I1));
        let taken = condition_of(self.builder.editor, self.view, from, to).map(|(condition, truth)| {
            let condition = self.whole(condition);
            if truth { condition } else { self.builder.not(condition) }
        });
        match (self.vectors.get(&from.into()).copied(), taken) {
            (Some(reached), Some(taken)) => self.builder.select(reached, taken, ctx.zero(ty)),
            (reached, taken) => reached.or(taken).unwrap_or(ctx.small_int(ty, -1).into()),
        }
    }

    fn mask(&mut self, block: Block) -> Value {
        let sources: SmallVec<[Block; 4]> = self.builder.editor.predecessors(block).collect();
        let edges: SmallVec<[Value; 4]> = sources.into_iter().map(|from| self.edge_mask(from, block)).collect();
        edges.into_iter().reduce(|a, b| self.builder.or(a, b)).expect("a block of a loop is reached")
    }

    fn inst(&mut self, inst: Inst) -> Value {
        if let Some((number, access)) = self.plan.access(inst) {
            return if access.is_store { self.store(number, access) } else { self.load(access) };
        }
        let editor = &*self.builder.editor;
        let (op, lane, block) = (*editor.op(inst), self.plan.widths.lane_type(editor, inst), editor.block_of(inst));
        let (operands, intrinsic) =
            (SmallVec::<[Value; 4]>::from_slice(editor.arguments(inst)), editor.intrinsic_of(inst));
        // A reduction's lanes hold other sums than the scalar ever did.
        let is_reduced = self.plan.carried.iter().filter_map(Carried::reduction).any(|it| it.chain.contains(&inst));
        let flags = if is_reduced || self.plan.widths.is_partial(inst) { op.flags & Flags::FAST } else { op.flags };
        let ty = self.vector_type(lane);
        let mut input = |value: Value| {
            let own = self.builder.ty(value);
            self.vector(value, if own == op.ty { lane } else { own })
        };
        let inputs: SmallVec<[Value; 4]> = match op.opcode {
            Opcode::Phi => return self.blend(&operands, block, lane),
            Opcode::Trunc => return self.vector(operands[0], lane),
            Opcode::ZExt | Opcode::SExt => {
                let source = self.vectors.get(&operands[0]).copied().unwrap_or_else(|| self.whole(operands[0]));
                return self.builder.resize(source, ty, op.opcode == Opcode::SExt);
            }
            // The field of a structure must be a constant.
            Opcode::GetElementPtr => operands
                .iter()
                .enumerate()
                .map(|(at, &it)| if at > 0 && it.is_const() { it } else { input(it) })
                .collect(),
            Opcode::Call if matches!(intrinsic, Some(Intrinsic::ABS | Intrinsic::CTLZ | Intrinsic::CTTZ)) => {
                [input(operands[0]), operands[1]].into_iter().collect()
            }
            _ => operands.iter().copied().map(input).collect(),
        };
        let Some(id) = intrinsic else { return self.builder.build(Operation { ty, flags, ..op }, &inputs) };
        let overloads = [ty, self.builder.ty(inputs[0])];
        let count = if matches!(id, Intrinsic::FPTOSI_SAT | Intrinsic::FPTOUI_SAT) { 2 } else { 1 };
        self.builder.intrinsic(flags, id, &overloads[..count], &inputs).into()
    }

    fn blend(&mut self, arms: &[Value], block: Block, lane: Type) -> Value {
        arms[2..].chunks(2).fold(self.vector(arms[0], lane), |others, arm| {
            let (value, mask) = (self.vector(arm[0], lane), self.edge_mask(arm[1].as_block().expect("a block"), block));
            self.builder.select(mask, value, others)
        })
    }

    /// The address in the first lane, plus some bytes.
    fn address(&mut self, access: &Access, bytes: i128) -> Value {
        let ctx = self.builder.ctx();
        let mut recurrence = access.address.clone();
        recurrence.offset.constant += bytes;
        let first = self.in_preheader(|builder| expand_value(builder, &recurrence, None));
        if let Ok(stride @ 2..) = u64::try_from(access.step()) {
            return self.builder.gep(Flags::NONE, ctx.array_type(Type::I8, stride), first, &[self.index.into()]);
        }
        let offset = self.builder.mul(self.index, ctx.small_int(Type::I64, access.step() as i64));
        self.builder.gep(Flags::NONE, Type::I8, first, &[offset])
    }

    /// The lowest address of all lanes, and then that of each.
    fn lowest_address(&mut self, access: &Access) -> Value {
        self.address(access, access.step().min(0) * i128::from(self.lanes - 1))
    }

    fn lane_addresses(&mut self, access: &Access) -> Vec<(Value, Value)> {
        let (ctx, first) = (self.builder.ctx(), self.address(access, 0));
        let number = |it: i128| Value::from(ctx.small_int(Type::I64, it as i64));
        let lane = |lane: i128| {
            (number(lane), self.builder.gep(Flags::NONE, Type::I8, first, &[number(lane * access.step())]))
        };
        (0..self.lanes.into()).map(lane).collect()
    }

    fn plain_load(&mut self, ty: Type, address: Value, align: Align, tags: Attachments) -> Value {
        let load = self.builder.load(ty, address, truefold_ir::Access::plain(align));
        self.builder.editor.set_attachments(load, tags);
        load.into()
    }

    fn plain_store(&mut self, value: Value, address: Value, align: Align, tags: Attachments) {
        let store = self.builder.store(value, address, truefold_ir::Access::plain(align));
        self.builder.editor.set_attachments(store, tags);
    }

    fn masked(&mut self, access: &Access, value: Value) -> Value {
        let (ctx, address) = (self.builder.ctx(), self.address(access, 0));
        let mask = self.vectors[&self.builder.editor.block_of(access.inst).into()];
        let (id, args) = match access.is_store {
            true => (Intrinsic::MASKED_STORE, [value, address, mask]),
            false => (Intrinsic::MASKED_LOAD, [address, mask, value]),
        };
        let call = self.builder.intrinsic(Flags::NONE, id, &[self.builder.ty(value), Type::PTR], &args);
        let aligned = Attribute::Int(AttrKind::Align, access.align.bytes());
        let attrs = ctx.with_attr(AttrList::default(), Place::Param(access.is_store.into()), aligned);
        self.builder.editor.set_call_attrs(call, attrs);
        call.into()
    }

    fn load(&mut self, access: &'w Access) -> Value {
        let (ctx, lanes, ty) = (self.builder.ctx(), self.lanes, self.vector_type(access.ty));
        match access.shape {
            Shape::Uniform => self.in_preheader(|builder| {
                let address = expand_value(builder, &access.address, None);
                let load = builder.load(access.ty, address, truefold_ir::Access::plain(access.align));
                splat(builder, load.into(), lanes)
            }),
            Shape::Whole => {
                let address = self.lowest_address(access);
                let vector = self.plain_load(ty, address, access.align, access.tags);
                if access.step() < 0 { self.shuffle(vector, (0..lanes).rev()) } else { vector }
            }
            Shape::Masked => self.masked(access, ctx.poison(ty).into()),
            Shape::Field { index, .. } => {
                let (factor, below) = (access.factor(), i128::from(index) * access.size);
                let is_same = |&&(other, field, _): &&(&Access, u32, Value)| {
                    other.ty == access.ty
                        && other.address.base == access.address.base
                        && access.distance_from(other) == Some(below - i128::from(field) * access.size)
                };
                let records = self.records.iter().find(is_same).map(|it| it.2).unwrap_or_else(|| {
                    let (ty, address) = (ctx.vector_type(access.ty, lanes * factor), self.address(access, -below));
                    let records = self.plain_load(ty, address, access.align.at_offset(below as u64), Attachments::NONE);
                    self.records.push((access, index, records));
                    records
                });
                self.shuffle(records, (0..lanes).map(|lane| lane * factor + index))
            }
            Shape::Lanes | Shape::Record(_) => {
                self.lane_addresses(access).into_iter().fold(ctx.poison(ty).into(), |vector, (lane, address)| {
                    let value = self.plain_load(access.ty, address, access.align, access.tags);
                    self.builder.insert_element(vector, value, lane)
                })
            }
        }
    }

    /// Returns the vector that is stored.
    fn store(&mut self, number: usize, access: &Access) -> Value {
        let (lanes, mut vector) = (self.lanes, self.whole(self.builder.editor.operand(access.inst, 0)));
        match &access.shape {
            Shape::Uniform => return vector,
            Shape::Record(_) if access.place(number) != number => return vector,
            Shape::Record(members) => {
                let members: SmallVec<[&Access; 4]> = members.iter().map(|&it| &self.plan.accesses[it]).collect();
                let mut fields: SmallVec<[Value; 4]> =
                    members.iter().map(|it| self.whole(self.builder.editor.operand(it.inst, 0))).collect();
                if fields.len() > 2 {
                    fields.resize(4, self.builder.ctx().poison(self.builder.ty(vector)).into());
                    let both = lanes_of(0..2 * lanes);
                    fields = fields.chunks(2).map(|pair| self.builder.shuffle(pair[0], pair[1], &both)).collect();
                }
                let factor = access.factor();
                let order = lanes_of((0..lanes * factor).map(|at| at % factor * lanes + at / factor));
                let (records, address) =
                    (self.builder.shuffle(fields[0], fields[1], &order), self.address(members[0], 0));
                self.plain_store(records, address, members[0].align, Attachments::NONE);
            }
            Shape::Whole => {
                vector = if access.step() < 0 { self.shuffle(vector, (0..lanes).rev()) } else { vector };
                let address = self.lowest_address(access);
                self.plain_store(vector, address, access.align, access.tags);
            }
            Shape::Masked => _ = self.masked(access, vector),
            Shape::Lanes | Shape::Field { .. } => {
                for (lane, address) in self.lane_addresses(access) {
                    let value = self.builder.extract_element(vector, lane);
                    self.plain_store(value, address, access.align, access.tags);
                }
            }
        }
        self.records.clear();
        vector
    }
}
