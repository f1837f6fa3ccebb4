//! The verifier. Each file in `verify/` has several modules, each under a line that says what becomes of it:
//! `;; error: WORDS` or `;; warning: WORDS`, which the message must hold, or `;; valid: WHY`.

use truefold_ir::{Type, verify, verify_body};
use truefold_text::{ReadOptions, module_text, parse, read};

fn run_cases(cases: &str) {
    let cases: Vec<_> = cases.split(";; ").skip(1).map(|case| case.split_once('\n').unwrap()).collect();
    assert!(!cases.is_empty());
    for (expected, source) in cases {
        let (verdict, words) = expected.split_once(": ").unwrap();
        let (actual, message) = match read(source.as_bytes(), &ReadOptions::default()) {
            Ok((_, None)) => ("valid", words.to_owned()),
            Ok((module, Some(warning))) => {
                assert!(!module_text(&module).contains("dbg"), "debug information is left in\n{source}");
                ("warning", warning.to_string())
            }
            Err(error) => ("error", error.to_string()),
        };
        assert!(actual == verdict && message.contains(words), "expected {expected}\n{actual}: {message}\n{source}");
    }
}

#[test]
fn values_and_blocks() {
    run_cases(include_str!("verify/values.cases"));
}

#[test]
fn calls_and_intrinsics() {
    run_cases(include_str!("verify/calls.cases"));
}

#[test]
fn globals_and_attributes() {
    run_cases(include_str!("verify/globals.cases"));
}

#[test]
fn metadata_and_debug_information() {
    run_cases(include_str!("verify/metadata.cases"));
}

#[test]
fn the_first_bad_function_is_reported_at_any_thread_count() {
    let function = |n| format!("define i8 @f{n}(i8 %x) {{\n  %y = add i8 %x, 1\n  ret i8 %y\n}}\n");
    let mut module = parse((0..5000).map(function).collect::<String>()).unwrap();
    for body in &mut module.bodies[3001..] {
        let sum = body.all_insts().next().unwrap();
        body.operands_mut(sum)[1] = module.ctx.small_int(Type::I16, 1).into();
    }
    for threads in [1, 2, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let error = pool.install(|| verify(&module)).unwrap_err();
        assert_eq!(error.to_string(), "in @f3001: the operands and the result have types that do not suit 'add'");
    }
    assert!(verify_body(&module.ctx, &module.bodies[3000]).is_ok());
    assert!(verify_body(&module.ctx, &module.bodies[3001]).is_err());
}
