; opt -passes=jump-threading,lcssa,loop-rotate,loop-unroll,simple-loop-unswitch -verify-each
; A lifetime marker must name its alloca directly, so no pass may put a phi between the two.

declare void @use(ptr)

define void @in_a_header(i32 %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %local = alloca i32
  call void @llvm.lifetime.start.p0(ptr %local)
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %body
body:
  %next = add i32 %i, 1
  call void @use(ptr %local)
  call void @llvm.lifetime.end.p0(ptr %local)
  br label %header
exit:
  call void @llvm.lifetime.end.p0(ptr %local)
  ret void
}

define void @in_a_join(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %known = phi i1 [ true, %side ], [ %d, %entry ]
  %local = alloca i32
  br i1 %known, label %yes, label %no
yes:
  call void @llvm.lifetime.start.p0(ptr %local)
  call void @use(ptr %local)
  ret void
no:
  ret void
}
