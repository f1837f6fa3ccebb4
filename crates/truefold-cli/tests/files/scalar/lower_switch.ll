; opt -passes=lower-switch,instnamer
define i8 @f(i8 %0) {
  switch i8 %0, label %3 [ i8 -128, label %2
                           i8 4, label %3
                           i8 5, label %2
                           i8 6, label %2 ]
2:
  br label %3
3:
  %4 = phi i8 [ 0, %1 ], [ 0, %1 ], [ 1, %2 ]
  ret i8 %4
}
