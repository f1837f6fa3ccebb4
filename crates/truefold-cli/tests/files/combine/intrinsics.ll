; opt -passes=instsimplify

define [3 x i8] @fixed_point(i8 %x) {
  %by_one = call i8 @llvm.smul.fix.i8(i8 8, i8 %x, i32 3)
  %by_minus_one = call i8 @llvm.smul.fix.sat.i8(i8 %x, i8 -128, i32 7)
  %by_zero = call i8 @llvm.smul.fix.sat.i8(i8 %x, i8 0, i32 2)
  %a = insertvalue [3 x i8] poison, i8 %by_one, 0
  %b = insertvalue [3 x i8] %a, i8 %by_minus_one, 1
  %c = insertvalue [3 x i8] %b, i8 %by_zero, 2
  ret [3 x i8] %c
}

define half @only_one_base_is_undone(half %x) {
  %two = call reassoc half @llvm.pow.f16(half 2.0, half %x)
  %back = call reassoc half @llvm.log2.f16(half %two)
  %ten = call reassoc half @llvm.exp10.f16(half %back)
  %other = call reassoc half @llvm.log.f16(half %ten)
  ret half %other
}

define half @powers_of_zero_and_one(half %x, half %y) {
  %one = call half @llvm.powi.f16.i32(half %x, i32 0)
  %same = call half @llvm.powi.f16.i32(half %y, i32 1)
  %r = fsub half %one, %same
  ret half %r
}

define <3 x i8> @reversed_twice(<3 x i8> %v) {
  %a = call <3 x i8> @llvm.vector.reverse.v3i8(<3 x i8> %v)
  %b = call <3 x i8> @llvm.vector.reverse.v3i8(<3 x i8> %a)
  ret <3 x i8> %b
}

define double @library_function_of_a_constant() {
  %r = call double @floor(double 6.75) nounwind willreturn memory(none)
  ret double %r
}

define [4 x i32] @nvptx_rounds_and_saturates() {
  %even = call i32 @llvm.nvvm.f2i.rn(float 4.5)
  %clamped = call i32 @llvm.nvvm.d2ui.rz(double 1.0e20)
  %tiny = call i32 @llvm.nvvm.f2i.rp(float 0x36A0000000000000)
  %flushed = call i32 @llvm.nvvm.f2i.rp.ftz(float 0x36A0000000000000)
  %a = insertvalue [4 x i32] poison, i32 %even, 0
  %b = insertvalue [4 x i32] %a, i32 %clamped, 1
  %c = insertvalue [4 x i32] %b, i32 %tiny, 2
  %d = insertvalue [4 x i32] %c, i32 %flushed, 3
  ret [4 x i32] %d
}

define float @nvptx_picks_a_magnitude_but_approximates_nothing() {
  %least = call float @llvm.nvvm.fmin.xorsign.abs.f(float 3.0, float -7.0)
  %r = call float @llvm.nvvm.sin.approx.f(float %least)
  ret float %r
}

declare double @floor(double)
