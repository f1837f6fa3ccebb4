//! Calls of intrinsics.

use smallvec::SmallVec;

use super::{Consts, Folder};
use crate::eval::{self, Reducer, Scalar};
use crate::{AttrList, Const, Context, Flags, Float, Int, Intrinsic, Operation, Type};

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

impl Folder<'_> {
    fn call_lane(self, id: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
        let ctx = self.ctx;
        let scalars = args.iter().map(|&arg| self.scalar(arg).or_else(|| self.stand_in(id, arg)));
        let outcome = eval::intrinsic(id, Flags::NONE, ty, self.mode, &scalars.collect::<Option<SmallVec<[_; 3]>>>()?);
        let folded = self.outcome(ty, outcome)?;
        if args.iter().any(|&arg| ctx.is_poison(arg)) {
            return Some(ctx.poison(ty));
        }
        let is_onto = matches!(id, Intrinsic::BSWAP | Intrinsic::BITREVERSE) || args.len() > 1 && args[0] == args[1];
        let stays_undef = is_onto && ctx.is_undef(args[0]) && self.ty(args[0]) == ty && ty.is_int();
        Some(if stays_undef { args[0] } else { folded })
    }

    /// A value for an `undef` argument that makes the result as plain as can be.
    fn stand_in(self, id: Intrinsic, arg: Const) -> Option<Scalar> {
        if !self.ctx.is_undef_or_poison(arg) {
            return None;
        }
        if let Some(format) = self.ty(arg).float_format() {
            return Some(if id == Intrinsic::CANONICALIZE { Float::zero(format) } else { Float::nan(format) }.into());
        }
        let choice = match id {
            Intrinsic::UMAX | Intrinsic::UADD_SAT => Int::all_ones,
            Intrinsic::SMAX => Int::signed_max,
            Intrinsic::SMIN => Int::signed_min,
            _ => Int::zero,
        };
        Some(choice(self.ty(arg).int_width()?).into())
    }

    fn pair(self, id: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
        let ctx = self.ctx;
        let second = ctx.scalar_type(ctx.member_type(ty, 1)?);
        let member = |index: usize| {
            self.lanewise(ctx.member_type(ty, index as u64)?, args, |ty, lane| {
                let scalars = lane.iter().map(|&arg| self.scalar(arg).or_else(|| self.stand_in(id, arg)));
                let pair = eval::intrinsic_pair(id, second, self.mode, &scalars.collect::<Option<SmallVec<[_; 2]>>>()?);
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
