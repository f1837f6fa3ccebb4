; link join.second -S
define void @defined_later() {
  ret void
}
