source_filename = "globals.c"
target triple = "arm64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, ptr addrspace(3) }
%tight = type <{ i8, [2 x %pair] }>
%hidden = type opaque
%0 = type { half, bfloat }

$group = comdat largest

@0 = private unnamed_addr constant [4 x i8] c"a_b\00", align 1
@text = internal constant [3 x i8] c"\FF\00\0A", section "strings", partition "cold"
@numbers = weak_odr hidden global [3 x i16] [i16 -1, i16 0, i16 300], comdat($group), code_model "large"
@reals = local_unnamed_addr global <2 x double> <double 1.5, double -0.0>, no_sanitize_address #0
@wide = thread_local(initialexec) global i200 -36893488147419103233, !note !0
@least = dllexport global i64 -9223372036854775808
@long = global { x86_fp80, fp128, ppc_fp128 } { x86_fp80 0xK4000C000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001 }
@short = addrspace(1) externally_initialized global %0 { half 0xH3C00, bfloat 0xR4000 }
@nested = global %tight <{ i8 undef, [2 x %pair] [%pair zeroinitializer, %pair { i32 7, ptr addrspace(3) poison }] }>
@outside = extern_weak global %hidden
@inner = global ptr getelementptr inbounds nuw inrange(-2, 4) (i8, ptr @numbers, i64 2)
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr dso_local_equivalent @pick to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
@far = global ptr addrspacecast (ptr addrspace(1) @short to ptr)
@signed = global ptr ptrauth (ptr no_cfi @pick, i32 2, i64 77, ptr @signed)
@splat = global <4 x i32> splat (i32 9)
@other = protected alias i16, ptr @numbers
@chosen = ifunc void (), ptr @pick

define ptr @pick() section "code" align 16 gc "shadow-stack" prefix i32 1 prologue i8 2 {
  ret ptr null
}

declare !note !1 cc77 range(i128 -5, 18446744073709551620) i128 @marked(ptr byval(%pair) align 8, ptr captures(address) initializes((0, 4), (8, 9)), float nofpclass(nan), target("spirv.Image", float, 1, 0)) #1

attributes #0 = { "bss-section"="own" }
attributes #1 = { memory(argmem: read, errnomem: write) uwtable(sync) vscale_range(1,4) "bare" "key"="value" }

!list = !{!0, !1, !2}
!0 = !{!"", null, ptr @text, i1 true}
!1 = distinct !{!1, !0}
!2 = !{!3}
!3 = !{!2, float 2.0}
