; explain --passes=instcombine,simplifycfg

%0 = type { i8, i32 }
@0 = global %0 zeroinitializer

define i32 @f(i8 range(i8 0, 100) %0, i32 %"a, !b %0") {
  %dead = add i8 %0, 1
  %2 = sdiv i8 %0, 4
  store i8 %2, ptr @0, !nontemporal !0
  br label %3
3:
  %4 = load %0, ptr @0
  store volatile %0 %4, ptr @0
  %5 = mul i32 %"a, !b %0", 2
  ret i32 %5
}

!0 = !{i32 1}
