; opt -passes=instcombine
; No call is made of a function that may not be called, and `errno` is set as it was.
target triple = "x86_64-unknown-linux-gnu"

@word = constant [12 x i8] c"hello world\00"

declare ptr @strcpy(ptr, ptr)
declare void @bcopy(ptr, ptr, i64)
declare ptr @_Znwm(i64)
declare double @pow(double, double)
declare double @log(double)
declare double @fmod(double, double)
declare double @sqrt(double) speculatable nounwind memory(none)
declare fp128 @exp2l(fp128)

define void @copy_is_refused(ptr %p) "no-builtin-memcpy" {
  call ptr @strcpy(ptr %p, ptr @word)
  ret void
}

define ptr @memmove(ptr %to, ptr %from, i64 %n) {
  call void @bcopy(ptr %from, ptr %to, i64 %n)
  ret ptr %to
}

define void @new_is_no_builtin() "no-builtins" {
  call ptr @_Znwm(i64 4)
  ret void
}

define float @sqrtf(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  %narrow = fptrunc double %root to float
  ret float %narrow
}

define float @speculatable_is_not_copied(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  %narrow = fptrunc double %root to float
  ret float %narrow
}

define fp128 @not_the_long_double_of_the_target(i32 %n) {
  %x = sitofp i32 %n to fp128
  %r = call fp128 @exp2l(fp128 %x)
  ret fp128 %r
}

define double @square_may_overflow(double %x) {
  %r = call double @pow(double %x, double 2.0)
  ret double %r
}

define double @square_without_errno(double %x) {
  %r = call double @pow(double %x, double 2.0) memory(none)
  ret double %r
}

define double @square_of_a_float_fits(float %x) {
  %wide = fpext float %x to double
  %r = call double @pow(double %wide, double 2.0)
  ret double %r
}

define double @reciprocal_may_be_a_pole(i32 %n) {
  %x = sitofp i32 %n to double
  %r = call double @pow(double %x, double -1.0)
  ret double %r
}

define double @doubled_exponent_may_overflow(double %x) {
  %r = call double @pow(double 4.0, double %x)
  ret double %r
}

define double @flags_do_not_hide_a_domain_error(double %x, double %y) {
  %a = call nnan ninf double @log(double %x)
  %b = call nnan double @fmod(double %a, double %y)
  ret double %b
}

define double @rounding_mode_is_unknown() strictfp {
  %r = call double @log(double 3.0)
  ret double %r
}
