; opt -passes=instcombine -stats --max-rewrites=1 --disable-rule=mul_by_special_constant

define i8 @f(i8 %x) {
  %product = mul i8 %x, 4
  %first = sub i8 %product, 1
  %second = udiv i8 %first, 2
  ret i8 %second
}
