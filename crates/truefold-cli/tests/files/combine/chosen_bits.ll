; opt -passes=instcombine

define i16 @place_of_bounded_bit(i16 %n) {
  %bit = shl i16 1, %n
  %bounded = call i16 @llvm.umin.i16(i16 %bit, i16 256)
  %r = call i16 @llvm.cttz.i16(i16 %bounded, i1 false)
  ret i16 %r
}

define i16 @bound_of_two_bits_stays(i16 %n) {
  %bit = shl i16 1, %n
  %bounded = call i16 @llvm.umin.i16(i16 %bit, i16 257)
  %r = call i16 @llvm.cttz.i16(i16 %bounded, i1 false)
  ret i16 %r
}

define <2 x i1> @mixed_zeros(<2 x float> %v) {
  %r = fcmp ogt <2 x float> %v, <float -0.0, float 0.0>
  ret <2 x i1> %r
}

define <4 x i16> @pieces_rejoin(<8 x i16> %v) {
  %low = shufflevector <8 x i16> %v, <8 x i16> poison, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <8 x i16> %v, <8 x i16> poison, <2 x i32> <i32 2, i32 3>
  %r = shufflevector <2 x i16> %low, <2 x i16> %high, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i16> %r
}
