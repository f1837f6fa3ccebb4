//! Long chains of folds end, and leave output that is in proportion and can be read again.

use std::io::Write;
use std::process::{Command, Stdio};

fn opt(args: &[&str], text: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_truefold"));
    command.args(["opt", "-S"]).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&done.stderr), "");
    String::from_utf8(done.stdout).unwrap()
}

/// The combiner's output, which has been read back.
fn combined(text: &str) -> String {
    opt(&[], &opt(&["-passes=instcombine"], text))
}

fn steps(count: usize, step: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| step(index, index + 1) + "\n").collect()
}

fn from_address(count: usize, step: impl Fn(usize, usize) -> String) -> String {
    let body = steps(count, step);
    format!("@g = global i8 0\ndefine i64 @f() {{\n%v0 = ptrtoint ptr @g to i64\n{body}ret i64 %v{count}\n}}")
}

#[test]
fn a_constant_expression_does_not_double_at_each_step() {
    let text = from_address(40, |i, next| format!("%w{i} = xor i64 %v{i}, {next}\n%v{next} = add i64 %v{i}, %w{i}"));
    assert!(combined(&text).len() < 20_000);
}

#[test]
fn a_constant_expression_does_not_nest_too_deeply() {
    let text = from_address(600, |i, next| format!("%v{next} = {} i64 %v{i}, {next}", ["add", "xor"][i % 2]));
    assert!(combined(&text).contains("ret i64 %v600"));
}

#[test]
fn a_constant_aggregate_does_not_double_at_each_step() {
    let types = steps(40, |i, next| format!("%t{next} = type {{ %t{i}, %t{i} }}"));
    let body = steps(40, |i, next| {
        format!(
            "%h{i} = insertvalue %t{next} poison, %t{i} %v{i}, 0\n%v{next} = insertvalue %t{next} %h{i}, %t{i} %v{i}, 1"
        )
    });
    let first = "%v0 = insertvalue %t0 poison, i8 1, 0";
    let text = format!("%t0 = type {{ i8 }}\n{types}define %t40 @f() {{\n{first}\n{body}ret %t40 %v40\n}}");
    assert!(combined(&text).len() < 100_000);
}

#[test]
fn a_long_chain_of_constant_inserts_is_one_constant() {
    let ty = "[300 x { i32, i32 }]";
    let body = steps(600, |i, next| format!("%v{next} = insertvalue {ty} %v{i}, i32 {next}, {}, {}", i % 300, i / 300));
    let first = format!("%v0 = insertvalue {ty} poison, {{ i32, i32 }} zeroinitializer, 0");
    let output = combined(&format!("define {ty} @f() {{\n{first}\n{body}ret {ty} %v600\n}}"));
    assert!(!output.contains("insertvalue"));
    assert!(output.contains("[{ i32, i32 } { i32 1, i32 301 }, ") && output.contains("{ i32 300, i32 600 }]"));
}

#[test]
fn a_freeze_travels_up_a_long_chain_with_no_warning() {
    let body = steps(800, |i, next| format!("%w{i} = mul nsw i32 %v{i}, %y\n%v{next} = add nsw i32 %w{i}, 3"));
    let text = format!("define i32 @f(i32 %v0, i32 noundef %y) {{\n{body}%r = freeze i32 %v800\nret i32 %r\n}}");
    assert!(combined(&text).contains("freeze i32 %v0\n"));
}

#[test]
fn lengths_are_found_far_into_a_constant() {
    let text = format!(
        "@s = constant [6002 x i8] c\"{0}\\00{0}\\00\"\ndeclare i64 @strlen(ptr)\ndeclare void @use(i64, i64)\n\
         define void @f() {{\n%a = call i64 @strlen(ptr getelementptr (i8, ptr @s, i64 7))\n\
         %b = call i64 @strlen(ptr getelementptr (i8, ptr @s, i64 3002))\ncall void @use(i64 %a, i64 %b)\nret void\n}}",
        "x".repeat(3000)
    );
    assert!(combined(&text).contains("@use(i64 2993, i64 2999)"));
}

#[test]
fn the_deepest_type_is_not_put_in_another_array() {
    let ty = format!("{}i8{}", "[1 x ".repeat(255), "]".repeat(255));
    let text = format!(
        "declare void @use(ptr)\ndefine void @f() {{\n%p = alloca {ty}, i32 2\ncall void @use(ptr %p)\nret void\n}}"
    );
    assert!(combined(&text).contains(", i32 2"));
}

#[test]
fn an_operation_stays_out_of_a_phi_with_very_many_users() {
    let with_users = |count| {
        let users = steps(count, |i, _| format!("%v{i} = mul i8 %x, 5\nstore volatile i8 %v{i}, ptr %p"));
        let join = "br i1 %c, label %a, label %b\na:\nbr label %b\nb:\n%x = phi i8 [1, %entry], [2, %a]";
        combined(&format!("define void @f(i1 %c, ptr %p) {{\nentry:\n{join}\n{users}ret void\n}}"))
    };
    assert!(!with_users(64).contains(" mul "));
    assert!(with_users(65).contains(" mul "));
}

#[test]
fn the_pieces_of_a_copy_with_very_many_fields_get_no_type() {
    let with_fields = |count: usize| {
        let fields: Vec<_> = (0..count).map(|index| format!("i64 {}, i64 4, !1", 4 * index)).collect();
        let copy = format!("call void @llvm.memcpy(ptr %a, ptr %p, i64 {}, i1 false), !tbaa.struct !0", 4 * count);
        let body = format!("%a = alloca [{count} x i32]\n{copy}\n%x = load i32, ptr %a\nret i32 %x");
        let tags = "!1 = !{!2, !2, i64 0}\n!2 = !{!\"int\", !3, i64 0}\n!3 = !{!\"root\"}";
        opt(
            &["-passes=sroa"],
            &format!("define i32 @f(ptr %p) {{\n{body}\n}}\n!0 = !{{{}}}\n{tags}", fields.join(", ")),
        )
    };
    assert!(with_fields(256).contains("!tbaa !"));
    let untyped = with_fields(257);
    assert!(untyped.contains("load i32, ptr %p") && !untyped.contains("!tbaa"));
}
