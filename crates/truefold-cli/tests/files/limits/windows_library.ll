; opt -passes=instcombine
; Microsoft's library for 32-bit x86 has no `sqrtf`, whichever C++ ABI goes with it.
target triple = "i686-unknown-windows-itanium"

declare double @sqrt(double)

define float @root(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  %narrow = fptrunc double %root to float
  ret float %narrow
}
