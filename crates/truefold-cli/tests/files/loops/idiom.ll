; opt -passes=loop-idiom -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @may_exit() memory(none) nounwind

define void @fills(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 -1, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @memset(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 -1, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @may_stop(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 -1, ptr %at
  call void @may_exit()
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i32 @is_watched(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 -1, ptr %at
  %x = load i32, ptr %b
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %x
}

define void @copies(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @may_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @moves_down(ptr %a, i64 %n) {
entry:
  %b = getelementptr i8, ptr %a, i64 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @smears(ptr %b, i64 %n) {
entry:
  %a = getelementptr i8, ptr %b, i64 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @fills_all_fields(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr { i32, i16, i16 }, ptr %a, i64 %i
  %second = getelementptr i8, ptr %first, i64 4
  %third = getelementptr i8, ptr %first, i64 6
  store i16 0, ptr %third
  store i32 0, ptr %first
  store i16 0, ptr %second
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @leaves_a_field(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr { i32, i16, i16 }, ptr %a, i64 %i
  %second = getelementptr i8, ptr %first, i64 4
  %third = getelementptr i8, ptr %first, i64 6
  store i32 0, ptr %first
  store i16 0, ptr %third
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @fields_differ(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr { i32, i16, i16 }, ptr %a, i64 %i
  %second = getelementptr i8, ptr %first, i64 4
  %third = getelementptr i8, ptr %first, i64 6
  store i32 0, ptr %first
  store i16 -1, ptr %second
  store i16 0, ptr %third
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @field_is_overwritten(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr { i32, i16, i16 }, ptr %a, i64 %i
  %second = getelementptr i8, ptr %first, i64 4
  %third = getelementptr i8, ptr %first, i64 6
  store i32 0, ptr %first
  store i16 7, ptr %second
  store i16 0, ptr %second
  store i16 0, ptr %third
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @fills_rows(ptr %a) {
entry:
  br label %outer
outer:
  %row = phi i64 [ 0, %entry ], [ %next_row, %latch ]
  br label %inner
inner:
  %i = phi i64 [ 0, %outer ], [ %next, %inner ]
  %at = getelementptr [64 x i32], ptr %a, i64 %row, i64 %i
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 64
  br i1 %done, label %latch, label %inner
latch:
  %next_row = add nuw nsw i64 %row, 1
  %all_done = icmp eq i64 %next_row, 50
  br i1 %all_done, label %exit, label %outer
exit:
  ret void
}

; This and the next stay, since a `memset` would be neither volatile nor atomic.
define void @volatile_field(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr [2 x i32], ptr %a, i64 %i, i64 0
  %second = getelementptr [2 x i32], ptr %a, i64 %i, i64 1
  store i32 0, ptr %first
  store volatile i32 0, ptr %second
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @atomic_field(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr [2 x i32], ptr %a, i64 %i, i64 0
  %second = getelementptr [2 x i32], ptr %a, i64 %i, i64 1
  store i32 0, ptr %first
  store atomic i32 0, ptr %second unordered, align 4
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
