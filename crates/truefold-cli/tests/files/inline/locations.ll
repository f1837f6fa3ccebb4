; opt -passes=inline
define internal i32 @inner(i32 %x) !dbg !3 {
    #dbg_value(i32 %x, !6, !DIExpression(), !7)
  %r = add i32 %x, 1, !dbg !7
  ret i32 %r
}

define internal i32 @middle(i32 %x) !dbg !4 {
  %r = call i32 @inner(i32 %x), !dbg !DILocation(line: 20, scope: !4)
  ret i32 %r
}

define i32 @outer(i32 %x) !dbg !5 {
  %r = call i32 @middle(i32 %x), !dbg !DILocation(line: 30, scope: !5)
  ret i32 %r
}

define i32 @undescribed(i32 %x) {
  %r = call i32 @middle(i32 %x)
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "inner", spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "middle", spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "outer", spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocalVariable(name: "x", arg: 1, scope: !3)
!7 = !DILocation(line: 10, scope: !3)
