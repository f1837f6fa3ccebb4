; opt -passes=loop-deletion -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @goes(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = mul i64 %i, %i
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i64 @gives_a_value(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = mul i64 %i, %i
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %x
}

define void @spins_(ptr %p) {
entry:
  br label %loop
loop:
  %c = load i1, ptr %p
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define void @spins_mustprogress(ptr %p) mustprogress {
entry:
  br label %loop
loop:
  %c = load i1, ptr %p
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define void @waits(ptr %p) mustprogress {
entry:
  br label %loop
loop:
  %v = load atomic i8, ptr %p monotonic, align 1
  %c = icmp eq i8 %v, 0
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; An odd bound is never met.
define void @may_miss_its_bound(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %c = icmp ne i8 %next, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
