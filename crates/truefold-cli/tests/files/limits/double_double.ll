; opt -passes=instcombine
; The greater half comes first in memory, in either byte order.
target triple = "powerpc64-unknown-linux-gnu"

@number = constant ppc_fp128 0xM3FF00000000000003C90000000000000

define { double, double, i8 } @halves() {
  %high = load double, ptr @number
  %low = load double, ptr getelementptr (i8, ptr @number, i64 8)
  %first = load i8, ptr @number
  %a = insertvalue { double, double, i8 } poison, double %high, 0
  %b = insertvalue { double, double, i8 } %a, double %low, 1
  %c = insertvalue { double, double, i8 } %b, i8 %first, 2
  ret { double, double, i8 } %c
}
