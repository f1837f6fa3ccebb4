; opt
define void @f(i32 %x, ptr %p) !dbg !3 {
  call void @llvm.dbg.declare(metadata ptr %p, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata i32 %later, metadata !4, metadata !DIExpression()), !dbg !5
  %later = add i32 %x, 1
  call void @llvm.dbg.value(metadata i32 9, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata !DIArgList(i32 %x, i32 2), metadata !4, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_mul, DW_OP_stack_value)), !dbg !5
  call void @llvm.dbg.addr(metadata ptr %p, metadata !4, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 8)), !dbg !5
  call void @llvm.dbg.label(metadata !DILabel(scope: !3, name: "out", file: !2, line: 2)), !dbg !5
  ret void
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2)
!2 = !DIFile(filename: "f.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", isLocal: false, isDefinition: true, unit: !1)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, column: 2, scope: !3)
