; The heap, locals, the memory intrinsics, alias metadata and other threads.
@g = global i32 0
@c = constant i32 7
@lock = global i32 0
declare void @any()
declare void @use(ptr)
declare void @two(ptr, ptr)
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @grab(i64) nounwind allockind("alloc,zeroed") allocsize(0) "alloc-family"="own"
!0 = !{!"types"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}

;; right: a block that nothing sees goes
define i8 @f() { «%m = call ptr @malloc(i64 1)  store i8 3, ptr %m  %v = load i8, ptr %m  call void @free(ptr %m)  ret i8 %v|ret i8 3» }
;; right: such a block is taken to be there
define i1 @f() { «%m = call ptr @malloc(i64 1)  %c = icmp eq ptr %m, null  ret i1 %c|ret i1 false» }
;; wrong: one that stays is not
define ptr @f() { %m = call ptr @malloc(i64 1)  %c = icmp eq ptr %m, null  %r = select i1 «%c|false», ptr @g, ptr %m  ret ptr %r }
;; right: calloc gives zeros
define i32 @f() { «%m = call ptr @calloc(i64 2, i64 4)  %v = load i32, ptr %m, align 1  ret i32 %v|ret i32 0» }
;; right: so does an allocator that says so
define i8 @f() { «%m = call ptr @grab(i64 1)  %v = load i8, ptr %m  ret i8 %v|ret i8 0» }
;; right: malloc and memset are calloc
define ptr @f() { «%m = call ptr @malloc(i64 8)  call void @llvm.memset.p0.i64(ptr %m, i8 0, i64 8, i1 false)|%m = call ptr @calloc(i64 1, i64 8)»  ret ptr %m }
;; wrong: malloc is not calloc
define ptr @f() { «%m = call ptr @calloc(i64 1, i64 8)|%m = call ptr @malloc(i64 8)»  ret ptr %m }
;; wrong: a returned block shrinks
define ptr @f() { %m = call ptr @malloc(i64 «8|4»)  ret ptr %m }
;; wrong: a store to a returned block goes
define ptr @f() { %m = call ptr @malloc(i64 1)  «store i8 1, ptr %m|»  ret ptr %m }
;; right: realloc of null is malloc
define ptr @f(i64 noundef %n) { %m = call ptr «@realloc(ptr null, i64 %n)|@malloc(i64 %n)»  ret ptr %m }
;; right: realloc keeps the bytes
define i8 @f() {
  «%a = call ptr @malloc(i64 1)  store i8 3, ptr %a  %b = call ptr @realloc(ptr %a, i64 2)  %v = load i8, ptr %b  ret i8 %v|ret i8 3» }
;; wrong: a load moves past realloc
define ptr @f() { %a = call ptr @calloc(i64 1, i64 1)  «%v = load i8, ptr %a|»  %b = call ptr @realloc(ptr %a, i64 2)  «|%v = load i8, ptr %a»  ret ptr %b }
;; unknown: a block is new
define void @f() { «|%m = call ptr @malloc(i64 1)»  ret void }
;; right: two blocks are apart
define i8 @f(i64 noundef %n) {
  %a = call ptr @malloc(i64 %n)  %b = call ptr @malloc(i64 %n)  store i8 1, ptr %a  store i8 2, ptr %b  %v = load i8, ptr %a  ret i8 «%v|1» }
;; right: a hidden block outlasts a call
define i8 @f() { %m = call ptr @malloc(i64 1)  store i8 1, ptr %m  call void @any()  %v = load i8, ptr %m  ret i8 «%v|1» }
;; right: free(null) does nothing
define void @f() { «call void @free(ptr null)|»  ret void }
;; right: free needs no test for null
define void @f(ptr %p) { «%c = icmp eq ptr %p, null  br i1 %c, label %n, label %y  y:|»  call void @free(ptr %p)  br label %n  n: ret void }
;; wrong: a free goes
define void @f(ptr %p) { «call void @free(ptr %p)|»  ret void }
;; wrong: a free is new
define void @f(ptr %p) { «|call void @free(ptr %p)»  ret void }
;; wrong: a returned block is freed
define ptr @f() { %m = call ptr @malloc(i64 1)  «|call void @free(ptr %m)»  ret ptr %m }
;; right: a store before a free
define void @f(ptr %p, ptr %q) { store i8 2, ptr %q  «store i8 1, ptr %p|»  call void @free(ptr %p)  ret void }
;; right: a store to a field before a free
define void @f(ptr %p) { %q = getelementptr i8, ptr %p, i64 4  «store i8 1, ptr %q|»  call void @free(ptr %p)  ret void }
;; wrong: a store to another argument before a free
define void @f(ptr %p, ptr %q) { «store i8 2, ptr %q|»  call void @free(ptr %p)  ret void }
;; wrong: a load moves past a free
define i8 @f(ptr %p) { «|call void @free(ptr %p)»  %v = load i8, ptr %p  «call void @free(ptr %p)|»  ret i8 %v }
;; subtle: a load moves past a call that may free
define void @f(ptr %p) { «|call void @any()»  %v = load i8, ptr %p  «call void @any()|»  ret void }
;; right: a load moves past a call that does not
define void @f(ptr %p) { «|call void @any() nofree»  %v = load i8, ptr %p  «call void @any() nofree|»  ret void }
;; vacuous: a local is freed
define i8 @f() { %a = alloca i8  «call void @free(ptr %a)  ret i8 0|ret i8 1» }
;; wrong: a store of what was there
define i8 @f(ptr %p) { %v = load i8, ptr %p  «|store i8 %v, ptr %p»  ret i8 %v }
;; right: such a store goes
define i8 @f(ptr %p) { %v = load i8, ptr %p  «store i8 %v, ptr %p|»  ret i8 %v }
;; wrong: a store is widened
define void @f(ptr %p) { %v = load i16, ptr %p  «store i8 0, ptr %p|%w = and i16 %v, -256  store i16 %w, ptr %p»  ret void }
;; right: two stores are merged
define void @f(ptr %p) { «store i8 1, ptr %p  %q = getelementptr i8, ptr %p, i64 1  store i8 1, ptr %q|store i16 257, ptr %p, align 1»  ret void }
;; right: the stores of two arms are merged
define void @f(ptr %p, i1 %c) {
  «br i1 %c, label %y, label %n  y: store i8 1, ptr %p  ret void  n: store i8 2, ptr %p|%v = select i1 %c, i8 1, i8 2  store i8 %v, ptr %p»  ret void }
;; wrong: an escaping local shrinks
define void @f() { %a = alloca «i64|i8», align 8  call void @use(ptr %a)  ret void }
;; right: an escaping local grows, and is better aligned
define void @f() { %a = alloca «i8|i64»  call void @use(ptr %a)  ret void }
;; subtle: an escaping local is less aligned
define void @f() { %a = alloca i64, align «8|1»  call void @use(ptr %a)  ret void }
;; wrong: an escaping local is dead
define void @f() { %a = alloca i8  «|call void @llvm.lifetime.end.p0(ptr %a)»  call void @use(ptr %a)  ret void }
;; right: its lifetime markers go
define void @f() { %a = alloca i8  «call void @llvm.lifetime.start.p0(ptr %a)|»  call void @use(ptr %a)  «call void @llvm.lifetime.end.p0(ptr %a)|»  ret void }
;; right: locals change places
define void @f() { «%a = alloca i8  %b = alloca i8|%b = alloca i8  %a = alloca i8»  store i8 1, ptr %a  call void @two(ptr %a, ptr %b)  ret void }
;; wrong: the other local is passed
define void @f() { %a = alloca i8  %b = alloca i8  store i8 1, ptr %a  store i8 2, ptr %b  call void @use(ptr «%a|%b»)  ret void }
;; wrong: a call that is given a local goes
define void @f() { %a = alloca i8  «call void @use(ptr %a)|»  ret void }
;; unknown: two locals become one
define void @f() { %a = alloca i8  %b = alloca i8  call void @use(ptr captures(none) %a)  call void @use(ptr captures(none) «%b|%a»)  ret void }
;; unknown: a local shrinks to what a volatile copy reads
define void @f(ptr %p) { %a = alloca «i64|i32», align 8  store i32 1, ptr %a  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 4, i1 true)  ret void }
;; unknown: a local shrinks to what a volatile store writes
define void @f() { %a = alloca «i16|i8»  %b = getelementptr i8, ptr %a, i64 «1|0»  store volatile i8 1, ptr %b  ret void }
;; wrong: padding is no longer zero
define void @f(ptr %p) { store «i32 0|{ i8, i16 } zeroinitializer», ptr %p, align 1  ret void }
;; right: a copy from a local becomes memcpy
define void @f(ptr %p) { %a = alloca i32  store i32 5, ptr %a  call void «@llvm.memmove|@llvm.memcpy».p0.p0.i64(ptr %p, ptr %a, i64 4, i1 false)  ret void }
;; subtle: a copy between arguments does not
define void @f(ptr %p, ptr %q) { call void «@llvm.memmove|@llvm.memcpy».p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)  ret void }
;; right: unless one is noalias
define void @f(ptr noalias %p, ptr %q) { call void «@llvm.memmove|@llvm.memcpy».p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)  ret void }
;; right: a copy of a fill is a fill
define void @f(ptr %p, i64 noundef %n) {
  «%a = alloca i8, i64 %n  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 %n, i1 false)  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 %n, i1 false)|call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)»
  ret void }
;; right: an empty copy goes
define void @f(ptr %p, ptr %q) { «call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 0, i1 false)|»  ret void }
;; wrong: a copy to itself is new
define void @f(ptr dereferenceable(4) %p) { «|call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 4, i1 false)»  ret void }
;; wrong: a fill claims more alignment
define void @f(ptr %p) { call void @llvm.memset.p0.i64(ptr «|align 8» %p, i8 0, i64 4, i1 false)  ret void }
;; wrong: tail on a fill of a local
define i8 @f() { %a = alloca i8  «|tail» call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 1, i1 false)  %v = load i8, ptr %a  ret i8 %v }
;; right: a store of another type is passed
define i32 @f(ptr %p, ptr %q) { store i32 1, ptr %p, !tbaa !3  store float 0.0, ptr %q, !tbaa !4  %v = load i32, ptr %p, !tbaa !3  ret i32 «%v|1» }
;; subtle: one of the same type is not
define i32 @f(ptr %p, ptr %q) { store i32 1, ptr %p, !tbaa !3  store i32 0, ptr %q, !tbaa !3  %v = load i32, ptr %p, !tbaa !3  ret i32 «%v|1» }
;; wrong: types part a store from its load
define i32 @f(ptr %p) { store i32 1, ptr %p, !tbaa !3  %v = load i32, ptr %p, !tbaa «!3|!4»  ret i32 %v }
;; right: types are dropped
define i32 @f(ptr %p, ptr %q) { store i32 1, ptr %q «, !tbaa !4|»  %v = load i32, ptr %p «, !tbaa !3|»  ret i32 %v }
;; right: a store in another scope is passed
define i8 @f(ptr %p, ptr %q) { store i8 1, ptr %p, !alias.scope !7  store i8 0, ptr %q, !noalias !7  %v = load i8, ptr %p, !alias.scope !7  ret i8 «%v|1» }
;; wrong: scopes part a store from its load
define i8 @f(ptr %p) { store i8 1, ptr %p «|, !alias.scope !7»  %v = load i8, ptr %p «|, !noalias !7»  ret i8 %v }
;; right: but not once the scope has begun anew
define i8 @f(ptr %p) {
  store i8 1, ptr %p «|, !alias.scope !7»  call void @llvm.experimental.noalias.scope.decl(metadata !7)  %v = load i8, ptr %p «|, !noalias !7»  ret i8 %v }
;; unknown: a call is said to keep out of a scope
define void @f(ptr %p) { store i8 1, ptr %p, !alias.scope !7  call void @any() «|, !noalias !7»  ret void }
;; wrong: a load becomes invariant
define i8 @f(ptr %p) { %v = load i8, ptr %p «|, !invariant.load !{}»  ret i8 %v }
;; right: a load of a constant does
define i8 @f() { %v = load i8, ptr @c «|, !invariant.load !{}»  ret i8 %v }
;; right: an invariant load is shared across a call
define i8 @f(ptr %p) { %a = load i8, ptr %p, !invariant.load !{}  call void @any()  «%b = load i8, ptr %p, !invariant.load !{}|»  ret i8 «%b|%a» }
;; unknown: an integer's pointer becomes the first one
define ptr @f(ptr %p) { «%i = ptrtoint ptr %p to i64  %q = inttoptr i64 %i to ptr  ret ptr %q|ret ptr %p» }
;; right: the other way round
define i8 @f(ptr noundef %p) { «|%i = ptrtoint ptr %p to i64  %q = inttoptr i64 %i to ptr»  %v = load i8, ptr «%p|%q»  ret i8 %v }
;; tested: a group of invariant loads is joined
define i8 @f(ptr %p) { «%q = call ptr @llvm.launder.invariant.group.p0(ptr %p)|»  %v = load i8, ptr «%q|%p», !invariant.group !{}  ret i8 %v }
;; wrong: a failure is ordered less
define void @f(ptr %p) { %v = cmpxchg ptr %p, i32 0, i32 1 acq_rel «acquire|monotonic»  ret void }
;; unknown: a load leaves a critical section
define i32 @f() { «|store atomic i32 0, ptr @lock release, align 4»  %v = load i32, ptr @g  «store atomic i32 0, ptr @lock release, align 4|»  ret i32 %v }
;; right: a load enters one
define i32 @f() { «store atomic i32 0, ptr @lock release, align 4|»  %v = load i32, ptr @g  «|store atomic i32 0, ptr @lock release, align 4»  ret i32 %v }
;; unknown: a store comes before its lock
define void @f() { «|store i32 1, ptr @g»  %v = load atomic i32, ptr @lock acquire, align 4  store i32 1, ptr @g  ret void }
;; subtle: a store before an acquire goes
define void @f() { «store i32 1, ptr @g|»  %v = load atomic i32, ptr @lock acquire, align 4  ret void }
;; unknown: a load is no longer atomic
define i64 @f(ptr %p) { %v = load «atomic|» i64, ptr %p «unordered|», align 8  ret i64 %v }
;; unknown: a volatile store before unreachable goes
define void @f(ptr %p) { «store volatile i8 1, ptr %p|»  unreachable }
;; unknown: a call goes through which an object may have escaped, before an ordered store to it
declare i8 @hash(ptr) memory(none) nounwind willreturn
define void @f(ptr noalias %p) {
  «%h = call i8 @hash(ptr %p)  br label %once  once: br i1 false, label %once, label %next  next:|»  store atomic i32 1, ptr %p release, align 4  ret void }
;; unknown: a volatile load moves to the start of what is left of a local
define i8 @f() { %a = alloca i16  %at = getelementptr i8, ptr %a, i64 «1|0»  %r = load volatile i8, ptr %at  ret i8 %r }
