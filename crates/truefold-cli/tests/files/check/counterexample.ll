; check --solver=none
define i1 @src(i2 noundef %x) {
  %sum = add i2 %x, 1
  %grows = icmp sgt i2 %sum, %x
  ret i1 %grows
}

define i1 @tgt(i2 noundef %x) {
  ret i1 true
}
