; opt -passes=atomic-expand -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

; A lane of poison in %v must not reach the other lane in memory.
define <2 x half> @add(ptr addrspace(1) %p, <2 x half> %v) {
  %old = atomicrmw fadd ptr addrspace(1) %p, <2 x half> %v monotonic
  ret <2 x half> %old
}
