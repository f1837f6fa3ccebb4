; opt -passes=instcombine

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @in_place(ptr addrspace(4) byref([8 x double]) align 8 %arg, i32 %i, ptr addrspace(1) %out) {
  %copy = alloca [8 x double], align 8, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) %arg, i64 32, i1 false)
  %at = getelementptr inbounds double, ptr addrspace(5) %copy, i32 %i
  %v = load double, ptr addrspace(5) %at
  store double %v, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @too_short(ptr addrspace(4) byref([4 x double]) align 8 %arg, i32 %i, ptr addrspace(1) %out) {
  %copy = alloca [8 x double], align 8, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) %arg, i64 32, i1 false)
  %at = getelementptr inbounds double, ptr addrspace(5) %copy, i32 %i
  %v = load double, ptr addrspace(5) %at
  store double %v, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @may_change(ptr addrspace(1) byref([8 x double]) align 8 %arg, i32 %i, ptr addrspace(1) %out) {
  %copy = alloca [8 x double], align 8, addrspace(5)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) %copy, ptr addrspace(1) %arg, i64 32, i1 false)
  %at = getelementptr inbounds double, ptr addrspace(5) %copy, i32 %i
  %v = load double, ptr addrspace(5) %at
  store double %v, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @written(ptr addrspace(4) byref([8 x double]) align 8 %arg, i32 %i, ptr addrspace(1) %out) {
  %copy = alloca [8 x double], align 8, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) %arg, i64 32, i1 false)
  %at = getelementptr inbounds double, ptr addrspace(5) %copy, i32 %i
  store double 1.0, ptr addrspace(5) %copy
  %v = load double, ptr addrspace(5) %at
  store double %v, ptr addrspace(1) %out
  ret void
}
