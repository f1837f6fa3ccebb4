; opt -passes=inferattrs,function-attrs
target triple = "x86_64-unknown-linux-gnu"

@kept = global ptr null

declare ptr @malloc(i64)
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr)
declare void @unknown()

define i64 @length(ptr %s) {
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}

define i64 @through_a_callee(ptr %s, ptr %out, ptr %unused) {
  %n = call i64 @length(ptr %s)
  store i64 %n, ptr %out
  ret i64 %n
}

define ptr @fresh() {
  %p = call ptr @malloc(i64 8)
  ret ptr %p
}

define ptr @not_fresh() {
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr @kept
  ret ptr %p
}

define void @may_not_end(i1 %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Another module's copy may still read through %p.
define linkonce_odr void @inexact(ptr %p) {
  ret void
}

define void @synchronizes(ptr %p) {
  store atomic i32 1, ptr %p release, align 4
  ret void
}

define void @calls_out() {
  call void @unknown()
  ret void
}
