//! The module's block of constants.

use truefold_ir::{Const, ConstKind, Type};

use super::formats;
use super::plan::Plan;
use crate::error::{Result, error};
use crate::record::codes::constant::*;
use crate::record::constant::{self, Composite};
use crate::record::{Port, Writer};
use crate::stream::Encoder;

/// Writes the constants in the order of their numbers.
pub fn block(plan: &Plan, out: &mut Encoder) -> Result {
    let (ctx, mut current) = (plan.ctx, Type::I32);
    out.block(&formats::CONSTANTS, |out| {
        for &constant in &plan.constants {
            let ty = ctx.const_type(constant);
            if std::mem::replace(&mut current, ty) != ty {
                plan.port(out, ()).ty(&mut current)?;
                out.record(SET_TYPE);
            }
            let mut io: Writer = plan.port(out, ());
            if let Some(code) = constant::leaf_code(ctx, constant) {
                constant::leaf(&mut io, code, ty, &mut ctx.const_kind(constant).clone())?;
                out.record(code);
            } else {
                let composite = composite(plan, constant);
                let mut composite =
                    composite.ok_or_else(|| error!("a constant names what the module does not hold"))?;
                composite.layout(&mut io)?;
                out.record(composite.code);
            }
        }
        Ok(())
    })
}

fn composite(plan: &Plan, constant: Const) -> Option<Composite> {
    let (ctx, ty) = (plan.ctx, plan.ctx.const_type(constant));
    let of_global =
        |code, global| Some(Composite { operands: vec![(ty, plan.global(global)?)], ..Composite::blank(code, ty) });
    let composite = match *ctx.const_kind(constant) {
        ConstKind::BlockAddress(function, label) => {
            return Some(Composite {
                block: *plan.block_positions.get(&(function, label))?,
                ..of_global(BLOCK_ADDRESS, function)?
            });
        }
        ConstKind::DsoLocalEquivalent(global) => return of_global(DSO_LOCAL_EQUIVALENT, global),
        ConstKind::NoCfi(global) => return of_global(NO_CFI, global),
        ConstKind::PtrAuth(_) => Composite::blank(PTRAUTH, ty),
        ConstKind::Expr(ref expr) => {
            let code = Composite::code_of(expr.op.opcode, expr.in_range.is_some())?;
            Composite { op: expr.op, in_range: expr.in_range.clone(), ..Composite::blank(code, ty) }
        }
        _ => Composite::blank(AGGREGATE, ty),
    };
    let operands =
        ctx.const_operands(constant).iter().map(|&operand| Some((ctx.const_type(operand), plan.constant(operand)?)));
    Some(Composite { operands: operands.collect::<Option<_>>()?, ..composite })
}
