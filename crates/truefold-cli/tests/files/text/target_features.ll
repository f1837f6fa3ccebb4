; opt
define void @f() "target-features"="+avx,sse2" {
  ret void
}
