//! The cases that the language reference singles out.

use super::*;
use crate::FloatFormat::Single;
use crate::{Intrinsic, Predicate};

fn byte(value: i64) -> Int {
    Int::signed(8, value)
}

fn single(value: f64) -> Float {
    Float::from_f64(Single, value)
}

#[test]
fn flags_give_poison_and_division_is_undefined() {
    let cases = [
        (Opcode::Add, Flags::NUW, 127, 1, Ok(-128)),
        (Opcode::Add, Flags::NSW, 127, 1, Err(NoValue::Poison)),
        (Opcode::Sub, Flags::NUW, 0, 1, Err(NoValue::Poison)),
        (Opcode::Shl, Flags::NSW, -1, 7, Ok(-128)),
        (Opcode::Shl, Flags::NSW, 1, 7, Err(NoValue::Poison)),
        (Opcode::Shl, Flags::NONE, 0, 8, Err(NoValue::Poison)),
        (Opcode::AShr, Flags::EXACT, -3, 1, Err(NoValue::Poison)),
        (Opcode::Or, Flags::DISJOINT, 3, 1, Err(NoValue::Poison)),
        (Opcode::SDiv, Flags::EXACT, -6, 3, Ok(-2)),
        (Opcode::SRem, Flags::NONE, -128, -1, Err(NoValue::Undefined)),
        (Opcode::UDiv, Flags::NONE, 1, 0, Err(NoValue::Undefined)),
    ];
    for (opcode, flags, a, b, expected) in cases {
        assert_eq!(int_binary(opcode, flags, &byte(a), &byte(b)), expected.map(byte), "{opcode} {a}, {b}");
    }
}

#[test]
fn denormal_modes_apply_to_compares() {
    let (tiny, zero) = (Float::smallest(Single), single(0.0));
    let modes = [DenormalMode::IEEE, DenormalMode::PRESERVE_SIGN, DenormalMode::DYNAMIC];
    let equal = modes.map(|mode| fcmp(Predicate::FOeq, Flags::NONE, mode, tiny, zero));
    assert_eq!(equal, [Ok(false), Ok(true), Err(NoValue::Unknown)]);
}

#[test]
fn funnel_shifts_take_their_amount_modulo_the_width() {
    let shift =
        |id, by| intrinsic(id, Flags::NONE, Type::I8, DenormalMode::IEEE, &[15, -1, by].map(|x| byte(x).into()));
    assert_eq!([shift(Intrinsic::FSHL, 11), shift(Intrinsic::FSHR, 8)], [127, -1].map(|x| Ok(byte(x).into())));
}

#[test]
fn minima_differ_in_their_nans() {
    let (one, quiet, signaling) = (single(1.0), Float::nan(Single), Float::signaling_nan(Single));
    let min =
        |id, x: Float, y: Float| intrinsic(id, Flags::NONE, Type::FLOAT, DenormalMode::IEEE, &[x.into(), y.into()]);
    assert_eq!(min(Intrinsic::MINNUM, quiet, one), Ok(one.into()));
    assert_eq!(min(Intrinsic::MINNUM, one, signaling), Ok(signaling.quieted().into()));
    assert_eq!(min(Intrinsic::MINIMUMNUM, one, signaling), Ok(one.into()));
    assert_eq!(min(Intrinsic::MINIMUM, one, quiet), Ok(quiet.into()));
    assert_eq!(min(Intrinsic::MINIMUM, single(-0.0), single(0.0)), Ok(single(-0.0).into()));
}

#[test]
fn library_calls_that_set_errno_are_left_alone() {
    let call = |name: &str, x| library_call(name.as_bytes(), &[single(x)]);
    assert_eq!([call("log", 1.0), call("exp2", 3.0)], [Some(single(0.0)), Some(single(8.0))]);
    assert_eq!([call("log", 0.0), call("sqrt", -1.0), call("exp", 100.0), call("exp", -200.0)], [None; 4]);
}
