; opt -passes=tailcallelim
declare void @use(ptr)
declare void @other()

define i32 @sum(i32 %n) {
entry:
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %done, label %recur
recur:
  %m = sub i32 %n, 1
  %r = call i32 @sum(i32 %m)
  %s = add nsw i32 %r, %n
  br label %done
done:
  %result = phi i32 [ 100, %entry ], [ %s, %recur ]
  ret i32 %result
}

; Once the local has escaped, any callee may read it.
define void @frame_in_use() {
  %a = alloca i8
  call void @other()
  call void @use(ptr %a)
  call void @frame_in_use()
  ret void
}

; The result is used twice, so there is no other operand to accumulate.
define i32 @doubles(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %step
base:
  ret i32 1
step:
  %m = sub i32 %n, 1
  %r = call i32 @doubles(i32 %m)
  %twice = add i32 %r, %r
  ret i32 %twice
}
