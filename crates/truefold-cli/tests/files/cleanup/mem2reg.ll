; opt -passes=mem2reg

declare void @keep(ptr)

define i32 @sum_below(i32 %n) !dbg !3 {
entry:
  %total = alloca i32
  %i = alloca i32
  %unused_later = alloca i32
    #dbg_declare(ptr %total, !4, !DIExpression(), !5)
  store i32 0, ptr %total
  store i32 0, ptr %i
  br label %test
test:
  %now = load i32, ptr %i
  %more = icmp slt i32 %now, %n
  br i1 %more, label %body, label %done
body:
  %old = load i32, ptr %total
  %new = add i32 %old, %now
  store i32 %new, ptr %total
  store i32 %new, ptr %unused_later
  %next = add i32 %now, 1
  store i32 %next, ptr %i
  br label %test
done:
  %result = load i32, ptr %total
  ret i32 %result
}

define i32 @pointer_in_a_variable() {
  %x = alloca i32
  %p = alloca ptr
  store ptr %x, ptr %p
  %q = load ptr, ptr %p
  store i32 7, ptr %q
  %v = load i32, ptr %x
  ret i32 %v
}

define i32 @escaping_and_volatile_stay() {
  %a = alloca i32
  %b = alloca i32
  call void @keep(ptr %a)
  store volatile i32 1, ptr %b
  %v = load i32, ptr %a
  ret i32 %v
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "sum.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "sum_below", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "total", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!5 = !DILocation(line: 2, scope: !3)
