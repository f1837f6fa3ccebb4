; opt -passes=infer-address-spaces,verify
target triple = "amdgcn-amd-amdhsa"

@table = addrspace(3) global [8 x i32] poison

define void @loop(ptr addrspace(3) %p, i32 %n) {
entry:
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  br label %loop
loop:
  %at = phi ptr [ %flat, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr %at, i32 1 monotonic
  %next = getelementptr inbounds i32, ptr %at, i64 1
  %done = icmp eq i32 %old, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i32 @choice_with_constant(i1 %c, ptr addrspace(3) %p, i64 %i) {
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  %base = select i1 %c, ptr %flat, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @table to ptr), i64 4)
  %at = getelementptr nuw i32, ptr %base, i64 %i
  %r = load i32, ptr %at
  ret i32 %r
}

define void @copy(ptr addrspace(5) %p, ptr addrspace(4) %q) {
  %to = addrspacecast ptr addrspace(5) %p to ptr
  %from = addrspacecast ptr addrspace(4) %q to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr nonnull align 4 %to, ptr %from, i64 32, i1 false)
  ret void
}

; The address changes, and the value does not.
define void @stored_pointer(ptr addrspace(1) %p) {
  %flat = addrspacecast ptr addrspace(1) %p to ptr
  store ptr %flat, ptr %flat
  ret void
}

; The rest stay.
define i32 @two_spaces(i1 %c, ptr addrspace(3) %p, ptr addrspace(1) %q) {
  %a = addrspacecast ptr addrspace(3) %p to ptr
  %b = addrspacecast ptr addrspace(1) %q to ptr
  %at = select i1 %c, ptr %a, ptr %b
  %r = load i32, ptr %at
  ret i32 %r
}

define i32 @flat_on_the_back_edge(ptr addrspace(3) %p, ptr %q) {
entry:
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  br label %loop
loop:
  %at = phi ptr [ %flat, %entry ], [ %q, %loop ]
  %r = load i32, ptr %at
  %done = icmp eq i32 %r, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %r
}

define void @no_such_access(ptr addrspace(3) %p, ptr addrspace(5) %q, ptr addrspace(4) %k) {
  %shared = addrspacecast ptr addrspace(3) %p to ptr
  store volatile i32 0, ptr %shared
  %scratch = addrspacecast ptr addrspace(5) %q to ptr
  %old = atomicrmw xchg ptr %scratch, i32 1 monotonic
  %constant = addrspacecast ptr addrspace(4) %k to ptr
  store i32 0, ptr %constant
  ret void
}
