; opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes=atomic-expand

define i64 @may_be_scratch(ptr %p, i64 %v) {
  %old = atomicrmw add ptr %p, i64 %v syncscope("agent") monotonic
  ret i64 %old
}

define i64 @is_not_scratch(ptr %p, i64 %v) {
  %old = atomicrmw add ptr %p, i64 %v syncscope("agent") monotonic, !noalias.addrspace !{i32 5, i32 6}
  ret i64 %old
}

define i32 @old_increment(ptr addrspace(3) %p) {
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p3(ptr addrspace(3) %p, i32 9, i32 2, i32 0, i1 false)
  ret i32 %old
}

declare i32 @llvm.amdgcn.atomic.inc.i32.p3(ptr addrspace(3), i32, i32, i32, i1)
