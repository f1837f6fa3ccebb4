; opt -passes=cleanup

define i32 @twice_unless_zero(i32 noundef %x) {
entry:
  %slot = alloca i32
  %result = alloca i32
  store i32 %x, ptr %slot
  %a = load i32, ptr %slot
  %is_zero = icmp eq i32 %a, 0
  br i1 %is_zero, label %zero, label %other
zero:
  store i32 7, ptr %result
  br label %done
other:
  %b = load i32, ptr %slot
  %twice = mul i32 %b, 2
  store i32 %twice, ptr %result
  br label %done
done:
  %v = load i32, ptr %result
  ret i32 %v
}
