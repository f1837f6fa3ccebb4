//! Running truefold and LLVM's programs.

use std::io::{Seek, Write};
use std::process::Command;

/// What a program prints for an input, or else its complaint.
pub fn filter(program: &str, args: &str, input: &str) -> Result<String, String> {
    run(Command::new(program).args(args.split_whitespace()), input)
}

/// As [`filter`], for any command.
pub fn run(command: &mut Command, input: &str) -> Result<String, String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    finish(command.stdin(file))
}

fn finish(command: &mut Command) -> Result<String, String> {
    let done = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [output, errors] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if done.status.success() { Ok(output + &errors) } else { Err(output + &errors) }
}

pub fn truefold(args: &str, input: &str) -> Result<String, String> {
    filter(env!("CARGO_BIN_EXE_truefold"), args, input)
}

pub fn opt(args: &str, module: &str) -> String {
    truefold(&format!("opt -S {args}"), module).unwrap_or_else(|error| panic!("{args}: {error}"))
}

/// A module without its target, and without the attributes and declarations that come with one.
pub fn untargeted(module: &str) -> String {
    let keep = |line: &str| match line.split_once(" = ") {
        Some((group, _)) if group.starts_with("attributes ") => format!("{group} = {{ nounwind }}\n"),
        _ if line.starts_with("target ") || line.starts_with("declare ") && line.contains("@llvm.") => String::new(),
        _ => format!("{line}\n"),
    };
    module.lines().map(keep).collect()
}

/// Compiles a module and a C program as one, runs them, and gives what they print.
pub fn run_natively(module: &str, program: &str) -> Result<String, String> {
    let folder = build(
        module,
        program,
        &[
            "clang-22 -O1 -march=native -ffp-contract=off -c -emit-llvm main.c",
            "llvm-link-22 main.bc module.ll -o all.bc",
            "clang-22 -O3 -march=native -ffp-contract=off all.bc -lm -latomic -pthread -o all",
        ],
    );
    finish(&mut Command::new(folder.path().join("all")))
}

/// The same for another machine, under QEMU. The program has no C library, and the module is not optimized.
pub fn run_emulated(machine: &str, flags: &str, module: &str, program: &str) -> Result<String, String> {
    let folder = build(
        module,
        program,
        &[
            &format!("clang-22 {flags} -O1 -ffreestanding -fno-stack-protector -fno-pic -c main.c"),
            &format!("clang-22 {flags} -O2 -Xclang -disable-llvm-passes -c module.ll"),
            "ld.lld-22 -static main.o module.o -o all",
        ],
    );
    finish(Command::new(format!("qemu-{machine}")).arg(folder.path().join("all")))
}

/// Runs commands in a new folder that holds `module.ll` and `main.c`.
fn build(module: &str, program: &str, steps: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("module.ll"), module).unwrap();
    std::fs::write(folder.path().join("main.c"), program).unwrap();
    for step in steps {
        let words: Vec<_> = step.split(' ').collect();
        finish(Command::new(words[0]).args(&words[1..]).current_dir(&folder)).unwrap_or_else(|error| panic!("{error}"));
    }
    folder
}
