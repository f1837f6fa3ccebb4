; opt -passes=ipsccp,deadargelim
@table = global ptr @held
@cell = global i32 0

declare void @use(i32)

define internal i32 @inner(i32 %always_three, i32 %varies, i32 %only_passed_on) {
  call void @use(i32 %always_three)
  call void @use(i32 %varies)
  %again = call i32 @inner(i32 %always_three, i32 0, i32 %only_passed_on)
  ret i32 %again
}

define internal i32 @seven() { ret i32 7 }
define weak i32 @perhaps_seven() { ret i32 7 }

define internal void @held(i32 %x, i32 %unused) {
  call void @use(i32 %x)
  ret void
}

; It says that it touches no global, so it must go on using its argument.
define internal void @limited(ptr %p) memory(argmem: write) {
  store i32 1, ptr %p
  ret void
}

define i32 @main(i32 %x) {
  call i32 @inner(i32 3, i32 %x, i32 noundef %x)
  call void @held(i32 1, i32 2)
  call void @limited(ptr @cell)
  %a = call i32 @seven()
  %b = call i32 @perhaps_seven()
  %sum = add i32 %a, %b
  ret i32 %sum
}
