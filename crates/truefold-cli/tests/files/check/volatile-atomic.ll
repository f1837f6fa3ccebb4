; opt -mtriple=amdgcn-amd-amdhsa -passes=atomic-expand --check --solver=none --single-thread --disable-output
; With no instruction for a byte, the volatile accesses must change.

define i8 @swap(ptr addrspace(1) noundef %p, i8 noundef %new) {
  %pair = cmpxchg volatile ptr addrspace(1) %p, i8 -1, i8 %new acq_rel monotonic
  %old = extractvalue { i8, i1 } %pair, 0
  ret i8 %old
}
