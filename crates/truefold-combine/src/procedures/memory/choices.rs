//! Addresses that a select or a phi chooses among.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use truefold_analysis::memory::constant_offset;
use truefold_ir::{Const, Editor, Flags, Inst, MdKind, Opcode, Position, Type, Value, fold};
use truefold_transform::require;

use super::offset::{Step, steps};
use crate::procedures::flow::start_of_code;
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

/// The most phis and steps that are turned into offsets together.
const MAX_WEB: usize = 32;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // select %c, (getelementptr i32, %p, %i), (getelementptr i32, %p, %j)
        // =>  getelementptr i32, %p, (select %c, %i, %j)
        name: "select_operand_of_address",
        about: "A select of two addresses that differ in one operand selects that operand.",
        llvm: &["foldSelectOpOp"],
        on: On::Opcodes(&[Opcode::Select]),
        stage: Stage::Combine,
        run: select_operand_of_address,
    },
    Procedure {
        // getelementptr i8, (select %c, @a, @b), 4  =>  select %c, (@a + 4), (@b + 4)
        name: "offset_from_choice",
        about: "A step from a select of constants is a select of constants, and one from a phi of steps is two steps.",
        llvm: &["foldSelectGEP", "foldGEPOfPhi"],
        on: On::Over(Operands::made_by(&[Opcode::Select, Opcode::Phi]), &On::Opcodes(&[Opcode::GetElementPtr])),
        stage: Stage::Combine,
        run: |cx, gep| from_constant_select(cx, gep).or_else(|| from_phi_of_steps(cx, gep)),
    },
    Procedure {
        // icmp ult (phi [%base, %a], [(%p + 4), %b]), (%base + 400)
        // =>  icmp slt (phi [0, %a], [(add %i, 4), %b]), 400
        name: "count_instead_of_walk",
        about: "A pointer that walks through an object up to a fixed place in it becomes an offset.",
        llvm: &["transformToIndexedCompare"],
        on: On::Over(Operands::POINTER, &On::Opcodes(&[Opcode::ICmp])),
        stage: Stage::Combine,
        run: count_instead_of_walk,
    },
];

/// A select like `model`, of other values.
fn reselect(ed: &mut Editor<'_>, model: Inst, at: Inst, [yes, no]: [Value; 2]) -> Value {
    let (condition, ctx) = (ed.operand(model, 0), ed.ctx);
    let select = ed.before(at).select(condition, yes, no);
    if let Some(select) = select.as_inst().filter(|_| select != yes && select != no) {
        let is_hint = |kind, _| matches!(kind, MdKind::PROF | MdKind::UNPREDICTABLE);
        ed.set_attachments(select, ctx.filter_attachments(ed.attachments(model), is_hint));
    }
    select
}

fn select_operand_of_address(cx: &mut Combiner<'_, '_>, select: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let arms = [1, 2].map(|arm| ed.operand(select, arm));
    let [yes, no] = arms.map(|arm| Step::of(ed, arm).filter(|step| ed.has_one_use(step.gep)));
    require(ed.ty(select).is_ptr())?;
    let zero = |step: Step| Value::from(cx.ctx.zero(ed.ty(step.index)));
    let (model, flags, bases, indices) = match (yes, no) {
        (Some(a), _) if a.base == arms[1] => (a, a.flags, [a.base; 2], [a.index, zero(a)]),
        (_, Some(b)) if b.base == arms[0] => (b, b.flags, [b.base; 2], [zero(b), b.index]),
        (Some(a), Some(b)) if a.element == b.element && (a.base == b.base) != (a.index == b.index) => {
            (a, a.flags & b.flags, [a.base, b.base], [a.index, b.index])
        }
        _ => return None,
    };
    let [base, index] =
        [bases, indices].map(|pair| if pair[0] == pair[1] { pair[0] } else { reselect(ed, select, select, pair) });
    Some(ed.before(select).gep(flags, model.element, base, &[index]).into())
}

fn from_constant_select(cx: &mut Combiner<'_, '_>, gep: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let select = ed.defined_by(ed.operand(gep, 0), Opcode::Select)?;
    let index = Step::of(ed, gep)?.index.as_const()?;
    let moved =
        |arm| -> Option<Const> { fold::operation(cx.ctx, ed.op(gep), &[ed.operand(select, arm).as_const()?, index]) };
    let arms = [moved(1)?.into(), moved(2)?.into()];
    Some(reselect(ed, select, gep, arms).into())
}

fn from_phi_of_steps(cx: &mut Combiner<'_, '_>, gep: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let phi = ed.defined_by(ed.operand(gep, 0), Opcode::Phi).filter(|&phi| ed.has_one_use(phi))?;
    let first = Step::of(ed, *ed.operands(phi).first()?).filter(|_| ed.incoming(phi).len() <= MAX_WEB)?;
    let is_alike = |step: &Step| (step.base, step.element) == (first.base, first.element) && step.gep != gep;
    let arm = |(value, from)| Some((Step::of(ed, value).filter(is_alike)?, from));
    let arms: SmallVec<[_; 4]> = ed.incoming(phi).map(arm).collect::<Option<_>>()?;
    // The base must have the same value after the phi as it had on the way there.
    require(first.base.as_inst().is_none_or(|base| ed.parent(base) != ed.parent(phi)))?;
    let flags = arms.iter().fold(first.flags, |flags, (step, _)| flags & step.flags);
    let indices: SmallVec<[_; 4]> = arms.iter().map(|&(step, from)| (step.index, from)).collect();
    let ty = ed.ty(first.index);
    let index = ed.before(phi).phi(ty, &indices);
    let address = ed.before(gep).gep(flags, first.element, first.base, &[index.into()]);
    ed.set_operand(gep, 0, address);
    Some(Rewrite::Done)
}

/// The phis and in-bounds steps that lead from `base` to `pointer`, if nothing else does, and a phi is among them.
fn walk_from(ed: &Editor<'_>, base: Value, pointer: Value) -> Option<SmallVec<[Inst; 8]>> {
    let (mut web, mut pending): (SmallVec<[Inst; 8]>, SmallVec<[Value; 8]>) = (SmallVec::new(), smallvec![pointer]);
    let mut is_rooted = false;
    while let Some(value) = pending.pop() {
        is_rooted |= value == base;
        if value == base || web.contains(&value.as_inst()?) {
            continue;
        }
        let inst = value.as_inst().filter(|_| web.len() < MAX_WEB)?;
        if ed.opcode(inst) == Opcode::Phi && ed.incoming(inst).len() <= MAX_WEB {
            ed.first_insertion_point(ed.block_of(inst))?;
            pending.extend(ed.incoming(inst).map(|(value, _)| value));
        } else {
            pending.push(Step::of(ed, inst).filter(|step| step.flags.contains(Flags::INBOUNDS))?.base);
        }
        web.push(inst);
    }
    (is_rooted && web.iter().any(|&inst| ed.opcode(inst) == Opcode::Phi)).then_some(web)
}

/// The base of an address that constant steps in bounds lead to, and their sum.
fn fixed_place(ed: &Editor<'_>, address: Value) -> Option<(Value, i64)> {
    let (base, offset) = constant_offset(ed, address);
    if let Some(constant) = address.as_const() {
        return (base != address && fold::address(ed.ctx, constant).in_bounds).then_some((base, offset));
    }
    Step::of(ed, address).filter(|step| step.index.is_const())?;
    let chain = steps(ed, address);
    let last = chain.iter().position(|step| step.base == base)?;
    chain[..=last].iter().all(|step| step.flags.contains(Flags::INBOUNDS)).then_some((base, offset))
}

fn count_instead_of_walk(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    require(ed.ty(ed.operand(compare, 0)).is_ptr())?;
    let predicate = ed.op(compare).predicate().filter(|predicate| !predicate.is_signed())?;
    let (side, base, limit, web) = (0..2).find_map(|side| {
        let fixed = ed.operand(compare, side);
        let (base, limit) = fixed_place(ed, fixed)?;
        Some((side, base, limit, walk_from(ed, base, ed.operand(compare, 1 - side))?))
    })?;
    let ty = ctx.index_type(ed.ty(base));
    let zero = Value::from(ctx.zero(ty));
    let mut offsets: FxHashMap<Value, Value> = [(base, zero)].into_iter().collect();
    let (phis, mut moves): (SmallVec<[Inst; 8]>, SmallVec<[Inst; 8]>) =
        web.iter().copied().partition(|&it| ed.opcode(it) == Opcode::Phi);
    for &phi in &phis {
        let offset = ed.before(phi).phi(ty, &[]);
        ed.derive_name(offset, phi, ".idx");
        offsets.insert(phi.into(), offset.into());
    }
    while let Some(next) = moves.iter().position(|&gep| offsets.contains_key(&ed.operand(gep, 0))) {
        let step = Step::of(ed, moves.swap_remove(next)).expect("the web holds only phis and steps");
        let (before, distance) = (offsets[&step.base], step.offset(ed, step.gep));
        let sum = if before == zero {
            distance
        } else {
            ed.before(step.gep).binary(Opcode::Add, Flags::NSW, before, distance)
        };
        offsets.insert(step.gep.into(), sum);
    }
    for &phi in &phis {
        let arms: SmallVec<[Value; 8]> =
            ed.incoming(phi).flat_map(|(value, from)| [offsets[&value], from.into()]).collect();
        ed.set_operands(offsets[&phi.into()].as_inst().expect("a new phi"), &arms);
    }
    let mut operands = [ctx.small_int(ty, limit).into(), offsets[&ed.operand(compare, 1 - side)]];
    operands.rotate_left(side);
    for inst in web {
        let first = (ed.opcode(inst) == Opcode::Phi).then(|| ed.first_insertion_point(ed.block_of(inst))).flatten();
        let (at, location) =
            (first.map_or(Position::Before(inst), |first| start_of_code(ed, first)), ed.location(inst));
        let address =
            ed.builder(at, location).gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, base, &[offsets[&inst.into()]]);
        ed.replace(inst, address);
    }
    Some(ed.before(compare).icmp(predicate.with_signedness(true), operands[0], operands[1]).into())
}
