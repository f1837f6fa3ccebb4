//! From instructions to sums.

use smallvec::SmallVec;
use truefold_ir::{Detail, Editor, Flags, Inst, Int, Intrinsic, MdKind, Opcode, Type, Value, ValueKind};

use super::prover::limits_of;
use super::{Assumption, Atom, Induction, Linear, View};

/// How many instructions deep a sum looks.
const MAX_DEPTH: u32 = 12;

/// What one iteration of a loop adds to a phi.
#[derive(Clone, Copy, Debug)]
pub struct Increment {
    /// The constant that is added.
    pub step: i128,
    /// Whether the phi becomes poison rather than wrap as a signed integer.
    pub is_signed: bool,
    /// The same as an unsigned integer, or as an address.
    pub is_unsigned: bool,
}

impl Increment {
    /// How `next` is computed from `phi`, if that is by adding constants.
    pub fn of(editor: &Editor<'_>, phi: Inst, mut next: Value) -> Option<Self> {
        let ctx = editor.ctx;
        width_of(editor, editor.ty(phi))?;
        let mut total = Self { step: 0, is_signed: true, is_unsigned: true };
        for _ in 0..MAX_DEPTH {
            let inst = next.as_inst()?;
            if inst == phi {
                return (total.step != 0).then_some(total);
            }
            let (op, operands) = (editor.op(inst), editor.operands(inst));
            let (step, flags) = match (op.opcode, op.detail) {
                (Opcode::Add | Opcode::Or | Opcode::Sub, _) => {
                    let amount = ctx.as_int(operands[1])?.to_i128()?;
                    let flags = wrap_flags(editor, inst)? - Flags::NUW.when(amount < 0);
                    (if op.opcode == Opcode::Sub { -amount } else { amount }, flags)
                }
                (_, Detail::Gep(source)) => {
                    let offset = ctx.constant_gep_offset(op.ty, source, &operands[1..])?;
                    let stays = op.flags.contains(Flags::NUSW) || op.flags.contains(Flags::NUW) && offset >= 0;
                    (offset.into(), Flags::NUW.when(stays))
                }
                _ => return None,
            };
            total.step += step;
            total.is_signed &= flags.contains(Flags::NSW);
            total.is_unsigned &= flags.contains(Flags::NUW);
            next = operands[0];
        }
        None
    }
}

/// The ways in which an operator does not wrap. An `or` counts only where it adds.
fn wrap_flags(editor: &Editor<'_>, inst: Inst) -> Option<Flags> {
    match editor.opcode(inst) {
        Opcode::Or => editor.flags(inst).contains(Flags::DISJOINT).then_some(Flags::NO_WRAP),
        _ => Some(editor.flags(inst)),
    }
}

/// The bits of an integer, or of a pointer that is nothing but an address.
pub(super) fn width_of(editor: &Editor<'_>, ty: Type) -> Option<u32> {
    let ctx = editor.ctx;
    let is_plain = |&space: &u32| !ctx.layout().is_non_integral(space) && ctx.index_width(ty) == ctx.pointer_width(ty);
    let width = ty.int_width().or_else(|| ty.address_space().filter(is_plain).map(|_| ctx.index_width(ty)));
    width.filter(|width| (2..=64).contains(width))
}

fn number(int: &Int, view: View) -> Option<i128> {
    if view == View::Unsigned { int.to_u64().map(i128::from) } else { int.to_i128() }
}

impl Induction {
    /// A value as a sum of the iteration's number and of values from before the loop.
    pub fn sum(&mut self, editor: &Editor<'_>, value: Value, view: View) -> Option<Linear> {
        let (ctx, width) = (editor.ctx, width_of(editor, editor.ty(value))?);
        if value.is_const() {
            return match ctx.as_int(value) {
                Some(int) => number(int, view).map(Linear::from),
                None if ctx.is_undef_or_poison(value) => None,
                None => Some(self.atom(editor, value, width, view)),
            };
        }
        let is_invariant = self.is_invariant(editor, value);
        let key = (value, view, self.is_at_start && !is_invariant);
        if let Some(known) = self.sums.get(&key) {
            return known.clone();
        }
        let inst = value.as_inst().filter(|_| self.depth < MAX_DEPTH);
        self.depth += 1;
        let sum = inst.and_then(|inst| match view {
            View::Wrapping => Some(self.expand(editor, inst, width, view)?.wrapped(width)),
            // The two exact views agree on what is not negative.
            _ => self.expand(editor, inst, width, view).or_else(|| {
                let other = self.expand(editor, inst, width, View::exact(view == View::Unsigned))?;
                let is_same = match view {
                    View::Unsigned => self.prover.is_non_negative(&other),
                    _ => self.prover.is_ordered(&other, &limits_of(width, true).1.into()),
                };
                is_same.then_some(other)
            }),
        });
        let sum = sum.or_else(|| is_invariant.then(|| self.atom(editor, value, width, view)));
        self.depth -= 1;
        self.sums.insert(key, sum.clone());
        sum
    }

    /// A value in the first iteration. This may be known exactly where the later ones wrap.
    pub fn first(&mut self, editor: &Editor<'_>, value: Value, view: View) -> Option<Linear> {
        self.is_at_start = true;
        let sum = self.sum(editor, value, view);
        self.is_at_start = false;
        sum
    }

    fn expand(&mut self, editor: &Editor<'_>, inst: Inst, width: u32, view: View) -> Option<Linear> {
        use Opcode::*;
        let (ctx, opcode, operands) = (editor.ctx, editor.opcode(inst), editor.operands(inst));
        let needed = match view {
            View::Wrapping => Flags::NONE,
            View::Signed => Flags::NSW,
            View::Unsigned => Flags::NUW,
        };
        let mut is_promised = wrap_flags(editor, inst)?.contains(needed);
        let sum = match opcode {
            Add | Or | Sub | Mul => {
                let right = match ctx.as_int(operands[1]) {
                    // Without a flag, `add x, -1` is far more likely to subtract one than to add a huge number.
                    Some(int) => number(int, if is_promised { view } else { View::Signed })?.into(),
                    None => self.sum(editor, operands[1], view)?,
                };
                match opcode {
                    Mul => right.as_constant().and_then(|factor| self.sum(editor, operands[0], view)?.times(factor))?,
                    _ => self.sum(editor, operands[0], view)?.plus_times(if opcode == Sub { -1 } else { 1 }, &right)?,
                }
            }
            Shl => {
                let amount = ctx.as_int(operands[1])?.to_u64().filter(|&amount| amount < width.into())?;
                self.sum(editor, operands[0], view)?.times(1 << amount)?
            }
            Xor => {
                let ones = ctx.as_int(operands[1]).filter(|int| int.is_all_ones())?;
                return Linear::from(number(ones, view)?).minus(&self.sum(editor, operands[0], view)?);
            }
            And => {
                let bits = ctx.as_int(operands[1]).filter(|int| int.is_mask() && !int.is_negative())?.active_bits();
                return self.sum(editor, operands[0], View::Unsigned).filter(|sum| self.fits(sum, bits, false));
            }
            ZExt => {
                let signed =
                    editor.flags(inst).contains(Flags::NNEG).then(|| self.sum(editor, operands[0], View::Signed));
                return signed.flatten().or_else(|| self.sum(editor, operands[0], View::Unsigned));
            }
            SExt if view != View::Unsigned => return self.sum(editor, operands[0], View::Signed),
            Trunc => self.sum(editor, operands[0], view)?,
            PtrToInt if width_of(editor, editor.ty(operands[0])) == Some(width) => {
                return self.sum(editor, operands[0], view);
            }
            GetElementPtr if view != View::Signed => return self.expand_address(editor, inst, width, view),
            Phi if editor.parent(inst) == Some(self.forest.header(self.this)) => {
                let (start, next) = self.arms(editor, inst)?;
                let Some(increment) = Increment::of(editor, inst, next) else {
                    return self.expand_follower(editor, inst, width, view);
                };
                let start = self.sum(editor, start, view)?;
                if self.is_at_start {
                    return Some(start);
                }
                is_promised = match view {
                    View::Wrapping => true,
                    View::Signed => increment.is_signed,
                    View::Unsigned => increment.is_unsigned,
                };
                start.plus_times(increment.step, &Atom::Iteration.into())?
            }
            _ => return None,
        };
        let signed = view == View::Signed;
        (is_promised || self.fits(&sum, width, signed) || self.assume_fit(&sum, width, signed)).then_some(sum)
    }

    /// A phi that is one iteration behind another sum, as rotation leaves for what the old header computed.
    fn expand_follower(&mut self, editor: &Editor<'_>, phi: Inst, width: u32, view: View) -> Option<Linear> {
        let (start, next) = self.arms(editor, phi).filter(|_| editor.ty(phi).is_int())?;
        if self.is_at_start {
            return self.sum(editor, start, view);
        }
        // If the next value depends on the phi, the search ends here.
        self.sums.insert((phi.into(), view, false), None);
        let next = self.sum(editor, next, view).filter(|next| next.step() != 0)?;
        let sum = next.clone().plus(-next.step())?;
        let gap = sum.start().minus(&self.sum(editor, start, view)?)?;
        (if view == View::Wrapping { gap.wrapped(width) } else { gap }.as_constant() == Some(0)).then_some(sum)
    }

    fn assume_fit(&mut self, sum: &Linear, width: u32, signed: bool) -> bool {
        let is_small = |&(atom, factor): &(Atom, i128)| {
            factor.abs() <= 1 << 24 && !matches!(atom, Atom::Invariant { width: 33.., .. })
        };
        let can_test = width <= 32 && sum.step() != 0 && sum.terms.iter().all(is_small) && sum.constant.abs() < 1 << 56;
        let (least, greatest) = limits_of(width, signed);
        let list = self.assumptions.as_mut().filter(|_| can_test);
        list.map(|list| list.push(Assumption { sum: sum.clone(), least, greatest })).is_some()
    }

    fn expand_address(&mut self, editor: &Editor<'_>, gep: Inst, width: u32, view: View) -> Option<Linear> {
        let (op, operands) = (editor.op(gep), editor.operands(gep));
        let Detail::Gep(source) = op.detail else { return None };
        let mut indices = SmallVec::<[(Value, u64); 2]>::new();
        let note = |index, stride| {
            indices.push((index, stride));
            Some(())
        };
        let offset = editor.ctx.gep_offset(source, &operands[1..], note)?;
        let mut sum = self.sum(editor, operands[0], view)?.plus(offset.into())?;
        let is_unsigned = op.flags.contains(Flags::NUW) && offset >= 0;
        if view == View::Unsigned && !is_unsigned && !op.flags.contains(Flags::NUSW) {
            return None;
        }
        for (index, stride) in indices {
            let index_view = match width_of(editor, editor.ty(index))? {
                own if own >= width && view == View::Wrapping => view,
                own if own > width => return None,
                own if own == width && is_unsigned => View::Unsigned,
                _ if view == View::Unsigned && !op.flags.contains(Flags::NUSW) => return None,
                _ => View::Signed,
            };
            sum = sum.plus_times(stride.into(), &self.sum(editor, index, index_view)?)?;
        }
        Some(sum)
    }

    /// An invariant as it is. One that is not negative always counts as signed, so that its two views cancel.
    fn atom(&mut self, editor: &Editor<'_>, value: Value, width: u32, view: View) -> Linear {
        if view != View::Wrapping && !self.invariants.contains_key(&value) {
            self.describe(editor, value, width, false);
        }
        let signed = view != View::Unsigned || self.invariants[&value];
        Atom::Invariant { value, width: width as u8, signed }.into()
    }

    /// Tells the prover what the definition of an invariant says.
    pub(super) fn describe(&mut self, editor: &Editor<'_>, value: Value, width: u32, is_non_negative: bool) {
        let (least, greatest) = stated_bounds(editor, value).unwrap_or(limits_of(width, false));
        let rising = editor.defined_by(value, Opcode::Phi).and_then(|phi| rising_from(editor, phi));
        let rises_from_zero = rising.is_some_and(|(start, increment)| {
            increment.is_signed && editor.ctx.as_int(start).is_some_and(|start| !start.is_negative())
        });
        let is_non_negative = is_non_negative || rises_from_zero || greatest <= limits_of(width, true).1;
        self.invariants.insert(value, is_non_negative);
        let [unsigned, signed] =
            [is_non_negative, true].map(|signed| Atom::Invariant { value, width: width as u8, signed });
        self.prover.narrow(unsigned, least, greatest);
        let Some(inst) = value.as_inst().filter(|_| self.depth < MAX_DEPTH) else { return };
        self.bound_outer_counter(editor, inst, [unsigned, signed]);
        // `scale * atom + slack <= operand`, or with a negative scale `operand + slack <= -scale * atom`.
        let mut relate = |view: View, scale: i128, slack: i128, operand: Value| {
            let atom = if view == View::Signed { signed } else { unsigned };
            let sum = self.sum(editor, operand, view)?.times(scale.signum())?;
            self.prover.facts.push((Some(atom), sum.plus(-slack)?.plus_times(-scale, &atom.into())?));
            Some(())
        };
        let operands = editor.arguments(inst);
        let amount = operands.get(1).and_then(|&second| editor.ctx.as_int(second)?.to_u64());
        let mut relate_both =
            |view, scale| relate(view, scale, 0, operands[0]).and(relate(view, scale, 0, operands[1]));
        match (editor.opcode(inst), editor.intrinsic_of(inst), amount, rising) {
            (Opcode::And, ..) | (_, Some(Intrinsic::UMIN), ..) => relate_both(View::Unsigned, 1),
            (_, Some(Intrinsic::UMAX), ..) => relate_both(View::Unsigned, -1),
            (_, Some(Intrinsic::SMIN), ..) => relate_both(View::Signed, 1),
            (_, Some(Intrinsic::SMAX), ..) => relate_both(View::Signed, -1),
            (_, Some(Intrinsic::USUB_SAT), ..) => relate(View::Unsigned, 1, 0, operands[0]),
            (opcode @ Opcode::LShr, _, Some(amount @ ..64), _) | (opcode @ Opcode::UDiv, _, Some(amount @ 1..), _) => {
                let divisor = if opcode == Opcode::LShr { 1 << amount } else { i128::from(amount) };
                relate(View::Unsigned, divisor, 0, operands[0]).and(relate(
                    View::Unsigned,
                    -divisor,
                    1 - divisor,
                    operands[0],
                ))
            }
            (Opcode::URem, ..) => relate(View::Unsigned, 1, 1, operands[1]),
            (.., Some((start, increment))) => relate(View::exact(increment.is_signed), -1, 0, start),
            _ => None,
        };
    }
}

/// The first value of another loop's phi, if it only goes up from there.
fn rising_from(editor: &Editor<'_>, phi: Inst) -> Option<(Value, Increment)> {
    let &[first, _, second, _] = editor.operands(phi) else { return None };
    let rises = |increment: &Increment| increment.step > 0 && (increment.is_signed || increment.is_unsigned);
    [(first, second), (second, first)]
        .into_iter()
        .find_map(|(start, next)| Some((start, Increment::of(editor, phi, next).filter(rises)?)))
}

/// The least and the greatest unsigned value that a definition allows.
fn stated_bounds(editor: &Editor<'_>, value: Value) -> Option<(i128, i128)> {
    let ctx = editor.ctx;
    let unsigned = |int: &Int| number(int, View::Unsigned);
    let between = |(start, end): (&Int, &Int)| Some((unsigned(start)?, unsigned(end)? - 1)).filter(|(a, b)| a <= b);
    let inst = match value.kind() {
        ValueKind::Arg(position) => return between(ctx.param_attrs(editor.function_attrs(), position).range()?),
        _ => value.as_inst()?,
    };
    let greatest = limits_of(editor.ty(value).int_width()?, false).1;
    let second = || unsigned(ctx.as_int(*editor.arguments(inst).get(1)?)?);
    match (editor.opcode(inst), editor.intrinsic_of(inst)) {
        (Opcode::And | Opcode::URem, _) | (_, Some(Intrinsic::UMIN)) => Some((0, second()?)),
        (Opcode::LShr, _) => Some((0, greatest >> second()?.min(64))),
        (Opcode::UDiv, _) => Some((0, greatest.checked_div(second()?)?)),
        (Opcode::ZExt, _) => Some((0, 1)).filter(|_| editor.ty(editor.operand(inst, 0)) == Type::I1),
        (Opcode::Load, _) => {
            let node = ctx.node(ctx.attachment(editor.attachments(inst), MdKind::RANGE)?)?;
            let bound = |index| ctx.as_int(ctx.md_as_constant(node.item(index)?)?);
            between((bound(0)?, bound(1)?)).filter(|_| node.items().len() == 2)
        }
        _ => None,
    }
}
