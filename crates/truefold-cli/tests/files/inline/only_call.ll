; opt -passes=inline
declare void @use(i32)

; Its one call would become two, so it stays a function.
define internal void @large(i32 %x) {
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  ret void
}

define internal void @inner(i32 %x) alwaysinline {
  call void @large(i32 %x)
  ret void
}

define internal void @outer(i32 %x) alwaysinline {
  call void @inner(i32 %x)
  ret void
}

define void @twice(i32 %x, i32 %y) {
  call void @outer(i32 %x)
  call void @outer(i32 %y)
  ret void
}
