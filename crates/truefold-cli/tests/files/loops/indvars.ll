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

define void @forwards_a_store(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %y = mul i32 %x, 3
  %next = add nuw i64 %i, 1
  %to = getelementptr i32, ptr %a, i64 %next
  store i32 %y, ptr %to
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @may_be_overwritten(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %next = add nuw i64 %i, 1
  %to = getelementptr i32, ptr %a, i64 %next
  store i32 %x, ptr %to
  store i32 0, ptr %b
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The inner counter falls from the outer one, which stays below the length.
define void @nested_check(i64 %length) {
entry:
  %some = icmp ugt i64 %length, 1
  br i1 %some, label %outer, label %exit
outer:
  %i = phi i64 [ 1, %entry ], [ %next, %tail ]
  br label %inner
inner:
  %j = phi i64 [ %i, %outer ], [ %below, %latch ]
  %within = icmp ult i64 %j, %length
  br i1 %within, label %latch, label %fail
latch:
  %below = add i64 %j, -1
  %first = icmp eq i64 %below, 0
  br i1 %first, label %tail, label %inner
tail:
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %length
  br i1 %done, label %exit, label %outer
fail:
  call void @panic()
  unreachable
exit:
  ret void
}

; With %n = 0 it goes round 256 times.
define i8 @sum_of_counter(i8 noundef %n, i8 noundef %start, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %total = phi i8 [ %start, %entry ], [ %new, %loop ]
  %thrice = mul i8 %i, 3
  %term = add i8 %thrice, %k
  %new = add i8 %term, %total
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %new
}

define i8 @subtracts_an_invariant(i8 noundef %n, i8 noundef %start, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %total = phi i8 [ %start, %entry ], [ %new, %loop ]
  %new = sub i8 %total, %k
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %new
}

; The total changes its sign each time, so it is no sum.
define i8 @alternates(i8 noundef %n, i8 noundef %start, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %total = phi i8 [ %start, %entry ], [ %new, %loop ]
  %new = sub i8 %i, %total
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %new
}
