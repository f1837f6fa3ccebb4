; opt -passes=instcombine --rules right.rules --solver=none -stats --max-rewrites=9 -disable-output

define i32 @f(i32 %x) {
  %r = mul i32 %x, 4
  ret i32 %r
}
