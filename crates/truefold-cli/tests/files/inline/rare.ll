; opt -passes=inline
declare void @use(i32)

define void @callee(i32 %x) {
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  ret void
}

; One call in 64 gets there.
define void @rare(i8 %a, i8 %b, i8 %c, i32 %x) {
entry:
  br label %first
first:
  switch i8 %a, label %second [ i8 1, label %other i8 2, label %other i8 3, label %other ]
second:
  switch i8 %b, label %third [ i8 1, label %other i8 2, label %other i8 3, label %other ]
third:
  switch i8 %c, label %call [ i8 1, label %other i8 2, label %other i8 3, label %other ]
call:
  call void @callee(i32 %x)
  br label %other
other:
  ret void
}

define void @not_rare_in_a_loop(i8 %a, i8 %b, i8 %c, i32 %x) {
entry:
  br label %first
first:
  switch i8 %a, label %second [ i8 1, label %other i8 2, label %other i8 3, label %other ]
second:
  switch i8 %b, label %third [ i8 1, label %other i8 2, label %other i8 3, label %other ]
third:
  switch i8 %c, label %call [ i8 1, label %other i8 2, label %other i8 3, label %other ]
call:
  call void @callee(i32 %x)
  br label %other
other:
  %again = icmp eq i32 %x, 0
  br i1 %again, label %first, label %done
done:
  ret void
}

declare void @abort() noreturn

; It can only abort, so even its first call is cold.
define void @fails(i32 %x) {
entry:
  call void @callee(i32 %x)
  br label %end
end:
  call void @abort()
  unreachable
}
