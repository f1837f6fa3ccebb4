; opt -passes=instcombine --rules right.rules --proof-cache=none

define i32 @f(i32 %x) {
  %next = add i32 %x, 1
  %product = mul i32 %x, %next
  %r = and i32 %product, 1
  ret i32 %r
}
