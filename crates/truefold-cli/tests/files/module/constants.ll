; opt -passes=constmerge

@first = private unnamed_addr constant [2 x i8] c"a\00"
@twin = private unnamed_addr constant [2 x i8] c"a\00"
@other_value = private unnamed_addr constant [2 x i8] c"b\00"
@address_matters = private constant [2 x i8] c"a\00"
@written = private unnamed_addr global [2 x i8] c"a\00"
@exported = unnamed_addr constant [2 x i8] c"a\00"
@placed = private unnamed_addr constant [2 x i8] c"a\00", section "texts"
@all = constant [7 x ptr] [ptr @first, ptr @twin, ptr @other_value, ptr @address_matters, ptr @written, ptr @exported, ptr @placed]
