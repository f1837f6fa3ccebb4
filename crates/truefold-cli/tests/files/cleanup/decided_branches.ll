; opt -passes=simplifycfg

declare void @yes()
declare void @no()

define void @bound_on_sum(i32 %i, i32 %n) {
entry:
  %next = add nsw i32 %i, 2
  %fits = icmp slt i32 %next, %n
  br i1 %fits, label %inner, label %out
inner:
  call void @yes()
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %out, label %never
never:
  call void @no()
  br label %out
out:
  ret void
}

define void @wrapping_sum_stays(i32 %i, i32 %n) {
entry:
  %next = add nuw i32 %i, 2
  %fits = icmp slt i32 %next, %n
  br i1 %fits, label %inner, label %out
inner:
  call void @yes()
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %out, label %maybe
maybe:
  call void @no()
  br label %out
out:
  ret void
}

define void @neighbouring_values(i8 %c) {
entry:
  %tab = icmp eq i8 %c, 9
  %line = icmp eq i8 %c, 10
  %space = or i1 %tab, %line
  br i1 %space, label %skip, label %out
skip:
  call void @yes()
  br label %out
out:
  ret void
}

define void @unlisted_target(i1 %c) {
entry:
  %to = select i1 %c, ptr blockaddress(@unlisted_target, %a), ptr blockaddress(@unlisted_target, %unlisted)
  indirectbr ptr %to, [label %a, label %b]
a:
  call void @yes()
  ret void
b:
  call void @no()
  indirectbr ptr blockaddress(@unlisted_target, %b), [label %b]
unlisted:
  ret void
}
