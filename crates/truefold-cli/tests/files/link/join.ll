; link join.second -S
%pair = type { i32, i32 }
%hidden = type opaque
%differs = type { i8 }

$shared = comdat any
$sized = comdat largest

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @local, ptr null }]
@tentative = common global i32 0
@weak = weak global i32 1
@declared = external global %hidden
@sized = linkonce_odr global i8 1, comdat
@a = global %pair zeroinitializer
@b = global %differs zeroinitializer

declare void @defined_later()

define internal void @local() {
  ret void
}

define linkonce_odr i32 @shared() comdat {
  ret i32 1
}

define linkonce_odr void @never_used() {
  ret void
}

define i32 @main() {
  call void @defined_later()
  %x = call i32 @shared()
  %y = load i8, ptr @sized
  %z = load i8, ptr @declared
  ret i32 %x
}

!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 7, !"largest", i32 1}
!1 = !{i32 8, !"least", i32 2}
!2 = !{i32 6, !"set", !{!"a"}}
