; opt -mtriple=amdgcn-- -mcpu=gfx1100 -passes=amdgpu-codegenprepare

define float @fraction_of_what_may_be_infinite(float nofpclass(nan) %x) {
  %floor = call float @llvm.floor(float %x)
  %rest = fsub float %x, %floor
  %r = call float @llvm.minnum(float %rest, float 0x3FEFFFFFE0000000)
  ret float %r
}

define float @fraction_that_is_unused_for_infinity(float nofpclass(nan) %x) {
  %floor = call float @llvm.floor(float %x)
  %rest = fsub float %x, %floor
  %fraction = call float @llvm.minnum(float %rest, float 0x3FEFFFFFE0000000)
  %size = call float @llvm.fabs(float %x)
  %infinite = fcmp oeq float %size, 0x7FF0000000000000
  %r = select i1 %infinite, float 0.0, float %fraction
  ret float %r
}

define float @quotient_to_one_ulp(float %x, float %y) {
  %r = fdiv float %x, %y, !fpmath !{float 1.0}
  ret float %r
}

; The select stays, since `fract` need not give back the bits of a NaN.
define float @passes_nan_on(float nofpclass(inf) %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %difference = fsub float %x, %floor
  %fraction = call float @llvm.minnum.f32(float %difference, float 0x3FEFFFFFE0000000)
  %is_nan = fcmp uno float %x, 0.0
  %r = select i1 %is_nan, float %x, float %fraction
  ret float %r
}
