; opt -passes=simplifycfg<switch-to-lookup;forward-switch-cond;speculate-unpredictables;hoist-loads-stores-with-cond-faulting>
target triple = "x86_64-unknown-linux-gnu"

@one = external global i8
@two = external global i8
@own = external thread_local global i8

declare void @work(i32)

; A line, a map of bits and an array, from one switch. The default fills the hole at 5.
define { i32, i8, i64 } @three_kinds(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 3, label %a  i32 4, label %b  i32 6, label %c ]
a:
  br label %join
b:
  %computed = mul i32 %x, 5
  br label %join
c:
  br label %join
join:
  %line = phi i32 [ 10, %a ], [ %computed, %b ], [ 40, %c ], [ 30, %entry ]
  %bits = phi i8 [ 7, %a ], [ 1, %b ], [ -1, %c ], [ 0, %entry ]
  %array = phi i64 [ 9, %a ], [ 2, %b ], [ 77, %c ], [ 1, %entry ]
  %r0 = insertvalue { i32, i8, i64 } poison, i32 %line, 0
  %r1 = insertvalue { i32, i8, i64 } %r0, i8 %bits, 1
  %r2 = insertvalue { i32, i8, i64 } %r1, i64 %array, 2
  ret { i32, i8, i64 } %r2
}

; The hole at 128 must still reach the call, and the index is unsigned.
define ptr @holes(i8 %x) {
entry:
  switch i8 %x, label %other [ i8 126, label %a  i8 127, label %b  i8 129, label %a  i8 130, label %join ]
a:
  br label %join
b:
  br label %join
other:
  call void @work(i32 0)
  br label %join
join:
  %r = phi ptr [ @one, %a ], [ @two, %b ], [ null, %entry ], [ null, %other ]
  ret ptr %r
}

define float @all_values(i2 %x) {
entry:
  switch i2 %x, label %join [ i2 0, label %a  i2 1, label %b  i2 3, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi float [ 1.0, %a ], [ 2.0, %b ], [ 8.0, %c ], [ 0.5, %entry ]
  ret float %r
}

; No table can hold the address of a thread's variable.
define ptr @thread_local(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 0, label %a  i32 1, label %b  i32 2, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi ptr [ @one, %a ], [ @own, %b ], [ @two, %c ], [ null, %entry ]
  ret ptr %r
}

define i64 @no_tables(i32 %x) "no-jump-tables"="true" {
entry:
  switch i32 %x, label %join [ i32 0, label %a  i32 1, label %b  i32 2, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i64 [ 5, %a ], [ 3, %b ], [ 9, %c ], [ 0, %entry ]
  ret i64 %r
}

define i32 @far_apart(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 100, label %a  i32 164, label %b  i32 228, label %c  i32 292, label %a ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ 5, %a ], [ 3, %b ], [ 9, %c ], [ 0, %entry ]
  ret i32 %r
}

define i32 @own_constants(i32 %x) {
entry:
  switch i32 %x, label %other [ i32 17, label %a  i32 900, label %b ]
a:
  br label %join
b:
  br label %join
other:
  call void @work(i32 0)
  br label %join
join:
  %r = phi i32 [ 17, %a ], [ 900, %b ], [ 0, %other ]
  ret i32 %r
}

; No other value can come, so the number of the one bit tells the cases apart.
define void @single_bits(i32 %x) {
entry:
  switch i32 %x, label %never [ i32 1, label %a
                                i32 8, label %b
                                i32 32, label %c
                                i32 64, label %d ]
a:
  call void @work(i32 1)
  ret void
b:
  call void @work(i32 2)
  ret void
c:
  call void @work(i32 3)
  ret void
d:
  call void @work(i32 4)
  ret void
never:
  unreachable
}

; 3 has as many trailing zeros as 1, and must still go to the default.
define void @single_bits_and_others(i32 %x) {
entry:
  switch i32 %x, label %other [ i32 1, label %a
                                i32 8, label %b
                                i32 32, label %c
                                i32 64, label %d ]
a:
  call void @work(i32 1)
  ret void
b:
  call void @work(i32 2)
  ret void
c:
  call void @work(i32 3)
  ret void
d:
  call void @work(i32 4)
  ret void
other:
  ret void
}
