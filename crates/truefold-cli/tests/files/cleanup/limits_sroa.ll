; opt -passes=sroa
target triple = "x86_64-unknown-linux-gnu"

@other = global i32 0

; Each of these types takes more room than it has bits.
define void @padded(x86_fp80 %x, i24 %y, <3 x float> %z) {
  %a = alloca x86_fp80
  %b = alloca [3 x i8]
  %c = alloca { <3 x float> }
  store volatile x86_fp80 %x, ptr %a
  store volatile i24 %y, ptr %b
  store volatile <3 x float> %z, ptr %c
  ret void
}

define i32 @volatile_copy_stays_whole(ptr %device) {
  %pair = alloca { i32, i32 }, align 8
  call void @llvm.memcpy(ptr align 8 %pair, ptr align 8 %device, i64 8, i1 true)
  %first = load i32, ptr %pair
  ret i32 %first
}

define void @volatile_copy_of_nothing_stays(ptr %device) {
  %word = alloca i32
  call void @llvm.memcpy(ptr %word, ptr %device, i64 0, i1 true)
  ret void
}

define i32 @overflow_is_left_to_report(i32 %x) sanitize_address {
  %two = alloca [2 x i32]
  %third = getelementptr i32, ptr %two, i64 2
  store i32 %x, ptr %third
  %v = load i32, ptr %two
  ret i32 %v
}

define i32 @no_read_that_could_race(i1 %c) sanitize_thread {
  %own = alloca i32
  store i32 1, ptr %own
  %p = select i1 %c, ptr @other, ptr %own
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @unset_is_left_to_report(i1 %c) sanitize_memory {
entry:
  %local = alloca i32
  br i1 %c, label %set, label %join
set:
  store i32 5, ptr %local
  br label %join
join:
  %v = load i32, ptr %local
  ret i32 %v
}

define void @copies_use_no_float_register(ptr %p, ptr %q) noimplicitfloat {
  %number = alloca double
  %lanes = alloca <4 x i32>
  call void @llvm.memcpy(ptr %number, ptr %p, i64 8, i1 false)
  call void @llvm.memcpy(ptr %lanes, ptr %q, i64 16, i1 false)
  call void @llvm.memcpy(ptr %q, ptr %number, i64 8, i1 false)
  call void @llvm.memcpy(ptr %p, ptr %lanes, i64 16, i1 false)
  ret void
}
