; opt --llvm-version=19 -S
declare void @use(ptr captures(none) dead_on_return, ptr captures(address)) memory(argmem: read, errnomem: write)

define i1 @f(ptr %p, i32 %x, <2 x i1> %mask) {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a, ptr %p)
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 8 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  %c = icmp samesign ult i32 %x, 5
  ret i1 %c
}
