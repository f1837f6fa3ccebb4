//! Operators and their flags, which instructions and constant expressions store alike.

use truefold_ir::{Detail, Flags, Opcode, Opcode::*, Operation, Predicate, Type};

use super::{Codes, Port};
use crate::error::Result;

#[rustfmt::skip]
const INT_OPERATORS: Codes<Opcode> = Codes("integer operator", &[
    (0, Add), (1, Sub), (2, Mul), (3, UDiv), (4, SDiv), (5, URem), (6, SRem), (7, Shl), (8, LShr), (9, AShr),
    (10, And), (11, Or), (12, Xor),
]);

const FLOAT_OPERATORS: Codes<Opcode> =
    Codes("floating-point operator", &[(0, FAdd), (1, FSub), (2, FMul), (4, FDiv), (6, FRem)]);

pub const UNARY_OPERATORS: Codes<Opcode> = Codes("unary operator", &[(0, FNeg)]);

#[rustfmt::skip]
pub const CASTS: Codes<Opcode> = Codes("cast", &[
    (0, Trunc), (1, ZExt), (2, SExt), (3, FPToUI), (4, FPToSI), (5, UIToFP), (6, SIToFP), (7, FPTrunc), (8, FPExt),
    (9, PtrToInt), (10, IntToPtr), (11, BitCast), (12, AddrSpaceCast), (13, PtrToAddr),
]);

/// Passes the opcode of a binary operation, whose type tells integer operators from floating-point ones.
#[inline]
pub fn binary<'a>(io: &mut impl Port<'a>, op: &mut Operation) -> Result {
    if io.ctx().scalar_type(op.ty).is_float() {
        io.coded(&mut op.opcode, &FLOAT_OPERATORS)
    } else {
        io.coded(&mut op.opcode, &INT_OPERATORS)
    }
}

/// Passes the predicate of a compare, which also tells `icmp` from `fcmp`.
#[inline]
pub fn predicate<'a>(io: &mut impl Port<'a>, op: &mut Operation) -> Result {
    let mut predicate = op.predicate().unwrap_or(Predicate::Eq);
    io.convert(&mut predicate, "predicate", |&predicate| Some(predicate as u64), Predicate::from_code)?;
    (op.opcode, op.detail) = (if predicate.is_int() { ICmp } else { FCmp }, Detail::Compare(predicate));
    Ok(())
}

/// Passes the type that a `getelementptr` indexes.
#[inline]
pub fn indexed_type<'a>(io: &mut impl Port<'a>, op: &mut Operation) -> Result {
    let mut indexed = if let Detail::Gep(ty) = op.detail { ty } else { Type::VOID };
    io.ty(&mut indexed)?;
    op.detail = Detail::Gep(indexed);
    Ok(())
}

/// What each bit of an opcode's flags field stands for, from the lowest.
#[inline]
fn flag_bits(opcode: Opcode) -> &'static [Flags] {
    use truefold_ir::Flags as F;
    match opcode {
        Add | Sub | Mul | Shl | Trunc => &[F::NUW, F::NSW],
        UDiv | SDiv | LShr | AShr => &[F::EXACT],
        Or => &[F::DISJOINT],
        ZExt | UIToFP => &[F::NNEG],
        ICmp => &[F::SAMESIGN],
        GetElementPtr => const { &[F::INBOUNDS.union(F::NUSW), F::NUSW, F::NUW] },
        _ if opcode.allowed_flags() == F::FAST => {
            &[F::FAST, F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC]
        }
        _ => &[],
    }
}

/// Passes the flags of an operation whose opcode is known.
#[inline(always)]
pub fn flags<'a>(io: &mut impl Port<'a>, op: &mut Operation) -> Result {
    let bits = flag_bits(op.opcode);
    let encode = |flags: &Flags| {
        let known = if flags.is_empty() { &[] } else { bits };
        Some(known.iter().rev().fold(0, |all, &bit| all << 1 | u64::from(flags.contains(bit))))
    };
    let decode = |mut field: u64| {
        let mut set = Flags::NONE;
        while field != 0 {
            set |= *bits.get(field.trailing_zeros() as usize)?;
            field &= field - 1;
        }
        Some(set)
    };
    io.convert(&mut op.flags, "set of flags", encode, decode)
}

/// Passes flags that end a record, and are left out if there are none.
#[inline]
pub fn last_flags<'a>(io: &mut impl Port<'a>, op: &mut Operation) -> Result {
    if io.has(1, !op.flags.is_empty()) { flags(io, op) } else { Ok(()) }
}
