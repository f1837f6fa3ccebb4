//! Compares of addresses, and of what is loaded from a constant table.

use truefold_analysis::memory::{constant_offset, null_is_valid, object_size};
use truefold_ir::{Const, Editor, Flags, Inst, Int, Opcode, Predicate, Type, Value, fold};
use truefold_transform::require;

use super::offset::{Step, steps};
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

/// The most entries of a table that a compare is worked out for.
const MAX_ENTRIES: u64 = 1024;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // icmp eq (%p + 4), (%p + 8)  =>  false
        name: "known_address_compare",
        about: "Constant offsets from one base, or into two different objects, compare in a known way.",
        llvm: &["computePointerICmp"],
        on: On::Over(Operands::POINTER, &On::Opcodes(&[Opcode::ICmp])),
        stage: Stage::Simplify,
        run: known_address_compare,
    },
    Procedure {
        // icmp eq (getelementptr i8, %p, %i), (getelementptr i8, %p, %j)  =>  icmp eq %i, %j
        name: "compare_offsets",
        about: "Addresses with one base compare as their offsets do, and those with one offset as their bases.",
        llvm: &["foldGEPICmp"],
        on: On::Over(Operands::made_by(&[Opcode::GetElementPtr]), &On::Opcodes(&[Opcode::ICmp])),
        stage: Stage::Combine,
        run: compare_offsets,
    },
    Procedure {
        // icmp eq (load (getelementptr i8, "abc", %i)), 'b'  =>  icmp eq %i, 1
        name: "compare_table_index",
        about: "A compare of an entry of a constant table is a test of its index.",
        llvm: &["foldCmpLoadFromIndexedGlobal"],
        on: On::Over(Operands::made_by(&[Opcode::Load, Opcode::And]), &On::Opcodes(&[Opcode::ICmp, Opcode::FCmp])),
        stage: Stage::Combine,
        run: compare_table_index,
    },
];

fn known_address_compare(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&*cx.ed, cx.ctx);
    let (left, right) = (ed.operand(compare, 0), ed.operand(compare, 1));
    require(ed.ty(left).is_ptr() && !ctx.is_zero(right))?;
    let predicate = ed.op(compare).predicate()?;
    let [(a, a_offset), (b, b_offset)] = [left, right].map(|pointer| constant_offset(ed, pointer));
    if a == b {
        let stays_inside = |pointer| {
            let mut chain = steps(ed, pointer);
            chain.retain(|step| step.gep != a.as_inst().unwrap_or(compare));
            pointer == a
                || chain
                    .iter()
                    .position(|step| step.base == a)
                    .is_some_and(|last| chain[..=last].iter().all(|step| step.flags.contains(Flags::INBOUNDS)))
        };
        let is_decided = predicate.is_equality()
            || a_offset == b_offset
            || predicate.is_unsigned() && stays_inside(left) && stays_inside(right);
        return is_decided.then(|| ctx.bool(predicate.holds(Some(a_offset.cmp(&b_offset)))).into());
    }
    let is_inside =
        |object, offset| object_size(ed, object).is_some_and(|size| u64::try_from(offset).is_ok_and(|at| at < size));
    // Globals may be merged with each other, and allocas whose lifetimes are marked may share their place.
    let is_marked = |object: Value| ed.users(object).take(64).any(|user| ed.is_lifetime_marker(ctx, user));
    let may_share =
        a.is_const() && b.is_const() || [a, b].into_iter().all(|it| it.as_inst().is_some() && is_marked(it));
    (predicate.is_equality() && is_inside(a, a_offset) && is_inside(b, b_offset) && !may_share)
        .then(|| ctx.bool(predicate == Predicate::Ne).into())
}

fn compare_offsets(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (left, right) = (ed.operand(compare, 0), ed.operand(compare, 1));
    [left, right].into_iter().find_map(|pointer| ed.defined_by(pointer, Opcode::GetElementPtr))?;
    let predicate = ed.op(compare).predicate().filter(|predicate| !predicate.is_signed())?;
    if ctx.is_zero(right) {
        let gep = left.as_inst().filter(|&gep| ed.flags(gep).contains(Flags::INBOUNDS))?;
        let base = ed.operand(gep, 0);
        require(predicate.is_equality() && ed.ty(base) == ed.ty(left) && !null_is_valid(ed, ed.ty(left)))?;
        return Some(ed.before(compare).icmp(predicate, base, right).into());
    }
    let (first, second) = (steps(ed, left), steps(ed, right));
    if let Some(&step) =
        first.first().filter(|step| step.base.is_const() && right.is_const() && predicate.is_equality())
    {
        let [(object, start), (same, end)] = [step.base, right].map(|pointer| constant_offset(ed, pointer));
        let distance = ctx.small_int(ed.ty(step.index), end.wrapping_sub(start));
        let offset = (object == same).then(|| step.shared_offset(ed))?;
        return Some(ed.before(compare).icmp(predicate, offset, distance).into());
    }
    if let (Some(a), Some(b)) = (first.first(), second.first())
        && a.base != b.base
        && (a.index, a.stride) == (b.index, b.stride)
        && (predicate.is_equality() || (a.flags & b.flags).intersects(Flags::NUSW | Flags::NUW))
    {
        return Some(ed.before(compare).icmp(predicate, a.base, b.base).into());
    }
    let depth_in = |chain: &[Step], start: Value, base| {
        std::iter::once(start).chain(chain.iter().map(|step| step.base)).position(|it| it == base)
    };
    let bases = std::iter::once(left).chain(first.iter().map(|step| step.base));
    let (here, there) = bases.enumerate().find_map(|(here, base)| Some((here, depth_in(&second, right, base)?)))?;
    let sides = [&first[..here], &second[..there]];
    let all = || sides.into_iter().flatten();
    let mut flags = all().fold(Flags::all(), |flags, step| flags & step.flags);
    // The sum of several offsets has no signed overflow only if they stay in one object.
    flags -= Flags::NUSW.when(here.max(there) > 1 && !flags.contains(Flags::INBOUNDS));
    require(predicate.is_equality() || flags.intersects(Flags::NUSW | Flags::NUW))?;
    let how = if flags.contains(Flags::NUW) {
        truefold_ir::Comparison { predicate, samesign: flags.contains(Flags::NUSW) && !predicate.is_equality() }
    } else {
        predicate.with_signedness(true).into()
    };
    if let ([a], [b]) = (sides[0], sides[1])
        && a.stride == b.stride
        && a.stride != 0
        && (a.stride == 1 || flags.intersects(Flags::NUSW | Flags::NUW))
    {
        return Some(ed.before(compare).icmp(how, a.index, b.index).into());
    }
    let is_costly = |side: &[Step]| {
        let shared = side.iter().position(|step| !ed.has_one_use(step.gep)).unwrap_or(side.len());
        side[shared..].iter().filter(|step| !step.index.is_const()).count() > 1
    };
    require(!is_costly(sides[0]) && !is_costly(sides[1]))?;
    let zero = Value::from(ctx.zero(ctx.index_type(ed.ty(left))));
    let [a, b] = sides.map(|side| {
        let offsets: smallvec::SmallVec<[Value; 4]> = side.iter().rev().map(|step| step.shared_offset(ed)).collect();
        let mut builder = ed.before(compare);
        offsets
            .into_iter()
            .reduce(|sum, next| builder.binary(Opcode::Add, Step::wrap_flags(flags), sum, next))
            .unwrap_or(zero)
    });
    Some(ed.before(compare).icmp(how, a, b).into())
}

/// For each index that keeps a load within its constant table, whether the compare holds.
fn table_outcomes(ed: &Editor<'_>, compare: Inst) -> Option<(Step, Vec<bool>)> {
    let ctx = ed.ctx;
    let (tested, bound) = (ed.operand(compare, 0).as_inst()?, ed.operand(compare, 1).as_const()?);
    let mask = (ed.opcode(tested) == Opcode::And).then(|| ed.operand(tested, 1).as_const()).flatten();
    let load = ed.defined_by(if mask.is_some() { ed.operand(tested, 0) } else { tested.into() }, Opcode::Load)?;
    let (indexed, after) = constant_offset(ed, ed.operand(load, 0));
    let step = Step::of(ed, indexed).filter(|step| step.base.is_const() && step.stride != 0)?;
    let (table, before) = constant_offset(ed, step.base);
    let contents = fold::constant_initializer(ctx, ctx.as_global(table)?)?;
    require(ed.op(load).access()?.is_plain() && ed.ty(compare) == Type::I1)?;
    // An index that wraps round reaches an entry too. With a stride that is a power of two, its high bits are masked.
    require(step.stride.is_power_of_two() || step.flags.intersects(Flags::NUSW | Flags::NUW))?;
    let start = u64::try_from(before.checked_add(after)?).ok().filter(|&start| start < step.stride)?;
    let room = ctx.alloc_size(ctx.const_type(contents))?.checked_sub(start + ctx.store_size(ed.ty(load))?)?;
    let count = Some(room / step.stride + 1).filter(|&count| count <= MAX_ENTRIES)?;
    let apply = |inst, operands: [Const; 2]| fold::operation_in(ctx, ed.function_attrs(), ed.op(inst), &operands);
    let outcome = |entry: Const| {
        let entry = mask.map_or(Some(entry), |mask| apply(tested, [entry, mask]))?;
        Some(ctx.as_int(apply(compare, [entry, bound])?)?.is_one())
    };
    let mut outcomes = Vec::new();
    let (mut turns, mut last) = (0, None);
    for index in 0..count {
        let entry = fold::load_from(ctx, ed.ty(load), contents, Some((start + index * step.stride) as i64))?;
        let holds = if last.replace(entry) == Some(entry) { outcomes[outcomes.len() - 1] } else { outcome(entry)? };
        turns += u32::from(outcomes.last() == Some(&!holds));
        // Two lone entries turn the outcome four times. More take a bit for each entry.
        require(turns <= 4 || count <= ed.ty(step.index).int_width()?.into())?;
        outcomes.push(holds);
    }
    Some((step, outcomes))
}

fn compare_table_index(cx: &mut Combiner<'_, '_>, compare: Inst) -> Option<Rewrite> {
    let (Step { mut index, stride, flags, .. }, outcomes) = table_outcomes(cx.ed, compare)?;
    let (ctx, ty) = (cx.ctx, cx.ed.ty(index));
    let places =
        |truth| (0..).zip(&outcomes).filter(|&(_, &outcome)| outcome == truth).map(|(at, _)| at).collect::<Vec<i64>>();
    let sets = [(places(true), Predicate::Eq, Opcode::Or), (places(false), Predicate::Ne, Opcode::And)];
    let number = |value| ctx.small_int(ty, value);
    let width = ty.int_width()?;
    let is_run = |set: &[i64]| set.len() <= 2 || set[set.len() - 1] - set[0] + 1 == set.len() as i64;
    require(outcomes.len() <= width as usize || sets.iter().any(|set| is_run(&set.0)))?;
    let mut builder = cx.ed.before(compare);
    if stride > 1 && !flags.intersects(Flags::NUSW | Flags::NUW) {
        index = builder.and(index, ctx.int(ty, Int::low_bits(width, width.saturating_sub(stride.ilog2()))));
    }
    if let Some((few, predicate, join)) = sets.iter().find(|set| set.0.len() <= 2) {
        let tests: Vec<Value> = few.iter().map(|&at| builder.icmp(*predicate, index, number(at))).collect();
        let any = tests.into_iter().reduce(|a, b| builder.binary(*join, Flags::NONE, a, b));
        return Some(any.unwrap_or(ctx.bool(*join == Opcode::And).into()).into());
    }
    if let Some((run, predicate, _)) = sets.iter().find(|set| is_run(&set.0)) {
        let distance = builder.add(index, number(-run[0]));
        let predicate = if *predicate == Predicate::Eq { Predicate::Ult } else { Predicate::Uge };
        return Some(builder.icmp(predicate, distance, number(run.len() as i64)).into());
    }

    let bits = sets[0].0.iter().fold(Int::zero(width), |bits, &at| &bits | &Int::one_bit(width, at as u32));
    let shifted = builder.lshr(ctx.int(ty, bits), index);
    let bit = builder.and(shifted, number(1));
    Some(builder.icmp(Predicate::Ne, bit, number(0)).into())
}
