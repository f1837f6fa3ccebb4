//! Constants of a module.

use truefold_ir::{self as ir, ConstKind, Float, Int};

use super::{Constant, Context, GlobalId, GlobalRef, Metadata, Signature, Type, depth};
use crate::error::{ensure, invalid};
use crate::{Operation, Result};

/// What a [`Constant`] is made of.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum ConstantKind {
    /// An integer, or a vector with it in every lane, as words from the lowest up. [`Context::int`] is shorter.
    Int(Type, Vec<u64>),
    /// A floating-point number, or a vector with it in every lane, by its bits. [`Context::float`] is shorter.
    Float(Type, u128),
    /// `null`, `none` or `zeroinitializer`. The zero of a number is described as an `Int` or a `Float`.
    Zero(Type),
    /// `undef`
    Undef(Type),
    /// `poison`
    Poison(Type),
    /// A structure, an array or a vector with these members.
    Aggregate(Type, Vec<Constant>),
    /// An array of `i8`.
    Bytes(Vec<u8>),
    /// The address of a global.
    Global(GlobalId),
    /// `getelementptr`, `add`, `sub`, `xor`, `trunc` or a conversion of pointers. It is folded where it can be.
    Expression {
        /// What it computes.
        operation: Box<Operation>,
        /// Its operands.
        operands: Vec<Constant>,
        /// The `inrange` of a `getelementptr`.
        in_range: Option<(i64, i64)>,
    },
    /// The address of a block of this function. Only [`Function::block_address`](crate::Function::block_address) makes one.
    BlockAddress(GlobalId),
    /// `dso_local_equivalent`
    DsoLocalEquivalent(GlobalId),
    /// `no_cfi`
    NoCfi(GlobalId),
    /// `ptrauth`: the pointer, the key, the discriminator, the address discriminator and the deactivation symbol.
    PtrAuth([Constant; 5]),
    /// Inline assembly, to be called.
    InlineAsm {
        /// What it is called with.
        signature: Signature,
        /// The assembly.
        text: Vec<u8>,
        /// The constraints of its operands.
        constraints: Vec<u8>,
        /// `sideeffect`
        has_side_effects: bool,
        /// `alignstack`
        aligns_stack: bool,
        /// `inteldialect`
        is_intel: bool,
        /// `unwind`
        may_unwind: bool,
    },
    /// Metadata, as an argument of an intrinsic.
    Metadata(Metadata),
}

/// Constants. A number of a vector type has that number in every lane.
impl Context<'_> {
    /// An integer. The type must hold it, as a signed or as an unsigned number.
    pub fn int(self, ty: Type, value: i128) -> Result<Constant> {
        let (inner, width) = self.integer_type(&ty)?;
        let int = Int::from_i128(width, value);
        let fits = int.to_i128() == Some(value) || value >= 0 && int.to_u128() == Some(value.cast_unsigned());
        ensure!(fits, "{value} does not fit in {ty}");
        Ok(self.lift_constant(self.inner.int(inner, int)))
    }

    /// The floating-point number of a type that is nearest to `value`.
    pub fn float(self, ty: Type, value: f64) -> Result<Constant> {
        let (inner, format) = self.float_type(&ty)?;
        Ok(self.lift_constant(self.inner.float(inner, Float::from_f64(format, value))))
    }

    /// The address of a global.
    pub fn address(self, global: impl GlobalRef) -> Result<Constant> {
        Ok(self.lift_constant(self.inner.global_address(self.lower_global(global)?)))
    }

    /// Any constant.
    pub fn constant(self, kind: ConstantKind) -> Result<Constant> {
        let ctx = self.inner;
        let all =
            |parts: &[Constant]| parts.iter().map(|&part| self.lower_constant(part)).collect::<Result<Box<[_]>>>();
        let of_global = |global: GlobalId, make: fn(ir::Global) -> ConstKind| {
            self.lower_global(global).map(|it| ctx.constant(ir::Type::ptr(ctx.global(it).address_space), make(it)))
        };
        let made = match kind {
            ConstantKind::Int(ty, words) => {
                let (inner, width) = self.integer_type(&ty)?;
                let int = Int::from_words(width, &words);
                let kept = int.words().chain(std::iter::repeat(0));
                ensure!(
                    words.iter().copied().zip(kept).all(|(given, kept)| given == kept),
                    "the words do not fit in {ty}"
                );
                ctx.int(inner, int)
            }
            ConstantKind::Float(ty, bits) => {
                let (inner, format) = self.float_type(&ty)?;
                ensure!(bits.unbounded_shr(format.width()) == 0, "the bits do not fit in {ty}");
                ctx.float(inner, Float::from_bits(format, bits))
            }
            ConstantKind::Zero(ty) => ctx.zero(self.lower(&ty)?),
            ConstantKind::Undef(ty) => ctx.undef(self.lower(&ty)?),
            ConstantKind::Poison(ty) => ctx.poison(self.lower(&ty)?),
            ConstantKind::Aggregate(ty, members) => {
                let (inner, members) = (self.lower_sized(&ty)?, all(&members)?);
                let fits = |(at, &member)| ctx.member_type(inner, at) == Some(ctx.const_type(member));
                let is_whole = ctx.member_count(inner) == Some(members.len() as u64);
                ensure!(is_whole && (0..).zip(&members).all(fits), "these members do not make a {ty}");
                ctx.aggregate(inner, &members)
            }
            ConstantKind::Bytes(bytes) => ctx.byte_array(&bytes),
            ConstantKind::Global(global) => of_global(global, ConstKind::Global)?,
            ConstantKind::Expression { operation, operands, in_range } => {
                self.expression(&operation, all(&operands)?, in_range)?
            }
            ConstantKind::BlockAddress(_) => return Err(invalid!("only `block_address` makes the address of a block")),
            ConstantKind::DsoLocalEquivalent(global) => of_global(global, ConstKind::DsoLocalEquivalent)?,
            ConstantKind::NoCfi(global) => of_global(global, ConstKind::NoCfi)?,
            ConstantKind::PtrAuth(parts) => {
                let parts: Box<[_; 5]> = all(&parts)?.try_into().expect("five go in");
                self.check_depth(&parts[..])?;
                ctx.constant(ctx.const_type(parts[0]), ConstKind::PtrAuth(parts))
            }
            ConstantKind::InlineAsm {
                signature,
                text,
                constraints,
                has_side_effects,
                aligns_stack,
                is_intel,
                may_unwind,
            } => {
                let asm = ir::InlineAsm {
                    signature: self.lower_signature(&signature)?,
                    text: ctx.symbol(text),
                    constraints: ctx.symbol(constraints),
                    side_effects: has_side_effects,
                    align_stack: aligns_stack,
                    intel_dialect: is_intel,
                    unwinds: may_unwind,
                };
                ctx.constant(ir::Type::ptr(ctx.layout().program_space), ConstKind::InlineAsm(Box::new(asm)))
            }
            ConstantKind::Metadata(metadata) => ctx.metadata_operand(self.lower_metadata(metadata)?),
        };
        ir::verify_constant(ctx, made)?;
        Ok(self.lift_constant(made))
    }

    /// What a constant is made of.
    pub fn describe_constant(self, constant: Constant) -> Result<ConstantKind> {
        let (ctx, inner) = (self.inner, self.lower_constant(constant)?);
        let (ty, all) = (self.lift(ctx.const_type(inner)), |parts: &[ir::Const]| {
            parts.iter().map(|&part| self.lift_constant(part)).collect()
        });
        Ok(match ctx.const_kind(inner) {
            ConstKind::Int(int) => ConstantKind::Int(ty, int.words().collect()),
            ConstKind::Float(float) => ConstantKind::Float(ty, float.bits()),
            ConstKind::Zero => ConstantKind::Zero(ty),
            ConstKind::Undef => ConstantKind::Undef(ty),
            ConstKind::Poison => ConstantKind::Poison(ty),
            ConstKind::Aggregate(members) => ConstantKind::Aggregate(ty, all(members)),
            ConstKind::Bytes(bytes) => ConstantKind::Bytes(bytes.to_vec()),
            &ConstKind::Global(global) => ConstantKind::Global(self.lift_global(global)),
            ConstKind::Expr(expr) => {
                let bound = |int: &Int| int.to_i64().ok_or_else(|| invalid!("an `inrange` has more than 64 bits"));
                let in_range =
                    expr.in_range.as_ref().map(|(start, end)| bound(start).and_then(|it| Ok((it, bound(end)?))));
                let (operation, operands) = (Box::new(self.lift_operation(&expr.op)), all(&expr.operands));
                ConstantKind::Expression { operation, operands, in_range: in_range.transpose()? }
            }
            &ConstKind::BlockAddress(function, _) => ConstantKind::BlockAddress(self.lift_global(function)),
            &ConstKind::DsoLocalEquivalent(global) => ConstantKind::DsoLocalEquivalent(self.lift_global(global)),
            &ConstKind::NoCfi(global) => ConstantKind::NoCfi(self.lift_global(global)),
            ConstKind::PtrAuth(parts) => ConstantKind::PtrAuth(parts.map(|part| self.lift_constant(part))),
            ConstKind::InlineAsm(asm) => ConstantKind::InlineAsm {
                signature: self.lift_signature(asm.signature),
                text: ctx.bytes(asm.text).into(),
                constraints: ctx.bytes(asm.constraints).into(),
                has_side_effects: asm.side_effects,
                aligns_stack: asm.align_stack,
                is_intel: asm.intel_dialect,
                may_unwind: asm.unwinds,
            },
            &ConstKind::Metadata(metadata) => ConstantKind::Metadata(self.lift_metadata(metadata)),
        })
    }

    /// The type of a constant.
    pub fn constant_type(self, constant: Constant) -> Result<Type> {
        Ok(self.lift(self.inner.const_type(self.lower_constant(constant)?)))
    }

    /// The text of a constant, without its type.
    pub fn constant_text(self, constant: Constant) -> Result<String> {
        Ok(truefold_text::constant_text(self.inner, self.lower_constant(constant)?))
    }

    fn expression(
        self,
        operation: &Operation,
        operands: Box<[ir::Const]>,
        range: Option<(i64, i64)>,
    ) -> Result<ir::Const> {
        use ir::Opcode::*;
        let (ctx, op) = (self.inner, self.lower_operation(operation, 0)?);
        let is_cast = matches!(op.opcode, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast);
        let has_flags = matches!(op.opcode, GetElementPtr | Add | Sub);
        let is_on_lanes = matches!(op.opcode, ExtractElement | InsertElement | ShuffleVector);
        ensure!(is_cast || has_flags || is_on_lanes || op.opcode == Xor, "no constant is a '{}'", op.opcode);
        ensure!(has_flags || op.flags.is_empty(), "a constant '{}' has no flags", op.opcode);
        ensure!(
            range.is_none_or(|(start, end)| op.opcode == GetElementPtr && start < end),
            "this `inrange` is not valid"
        );
        self.check_depth(&operands)?;
        let mut expr = ir::ConstExpr { op, operands, in_range: None };
        ir::verify_expression(ctx, &expr)?;
        expr.in_range =
            range.map(|range| <[_; 2]>::from(range).map(|it| Int::signed(ctx.index_width(op.ty), it)).into());
        Ok(ir::fold::expression(ctx, expr))
    }

    fn check_depth(self, parts: &[ir::Const]) -> Result<()> {
        let (inside, mut known) = (|part| self.inner.const_operands(part).to_vec(), Default::default());
        let is_shallow = parts.iter().all(|&part| depth(part, &inside, &mut known) < ir::MAX_NESTING / 2);
        ensure!(is_shallow, "constants nest at most {} deep", ir::MAX_NESTING / 2);
        Ok(())
    }

    fn integer_type(self, ty: &Type) -> Result<(ir::Type, u32)> {
        let inner = self.lower(ty)?;
        Ok((inner, self.inner.lane_width(inner).ok_or_else(|| invalid!("{ty} is no integer type"))?))
    }

    fn float_type(self, ty: &Type) -> Result<(ir::Type, ir::FloatFormat)> {
        let inner = self.lower(ty)?;
        let format = self.inner.scalar_type(inner).float_format();
        Ok((inner, format.ok_or_else(|| invalid!("{ty} is no floating-point type"))?))
    }
}
