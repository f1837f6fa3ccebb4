//! `llvm.assume`.

use truefold_ir::pattern::{any, logical, not};
use truefold_ir::{Flags, Inst, Intrinsic, MdKind, Opcode, Predicate};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// How far before an assumption the load may be that takes it over.
const MAX_DISTANCE: usize = 16;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[Procedure {
    // llvm.assume(and %a, %b)  =>  llvm.assume(%a); llvm.assume(%b)
    name: "simpler_assumption",
    about: "An assumption is split into its parts, goes if it is known, and is metadata if it is about a load.",
    llvm: &[],
    on: On::Intrinsics(&[Intrinsic::ASSUME]),
    stage: Stage::Combine,
    run: simpler_assumption,
}];

fn simpler_assumption(cx: &mut Combiner<'_, '_>, assume: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let condition = ed.operand(assume, 1);
    if ed.bundles(ctx, assume).next().is_some() {
        require(ctx.as_int(condition)?.is_one() && says_nothing_new(ed, assume))?;
        ed.erase(assume);
        return Some(Rewrite::Done);
    }
    if ctx.is_zero(condition) || ctx.is_undef_or_poison(condition) {
        cx.mark_unreachable(assume);
    } else if let Some(parts) = ed.matches(condition, logical(Opcode::And)) {
        for part in <[_; 2]>::from(parts) {
            ed.before(assume).intrinsic(Flags::NONE, Intrinsic::ASSUME, &[], &[part]);
        }
    } else if let Some(parts) =
        ed.matches(condition, not(any)).and_then(|either| ed.matches(either, logical(Opcode::Or)))
    {
        for part in <[_; 2]>::from(parts) {
            let mut builder = ed.before(assume);
            let inverse = builder.not(part);
            builder.intrinsic(Flags::NONE, Intrinsic::ASSUME, &[], &[inverse]);
        }
    } else if let Some(load) = non_null_load(cx, assume) {
        let tags = [MdKind::NONNULL, MdKind::NOUNDEF].into_iter();
        let tags = tags.fold(cx.ed.attachments(load), |tags, kind| {
            ctx.with_attachment(tags, kind, ctx.md_tuple(None::<truefold_ir::Md>))
        });
        cx.ed.set_attachments(load, tags);
    } else {
        let repeats =
            |other| cx.ed.intrinsic_of(other) == Some(Intrinsic::ASSUME) && cx.ed.operand(other, 1) == condition;
        require(cx.ed.insts_before(assume).take(MAX_DISTANCE).any(repeats))?;
    }
    cx.ed.erase(assume);
    Some(Rewrite::Done)
}

/// Whether each bundle of an assumption is ignored, or states an alignment that its pointer's definition states too.
fn says_nothing_new(ed: &truefold_ir::Editor<'_>, assume: Inst) -> bool {
    let ctx = ed.ctx;
    ed.bundles(ctx, assume).all(|(tag, operands)| match (ctx.bytes(tag), operands) {
        (b"align", &[pointer, align]) => {
            let stated = truefold_analysis::memory::object_align(ed, pointer).bytes();
            ctx.as_int(align).and_then(|align| align.to_u64()).is_some_and(|align| align <= stated)
        }
        (tag, _) => tag == b"ignore",
    })
}

/// The load that an assumption says is not null, if the assumption is sure to follow it.
fn non_null_load(cx: &Combiner<'_, '_>, assume: Inst) -> Option<Inst> {
    let ed = &*cx.ed;
    let compare = ed.defined_by(ed.operand(assume, 1), Opcode::ICmp)?;
    let load = ed.defined_by(ed.operand(compare, 0), Opcode::Load).filter(|&load| ed.ty(load).is_ptr())?;
    require(ed.op(compare).predicate() == Some(Predicate::Ne) && cx.ctx.is_zero(ed.operand(compare, 1)))?;
    ed.insts_before(assume)
        .take(MAX_DISTANCE)
        .take_while(|&inst| ed.always_continues(cx.ctx, inst))
        .find(|&inst| inst == load)
}
