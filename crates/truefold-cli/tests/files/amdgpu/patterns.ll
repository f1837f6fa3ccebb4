; opt -mtriple=amdgcn-- -mcpu=gfx1100 -amdgpu-codegenprepare -amdgpu-codegenprepare-widen-constant-loads

define i32 @division_of_a_select(i1 %c) {
  %divisor = select i1 %c, i32 7, i32 9
  %q = udiv i32 630, %divisor
  ret i32 %q
}

define i32 @easy_divisors(i32 %x, i32 %n) {
  %power = shl i32 4, %n
  %q = udiv i32 %x, %power
  %r = srem i32 %q, 7
  ret i32 %r
}

define i64 @narrow_sum(i30 %a, i30 %b) {
  %x = zext i30 %a to i64
  %y = zext i30 %b to i64
  %sum = add i64 %x, %y
  ret i64 %sum
}

define float @fraction(float nofpclass(nan inf) %x) {
  %floor = call float @llvm.floor(float %x)
  %rest = fsub float %x, %floor
  %r = call float @llvm.minimumnum(float %rest, float 0x3FEFFFFFE0000000)
  ret float %r
}

define float @fraction_of_what_may_be_nan(float %x) {
  %floor = call float @llvm.floor(float %x)
  %rest = fsub float %x, %floor
  %r = call float @llvm.minnum(float %rest, float 0x3FEFFFFFE0000000)
  ret float %r
}

; The root of 0 is finite and its reciprocal is not, so the root's ninf must not spread.
define float @reciprocal_root(float %x) "denormal-fp-math-f32"="preserve-sign" {
  %root = call ninf contract float @llvm.sqrt(float %x)
  %r = fdiv contract float 1.0, %root, !fpmath !{float 1.0}
  ret float %r
}

define <3 x i16> @large_phi(i1 %c, <3 x i16> %v) {
entry:
  br i1 %c, label %arm, label %join
arm:
  br label %join
join:
  %r = phi <3 x i16> [ %v, %entry ], [ <i16 1, i16 2, i16 3>, %arm ]
  ret <3 x i16> %r
}

; The second range wraps past zero, so it says nothing about the word.
define i8 @small_loads(ptr addrspace(4) inreg %p) {
  %a = load i8, ptr addrspace(4) %p, align 4, !range !{i8 5, i8 9}, !noundef !{}
  %b = load i8, ptr addrspace(4) %p, align 4, !range !{i8 -2, i8 9}
  %r = xor i8 %a, %b
  ret i8 %r
}

define void @casts(ptr addrspace(5) %unknown) {
  %slot = alloca i32, addrspace(5)
  %known = addrspacecast ptr addrspace(5) %slot to ptr
  %tested = addrspacecast ptr addrspace(5) %unknown to ptr
  store ptr %known, ptr %tested
  ret void
}

define i32 @lane_number() !reqd_work_group_size !{i32 64, i32 2, i32 1} {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  ret i32 %low
}
