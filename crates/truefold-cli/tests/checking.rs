//! The validator as a command: on generated functions, and with solvers that break down.

use std::process::Command;
#[cfg(unix)]
use std::{fs, os::unix::fs::PermissionsExt, path::Path};

fn truefold(args: &[&str]) -> (Option<i32>, String) {
    let done = Command::new(env!("CARGO_BIN_EXE_truefold")).args(args).output().unwrap();
    (done.status.code(), String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
}

#[test]
fn every_pass_is_right_on_generated_functions() {
    let (status, printed) = truefold(&["fuzz", "--count=40", "--solver=none"]);
    let changes: u32 = printed.split(' ').next().and_then(|count| count.parse().ok()).unwrap_or(0);
    assert!(status == Some(0) && changes >= 20, "{printed}");
}

#[test]
fn generated_programs_compute_the_same_after_o2() {
    let (status, printed) = truefold(&["fuzz", "--programs", "--count=6"]);
    assert!(status == Some(0) && printed.contains(" 6 tested"), "{printed}");
}

#[cfg(unix)]
fn write_program(path: &Path, script: &str) {
    // A copy by another process, since a file that this one has open for writing cannot be run.
    let text = path.with_extension("text");
    fs::write(&text, format!("#!/bin/sh\n{script}\n")).unwrap();
    assert!(Command::new("cp").arg(text).arg(path).status().unwrap().success());
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[cfg(unix)]
#[test]
fn a_broken_solver_proves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let pair = folder.path().join("pair.ll");
    // Products are beyond the built-in search, so the solver is asked.
    let source = "define i32 @src(i32 %x, i32 %y) { %p = mul i32 %x, %y  %r = add i32 %p, %x  ret i32 %r }";
    let target = "define i32 @tgt(i32 %x, i32 %y) { %s = add i32 %y, 1  %r = mul i32 %x, %s  ret i32 %r }";
    fs::write(&pair, format!("{source} {target}")).unwrap();
    for (script, message) in [
        (None, "cannot be started"),
        (Some("exit 1"), "stopped without an answer"),
        (Some("exec sleep 60"), "did not answer in time"),
        (Some("echo '(error)'; echo unsat; echo end-of-reply; exec sleep 60"), "answered `(error)`"),
    ] {
        let solver = folder.path().join("solver");
        if let Some(script) = script {
            write_program(&solver, script);
        }
        let (pair, solver) = (pair.to_str().unwrap(), solver.to_str().unwrap());
        let (status, printed) = truefold(&["check", pair, "--no-undef-inputs", "--timeout=0.1", "--solver", solver]);
        assert!(status == Some(3) && printed.starts_with("@src: tested") && printed.contains(message), "{printed}");
    }
}

#[cfg(unix)]
#[test]
fn a_proof_does_not_depend_on_the_proofs_before_it() {
    let folder = tempfile::tempdir().unwrap();
    let [solver, rules, log] = ["solver", "my.rules", "solver.log"].map(|name| folder.path().join(name));
    write_program(
        &solver,
        r#"while read -r line; do
             echo "$line" >> "$0.log"
             case $line in *check-sat*) echo unsat ;; *end-of-reply*) echo end-of-reply ;; esac
           done"#,
    );
    let since_last_reset = |text: &str| {
        fs::write(&rules, text).unwrap();
        let (rules, solver) = (rules.to_str().unwrap(), solver.to_str().unwrap());
        let (status, printed) = truefold(&["prove", rules, "--quiet", "--threads=1", "--solver", solver]);
        assert_eq!(status, Some(0), "{printed}");
        let asked = fs::read_to_string(&log).unwrap();
        fs::remove_file(&log).unwrap();
        asked.rsplit("(reset)").next().unwrap().to_owned()
    };
    let first = "/// A multiple cancels.\nrule first: sub(mul(add(x, 1), y), y) => mul(x, y)\n";
    let second = "/// Signs cancel.\nrule second: mul(neg(x), neg(y)) => mul(x, y)\n";
    let alone = since_last_reset(second);
    assert!(alone.contains("check-sat"), "{alone}");
    assert_eq!(since_last_reset(&format!("{first}{second}")), alone);
}
