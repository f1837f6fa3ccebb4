//! `inline` and `always-inline`: a call becomes a copy of its callee's finished body.
//!
//! ```text
//! %y = call i32 @twice(i32 %x)   =>   %y = shl i32 %x, 1
//! ```
//!
//! This file is the policy: which calls, in which order, and up to what size. It reads only the bodies that the
//! schedule has [published](Callees), so recursion ends by itself. `copy` has the mechanics.
//!
//! Unlike LLVM's inliner, it never inlines within a cycle of the call graph, and reads no sample profile.

mod attributes;
mod coldness;
mod copy;
mod cost;
mod debug;
mod features;
mod legality;
mod noalias;
mod profile;
mod unwind;

use truefold_ir::{AttrKind, Editor, Inst, Position};
use truefold_transform::{Observer, Step};

use crate::loops::shared::is_gpu;
use crate::module::{Callees, Finished};
use crate::{Level, Tuning};
use coldness::Heat;
pub(crate) use profile::Profile;

/// What is taken off the cost of a function's only call, since the function then goes.
const ONLY_CALL_BONUS: i32 = 15_000;
/// A call is rare if it is expected in less than one of so many calls of its function.
const RARE: u32 = 50;
/// How much larger a callee may be on a GPU, where a call saves many registers to slow memory.
const GPU_FACTOR: u32 = 11;
/// How often in a row that bonus may move the same code up into a caller. A long chain would be copied at each link.
const MAX_MOVES: u8 = 12;
/// A function with more instructions may cost more than that bonus unless it is optimized first.
const MAX_DRAFT: u32 = 2_000;
/// The instructions that a function may gain, besides ten for each of its own.
const BASE_GROWTH: usize = 20_000;
/// A callee with more instructions stays a call even if it is `alwaysinline`, which bounds call trees that double.
const MAX_MANDATORY: usize = 20_000;
/// The bytes of stack that a recursive function may gain by one call.
const MAX_RECURSIVE_FRAME: u64 = 1024;

const INLINED: Step<'static> = Step { name: "inline_call", about: "A call becomes a copy of its callee's body." };

/// The inliner as a pass.
pub struct Inliner {
    /// Whether it takes only the calls that are marked `alwaysinline`.
    pub only_mandatory: bool,
    /// What sets its thresholds.
    pub tuning: Tuning,
}

/// A call to decide on.
#[derive(Clone, Copy)]
struct Site {
    call: Inst,
    heat: Heat,
    /// Whether the caller had it from the start, so that the count of its callee's calls includes it.
    is_original: bool,
}

/// Why a call is inlined.
enum Reason {
    Mandatory,
    Cheap { cost: i32, threshold: i32 },
    OnlyCall,
}

impl Inliner {
    /// Inlines the calls of one function, and then those that they bring along and that now have better arguments.
    pub fn run(&self, editor: &mut Editor<'_>, callees: &mut Callees<'_>, observer: &mut Observer<'_>) {
        let ctx = editor.ctx;
        let is_candidate = |inst: Inst| editor.callee(ctx, inst).is_some_and(|it| !ctx.global(it).is_declaration());
        if !editor.all_insts().any(is_candidate) {
            return;
        }
        let mut heats = coldness::estimate(ctx, editor, editor.dominators().reverse_postorder());
        coldness::mark_rare(editor, &mut heats, self.tuning.threshold("inline-rare", RARE));
        let mut pending = Vec::new();
        for &block in editor.dominators().reverse_postorder() {
            let site = |call| Site { call, heat: heats[block.index()], is_original: true };
            pending.extend(editor.insts(block).filter(|&inst| is_candidate(inst)).map(site));
        }
        pending.reverse();
        let mut room = BASE_GROWTH + 10 * editor.all_insts().count();
        let mut caller = copy::Caller::new(editor);
        let mut has_changed = false;
        while let Some(site) = pending.pop().filter(|_| !observer.has_stopped()) {
            let Some(function) = editor.callee(ctx, site.call) else { continue };
            let name = || String::from_utf8_lossy(ctx.global_name(function));
            let decision = callees
                .finished(function)
                .ok_or_else(|| "it is part of a recursion, or was not a callee at first".to_owned());
            let decision =
                decision.and_then(|callee| Ok((self.decide(editor, &caller, callees, site, &callee, room)?, callee)));
            let (reason, callee) = match decision {
                Ok(decision) => decision,
                Err(why) => {
                    observer.remark(|| format!("a call of @{} is not inlined: {why}", name()));
                    continue;
                }
            };
            observer.remark(|| format!("a call of @{} is inlined: {reason}", name()));
            if !std::mem::replace(&mut has_changed, true) {
                gather_allocas(editor);
            }
            room = room.saturating_sub(callee.profile(ctx).size);
            callees.note_inlined(&callee, matches!(reason, Reason::OnlyCall));
            attributes::merge(editor, callee.attrs);
            let promising = copy::inline(editor, &mut caller, site.call, &callee);
            pending.extend(promising.into_iter().rev().map(|(call, heat)| Site {
                call,
                heat: heat.min(site.heat),
                is_original: false,
            }));
            observer.report(INLINED, editor);
        }
        if has_changed && !observer.has_stopped() {
            editor.remove_unreachable_blocks();
        }
    }

    /// Whether a function whose own calls have been inlined is likely to go, whole, into its only caller.
    pub fn expects_to_move(&self, editor: &Editor<'_>, callees: &Callees<'_>) -> bool {
        let attrs = editor.ctx.fn_attrs(editor.function_attrs());
        !self.only_mandatory
            && callees.has_one_call(editor.ctx, editor.function())
            && callees.moves < MAX_MOVES
            && !attrs.has(AttrKind::NoInline)
            && !attrs.has(AttrKind::Cold)
            && editor.all_insts().nth(self.tuning.threshold("inline-draft", MAX_DRAFT) as usize).is_none()
    }

    fn decide(
        &self,
        editor: &Editor<'_>,
        caller: &copy::Caller,
        callees: &Callees<'_>,
        site: Site,
        callee: &Finished,
        room: usize,
    ) -> Result<Reason, String> {
        let (ctx, function) = (editor.ctx, callee.body.function());
        let [own, declared] = [editor.call_attrs(ctx, site.call)[0], callee.attrs].map(|list| ctx.fn_attrs(list));
        let is_mandatory = own.has(AttrKind::AlwaysInline) || declared.has(AttrKind::AlwaysInline);
        let refuse = |why: &str| Err(why.to_owned());
        if own.has(AttrKind::NoInline) || declared.has(AttrKind::NoInline) && !is_mandatory {
            return refuse("it is marked noinline");
        } else if !is_mandatory && (self.only_mandatory || ctx.fn_attrs(editor.function_attrs()).has(AttrKind::OptNone))
        {
            return refuse("it is not marked alwaysinline");
        }
        let profile = callee.profile(ctx);
        legality::check(editor, caller, site.call, callee, is_mandatory)?;
        if is_mandatory {
            let fits = profile.size <= MAX_MANDATORY && (site.is_original || profile.size <= room);
            return if fits { Ok(Reason::Mandatory) } else { refuse("it is too large even for alwaysinline") };
        } else if profile.size > room {
            return refuse("the caller has grown enough");
        } else if profile.frame > MAX_RECURSIVE_FRAME && callees.is_caller_recursive() {
            return refuse("it needs much stack, and the caller is recursive");
        } else if stack_limit(editor).is_some_and(|limit| profile.frame > limit) {
            return refuse("it needs more stack than the caller allows");
        }
        let is_cold = site.heat <= Heat::Cold || own.has(AttrKind::Cold) || declared.has(AttrKind::Cold);
        let threshold = self.threshold(editor, site, callee, is_cold || site.heat == Heat::Rare).max(1);
        let is_only_call =
            site.is_original && !is_cold && callees.has_one_call(ctx, function) && callee.moves < MAX_MOVES;
        let bonus =
            if is_only_call { self.tuning.threshold("inline-only-call", ONLY_CALL_BONUS as u32) as i32 } else { 0 };
        match cost::estimate(editor, site.call, callee, threshold + bonus) {
            cost if cost < threshold => Ok(Reason::Cheap { cost, threshold }),
            cost if cost < threshold + bonus => Ok(Reason::OnlyCall),
            cost => Err(format!("it costs {cost} or more, and the threshold is {}", threshold + bonus)),
        }
    }

    fn threshold(&self, editor: &Editor<'_>, site: Site, callee: &Finished, is_cold: bool) -> i32 {
        let (ctx, level) = (editor.ctx, self.tuning.level_of(editor));
        let is_hinted = ctx.fn_attrs(callee.attrs).has(AttrKind::InlineHint);
        let usual = match level {
            _ if site.heat == Heat::Doomed => 0,
            Level::Oz => 5,
            _ if is_cold => 45,
            Level::O1 if is_hinted => 150,
            _ if is_hinted => 325,
            Level::O1 | Level::Os => 50,
            Level::O3 => 250,
            Level::O0 | Level::O2 => 225,
        };
        // Straight code and vector code gain more from being inlined than their size suggests.
        let profile = callee.profile(ctx);
        let percent = if is_cold { 100 } else { 100 + 50 * u32::from(profile.order.len() == 1) + profile.vector_bonus };
        let factor = if is_gpu(editor) { GPU_FACTOR } else { 1 };
        self.tuning.threshold("inline", usual * factor * percent / 100) as i32
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mandatory => f.write_str("it is marked alwaysinline"),
            Self::Cheap { cost, threshold } => write!(f, "it costs at most {cost}, and the threshold is {threshold}"),
            Self::OnlyCall => f.write_str("it is the only call, so the function goes"),
        }
    }
}

fn stack_limit(editor: &Editor<'_>) -> Option<u64> {
    let text = editor.ctx.fn_attrs(editor.function_attrs()).string(editor.ctx, "inline-max-stacksize")?;
    str::from_utf8(text).ok()?.parse().ok()
}

/// Moves the allocas of the entry block before its calls, so that they stay in the entry when it is split.
fn gather_allocas(editor: &mut Editor<'_>) {
    let entry = editor.entry();
    let Some(first_call) = editor.insts(entry).find(|&inst| editor.opcode(inst).is_call()) else { return };
    let late: Vec<Inst> =
        editor.insts_after(first_call).filter(|&inst| profile::is_static_alloca(editor, inst)).collect();
    late.into_iter().for_each(|alloca| editor.move_to(alloca, Position::Before(first_call)));
}
