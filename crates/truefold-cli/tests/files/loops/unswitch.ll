; opt -passes=simple-loop-unswitch -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @barrier() convergent

define i64 @moves_an_exit(ptr %p, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %exit, label %latch
latch:
  store volatile i64 %i, ptr %p
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %i
}

define void @freezes_and_copies(ptr %p, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  store volatile i64 %i, ptr %p
  br i1 %c, label %then, label %latch
then:
  store volatile i64 0, ptr %p
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @keeps_a_convergent_loop(ptr %p, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  store volatile i64 %i, ptr %p
  br i1 %c, label %then, label %latch
then:
  store volatile i64 0, ptr %p
  br label %latch
latch:
  call void @barrier()
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The call may never return, so the branch on %stop, which may be poison, cannot move in front of it.
define void @keeps_an_exit_after_an_effect(ptr %p, i1 %stop) {
entry:
  br label %loop
loop:
  call void %p()
  br i1 %stop, label %exit, label %loop
exit:
  ret void
}
