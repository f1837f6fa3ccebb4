; opt -passes=instcombine

define float @even_power(float %x) {
  %negated = fneg float %x
  %r = call float @llvm.powi(float %negated, i32 6)
  ret float %r
}

define float @odd_power(float %x) {
  %size = call float @llvm.fabs(float %x)
  %r = call float @llvm.powi(float %size, i32 5)
  ret float %r
}

define float @one_more_factor(float %x) {
  %power = call reassoc float @llvm.powi(float %x, i32 5)
  %r = fmul reassoc float %x, %power
  ret float %r
}

define float @exponent_may_wrap(float %x, i32 %n) {
  %power = call reassoc float @llvm.powi(float %x, i32 %n)
  %r = fmul reassoc float %x, %power
  ret float %r
}

define float @divide_by_exponential(float %x, float %t) {
  %growth = call reassoc float @llvm.exp(float %t)
  %r = fdiv reassoc arcp float %x, %growth
  ret float %r
}

; Each operation that is rewritten needs the flag.
define float @operands_without_reassoc(float %x, float %y, float %t) {
  %sum = fadd float %x, %y
  %back = fsub reassoc nsz float %sum, %y
  %logarithm = call float @llvm.log(float %t)
  %again = call reassoc float @llvm.exp(float %logarithm)
  %growth = call float @llvm.exp(float %again)
  %r = fdiv reassoc arcp float %back, %growth
  ret float %r
}

define i1 @magnitude_to_a_compare(half %x) {
  %below = fcmp olt half %x, 0.0
  %negated = fneg half %x
  %size = select i1 %below, half %negated, half %x
  %r = fcmp ogt half %size, 2.0
  ret i1 %r
}

; The sign of a zero shows in the quotient.
define half @no_magnitude_to_a_division(half %x) {
  %below = fcmp olt half %x, 0.0
  %negated = fneg half %x
  %size = select i1 %below, half %negated, half %x
  %r = fdiv half 3.0, %size
  ret half %r
}
