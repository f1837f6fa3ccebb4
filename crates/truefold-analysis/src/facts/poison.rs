//! Whether a value may be poison or `undef`, and how poison spreads.

use smallvec::SmallVec;
use truefold_ir::{AttrKind, Editor, Flags, Inst, Int, Intrinsic, Opcode, Value};

use super::Facts;
use super::cache::{Aspect, Fact, Point};
use super::guards::condition_of;

bitflags::bitflags! {
    /// What some part of a value may be, other than a plain number.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Taint: u8 {
        const POISON = 1;
        const UNDEF = 2;
    }
}

/// How many operands or users are looked through, where nothing is cached.
const MAX_DEPTH: u32 = 4;
const MAX_USES: usize = 20;
/// How many instructions after its definition poison is followed.
const MAX_SCAN: usize = 32;

/// Whether an intrinsic computes each lane from the same lane of its arguments, all of which it needs.
fn is_arithmetic(id: Intrinsic) -> bool {
    use Intrinsic as I;
    matches!(
        id,
        I::ABS
            | I::CTLZ
            | I::CTTZ
            | I::CTPOP
            | I::BSWAP
            | I::BITREVERSE
            | I::FSHL
            | I::FSHR
            | I::UMIN
            | I::UMAX
            | I::SMIN
            | I::SMAX
            | I::UCMP
            | I::SCMP
            | I::PTRMASK
            | I::UADD_SAT
            | I::SADD_SAT
            | I::USUB_SAT
            | I::SSUB_SAT
            | I::USHL_SAT
            | I::SSHL_SAT
            | I::UADD_WITH_OVERFLOW
            | I::SADD_WITH_OVERFLOW
            | I::USUB_WITH_OVERFLOW
            | I::SSUB_WITH_OVERFLOW
            | I::UMUL_WITH_OVERFLOW
            | I::SMUL_WITH_OVERFLOW
            | I::FPTOUI_SAT
            | I::FPTOSI_SAT
            | I::FABS
            | I::COPYSIGN
            | I::SQRT
            | I::FMA
            | I::FMULADD
            | I::CANONICALIZE
            | I::IS_FPCLASS
            | I::LDEXP
            | I::MINNUM
            | I::MAXNUM
            | I::MINIMUM
            | I::MAXIMUM
            | I::MINIMUMNUM
            | I::MAXIMUMNUM
            | I::FLOOR
            | I::CEIL
            | I::TRUNC
            | I::RINT
            | I::NEARBYINT
            | I::ROUND
            | I::ROUNDEVEN
            | I::SIN
            | I::COS
            | I::POW
            | I::POWI
            | I::ARITHMETIC_FENCE
            | I::LRINT
            | I::LLRINT
            | I::LROUND
            | I::LLROUND
            | I::FREXP
            | I::EXP
            | I::EXP2
            | I::EXP10
            | I::LOG
            | I::LOG2
            | I::LOG10
    )
}

/// Whether an instruction's result is poison whenever the operand at `position` is, lane by lane.
pub fn propagates_poison(editor: &Editor<'_>, inst: Inst, position: usize) -> bool {
    match editor.opcode(inst) {
        Opcode::Select => position == 0,
        Opcode::Call => editor.intrinsic_of(inst).is_some_and(is_arithmetic),
        opcode => (Opcode::FNeg..=Opcode::FCmp).contains(&opcode) || opcode == Opcode::GetElementPtr,
    }
}

/// Whether an instruction may give poison or `undef` though no operand is either. Unless `with_claims`, it is asked
/// of the instruction less its flags, attributes and metadata.
pub fn can_create_poison(editor: &Editor<'_>, inst: Inst, with_claims: bool) -> bool {
    let (ctx, op, args) = (editor.ctx, editor.op(inst), editor.arguments(inst));
    let may_reach = |index: Value, limit: Option<u32>| {
        let is_bad = |part| {
            ctx.as_int(part).map_or(ctx.const_operands(part).is_empty(), |n| n.clamped(u32::MAX) >= limit.unwrap_or(0))
        };
        index.as_const().is_none_or(|index| ctx.any_part(index, is_bad))
    };
    let lanes = || ctx.as_vector(editor.ty(args[0])).map(|vector| vector.lanes);
    if with_claims && (op.flags.intersects(Flags::POISONING) || op.opcode == Opcode::Call && makes_claims(editor, inst))
    {
        return true;
    }
    match op.opcode {
        Opcode::Shl | Opcode::LShr | Opcode::AShr => may_reach(args[1], ctx.lane_width(op.ty)),
        Opcode::FPToUI | Opcode::FPToSI | Opcode::AddrSpaceCast => true,
        Opcode::ExtractElement => may_reach(args[1], lanes()),
        Opcode::InsertElement => may_reach(args[2], lanes()),
        Opcode::ShuffleVector => may_reach(args[2], Some(u32::MAX)),
        Opcode::Call => match editor.intrinsic_of(inst) {
            Some(Intrinsic::ABS | Intrinsic::CTLZ | Intrinsic::CTTZ) => !ctx.as_int(args[1]).is_some_and(Int::is_zero),
            Some(Intrinsic::USHL_SAT | Intrinsic::SSHL_SAT) => may_reach(args[1], ctx.lane_width(op.ty)),
            id => !id.is_some_and(is_arithmetic),
        },
        opcode => !opcode.is_pure() && opcode != Opcode::Phi,
    }
}

/// Whether a call has attributes or metadata that give poison where they do not hold.
fn makes_claims(editor: &Editor<'_>, call: Inst) -> bool {
    let kinds = editor.call_attrs(editor.ctx, call).map(|list| editor.ctx.attr_kinds(list));
    editor.ctx.attachment(editor.attachments(call), truefold_ir::MdKind::RANGE).is_some()
        || kinds.iter().any(|&kinds| !(kinds & truefold_ir::AttrMask::POISON_GENERATING).is_empty())
}

/// Whether an instruction's behaviour is undefined if the operand at `position` is poison or `undef`.
fn needs_plain_value(editor: &Editor<'_>, user: Inst, position: usize) -> bool {
    let ctx = editor.ctx;
    match editor.opcode(user) {
        Opcode::Br | Opcode::Switch | Opcode::Load | Opcode::CmpXchg | Opcode::AtomicRmw => position == 0,
        Opcode::Store => position == 1,
        Opcode::Ret => ctx.result_attrs(editor.function_attrs()).has(AttrKind::NoUndef),
        opcode if opcode.is_call() => {
            position == 0
                || position <= editor.arguments(user).len()
                    && editor.param_has(ctx, user, position - 1, AttrKind::NoUndef)
        }
        _ => false,
    }
}

impl Facts {
    pub(super) fn taint(&mut self, editor: &Editor<'_>, value: Value, point: Point) -> Taint {
        if let Fact::Taint(taint) = self.fact(editor, value, Aspect::Taint, point) { taint } else { Taint::all() }
    }

    /// The part of `most` that an instruction may create or pass on.
    pub(super) fn taint_of(&mut self, editor: &Editor<'_>, inst: Inst, most: Taint, point: Point) -> Taint {
        let opcode = editor.opcode(inst);
        if opcode == Opcode::Freeze {
            return Taint::empty();
        }
        if !opcode.is_pure() && opcode != Opcode::Phi && !editor.intrinsic_of(inst).is_some_and(is_arithmetic) {
            return most;
        }
        let mut taint = if can_create_poison(editor, inst, true) { Taint::POISON } else { Taint::empty() };
        for &operand in editor.arguments(inst).iter().filter(|operand| operand.as_block().is_none()) {
            if taint.contains(most) {
                break;
            }
            taint |= self.taint(editor, operand, point);
        }
        taint & most
    }

    fn is_free_of(&mut self, editor: &Editor<'_>, taint: Taint, value: Value, at: Inst) -> bool {
        self.catch_up(editor);
        if !self.taint(editor, value, Point::query(at)).intersects(taint) {
            return true;
        }
        let divides = |user, position| taint == Taint::POISON && editor.opcode(user).is_int_division() && position == 1;
        self.has_sure_use(editor, value, at, true, |user, position| {
            needs_plain_value(editor, user, position) || divides(user, position)
        }) || taint == Taint::POISON && !editor.ty(value).is_vector() && {
            let guards = self.guards.holding(editor, value, Point::query(at));
            guards.into_iter().any(|(guard, _)| spreads(editor, value, condition_of(editor, guard), MAX_DEPTH))
        }
    }

    /// Whether a value has a use that passes `test` and has run before `at`, or with `or_soon` is sure to run after.
    fn has_sure_use(
        &mut self,
        editor: &Editor<'_>,
        value: Value,
        at: Inst,
        or_soon: bool,
        test: impl Fn(Inst, usize) -> bool,
    ) -> bool {
        let Some(block) = editor.parent(at).filter(|_| value.slot().is_some()) else { return false };
        let follows = |user| {
            let run = std::iter::once(at).chain(editor.insts_after(at)).take(MAX_USES);
            run.take_while(|&inst| editor.always_continues(editor.ctx, inst))
                .any(|inst| editor.insts_after(inst).next() == Some(user))
        };
        editor.uses(value).take(MAX_USES).any(|used| match editor.block_of(used.user) {
            home if home != block => {
                self.guards.flow(editor).tree.dominates(home, block) && test(used.user, used.position)
            }
            _ if editor.comes_before(used.user, at) => test(used.user, used.position),
            _ => or_soon && test(used.user, used.position) && follows(used.user),
        })
    }

    /// Whether no part of a value is poison.
    pub fn is_not_poison(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.is_free_of(editor, Taint::POISON, value, at)
    }

    /// Whether no part of a value is `undef`, so that all its uses see the same. It may be poison.
    pub fn is_not_undef(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.is_free_of(editor, Taint::UNDEF, value, at)
    }

    /// Whether no part of a value is poison or `undef`.
    pub fn is_well_defined(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.is_free_of(editor, Taint::all(), value, at)
    }

    /// Whether `effect` is poison whenever `cause` is, lane by lane.
    pub fn implies_poison(&mut self, editor: &Editor<'_>, cause: Value, effect: Value) -> bool {
        self.catch_up(editor);
        self.poison_reaches(editor, cause, effect, MAX_DEPTH)
    }

    fn poison_reaches(&mut self, editor: &Editor<'_>, cause: Value, effect: Value, depth: u32) -> bool {
        let anywhere = Point::query(Inst::new(0));
        if !self.taint(editor, cause, anywhere).contains(Taint::POISON) || spreads(editor, cause, effect, MAX_DEPTH) {
            return true;
        }
        if is_fatal_if_poison(editor, cause) {
            return true;
        }
        let Some(inst) = cause.as_inst().filter(|&inst| depth > 0 && !can_create_poison(editor, inst, true)) else {
            return false;
        };
        let keeps_lanes = propagates_poison(editor, inst, 0) && !mixes_lanes(editor, inst)
            || editor.opcode(inst) == Opcode::ExtractValue;
        keeps_lanes
            && editor.arguments(inst).iter().all(|&operand| self.poison_reaches(editor, operand, effect, depth - 1))
    }
}

fn mixes_lanes(editor: &Editor<'_>, inst: Inst) -> bool {
    let lanes = |value: Value| editor.ctx.as_vector(editor.ty(value)).map(|vector| vector.lanes);
    editor.opcode(inst) == Opcode::BitCast && lanes(inst.into()) != lanes(editor.operand(inst, 0))
}

/// Whether `effect` is computed from `cause` by operations that all pass poison on.
fn spreads(editor: &Editor<'_>, cause: Value, effect: Value, depth: u32) -> bool {
    let Some(inst) = effect.as_inst().filter(|&inst| depth > 0 && cause != effect && !mixes_lanes(editor, inst)) else {
        return cause == effect;
    };
    // The two results of an overflow intrinsic are poison together.
    let whole = editor.defined_by(effect, Opcode::ExtractValue).and_then(|_| editor.operand(inst, 0).as_inst());
    if let Some(call) = whole.filter(|&call| editor.intrinsic_of(call).is_some_and(is_arithmetic)) {
        return spreads(editor, cause, call.into(), depth - 1);
    }
    let mut operands = editor.operands(inst).iter().enumerate().take(4);
    operands.any(|(position, &operand)| {
        propagates_poison(editor, inst, position) && spreads(editor, cause, operand, depth - 1)
    })
}

/// Whether the program is sure to go on to undefined behaviour if a scalar is poison.
fn is_fatal_if_poison(editor: &Editor<'_>, value: Value) -> bool {
    let next = |&inst: &Inst| match editor.jump_target(inst) {
        Some(target) => editor.insts(target).next(),
        None => editor.insts_after(inst).next().filter(|_| editor.always_continues(editor.ctx, inst)),
    };
    let first = match value.as_inst() {
        _ if value.is_const() || editor.ty(value).is_vector() || editor.ty(value).is_aggregate() => None,
        Some(inst) => editor.insts_after(inst).next(),
        None => editor.insts(editor.entry()).next(),
    };
    let mut poisoned = SmallVec::<[Value; 8]>::from_slice(&[value]);
    std::iter::successors(first, next).take(MAX_SCAN).take_while(|&inst| value != inst.into()).any(|inst| {
        let operands = if editor.opcode(inst) == Opcode::Phi { &[] } else { editor.operands(inst) };
        let mut taken = (0..operands.len().min(MAX_SCAN)).filter(|&position| poisoned.contains(&operands[position]));
        let divides = |position| editor.opcode(inst).is_int_division() && position == 1;
        if taken.clone().any(|position| needs_plain_value(editor, inst, position) || divides(position)) {
            return true;
        }
        let has_no_good_arm = editor.opcode(inst) == Opcode::Select && taken.clone().count() == 2;
        if has_no_good_arm || taken.any(|position| propagates_poison(editor, inst, position)) {
            poisoned.push(inst.into());
        }
        false
    })
}
