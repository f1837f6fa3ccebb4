; opt -passes=instcombine --check --solver=none -disable-output
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i8 @changed(i8 %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @kept(i8 %x) {
  ret i8 %x
}
