//! The terms agree with the constant folder's arithmetic, which is written apart from them.

use truefold_ir::eval::{self, NoValue, Outcome, Scalar};
use truefold_ir::{DenormalMode, Detail, Flags, Intrinsic, Opcode, Operation, Predicate, Type};

use super::{Lane, Meaning};
use crate::term::{Program, Sampler, Shape, Side, Terms};

/// Builds `symbolic` on variables, so that the simplifier is tested too, and compares it on samples.
fn agree(
    what: &str,
    types: &[Type],
    symbolic: impl for<'t> Fn(&mut Meaning<'t>, &[Lane<'t>]) -> Option<Lane<'t>>,
    concrete: impl Fn(&[Scalar]) -> Outcome,
) {
    let terms = Terms::default();
    let mut meaning = Meaning::new(&terms, Side::Source);
    meaning.is_plain = true;
    let input = |(index, &ty): (usize, &Type)| {
        let width = ty.int_width().or(ty.float_format().map(|format| format.width())).unwrap();
        let shape = ty.float_format().map_or(Shape::Int, Shape::Float);
        Lane::of_type(ty, terms.input(index, shape, width, &[]), terms.bool(false))
    };
    let inputs: Vec<_> = types.iter().enumerate().map(input).collect();
    let result = symbolic(&mut meaning, &inputs).unwrap_or_else(|| panic!("{what} is not modelled"));
    let mut roots = vec![result.bits, result.poison, meaning.undefined];
    roots.extend(inputs.iter().map(|lane| lane.bits));
    let (mut program, mut sampler) = (Program::new(&roots), Sampler::new(Vec::new()));
    for _ in 0..150 {
        sampler.run(&mut program);
        let values = inputs.iter().map(|lane| program.value(lane.bits).clone());
        let args: Vec<_> = values.zip(types).map(|(bits, &ty)| Scalar::from_bits(ty, bits)).collect();
        let found = match () {
            _ if program.holds(meaning.undefined) => Err(NoValue::Undefined),
            _ if program.holds(result.poison) => Err(NoValue::Poison),
            _ => Ok(program.value(result.bits).clone()),
        };
        match concrete(&args) {
            Ok(Scalar::Float(nan)) if nan.is_nan() => {
                let bits = found.unwrap().to_u128().unwrap();
                assert!(truefold_ir::Float::from_bits(nan.format(), bits).is_nan(), "{what} {args:?}");
            }
            Err(NoValue::Unknown) => {}
            expected => assert_eq!(found, expected.map(|value| value.bits()), "{what} {args:?}"),
        }
    }
}

fn operation_agrees(op: Operation, types: &[Type]) {
    let concrete = |args: &[Scalar]| eval::operation(&op, op.ty, DenormalMode::IEEE, args);
    agree(&format!("{op:?}"), types, |meaning, args| meaning.operation(&op, op.ty, args), concrete);
}

fn intrinsics_agree(ids: &[Intrinsic], ty: Type, types: &[Type]) {
    for &id in ids {
        let concrete = |args: &[Scalar]| eval::intrinsic(id, Flags::NONE, ty, DenormalMode::IEEE, args);
        agree(id.name(), types, |meaning, args| meaning.intrinsic(id, Flags::NONE, ty, args), concrete);
    }
}

fn pairs_agree(ids: &[Intrinsic], second: Type, types: &[Type]) {
    for (&id, field) in ids.iter().flat_map(|id| [(id, 0), (id, 1)]) {
        let concrete = |args: &[Scalar]| match args {
            [Scalar::Float(x)] if x.is_nan() || x.is_infinite() => Err(NoValue::Unknown),
            _ => Ok(eval::intrinsic_pair(id, second, DenormalMode::IEEE, args)?[field].clone()),
        };
        agree(id.name(), types, |meaning, args| Some(meaning.intrinsic_pair(id, second, args)?[field]), concrete);
    }
}

fn with_each_flag(op: Operation, types: &[Type]) {
    for flags in (op.opcode.allowed_flags() & Flags::POISONING).iter().chain([Flags::NONE]) {
        operation_agrees(op.with_flags(flags), types);
    }
}

#[test]
fn integers_agree_with_the_folder() {
    use Intrinsic as I;
    for ty in [1, 2, 7, 32, 65].map(Type::int) {
        for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is_int_binary()) {
            with_each_flag(Operation::new(opcode, ty), &[ty, ty]);
        }
        for predicate in Predicate::INT {
            with_each_flag(Operation::new(Opcode::ICmp, Type::I1).with_detail(Detail::Compare(predicate)), &[ty, ty]);
        }
        with_each_flag(Operation::new(Opcode::Trunc, ty), &[Type::int(70)]);
        with_each_flag(Operation::new(Opcode::ZExt, Type::int(70)), &[ty]);
        with_each_flag(Operation::new(Opcode::SExt, Type::int(70)), &[ty]);
        intrinsics_agree(&[I::ABS, I::CTLZ, I::CTTZ], ty, &[ty, Type::I1]);
        intrinsics_agree(&[I::CTPOP, I::BITREVERSE], ty, &[ty]);
        intrinsics_agree(&[I::UMIN, I::UMAX, I::SMIN, I::SMAX, I::USHL_SAT, I::SSHL_SAT], ty, &[ty, ty]);
        intrinsics_agree(&[I::UADD_SAT, I::SADD_SAT, I::USUB_SAT, I::SSUB_SAT], ty, &[ty, ty]);
        intrinsics_agree(&[I::UCMP, I::SCMP], Type::I8, &[ty, ty]);
        intrinsics_agree(&[I::FSHL, I::FSHR], ty, &[ty, ty, ty]);
        pairs_agree(&[I::UADD_WITH_OVERFLOW, I::USUB_WITH_OVERFLOW, I::UMUL_WITH_OVERFLOW], Type::I1, &[ty, ty]);
        pairs_agree(&[I::SADD_WITH_OVERFLOW, I::SSUB_WITH_OVERFLOW, I::SMUL_WITH_OVERFLOW], Type::I1, &[ty, ty]);
    }
}

#[test]
fn floats_agree_with_the_folder() {
    use Intrinsic as I;
    for ty in [Type::HALF, Type::FLOAT, Type::DOUBLE] {
        for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is_float_binary()) {
            with_each_flag(Operation::new(opcode, ty), &[ty, ty]);
        }
        for predicate in Predicate::FLOAT {
            with_each_flag(Operation::new(Opcode::FCmp, Type::I1).with_detail(Detail::Compare(predicate)), &[ty, ty]);
        }
        for int in [Type::I1, Type::I8, Type::I64] {
            with_each_flag(Operation::new(Opcode::FPToUI, int), &[ty]);
            with_each_flag(Operation::new(Opcode::FPToSI, int), &[ty]);
            with_each_flag(Operation::new(Opcode::UIToFP, ty), &[int]);
            with_each_flag(Operation::new(Opcode::SIToFP, ty), &[int]);
            intrinsics_agree(&[I::FPTOUI_SAT, I::FPTOSI_SAT], int, &[ty]);
            intrinsics_agree(&[I::LDEXP], ty, &[ty, int]);
        }
        with_each_flag(Operation::new(Opcode::FPExt, Type::float(truefold_ir::FloatFormat::Quad)), &[ty]);
        intrinsics_agree(&[I::FABS, I::SQRT, I::FLOOR, I::CEIL, I::TRUNC, I::ROUND, I::RINT, I::SIN], ty, &[ty]);
        intrinsics_agree(&[I::MINNUM, I::MAXNUM, I::MINIMUM, I::MAXIMUM, I::MINIMUMNUM, I::COPYSIGN], ty, &[ty, ty]);
        intrinsics_agree(&[I::FMA, I::FMULADD], ty, &[ty, ty, ty]);
        pairs_agree(&[I::FREXP], Type::I32, &[ty]);
    }
}
