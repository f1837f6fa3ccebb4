source_filename = "a \22quoted\22 name.c"
target datalayout = "e-A5"

module asm "first"
module asm "\09second"

%0 = type { ptr addrspace(3), <4 x half> }
%pair = type { %inner, %0 }
%inner = type <{ i8, [2 x %"odd name"] }>
%"odd name" = type {}
%hidden = type opaque
%in.metadata = type { i1 }

$f = comdat any

$group = comdat largest

@0 = private unnamed_addr constant [6 x i8] c"a\22\\\0A\FF\00", align 1
@"1st$" = weak_odr protected thread_local(initialexec) addrspace(1) externally_initialized global %pair zeroinitializer, section "s", partition "p", code_model "large", no_sanitize_address, comdat($group), align 8, !type !0, !custom !1 #0
@opaque = external dllimport global %hidden
@local = dso_local local_unnamed_addr global { i128, i1, <{ i8 }> } { i128 -170141183460469231731687303715884105728, i1 true, <{ i8 }> <{ i8 -1 }> }
@doubles = global [10 x double] [double 0.000000e+00, double -0.000000e+00, double 1.000000e-01, double 0x3FE6666666666666, double 9.000000e-01, double 0x3FF3C0C9539B8887, double 1.000000e+300, double 4.940660e-324, double 0x7FF0000000000000, double 0x7FF4000000000001]
@floats = global { float, float, float, half, bfloat, x86_fp80, fp128, ppc_fp128 } { float 5.000000e-01, float 0x3FB99999A0000000, float 0x7FF4000000000000, half 0xH3C00, bfloat 0xR3F80, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000000 }
@vectors = global [4 x <2 x i8>] [<2 x i8> zeroinitializer, <2 x i8> splat (i8 7), <2 x i8> <i8 undef, i8 poison>, <2 x i8> <i8 1, i8 2>]
@pointers = global [6 x ptr] [ptr getelementptr inbounds nuw inrange(-1, 2) (i8, ptr @0, i64 1), ptr addrspacecast (ptr addrspace(1) @"1st$" to ptr), ptr dso_local_equivalent @f, ptr no_cfi @f, ptr ptrauth (ptr @f, i32 1, i64 2), ptr blockaddress(@f, %1)]
@distance = global i64 sub nsw (i64 ptrtoint (ptr @local to i64), i64 ptrtoint (ptr @0 to i64))

@second = internal alias i8, getelementptr (i8, ptr @0, i64 1)

@chosen = ifunc void (), ptr @f

; Function Attrs: nounwind memory(read, argmem: readwrite) alignstack(16) uwtable(sync) vscale_range(1,4)
define hidden fastcc noundef ptr @f() unnamed_addr #1 section "text" comdat align 4 gc "shadow-stack" prefix i8 1 prologue i8 2 {
  br label %1

1:                                                ; preds = %0
  ret ptr null
}

declare !custom !1 extern_weak cc300 range(i8 -1, 5) i8 @1(ptr byval(%inner) align 2, ptr captures(address, ret: address, provenance) initializes((0, 4), (8, 9)), float nofpclass(nan ninf), ...)

; Function Attrs: allockind("alloc,zeroed") allocsize(0,1)
declare ptr @allocate(i64, i64) #2

; Unknown intrinsic
declare void @llvm.unheard.of(target("a.b", i8, 3), <vscale x 2 x i1>)

attributes #0 = { "bss-section"="b" }
attributes #1 = { nounwind memory(read, argmem: readwrite) alignstack=16 uwtable(sync) vscale_range(1,4) "key"="a\0Ab" }
attributes #2 = { allockind("alloc,zeroed") allocsize(0,1) }

!named\20list = !{!2, !1}

!0 = !{i64 0, !"name"}
!1 = !{}
!2 = distinct !{!2, null, %in.metadata undef, ptr @f}
