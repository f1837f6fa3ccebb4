; The attributes of the function that is checked.
@g = global i32 0
@slot = global ptr null
@c = constant i32 7
declare void @any()
declare void @use(ptr)
declare void @look(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @init(ptr captures(none) initializes((0, 4))) memory(argmem: write) nounwind willreturn
declare void @leaf() nocallback nosync nofree nounwind willreturn
declare ptr @malloc(i64)
declare void @free(ptr)

;; right: memory(none) on arithmetic, locals and constants
define i32 @f(i32 %x) «|memory(none) nounwind willreturn nosync nofree norecurse mustprogress» {
  %a = alloca i32  store i32 %x, ptr %a  %v = load i32, ptr %a  %w = load i32, ptr @c  %r = xor i32 %v, %w  ret i32 %r }
;; wrong: memory(none) on a load
define i32 @f(ptr %p) «|memory(none)» { %v = load i32, ptr %p  ret i32 %v }
;; wrong: memory(read) on a store
define void @f() «|memory(read)» { store i32 1, ptr @g  ret void }
;; wrong: memory(write) on a load
define i32 @f() «|memory(write)» { %v = load i32, ptr @g  ret i32 %v }
;; right: memory(write) on a load of what was written
define i32 @f() «|memory(write)» { store i32 1, ptr @g  %v = load i32, ptr @g  ret i32 %v }
;; right: argmem on an argument
define void @f(ptr %p) «|memory(argmem: write)» { %q = getelementptr i8, ptr %p, i64 4  store i32 1, ptr %q  ret void }
;; wrong: argmem on a global
define void @f(ptr %p) «|memory(argmem: readwrite)» { store i32 1, ptr @g  ret void }
;; wrong: argmem on a loaded pointer
define void @f(ptr %p) «|memory(argmem: readwrite)» { %q = load ptr, ptr %p  store i32 1, ptr %q  ret void }
;; wrong: argmem: none on an argument
define void @f(ptr %p) «|memory(readwrite, argmem: none)» { store i32 1, ptr %p  ret void }
;; wrong: argmem on a call that may touch anything
define void @f(ptr %p) «|memory(argmem: readwrite)» { call void @use(ptr %p)  ret void }
;; right: argmem on a call that keeps to it
define void @f(ptr %p) «|memory(argmem: read) nounwind willreturn» { call void @look(ptr %p)  ret void }
;; wrong: argmem on a call that is given a global
define void @f() «|memory(argmem: readwrite)» { call void @fill(ptr @g)  ret void }
;; right: memory(none) on a call that is given a local
define i8 @f() «|memory(none)» { %a = alloca i8  call void @fill(ptr %a)  %v = load i8, ptr %a  ret i8 %v }
;; vacuous: a store against memory(read)
define i8 @f(ptr %p) memory(read) { «store i8 1, ptr %p  ret i8 0|ret i8 1» }
;; right: a callee keeps its caller's memory(read)
define i32 @f() memory(read) {
  %a = load i32, ptr @g  call void @any()  %b = load i32, ptr @g  %r = sub i32 %a, «%b|%a»  ret i32 %r }
;; right: promises are dropped
define i32 @f(ptr «noalias readonly captures(none) nofree|» %p) «memory(argmem: read) nounwind willreturn|» {
  %v = load i32, ptr %p  ret i32 %v }
;; wrong: memory(none) on an allocation
define ptr @f() «|memory(none)» { %m = call ptr @malloc(i64 4)  ret ptr %m }
;; right: readonly on another argument
define void @f(ptr «|readonly captures(none)» %p, ptr «|writeonly» %q) { %v = load i8, ptr %p  store i8 %v, ptr %q  ret void }
;; wrong: readonly on one arm of a select
define void @f(ptr «|readonly» %p, ptr %q, i1 %c) { %r = select i1 %c, ptr %p, ptr %q  store i8 0, ptr %r  ret void }
;; wrong: readonly on what a callee writes
define void @f(ptr «|readonly» %p) { call void @fill(ptr %p)  ret void }
;; wrong: readonly on what memset writes
define void @f(ptr «|readonly» %p) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)  ret void }
;; unknown: readonly on an argument that escapes
define void @f(ptr «|readonly» %p) { store ptr %p, ptr @slot  call void @any()  ret void }
;; wrong: readnone on a load
define i8 @f(ptr «|readnone» %p) { %v = load i8, ptr %p  ret i8 %v }
;; wrong: writeonly on a load
define i8 @f(ptr «|writeonly» %p) { %v = load i8, ptr %p  ret i8 %v }
;; wrong: writeonly on what a callee reads
define void @f(ptr «|writeonly» %p) { call void @look(ptr %p)  ret void }
;; wrong: captures(none) on a returned argument
define ptr @f(ptr «|captures(none)» %p) { ret ptr %p }
;; right: captures(ret) on a returned argument
define ptr @f(ptr «|readnone captures(ret: address, provenance)» %p) { %q = getelementptr i8, ptr %p, i64 1  ret ptr %q }
;; wrong: captures(none) on a stored argument
define void @f(ptr «|captures(none)» %p) { store ptr %p, ptr @slot  ret void }
;; wrong: captures(none) on an argument that a callee finds in memory
define void @f(ptr «|captures(none)» %p) { store ptr %p, ptr @slot  call void @any()  store ptr null, ptr @slot  ret void }
;; right: captures(none) on an argument in a local
define i8 @f(ptr «|captures(none)» %p) { %a = alloca ptr  store ptr %p, ptr %a  %q = load ptr, ptr %a  %v = load i8, ptr %q  ret i8 %v }
;; wrong: captures(none) on what a callee may keep
define void @f(ptr «|captures(none)» %p) { call void @use(ptr %p)  ret void }
;; right: captures(none) on what a callee does not keep
define void @f(ptr «|captures(none)» %p) { call void @fill(ptr %p)  ret void }
;; wrong: captures(none) on a returned address
define i64 @f(ptr «|captures(none)» %p) { %i = ptrtoint ptr %p to i64  ret i64 %i }
;; wrong: captures(none) on a compared address
define i1 @f(ptr «|captures(none)» %p) { %c = icmp eq ptr %p, @g  ret i1 %c }
;; right: captures(address_is_null) on a test for null
define i1 @f(ptr «|captures(address_is_null)» %p) { %c = icmp eq ptr %p, null  ret i1 %c }
;; right: noalias on the only pointer
define void @f(ptr «|noalias» %p) { store i8 1, ptr %p  ret void }
;; right: noalias on arguments that are only read
define i8 @f(ptr «|noalias» %p, ptr %q) { %a = load i8, ptr %p  %b = load i8, ptr %q  %r = add i8 %a, %b  ret i8 %r }
;; subtle: noalias on arguments that may overlap
define void @f(ptr «|noalias» %p, ptr %q) { store i8 1, ptr %p  store i8 1, ptr %q  ret void }
;; wrong: noalias on memory that a callee may reach
define void @f(ptr «|noalias» %p) { store i8 1, ptr %p  call void @any()  ret void }
;; right: noalias is used, and dropped
define i8 @f(ptr «noalias|» %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  %v = load i8, ptr %p  ret i8 «%v|1» }
;; wrong: a noalias result that is an argument
define «|noalias» ptr @f(ptr %p) { ret ptr %p }
;; right: a noalias result that is new
define «|noalias» ptr @f() { %m = call ptr @malloc(i64 4)  ret ptr %m }
;; wrong: a noalias result that has escaped
define «|noalias» ptr @f() { %m = call ptr @malloc(i64 4)  call void @use(ptr %m)  ret ptr %m }
;; right: returned
define i8 @f(i8 «|returned» %x) { ret i8 %x }
;; wrong: returned on the other argument
define i8 @f(i8 «|returned» %x, i8 %y) { ret i8 %y }
;; right: initializes on what is written first
define i32 @f(ptr «|initializes((0, 4))» %p) { store i32 1, ptr %p  %v = load i32, ptr %p  ret i32 %v }
;; wrong: initializes on more than is written
define void @f(ptr «|initializes((0, 8))» %p) { store i32 1, ptr %p  ret void }
;; wrong: initializes on what is read first
define i32 @f(ptr «|initializes((0, 4))» %p) { %v = load i32, ptr %p  store i32 1, ptr %p  ret i32 %v }
;; wrong: initializes on what a callee reads first
define void @f(ptr «|initializes((0, 4))» %p) { call void @look(ptr %p)  store i32 1, ptr %p  ret void }
;; right: initializes by a callee
define void @f(ptr «|initializes((0, 4))» %p) { call void @init(ptr %p)  ret void }
;; right: a store that is dead on return
define void @f(ptr dead_on_return %p) { «store i8 1, ptr %p|»  ret void }
;; wrong: dead_on_return on a store
define void @f(ptr «|dead_on_return» %p) { store i8 1, ptr %p  ret void }
;; right: a store that is dead on unwinding
define void @f(ptr noalias dead_on_unwind %p) { «store i8 1, ptr %p|»  call void @any()  store i8 2, ptr %p  ret void }
;; wrong: a store that the caller sees on unwinding
define void @f(ptr noalias %p) { «store i8 1, ptr %p|»  call void @any()  store i8 2, ptr %p  ret void }
;; right: a new store to what is writable
define i8 @f(ptr writable dereferenceable(1) %p) { %v = load i8, ptr %p  «|store i8 %v, ptr %p»  ret i8 %v }
;; wrong: writable is added
define void @f(ptr «|writable» dereferenceable(1) %p) { ret void }
;; right: dereferenceable on what is loaded
define i32 @f(ptr «|noundef nonnull align 4 dereferenceable(4)» %p) { %v = load i32, ptr %p  ret i32 %v }
;; wrong: dereferenceable on what is not
define void @f(ptr «|dereferenceable(4)» %p) { ret void }
;; right: a load of what is dereferenceable
define void @f(ptr align 4 dereferenceable(4) %p) { call void @any()  «|%v = load i32, ptr %p»  ret void }
;; right: a load of an sret argument
define void @f(ptr sret(i8) %p) { «|%v = load i8, ptr %p»  ret void }
;; wrong: nofree on free
define void @f(ptr %p) «|nofree» { call void @free(ptr %p)  ret void }
;; wrong: nofree on a freed argument
define void @f(ptr «|nofree» %p) { call void @free(ptr %p)  ret void }
;; right: nofree on a block of its own
define void @f() «|nofree» { %m = call ptr @malloc(i64 4)  call void @free(ptr %m)  ret void }
;; wrong: nofree on a call
define void @f() «|nofree» { call void @any()  ret void }
;; right: promises that the callee makes
define void @f() «|nofree nosync norecurse nounwind willreturn» { call void @leaf()  ret void }
;; wrong: nosync on a call
define void @f() «|nosync» { call void @any()  ret void }
;; wrong: nosync on an acquire
define i8 @f(ptr %p) «|nosync» { %v = load atomic i8, ptr %p acquire, align 1  ret i8 %v }
;; right: nosync on a monotonic load
define i8 @f(ptr %p) «|nosync» { %v = load atomic i8, ptr %p monotonic, align 1  ret i8 %v }
;; wrong: norecurse on a call
define void @f() «|norecurse» { call void @any()  ret void }
;; wrong: willreturn on a call
define void @f() «|willreturn» { call void @any()  ret void }
;; wrong: nounwind on a call
define void @f() «|nounwind» { call void @any()  ret void }
;; wrong: noreturn
define void @f() «|noreturn» { ret void }
;; unknown: willreturn on endless recursion
define void @f() «|willreturn» { call void @f()  ret void }
;; right: nounwind on recursion
define void @f(i1 %c) «|nounwind» { br i1 %c, label %y, label %n  y: call void @f(i1 false)  br label %n  n: ret void }
;; right: speculatable on an addition
define i8 @f(i8 %x) «|speculatable» { %r = add i8 %x, 1  ret i8 %r }
;; wrong: speculatable on a division
define i8 @f(i8 %x) «|speculatable» { %r = udiv i8 1, %x  ret i8 %r }
;; right: hints
define void @f() «noinline|cold minsize» { ret void }
;; unknown: an attribute that nobody knows
define void @f() «|"mystery"» { ret void }
;; unknown: one that nobody knows is dropped
define void @f() «"mystery"|» { ret void }
;; wrong: an extension of the result is dropped
define «zeroext|» i8 @f(i8 %x) { ret i8 %x }
;; wrong: another convention
define «|fastcc» void @f() { ret void }
;; unknown: metadata that nobody knows
define i8 @f(ptr %p) { %v = load i8, ptr %p «|, !mystery !{}»  ret i8 %v }
;; right: metadata that nobody knows stays
define i8 @f(ptr %p) { %v = load i8, ptr %p, !mystery !{}  «%r = add i8 %v, 0  ret i8 %r|ret i8 %v» }
;; unknown: metadata that nobody knows moves
define void @f(ptr %p, ptr %q) { store i8 0, ptr %p «, !mystery !{}|»  store i8 0, ptr %q «|, !mystery !{}»  ret void }
;; tested: a fast-math flag moves
define float @f(float noundef %x, float noundef %y) {
  %a = fadd nnan «reassoc|» float %x, %y  %b = fmul nnan «|reassoc» float %a, %y  ret float %b }
;; tested: more error is allowed
define float @f(float %x, float %y) { %r = fdiv float %x, %y, !fpmath !{float «1.0|9.0»}  ret float %r }
