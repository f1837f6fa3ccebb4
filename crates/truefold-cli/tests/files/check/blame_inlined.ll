; opt -passes=cgscc(inline,lower-atomic) --check --solver=none
; The function that is changed wrongly is gone by the end of the stage.
@count = global i8 0

define internal void @bump() {
  %old = atomicrmw add ptr @count, i8 1 monotonic
  ret void
}

define void @caller() {
  call void @bump()
  ret void
}
