; opt -passes=instcombine
target datalayout = "e-p:64:64-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

@word = constant [9 x i8] c"truefold\00"
@line = constant [6 x i8] c"done\0A\00"

declare i64 @strlen(ptr)
declare ptr @stpcpy(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @printf(ptr, ...)
declare double @pow(double, double)
declare double @sqrt(double)

define ptr @copy_of_known_length(ptr %to) {
  %end = call ptr @stpcpy(ptr %to, ptr @word)
  ret ptr %end
}

define i64 @not_the_library() "no-builtin-strlen" {
  %length = call i64 @strlen(ptr @word)
  ret i64 %length
}

define i1 @only_equality(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 21)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}

; `puts` does not return the count, so only the first call changes.
define i32 @lines() {
  call i32 (ptr, ...) @printf(ptr @line)
  %count = call i32 (ptr, ...) @printf(ptr @line)
  ret i32 %count
}

; Four times the exponent is exact, and five times is not.
define double @powers(double %x) {
  %exact = call double @pow(double 16.0, double %x)
  %inexact = call double @pow(double 32.0, double %exact)
  ret double %inexact
}

; The second call sets `errno`.
define double @roots() {
  %fine = call double @sqrt(double 6.25)
  %error = call double @sqrt(double -1.0)
  %sum = fadd double %fine, %error
  ret double %sum
}

define double @root_of_squares(double %x, double %y) {
  %xx = fmul double %x, %x
  %sum = call double @llvm.fmuladd.f64(double %y, double %y, double %xx)
  %root = call double @sqrt(double noundef %sum)
  ret double %root
}

; Each of these may set `errno`: the first if %x is `undef`.
define double @roots_that_may_fail(double %x, double noundef %y) {
  %xx = fmul double %x, %x
  %first = call double @sqrt(double %xx)
  %sum = fadd double %xx, %y
  %second = call double @sqrt(double noundef %sum)
  %both = fadd double %first, %second
  ret double %both
}
