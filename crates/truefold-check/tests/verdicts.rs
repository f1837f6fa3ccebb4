//! Each pair in `verdicts.ll` is named for the verdict that it must get.

use truefold_check::{CheckOptions, Code, Validator};

/// `right` pairs are proved by the solver and tested without it. `alone` ones are right on a single thread.
fn expect(solver: Option<&str>, right: &[&str]) {
    let module = truefold_text::parse(include_str!("verdicts.ll")).unwrap_or_else(|error| panic!("{error}"));
    let (ctx, mut failures) = (&module.ctx, Vec::new());
    let options = CheckOptions {
        solver: solver.map(Into::into),
        timeout: std::time::Duration::from_secs(60),
        ..CheckOptions::default()
    };
    let validators =
        [false, true].map(|single_thread| Validator::new(CheckOptions { single_thread, ..options.clone() }));
    for pair in module.bodies.chunks(2) {
        let name = String::from_utf8_lossy(ctx.global_name(pair[0].function()));
        let kind = name.split('.').nth(1).unwrap();
        let verdict =
            validators[usize::from(kind == "alone")].check(Code { ctx, body: &pair[0] }, Code { ctx, body: &pair[1] });
        let is_expected =
            if matches!(kind, "right" | "alone") { right.contains(&verdict.name()) } else { kind == verdict.name() };
        if !is_expected {
            failures.push(format!("{name}: {verdict}"));
        }
    }
    assert!(module.bodies.len() > 50 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn without_a_solver() {
    expect(None, &["proved", "tested"]);
}

#[test]
#[ignore = "needs z3"]
fn with_the_solver() {
    expect(Some("z3"), &["proved"]);
}
