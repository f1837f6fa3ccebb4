//! Modules of any size, each large in one way.

/// A name, the size that is measured beside a tenth of it, and the text at a size.
pub type Shape = (&'static str, usize, fn(usize) -> String);

pub const SHAPES: &[Shape] = &[
    ("functions", 200_000, functions),
    ("instructions", 1_000_000, instructions),
    ("known-bits", 100_000, known_bits),
    ("blocks", 100_000, blocks),
    ("switch-and-phi", 50_000, switch_and_phi),
    ("uses", 1_000_000, uses),
    ("nested-loops", 10_000, nested_loops),
    ("loop-counters", 10_000, loop_counters),
    ("assumes", 100_000, assumes),
    ("dead-arms", 50_000, dead_arms),
    ("block-chain", 100_000, block_chain),
];

/// Those that are large for passes which only the levels run.
pub const LEVEL_SHAPES: &[Shape] = &[("common-tails", 50_000, common_tails), ("wide-counters", 50_000, wide_counters)];

const HEAD: &str = "target triple = \"amdgcn-amd-amdhsa\"\n\ndefine i32 @f(i32 %v0, i32 %y, ptr %p) {\nentry:\n";

fn repeat(count: usize, piece: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| piece(index, index + 1)).collect()
}

fn functions(count: usize) -> String {
    let function = |i, _| {
        format!(
            "define i32 @f{i}(i32 %x) {{\n  %slot = alloca i32, addrspace(5)\n  store i32 %x, ptr addrspace(5) %slot\n  \
             %a = load i32, ptr addrspace(5) %slot\n  %b = mul i32 %a, 8\n  %c = sub i32 %b, {i}\n  ret i32 %c\n}}\n"
        )
    };
    format!("target triple = \"amdgcn-amd-amdhsa\"\n{}", repeat(count, function))
}

fn instructions(count: usize) -> String {
    let step = |i: usize, next| {
        let operation = ["add i32 %y,", "mul i32 77,", "xor i32 %y,", "sub i32 %y,", "or i32 4,"][i % 5];
        format!("  %v{next} = {operation} %v{i}\n")
    };
    format!("{HEAD}{}  ret i32 %v{count}\n}}\n", repeat(count, step))
}

/// Every value is a multiple of 16, so the function returns 0.
fn known_bits(count: usize) -> String {
    let step = |i, next| {
        format!(
            "  %l{i} = load volatile i32, ptr %p\n  %m{i} = mul i32 %l{i}, 48\n  %w{next} = add i32 %w{i}, %m{i}\n  \
             store volatile i32 %w{next}, ptr %p\n"
        )
    };
    format!("{HEAD}  %w0 = shl i32 %v0, 4\n{}  %low = and i32 %w{count}, 15\n  ret i32 %low\n}}\n", repeat(count, step))
}

fn blocks(count: usize) -> String {
    let diamond = |i, next| {
        format!(
            "  %c{i} = icmp ult i32 %v{i}, %y\n  br i1 %c{i}, label %then{i}, label %join{i}\nthen{i}:\n  \
             store volatile i32 %v{i}, ptr %p\n  br label %join{i}\njoin{i}:\n  %v{next} = load volatile i32, ptr %p\n"
        )
    };
    format!("{HEAD}{}  ret i32 %v{}\n}}\n", repeat(count / 2, diamond), count / 2)
}

fn switch_and_phi(count: usize) -> String {
    let cases = repeat(count, |i, _| format!("    i32 {}, label %case{i}\n", 3 * i));
    let arms = repeat(count, |i, _| format!("case{i}:\n  %l{i} = load volatile i32, ptr %p\n  br label %join\n"));
    let incoming = repeat(count, |i, _| format!(", [ %l{i}, %case{i} ]"));
    format!(
        "{HEAD}  switch i32 %v0, label %join [\n{cases}  ]\n{arms}join:\n  %r = phi i32 [ 0, %entry ]{incoming}\n  ret i32 %r\n}}\n"
    )
}

fn uses(count: usize) -> String {
    format!("{HEAD}  %x = sub i32 %v0, 7\n{}  ret i32 %x\n}}\n", "  store volatile i32 %x, ptr %p\n".repeat(count))
}

fn nested_loops(count: usize) -> String {
    let head = |i: usize, next| {
        let outer = if i == 0 { "entry".into() } else { format!("loop{}", i - 1) };
        format!("loop{i}:\n  %i{i} = phi i32 [ 0, %{outer} ], [ %n{i}, %latch{i} ]\n  br label %loop{next}\n")
    };
    let latch = |i: usize, _| {
        let out = if i == 0 { "exit".into() } else { format!("latch{}", i - 1) };
        format!(
            "latch{i}:\n  store volatile i32 %i{i}, ptr %p\n  %n{i} = add i32 %i{i}, 1\n  %c{i} = icmp ult i32 %n{i}, %y\n  \
             br i1 %c{i}, label %loop{i}, label %{out}\n"
        )
    };
    let (heads, latches, last) = (repeat(count, head), repeat(count, latch), count - 1);
    format!("{HEAD}  br label %loop0\n{heads}loop{count}:\n  br label %latch{last}\n{latches}exit:\n  ret i32 0\n}}\n")
}

fn assumes(count: usize) -> String {
    let step = |i, next| {
        format!(
            "  %v{next} = load volatile i32, ptr %p\n  %c{i} = icmp ult i32 %v{next}, %y\n  call void @llvm.assume(i1 %c{i})\n"
        )
    };
    format!("{HEAD}{}  ret i32 %v{count}\n}}\n", repeat(count, step))
}

/// Nested loops as a front end writes them, each with its counter in memory.
fn loop_counters(count: usize) -> String {
    let slots = repeat(count, |i, _| format!("  %slot{i} = alloca i32, addrspace(5)\n"));
    let level = |i, next| {
        let slot = format!("ptr addrspace(5) %slot{i}");
        format!(
            "start{i}:\n  store i32 0, {slot}\n  br label %test{i}\ntest{i}:\n  %i{i} = load i32, {slot}\n  \
             %c{i} = icmp slt i32 %i{i}, %y\n  br i1 %c{i}, label %start{next}, label %done{i}\ndone{next}:\n  \
             %k{i} = load i32, {slot}\n  %n{i} = add nsw i32 %k{i}, 1\n  store i32 %n{i}, {slot}\n  br label %test{i}\n"
        )
    };
    let innermost = format!("start{count}:\n  store volatile i32 0, ptr %p\n  br label %done{count}\n");
    format!("{HEAD}{slots}  br label %start0\n{}{innermost}done0:\n  ret i32 0\n}}\n", repeat(count, level))
}

fn dead_arms(count: usize) -> String {
    switch_and_phi(count).replace("switch i32 %v0", "switch i32 3")
}

/// Each block holds one step of a sum, which could sink into the next.
fn block_chain(count: usize) -> String {
    let step = |i, next| format!("  %v{next} = add i32 %v{i}, %y\n  br label %b{next}\nb{next}:\n");
    format!("{HEAD}{}  ret i32 %v{count}\n}}\n", repeat(count, step))
}

/// Both ways of a branch end alike, so that sinking their code makes a phi for each call.
fn common_tails(count: usize) -> String {
    let way = |first: usize| repeat(count, |i, _| format!("  call void @put(i32 {})\n", first + i));
    format!(
        "declare void @put(i32)\ndefine void @f(i1 %c) {{\n  br i1 %c, label %a, label %b\na:\n  fence seq_cst\n{}  \
         br label %join\nb:\n{}  br label %join\njoin:\n  ret void\n}}\n",
        way(0),
        way(1)
    )
}

/// One loop has many counters, and each is an index.
fn wide_counters(count: usize) -> String {
    let phis = repeat(count, |i, _| format!("  %i{i} = phi i32 [ {i}, %entry ], [ %n{i}, %loop ]\n"));
    let step = |i, _| {
        format!(
            "  %n{i} = add nsw i32 %i{i}, 3\n  %w{i} = sext i32 %n{i} to i64\n  \
             %a{i} = getelementptr i32, ptr %p, i64 %w{i}\n  store volatile i32 0, ptr %a{i}\n"
        )
    };
    format!(
        "target datalayout = \"n32:64\"\ndefine void @f(ptr %p, i32 %y) {{\nentry:\n  br label %loop\nloop:\n{phis}{}  \
         %c = icmp slt i32 %n0, %y\n  br i1 %c, label %loop, label %exit\nexit:\n  ret void\n}}\n",
        repeat(count, step)
    )
}
