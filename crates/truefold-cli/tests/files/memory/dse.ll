; opt -passes=dse
declare void @use(ptr)
declare void @may_unwind() memory(none) willreturn
declare void @free(ptr allocptr) allockind("free")

define void @on_both_paths(ptr %p, i1 %c) {
  store i32 1, ptr %p
  br i1 %c, label %a, label %b
a:
  store i32 2, ptr %p
  ret void
b:
  call void @free(ptr %p)
  ret void
}

define void @not_on_one_path(ptr %p, i1 %c) {
  store i32 1, ptr %p
  br i1 %c, label %a, label %b
a:
  store i32 2, ptr %p
  br label %b
b:
  ret void
}

define void @not_past_unwinding(ptr %p) {
  store i32 1, ptr %p
  call void @may_unwind()
  store i32 2, ptr %p
  ret void
}

define void @in_pieces(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  store i32 1, ptr %p
  %high = getelementptr i8, ptr %p, i64 4
  store i32 2, ptr %high
  ret void
}

define void @local_at_the_end() {
  %a = alloca i32
  store i32 1, ptr %a
  call void @use(ptr %a)
  store volatile i32 2, ptr %a
  store i32 3, ptr %a
  ret void
}

; Each round writes another element, and the next round reads it.
define i32 @not_in_the_next_round(i1 %c) {
entry:
  %a = alloca [9 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %here = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %here
  %there = getelementptr i8, ptr %here, i64 4
  store i32 1, ptr %there
  %next = add i64 %i, 1
  br i1 %c, label %loop, label %done
done:
  ret i32 %x
}

define void @what_is_there(ptr noalias %p, ptr %q) {
  %x = load i32, ptr %p
  store i32 0, ptr %q
  store i32 %x, ptr %p
  ret void
}
