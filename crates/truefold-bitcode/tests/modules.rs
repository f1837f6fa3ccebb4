//! Whole modules. Each `modules/NAME.bc` is what `opt-22 NAME.ll` wrote, and `older/llvm15.bc` is from `llvm-as-15`.
//! `older/upgraded.ll` is what `opt-22 -S` makes of that.

use std::fs;
use std::path::PathBuf;

use truefold_bitcode::{is_bitcode, read, write};
use truefold_ir::{Module, verify_input};
use truefold_text::{module_text, parse};

const MODULES: [&str; 3] = ["modules/globals", "modules/instructions", "modules/debug"];

fn file(name: &str, extension: &str) -> Vec<u8> {
    fs::read(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests").join(name).with_extension(extension)).unwrap()
}

fn written(module: &Module) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(module, &mut bytes).unwrap();
    bytes
}

fn text_of(bitcode: &[u8]) -> String {
    let mut module = read(bitcode).unwrap();
    assert_eq!(verify_input(&mut module), Ok(None));
    module_text(&module)
}

#[test]
fn the_bitcode_of_llvm_says_what_its_text_says() {
    for name in MODULES {
        assert_eq!(text_of(&file(name, "bc")), module_text(&parse(file(name, "ll")).unwrap()), "{name}");
    }
}

#[test]
fn what_is_written_reads_the_same_and_is_no_larger_than_llvm_writes() {
    for name in MODULES {
        let module = parse(file(name, "ll")).unwrap();
        let bytes = written(&module);
        assert!(is_bitcode(&bytes));
        assert_eq!(text_of(&bytes), module_text(&module), "{name}");
        assert!(bytes.len() <= file(name, "bc").len(), "{name}");
    }
}

#[test]
fn older_bitcode_is_upgraded() {
    assert_eq!(text_of(&file("older/llvm15", "bc")), module_text(&parse(file("older/upgraded", "ll")).unwrap()));
}

#[test]
fn attributes_that_only_text_may_keep_are_rewritten() {
    let module = |call: &str, atomic: &str, function: &str| {
        let text = format!(
            "declare float @round(float)
            define void @f(ptr %p) {function} {{
              %x = call float @round(float 1.5) {call}
              %y = atomicrmw fadd ptr %p, float %x monotonic {atomic}
              %z = atomicrmw add ptr %p, i32 1 monotonic
              ret void
            }}"
        );
        parse(text).unwrap()
    };
    let old = module("strictfp", "", r#""implicit-section-name"="cold" "amdgpu-unsafe-fp-atomics"="true""#);
    let promises = ["no.fine.grained.host.memory", "no.remote.memory.access", "ignore.denormal.mode"];
    let new =
        module("nobuiltin", &promises.map(|name| format!(", !amdgpu.{name} !{{}}")).concat(), r#"section "cold""#);
    assert_eq!(text_of(&written(&old)), module_text(&new));
}

#[test]
fn only_the_targets_of_apple_get_a_wrapper() {
    let [plain, wrapped] = [MODULES[0], MODULES[1]].map(|name| written(&parse(file(name, "ll")).unwrap()));
    assert_eq!(plain[..4], *b"BC\xc0\xde");
    assert_eq!(wrapped[..20], [0x0b17_c0de, 0, 20, stream_size(&wrapped), 0x0100_0007].map(u32::to_le_bytes).concat());
    assert_eq!(wrapped.len() % 16, 0);
}

/// The size that a wrapper states, once it is known to be the least that holds the stream.
fn stream_size(wrapped: &[u8]) -> u32 {
    let stated = u32::from_le_bytes(wrapped[12..16].try_into().unwrap());
    assert!(read(&wrapped[20..][..stated as usize]).is_ok() && read(&wrapped[20..][..stated as usize - 4]).is_err());
    stated
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let function = |n: usize| {
        let adds: String = (1..100)
            .map(|at| format!("%{} = add i{}, {}\n", at + 1, format_args!("{} %{at}", n + 9), at ^ n))
            .collect();
        format!(
            "define void @f{n}(i{0} %0) {{\nentry: %1 = freeze i{0} %0\n{adds} ret void, !n !{{i32 {n}}} }}\n",
            n + 9
        )
    };
    let text: String = (0..150).map(function).collect();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| written(&read(&written(&parse(&text).unwrap())).unwrap()))
    };
    assert!(on(1) == on(4));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let bytes = written(&parse(file(MODULES[0], "ll")).unwrap());
    assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_err()));
}

#[test]
fn a_flipped_bit_gives_an_error_or_a_module_that_can_be_written() {
    for name in MODULES {
        let (mut bytes, mut refused) = (written(&parse(file(name, "ll")).unwrap()), 0);
        for bit in (0..bytes.len() * 8).step_by(53) {
            bytes[bit / 8] ^= 1 << (bit % 8);
            match read(&bytes).ok().and_then(|mut module| verify_input(&mut module).is_ok().then_some(module)) {
                Some(module) => assert!(read(&written(&module)).is_ok(), "bit {bit} of {name}"),
                None => refused += 1,
            }
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        assert!(refused > 30, "{name}");
    }
}

#[test]
fn only_a_function_has_a_local_equivalent() {
    let mut module = read(&file("findings/equivalent_of_variable", "bc")).unwrap();
    assert!(verify_input(&mut module).is_err());
}

#[test]
fn what_bitcode_cannot_hold_is_refused_before_a_byte_is_written() {
    let (module, mut bytes) = (parse(r#"declare void @f() "a\00b""#).unwrap(), Vec::new());
    assert_eq!(write(&module, &mut bytes).unwrap_err().to_string(), "bitcode cannot hold a zero byte in an attribute");
    assert!(bytes.is_empty());
}
