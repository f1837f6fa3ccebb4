; opt -passes=instcombine --check --solver=none

define i8 @lane_of_a_sum(<4 x i8> %v) {
  %sum = add <4 x i8> %v, <i8 1, i8 2, i8 3, i8 4>
  %r = extractelement <4 x i8> %sum, i32 2
  ret i8 %r
}

define <3 x i8> @inserts_are_a_shuffle(<3 x i8> %a, <3 x i8> %b) {
  %first = extractelement <3 x i8> %b, i64 0
  %last = extractelement <3 x i8> %b, i64 2
  %half = insertelement <3 x i8> %a, i8 %first, i64 2
  %r = insertelement <3 x i8> %half, i8 %last, i64 1
  ret <3 x i8> %r
}

define <2 x i8> @reversed_twice(<2 x i8> %v) {
  %once = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = shufflevector <2 x i8> %once, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}

define <2 x i8> @divisor_keeps_its_unread_lane(<2 x i8> %v) {
  %quotient = udiv <2 x i8> %v, <i8 3, i8 5>
  %r = shufflevector <2 x i8> %quotient, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

define i1 @any_lane(<4 x i1> %v) {
  %r = call i1 @llvm.vector.reduce.or(<4 x i1> %v)
  ret i1 %r
}

define { i8, i1 } @rebuilt({ i8, i1 } %pair) {
  %number = extractvalue { i8, i1 } %pair, 0
  %flag = extractvalue { i8, i1 } %pair, 1
  %half = insertvalue { i8, i1 } poison, i8 %number, 0
  %r = insertvalue { i8, i1 } %half, i1 %flag, 1
  ret { i8, i1 } %r
}

define <3 x i1> @lanes_of_one_use_stay_together(i1 %c, <3 x i1> %v) {
  %s = select i1 %c, <3 x i1> %v, <3 x i1> zeroinitializer
  %r = shufflevector <3 x i1> %s, <3 x i1> %s, <3 x i32> <i32 0, i32 3, i32 5>
  ret <3 x i1> %r
}

define <2 x i1> @an_undef_lane_agrees_with_nothing(<2 x i8> %x) {
  %equal = icmp eq <2 x i8> %x, splat (i8 127)
  %below = icmp ule <2 x i8> %x, <i8 undef, i8 -127>
  %r = select <2 x i1> %equal, <2 x i1> splat (i1 true), <2 x i1> %below
  ret <2 x i1> %r
}

define <2 x i4> @bounds_that_differ_only_in_poison(<2 x i4> %x) {
  %c = icmp slt <2 x i4> %x, <i4 2, i4 poison>
  %r = select <2 x i1> %c, <2 x i4> <i4 1, i4 poison>, <2 x i4> <i4 2, i4 3>
  ret <2 x i4> %r
}
