; opt -passes=early-cse

declare i32 @may_throw() memory(none) willreturn
declare i32 @calm() memory(none) nounwind willreturn
declare i64 @vote() memory(none) nounwind willreturn convergent
declare void @retire_lanes()
declare noalias ptr @fresh() memory(inaccessiblemem: write) nounwind willreturn

; Only the store before the call that cannot unwind is dead.
define i32 @stores(ptr %p) {
  store i32 1, ptr %p
  %a = call i32 @may_throw()
  store i32 2, ptr %p
  %b = call i32 @calm()
  store i32 3, ptr %p
  %r = add i32 %a, %b
  ret i32 %r
}

define void @repeated_store(ptr %p, ptr %q) {
  store ptr %q, ptr %p, !captures !{!"address"}, !nontemporal !{i32 1}
  store ptr %q, ptr %p
  ret void
}

define void @volatile_fills(ptr %p) {
  call void @llvm.memset(ptr %p, i8 1, i64 4, i1 true)
  call void @llvm.memset(ptr %p, i8 1, i64 4, i1 true)
  ret void
}

define i8 @commuted(i8 %x, i8 %y) {
  %a = call i8 @llvm.umin(i8 range(i8 0, 4) %x, i8 %y)
  %b = call i8 @llvm.umin(i8 range(i8 0, 4) %y, i8 %x)
  %r = add i8 %a, %b
  ret i8 %r
}

define i64 @fewer_lanes_vote() convergent {
  %all = call i64 @vote()
  call void @retire_lanes()
  %rest = call i64 @vote()
  %r = sub i64 %all, %rest
  ret i64 %r
}

define i1 @two_objects() {
  %a = call ptr @fresh()
  %b = call ptr @fresh()
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

define ptr @copy_of_a_store(ptr %to, ptr %from, ptr %v) {
  store ptr %v, ptr %from
  call void @llvm.memcpy(ptr align 4 %to, ptr %from, i64 8, i1 false)
  %r = load ptr, ptr %to
  ret ptr %r
}

define i32 @load_of_a_copy(ptr %to, ptr %from) {
  call void @llvm.memmove(ptr %to, ptr align 2 %from, i64 4, i1 false)
  %r = load i32, ptr %to
  ret i32 %r
}

; One byte of poison would spoil the loaded value, and the copy has more bytes than the store.
define i32 @copies_that_stay(ptr %to, ptr %from) {
  %v = load i32, ptr %from
  call void @llvm.memcpy(ptr %to, ptr %from, i64 4, i1 false)
  store i16 1, ptr %from
  call void @llvm.memcpy(ptr %to, ptr %from, i64 4, i1 false)
  ret i32 %v
}
