; opt -passes=simplifycfg

declare void @work()
declare void @calm() nounwind
declare i32 @personality(...)

define i32 @diamond(i1 %c, i32 %x) {
entry:
  br i1 %c, label %yes, label %no, !prof !0
yes:
  %next = add nsw i32 %x, 1
  br label %join
no:
  br label %join
join:
  %v = phi i32 [ %next, %yes ], [ 0, %no ]
  ret i32 %v
}

; The first load's promise does not hold on the other path, so the second may trap there.
define i32 @promise_stays_on_its_path(i1 %c, ptr align 8 dereferenceable(8) %p) {
entry:
  br i1 %c, label %yes, label %join
yes:
  %q = load ptr, ptr %p, !dereferenceable !{i64 4}, !align !{i64 4}
  %x = load i32, ptr %q
  br label %join
join:
  %v = phi i32 [ %x, %yes ], [ 0, %entry ]
  ret i32 %v
}

define void @both_conditions(i32 %x, i32 %y) {
entry:
  %first = icmp sgt i32 %x, 0
  br i1 %first, label %second_test, label %done, !prof !0
second_test:
  %second = icmp sgt i32 %y, 0
  br i1 %second, label %third_test, label %done, !prof !0
third_test:
  call void @work()
  br label %done
done:
  ret void
}

define void @implied(i32 %x) {
entry:
  %large = icmp ugt i32 %x, 10
  br i1 %large, label %again, label %done
again:
  call void @calm()
  %positive = icmp ne i32 %x, 0
  br i1 %positive, label %inner, label %done
inner:
  call void @work()
  br label %done
done:
  ret void
}

define void @chain(i8 %c) {
entry:
  %space = icmp eq i8 %c, 32
  br i1 %space, label %blank, label %not_space
not_space:
  %tab = icmp eq i8 %c, 9
  %line = icmp eq i8 %c, 10
  %other = or i1 %tab, %line
  br i1 %other, label %blank, label %done
blank:
  call void @work()
  br label %done
done:
  ret void
}

define void @threaded(i1 %a, i1 %b) {
entry:
  br i1 %a, label %side, label %join
side:
  call void @calm()
  br label %join
join:
  %go = phi i1 [ false, %entry ], [ %b, %side ]
  br i1 %go, label %inner, label %done
inner:
  call void @work()
  br label %done
done:
  ret void
}

define void @loop_keeps_its_metadata(ptr %p) {
entry:
  br label %head
head:
  %more = load volatile i1, ptr %p
  br i1 %more, label %body, label %done
body:
  call void @work()
  br label %latch
latch:
  br label %head, !llvm.loop !1
done:
  ret void
}

define void @nothing_to_catch() personality ptr @personality {
entry:
  invoke void @calm() to label %next unwind label %pad
next:
  invoke void @work() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
done:
  ret void
}

define i32 @null_is_not_loaded(i1 %c, ptr %p) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @calm()
  br label %join
join:
  %q = phi ptr [ %p, %side ], [ null, %entry ]
  %v = load i32, ptr %q
  ret i32 %v
}

!0 = !{!"branch_weights", i32 3, i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}

define i32 @assumption_on_one_side(i1 %c, i32 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  %small = icmp ult i32 %x, 8
  call void @llvm.assume(i1 %small)
  br label %join
join:
  %v = phi i32 [ %x, %side ], [ 0, %entry ]
  ret i32 %v
}

; Compares are defined for some values that have `undef` bits, and a switch is for none.
define void @ladder_on_what_may_be_undef(i8 %x) {
entry:
  %one = icmp eq i8 %x, 22
  br i1 %one, label %first, label %second
second:
  %two = icmp eq i8 %x, 102
  br i1 %two, label %calm, label %third
third:
  %three = icmp eq i8 %x, 7
  br i1 %three, label %first, label %done
first:
  call void @work()
  br label %done
calm:
  call void @calm()
  br label %done
done:
  ret void
}

define void @chain_on_what_is_not_undef(i8 noundef %k) {
entry:
  %x = add nsw i8 %k, 1
  %one = icmp eq i8 %x, 22
  %two = icmp eq i8 %x, 102
  %any = or i1 %one, %two
  br i1 %any, label %first, label %done
first:
  call void @work()
  br label %done
done:
  ret void
}

; A value with `undef` bits reached the switch before.
define void @compare_before_switch(i8 %x) {
entry:
  %one = icmp eq i8 %x, 22
  br i1 %one, label %first, label %rest
rest:
  switch i8 %x, label %done [ i8 7, label %first i8 102, label %calm ]
first:
  call void @work()
  br label %done
calm:
  call void @calm()
  br label %done
done:
  ret void
}

define void @range_needs_no_freeze(i8 %x) {
entry:
  %one = icmp eq i8 %x, 22
  %two = icmp eq i8 %x, 23
  %any = or i1 %one, %two
  br i1 %any, label %first, label %done
first:
  call void @work()
  br label %done
done:
  ret void
}
