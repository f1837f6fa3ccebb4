; opt -passes=mergefunc
@a = private unnamed_addr constant i8 7
@same = private unnamed_addr constant i8 7
@has_identity = private constant i8 7
@aligned = private unnamed_addr constant i8 7, align 8
@mutable = private unnamed_addr global i8 7
@kept = private unnamed_addr constant i8 7
@llvm.used = appending global [1 x ptr] [ptr @kept]
@table = global [12 x ptr] [ptr getelementptr (i8, ptr @same, i64 1), ptr @has_identity, ptr @aligned, ptr @mutable,
                            ptr @first, ptr @second, ptr @promises, ptr @compared, ptr @scoped, ptr @scoped_alike,
                            ptr @scoped_otherwise, ptr @visible]

; Alike once their constants are one, though each calls itself.
define internal i8 @first(ptr %p) unnamed_addr {
  %x = load i8, ptr %p
  %y = call i8 @first(ptr @a)
  ret i8 %x
}

define internal i8 @second(ptr %q) unnamed_addr {
  %v = load i8, ptr %q
  %w = call i8 @second(ptr @same)
  ret i8 %v
}

define internal i8 @promises(ptr %p) unnamed_addr {
  %x = load i8, ptr %p, !noundef !{}
  %y = call i8 @promises(ptr @a)
  ret i8 %x
}

define internal i8 @compared(ptr %p) {
  %x = load i8, ptr %p
  %y = call i8 @compared(ptr @a)
  ret i8 %x
}

define i8 @visible(ptr %p) unnamed_addr {
  %x = load i8, ptr %p
  %y = call i8 @visible(ptr @a)
  ret i8 %x
}

; Scopes count by how they relate. One twin may run inside the other, so `norecurse` goes.
define internal void @scoped(ptr %p, ptr %q) unnamed_addr norecurse {
  store i8 0, ptr %p, !alias.scope !{!1}
  call void %q(), !noalias !{!1}
  ret void
}

define internal void @scoped_alike(ptr %p, ptr %q) unnamed_addr norecurse {
  store i8 0, ptr %p, !alias.scope !{!2}
  call void %q(), !noalias !{!2}
  ret void
}

define internal void @scoped_otherwise(ptr %p, ptr %q) unnamed_addr norecurse {
  store i8 0, ptr %p, !alias.scope !{!1}
  call void %q(), !noalias !{!2}
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
