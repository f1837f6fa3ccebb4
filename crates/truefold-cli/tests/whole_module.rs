//! Whole pipelines on modules with many functions.

use std::io::Write;
use std::process::{Command, Stdio};

#[track_caller]
fn optimized(flags: &[&str], text: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_truefold"));
    let mut child =
        command.args(["opt", "-S"]).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let done = child.wait_with_output().unwrap();
    assert!(done.status.success());
    String::from_utf8(done.stdout).unwrap()
}

/// Functions that each make some calls, of the functions that `callees` gives.
fn module(count: usize, attributes: &str, mut callees: impl FnMut(usize) -> Vec<usize>) -> String {
    let function = |index: usize| {
        let call =
            |(at, callee)| format!("%v{} = call i32 @f{callee}(i32 %v{at})\ncall void @effect(i32 %v{at})\n", at + 1);
        let calls: Vec<String> = callees(index).into_iter().enumerate().map(call).collect();
        format!(
            "define internal i32 @f{index}(i32 %v0) {attributes} {{\n%c = icmp ult i32 %v0, {index}\nbr i1 %c, label %early, label %rest\n\
             early:\nret i32 %v0\nrest:\n{}ret i32 %v{}\n}}\n",
            calls.concat(),
            calls.len()
        )
    };
    let main = "declare void @effect(i32)\ndefine i32 @main(i32 %x) {\n%r = call i32 @f0(i32 %x)\nret i32 %r\n}\n";
    (0..count).map(function).chain([main.into()]).collect()
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let mut rng = fastrand::Rng::with_seed(1);
    let text = module(150, "", |_| (0..rng.usize(1..4)).map(|_| rng.usize(..150)).collect());
    for level in ["-O1", "-O2"] {
        let one = optimized(&[level, "--threads=1"], &text);
        assert!((5..140).contains(&one.matches("define ").count()));
        assert!(one == optimized(&[level, "--threads=2"], &text) && one == optimized(&[level, "--threads=8"], &text));
    }
}

#[test]
fn a_call_tree_that_doubles_stays_small() {
    let doubling = |index| if index < 39 { vec![index + 1; 2] } else { Vec::new() };
    assert!(optimized(&["-O1"], &module(40, "", doubling)).lines().count() < 20_000);
    assert!(optimized(&["-O0"], &module(40, "alwaysinline", doubling)).lines().count() < 500_000);
}

#[test]
fn a_deep_chain_and_a_long_cycle_need_no_stack() {
    for last in [Vec::new(), vec![0]] {
        let text = module(20_000, "noinline", |index| if index < 19_999 { vec![index + 1] } else { last.clone() });
        assert_eq!(optimized(&["-passes=inline,function-attrs"], &text).matches("define ").count(), 20_001);
    }
}
