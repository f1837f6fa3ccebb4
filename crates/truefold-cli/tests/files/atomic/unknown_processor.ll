; opt -mtriple=amdgcn-- -mcpu=gfx9000 -passes=atomic-expand

define void @f() {
  ret void
}
