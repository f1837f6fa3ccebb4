; opt -passes=simplifycfg
target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @work(i32)

; %idle goes, %second joins %first, and the catch that was not taken unwinds to the caller.
define void @pads() personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work(i32 0) to label %next unwind label %idle
next:
  invoke void @work(i32 1) to label %last unwind label %first
last:
  invoke void @work(i32 2) to label %done unwind label %dispatch
idle:
  %i = cleanuppad within none []
  cleanupret from %i unwind label %first
first:
  %step = phi i32 [ 10, %idle ], [ 11, %next ]
  %f = cleanuppad within none []
  call void @work(i32 %step) [ "funclet"(token %f) ]
  cleanupret from %f unwind label %second
second:
  %s = cleanuppad within none []
  call void @work(i32 12) [ "funclet"(token %s) ]
  cleanupret from %s unwind to caller
dispatch:
  %d = catchswitch within none [label %catch] unwind label %outermost
catch:
  %c = catchpad within %d [ptr null, i32 64, ptr null]
  catchret from %c to label %done
outermost:
  %o = cleanuppad within none []
  cleanupret from %o unwind to caller
done:
  ret void
}
