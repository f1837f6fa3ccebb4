; opt -passes=gvn
target datalayout = "E-i64:64-n8:16:32:64"

declare void @writes()
declare void @may_not_return() memory(none)

define i32 @past_a_loop(ptr noalias %p, ptr %q, i1 %c) {
entry:
  store i32 5, ptr %p
  br label %loop
loop:
  store i32 0, ptr %q
  br i1 %c, label %loop, label %done
done:
  %x = load i32, ptr %p
  ret i32 %x
}

define i8 @first_byte(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %b = load i8, ptr %p
  ret i8 %b
}

; One poison lane, or byte, would spoil the narrower value.
define i32 @not_from_wider(ptr %p) {
  %wide = load i64, ptr %p
  %narrow = load i32, ptr %p
  %t = trunc i64 %wide to i32
  %r = add i32 %t, %narrow
  ret i32 %r
}

define ptr @no_pointer_from_a_number(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  %q = load ptr, ptr %p
  ret ptr %q
}

define i32 @on_the_other_edge(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr %p
  br label %join
join:
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @not_before_a_call(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr %p
  br label %join
join:
  call void @may_not_return()
  %x = load i32, ptr %p
  ret i32 %x
}

; The store of one round is the load of the next.
define void @round_to_round(ptr %a, i1 %c) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  %y = mul i32 %x, 3
  store i32 %y, ptr %next
  br i1 %c, label %loop, label %done
done:
  ret void
}

define i32 @not_past_a_fence(ptr noalias %p) {
  %a = load i32, ptr %p
  fence acquire
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @other_field(ptr %a, i64 %i, i64 %j) {
  %x = getelementptr { i32, i32 }, ptr %a, i64 %i, i32 0
  %y = getelementptr { i32, i32 }, ptr %a, i64 %j, i32 1
  store i32 1, ptr %x
  store i32 2, ptr %y
  %r = load i32, ptr %x
  ret i32 %r
}

; The compare may stand for two `ptrtoint`s, so the pointer that is made of a number may reach %y.
define i32 @not_past_a_guessed_address(ptr %other, i64 %number) {
  %y = alloca i32
  %same = icmp eq ptr %other, %y
  call void @llvm.assume(i1 %same)
  store i32 2, ptr %y
  %p = inttoptr i64 %number to ptr
  store i32 11, ptr %p
  %v = load i32, ptr %y
  ret i32 %v
}

define <4 x i8> @bytes_of_a_defined_number(ptr %p, ptr noalias %q) {
  %number = load i32, ptr %p, !noundef !{}
  store i32 %number, ptr %q
  %bytes = load <4 x i8>, ptr %p
  ret <4 x i8> %bytes
}

; One byte of poison spoils the number, and no other byte.
define <4 x i8> @not_bytes_of_any_number(ptr %p, ptr noalias %q) {
  %number = load i32, ptr %p
  store i32 %number, ptr %q
  %bytes = load <4 x i8>, ptr %p
  ret <4 x i8> %bytes
}

define i32 @number_of_stored_bytes(ptr %p, <4 x i8> %bytes) {
  store <4 x i8> %bytes, ptr %p
  %number = load i32, ptr %p
  ret i32 %number
}
