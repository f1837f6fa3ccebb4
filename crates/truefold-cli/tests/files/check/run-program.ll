; run @main 10 <1.5,-2>
@table = global [3 x i32] [i32 5, i32 6, i32 7]

define i32 @factorial(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %step
base:
  ret i32 1
step:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul nsw i32 %rest, %n
  ret i32 %product
}

define { i32, float } @main(i32 %n, <2 x float> %pair) {
  %local = alloca [3 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr @table, i64 12, i1 false)
  %last = getelementptr inbounds i32, ptr %local, i64 2
  %seven = load i32, ptr %last
  %factorial = call i32 @factorial(i32 %n)
  %sum = add i32 %factorial, %seven
  %product = call float @llvm.vector.reduce.fmul.v2f32(float 1.0, <2 x float> %pair)
  %first = insertvalue { i32, float } poison, i32 %sum, 0
  %both = insertvalue { i32, float } %first, float %product, 1
  ret { i32, float } %both
}
