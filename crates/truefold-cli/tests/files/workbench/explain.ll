; explain

define i32 @"<b>&"(i8 %0) {
  %2 = zext i8 %0 to i32
  %3 = mul i32 %2, 8
  %4 = sdiv i32 %3, 4
  ret i32 %4
}
