; opt -passes=loop-idiom,dce -verify-each
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; It must not come to call itself.
define i64 @strlen(ptr noundef %s) {
entry:
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %s, i64 %n
  %c = load i8, ptr %at
  %next = add nuw i64 %n, 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %n
}

; Nor through this, which it may call.
define i64 @length(ptr noundef %s) {
entry:
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %s, i64 %n
  %c = load i8, ptr %at
  %next = add nuw i64 %n, 1
  %more = icmp ne i8 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %n
}
