use std::time::Duration;

use truefold_rules::Source;

use super::{Prover, RuleVerdict};

fn prover() -> Prover {
    Prover::new(None, 3, Duration::from_secs(1))
}

fn rule(body: &str) -> truefold_rules::Rule {
    let text = format!("/// A rule.\nrule sample: {body}");
    truefold_rules::read(&[Source { name: "test.rules", text: &text }]).unwrap().remove(0)
}

#[track_caller]
fn rejects(wrong: &str, right: &str, shown: &[&str]) {
    let RuleVerdict::Wrong(text) = prover().prove(&rule(wrong)) else { panic!("accepted: {wrong}") };
    assert!(shown.iter().all(|part| text.contains(part)), "{text}");
    assert!(prover().prove(&rule(right)) < RuleVerdict::Undecided(String::new()), "{right}");
}

#[test]
fn a_wrong_constant() {
    rejects(
        "add(not(x), C) => sub(C + 1, x)",
        "add(not(x), C) => sub(C - 1, x)",
        &["test.rules:2:", "x = i2", "C = i2"],
    );
}

#[test]
fn a_kept_nsw() {
    let right = "sub[f](x, C) => add[nsw if f.nsw && C != SMIN](x, -C)";
    rejects("sub[f](x, C) => add[f & nsw](x, -C)", right, &["sub[nsw](x, C)", "= i1 poison"]);
}

#[test]
fn a_lost_poison_lane() {
    let pattern = "select(eq(x, 0), -1, n @ not(x))";
    rejects(&format!("{pattern} => n"), &format!("{pattern} => not(x)"), &["poison lane"]);
    rejects(
        "select(c, C, x) if true => select(c, C, add(x, C - C))",
        "select(c, C, x) => select(c, C, add(x, 0))",
        &["C = i1 poison"],
    );
}

#[test]
fn a_duplicated_undef() {
    rejects("shl(x, 1) => add(x, x)", "shl(x, 1) let v = pinned(x) => add(v, v)", &["undef"]);
    assert_eq!(prover().prove(&rule("shl(x, 1) if not_undef(x) => add(x, x)")), RuleVerdict::Proved);
}

#[test]
fn a_choice_of_an_instruction_that_has_other_users() {
    // The sign of a zero, which the result would choose a second time.
    rejects("fneg(fabs[f](x)) => fneg(fabs[f](x))", "fneg(once fabs[f](x)) => fneg(fabs[f](x))", &["fabs[nsz](x)"]);
    // The one user may have others itself.
    rejects(
        "fneg(fneg(once fneg[nsz](x))) => fneg(x)",
        "fneg(once fneg(once fneg[nsz](x))) => fneg(x)",
        &["fneg[nsz](x)"],
    );
    // The flag is there though the rule does not mention it.
    rejects(
        "bitcast(fneg(x)): int => bitcast(fneg(x))",
        "bitcast(once fneg(x)): int => bitcast(fneg(x))",
        &["fneg[nsz](x)"],
    );
    // The bits of a NaN.
    rejects("fneg(fadd(x, y)) => fneg(fadd(x, y))", "fneg(once fadd(x, y)) => fneg(fadd(x, y))", &["NaN"]);
}

#[test]
fn a_condition_that_never_holds() {
    rejects("and(x, C) if C <u 0 => x", "and(x, C) if C == -1 => x", &["can never hold"]);
}

#[test]
fn new_undefined_behaviour() {
    rejects(
        "select(c, x, 0) => select(c, udiv(x, zext(c)), 0)",
        "select(c, x, 0) => select(c, udiv(x, 1), 0)",
        &["undefined behaviour"],
    );
}

#[test]
fn a_fact_says_nothing_when_it_is_false_or_of_poison() {
    rejects("eq(x, 0) if !(x != 0) => true", "eq(x, 0) if x != 0 => false", &["known("]);
    rejects("freeze(x) if x == 0 => x", "freeze(x) if x == 0 => 0", &["x = i1 poison"]);
}

#[test]
fn advice_names_spare_conditions_and_flags() {
    let advice = prover().advise(&rule("add(x, neg(y)) if y != 0 => sub(x, y)")).join("\n");
    assert!(
        advice.contains("condition 1 is not needed") && advice.contains("`sub` could also be `nsw` where"),
        "{advice}"
    );
}
