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
        name: "known_float_compare",
        about: "A compare of floats whose outcome the analyses know is a constant.",
        on: On::Opcodes(&[Opcode::FCmp]),
        stage: Stage::Simplify,
        run: compare::known,
    },
    Procedure {
        name: "known_class_test",
        about: "A test of a float's class whose outcome the analyses know is a constant.",
        on: On::Intrinsics(&[Intrinsic::IS_FPCLASS]),
        stage: Stage::Simplify,
        run: classes::known,
    },
    Procedure {
        name: "constrained_operation",
        about: "A constrained operation folds as the plain one does, as far as its rounding and exceptions allow.",
        on: On::Intrinsics(&constrained::INTRINSICS),
        stage: Stage::Simplify,
        run: constrained::simplify,
    },
    Procedure {
        name: "settled_float_compare",
        about: "Of two compares of floats where one settles the other, one is enough.",
        on: On::Over(Operands::BOOLEAN, &On::Opcodes(&[Opcode::And, Opcode::Or])),
        stage: Stage::Simplify,
        run: compare::settled,
    },
    Procedure {
        name: "canonical_float_predicate",
        about: "A compare of floats whose users can all take its inverse is not `one`, `ole` or `oge`.",
        on: On::Opcodes(&[Opcode::FCmp]),
        stage: Stage::Finish,
        run: compare::canonical_predicate,
    },
    Procedure {
        name: "compare_before_conversion",
        about: "A converted value is compared with a constant as it was before.",
        on: On::Opcodes(&[Opcode::FCmp]),
        stage: Stage::Combine,
        run: |cx, inst| {
            compare::of_integer(cx, inst)
                .or_else(|| compare::of_extension(cx, inst))
                .or_else(|| compare::of_flushed(cx, inst))
        },
    },
    Procedure {
        name: "join_float_compares",
        about: "Two compares of the same floats are one, and so are two tests of one float's class.",
        on: On::Over(Operands::BOOLEAN, &On::Opcodes(LOGIC)),
        stage: Stage::Normalize,
        run: |cx, inst| compare::join(cx, inst).or_else(|| classes::join(cx, inst)),
    },
    Procedure {
        name: "exponent_test",
        about: "A test of whether a float's exponent is all zeros or all ones is a test of its class.",
        on: On::Over(Operands::made_by(&[Opcode::And]), &On::Opcodes(&[Opcode::ICmp])),
        stage: Stage::Normalize,
        run: classes::of_exponent,
    },
    Procedure {
        name: "simplify_class_test",
        about: "A test of a float's class looks past changes of sign, asks only what is open, and is a compare if it can be.",
        on: On::Intrinsics(&[Intrinsic::IS_FPCLASS]),
        stage: Stage::Combine,
        run: classes::simplify,
    },
    Procedure {
        name: "narrow_float_arithmetic",
        about: "Arithmetic on widened floats whose result is narrowed is done narrow, if that rounds the same.",
        on: On::Opcodes(&[Opcode::FPTrunc]),
        stage: Stage::Combine,
        run: narrow::narrow,
    },
    Procedure {
        name: "multiply_by_exact_inverse",
        about: "A division by a power of two is a product.",
        on: On::Opcodes(&[Opcode::FDiv]),
        stage: Stage::Combine,
        run: narrow::multiply_by_inverse,
    },
    Procedure {
        name: "demanded_classes",
        about: "What can only give a class of floats that the function may not return is left out.",
        on: On::Opcodes(&[Opcode::Ret]),
        stage: Stage::Combine,
        run: demanded::of_result,
    },
    Procedure {
        name: "even_power",
        about: "An even power does not depend on the sign.",
        on: On::Intrinsics(&[Intrinsic::POWI]),
        stage: Stage::Combine,
        run: powers::even_power,
    },
    Procedure {
        name: "join_powers",
        about: "Where rounding may change, the exponents of a product add, and a divisor takes the opposite one.",
        on: On::Over(Operands::made_by(&[Opcode::Call]), &On::Opcodes(&[Opcode::FMul, Opcode::FDiv])),
        stage: Stage::Combine,
        run: powers::join_powers,
    },
    Procedure {
        name: "magnitude_for_user",
        about: "A value or its negation, by its order with zero, is its magnitude to a user that ignores the signs of NaNs.",
        on: On::Over(Operands::made_by(&[Opcode::FNeg]), &On::Opcodes(&[Opcode::Select])),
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
