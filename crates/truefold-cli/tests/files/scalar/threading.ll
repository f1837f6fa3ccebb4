; opt -passes=jump-threading
declare void @effect(i32)
declare void @barrier() convergent

define i32 @by_a_phi(i1 %c, i8 range(i8 0, 4) %small, i8 %any, i32 %x) {
entry:
  br i1 %c, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %tag = phi i8 [ %small, %a ], [ %any, %b ]
  %y = add i32 %x, 1
  %is_none = icmp eq i8 %tag, 7
  br i1 %is_none, label %none, label %some
none:
  ret i32 0
some:
  ret i32 %y
}

define void @not_where_lanes_meet(i1 %c, i1 %d) convergent {
entry:
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %known = phi i1 [ true, %a ], [ %d, %entry ]
  call void @barrier()
  br i1 %known, label %yes, label %no
yes:
  call void @effect(i32 1)
  br label %no
no:
  ret void
}

define void @not_into_a_loop(i1 %d) {
entry:
  br label %head
head:
  %first = phi i1 [ true, %entry ], [ %d, %body ]
  br i1 %first, label %body, label %done
body:
  call void @effect(i32 1)
  br label %head
done:
  ret void
}

; Each way knows what the select has chosen, but their join does not.
define i32 @select_behind_its_branch(i1 %c, i32 %x, i32 %y, ptr %out) {
entry:
  %v = select i1 %c, i32 %x, i32 %y
  br i1 %c, label %join, label %other
other:
  store i32 %v, ptr %out
  br label %join
join:
  %p = phi i32 [ %v, %entry ], [ 0, %other ]
  %r = add i32 %p, %v
  ret i32 %r
}

define i64 @step_is_needed_on_one_way(i64 %x, i1 %c) {
entry:
  %step = select i1 %c, i64 1, i64 4
  %next = add i64 %x, %step
  br i1 %c, label %stop, label %go
go:
  ret i64 %next
stop:
  ret i64 0
}

define i64 @step_is_needed_on_both_ways(i64 %x, i1 %c) {
entry:
  %step = select i1 %c, i64 1, i64 4
  %next = add i64 %x, %step
  br i1 %c, label %stop, label %go
go:
  ret i64 %next
stop:
  ret i64 %next
}

define i64 @other_arm_would_trap(i64 %x, i1 %c) {
entry:
  %step = select i1 %c, i64 1, i64 0
  %next = udiv i64 %x, %step
  br i1 %c, label %stop, label %go
go:
  ret i64 %next
stop:
  ret i64 0
}

define ptr @step_is_the_condition(ptr %p, i1 %c) {
entry:
  %step = zext i1 %c to i64
  %next = getelementptr i8, ptr %p, i64 %step
  br i1 %c, label %go, label %stop
go:
  ret ptr %next
stop:
  ret ptr null
}

define float @other_arm_would_raise(float %x, i1 %c) strictfp {
entry:
  %step = select i1 %c, float 1.0, float 0.0
  %next = fdiv float %x, %step
  br i1 %c, label %stop, label %go
go:
  ret float %next
stop:
  ret float 0.0
}
