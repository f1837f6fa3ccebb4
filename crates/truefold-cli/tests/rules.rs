//! A user's rules fire only where they hold, and the built-in ones have a standing.

use std::fs;
use std::process::Command;

struct Project(tempfile::TempDir);

impl Project {
    fn new(rule: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("my.rules"), format!("/// A rule.\nrule mine {rule}\n")).unwrap();
        Self(folder)
    }

    fn truefold(&self, line: &str) -> (Option<i32>, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_truefold"));
        let done =
            command.args(line.split(' ')).current_dir(&self.0).env("XDG_CACHE_HOME", self.0.path()).output().unwrap();
        (done.status.code(), String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
    }

    /// Optimizes a function for each type, whose body has `T` for that.
    fn opt(&self, flags: &str, types: &[&str], body: &str) -> (Option<i32>, String) {
        let function = |ty: &&str| format!("define T @T(T %x, T %y) {{\n{body}\nret T %r\n}}\n").replace('T', ty);
        fs::write(self.0.path().join("in.ll"), types.iter().map(function).collect::<String>()).unwrap();
        self.truefold(&format!("opt in.ll -S --rules my.rules -passes=instcombine {flags}"))
    }
}

#[test]
fn a_rule_fires_where_it_is_proved_and_stops_the_run_where_it_is_wrong() {
    let project = Project::new("priority 9: fshl(r @ fshl(x, x, y), r, neg(y)) => x");
    let body =
        "%a = call T @llvm.fshl.T(T %x, T %x, T %y)\n%n = sub T 0, %y\n%r = call T @llvm.fshl.T(T %a, T %a, T %n)";
    let (status, printed) = project.opt("--solver=none -stats", &["i2", "i4"], body);
    assert!(status == Some(0) && printed.contains("2 mine"), "{printed}");
    let [one, seven] =
        [1, 7].map(|n| project.opt(&format!("--solver=none --threads={n}"), &["i4", "i24", "i17", "i256"], body));
    assert!(
        one.0 == Some(1) && one.1.contains("would fire at i24, where it is wrong") && !one.1.contains("define"),
        "{one:?}"
    );
    assert_eq!(one, seven);
}

const DISTRIBUTES: &str = "sub(mul(add(x, 1), y), y) => mul(x, y)";
const PRODUCTS: &str = "%a = add T %x, 1\n%m = mul T %a, %y\n%r = sub T %m, %y";

#[test]
fn a_rule_that_needs_a_missing_solver_stops_the_run_unless_it_is_assumed() {
    for solver in ["--solver=none", "--solver=./missing"] {
        let (status, printed) = Project::new(&format!("priority 9: {DISTRIBUTES}")).opt(solver, &["i64"], PRODUCTS);
        assert!(
            status == Some(1) && printed.contains("not proved") && printed.contains("`rule mine assumed:`"),
            "{printed}"
        );
    }
    let (status, printed) =
        Project::new(&format!("priority 9 assumed: {DISTRIBUTES}")).opt("--solver=none -stats", &["i64"], PRODUCTS);
    assert!(status == Some(0) && printed.contains("1 mine"), "{printed}");
    let (status, printed) =
        Project::new("priority 9 assumed: sub(mul(add(x, 1), y), y) => x").opt("--solver=none", &["i64"], PRODUCTS);
    assert!(status == Some(1) && printed.contains("where it is wrong"), "{printed}");
}

#[cfg(unix)]
#[test]
fn a_proof_is_remembered_for_its_own_rule_and_type() {
    let project = Project::new(&format!("priority 9: {DISTRIBUTES}"));
    let script = "#!/bin/sh\nwhile read -r line; do case $line in *check-sat*) echo unsat ;; *end-of-reply*) echo end-of-reply ;; esac; done\n";
    fs::write(project.0.path().join("text"), script).unwrap();
    // A copy by another process, since a file that this one has open for writing cannot be run.
    assert!(Command::new("install").args(["text", "solver"]).current_dir(&project.0).status().unwrap().success());
    let status = |flags, ty| project.opt(flags, &[ty], PRODUCTS).0.unwrap();
    assert_eq!([status("--solver=./solver", "i64"), status("--solver=none", "i64")], [0, 0]);
    assert_eq!([status("--solver=none", "i32"), status("--solver=none --proof-cache=none", "i64")], [1, 1]);
    for file in fs::read_dir(project.0.path().join("truefold/proofs")).unwrap() {
        fs::write(file.unwrap().path(), "damaged").unwrap();
    }
    assert_eq!(status("--solver=none", "i64"), 1);
}

#[test]
fn a_rule_that_a_built_in_one_beats_gets_a_warning() {
    let (status, printed) =
        Project::new("priority -9: sub(x, x) => 0").opt("--solver=none", &["i8"], "%r = sub T %x, %x");
    assert!(
        status == Some(0) && printed.contains("warning: this can never fire") && printed.contains("ret i8 0"),
        "{printed}"
    );
}

#[test]
fn prove_lists_its_types() {
    let (status, printed) =
        Project::new(": and(ctpop(x), 127) if width(x) <u 128 => ctpop(x)").truefold("prove my.rules --solver=none");
    assert!(
        status == Some(0)
            && printed.contains("proved at i7-i8")
            && printed.contains("tested at i9-i65, i96, i126-i127"),
        "{printed}"
    );
}

#[test]
fn each_built_in_rule_has_its_standing() {
    let (_, printed) = Project::new("").truefold("rules");
    let stale: Vec<_> = printed.lines().filter(|line| line.contains(", not recorded)")).collect();
    assert!(stale.is_empty(), "run `truefold prove --record crates/truefold/standing.txt` for {stale:#?}");
    assert!(printed.contains("add_of_bit_parts (add.rules, proved for integers of every width)"));
}
