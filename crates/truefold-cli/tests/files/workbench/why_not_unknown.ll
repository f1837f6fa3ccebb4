; explain --why-not demanded_bits

define void @f() {
  ret void
}
