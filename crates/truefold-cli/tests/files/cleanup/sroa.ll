; opt -passes=sroa

target datalayout = "e-i64:64-n8:16:32:64"

define float @copied_fields(ptr %from) !dbg !3 {
  %pair = alloca { i32, float }
    #dbg_declare(ptr %pair, !4, !DIExpression(), !5)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %pair, ptr align 4 %from, i64 8, i1 false)
  %second = getelementptr { i32, float }, ptr %pair, i32 0, i32 1
  %v = load float, ptr %second
  ret float %v
}

define i16 @half_of_a_filled_word(i8 %byte) {
  %word = alloca i32
  call void @llvm.memset.p0.i64(ptr %word, i8 1, i64 4, i1 false)
  %top = getelementptr i8, ptr %word, i64 3
  store i8 %byte, ptr %top
  %upper = getelementptr i8, ptr %word, i64 2
  %v = load i16, ptr %upper
  ret i16 %v
}

define <4 x float> @one_lane(<4 x float> %v, float %x) {
  %slot = alloca <4 x float>
  store <4 x float> %v, ptr %slot
  %lane = getelementptr float, ptr %slot, i64 2
  store float %x, ptr %lane
  %w = load <4 x float>, ptr %slot
  ret <4 x float> %w
}

define i32 @chosen_slot(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @variable_index_stays(i64 %i) {
  %array = alloca [4 x i32]
  store i32 1, ptr %array
  %p = getelementptr i32, ptr %array, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "pair.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "copied_fields", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "pair", scope: !3, type: !DICompositeType(tag: DW_TAG_structure_type, size: 64))
!5 = !DILocation(line: 2, scope: !3)
