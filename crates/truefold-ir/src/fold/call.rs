//! Calls of intrinsics.

use smallvec::SmallVec;

use super::{Consts, Folder};
use crate::eval::{self, Reducer, Scalar};
use crate::{AttrList, Const, Context, Flags, Float, Int, Intrinsic, Operation, Type, require};

/// The value, of type `ty`, of a call to an intrinsic in a function with these attributes.
pub fn call(ctx: &Context, function: AttrList, id: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
    let folder = Folder::in_function(ctx, function, args);
    if let Some(reducer) = eval::reducer(id) {
        return folder.reduce(reducer, ty, args);
    }
    if ty.is_struct() {
        return folder.pair(id, ty, args);
    }
    folder.moved_lanes(id, ty, args).or_else(|| folder.lanewise(ty, args, |ty, lane| folder.call_lane(id, ty, lane)))
}

fn picks_a_float(id: Intrinsic) -> bool {
    use Intrinsic as I;
    matches!(id, I::MINNUM | I::MAXNUM | I::MINIMUM | I::MAXIMUM | I::MINIMUMNUM | I::MAXIMUMNUM)
}

impl Folder<'_> {
    fn call_lane(self, id: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
        let ctx = self.ctx;
        let folded = self.outcome(ty, eval::intrinsic(id, Flags::NONE, ty, self.mode, &self.scalars(id, args)?))?;
        if args.iter().any(|&arg| ctx.is_poison(arg)) {
            return Some(ctx.poison(ty));
        }
        let is_twice = args.len() > 1 && args[0] == args[1] && (ty.is_int() || picks_a_float(id));
        let is_onto = matches!(id, Intrinsic::BSWAP | Intrinsic::BITREVERSE) || is_twice;
        Some(if is_onto && ctx.is_undef(args[0]) && self.ty(args[0]) == ty { args[0] } else { folded })
    }

    fn scalars(self, id: Intrinsic, args: &[Const]) -> Option<SmallVec<[Scalar; 3]>> {
        (0..args.len()).map(|at| self.scalar(args[at]).or_else(|| self.stand_in(id, args, at))).collect()
    }

    /// A value for an `undef` argument that makes the result as plain as can be.
    fn stand_in(self, id: Intrinsic, args: &[Const], at: usize) -> Option<Scalar> {
        use Intrinsic as I;
        require(self.ctx.is_undef_or_poison(args[at]))?;
        let (ty, other) = (self.ty(args[at]), args.get(usize::from(at == 0)).and_then(|&other| self.scalar(other)));
        if let Some(format) = ty.float_format() {
            let plain = if id == I::CANONICALIZE { Float::zero(format) } else { Float::nan(format) };
            let repeats = |other: &Scalar| matches!(other, Scalar::Float(x) if x.format() == format);
            return other
                .filter(|it| repeats(it) && (picks_a_float(id) || id.is_target_specific()))
                .or(Some(plain.into()));
        }
        let width = ty.int_width()?;
        Some(Scalar::Int(match (id, other.map(|other| other.bits())) {
            (I::SADD_SAT | I::UADD_WITH_OVERFLOW | I::SADD_WITH_OVERFLOW, Some(other)) => !other,
            (I::USUB_SAT | I::SSUB_SAT | I::USUB_WITH_OVERFLOW | I::SSUB_WITH_OVERFLOW, Some(other)) => other,
            (I::UCMP | I::SCMP, Some(other)) => other,
            (I::CTLZ | I::CTTZ, Some(is_strict)) if is_strict.is_zero() => Int::all_ones(width),
            (I::ABS, Some(is_strict)) if is_strict.is_one() => Int::signed_min(width),
            (I::UMAX | I::UADD_SAT, _) => Int::all_ones(width),
            (I::SMAX, _) => Int::signed_max(width),
            (I::SMIN, _) => Int::signed_min(width),
            _ => Int::zero(width),
        }))
    }

    fn pair(self, id: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
        let ctx = self.ctx;
        let second = ctx.scalar_type(ctx.member_type(ty, 1)?);
        let member = |index: usize| {
            self.lanewise(ctx.member_type(ty, index as u64)?, args, |ty, lane| {
                let pair = eval::intrinsic_pair(id, second, self.mode, &self.scalars(id, lane)?);
                let folded = self.outcome(ty, pair.map(|pair| pair[index].clone()))?;
                Some(if lane.iter().any(|&arg| ctx.is_poison(arg)) { ctx.poison(ty) } else { folded })
            })
        };
        Some(ctx.aggregate(ty, &[member(0)?, member(1)?]))
    }

    fn lanes(self, vector: Const) -> Option<Consts> {
        (0..self.ctx.fixed_lanes(self.ty(vector))?).map(|lane| self.ctx.member(vector, lane.into())).collect()
    }

    fn reduce(self, reducer: Reducer, ty: Type, args: &[Const]) -> Option<Const> {
        let (&vector, start) = args.split_last()?;
        let uniform = self.ctx.is_poison(vector) || self.ctx.is_zero(vector) && ty.is_int();
        let lanes = if uniform { Consts::from_slice(&[self.ctx.member(vector, 0)?]) } else { self.lanes(vector)? };
        let mut values = start.iter().copied().chain(lanes);
        values.next().and_then(|first| {
            values.try_fold(first, |all, lane| match reducer {
                Reducer::Operator(opcode) => self.binary(&Operation::new(opcode, ty), all, lane),
                Reducer::Intrinsic(id) => self.call_lane(id, ty, &[all, lane]),
            })
        })
    }

    /// The intrinsics whose result's lanes are not each computed from the same lane of the arguments.
    fn moved_lanes(self, id: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
        let ctx = self.ctx;
        let number = |index: Const| Some(ctx.as_int(index)?.clamped(u32::MAX) as usize);
        let count = ctx.fixed_lanes(ty)? as usize;
        let lanes: Consts = match (id, args) {
            (Intrinsic::VECTOR_REVERSE, &[vector]) => self.lanes(vector)?.into_iter().rev().collect(),
            (Intrinsic::VECTOR_EXTRACT, &[vector, at]) => self.lanes(vector)?.get(number(at)?..)?.get(..count)?.into(),
            (Intrinsic::VECTOR_INSERT, &[vector, part, at]) => {
                let (mut lanes, part) = (self.lanes(vector)?, self.lanes(part)?);
                lanes.get_mut(number(at)?..)?.get_mut(..part.len())?.copy_from_slice(&part);
                lanes
            }
            (Intrinsic::VECTOR_INTERLEAVE2, &[even, odd]) => {
                self.lanes(even)?.into_iter().zip(self.lanes(odd)?).flat_map(<[Const; 2]>::from).collect()
            }
            (Intrinsic::GET_ACTIVE_LANE_MASK, &[base, limit]) => {
                let (room, past) = ctx.as_int(limit)?.usub_overflow(ctx.as_int(base)?);
                (0..count as u32).map(|lane| ctx.bool(!past && lane < room.clamped(u32::MAX))).collect()
            }
            _ => return None,
        };
        Some(ctx.aggregate(ty, &lanes))
    }
}
