use std::fmt::Write;

use truefold_ir::MAX_NESTING;

use super::parse;
use crate::module_text;

const SAMPLE: &str = r#"; A bit of everything.
target triple = "x86_64-unknown-linux-gnu"
%node = type { ptr, [2 x <4 x i16>] }
$f = comdat any
@text = private constant [3 x i8] c"a;\00", align 1
@self = global %node { ptr getelementptr inbounds (i8, ptr @self, i64 8), [2 x <4 x i16>] zeroinitializer }

define i32 @f(ptr noundef align 8 %p, i32 range(i32 0, 9) %0) #0 comdat !dbg !3 {
entry:
  %1 = load i32, ptr %p, align 4, !range !6, !dbg !5
    #dbg_value(i32 %1, !4, !DIExpression(DW_OP_plus_uconst, 1), !5)
  switch i32 %1, label %done [
    i32 -1, label %2
  ]

2:                                                ; preds = %entry
  %3 = tail call noundef i32 @llvm.umax.i32(i32 %1, i32 %0) [ "tag"(float 1.5) ], !dbg !5
  br label %done

done:
  %r = phi i32 [ %3, %2 ], [ 0, %entry ]
  ret i32 %r
}

attributes #0 = { nounwind memory(argmem: read) "a"="b" }
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2)
!2 = !DIFile(filename: "f.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !1)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, column: 2, scope: !3)
!6 = !{i32 -1, i32 5}
"#;

fn printed(source: &str) -> String {
    module_text(&parse(source).unwrap_or_else(|error| panic!("{error}")))
}

/// Every way of reading a token has a quick path for LLVM's own layout. These texts take the other one.
#[test]
fn layout_does_not_matter() {
    let expected = printed(SAMPLE);
    assert!(expected.contains("#dbg_value(i32 %1"));
    let bare = SAMPLE.replace("; A bit of everything.", "").replace("; preds = %entry", "");
    let variants = [
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.trim_end().to_string(),
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace("\n", "\n  "),
        SAMPLE.replace("\n  ", "\n"),
        SAMPLE.replace(", ", ","),
        SAMPLE.replace(", ", "\t, /* % */ "),
        SAMPLE.replace("line:", "line :").replace("!5", "!00000005").replace("%1", "%00000001"),
        SAMPLE.replace("%p", "%\"\\70\"").replace("@f", "@\"f\"").replace("done:", "\"done\":"),
        bare.replace('\n', " "),
    ];
    variants.iter().for_each(|variant| assert_eq!(printed(variant), expected, "{variant}"));
}

#[test]
fn damaged_text_gets_a_place_and_no_panic() {
    let bytes = SAMPLE.as_bytes();
    let mut refused = 0;
    for at in 0..bytes.len() {
        let other = b"\"%!#@(}<-0\xff:"[at % 12];
        for damaged in [bytes[..at].to_vec(), [&bytes[..at], &[other], &bytes[at + 1..]].concat()] {
            refused += usize::from(parse(damaged).is_err_and(|error| error.place.is_some()));
        }
    }
    assert!(refused > bytes.len());
}

#[test]
fn errors_name_their_place_and_cause() {
    let in_body = |lines: &str| format!("define void @f(i8 %a) {{\n{lines}\nret void\n}}");
    let cases = [
        (in_body("%b = add i8 %a, %c"), (2, 17), "use of undefined value '%c'"),
        (in_body("%a = add i8 1, 1"), (2, 1), "'%a' is defined twice"),
        (in_body("%5 = add i8 1, 1\n%4 = add i8 1, 1"), (3, 1), "must be 6 or more"),
        (in_body("%b = add i16 %c, 1\n%c = add i8 1, 1"), (2, 14), "expected 'i16', but the type here is 'i8'"),
        (in_body("%b = zext i8 %a to i4"), (2, 14), "zext cannot turn 'i8' into 'i4'"),
        (in_body("%b = load i8, ptr null, align 3"), (2, 31), "a power of two"),
        (in_body("call void @llvm.umax(i8 %a)"), (2, 11), "no intrinsic has this name and type"),
        (in_body("%b = add i8 %b, 1"), (2, 1), "in @f: "),
        ("@g = global float 0.1".into(), (1, 19), "a value of type 'float'"),
        ("@g = global i8 0\n@g = global i8 0".into(), (2, 1), "'@g' is defined twice"),
        ("@g = global ptr blockaddress(@g, %b)".into(), (1, 34), "a function that this module defines"),
        ("@g = global [1 x i8] c\"a".into(), (1, 23), "no closing quote"),
        ("%t = type { [1 x %t] }".into(), (1, 11), "holds itself"),
        ("!0 = !{}\n!1 = !{!0, !2}".into(), (2, 12), "use of undefined metadata '!2'"),
        ("declare void @f()\nuselistorder_bb @f, %b, {1, 0}".into(), (2, 21), "this module defines"),
        ("!0 = !{}\n!0 = !{}".into(), (2, 1), "'!0' is defined twice"),
        ("!0 = !DILocation(line: 1)".into(), (1, 6), "needs the field 'scope'"),
        ("target datalayout = \"e-z\"".into(), (1, 21), "in the data layout"),
        ("declare void @f()\nnonsense".into(), (2, 1), "expected a top-level entity"),
    ];
    for (source, place, cause) in cases {
        let error = parse(&source).err().unwrap_or_else(|| panic!("accepted: {source}"));
        assert!(error.place == Some(place) && error.cause.contains(cause), "{source}\n{error}");
    }
}

#[test]
fn nesting_has_a_limit_and_needs_no_deep_stack_below_it() {
    let shapes = [
        ("@g = external global ", "[1 x ", "i8", "]"),
        ("@g = external global ", "{ ", "i8", " }"),
        ("@g = global ", "ptr getelementptr (i8, ", "ptr @g", ", i8 1)"),
        ("!0 = ", "!{", "", "}"),
    ];
    for (head, open, core, close) in shapes {
        let nested = |depth: usize| parse(format!("{head}{}{core}{}", open.repeat(depth), close.repeat(depth)));
        assert!(nested(MAX_NESTING).is_ok(), "{open}");
        assert!(nested(100_000).is_err_and(|error| error.cause.contains("nested more than")), "{open}");
    }
}

#[test]
fn threads_change_neither_the_module_nor_the_error() {
    let mut source = String::new();
    for n in 0..1200 {
        let call = format!("call i8 @llvm.umax(i8 %x, i8 {}), !kind{} !{n}", n % 100, n % 7);
        writeln!(source, "define i8 @f{n}(i8 noundef %x) {{\n  %y = {call}\n  ret i8 %y\n}}").unwrap();
    }
    (0..1200).for_each(|n| writeln!(source, "!{n} = !{{!\"{n:040}\", !{}}}", (n * 7 + 1) % 1200).unwrap());
    let broken = source.replace("i8 99)", "i8 %z)");
    let read_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (printed(&source), parse(&broken).err().and_then(|error| error.place)))
    };
    let alone = read_on(1);
    assert_eq!(alone.1.map(|place| place.0), Some(99 * 4 + 2));
    assert!(alone == read_on(5));
}
