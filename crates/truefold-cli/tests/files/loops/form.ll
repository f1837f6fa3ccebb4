; opt -passes=loop-simplify,lcssa -verify-each
define i32 @tangled(i1 %a, i1 %b, i1 %c) {
entry:
  br i1 %a, label %head, label %other
other:
  br i1 %b, label %head, label %out
head:
  %i = phi i32 [ 0, %entry ], [ 1, %other ], [ %x, %head ], [ %y, %tail ]
  %x = add i32 %i, 1
  switch i32 %x, label %head [ i32 5, label %tail
                               i32 9, label %left ]
tail:
  %y = add i32 %i, 2
  br i1 %c, label %head, label %right
left:
  br label %right
right:
  %z = mul i32 %x, 3
  br label %out
out:
  %r = phi i32 [ 0, %other ], [ %z, %right ]
  ret i32 %r
}
