; opt -passes=instcombine
target datalayout = "n8:16:32:64"

; One function for each rule of mined.rules.

define i1 @bound_before_and_after_shift(i64 %x) {
  %a = icmp ugt i64 %x, 576460752303423487
  %b = shl i64 %x, 5
  %c = icmp ugt i64 %b, 9223372036854775800
  %d = or i1 %a, %c
  ret i1 %d
}

define i64 @round_down_strictly(i64 %x) {
  %a = and i64 %x, 3
  %b = icmp eq i64 %a, 0
  %c = select i1 %b, i64 4, i64 %a
  %d = sub i64 %x, %c
  ret i64 %d
}

define i64 @remainder_from_one(i64 %x) {
  %a = add i64 %x, 1
  %b = and i64 %a, 3
  %c = icmp eq i64 %b, 0
  %d = select i1 %c, i64 4, i64 %b
  ret i64 %d
}

define i1 @not_of_narrowed_truth(i8 %x) {
  %a = trunc nuw i8 %x to i1
  %b = xor i1 %a, true
  ret i1 %b
}

define i1 @narrowed_truth_or_other_value(i8 %x) {
  %a = icmp eq i8 %x, 2
  %b = trunc nuw i8 %x to i1
  %c = select i1 %a, i1 true, i1 %b
  ret i1 %c
}

define i64 @offsets_cancel_across_shift(i64 %x) {
  %a = add i64 %x, -32
  %b = lshr i64 %a, 5
  %c = add i64 %b, 1
  %d = and i64 %c, 3
  ret i64 %d
}

define i32 @truncate_once(i64 %x, i64 %y) {
  %a = trunc i64 %x to i32
  %b = trunc i64 %y to i32
  %c = sub i32 %a, %b
  ret i32 %c
}

define i1 @equal_offsets_through_zext(i64 %x, i32 %y) {
  %a = add i64 %x, 1
  %b = add nuw i32 %y, 1
  %c = zext i32 %b to i64
  %d = icmp eq i64 %a, %c
  ret i1 %d
}

define i1 @equal_offsets_through_trunc(i32 %x, i64 %y, ptr %p) {
  %a = add i32 %x, 1
  %b = add i64 %y, 1
  store i64 %b, ptr %p
  %c = trunc i64 %b to i32
  %d = icmp eq i32 %a, %c
  ret i1 %d
}

define i1 @equal_offsets_through_sub(i64 %x, i64 %y, i64 %z, ptr %p) {
  %a = add i64 %x, 1
  %b = add i64 %y, 1
  store i64 %b, ptr %p
  %c = sub i64 %b, %z
  %d = icmp eq i64 %a, %c
  ret i1 %d
}

define i32 @shift_back_sum(i32 %x) {
  %a = shl nuw i32 %x, 16
  %b = add nuw i32 %a, 65537
  %c = lshr i32 %b, 8
  ret i32 %c
}

define i1 @range_before_sext(i8 %x) {
  %a = sext i8 %x to i32
  %b = add i32 %a, -48
  %c = icmp ult i32 %b, 10
  ret i1 %c
}

define i1 @disjoint_union_is_zero(i32 %x, i32 %y) {
  %a = or disjoint i32 %x, %y
  %b = icmp eq i32 %a, 0
  ret i1 %b
}

define i64 @offsets_join_across_halving(i64 %x) {
  %a = add i64 %x, -1
  %b = lshr i64 %a, 1
  %c = add nsw i64 %b, 1
  ret i64 %c
}

define i1 @below_end_of_block(i32 %x, i32 %y) {
  %a = shl nuw i32 %y, 8
  %b = add nuw i32 %a, 256
  %c = icmp ult i32 %x, %b
  ret i1 %c
}

define i1 @last_of_block_is_below(i32 %x, i32 %y) {
  %a = shl nuw i32 %x, 14
  %b = or i32 %a, 16383
  %c = icmp ult i32 %b, %y
  ret i1 %c
}

define i64 @offsets_cancel_across_sub(i64 %x, i64 %y, ptr %p) {
  %a = add i64 %x, -24
  %b = sub i64 %a, %y
  store i64 %b, ptr %p
  %c = add i64 %b, 24
  ret i64 %c
}

define i32 @offsets_cancel_across_trunc(i64 %x, ptr %p) {
  %a = add i64 %x, 1
  store i64 %a, ptr %p
  %b = trunc i64 %a to i32
  %c = add i32 %b, -1
  ret i32 %c
}

define i1 @equality_of_stepped_remainder(i32 %x, ptr %p) {
  %a = and i32 %x, 7
  %b = add i32 %a, 1
  store i32 %b, ptr %p
  %c = and i32 %b, 7
  %d = icmp ne i32 %c, 0
  ret i1 %d
}

define i1 @equality_of_widened_sum(i16 %x, ptr %p) {
  %a = zext i16 %x to i64
  %b = add i64 %a, 4294967295
  store i64 %b, ptr %p
  %c = and i64 %b, 65535
  %d = icmp eq i64 %c, 1
  ret i1 %d
}

define i8 @narrow_masked_sum(i8 %x, i32 %y) {
  %a = zext i8 %x to i32
  %b = add i32 %a, 1
  %c = and i32 %b, %y
  %d = trunc i32 %c to i8
  ret i8 %d
}

define i1 @equality_of_sign_extensions(i32 %x, i16 %y) {
  %a = shl i32 %x, 16
  %b = ashr i32 %a, 16
  %c = sext i16 %y to i32
  %d = icmp eq i32 %b, %c
  ret i1 %d
}

define i1 @equality_of_mixed_extensions(i16 %x, i8 %y) {
  %a = sext i16 %x to i32
  %b = zext i8 %y to i32
  %c = icmp eq i32 %a, %b
  ret i1 %c
}

define i1 @masked_equality_before_sext(i8 %y, ptr %p) {
  %a = sext i8 %y to i32
  store i32 %a, ptr %p
  %b = and i32 %a, 192
  %c = icmp eq i32 %b, 192
  ret i1 %c
}

define i1 @equality_of_choice_and_zext(i1 %x, i8 %y) {
  %a = select i1 %x, i32 255, i32 0
  %b = zext i8 %y to i32
  %c = icmp eq i32 %a, %b
  ret i1 %c
}

define i1 @greatest_or_below(i64 %x, i64 %y) {
  %a = icmp eq i64 %x, -1
  %b = icmp ult i64 %x, %y
  %c = or i1 %a, %b
  ret i1 %c
}

define i1 @range_and_next_but_one(i32 %x) {
  %a = icmp slt i32 %x, 0
  %b = icmp eq i32 %x, 1
  %c = or i1 %a, %b
  ret i1 %c
}

define i1 @range_without_last_but_one(i32 %x) {
  %a = icmp slt i32 %x, 2
  %b = icmp ne i32 %x, 0
  %c = and i1 %a, %b
  ret i1 %c
}

define i64 @exact_quotient_of_offset_product(i64 %x) {
  %a = mul nsw i64 %x, 24
  %b = add i64 %a, -24
  %c = udiv exact i64 %b, 24
  ret i64 %c
}

define i64 @round_constant_of_sum(i64 %x) {
  %a = mul i64 %x, 24
  %b = add i64 %a, 23
  %c = and i64 %b, -8
  ret i64 %c
}

define i1 @neighbours_below_power(i64 %x) {
  %a = sub i64 128, %x
  %b = sub i64 127, %x
  %c = or i64 %a, %b
  %d = icmp ult i64 %c, 256
  ret i1 %d
}

define i64 @widened_step_down_saturates(i16 %x) {
  %a = icmp eq i16 %x, 0
  %b = sext i16 %x to i64
  %c = add i64 %b, -1
  %d = select i1 %a, i64 0, i64 %c
  ret i64 %d
}

define i1 @bound_of_disjoint_union(i64 %x) {
  %a = or disjoint i64 %x, 4294967288
  %b = icmp ult i64 %a, 4294967294
  ret i1 %b
}

define i1 @power_is_no_other_number(i32 %x, ptr %p) {
  %a = shl i32 1, %x
  %b = add i32 %a, -3
  store i32 %b, ptr %p
  %c = icmp eq i32 %b, 0
  ret i1 %c
}

define i64 @step_odd_by_two(i64 %x) {
  %a = shl i64 %x, 1
  %b = and i64 %a, 2
  %c = add i64 %b, %x
  ret i64 %c
}

define i32 @odd_at_or_below(i32 %x, ptr %p) {
  %a = add i32 %x, -1
  store i32 %a, ptr %p
  %b = and i32 %x, 1
  %c = add i32 %a, %b
  ret i32 %c
}

define i1 @positive_after_conditional_step(i32 %x, i1 %y) {
  %a = sext i1 %y to i32
  %b = add nsw i32 %x, %a
  %c = icmp sgt i32 %b, 0
  ret i1 %c
}

define i64 @shifts_join_across_sext(i32 %x) {
  %a = shl nsw i32 %x, 1
  %b = sext i32 %a to i64
  %c = shl i64 %b, 3
  ret i64 %c
}

define i32 @saturating_truncation(i64 %x) {
  %a = icmp ult i64 %x, 4294967296
  %b = trunc i64 %x to i32
  %c = select i1 %a, i32 %b, i32 -1
  ret i32 %c
}

define i64 @add_widened_negation(i64 %x, i32 %y) {
  %a = sub nsw i32 0, %y
  %b = sext i32 %a to i64
  %c = add i64 %x, %b
  ret i64 %c
}

define i64 @widened_difference_with_narrowed(i32 %x, i64 %y) {
  %a = trunc nsw i64 %y to i32
  %b = sub nsw i32 %x, %a
  %c = sext i32 %b to i64
  ret i64 %c
}

define i1 @below_widened_successor(i64 %x, i8 %y) {
  %a = add nuw i8 %y, 1
  %b = zext i8 %a to i64
  %c = icmp ult i64 %x, %b
  ret i1 %c
}

define i1 @zero_or_conditional_one(i8 %x, i1 %y) {
  %a = icmp eq i8 %x, 0
  %b = icmp eq i8 %x, 1
  %c = and i1 %y, %b
  %d = or i1 %a, %c
  ret i1 %d
}

define i1 @negative_or_small_difference(i64 %x, i64 %y) {
  %a = icmp ult i64 %x, %y
  %b = sub i64 %x, %y
  %c = icmp ult i64 %b, 8
  %d = select i1 %a, i1 true, i1 %c
  ret i1 %d
}

define i64 @bit_where_it_is_missing(i64 %x, i64 %y) {
  %a = shl i64 1, %x
  %b = and i64 %a, %y
  %c = icmp eq i64 %b, 0
  %d = select i1 %c, i64 %a, i64 0
  ret i64 %d
}

define i32 @sum_with_at_least_one(i32 %x, i32 %y) {
  %a = add i32 %x, %y
  %b = icmp eq i32 %x, 0
  %c = zext i1 %b to i32
  %d = add i32 %a, %c
  ret i32 %d
}

define i1 @negative_and_zero(i64 %x, i64 %y) {
  %a = icmp slt i64 %x, 0
  %b = icmp eq i64 %y, 0
  %c = and i1 %a, %b
  ret i1 %c
}

define i1 @negative_or_zero(i32 %x, i32 %y) {
  %a = icmp slt i32 %x, 0
  %b = icmp eq i32 %y, 0
  %c = or i1 %a, %b
  ret i1 %c
}
