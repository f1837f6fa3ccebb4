; opt -mtriple=amdgcn-- -mcpu=gfx900 -passes=amdgpu-codegenprepare
; A product becomes a 24-bit multiply exactly where it may differ between lanes.

define amdgpu_kernel void @sources(i8 %argument, ptr addrspace(1) %global, ptr addrspace(5) %scratch) {
  %a = sext i8 %argument to i32
  %uniform = mul i32 %a, %a
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %divergent = mul i32 %item, %a
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %item)
  %low = and i32 %first, 255
  %uniform.again = mul i32 %low, %low
  %own = load i8, ptr addrspace(5) %scratch
  %b = zext i8 %own to i64
  %divergent.wide = mul i64 %b, %b
  call void @use(i32 %uniform, i32 %divergent, i32 %uniform.again, i64 %divergent.wide)
  ret void
}

define void @joins(i1 inreg %same, i1 %differs) {
entry:
  br i1 %same, label %fork, label %outer
fork:
  br i1 %differs, label %arm, label %inner
arm:
  br label %inner
inner:
  %x = phi i32 [ 3, %fork ], [ 5, %arm ]
  %divergent = mul i32 %x, %x
  call void @use(i32 %divergent)
  br label %outer
outer:
  %y = phi i32 [ 3, %entry ], [ 5, %inner ]
  %uniform = mul i32 %y, %y
  call void @use(i32 %uniform)
  ret void
}

define void @lanes_leave_at_different_times(i8 %count) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i8 %i to i32
  %uniform = mul i32 %wide, %wide
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  %divergent = mul i32 %wide, %wide
  call void @use(i32 %uniform, i32 %divergent)
  ret void
}

declare void @use(...)
