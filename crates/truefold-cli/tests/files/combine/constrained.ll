; opt -passes=instsimplify

define double @a_third_rounded_up() strictfp {
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @a_third_in_an_unknown_mode_stays() strictfp {
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 3.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @the_sign_of_an_exact_zero_depends_on_the_mode() strictfp {
  %r = call double @llvm.experimental.constrained.fsub.f64(double 5.0, double 5.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @an_exact_product_is_known_though_its_call_stays() strictfp {
  %r = call double @llvm.experimental.constrained.fmul.f64(double 1.5, double 6.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}

define double @a_division_by_zero_may_trap() strictfp {
  %r = call double @llvm.experimental.constrained.fdiv.f64(double 7.0, double 0.0, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  ret double %r
}

define double @minus_zero_adds_nothing_when_rounding_up(double %x) strictfp {
  %r = call double @llvm.experimental.constrained.fadd.f64(double %x, double -0.0, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  ret double %r
}

define double @minus_zero_changes_zero_when_rounding_down(double %x) strictfp {
  %r = call double @llvm.experimental.constrained.fadd.f64(double %x, double -0.0, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret double %r
}
