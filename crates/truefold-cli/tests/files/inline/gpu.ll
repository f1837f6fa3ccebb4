; opt -passes=inline
target triple = "amdgcn-amd-amdhsa"

declare void @work()

; Too large to be inlined on a CPU, but a GPU pays much more for a call.
define void @large() {
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  call void @work()
  ret void
}

define void @caller() {
  call void @large()
  ret void
}
