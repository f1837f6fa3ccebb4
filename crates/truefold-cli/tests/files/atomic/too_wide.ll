; opt -mtriple=amdgcn-- -passes=atomic-expand

define void @f(ptr %p) {
  store atomic i128 0, ptr %p seq_cst, align 16
  ret void
}
