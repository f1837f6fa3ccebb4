source_filename = "older.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@table = global [4 x i32] zeroinitializer
@second = global ptr getelementptr inbounds ([4 x i32], ptr @table, i64 0, i64 1)

declare i32 @peek(ptr readonly captures(none), <1 x i64>) #0

define i64 @low_bits(i1 %c, <2 x i8> %v) !dbg !4 {
entry:
  %mode = call i32 @llvm.get.rounding(), !dbg !9
    #dbg_value(i32 %mode, !10, !DIExpression(), !9)
  %first = shufflevector <2 x i8> %v, <2 x i8> undef, <2 x i32> <i32 0, i32 poison>
  br i1 %c, label %then, label %phi.constexpr

then:
  %constexpr = lshr i64 ptrtoint (ptr @table to i64), 3
  %constexpr.ins = insertelement <2 x i64> poison, i64 1, i32 0
  %constexpr.ins1 = insertelement <2 x i64> %constexpr.ins, i64 %constexpr, i32 1
  store <2 x i64> %constexpr.ins1, ptr @table, align 16
  br label %join

phi.constexpr:
  %constexpr2 = and i64 ptrtoint (ptr @table to i64), 255
  br label %join

join:
  %bits = phi i64 [ %constexpr2, %phi.constexpr ], [ 0, %then ]
  ret i64 %bits
}

declare i32 @llvm.get.rounding() #1

attributes #0 = { memory(argmem: read) }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!3}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, imports: !2)
!1 = !DIFile(filename: "older.c", directory: "")
!2 = !{}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "low_bits", scope: null, file: !1, type: !5, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !6)
!5 = !DISubroutineType(types: !2)
!6 = !{!7}
!7 = !DIImportedEntity(tag: DW_TAG_imported_declaration, scope: !4, entity: !8)
!8 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!9 = !DILocation(line: 2, scope: !4)
!10 = !DILocalVariable(name: "mode", scope: !4, type: !8)
