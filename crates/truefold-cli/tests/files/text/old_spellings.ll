; opt
; What LLVM 15 and people still write.
%pair = type { i32, i1 }

declare i32 @peek(i8* nocapture readonly) argmemonly readonly
declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i32, i1)
declare i32 @llvm.ctlz.i32(i32)
declare i64 @llvm.objectsize.i64(i8*, i1)
declare %pair @llvm.uadd.with.overflow.i32(i32, i32)
declare i32 @llvm.experimental.vector.reduce.add.i32.v4i32(<4 x i32>)
declare <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>*, i32, <4 x i1>, <4 x i32>)
declare i32 @llvm.flt.rounds()

define i32 @old(i8* %p, i32 %n, <4 x i1> %mask) {
  %slot = alloca i64
  %bytes = bitcast i64* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %bytes)
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %p)
  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 8, i32 8, i1 false)
  %zeros = call i32 @llvm.ctlz.i32(i32 %n)
  %size = call i64 @llvm.objectsize.i64(i8* %p, i1 true)
  %sum = call %pair @llvm.uadd.with.overflow.i32(i32 %n, i32 1)
  %lanes = call <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>* %p, i32 16, <4 x i1> %mask, <4 x i32> undef)
  %total = call i32 @llvm.experimental.vector.reduce.add.i32.v4i32(<4 x i32> %lanes)
  %mode = call i32 @llvm.flt.rounds()
  store i32 %total, i32* %p, !tbaa !1
  ret i32 %zeros
}

define i8 @undeclared(i8 %a, i16 %b, <2 x i8> %v) {
  %wide = call i16 @llvm.umax(i16 %b, i16 7)
  %turned = call <2 x i8> @llvm.vector.splice.v2i8(<2 x i8> %v, <2 x i8> %v, i32 -1)
  %narrow = call i8 @llvm.umax(i8 %a, i8 7)
  ret i8 %narrow
}

!llvm.module.flags = !{!2, !3}
!0 = !{!"root"}
!1 = !{!"int", !0}
!2 = !{i32 7, !"PIC Level", i32 2}
!3 = !{i32 1, !"amdgpu_code_object_version", i32 500}
