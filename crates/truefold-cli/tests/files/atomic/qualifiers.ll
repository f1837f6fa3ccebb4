; opt -mtriple=x86_64 -atomic-expand

define float @volatile_sum(ptr %p, float %v) {
  %old = atomicrmw volatile fsub ptr %p, float %v syncscope("singlethread") acq_rel, align 8, !noalias !{}
  ret float %old
}

define double @strict_minimum(ptr %p, double %v) strictfp {
  %old = atomicrmw fminimum ptr %p, double %v release
  fence acquire
  ret double %old
}
