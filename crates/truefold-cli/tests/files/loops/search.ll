; opt -passes=loop-idiom,dce -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define ptr @end_of_string(ptr noundef %s) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load i8, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %at
}

define i32 @tests_before_the_shift(i8 noundef %v) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %v, %entry ], [ %y, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = lshr i8 %x, 1
  %next = add i32 %n, 1
  %more = icmp ne i8 %x, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @stops_below_four(i8 noundef %v) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %v, %entry ], [ %y, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = lshr i8 %x, 1
  %next = add i32 %n, 1
  %more = icmp ugt i8 %x, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @tests_after_the_shift(i8 noundef %v) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %v, %entry ], [ %y, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = lshr i8 %x, 1
  %next = add i32 %n, 1
  %more = icmp ne i8 %y, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; The rest stay.
define ptr @every_second_byte(ptr noundef %s) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load i8, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 2
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %at
}

define ptr @volatile_string(ptr noundef %s) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load volatile i8, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %at
}

define ptr @no_library(ptr noundef %s) "no-builtins" {
entry:
  br label %loop
loop:
  %at = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load i8, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %at
}

define i32 @digits(i8 noundef %v) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %v, %entry ], [ %y, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = lshr i8 %x, 3
  %next = add i32 %n, 1
  %more = icmp ne i8 %y, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @stops_below_five(i8 noundef %v) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %v, %entry ], [ %y, %loop ]
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %y = lshr i8 %x, 1
  %next = add i32 %n, 1
  %more = icmp ugt i8 %x, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

declare i32 @__CxxFrameHandler3(...)
declare void @throws()

; A call here would need a `funclet` bundle.
define ptr @in_a_funclet(ptr noundef %s) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @throws() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  br label %loop
loop:
  %at = phi ptr [ %s, %handler ], [ %next, %loop ]
  %c = load i8, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  catchret from %pad to label %done
done:
  %end = phi ptr [ null, %entry ], [ %at, %exit ]
  ret ptr %end
}

; Every call in such a function must say that it is strict.
define ptr @strict(ptr noundef %s) strictfp {
entry:
  br label %loop
loop:
  %at = phi ptr [ %s, %entry ], [ %next, %loop ]
  %c = load i8, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %at
}
