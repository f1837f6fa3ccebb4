//! Changes to whole modules, in `changes/*.ll`. A case begins with `;; VERDICT: what it shows`, and has `«old|new»`
//! where its two modules differ. What comes before a file's first case belongs to each.

use truefold_check::{CheckOptions, Validator, Verdict, Versions};

fn version(text: &str, side: usize) -> truefold_ir::Module {
    let pick = |part: &str| match part.split_once('»') {
        Some((both, rest)) => format!("{}{rest}", both.split('|').nth(side).expect("two alternatives")),
        None => part.to_owned(),
    };
    let text: String = text.split('«').map(pick).collect();
    let module = truefold_text::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert!(truefold_ir::verify(&module).is_ok(), "not valid:\n{text}");
    module
}

/// The worst verdict on a function or a global.
fn verdict(validator: &Validator, text: &str) -> Verdict {
    let [before, after] = [0, 1].map(|side| version(text, side));
    let versions = Versions::new(&before, &after);
    let pairs = versions.pairs();
    let verdicts = pairs.iter().map(|pair| match pair.after {
        Some(after) => validator.check_in(&versions, pair.before, after),
        None => versions.verdict_on_removed(pair.before),
    });
    let findings = versions.findings(&pairs, verdicts.collect()).into_iter().map(|finding| finding.1);
    let badness = |verdict: &Verdict| {
        let rank = ["proved", "tested", "unsupported", "unknown", "wrong"].iter().position(|&it| it == verdict.name());
        (rank, *verdict == Verdict::Vacuous)
    };
    findings.max_by_key(badness).expect("a case has a function")
}

const FILES: [&str; 7] = [
    include_str!("changes/promises.ll"),
    include_str!("changes/calls.ll"),
    include_str!("changes/memory.ll"),
    include_str!("changes/reference.ll"),
    include_str!("changes/modules.ll"),
    include_str!("changes/induction.ll"),
    include_str!("changes/flow.ll"),
];

/// The title and the text of each case.
fn cases(file: &str) -> impl Iterator<Item = (&str, String)> {
    let (prelude, cases) = file.split_once("\n;; ").expect("a file has cases");
    cases.split("\n;; ").map(move |case| {
        let (title, text) = case.split_once('\n').expect("a case has a title");
        (title, format!("{prelude}\n{text}"))
    })
}

/// Without a solver, a `right` change may be only tested, and a `subtle` one need not be caught. An `unproved` one is
/// wrong in a way that may be out of reach.
fn expect(solver: Option<&str>) {
    let timeout = std::time::Duration::from_secs(60);
    let validator = Validator::new(CheckOptions { solver: solver.map(Into::into), timeout, ..CheckOptions::default() });
    let (mut failures, mut count) = (Vec::new(), 0);
    for (title, text) in FILES.into_iter().flat_map(cases) {
        let found = verdict(&validator, &text);
        let is_expected = match (title.split(':').next().unwrap(), &found) {
            ("right" | "subtle" | "vacuous", Verdict::Tested(_)) => solver.is_none(),
            ("right", found) => *found == Verdict::Proved,
            ("vacuous", found) => *found == Verdict::Vacuous,
            ("subtle", found) => found.name() == "wrong",
            ("unproved", found) => !found.is_proved(),
            (expected, found) => expected == found.name(),
        };
        count += 1;
        failures.extend((!is_expected).then(|| format!("{title}\n  => {found}")));
    }
    assert!(count > 200 && failures.is_empty(), "{} of {count}:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn without_a_solver() {
    expect(None);
}

#[test]
#[ignore = "needs z3"]
fn with_the_solver() {
    expect(Some("z3"));
}

/// Whether induction alone proves each function.
fn is_inductive(text: &str) -> bool {
    let validator = Validator::new(CheckOptions { solver: None, ..CheckOptions::default() });
    let [before, after] = [0, 1].map(|side| version(text, side));
    let versions = Versions::new(&before, &after);
    let pairs = versions.pairs();
    let verdicts = pairs.iter().map(|pair| match pair.after {
        Some(after) if validator.proves_by_induction(&versions, pair.before, after) => Verdict::Proved,
        _ => Verdict::Unknown(String::new()),
    });
    versions.findings(&pairs, verdicts.collect()).iter().all(|finding| finding.1.is_proved())
}

#[test]
fn induction_proves_its_right_cases() {
    let files = [include_str!("changes/induction.ll"), include_str!("changes/flow.ll")];
    let rights = files.into_iter().flat_map(cases).filter(|case| case.0.starts_with("right"));
    assert_eq!(rights.filter(|case| !is_inductive(&case.1)).map(|case| case.0).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn induction_proves_no_other_case() {
    let others =
        FILES.into_iter().flat_map(cases).filter(|it| !it.0.starts_with("right") && !it.0.starts_with("vacuous"));
    assert_eq!(others.filter(|case| is_inductive(&case.1)).map(|case| case.0).collect::<Vec<_>>(), [""; 0]);
}
