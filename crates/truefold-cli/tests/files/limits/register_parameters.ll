; opt -passes=instcombine
; A new declaration of `puts` would not take its argument in a register.
target triple = "i686-unknown-linux-gnu"

@line = constant [4 x i8] c"ab\0A\00"

declare i32 @printf(ptr, ...)

define void @greet() {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"NumRegisterParameters", i32 3}
