; link join.second --only-needed -S
@declared = external global i64
@user = global ptr @declared
