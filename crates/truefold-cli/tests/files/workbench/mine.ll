; mine --as-is --solver=none --max-width=4

; Twice, with other constants and widths.
define i32 @masks(i32 %x) {
  %a = and i32 %x, 255
  %r = and i32 %a, 3855
  ret i32 %r
}

define i16 @other_masks(i16 %x) {
  %a = and i16 %x, 126
  %r = and i16 %a, 15
  ret i16 %r
}

define i64 @absorbed(i64 %x, i64 %y) {
  %a = or i64 %x, %y
  %r = and i64 %a, %x
  ret i64 %r
}

; Nothing is cheaper.
define i32 @tight(i32 %x, i32 %y, i32 %z) {
  %a = xor i32 %x, %y
  %r = add i32 %a, %z
  ret i32 %r
}
