; opt -passes=slp-vectorizer -verify-each
target triple = "x86_64-unknown-linux-gnu"

; Each lane is stored before the next is loaded. Only the flag that both have stays.
define void @in_place(ptr %p) {
  %a = load double, ptr %p
  %x = fmul nnan nsz double %a, 3.0
  %s = fadd double %x, 1.0
  store double %s, ptr %p
  %p1 = getelementptr double, ptr %p, i64 1
  %b = load double, ptr %p1
  %y = fmul nnan double 3.0, %b
  %t = fadd double %y, 2.0
  store double %t, ptr %p1
  ret void
}

; The first store may change what the second load reads.
define void @may_overlap(ptr %p, ptr %q, double %k) {
  %a = load double, ptr %p
  %x = fdiv double %a, %k
  store double %x, ptr %q
  %p1 = getelementptr double, ptr %p, i64 1
  %b = load double, ptr %p1
  %y = fdiv double %b, %k
  %q1 = getelementptr double, ptr %q, i64 1
  store double %y, ptr %q1
  ret void
}

define <2 x i64> @lanes(<2 x i64> %v) {
  %a = extractelement <2 x i64> %v, i64 1
  %b = extractelement <2 x i64> %v, i64 0
  %x = call i64 @llvm.abs.i64(i64 %a, i1 false)
  %y = call i64 @llvm.abs.i64(i64 %b, i1 false)
  %half = insertelement <2 x i64> poison, i64 %x, i64 0
  %whole = insertelement <2 x i64> %half, i64 %y, i64 1
  ret <2 x i64> %whole
}

; No store may move past the volatile one.
define void @across_volatile(ptr noalias %p, ptr noalias %device) {
  %a = load double, ptr %p
  %x = fdiv double %a, 3.0
  store double %x, ptr %p
  store volatile i8 1, ptr %device
  %p1 = getelementptr double, ptr %p, i64 1
  %b = load double, ptr %p1
  %y = fdiv double %b, 5.0
  store double %y, ptr %p1
  ret void
}

; Nor past the release, after which another thread may read it.
define void @across_release(ptr %p, ptr noalias %flag) {
  %a = load double, ptr %p
  %x = fdiv double %a, 3.0
  store double %x, ptr %p
  store atomic i8 1, ptr %flag release, align 1
  %p1 = getelementptr double, ptr %p, i64 1
  %b = load double, ptr %p1
  %y = fdiv double %b, 5.0
  store double %y, ptr %p1
  ret void
}

; A sanitizer reports each access as it was written.
define void @sanitized(ptr %p) sanitize_address {
  %a = load double, ptr %p
  %x = fdiv double %a, 3.0
  store double %x, ptr %p
  %p1 = getelementptr double, ptr %p, i64 1
  %b = load double, ptr %p1
  %y = fdiv double %b, 5.0
  store double %y, ptr %p1
  ret void
}
