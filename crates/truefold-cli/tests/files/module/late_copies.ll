; opt -O2
; The local escapes until `is.constant` is settled, so only the last sroa cuts it. The two copies that this leaves become one.
declare void @inspect(ptr)

define void @tag(ptr noalias %to, ptr noalias %from, i64 %kind) {
  %local = alloca { i64, [16 x i64] }
  %is_known = call i1 @llvm.is.constant.i64(i64 %kind)
  br i1 %is_known, label %known, label %fill
known:
  call void @inspect(ptr %local)
  br label %fill
fill:
  %payload = getelementptr inbounds i8, ptr %local, i64 8
  call void @llvm.memcpy(ptr %payload, ptr %from, i64 128, i1 false)
  store i64 %kind, ptr %local
  call void @llvm.memcpy(ptr %to, ptr %local, i64 136, i1 false)
  ret void
}
