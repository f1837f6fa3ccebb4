; opt -passes=memcpyopt
declare void @make(ptr sret([32 x i8]) captures(none))
declare void @read(ptr readonly captures(none))
declare void @change(ptr captures(none))
declare void @by_value(ptr byval([32 x i8]))

define void @through(ptr %a, ptr noalias %b, ptr %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 32, i1 false)
  ret void
}

define void @not_if_changed(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  store i8 0, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 32, i1 false)
  ret void
}

define void @in_place(ptr noalias writable dead_on_unwind sret([40 x i8]) align 8 %result) {
  %t = alloca [32 x i8], align 8
  call void @make(ptr sret([32 x i8]) %t)
  %field = getelementptr i8, ptr %result, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %field, ptr %t, i64 32, i1 false)
  ret void
}

; If @make unwinds, the caller may look at its result.
define void @not_if_seen(ptr noalias sret([32 x i8]) align 8 %result) {
  %t = alloca [32 x i8], align 8
  call void @make(ptr sret([32 x i8]) %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %t, i64 32, i1 false)
  ret void
}

define void @moved(i1 %c) {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8], align 8
  call void @change(ptr %a)
  br i1 %c, label %then, label %done
then:
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @change(ptr %b)
  br label %done
done:
  ret void
}

define void @not_while_both_live() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @change(ptr %b)
  call void @read(ptr %a)
  ret void
}

define void @argument(ptr %a) {
  %t = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %a, i64 32, i1 false)
  call void @by_value(ptr byval([32 x i8]) %t)
  ret void
}

define void @source_lives_longer(ptr noalias %b, ptr noalias %c, ptr noalias %d) {
  %a = alloca [32 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %c, i64 16, i1 false)
  ret void
}

define void @not_past_a_second_end(ptr noalias %b, ptr noalias %c, ptr noalias %d) {
  %a = alloca [32 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %c, i64 16, i1 false)
  ret void
}

define void @not_into_another_block(ptr noalias %b, ptr noalias %c, ptr noalias %d) {
  %a = alloca [32 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @change(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  br label %next
next:
  call void @llvm.memcpy.p0.p0.i64(ptr %d, ptr %c, i64 16, i1 false)
  ret void
}
