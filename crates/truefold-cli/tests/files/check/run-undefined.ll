; run @f 200
define i8 @f(i8 %x) {
  %sum = add nuw i8 %x, 100
  %big = icmp ugt i8 %sum, 9
  br i1 %big, label %yes, label %no
yes:
  ret i8 1
no:
  ret i8 0
}
