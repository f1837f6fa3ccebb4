; opt -passes=instcombine
; A handler catches faults, so what may fault neither goes nor leaves its block.

declare void @use(i32)

define void @fault_before_unreachable(ptr %p) {
  %v = load i32, ptr %p
  store i32 %v, ptr getelementptr (i8, ptr null, i64 8)
  unreachable
}

define void @load_stays_in_place(ptr %p, i1 %c) {
  %v = load i32, ptr %p
  br i1 %c, label %yes, label %no
yes:
  call void @use(i32 %v)
  ret void
no:
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 2, !"eh-asynch", i32 1}
