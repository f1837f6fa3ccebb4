source_filename = "bodies"

declare i32 @personality(...)

declare void @callee(i32, ...)

define <2 x float> @values(i32 %0, ptr %"a pointer", <2 x float> %a_name_of_more_than_sixteen_bytes) {
  %2 = alloca i32, align 4
  %many = alloca inalloca i8, i64 1, align 16, addrspace(5)
  %3 = add nuw nsw i32 %0, 2000000000
  %4 = icmp samesign ult i32 %3, -1
  %5 = zext nneg i32 %3 to i64
  %6 = getelementptr nusw { i8, i16 }, ptr %"a pointer", i64 %5, i32 1
  %7 = load atomic volatile i16, ptr %6 syncscope("agent") acquire, align 2, !range !0, !later !1
  store atomic i16 %7, ptr %2 release, align 4
  fence syncscope("singlethread") seq_cst
  %8 = cmpxchg weak volatile ptr %2, i32 0, i32 %0 acq_rel monotonic, align 4
  %9 = atomicrmw volatile fmax ptr %2, float 1.000000e+00 seq_cst, align 4
  %10 = extractvalue { i32, i1 } %8, 1
  %11 = insertvalue { i32, i1 } %8, i1 %4, 1
  %12 = fneg fast <2 x float> %a_name_of_more_than_sixteen_bytes
  %13 = shufflevector <2 x float> %12, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %14 = shufflevector <2 x float> %12, <2 x float> %13, <2 x i32> <i32 poison, i32 3>
  %15 = insertelement <2 x float> %14, float %9, i8 0
  %16 = select nnan nsz i1 %10, <2 x float> %15, <2 x float> zeroinitializer
  %17 = va_arg ptr %2, i8
  ret <2 x float> %16
}

define void @control(i32 %x, ptr %p, ...) personality ptr @personality {
entry:
  switch i32 %x, label %loop [
    i32 0, label %loop
    i32 1, label %0
  ]

loop:                                             ; preds = %loop, %entry, %entry
  %count = phi i32 [ 0, %entry ], [ 0, %entry ], [ %x, %loop ]
  indirectbr ptr %p, [label %loop, label %0]

0:                                                ; preds = %loop, %entry
  invoke void (i32, ...) @callee(i32 signext %x, ptr null) #1 [ "deopt"(i32 %x), "other"() ]
          to label %a_label_that_reaches_past_the_column_of_the_comments unwind label %pad

a_label_that_reaches_past_the_column_of_the_comments: ; preds = %0
  callbr void asm sideeffect inteldialect "jmp $0", "!i"()
          to label %done [label %done]

done:                                             ; preds = %a_label_that_reaches_past_the_column_of_the_comments, %a_label_that_reaches_past_the_column_of_the_comments
  musttail call void (i32, ptr, ...) @control(i32 %x, ptr %p, ...)
  ret void

pad:                                              ; preds = %0
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught

orphan:                                           ; No predecessors!
  unreachable
}

define void @funclets() personality ptr @personality {
  invoke void @funclets()
          to label %out unwind label %dispatch

dispatch:                                         ; preds = %0
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [ptr null, i32 1]
  catchret from %catch to label %out

cleanup:                                          ; preds = %dispatch
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

out:                                              ; preds = %handler, %0
  ret void
}

define ptr addrspace(1) @moved(ptr addrspace(1) %object) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @funclets, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
  %new = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0) ; (%object, %object)
  ret ptr addrspace(1) %new
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #0

declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #1 = { cold }

!0 = !{i16 0, i16 9}
!1 = !{}
