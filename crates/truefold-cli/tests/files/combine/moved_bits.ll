; opt -passes=instcombine

define i32 @swap_by_halves(i32 %x) {
  %even = and i32 %x, 16711935
  %up = shl i32 %even, 8
  %shifted = lshr i32 %x, 8
  %down = and i32 %shifted, 16711935
  %pairs = or i32 %up, %down
  %result = call i32 @llvm.fshl.i32(i32 %pairs, i32 %pairs, i32 16)
  ret i32 %result
}

; The outer bytes change places, but the inner ones are from another value.
define i32 @two_sources(i32 %x, i32 %y) {
  %top = shl i32 %x, 24
  %bottom = lshr i32 %y, 24
  %result = or i32 %top, %bottom
  ret i32 %result
}

define i32 @shift_into_arms(i1 %c, i32 %x, i32 %y) {
  %a = shl i32 %x, 6
  %b = shl i32 %y, 6
  %flipped = xor i32 %b, 640
  %pick = select i1 %c, i32 %a, i32 %flipped
  %result = lshr i32 %pick, 6
  ret i32 %result
}
