; opt -passes=infer-address-spaces
target triple = "x86_64-unknown-linux-gnu"

; Here space 0 contains no other.
define i32 @f(ptr addrspace(1) %p) {
  %cast = addrspacecast ptr addrspace(1) %p to ptr
  %r = load i32, ptr %cast
  ret i32 %r
}
