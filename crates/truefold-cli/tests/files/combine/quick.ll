; opt -passes=instcombine<quick>

declare void @use(i32)

; The condition is about an operand of %y, so it decides the compare.
define i1 @one_step(i32 %x) {
  %y = mul i32 %x, 3
  call void @use(i32 %y)
  %small = icmp ult i32 %x, 10
  br i1 %small, label %yes, label %no
yes:
  %c = icmp ult i32 %y, 100
  ret i1 %c
no:
  ret i1 false
}

; It is two steps from %z, which only plain instcombine follows.
define i1 @two_steps(i32 %x) {
  %y = mul i32 %x, 3
  %z = xor i32 %y, 5
  call void @use(i32 %y)
  call void @use(i32 %z)
  %small = icmp ult i32 %x, 10
  br i1 %small, label %yes, label %no
yes:
  %c = icmp ult i32 %z, 100
  ret i1 %c
no:
  ret i1 false
}
