; opt -O2
; Programs count on this call going, and leave @never undefined.
declare void @never()

define void @guarded(i32 %x) {
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  %large = icmp sgt i32 %x, 20000
  %both = and i1 %known, %large
  br i1 %both, label %fail, label %done
fail:
  call void @never()
  br label %done
done:
  ret void
}
