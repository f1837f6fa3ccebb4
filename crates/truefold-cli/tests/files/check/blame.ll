; opt -passes=dce,lower-atomic,instcombine --check --solver=none
@count = global i8 0

define void @bump() {
  %unused = add i8 1, 2
  %old = atomicrmw add ptr @count, i8 1 monotonic
  ret void
}
