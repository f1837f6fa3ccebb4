; opt -passes=inferattrs,ipsccp,globalopt,deadargelim,elim-avail-extern,globaldce
; Each global is a near miss for one pass, which must not make its usual change.

; globalopt: the address escapes, or the store is volatile.
@escapes = internal global i32 1
@watched = internal global i32 0

; globaldce: only llvm.used, or only its comdat, keeps it.
$group = comdat any
@listed = internal global i32 0
@member = linkonce_odr global i32 0, comdat($group)
@leader = global i32 0, comdat($group)
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

; elim-avail-extern: an ODR definition may be the only one.
define weak_odr i32 @stays_defined() {
  ret i32 4
}

; inferattrs: this is not the prototype of the C library's function.
declare float @strlen(i32)
declare void @keep(ptr)

; deadargelim: a musttail call ties two signatures together.
define internal i32 @tail_callee(i32 %x, i32 %unused) {
  ret i32 %x
}

define i32 @tail_caller(i32 %x, i32 %y) {
  %r = musttail call i32 @tail_callee(i32 %x, i32 %y)
  ret i32 %r
}

; ipsccp: the linker may pick another definition of @stays_defined.
define i32 @main() {
  call void @keep(ptr @escapes)
  store volatile i32 1, ptr @watched
  %length = call float @strlen(i32 0)
  %r = call i32 @stays_defined()
  ret i32 %r
}
