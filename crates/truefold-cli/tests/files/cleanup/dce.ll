; opt -passes=dce

declare i32 @quiet(i32) nounwind willreturn memory(read)
declare i32 @may_loop(i32) nounwind memory(none)

define void @only_effects_stay(i32 %x, ptr %p) {
  %sum = add i32 %x, 1
  %quotient = udiv i32 %x, %sum
  %read = call i32 @quiet(i32 %quotient)
  %kept = call i32 @may_loop(i32 %sum)
  %plain = load i32, ptr %p
  %seen = load volatile i32, ptr %p
  ret void
}

define void @not_optimized(i32 %x) noinline optnone {
  %sum = add i32 %x, 1
  ret void
}
