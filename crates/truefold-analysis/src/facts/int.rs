//! What each instruction makes of the bits and bounds of its operands.

use truefold_ir::pattern::{any, binary, commuted, int_where, neg, same};
use truefold_ir::{AttrKind, Detail, Editor, Flags, FpClass, Inst, Int, Intrinsic, Opcode, Value};

use super::Facts;
use super::cache::{Aspect, Fact, Point};
use super::float::{bits_of_classes, sign_is_top_bit};
use super::poison::Taint;
use crate::memory::null_is_valid;
use crate::{Classes, Known, NoWrap, Relation, low_mask};

/// Why a transfer function stops early.
enum Stop {
    /// An operand has no value, and so the result has none.
    Empty,
    /// Nothing follows.
    Unknown,
}

type Step<T = Known> = Result<T, Stop>;

impl Facts {
    #[inline]
    fn int(&mut self, editor: &Editor<'_>, value: Value, point: Point) -> Step {
        match self.fact(editor, value, Aspect::Value, point) {
            Fact::Int(known) if known.is_empty() => Err(Stop::Empty),
            Fact::Int(known) => Ok(known),
            _ => Err(Stop::Unknown),
        }
    }

    /// What follows for an operator or a cast that gives integers. These state nothing of themselves.
    #[inline]
    pub(super) fn plain_int_of(&mut self, editor: &Editor<'_>, inst: Inst, point: Point) -> Option<Known> {
        let op = editor.op(inst);
        let width = editor.ctx.lane_width(op.ty).filter(|&width| width <= Known::MAX_WIDTH)?;
        let derived = match op.opcode {
            opcode if opcode.is_int_binary() => self.operator(editor, inst, point),
            opcode if opcode.is_cast() => self.cast(editor, inst, width, point),
            _ => return None,
        };
        Some(
            derived.unwrap_or_else(|stop| if let Stop::Empty = stop { Known::empty(width) } else { Known::any(width) }),
        )
    }

    /// What follows for another integer or a pointer, given what its instruction states.
    #[inline]
    pub(super) fn int_of(&mut self, editor: &Editor<'_>, inst: Inst, stated: &Known, point: Point) -> Known {
        let (opcode, width) = (editor.opcode(inst), stated.width());
        let derived = match opcode {
            _ if opcode.is_cast() => self.cast(editor, inst, width, point),
            Opcode::GetElementPtr => self.address(editor, inst, point),
            Opcode::ExtractValue => self.overflowing(editor, inst, point),
            Opcode::Call | Opcode::Invoke => self.call(editor, inst, width, point).map(|known| known.meet(stated)),
            _ => Err(Stop::Unknown),
        };
        derived.unwrap_or_else(|stop| if let Stop::Empty = stop { Known::empty(width) } else { *stated })
    }

    fn operator(&mut self, editor: &Editor<'_>, inst: Inst, point: Point) -> Step {
        let (op, x, y) = (editor.op(inst), editor.operand(inst, 0), editor.operand(inst, 1));
        let (a, b) = (self.int(editor, x, point)?, self.int(editor, y, point)?);
        let (no_wrap, exact) = (NoWrap::from(op.flags), op.flags.contains(Flags::EXACT));
        let known = match op.opcode {
            Opcode::Add => a.add(&b, no_wrap),
            Opcode::Sub => difference_given(a.sub(&b, no_wrap), no_wrap, self.guards.order(editor, x, y, point)),
            Opcode::Mul if x == y && self.is_one_value(editor, x, point) => a.square(no_wrap),
            Opcode::Mul => a.mul(&b, no_wrap),
            Opcode::UDiv => a.udiv(&b, exact),
            Opcode::SDiv => a.sdiv(&b, exact),
            Opcode::URem => a.urem(&b),
            Opcode::SRem => a.srem(&b),
            Opcode::Shl => a.shl(&b, no_wrap),
            Opcode::LShr => a.lshr(&b, exact),
            Opcode::AShr => a.ashr(&b, exact),
            Opcode::And => a.and(&b),
            Opcode::Or if op.flags.contains(Flags::DISJOINT) => a.or(&b).meet(&a.add(&b, Flags::NO_WRAP.into())),
            Opcode::Or => a.or(&b),
            _ => difference_given(a.xor(&b), NoWrap::NONE, self.guards.order(editor, x, y, point)),
        };
        if !op.opcode.is_bitwise() || y.is_const() {
            return Ok(known);
        }
        let idiom = self.lowest_bit_idiom(editor, op.opcode, (x, &a), y, point);
        Ok(idiom
            .or_else(|| self.lowest_bit_idiom(editor, op.opcode, (y, &b), x, point))
            .map_or(known, |more| known.meet(&more)))
    }

    /// Whether every use of a value sees the same number.
    fn is_one_value(&mut self, editor: &Editor<'_>, value: Value, point: Point) -> bool {
        !self.taint(editor, value, point).contains(Taint::UNDEF)
    }

    /// `x & -x`, `x ^ (x - 1)` and the like, which depend on where the lowest set bit of `x` is.
    fn lowest_bit_idiom(
        &mut self,
        editor: &Editor<'_>,
        opcode: Opcode,
        (x, a): (Value, &Known),
        y: Value,
        point: Point,
    ) -> Option<Known> {
        let negated = editor.matches(y, neg(same(x))).is_some();
        let decremented = editor.matches(y, binary(Opcode::Add, same(x), int_where(Int::is_all_ones))).is_some();
        let odd_apart = editor
            .matches(y, commuted(Opcode::Add, same(x), any))
            .is_some_and(|((), step)| editor.ctx.as_int(step).is_some_and(|step| step.bit(0)));
        if !(negated || odd_apart) || !self.is_one_value(editor, x, point) {
            return None;
        }
        self.cache.watch(y.as_inst()?);
        let (all, up_to_lowest) = (Known::any(a.width()), low_mask(a.max_trailing_zeros() + 1));
        Some(match opcode {
            Opcode::And if negated => all.with_single_bit().with_unsigned(a.umin().min(1), up_to_lowest),
            Opcode::Or if negated && a.is_non_zero() => all.with_sign(true),
            _ if negated => return None,
            Opcode::Xor if decremented => all.with_bits(!up_to_lowest, low_mask(a.trailing_zeros() + 1)),
            Opcode::And => all.with_bits(1, 0),
            _ => all.with_bits(0, 1),
        })
    }

    fn cast(&mut self, editor: &Editor<'_>, inst: Inst, width: u32, point: Point) -> Step {
        let (op, from) = (editor.op(inst), editor.operand(inst, 0));
        if let Some(format) = editor.ctx.scalar_type(editor.ty(from)).float_format() {
            let (classes, any) = (self.classes(editor, from, point), Known::any(width));
            return match op.opcode {
                _ if classes == Classes::EMPTY && op.opcode != Opcode::BitCast => Err(Stop::Empty),
                Opcode::BitCast if sign_is_top_bit(format, width) => Ok(bits_of_classes(classes, format)),
                Opcode::BitCast => Err(Stop::Unknown),
                _ => {
                    let digits = format.max_exponent() as u32 + 1;
                    let most = low_mask(digits) & !low_mask(digits.saturating_sub(format.precision()));
                    Ok(match op.opcode {
                        _ if digits >= Known::MAX_WIDTH && op.opcode == Opcode::FPToUI => any,
                        Opcode::FPToUI => any.with_unsigned(0, most),
                        _ => {
                            let most = if digits < Known::MAX_WIDTH { most as i128 } else { i128::MAX };
                            let least = if digits < Known::MAX_WIDTH { -most } else { i128::MIN };
                            any.with_signed(if classes.never(FpClass::NEG_NORMAL) { 0 } else { least }, most)
                        }
                    })
                }
            };
        }
        let source = self.int(editor, from, point)?;
        Ok(match op.opcode {
            Opcode::Trunc => source.trunc(width, op.flags.into()),
            Opcode::ZExt if op.flags.contains(Flags::NNEG) => {
                Some(source.with_sign(false)).filter(|known| !known.is_empty()).ok_or(Stop::Empty)?.zext(width)
            }
            Opcode::SExt => source.sext(width),
            Opcode::ZExt | Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::IntToPtr => source.zext(width),
            Opcode::BitCast if source.width() == width => source,
            Opcode::BitCast if width.is_multiple_of(source.width()) => {
                let repeated =
                    |bits: u128| (0..width / source.width()).fold(0, |all, lane| all | bits << (lane * source.width()));
                Known::from_bits(width, repeated(source.zeros()), repeated(source.ones()))
                    .with_unsigned(source.umin(), u128::MAX)
            }
            Opcode::BitCast if source.width() % width == 0 => {
                let shared =
                    |bits: u128| (0..source.width() / width).fold(bits, |all, part| all & bits >> (part * width));
                Known::from_bits(width, shared(source.zeros()), shared(source.ones()))
            }
            _ => return Err(Stop::Unknown),
        })
    }

    /// The low bits of a `getelementptr`, and whether it is null.
    fn address(&mut self, editor: &Editor<'_>, inst: Inst, point: Point) -> Step {
        let (ctx, op, operands) = (editor.ctx, editor.op(inst), editor.operands(inst));
        let Detail::Gep(source) = op.detail else { return Err(Stop::Unknown) };
        let base = self.int(editor, operands[0], point)?;
        let mut zeros = ctx.index_width(op.ty).min(64);
        let offset = ctx.gep_offset(source, &operands[1..], |index, stride| {
            let index_zeros = match ((base.zeros() | base.ones()) & 1 != 0).then(|| self.int(editor, index, point)) {
                Some(Ok(index)) => index.trailing_zeros(),
                Some(Err(Stop::Empty)) => 64,
                _ => 0,
            };
            zeros = zeros.min(stride.trailing_zeros() + index_zeros);
            Some(())
        });
        let low = offset.map_or(0, |_| low_mask(zeros));
        let known = base.bits_after_adding(offset.unwrap_or(0) as u128, low);
        let stays_off_null = op.flags.contains(Flags::NUW)
            || op.flags.contains(Flags::INBOUNDS) && !null_is_valid(editor, ctx.scalar_type(op.ty));
        let moves = offset.is_some_and(|offset| offset as u128 & low != 0);
        Ok(if stays_off_null && (base.is_non_zero() || moves) { known.non_zero() } else { known })
    }

    /// The wrapped result of an `llvm.*.with.overflow`.
    fn overflowing(&mut self, editor: &Editor<'_>, inst: Inst, point: Point) -> Step {
        let is_first = matches!(editor.op(inst).detail, Detail::Indices(path) if editor.ctx.indices(path) == [0]);
        let call = editor.operand(inst, 0).as_inst().filter(|_| is_first).ok_or(Stop::Unknown)?;
        let operator = match editor.intrinsic_of(call) {
            Some(Intrinsic::UADD_WITH_OVERFLOW | Intrinsic::SADD_WITH_OVERFLOW) => Known::add,
            Some(Intrinsic::USUB_WITH_OVERFLOW | Intrinsic::SSUB_WITH_OVERFLOW) => Known::sub,
            Some(Intrinsic::UMUL_WITH_OVERFLOW | Intrinsic::SMUL_WITH_OVERFLOW) => Known::mul,
            _ => return Err(Stop::Unknown),
        };
        self.cache.watch(call);
        let args = editor.arguments(call);
        Ok(operator(&self.int(editor, args[0], point)?, &self.int(editor, args[1], point)?, NoWrap::NONE))
    }

    fn call(&mut self, editor: &Editor<'_>, inst: Inst, width: u32, point: Point) -> Step {
        let (ctx, args) = (editor.ctx, editor.arguments(inst));
        let Some(id) = editor.intrinsic_of(inst) else {
            let may_return =
                editor.call_attrs(ctx, inst).iter().any(|&list| ctx.attr_kinds(list).contains(AttrKind::Returned));
            let returned =
                (0..args.len()).find(|&at| may_return && editor.param_has(ctx, inst, at, AttrKind::Returned));
            let returned = returned.map(|at| args[at]).filter(|&arg| editor.ty(arg) == editor.ty(inst));
            return self.int(editor, returned.ok_or(Stop::Unknown)?, point);
        };
        let mut arg = |position: usize| self.int(editor, args[position], point);
        let is_strict = || ctx.as_int(args[1]).is_some_and(Int::is_one);
        Ok(match id {
            Intrinsic::ABS => arg(0)?.abs(is_strict()),
            Intrinsic::CTLZ => arg(0)?.count_leading_zeros(is_strict()),
            Intrinsic::CTTZ => arg(0)?.count_trailing_zeros(is_strict()),
            Intrinsic::CTPOP => arg(0)?.count_ones(),
            Intrinsic::BSWAP => arg(0)?.swap_bytes(),
            Intrinsic::BITREVERSE => arg(0)?.reverse_bits(),
            Intrinsic::UMIN => arg(0)?.extreme(&arg(1)?, Relation::ULE),
            Intrinsic::UMAX => arg(0)?.extreme(&arg(1)?, Relation::UGE),
            Intrinsic::SMIN => arg(0)?.extreme(&arg(1)?, Relation::SLE),
            Intrinsic::SMAX => arg(0)?.extreme(&arg(1)?, Relation::SGE),
            Intrinsic::UADD_SAT | Intrinsic::SADD_SAT => arg(0)?.add_sat(&arg(1)?, id == Intrinsic::SADD_SAT),
            Intrinsic::USUB_SAT | Intrinsic::SSUB_SAT => arg(0)?.sub_sat(&arg(1)?, id == Intrinsic::SSUB_SAT),
            Intrinsic::USHL_SAT => Known::from_unsigned(width, arg(0)?.umin(), u128::MAX),
            Intrinsic::SSHL_SAT if arg(0)?.is_non_zero() => Known::any(width).non_zero(),
            Intrinsic::UCMP | Intrinsic::SCMP => Known::any(width).with_signed(-1, 1),
            Intrinsic::PTRMASK => {
                let (pointer, mask) = (arg(0)?, arg(1)?);
                pointer.and(&mask.not().zext(width).not())
            }
            Intrinsic::FSHL | Intrinsic::FSHR => {
                let (high, low, amount) =
                    (arg(0)?, arg(1)?, arg(2)?.constant().map(|by| (by % u128::from(width)) as u32));
                let shifted = |by| high.funnel_left(&low, if id == Intrinsic::FSHL { by } else { width - by });
                let known = amount.map_or(Known::any(width), shifted);
                let rotates = args[0] == args[1] && self.is_one_value(editor, args[0], point);
                if rotates { known.meet(&high.permuted()) } else { known }
            }
            Intrinsic::VECTOR_REDUCE_AND | Intrinsic::VECTOR_REDUCE_OR => {
                let lanes = arg(0)?;
                let least = if id == Intrinsic::VECTOR_REDUCE_OR { lanes.umin() } else { 0 };
                Known::from_bits(width, lanes.zeros(), lanes.ones()).with_unsigned(least, u128::MAX)
            }
            Intrinsic::VECTOR_REDUCE_XOR => {
                let (lanes, vector) = (arg(0)?, ctx.as_vector(editor.ty(args[0])).ok_or(Stop::Unknown)?);
                let (pairs, odd) =
                    (vector.lanes % 2 == 0, ctx.fixed_lanes(editor.ty(args[0])).is_some_and(|n| n % 2 == 1));
                let ones_if = |condition: bool| if condition { lanes.ones() } else { 0 };
                Known::from_bits(width, lanes.zeros() | ones_if(pairs), ones_if(odd))
            }
            Intrinsic::VECTOR_REDUCE_UMIN
            | Intrinsic::VECTOR_REDUCE_UMAX
            | Intrinsic::VECTOR_REDUCE_SMIN
            | Intrinsic::VECTOR_REDUCE_SMAX
            | Intrinsic::VECTOR_REVERSE => arg(0)?,
            Intrinsic::VSCALE => {
                let (least, most) = ctx.fn_attrs(editor.function_attrs()).vscale_range().unwrap_or((0, None));
                let known = Known::from_unsigned(width, least.max(1).into(), most.map_or(u128::MAX, u128::from));
                if least > 0 { known.with_single_bit() } else { known }
            }
            _ => return Err(Stop::Unknown),
        })
    }
}

/// What is known of a difference, or of an `xor`, whose operands stand in a relation.
#[inline]
fn difference_given(difference: Known, no_wrap: NoWrap, relation: Relation) -> Known {
    if relation.is_all() || difference.is_empty() {
        return difference;
    }
    let signed =
        [Relation::SLT, Relation::SGT].into_iter().filter(|&order| no_wrap.signed && !relation.intersects(order));
    let to_zero = signed.fold(Relation::all(), |all, order| all - order);
    let to_zero = match relation.decides(Relation::EQ) {
        Some(true) => Relation::EQ,
        Some(false) => to_zero - Relation::EQ,
        None => to_zero,
    };
    difference.constrained(to_zero, &Known::exactly(difference.width(), 0))
}
