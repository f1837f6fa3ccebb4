; Proofs by induction where the two sides have other blocks, calls or locals. Each right case is proved by that alone.
@g = global i32 0
declare void @any()
declare void @use(ptr)
declare void @peek(ptr captures(none))
declare void @take(i32)
declare i32 @get()
declare void @stop() noreturn
!0 = distinct !{!0, !{!"llvm.loop.mustprogress"}}

;; right: blocks are merged
define i32 @f(ptr %p) { e: call void @any() «br label %a  a: br label %b  b:|» %v = load i32, ptr %p  ret i32 %v }
;; right: a branch becomes a select
define i32 @f(i1 %c, i32 %x) { e: «br i1 %c, label %a, label %j  a: %y = add nsw i32 %x, 1  br label %j
  j: %r = phi i32 [%y, %a], [0, %e]|%y = add nsw i32 %x, 1  %r = select i1 %c, i32 %y, i32 0»  ret i32 %r }
;; wrong: with its arms exchanged
define i32 @f(i1 %c, i32 %x) { e: «br i1 %c, label %a, label %j  a: br label %j
  j: %r = phi i32 [%x, %a], [0, %e]|%r = select i1 %c, i32 0, i32 %x»  ret i32 %r }
;; wrong: a select becomes a branch, which poison makes undefined
define i32 @f(i1 %c) { e: «%r = select i1 %c, i32 1, i32 2|br i1 %c, label %a, label %j  a: br label %j
  j: %r = phi i32 [1, %a], [2, %e]»  ret i32 %r }
;; wrong: a division leaves its branch
define i32 @f(i1 %c, i32 %x) { e: «br i1 %c, label %a, label %j  a: %y = udiv i32 1, %x  br label %j
  j: %r = phi i32 [%y, %a], [0, %e]|%y = udiv i32 1, %x  %r = select i1 %c, i32 %y, i32 0»  ret i32 %r }
;; wrong: a load leaves its branch
define i32 @f(i1 %c, ptr %p) { e: «br i1 %c, label %a, label %j  a: %y = load i32, ptr %p  br label %j
  j: %r = phi i32 [%y, %a], [0, %e]|%y = load i32, ptr %p  %r = select i1 %c, i32 %y, i32 0»  ret i32 %r }
;; right: two branches become one
define void @f(i1 %c, i1 %d) { e: «br i1 %c, label %a, label %x  a: br i1 %d,|%b = select i1 %c, i1 %d, i1 false  br i1 %b,» label %y, label %x
  y: call void @any()  br label %x  x: ret void }
;; wrong: which looks at a condition that may be poison
define void @f(i1 %c, i1 %d) { e: «br i1 %c, label %a, label %x  a: br i1 %d,|%b = and i1 %c, %d  br i1 %b,» label %y, label %x
  y: call void @any()  br label %x  x: ret void }
;; right: compares become a switch
define void @f(i32 noundef %x) { e: «%c = icmp eq i32 %x, 1  br i1 %c, label %a, label %n  n: %d = icmp eq i32 %x, 5
  br i1 %d, label %b, label %z|switch i32 %x, label %z [i32 5, label %b  i32 1, label %a]»
  a: call void @take(i32 1)  br label %z  b: call void @take(i32 2)  br label %z  z: ret void }
;; wrong: with a case astray
define void @f(i32 noundef %x) { e: «%c = icmp eq i32 %x, 1  br i1 %c, label %a, label %n  n: %d = icmp eq i32 %x, 5
  br i1 %d, label %b, label %z|switch i32 %x, label %z [i32 5, label %a  i32 1, label %b]»
  a: call void @take(i32 1)  br label %z  b: call void @take(i32 2)  br label %z  z: ret void }
;; right: a case that does nothing goes
define void @f(i32 %x) { switch i32 %x, label %z [«i32 2, label %b|»  i32 1, label %a]
  a: call void @any()  br label %z  b: br label %z  z: ret void }
;; wrong: one that does something
define void @f(i32 %x) { switch i32 %x, label %z [«i32 2, label %a|»  i32 1, label %a]  a: call void @any()  br label %z  z: ret void }
;; right: a branch is on what only the linker knows
@w = extern_weak global i8
define i32 @f(i32 %x) { %c = icmp eq ptr @w, null  br i1 %c, label %a, label %b  a: %r = «mul i32 %x, 2|shl i32 %x, 1»  ret i32 %r  b: ret i32 0 }
;; right: two calls sink into one
define i32 @f(i1 %c) { e: br i1 %c, label %a, label %b  a: «call void @take(i32 1)  %x = call i32 @get()|» br label %j
  b: «call void @take(i32 2)  %y = call i32 @get()|» br label %j
  j: «%r = phi i32 [%x, %a], [%y, %b]|%n = phi i32 [1, %a], [2, %b]  call void @take(i32 %n)  %r = call i32 @get()»  ret i32 %r }
;; right: an edge is threaded past a call
define void @f(i1 %c, i1 %d) { e: br i1 %c, label %a, label %j  a: «br label %j|call void @take(i32 0)  br label %y»
  j: %p = phi i1 «[true, %a],|» [%d, %e]  call void @take(i32 0)  br i1 %p, label %y, label %x  y: call void @any()  br label %x  x: ret void }
;; wrong: to the other side
define void @f(i1 %c, i1 %d) { e: br i1 %c, label %a, label %j  a: «br label %j|call void @take(i32 0)  br label %x»
  j: %p = phi i1 «[true, %a],|» [%d, %e]  call void @take(i32 0)  br i1 %p, label %y, label %x  y: call void @any()  br label %x  x: ret void }
;; wrong: without the call
define void @f(i1 %c, i1 %d) { e: br i1 %c, label %a, label %j  a: br label «%j|%y»
  j: %p = phi i1 «[true, %a],|» [%d, %e]  call void @take(i32 0)  br i1 %p, label %y, label %x  y: call void @any()  br label %x  x: ret void }
;; subtle: a load sinks past a store on one edge
define i32 @f(i1 %c, ptr %p) { e: «%v = load i32, ptr %p|»  br i1 %c, label %a, label %j  a: store i32 0, ptr @g  br label %j
  j: «|%v = load i32, ptr %p»  ret i32 %v }
;; right: what follows a call that does not return goes
define i32 @f() { call void @stop()  «%v = call i32 @get()  ret i32 %v|unreachable» }
;; wrong: what follows any other
define i32 @f() { call void @any()  «ret i32 0|unreachable» }
;; right: a loop loses its latch
define void @f(i32 %n) { e: br label %l  l: %i = phi i32 [0, %e], [%j, «%k|%l»]  call void @take(i32 %i)  %j = add i32 %i, 1
  %c = icmp eq i32 %j, %n  br i1 %c, label %x, label «%k  k: br label %l|%l», !llvm.loop !0  x: ret void }
;; wrong: an endless loop goes
define void @f() { e: «br label %l  l: br label %l|ret void» }
;; wrong: or comes
define void @f() { e: «ret void|br label %l  l: br label %l» }
;; unproved: an inner loop starts the outer one again
define void @f() { e: br label %o  o: %v = call i32 @get()  br label %l
  l: call void @take(i32 %v)  %w = call i32 @get()  %c = icmp eq i32 %w, 0  br i1 %c, label %o, label «%l|%o» }
;; unproved: a value from before a loop is taken for one that changes
define void @f(i32 %x) { e: br label %l  l: %a = phi i32 [%x, %e], [%b, %l]  call void @take(i32 «%a|%x»)  %b = call i32 @get()  br label %l }
;; right: a call is inlined
define i32 @h(ptr %p, i1 %c) { e: %a = alloca i32  call void @use(ptr %a)  br i1 %c, label %t, label %x  t: %v = load i32, ptr %p  ret i32 %v  x: ret i32 0 }
define i32 @f(ptr %p) { «%r = call i32 @h(ptr %p, i1 true)|%a = alloca i32  call void @llvm.lifetime.start.p0(ptr %a)  call void @use(ptr %a)
  %r = load i32, ptr %p  call void @llvm.lifetime.end.p0(ptr %a)»  ret i32 %r }
;; wrong: with its arguments exchanged
define i32 @h(i32 %a, i32 %b) { %r = sub i32 %a, %b  ret i32 %r }
define i32 @f(i32 %x, i32 %y) { %r = «call i32 @h(i32 %x, i32 %y)|sub i32 %y, %x»  ret i32 %r }
;; wrong: without the copy of its argument
define void @h(ptr byval(i32) %p) { store i32 0, ptr %p  ret void }
define void @f(ptr %p) { «call void @h(ptr byval(i32) %p)|store i32 0, ptr %p»  ret void }
;; unproved: though the linker may replace it
define weak i32 @h() { ret i32 1 }
define i32 @f() { «%r = call i32 @h()  ret i32 %r|ret i32 1» }
;; unproved: with a tail call that now gets a local
define void @h(ptr %p) { tail call void @use(ptr %p)  ret void }
define void @f() { %a = alloca i32  «call void @h(ptr %a)|tail call void @use(ptr %a)»  ret void }
;; unproved: where its endless loop is undefined
define void @h() { e: br label %l  l: br label %l }
define void @f() mustprogress { e: «call void @h()  ret void|br label %l  l: br label %l» }
;; unproved: where null is no object
define i32 @h() null_pointer_is_valid { %v = load i32, ptr null  ret i32 %v }
define i32 @f() { %v = «call i32 @h()|load i32, ptr null»  ret i32 %v }
;; right: the fields of a local become phis
define i32 @f(i32 %n) { e: «%a = alloca {i32, i32}  %b = getelementptr i8, ptr %a, i64 4  store i32 0, ptr %a  store i32 0, ptr %b|»  br label %l
  l: «%i = load i32, ptr %a  %s = load i32, ptr %b|%s = phi i32 [0, %e], [%t, %l]  %i = phi i32 [0, %e], [%j, %l]»
  call void @take(i32 %i)  %j = add i32 %i, 1  %t = add i32 %s, %j  «store i32 %j, ptr %a  store i32 %t, ptr %b|»
  %c = icmp eq i32 %j, %n  br i1 %c, label %x, label %l  x: ret i32 %t }
;; wrong: though they overlap
define i32 @f() { «%a = alloca i64  %b = getelementptr i8, ptr %a, i64 2  store i32 1, ptr %a  store i32 2, ptr %b, align 1  %v = load i32, ptr %a  ret i32 %v|ret i32 1» }
;; unproved: though it has escaped
define i32 @f(ptr %p) { %a = alloca i32  store ptr %a, ptr %p  store i32 1, ptr %a  call void @any()  «%v = load i32, ptr %a  ret i32 %v|ret i32 1» }
;; wrong: a store on one edge is forgotten
define i32 @f(i1 %c) { e: «%a = alloca i32  store i32 1, ptr %a|»  br i1 %c, label %t, label %j  t: «store i32 2, ptr %a|»  br label %j
  j: «%v = load i32, ptr %a  ret i32 %v|ret i32 1» }
;; right: a call before a local escapes is a tail call
define void @f() { %a = alloca i32  call void @peek(ptr %a)  «|tail» call void @any()  call void @use(ptr %a)  ret void }
;; unproved: one after it is not
define void @f() { %a = alloca i32  call void @use(ptr %a)  «|tail» call void @any()  ret void }
;; unproved: nor one in the next round
define void @f() { e: %a = alloca i32  br label %l  l: «|tail» call void @any()  call void @use(ptr %a)  br label %l }
;; unproved: nor one that is given the local
define void @f() { %a = alloca i64  %b = getelementptr i8, ptr %a, i64 4  «|tail» call void @peek(ptr %b)  ret void }
;; right: an expected value is that value
define i32 @f(i32 %x) { «%r = call i32 @llvm.expect.i32(i32 %x, i32 0)  ret i32 %r|ret i32 %x» }
