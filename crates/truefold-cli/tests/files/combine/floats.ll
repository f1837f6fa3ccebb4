; opt -passes=instcombine --check --solver=none

define i1 @bound_fits_the_narrow_type(float %x) {
  %wide = fpext float %x to double
  %r = fcmp olt double %wide, 2.5
  ret i1 %r
}

define i1 @no_float_equals_a_tenth(float %x) {
  %wide = fpext float %x to double
  %r = fcmp oeq double %wide, 0.1
  ret i1 %r
}

define i1 @order_with_a_tenth_stays_wide(float %x) {
  %wide = fpext float %x to double
  %r = fcmp ogt double %wide, 0.1
  ret i1 %r
}

define float @exact_constant_narrows(float %x) {
  %wide = fpext float %x to double
  %sum = fadd double %wide, 0.25
  %r = fptrunc double %sum to float
  ret float %r
}

define float @inexact_constant_does_not(float %x) {
  %wide = fpext float %x to double
  %sum = fadd double %wide, 0.1
  %r = fptrunc double %sum to float
  ret float %r
}

define i1 @integer_below_a_fraction(i8 %n) {
  %x = sitofp i8 %n to float
  %r = fcmp olt float %x, -3.5
  ret i1 %r
}

define i1 @classes_join(half %x) {
  %nan = fcmp uno half %x, 0.0
  %tiny = call i1 @llvm.is.fpclass(half %x, i32 144)
  %r = or i1 %nan, %tiny
  ret i1 %r
}

define nofpclass(inf) float @infinity_is_not_returned(i1 %c, float %x) {
  %r = select i1 %c, float 0x7FF0000000000000, float %x
  ret float %r
}
