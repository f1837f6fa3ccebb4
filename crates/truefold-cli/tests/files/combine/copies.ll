; opt -passes=instcombine

@number = constant i32 7
@address = constant ptr @number

define void @bytes_of_any_kind_stay_a_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr align 8 %to, ptr align 8 %from, i64 8, i1 false)
  ret void
}

define void @one_byte(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 1, i1 false)
  ret void
}

define void @constants(ptr %a, ptr %b) {
  call void @llvm.memcpy(ptr %a, ptr @number, i64 4, i1 false)
  call void @llvm.memcpy(ptr %b, ptr @address, i64 8, i1 false)
  ret void
}

define void @write_unaligned(ptr %to, ptr %value) {
  %slot = alloca ptr
  store ptr %value, ptr %slot
  call void @llvm.memcpy(ptr %to, ptr %slot, i64 8, i1 false)
  ret void
}

define i32 @read_unaligned(ptr %from) {
  %slot = alloca i64
  call void @llvm.memcpy(ptr %slot, ptr %from, i64 8, i1 false)
  %half = getelementptr i8, ptr %slot, i64 4
  %v = load i32, ptr %half
  ret i32 %v
}

define i32 @target_is_written_again(ptr %to, ptr %from, ptr %other) {
  call void @llvm.memcpy(ptr align 4 %to, ptr align 4 %from, i64 4, i1 false)
  store i8 0, ptr %other
  %v = load i32, ptr %to
  ret i32 %v
}

define void @source_is_written_again(ptr %to, ptr %from, ptr %other) {
  store i32 1, ptr %from
  store i8 0, ptr %other
  call void @llvm.memcpy(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}
