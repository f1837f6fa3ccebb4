; opt -passes=instcombine<quick>

declare void @use(i32)

; %y is computed behind the condition, which so decides the compare.
define i1 @computed_after(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %yes, label %no
yes:
  %y = mul i32 %x, 3
  call void @use(i32 %y)
  %c = icmp ult i32 %y, 100
  ret i1 %c
no:
  ret i1 false
}

; Only plain instcombine applies a condition to what was computed before it.
define i1 @computed_before(i32 %x) {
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
