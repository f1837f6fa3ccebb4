//! The operands of the intrinsics that work on whole vectors and on matrices.

use super::intrinsic::{Rule, Site};
use crate::{Intrinsic as I, Predicate, Type};

pub fn rule(site: Site<'_, '_>) -> Rule {
    let Site { ctx, result, .. } = site;
    let lane = |ty| ctx.scalar_type(ty);
    let lanes = |ty| site.shape(ty).map_or(0, |shape| u64::from(shape.0));
    match site.intrinsic {
        I::VECTOR_REDUCE_FADD | I::VECTOR_REDUCE_FMUL => (result.is_float(), "needs floating-point lanes"),
        I::VECTOR_REDUCE_FMAX | I::VECTOR_REDUCE_FMIN | I::VECTOR_REDUCE_FMAXIMUM | I::VECTOR_REDUCE_FMINIMUM => {
            (result.is_float(), "needs floating-point lanes")
        }
        intrinsic if intrinsic.name().starts_with("llvm.vector.reduce.") => (result.is_int(), "needs integer lanes"),
        I::GET_ACTIVE_LANE_MASK => (result.is_vector() && lane(result) == Type::I1, "gives a vector of i1"),
        I::EXPERIMENTAL_GET_VECTOR_LENGTH => {
            (site.is_below(1, 1 << 31) && site.number(1) != Some(0), "needs a positive factor")
        }
        I::STEPVECTOR => (ctx.lane_width(result) >= Some(8), "needs integer lanes of 8 bits or more"),
        I::EXPERIMENTAL_VECTOR_MATCH => {
            let needles = ctx.fixed_lanes(site.ty(1)).is_some() && lane(site.ty(1)) == lane(site.ty(0));
            (needles && lane(site.ty(0)).is_int(), "needs integer lanes, and a fixed vector of the same to look for")
        }
        I::VECTOR_SPLICE_LEFT | I::VECTOR_SPLICE_RIGHT => {
            let limit = lanes(result) * least_vscale(site) + u64::from(site.intrinsic == I::VECTOR_SPLICE_RIGHT);
            (site.number(2).is_none_or(|offset| offset < limit), "needs an offset within the vector")
        }
        I::EXPERIMENTAL_VP_SPLICE => {
            let limit = i128::from(lanes(result) * least_vscale(site));
            let offset = ctx.as_int(site.args[2]).and_then(|offset| offset.to_i128());
            (offset.is_some_and(|offset| (-limit..limit).contains(&offset)), "needs an offset within the vector")
        }
        I::VECTOR_INSERT => subvector_rule(site, result, site.ty(1), 2),
        I::VECTOR_EXTRACT => subvector_rule(site, site.ty(0), result, 1),
        I::VECTOR_PARTIAL_REDUCE_ADD | I::VECTOR_PARTIAL_REDUCE_FADD => {
            (lanes(site.ty(1)).is_multiple_of(lanes(result)), "needs a multiple of the accumulator's lanes")
        }
        I::VP_FCMP => (site.string(2).and_then(Predicate::float_from_keyword).is_some(), "needs a predicate"),
        I::VP_ICMP => (site.string(2).and_then(Predicate::int_from_keyword).is_some(), "needs a predicate"),
        I::MATRIX_MULTIPLY => {
            let [rows, inner, columns] = [2, 3, 4].map(|at| site.number(at).unwrap_or(0));
            let sized = [site.ty(0), site.ty(1), result].map(lanes) == [rows * inner, inner * columns, rows * columns];
            (
                sized && lane(site.ty(0)) == lane(result) && lane(site.ty(1)) == lane(result),
                "needs matrices of the stated shapes",
            )
        }
        I::MATRIX_TRANSPOSE => matrix_rule(site, result, 1, None),
        I::MATRIX_COLUMN_MAJOR_LOAD => matrix_rule(site, result, 3, site.number(1)),
        I::MATRIX_COLUMN_MAJOR_STORE => matrix_rule(site, site.ty(0), 4, site.number(2)),
        _ => cast_rule(site),
    }
}

fn least_vscale(site: Site<'_, '_>) -> u64 {
    let range = site.ctx.fn_attrs(site.checker.function.attrs).vscale_range();
    range.filter(|_| site.ctx.is_scalable(site.result)).map_or(1, |(least, _)| least.into())
}

fn subvector_rule(site: Site<'_, '_>, whole: Type, part: Type, index: usize) -> Rule {
    let fits = || {
        let (whole, part, start) = (site.ctx.as_vector(whole)?, site.ctx.as_vector(part)?, site.number(index)?);
        let inside = match (whole.scalable, part.scalable) {
            (true, false) | (false, true) => true,
            _ => start.checked_add(part.lanes.into())? <= whole.lanes.into(),
        };
        Some(inside && whole.element == part.element && start.is_multiple_of(part.lanes.into()))
    };
    (fits() == Some(true), "needs a part with the same lanes, inside the vector, at a multiple of its length")
}

/// The arguments at `shape` count the rows and the columns.
fn matrix_rule(site: Site<'_, '_>, matrix: Type, shape: usize, stride: Option<u64>) -> Rule {
    let [rows, columns] = [shape, shape + 1].map(|at| site.number(at).unwrap_or(0));
    let lane = site.ctx.scalar_type(matrix);
    let sized =
        site.ctx.fixed_lanes(matrix).map(u64::from) == Some(rows * columns) && stride.is_none_or(|it| it >= rows);
    (sized && (lane.is_int() || lane.is_float()), "needs numbers in the stated shape, and a stride of a column or more")
}

/// The casts with a mask and a length.
fn cast_rule(site: Site<'_, '_>) -> Rule {
    use crate::Opcode::*;
    let opcode = match site.intrinsic {
        I::VP_TRUNC => Trunc,
        I::VP_ZEXT | I::VP_SEXT => ZExt,
        I::VP_FPTRUNC => FPTrunc,
        I::VP_FPEXT => FPExt,
        I::VP_FPTOSI | I::VP_FPTOUI | I::VP_LRINT | I::VP_LLRINT => FPToSI,
        I::VP_SITOFP | I::VP_UITOFP => SIToFP,
        I::VP_PTRTOINT => PtrToInt,
        I::VP_INTTOPTR => IntToPtr,
        _ => return (true, ""),
    };
    (super::operation::is_valid_cast(site.ctx, opcode, site.ty(0), site.result), "cannot convert between these types")
}
