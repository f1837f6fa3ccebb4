; opt -passes=cgscc(inline,unless-inlined(instcombine)) -print-after-all
declare void @use(i32)

; It is not combined until it is in its caller.
define internal i32 @moves(i32 %x) {
  %y = add i32 %x, 0
  ret i32 %y
}

; Its call refuses it, so it is combined last.
define internal i32 @stays(i32 %x) {
  %y = mul i32 %x, 1
  ret i32 %y
}

define i32 @caller(i32 %x) {
  %y = call i32 @moves(i32 %x)
  %z = call i32 @stays(i32 %y) noinline
  ret i32 %z
}
