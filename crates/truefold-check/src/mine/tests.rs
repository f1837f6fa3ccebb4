use std::time::Duration;

use truefold_ir::eval::{self, Scalar};
use truefold_ir::{Flags, Int, Opcode};

use super::term::Term;
use super::*;

fn mined(body: &str) -> Vec<MinedRule> {
    let module = truefold_text::parse(body.as_bytes()).expect("the test's IR is valid");
    mine(&[&module], 4, 10, &Prover::new(None, 4, Duration::from_secs(1)))
}

#[test]
fn words_agree_with_the_constant_folder() {
    use Opcode::*;
    for opcode in [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor] {
        for flags in [Flags::NONE, Flags::NUW, Flags::NSW, Flags::EXACT, Flags::DISJOINT] {
            let flags = flags & opcode.allowed_flags();
            for (a, b) in (0..16).flat_map(|a| (0..16).map(move |b| (a, b))) {
                let term = Term::binary(opcode, &Term::number(4, a), &Term::number(4, b)).with_flags(flags);
                let folded = eval::int_binary(opcode, flags, &Int::new(4, a), &Int::new(4, b)).ok();
                assert_eq!(term.evaluate(&[], &[]), folded.map(|it| Scalar::from(it).bits().low_word()), "{term:?}");
            }
        }
    }
}

#[test]
fn examples_with_different_constants_and_widths_become_one_rule() {
    let function = |name, ty, [first, second]: [u32; 2]| {
        format!(
            "define {ty} @{name}({ty} %x) {{\n%a = add {ty} %x, {first}\n%b = add {ty} %a, {second}\nret {ty} %b\n}}\n"
        )
    };
    let rules = mined(&(function("f", "i32", [300, 47]) + &function("g", "i64", [9, 1000])));
    let [rule] = &rules[..] else { panic!("{rules:?}") };
    assert_eq!(rule.text, "    add(add(x, C1), C2)\n    => add(x, C1 + C2)\n");
    assert_eq!((rule.places, &rule.verdict), (2, &RuleVerdict::ProvedAtEveryWidth));
}

#[test]
fn a_condition_is_learned() {
    let rules = mined("define i32 @f(i32 %x) {\n%a = or i32 %x, 61\n%b = and i32 %a, 20\nret i32 %b\n}");
    let [rule] = &rules[..] else { panic!("{rules:?}") };
    assert!(rule.text.contains("if (C1 & C2) == C2") && rule.text.ends_with("=> C2\n"), "{}", rule.text);
}

#[test]
fn a_rare_input_is_not_overlooked() {
    let rare = "define i1 @f(i64 %x) {\n%a = mul i64 %x, %x\n%b = icmp eq i64 %a, 15241578750190521\nret i1 %b\n}";
    assert!(mined(rare).is_empty());
}

#[test]
fn an_operation_with_other_users_is_no_saving() {
    let shared =
        "define i8 @f(i8 %x, ptr %p) {\n%a = add i8 %x, 3\nstore i8 %a, ptr %p\n%b = add i8 %a, 4\nret i8 %b\n}";
    assert!(mined(shared).is_empty());
}
