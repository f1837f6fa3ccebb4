//! Modules of any size, each with a call graph that is large in one way.

use crate::shapes::Shape;

pub const CALL_SHAPES: &[Shape] = &[
    ("call-chain", 100_000, |count| {
        module(count, "internal", |index| if index + 1 < count { vec![index + 1] } else { Vec::new() })
    }),
    ("callers", 100_000, |count| module(count, "", |index| if index > 0 { vec![0] } else { Vec::new() })),
    ("call-cycle", 10_000, |count| module(count, "internal", |index| vec![(index + 1) % count, (index + 7) % count])),
    ("call-tree", 10_000, |count| {
        module(count, "internal", |index| if index + 1 < count { vec![index + 1; 2] } else { Vec::new() })
    }),
];

/// Functions that each have an effect, and call the functions that `callees` gives.
fn module(count: usize, linkage: &str, callees: impl Fn(usize) -> Vec<usize>) -> String {
    let function = |index| {
        let call = |(at, callee)| format!("  %v{} = call i32 @f{callee}(i32 %v{at}, ptr %p)\n", at + 1);
        let calls: Vec<String> = callees(index).into_iter().enumerate().map(call).collect();
        let (body, last) = (calls.concat(), calls.len());
        format!(
            "define {linkage} i32 @f{index}(i32 %v0, ptr %p) {{\n  store volatile i32 %v0, ptr %p\n{body}  \
             %r = mul i32 %v{last}, %v0\n  ret i32 %r\n}}\n"
        )
    };
    (0..count).map(function).chain(["@root = global ptr @f0\n".into()]).collect()
}
