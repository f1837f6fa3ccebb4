; opt -passes=instcombine --check --solver=none

define float @others_see_which_zero_was_chosen(float %x, ptr %p) {
  %n = fneg nsz float %x
  store float %n, ptr %p
  %r = fneg float %n
  ret float %r
}

define float @nobody_else_sees_it(float %x) {
  %n = fneg nsz float %x
  %r = fneg float %n
  ret float %r
}

define float @the_result_may_choose_again(float %x, ptr %p) {
  %n = fneg nsz float %x
  store float %n, ptr %p
  %r = fneg nsz float %n
  ret float %r
}

define <2 x i8> @shuffles_of_other_widths_are_no_halves(<1 x i8> %x, <1 x i8> %y, <3 x i8> %z) {
  %a = shufflevector <1 x i8> %x, <1 x i8> %y, <2 x i32> <i32 0, i32 1>
  %b = shufflevector <3 x i8> %z, <3 x i8> poison, <2 x i32> <i32 0, i32 1>
  %r = xor <2 x i8> %a, %b
  ret <2 x i8> %r
}

define i1 @a_tested_magnitude_may_be_minus_zero(half %x) {
entry:
  %size = call nsz half @llvm.fabs.f16(half %x)
  %finite = call i1 @llvm.is.fpclass.f16(half %size, i32 448)
  call void @keep(half %size)
  br i1 %finite, label %no, label %other
no:
  ret i1 false
other:
  %zero = fcmp oeq half %x, 0.0
  ret i1 %zero
}

declare void @keep(half)
