; opt -passes=instcombine
; Another module may replace what is not bound to this one.

@open = constant i32 5
@bound = dso_local constant i32 6
@hidden = hidden constant i32 7
@other_name = alias i32, ptr @bound
@list = appending dso_local constant [1 x i32] [i32 8]

declare void @use(i32, i32, i32, i32, i32, i64, i1)

define void @read() {
  %a = load i32, ptr @open
  %b = load i32, ptr @bound
  %c = load i32, ptr @hidden
  %d = load i32, ptr @other_name
  %e = load i32, ptr @list
  %size = call i64 @llvm.objectsize(ptr @open, i1 false, i1 false, i1 false)
  %same = icmp eq ptr @open, @bound
  call void @use(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i64 %size, i1 %same)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
