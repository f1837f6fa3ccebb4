//! The rules of typing that instructions and constant expressions share.

use truefold_ir::{ConstKind, Flags, Opcode, Type, Value};

use super::parser::{Parser, Result, ensure, fault};

/// A value, with its type and its offset in the text.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub value: Value,
    pub ty: Type,
    pub at: usize,
}

impl Parser<'_, '_> {
    /// The flags that follow an opcode.
    #[inline]
    pub fn flags(&mut self, opcode: Opcode) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) = self.flag(opcode) {
            flags |= flag;
        }
        flags
    }

    #[inline]
    fn flag(&mut self, opcode: Opcode) -> Option<Flags> {
        let allowed = opcode.allowed_flags();
        match self.first() {
            b'n' if allowed.contains(Flags::NUW) && self.eat_word("nuw") => Some(Flags::NUW),
            b'n' if allowed.contains(Flags::NSW) && self.eat_word("nsw") => Some(Flags::NSW),
            b'i' if allowed.contains(Flags::INBOUNDS) && self.eat_word("inbounds") => {
                Some(Flags::INBOUNDS | Flags::NUSW)
            }

            b'a' | b'c' | b'd' | b'e' | b'f' | b'n' | b'r' | b's' if self.may_be_flag() => {
                self.keyword(|word| Flags::from_keyword(word).filter(|&flag| allowed.contains(flag)))
            }
            _ => None,
        }
    }

    /// Rules out the common predicates, types and attributes that share a first letter with a flag.
    #[inline]
    fn may_be_flag(&self) -> bool {
        !matches!(self.lexer.window(self.here()), Some(b"eq" | b"ne" | b"no" | b"fl" | b"do" | b"sl" | b"sg"))
    }

    /// The lanes of a vector type, and whether they scale.
    fn shape(&self, ty: Type) -> Option<(u32, bool)> {
        self.ctx.as_vector(ty).map(|vector| (vector.lanes, vector.scalable))
    }

    /// `to TYPE`, which must suit the cast.
    pub fn cast_target(&mut self, opcode: Opcode, from: Operand) -> Result<Type> {
        self.expect_word("to")?;
        let to = self.ty()?;
        if truefold_ir::is_valid_cast(self.ctx, opcode, from.ty, to) {
            return Ok(to);
        }
        Err(fault(from.at, format_args!("{opcode} cannot turn {} into {}", self.show(from.ty), self.show(to))))
    }

    /// The type of a `getelementptr` with this base and these indices.
    pub fn gep_type(&self, source: Type, operands: &[Operand]) -> Result<Type> {
        let (ctx, base) = (self.ctx, operands[0]);
        self.require(ctx.scalar_type(base.ty).is_ptr(), base.ty, "a pointer", base.at)?;
        let (mut result, mut indexed) = (base.ty, source);
        for (position, index) in operands.iter().enumerate().skip(1) {
            self.require(ctx.scalar_type(index.ty).is_int(), index.ty, "an integer", index.at)?;
            if index.ty.is_vector() {
                let matches = !result.is_vector() || self.shape(result) == self.shape(index.ty);
                ensure(matches, index.at, "this index has the wrong number of lanes")?;
                result = ctx.with_scalar_type(index.ty, ctx.scalar_type(result));
            }
            if position > 1 {
                let is_field = |_: &_| ctx.scalar_type(index.ty) == Type::I32 && !ctx.is_scalable(index.ty);
                let field = || ctx.as_int(index.value).filter(is_field)?.to_u64();
                let step = if indexed.is_struct() { field() } else { Some(0) };
                let member = step.and_then(|step| ctx.member_type(indexed, step));
                indexed =
                    member.ok_or_else(|| fault(index.at, format_args!("no such member in {}", self.show(indexed))))?;
            }
        }
        self.require(operands.len() == 1 || ctx.is_sized(source), source, "a type with a size", base.at)?;
        Ok(result)
    }

    /// The type of an operator, a `select` or a vector operation. A shuffle's `undef` lanes become `poison`.
    #[inline]
    pub fn plain_type(&self, opcode: Opcode, operands: &mut [Operand]) -> Result<Type> {
        let (ctx, first, last) = (self.ctx, operands[0], operands[operands.len() - 1]);
        let lane = ctx.scalar_type(first.ty);
        match opcode {
            _ if opcode.is_int_binary() => {
                self.require(lane.is_int(), first.ty, "an integer", first.at)?;
                self.same_type(last.ty, first.ty, last.at)?;
            }
            _ if opcode.is_float_binary() || opcode == Opcode::FNeg => {
                self.require(lane.is_float(), first.ty, "a floating-point number", first.at)?;
            }
            Opcode::Select => {
                let fits = first.ty == Type::I1 || lane == Type::I1 && self.shape(first.ty) == self.shape(last.ty);
                self.require(fits, first.ty, "a condition for each lane", first.at)?;
                self.same_type(last.ty, operands[1].ty, last.at)?;
                ensure(last.ty != Type::TOKEN, last.at, "tokens cannot be selected")?;
                return Ok(last.ty);
            }
            Opcode::ExtractElement | Opcode::InsertElement => {
                self.require(first.ty.is_vector(), first.ty, "a vector", first.at)?;
                self.require(last.ty.is_int(), last.ty, "an integer", last.at)?;
                if opcode == Opcode::ExtractElement {
                    return Ok(lane);
                }
                self.same_type(operands[1].ty, lane, operands[1].at)?;
            }
            Opcode::ShuffleVector => {
                self.require(first.ty.is_vector(), first.ty, "a vector", first.at)?;
                self.same_type(operands[1].ty, first.ty, operands[1].at)?;
                let mask = self.shuffle_mask(first.ty, last);
                operands[2].value = mask.ok_or_else(|| fault(last.at, "this is no mask for these vectors"))?;
                return Ok(ctx.with_scalar_type(last.ty, lane));
            }
            _ => {}
        }
        Ok(first.ty)
    }

    fn shuffle_mask(&self, shuffled: Type, mask: Operand) -> Option<Value> {
        let ctx = self.ctx;
        let (source, shape) = (ctx.as_vector(shuffled)?, ctx.as_vector(mask.ty)?);
        let limit = if source.scalable { 1 } else { u64::from(source.lanes) * 2 };
        let selects = |lane: Value| ctx.as_int(lane).is_some_and(|int| int.low_word() < limit);
        match ctx.as_const(mask.value).filter(|_| shape.element == Type::I32 && shape.scalable == source.scalable)? {
            ConstKind::Undef | ConstKind::Poison => Some(ctx.poison(mask.ty).into()),
            ConstKind::Aggregate(lanes) if lanes.iter().all(|&lane| selects(lane.into())) => Some(mask.value),
            ConstKind::Aggregate(lanes) => {
                let poison = |lane| ctx.is_undef_or_poison(lane).then(|| ctx.poison(Type::I32));
                let lanes = lanes.iter().map(|&lane| if selects(lane.into()) { Some(lane) } else { poison(lane) });
                Some(ctx.aggregate(mask.ty, &lanes.collect::<Option<Vec<_>>>()?).into())
            }
            _ => selects(mask.value).then_some(mask.value),
        }
    }
}
