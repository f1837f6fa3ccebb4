; opt -passes=instcombine --check --solver=none
; What inlined C, C++ and Rust is full of.

target datalayout = "n8:16:32:64"

declare void @work()
declare void @take(ptr)
declare i32 @__gxx_personality_v0(...)
declare i32 @other_personality(...)
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite)

@type = external global i8
@local = thread_local global i64 0, align 8

define void @scopes_need_both_sides(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %v = load i32, ptr %p, !alias.scope !5
  store i32 %v, ptr %q, !noalias !1
  ret void
}

define void @scope_loses_its_access(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  %v = load i32, ptr %p, !alias.scope !1
  %zero = and i32 %v, 0
  store i32 %zero, ptr %q, !noalias !1
  ret void
}

define void @clauses_after_catch_all() personality ptr @__gxx_personality_v0 {
  invoke void @work() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr @type catch ptr @type catch ptr null filter [1 x ptr] [ptr @type]
  resume { ptr, i32 } %e
done:
  ret void
}

define void @null_may_mean_something_else() personality ptr @other_personality {
  invoke void @work() to label %next unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %e
next:
  invoke void @work() to label %done unwind label %filter
filter:
  %f = landingpad { ptr, i32 } cleanup filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %f
done:
  ret void
}

define i64 @phis_in_the_used_type(i64 %x, ptr %p, ptr %q, i1 %c, i1 %again) {
entry:
  %cast = bitcast i64 %x to double
  br i1 %c, label %load, label %loop
load:
  %loaded = load double, ptr %p
  br label %loop
loop:
  %v = phi double [ %cast, %entry ], [ %loaded, %load ], [ 1.0, %loop ]
  store double %v, ptr %q
  br i1 %again, label %loop, label %done
done:
  %back = bitcast double %v to i64
  ret i64 %back
}

define i64 @phi_used_in_both_types(i64 %x, ptr %p, ptr %q, i1 %c) {
entry:
  %cast = bitcast i64 %x to double
  br i1 %c, label %load, label %join
load:
  %loaded = load double, ptr %p
  br label %join
join:
  %v = phi double [ %cast, %entry ], [ %loaded, %load ]
  %sum = fadd double %v, 1.0
  store double %sum, ptr %q
  %back = bitcast double %v to i64
  ret i64 %back
}

define void @empty_allocas() {
  %full = alloca i32
  %a = alloca [0 x i8], align 1
  %b = alloca {}, align 8
  call void @take(ptr %full)
  call void @take(ptr %a)
  call void @take(ptr %b)
  ret void
}

define void @undef_is_only_in_fresh_memory(i1 %c, i8 %x) {
entry:
  %blank = call ptr @malloc(i64 64)
  br i1 %c, label %fill, label %done
fill:
  store i8 %x, ptr %blank
  %rest = getelementptr i8, ptr %blank, i64 32
  call void @llvm.memset.p0.i64(ptr %rest, i8 undef, i64 32, i1 false)
  call void @llvm.memset.p0.i64(ptr %blank, i8 undef, i64 16, i1 false)
  br label %done
done:
  call void @take(ptr %blank)
  ret void
}

define ptr @calls_say_more() {
  call void asm sideeffect "", ""()
  call void asm sideeffect unwind "", ""()
  %p = call ptr @llvm.threadlocal.address.p0(ptr @local)
  ret ptr %p
}

define i8 @shared_logic_is_inverted(i8 %x, i8 %y, ptr %p) {
  %a = icmp eq i8 %x, 1
  %b = icmp ult i8 %y, 9
  %both = and i1 %a, %b
  %not = xor i1 %both, true
  store i1 %not, ptr %p
  %v = select i1 %both, i8 %x, i8 %y
  ret i8 %v
}

define i8 @branch_follows_its_compare(i8 %x, i1 %c) {
entry:
  %a = icmp eq i8 %x, 1
  %not = xor i1 %c, true
  %either = or i1 %a, %not
  br i1 %either, label %next, label %no
next:
  br i1 %a, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 2
}

define <2 x i16> @lanes_through_a_cast(i32 %x) {
  %v = insertelement <2 x i32> <i32 poison, i32 7>, i32 %x, i64 0
  %w = bitcast <2 x i32> %v to <4 x i16>
  %r = shufflevector <4 x i16> %w, <4 x i16> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i16> %r
}

define <4 x i8> @logic_in_the_used_type(<4 x i8> %x, <4 x i8> %y) {
  %a = bitcast <4 x i8> %x to <2 x i16>
  %b = bitcast <4 x i8> %y to <2 x i16>
  %c = xor <2 x i16> %a, %b
  %d = and <2 x i16> %c, splat (i16 257)
  %r = bitcast <2 x i16> %d to <4 x i8>
  ret <4 x i8> %r
}

define i8 @opposite_shifts(i8 %x, i8 %y, i8 noundef %n, i8 %m) {
  %rest = sub i8 8, %n
  %high = shl i8 %x, %n
  %low = lshr i8 %y, %rest
  %apart = or i8 %high, %low
  %other = sub i8 7, %n
  %lower = lshr i8 %m, %other
  %overlapping = or i8 %high, %lower
  %r = mul i8 %apart, %overlapping
  ret i8 %r
}

define void @guard_is_found_after_its_user(i32 noundef %x, ptr %p) {
entry:
  %low = trunc i32 %x to i8
  %back = sext i8 %low to i32
  %fits = icmp eq i32 %back, %x
  br i1 %fits, label %yes, label %no
yes:
  store i8 %low, ptr %p
  ret void
no:
  ret void
}

!0 = distinct !{!0}
!1 = !{!2}
!2 = distinct !{!2, !0}
!3 = !{!4}
!4 = distinct !{!4, !0}
!5 = !{!2, !4}
