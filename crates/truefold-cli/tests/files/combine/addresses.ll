; opt -passes=instcombine

@primes = constant [6 x i16] [i16 2, i16 3, i16 5, i16 7, i16 11, i16 13]

define ptr @one_step_at_a_time(ptr %p, i32 %i) {
  %a = getelementptr inbounds { i64, [8 x i32] }, ptr %p, i32 0, i32 1, i32 %i
  ret ptr %a
}

define ptr @constants_join(ptr %p) {
  %a = getelementptr inbounds i32, ptr %p, i64 3
  %b = getelementptr inbounds i16, ptr %a, i64 -1
  ret ptr %b
}

define i1 @offsets_compare(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %j
  %c = icmp ult ptr %a, %b
  ret i1 %c
}

define i1 @wrapping_order_stays(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 %i
  %c = icmp ult ptr %a, %p
  ret i1 %c
}

define i1 @table(i64 %i) {
  %a = getelementptr inbounds i16, ptr @primes, i64 %i
  %v = load i16, ptr %a
  %c = icmp ult i16 %v, 6
  ret i1 %c
}

define ptr @selected_offset(i1 %c, ptr %p, i64 %i) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %r = select i1 %c, ptr %a, ptr %p
  ret ptr %r
}

define void @walk(ptr %p) {
entry:
  %end = getelementptr inbounds i8, ptr %p, i64 3
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  store i8 0, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i1 @null_as_integer(ptr %p) {
  %address = ptrtoint ptr %p to i64
  %c = icmp eq i64 %address, 0
  ret i1 %c
}

define ptr @aligned_already(ptr align 16 %p) {
  %a = getelementptr i8, ptr %p, i64 13
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %a, i64 -4)
  ret ptr %r
}

define i64 @bytes_left() {
  %n = call i64 @llvm.objectsize.i64.p0(ptr getelementptr (i8, ptr @primes, i64 4), i1 false, i1 true, i1 false)
  ret i64 %n
}
