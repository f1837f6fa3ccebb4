; opt -passes=instcombine

; A store to a float cannot change an int.
define i32 @other_type(ptr %count, ptr %weight) {
  store i32 7, ptr %count, !tbaa !10
  store float 1.0, ptr %weight, !tbaa !11
  %again = load i32, ptr %count, !tbaa !10
  ret i32 %again
}

define i32 @other_field(ptr %x, ptr %y) {
  store i32 7, ptr %x, !tbaa !13
  store i32 8, ptr %y, !tbaa !14
  %again = load i32, ptr %x, !tbaa !13
  ret i32 %again
}

define i32 @any_int_may_be_the_field(ptr %x, ptr %any) {
  store i32 7, ptr %x, !tbaa !13
  store i32 8, ptr %any, !tbaa !10
  %again = load i32, ptr %x, !tbaa !13
  ret i32 %again
}

define i32 @a_char_may_be_anything(ptr %count, ptr %byte) {
  store i32 7, ptr %count, !tbaa !10
  store i8 1, ptr %byte, !tbaa !12
  %again = load i32, ptr %count, !tbaa !10
  ret i32 %again
}

define i32 @another_language_may_be_anything(ptr %count, ptr %cell) {
  store i32 7, ptr %count, !tbaa !10
  store i32 1, ptr %cell, !tbaa !15
  %again = load i32, ptr %count, !tbaa !10
  ret i32 %again
}

; The two loads are one, which is of some int.
define i32 @merged_fields(i1 %c, ptr %x, ptr %y) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load i32, ptr %x, !tbaa !13
  br label %join
right:
  %b = load i32, ptr %y, !tbaa !14
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}

define i32 @other_scope(ptr %p, ptr %q) {
  store i32 7, ptr %p
  store i32 8, ptr %q, !noalias !{!21}
  %again = load i32, ptr %p, !alias.scope !{!21}
  ret i32 %again
}

define i32 @one_scope_of_two(ptr %p, ptr %q) {
  store i32 7, ptr %p
  store i32 8, ptr %q, !noalias !{!21}
  %again = load i32, ptr %p, !alias.scope !{!21, !22}
  ret i32 %again
}

declare void @use(ptr)

; The target may hold poison, so it is still written.
define void @copy_of_nothing(ptr %out) {
  %first = alloca [12 x i8]
  %second = alloca [12 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 12, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %second, i64 12, i1 false)
  ret void
}

; Only the first store of undef goes.
define void @padding() {
  %pair = alloca [8 x i8]
  %pad = getelementptr i8, ptr %pair, i64 4
  store i32 1, ptr %pair
  store i32 undef, ptr %pad
  call void @use(ptr %pair)
  store i32 undef, ptr %pad
  call void @use(ptr %pair)
  ret void
}

!0 = !{!"a language"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"point", !2, i64 0, !2, i64 4}
!5 = !{!"another language"}
!6 = !{!"cell", !5, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!15 = !{!6, !6, i64 0}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = distinct !{!22, !20}
