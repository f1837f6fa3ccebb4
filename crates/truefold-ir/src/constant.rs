//! Constants, each in one canonical form.

use crate::{Const, Context, Float, Global, Int, Md, Operation, Symbol, Type, TypeKind, Value};

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ConstData {
    pub ty: Type,
    pub kind: ConstKind,
}

/// What a [`Const`] is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum ConstKind {
    /// An integer, or a vector with this integer in every lane.
    Int(Int),
    /// A floating-point number, or a vector with this number in every lane.
    Float(Float),
    /// `null`, `none` or `zeroinitializer`, of a type whose lanes are not numbers.
    Zero,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// The members of a vector, an array or a structure that no other form describes.
    Aggregate(Box<[Const]>),
    /// An array of `i8` that is not all zeros.
    Bytes(Box<[u8]>),
    /// The address of a global.
    Global(Global),
    /// A constant expression.
    Expr(Box<ConstExpr>),
    /// `blockaddress`. [`Body::labelled_block`](crate::Body::labelled_block) finds the block.
    BlockAddress(Global, BlockLabel),
    /// `dso_local_equivalent`
    DsoLocalEquivalent(Global),
    /// `no_cfi`
    NoCfi(Global),
    /// `ptrauth`: the pointer, the key, the discriminator, the address discriminator and the deactivation symbol.
    PtrAuth(Box<[Const; 5]>),
    /// Inline assembly, as a callee.
    InlineAsm(Box<InlineAsm>),
    /// Metadata, as an operand.
    Metadata(Md),
}

/// An operation on constants that could not be folded.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ConstExpr {
    /// The operation.
    pub op: Operation,
    /// Its operands.
    pub operands: Box<[Const]>,
    /// The `inrange` bounds of a `getelementptr`.
    pub in_range: Option<(Int, Int)>,
}

/// The name by which a `blockaddress` knows a block: any number that is unique within the function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct BlockLabel(pub u32);

/// A piece of inline assembly.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct InlineAsm {
    /// The function type that it is called with.
    pub signature: Type,
    /// The assembly text.
    pub text: Symbol,
    /// The operand constraints.
    pub constraints: Symbol,
    /// `sideeffect`
    pub side_effects: bool,
    /// `alignstack`
    pub align_stack: bool,
    /// `inteldialect`
    pub intel_dialect: bool,
    /// `unwind`
    pub unwinds: bool,
}

impl Context {
    /// Interns a constant that is already in canonical form. [`Self::zero`] and [`Self::aggregate`] find that form.
    #[inline]
    pub fn constant(&self, ty: Type, kind: ConstKind) -> Const {
        Const::new(self.constants.intern(ConstData { ty, kind }))
    }

    /// What a constant is.
    #[inline]
    pub fn const_kind(&self, constant: Const) -> &ConstKind {
        &self.constants[constant.index()].kind
    }

    /// The type of a constant.
    #[inline]
    pub fn const_type(&self, constant: Const) -> Type {
        self.constants[constant.index()].ty
    }

    /// Every constant that has been interned, used or not, in no reliable order.
    pub fn constants(&self) -> impl Iterator<Item = Const> {
        self.constants.iter().map(|(index, _)| Const::new(index))
    }

    /// One more than the largest index of a constant.
    pub fn const_count(&self) -> usize {
        self.constants.count()
    }

    /// An integer, or its splat if `ty` is a vector type.
    #[inline]
    pub fn int(&self, ty: Type, value: Int) -> Const {
        debug_assert_eq!(self.lane_width(ty), Some(value.width()));
        self.constant(ty, ConstKind::Int(value))
    }

    /// A small integer, sign-extended or truncated to the lanes of `ty`.
    ///
    /// # Panics
    /// If those lanes are not integers.
    #[inline]
    pub fn small_int(&self, ty: Type, value: i64) -> Const {
        self.int(ty, Int::signed(self.lane_width(ty).expect("an integer type"), value))
    }

    /// `true` or `false`.
    #[inline]
    pub fn bool(&self, value: bool) -> Const {
        self.small_int(Type::I1, value.into())
    }

    /// A floating-point number, or its splat if `ty` is a vector type.
    pub fn float(&self, ty: Type, value: Float) -> Const {
        debug_assert_eq!(self.scalar_type(ty).float_format(), Some(value.format()));
        self.constant(ty, ConstKind::Float(value))
    }

    /// The value of a type whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Const {
        match self.type_kind(self.scalar_type(ty)) {
            TypeKind::Int(width) => self.int(ty, Int::zero(width)),
            TypeKind::Float(format) => self.float(ty, Float::from_bits(format, 0)),
            _ => self.constant(ty, ConstKind::Zero),
        }
    }

    /// `undef`
    pub fn undef(&self, ty: Type) -> Const {
        self.constant(ty, ConstKind::Undef)
    }

    /// `poison`
    pub fn poison(&self, ty: Type) -> Const {
        self.constant(ty, ConstKind::Poison)
    }

    /// An array of `i8`.
    pub fn byte_array(&self, bytes: &[u8]) -> Const {
        let kind = if bytes.iter().all(|&byte| byte == 0) { ConstKind::Zero } else { ConstKind::Bytes(bytes.into()) };
        self.constant(self.array_type(Type::I8, bytes.len() as u64), kind)
    }

    /// Metadata as an operand.
    pub fn metadata_operand(&self, metadata: Md) -> Const {
        self.constant(Type::METADATA, ConstKind::Metadata(metadata))
    }

    /// A fixed vector, an array or a structure with these members, which must suit `ty`.
    pub fn aggregate(&self, ty: Type, members: &[Const]) -> Const {
        let all = |test: fn(&Self, Const) -> bool| members.iter().all(|&member| test(self, member));
        if all(Self::is_zero) {
            return self.zero(ty);
        }
        let first = self.const_kind(members[0]);
        let uniform = match first {
            ConstKind::Poison => all(Self::is_poison),
            ConstKind::Undef => all(Self::is_undef),
            ConstKind::Int(_) | ConstKind::Float(_) => ty.is_vector() && members.iter().all(|&m| m == members[0]),
            _ => false,
        };
        if uniform {
            return self.constant(ty, first.clone());
        }
        let byte = |&member: &Const| Some(self.as_int(member)?.to_u64()? as u8);
        if ty.is_array()
            && self.const_type(members[0]) == Type::I8
            && let Some(bytes) = members.iter().map(byte).collect()
        {
            return self.constant(ty, ConstKind::Bytes(bytes));
        }
        self.constant(ty, ConstKind::Aggregate(members.into()))
    }

    /// A lane, an element or a field of a constant. `None` past the end, and for a constant expression.
    pub fn member(&self, constant: Const, index: u64) -> Option<Const> {
        let ty = self.const_type(constant);
        let count = self.member_count(ty).or_else(|| Some(self.as_vector(ty)?.lanes.into()))?;
        let member_type = self.member_type(ty, index).filter(|_| index < count)?;
        match self.const_kind(constant) {
            ConstKind::Aggregate(members) => Some(members[index as usize]),
            ConstKind::Bytes(bytes) => Some(self.small_int(Type::I8, bytes[index as usize].into())),
            ConstKind::Zero => Some(self.zero(member_type)),
            kind @ (ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Undef | ConstKind::Poison) => {
                Some(self.constant(member_type, kind.clone()))
            }
            _ => None,
        }
    }

    /// The constants that a constant is directly made of.
    pub fn const_operands(&self, constant: Const) -> &[Const] {
        match self.const_kind(constant) {
            ConstKind::Aggregate(members) => members,
            ConstKind::Expr(expr) => &expr.operands,
            ConstKind::PtrAuth(parts) => &parts[..],
            _ => &[],
        }
    }

    /// What a value is, if it is a constant.
    #[inline]
    pub fn as_const(&self, value: impl Into<Value>) -> Option<&ConstKind> {
        Some(self.const_kind(value.into().as_const()?))
    }

    /// The integer that a value is, or has in every lane.
    #[inline]
    pub fn as_int(&self, value: impl Into<Value>) -> Option<&Int> {
        if let ConstKind::Int(int) = self.as_const(value)? { Some(int) } else { None }
    }

    /// The floating-point number that a value is, or has in every lane.
    #[inline]
    pub fn as_float(&self, value: impl Into<Value>) -> Option<Float> {
        if let ConstKind::Float(float) = self.as_const(value)? { Some(*float) } else { None }
    }

    /// The global whose address a value is.
    #[inline]
    pub fn as_global(&self, value: impl Into<Value>) -> Option<Global> {
        if let ConstKind::Global(global) = self.as_const(value)? { Some(*global) } else { None }
    }

    /// The metadata that an operand wraps.
    #[inline]
    pub fn as_metadata(&self, value: impl Into<Value>) -> Option<Md> {
        if let ConstKind::Metadata(metadata) = self.as_const(value)? { Some(*metadata) } else { None }
    }

    /// Whether a value is a constant whose bits are all zero.
    #[inline]
    pub fn is_zero(&self, value: impl Into<Value>) -> bool {
        match self.as_const(value) {
            Some(ConstKind::Int(int)) => int.is_zero(),
            Some(ConstKind::Float(float)) => float.bits() == 0,
            Some(ConstKind::Zero) => true,
            _ => false,
        }
    }

    /// Whether a value is the constant `poison`.
    #[inline]
    pub fn is_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.as_const(value), Some(ConstKind::Poison))
    }

    /// Whether a value is the constant `undef`, which `poison` is not.
    #[inline]
    pub fn is_undef(&self, value: impl Into<Value>) -> bool {
        matches!(self.as_const(value), Some(ConstKind::Undef))
    }

    /// Whether a value is the constant `undef` or `poison`.
    #[inline]
    pub fn is_undef_or_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.as_const(value), Some(ConstKind::Undef | ConstKind::Poison))
    }
}
