; opt -passes=loop-rotate -verify-each
declare void @use(i32)
declare void @barrier() convergent

define i32 @rotates(i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  br label %test, !llvm.loop !0
exit:
  ret i32 %i
}

; The old header joins both back edges, and its value leaves by two exits.
define i32 @two_latches(i32 %n, i1 %c, i1 %d) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %one, %body ], [ %two, %again ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %one = add i32 %i, 1
  br i1 %c, label %test, label %again
again:
  %two = add i32 %i, 2
  br i1 %d, label %test, label %early
early:
  br label %exit
exit:
  ret i32 %i
}

define void @absorbs_a_step(ptr %s) {
entry:
  br label %test
test:
  %p = phi ptr [ %s, %entry ], [ %next, %step ]
  %c = load volatile i8, ptr %p
  %end = icmp eq i8 %c, 0
  br i1 %end, label %exit, label %step
step:
  %next = getelementptr i8, ptr %p, i64 1
  br label %test
exit:
  ret void
}

define void @keeps_a_convergent_header(i1 %c) {
entry:
  br label %test
test:
  call void @barrier()
  br i1 %c, label %body, label %exit
body:
  call void @use(i32 0)
  br label %test
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}

define void @loads_its_bound_once(ptr noalias %a, ptr %length) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %n = load i64, ptr %length
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, 1
  br label %head
exit:
  ret void
}

define void @may_change_its_bound(ptr %a, ptr %length) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %n = load i64, ptr %length
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr i32, ptr %a, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, 1
  br label %head
exit:
  ret void
}

define void @settled_check(i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  br i1 true, label %body, label %fail
body:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %head, label %exit
fail:
  unreachable
exit:
  ret void
}
