; explain -p inline --function caller
target triple = "x86_64-unknown-linux-gnu"

declare i32 @setjmp(ptr) returns_twice
declare i32 @other(i32)
declare void @barrier() convergent

define void @marked() noinline { ret void }
define weak void @replaceable() alwaysinline { ret void }
define void @jumps(ptr %p) {
  call i32 @setjmp(ptr %p)
  ret void
}
define void @variadic(ptr %list, ...) {
  call void @llvm.va_start(ptr %list)
  ret void
}
define i32 @forwards(i32 %x) {
  %r = musttail call i32 @other(i32 %x)
  ret i32 %r
}
define ptr @label() {
  br label %here
here:
  ret ptr blockaddress(@label, %here)
}
define void @recurs() {
  call void @recurs()
  ret void
}
define void @wide() "target-features"="+avx2" { ret void }
define void @baseline() "target-features"="+sse2" { ret void }
define float @strict(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.sqrt.f32(float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret float %r
}
define void @flushes() "denormal-fp-math"="preserve-sign,preserve-sign" { ret void }
define void @watched() sanitize_address { ret void }
define void @meets() {
  call void @barrier()
  ret void
}
define void @plain() { ret void }
define void @coroutine() presplitcoroutine { ret void }

define void @caller(ptr %p) {
  call void @marked()
  call void @replaceable()
  call void @jumps(ptr %p)
  call void (ptr, ...) @variadic(ptr %p, i32 1)
  call i32 @forwards(i32 1)
  call ptr @label()
  call void @recurs()
  call void @wide()
  call void @baseline()
  call float @strict(float 2.0)
  call void @flushes()
  call void @watched()
  call void @meets()
  call void @plain() [ "deopt"(i32 1) ]
  call fastcc void @plain()
  call void @coroutine()
  ret void
}
