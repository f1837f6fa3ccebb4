//! Inputs that are large enough to take ways of their own, and those that are too large.
#![cfg(target_os = "linux")]

use std::process::{Command, Output};

/// Runs a script, in which `$0` is truefold and `in.ll` holds the text.
fn run(script: &str, text: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.ll"), text).unwrap();
    Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_truefold")]).current_dir(&folder).output().unwrap()
}

#[track_caller]
fn optimized(passes: &str, body: &str) -> String {
    let text = format!("define i32 @f(i32 %v0, i32 %y, ptr %p) {{\nentry:\n{body}}}\n");
    let done = run(&format!(r#""$0" opt -S -passes={passes} in.ll"#), &text);
    assert_eq!(String::from_utf8_lossy(&done.stderr), "");
    String::from_utf8(done.stdout).unwrap()
}

fn repeat(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| piece(index, index + 1)).collect()
}

#[test]
fn a_mapped_file_reads_as_a_piped_one() {
    // The text fills its last page, and ends in the middle of a line.
    let mut text = repeat(20_000, |i, _| format!("@g{i} = global i32 {i}\n"));
    let last = "@last = global i32 7";
    text += &" ".repeat(4096 - (text.len() + last.len()) % 4096);
    text += last;
    let [mapped, piped] =
        [r#""$0" opt -S in.ll | tail -n +3"#, r#"cat in.ll | "$0" opt -S | tail -n +3"#].map(|it| run(it, &text));
    assert!(mapped.stdout.ends_with(b"@last = global i32 7\n"));
    assert!(mapped.stdout == piped.stdout);
}

#[test]
fn a_phi_of_very_many_dead_arms_is_its_live_one() {
    let cases = repeat(100, |i, _| format!("i32 {i}, label %case{i}\n"));
    let blocks = repeat(100, |i, _| format!("case{i}:\nbr label %join\n"));
    let arms = repeat(100, |i, _| format!(", [{}, %case{i}]", 1000 + i));
    let body =
        format!("switch i32 42, label %join [{cases}]\n{blocks}join:\n%r = phi i32 [0, %entry]{arms}\nret i32 %r\n");
    assert!(optimized("instcombine", &body).contains("ret i32 1042"));
}

#[test]
fn a_chain_sinks_through_many_blocks_to_their_exit() {
    let steps = repeat(600, |i, next| format!("%v{next} = udiv i32 %y, %v{i}\nbr label %b{next}\nb{next}:\n"));
    let text = optimized("instcombine", &format!("{steps}ret i32 %v600\n"));
    assert_eq!(text.split_once("\nb600:").unwrap().1.matches("udiv").count(), 600);
}

#[test]
fn each_of_many_nested_counters_gets_one_phi() {
    let slots = repeat(200, |i, _| format!("%s{i} = alloca i32\n"));
    let level = |i, next| {
        format!(
            "start{i}:\nstore i32 {i}, ptr %s{i}\nbr label %test{i}\ntest{i}:\n%i{i} = load i32, ptr %s{i}\n\
             %c{i} = icmp slt i32 %i{i}, %y\nbr i1 %c{i}, label %start{next}, label %done{i}\ndone{next}:\n\
             %n{i} = add i32 %i{i}, 1\nstore i32 %n{i}, ptr %s{i}\nbr label %test{i}\n"
        )
    };
    let body =
        format!("{slots}br label %start0\n{}start200:\nbr label %done200\ndone0:\nret i32 0\n", repeat(200, level));
    let text = optimized("mem2reg", &body);
    assert_eq!(text.matches(" = phi ").count(), 200);
    assert!(
        (0..200).all(|i| text.contains(&format!("%s{i}.0 = phi i32 [ {i}, %start{i} ], [ %n{i}, %done{} ]", i + 1)))
    );
}

#[test]
fn a_long_chain_of_else_ifs_becomes_one_switch() {
    let test = |i, next| {
        format!(
            "test{i}:\n%c{i} = icmp eq i32 %y, {}\nbr i1 %c{i}, label %then{i}, label %test{next}\n\
             then{i}:\n%l{i} = load volatile i32, ptr %p\n%w{i} = add i32 %l{i}, {i}\nbr label %join{i}\n",
            3 * i
        )
    };
    let join = |i, next| {
        format!("join{i}:\n%r{i} = phi i32 [%w{i}, %then{i}], [%r{next}, %join{next}]\nbr label %after{i}\n")
            .replace(&format!("%after{i}"), &if i == 0 { "%end".into() } else { format!("%join{}", i - 1) })
    };
    let last = "test3000:\nbr label %join3000\njoin3000:\n%r3000 = phi i32 [0, %test3000]\nbr label %join2999\n";
    let body = format!("br label %test0\n{}{last}{}end:\nret i32 %r0\n", repeat(3000, test), repeat(3000, join));
    let text = optimized("simplifycfg", &body);
    assert_eq!([" switch ", " = phi ", "br i1"].map(|word| text.matches(word).count()), [1, 1, 0]);
    assert!([0, 31, 32, 33, 1500, 2999].iter().all(|i| text.contains(&format!("i32 {}, label %then{i}\n", 3 * i))));
}

#[test]
fn locals_that_live_long_get_only_the_phis_that_are_read() {
    let slots = repeat(300, |i, _| format!("%s{i} = alloca i32\nstore i32 0, ptr %s{i}\n"));
    let step = |i, next| {
        format!(
            "test{i}:\n%c{i} = load volatile i1, ptr %p\nbr i1 %c{i}, label %set{i}, label %test{next}\n\
             set{i}:\nstore i32 {next}, ptr %s{i}\nbr label %test{next}\n"
        )
    };
    let reads = repeat(300, |i, next| format!("%l{i} = load i32, ptr %s{i}\n%v{next} = add i32 %v{i}, %l{i}\n"));
    let resets = repeat(300, |i, _| format!("store i32 7, ptr %s{i}\n"));
    let tail = format!("br i1 %c0, label %reset, label %end\nreset:\n{resets}br label %end\nend:\nret i32 %v300\n");
    let text = optimized("mem2reg", &format!("{slots}br label %test0\n{}test300:\n{reads}{tail}", repeat(300, step)));
    assert_eq!(text.matches(" = phi ").count(), 300);
    assert!((0..300).all(|i| text.contains(&format!("%s{i}.0 = phi i32 [ {}, %set{i} ], [ 0, %test{i} ]", i + 1))));
}

#[test]
fn a_loop_around_a_switch_that_sets_many_locals_stays_small() {
    let slots = repeat(3000, |i, _| format!("%s{i} = alloca i32\nstore i32 0, ptr %s{i}\n"));
    let cases = repeat(3000, |i, _| format!("i32 {i}, label %set{i}\n"));
    let sets = repeat(3000, |i, _| format!("set{i}:\nstore i32 %op, ptr %s{i}\nbr label %head\n"));
    let reads = repeat(3000, |i, next| format!("%l{i} = load i32, ptr %s{i}\n%v{next} = add i32 %v{i}, %l{i}\n"));
    let head = format!("head:\n%op = load volatile i32, ptr %p\nswitch i32 %op, label %end [{cases}]\n");
    let text = optimized("sroa", &format!("{slots}br label %head\n{head}{sets}end:\n{reads}ret i32 %v3000\n"));
    let [promoted, left] = [" = phi ", " = alloca "].map(|word| text.matches(word).count());
    assert!(promoted + left == 3000 && (1..300).contains(&promoted), "{promoted} phis");
}

#[test]
fn what_is_past_a_limit_is_refused_in_little_memory() {
    let nested = |open: &str, inner: &str, close: &str| [&open.repeat(500_000), inner, &close.repeat(500_000)].concat();
    for (text, cause) in [
        (format!("@g = external global {}", nested("{", "i8", "}")), "256"),
        (format!("@g = global {}", nested("ptr getelementptr (i8, ", "ptr @g", ")")), "256"),
        (format!("!0 = {}", nested("!{", "", "}")), "256"),
        ("@g = external global i8388609".into(), "8388608"),
    ] {
        let done = run(r#"ulimit -v 150000; "$0" opt --threads=2 -S in.ll"#, &text);
        let message = String::from_utf8_lossy(&done.stderr);
        assert!(message.starts_with("in.ll:1:") && message.contains(cause), "{message:.200}");
        assert_eq!(done.status.code(), Some(1));
    }
}

#[test]
fn a_lack_of_memory_is_an_error() {
    let done = run(r#"ulimit -v 150000; "$0" opt --threads=2 -S < /dev/zero"#, "");
    assert_eq!((done.status.code(), &done.stderr[..]), (Some(1), &b"truefold: error: out of memory\n"[..]));
}
