; opt -passes=instcombine

; The high bits of the constant and the `or` go, and with them the promise of the sum.
define i8 @low_byte(i32 %x, i32 %y) {
  %tagged = or i32 %x, 4096
  %sum = add nsw i32 %tagged, %y
  %byte = trunc i32 %sum to i8
  ret i8 %byte
}

; A value with another use stays as it is, and only this use passes it by.
define i32 @shared(i32 %x, ptr %out) {
  %tagged = or i32 %x, 256
  store i32 %tagged, ptr %out
  %low = and i32 %tagged, 255
  ret i32 %low
}

; No copy of the sign reaches the result.
define i32 @field(i32 %x) {
  %down = ashr i32 %x, 9
  %field = and i32 %down, 63
  ret i32 %field
}

; The bits that `nuw` speaks of are demanded, so the high part stays.
define i16 @promised(i16 %x, i16 %y) {
  %high = mul i16 %y, 768
  %both = xor i16 %x, %high
  %up = shl nuw i16 %both, 12
  ret i16 %up
}
