; opt -passes=early-cse,instcombine
; What was promised of one value is not promised of another.

declare void @use(...)

define i1 @argument_changes(half noundef %x) {
  %negated = fneg half %x
  %r = call i1 @llvm.is.fpclass(half nofpclass(pnorm) %negated, i32 24)
  ret i1 %r
}

define i8 @commuted_calls_merge(i8 %x, i8 %y, i1 %c) {
  %a = call i8 @llvm.umax(i8 range(i8 0, 10) %x, i8 %y)
  call void (...) @use(i8 %a)
  %b = call i8 @llvm.umax(i8 range(i8 0, 10) %y, i8 %x)
  ret i8 %b
}

define i8 @arguments_change_places(i8 %x) {
  %r = call i8 @llvm.umax(i8 range(i8 3, 4) 3, i8 range(i8 0, 100) %x)
  ret i8 %r
}

define i32 @loads_merge_after_phi(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %yes, label %no
yes:
  %a = load i32, ptr %p, !invariant.group !0, !invariant.load !0, !noundef !0
  br label %join
no:
  %b = load i32, ptr %q
  br label %join
join:
  %v = phi i32 [ %a, %yes ], [ %b, %no ]
  ret i32 %v
}

define i8 @arm_loses_its_range(i8 %x) {
  %count = call i8 @llvm.ctpop(i8 %x), !range !1
  %zero = icmp eq i8 %x, 0
  %r = select i1 %zero, i8 0, i8 %count
  ret i8 %r
}

define ptr @pointer_from_integer(ptr %p) {
  %address = ptrtoint ptr %p to i64
  %q = inttoptr i64 %address to ptr
  ret ptr %q
}

define i32 @integer_reaches_the_neighbour() {
  %first = alloca i32
  %second = alloca i32
  %end = getelementptr i8, ptr %first, i64 4
  %i = ptrtoint ptr %end to i64
  %j = ptrtoint ptr %second to i64
  %adjacent = icmp eq i64 %i, %j
  br i1 %adjacent, label %yes, label %no
yes:
  store i32 2, ptr %second
  %p = inttoptr i64 %i to ptr
  store i32 11, ptr %p
  %v = load i32, ptr %second
  ret i32 %v
no:
  ret i32 0
}

!0 = !{}
!1 = !{i8 1, i8 9}
