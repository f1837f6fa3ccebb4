//! Floating-point folds that compute with predicates, classes or formats.

mod classes;
mod compare;
mod constrained;
mod demanded;
mod narrow;
mod powers;

use truefold_ir::{DenormalMode, FloatFormat, Intrinsic, Opcode, Value};

use crate::{Combiner, On, Operands, Procedure, Stage};

const LOGIC: &[Opcode] = &[Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Select];

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // fcmp olt (llvm.fabs(%x)), 0.0  =>  false
        name: "known_float_compare",
        about: "A compare of floats whose outcome the analyses know is a constant.",
        llvm: &["simplifyFCmpInst"],
        on: On::Opcodes(&[Opcode::FCmp]),
        stage: Stage::Simplify,
        run: compare::known,
    },
    Procedure {
        // fcmp olt %v, <0.0, -0.0>  =>  fcmp olt %v, zeroinitializer
        name: "compare_with_mixed_zeros",
        about: "A vector of zeros of either sign compares as one of positive zeros.",
        llvm: &["visitFCmpInst"],
        on: On::Over(Operands::VECTOR, &On::Opcodes(&[Opcode::FCmp])),
        stage: Stage::Normalize,
        run: compare::with_mixed_zeros,
    },
    Procedure {
        // llvm.is.fpclass((uitofp %x), nan)  =>  false
        name: "known_class_test",
        about: "A test of a float's class whose outcome the analyses know is a constant.",
        llvm: &["foldIntrinsicIsFPClass"],
        on: On::Intrinsics(&[Intrinsic::IS_FPCLASS]),
        stage: Stage::Simplify,
        run: classes::known,
    },
    Procedure {
        // constrained.fadd(1.0, 2.0, round.dynamic, fpexcept.strict)  =>  3.0
        name: "constrained_operation",
        about: "A constrained operation folds as the plain one does, as far as its rounding and exceptions allow.",
        llvm: &["simplifyConstrainedFPCall"],
        on: On::Intrinsics(&constrained::INTRINSICS),
        stage: Stage::Simplify,
        run: constrained::simplify,
    },
    Procedure {
        // and (fcmp ord %x, 0.0), (fcmp olt %x, %y)  =>  fcmp olt %x, %y
        name: "settled_float_compare",
        about: "Of two compares of floats where one settles the other, one is enough.",
        llvm: &["simplifyAndOrOfFCmps"],
        on: On::Over(Operands::BOOLEAN, &On::Opcodes(&[Opcode::And, Opcode::Or])),
        stage: Stage::Simplify,
        run: compare::settled,
    },
    Procedure {
        // br (fcmp oge %x, %y), %a, %b  =>  br (fcmp ult %x, %y), %b, %a
        name: "canonical_float_predicate",
        about: "A compare of floats whose users can all take its inverse is not `one`, `ole` or `oge`.",
        llvm: &["isCanonicalPredicate"],
        on: On::Opcodes(&[Opcode::FCmp]),
        stage: Stage::Finish,
        run: compare::canonical_predicate,
    },
    Procedure {
        // fcmp olt (sitofp i8 %x), 2.5  =>  icmp slt %x, 3
        name: "compare_before_conversion",
        about: "A converted value is compared with a constant as it was before.",
        llvm: &["foldFCmpIntToFPConst"],
        on: On::Opcodes(&[Opcode::FCmp]),
        stage: Stage::Combine,
        run: |cx, inst| {
            compare::of_integer(cx, inst)
                .or_else(|| compare::of_extension(cx, inst))
                .or_else(|| compare::of_flushed(cx, inst))
        },
    },
    Procedure {
        // or (fcmp olt %x, %y), (fcmp oeq %x, %y)  =>  fcmp ole %x, %y
        name: "join_float_compares",
        about: "Two compares of the same floats are one, and so are two tests of one float's class.",
        llvm: &["foldLogicOfFCmps", "foldLogicOfIsFPClass"],
        on: On::Over(Operands::BOOLEAN, &On::Opcodes(LOGIC)),
        stage: Stage::Normalize,
        run: |cx, inst| compare::join(cx, inst).or_else(|| classes::join(cx, inst)),
    },
    Procedure {
        // icmp eq (and (bitcast float %x), 0x7f800000), 0  =>  llvm.is.fpclass(%x, zero | sub)
        name: "exponent_test",
        about: "A test of whether a float's exponent is all zeros or all ones is a test of its class.",
        llvm: &[],
        on: On::Over(Operands::made_by(&[Opcode::And]), &On::Opcodes(&[Opcode::ICmp])),
        stage: Stage::Normalize,
        run: classes::of_exponent,
    },
    Procedure {
        // llvm.is.fpclass(%x, nan)  =>  fcmp uno %x, 0.0
        name: "simplify_class_test",
        about: "A test of a float's class looks past changes of sign, asks only what is open, and is a compare if it can be.",
        llvm: &["foldIntrinsicIsFPClass"],
        on: On::Intrinsics(&[Intrinsic::IS_FPCLASS]),
        stage: Stage::Combine,
        run: classes::simplify,
    },
    Procedure {
        // fptrunc (fadd (fpext float %x), (fpext float %y)) to float  =>  fadd float %x, %y
        name: "narrow_float_arithmetic",
        about: "Arithmetic on widened floats whose result is narrowed is done narrow, if that rounds the same.",
        llvm: &["visitFPTrunc"],
        on: On::Opcodes(&[Opcode::FPTrunc]),
        stage: Stage::Combine,
        run: narrow::narrow,
    },
    Procedure {
        // fdiv %x, 4.0  =>  fmul %x, 0.25
        name: "multiply_by_exact_inverse",
        about: "A division by a power of two is a product.",
        llvm: &["foldFDivConstantDivisor"],
        on: On::Opcodes(&[Opcode::FDiv]),
        stage: Stage::Combine,
        run: narrow::multiply_by_inverse,
    },
    Procedure {
        // ret nofpclass(inf) (select %c, +inf, %x)  =>  ret %x
        name: "demanded_classes",
        about: "What can only give a class of floats that the function may not return is left out.",
        llvm: &["SimplifyDemandedFPClass", "SimplifyDemandedUseFPClass"],
        on: On::Opcodes(&[Opcode::Ret]),
        stage: Stage::Combine,
        run: demanded::of_result,
    },
    Procedure {
        // llvm.powi((fneg %x), 4)  =>  llvm.powi(%x, 4)
        name: "even_power",
        about: "An even power does not depend on the sign.",
        llvm: &[],
        on: On::Intrinsics(&[Intrinsic::POWI]),
        stage: Stage::Combine,
        run: powers::even_power,
    },
    Procedure {
        // fmul reassoc (llvm.powi(%x, 3)), %x  =>  llvm.powi(%x, 4)
        name: "join_powers",
        about: "Where rounding may change, the exponents of a product add, and a divisor takes the opposite one.",
        llvm: &["foldPowiReassoc", "foldFDivPowDivisor", "foldFMulReassoc"],
        on: On::Over(Operands::made_by(&[Opcode::Call]), &On::Opcodes(&[Opcode::FMul, Opcode::FDiv])),
        stage: Stage::Combine,
        run: powers::join_powers,
    },
    Procedure {
        // fptosi (select (fcmp olt %x, 0.0), (fneg %x), %x)  =>  fptosi (llvm.fabs(%x))
        name: "magnitude_for_user",
        about: "A value or its negation, by its order with zero, is its magnitude to a user that ignores the signs of NaNs.",
        llvm: &["foldSelectWithFCmpToFabs"],
        on: On::Over(Operands::made_by(&[Opcode::FNeg, Opcode::FSub]), &On::Opcodes(&[Opcode::Select])),
        stage: Stage::Combine,
        run: demanded::magnitude_for_user,
    },
];

impl Combiner<'_, '_> {
    /// The format of a value's lanes, unless it is a pair of doubles.
    fn format_of(&self, value: Value) -> Option<FloatFormat> {
        self.ctx.scalar_type(self.ed.ty(value)).float_format().filter(|&format| format != FloatFormat::PpcDoubleDouble)
    }

    fn denormal_mode(&self, format: FloatFormat) -> DenormalMode {
        self.ctx.denormal_mode(self.ed.function_attrs(), format)
    }
}
