//! The clauses of landing pads.

use rustc_hash::FxHashSet;
use truefold_ir::{Detail, Editor, Inst, Opcode, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[Procedure {
    // landingpad catch @a catch @a  =>  landingpad catch @a
    name: "needless_clauses",
    about: "A landing pad names a clause once, and needs nothing after one that takes every exception.",
    llvm: &["visitLandingPadInst"],
    on: On::Opcodes(&[Opcode::LandingPad]),
    stage: Stage::Combine,
    run: needless_clauses,
}];

/// Whether the function's personality is one of those for which `catch ptr null` takes every exception.
fn null_catches_all(ed: &Editor<'_>) -> bool {
    matches!(
        ed.personality_name(),
        Some(b"__gxx_personality_v0" | b"__gxx_personality_seh0" | b"__gxx_personality_sj0" | b"__objc_personality_v0")
    )
}

fn needless_clauses(cx: &mut Combiner<'_, '_>, pad: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    let (Detail::LandingPad { cleanup }, old @ [_, ..]) = (ed.op(pad).detail, ed.operands(pad)) else { return None };
    // A filter takes the exceptions that it does not list.
    let takes_all = |&clause: &Value| match ctx.member_count(ed.ty(clause)) {
        Some(listed) => listed == 0,
        None => ctx.is_zero(clause) && null_catches_all(ed),
    };
    let (last, mut seen) = (old.iter().position(takes_all), FxHashSet::default());
    let reached = last.map_or(old, |last| &old[..=last]);
    let clauses: Vec<Value> = reached.iter().copied().filter(|&clause| seen.insert(clause)).collect();
    require(clauses.len() < old.len() || cleanup && last.is_some())?;
    ed.set_operands(pad, &clauses);
    ed.set_op(pad, ed.op(pad).with_detail(Detail::LandingPad { cleanup: cleanup && last.is_none() }));
    Some(Rewrite::Done)
}
