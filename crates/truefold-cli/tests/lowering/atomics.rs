//! Expanded atomics do what the atomics did.

use crate::tools::{opt, run, run_emulated, run_natively, untargeted};

const ON_INTEGERS: &str = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
const ON_FLOATS: &str = "xchg fadd fsub fmax fmin fmaximum fminimum";

/// A function for each operation at each offset in a word. It gives the old value, and then the whole word.
fn operations(integer: &str, float: &str, offsets: &[u32]) -> String {
    let modifications =
        ON_INTEGERS.split(' ').map(|op| (op, integer)).chain(ON_FLOATS.split(' ').map(|op| (op, float)));
    let mut all: Vec<_> =
        modifications.map(|(op, ty)| (op, ty, ty.to_owned(), format!("atomicrmw {op} ptr %p, {ty} %v"))).collect();
    all.push((
        "cmpxchg",
        integer,
        format!("{{ {integer}, i1 }}"),
        format!("cmpxchg ptr %p, {integer} %v, {integer} %w seq_cst"),
    ));
    let mut module = "@word = global i32 0, align 4\n".to_owned();
    for (op, ty, result, instruction) in all {
        for offset in offsets.iter().filter(|&offset| ty == integer || offset % 2 == 0) {
            let pair = format!("{{ {result}, i32 }}");
            module += &format!(
                "define {pair} @{op}_{ty}_{offset}(i32 noundef %first, {ty} noundef %v, {ty} noundef %w) {{\n\
                 store i32 %first, ptr @word\n%p = getelementptr i8, ptr @word, i32 {offset}\n\
                 %old = {instruction} seq_cst\n%last = load i32, ptr @word\n\
                 %half = insertvalue {pair} poison, {result} %old, 0\n\
                 %both = insertvalue {pair} %half, i32 %last, 1\nret {pair} %both\n}}\n"
            );
        }
    }
    module
}

/// Whether `truefold check` finds that each function refines its namesake. It needs no solver.
fn refines(before: &str, after: &str) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, after).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_truefold"));
    let report =
        run(command.args(["check", "--single-thread", "--solver=none", "--json", "-"]).arg(file.path()), before);
    let report = report.unwrap_or_else(|report| report);
    let good = report.lines().filter(|line| line.contains("\"proved\"") || line.contains("\"tested\"")).count();
    if good == before.matches("define ").count() { Ok(()) } else { Err(report) }
}

#[test]
fn plain_forms_refine_the_atomics() {
    let before = operations("i32", "float", &[0]);
    let after = opt("-passes=lower-atomic", &before);
    assert!(!after.contains("seq_cst"));
    refines(&before, &after).unwrap_or_else(|report| panic!("{report}"));
}

#[test]
fn part_word_forms_refine_the_atomics_in_both_byte_orders() {
    for triple in ["amdgcn", "sparcv9"] {
        for (integer, float, offsets) in [("i8", "half", &[0, 1, 3][..]), ("i16", "bfloat", &[2])] {
            let before = opt(&format!("-mtriple={triple}"), &operations(integer, float, offsets));
            let after = opt("-passes=atomic-expand", &before);
            assert_eq!(after.matches("%AlignedAddr =").count(), before.matches("define ").count());
            refines(&before, &after).unwrap_or_else(|report| panic!("{report}"));
        }
    }
}

#[test]
fn a_clobbered_neighbour_is_noticed() {
    let before = opt("-mtriple=amdgcn", &operations("i16", "half", &[2]));
    let after = opt("-passes=atomic-expand", &before).replace("xor i32 %Mask, -1", "xor i32 %Mask, -2");
    assert!(refines(&before, &after).unwrap_err().contains("\"wrong\""));
}

/// Ways to count: an operation, its operand, and whether it counts down.
const COUNTERS: [(&str, &str, bool); 6] = [
    ("add", "1", false),
    ("sub", "1", true),
    ("uinc_wrap", "-1", false),
    ("udec_wrap", "-1", true),
    ("usub_cond", "1", true),
    ("usub_sat", "1", true),
];

const FLOATS: [(&str, u32); 3] = [("half", 16), ("float", 32), ("double", 64)];

/// Functions that each change a counter by one, and the driver for them, which gets its threads from `platform`.
fn counters(widths: &[u32], floats: &[(&str, u32)], platform: &str) -> (String, String) {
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
    for &(ty, bits) in floats {
        add(format!("fadd_{bits}"), bits, "FLOAT", format!("atomicrmw fadd ptr %p, {ty} 1.0 monotonic"));
    }
    (module, format!("#define CASES {table}\n{platform}{}", include_str!("native/threads.c")))
}

#[test]
#[ignore = "needs clang-22 on x86-64"]
fn no_update_is_lost_under_threads() {
    let count = |args: &str, widths: &[u32]| {
        let (module, program) = counters(widths, &FLOATS, include_str!("native/threads_hosted.c"));
        run_natively(&untargeted(&opt(args, &module)), &program)
    };
    let widths = [8, 16, 32, 64, 128];
    count("-passes=atomic-expand -mtriple=x86_64-linux-gnu -mattr=+cx16", &widths).unwrap();
    count("-passes=atomic-expand -mtriple=x86_64-linux-gnu", &widths).unwrap();
    // x86 has no part-word loops, but it can run another target's.
    count("-passes=atomic-expand -mtriple=nvptx64 -mcpu=sm_35", &widths[..4]).unwrap();
    assert!(count("-passes=lower-atomic", &widths).unwrap_err().contains("lost"));
}

#[test]
#[ignore = "needs clang-22, lld-22 and qemu-user"]
fn load_linked_loops_and_masked_intrinsics_lose_no_update() {
    // The emulator, the triple, its features for opt and for Clang, the widest atomic, and what the expansions call.
    for (machine, triple, features, flags, widest, sign) in [
        ("aarch64", "aarch64-linux-gnu", "+neon", "-mno-outline-atomics", 128, "@llvm.aarch64.ldxr"),
        ("arm", "armv7-linux-gnueabihf", "+vfp3", "-marm", 64, "@llvm.arm.ldrex"),
        ("riscv64", "riscv64-linux-gnu", "+a,+f,+d", "-march=rv64gc", 64, "@llvm.riscv.masked"),
    ] {
        let widths: Vec<_> = [8, 16, 32, 64, 128].into_iter().filter(|&bits| bits <= widest).collect();
        // Arithmetic on `half` would need a library.
        let (module, program) = counters(&widths, &FLOATS[1..], include_str!("native/threads_bare.c"));
        let lowered =
            |pass| opt(&format!("-passes={pass} -codegen-opt-level=2 -mtriple={triple} -mattr={features}"), &module);
        let count = |module: &str| run_emulated(machine, &format!("--target={triple} {flags}"), module, &program);
        let expanded = lowered("atomic-expand");
        assert!(expanded.contains(sign), "{triple}");
        count(&expanded).unwrap_or_else(|error| panic!("{triple}: {error}"));
        assert!(count(&lowered("lower-atomic")).unwrap_err().contains("lost"), "{triple}");
    }
}
