; opt -passes=instcombine

; The counter is a multiple of eight on every trip.
define i64 @aligned_counter(ptr %again) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 24, %entry ], [ %next, %loop ]
  %next = add i64 %i, 40
  store i64 %next, ptr %again
  %more = load volatile i1, ptr %again
  br i1 %more, label %loop, label %exit
exit:
  %low = and i64 %i, 7
  ret i64 %low
}

; The flags hold only where the branch has bounded the operand.
define i64 @flags_under_a_branch(i32 %x) {
entry:
  %small = icmp ult i32 %x, 1000
  br i1 %small, label %bounded, label %free
bounded:
  %a = mul i32 %x, 77
  %wide_a = zext i32 %a to i64
  ret i64 %wide_a
free:
  %b = mul i32 %x, 77
  %wide_b = zext i32 %b to i64
  ret i64 %wide_b
}

define i32 @count_range(i32 %x) {
  %marked = or i32 %x, 1024
  %count = call i32 @llvm.ctlz.i32(i32 %marked, i1 false)
  ret i32 %count
}

; Only an amount that is the same at both uses makes the shift exact.
define i32 @exact(i32 %x, i32 noundef %defined, i32 %any) {
  %up1 = shl i32 %x, %defined
  %down1 = ashr i32 %up1, %defined
  %up2 = shl i32 %down1, %any
  %down2 = ashr i32 %up2, %any
  ret i32 %down2
}

; The result is known, though neither operand is.
define void @difference_of_equals(i8 noundef %x, i8 noundef %y, ptr %p) {
  %c = icmp eq i8 %x, %y
  br i1 %c, label %a, label %b
a:
  %d = sub i8 %x, %y
  store i8 %d, ptr %p
  ret void
b:
  ret void
}
