; opt -passes=instcombine --check --solver=none

; The poison in the first byte does not spread to the others.
define void @short_copy(ptr %to, ptr %from, i8 %x) {
  %first = add nuw i8 %x, 1
  store i8 %first, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}

; The store has seen which zero the negation gave.
define i1 @class_of_shared_negation(double %x, ptr %p) {
  %negated = fneg nsz double %x
  store double %negated, ptr %p
  %test = call i1 @llvm.is.fpclass.f64(double %negated, i32 817)
  ret i1 %test
}

; The select stays narrow, though its condition is a scalar.
define <2 x i32> @narrow_choice(i8 %w, <2 x i8> %x) {
  %negative = icmp slt i8 %w, 0
  %wide = zext <2 x i8> %x to <2 x i32>
  %choice = select i1 %negative, <2 x i32> %wide, <2 x i32> zeroinitializer
  ret <2 x i32> %choice
}

; Without the first local, the second may lie elsewhere.
define i1 @place_of_local(ptr %p) {
  %unused = alloca i64
  %local = alloca i64
  %below = icmp ult ptr %p, %local
  ret i1 %below
}

; The same for a select, which a rule for every type looks through.
define double @shared_select(i1 %c, double %x, double %y, ptr %p) {
  %inner = select nsz i1 %c, double %x, double %y
  store double %inner, ptr %p
  %outer = select i1 %c, double %inner, double 1.0
  ret double %outer
}

; A shuffle that takes each lane once sees one choice of the condition.
define <3 x i1> @shuffled_choice(i1 %c, <3 x i1> %v, <3 x i1> %w) {
  %choice = select i1 %c, <3 x i1> <i1 poison, i1 true, i1 true>, <3 x i1> %v
  %lane = extractelement <3 x i1> %w, i64 2
  %joined = insertelement <3 x i1> %choice, i1 %lane, i64 0
  ret <3 x i1> %joined
}

; So does a freeze of the whole vector.
define <3 x i8> @frozen_choice(i1 %c, <3 x i8> %v, <3 x i8> %w) {
  %choice = select i1 %c, <3 x i8> %v, <3 x i8> %w
  call void @use(<3 x i8> %choice)
  %frozen = freeze <3 x i8> %choice
  ret <3 x i8> %frozen
}

declare void @use(<3 x i8>)

; With `nsz`, even a magnitude may be the negative zero.
define double @magnitude_of_lax_magnitude(double %x, ptr %p) {
  %lax = call nsz double @llvm.fabs.f64(double %x)
  store double %lax, ptr %p
  %strict = call nnan double @llvm.fabs.f64(double %lax)
  ret double %strict
}

; So may a select between values that are not.
define i1 @class_of_lax_select(i1 %c, i16 %x) {
  %number = uitofp i16 %x to half
  %lax = select nsz i1 %c, half 1.0, half %number
  %is_negative_zero = call i1 @llvm.is.fpclass.f16(half %lax, i32 32)
  ret i1 %is_negative_zero
}

; The mask is not taken to be zero for one half and something else for the other.
define <2 x i4> @undefined_mask(<2 x i4> %x) {
  %flipped = xor <2 x i4> %x, splat (i4 7)
  %masked = and <2 x i4> %flipped, <i4 0, i4 undef>
  ret <2 x i4> %masked
}

define void @copy_of_undef(ptr %to, ptr %from, i8 %x) {
  store i8 %x, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 2, i1 false)
  ret void
}

; The store has seen whether a signaling NaN was passed over.
define i1 @shared_maximum(double %x, ptr %p) {
  %most = call double @llvm.maxnum.f64(double %x, double 2.0)
  store double %most, ptr %p
  %is_positive = fcmp ogt double %most, 0.0
  ret i1 %is_positive
}
