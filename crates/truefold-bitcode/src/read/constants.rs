//! The numbering of values, and blocks of constants.

use rustc_hash::FxHashMap;
use truefold_ir::{
    BlockLabel, Const, ConstExpr, ConstKind, Context, MAX_NESTING, Opcode, Type, TypeKind, Value, fold,
    verify_expression,
};

use super::{either, retired};
use crate::error::{Result, ensure, error};
use crate::record::codes::constant::*;
use crate::record::constant::{self, Composite};
use crate::record::{Port, Reader, Tables};
use crate::stream::{Span, Stream};

/// The values that have a number: the module's, and then those of one function.
#[derive(Default)]
pub struct Values<'a> {
    outer: &'a [(Value, Type)],
    own: Vec<(Value, Type)>,
    outer_nesting: Option<&'a FxHashMap<Const, Nesting>>,
    /// What is known of each constant that has parts.
    nesting: FxHashMap<Const, Nesting>,
    /// Whether any constant holds a retired expression.
    pub has_retired: bool,
}

#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: usize,
    /// The first expression in it that LLVM 22 no longer has as a constant.
    retired: Option<Opcode>,
}

impl Values<'_> {
    /// The numbering of one function.
    pub fn inner(&self, capacity: usize) -> Values<'_> {
        let (own, nesting) = (Vec::with_capacity(capacity), FxHashMap::default());
        Values { outer: &self.own, own, outer_nesting: Some(&self.nesting), nesting, has_retired: self.has_retired }
    }

    /// Whether this is the numbering of a function.
    pub fn is_inner(&self) -> bool {
        self.outer_nesting.is_some()
    }

    /// The number that the next value gets.
    #[inline]
    pub fn next(&self) -> u32 {
        (self.outer.len() + self.own.len()) as u32
    }

    #[inline]
    pub fn push(&mut self, value: impl Into<Value>, ty: Type) {
        self.own.push((value.into(), ty));
    }

    #[inline]
    pub fn get(&self, number: u64) -> Option<(Value, Type)> {
        let number = usize::try_from(number).ok()?;
        either(self.outer, &self.own, number)
    }

    fn constant(&self, number: u64) -> Result<Const> {
        self.get(number).and_then(|(value, _)| value.as_const()).ok_or_else(|| error!("value {number} is no constant"))
    }

    /// A constant for a place where no instruction can stand in for it.
    pub fn current_constant(&self, number: u64) -> Result<Const> {
        let constant = self.constant(number)?;
        match self.retired(constant) {
            Some(opcode) => Err(error!("LLVM 22 has no `{opcode}` constant expression outside instructions")),
            None => Ok(constant),
        }
    }

    /// The first retired expression in a constant.
    #[inline]
    pub fn retired(&self, constant: Const) -> Option<Opcode> {
        self.has_retired.then(|| self.nesting(constant).retired)?
    }

    fn nesting(&self, constant: Const) -> Nesting {
        self.nesting.get(&constant).or_else(|| self.outer_nesting?.get(&constant)).copied().unwrap_or_default()
    }

    /// Reads a block of constants.
    pub fn read_constants(&mut self, stream: Stream, span: Span, ctx: &Context, tables: &Tables) -> Result {
        let (mut ty, mut waiting) = (Type::I32, Vec::new());
        stream.records(span, |record| {
            let mut io = Reader { ctx, tables, fields: record.fields, scope: () };
            if record.code == SET_TYPE {
                io.ty(&mut ty)?;
                let has_constants = !ty.is_function() && ![Type::VOID, Type::LABEL, Type::METADATA].contains(&ty);
                ensure!(has_constants, "a constant has a type that has no constants");
            } else if let Some(mut kind) = constant::blank(ctx, record.code, ty) {
                constant::leaf(&mut io, record.code, ty, &mut kind)?;
                self.push(leaf(ctx, ty, kind)?, ty);
            } else {
                let mut composite = Composite::blank(record.code, ty);
                composite.layout(&mut io)?;
                // Until it is built, it holds a value that is no constant, and says where its record waits.
                self.push(Value::arg(waiting.len()), ty);
                waiting.push((self.own.len() - 1, composite));
            }
            io.finish()
        })?;
        self.build_all(ctx, &waiting).map_err(|error| error.at(span.start))
    }

    /// Builds each composite constant after its operands.
    fn build_all(&mut self, ctx: &Context, waiting: &[(usize, Composite)]) -> Result {
        let first = waiting.first().map_or(0, |&(slot, _)| slot + self.outer.len());
        // Each constant that is being built, with the number of its operands that are known to be built.
        let mut path = Vec::new();
        for root in 0..waiting.len() {
            path.extend(self.own[waiting[root].0].0.as_arg().map(|_| (root, 0)));
            while let Some((index, ready)) = path.last_mut() {
                let (slot, composite) = &waiting[*index];
                let Some(&(_, number)) = composite.operands.get(*ready) else {
                    self.own[*slot].0 = self.build(ctx, composite)?.into();
                    path.pop();
                    continue;
                };
                *ready += 1;
                let operand = self.get(number.into()).filter(|_| number as usize >= first);
                path.extend(operand.and_then(|(value, _)| value.as_arg()).map(|index| (index, 0)));
                ensure!(
                    path.len() <= MAX_NESTING,
                    "a constant holds itself, or is nested more than {MAX_NESTING} deep"
                );
            }
        }
        Ok(())
    }

    fn build(&mut self, ctx: &Context, composite: &Composite) -> Result<Const> {
        let operands = composite.operands.iter().map(|&(_, number)| self.constant(number.into()));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let is_asm = |&operand: &Const| matches!(ctx.const_kind(operand), ConstKind::InlineAsm(_));
        ensure!(!operands.iter().any(is_asm), "inline assembly is part of a constant");
        let mut nesting = Nesting::default();
        for part in operands.iter().map(|&operand| self.nesting(operand)) {
            nesting = Nesting { depth: nesting.depth.max(part.depth + 1), retired: nesting.retired.or(part.retired) };
        }
        ensure!(nesting.depth < MAX_NESTING, "a constant is nested more than {MAX_NESTING} deep");
        let constant = match composite.code {
            AGGREGATE => aggregate(ctx, composite.op.ty, &operands)?,
            BLOCK_ADDRESS | DSO_LOCAL_EQUIVALENT | NO_CFI | OLD_PTRAUTH | PTRAUTH => pointer(ctx, composite, operands)?,
            _ => {
                let mut expr =
                    ConstExpr { op: composite.op, operands: operands.into(), in_range: composite.in_range.clone() };
                if let (Opcode::ShuffleVector, [_, _, mask]) = (expr.op.opcode, &mut expr.operands[..]) {
                    *mask = retired::current_mask(ctx, *mask);
                }
                verify_expression(ctx, &expr).map_err(|cause| error!("in a constant expression: {cause}"))?;
                nesting.retired = nesting.retired.or(retired::is_retired(ctx, &expr.op).then_some(expr.op.opcode));
                match nesting.retired {
                    Some(_) => ctx.constant(expr.op.ty, ConstKind::Expr(Box::new(expr))),
                    None => fold::expression(ctx, expr),
                }
            }
        };
        self.has_retired |= nesting.retired.is_some();
        if !ctx.const_operands(constant).is_empty() {
            self.nesting.insert(constant, nesting);
        }
        Ok(constant)
    }
}

/// Checks a constant that names no other value, and finds its canonical form.
#[inline]
fn leaf(ctx: &Context, ty: Type, kind: ConstKind) -> Result<Const> {
    let (constant, is_valid) = match kind {
        ConstKind::Aggregate(members) => return aggregate(ctx, ty, &members),
        ConstKind::Bytes(bytes) => (ctx.byte_array(&bytes), true),
        ConstKind::Zero => (
            ctx.zero(ty),
            match ctx.type_kind(ty) {
                TypeKind::Target(target) => ctx.target_type_info(target).has_zero,
                other => other != TypeKind::X86Amx,
            },
        ),
        ConstKind::InlineAsm(_) => (ctx.constant(Type::PTR, kind), true),
        _ => return Ok(ctx.constant(ty, kind)),
    };
    ensure!(is_valid && ctx.const_type(constant) == ty, "a constant does not suit its type");
    Ok(constant)
}

fn aggregate(ctx: &Context, ty: Type, members: &[Const]) -> Result<Const> {
    let suits = |(index, &member): (u64, &Const)| ctx.member_type(ty, index) == Some(ctx.const_type(member));
    let is_valid = ctx.member_count(ty) == Some(members.len() as u64) && (0..).zip(members).all(suits);
    ensure!(is_valid, "the members of a constant do not suit its type");
    Ok(ctx.aggregate(ty, members))
}

/// The constants that derive a pointer from another.
fn pointer(ctx: &Context, composite: &Composite, mut operands: Vec<Const>) -> Result<Const> {
    let (ty, base) = (composite.op.ty, operands[0]);
    let global = ctx.as_global(base);
    let kind = match composite.code {
        BLOCK_ADDRESS => global.map(|function| ConstKind::BlockAddress(function, BlockLabel(composite.block))),
        DSO_LOCAL_EQUIVALENT => global.map(ConstKind::DsoLocalEquivalent),
        NO_CFI => global.map(ConstKind::NoCfi),
        _ => {
            operands.extend((composite.code == OLD_PTRAUTH).then(|| ctx.zero(Type::PTR)));
            let is_int = |at: usize, ty| ctx.as_int(operands[at]).is_some() && ctx.const_type(operands[at]) == ty;
            let are_pointers = [0, 3, 4].into_iter().all(|at| ctx.const_type(operands[at]).is_ptr());
            let is_valid = is_int(1, Type::I32) && is_int(2, Type::I64) && are_pointers;
            operands.try_into().ok().filter(|_| is_valid).map(ConstKind::PtrAuth)
        }
    };
    let kind = kind.filter(|_| ctx.const_type(base) == ty);
    Ok(ctx.constant(ty, kind.ok_or_else(|| error!("the operands of a constant address do not suit it"))?))
}
