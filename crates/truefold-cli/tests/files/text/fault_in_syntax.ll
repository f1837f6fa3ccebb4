; opt
define i32 @f(i64 %wide) {
  %sum = add i32 1, %wide
  ret i32 %sum
}
