; opt -passes=inline
declare i32 @__CxxFrameHandler3(...)
declare void @risk()

; The first intrinsic becomes a real call, so in a funclet it must name the pad.
define internal void @let_go(ptr %object) nounwind {
  call void @llvm.objc.release(ptr %object) nounwind
  call void @llvm.sideeffect()
  ret void
}

define void @caller(ptr %object) personality ptr @__CxxFrameHandler3 {
  invoke void @risk() to label %done unwind label %clean
clean:
  %pad = cleanuppad within none []
  call void @let_go(ptr %object) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
