//! The operators that rules match and build. Each works lane by lane.

use serde::{Deserialize, Serialize};
use truefold_ir::{Detail, Editor, Flags, Inst, Intrinsic, Opcode, Predicate, Type};

/// An operator of the rule language, as a number that the decision tree switches on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Operator(pub(crate) u16);

/// What an [`Operator`] is in IR.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum OperatorKind {
    /// An instruction with this opcode.
    Opcode(Opcode),
    /// An `icmp` or `fcmp` with this predicate.
    Compare(Predicate),
    /// `getelementptr i8` with one index.
    PtrAdd,
    /// `getelementptr` with one index, and then the size of what that counts.
    Gep,
    /// The same with a second index that is a constant, and last the bytes which that adds.
    Member,
    /// `extractvalue` of the first or second field of an overflow intrinsic's result.
    Field(u32),
    /// A call of this intrinsic.
    Intrinsic(Intrinsic),
}

const FIRST_COMPARE: u16 = 128;
const PTR_ADD: u16 = 192;
const GEP: u16 = 193;
const MEMBER: u16 = 194;
const FIRST_FIELD: u16 = 195;
const FIRST_INTRINSIC: u16 = 256;

/// A signature has a letter for each operand, then `>` and one for the result. The same letter is the same type:
/// `a` and `b` are integers, `f` and `g` floats, `n` and `m` either, `x` an integer or a pointer, `p` a pointer,
/// `t` and `u` anything, `1` is `i1` and `4` is `i32`. `z` is an `i1` that must be a literal and may be left out.
const OPCODES: &[(&[Opcode], &str)] = {
    use Opcode::*;
    &[
        (&[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor], "aa>a"),
        (&[FAdd, FSub, FMul, FDiv, FRem], "ff>f"),
        (&[FNeg], "f>f"),
        (&[Trunc, ZExt, SExt], "a>b"),
        (&[FPToUI, FPToSI], "f>a"),
        (&[UIToFP, SIToFP], "a>f"),
        (&[FPTrunc, FPExt], "f>g"),
        (&[PtrToInt], "p>a"),
        (&[IntToPtr], "a>p"),
        (&[BitCast], "n>m"),
        (&[Select, Br], "1tt>t"),
        (&[Freeze], "t>t"),
    ]
};

/// An overflow intrinsic is typed as its first field.
const INTRINSICS: &[(&[Intrinsic], &str)] = {
    use Intrinsic as I;
    &[
        (&[I::UMIN, I::UMAX, I::SMIN, I::SMAX], "aa>a"),
        (&[I::UADD_SAT, I::SADD_SAT, I::USUB_SAT, I::SSUB_SAT, I::USHL_SAT, I::SSHL_SAT], "aa>a"),
        (&Operator::OVERFLOW_INTRINSICS, "aa>a"),
        (&[I::UCMP, I::SCMP], "aa>b"),
        (&[I::ABS, I::CTLZ, I::CTTZ], "az>a"),
        (&[I::CTPOP, I::BSWAP, I::BITREVERSE], "a>a"),
        (&[I::FSHL, I::FSHR], "aaa>a"),
        (&[I::FABS, I::SQRT, I::CANONICALIZE], "f>f"),
        (&[I::FLOOR, I::CEIL, I::TRUNC, I::ROUND, I::ROUNDEVEN, I::RINT, I::NEARBYINT], "f>f"),
        (&[I::COPYSIGN, I::MINNUM, I::MAXNUM, I::MINIMUM, I::MAXIMUM, I::MINIMUMNUM, I::MAXIMUMNUM], "ff>f"),
        (&[I::FMA, I::FMULADD], "fff>f"),
        (&[I::LDEXP], "fa>f"),
    ]
};

impl From<OperatorKind> for Operator {
    #[inline]
    fn from(kind: OperatorKind) -> Self {
        Self(match kind {
            OperatorKind::Opcode(opcode) => opcode as u16,
            OperatorKind::Compare(predicate) => FIRST_COMPARE + predicate as u16,
            OperatorKind::PtrAdd => PTR_ADD,
            OperatorKind::Gep => GEP,
            OperatorKind::Member => MEMBER,
            OperatorKind::Field(field) => FIRST_FIELD + field as u16,
            OperatorKind::Intrinsic(intrinsic) => FIRST_INTRINSIC + intrinsic.index() as u16,
        })
    }
}

impl Operator {
    const OVERFLOW_INTRINSICS: [Intrinsic; 6] = [
        Intrinsic::UADD_WITH_OVERFLOW,
        Intrinsic::SADD_WITH_OVERFLOW,
        Intrinsic::USUB_WITH_OVERFLOW,
        Intrinsic::SSUB_WITH_OVERFLOW,
        Intrinsic::UMUL_WITH_OVERFLOW,
        Intrinsic::SMUL_WITH_OVERFLOW,
    ];

    /// The operator of an opcode.
    #[inline]
    pub const fn of_opcode(opcode: Opcode) -> Self {
        Self(opcode as u16)
    }

    /// What it is in IR.
    #[inline]
    pub fn kind(self) -> OperatorKind {
        let kind = match self.0 {
            code @ ..FIRST_COMPARE => Some(OperatorKind::Opcode(Opcode::ALL[usize::from(code)])),
            code @ ..PTR_ADD => Predicate::from_code((code - FIRST_COMPARE).into()).map(OperatorKind::Compare),
            PTR_ADD => Some(OperatorKind::PtrAdd),
            GEP => Some(OperatorKind::Gep),
            MEMBER => Some(OperatorKind::Member),
            code @ ..FIRST_INTRINSIC => Some(OperatorKind::Field((code - FIRST_FIELD).into())),
            code => Intrinsic::from_index((code - FIRST_INTRINSIC).into()).map(OperatorKind::Intrinsic),
        };
        kind.expect("it was made from a kind")
    }

    /// The opcode of the instructions that apply it.
    pub(crate) fn opcode(self) -> Opcode {
        match self.kind() {
            OperatorKind::Opcode(opcode) => opcode,
            OperatorKind::Compare(predicate) if predicate.is_int() => Opcode::ICmp,
            OperatorKind::Compare(_) => Opcode::FCmp,
            OperatorKind::PtrAdd | OperatorKind::Gep | OperatorKind::Member => Opcode::GetElementPtr,
            OperatorKind::Field(_) => Opcode::ExtractValue,
            OperatorKind::Intrinsic(_) => Opcode::Call,
        }
    }

    /// The operator that an instruction applies, if the rule language can speak of it.
    #[inline]
    pub(crate) fn of_inst(editor: &Editor<'_>, inst: Inst) -> Option<Self> {
        let op = editor.op(inst);
        match op.opcode {
            Opcode::ICmp | Opcode::FCmp => Some(OperatorKind::Compare(op.predicate()?).into()),
            Opcode::Call if op.call()?.bundles.is_some() => None,
            Opcode::Call => Some(OperatorKind::Intrinsic(editor.intrinsic_of(inst)?).into()),
            Opcode::PtrToInt | Opcode::IntToPtr | Opcode::BitCast | Opcode::GetElementPtr | Opcode::ExtractValue => {
                Self::of_restricted(editor, inst)
            }
            opcode => Some(Self::of_opcode(opcode)),
        }
    }

    /// These work lane by lane only if shapes agree, and are proved only for pointers that are plain addresses.
    #[inline(never)]
    fn of_restricted(editor: &Editor<'_>, inst: Inst) -> Option<Self> {
        let (ctx, op) = (editor.ctx, editor.op(inst));
        let (pointer, integer, operator) = match (op.opcode, editor.operands(inst)) {
            (Opcode::ExtractValue, _) if let Detail::Indices(path) = op.detail => {
                let &[field @ 0..2] = ctx.indices(path) else { return None };
                return Some(OperatorKind::Field(field).into());
            }
            (Opcode::BitCast, &[from]) => {
                let same_shape = ctx.with_scalar_type(op.ty, ctx.scalar_type(editor.ty(from))) == editor.ty(from);
                return same_shape.then_some(Self::of_opcode(op.opcode));
            }
            (Opcode::PtrToInt, &[from]) => (editor.ty(from), op.ty, Self::of_opcode(op.opcode)),
            (Opcode::IntToPtr, &[from]) => (op.ty, editor.ty(from), Self::of_opcode(op.opcode)),
            (_, &[base, offset]) if op.detail == Detail::Gep(Type::I8) => {
                (editor.ty(base), editor.ty(offset), Self(PTR_ADD))
            }
            _ => return None,
        };
        let width = crate::LaneType::plain_width(ctx, ctx.scalar_type(pointer))?;
        (integer == ctx.with_scalar_type(pointer, Type::int(width))).then_some(operator)
    }

    /// The operator with this name, and its signature.
    pub(crate) fn named(name: &str) -> Option<(Self, &'static str)> {
        let float_predicate = |word: &str| Predicate::float_from_keyword(word.as_bytes());
        let kind = match name {
            "ptradd" => OperatorKind::PtrAdd,
            "gep" => OperatorKind::Gep,
            "member" => OperatorKind::Member,
            "wrapped" => OperatorKind::Field(0),
            "overflowed" => OperatorKind::Field(1),
            "ftrunc" => OperatorKind::Intrinsic(Intrinsic::TRUNC),
            "ord" | "uno" => OperatorKind::Compare(float_predicate(name)?),
            "true" | "false" => return None,
            _ => (Opcode::from_keyword(name.as_bytes()).map(OperatorKind::Opcode))
                .or_else(|| Predicate::int_from_keyword(name.as_bytes()).map(OperatorKind::Compare))
                .or_else(|| float_predicate(name.strip_prefix('f')?).map(OperatorKind::Compare))
                .or_else(|| {
                    Intrinsic::from_name(format!("llvm.{}", name.replace('_', "."))).map(OperatorKind::Intrinsic)
                })?,
        };
        let operator = Self::from(kind);
        Some((operator, operator.signature()?)).filter(|_| operator.name() == name)
    }

    /// Its name in a rule.
    pub fn name(self) -> String {
        match self.kind() {
            OperatorKind::Opcode(opcode) => opcode.to_string(),
            OperatorKind::Compare(p) if p.is_int() || matches!(p, Predicate::FOrd | Predicate::FUno) => {
                p.keyword().into()
            }
            OperatorKind::Compare(predicate) => format!("f{}", predicate.keyword()),
            OperatorKind::PtrAdd => "ptradd".into(),
            OperatorKind::Gep => "gep".into(),
            OperatorKind::Member => "member".into(),
            OperatorKind::Field(field) => ["wrapped", "overflowed"][field as usize].into(),
            OperatorKind::Intrinsic(Intrinsic::TRUNC) => "ftrunc".into(),
            OperatorKind::Intrinsic(intrinsic) => intrinsic.name()["llvm.".len()..].replace('.', "_"),
        }
    }

    pub(crate) fn signature(self) -> Option<&'static str> {
        fn find<T: PartialEq>(table: &[(&[T], &'static str)], key: T) -> Option<&'static str> {
            table.iter().find(|(keys, _)| keys.contains(&key)).map(|&(_, signature)| signature)
        }
        match self.kind() {
            OperatorKind::Opcode(opcode) => find(OPCODES, opcode),
            OperatorKind::Compare(predicate) => Some(if predicate.is_int() { "xx>1" } else { "ff>1" }),
            OperatorKind::PtrAdd => Some("pa>p"),
            OperatorKind::Gep => Some("pab>p"),
            OperatorKind::Member => Some("pabb>p"),
            OperatorKind::Field(field) => Some(["a>a", "a>1"][field as usize]),
            OperatorKind::Intrinsic(intrinsic) => find(INTRINSICS, intrinsic),
        }
    }

    /// The predicate of a compare.
    #[inline]
    pub fn predicate(self) -> Option<Predicate> {
        if let OperatorKind::Compare(predicate) = self.kind() { Some(predicate) } else { None }
    }

    /// The operator that gives the same result when its first two operands are exchanged.
    pub(crate) fn commuted(self) -> Option<Self> {
        match self.kind() {
            OperatorKind::Opcode(opcode) => opcode.is_commutative().then_some(self),
            OperatorKind::Compare(predicate) => Some(OperatorKind::Compare(predicate.swapped()).into()),
            OperatorKind::Intrinsic(intrinsic) => intrinsic.is_commutative().then_some(self),
            OperatorKind::PtrAdd | OperatorKind::Gep | OperatorKind::Member | OperatorKind::Field(_) => None,
        }
    }

    /// The flags that it can carry, if its type is one that takes fast-math flags.
    pub fn allowed_flags(self) -> Flags {
        match self.kind() {
            OperatorKind::Opcode(opcode) => opcode.allowed_flags(),
            OperatorKind::Compare(predicate) if predicate.is_int() => Flags::SAMESIGN,
            OperatorKind::Compare(_) => Flags::FAST,
            OperatorKind::PtrAdd | OperatorKind::Gep | OperatorKind::Member => Opcode::GetElementPtr.allowed_flags(),
            OperatorKind::Field(_) => Flags::NONE,
            OperatorKind::Intrinsic(_) => Flags::FAST.when(self.signature().is_some_and(|s| s.ends_with('f'))),
        }
    }

    /// Whether its result is a pair: the wrapped value, and whether that overflowed.
    pub fn gives_pair(self) -> bool {
        matches!(self.kind(), OperatorKind::Intrinsic(intrinsic) if Self::OVERFLOW_INTRINSICS.contains(&intrinsic))
    }

    /// Whether the operand at this position is a scalar literal whatever the shape of the others.
    pub fn takes_literal(self, position: usize) -> bool {
        use Intrinsic as I;
        position == 1 && matches!(self.kind(), OperatorKind::Intrinsic(I::ABS | I::CTLZ | I::CTTZ))
    }

    /// Whether some operands make it undefined behaviour.
    pub fn may_trap(self) -> bool {
        matches!(self.kind(), OperatorKind::Opcode(opcode) if opcode.is_int_division() || opcode == Opcode::Br)
    }

    /// Whether its operands after the second are sizes from the data layout, and no values of the instruction.
    pub fn reads_layout(self) -> bool {
        matches!(self.kind(), OperatorKind::Gep | OperatorKind::Member)
    }
}
