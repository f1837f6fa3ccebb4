; Arithmetic as a front end might leave it.

; 3x + 5x - 8x is zero, whatever x is.
define i32 @cancel(i32 %x) {
  %three = mul i32 %x, 3
  %five = mul i32 %x, 5
  %sum = add i32 %three, %five
  %eight = shl i32 %x, 3
  %r = sub i32 %sum, %eight
  ret i32 %r
}

; Two compares with constants are one test of a range.
define i1 @is_digit(i8 %c) {
  %low = icmp sge i8 %c, 48
  %high = icmp sle i8 %c, 57
  %r = and i1 %low, %high
  ret i1 %r
}

; A byte is never negative, so no signed division is needed.
define i32 @quarter(i8 %byte) {
  %wide = zext i8 %byte to i32
  %r = sdiv i32 %wide, 4
  ret i32 %r
}
