//! The records of constants.

use truefold_ir::{
    Const, ConstKind, Context, Flags, Float, FloatFormat, InlineAsm, Int, Opcode, Operation, Symbol, Type,
};

use super::Port;
use super::codes::constant::*;
use super::numbers::{narrow, range, wide};
use super::operator::{self, CASTS, UNARY_OPERATORS, last_flags};
use super::port::{invalid, item};
use crate::error::{Result, ensure, error};

/// A constant that names other values, which may come later in the file.
pub struct Composite {
    pub code: u32,
    /// The opcode means something only for an expression.
    pub op: Operation,
    /// Each one's type, which only some records store, and number.
    pub operands: Vec<(Type, u32)>,
    pub in_range: Option<(Int, Int)>,
    /// The position of the block that a `blockaddress` names.
    pub block: u32,
}

const EXPRESSIONS: [(u32, Opcode); 10] = [
    (GEP, Opcode::GetElementPtr),
    (GEP_IN_RANGE, Opcode::GetElementPtr),
    (OLD_GEP, Opcode::GetElementPtr),
    (OLD_INBOUNDS_GEP, Opcode::GetElementPtr),
    (OLD_GEP_IN_RANGE, Opcode::GetElementPtr),
    (SELECT, Opcode::Select),
    (EXTRACT_ELEMENT, Opcode::ExtractElement),
    (INSERT_ELEMENT, Opcode::InsertElement),
    (RESIZING_SHUFFLE, Opcode::ShuffleVector),
    (SHUFFLE, Opcode::ShuffleVector),
];

impl Composite {
    pub fn blank(code: u32, ty: Type) -> Self {
        let opcode = EXPRESSIONS.iter().find(|entry| entry.0 == code).map_or(Opcode::Add, |entry| entry.1);
        Self { code, op: Operation::new(opcode, ty), operands: Vec::new(), in_range: None, block: 0 }
    }

    /// The code of an expression's record.
    pub fn code_of(opcode: Opcode, has_range: bool) -> Option<u32> {
        match opcode {
            _ if has_range => Some(GEP_IN_RANGE),
            _ if opcode.is_cast() => Some(CAST),
            _ if opcode.is_binary() => Some(BINARY),
            _ => EXPRESSIONS.iter().find(|entry| entry.1 == opcode).map(|entry| entry.0),
        }
    }

    pub fn layout<'a, P: Port<'a>>(&mut self, io: &mut P) -> Result {
        const TYPED: bool = true;
        const BARE: bool = false;
        match self.code {
            AGGREGATE => io.rest(&mut self.operands, (Type::VOID, 0), |io, operand| io.field(&mut operand.1)),
            GEP | GEP_IN_RANGE | OLD_GEP | OLD_INBOUNDS_GEP | OLD_GEP_IN_RANGE => self.gep(io),
            CAST => io.coded(&mut self.op.opcode, &CASTS).and_then(|()| self.operands(io, &[TYPED])),
            UNARY => io.coded(&mut self.op.opcode, &UNARY_OPERATORS).and_then(|()| self.operands(io, &[BARE])),
            BINARY => {
                operator::binary(io, &mut self.op)?;
                self.operands(io, &[BARE, BARE])?;
                last_flags(io, &mut self.op)
            }
            COMPARE => self.operands(io, &[TYPED, BARE]).and_then(|()| operator::predicate(io, &mut self.op)),
            SELECT | SHUFFLE => self.operands(io, &[BARE; 3]),
            RESIZING_SHUFFLE => self.operands(io, &[TYPED, BARE, BARE]),
            EXTRACT_ELEMENT => self.operands(io, &[TYPED, TYPED]),
            INSERT_ELEMENT => self.operands(io, &[BARE, BARE, TYPED]),
            BLOCK_ADDRESS => self.operands(io, &[TYPED]).and_then(|()| io.field(&mut self.block)),
            DSO_LOCAL_EQUIVALENT | NO_CFI => self.operands(io, &[TYPED]),
            OLD_PTRAUTH => self.operands(io, &[BARE; 4]),
            PTRAUTH => self.operands(io, &[BARE; 5]),
            code => Err(error!("unknown constant record {code}")),
        }
    }

    fn operands<'a>(&mut self, io: &mut impl Port<'a>, typed: &[bool]) -> Result {
        typed.iter().enumerate().try_for_each(|(index, &is_typed)| {
            let (ty, number) = item(&mut self.operands, index, &(Type::VOID, 0));
            if is_typed {
                io.ty(ty)?;
            }
            io.field(number)
        })
    }

    fn gep<'a>(&mut self, io: &mut impl Port<'a>) -> Result {
        operator::indexed_type(io, &mut self.op)?;
        if let GEP | GEP_IN_RANGE = self.code {
            operator::flags(io, &mut self.op)?;
        } else if self.code == OLD_INBOUNDS_GEP || self.code == OLD_GEP_IN_RANGE && io.pass(0)? & 1 == 1 {
            // The other bits name an `inrange` index, a promise that LLVM also forgets.
            self.op.flags = Flags::INBOUNDS | Flags::NUSW;
        }
        if self.code == GEP_IN_RANGE {
            range(io, self.in_range.get_or_insert((Int::zero(1), Int::zero(1))))?;
        }
        io.rest(&mut self.operands, (Type::VOID, 0), |io, (ty, number)| io.ty(ty).and_then(|()| io.field(number)))
    }
}

/// A constant for a reader to fill, if records of this code hold one that names no other value.
#[inline]
pub fn blank(ctx: &Context, code: u32, ty: Type) -> Option<ConstKind> {
    Some(match code {
        INTEGER | WIDE_INTEGER => ConstKind::Int(Int::zero(1)),
        FLOAT => ConstKind::Float(Float::from_bits(FloatFormat::Single, 0)),
        ZERO => ConstKind::Zero,
        UNDEF => ConstKind::Undef,
        POISON => ConstKind::Poison,
        STRING | C_STRING => ConstKind::Bytes(Box::default()),
        DATA => ConstKind::Aggregate(Box::default()),
        INLINE_ASM => {
            let (text, constraints) = (ctx.symbol(""), ctx.symbol(""));
            let [side_effects, align_stack, intel_dialect, unwinds] = [false; 4];
            let asm = InlineAsm { signature: ty, text, constraints, side_effects, align_stack, intel_dialect, unwinds };
            ConstKind::InlineAsm(Box::new(asm))
        }
        _ => return None,
    })
}

/// The code of a constant's record, if it names no other value.
#[inline]
pub fn leaf_code(ctx: &Context, constant: Const) -> Option<u32> {
    Some(match ctx.const_kind(constant) {
        ConstKind::Int(int) if int.is_zero() => ZERO,
        ConstKind::Int(int) if int.width() <= 64 => INTEGER,
        ConstKind::Int(_) => WIDE_INTEGER,
        ConstKind::Float(_) => FLOAT,
        ConstKind::Zero => ZERO,
        ConstKind::Undef => UNDEF,
        ConstKind::Poison => POISON,
        ConstKind::Bytes(bytes) if bytes.last() == Some(&0) => C_STRING,
        ConstKind::Bytes(_) => STRING,
        ConstKind::InlineAsm(_) => INLINE_ASM,
        ConstKind::Aggregate(members) => {
            data_element(ctx, ctx.const_type(constant))?;
            return members.iter().all(|&member| data_bits(ctx, member).is_some()).then_some(DATA);
        }
        _ => return None,
    })
}

/// The type of the elements, if a [`DATA`] record can hold them.
fn data_element(ctx: &Context, ty: Type) -> Option<Type> {
    const ELEMENTS: [Type; 8] =
        [Type::I8, Type::I16, Type::I32, Type::I64, Type::HALF, Type::BFLOAT, Type::FLOAT, Type::DOUBLE];
    ctx.member_type(ty, 0).filter(|element| !ty.is_struct() && ELEMENTS.contains(element))
}

fn data_bits(ctx: &Context, element: Const) -> Option<u64> {
    match ctx.const_kind(element) {
        ConstKind::Int(int) => int.to_u64(),
        ConstKind::Float(float) => float.bits().try_into().ok(),
        _ => None,
    }
}

/// Passes a constant that names no other value. What a reader gets may not be in canonical form.
#[inline]
pub fn leaf<'a, P: Port<'a>>(io: &mut P, code: u32, ty: Type, kind: &mut ConstKind) -> Result {
    let ctx = io.ctx();
    let unsuited = || error!("a constant does not suit its type");
    match kind {
        ConstKind::Int(int) => {
            let width = ctx.lane_width(ty).ok_or_else(unsuited)?;
            match code {
                INTEGER => narrow(io, int, width),
                WIDE_INTEGER => wide(io, int, width, None),
                _ => Ok(()),
            }
        }
        ConstKind::Float(value) => float(io, value, ctx.scalar_type(ty).float_format().ok_or_else(unsuited)?),
        ConstKind::Bytes(bytes) => {
            let mut text = std::mem::take(bytes).into_vec();
            text.truncate(text.len().saturating_sub((code == C_STRING).into()));
            io.rest(&mut text, 0, P::field)?;
            text.extend((code == C_STRING).then_some(0));
            *bytes = text.into();
            Ok(())
        }
        ConstKind::Aggregate(members) => {
            let (element, mut list) = (data_element(ctx, ty).ok_or_else(unsuited)?, std::mem::take(members).into_vec());
            let decode = |bits: u64| match element.float_format() {
                Some(format) => Some(ctx.float(element, Float::from_bits(format, bits.into()))),
                None => Some(ctx.small_int(element, bits as i64)),
            };
            io.rest(&mut list, Const::new(0), |io, part| io.convert(part, "element", |&c| data_bits(ctx, c), decode))?;
            *members = list.into();
            Ok(())
        }
        ConstKind::InlineAsm(asm) => inline_asm(io, asm),
        _ => Ok(()),
    }
}

fn float<'a>(io: &mut impl Port<'a>, value: &mut Float, format: FloatFormat) -> Result {
    let bits = value.bits();
    let mut pass = |part: u128| io.pass(part as u64).map(u128::from);
    let bits = match format.width() {
        80 => pass(bits >> 16)? << 16 | pass(bits & 0xffff)? & 0xffff,
        128 => pass(bits)? | pass(bits >> 64)? << 64,
        width => pass(bits)? & ((1 << width) - 1),
    };
    *value = Float::from_bits(format, bits);
    Ok(())
}

fn inline_asm<'a, P: Port<'a>>(io: &mut P, asm: &mut InlineAsm) -> Result {
    io.ty(&mut asm.signature)?;
    ensure!(asm.signature.is_function(), "inline assembly does not have a function type");
    let flags = [&mut asm.side_effects, &mut asm.align_stack, &mut asm.intel_dialect, &mut asm.unwinds];
    let packed = io.pass(flags.iter().rev().fold(0, |all, flag| all << 1 | u64::from(**flag)))?;
    if packed >> flags.len() != 0 {
        return Err(invalid("description of inline assembly", packed));
    }
    flags.into_iter().enumerate().for_each(|(bit, flag)| *flag = packed >> bit & 1 == 1);
    [&mut asm.text, &mut asm.constraints].into_iter().try_for_each(|symbol: &mut Symbol| {
        let mut text = io.ctx().bytes(*symbol).to_vec();
        io.counted(&mut text, 0, P::field)?;
        *symbol = io.ctx().symbol(text);
        Ok(())
    })
}
