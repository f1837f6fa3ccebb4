; opt -mtriple=amdgcn-- -mcpu=gfx1100 -passes=instcombine

declare void @use(...)

define float @one_lane_of_a_buffer(ptr addrspace(8) %buffer, i32 %offset) {
  %all = call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %third = extractelement <4 x float> %all, i32 2
  ret float %third
}

define float @volatile_load_keeps_its_width(ptr addrspace(8) %buffer) {
  %all = call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 -2147483648)
  %third = extractelement <4 x float> %all, i32 2
  ret float %third
}

define float @formatted_load_starts_at_the_first(ptr addrspace(8) %buffer) {
  %all = call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.format.v4f32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %second = extractelement <4 x float> %all, i32 1
  ret float %second
}

define float @two_components_of_an_image(<8 x i32> inreg %image, i32 %x) {
  %all = call <3 x float> @llvm.amdgcn.image.load.mip.1d.v3f32.i32(i32 13, i32 %x, i32 0, <8 x i32> %image, i32 0, i32 0)
  %red = extractelement <3 x float> %all, i32 0
  %alpha = extractelement <3 x float> %all, i32 2
  %product = fmul float %red, %alpha
  ret float %product
}

define <4 x float> @zero_bias_and_offset(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x) {
  %r = call <4 x float> @llvm.amdgcn.image.sample.b.o.1d.v4f32.f32.f32(i32 15, i32 0, float 0.0, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %r
}

define void @zeros_are_filled_in(<8 x i32> inreg %image, i32 %x, float %green) {
  %colour = insertelement <4 x float> <float 1.0, float 0.0, float 0.0, float 0.0>, float %green, i32 1
  call void @llvm.amdgcn.image.store.1d.v4f32.i32(<4 x float> %colour, i32 15, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret void
}

define void @lanes(i32 inreg %shared, i32 %own, i32 %lane, i1 %vote) {
  %a = call i32 @llvm.amdgcn.readfirstlane(i32 %shared)
  %sum = add i32 %own, %shared
  %low = and i32 %lane, 31
  %b = call i32 @llvm.amdgcn.readlane(i32 %sum, i32 %low)
  %quotient = udiv i32 7, %own
  %c = call i32 @llvm.amdgcn.readlane(i32 %quotient, i32 33)
  %d = call i32 @llvm.amdgcn.wavefrontsize()
  %e = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  %f = call i32 @llvm.amdgcn.icmp.i32.i32(i32 5, i32 %own, i32 36)
  %g = call i32 @llvm.amdgcn.icmp.i32.i32(i32 5, i32 6, i32 32)
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d, i64 %e, i32 %f, i32 %g)
  ret void
}

define i32 @read_in_a_loop_differs_after_it(i32 %own) {
entry:
  br label %loop
loop:
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %own)
  %mine = icmp eq i32 %first, %own
  br i1 %mine, label %done, label %loop
done:
  %r = call i32 @llvm.amdgcn.readfirstlane(i32 %first)
  ret i32 %r
}

define void @constants() {
  %a = call float @llvm.amdgcn.rcp(float 4.0)
  %b = call float @llvm.amdgcn.frexp.mant(float -12.0)
  %c = call i32 @llvm.amdgcn.frexp.exp.i32.f32(float -12.0)
  %d = call float @llvm.amdgcn.fmed3(float 3.0, float -1.0, float 2.0)
  %e = call float @llvm.amdgcn.cvt.off.f32.i4(i32 9)
  %f = call i32 @llvm.amdgcn.sbfe(i32 240, i32 4, i32 36)
  %denormal = call float @llvm.amdgcn.rcp(float 0x47E0000000000000)
  call void (...) @use(float %a, float %b, i32 %c, float %d, float %e, i32 %f, float %denormal)
  ret void
}

define void @arithmetic(float %x, i32 %word, half %p, half %q) {
  %signed_zero = call float @llvm.amdgcn.fmul.legacy(float %x, float 3.0)
  %any_zero = call nsz float @llvm.amdgcn.fmul.legacy(float %x, float 3.0)
  %field = call i32 @llvm.amdgcn.ubfe(i32 %word, i32 8, i32 4)
  %nan = call i1 @llvm.amdgcn.class(float %x, i32 3)
  %wide_p = fpext half %p to float
  %wide_q = fpext half %q to float
  %median = call float @llvm.amdgcn.fmed3(float %wide_p, float %wide_q, float 1.0)
  call void (...) @use(float %signed_zero, float %any_zero, i32 %field, i1 %nan, float %median)
  ret void
}
