; opt -passes=function-attrs,jump-threading
; The linker may give an absolute symbol the value zero.

@absolute = external global i8, !absolute_symbol !0
@ordinary = external global i8

define ptr @may_be_null() {
  ret ptr @absolute
}

define ptr @is_not_null() {
  ret ptr @ordinary
}

define i32 @keeps_its_test(i1 %c, ptr %p) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %either = phi ptr [ @absolute, %side ], [ %p, %entry ]
  %is_null = icmp eq ptr %either, null
  br i1 %is_null, label %yes, label %no
yes:
  ret i32 0
no:
  ret i32 1
}

!0 = !{i64 0, i64 256}
