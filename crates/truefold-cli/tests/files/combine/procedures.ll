; opt -passes=instcombine --check --solver=none
; Each function is named after a procedure that it makes fire.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@first = global [4 x i32] zeroinitializer
@second = global [4 x i32] zeroinitializer
declare void @use(...)
declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"

define i8 @known_result(i8 noundef %x) {
  %c = icmp eq i8 %x, 7
  br i1 %c, label %yes, label %no
yes:
  ret i8 %x
no:
  ret i8 0
}

define i32 @cast_round_trip(i32 noundef %x) {
  %f = bitcast i32 %x to float
  %r = bitcast float %f to i32
  ret i32 %r
}

define i8 @resize_vscale() vscale_range(1,16) {
  %n = call i32 @llvm.vscale.i32()
  %r = trunc i32 %n to i8
  ret i8 %r
}

define i1 @known_in_both_arms(i1 %c) {
  %s = select i1 %c, i8 1, i8 7
  %r = icmp eq i8 %s, 5
  ret i1 %r
}

define i8 @select_to_phi(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %r = select i1 %c, i8 %x, i8 %y
  ret i8 %r
}

define <2 x i8> @divide_by_bad_lane(<2 x i8> %v) {
  %r = udiv <2 x i8> %v, <i8 3, i8 undef>
  ret <2 x i8> %r
}

define i8 @branch_on_constant(i8 %x, i8 %y) {
entry:
  br i1 true, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %r = phi i8 [ %x, %a ], [ %y, %b ]
  ret i8 %r
}

define i1 @known_class_test(i8 %x) {
  %f = uitofp i8 %x to float
  %r = call i1 @llvm.is.fpclass(float %f, i32 11)
  ret i1 %r
}

define i1 @settled_float_compare(float %x, float %y) {
  %a = fcmp ord float %x, 0.0
  %b = fcmp olt float %x, %y
  %r = and i1 %a, %b
  ret i1 %r
}

define i8 @canonical_float_predicate(float %x, float %y, i8 %p, i8 %q) {
  %c = fcmp oge float %x, %y
  br i1 %c, label %a, label %b
a:
  ret i8 %p
b:
  ret i8 %q
}

define i1 @exponent_test(float %x) {
  %bits = bitcast float %x to i32
  %e = and i32 %bits, 2139095040
  %r = icmp eq i32 %e, 0
  ret i1 %r
}

define <2 x float> @multiply_by_exact_inverse(<2 x float> %x) {
  %r = fdiv <2 x float> %x, <float 4.0, float 0.5>
  ret <2 x float> %r
}

define i8 @narrow_switch(i32 %x) {
  %low = and i32 %x, 255
  switch i32 %low, label %b [ i32 5, label %a ]
a:
  ret i8 1
b:
  ret i8 2
}

define nonnull ptr @returned_is_not_null(i1 %c, ptr %p) {
  %r = select i1 %c, ptr %p, ptr null
  ret ptr %r
}

define i8 @impossible_call() {
  %r = call i8 null()
  ret i8 %r
}

define i8 @commute_through_phis(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %p = phi i8 [ %x, %a ], [ %y, %b ]
  %q = phi i8 [ %y, %a ], [ %x, %b ]
  %r = add i8 %p, %q
  ret i8 %r
}

define i32 @extend_after_phi(i8 %k, i8 %x, i8 %y) {
entry:
  switch i8 %k, label %join [ i8 0, label %a i8 1, label %b ]
a:
  %p = zext i8 %x to i32
  br label %join
b:
  %q = zext i8 %y to i32
  br label %join
join:
  %r = phi i32 [ %p, %a ], [ %q, %b ], [ 9, %entry ]
  ret i32 %r
}

define i8 @phi_of_one_value(i1 %c, i8 %x) {
entry:
  br i1 %c, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %r = phi i8 [ %x, %a ], [ %x, %b ]
  ret i8 %r
}

define i1 @phi_tested_for_zero(i1 %c, i8 %x, i8 %y) {
  %odd = or i8 %x, 1
  br i1 %c, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %p = phi i8 [ %odd, %a ], [ %y, %b ]
  %r = icmp eq i8 %p, 0
  ret i1 %r
}

define i1 @phi_of_edge_condition(i1 %d) {
entry:
  br label %loop
loop:
  %r = phi i1 [ %d, %entry ], [ %more, %loop ]
  %more = call i1 (...) @use()
  br i1 %more, label %loop, label %exit
exit:
  ret i1 %r
}

define void @before_unreachable(ptr %p) {
  store i8 1, ptr %p
  unreachable
}

define i8 @freeze_of_defined(i8 noundef %x) {
  %r = freeze i8 %x
  ret i8 %r
}

define float @extreme_of_largest(float %x) {
  %r = call ninf float @llvm.minimum(float %x, float 0x47EFFFFFE0000000)
  ret float %r
}

define { float, i32 } @split_fraction(float %x) {
  %pair = call { float, i32 } @llvm.frexp(float %x)
  %fraction = extractvalue { float, i32 } %pair, 0
  %r = call { float, i32 } @llvm.frexp(float %fraction)
  ret { float, i32 } %r
}

define double @math_intrinsic(double %x) {
  %r = call double @llvm.pow(double 2.0, double %x)
  ret double %r
}

define ptr @same_address(ptr %p) {
  %r = getelementptr i32, ptr %p, i64 0
  ret ptr %r
}

define ptr @join_steps(ptr %p, i64 %i, i64 %j) {
  %q = getelementptr i32, ptr %p, i64 %i
  %d = sub i64 %j, %i
  %r = getelementptr i32, ptr %q, i64 %d
  ret ptr %r
}

define ptr @simpler_index(ptr %p, i64 %i) {
  %j = add i64 %i, 1
  %r = getelementptr i32, ptr %p, i64 %j
  ret ptr %r
}

define void @alloca_of_one() {
  %a = alloca i32, i32 4
  call void (...) @use(ptr %a)
  ret void
}

define void @empty_range() {
  %a = alloca i32
  call void @llvm.lifetime.start(ptr %a)
  call void @llvm.lifetime.end(ptr %a)
  call void @llvm.lifetime.start(ptr %a)
  call void (...) @use(ptr %a)
  ret void
}

define void @needless_restore() {
  %top = call ptr @llvm.stacksave()
  call void @llvm.stackrestore(ptr %top)
  call void (...) @use()
  ret void
}

define ptr @offset_from_choice(i1 %c) {
  %p = select i1 %c, ptr @first, ptr @second
  %r = getelementptr i8, ptr %p, i64 4
  ret ptr %r
}

define i1 @known_address_compare(ptr %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 12
  %b = getelementptr inbounds i8, ptr %p, i64 4
  %r = icmp eq ptr %a, %b
  ret i1 %r
}

define i64 @constant_address_difference(ptr %p) {
  %a = getelementptr inbounds i8, ptr %p, i64 12
  %b = getelementptr inbounds i8, ptr %p, i64 4
  %x = ptrtoint ptr %a to i64
  %y = ptrtoint ptr %b to i64
  %r = sub i64 %x, %y
  ret i64 %r
}

define float @load_as_used(ptr %p) {
  %x = load i32, ptr %p
  %r = bitcast i32 %x to float
  ret float %r
}

define i1 @address_only(ptr %p, ptr %q) {
  %x = ptrtoint ptr %p to i64
  %same = inttoptr i64 %x to ptr
  %r = icmp eq ptr %same, %q
  ret i1 %r
}

define ptr @barrier_of_nothing() {
  %r = call ptr @llvm.launder.invariant.group(ptr null)
  ret ptr %r
}

define ptr @last_barrier(ptr %p) {
  %q = call ptr @llvm.launder.invariant.group(ptr %p)
  %r = call ptr @llvm.strip.invariant.group(ptr %q)
  ret ptr %r
}

define void @store_as_computed(ptr %p, float %x) {
  %bits = bitcast float %x to i32
  store i32 %bits, ptr %p
  ret void
}

define void @free_nothing() {
  call void @free(ptr null)
  ret void
}

define { i8, i1 } @constant_overflow_pair(i8 %x) {
  %r = call { i8, i1 } @llvm.usub.with.overflow(i8 %x, i8 %x)
  ret { i8, i1 } %r
}

define { i8, i1 } @known_overflow(i8 %x) {
  %half = lshr i8 %x, 1
  %r = call { i8, i1 } @llvm.uadd.with.overflow(i8 %half, i8 1)
  ret { i8, i1 } %r
}

define i8 @regroup_to_value(i8 %x, i8 %y) {
  %a = xor i8 %x, %y
  %r = xor i8 %a, %y
  ret i8 %r
}

define i8 @reassociate(i8 %x, i8 %y) {
  %n = xor i8 %y, -1
  %a = add i8 %x, %n
  %r = add i8 %a, %y
  ret i8 %r
}

define i8 @distribute(i8 noundef %x, i8 noundef %y, i8 noundef %z) {
  %d = sub i8 %z, %y
  %p = mul i8 %x, %d
  %q = mul i8 %x, %y
  call void (...) @use(i8 %p, i8 %q)
  %r = add i8 %p, %q
  ret i8 %r
}

define i8 @join_recurrences() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next_i, %loop ]
  %j = phi i8 [ 1, %entry ], [ %next_j, %loop ]
  %next_i = add i8 %i, 2
  %next_j = add i8 %j, 3
  %more = call i1 (...) @use()
  br i1 %more, label %loop, label %exit
exit:
  %r = add i8 %next_i, %next_j
  ret i8 %r
}

define i8 @settled_recurrence(i8 %start, i8 %step) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = or i8 %i, %step
  %more = call i1 (...) @use()
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %next
}

define i8 @arms_agree_when_equal(i8 noundef %x, i8 %y) {
  %c = icmp eq i8 %x, 0
  %both = or i8 %x, %y
  %r = select i1 %c, i8 %y, i8 %both
  ret i8 %r
}

define i8 @simplify_equal_arm(i8 %x, i8 %y) {
  %c = icmp eq i8 %x, 3
  %square = mul i8 %x, %x
  %r = select i1 %c, i8 %square, i8 %y
  ret i8 %r
}

define i8 @logic_knows_operand(i8 noundef %x, i8 %y, i8 %z) {
  %a = and i8 %x, %y
  %b = xor i8 %a, %z
  %r = and i8 %b, %x
  ret i8 %r
}

define i1 @logic_with_equality(i8 noundef %x, i8 %y) {
  %a = icmp eq i8 %x, 0
  %b = icmp ult i8 %y, %x
  %r = and i1 %a, %b
  ret i1 %r
}

define i8 @same_on_all_arms(i1 %c, i8 %x) {
entry:
  br i1 %c, label %a, label %b
a:
  br label %join
b:
  br label %join
join:
  %p = phi i8 [ %x, %a ], [ -1, %b ]
  %r = and i8 %p, %x
  ret i8 %r
}

define i8 @same_on_both_arms(i1 %c, i8 %x) {
  %s = select i1 %c, i8 %x, i8 -1
  %r = and i8 %s, %x
  ret i8 %r
}

define i8 @fold_into_select(i1 %c, i8 %x) {
  %s = select i1 %c, i8 1, i8 %x
  %r = add i8 %s, 10
  ret i8 %r
}

define float @split_chosen_float(i1 %c, float %x) {
  %s = select i1 %c, float 1.0, float %x
  %pair = call { float, i32 } @llvm.frexp(float %s)
  %r = extractvalue { float, i32 } %pair, 0
  ret float %r
}

define <2 x i8> @idle_insert(<2 x i8> %v) {
  %x = extractelement <2 x i8> %v, i64 1
  %r = insertelement <2 x i8> %v, i8 %x, i64 1
  ret <2 x i8> %r
}

define void @insert_constants() {
  %a = insertvalue [130 x i1] poison, i1 true, 0
  %b = insertvalue [130 x i1] %a, i1 false, 1
  call void (...) @use([130 x i1] %b)
  ret void
}

define <2 x i8> @select_lanes(<2 x i8> %v, <2 x i8> %w) {
  %r = select <2 x i1> <i1 true, i1 false>, <2 x i8> %v, <2 x i8> %w
  ret <2 x i8> %r
}

define <2 x i8> @shuffle_last(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %b = shufflevector <2 x i8> %w, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = add <2 x i8> %a, %b
  ret <2 x i8> %r
}

define <2 x i8> @reverse_part_twice(<2 x i8> %v, i32 %n) {
  %a = call <2 x i8> @llvm.experimental.vp.reverse(<2 x i8> %v, <2 x i1> splat (i1 true), i32 %n)
  %r = call <2 x i8> @llvm.experimental.vp.reverse(<2 x i8> %a, <2 x i1> splat (i1 true), i32 %n)
  ret <2 x i8> %r
}

define <2 x i8> @gather_splats(<2 x i8> %x, <2 x i8> %y, <2 x i8> %v) {
  %a = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> zeroinitializer
  %b = shufflevector <2 x i8> %y, <2 x i8> poison, <2 x i32> zeroinitializer
  %c = mul <2 x i8> %v, %b
  %r = mul <2 x i8> %a, %c
  ret <2 x i8> %r
}

define <2 x i8> @splat_once(<2 x i8> %v, <2 x i8> %w) {
  %a = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> zeroinitializer
  call void (...) @use(<2 x i8> %a)
  %b = add <2 x i8> %a, %w
  %r = shufflevector <2 x i8> %b, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

define i16 @invert_cast_mask(<2 x i1> %c) {
  %mask = sext <2 x i1> %c to <2 x i8>
  %bits = bitcast <2 x i8> %mask to i16
  %r = xor i16 %bits, -1
  ret i16 %r
}

define <2 x i8> @select_before_blend(<2 x i1> noundef %c, <2 x i8> %v, <2 x i8> %w) {
  %blend = shufflevector <2 x i8> %v, <2 x i8> %w, <2 x i32> <i32 0, i32 3>
  %r = select <2 x i1> %c, <2 x i8> %blend, <2 x i8> %v
  ret <2 x i8> %r
}

define void @follow_variable(i32 %x) !dbg !2 {
  %a = alloca i32
    #dbg_declare(ptr %a, !3, !DIExpression(), !DILocation(line: 1, scope: !2))
  store i32 %x, ptr %a
  call void (...) @use(ptr %a)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!4}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = distinct !DISubprogram(name: "follow_variable", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocalVariable(name: "a", scope: !2, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!4 = !{i32 2, !"Debug Info Version", i32 3}
