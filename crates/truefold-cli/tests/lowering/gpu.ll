; A model of the AMDGPU instructions that the expansions use. An approximate one is computed in double. Then @bias is
; added to the 29 bits that a float lacks, and they are cut off.

@bias = global i64 268435456

define internal float @flush(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %tiny = fcmp olt float %size, 0x3810000000000000
  %zero = call float @llvm.copysign.f32(float 0.0, float %x)
  %result = select i1 %tiny, float %zero, float %x
  ret float %result
}

define internal double @widen(float %x) {
  %flushed = call float @flush(float %x)
  %wide = fpext float %flushed to double
  ret double %wide
}

; A result that needs no rounding is exact.
define internal double @approximate(double %exact) {
  %bits = bitcast double %exact to i64
  %bias = load i64, ptr @bias
  %biased = add i64 %bits, %bias
  %cut = and i64 %biased, -536870912
  %rest = and i64 %bits, 536870911
  %fits = icmp eq i64 %rest, 0
  %chosen = select i1 %fits, i64 %bits, i64 %cut
  %result = bitcast i64 %chosen to double
  ret double %result
}

define internal float @narrow(double %exact) {
  %near = call double @approximate(double %exact)
  %narrow = fptrunc double %near to float
  %result = call float @flush(float %narrow)
  ret float %result
}

define internal float @gpu.rcp.f32(float %x) {
  %wide = call double @widen(float %x)
  %exact = fdiv double 1.0, %wide
  %result = call float @narrow(double %exact)
  ret float %result
}

define internal float @gpu.sqrt.f32(float %x) {
  %wide = call double @widen(float %x)
  %exact = call double @llvm.sqrt.f64(double %wide)
  %result = call float @narrow(double %exact)
  ret float %result
}

define internal float @gpu.rsq.f32(float %x) {
  %wide = call double @widen(float %x)
  %root = call double @llvm.sqrt.f64(double %wide)
  %exact = fdiv double 1.0, %root
  %result = call float @narrow(double %exact)
  ret float %result
}

; For a double the instruction is only as good as for a float.
define internal double @gpu.rsq.f64(double %x) {
  %root = call double @llvm.sqrt.f64(double %x)
  %exact = fdiv double 1.0, %root
  %result = call double @approximate(double %exact)
  ret double %result
}

define internal float @gpu.fmad.ftz.f32(float %x, float %y, float %z) {
  %product = fmul float %x, %y
  %sum = fadd float %product, %z
  ret float %sum
}

; As the back end lowers it: a large divisor is scaled down, so that its reciprocal is not flushed.
define internal float @gpu.fdiv.fast(float %x, float %y) {
  %size = call float @llvm.fabs.f32(float %y)
  %large = fcmp ogt float %size, 0x45F0000000000000
  %scale = select i1 %large, float 0x3DF0000000000000, float 1.0
  %scaled = fmul float %y, %scale
  %reciprocal = call float @gpu.rcp.f32(float %scaled)
  %product = fmul float %x, %reciprocal
  %result = fmul float %scale, %product
  ret float %result
}

define internal i32 @gpu.frexp.exp.i32.f32(float %x) {
  %parts = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  %exponent = extractvalue { float, i32 } %parts, 1
  ret i32 %exponent
}
