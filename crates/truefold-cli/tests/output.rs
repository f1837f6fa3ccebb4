//! What becomes of the output when it cannot be finished.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const TRUEFOLD: &str = env!("CARGO_BIN_EXE_truefold");

/// A folder with `in.ll`, whose text is longer than a pipe holds, and an older `out.ll`.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mask = "shufflevector <2 x i8> %v, <2 x i8> %v, <1000000 x i32> splat (i32 1)";
    fs::write(folder.path().join("in.ll"), format!("define void @f(<2 x i8> %v) {{\n  {mask}\n  ret void\n}}\n"))
        .unwrap();
    fs::write(folder.path().join("out.ll"), "older").unwrap();
    folder
}

fn shell(folder: &Path, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, TRUEFOLD]).current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn file_count(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

fn assert_refused(done: &Output, cause: &str) {
    let message = String::from_utf8_lossy(&done.stderr);
    assert!(message.starts_with("truefold: error: cannot write") && message.contains(cause), "{message}");
    assert_eq!(done.status.code(), Some(1));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = folder();
    let mut child = shell(folder.path(), r#"exec "$0" opt -S in.ll"#).spawn().unwrap();
    drop(child.stdout.take());
    let done = child.wait_with_output().unwrap();
    assert!(done.status.success() && done.stderr.is_empty());
}

#[test]
fn a_full_device_is_reported() {
    assert_refused(&shell(folder().path(), r#""$0" opt -S in.ll > /dev/full"#).output().unwrap(), "No space");
}

#[test]
fn a_file_that_cannot_be_finished_leaves_the_older_one() {
    let folder = folder();
    assert_refused(&shell(folder.path(), r#"ulimit -f 8; "$0" opt -S in.ll -o out.ll"#).output().unwrap(), "too large");
    assert_eq!(fs::read(folder.path().join("out.ll")).unwrap(), b"older");
    assert_eq!(file_count(folder.path()), 2);
}

#[test]
fn an_interrupt_leaves_no_partial_file() {
    let folder = folder();
    let mut child = shell(folder.path(), r#"exec "$0" opt -S in.ll -o out.ll"#).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if file_count(folder.path()) > 2 {
            shell(folder.path(), &format!("kill -INT {}", child.id())).status().unwrap();
            child.wait().unwrap();
        }
    }
    // The signal may come too late to stop the file from being finished.
    let left = fs::read(folder.path().join("out.ll")).unwrap();
    assert!(left == b"older" || left.ends_with(b"  ret void\n}\n"));
    assert_eq!(file_count(folder.path()), 2);
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let script = r#"chmod 600 out.ll; "$0" opt -S -o out.ll < /dev/null && stat -c %a out.ll"#;
    assert_eq!(shell(folder().path(), script).output().unwrap().stdout, b"600\n");
}

#[test]
fn a_replaced_file_leaves_nothing_behind() {
    let folder = folder();
    assert!(shell(folder.path(), r#""$0" opt -S -o out.ll < /dev/null"#).status().unwrap().success());
    assert!(fs::read(folder.path().join("out.ll")).unwrap().starts_with(b"; ModuleID"));
    assert_eq!(file_count(folder.path()), 2);
}

fn printed_by(script: &str) -> String {
    String::from_utf8(shell(folder().path(), script).output().unwrap().stdout).unwrap()
}

#[test]
fn an_open_file_is_written_to_and_not_replaced() {
    for (name, number) in [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/3", 3), ("/proc/self/fd/1", 1)] {
        let run = format!(r#""$0" opt -S -o {name} < /dev/null; echo last >&{number}"#);
        let log = printed_by(&format!("echo first > log; ({run}) {number}>> log; cat log"));
        assert!(log.starts_with("first\n; ModuleID") && log.ends_with("\nlast\n"), "{name}: {log}");
    }
}

#[test]
fn links_stay_links_even_if_they_dangle() {
    let links = "mkdir sub; ln -s ../new.ll sub/inner; ln -s sub/inner outer";
    let script = format!(r#"{links}; "$0" opt -S -o outer < /dev/null && test -L outer -a -L sub/inner && cat new.ll"#);
    assert!(printed_by(&script).starts_with("; ModuleID"));
    let script = r#"ln -s loop loop; "$0" opt -S -o loop < /dev/null"#;
    assert_refused(&shell(folder().path(), script).output().unwrap(), "symbolic links");
}

#[test]
fn a_read_only_file_stays() {
    let folder = folder();
    let script = r#"chmod 444 out.ll; "$0" opt -S -o out.ll < /dev/null"#;
    assert_refused(&shell(folder.path(), script).output().unwrap(), "out.ll");
    assert_eq!(fs::read(folder.path().join("out.ll")).unwrap(), b"older");
}

#[test]
fn the_command_is_position_independent() {
    const ET_DYN: u16 = 3;
    let image = fs::read(TRUEFOLD).unwrap();
    assert_eq!(u16::from_ne_bytes([image[16], image[17]]), ET_DYN);
}
