; opt -passes=loop-vectorize -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @tests_for_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define float @sums(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr %a, i64 %i
  %x = load float, ptr %at
  %new = fadd reassoc float %sum, %x
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 1024
  br i1 %done, label %exit, label %loop
exit:
  ret float %new
}

define void @narrows(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %a, i64 %i
  %x = load i8, ptr %at
  %w = zext i8 %x to i32
  %m = mul i32 %w, 77
  %s = lshr i32 %m, 8
  %t = trunc i32 %s to i8
  store i8 %t, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 1024
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The index may wrap, and a bounds check may end the loop early.
define void @tests_for_wrapping(ptr %a, i32 %start, i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %j = phi i32 [ %start, %entry ], [ %k, %latch ]
  %within = icmp ult i64 %i, %length
  br i1 %within, label %latch, label %exit
latch:
  %index = zext i32 %j to i64
  %at = getelementptr i32, ptr %a, i64 %index
  store i32 7, ptr %at
  %k = add i32 %j, 1
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
