@text = constant [4 x i8] c"ab\0A\00"
@large = global [20 x i8] zeroinitializer

declare i8 @make()
declare void @act(ptr)
declare i64 @strlen(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare double @erf(double)

; Poison and undefined behaviour

define i8 @src.proved.double(i8 noundef %x) {
  %r = mul nuw i8 %x, 2
  ret i8 %r
}
define i8 @tgt.proved.double(i8 noundef %x) {
  %r = shl nuw i8 %x, 1
  ret i8 %r
}

define i32 @src.wrong.new_flag(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}
define i32 @tgt.wrong.new_flag(i32 %x) {
  %r = add nsw i32 %x, 1
  ret i32 %r
}

define i1 @src.wrong.select_to_and(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
define i1 @tgt.wrong.select_to_and(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

define i32 @src.wrong.hoisted_division(i32 %x, i1 %c) {
  br i1 %c, label %t, label %e
t:
  %q = udiv i32 9, %x
  ret i32 %q
e:
  ret i32 0
}
define i32 @tgt.wrong.hoisted_division(i32 %x, i1 %c) {
  %q = udiv i32 9, %x
  %r = select i1 %c, i32 %q, i32 0
  ret i32 %r
}

define <2 x i8> @src.wrong.poison_lane(<2 x i8> %x) {
  %r = call <2 x i8> @llvm.fshr.v2i8(<2 x i8> %x, <2 x i8> zeroinitializer, <2 x i8> <i8 1, i8 0>)
  ret <2 x i8> %r
}
define <2 x i8> @tgt.wrong.poison_lane(<2 x i8> %x) {
  %r = shl <2 x i8> %x, <i8 7, i8 8>
  ret <2 x i8> %r
}

define i1 @src.right.range_of_invoke() personality ptr null {
  %v = invoke i8 @make() to label %ok unwind label %pad, !range !{i8 0, i8 5}
ok:
  %r = icmp ult i8 %v, 5
  ret i1 %r
pad:
  %e = landingpad i8 cleanup
  ret i1 false
}
define i1 @tgt.right.range_of_invoke() personality ptr null {
  %v = invoke i8 @make() to label %ok unwind label %pad
ok:
  ret i1 true
pad:
  %e = landingpad i8 cleanup
  ret i1 false
}

define i1 @src.wrong.landing_pad() personality ptr null {
  %v = invoke i8 @make() to label %ok unwind label %pad
ok:
  ret i1 true
pad:
  %e = landingpad i8 cleanup
  ret i1 false
}
define i1 @tgt.wrong.landing_pad() personality ptr null {
  %v = call i8 @make()
  ret i1 true
}

; Choices

define i32 @src.wrong.undef_used_twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}
define i32 @tgt.wrong.undef_used_twice(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @src.right.undef_used_once(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}
define i32 @tgt.right.undef_used_once(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @src.right.frozen_undef() {
  %r = freeze i32 undef
  ret i32 %r
}
define i32 @tgt.right.frozen_undef() {
  ret i32 77
}

define i8 @src.wrong.thawed_undef() {
  %r = freeze i8 undef
  ret i8 %r
}
define i8 @tgt.wrong.thawed_undef() {
  ret i8 undef
}

define half @src.right.times_one(half %x) {
  %r = fmul half %x, 1.0
  ret half %r
}
define half @tgt.right.times_one(half %x) {
  ret half %x
}

define float @src.wrong.sign_of_nan(float noundef %x) {
  %r = fneg float %x
  ret float %r
}
define float @tgt.wrong.sign_of_nan(float noundef %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

define float @src.unknown.reassociation(float %x) {
  %a = fadd reassoc float %x, 1.0e10
  %r = fadd reassoc float %a, -1.0e10
  ret float %r
}
define float @tgt.unknown.reassociation(float %x) {
  ret float %x
}

define float @src.unknown.fpmath(float %x) {
  %r = fdiv float %x, 3.0, !fpmath !{float 2.5}
  ret float %r
}
define float @tgt.unknown.fpmath(float %x) {
  %r = fmul float %x, 0x3FD5555560000000
  ret float %r
}

define i1 @src.right.flushed_compare(float %x) "denormal-fp-math"="preserve-sign" {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 240)
  ret i1 %r
}
define i1 @tgt.right.flushed_compare(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}

define i1 @src.wrong.unflushed_compare(float %x) {
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 240)
  ret i1 %r
}
define i1 @tgt.wrong.unflushed_compare(float %x) {
  %r = fcmp oeq float %x, 0.0
  ret i1 %r
}

define float @src.unknown.copied_liberty(float noundef %x, ptr %p) {
  %n = fneg nsz float %x
  store float %n, ptr %p
  ret float %n
}
define float @tgt.unknown.copied_liberty(float noundef %x, ptr %p) {
  %n = fneg nsz float %x
  store float %n, ptr %p
  %r = fneg nsz float %x
  ret float %r
}

; Memory

define ptr @src.right.large_global() {
  ret ptr @large
}
define ptr @tgt.right.large_global() {
  %r = call ptr @llvm.ptrmask.p0.i64(ptr @large, i64 -16)
  ret ptr %r
}

define i16 @src.right.forwarded(ptr %p, i32 noundef %x) {
  store i32 %x, ptr %p
  %r = load i16, ptr %p
  ret i16 %r
}
define i16 @tgt.right.forwarded(ptr %p, i32 noundef %x) {
  store i32 %x, ptr %p
  %r = trunc i32 %x to i16
  ret i16 %r
}

define i32 @src.wrong.may_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt.wrong.may_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

define i32 @src.right.no_alias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt.right.no_alias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

define void @src.wrong.lost_store(ptr %p) {
  store i8 1, ptr %p
  call void @act(ptr null)
  store i8 2, ptr %p
  ret void
}
define void @tgt.wrong.lost_store(ptr %p) {
  call void @act(ptr null)
  store i8 2, ptr %p
  ret void
}

define i8 @src.right.hidden_local() {
  %m = alloca i8
  store i8 1, ptr %m
  call void @act(ptr null)
  %r = load i8, ptr %m
  ret i8 %r
}
define i8 @tgt.right.hidden_local() {
  call void @act(ptr null)
  ret i8 1
}

define i8 @src.wrong.escaped_local() {
  %m = alloca i8
  call void @act(ptr %m)
  store i8 1, ptr %m
  call void @act(ptr null)
  %r = load i8, ptr %m
  ret i8 %r
}
define i8 @tgt.wrong.escaped_local() {
  %m = alloca i8
  call void @act(ptr %m)
  store i8 1, ptr %m
  call void @act(ptr null)
  ret i8 1
}

define i8 @src.wrong.speculated_load(ptr noundef %p) {
  ret i8 0
}
define i8 @tgt.wrong.speculated_load(ptr noundef %p) {
  %v = load i8, ptr %p
  ret i8 0
}

define ptr @src.wrong.new_inbounds(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 40
  ret ptr %r
}
define ptr @tgt.wrong.new_inbounds(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 40
  ret ptr %r
}

define void @src.right.fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 2, i1 false)
  ret void
}
define void @tgt.right.fill(ptr %p) {
  store i16 257, ptr %p, align 1
  ret void
}

define void @src.wrong.short_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 3, i1 false)
  ret void
}
define void @tgt.wrong.short_fill(ptr %p) {
  store i16 257, ptr %p, align 1
  ret void
}

define i32 @src.right.typed_aliasing(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}
define i32 @tgt.right.typed_aliasing(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  ret i32 1
}

define void @src.right.swapped_arms(i1 noundef %c) {
  %a = alloca i8
  %b = alloca i8
  %n = xor i1 %c, true
  br i1 %n, label %no, label %yes
yes:
  call void @act(ptr %a)
  ret void
no:
  call void @act(ptr %b)
  ret void
}
define void @tgt.right.swapped_arms(i1 noundef %c) {
  %a = alloca i8
  %b = alloca i8
  br i1 %c, label %yes, label %no
yes:
  call void @act(ptr %a)
  ret void
no:
  call void @act(ptr %b)
  ret void
}

define void @src.right.move_from_constant(ptr noundef %p, i64 noundef %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr @text, i64 %n, i1 false)
  ret void
}
define void @tgt.right.move_from_constant(ptr noundef %p, i64 noundef %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @text, i64 %n, i1 false)
  ret void
}

; Events

define void @src.wrong.lost_volatile(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load volatile i8, ptr %p
  ret void
}
define void @tgt.wrong.lost_volatile(ptr %p) {
  %a = load volatile i8, ptr %p
  ret void
}

define void @src.wrong.weaker_order(ptr %p) {
  store atomic i8 1, ptr %p release, align 1
  ret void
}
define void @tgt.wrong.weaker_order(ptr %p) {
  store atomic i8 1, ptr %p monotonic, align 1
  ret void
}

define i8 @src.wrong.lowered_atomic(ptr %p) {
  %r = atomicrmw add ptr %p, i8 3 seq_cst
  ret i8 %r
}
define i8 @tgt.wrong.lowered_atomic(ptr %p) {
  %r = load i8, ptr %p
  %n = add i8 %r, 3
  store i8 %n, ptr %p
  ret i8 %r
}

define i8 @src.alone.lowered_atomic(ptr noundef %p) {
  %r = atomicrmw add ptr %p, i8 3 seq_cst
  ret i8 %r
}
define i8 @tgt.alone.lowered_atomic(ptr noundef %p) {
  %r = load i8, ptr %p
  %n = add i8 %r, 3
  store i8 %n, ptr %p
  ret i8 %r
}

define void @src.wrong.undefined_before_exit() {
  call void @act(ptr null)
  unreachable
}
define void @tgt.wrong.undefined_before_exit() {
  unreachable
}

; Library functions, loops and the rest

define i64 @src.proved.strlen() {
  %r = call i64 @strlen(ptr @text)
  ret i64 %r
}
define i64 @tgt.proved.strlen() {
  ret i64 3
}

define i64 @src.wrong.strlen() {
  %r = call i64 @strlen(ptr @text)
  ret i64 %r
}
define i64 @tgt.wrong.strlen() {
  ret i64 4
}

define void @src.unknown.printf() {
  %r = call i32 (ptr, ...) @printf(ptr @text)
  ret void
}
define void @tgt.unknown.printf() {
  %r = call i32 @puts(ptr @text)
  ret void
}

define double @src.unknown.odd_function(double %x) {
  %n = fneg double %x
  %e = call double @erf(double %n)
  %r = fneg double %e
  ret double %r
}
define double @tgt.unknown.odd_function(double %x) {
  %r = call double @erf(double %x)
  ret double %r
}

define i8 @src.tested.counted_loop(i8 noundef %n) {
  br label %l
l:
  %i = phi i8 [ 0, %0 ], [ %j, %l ]
  %j = add i8 %i, 1
  %c = icmp eq i8 %i, %n
  br i1 %c, label %e, label %l
e:
  ret i8 %i
}
define i8 @tgt.tested.counted_loop(i8 noundef %n) {
  ret i8 %n
}

define i8 @src.wrong.late_round(i8 noundef %n) {
  br label %l
l:
  %i = phi i8 [ 0, %0 ], [ %j, %l ]
  %j = add i8 %i, 1
  %c = icmp eq i8 %i, %n
  br i1 %c, label %e, label %l
e:
  ret i8 %i
}
define i8 @tgt.wrong.late_round(i8 noundef %n) {
  %r = and i8 %n, 15
  ret i8 %r
}

define i8 @src.unknown.load_after_an_ordered_load(ptr %p) {
  %a = load atomic i8, ptr %p acquire, align 1
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt.unknown.load_after_an_ordered_load(ptr %p) {
  %a = load atomic i8, ptr %p acquire, align 1
  ret i8 %a
}

define i8 @src.wrong.second_volatile_load_is_the_first(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load volatile i8, ptr %p
  ret i8 %b
}
define i8 @tgt.wrong.second_volatile_load_is_the_first(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load volatile i8, ptr %p
  ret i8 %a
}

define void @src.right.store_through_readonly(ptr readonly %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt.right.store_through_readonly(ptr readonly %p) {
  ret void
}

declare ptr @grab(i64) allocsize(0)
define ptr @src.right.allocated_size() {
  %p = call ptr @grab(i64 6)
  ret ptr %p
}
define ptr @tgt.right.allocated_size() {
  %p = call dereferenceable_or_null(6) ptr @grab(i64 6)
  ret ptr %p
}

declare i8 @echo(i8 returned)
define i8 @src.right.returned_argument(i8 %x) {
  %r = call i8 @echo(i8 %x)
  ret i8 %r
}
define i8 @tgt.right.returned_argument(i8 %x) {
  %r = call i8 @echo(i8 %x)
  ret i8 %x
}

define void @src.right.jump_to_a_block_with_no_address(ptr %p) {
  indirectbr ptr %p, [label %b]
b:
  ret void
}
define void @tgt.right.jump_to_a_block_with_no_address(ptr %p) {
  unreachable
}

declare i8 @harmless(ptr) nounwind speculatable
define void @src.right.speculatable_call(ptr %p) {
  ret void
}
define void @tgt.right.speculatable_call(ptr %p) {
  %r = call i8 @harmless(ptr %p)
  ret void
}

declare void @reset() memory(write)
define void @src.unknown.repeated_call_that_only_writes() {
  call void @reset()
  call void @reset()
  ret void
}
define void @tgt.unknown.repeated_call_that_only_writes() {
  call void @reset()
  ret void
}

define void @src.wrong.lost_call_that_only_writes() {
  call void @reset()
  ret void
}
define void @tgt.wrong.lost_call_that_only_writes() {
  ret void
}

define i8 @src.unknown.invariant_memory(ptr %p) {
  %a = load i8, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  call void @reset()
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt.unknown.invariant_memory(ptr %p) {
  %a = load i8, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  call void @reset()
  ret i8 %a
}

define float @src.unknown.result_of_a_call_that_stays(float %x) strictfp {
  %r = call nnan float @llvm.experimental.constrained.fadd.f32(float %x, float -0.0, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  ret float %r
}
define float @tgt.unknown.result_of_a_call_that_stays(float %x) strictfp {
  %r = call nnan float @llvm.experimental.constrained.fadd.f32(float %x, float -0.0, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  ret float %x
}

define void @src.tested.packed_lane_spoils_only_its_byte(ptr %p) {
  store <2 x i8> <i8 0, i8 poison>, ptr %p
  ret void
}
define void @tgt.tested.packed_lane_spoils_only_its_byte(ptr %p) {
  store <4 x i4> <i4 0, i4 0, i4 0, i4 poison>, ptr %p
  ret void
}

define void @src.wrong.packed_lane_spoils_a_byte(ptr %p) {
  store <4 x i4> zeroinitializer, ptr %p
  ret void
}
define void @tgt.wrong.packed_lane_spoils_a_byte(ptr %p) {
  store <4 x i4> <i4 0, i4 0, i4 0, i4 poison>, ptr %p
  ret void
}

define i8 @src.unsupported.va_arg(ptr %p) {
  %r = va_arg ptr %p, i8
  ret i8 %r
}
define i8 @tgt.unsupported.va_arg(ptr %p) {
  ret i8 0
}

!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
