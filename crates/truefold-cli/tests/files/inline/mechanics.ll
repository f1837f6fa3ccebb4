; opt -passes=inline
target datalayout = "e-i64:64-n8:16:32:64"

declare void @effect(i32)
declare void @use(ptr)
declare i32 @personality(...)

define internal i32 @choose(i32 %which, i32 %x) {
  switch i32 %which, label %other [ i32 0, label %join
                                    i32 1, label %join ]
other:
  call void @effect(i32 %x)
  br label %join
join:
  %r = phi i32 [ %x, %0 ], [ %x, %0 ], [ 7, %other ]
  ret i32 %r
}

; A constant leaves one path, and the caller's block stays whole.
define i32 @pruned(i32 %x) {
  %a = call i32 @choose(i32 1, i32 %x)
  %b = call i32 @choose(i32 %x, i32 %a)
  %late = alloca i8
  call void @use(ptr %late)
  ret i32 %b
}

define internal void @changes_its_copy(ptr byval([4 x i32]) align 16 %p) {
  %local = alloca i32
  store i32 1, ptr %p
  tail call void @effect(i32 0)
  call void @use(ptr %local)
  ret void
}

define void @by_value(ptr %p) {
  tail call void @changes_its_copy(ptr byval([4 x i32]) align 16 %p)
  ret void
}

define internal void @cleans_up() personality ptr @personality {
  call void @effect(i32 1)
  invoke void @effect(i32 2) to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @effect(i32 3) nounwind
  resume { ptr, i32 } %e
}

define i32 @catches() personality ptr @personality {
entry:
  invoke void @cleans_up() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %from = phi i32 [ 5, %entry ]
  %e = landingpad { ptr, i32 } catch ptr null
  ret i32 %from
}

define void @gains_a_personality() {
  call void @cleans_up()
  ret void
}

define internal void @grows_stack(i32 %n) alwaysinline {
  %buffer = alloca i8, i32 %n
  call void @use(ptr %buffer)
  ret void
}

define void @restores_stack(i32 %n) noinline optnone {
  call void @grows_stack(i32 %n)
  ret void
}

define internal void @fill(ptr noalias %to, ptr %from, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i8, ptr %from
  %at = getelementptr i8, ptr %to, i64 %i
  store i8 %x, ptr %at
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Each copy has a scope of its own.
define void @scopes(ptr %a, ptr %b, i64 %n) {
  call void @fill(ptr %a, ptr %b, i64 %n)
  call void @fill(ptr %b, ptr %a, i64 %n)
  ret void
}
