; opt -passes=instcombine

define <4 x i32> @reverse_last(<4 x i32> %v, <4 x i32> %w) {
  %a = call <4 x i32> @llvm.vector.reverse(<4 x i32> %v)
  %b = call <4 x i32> @llvm.vector.reverse(<4 x i32> %w)
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}

define <4 x i8> @splat_once(<4 x i8> %v, <4 x i8> %w) {
  %s = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> zeroinitializer
  %a = add <4 x i8> %s, %w
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> zeroinitializer
  ret <4 x i8> %r
}

define i32 @one_lane_of_a_loop(<2 x i32> %v) {
entry:
  br label %loop
loop:
  %p = phi <2 x i32> [ %v, %entry ], [ %next, %loop ]
  %lane = extractelement <2 x i32> %p, i64 1
  %next = add <2 x i32> %p, <i32 1, i32 2>
  %done = icmp ugt i32 %lane, 100
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %lane
}

define <2 x i32> @unpack(i32 %x, i32 %y) {
  %low = zext i32 %x to i64
  %wide = zext i32 %y to i64
  %high = shl i64 %wide, 32
  %both = or i64 %low, %high
  %r = bitcast i64 %both to <2 x i32>
  ret <2 x i32> %r
}

define <4 x i16> @insert_whole(i32 %x) {
  %low = trunc i32 %x to i16
  %shifted = lshr i32 %x, 16
  %high = trunc i32 %shifted to i16
  %a = insertelement <4 x i16> poison, i16 %low, i64 0
  %r = insertelement <4 x i16> %a, i16 %high, i64 1
  ret <4 x i16> %r
}

define <2 x i8> @blend(<2 x i8> %v, <2 x i8> %w) {
  %a = and <2 x i8> %v, <i8 -1, i8 0>
  %b = and <2 x i8> %w, <i8 0, i8 -1>
  %r = or <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <4 x i32> @masked_default(ptr %p, <4 x i1> %m) {
  %l = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> %m, <4 x i32> poison)
  %r = select <4 x i1> %m, <4 x i32> %l, <4 x i32> zeroinitializer
  ret <4 x i32> %r
}

define <4 x i32> @same_part(<vscale x 4 x i32> %v, <4 x i32> %part) {
  %a = call <vscale x 4 x i32> @llvm.vector.insert(<vscale x 4 x i32> %v, <4 x i32> %part, i64 0)
  %r = call <4 x i32> @llvm.vector.extract(<vscale x 4 x i32> %a, i64 0)
  ret <4 x i32> %r
}

define <2 x i32> @fixed_part(<4 x i32> %v) {
  %r = call <2 x i32> @llvm.vector.extract(<4 x i32> %v, i64 2)
  ret <2 x i32> %r
}

define i32 @difference_of_sums(<4 x i32> %v, <4 x i32> %w) {
  %a = call i32 @llvm.vector.reduce.add(<4 x i32> %v)
  %b = call i32 @llvm.vector.reduce.add(<4 x i32> %w)
  %r = sub i32 %a, %b
  ret i32 %r
}

define <4 x float> @signs_of_matrices(<4 x float> %v, <4 x float> %w) {
  %a = fneg <4 x float> %v
  %b = fneg <4 x float> %w
  %r = call <4 x float> @llvm.matrix.multiply.v4f32.v4f32.v4f32(<4 x float> %a, <4 x float> %b, i32 2, i32 2, i32 2)
  ret <4 x float> %r
}

define <4 x i1> @first_lanes() {
  %r = call <4 x i1> @llvm.arm.mve.vctp32(i32 3)
  ret <4 x i1> %r
}

; The second lane may divide by zero if it moves.
define <2 x i8> @division_stays(<2 x i8> %v, <2 x i8> %w) {
  %s = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> zeroinitializer
  %a = udiv <2 x i8> %v, %s
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

define { <2 x i8>, <2 x i8> } @dealt_out() {
  %r = call { <2 x i8>, <2 x i8> } @llvm.vector.deinterleave2(<4 x i8> <i8 1, i8 2, i8 3, i8 4>)
  ret { <2 x i8>, <2 x i8> } %r
}

define i1 @greatest_magnitude_is_not_negative(<4 x float> %v) {
  %a = call <4 x float> @llvm.fabs(<4 x float> %v)
  %m = call float @llvm.vector.reduce.fmaximum(<4 x float> %a)
  %r = fcmp olt float %m, -1.0
  ret i1 %r
}

; The second call traps.
define i32 @conversions_that_may_trap() {
  %a = call i32 @llvm.wasm.trunc.signed.i32.f32(float 2.5)
  %b = call i32 @llvm.wasm.trunc.unsigned.i32.f32(float -2.5)
  %r = add i32 %a, %b
  ret i32 %r
}
