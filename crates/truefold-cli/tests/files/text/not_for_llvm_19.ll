; opt --llvm-version=19 -S
define void @f(ptr %p) {
  atomicrmw usub_sat ptr %p, i32 1 monotonic
  ret void
}
