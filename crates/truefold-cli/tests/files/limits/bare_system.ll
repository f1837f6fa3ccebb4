; opt -passes=instcombine
; With no operating system, only ISO C is sure to be there: no `stpcpy`.
target triple = "thumbv7m-none-eabi"

@format = constant [3 x i8] c"%s\00"

declare i32 @sprintf(ptr, ptr, ...)

define i32 @copy(ptr %to, ptr %from) {
  %n = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @format, ptr %from)
  ret i32 %n
}
