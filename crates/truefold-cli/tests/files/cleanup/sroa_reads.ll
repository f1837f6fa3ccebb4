; opt -passes=sroa

; The count is known without a load, though the array beside it is read at any index.
define i32 @read_anywhere(i64 %i, i32 %x) {
  %list = alloca { i32, [4 x i32] }
  store i32 4, ptr %list
  %items = getelementptr inbounds i8, ptr %list, i64 4
  store i32 %x, ptr %items
  %item = getelementptr inbounds i32, ptr %items, i64 %i
  %value = load i32, ptr %item
  %count = load i32, ptr %list
  %r = add i32 %value, %count
  ret i32 %r
}

define i32 @written_anywhere_stays(i64 %i, i32 %x) {
  %list = alloca [5 x i32]
  store i32 4, ptr %list
  %item = getelementptr inbounds i32, ptr %list, i64 %i
  store i32 %x, ptr %item
  %count = load i32, ptr %list
  ret i32 %count
}

define i8 @choice_of_cast_locals(i1 %c, i8 %x, i8 %y) {
  %a = alloca i8
  %b = alloca i8
  store i8 %x, ptr %a
  store i8 %y, ptr %b
  %flat.a = addrspacecast ptr %a to ptr addrspace(1)
  %flat.b = addrspacecast ptr %b to ptr addrspace(1)
  %p = select i1 %c, ptr addrspace(1) %flat.a, ptr addrspace(1) %flat.b
  %r = load i8, ptr addrspace(1) %p
  ret i8 %r
}

declare i1 @more(i32)

; Each round has a new %pair, so the loop's header needs no phi for its second field.
define void @local_of_a_loop(i32 %x) {
entry:
  %pair = alloca { i1, i32 }
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %pair)
  %payload = getelementptr inbounds i8, ptr %pair, i64 4
  %has = call i1 @more(i32 0)
  br i1 %has, label %fill, label %use
fill:
  store i32 %x, ptr %payload
  br label %use
use:
  %value = load i32, ptr %payload
  %again = call i1 @more(i32 %value)
  call void @llvm.lifetime.end.p0(ptr %pair)
  br i1 %again, label %loop, label %done
done:
  ret void
}

; %inner is poison if %d is, so the load goes to the locals and not through it.
define i32 @choice_among_three(i1 %c, i1 %d, i32 %x, i32 %y, i32 %z) {
  %a = alloca i32
  %b = alloca i32
  %e = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  store i32 %z, ptr %e
  %inner = select i1 %d, ptr %e, ptr %a
  %outer = select i1 %c, ptr %b, ptr %inner
  %r = load i32, ptr %outer
  ret i32 %r
}

; Nothing says that %p can be read, so it is read only if it is chosen.
define i32 @choice_with_unknown_leaf(i1 %c, i1 %d, i32 %x, ptr %p) {
  %a = alloca i32
  store i32 %x, ptr %a
  %inner = select i1 %d, ptr %p, ptr @shared
  %outer = select i1 %c, ptr %a, ptr %inner
  %r = load i32, ptr %outer
  ret i32 %r
}

define i32 @volatile_choice_stays(i1 %c, i1 %d, i32 %x, ptr dereferenceable(4) align 4 %p) {
  %a = alloca i32
  store i32 %x, ptr %a
  %inner = select i1 %d, ptr %p, ptr @shared
  %outer = select i1 %c, ptr %a, ptr %inner
  %r = load volatile i32, ptr %outer
  ret i32 %r
}

define i32 @sanitized_choice(i1 %c, i1 %d, i32 %x, ptr dereferenceable(4) align 4 %p) sanitize_thread {
  %a = alloca i32
  store i32 %x, ptr %a
  %inner = select i1 %d, ptr %p, ptr @shared
  %outer = select i1 %c, ptr %a, ptr %inner
  %r = load i32, ptr %outer
  ret i32 %r
}

@shared = global i32 0
