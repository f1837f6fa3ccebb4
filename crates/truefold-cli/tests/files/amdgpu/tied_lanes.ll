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

define <2 x i16> @divided(i1 %c, <2 x i16> %x, <2 x i16> %y, <2 x i16> noundef %by) {
  %chosen = select i1 %c, <2 x i16> %x, <2 x i16> %y
  %r = udiv <2 x i16> %chosen, %by
  ret <2 x i16> %r
}

define <2 x i64> @merged(i1 %c, i1 %d, <2 x i64> %x, <2 x i64> %y) {
entry:
  br i1 %d, label %choose, label %join
choose:
  %chosen = select i1 %c, <2 x i64> %x, <2 x i64> %y
  br label %join
join:
  %r = phi <2 x i64> [ %chosen, %choose ], [ zeroinitializer, %entry ]
  ret <2 x i64> %r
}
