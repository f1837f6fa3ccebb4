//! `extractvalue` and `insertvalue`.

use smallvec::SmallVec;
use truefold_ir::{Access, Detail, Editor, Flags, Inst, Opcode, Operation, Position, Type, Value};
use truefold_transform::require;

use crate::{Combiner, Rewrite};

/// How many inserts are looked through.
const MAX_STEPS: usize = 32;

/// The instruction that made a value, if it has this opcode, with the path to its field.
fn with_path<'a>(ed: &Editor<'a>, value: impl Into<Value>, opcode: Opcode) -> Option<(Inst, &'a [u32])> {
    let inst = ed.defined_by(value.into(), opcode)?;
    let Detail::Indices(path) = ed.op(inst).detail else { return None };
    Some((inst, ed.ctx.indices(path)))
}

fn overlap(a: &[u32], b: &[u32]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// An aggregate without the latest inserts that leave a field alone.
fn before_other_fields(ed: &Editor<'_>, aggregate: Value, path: &[u32]) -> Value {
    let earlier = |&value: &Value| {
        Some(ed.operand(with_path(ed, value, Opcode::InsertValue).filter(|(_, at)| !overlap(at, path))?.0, 0))
    };
    std::iter::successors(Some(aggregate), earlier).take(MAX_STEPS).last().unwrap_or(aggregate)
}

pub(super) fn known_field(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (ed, ctx, aggregate) = (&*cx.ed, cx.ctx, cx.ed.operand(inst, 0));
    let (_, path) = with_path(ed, inst, ed.opcode(inst))?;
    if ed.opcode(inst) == Opcode::ExtractValue {
        let (insert, _) = with_path(ed, before_other_fields(ed, aggregate, path), Opcode::InsertValue)
            .filter(|&(_, at)| at == path)?;
        return Some(ed.operand(insert, 1).into());
    }
    let field = ed.operand(inst, 1);
    if ctx.is_poison(field) || ctx.is_undef(field) && cx.facts.is_not_poison(ed, aggregate, inst) {
        return Some(aggregate.into());
    }
    let source = ed.operand(with_path(ed, field, Opcode::ExtractValue).filter(|&(_, at)| at == path)?.0, 0);
    let is_blank = ctx.is_poison(aggregate) || ctx.is_undef(aggregate) && cx.facts.is_not_poison(ed, source, inst);
    (source == aggregate || is_blank && ed.ty(source) == ed.ty(inst)).then(|| source.into())
}

pub(super) fn simplify(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let ed = &mut *cx.ed;
    let ((_, path), aggregate) = (with_path(ed, inst, ed.opcode(inst))?, ed.operand(inst, 0));
    if ed.opcode(inst) == Opcode::InsertValue {
        return (if is_overwritten(ed, inst, path) { Some(aggregate) } else { rebuilt(ed, inst) }).map(Rewrite::from);
    }
    let source = before_other_fields(ed, aggregate, path);
    if source != aggregate {
        return Some(ed.before(inst).extract_value(source, path).into());
    }
    let made = aggregate.as_inst()?;
    match ed.opcode(made) {
        Opcode::InsertValue => {
            let ((_, at), &[base, field]) = (with_path(ed, made, Opcode::InsertValue)?, ed.operands(made)) else {
                return None;
            };
            let mut build = ed.before(inst);
            if let Some(rest) = path.strip_prefix(at) {
                return Some(if rest.is_empty() { field } else { build.extract_value(field, rest) }.into());
            }
            let rest = at.strip_prefix(path)?;
            let part = build.extract_value(base, path);
            Some(build.insert_value(part, field, rest).into())
        }
        Opcode::Load => load_field(ed, inst, made, path).map(Rewrite::from),
        Opcode::Phi => cx.fold_into_phi(inst, made),
        Opcode::Select => {
            let &[condition, yes, no] = ed.operands(made) else { return None };
            let has_field = |arm: Value| {
                let source = before_other_fields(ed, arm, path);
                source.is_const() || with_path(ed, source, Opcode::InsertValue).is_some_and(|(_, at)| at == path)
            };
            require(yes.is_const() && no.is_const() || ed.has_one_use(made) && (has_field(yes) || has_field(no)))?;
            let (weights, mut build) = (crate::engine::weights_of(ed, made), ed.before(inst));
            let [yes, no] = [yes, no].map(|arm| build.extract_value(arm, path));
            let chosen = build.insert(Operation::new(Opcode::Select, build.ty(yes)), &[condition, yes, no]);
            ed.set_attachments(chosen, weights);
            Some(chosen.into())
        }
        _ => None,
    }
}

fn is_overwritten(ed: &Editor<'_>, insert: Inst, path: &[u32]) -> bool {
    let next = |&(inst, _): &(Inst, &[u32])| {
        with_path(ed, ed.single_user(inst)?, Opcode::InsertValue)
            .filter(|&(user, _)| ed.operand(user, 0) == inst.into())
    };
    std::iter::successors(Some((insert, path)), next).skip(1).take(MAX_STEPS).any(|(_, later)| later == path)
}

type Fields = SmallVec<[Value; 4]>;

/// The aggregate of which every field was extracted and put back in its place, directly or by way of phis.
fn rebuilt(ed: &mut Editor<'_>, insert: Inst) -> Option<Value> {
    let field = |field: u32| {
        let (insert, at) = with_path(ed, before_other_fields(ed, insert.into(), &[field]), Opcode::InsertValue)?;
        (at == [field]).then(|| ed.operand(insert, 1))
    };
    let count = ed.ctx.member_count(ed.ty(insert)).filter(|&count| count <= MAX_STEPS as u64)? as u32;
    let fields = (0..count).map(field).collect::<Option<Fields>>()?;
    common_source(ed, &fields, ed.ty(insert)).or_else(|| merged_sources(ed, &fields, insert))
}

/// The aggregate that these are the fields of, in order.
fn common_source(ed: &Editor<'_>, fields: &[Value], ty: Type) -> Option<Value> {
    let mut sources = (0..).zip(fields).map(|(index, &field)| {
        Some(ed.operand(with_path(ed, field, Opcode::ExtractValue).filter(|&(_, at)| at == [index])?.0, 0))
    });
    sources.next()?.filter(|&first| ed.ty(first) == ty && sources.all(|source| source == Some(first)))
}

/// A phi of aggregates for a pair of phis of fields, if some edge brings the fields of one. The others build theirs.
fn merged_sources(ed: &mut Editor<'_>, fields: &[Value], insert: Inst) -> Option<Value> {
    let &[first, second] = fields else { return None };
    let phis = [ed.defined_by(first, Opcode::Phi)?, ed.defined_by(second, Opcode::Phi)?];
    let (ty, block) = (ed.ty(insert), ed.block_of(phis[0]));
    require(ed.parent(phis[1]) == Some(block) && ed.incoming(phis[0]).len() <= MAX_STEPS)?;
    let arms = ed.incoming(phis[0]).map(|(value, from)| {
        let (parts, end) = ([value, ed.incoming_from(phis[1], from)?], ed.terminator(from)?);
        let source = common_source(ed, &parts, ty);
        let can_build = ed.jump_target(end).is_some()
            && ed.parent(insert) == Some(block)
            && !parts.iter().all(|part| part.is_const());
        (source.is_some() || can_build).then_some((source, parts, end))
    });
    let arms = arms.collect::<Option<SmallVec<[_; 4]>>>().filter(|arms| arms.iter().any(|arm| arm.0.is_some()))?;
    let blank = Value::from(ed.ctx.poison(ty));
    let whole = |(source, parts, end): (Option<Value>, [Value; 2], Inst)| {
        let insert = |whole, (index, part)| ed.before(end).insert_value(whole, part, &[index]);
        (source.unwrap_or_else(|| (0..).zip(parts).fold(blank, insert)), ed.block_of(end))
    };
    let arms: SmallVec<[_; 4]> = arms.into_iter().map(whole).collect();
    let location = ed.location(insert);
    Some(ed.builder(Position::Before(phis[0]), location).phi(ty, &arms).into())
}

/// Loads only the field that is wanted, where the whole was loaded.
fn load_field(ed: &mut Editor<'_>, extract: Inst, load: Inst, path: &[u32]) -> Option<Value> {
    let (ctx, whole, ty, address) = (ed.ctx, ed.ty(load), ed.ty(extract), ed.operand(load, 0));
    let access = ed.op(load).access().filter(|access| access.is_plain() && ed.has_one_use(load))?;
    let indices: SmallVec<[Value; 4]> =
        [0].iter().chain(path).map(|&index| ctx.small_int(Type::I32, index.into()).into()).collect();
    let offset =
        ctx.constant_gep_offset(ed.ty(address), whole, &indices).filter(|_| ctx.store_size(whole).is_some())?;
    let mut build = ed.before(load);
    let address = build.gep(Flags::INBOUNDS | Flags::NUSW, whole, address, &indices);
    Some(build.load(ty, address, Access::plain(access.align.at_offset(offset as u64))).into())
}
