; opt -passes=simplifycfg
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @calm() nounwind

; The handler catches hardware faults too, even that of a store to null.
define i32 @caught() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @llvm.seh.scope.begin() to label %inside unwind label %pad
inside:
  store i32 0, ptr null
  invoke void @calm() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %token = cleanuppad within none []
  call void @calm() [ "funclet"(token %token) ]
  cleanupret from %token unwind to caller
}

!llvm.module.flags = !{!0}
!0 = !{i32 2, !"eh-asynch", i32 1}
