; opt -passes=instcombine

@text = constant [12 x i8] c"hello, world", align 1

declare noalias ptr @allocate(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="pool"
declare void @release(ptr allocptr) allockind("free") "alloc-family"="pool"

define float @forwarded_past_a_neighbour(ptr %p, i32 %x) {
  store i32 0, ptr %p
  store i32 %x, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %next
  %v = load float, ptr %p
  ret float %v
}

define i32 @not_past_a_stranger(ptr %p, ptr %q) {
  store i32 0, ptr %p
  store i32 1, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; The memory may hold poison, which `undef` is not.
define void @only_poison_is_not_stored(ptr %p, ptr %q) {
  store i32 undef, ptr %p
  store i32 poison, ptr %q
  ret void
}

define void @stores_merge(i1 %c, ptr %p) {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 1, ptr %p
  br label %join
no:
  store i32 2, ptr %p
  br label %join
join:
  ret void
}

define void @small_transfers(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 4, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 1, i64 2, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr @text, i64 12, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 1, i64 0, i1 false)
  ret void
}

define i8 @copy_of_a_constant(i64 %i) {
  %copy = alloca [12 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @text, i64 12, i1 false)
  %a = getelementptr i8, ptr %copy, i64 %i
  %v = load i8, ptr %a
  ret i8 %v
}

define i1 @never_read() {
  %p = call ptr @allocate(i64 8)
  %failed = icmp eq ptr %p, null
  store i64 1, ptr %p
  call void @release(ptr %p)
  ret i1 %failed
}

define i32 @atomics(ptr %p) {
  fence acquire
  fence seq_cst
  %a = atomicrmw and ptr %p, i32 0 monotonic
  %b = atomicrmw add ptr %p, i32 0 monotonic
  %c = atomicrmw volatile add ptr %p, i32 0 monotonic
  ret i32 %b
}
