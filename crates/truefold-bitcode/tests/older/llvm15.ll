source_filename = "older.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@table = global [4 x i32] zeroinitializer
@second = global ptr getelementptr inbounds ([4 x i32], ptr @table, i64 0, i64 1)

declare i32 @peek(ptr nocapture readonly, x86_mmx) argmemonly readonly
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare i32 @llvm.flt.rounds()

define i64 @low_bits(i1 %c, <2 x i8> %v) !dbg !3 {
entry:
  %mode = call i32 @llvm.flt.rounds(), !dbg !6
  call void @llvm.dbg.value(metadata i32 %mode, metadata !5, metadata !DIExpression()), !dbg !6
  %first = shufflevector <2 x i8> %v, <2 x i8> undef, <2 x i32> <i32 0, i32 undef>
  br i1 %c, label %then, label %join
then:
  store <2 x i64> <i64 1, i64 lshr (i64 ptrtoint (ptr @table to i64), i64 3)>, ptr @table
  br label %join
join:
  %bits = phi i64 [ and (i64 ptrtoint (ptr @table to i64), i64 255), %entry ], [ 0, %then ]
  ret i64 %bits
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug, imports: !{!7})
!2 = !DIFile(filename: "older.c", directory: "")
!3 = distinct !DISubprogram(name: "low_bits", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "mode", scope: !3, type: !4)
!6 = !DILocation(line: 2, scope: !3)
!7 = !DIImportedEntity(tag: DW_TAG_imported_declaration, scope: !3, entity: !4)
