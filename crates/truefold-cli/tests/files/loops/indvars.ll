; opt -passes=indvars -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @panic() noreturn

define void @bounds_check_goes(ptr %a, i64 %n, i64 %length) {
entry:
  %fits = icmp ule i64 %n, %length
  %some = icmp ne i64 %n, 0
  %both = and i1 %fits, %some
  br i1 %both, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %within = icmp ult i64 %i, %length
  br i1 %within, label %latch, label %fail
latch:
  %at = getelementptr i8, ptr %a, i64 %i
  store i8 1, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  call void @panic()
  unreachable
exit:
  ret void
}

define void @bounds_check_stays(ptr %a, i64 %n, i64 %length) {
entry:
  %fits = icmp uge i64 %n, %length
  %some = icmp ne i64 %n, 0
  %both = and i1 %fits, %some
  br i1 %both, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %within = icmp ult i64 %i, %length
  br i1 %within, label %latch, label %fail
latch:
  %at = getelementptr i8, ptr %a, i64 %i
  store i8 1, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  call void @panic()
  unreachable
exit:
  ret void
}

define void @widens(ptr %a, i32 %n, i32 %row) {
entry:
  %some = icmp sgt i32 %n, 0
  br i1 %some, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add nsw i32 %i, %row
  %k = sext i32 %j to i64
  %at = getelementptr i8, ptr %a, i64 %k
  store i8 1, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @may_wrap(ptr %a, i32 %n, i32 %row) {
entry:
  %some = icmp sgt i32 %n, 0
  br i1 %some, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add i32 %i, %row
  %k = sext i32 %j to i64
  %at = getelementptr i8, ptr %a, i64 %k
  store i8 1, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @last_value(i32 %start, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %start, %entry ], [ %y, %loop ]
  %y = add i32 %x, 3
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %y
}
