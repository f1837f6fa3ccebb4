; opt -passes=instcombine
target datalayout = "e-p:64:64-n8:16:32:64"

define i16 @narrowed(i16 %a, i16 %b, i1 %c) {
  %wa = zext i16 %a to i64
  %wb = zext i16 %b to i64
  %product = mul i64 %wa, %wb
  %part = lshr i64 %wa, 3
  %pick = select i1 %c, i64 %product, i64 %part
  %result = trunc i64 %pick to i16
  ret i16 %result
}

; The dividend has bits that the narrow type lacks.
define i16 @division_stays_wide(i16 %a, i16 %b) {
  %wa = sext i16 %a to i32
  %wb = zext i16 %b to i32
  %quotient = udiv i32 %wa, %wb
  %result = trunc i32 %quotient to i16
  ret i16 %result
}

; The wide shift brings in bits that the mask must clear.
define i64 @widened(i64 %x) {
  %narrow = trunc i64 %x to i16
  %down = lshr i16 %narrow, 5
  %result = zext i16 %down to i64
  ret i64 %result
}

define i16 @address_at_pointer_width(ptr %p) {
  %address = ptrtoint ptr %p to i16
  ret i16 %address
}

define double @reinterpreted_once(<4 x i16> %lanes) {
  %whole = bitcast <4 x i16> %lanes to i64
  %number = bitcast i64 %whole to double
  ret double %number
}
