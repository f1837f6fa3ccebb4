; opt -passes=instcombine

; Adding back what was subtracted before a bound.
define i8 @bounded_difference(i8 %a, i8 %b) {
  %d = sub nsw i8 %a, %b
  %m = call i8 @llvm.smax.i8(i8 %d, i8 7)
  %r = add nsw i8 %m, %b
  ret i8 %r
}

; %b - 7 may wrap where it is not chosen.
define i8 @bound_may_wrap(i8 %a, i8 %b) {
  %d = sub nsw i8 %a, %b
  %m = call i8 @llvm.smax.i8(i8 %d, i8 -7)
  %r = add nsw i8 %m, %b
  ret i8 %r
}

define i32 @last_index(i32 %i, i32 range(i32 1, 0) %n) {
  %last = add i32 %n, -1
  %inside = icmp ult i32 %i, %n
  %r = select i1 %inside, i32 %i, i32 %last
  ret i32 %r
}

define i32 @length_may_be_zero(i32 %i, i32 %n) {
  %last = add i32 %n, -1
  %inside = icmp ult i32 %i, %n
  %r = select i1 %inside, i32 %i, i32 %last
  ret i32 %r
}

define double @settled_divisor(i1 %p, i1 %q, double %a, double %b, double %c, double %d) {
  %inner = select i1 %p, double %a, double %b
  %quotient = fdiv double %c, %inner
  %r = select i1 %p, double %d, double %quotient
  ret double %r
}

define ptr @settled_arm(i1 %p, i1 %q, ptr %a, ptr %b, ptr %c, ptr %d) {
  %inner = select i1 %p, ptr %a, ptr %b
  %middle = select i1 %q, ptr %c, ptr %inner
  %r = select i1 %p, ptr %d, ptr %middle
  ret ptr %r
}

define i64 @negate_with_borrow(i1 %borrow, i64 %w) {
  %flipped = xor i64 %w, -1
  %negated = sub i64 0, %w
  %r = select i1 %borrow, i64 %flipped, i64 %negated
  ret i64 %r
}

; An infinite %y makes the inner quotient zero, which the outer `ninf` allows.
define float @hidden_infinity(float %x, float %y, float %z) {
  %q = fdiv reassoc arcp float %x, %y
  %r = fdiv fast float %q, %z
  ret float %r
}

; At %x = 0 this is zero, even for a negative %y.
define float @root_of_product(float %x, float %y) {
  %square = fmul reassoc float %x, %x
  %product = fmul reassoc float %square, %y
  %r = call reassoc float @llvm.sqrt.f32(float %product)
  ret float %r
}

; At %y = 15 the amounts add up to 16, which wraps to 0.
define i4 @amounts_wrap(i16 %x, i4 %y) {
  %wide = zext i4 %y to i16
  %high = shl i16 -1, %wide
  %low = xor i16 %high, -1
  %masked = and i16 %low, %x
  %narrow = trunc i16 %masked to i4
  %n = sub i4 0, %y
  %r = shl i4 %narrow, %n
  ret i4 %r
}
