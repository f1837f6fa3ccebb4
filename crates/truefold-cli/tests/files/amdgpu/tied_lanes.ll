; opt -mtriple=amdgcn-- -passes=amdgpu-codegenprepare
; If %c is undef, both lanes must still come from the same arm.

define <2 x i6> @tied(i1 %c, <2 x i6> %x, <2 x i6> %y) {
  %chosen = select i1 %c, <2 x i6> %x, <2 x i6> %y
  %r = mul <2 x i6> %chosen, %x
  ret <2 x i6> %r
}

define <2 x i6> @apart(<2 x i1> %c, <2 x i6> %x, <2 x i6> %y) {
  %chosen = select <2 x i1> %c, <2 x i6> %x, <2 x i6> %y
  %r = mul <2 x i6> %chosen, %x
  ret <2 x i6> %r
}

; The middle lane of the source has bits in both.
define <2 x i6> @straddled(<3 x i4> %v, <2 x i6> %x) {
  %tripled = mul <3 x i4> %v, splat (i4 3)
  %cast = bitcast <3 x i4> %tripled to <2 x i6>
  %r = mul <2 x i6> %cast, %x
  ret <2 x i6> %r
}
