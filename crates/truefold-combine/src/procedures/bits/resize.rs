//! Computing a whole expression in the type that it is cast to, so that the cast goes.

use smallvec::SmallVec;
use truefold_ir::{ConstKind, Flags, Inst, Int, Intrinsic, Opcode, Operation, Type, Value};
use truefold_transform::require;

use super::shift_amount;
use crate::widths::worth_resizing;
use crate::{Combiner, On, Procedure, Rewrite, Stage};

pub(in super::super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // trunc (add (zext i8 %x), (zext i8 %y)) to i8  =>  add i8 %x, %y
        name: "narrow_expression",
        about: "An expression of which only the low bits are kept is computed in a narrower type.",
        llvm: &["canEvaluateTruncated", "EvaluateInDifferentType"],
        on: On::Opcodes(&[Opcode::Trunc]),
        stage: Stage::Normalize,
        run: narrow_expression,
    },
    Procedure {
        // zext (add (trunc i32 %x to i8), 1) to i32  =>  and (add i32 %x, 1), 255
        name: "widen_expression",
        about: "An expression of casts that is then extended is computed in the wider type.",
        llvm: &["canEvaluateZExtd", "canEvaluateSExtd", "EvaluateInDifferentType"],
        on: On::Opcodes(&[Opcode::ZExt, Opcode::SExt]),
        stage: Stage::Normalize,
        run: widen_expression,
    },
];

/// How many operands of one expression are looked at.
const MAX_STEPS: u32 = 128;

/// The operator that a cast is applied to. Pairs of casts have their own rules.
#[inline]
fn expression_under(cx: &Combiner<'_, '_>, cast: Inst) -> Option<Inst> {
    let source = cx.ed.operand(cast, 0).as_inst()?;
    match (cx.ed.opcode(cast), cx.ed.opcode(source)) {
        (Opcode::SExt, Opcode::Trunc) if !cx.ed.flags(source).contains(Flags::NSW) => Some(source),
        (_, Opcode::Trunc | Opcode::ZExt | Opcode::SExt | Opcode::Load | Opcode::ICmp) => None,
        _ => Some(source),
    }
}

fn narrow_expression(cx: &mut Combiner<'_, '_>, trunc: Inst) -> Option<Rewrite> {
    let source = expression_under(cx, trunc)?;
    let (ctx, from, to) = (cx.ctx, cx.ed.ty(source), cx.ed.ty(trunc));
    let narrowed = |cx: &mut Combiner<'_, '_>, to: Type| {
        require(to.is_vector() || worth_resizing(ctx, from, to))?;
        let mut tree = Tree::new(cx, trunc, to)?;
        tree.accept(source.into(), Some(trunc))?;
        tree.is_closed().then(|| tree.rebuild(source.into()))
    };
    if let Some(narrow) = narrowed(cx, to) {
        return Some(narrow.into());
    }
    // The cast stays, but the expression takes half the room or less.
    let twice = to.int_width().map(|width| 2 * width).filter(|&width| Some(width) < from.int_width())?;
    let narrower = narrowed(cx, Type::int(twice))?;
    Some(cx.ed.before(trunc).trunc(narrower, to).into())
}

fn widen_expression(cx: &mut Combiner<'_, '_>, extension: Inst) -> Option<Rewrite> {
    let source = expression_under(cx, extension)?;
    let (ctx, from, to) = (cx.ctx, cx.ed.ty(source), cx.ed.ty(extension));
    let (narrow, wide) = from.int_width().zip(to.int_width()).filter(|_| worth_resizing(ctx, from, to))?;
    require(cx.ed.single_user(extension).is_none_or(|user| cx.ed.opcode(user) != Opcode::Trunc))?;
    let mut tree = Tree::new(cx, extension, to)?;
    let stale = tree.accept(source.into(), Some(extension))?;
    let result = tree.is_closed().then(|| tree.rebuild(source.into()))?;
    let known = cx.facts.known(cx.ed, result, extension);
    if cx.ed.opcode(extension) == Opcode::ZExt {
        if known.is_some_and(|known| known.leading_zeros() >= wide - narrow + stale) {
            return Some(result.into());
        }
        return Some(cx.ed.before(extension).and(result, ctx.int(to, Int::low_bits(wide, narrow - stale))).into());
    }
    if known.is_some_and(|known| known.sign_bits() > wide - narrow) {
        return Some(result.into());
    }
    let (mut builder, spare) = (cx.ed.before(extension), ctx.small_int(to, (wide - narrow).into()));
    let raised = builder.named("sext").shl(result, spare);
    Some(builder.ashr(raised, spare).into())
}

/// An expression that is to be computed in another type, with the same bits as far as both types have them.
struct Tree<'c, 'e, 'a> {
    cx: &'c mut Combiner<'e, 'a>,
    cast: Inst,
    to: Type,
    old_width: u32,
    new_width: u32,
    steps: u32,
    /// The instructions that are to be made anew, operands first, each with its replacement once that exists.
    members: SmallVec<[(Inst, Option<Value>); 8]>,
}

impl<'c, 'e, 'a> Tree<'c, 'e, 'a> {
    fn new(cx: &'c mut Combiner<'e, 'a>, cast: Inst, to: Type) -> Option<Self> {
        let old_width = cx.ctx.lane_width(cx.ed.ty(cx.ed.operand(cast, 0)))?;
        let new_width = cx.ctx.lane_width(to)?;
        Some(Self { cx, cast, to, old_width, new_width, steps: MAX_STEPS, members: SmallVec::new() })
    }

    /// The value of the new type that an instruction is a cast of.
    #[inline(always)]
    fn uncast(&self, inst: Inst) -> Option<Value> {
        let ed = &*self.cx.ed;
        let is_resize = matches!(ed.opcode(inst), Opcode::Trunc | Opcode::ZExt | Opcode::SExt);
        is_resize.then(|| ed.operand(inst, 0)).filter(|&source| ed.ty(source) == self.to)
    }

    /// Takes a value into the tree, if it can be resized. The result is how many of its highest bits are zero, but
    /// would not be in the wider type. Conditions hold as at `at`, unless a phi lies between.
    fn accept(&mut self, value: Value, at: Option<Inst>) -> Option<u32> {
        self.steps = self.steps.checked_sub(1)?;
        let (ctx, goal) = (self.cx.ctx, self.cx.ed.opcode(self.cast));
        let Some(inst) = value.as_inst() else {
            let is_symbolic = |part| matches!(ctx.const_kind(part), ConstKind::Expr(_));
            return (!ctx.any_part(value.as_const()?, is_symbolic)).then_some(0);
        };
        if self.uncast(inst).is_some() || self.members.iter().any(|&(member, _)| member == inst) {
            return Some(0);
        }
        let is_shared = !self.cx.ed.has_one_use(inst);
        if is_shared && (goal == Opcode::ZExt || value == self.cx.ed.operand(self.cast, 0)) {
            return None;
        }
        // Other paths to a shared value may lead through a phi.
        let at = at.filter(|_| !is_shared);
        let stale = match self.cx.ed.opcode(inst) {
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => 0,
            Opcode::Select => self.accept_alike(inst, 1..3, at)?,
            Opcode::Phi => self.accept_alike(inst, (0..self.cx.ed.operands(inst).len()).step_by(2), None)?,
            _ if goal == Opcode::Trunc => self.accept_narrowed(inst, at).map(|()| 0)?,
            _ => self.accept_widened(inst, goal, at)?,
        };
        self.members.push((inst, None));
        Some(stale)
    }

    fn accept_alike(
        &mut self,
        inst: Inst,
        mut positions: impl Iterator<Item = usize>,
        at: Option<Inst>,
    ) -> Option<u32> {
        let mut accept = |position| self.accept(self.cx.ed.operand(inst, position), at);
        let first = accept(positions.next()?)?;
        positions.all(|position| accept(position) == Some(first)).then_some(first)
    }

    fn accept_narrowed(&mut self, inst: Inst, at: Option<Inst>) -> Option<()> {
        let (opcode, width, dropped) = (self.cx.ed.opcode(inst), self.new_width, self.old_width - self.new_width);
        if let Opcode::FPToUI | Opcode::FPToSI = opcode {
            let format = self.cx.ctx.scalar_type(self.cx.ed.ty(self.cx.ed.operand(inst, 0))).float_format()?;
            return require(width as i32 > format.max_exponent() + i32::from(opcode == Opcode::FPToSI));
        }
        require(opcode.is_int_binary() && !matches!(opcode, Opcode::SDiv | Opcode::SRem))?;
        self.accept_alike(inst, 0..2, at)?;
        let (ed, facts) = (&*self.cx.ed, &mut self.cx.facts);
        // A division can trap, so only what holds where it stands may be used.
        let at = at.filter(|_| opcode.is_shift()).unwrap_or(inst);
        let mut known = |position| facts.known(ed, ed.operand(inst, position), at);
        let fits = match opcode {
            Opcode::UDiv | Opcode::URem => known(0)?.leading_zeros().min(known(1)?.leading_zeros()) >= dropped,
            _ if !opcode.is_shift() => true,
            _ => {
                let most = u32::try_from(known(1)?.umax()).ok().filter(|&most| most < width)?;
                let kept = ed
                    .single_user(inst)
                    .filter(|&user| user == self.cast)
                    .and_then(|user| ed.ctx.lane_width(ed.ty(user)));
                match opcode {
                    Opcode::LShr => {
                        kept.is_some_and(|kept| most + kept <= width) || known(0)?.leading_zeros() >= dropped
                    }
                    Opcode::AShr => known(0)?.sign_bits() > dropped,
                    _ => true,
                }
            }
        };
        require(fits)
    }

    fn accept_widened(&mut self, inst: Inst, goal: Opcode, at: Option<Inst>) -> Option<u32> {
        let opcode = self.cx.ed.opcode(inst);
        let &[x, y] = self.cx.ed.operands(inst) else {
            return (goal == Opcode::ZExt && self.cx.ed.intrinsic_of(inst) == Some(Intrinsic::VSCALE)).then_some(0);
        };
        match opcode {
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor => {
                let stale = self.accept(x, at)?;
                require(self.accept(y, at)? == 0)?;
                let mut is_clear =
                    || Some(self.cx.facts.known(self.cx.ed, y, at.unwrap_or(inst))?.leading_zeros() >= stale);
                (stale == 0 || opcode.is_bitwise() && is_clear()?).then_some(if opcode == Opcode::And {
                    0
                } else {
                    stale
                })
            }
            Opcode::Shl | Opcode::LShr if goal == Opcode::ZExt => {
                let by = shift_amount(self.cx.ed, y)?;
                let stale = self.accept(x, at)?;
                Some(if opcode == Opcode::Shl { stale.saturating_sub(by) } else { (stale + by).min(self.old_width) })
            }
            _ => None,
        }
    }

    /// Whether all of the old expression goes with the cast.
    fn is_closed(&self) -> bool {
        let is_inside = |user| user == self.cast || self.members.iter().any(|&(member, _)| member == user);
        self.members.iter().all(|&(member, _)| self.cx.ed.users(member).all(is_inside))
    }

    fn rebuild(&mut self, root: Value) -> Value {
        for index in 0..self.members.len() {
            let old = self.members[index].0;
            let new = self.rebuild_member(old);
            if !new.is_const() && self.cx.ed.name(new).is_none() {
                self.cx.ed.take_name(new, old);
            }
            self.members[index].1 = Some(new);
        }
        self.resized(root)
    }

    fn resized(&mut self, value: Value) -> Value {
        let Some(inst) = value.as_inst() else {
            let signed = self.cx.ed.opcode(self.cast) == Opcode::SExt;
            return self.cx.ed.before(self.cast).resize(value, self.to, signed);
        };
        let rebuilt = || self.members.iter().find(|&&(member, _)| member == inst)?.1;
        self.uncast(inst).or_else(rebuilt).expect("operands come first")
    }

    fn rebuild_member(&mut self, old: Inst) -> Value {
        let (op, to) = (*self.cx.ed.op(old), self.to);
        let mut operands = SmallVec::<[Value; 4]>::from_slice(self.cx.ed.operands(old));
        let (first, step) = match op.opcode {
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => {
                return self.cx.ed.before(old).resize(operands[0], to, op.opcode == Opcode::SExt);
            }
            Opcode::FPToUI | Opcode::FPToSI => {
                return self.cx.ed.before(old).cast(op.opcode, Flags::NONE, operands[0], to);
            }
            Opcode::Call => return self.cx.ed.before(old).intrinsic(Flags::NONE, Intrinsic::VSCALE, &[to], &[]).into(),
            Opcode::Select => (1, 1),
            Opcode::Phi => (0, 2),
            _ => (0, 1),
        };
        operands[first..].iter_mut().step_by(step).for_each(|operand| *operand = self.resized(*operand));
        let flags = op.flags & Flags::EXACT.when(self.new_width < self.old_width && op.opcode.is_shift());
        let new = self.cx.ed.before(old).build(Operation::new(op.opcode, to).with_flags(flags), &operands);
        if let (Opcode::Select, Some(select)) = (op.opcode, new.as_inst()) {
            self.cx.ed.set_attachments(select, self.cx.ed.attachments(old));
        }
        new
    }
}
