; opt -passes=instcombine --check --solver=none

define i8 @negation_sinks(i1 %c, i8 %x, i8 %y) {
  %difference = sub i8 %x, %y
  %either = select i1 %c, i8 %difference, i8 5
  %r = sub i8 0, %either
  ret i8 %r
}

define i8 @negated_arm_arrives_twice(i8 %x, i8 %n) {
entry:
  %next = add i8 %x, 1
  switch i8 %n, label %join [
    i8 1, label %join
    i8 2, label %other
  ]
other:
  br label %join
join:
  %value = phi i8 [ %next, %entry ], [ %next, %entry ], [ 3, %other ]
  %r = sub i8 0, %value
  ret i8 %r
}

define i64 @distance_of_elements(ptr %base, i64 %i) {
  %element = getelementptr inbounds i32, ptr %base, i64 %i
  %far = ptrtoint ptr %element to i64
  %near = ptrtoint ptr %base to i64
  %r = sub i64 %far, %near
  ret i64 %r
}

define i8 @guard_is_idle_without_the_flag(i8 %x) {
  %at_end = icmp eq i8 %x, 127
  %next = add nsw i8 %x, 1
  %r = select i1 %at_end, i8 -128, i8 %next
  ret i8 %r
}

define i8 @freeze_goes_to_the_operand(i8 %x) {
  %sum = add nuw i8 %x, 3
  %r = freeze i8 %sum
  ret i8 %r
}

define i8 @sum_of_a_phi(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %value = phi i8 [ 10, %then ], [ 20, %entry ]
  %r = mul i8 %value, 3
  ret i8 %r
}
