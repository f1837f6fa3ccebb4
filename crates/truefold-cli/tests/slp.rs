//! The SLP vectorizer on random blocks, judged by the validator.

use std::fmt::Write;
use std::process::Command;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.below(choices.len())]
    }
}

/// Four lanes that load, compute and store, in a random order and perhaps in each other's way.
fn function(number: usize, random: &mut Random) -> String {
    let (ty, operations): (_, &[&str]) = match random.below(3) {
        0 => ("float", &["fadd", "fmul", "fsub"]),
        _ => ("i32", &["add", "add nsw", "sub nuw", "xor", "and", "or disjoint"]),
    };
    let places = [(); 3].map(|()| (random.pick(&["%p", "%p", "%q"]), [0, 0, 4, 8, 1, 3][random.below(6)]));
    let [first, second] = [(); 2].map(|()| random.pick(operations));
    let (shares, disturbs) = (random.below(4) == 0, random.below(3) == 0);
    let mut lanes = [0, 1, 2, 3].map(|lane| {
        let address = |name: &str, (base, start): (&str, usize)| {
            format!("%{name}{lane} = getelementptr {ty}, ptr {base}, i64 {}\n  ", start + lane)
        };
        let [a, b] = if random.below(4) == 0 { ["b", "a"] } else { ["a", "b"] };
        let plain = if random.below(4) == 0 { first.split(' ').next().unwrap() } else { first };
        let mut steps = vec![
            address("pa", places[0]) + &format!("%a{lane} = load {ty}, ptr %pa{lane}"),
            address("pb", places[1]) + &format!("%b{lane} = load {ty}, ptr %pb{lane}"),
            format!("%c{lane} = {plain} {ty} %{a}{lane}, %{b}{lane}"),
            format!("%d{lane} = {second} {ty} %c{lane}, %k"),
            address("pd", places[2]) + &format!("store {ty} %d{lane}, ptr %pd{lane}"),
        ];
        if disturbs && random.below(4) == 0 {
            let other = random.pick(&["store i8 7, ptr %q", "store i8 7, ptr %p", "call void @may_exit()"]);
            steps.insert(random.below(steps.len()), other.to_owned());
        }
        steps.reverse();
        steps
    });
    let (mut text, is_in_step) =
        (format!("define {ty} @f{number}(ptr %p, ptr %q, {ty} %k) {{\n"), random.below(2) == 0);
    while lanes.iter().any(|steps| !steps.is_empty()) {
        let lane = if is_in_step { (0..4).max_by_key(|&lane| lanes[lane].len()).unwrap() } else { random.below(4) };
        lanes[lane].pop().inspect(|step| writeln!(text, "  {step}").unwrap());
    }
    text + &format!("  ret {ty} {}\n}}\n", if shares { "%c2" } else { "%k" })
}

#[test]
fn random_blocks_keep_their_meaning() {
    let mut random = Random(1);
    let functions: String = (0..150).map(|number| function(number, &mut random)).collect();
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("slp.ll");
    std::fs::write(&path, format!("target triple = \"x86_64\"\ndeclare void @may_exit() memory(none)\n{functions}"))
        .unwrap();
    let flags = ["opt", "-S", "-passes=slp-vectorizer", "--check", "--solver=none"];
    let done = Command::new(env!("CARGO_BIN_EXE_truefold")).args(flags).arg(path).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let vectorized = String::from_utf8_lossy(&done.stdout).matches("store <4 x").count();
    assert!((30..140).contains(&vectorized), "{vectorized} were vectorized");
}
