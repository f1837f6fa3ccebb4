; opt -passes=sroa
target triple = "x86_64-unknown-linux-gnu"

define void @swap_parts(ptr %from, ptr %to) {
  %in = alloca { float, float }
  %out = alloca { float, float }
  %in.1 = getelementptr i8, ptr %in, i64 4
  %out.1 = getelementptr i8, ptr %out, i64 4
  %whole = load i64, ptr %from, align 8
  store i64 %whole, ptr %in
  %a = load float, ptr %in
  %b = load float, ptr %in.1
  store float %b, ptr %out
  store float %a, ptr %out.1
  %swapped = load i64, ptr %out
  store i64 %swapped, ptr %to, align 8
  ret void
}

define float @an_atomic_load_stays_whole(ptr %from) {
  %in = alloca { float, float }
  %in.1 = getelementptr i8, ptr %in, i64 4
  %whole = load atomic i64, ptr %from unordered, align 8
  store i64 %whole, ptr %in
  %b = load float, ptr %in.1
  ret float %b
}
