; opt -passes=sroa,verify
; One byte of poison that is copied in must not spoil its neighbours.
target datalayout = "e-n8:16:32:64"

@pair = constant { i32, i32 } { i32 1, i32 2 }

define void @swap(ptr %p, ptr %q) {
  %a = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 8, i1 false)
  ret void
}

define float @read_and_copied_out(ptr %p, ptr %q) {
  %a = alloca float
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  %r = load float, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 4, i1 false)
  ret float %r
}

define ptr @pointer_stays_in_memory(ptr %p, ptr %q) {
  %a = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false)
  %r = load ptr, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 8, i1 false)
  ret ptr %r
}

define ptr @replaced_before_the_copy(ptr %p, ptr %new) {
  %a = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false)
  %r = load ptr, ptr %a
  store ptr %new, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 8, i1 false)
  ret ptr %r
}

define ptr @waits_for_its_source(ptr %p, ptr %q) {
  %source = alloca { ptr }
  %a = alloca i64
  store ptr %p, ptr %source
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %source, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 8, i1 false)
  ret ptr %p
}

define void @constant_has_no_poison(ptr %q) {
  %a = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @pair, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 8, i1 false)
  ret void
}

define void @no_vectors(ptr %p, ptr %q) noimplicitfloat {
  %a = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 8, i1 false)
  ret void
}

define <2 x i32> @lanes_of_patched_memory(i64 %x, float %y) {
  %a = alloca i64
  store i64 %x, ptr %a
  store volatile float %y, ptr %a
  %r = load <2 x i32>, ptr %a
  ret <2 x i32> %r
}

define ptr @locals_copy_to_each_other(ptr %p, i1 %again) {
entry:
  %i = alloca { ptr }
  %j = alloca { ptr }
  store ptr %p, ptr %i
  br label %loop
loop:
  call void @llvm.memcpy.p0.p0.i64(ptr %j, ptr %i, i64 8, i1 false)
  %old = load ptr, ptr %j
  br i1 %again, label %step, label %latch
step:
  %new = getelementptr i8, ptr %old, i64 8
  store ptr %new, ptr %j
  br label %latch
latch:
  call void @llvm.memcpy.p0.p0.i64(ptr %i, ptr %j, i64 8, i1 false)
  br i1 %again, label %loop, label %exit
exit:
  %r = load ptr, ptr %i
  ret ptr %r
}

; A freeze would hide from the sanitizer what was never written.
define float @sanitized(ptr %p, ptr %q) sanitize_memory {
  %a = alloca float
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  %r = load float, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 4, i1 false)
  ret float %r
}

define void @volatile_copy(ptr %p, ptr %q) {
  %a = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %a, i64 8, i1 true)
  ret void
}

; A tag and four copied bytes are read as one integer, which is poison if any of them is.
define i40 @bytes_join_an_integer(<4 x i8> %bytes) {
  %local = alloca i40
  call void @llvm.lifetime.start(ptr %local)
  store i8 0, ptr %local
  %rest = getelementptr i8, ptr %local, i64 1
  store <4 x i8> %bytes, ptr %rest
  %all = load i40, ptr %local
  ret i40 %all
}

; Here they are written into an integer that may be read in part.
define i8 @bytes_patch_an_integer(i64 noundef %old, <4 x i8> %bytes, ptr %out) {
  %local = alloca [2 x i64]
  call void @llvm.lifetime.start(ptr %local)
  %high = getelementptr i8, ptr %local, i64 8
  store i64 0, ptr %high
  store i64 %old, ptr %local
  %rest = getelementptr i8, ptr %local, i64 1
  store <4 x i8> %bytes, ptr %rest
  %all = load i64, ptr %local
  store i64 %all, ptr %out
  %tag = load i8, ptr %local
  ret i8 %tag
}
