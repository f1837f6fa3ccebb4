//! What is built agrees with what the module has already.

use truefold::{Error, Module, Signature, Type};

fn nothing() -> Signature {
    Signature::new(Type::Void, [])
}

#[test]
fn a_call_passes_values_as_its_callee_expects() {
    let declared = "declare fastcc signext i8 @g(ptr byval(i64) align 16, i8 zeroext noundef, ptr align 4) cold";
    let mut module = Module::read(declared).unwrap();
    let signature = Signature::new(Type::I8, [Type::PTR, Type::I8]);
    let built = module.define("f", signature, |f| {
        let result = f.call("g", &[f.arg(0)?, f.arg(1)?, f.arg(0)?])?;
        f.ret(result)
    });
    built.unwrap();
    let call = "call fastcc signext i8 @g(ptr byval(i64) align 16 %0, i8 zeroext %1, ptr %0)\n";
    assert!(module.to_string().contains(call), "{module}");
}

#[test]
fn a_definition_drops_what_only_declarations_say() {
    for declared in ["declare extern_weak void @f()", "declare dllimport void @f()"] {
        let mut module = Module::read(declared).unwrap();
        assert!(module.define("f", nothing(), |_| Err(Error::Invalid("no".into()))).is_err());
        assert!(module.to_string().contains(declared));
        module.define("f", nothing(), |f| f.ret_void()).unwrap();
        module.write_bitcode(Vec::new()).unwrap();
        assert!(module.to_string().contains("define void @f()"));
    }
}

#[test]
fn functions_can_be_defined_in_any_order() {
    const COUNT: u64 = 50;
    let signature = || Signature::new(Type::I32, []);
    let mut module = Module::read("declare void @other()\ndefine void @first() { ret void }").unwrap();
    for number in 0..COUNT {
        module.define_variable(&format!("v{number}"), Type::I8).unwrap();
        module.declare(&format!("f{}", 2 * number), signature()).unwrap();
    }
    let order: Vec<u64> = (0..2 * COUNT).map(|step| step * 37 % (2 * COUNT)).collect();
    for &number in &order {
        module.define(&format!("f{number}"), signature(), |f| f.ret(f.int(Type::I32, number as _)?)).unwrap();
    }
    let mut bitcode = Vec::new();
    module.write_bitcode(&mut bitcode).unwrap();
    let text = Module::read(bitcode).unwrap().to_string();
    assert!(order.iter().all(|n| text.contains(&format!("define i32 @f{n}() {{\nentry:\n  ret i32 {n}\n"))), "{text}");
    let variables = module.globals().map(|global| global.name).filter(|name| name.starts_with('v'));
    assert!(variables.eq((0..COUNT).map(|number| format!("v{number}"))));
}

#[test]
fn rusts_names_of_targets_are_known() {
    for (rust, llvm) in [
        ("riscv64gc-unknown-linux-gnu", "riscv64-unknown-linux-gnu"),
        ("riscv32imac-unknown-none-elf", "riscv32-unknown-none-elf"),
        ("wasm32v1-none", "wasm32-none"),
    ] {
        assert_eq!(Module::for_target(rust).unwrap().target(), Module::for_target(llvm).unwrap().target());
    }
}
