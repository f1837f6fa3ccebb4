; opt -passes=early-cse,instcombine,dce
; The number of volatile operations does not change, nor does their width.

@table = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]

define void @fills(ptr %p) {
  call void @llvm.memset(ptr %p, i8 0, i64 32, i1 true)
  call void @llvm.memset(ptr %p, i8 0, i64 32, i1 true)
  call void @llvm.memset(ptr %p, i8 0, i64 0, i1 true)
  ret void
}

define void @word(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr align 4 %to, ptr align 4 %from, i64 4, i1 true)
  call void @llvm.memset(ptr align 4 %to, i8 0, i64 4, i1 true)
  ret void
}

define void @source_is_the_local(ptr %to) {
  %local = alloca [4 x i32]
  call void @llvm.memcpy(ptr %local, ptr @table, i64 16, i1 false)
  call void @llvm.memcpy(ptr %to, ptr %local, i64 16, i1 true)
  ret void
}

define void @unused_loads(ptr %p, ptr addrspace(8) %buffer) {
  call <4 x float> @llvm.matrix.column.major.load.v4f32.i64(ptr %p, i64 2, i1 true, i32 2, i32 2)
  call <4 x float> @llvm.matrix.column.major.load.v4f32.i64(ptr %p, i64 2, i1 false, i32 2, i32 2)
  call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 -2147483648)
  call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret void
}

define i32 @assembly() {
  %a = call i32 asm sideeffect "rdtsc", "=r"() nounwind willreturn memory(none)
  %b = call i32 asm sideeffect "rdtsc", "=r"() nounwind willreturn memory(none)
  %elapsed = sub i32 %b, %a
  ret i32 %elapsed
}

define void @before_unreachable(ptr %p) {
  load volatile i32, ptr %p
  unreachable
}
