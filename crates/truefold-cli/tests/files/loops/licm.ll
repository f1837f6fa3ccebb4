; opt -passes=licm -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @unwinds() memory(none)
declare void @opaque()
declare i32 @lane() convergent nounwind willreturn memory(none)
declare void @llvm.experimental.noalias.scope.decl(metadata)

define void @hoists(ptr noalias %a, ptr %p, i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %y = udiv i32 %x, %d
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %y, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @keeps_what_may_trap(ptr noalias %a, ptr %p, i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @unwinds()
  %x = load i32, ptr %p
  %y = udiv i32 7, %d
  %z = add i32 %x, %y
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %z, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @keeps_what_may_change(ptr %a, ptr %p, ptr noalias %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %v = load volatile i32, ptr %q
  %l = call i32 @lane()
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @keeps_across_scopes(ptr %a, ptr dereferenceable(4) align 4 %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %x = load i32, ptr %p, !alias.scope !0
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 %x, ptr %at, !noalias !0
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @promotes(ptr %sum, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i64, ptr %sum
  %new = add i64 %old, %i
  store i64 %new, ptr %sum
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @stores_before_unwinding(ptr %sum, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i64, ptr %sum
  %new = add i64 %old, %i
  store i64 %new, ptr %sum
  call void @unwinds()
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @invents_no_store(ptr dereferenceable(8) align 8 %sum, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i64, ptr %sum
  %new = add i64 %old, %i
  store i64 %new, ptr %sum
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @keeps_beside_a_call(ptr %sum, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i64, ptr %sum
  %new = add i64 %old, %i
  store i64 %new, ptr %sum
  call void @opaque()
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}

; The sum in %usual leaves the loop. The one behind the switch stays, and the dearer division leaves.
define void @rare_paths(ptr %p, i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %code = load volatile i32, ptr %p
  %usual = add i32 %a, 1
  store volatile i32 %usual, ptr %p
  switch i32 %code, label %latch [ i32 0, label %rare
                                   i32 1, label %case1
                                   i32 2, label %case2
                                   i32 3, label %case3
                                   i32 4, label %case4
                                   i32 5, label %case5
                                   i32 6, label %case6
                                   i32 7, label %exit ]
rare:
  %sum = add i32 %a, %b
  store volatile i32 %sum, ptr %p
  %third = udiv i32 %a, 3
  store volatile i32 %third, ptr %p
  br label %latch
case1:
  br label %latch
case2:
  br label %latch
case3:
  br label %latch
case4:
  br label %latch
case5:
  br label %latch
case6:
  br label %latch
latch:
  br label %loop
exit:
  ret void
}

define void @guard_has_loaded_it(ptr noalias %a, ptr %length, ptr %other) {
entry:
  %n = load i64, ptr %length, !range !{i64 0, i64 100}
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %again = load i64, ptr %length
  %at = getelementptr i64, ptr %a, i64 %i
  store i64 %again, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @changed_since_the_guard(ptr noalias %a, ptr %length, ptr %other) {
entry:
  %n = load i64, ptr %length, !range !{i64 0, i64 100}
  store i64 1, ptr %other
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %again = load i64, ptr %length
  %at = getelementptr i64, ptr %a, i64 %i
  store i64 %again, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; In this and the next, the hoisted load does not take the value of the first.
define i64 @volatile_guard(ptr noalias %a, ptr %length) {
entry:
  %n = load volatile i64, ptr %length
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %again = load i64, ptr %length
  %at = getelementptr i64, ptr %a, i64 %i
  store i64 %again, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %n
}

@ready = external global i8

define i64 @synchronized_since_the_guard(ptr noalias %a, ptr %length) {
entry:
  %n = load i64, ptr %length
  %flag = load atomic i8, ptr @ready acquire, align 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %again = load i64, ptr %length
  %at = getelementptr i64, ptr %a, i64 %i
  store i64 %again, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %n
}
