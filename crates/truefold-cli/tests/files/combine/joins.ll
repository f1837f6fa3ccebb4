; opt -passes=instcombine

declare void @work()
declare void @take(ptr)
declare { ptr, i64 } @slice()

define i32 @select_on_phi(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %busy, label %join
busy:
  call void @work()
  %small = icmp ult i32 %x, 10
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %small, %busy ]
  %r = select i1 %both, i32 %x, i32 %y
  ret i32 %r
}

; The flag is set by the edge that it comes along.
define i1 @flag_of_edge(i32 %error, i1 %retry) {
entry:
  %failed = icmp ne i32 %error, 0
  %flag = zext i1 %failed to i32
  br i1 %failed, label %join, label %busy
busy:
  call void @work()
  br label %join
join:
  %state = phi i32 [ %flag, %entry ], [ 0, %busy ]
  %r = icmp eq i32 %state, 0
  ret i1 %r
}

define { ptr, i64 } @pair_through_phis(i1 %c, ptr %start) {
entry:
  br i1 %c, label %called, label %empty
called:
  %whole = call { ptr, i64 } @slice()
  %data = extractvalue { ptr, i64 } %whole, 0
  %length = extractvalue { ptr, i64 } %whole, 1
  br label %join
empty:
  br label %join
join:
  %p = phi ptr [ %data, %called ], [ %start, %empty ]
  %n = phi i64 [ %length, %called ], [ 0, %empty ]
  %half = insertvalue { ptr, i64 } poison, ptr %p, 0
  %r = insertvalue { ptr, i64 } %half, i64 %n, 1
  ret { ptr, i64 } %r
}

define void @not_null_on_both_ways(i1 %c, ptr %p, ptr %q, i64 %n) {
entry:
  %step = or i64 %n, 1
  %past = getelementptr inbounds i32, ptr %q, i64 %step
  br i1 %c, label %busy, label %join
busy:
  store i8 0, ptr %p
  br label %join
join:
  %either = phi ptr [ %past, %entry ], [ %p, %busy ]
  call void @take(ptr %either)
  ret void
}

define i32 @select_on_sign(i32 %n, i32 %x, i32 %y) {
  %fine = icmp sgt i32 %n, -1
  %r = select i1 %fine, i32 %x, i32 %y
  ret i32 %r
}

; Poison in %i would be fatal at the store, unless the call before it never returns.
define i1 @poison_is_fatal(i1 %c, ptr %p, i64 %i) {
  %at = getelementptr i8, ptr %p, i64 %i
  store i8 0, ptr %at
  %low = icmp ult i64 %i, 4
  %r = select i1 %c, i1 %low, i1 false
  ret i1 %r
}

define i1 @poison_may_be_harmless(i1 %c, ptr %p, i64 %i) {
  %low = icmp ult i64 %i, 4
  %r = select i1 %c, i1 %low, i1 false
  call void @work()
  %at = getelementptr i8, ptr %p, i64 %i
  store i8 0, ptr %at
  ret i1 %r
}

define <2 x i8> @constants_with_undef(<2 x i8> %x) {
  %a = sub <2 x i8> <i8 9, i8 undef>, %x
  %r = add <2 x i8> %a, <i8 1, i8 2>
  ret <2 x i8> %r
}

define float @start_of_sum(<4 x float> %lanes, float %more) {
  %sum = call reassoc float @llvm.vector.reduce.fadd.v4f32(float -0.0, <4 x float> %lanes)
  %r = fadd reassoc nsz float %sum, %more
  ret float %r
}

; The store to it is the first of many uses of %p.
define void @accessed_long_ago(ptr %p, ptr %out) {
  %first = load volatile i8, ptr %out
  store i8 %first, ptr %p
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  store volatile ptr %p, ptr %out
  call void @take(ptr %p)
  ret void
}

; Once the step is known not to overflow, the counter is never negative.
define i32 @facts_round_a_loop(i32 %limit) {
entry:
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 1
  %more = icmp slt i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  %r = srem i32 %count, 8
  ret i32 %r
}

define i8 @exchanged_by_selects(i1 %c, i8 %x, i8 %y) {
  %first = select i1 %c, i8 %x, i8 %y
  %second = select i1 %c, i8 %y, i8 %x
  %r = mul i8 %first, %second
  ret i8 %r
}

define void @cursor_follows_index(ptr %start, i64 %end) {
entry:
  br label %loop
loop:
  %cursor = phi ptr [ %start, %entry ], [ %moved, %loop ]
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i8 0, ptr %cursor
  %next = add i64 %index, 2
  %moved = getelementptr i8, ptr %start, i64 %next
  %done = icmp eq i64 %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
