; opt -passes=instcombine
; In each function a fold makes another possible, on an instruction that has had its visit. One run takes both.

declare void @use(i32)

; The stores to %dead go last, and bring the load within reach of the store to %slot.
define i32 @gap_closes(ptr noalias %slot, i32 %x) {
  %dead = alloca [8 x i32]
  %copy = alloca i32
  store i32 %x, ptr %slot
  store i32 1, ptr %copy
  %p1 = getelementptr i8, ptr %dead, i64 4
  store i32 1, ptr %p1
  %p2 = getelementptr i8, ptr %dead, i64 8
  store i32 2, ptr %p2
  %p3 = getelementptr i8, ptr %dead, i64 12
  store i32 3, ptr %p3
  %again = load i32, ptr %slot
  store i32 %x, ptr %dead
  %last = load i32, ptr %dead
  %sum = add i32 %again, %last
  ret i32 %sum
}

; The load can sink once the store after it has gone.
define void @write_goes(ptr %p, i1 %c) {
entry:
  %local = alloca i32
  %value = load i32, ptr %p
  store i32 7, ptr %local
  %seven = load i32, ptr %local
  br i1 %c, label %wanted, label %done
wanted:
  %sum = add i32 %value, %seven
  call void @use(i32 %sum)
  br label %done
done:
  ret void
}

; The step is a power of two, which shows only when the shift and the loop's test have changed their form.
define void @loop_gains(i32 %total, i32 %by) {
entry:
  br label %loop
loop:
  %step = phi i32 [ 256, %entry ], [ %smaller, %loop ]
  %rest = urem i32 %total, %step
  call void @use(i32 %rest)
  %smaller = ashr i32 %step, %by
  %more = icmp ugt i32 %smaller, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The narrowed compare says that the counter is not the greatest number.
define void @guard_changes(i16 %count) {
entry:
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %next = add i16 %i, 1
  %wide = zext i16 %next to i32
  %limit = zext i16 %count to i32
  call void @use(i32 %wide)
  %more = icmp ult i32 %wide, %limit
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An arm is negated whether it came with the input or was made by a fold.
define i32 @new_arm(i1 %c, i32 %a, i32 %b, i32 %x) {
entry:
  br i1 %c, label %join, label %other
other:
  %difference = sub i32 %a, %b
  %less = sub i32 %difference, 1024
  br label %join
join:
  %chosen = phi i32 [ 512, %entry ], [ %less, %other ]
  %result = sub i32 %x, %chosen
  ret i32 %result
}

; The only load is of a field, so the allocation itself loses no use when the load goes.
define i16 @last_read_of_a_field(i16 %x) {
  %record = alloca [4 x i16]
  %field = getelementptr i8, ptr %record, i64 6
  store i16 %x, ptr %field
  %back = load i16, ptr %field
  ret i16 %back
}

; Each change is five steps above the instruction that reads one lane, and there are two.
define <2 x i16> @far_lanes(<2 x i16> %a, <2 x i16> %b) {
  %left = xor <2 x i16> %a, <i16 11, i16 12>
  %right = add <2 x i16> %b, <i16 13, i16 14>
  %both = mul <2 x i16> %left, %right
  %less = sub <2 x i16> %both, %a
  %some = and <2 x i16> %less, %b
  %again = mul <2 x i16> %some, %a
  %first = shufflevector <2 x i16> %again, <2 x i16> poison, <2 x i32> zeroinitializer
  ret <2 x i16> %first
}
