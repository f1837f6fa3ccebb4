; opt -passes=instcombine

declare { ptr, i32 } @first()
declare { ptr, i32 } @second()

define i32 @last_insertion({ i32, i32 } %s, i32 %x, i32 %y) {
  %a = insertvalue { i32, i32 } %s, i32 %x, 0
  %b = insertvalue { i32, i32 } %a, i32 %y, 1
  %v = extractvalue { i32, i32 } %b, 0
  ret i32 %v
}

define { i32, i32 } @overwritten({ i32, i32 } %s, i32 %x, i32 %y) {
  %a = insertvalue { i32, i32 } %s, i32 %x, 0
  %b = insertvalue { i32, i32 } %a, i32 %y, 0
  ret { i32, i32 } %b
}

; The other member of %s may be poison, which `undef` is not.
define { i32, i32 } @half_undefined_stays({ i32, i32 } %s) {
  %x = extractvalue { i32, i32 } %s, 0
  %a = insertvalue { i32, i32 } undef, i32 %x, 0
  ret { i32, i32 } %a
}

define i32 @one_member_is_loaded(ptr %p) {
  %s = load { i8, i32 }, ptr %p
  %v = extractvalue { i8, i32 } %s, 1
  ret i32 %v
}

define { ptr, i32 } @reassembled(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %a = call { ptr, i32 } @first()
  %a0 = extractvalue { ptr, i32 } %a, 0
  %a1 = extractvalue { ptr, i32 } %a, 1
  br label %join
no:
  %b = call { ptr, i32 } @second()
  %b0 = extractvalue { ptr, i32 } %b, 0
  %b1 = extractvalue { ptr, i32 } %b, 1
  br label %join
join:
  %m0 = phi ptr [ %a0, %yes ], [ %b0, %no ]
  %m1 = phi i32 [ %a1, %yes ], [ %b1, %no ]
  %half = insertvalue { ptr, i32 } undef, ptr %m0, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %m1, 1
  ret { ptr, i32 } %whole
}
