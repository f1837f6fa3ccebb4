; opt -passes=simplifycfg<sink-common-insts>

declare void @work(i32)
declare void @rest(i32)
declare void @pair(i32, i32)

; Flags and attributes stay only if both sides have them.
define void @chain(i1 %c, i32 %x, i32 %y, ptr %p) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @rest(i32 1)
  %ax = add nsw i32 %x, 1
  store i32 %ax, ptr %p, align 8
  call void @work(i32 noundef %ax)
  br label %join
b:
  %bx = add i32 %y, 1
  store i32 %bx, ptr %p, align 4
  call void @work(i32 %bx)
  br label %join
join:
  ret void
}

define void @third_way(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 0, label %a  i32 7, label %b ]
a:
  call void @work(i32 1)
  br label %join
b:
  call void @work(i32 2)
  br label %join
join:
  ret void
}

; Direct calls stay direct.
define void @two_callees(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @work(i32 1)
  br label %join
b:
  call void @rest(i32 1)
  br label %join
join:
  ret void
}

define void @two_phis(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @pair(i32 1, i32 2)
  br label %join
b:
  call void @pair(i32 3, i32 4)
  br label %join
join:
  ret void
}

define void @convergent(i1 %c) convergent {
entry:
  br i1 %c, label %a, label %b
a:
  call void @work(i32 1) convergent
  br label %join
b:
  call void @work(i32 2) convergent
  br label %join
join:
  ret void
}

; The phi takes the result from one side only.
define i32 @uneven_uses(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %b
a:
  call void @rest(i32 1)
  %x = load volatile i32, ptr %p
  br label %join
b:
  %y = load volatile i32, ptr %p
  br label %join
join:
  %r = phi i32 [ %x, %a ], [ 0, %b ]
  ret i32 %r
}
