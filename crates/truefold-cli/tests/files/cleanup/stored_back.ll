; opt -passes=early-cse,instcombine,gvn,dse

define void @plain(ptr %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  ret void
}

define void @volatile(ptr %p) {
  %v = load volatile i8, ptr %p
  store i8 %v, ptr %p
  ret void
}

define void @ordered(ptr %p) {
  %v = load atomic i8, ptr %p acquire, align 1
  store i8 %v, ptr %p
  ret void
}

define void @padding_is_written_too([2 x i24] %v, ptr %p) {
  store [2 x i24] %v, ptr %p
  ret void
}
