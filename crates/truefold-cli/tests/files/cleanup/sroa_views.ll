; opt -passes=sroa,verify

define <vscale x 2 x float> @known_vscale(<vscale x 2 x i32> %v) vscale_range(2, 2) {
  %a = alloca <4 x i32>
  store <vscale x 2 x i32> %v, ptr %a
  %r = load <vscale x 2 x float>, ptr %a
  ret <vscale x 2 x float> %r
}

define <4 x i32> @unknown_vscale(<vscale x 2 x i32> %v) vscale_range(1, 2) {
  %a = alloca <4 x i32>
  store <vscale x 2 x i32> %v, ptr %a
  %r = load <4 x i32>, ptr %a
  ret <4 x i32> %r
}

define i16 @indexed_by_truth(i1 %c, i16 %x, i16 %y) {
  %a = alloca [2 x i16]
  %second = getelementptr i8, ptr %a, i64 2
  store i16 %x, ptr %a
  store i16 %y, ptr %second
  %i = zext i1 %c to i64
  %at = getelementptr [2 x i16], ptr %a, i64 0, i64 %i
  %r = load i16, ptr %at
  ret i16 %r
}

define void @members_kept_alive(i8 %x, i8 %y) {
  %a = alloca { i8, i8 }
  %second = getelementptr i8, ptr %a, i64 1
  store i8 %x, ptr %a
  store i8 %y, ptr %second
  %whole = load { i8, i8 }, ptr %a
  call void (...) @llvm.fake.use({ i8, i8 } %whole)
  ret void
}
