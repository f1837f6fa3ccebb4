; opt -passes=lower-atomic --check --solver=none --single-thread --disable-output
define i8 @bump(ptr noundef %count) {
  %old = atomicrmw add ptr %count, i8 1 monotonic
  ret i8 %old
}
