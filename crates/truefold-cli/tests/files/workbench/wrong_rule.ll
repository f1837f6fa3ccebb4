; opt -passes=instcombine --rules wrong.rules

define i32 @f(i32 %x) {
  %next = add i32 %x, 1
  %product = mul i32 %x, %next
  %r = and i32 %product, 3
  ret i32 %r
}
