use std::time::Duration;

use truefold_rules::Source;

use super::{Prover, RuleVerdict};

fn prover() -> Prover {
    Prover::new(None, 3, Duration::from_secs(1))
}

pub(super) fn rule(body: &str) -> truefold_rules::Rule {
    let text = format!("/// A rule.\nrule sample: {body}");
    truefold_rules::read(&[Source { name: "test.rules", text: &text }]).unwrap().remove(0)
}

#[track_caller]
fn rejects(wrong: &str, right: &str, shown: &[&str]) {
    let RuleVerdict::Wrong(text) = prover().prove(&rule(wrong)).verdict else { panic!("accepted: {wrong}") };
    assert!(shown.iter().all(|part| text.contains(part)), "{text}");
    assert!(prover().prove(&rule(right)).verdict < RuleVerdict::Undecided(String::new()), "{right}");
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
#[ignore = "needs z3"]
fn a_flag_that_an_address_cannot_keep() {
    let verdict = |text: String| Prover::new(Some("z3".into()), 4, Duration::from_secs(1)).prove(&rule(&text)).verdict;
    for (pattern, wrong, right) in [
        ("ptradd[f](ptradd[f](p, A), B)", "=> ptradd[f](p, A + B)", "=> ptradd[f & nuw](p, A + B)"),
        ("gep[nusw](p, i, S) if i >=s 0", "=> gep[nuw](p, i, S)", "&& S >=s 0 => gep[nuw](p, i, S)"),
        ("member[f](p, I, S, O)", "=> ptradd[f](p, zext(I) * S + O)", "=> ptradd[f](p, sext(I) * S + O)"),
        ("member[f](p, I, S, O)", "=> ptradd[f, nuw](p, sext(I) * S + O)", "=> ptradd(p, sext(I) * S + O)"),
    ] {
        assert!(matches!(verdict(format!("{pattern} {wrong}")), RuleVerdict::Wrong(_)), "{pattern} {wrong}");
        assert_eq!(verdict(format!("{pattern} {right}")), RuleVerdict::Proved);
    }
}

#[test]
fn a_branch_that_goes_elsewhere_or_on_what_is_not_defined() {
    rejects("br(not(c), a: i1, b) => br(c, a, b)", "br(not(c), a: i1, b) => br(c, b, a)", &[]);
    let either_way = "br(once freeze(c), a: i1, a)";
    rejects(&format!("{either_way} => br(c, a, a)"), &format!("{either_way} => br(true, a, a)"), &["c = i1 poison"]);
    let sure = "br(once freeze(c), a: i1, b) if not_poison(c)";
    rejects(&format!("{sure} => br(c, a, b)"), &format!("{sure} && not_undef(c) => br(c, a, b)"), &["undef"]);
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
    assert_eq!(
        prover().prove(&rule("shl(x, 1) if not_undef(x) => add(x, x)")).verdict,
        RuleVerdict::ProvedAtEveryWidth
    );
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

#[test]
fn a_value_that_is_partly_undef() {
    let pattern = "add(once and(x, once neg(x)), -1)";
    let result = "and(add(x, -1), not(x))";
    rejects(&format!("{pattern} => {result}"), &format!("{pattern} if not_undef(x) => {result}"), &["partly undef"]);
}

#[test]
fn odd_wide_and_named_widths_are_tried() {
    let prover = Prover::new(None, u32::MAX, Duration::from_secs(1));
    for (wrong, shown) in [
        ("fshl(x, y, and(n, WIDTH - 1)) if width(x) >=u 8 => fshl(x, y, n)", "= i9 "),
        ("and(ctpop(x), 511) => ctpop(x)", "result:  ctpop(x) = i"),
        ("add(x, y) if width(x) == 300 => xor(x, y)", "= i300 "),
        ("and(z @ sext(x), y) if width(x) == 21 && width(z) == 77 => z", "= i77 "),
        ("shl(x, 1) if width(x) >=u 40 => add(x, x)", "undef"),
    ] {
        let RuleVerdict::Wrong(text) = prover.prove(&rule(wrong)).verdict else { panic!("accepted: {wrong}") };
        assert!(text.contains(shown), "{text}");
    }
}

#[test]
fn flags_that_allow_no_such_rewrite() {
    for wrong in [
        "fsub[contract](fadd[contract](x, y), x) => y",
        "fdiv[arcp](fmul[arcp](x, y), y) => x",
        "fmul[afn, nnan, nsz](r @ sqrt[afn](x), r) => x",
        "fadd[contract](fmul(x, y), z) => fma(x, y, z)",
        "fsub(fadd[reassoc, nsz](x, y), x) => y",
        "freeze(s @ fadd[reassoc](x, y)) => s",
        "uno(fadd[reassoc](x, y), 0.0) => false",
        "fadd[reassoc](x, y) => fsub(x, y)",
    ] {
        assert!(prover().prove(&rule(wrong)).verdict > RuleVerdict::Assumed, "{wrong}");
    }
}

#[test]
#[ignore = "needs z3"]
fn guards_flags_and_poison_count_over_the_reals() {
    let prover = Prover::new(Some("z3".into()), 3, Duration::from_millis(50));
    for right in [
        "fsub[reassoc, nsz](fadd[reassoc](x, y), x) => y",
        "fdiv[reassoc, nnan](fmul[reassoc](x, y), y) => x",
        "fadd[contract](once fmul[contract](x, y), z) => fma(x, y, z)",
        "fdiv[arcp](x, once fdiv[arcp](y, z)) => fmul(x, fdiv(z, y))",
        "select(foge(x, 0.0), once fmul[reassoc, nsz](r @ sqrt[reassoc](x), r), y) if not_undef(x) => select(foge(x, 0.0), x, y)",
    ] {
        assert_eq!(prover.prove(&rule(right)).verdict, RuleVerdict::ProvedOverReals, "{right}");
    }
    for wrong in [
        "fsub[reassoc](fadd[reassoc](x, y), x) => y",
        "fsub[reassoc, nsz](fadd(x, y), x) => y",
        "fdiv[reassoc, nnan](fmul(x, y), y) => x",
        "fdiv[reassoc](fmul[reassoc](x, y), y) => x",
        "fadd[reassoc](x, y) => fadd[nnan](y, x)",
        "select(folt(x, 0.0), 1.0, r @ sqrt[reassoc](x)) => r",
        "fadd[reassoc](select(uno(x, 0.0), 0.0, x), y) => fadd(x, y)",
        "fadd[reassoc](x, C) if uno(C, 0.0) => 5.0",
        "fadd[reassoc](x, C) if foeq(fadd(C, 1.0), C) && never(C, INFS) => 5.0",
        "select(c, fmul[reassoc](x, y), z) => select(c, fmul(x, y), fsub(fadd(z, 1.0), 1.0))",
        "fmul[reassoc, nsz](x, 2.0) => fadd(x, x)",
    ] {
        assert!(prover.prove(&rule(wrong)).verdict > RuleVerdict::Assumed, "{wrong}");
    }
}
