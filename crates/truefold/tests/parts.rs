//! Cutting a program into parts for the back end.

use truefold::Module;

const PROGRAM: &str = "
@counter = internal global i32 0
@only_described = internal global i32 0
declare void @outside()

define i32 @large() {
  call void @outside()
  %a = load i32, ptr @counter
  %b = load i32, ptr @only_described
  %c = add i32 %a, %b
  ret i32 %c
}

define void @small() !dbg !2 {
  #dbg_value(ptr @only_described, !4, !DIExpression(), !5)
  store i32 1, ptr @counter
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!6}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: \"a.c\", directory: \"\")
!2 = distinct !DISubprogram(name: \"small\", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DISubroutineType(types: !{})
!4 = !DILocalVariable(name: \"p\", scope: !2)
!5 = !DILocation(line: 1, scope: !2)
!6 = !{i32 2, !\"Debug Info Version\", i32 3}
";

#[test]
fn a_part_declares_only_what_it_names() {
    let mut parts = Vec::new();
    let take = |bitcode| Module::read(bitcode).map(|part| parts.push(part.to_string()));
    Module::read(PROGRAM).unwrap().into_parts(2, take).unwrap();
    let [large, small] = &parts[..] else { panic!("{} parts", parts.len()) };
    assert!(large.contains("@counter = hidden global i32 0") && large.contains("@only_described = internal global"));
    assert!(large.contains("declare void @outside()") && !large.contains("@small"));
    assert!(small.contains("@counter = external hidden global") && small.contains("#dbg_value(ptr @only_described"));
    assert!(!small.contains("@outside") && !small.contains("@large"));
}
