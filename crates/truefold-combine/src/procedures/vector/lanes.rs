//! Reading shuffles, inserts and extracts.

use smallvec::SmallVec;
use truefold_ir::{Const, Editor, Inst, Opcode, Type, Value};

/// A vector with more lanes than this is left as it is.
pub(super) const MAX_LANES: u32 = 128;
/// How many instructions a lane is followed through.
const MAX_STEPS: usize = 2 * MAX_LANES as usize;

/// For each lane of a shuffle, the lane of its operands that it takes. `None` is poison.
pub(super) type Mask = SmallVec<[Option<u32>; 16]>;

/// The number of lanes of a fixed vector that is not too long.
pub(super) fn lane_count(ed: &Editor<'_>, value: impl Into<Value>) -> Option<u32> {
    ed.ctx.fixed_lanes(ed.ty(value)).filter(|&count| count <= MAX_LANES)
}

/// A shuffle of fixed vectors.
pub(super) struct Shuffle {
    pub inst: Inst,
    pub inputs: [Value; 2],
    /// The number of lanes of each input.
    pub width: u32,
    pub mask: Mask,
}

impl Shuffle {
    pub fn of(ed: &Editor<'_>, value: impl Into<Value>) -> Option<Self> {
        let inst = ed.defined_by(value.into(), Opcode::ShuffleVector)?;
        let &[first, second, mask] = ed.operands(inst) else { return None };
        let lane = |lane: u32| Some(ed.ctx.as_int(ed.ctx.member(mask.as_const()?, lane.into())?)?.low_word() as u32);
        let mask = (0..lane_count(ed, inst)?).map(lane).collect();
        Some(Self { inst, inputs: [first, second], width: lane_count(ed, first)?, mask })
    }

    /// The input and the lane of it that a lane takes.
    pub fn source(&self, lane: u32) -> Option<(Value, u32)> {
        self.mask[lane as usize].map(|from| (self.inputs[(from / self.width) as usize], from % self.width))
    }

    /// Whether each lane stays in its place, in one input or the other.
    pub fn is_blend(&self) -> bool {
        self.mask.len() == self.width as usize && self.taken().all(|(lane, from)| from % self.width == lane)
    }

    /// Whether it only drops lanes at the end of the first input, or adds poison ones.
    pub fn is_resize(&self) -> bool {
        self.taken().all(|(lane, from)| from == lane && from < self.width)
    }

    pub fn is_unary(&self) -> bool {
        self.taken().all(|(_, from)| from < self.width)
    }

    /// Each lane that is not poison, with the lane that it takes.
    pub fn taken(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.mask).filter_map(|(lane, from)| Some((lane, (*from)?)))
    }
}

/// An index that is a constant, or the greatest number if it does not fit.
pub(super) fn index(ed: &Editor<'_>, value: Value) -> Option<u32> {
    ed.ctx.as_int(value).map(|int| int.clamped(u32::MAX))
}

pub(super) fn index_constant(ed: &Editor<'_>, lane: u32) -> Const {
    ed.ctx.small_int(Type::I64, lane.into())
}

/// The vector, the scalar and the lane of an insert at a constant index.
pub(super) fn insert_of(ed: &Editor<'_>, value: Value) -> Option<(Value, Value, u32)> {
    let &[vector, scalar, lane] = ed.operands(ed.defined_by(value, Opcode::InsertElement)?) else { return None };
    Some((
        vector,
        scalar,
        index(ed, lane).filter(|&lane| ed.ctx.as_vector(ed.ty(value)).is_some_and(|ty| lane < ty.lanes))?,
    ))
}

/// The vector and the lane of an extract at a constant index.
pub(super) fn extract_of(ed: &Editor<'_>, value: Value) -> Option<(Value, u32)> {
    let &[vector, lane] = ed.operands(ed.defined_by(value, Opcode::ExtractElement)?) else { return None };
    Some((vector, index(ed, lane).filter(|&lane| lane_count(ed, vector).is_some_and(|count| lane < count))?))
}

/// The scalar that a lane holds, if one exists.
pub(in crate::procedures) fn scalar_at(ed: &Editor<'_>, mut vector: Value, mut lane: u32) -> Option<Value> {
    for _ in 0..MAX_STEPS {
        if let Some(constant) = vector.as_const() {
            return ed.ctx.member(constant, lane.into()).or(ed.ctx.splat_value(constant)).map(Value::from);
        }
        (vector, lane) = match (insert_of(ed, vector), Shuffle::of(ed, vector)) {
            (Some((_, scalar, at)), _) if at == lane => return Some(scalar),
            (Some((base, ..)), _) => (base, lane),
            (_, Some(shuffle)) if let Some(source) = shuffle.source(lane) => source,
            (_, Some(_)) => return Some(ed.ctx.poison(ed.ctx.scalar_type(ed.ty(vector))).into()),
            _ => return splat_of(ed, vector),
        };
    }
    None
}

/// The scalar that every lane holds.
pub(super) fn splat_of(ed: &Editor<'_>, vector: Value) -> Option<Value> {
    if let Some(constant) = vector.as_const() {
        return ed.ctx.splat_value(constant).map(Value::from);
    }
    let &[first, _, mask] = ed.operands(ed.defined_by(vector, Opcode::ShuffleVector)?) else { return None };
    insert_of(ed, first).filter(|&(.., lane)| lane == 0 && ed.ctx.is_zero(mask)).map(|(_, scalar, _)| scalar)
}

/// The lanes of a constant vector.
pub(super) fn constant_lanes(ed: &Editor<'_>, value: Value) -> Option<SmallVec<[Const; 16]>> {
    let constant = value.as_const()?;
    (0..lane_count(ed, value)?).map(|lane| ed.ctx.member(constant, lane.into())).collect()
}

pub(super) fn poison_like(ed: &Editor<'_>, value: Value) -> Value {
    ed.ctx.poison(ed.ty(value)).into()
}
