; opt -passes=lower-expect,lower-constant-intrinsics,sccp,correlated-propagation,reassociate,adce
declare void @effect(i64)
declare void @does_not_exist()

define i32 @stays_one(i1 %c) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %idle = phi i32 [ 0, %entry ], [ %more, %loop ]
  %y = mul i32 %x, %x
  %more = add i32 %idle, 1
  %hint = call i1 @llvm.expect.i1(i1 %c, i1 true)
  br i1 %hint, label %loop, label %done
done:
  ret i32 %y
}

define i64 @last_answers(i32 %x, ptr %p) {
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  br i1 %known, label %folded, label %general
folded:
  call void @does_not_exist()
  br label %general
general:
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  ret i64 %size
}

define i64 @narrow(i64 %x, i32 %y) {
  %small = icmp ult i64 %x, 1000
  br i1 %small, label %then, label %else
then:
  %wide = zext i32 %y to i64
  %q = udiv i64 %x, %wide
  ret i64 %q
else:
  ret i64 0
}

define void @grouped(i64 %a, i64 %b, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = add nsw i64 %a, %i
  %t = add nsw i64 %s, %b
  call void @effect(i64 %t)
  %next = add nsw i64 %i, 1
  br i1 %c, label %loop, label %done
done:
  ret void
}
