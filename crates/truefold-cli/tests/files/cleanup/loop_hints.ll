; opt -passes=simplifycfg

declare i1 @test()

; The outer loop's node holds only a location, so its latch goes as it would without -g. The inner hint stays.
define void @nest() !dbg !3 {
entry:
  br label %outer
outer:
  %a = call i1 @test()
  br i1 %a, label %inner, label %end
inner:
  %b = call i1 @test()
  br i1 %b, label %inner, label %latch, !llvm.loop !5
latch:
  br label %outer, !llvm.loop !4
end:
  ret void
}

define void @two_hints() {
entry:
  br label %outer
outer:
  %a = call i1 @test()
  br i1 %a, label %inner, label %end
inner:
  %b = call i1 @test()
  br i1 %b, label %inner, label %latch, !llvm.loop !6
latch:
  br label %outer, !llvm.loop !7
end:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "nest.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "nest", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !{!4, !DILocation(line: 1, scope: !3)}
!5 = distinct !{!5, !{!"llvm.loop.unroll.disable"}}
!6 = distinct !{!6, !{!"llvm.loop.unroll.disable"}}
!7 = distinct !{!7, !{!"llvm.loop.mustprogress"}}
