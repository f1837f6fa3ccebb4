; opt -passes=internalize<preserve-gv=main>,globalopt,elim-avail-extern,globaldce
$pair = comdat any

@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"
@listed = global i32 0
@unused = global i32 0
@never_written = global [2 x i32] [i32 3, i32 4]
@never_read = global i32 0
@escapes = global i32 0
@watched = global i32 0
@holds_a_pointer = global ptr null
@beside_main = linkonce_odr global i32 0, comdat($pair)

declare void @use(ptr)
declare void @never_called()

define available_externally void @elsewhere() {
  call void @only_from_elsewhere()
  ret void
}

define void @only_from_elsewhere() {
  call void @only_from_elsewhere()
  ret void
}

define i32 @main(i64 %i, ptr %p) comdat($pair) {
  call void @elsewhere()
  call void @use(ptr @escapes)
  store i32 1, ptr @never_read
  store volatile i32 1, ptr @watched
  store ptr %p, ptr @holds_a_pointer
  %at = getelementptr [2 x i32], ptr @never_written, i64 0, i64 %i
  %x = load i32, ptr %at
  ret i32 %x
}
