; opt -passes=simplifycfg<no-switch-range-to-icmp> -switch-range-to-icmp

declare void @g()

define void @f(i8 %x) {
  switch i8 %x, label %end [ i8 1, label %call  i8 2, label %call  i8 3, label %call ]
call:
  call void @g()
  br label %end
end:
  ret void
}
