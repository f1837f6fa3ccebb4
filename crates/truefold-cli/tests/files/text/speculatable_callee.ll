; opt
declare i32 @pure(i32) speculatable

define i32 @called_with_another_type() {
  %r = call i32 @pure() speculatable
  ret i32 %r
}
