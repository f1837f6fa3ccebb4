//! Large phis of vectors, split into registers. The back end copies a whole phi as a unit, unused lanes included.
//!
//! ```text
//! %v = phi <2 x i32> [ %x, %a ], [ %y, %b ]   =>   %v0 = phi i32 [ %x0, %a ], [ %y0, %b ]
//!                                                  %v1 = phi i32 [ %x1, %a ], [ %y1, %b ]
//!                                                  ; and two `insertelement`s make %v
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Block, Builder, Editor, Flags, Inst, Intrinsic, Opcode, Position, Type, Value};

use super::{Function, Step, Transform, lanes};

pub(super) const SPLIT: Transform = Transform {
    step: Step { name: "split_phi", about: "A phi of a large vector becomes one phi for each register." },
    run: split,
};

/// Some neighbouring lanes.
#[derive(Clone, Copy)]
struct Slice {
    first: u32,
    len: u32,
}

fn split(function: &mut Function<'_>, editor: &mut Editor<'_>, phi: Inst) -> Option<Value> {
    let (ctx, ty, options) = (editor.ctx, editor.ty(phi), function.options);
    let count = ctx.fixed_lanes(ty)?;
    let element = ctx.scalar_type(ty);
    let per_register =
        ctx.size_in_bits(element).filter(|bits| matches!(bits, 8 | 16)).map_or(1, |bits| 32 / bits as u32);
    if !options.break_large_phis
        || count == 1
        || count == per_register
        || ctx.size_in_bits(ty)? <= options.large_phi_bits
    {
        return None;
    }
    let block = editor.block_of(phi);
    let mut last = *function.last_phis.entry(block).or_insert_with(|| editor.phis(block).last().unwrap_or(phi));
    // A `catchswitch` leaves no room for other instructions.
    editor.insts_after(last).find(|&inst| !editor.opcode(inst).is_pad())?;
    let arms: Vec<_> = editor.incoming(phi).collect();
    let has_room = |&(value, from): &(Value, Block)| {
        editor.terminator(from).is_some_and(|end| value != end.into() && !editor.opcode(end).is_pad())
    };
    if !arms.iter().all(has_room) || !options.force_break_large_phis && !pays(function, editor, phi) {
        return None;
    }

    let mut untied = FxHashMap::default();
    let untie = |(value, from): (Value, Block)| {
        let end = editor.terminator(from).expect("a predecessor has a terminator");
        (*untied.entry(from).or_insert_with(|| lanes::untied(&mut editor.before(end), value)), from)
    };
    let arms: Vec<_> = arms.into_iter().map(untie).collect();
    let packed = count - count % per_register;
    let registers = (0..packed).step_by(per_register as usize).map(|first| Slice { first, len: per_register });
    let slices = registers.chain((packed..count).map(|first| Slice { first, len: 1 }));
    let mut parts = Vec::new();
    for slice in slices {
        // Arms from the same block must have the same value.
        let mut made = FxHashMap::default();
        let cut = |&(value, from): &(Value, Block)| {
            (*made.entry(from).or_insert_with(|| slice.cut(editor, value, from)), from)
        };
        let arms: Vec<_> = arms.iter().map(cut).collect();
        let ty = if slice.len == 1 { element } else { ctx.vector_type(element, slice.len) };
        last = editor.builder(Position::After(last), editor.location(phi)).phi(ty, &arms);
        parts.push((slice, last));
    }
    function.last_phis.insert(block, last);
    let pad = editor.insts_after(last).next().filter(|&inst| editor.opcode(inst).is_pad());
    let b = &mut editor.builder(Position::After(pad.unwrap_or(last)), editor.location(phi));
    Some(parts.into_iter().fold(ctx.poison(ty).into(), |whole, (slice, part)| slice.put(b, whole, part.into())))
}

impl Slice {
    /// These lanes of a vector, at the end of a block.
    fn cut(self, editor: &mut Editor<'_>, vector: Value, block: Block) -> Value {
        let end = editor.terminator(block).expect("a predecessor has a terminator");
        let location = editor.location(vector.as_inst().unwrap_or(end));
        let mut b = editor.builder(Position::Before(end), location);
        let b = b.named("largephi.extractslice");
        if self.len == 1 {
            return lanes::lane(b, vector, self.first);
        }
        let mask: Vec<_> = (self.first..self.first + self.len).map(Some).collect();
        b.shuffle(vector, b.ctx().poison(b.ty(vector)), &mask)
    }

    /// A vector with another value in these lanes.
    fn put(self, b: &mut Builder<'_, '_>, whole: Value, part: Value) -> Value {
        let b = b.named("largephi.insertslice");
        if self.len == 1 {
            return lanes::with_lane(b, whole, self.first, part);
        }
        let args = [whole, part, b.ctx().small_int(Type::I64, self.first.into()).into()];
        b.intrinsic(Flags::NONE, Intrinsic::VECTOR_INSERT, &[b.ty(whole), b.ty(part)], &args).into()
    }
}

/// Phis that feed each other are split together or not at all: if two thirds have an arm that comes apart for free.
fn pays(function: &mut Function<'_>, editor: &Editor<'_>, phi: Inst) -> bool {
    if let Some(&known) = function.breakable.get(&phi) {
        return known;
    }
    let (mut web, mut pending) = (FxHashSet::from_iter([phi]), vec![phi]);
    let mut gaining = 0;
    while let Some(member) = pending.pop() {
        gaining += usize::from(editor.incoming(member).any(|(value, _)| comes_apart(editor, value)));
        let neighbours = editor.incoming(member).filter_map(|(value, _)| value.as_inst()).chain(editor.users(member));
        pending.extend(neighbours.filter(|&other| editor.opcode(other) == Opcode::Phi && web.insert(other)));
    }
    let pays = 3 * gaining >= 2 * web.len();
    function.breakable.extend(web.into_iter().map(|member| (member, pays)));
    pays
}

/// Whether the back end, which sees one block at a time, can fold the extraction of a vector's lanes.
fn comes_apart(editor: &Editor<'_>, mut vector: Value) -> bool {
    let count = editor.ctx.fixed_lanes(editor.ty(vector)).unwrap_or(0) as usize;
    let beside = |inst, value: Value| value.as_inst().map(|other| editor.parent(other) == editor.parent(inst));
    let mut set = FxHashSet::default();
    // The bound is for unreachable code, where the chain may be a cycle.
    for _ in 0..4 * count {
        let Some(insert) = editor.defined_by(vector, Opcode::InsertElement) else { break };
        let lane = editor.ctx.as_int(editor.operand(insert, 2)).and_then(|lane| lane.to_u64());
        vector = editor.operand(insert, 0);
        if lane.is_none_or(|lane| lane >= count as u64) || beside(insert, vector) == Some(false) {
            return false;
        }
        if set.insert(lane) && set.len() == count {
            return true;
        }
    }
    vector.is_const()
        || editor.defined_by(vector, Opcode::ShuffleVector).is_some_and(|shuffle| {
            let inputs = &editor.operands(shuffle)[..2];
            inputs[1].is_const() || inputs.iter().any(|&input| beside(shuffle, input) == Some(true))
        })
}
