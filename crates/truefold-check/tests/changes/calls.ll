; Calls, their attributes, their callees' bodies, and exceptions.
@g = global i32 0
@c = constant i32 7
@A = external constant ptr
@B = external constant ptr
declare void @any()
declare void @use(ptr)
declare void @two(ptr, ptr)
declare ptr @get()
declare i8 @map(i8)
declare i8 @pure(i8) memory(none) nounwind willreturn
declare i8 @safe(i8) memory(none) speculatable nounwind willreturn
declare i32 @read() memory(read) nounwind willreturn
declare i32 @peek(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare void @write() memory(write) nounwind willreturn
declare void @inner() memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @state() memory(inaccessiblemem: read) nounwind willreturn
declare void @touch(ptr captures(none)) memory(argmem: readwrite) nounwind willreturn
declare void @throw() memory(none) willreturn
declare void @spin() memory(none) nounwind
declare i8 @vote(i8) convergent memory(none) nounwind willreturn
declare i32 @personality(...)

;; wrong: memory(read) on a call
define void @f() { call void @any() «|memory(read)»  ret void }
;; wrong: memory(none) on an indirect call
define void @f(ptr %p) { call void %p() «|memory(none)»  ret void }
;; right: memory(read) is dropped from a call
define i8 @f(i8 %x) { %r = call i8 @map(i8 %x) «memory(read) nounwind willreturn|»  ret i8 %r }
;; right: promises are dropped from an indirect call
define i32 @f(ptr %p, ptr %q) {
  store i32 1, ptr @g  call void %p(ptr «readonly captures(none)|» %q) «memory(read, inaccessiblemem: write) nofree|»
  %v = load i32, ptr @g  ret i32 %v }
;; right: a call repeats its callee's promises
define i8 @f(i8 %x) { %r = call i8 @pure(i8 %x) «|memory(none) nounwind willreturn nosync nofree»  ret i8 %r }
;; wrong: nounwind on a call
define void @f() { call void @any() «|nounwind»  ret void }
;; right: nounwind on a call in a nounwind function
define void @f() nounwind willreturn { call void @any() «|nounwind willreturn»  ret void }
;; wrong: willreturn on a call
define void @f() { call void @any() «|willreturn»  ret void }
;; wrong: noreturn on a call
define void @f() { call void @any() «|noreturn»  ret void }
;; right: nothing follows a noreturn call
define void @f() { call void @any() noreturn  «ret void|unreachable» }
;; wrong: nofree on a call
define void @f() { call void @any() «|nofree»  ret void }
;; wrong: readonly on an argument
define void @f(ptr %p) { call void @use(ptr «|readonly» %p)  ret void }
;; right: readonly on a constant
define void @f() { call void @use(ptr «|readonly» @c)  ret void }
;; wrong: writeonly on an argument
define void @f(ptr %p) { call void @use(ptr «|writeonly» %p)  ret void }
;; wrong: captures(none) on an argument
define void @f(ptr %p) { call void @use(ptr «|captures(none)» %p)  ret void }
;; right: captures(none) on null
define void @f() { call void @use(ptr «|captures(none)» null)  ret void }
;; right: a callee that only reads keeps no right to access
define void @f(ptr «|captures(address)» %p) { call void @use(ptr %p) memory(read)  ret void }
;; right: of two calls that look alike, one only reads
define void @f(ptr «|nofree» %p, ptr %q) { call void %p(ptr %q) memory(read) nounwind willreturn  call void %p(ptr %q)  ret void }
;; unknown: a callee is given a part of the local that its result is copied to
define void @f() {
  %a = alloca i8  %b = alloca i16  %c = getelementptr i8, ptr %b, i64 1  call void @touch(ptr «%a|%c»)
  «call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %a, i64 1, i1 false)|»  ret void }
;; wrong: noalias on an argument that is passed twice
define void @f() { %a = alloca i8  call void @two(ptr «|noalias» %a, ptr %a)  ret void }
;; right: noalias on a hidden local
define void @f() { %a = alloca i8  call void @use(ptr «|noalias» %a)  ret void }
;; wrong: noalias on a result
define ptr @f() { %p = call «|noalias» ptr @get()  ret ptr %p }
;; right: a noalias result is apart from an argument
define i8 @f(ptr %q) { %p = call noalias ptr @get()  store i8 1, ptr %q  store i8 2, ptr %p  %v = load i8, ptr %q  ret i8 «%v|1» }
;; right: noalias is dropped from a result
define ptr @f() { %p = call «noalias|» ptr @get()  store i8 1, ptr %p  ret ptr %p }
;; wrong: returned on a call
define i8 @f(i8 %x) { %r = call i8 @map(i8 «|returned» %x)  ret i8 %r }
;; right: returned is dropped from a call
define i8 @f(i8 noundef %x) { %r = call i8 @map(i8 «returned|» %x)  ret i8 %r }
;; wrong: initializes on a call
define void @f(ptr %p) { call void @use(ptr «|initializes((0, 1))» %p)  ret void }
;; right: a store before a call that initializes
define i8 @f() { %a = alloca i8  «store i8 1, ptr %a|»  call void @touch(ptr initializes((0, 1)) %a)  %v = load i8, ptr %a  ret i8 %v }
;; wrong: nonnull on a result
define ptr @f() { %p = call «|nonnull» ptr @get()  ret ptr %p }
;; wrong: a declaration gains a promise
declare void @other() «|nounwind»
define void @f() { call void @other()  ret void }
;; unknown: a library function gains one
declare i32 @fclose(ptr) «|nounwind»
define void @f(ptr %p) { %r = call i32 @fclose(ptr %p)  ret void }
;; unknown: a call gains an attribute that nobody knows
define void @f() { call void @any() «|"mystery"»  ret void }
;; right: tail on a call that sees no local
define void @f(ptr %p) { %a = alloca i8  store i8 0, ptr %a  «|tail» call void @use(ptr %p)  ret void }
;; wrong: tail on a call that is given a local
define void @f() { %a = alloca i8  «|tail» call void @use(ptr %a)  ret void }
;; wrong: tail on a call after a local has escaped
define void @f() { %a = alloca i8  call void @use(ptr %a)  «|tail» call void @any()  ret void }
;; right: a tail call leaves a local alone
define i8 @f() { %a = alloca i8  call void @use(ptr %a)  store i8 1, ptr %a  tail call void @any()  %v = load i8, ptr %a  ret i8 «%v|1» }
;; unknown: musttail is dropped
define void @f() { «musttail|» call void @any()  ret void }
;; unknown: notail is dropped
define void @f() { «notail|» call void @any()  ret void }
;; wrong: another extension
define void @f(ptr %p, i8 %x) { call void %p(i8 «signext|zeroext» %x)  ret void }
;; wrong: another convention
define void @f(ptr %p) { call «|fastcc» void %p()  ret void }
;; wrong: byval is dropped
define void @f(ptr %p, ptr %q) { call void %p(ptr «byval(i64)|» %q)  ret void }
;; right: byval needs no copy of its own
define void @f(ptr %p, ptr %q) {
  «%a = alloca i32  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %q, i64 4, i1 false)|»
  call void %p(ptr byval(i32) align 1 «%a|%q»)  ret void }
;; wrong: a store to what byval copies
define void @f(ptr %p) { %a = alloca i8  store i8 «1|2», ptr %a  call void %p(ptr byval(i8) %a)  ret void }
;; right: byval leaves the original alone
define i8 @f(ptr %p) { %a = alloca i8  store i8 1, ptr %a  call void %p(ptr byval(i8) %a)  %v = load i8, ptr %a  ret i8 «%v|1» }
;; right: a store to a byval argument is dead
define void @f(ptr byval(i8) %p) { «store i8 1, ptr %p|»  ret void }
;; right: a pure call is shared
define i8 @f(i8 noundef %x) { %a = call i8 @pure(i8 %x)  «%b = call i8 @pure(i8 %x)|»  %r = xor i8 %a, «%b|%a»  ret i8 %r }
;; right: a pure call is dropped
define void @f(i8 %x) { «%a = call i8 @pure(i8 %x)|»  ret void }
;; wrong: a pure call is new
define void @f(i8 noundef %x) { «|%a = call i8 @pure(i8 %x)»  ret void }
;; right: a speculatable call is new
define void @f(i8 %x) { «|%a = call i8 @safe(i8 %x)»  ret void }
;; wrong: a call that may not return is dropped
define void @f() { «call void @spin()|»  ret void }
;; wrong: calls that may unwind and hang change places
define void @f() { «call void @throw()  call void @spin()|call void @spin()  call void @throw()»  ret void }
;; wrong: a store before a call that may unwind
define void @f() { «store i32 1, ptr @g|»  call void @throw()  store i32 2, ptr @g  ret void }
;; wrong: a reader moves past a store
define i32 @f() { «store i32 1, ptr @g|»  %r = call i32 @read()  «|store i32 1, ptr @g»  ret i32 %r }
;; right: a reader sees the same after a dead store
define i32 @f() { «store i32 1, ptr @g|»  store i32 2, ptr @g  %r = call i32 @read()  ret i32 %r }
;; right: a reader moves past a store that it cannot see
define i32 @f(ptr noalias %p) { «store i32 1, ptr %p|»  %r = call i32 @peek(ptr @g)  «|store i32 1, ptr %p»  ret i32 %r }
;; unknown: a store goes before a reader of a dead local
define void @f() {
  %a = alloca i8  «store i8 1, ptr %a|»  call void @llvm.lifetime.end.p0(ptr %a)  call void @use(ptr %a) memory(read)  ret void }
;; wrong: a reader is shared across a writer
define i32 @f() { %a = call i32 @read()  call void @write()  «%b = call i32 @read()|»  ret i32 «%b|%a» }
;; right: a reader of arguments is shared across a writer of other state
define i32 @f(ptr noundef %p) { %a = call i32 @peek(ptr %p)  call void @inner()  «%b = call i32 @peek(ptr %p)|»  ret i32 «%b|%a» }
;; wrong: a reader of that state is not
define i32 @f() { %a = call i32 @state()  call void @inner()  «%b = call i32 @state()|»  ret i32 «%b|%a» }
;; wrong: a writer need not overwrite
define void @f() { «store i32 1, ptr @g|»  call void @write()  ret void }
;; right: a load moves past a writer of other state
define i32 @f() { «call void @inner()|»  %v = load i32, ptr @g  «|call void @inner()»  ret i32 %v }
;; right: a local that is not captured stays hidden
define i8 @f() { %a = alloca i8  call void @use(ptr captures(address) %a)  store i8 1, ptr %a  call void @any()  %v = load i8, ptr %a  ret i8 «%v|1» }
;; right: a local that is captured for reading is not written
define i8 @f() {
  %a = alloca i8  call void @use(ptr captures(address, read_provenance) %a)  store i8 1, ptr %a  call void @any()
  %v = load i8, ptr %a  ret i8 «%v|1» }
;; unknown: a call that writes only a dead local is dropped
define void @f() { %a = alloca i8  «call void @touch(ptr %a)|»  ret void }
;; wrong: one that writes an argument is dropped
define void @f(ptr %p) { «call void @touch(ptr %p)|»  ret void }
;; unknown: a convergent call is sunk
define i8 @f(i1 noundef %c) convergent { «%v = call i8 @vote(i8 1)|»  br i1 %c, label %y, label %n  y: «|%v = call i8 @vote(i8 1)»  ret i8 %v  n: ret i8 0 }
;; right: a convergent call stays
define i8 @f(i8 noundef %x) convergent { «%y = add i8 %x, 0|»  %v = call i8 @vote(i8 «%y|%x»)  ret i8 %v }
;; right: inlining, and the callee goes
«define internal i8 @h(i8 %x) { %r = add i8 %x, 1  call void @any()  ret i8 %r }|»
define i8 @f(i8 noundef %x) { «%r = call i8 @h(i8 %x)|%r = add i8 %x, 1  call void @any()»  ret i8 %r }
;; wrong: inlining another body
define i8 @h(i8 %x) { %r = add i8 %x, 1  ret i8 %r }
define i8 @f(i8 %x) { «%r = call i8 @h(i8 %x)|%r = add i8 %x, 2»  ret i8 %r }
;; wrong: inlining what the linker may replace
define weak i8 @h() { ret i8 1 }
define i8 @f() { «%r = call i8 @h()  ret i8 %r|ret i8 1» }
;; right: inlining a callee whose local escapes
define void @h() { %a = alloca i32  store i32 1, ptr %a  call void @use(ptr %a)  ret void }
define void @f() {
  «|%a = alloca i32»  %b = alloca i32  call void @use(ptr %b)
  «call void @h()|call void @llvm.lifetime.start.p0(ptr %a)  store i32 1, ptr %a  call void @use(ptr %a)  call void @llvm.lifetime.end.p0(ptr %a)»
  ret void }
;; wrong: inlining without the copy of byval
define void @h(ptr byval(i8) %p) { store i8 1, ptr %p  ret void }
define void @f(ptr %p) { «call void @h(ptr byval(i8) %p)|store i8 1, ptr %p»  ret void }
;; right: inlining an invoke
define void @h() { call void @any()  store i32 1, ptr @g  ret void }
define i8 @f() personality ptr @personality {
  invoke void «@h|@any»() to label %ok unwind label %pad
ok: «|store i32 1, ptr @g»  ret i8 0
pad: %e = landingpad { ptr, i32 } catch ptr null  %v = load i8, ptr @g  ret i8 %v }
;; wrong: inlining an invoke as a call
define void @h() { call void @any()  ret void }
define i8 @f() personality ptr @personality {
  «invoke void @h() to label %ok unwind label %pad|call void @any()  br label %ok»
ok: ret i8 0
pad: %e = landingpad { ptr, i32 } catch ptr null  ret i8 1 }
;; right: a callee's constant result is used
define i8 @h() { call void @any()  ret i8 3 }
define i8 @f() { %r = call i8 @h()  ret i8 «%r|3» }
;; right: inferred attributes are used
define i8 @h(i8 %x) «|memory(none) nounwind willreturn» { ret i8 %x }
define void @f(i8 %x) «|memory(none) nounwind willreturn» { «%r = call i8 @h(i8 %x)|»  ret void }
;; wrong: attributes are inferred wrongly
define void @h() «|memory(none) nounwind willreturn» { store i32 1, ptr @g  ret void }
define void @f() { «call void @h()|»  ret void }
;; unknown: a local function is fitted to its callers
define internal i8 @h(i8 %x) { ret i8 «%x|3» }
define i8 @f() { %r = call i8 @h(i8 3)  ret i8 %r }
;; wrong: a local function is changed
define internal i8 @h(i8 %x) { %r = «add|sub» i8 %x, 1  ret i8 %r }
define i8 @f(i8 %x) { %r = call i8 @h(i8 %x)  ret i8 %r }
;; right: a local function gets another convention
define internal «|fastcc» void @h() { call void @any()  ret void }
define void @f() { call «|fastcc» void @h()  ret void }
;; right: a call through a constant table becomes direct
@table = constant ptr @pure
define i8 @f(i8 noundef %x) { «%p = load ptr, ptr @table|»  %r = call i8 «%p|@pure»(i8 %x)  ret i8 %r }
;; right: a cleanup that does nothing goes
define void @f() personality ptr @personality {
  «invoke void @any() to label %ok unwind label %pad  pad: %e = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %e  ok:|call void @any()»
  ret void }
;; unknown: a handler catches another type
define i8 @f() personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok: ret i8 0
pad: %e = landingpad { ptr, i32 } catch ptr «@A|@B»  ret i8 1 }
;; unknown: another personality
define void @f() personality ptr «@personality|@any» { ret void }
;; wrong: nounwind on a resume
define void @f() «|nounwind» personality ptr @personality {
  invoke void @any() to label %ok unwind label %pad
ok: ret void
pad: %e = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %e }
;; unknown: a callee gets another pointer in place of poison
define i8 @f(ptr noalias noundef %p, ptr noalias noundef %q, i8 noundef %x) {
  «%big = add nuw i8 %x, 128  %c = icmp ult i8 %big, 128  br label %once  once: br i1 false, label %once, label %next  next:|%c = icmp ult i8 %x, 0»
  %at = select i1 %c, ptr %p, ptr %q  call void @two(ptr %p, ptr %q)
  store i8 5, ptr %q  call void @touch(ptr %at)  %r = load i8, ptr %q  ret i8 %r }
