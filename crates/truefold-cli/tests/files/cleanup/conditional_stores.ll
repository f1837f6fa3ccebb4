; opt -passes=simplifycfg

declare void @look()

define void @two_triangles(ptr %p, i1 %a, i1 %b, i32 %x) {
entry:
  br i1 %a, label %first, label %middle
first:
  %next = add i32 %x, 1
  store i32 %next, ptr %p, align 8
  br label %middle
middle:
  br i1 %b, label %done, label %second
second:
  store i32 7, ptr %p, align 4
  br label %done
done:
  ret void
}

define i32 @join_with_another_way_in(ptr %p, i1 %skip, i1 %a, i1 %b) {
entry:
  br i1 %skip, label %other, label %head
other:
  call void @look()
  br label %done
head:
  br i1 %a, label %first, label %middle
first:
  store i32 1, ptr %p
  br label %middle
middle:
  br i1 %b, label %second, label %done
second:
  store i32 2, ptr %p
  br label %done
done:
  %r = phi i32 [ 3, %other ], [ 4, %middle ], [ 5, %second ]
  ret i32 %r
}

define i32 @load_between_stays(ptr %p, ptr %q, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %middle
first:
  store i32 1, ptr %p
  br label %middle
middle:
  %seen = load i32, ptr %q
  br i1 %b, label %second, label %done
second:
  store i32 2, ptr %p
  br label %done
done:
  ret i32 %seen
}

define void @volatile_stays(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %middle
first:
  store volatile i32 1, ptr %p
  br label %middle
middle:
  br i1 %b, label %second, label %done
second:
  store i32 2, ptr %p
  br label %done
done:
  ret void
}

define void @other_width_stays(ptr %p, i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %middle
first:
  store i64 1, ptr %p
  br label %middle
middle:
  br i1 %b, label %second, label %done
second:
  store i32 2, ptr %p
  br label %done
done:
  ret void
}
