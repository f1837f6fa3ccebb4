; opt -passes=early-cse
target triple = "x86_64-unknown-linux-gnu"

declare double @fmod(double, double)

define double @cannot_fail() {
  %r = call double @fmod(double 7.0, double 4.0)
  ret double %r
}

define double @sets_errno() {
  %r = call double @fmod(double 7.0, double 0.0)
  ret double %r
}
