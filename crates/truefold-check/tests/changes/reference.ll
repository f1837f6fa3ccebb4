; Address spaces, the intrinsics on memory, conventions, endless loops and the rarer attributes.
@g = global i32 0
@s = private constant [4 x i8] c"abc\00"
declare void @any()
declare void @use(ptr)
declare i32 @get()
declare ptr @getp()
declare void @take(i32)
declare void @takef(float)
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @pers(...)

;; wrong: dereferenceable in another address space is not nonnull
define i1 @f(ptr addrspace(1) dereferenceable(4) %p) { «%c = icmp eq ptr addrspace(1) %p, null  ret i1 %c|ret i1 false» }
;; right: dereferenceable is nonnull
define i1 @f(ptr dereferenceable(4) %p) { «%c = icmp eq ptr %p, null  ret i1 %c|ret i1 false» }
;; wrong: not where null is valid
define i1 @f(ptr dereferenceable(4) %p) null_pointer_is_valid { «%c = icmp eq ptr %p, null  ret i1 %c|ret i1 false» }
;; wrong: a fill in another address space is not nonnull
define void @f(ptr addrspace(1) %p) { call void @llvm.memset.p1.i64(ptr addrspace(1) «|nonnull» %p, i8 0, i64 4, i1 false)  ret void }
;; unproved: a fill at null in another address space is defined
define void @f() { «call void @llvm.memset.p1.i64(ptr addrspace(1) null, i8 0, i64 4, i1 false)  ret void|unreachable» }
;; subtle: a global in another address space may be at null
@o = addrspace(3) global i32 poison
define i1 @f() { «%c = icmp eq ptr addrspace(3) @o, null  ret i1 %c|ret i1 false» }
;; wrong: null_pointer_is_valid is dropped
define i8 @f(ptr %p) «null_pointer_is_valid|» { %v = load i8, ptr %p  ret i8 %v }
;; right: null_pointer_is_valid is added
define i8 @f(ptr %p) «|null_pointer_is_valid» { %v = load i8, ptr %p  ret i8 %v }
;; wrong: dereferenceable_or_null is no licence to load
define i8 @f(ptr dereferenceable_or_null(4) %p) { «|%v = load i8, ptr %p» ret i8 0 }
;; right: with nonnull noundef it is
define i8 @f(ptr nonnull noundef dereferenceable_or_null(4) %p) { «|%v = load i8, ptr %p» ret i8 0 }
;; wrong: dereferenceable_or_null becomes dereferenceable
define void @f(ptr %p) { call void @use(ptr «dereferenceable_or_null(4)|dereferenceable(4)» %p)  ret void }
;; wrong: a speculated load is aligned more
define i8 @f(ptr dereferenceable(4) %p) { «|%v = load i32, ptr %p, align 4» ret i8 0 }
;; wrong: dereferenceable on an argument after a free
define void @f(ptr %p) { %v = load i8, ptr %p  call void @free(ptr %p)  call void @use(ptr «|dereferenceable(1)» %p)  ret void }
;; wrong: dereferenceable on an argument after a call that may free
define void @f(ptr %p) { %v = load i8, ptr %p  call void @any()  call void @use(ptr «|dereferenceable(1)» %p)  ret void }
;; wrong: dereferenceable on a parameter that is loaded after a call
define i8 @f(ptr «|dereferenceable(1)» %p) { call void @any()  %v = load i8, ptr %p  ret i8 %v }
;; wrong: noundef on a result
define «|noundef» i32 @f(i32 %x) { ret i32 %x }
;; wrong: noundef on a load of a blank local
define «|noundef» i32 @f() { %a = alloca i32  %v = load i32, ptr %a  ret i32 %v }
;; wrong: noundef on a load of the caller's memory
define i32 @f(ptr %p) { %v = load i32, ptr %p «|, !noundef !{}»  ret i32 %v }
;; wrong: noundef on a loaded result
define «|noundef» i32 @f(ptr %p) { %v = load i32, ptr %p  ret i32 %v }
;; wrong: noundef on a loaded argument
define void @f(ptr %p) { %v = load i32, ptr %p  call void @take(i32 «|noundef» %v)  ret void }
;; wrong: a loaded value is no longer frozen
define i32 @f(ptr %p) { %v = load i32, ptr %p  «%w = freeze i32 %v  ret i32 %w|ret i32 %v» }
;; wrong: noundef on a call's result
define i32 @f() { %v = call «|noundef» i32 @get()  ret i32 %v }
;; right: noundef on what is frozen
define «|noundef» i32 @f(i32 %x) { %v = freeze i32 %x  ret i32 %v }
;; wrong: a range narrows
define i32 @f() { %v = call range(i32 0, «10|9») i32 @get()  ret i32 %v }
;; right: range metadata becomes an attribute
define i32 @f() { %v = call «i32 @get(), !range !{i32 0, i32 9}|range(i32 0, 9) i32 @get()»  ret i32 %v }
;; wrong: nofpclass on an argument
define void @f(float %x) { call void @takef(float «|nofpclass(nan)» %x)  ret void }
;; right: nofpclass on fabs
define «|nofpclass(ninf nnorm nsub nzero)» float @f(float %x) { %v = call float @llvm.fabs(float %x)  ret float %v }
;; subtle: align on a result
define «|align 8» ptr @f() { ret ptr @g }
;; wrong: nonnull on malloc
define ptr @f() { %m = call «|nonnull» ptr @malloc(i64 4)  ret ptr %m }
;; right: dereferenceable_or_null on malloc
define ptr @f() { %m = call «|noalias dereferenceable_or_null(4)» ptr @malloc(i64 4)  ret ptr %m }
;; wrong: too much of it
define ptr @f() { %m = call «|dereferenceable_or_null(5)» ptr @malloc(i64 4)  ret ptr %m }
;; wrong: a free of a block that escaped goes
define void @f() { %m = call ptr @malloc(i64 4)  call void @use(ptr %m)  «call void @free(ptr %m)|»  ret void }
;; wrong: a free of a block that is stored goes
define void @f(ptr %p) { %m = call ptr @malloc(i64 4)  store ptr %m, ptr %p  «call void @free(ptr %m)|»  ret void }
;; wrong: a free of a hidden block goes, and the block leaks
define void @f() { %m = call ptr @malloc(i64 4)  call void @use(ptr captures(none) %m)  «call void @free(ptr %m)|»  ret void }
;; wrong: a free of a callee's result goes
define void @f() { %m = call ptr @getp()  «call void @free(ptr %m)|»  ret void }
;; wrong: a free of a noalias result goes
define void @f() { %m = call noalias ptr @getp()  «call void @free(ptr %m)|»  ret void }
;; wrong: a free of a loaded pointer goes
define void @f(ptr %p) { %m = load ptr, ptr %p  «call void @free(ptr %m)|»  ret void }
;; wrong: a free of a noalias argument goes
define void @f(ptr noalias %p) { «call void @free(ptr %p)|»  ret void }
;; wrong: a block is freed twice
define void @f(ptr %p) { call void @free(ptr %p)  «|call void @free(ptr %p)»  ret void }
;; wrong: a free moves before a use
define void @f(ptr %p) { «call void @use(ptr %p)  call void @free(ptr %p)|call void @free(ptr %p)  call void @use(ptr %p)»  ret void }
;; unproved: realloc shrinks more
define ptr @f(ptr %p) { %m = call ptr @realloc(ptr %p, i64 «8|4»)  ret ptr %m }
;; wrong: memmove becomes memcpy
define void @f(ptr %p, ptr %q) { call void @llvm.«memmove|memcpy».p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)  ret void }
;; right: memcpy becomes memmove
define void @f(ptr %p, ptr %q, i64 %n) { call void @llvm.«memcpy|memmove».p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)  ret void }
;; right: memmove from a constant is memcpy
define void @f(ptr %p) { call void @llvm.«memmove|memcpy».p0.p0.i64(ptr %p, ptr @s, i64 4, i1 false)  ret void }
;; wrong: a copy is shorter
define void @f(ptr %p, ptr %q, i64 %n) { %m = add i64 %n, 1  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 «%m|%n», i1 false)  ret void }
;; wrong: nonnull on a copy that may be empty
define void @f(ptr %p, ptr %q, i64 %n) { call void @llvm.memcpy.p0.p0.i64(ptr «|noundef nonnull» %p, ptr %q, i64 %n, i1 false)  ret void }
;; wrong: a volatile copy becomes plain
define void @f(ptr %p, ptr %q) { call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 «true|false»)  ret void }
;; wrong: a volatile copy goes
define void @f(ptr %p, ptr %q) { «call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 true)|»  ret void }
;; wrong: a volatile fill has another value
define void @f(ptr %p) { call void @llvm.memset.p0.i64(ptr %p, i8 «1|2», i64 4, i1 true)  ret void }
;; wrong: a volatile fill goes
define void @f(ptr %p) { «call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 true)|»  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 false)  ret void }
;; wrong: a volatile copy is shorter
define void @f(ptr %p, ptr %q) { call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 «8|4», i1 true)  ret void }
;; right: an inline copy is a load and a store
define void @f(ptr %p, ptr %q) { «call void @llvm.memcpy.inline.p0.p0.i64(ptr %p, ptr %q, i64 1, i1 false)|%v = load i8, ptr %q  store i8 %v, ptr %p»  ret void }
;; right: a fill is a store
define void @f(ptr %p) { «call void @llvm.memset.p0.i64(ptr align 4 %p, i8 1, i64 4, i1 false)|store i32 16843009, ptr %p, align 4»  ret void }
;; right: two fills are one
define void @f(ptr %p) { %q = getelementptr i8, ptr %p, i64 100  «call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 100, i1 false)  call void @llvm.memset.p0.i64(ptr %q, i8 1, i64 100, i1 false)|call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 200, i1 false)»  ret void }
;; right: a fill that is overwritten goes
define void @f(ptr %p, ptr noalias %q, i64 %n) { «call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)|»  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)  ret void }
;; wrong: not if the copy may read it
define void @f(ptr %p, ptr %q, i64 %n) { «call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false)|»  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)  ret void }
;; right: an atomic fill is an unordered store
define void @f(ptr %p) { «call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 4 %p, i8 0, i64 4, i32 4)|store atomic i32 0, ptr %p unordered, align 4»  ret void }
;; wrong: an atomic fill has another value
define void @f(ptr %p) { call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 4 %p, i8 «0|1», i64 8, i32 4)  ret void }
;; wrong: an atomic copy is shorter
define void @f(ptr %p, ptr %q) { call void @llvm.memcpy.element.unordered.atomic.p0.p0.i64(ptr align 4 %p, ptr align 4 %q, i64 «8|4», i32 4)  ret void }
;; right: an empty atomic copy goes
define void @f(ptr %p, ptr %q) { «call void @llvm.memmove.element.unordered.atomic.p0.p0.i64(ptr align 4 %p, ptr align 4 %q, i64 0, i32 4)|»  ret void }
;; unproved: an atomic copy becomes plain
define void @f(ptr %p, ptr %q) { «call void @llvm.memcpy.element.unordered.atomic.p0.p0.i64(ptr align 4 %p, ptr align 4 %q, i64 8, i32 4)|call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 4 %q, i64 8, i1 false)»  ret void }
;; right: a pattern is stores
define void @f(ptr %p, i16 %x) { «call void @llvm.experimental.memset.pattern.p0.i16.i64(ptr %p, i16 %x, i64 2, i1 false)|store i16 %x, ptr %p, align 1  %q = getelementptr i8, ptr %p, i64 2  store i16 %x, ptr %q, align 1»  ret void }
;; wrong: a pattern is repeated less
define void @f(ptr %p, i16 %x) { call void @llvm.experimental.memset.pattern.p0.i16.i64(ptr %p, i16 %x, i64 «3|2», i1 false)  ret void }
;; right: a masked load of all lanes is a load
define <2 x i32> @f(ptr %p) { «%v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> splat (i1 true), <2 x i32> poison)|%v = load <2 x i32>, ptr %p, align 4»  ret <2 x i32> %v }
;; wrong: a masked store becomes a whole one
define void @f(ptr %p, <2 x i32> %v) { «call void @llvm.masked.store.v2i32.p0(<2 x i32> %v, ptr align 4 %p, <2 x i1> <i1 true, i1 false>)|store <2 x i32> %v, ptr %p, align 4»  ret void }
;; right: an expanding load of all lanes is a load
define <2 x i32> @f(ptr %p) { «%v = call <2 x i32> @llvm.masked.expandload.v2i32(ptr %p, <2 x i1> splat (i1 true), <2 x i32> poison)|%v = load <2 x i32>, ptr %p, align 1»  ret <2 x i32> %v }
;; wrong: an expanding load is no masked one
define <2 x i32> @f(ptr %p, <2 x i1> noundef %m) { %v = call <2 x i32> @llvm.masked.«expandload.v2i32|load.v2i32.p0»(ptr %p, <2 x i1> %m, <2 x i32> zeroinitializer)  ret <2 x i32> %v }
;; wrong: a compressing store is no masked one
define void @f(ptr %p, <2 x i32> %v) { call void @llvm.masked.«compressstore.v2i32|store.v2i32.p0»(<2 x i32> %v, ptr %p, <2 x i1> <i1 false, i1 true>)  ret void }
;; wrong: a lifetime ends sooner
define i32 @f() { %a = alloca i32  call void @llvm.lifetime.start.p0(ptr %a)  store i32 1, ptr %a  «%v = load i32, ptr %a  call void @llvm.lifetime.end.p0(ptr %a)|call void @llvm.lifetime.end.p0(ptr %a)  %v = load i32, ptr %a»  ret i32 %v }
;; right: a store before the end of a life goes
define void @f() { %a = alloca i32  call void @llvm.lifetime.start.p0(ptr %a)  call void @use(ptr %a)  «store i32 1, ptr %a|»  call void @llvm.lifetime.end.p0(ptr %a)  call void @any()  ret void }
;; right: an unused stacksave and its restore go
define void @f() { «%s = call ptr @llvm.stacksave.p0()  call void @llvm.stackrestore.p0(ptr %s)|»  ret void }
;; wrong: a stack is restored before a use
define i8 @f(i64 noundef %n) { %s = call ptr @llvm.stacksave.p0()  %a = alloca i8, i64 %n  store i8 1, ptr %a  «%v = load i8, ptr %a  call void @llvm.stackrestore.p0(ptr %s)|call void @llvm.stackrestore.p0(ptr %s)  %v = load i8, ptr %a»  ret i8 %v }
;; right: objectsize of a local
define i64 @f() { «%a = alloca [8 x i8]  %v = call i64 @llvm.objectsize.i64.p0(ptr %a, i1 false, i1 false, i1 false)  ret i64 %v|ret i64 8» }
;; unproved: objectsize is too small
define i64 @f() { «%a = alloca [8 x i8]  %v = call i64 @llvm.objectsize.i64.p0(ptr %a, i1 false, i1 false, i1 false)  ret i64 %v|ret i64 4» }
;; right: objectsize may give up
define i64 @f(ptr %p) { «%v = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 false, i1 false)  ret i64 %v|ret i64 -1» }
;; unproved: invariant.start is new before a store
define void @f(ptr %p) { «|%i = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)»  store i32 1, ptr %p  ret void }
;; right: an assumption of alignment is used
define i32 @f(ptr %p) { call void @llvm.assume(i1 true) ["align"(ptr %p, i64 16)]  %v = load i32, ptr %p, align «1|16»  ret i32 %v }
;; wrong: an assumption is new
define void @f(ptr %p) { «|call void @llvm.assume(i1 true) ["nonnull"(ptr %p)]»  ret void }
;; right: separate storage is used
define i8 @f(ptr %p, ptr %q) { call void @llvm.assume(i1 true) ["separate_storage"(ptr %p, ptr %q)]  store i8 1, ptr %p  store i8 2, ptr %q  «%v = load i8, ptr %p  ret i8 %v|ret i8 1» }
;; unproved: separate storage is new
define void @f(ptr %p, ptr %q) { «|call void @llvm.assume(i1 true) ["separate_storage"(ptr %p, ptr %q)]»  ret void }
;; wrong: a trap goes
define void @f() { «call void @llvm.trap()|»  ret void }
;; wrong: a trap becomes unreachable
define void @f() { «call void @llvm.trap()|»  unreachable }
;; wrong: a debugtrap goes
define void @f() { «call void @llvm.debugtrap()|»  ret void }
;; wrong: a fence goes
define void @f(ptr %p) { store i32 1, ptr %p  «fence release|»  store atomic i32 1, ptr @g monotonic, align 4  ret void }
;; wrong: a fence is weaker
define void @f() { fence «seq_cst|acquire»  ret void }
;; right: a fence is stronger
define void @f() { fence «acquire|seq_cst»  ret void }
;; wrong: a scope is narrower
define void @f() { store atomic i32 1, ptr @g «|syncscope("singlethread")» release, align 4  ret void }
;; wrong: an atomic load becomes plain
define i32 @f() { %v = load «atomic i32, ptr @g acquire|i32, ptr @g», align 4  ret i32 %v }
;; right: a plain load becomes unordered
define i32 @f() { %v = load «i32, ptr @g|atomic i32, ptr @g unordered», align 4  ret i32 %v }
;; unproved: an unordered store becomes plain
define void @f() { store «atomic i32 1, ptr @g unordered|i32 1, ptr @g», align 4  ret void }
;; unproved: a cmpxchg becomes weak
define i1 @f() { %r = cmpxchg «|weak» ptr @g, i32 0, i32 1 seq_cst seq_cst  %v = extractvalue {i32, i1} %r, 1  ret i1 %v }
;; unproved: a cmpxchg goes
define void @f() { «%r = cmpxchg ptr @g, i32 0, i32 1 seq_cst seq_cst|»  ret void }
;; wrong: a volatile load goes
define void @f(ptr %p) { «%v = load volatile i32, ptr %p|»  ret void }
;; wrong: two volatile loads are one
define i32 @f(ptr %p) { %v = load volatile i32, ptr %p  «%w = load volatile i32, ptr %p  ret i32 %w|ret i32 %v» }
;; wrong: a load is made volatile
define i32 @f(ptr %p) { %v = load «|volatile» i32, ptr %p  ret i32 %v }
;; wrong: signext becomes zeroext on a result
define «signext|zeroext» i8 @f(i8 %x) { ret i8 %x }
;; wrong: zeroext is added to a parameter
define i8 @f(i8 «|zeroext» %x) { ret i8 %x }
;; wrong: inreg is dropped from a parameter
define i32 @f(i32 «inreg|» %x) { ret i32 %x }
;; wrong: sret is dropped from a call
define void @f(ptr %p) { call void @use(ptr «sret(i32)|» %p)  ret void }
;; wrong: byval copies less
define void @f(ptr %p) { call void @use(ptr byval(«i64|i32») %p)  ret void }
;; wrong: byval is added to a parameter
define void @f(ptr «|byval(i32)» %p) { store i32 1, ptr %p  ret void }
;; wrong: byval is dropped from a parameter
define void @f(ptr «byval(i32)|» %p) { store i32 1, ptr %p  ret void }
;; wrong: an exported function gets another convention
define «|fastcc» void @f() { ret void }
;; unproved: a result of a call is extended otherwise
declare i8 @byte()
define i8 @f() { %v = call «signext|zeroext» i8 @byte()  ret i8 %v }
;; wrong: writable on what is only read
define i32 @f(ptr «|writable» dereferenceable(4) %p) { %v = load i32, ptr %p  ret i32 %v }
;; wrong: dead_on_unwind on a store before a call
define void @f(ptr «|dead_on_unwind» %p) { store i32 1, ptr %p  call void @any()  ret void }
;; unproved: dead_on_return on a call
define i32 @f(ptr %p) { call void @use(ptr «|dead_on_return» %p)  %v = load i32, ptr %p  ret i32 %v }
;; wrong: nocallback on a call
define void @f() { call void @any() «|nocallback»  ret void }
;; wrong: nosync on a volatile store
define void @f(ptr %p) «|nosync» { store volatile i32 1, ptr %p  ret void }
;; wrong: willreturn on an endless loop
define void @f() «|willreturn» { br label %l  l: br label %l }
;; wrong: mustprogress on an endless loop
define void @f() «|mustprogress» { br label %l  l: br label %l }
;; wrong: willreturn on a loop that may not end
define void @f(i1 noundef %c) «|willreturn» { br label %l  l: br i1 %c, label %l, label %e  e: ret void }
;; wrong: an endless loop goes
define void @f(i1 noundef %c) { «br label %l  l: br i1 %c, label %l, label %e  e:|» ret void }
;; right: it may where the function must make progress
define void @f(i1 noundef %c) mustprogress { «br label %l  l: br i1 %c, label %l, label %e  e:|» ret void }
;; right: noreturn on an endless loop
define void @f() «|noreturn» { br label %l  l: br label %l }
;; right: memory(inaccessiblemem) on malloc
define ptr @f() «|memory(inaccessiblemem: readwrite, errnomem: write)» { %m = call ptr @malloc(i64 4)  ret ptr %m }
;; wrong: memory(read) on malloc
define ptr @f() «|memory(read)» { %m = call ptr @malloc(i64 4)  ret ptr %m }
;; wrong: memory(argmem) on a volatile load
define i32 @f(ptr %p) «|memory(argmem: read)» { %v = load volatile i32, ptr %p  ret i32 %v }
;; wrong: memory(read) on free
define void @f(ptr %p) «|memory(read)» { call void @free(ptr %p)  ret void }
;; wrong: readonly on the target of a copy
define void @f(ptr «|readonly» %p, ptr %q) { call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)  ret void }
;; right: what a copy does to its arguments
define void @f(ptr «|writeonly captures(none) initializes((0, 4))» %p, ptr «|readonly captures(none)» %q) { call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)  ret void }
;; unproved: readonly on a call of memset
define void @f(ptr %p) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false) «|memory(read)»  ret void }
;; wrong: captures(none) on a call whose argument is read later
define i32 @f() { %a = alloca i32  call void @use(ptr «|captures(none)» %a)  store i32 1, ptr %a  call void @any()  %v = load i32, ptr %a  ret i32 %v }
;; wrong: captures(address) on a stored pointer
define void @f(ptr «|captures(address)» %p, ptr %q) { store ptr %p, ptr %q  ret void }
;; wrong: captures(read_provenance) on a stored pointer
define void @f(ptr «|captures(address, read_provenance)» %p, ptr %q) { store ptr %p, ptr %q  ret void }
;; wrong: captures(provenance) on a compare
define i1 @f(ptr «|captures(provenance)» %p, ptr %q) { %c = icmp ult ptr %p, %q  ret i1 %c }
;; right: captures(address) on a compare
define i1 @f(ptr «|captures(address)» %p, ptr %q) { %c = icmp ult ptr %p, %q  ret i1 %c }
;; wrong: captures(none) on a returned test for null
define i1 @f(ptr «|captures(none)» %p) { %c = icmp eq ptr %p, null  ret i1 %c }
;; wrong: captures(none) on a branch
define i32 @f(ptr «|captures(none)» %p) { %c = icmp eq ptr %p, @g  br i1 %c, label %a, label %b  a: ret i32 1  b: ret i32 2 }
;; unproved: captures(none) on a volatile load
define i32 @f(ptr «|captures(none)» %p) { %v = load volatile i32, ptr %p  ret i32 %v }
;; wrong: captures(none) on an exchanged pointer
define void @f(ptr «|captures(none)» %p, ptr %q) { %v = atomicrmw xchg ptr %q, ptr %p seq_cst  ret void }
;; subtle: noalias on a parameter beside a global
define i32 @f(ptr «|noalias» %p) { store i32 1, ptr %p  %v = load i32, ptr @g  ret i32 %v }
;; wrong: a noalias store moves past a call that is given it
define void @f(ptr noalias %p) { «store i32 1, ptr %p  call void @use(ptr %p)|call void @use(ptr %p)  store i32 1, ptr %p»  ret void }
;; right: a noalias load moves past a call
define i32 @f(ptr noalias %p) { «%v = load i32, ptr %p  call void @any()  %w = load i32, ptr %p  %r = sub i32 %v, %w  ret i32 %r|call void @any()  ret i32 0» }
;; right: a readonly noalias argument stays
define i32 @f(ptr noalias readonly %p) { %v = load i32, ptr %p  call void @use(ptr %p)  «%w = load i32, ptr %p  ret i32 %w|ret i32 %v» }
;; wrong: speculatable on a call
declare i32 @pure(i32) memory(none) nounwind willreturn
define i32 @f(i32 %x, i1 noundef %c) { «|%v = call i32 @pure(i32 %x)» br i1 %c, label %a, label %b  a: «%v = call i32 @pure(i32 %x)|» ret i32 %v  b: ret i32 0 }
;; wrong: speculatable on a load
define i32 @f(ptr %p) «|speculatable» { %v = load i32, ptr %p  ret i32 %v }
;; unproved: convergent is dropped from a function
declare void @sync() convergent
define void @f() «convergent|» { call void @sync()  ret void }
;; right: convergent is dropped where nothing needs it
define void @f() «convergent|» { ret void }
;; unproved: returns_twice is dropped from a call
define void @f() { call void @any() «returns_twice|»  ret void }
;; unproved: strlen is used despite nobuiltin
define i64 @f() { «%n = call i64 @strlen(ptr @s) nobuiltin  ret i64 %n|ret i64 3» }
;; right: strlen reads its argument
define i64 @f(ptr %p) { %n = call i64 @strlen(ptr «|noundef nonnull dereferenceable(1)» %p)  ret i64 %n }
;; unproved: not two bytes of it
define i64 @f(ptr %p) { %n = call i64 @strlen(ptr «|dereferenceable(2)» %p)  ret i64 %n }
;; right: memcmp of one byte
define i1 @f(ptr %p, ptr %q) { «%n = call i32 @memcmp(ptr %p, ptr %q, i64 1)  %c = icmp eq i32 %n, 0|%a = load i8, ptr %p  %b = load i8, ptr %q  %c = icmp eq i8 %a, %b»  ret i1 %c }
;; unproved: allocsize is added
define ptr @f(i64 %n) { %m = call ptr @more(i64 8) «|allocsize(0)»  ret ptr %m }
declare ptr @more(i64)
;; wrong: a bundle goes
define void @f(i32 %x) { call void @any() «["deopt"(i32 %x)]|»  ret void }
;; wrong: assembly with effects goes
define void @f() { «call void asm sideeffect "nop", ""()|»  ret void }
;; wrong: an invoke becomes a call
define i32 @f() personality ptr @pers { «invoke void @any() to label %a unwind label %b|call void @any()  br label %a»  a: ret i32 0  b: %l = landingpad {ptr, i32} catch ptr null  ret i32 1 }
;; wrong: a mask clears more
define ptr @f(ptr %p) { %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 «-4|-8»)  ret ptr %q }
;; wrong: !nonnull on a load
define ptr @f(ptr %p) { %v = load ptr, ptr %p «|, !nonnull !{}»  ret ptr %v }
;; wrong: !dereferenceable on a load
define ptr @f(ptr %p) { %v = load ptr, ptr %p «|, !dereferenceable !{i64 4}»  ret ptr %v }
;; wrong: a hoisted load keeps !noundef
define i32 @f(ptr dereferenceable(4) align 4 %p, i1 noundef %c) { «|%v = load i32, ptr %p, !noundef !{}» br i1 %c, label %a, label %b  a: «%v = load i32, ptr %p, !noundef !{}|» ret i32 %v  b: ret i32 0 }
;; unproved: the blocks of a table change places
@t = constant [2 x ptr] [«ptr blockaddress(@f, %a), ptr blockaddress(@f, %b)|ptr blockaddress(@f, %b), ptr blockaddress(@f, %a)»]
define i32 @f() { %p = load ptr, ptr @t  indirectbr ptr %p, [label %a, label %b]  a: ret i32 1  b: ret i32 2 }
;; unproved: nocreateundeforpoison on a shift
define i32 @f(i32 %x, i32 %y) «|nocreateundeforpoison» { %v = shl i32 %x, %y  ret i32 %v }
;; wrong: va_end moves before va_arg
define i32 @f(...) { %l = alloca [24 x i8]  call void @llvm.va_start.p0(ptr %l)  «call void @use(ptr %l)  call void @llvm.va_end.p0(ptr %l)|call void @llvm.va_end.p0(ptr %l)  call void @use(ptr %l)»  ret i32 0 }
;; right: a prefetch goes
define void @f(ptr %p) { «call void @llvm.prefetch.p0(ptr %p, i32 0, i32 0, i32 1)|»  ret void }
;; right: a call is nounwind if its landing pad is undefined
define void @f() personality ptr @pers { «invoke void @any() to label %a unwind label %b|call void @any() nounwind  br label %a»  a: ret void  b: %l = landingpad {ptr, i32} cleanup  store i1 false, ptr null  ret void }
;; right: a call is noreturn if what follows is undefined
define void @f() { call void @any() «|noreturn»  unreachable }
;; unknown: a call that only writes is merged with one that only reads
define void @f() { «call void @any() memory(write)  call void @any() memory(read)|call void @any()»  ret void }
;; unknown: a store goes to a local variable that nothing reads
@w = internal global i32 0
define void @f() { «store i32 1, ptr @w|%p = getelementptr i8, ptr @w, i64 0»  ret void }
;; unknown: a load takes its value from a volatile fill
define i8 @f(ptr %p) { call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 true)  «%v = load i8, ptr %p  ret i8 %v|ret i8 1» }
