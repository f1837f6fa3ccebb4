; opt -passes=sroa,verify

define <vscale x 2 x float> @known_vscale(<vscale x 2 x i32> %v) vscale_range(2, 2) {
  %a = alloca <4 x i32>
  store <vscale x 2 x i32> %v, ptr %a
  %r = load <vscale x 2 x float>, ptr %a
  ret <vscale x 2 x float> %r
}

define <4 x i32> @unknown_vscale(<vscale x 2 x i32> %v) vscale_range(1, 2) {
  %a = alloca <4 x i32>
  store <vscale x 2 x i32> %v, ptr %a
  %r = load <4 x i32>, ptr %a
  ret <4 x i32> %r
}

define i16 @indexed_by_truth(i1 %c, i16 %x, i16 %y) {
  %a = alloca [2 x i16]
  %second = getelementptr i8, ptr %a, i64 2
  store i16 %x, ptr %a
  store i16 %y, ptr %second
  %i = zext i1 %c to i64
  %at = getelementptr [2 x i16], ptr %a, i64 0, i64 %i
  %r = load i16, ptr %at
  ret i16 %r
}

define void @members_kept_alive(i8 %x, i8 %y) {
  %a = alloca { i8, i8 }
  %second = getelementptr i8, ptr %a, i64 1
  store i8 %x, ptr %a
  store i8 %y, ptr %second
  %whole = load { i8, i8 }, ptr %a
  call void (...) @llvm.fake.use({ i8, i8 } %whole)
  ret void
}

define void @address_kept_alive(i8 %x) {
  %a = alloca i8
  store i8 %x, ptr %a
  call void (...) @llvm.fake.use(ptr %a)
  ret void
}

define i32 @other_arm_less_aligned(i1 %c, i32 %x, ptr align 4 dereferenceable(4) %p) {
  %a = alloca i32, align 16
  store i32 %x, ptr %a
  %at = select i1 %c, ptr %a, ptr %p
  %r = load i32, ptr %at, align 16
  ret i32 %r
}

define i32 @other_arm_misaligned(i1 %c, i32 %x, ptr align 2 dereferenceable(4) %p) {
  %a = alloca i32, align 16
  store i32 %x, ptr %a
  %at = select i1 %c, ptr %a, ptr %p
  %r = load i32, ptr %at, align 16
  ret i32 %r
}

@shared = addrspace(3) global i32 poison

define i32 @other_arm_in_other_space(i1 %c, i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %at = select i1 %c, ptr %a, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  %r = load i32, ptr %at
  ret i32 %r
}

define i16 @poison_spares_its_neighbour(float %x, i8 %maybe_poison, i8 noundef %y) {
  %a = alloca float
  %second = getelementptr i8, ptr %a, i64 1
  store float %x, ptr %a
  store i8 %maybe_poison, ptr %a
  store i8 %y, ptr %second
  %whole = load float, ptr %a
  %r = load i16, ptr %second, align 1
  ret i16 %r
}

define <4 x i8> @poison_stays_in_its_lane(<4 x i8> %v, ptr %out) {
  %a = alloca <4 x i8>
  store <4 x i8> %v, ptr %a
  %half = load <1 x i32>, ptr %a
  store <1 x i32> %half, ptr %out
  %r = load <4 x i8>, ptr %a
  ret <4 x i8> %r
}

define void @poison_stays_in_its_byte(ptr %from, ptr %to) {
  %a = alloca i32
  call void @llvm.memcpy(ptr %a, ptr %from, i64 3, i1 false)
  %whole = load i32, ptr %a
  call void @llvm.memcpy(ptr %to, ptr %a, i64 2, i1 false)
  ret void
}

; A freeze would hide from the sanitizer what was never written.
define float @sanitized_pieces_stay_in_memory(float %x, i8 %y) sanitize_memory {
  %a = alloca float
  store float %x, ptr %a
  store i8 %y, ptr %a
  %r = load float, ptr %a
  ret float %r
}
