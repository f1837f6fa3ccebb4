; opt
define i32 @f() {
  %early = add i32 %late, 1
  %late = add i32 2, 1
  ret i32 %early
}
