; opt -passes=instcombine

define <2 x i32> @load_no_lane(ptr %p, <2 x i32> %otherwise) {
  %r = call <2 x i32> @llvm.masked.load(ptr align 4 %p, <2 x i1> zeroinitializer, <2 x i32> %otherwise)
  ret <2 x i32> %r
}

define void @copy_all_lanes(ptr %from, ptr %to) {
  %lanes = call <2 x i32> @llvm.masked.load(ptr align 4 %from, <2 x i1> splat (i1 true), <2 x i32> zeroinitializer)
  call void @llvm.masked.store(<2 x i32> %lanes, ptr align 8 %to, <2 x i1> splat (i1 true))
  ret void
}

define <2 x i32> @load_what_is_there(ptr align 4 dereferenceable(8) %p, <2 x i1> noundef %mask) {
  %r = call <2 x i32> @llvm.masked.load(ptr align 4 %p, <2 x i1> %mask, <2 x i32> splat (i32 7))
  ret <2 x i32> %r
}

define <2 x i32> @second_lane_may_be_missing(ptr align 4 dereferenceable(4) %p, <2 x i1> noundef %mask) {
  %r = call <2 x i32> @llvm.masked.load(ptr align 4 %p, <2 x i1> %mask, <2 x i32> splat (i32 7))
  ret <2 x i32> %r
}

define void @store_one_lane(ptr %p, <2 x i32> %lanes, i32 %unused) {
  %both = insertelement <2 x i32> %lanes, i32 %unused, i64 1
  call void @llvm.masked.store(<2 x i32> %both, ptr align 4 %p, <2 x i1> <i1 true, i1 false>)
  ret void
}

; Every lane reads one place, and the last lane is written last.
define <2 x i32> @one_address(ptr %p, <2 x i32> %lanes) {
  %first = insertelement <2 x ptr> poison, ptr %p, i64 0
  %all = shufflevector <2 x ptr> %first, <2 x ptr> poison, <2 x i32> zeroinitializer
  %r = call <2 x i32> @llvm.masked.gather(<2 x ptr> align 4 %all, <2 x i1> splat (i1 true), <2 x i32> poison)
  call void @llvm.masked.scatter(<2 x i32> %lanes, <2 x ptr> align 4 %all, <2 x i1> splat (i1 true))
  ret <2 x i32> %r
}

define i16 @blend_of_bytes(<2 x i1> %picks, i16 %yes, i16 %no) {
  %bytes = sext <2 x i1> %picks to <2 x i8>
  %mask = bitcast <2 x i8> %bytes to i16
  %rest = xor i16 %mask, -1
  %a = and i16 %yes, %mask
  %b = and i16 %no, %rest
  %r = or i16 %a, %b
  ret i16 %r
}

define <2 x i8> @built_in_order(i8 %x, i8 %y) {
  %one = insertelement <3 x i8> <i8 poison, i8 poison, i8 5>, i8 %x, i64 0
  %two = insertelement <3 x i8> %one, i8 %y, i64 1
  %sums = add <3 x i8> %two, <i8 1, i8 2, i8 3>
  %r = shufflevector <3 x i8> %sums, <3 x i8> poison, <2 x i32> <i32 2, i32 0>
  ret <2 x i8> %r
}

define <2 x i8> @shift_as_product(<2 x i8> %x) {
  %shifted = shl nsw <2 x i8> %x, splat (i8 7)
  %scaled = mul nsw <2 x i8> %x, splat (i8 3)
  %r = shufflevector <2 x i8> %shifted, <2 x i8> %scaled, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %r
}
