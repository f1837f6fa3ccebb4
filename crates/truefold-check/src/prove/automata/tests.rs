use std::time::Duration;

use fastrand::Rng;
use truefold_ir::{Flags, Intrinsic, Opcode, Predicate};
use truefold_rules::{FlagTerm, Form, Kind, Literal, Operator, OperatorKind, Source};

use super::proves;
use crate::decide::Effort;
use crate::prove::refinement::{self, Outcome};
use crate::prove::{instances, tests::rule};

#[test]
fn right_rules_are_proved() {
    for text in [
        "ult(add(x, 1), x) => eq(x, -1)",
        "add[f](or(x, y), and(x, y)) => add[f](x, y)",
        "slt(sext(x), sext(y: type(x))) => slt(x, y)",
        "lshr(sub[nsw](x, y), WIDTH - 1) => zext(slt(x, y))",
        "lshr(shl(x, n), n) => and(x, lshr(-1, n))",
        "and(shl(x, n), shl(y, n)) => shl(and(x, y), n)",
        "urem(x, y) if pow2(y) => and(x, add(y, -1))",
        "select(c, mul(x, y), mul(x, z)) => mul(x, select(c, y, z))",
        "shl(x, 1) let v = pinned(x) => add(v, v)",
    ] {
        assert!(proves(&rule(text).arms[0].forms[0]), "{text}");
    }
}

#[test]
fn what_is_wrong_at_any_width_is_not_proved() {
    for text in [
        "and(x, 0xffffffffff) => x",
        "add(x, y) if width(x) == 37 => xor(x, y)",
        "and(ctpop(x), 127) => ctpop(x)",
        "slt(x, 1) => sle(x, 0)",
        "trunc(zext(x)) => sext(x)",
        "sub[f](x, C) => add[f & nsw](x, -C)",
        "shl(x, 1) if width(x) >u 9 => add(x, x)",
        "or(shl(x, 1), and(x, 0)) if x != 0 => add(x, x)",
    ] {
        assert!(!proves(&rule(text).arms[0].forms[0]), "{text}");
    }
}

fn built_in_forms() -> Vec<(String, Form)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../truefold-combine/rules")).unwrap();
    let mut texts: Vec<_> = folder.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    texts.sort();
    let sources: Vec<_> = texts.iter().map(|text| Source { name: "built-in", text }).collect();
    let rules = truefold_rules::read(&sources).unwrap();
    let arms = rules.into_iter().flat_map(|rule| rule.arms);
    arms.flat_map(|arm| arm.forms.into_iter().map(move |form| (arm.place.excerpt.clone(), form))).collect()
}

/// Operators that can stand for each other.
fn alike() -> Vec<Vec<Operator>> {
    use {Intrinsic as I, Opcode::*, Predicate::*};
    let opcodes = |list: &[Opcode]| list.iter().map(|&it| Operator::of_opcode(it)).collect();
    let intrinsics = |list: &[Intrinsic]| list.iter().map(|&it| OperatorKind::Intrinsic(it).into()).collect();
    vec![
        opcodes(&[Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr]),
        opcodes(&[UDiv, SDiv, URem, SRem]),
        opcodes(&[ZExt, SExt]),
        intrinsics(&[
            I::UMIN,
            I::UMAX,
            I::SMIN,
            I::SMAX,
            I::UADD_SAT,
            I::SADD_SAT,
            I::USUB_SAT,
            I::SSUB_SAT,
            I::USHL_SAT,
            I::SSHL_SAT,
        ]),
        intrinsics(&[I::CTLZ, I::CTTZ, I::ABS]),
        intrinsics(&[I::CTPOP, I::BITREVERSE]),
        intrinsics(&[I::FSHL, I::FSHR]),
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge].map(|it| OperatorKind::Compare(it).into()).into(),
    ]
}

/// Makes one small change, if the node that is drawn allows the one that is drawn.
fn mutate(form: &mut Form, rng: &mut Rng) -> Option<()> {
    let id = rng.usize(..form.nodes.len());
    let is_same_type = matches!(form.nodes[id].args[..], [a, b] if form.node(a).ty == form.node(b).ty && a != b);
    let node = &mut form.nodes[id];
    match (rng.u8(..4), &mut node.kind) {
        (0, Kind::Match { op, flags, .. }) => {
            *op = rng.choice(alike().into_iter().find(|group| group.contains(op))?)?;
            *flags &= op.allowed_flags().bits();
        }
        (0, Kind::Apply { op, flags }) => {
            *op = rng.choice(alike().into_iter().find(|group| group.contains(op))?)?;
            flags.iter_mut().for_each(|term| term.mask &= op.allowed_flags().bits());
        }
        (1, Kind::Match { flags: flags @ 1.., .. }) => *flags &= *flags - 1,
        (1, Kind::Apply { op, flags }) => {
            let mask = rng.choice((op.allowed_flags() - Flags::FAST).iter().collect::<Vec<_>>())?.bits();
            flags.push(FlagTerm { mask, from: Vec::new(), when: None });
        }
        (2, Kind::Apply { op, .. }) if is_same_type && !op.takes_literal(1) => node.args.reverse(),
        (2, Kind::Literal(literal @ Literal::Int(-1..=1))) => *literal = Literal::Int(rng.i64(-1..=1)),
        (3, _) if !form.conditions.is_empty() && rng.u8(..4) == 0 => {
            _ = form.conditions.remove(rng.usize(..form.conditions.len()))
        }
        _ => return None,
    }
    Some(())
}

/// `MUTANTS=20000` tries more.
#[test]
fn no_mutant_of_a_built_in_rule_is_proved_that_is_wrong_at_a_narrow_type() {
    let count = std::env::var("MUTANTS").map_or(400, |count| count.parse().unwrap());
    let (mut forms, mut rng) = (built_in_forms(), Rng::with_seed(1));
    forms.retain(|(_, form)| form.types.iter().all(|var| var.classes.contains(truefold_rules::Classes::INT)));
    let effort = Effort { exhaustive_steps: 1 << 20, samples: 200, timeout: Duration::ZERO, ..Effort::default() };
    let (mut proved, mut refuted) = (0, 0);
    for _ in 0..count {
        let (line, mut form) = forms[rng.usize(..forms.len())].clone();
        (0..50).find_map(|_| mutate(&mut form, &mut rng));
        let is_proved = proves(&form);
        let narrow = instances::choices(&form, &[1, 2, 3, 4, 16])
            .into_iter()
            .filter(|sorts| sorts.iter().all(|sort| sort.is_int()));
        let wrong = narrow.take(30).find_map(|sorts| match refinement::check(&form, &sorts, effort, None) {
            Outcome::Wrong(text) => Some(text),
            _ => None,
        });
        assert!(!is_proved || wrong.is_none(), "{line}\n{}", wrong.unwrap());
        (proved, refuted) = (proved + usize::from(is_proved), refuted + usize::from(wrong.is_some()));
    }
    println!("{count} mutants: {proved} proved, {refuted} refuted");
    assert!(proved > count / 8 && refuted > count / 3);
}
