; opt -passes=sccp,correlated-propagation,reassociate,adce,lower-expect,lower-constant-intrinsics,lower-switch
; Each function is a near miss for one pass, which must not make its usual change.

declare i32 @effect(i32)

; sccp: the phi is 1 in the first iteration only.
define i32 @varies(i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %y = add i32 %x, %x
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %y
}

; correlated-propagation: a pointer that equals null may still have other provenance.
define ptr @equal_pointers(ptr %p) {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %join, label %side
side:
  br label %join
join:
  %q = phi ptr [ null, %entry ], [ %p, %side ]
  ret ptr %q
}

; correlated-propagation: only the dividend fits in 32 bits.
define i64 @wide_divisor(i32 %x, i64 %y) {
  %wide = zext i32 %x to i64
  %q = udiv i64 %wide, %y
  ret i64 %q
}

; reassociate: floats need both reassoc and nsz.
define float @keeps_its_order(float %a, float %b, i1 %again) {
entry:
  br label %loop
loop:
  %x = phi float [ 0.0, %entry ], [ %t, %loop ]
  %s = fadd reassoc float %a, %x
  %t = fadd reassoc float %s, %b
  br i1 %again, label %loop, label %exit
exit:
  ret float %t
}

; adce: no result is used, but both have effects.
define void @has_effects(ptr %p) {
  %x = load volatile i32, ptr %p
  %y = call i32 @effect(i32 %x)
  ret void
}

; lower-expect: with no constant to expect, the branch gets no weights. The hint itself always goes.
define i32 @no_expectation(i1 %c, i1 %d) {
  %e = call i1 @llvm.expect.i1(i1 %c, i1 %d)
  br i1 %e, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}
