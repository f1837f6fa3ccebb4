; opt
target triple = "aarch64-unknown-linux-gnu"

define i32 @amdgpu(ptr %flat, ptr addrspace(3) %local, float %f) {
  %up = call i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr %flat, i32 9, i32 2, i32 0, i1 true)
  %down = call i32 @llvm.amdgcn.atomic.dec.i32.p3(ptr addrspace(3) %local, i32 %up, i32 0, i32 0, i1 false)
  ret i32 %down
}

define i32 @nvptx(ptr %p, i32 %n, i64 %w) {
  call void @llvm.nvvm.barrier0()
  %loaded = call i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr %p, i32 4)
  %zeros = call i32 @llvm.nvvm.clz.ll(i64 %w)
  %most = call i32 @llvm.nvvm.max.ui(i32 %loaded, i32 %zeros)
  %turned = call i32 @llvm.nvvm.rotate.b32(i32 %most, i32 %n)
  %old = call i32 @llvm.nvvm.atomic.load.inc.32.p0(ptr %p, i32 %turned)
  ret i32 %old
}

define <2 x i64> @x86(<4 x i32> %a, <4 x float> %f, <8 x i16> %h) "branch-target-enforcement"="false" {
  %first = call <4 x float> @llvm.x86.sse.add.ss(<4 x float> %f, <4 x float> %f)
  %clamped = call <8 x i16> @llvm.x86.sse2.paddus.w(<8 x i16> %h, <8 x i16> %h)
  %less = call <4 x i32> @llvm.x86.xop.vpcomltud(<4 x i32> %a, <4 x i32> zeroinitializer)
  %product = call <2 x i64> @llvm.x86.sse41.pmuldq(<4 x i32> %a, <4 x i32> %less)
  ret <2 x i64> %product
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"branch-target-enforcement", i32 1}
