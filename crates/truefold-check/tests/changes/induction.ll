; Proofs by induction. Each right case is proved by that alone, with no solver, and no other case is.
@g = global i32 0
declare void @any()
declare void @use(ptr)
declare void @take(i32)
declare void @wide(i64)
declare i32 @get()
declare i64 @strlen(ptr)
declare i32 @personality(...)
!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = distinct !{!3}
!4 = distinct !{!4, !3}
!5 = distinct !{!5, !3}
!6 = distinct !{!6, !{!"llvm.loop.mustprogress"}}

;; right: the body of a loop is rewritten
define i32 @f(i32 %n) { e: br label %l
  l: %i = phi i32 [0, %e], [%j, %l]  %s = phi i32 [1, %e], [%t, %l]  %d = «mul i32 %s, 8|shl i32 %s, 3»  %t = add i32 %d, %i
  %j = «sub i32 %i, -1|add i32 %i, 1»  «%c = icmp ne i32 %j, %n  br i1 %c, label %l, label %x|%c = icmp eq i32 %j, %n  br i1 %c, label %x, label %l»
  x: ret i32 %t }
;; unproved: it goes wrong only in a late round
define i32 @f(i32 %n) { e: br label %l
  l: %i = phi i32 [0, %e], [%j, %l]  %k = add i32 %i, 1  %j = and i32 %k, «-1|1048575»  %c = icmp eq i32 %j, %n  br i1 %c, label %x, label %l
  x: ret i32 %i }
;; wrong: a loop starts elsewhere
define void @f() { e: br label %l  l: %i = phi i32 [«0|1», %e], [%j, %l]  call void @take(i32 %i)  %j = add i32 %i, 1  br label %l }
;; wrong: two phis that start alike change places
define void @f() { e: br label %l
  l: %a = phi i32 [0, %e], [%c, %l]  %b = phi i32 [0, %e], [%d, %l]  %c = add i32 %a, 1  %d = add i32 %b, 2  call void @take(i32 «%a|%b»)  br label %l }
;; unproved: a phi is taken for its next value
define void @f() { e: br label %l  l: %a = phi i32 [0, %e], [%b, %l]  %b = call i32 @get()  call void @take(i32 «%a|%b»)  br label %l }
;; right: a counter is never negative
define void @f() { e: br label %l
  l: %i = phi i32 [0, %e], [%j, %l]  %w = «sext|zext nneg» i32 %i to i64  call void @wide(i64 %w)  %j = add «|nuw» nsw i32 %i, 1  br label %l }
;; unproved: one that may wrap is
define void @f() { e: br label %l
  l: %i = phi i32 [0, %e], [%j, %l]  %w = «sext|zext» i32 %i to i64  call void @wide(i64 %w)  %j = add i32 %i, 1  br label %l }
;; wrong: so is one that follows another down
define void @f() { e: br label %l
  l: %a = phi i32 [0, %e], [%b, %l]  %b = phi i32 [0, %e], [%c, %l]  %c = add nsw i32 %b, -1
  %w = «sext|zext» i32 %a to i64  call void @wide(i64 %w)  br label %l }
;; right: a phi passes one value round
define void @f(i32 %x) { e: br label %l  l: «%a = phi i32 [%x, %e], [%a, %l]|»  call void @take(i32 «%a|%x»)  br label %l }
;; right: a cycle has two entries
define void @f(i1 %c, i32 %x) { e: br i1 %c, label %a, label %b
  a: %p = phi i32 [%x, %e], [%s, %b]  %r = «mul i32 %p, 2|shl i32 %p, 1»  br label %b
  b: %q = phi i32 [0, %e], [%r, %a]  %s = add i32 %q, 1  call void @take(i32 %s)  br label %a }
;; unproved: a loop must now make progress
define void @f(ptr %p) { e: br label %l  l: %v = load i1, ptr %p  br i1 %v, label %l, label %x «|, !llvm.loop !6»  x: ret void }
;; right: a branch tells of a value
define i32 @f(i32 %x) { %c = icmp sgt i32 %x, 0  br i1 %c, label %a, label %b  a: %r = «sdiv i32 %x, 4|lshr i32 %x, 2»  ret i32 %r  b: ret i32 0 }
;; wrong: not on its other edge
define i32 @f(i32 %x) { %c = icmp sgt i32 %x, 0  br i1 %c, label %b, label %a  a: %r = «sdiv i32 %x, 4|lshr i32 %x, 2»  ret i32 %r  b: ret i32 0 }
;; wrong: nor after the edges have joined
define i32 @f(i32 %x) { %c = icmp sgt i32 %x, 0  br i1 %c, label %a, label %b  a: br label %b  b: %r = «sdiv i32 %x, 4|lshr i32 %x, 2»  ret i32 %r }
;; wrong: the edges of a branch change places
define i32 @f(i1 %c) { br i1 %c, «label %a, label %b|label %b, label %a»  a: ret i32 1  b: ret i32 2 }
;; right: a branch is settled
define i32 @f(i8 %x) { %w = zext i8 %x to i32  %c = icmp ult i32 %w, 256  br i1 «%c|true», label %a, label %b  a: ret i32 1  b: ret i32 «2|poison» }
;; wrong: too soon
define i32 @f(i8 %x) { %w = zext i8 %x to i32  %c = icmp ult i32 %w, 255  br i1 «%c|true», label %a, label %b  a: ret i32 1  b: ret i32 2 }
;; right: a switch is narrowed
define i32 @f(i8 %x) { «%w = zext i8 %x to i32  switch i32 %w, label %a [i32 200, label %b]|switch i8 %x, label %a [i8 200, label %b]»  a: ret i32 1  b: ret i32 2 }
;; wrong: though its value is wide
define i32 @f(i32 %x) { «switch i32 %x, label %a [i32 200, label %b]|%n = trunc i32 %x to i8  switch i8 %n, label %a [i8 200, label %b]»  a: ret i32 1  b: ret i32 2 }
;; right: a phi tells which way a branch went
define i1 @f(i1 %c) { br i1 %c, label %a, label %b  a: call void @any()  br label %j  b: br label %j  j: «%r = phi i1 [true, %a], [false, %b]  ret i1 %r|ret i1 %c» }
;; wrong: the other way
define i1 @f(i1 %c) { br i1 %c, label %b, label %a  a: call void @any()  br label %j  b: br label %j  j: «%r = phi i1 [true, %a], [false, %b]  ret i1 %r|ret i1 %c» }
;; right: an earlier access shows that a pointer is not null
define void @f(ptr %p) { store i32 0, ptr %p  call void @use(ptr «|noundef nonnull» %p)  ret void }
;; wrong: not one after a call that may never return
define void @f(ptr %p) { call void @use(ptr «|noundef nonnull» %p)  store i32 0, ptr %p  ret void }
;; right: a string is read
define i64 @f(ptr %p) { %n = call i64 @strlen(ptr «|noundef nonnull dereferenceable(1)» %p)  ret i64 %n }
;; unproved: not by a function that only has that name
define i64 @f(ptr %p) { %n = call i64 @strlen(ptr «|noundef nonnull» %p) nobuiltin  ret i64 %n }
;; right: two steps become one
define i8 @f(ptr %p) { «%q = getelementptr inbounds i32, ptr %p, i64 -4  %r = getelementptr inbounds i8, ptr %q, i64 8|%r = getelementptr inbounds i8, ptr %p, i64 -8»
  %v = load i8, ptr %r  ret i8 %v }
;; unproved: an equal pointer may have another object
define void @f(ptr %p, ptr %q) { %c = icmp eq ptr %p, %q  br i1 %c, label %a, label %b  a: store i8 0, ptr «%p|%q»  br label %b  b: ret void }
;; right: a load sinks
define i32 @f(ptr %p, i1 %c) { «%v = load i32, ptr %p|»  br i1 %c, label %a, label %b  a: «|%v = load i32, ptr %p»  ret i32 %v  b: ret i32 0 }
;; wrong: a load rises
define i32 @f(ptr %p, i1 %c) { «|%v = load i32, ptr %p»  br i1 %c, label %a, label %b  a: «%v = load i32, ptr %p|»  ret i32 %v  b: ret i32 0 }
;; unproved: a load sinks into a loop that stores
define void @f(ptr %p) { e: «%v = load i32, ptr %p|»  br label %l  l: «|%v = load i32, ptr %p»  %w = add i32 %v, 1  store i32 %w, ptr %p  call void @take(i32 %w)  br label %l }
;; right: a load passes a store to another field
define i32 @f(ptr %p) { %q = getelementptr i8, ptr %p, i64 4  «%v = load i32, ptr %p|»  store i32 0, ptr %q  «|%v = load i32, ptr %p»  ret i32 %v }
;; wrong: not one that overlaps it
define i32 @f(ptr %p) { %q = getelementptr i8, ptr %p, i64 3  «%v = load i32, ptr %p|»  store i8 0, ptr %q  «|%v = load i32, ptr %p»  ret i32 %v }
;; right: a load takes what was stored
define i32 @f(ptr %p, i32 %x) { store i32 %x, ptr %p  «%v = load i32, ptr %p  ret i32 %v|ret i32 %x» }
;; wrong: not on one edge alone
define i32 @f(ptr %p, i1 %c) { br i1 %c, label %a, label %b  a: store i32 1, ptr %p  br label %b  b: «%v = load i32, ptr %p  ret i32 %v|ret i32 1» }
;; right: a phi of loads is a load of a phi
define i32 @f(ptr %p, i1 %c) { br i1 %c, label %a, label %b  a: «%x = load i32, ptr %p|»  br label %j  b: «%y = load i32, ptr @g|»  br label %j
  j: «%v = phi i32 [%x, %a], [%y, %b]|%q = phi ptr [%p, %a], [@g, %b]  %v = load i32, ptr %q»  ret i32 %v }
;; wrong: not past a call
define i32 @f(ptr %p, i1 %c) { br i1 %c, label %a, label %b  a: «%x = load i32, ptr %p|»  call void @any()  br label %j  b: «%y = load i32, ptr @g|»  br label %j
  j: «%v = phi i32 [%x, %a], [%y, %b]|%q = phi ptr [%p, %a], [@g, %b]  %v = load i32, ptr %q»  ret i32 %v }
;; wrong: a load claims more alignment
define i32 @f(ptr %p) { %v = load i32, ptr %p, align «4|8»  ret i32 %v }
;; unproved: an access moves to a scope that looks alike
define i32 @f(ptr %p, ptr %q) { store i32 1, ptr %q, !alias.scope !{!4}  %v = load i32, ptr %p, !noalias !{«!5|!4»}  ret i32 %v }
;; wrong: a division rises above a call
define i32 @f(i32 %x) { «call void @any()|»  %v = udiv i32 1, %x  «|call void @any()»  ret i32 %v }
;; wrong: a value that may be undef is used twice
define i32 @f(i32 %x) { %v = «shl i32 %x, 1|add i32 %x, %x»  ret i32 %v }
;; right: one that may not
define i32 @f(i32 noundef %x) { %v = «shl i32 %x, 1|add i32 %x, %x»  ret i32 %v }
;; wrong: a switch on what may be undef is new
define void @f(i32 %x) { %z = and i32 %x, 0  %o = and i32 %x, 1  switch i32 «%z|%o», label %a [i32 7, label %b]  a: ret void  b: call void @any()  ret void }
;; wrong: one freeze becomes two
define i32 @f(i32 %x) { %a = freeze i32 %x  «|%b = freeze i32 %x»  %v = sub i32 %a, «%a|%b»  ret i32 %v }
;; unproved: a freeze sinks into a loop
define void @f(i32 %x) { e: «%a = freeze i32 %x|»  br label %l  l: «|%a = freeze i32 %x»  call void @take(i32 %a)  br label %l }
;; right: a result is defined only where an invoke returns
define i32 @f() personality ptr @personality { %v = invoke noundef i32 @get() to label %a unwind label %b
  a: %w = «shl i32 %v, 1|add i32 %v, %v»  ret i32 %w  b: %l = landingpad {ptr, i32} cleanup  resume {ptr, i32} %l }
;; wrong: two locals change places
define void @f() { %a = alloca i32  %b = alloca i32  store i32 1, ptr %a  store i32 2, ptr %b  call void @use(ptr «%a|%b»)  ret void }
;; right: an operation moves from the edges into the head of a loop
define void @f(i32 %n) { e: «%a = add nsw i32 %n, -1|»  br label %l
  l: «%i = phi i32 [%a, %e], [%j, %l]|%p = phi i32 [%n, %e], [%i, %l]  %i = add nsw i32 %p, -1»  call void @take(i32 %i)
  «%j = add nsw i32 %i, -1|»  br label %l }
;; wrong: the way back had another constant
define void @f(i32 %n) { e: «%a = add i32 %n, -1|»  br label %l
  l: «%i = phi i32 [%a, %e], [%j, %l]|%p = phi i32 [%n, %e], [%i, %l]  %i = add i32 %p, -1»  call void @take(i32 %i)
  «%j = add i32 %i, -2|»  br label %l }
;; unproved: the way in had no flag
define void @f(i32 %n) { e: «%a = add i32 %n, -1|»  br label %l
  l: «%i = phi i32 [%a, %e], [%j, %l]|%p = phi i32 [%n, %e], [%i, %l]  %i = add nsw i32 %p, -1»  call void @take(i32 %i)
  «%j = add nsw i32 %i, -1|»  br label %l }
;; right: a select that uses a value twice is turned round
define i32 @f(i32 %x) { %c = icmp «ne|eq» i32 %x, 0  %r = select i1 %c, «i32 %x, i32 2|i32 2, i32 %x»  ret i32 %r }
;; wrong: its compare is not the inverse
define i32 @f(i32 %x) { %c = icmp «sgt|slt» i32 %x, 0  %r = select i1 %c, «i32 %x, i32 2|i32 2, i32 %x»  ret i32 %r }
;; right: a fill whose length is not zero has an address
define void @f(ptr %p, i64 noundef %n) { %m = or i64 %n, 1
  call void @llvm.memset.p0.i64(ptr «|noundef nonnull dereferenceable(1)» %p, i8 0, i64 %m, i1 false)  ret void }
;; wrong: one whose length may be zero need not
define void @f(ptr %p, i64 noundef %n) { %m = and i64 %n, 1
  call void @llvm.memset.p0.i64(ptr «|noundef nonnull dereferenceable(1)» %p, i8 0, i64 %m, i1 false)  ret void }
;; unproved: nor need it have two bytes
define void @f(ptr %p, i64 noundef %n) { %m = or i64 %n, 1
  call void @llvm.memset.p0.i64(ptr «|dereferenceable(2)» %p, i8 0, i64 %m, i1 false)  ret void }
