; explain --rules why_not.rules --proof-cache=none --why-not sample

define i8 @no_such_operator(i8 %x) {
  ret i8 %x
}

define i8 @other_shape(i8 %x, i8 %y) {
  %r = urem i8 %x, %y
  ret i8 %r
}

define i8 @other_value(i8 %x, i8 %y, i8 %z) {
  %p = mul nuw i8 %x, %y
  %r = urem i8 %p, %z
  ret i8 %r
}

define i8 @missing_flag(i8 %x, i8 %y) {
  %p = mul i8 %x, %y
  %r = urem i8 %p, %x
  ret i8 %r
}

define i8 @second_use(i8 %x, ptr %out) {
  %p = mul nsw i8 %x, 7
  store i8 %p, ptr %out
  %r = and i8 %p, 3
  ret i8 %r
}

define i8 @other_constant(i8 %x) {
  %p = mul nsw i8 %x, 7
  %r = and i8 %p, 3
  ret i8 %r
}

define i8 @failed_condition(i8 %x, i8 %y) {
  %p = shl nuw i8 %x, 2
  %r = udiv i8 %p, %y
  ret i8 %r
}

define i8 @not_canonical(i8 %x) {
  %d = sub i8 %x, 5
  %r = xor i8 %d, %x
  ret i8 %r
}
