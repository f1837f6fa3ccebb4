//! Expanded atomics do what the atomics did.

use crate::tools::{opt, run_natively, untargeted};

/// Ways to count: an operation, its operand, and whether it counts down.
const COUNTERS: [(&str, &str, bool); 6] = [
    ("add", "1", false),
    ("sub", "1", true),
    ("uinc_wrap", "-1", false),
    ("udec_wrap", "-1", true),
    ("usub_cond", "1", true),
    ("usub_sat", "1", true),
];

/// Functions that each change a counter by one, and the driver's table of them.
fn counters(widths: &[u32]) -> (String, String) {
    let (mut module, mut table) = (String::new(), String::new());
    let mut add = |name: String, bits: u32, kind: &str, body: String| {
        module += &format!("define void @{name}(ptr %p) {{\nentry:\n{body}\nret void\n}}\n");
        table += &format!("CASE({name}, {}, {kind}) ", bits / 8);
    };
    for &bits in widths {
        for (op, operand, down) in COUNTERS {
            let body = format!("atomicrmw {op} ptr %p, i{bits} {operand} monotonic");
            add(format!("{op}_{bits}"), bits, if down { "DOWN" } else { "UP" }, body);
        }
        let body = format!(
            "br label %retry\nretry:\n%old = load atomic i{bits}, ptr %p monotonic, align {}\n\
             %new = add i{bits} %old, 1\n%pair = cmpxchg ptr %p, i{bits} %old, i{bits} %new monotonic monotonic\n\
             %stored = extractvalue {{ i{bits}, i1 }} %pair, 1\nbr i1 %stored, label %done, label %retry\ndone:",
            bits / 8
        );
        add(format!("cmpxchg_{bits}"), bits, "UP", body);
    }
    for (ty, bits) in [("half", 16), ("float", 32), ("double", 64)] {
        add(format!("fadd_{bits}"), bits, "FLOAT", format!("atomicrmw fadd ptr %p, {ty} 1.0 monotonic"));
    }
    (module, table)
}

#[test]
#[ignore = "needs clang-22 on x86-64"]
fn no_update_is_lost_under_threads() {
    let run = |args: &str, widths: &[u32]| {
        let (module, table) = counters(widths);
        let program = format!("#define CASES {table}\n{}", include_str!("native/threads.c"));
        run_natively(&untargeted(&opt(args, &module)), &program)
    };
    let widths = [8, 16, 32, 64, 128];
    run("-passes=atomic-expand -mtriple=x86_64-linux-gnu -mattr=+cx16", &widths).unwrap();
    run("-passes=atomic-expand -mtriple=x86_64-linux-gnu", &widths).unwrap();
    // x86 has no part-word loops, but it can run another target's.
    run("-passes=atomic-expand -mtriple=nvptx64 -mcpu=sm_35", &widths[..4]).unwrap();
    assert!(run("-passes=lower-atomic", &widths).unwrap_err().contains("lost"));
}
