; What modules have besides their functions' bodies.
declare void @use(ptr)
declare void @a()
declare void @b()

;; right: a private constant is renamed
«@x|@y» = private constant [3 x i8] c"ab\00"
define void @f() { call void @use(ptr «@x|@y»)  ret void }
;; right: so is a table of them
«@x|@y» = private constant [3 x i8] c"ab\00"
«@s|@t» = private constant ptr «@x|@y»
define ptr @f() { ret ptr «@s|@t» }
;; right: two constants are merged
@x = private unnamed_addr constant i8 1
«@y = private unnamed_addr constant i8 1|»
define ptr @f() { ret ptr «@y|@x» }
;; wrong: a private constant changes
@x = private constant [3 x i8] «c"ab\00"|c"ac\00"»
define void @f() { call void @use(ptr @x)  ret void }
;; wrong: an exported initializer changes
@x = global [2 x ptr] [ptr @a, ptr «@a|@b»]
define void @f() { ret void }
;; right: an undefined one is settled
@x = global { i8, i8 } { i8 1, i8 «undef|0» }
define void @f() { ret void }
;; unknown: a local variable's changes
@x = internal global i8 «0|1»
define i8 @f() { %v = load i8, ptr @x  store i8 2, ptr @x  ret i8 %v }
;; right: a local variable that is never written is folded, and goes
«@x = internal global i8 5|»
define i8 @f() { «%v = load i8, ptr @x  ret i8 %v|ret i8 5» }
;; unknown: one that is written is folded
@x = internal global i8 5
define i8 @f() { %v = load i8, ptr @x  ret i8 «%v|5» }
define void @set() { store i8 6, ptr @x  ret void }
;; unknown: a variable shrinks
@x = global «i64|i8» 0
define void @f() { call void @use(ptr @x)  ret void }
;; unknown: a variable becomes constant
@x = «global|constant» i8 0
define void @f() { ret void }
;; right: a variable is better aligned
@x = global i8 0, align «1|16»
define void @f() { call void @use(ptr @x)  ret void }
;; unknown: a variable is less aligned
@x = global i8 0, align «16|1»
define void @f() { call void @use(ptr @x)  ret void }
;; unknown: a variable becomes thread-local
@x = «|thread_local» global i8 0
define void @f() { ret void }
;; unknown: an exported variable goes
«@x = global i8 0|»
define void @f() { ret void }
;; unknown: a function becomes internal
define «|internal» void @f() { ret void }
;; unknown: an exported function goes
«define void @h() { ret void }|»
define void @f() { ret void }
;; right: an unused internal function goes
«define internal void @h() { ret void }|»
define void @f() { ret void }
;; unknown: an alias stands for another function
@x = alias void (), ptr «@f|@h»
define void @f() { ret void }
define void @h() { call void @a()  ret void }
;; unknown: a constructor goes
«@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]|»
define internal void @f() { call void @a()  ret void }
;; unknown: a module flag changes
define void @f() { ret void }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 «4|2»}
;; unknown: the assembly changes
module asm «"a"|"b"»
define void @f() { ret void }
