; opt -passes=instcombine

declare void @work(i32)
declare ptr @same(ptr returned)

define i32 @operation_after_phi(i1 %c, i32 %x, i32 %y, i32 %z) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %a = add nuw nsw i32 %x, %z
  br label %join
no:
  %b = add nsw i32 %y, %z
  br label %join
join:
  %v = phi i32 [ %a, %yes ], [ %b, %no ]
  ret i32 %v
}

define i1 @phi_is_the_condition(i1 %c) {
entry:
  %not = xor i1 %c, true
  br i1 %not, label %yes, label %join
yes:
  call void @work(i32 0)
  br label %join
join:
  %v = phi i1 [ false, %yes ], [ true, %entry ]
  ret i1 %v
}

define void @unused_counter(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @switch_and_sinking(i8 %x, i32 %y, ptr %p) {
entry:
  %early = load i32, ptr %p
  store i32 0, ptr %p
  %square = mul i32 %y, %y
  %wide = zext i8 %x to i32
  %moved = add i32 %wide, -3
  switch i32 %moved, label %exit [ i32 0, label %first
                                   i32 1, label %second ]
first:
  call void @work(i32 %square)
  br label %exit
second:
  call void @work(i32 %early)
  br label %exit
exit:
  ret void
}

define ptr @call_attributes(ptr %p) nounwind {
  %q = load ptr, ptr %p
  %is_set = icmp ne ptr %q, null
  call void @llvm.assume(i1 %is_set)
  %r = call ptr @same(ptr %q)
  ret ptr %r
}

define i32 @never_reached(ptr %p) {
  call void @work(i32 0)
  store i32 1, ptr %p
  %v = load i32, ptr null
  call void @work(i32 %v)
  ret i32 %v
}
