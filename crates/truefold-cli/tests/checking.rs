//! The validator as a command: on generated functions, and with solvers that break down.

use std::process::Command;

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

#[cfg(unix)]
#[test]
fn a_broken_solver_proves_nothing() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let pair = folder.path().join("pair.ll");
    let source =
        "define i32 @src(i32 %x, i32 %y) { %a = and i32 %x, %y  %o = or i32 %x, %y  %r = add i32 %a, %o  ret i32 %r }";
    fs::write(&pair, format!("{source} define i32 @tgt(i32 %x, i32 %y) {{ %r = add i32 %x, %y  ret i32 %r }}"))
        .unwrap();
    for (script, message) in [
        (None, "cannot be started"),
        (Some("exit 1"), "stopped without an answer"),
        (Some("exec sleep 60"), "did not answer in time"),
        (Some("echo '(error)'; echo unsat; echo end-of-reply; exec sleep 60"), "answered `(error)`"),
    ] {
        let solver = folder.path().join("solver");
        if let Some(script) = script {
            // A copy by another process, since a file that this one has open for writing cannot be run.
            fs::write(folder.path().join("text"), format!("#!/bin/sh\n{script}\n")).unwrap();
            assert!(Command::new("cp").arg(folder.path().join("text")).arg(&solver).status().unwrap().success());
            fs::set_permissions(&solver, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let (pair, solver) = (pair.to_str().unwrap(), solver.to_str().unwrap());
        let (status, printed) = truefold(&["check", pair, "--no-undef-inputs", "--timeout=0.1", "--solver", solver]);
        assert!(status == Some(3) && printed.starts_with("@src: tested") && printed.contains(message), "{printed}");
    }
}
