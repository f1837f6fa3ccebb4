//! What each target does with each kind of atomic.

use std::path::Path;

use crate::tools::{filter, opt, truefold};

/// A triple, and the other flags.
const TARGETS: &[(&str, &str)] = &[
    ("x86_64", ""),
    ("x86_64", "-mattr=+cx16"),
    ("i686", ""),
    ("aarch64", ""),
    ("aarch64", "-mattr=+outline-atomics"),
    ("aarch64", "-mattr=+lse"),
    ("aarch64", "-mattr=+lse,+lsfe"),
    ("armv7-linux-gnueabihf", ""),
    ("thumbv6m-none-eabi", ""),
    ("riscv32", ""),
    ("riscv64", "-mattr=+a"),
    ("riscv64", "-mattr=+a,+zabha,+zacas"),
    ("powerpc", ""),
    ("powerpc64le", ""),
    ("loongarch64", ""),
    ("mips64", ""),
    ("sparcv9", ""),
    ("s390x", ""),
    ("s390x", "-mcpu=z13"),
    ("wasm32", "-mattr=+atomics,+bulk-memory"),
    ("hexagon", ""),
    ("nvptx64", "-mcpu=sm_80"),
    ("amdgcn", "-mcpu=gfx900"),
    ("amdgcn", "-mcpu=gfx942"),
    ("amdgcn", "-mcpu=gfx1201"),
];

/// A heading, and an instruction on `%p`.
const ATOMICS: &[(&str, &str)] = &[
    ("load i64", "load atomic i64, ptr %p seq_cst, align 8"),
    ("add i8", "atomicrmw add ptr %p, i8 3 seq_cst"),
    ("add i32", "atomicrmw add ptr %p, i32 3 seq_cst"),
    ("max i64", "atomicrmw max ptr %p, i64 3 seq_cst"),
    ("fadd float", "atomicrmw fadd ptr %p, float 3.0 seq_cst"),
    ("cmpxchg i16", "cmpxchg ptr %p, i16 3, i16 4 seq_cst seq_cst"),
    ("xchg i128", "atomicrmw xchg ptr %p, i128 3 seq_cst"),
];

/// Each strategy, and text that shows it in the output.
const SIGNS: &[(&str, &[&str])] = &[
    ("scratch", &["is.private"]),
    ("call", &["@__atomic_"]),
    ("masked", &[".masked."]),
    ("word", &["ptrmask"]),
    ("linked", &["tryagain", "cmpxchg.start", "ldrex"]),
    ("cas", &["%newloaded", "%loaded = extractvalue"]),
    ("intrinsic", &["@llvm.ppc.atomicrmw"]),
    ("fences", &["fence ", ".dmb(", "sync("]),
];

fn expand((triple, flags): (&str, &str), instruction: &str) -> Result<String, String> {
    let module = format!("define void @f(ptr %p) {{\n%r = {instruction}\nret void\n}}");
    truefold(&format!("opt -S -passes=atomic-expand -codegen-opt-level=2 -mtriple={triple} {flags}"), &module)
}

fn strategy(target: (&str, &str), instruction: &str) -> String {
    let output = match expand(target, instruction) {
        Err(error) if error.contains("cannot do this") => return "error".into(),
        other => other.unwrap(),
    };
    let shown = SIGNS.iter().filter(|(_, signs)| signs.iter().any(|sign| output.contains(sign)));
    let names: Vec<_> = shown.map(|&(name, _)| name).collect();
    if names.is_empty() { "native".into() } else { names.join(", ") }
}

#[test]
fn the_documented_table_is_current() {
    let row = |first: String, cells: Vec<String>| format!("| {first} | {} |\n", cells.join(" | "));
    let mut table = row("target".into(), ATOMICS.iter().map(|(heading, _)| format!("`{heading}`")).collect());
    table += &row("---".into(), vec!["---".into(); ATOMICS.len()]);
    for &target in TARGETS {
        let name = format!("`{}`", [target.0, target.1].join(" ").trim_end());
        table += &row(name, ATOMICS.iter().map(|(_, instruction)| strategy(target, instruction)).collect());
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/atomics.md");
    let page = std::fs::read_to_string(&path).unwrap().replace('\r', "");
    let start = page.find("| target |").unwrap();
    let old = &page[start..=start + page[start..].find("\n\n").unwrap()];
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, page.replace(old, &table)).unwrap();
    } else {
        assert!(old == table, "docs/atomics.md is out of date; BLESS=1 rewrites its table as\n{table}");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn the_back_ends_compile_the_expansions() {
    for (&target, (_, instruction)) in TARGETS.iter().flat_map(|target| ATOMICS.iter().map(move |one| (target, one))) {
        if let Ok(module) = expand(target, instruction) {
            filter("llc-22", target.1, &module).unwrap_or_else(|error| panic!("{target:?} {instruction}: {error}"));
        }
    }
}

#[test]
#[ignore = "needs llc-22"]
fn every_processor_of_llc_is_known() {
    for triple in
        "amdgcn aarch64 arm hexagon loongarch64 mips nvptx64 powerpc64 r600 riscv64 s390x sparcv9 wasm32 x86_64"
            .split(' ')
    {
        let help = filter("llc-22", &format!("-mtriple={triple} -mcpu=help"), "").unwrap();
        let names =
            help.lines().filter(|line| line.contains("- Select the")).filter_map(|l| l.split_whitespace().next());
        let function = |name| format!("define void @\"{name}\"() \"target-cpu\"=\"{name}\" {{ ret void }}\n");
        let module: String = names.map(function).collect();
        assert!(!module.is_empty());
        opt(&format!("-passes=atomic-expand -mtriple={triple}"), &module);
    }
}
