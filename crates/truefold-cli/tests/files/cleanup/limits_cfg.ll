; opt -passes=simplifycfg<no-keep-loops>

declare i1 @test()
declare void @work()
declare void @rest()
declare void @barrier() convergent
declare void @take(i32 noundef)

; If %side went straight to %body, the loop would have two entries.
define void @one_entry(i1 %c, i1 %d) {
entry:
  br i1 %c, label %side, label %head
side:
  call void @work()
  br label %head
head:
  %go = phi i1 [ %d, %entry ], [ true, %side ], [ %again, %body ]
  br i1 %go, label %body, label %end
body:
  %again = call i1 @test()
  br label %head, !llvm.loop !0
end:
  ret void
}

; All lanes come to %latch before any starts the next round.
define void @lanes_meet() convergent {
entry:
  br label %head
head:
  call void @barrier()
  %c = call i1 @test()
  br i1 %c, label %some, label %join
some:
  %d = call i1 @test()
  br label %join
join:
  %again = phi i1 [ %d, %some ], [ true, %head ]
  br i1 %again, label %head, label %end
end:
  ret void
}

define void @lanes_meet_in_an_empty_latch() convergent {
entry:
  br label %head
head:
  call void @barrier()
  %c = call i1 @test()
  br i1 %c, label %some, label %latch
some:
  call void @work()
  br label %latch
latch:
  br label %head
}

; The loop's token must be the first convergent call of its block.
define void @former_loop() convergent {
entry:
  %outer = call token @llvm.experimental.convergence.anchor()
  br label %head
head:
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  call void @barrier() [ "convergencectrl"(token %inner) ]
  br i1 true, label %end, label %head
end:
  ret void
}

define void @unset_is_left_to_report(i1 %c) sanitize_memory {
entry:
  br i1 %c, label %set, label %join
set:
  call void @work()
  br label %join
join:
  %v = phi i32 [ 1, %set ], [ undef, %entry ]
  call void @take(i32 %v)
  ret void
}

define void @volatile_fill_stays(ptr %p) {
  call void @llvm.memset(ptr %p, i8 0, i64 4, i1 true)
  unreachable
}

!0 = distinct !{!0}
