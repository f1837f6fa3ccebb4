; opt -passes=instcombine
; What a sanitizer would report stays, and no access is added.
target triple = "x86_64-unknown-linux-gnu"

@pair = constant [2 x i32] [i32 1, i32 2]
@only = global [1 x i32] zeroinitializer
@word = constant [4 x i8] c"abc\00"

declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"
declare i32 @strcmp(ptr, ptr)

define i32 @read_of_new_block() sanitize_memory {
  %p = call ptr @malloc(i64 4)
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @read_of_new_local() sanitize_memory {
  %p = alloca i32
  %v = load i32, ptr %p
  ret i32 %v
}

define void @write_after_free() sanitize_address {
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  store i32 1, ptr %p
  ret void
}

define i32 @read_beyond_constant() sanitize_address {
  %inside = load i32, ptr getelementptr (i8, ptr @pair, i64 4)
  %beyond = load i32, ptr getelementptr (i8, ptr @pair, i64 8)
  %sum = add i32 %inside, %beyond
  ret i32 %sum
}

define i32 @index_of_only_element(i64 %i) sanitize_hwaddress {
  %p = getelementptr inbounds i32, ptr @only, i64 %i
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @one_of_two(i1 %c, ptr dereferenceable(4) align 4 %a, ptr dereferenceable(4) align 4 %b) sanitize_memtag {
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

define <2 x i32> @masked(ptr dereferenceable(8) align 4 %p, <2 x i1> noundef %mask) sanitize_thread {
  %v = call <2 x i32> @llvm.masked.load(ptr align 4 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %v
}

define i1 @string_that_may_end_early(ptr dereferenceable(4) %s) sanitize_address {
  %order = call i32 @strcmp(ptr %s, ptr @word)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}
