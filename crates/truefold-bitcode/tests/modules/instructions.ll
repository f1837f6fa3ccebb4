source_filename = "instructions.c"
target triple = "x86_64-apple-macosx14.0.0"

declare i32 @print(ptr, ...)
declare void @work()
declare i32 @personality(...)

@resume_at = global ptr blockaddress(@control, %late)

define <2 x float> @values(i32 %a, float %"x y", <2 x float> %v, { i8, [2 x i32] } %s) {
  %sum = add nuw nsw i32 %a, -70000
  %1 = udiv exact i32 %sum, %a
  %2 = or disjoint i32 %1, 1
  %3 = trunc nuw i32 %2 to i8
  %4 = zext nneg i8 %3 to i64
  %5 = icmp samesign ult i64 %4, 12
  %6 = fneg nnan float %"x y"
  %7 = frem fast float %6, 3.0
  %8 = fcmp ninf uno float %7, %6
  %9 = select nsz i1 %8, float %6, float %7, !own !0, !unpredictable !1
  %10 = extractelement <2 x float> %v, i64 %4
  %11 = insertelement <2 x float> %v, float %9, i1 %5
  %12 = shufflevector <2 x float> %11, <2 x float> %v, <3 x i32> <i32 3, i32 poison, i32 0>
  %13 = insertvalue { i8, [2 x i32] } %s, i32 %a, 1, 0
  %14 = extractvalue { i8, [2 x i32] } %13, 1
  %15 = freeze <2 x float> %11
  ret <2 x float> %15
}

define void @memory(ptr %p, <vscale x 2 x i64> %lanes, i16 %n) {
  %slot = alloca i64, i16 %n, align 4294967296, addrspace(5)
  %each = getelementptr nusw [4 x i8], ptr %p, <vscale x 2 x i64> %lanes, i32 1
  %old = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store i32 %old, ptr addrspace(5) %slot, align 2
  store atomic i32 1, ptr %p syncscope("singlethread") release, align 4
  %swap = cmpxchg weak ptr %p, i32 %old, i32 2 acq_rel monotonic, align 8
  %most = atomicrmw fmaximum ptr %p, float 1.0 seq_cst, align 4
  fence acquire
  %next = va_arg ptr %p, double
  ret void
}

define i32 @control(i32 %n, ptr %to) {
entry:
  switch i32 %n, label %late [ i32 1, label %head
                               i32 -2, label %head ]
early:
  %twice = shl i32 %step, 1
  indirectbr ptr %to, [label %late, label %head]
head:
  %i = phi i32 [ 0, %entry ], [ 0, %entry ], [ %twice, %early ]
  %step = tail call i32 (ptr, ...) @print(ptr nonnull %to, i32 %i, double 2.0) [ "empty"(), "deopt"(i32 %i, ptr null) ]
  callbr void asm sideeffect inteldialect "jmp $0", "!i"() to label %early [label %late]
late:
  notail call fastcc void @work() [ "empty"() ]
  %result = musttail call i32 @control(i32 0, ptr blockaddress(@control, %head))
  ret i32 %result
}

define void @landing() personality ptr @personality {
  invoke void @work() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr blockaddress(@control, %late) filter [1 x ptr] [ptr @resume_at]
  resume { ptr, i32 } %caught
done:
  unreachable
}

define void @funclets() personality ptr @personality {
  invoke void @work() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %tidy
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call void @work() [ "funclet"(token %catch) ]
  catchret from %catch to label %done
tidy:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

define float @strict(float %x) strictfp {
  %y = call reassoc float @llvm.experimental.constrained.sqrt.f32(float %x, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  ret float %y
}

!0 = !{i32 5}
!1 = !{}
