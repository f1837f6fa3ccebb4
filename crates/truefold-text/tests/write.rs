//! The writer. The modules in `write/` are as `opt -S` prints them, less the first line.

use std::io::{self, Write};

use truefold_ir::{Editor, Module, Type};
use truefold_text::{
    constant_text, describe_fault, function_text, instruction_text, module_text, parse, type_text, with_printer,
    write_module,
};

fn assert_prints_back(text: &str) {
    let printed = module_text(&parse(text).unwrap());
    printed.lines().zip(text.lines()).for_each(|(printed, expected)| assert_eq!(printed, expected));
    assert_eq!(printed, text);
}

#[test]
fn globals_types_constants_and_attributes_print_as_in_llvm() {
    assert_prints_back(include_str!("write/globals.ll"));
}

#[test]
fn instructions_and_their_comments_print_as_in_llvm() {
    assert_prints_back(include_str!("write/bodies.ll"));
}

#[test]
fn debug_information_prints_as_in_llvm() {
    assert_prints_back(include_str!("write/debug.ll"));
}

#[test]
fn what_llvm_would_print_unreadably_can_be_read_back() {
    let source = "%t = type { i8 }\n@g = global i8 0, !note !{%t undef}\ndeclare void @f() \"a\\22b\"\n";
    let printed = module_text(&parse(source).unwrap());
    assert!(printed.contains("%t = type { i8 }") && printed.contains(r#"{ "a\22b" }"#), "{printed}");
    assert_prints_back(&printed);
}

/// Many pieces' worth of functions, each the first to use a type, a group and a node, which are declared backwards.
fn long_module() -> Module {
    let types = (0..1500).rev().map(|n| format!("%t{n} = type {{ i8 }}\n!{n} = !{{i32 {n}}}\n"));
    let functions = (0..1500).map(|n| {
        format!("define void @f{n}() {{\n  %1 = alloca %t{n}, !note !{n}\n  call void @f0() \"k{n}\"\n  ret void\n}}\n")
    });
    parse(types.chain(functions).collect::<String>()).unwrap()
}

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

#[test]
fn numbers_follow_first_use_at_any_thread_count() {
    let [one, many] = [1, 7].map(|count| on_threads(count, || module_text(&long_module())));
    assert!(one == many);
    for n in [0, 700, 1499] {
        assert!(one.contains(&format!("alloca %t{n}, align 8, !note !{n}\n  call void @f0() #{n}\n")));
        assert!(one.contains(&format!("attributes #{n} = {{ \"k{n}\" }}\n")));
        assert_eq!(one.lines().nth(2 + n), Some(&*format!("%t{n} = type {{ i8 }}")));
    }
}

/// Takes so many bytes, and then fails once.
struct Full {
    room: Option<usize>,
    after_failure: usize,
}

impl Write for Full {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(room) = self.room else {
            self.after_failure += bytes.len();
            return Ok(bytes.len());
        };
        self.room = room.checked_sub(bytes.len());
        self.room.map(|_| bytes.len()).ok_or(io::ErrorKind::StorageFull.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn nothing_is_written_after_a_failure() {
    let (module, mut out) = (long_module(), Full { room: Some(100_000), after_failure: 0 });
    let error = on_threads(4, || write_module(&module, b"", &mut out)).unwrap_err();
    assert_eq!((error.kind(), out.after_failure), (io::ErrorKind::StorageFull, 0));
}

#[test]
fn long_chains_take_no_stack() {
    let mut source = String::from("!list = !{!0}\n!50000 = !{}\n");
    source.extend((0..50_000).map(|n| format!("!{n} = distinct !{{!{}}}\n", n + 1)));
    assert!(module_text(&parse(source).unwrap()).ends_with("!49999 = distinct !{!50000}\n!50000 = !{}\n"));
}

const SMALL: &str = "define i8 @f(i8 %0) {\n  %sum = add i8 %0, 1\n  %2 = mul i8 %sum, %sum\n  ret i8 %2\n}\n";

#[test]
fn parts_of_a_function_print_alone() {
    let module = parse(SMALL).unwrap();
    let (ctx, body) = (&module.ctx, &module.bodies[0]);
    let product = body.all_insts().nth(1).unwrap();
    assert_eq!(function_text(ctx, body), SMALL);
    assert_eq!(instruction_text(ctx, body, product), "%2 = mul i8 %sum, %sum");
    let values = with_printer(ctx, body, |it| [it.value(product), it.typed_value(product), it.value(body.entry())]);
    assert_eq!(values, ["%2", "i8 %2", "%1"]);
    let vector = ctx.vector_type(Type::I8, 2);
    assert_eq!([type_text(ctx, vector), constant_text(ctx, ctx.small_int(vector, -1))], ["<2 x i8>", "splat (i8 -1)"]);
}

#[test]
fn a_fault_shows_an_instruction_that_is_not_valid() {
    let mut module = parse(SMALL).unwrap();
    let [sum, product] = [0, 1].map(|at| module.bodies[0].all_insts().nth(at).unwrap());
    Editor::new(&module.ctx, &mut module.bodies[0]).replace(sum, module.ctx.poison(Type::I8));
    module.bodies[0].operands_mut(product)[0] = sum.into();
    let error = truefold_ir::verify(&module).unwrap_err();
    let expected = "in @f: an operand is an instruction that is not in the function\n  %2 = mul i8 <badref>, poison";
    assert_eq!(describe_fault(&module, &error), expected);
}
