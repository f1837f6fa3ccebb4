; opt -passes=instcombine
target datalayout = "n8:16:32:64"

define i1 @settled_by_a_branch(i32 %index, i32 %length) {
  %inside = icmp ult i32 %index, %length
  br i1 %inside, label %yes, label %no
yes:
  %at_end = icmp eq i32 %length, %index
  ret i1 %at_end
no:
  ret i1 true
}

define i1 @last_value_left(i32 %digit) {
  %small = icmp slt i32 %digit, 10
  br i1 %small, label %yes, label %no
yes:
  %large = icmp sgt i32 %digit, 8
  ret i1 %large
no:
  ret i1 false
}

define i32 @inverted_for_its_users(i32 %a, i32 %b, i32 %same, i32 %other) {
  %differ = icmp ne i32 %a, %b
  %picked = select i1 %differ, i32 %other, i32 %same
  ret i32 %picked
}

define i1 @one_arm_is_known(i1 %failed, i32 %status) {
  %code = select i1 %failed, i32 -22, i32 %status
  %bad = icmp slt i32 %code, 0
  ret i1 %bad
}

define i1 @low_half(i64 %word) {
  %top = shl i64 %word, 48
  %less = icmp slt i64 %top, 844424930131969
  ret i1 %less
}

define i1 @wide_sum(i16 %a, i16 %b, ptr %out) {
  %wide_a = sext i16 %a to i64
  %wide_b = sext i16 %b to i64
  %sum = add i64 %wide_a, %wide_b
  %low = trunc i64 %sum to i16
  store i16 %low, ptr %out
  %biased = add i64 %sum, 32768
  %over = icmp ugt i64 %biased, 65535
  ret i1 %over
}

define i1 @wide_product(i16 %count, i8 %size, ptr %out) {
  %wide_count = zext i16 %count to i32
  %wide_size = zext i8 %size to i32
  %bytes = mul i32 %wide_count, %wide_size
  %low = trunc i32 %bytes to i16
  store i16 %low, ptr %out
  %fits = icmp ult i32 %bytes, 65536
  ret i1 %fits
}

define i1 @wide_product_is_kept_whole(i16 %count, i16 %size, ptr %out) {
  %wide_count = zext i16 %count to i32
  %wide_size = zext i16 %size to i32
  %bytes = mul nuw i32 %wide_count, %wide_size
  store i32 %bytes, ptr %out
  %fits = icmp ult i32 %bytes, 65536
  ret i1 %fits
}

define i1 @adjacent_parts(i40 %a, i40 %b) {
  %a_low = trunc i40 %a to i7
  %b_low = trunc i40 %b to i7
  %a_rest = lshr i40 %a, 7
  %b_rest = lshr i40 %b, 7
  %a_next = trunc i40 %a_rest to i11
  %b_next = trunc i40 %b_rest to i11
  %low = icmp eq i7 %a_low, %b_low
  %next = icmp eq i11 %b_next, %a_next
  %both = and i1 %low, %next
  ret i1 %both
}

define i1 @distant_bounds(i8 %char, i1 %enabled) {
  %from = icmp ugt i8 %char, 96
  %to = icmp ult i8 %char, 123
  %started = and i1 %from, %enabled
  %letter = and i1 %started, %to
  ret i1 %letter
}

define i1 @no_lane_differs(<8 x i8> %a, <8 x i8> %b) {
  %differs = icmp ne <8 x i8> %a, %b
  %lanes = bitcast <8 x i1> %differs to i8
  %none = icmp eq i8 %lanes, 0
  ret i1 %none
}

define i1 @bits_of_negative_infinity(half %number) {
  %bits = bitcast half %number to i16
  %is = icmp eq i16 %bits, -1024
  ret i1 %is
}

define i1 @found_what_was_expected(ptr %lock, i64 %expected) {
  %pair = cmpxchg ptr %lock, i64 %expected, i64 7 acquire monotonic
  %found = extractvalue { i64, i1 } %pair, 0
  %same = icmp eq i64 %found, %expected
  ret i1 %same
}

define i1 @weak_exchange_may_fail_anyway(ptr %lock, i64 %expected) {
  %pair = cmpxchg weak ptr %lock, i64 %expected, i64 7 acquire monotonic
  %found = extractvalue { i64, i1 } %pair, 0
  %same = icmp eq i64 %found, %expected
  ret i1 %same
}

define i1 @phi_of_constants(i8 %kind, ptr %out) {
entry:
  switch i8 %kind, label %join [ i8 3, label %short
                                 i8 9, label %long ]
short:
  br label %join
long:
  br label %join
join:
  %size = phi i32 [ 0, %entry ], [ 2, %short ], [ 8, %long ]
  store i32 %size, ptr %out
  %wide = icmp ugt i32 %size, 1
  ret i1 %wide
}
