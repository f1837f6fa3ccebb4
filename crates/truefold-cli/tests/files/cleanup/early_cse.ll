; opt -passes=early-cse

declare void @use(i32, i32)
declare void @test(i1)

define void @commuted_and_flags_meet(i32 %x, i32 %y) {
  %a = add nuw nsw i32 %x, %y
  %b = add nsw i32 %y, %x
  call void @use(i32 %a, i32 %b)
  ret void
}

define i32 @memory(ptr %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  store i32 2, ptr %p
  br i1 %c, label %writes, label %reads
writes:
  store i32 3, ptr %q
  %changed = load i32, ptr %p
  store i32 %changed, ptr %p
  br label %join
reads:
  %two = load i32, ptr %p
  br label %join
join:
  %either = phi i32 [ %changed, %writes ], [ %two, %reads ]
  %again = load i32, ptr %p
  %sum = mul i32 %either, %again
  ret i32 %sum
}

define void @siblings_share_only_the_condition(i32 %x, i32 %y) {
entry:
  %less = icmp slt i32 %x, %y
  br i1 %less, label %yes, label %no
yes:
  %a = mul i32 %x, %y
  %same = icmp sgt i32 %y, %x
  call void @test(i1 %same)
  call void @use(i32 %a, i32 %a)
  ret void
no:
  %b = mul i32 %x, %y
  call void @test(i1 %less)
  call void @use(i32 %b, i32 %b)
  ret void
}
