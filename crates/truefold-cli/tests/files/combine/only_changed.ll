; opt -passes=instcombine<only-changed>
@limit = constant i32 7

; Nothing has changed here, so the function is taken to be combined already.
define i32 @untouched(i32 %x) {
  %y = add i32 %x, 0
  ret i32 %y
}

; A module pass may have made the variable constant.
define i32 @loads_a_constant() {
  %n = load i32, ptr @limit
  %m = add i32 %n, 1
  ret i32 %m
}
