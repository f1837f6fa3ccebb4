; opt @response_file.flags
target triple = "x86_64-unknown-linux-gnu"
@empty = constant [1 x i8] zeroinitializer

declare i64 @strlen(ptr)

define i64 @f() {
  %n = call i64 @strlen(ptr @empty)
  %m = add i64 %n, 0
  ret i64 %m
}
