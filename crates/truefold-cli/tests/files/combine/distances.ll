; opt -passes=instcombine

target datalayout = "p1:16:16"

@table = global [16 x i32] zeroinitializer

; The address stays, and shares the sum.
define i64 @two_steps(ptr %base, i64 %row, i64 %column, ptr %out) {
  %line = getelementptr inbounds [10 x i8], ptr %base, i64 %row
  %cell = getelementptr inbounds i8, ptr %line, i64 %column
  store ptr %cell, ptr %out
  %a = ptrtoint ptr %cell to i64
  %b = ptrtoint ptr %base to i64
  %r = sub i64 %a, %b
  ret i64 %r
}

define i64 @from_constant(i64 %i) {
  %at = getelementptr i32, ptr @table, i64 %i
  %a = ptrtoint ptr %at to i64
  %r = sub i64 %a, ptrtoint (ptr getelementptr (i8, ptr @table, i64 12) to i64)
  ret i64 %r
}

define i32 @in_a_wider_type(ptr addrspace(1) %base, i16 %i) {
  %at = getelementptr nusw i32, ptr addrspace(1) %base, i16 %i
  %a = ptrtoint ptr addrspace(1) %at to i32
  %b = ptrtoint ptr addrspace(1) %base to i32
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @may_wrap(ptr addrspace(1) %base, i16 %i) {
  %at = getelementptr i8, ptr addrspace(1) %base, i16 %i
  %a = ptrtoint ptr addrspace(1) %at to i32
  %b = ptrtoint ptr addrspace(1) %base to i32
  %r = sub i32 %a, %b
  ret i32 %r
}

@letters = constant [3 x i8] c"ull"

define void @walk_through_a_global(ptr %to) {
entry:
  br label %loop
loop:
  %p = phi ptr [ @letters, %entry ], [ %next, %loop ]
  %letter = load i8, ptr %p
  store volatile i8 %letter, ptr %to
  %next = getelementptr inbounds i8, ptr %p, i64 1
  %done = icmp eq ptr %next, getelementptr inbounds (i8, ptr @letters, i64 3)
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
