; opt -passes=instcombine
; Calls that must stay where they are, and results that must be used as they are.

@local = thread_local global i32 0

declare void @suspend() memory(none)
declare void @use(...)
declare ptr @same(ptr returned)
declare ptr @objc_retainAutoreleasedReturnValue(ptr)
declare i32 @llvm.experimental.deoptimize.i32(...)
declare float @llvm.experimental.deoptimize.f32(...)

define void @thread_may_change(i1 %c) presplitcoroutine {
  %p = call ptr @llvm.threadlocal.address(ptr @local)
  call void @suspend()
  br i1 %c, label %yes, label %no
yes:
  store i32 1, ptr %p
  ret void
no:
  ret void
}

define i32 @deoptimized() {
  %r = call range(i32 7, 8) i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 %r
}

define nofpclass(nan inf sub norm nzero) float @deoptimized_float() {
  %r = call float (...) @llvm.experimental.deoptimize.f32() [ "deopt"() ]
  ret float %r
}

define ptr @retained(ptr %p) {
  %r = call ptr @same(ptr %p) [ "clang.arc.attachedcall"(ptr @objc_retainAutoreleasedReturnValue) ]
  ret ptr %r
}

define void @escaped_slot() {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  unreachable
}

define ptr @recovered_slot(ptr %frame) {
  %p = call ptr @llvm.localrecover(ptr @escaped_slot, ptr %frame, i32 0)
  ret ptr %p
}

define void @freeze_above_its_uses(i64 %n) {
  %buffer = alloca i8, i64 %n
  %frozen = freeze i64 %n
  call void (...) @use(ptr %buffer, i64 %frozen)
  ret void
}

define i1 @local_may_be_at_null() null_pointer_is_valid {
  %p = alloca i8
  call void (...) @use(ptr %p)
  %null = icmp eq ptr %p, null
  ret i1 %null
}
