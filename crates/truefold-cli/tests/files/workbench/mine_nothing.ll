; mine --solver=none --max-width=4

; A built-in rule does this already.
define i64 @absorbed(i64 %x, i64 %y) {
  %a = or i64 %x, %y
  %r = and i64 %a, %x
  ret i64 %r
}
