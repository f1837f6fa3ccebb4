use truefold_ir::{Flags, Opcode, Operation, Type};

use super::{Decision, Effort, decide};
use crate::meaning::{Lane, Meaning};
use crate::term::{Shape, Side, Terms};

type Build = for<'t> fn(&mut Meaning<'t>, Lane<'t>) -> Lane<'t>;

fn refines(ty: Type, width: u32, source: Build, target: Build) -> Decision {
    let terms = Terms::default();
    let shape = ty.float_format().map_or(Shape::Int, Shape::Float);
    let x = Lane::of_type(ty, terms.input("x", shape, width, &[]), terms.input("poison", Shape::Rare, 1, &[]));
    let [mut before, mut after] = [Side::Source, Side::Target].map(|side| Meaning::new(&terms, side));
    let claim = source(&mut before, x).is_refined_by(target(&mut after, x));
    decide(claim, Effort { exhaustive_steps: 1 << 20, ..Effort::default() }, None)
}

#[test]
fn the_source_may_choose_and_the_target_may_not() {
    let plus_undef: Build = |meaning, x| x.with_bits(x.bits + meaning.undef(32));
    let frozen: Build = |meaning, x| meaning.freeze(x);
    assert!(matches!(refines(Type::I32, 32, plus_undef, |_, x| x.with_bits(x.bits.like(7))), Decision::Proved));
    assert!(matches!(refines(Type::I32, 32, |_, x| x, plus_undef), Decision::Refuted(_)));
    assert!(matches!(refines(Type::I32, 32, frozen, frozen), Decision::Proved));
    assert!(matches!(refines(Type::I32, 32, frozen, |_, x| x), Decision::Refuted(_)));
}

#[test]
fn adding_zero_needs_nsz() {
    fn plus_zero<'t>(meaning: &mut Meaning<'t>, x: Lane<'t>, flags: Flags) -> Lane<'t> {
        let op = Operation::new(Opcode::FAdd, Type::FLOAT).with_flags(flags);
        meaning.operation(&op, Type::FLOAT, &[x, x.with_bits(x.bits.like(0))]).unwrap()
    }
    let decision = |source| refines(Type::FLOAT, 32, source, |_, x| x);
    assert!(matches!(decision(|meaning, x| plus_zero(meaning, x, Flags::NONE)), Decision::Refuted(_)));
    assert!(matches!(decision(|meaning, x| plus_zero(meaning, x, Flags::NSZ)), Decision::Tested(_)));
    assert!(matches!(decision(|meaning, x| plus_zero(meaning, x, Flags::REASSOC)), Decision::Unknown(_)));
}
