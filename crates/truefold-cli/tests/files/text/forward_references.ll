; opt -data-layout=e-p1:32:32-A5
; Nearly everything here is used before it is defined, and little is laid out as LLVM would.
%outer = type { %inner, i65 } %inner = type <{ half, double }>
@alias = alias i8, getelementptr (i8, ptr addrspace(1) @"a b", i32 1) @table = constant [2 x ptr] [ptr blockaddress(@0, %3),
ptr blockaddress(@0, %"the end")], comdat($group), !note !{!"\00\ff", !900000000}
define cc10 i32 @0(i32, ptr %to) #7 { br label %3
3: %4 = phi i32 [0, %1], [%next, %3] /* a comment */ %next = add nuw i32 %4, u0x10
%slot = alloca i8, addrspace("A")
indirectbr ptr %to, [label %3, label %"the end"]
"the end": ret i32-1 }
@"a b" = addrspace(1) global %outer { %inner <{ half 1.5, double 0x7FF0000000000000 }>, i65 -18446744073709551616 }
attributes #7 = { nounwind "key"="\22" alignstack=8 } $group = comdat largest
!900000000 = distinct !{!900000000}
