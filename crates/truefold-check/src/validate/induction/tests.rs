//! Generated code is changed at random, as it is or after some passes. What induction then proves, no other way may find wrong.

use fastrand::Rng;
use truefold_ir::Module;
use truefold_pipeline::{Options, Pipeline};

use super::proves;
use crate::machine::{Certainties, Code};
use crate::validate::attempt::Check;
use crate::validate::{CheckOptions, Pair, Verdict, Versions};
use crate::{generate, generate_program};

/// Words that can stand for each other.
const ALIKE: [&[&str]; 11] = [
    &["add", "sub", "mul", "add nsw", "add nuw", "and", "or", "or disjoint", "xor"],
    &["shl", "shl nuw", "lshr", "lshr exact", "ashr"],
    &["udiv", "sdiv", "urem", "srem"],
    &["zext", "zext nneg", "sext"],
    &["eq", "ne", "ult", "ule", "ugt", "slt", "sle", "sgt", "samesign ult"],
    &["nsw", "nuw", ""],
    &["getelementptr", "getelementptr inbounds", "getelementptr nuw"],
    &["ptr", "ptr nonnull", "ptr noundef"],
    &["call", "tail call"],
    &["true", "false"],
    &["0", "1", "2", "4", "8", "-1", "undef", "poison"],
];

/// Passes that change blocks, calls or locals. The first of a pair makes the source, and the second the target from that.
const PASSES: [(&str, &str); 8] = [
    ("verify", "verify"),
    ("verify", "sroa"),
    ("verify", "simplifycfg<hoist-common-insts;sink-common-insts>"),
    ("sroa", "inline"),
    ("sroa", "simplifycfg,instcombine"),
    ("sroa,instcombine", "jump-threading"),
    ("sroa,inline", "simplifycfg<sink-common-insts>,tailcallelim"),
    ("verify", "sroa,inline,simplifycfg"),
];

fn optimized(text: &str, passes: &str) -> String {
    let mut module = truefold_text::parse(text).unwrap();
    Pipeline::parse(passes, &module.ctx, &Options::default()).unwrap().run(&mut module).unwrap();
    let mut bytes = Vec::new();
    truefold_text::write_module(&module, b"", &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// The text with one word changed, one line dropped or two exchanged, if that is valid.
fn mutant(text: &str, rng: &mut Rng) -> Option<Module> {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let (at, original) = (rng.usize(1..lines.len()), lines.clone());
    match rng.u8(..8) {
        0 => lines[at].clear(),
        1 => lines.swap(at - 1, at),
        _ => {
            let mut words: Vec<_> = original[at].split_inclusive([' ', ',', ')']).map(str::to_owned).collect();
            let word = rng.choice(&mut words)?;
            let stem = word.trim_end_matches([' ', ',', ')']);
            let other = match ALIKE.iter().find(|group| group.contains(&stem)) {
                Some(group) => rng.choice(*group)?,
                None if original[at].contains(&format!("label {stem}")) => {
                    let other = rng.choice(&original[at.saturating_sub(12)..(at + 12).min(original.len())])?;
                    other.rsplit_once("label ")?.1.split([',', ' ']).next()?
                }
                None if stem.starts_with('%') => {
                    original[rng.usize(at.saturating_sub(6)..at)].split_whitespace().next()?
                }
                None => return None,
            };
            *word = word.replacen(stem, other, 1);
            lines[at] = words.concat();
        }
    }
    let module = truefold_text::parse(lines.join("\n")).ok().filter(|_| lines != original)?;
    truefold_ir::verify(&module).is_ok().then_some(module)
}

/// `MUTANTS=100000` tries more.
#[test]
fn no_mutant_is_proved_that_a_run_finds_wrong() {
    let count = std::env::var("MUTANTS").map_or(160, |count| count.parse().unwrap());
    let (options, mut rng) = (CheckOptions { solver: None, ..CheckOptions::default() }, Rng::with_seed(1));
    let (mut proved, mut refused) = (0, 0);
    for seed in 0..count {
        let text = if seed % 16 == 0 { generate_program(seed) } else { generate(seed) };
        let (first, second) = rng.choice(PASSES).unwrap();
        let text = optimized(&text, first);
        let (before, text) = (truefold_text::parse(&text).unwrap(), optimized(&text, second));
        let Some(after) = (0..40).find_map(|_| mutant(&text, &mut rng)) else { continue };
        let (versions, intact) = (Versions::new(&before, &after), truefold_text::parse(&text).unwrap());
        let mutation = Versions::new(&intact, &after);
        let is_mutant = |it: &Pair<'_>| it.after.is_some_and(|new| !mutation.are_identical(it.before, new));
        let mutants: Vec<_> = mutation.pairs().into_iter().filter(is_mutant).map(|pair| pair.name).collect();
        for pair in versions.pairs().into_iter().filter(|pair| mutants.contains(&pair.name)) {
            let Some(new) = pair.after else { continue };
            let codes = [Code { ctx: &before.ctx, body: pair.before }, Code { ctx: &after.ctx, body: new }];
            if !proves(&versions, &Default::default(), codes, &options, None) {
                refused += 1;
                continue;
            }
            let certainties = Certainties::of(codes);
            let verdict =
                Check { versions: &versions, codes, options: &options, solver: None, certainties, wasted: 0 }.run();
            assert!(!matches!(verdict, Verdict::Wrong(_)), "seed {seed}: {verdict}");
            proved += 1;
        }
    }
    println!("{count} mutants: {proved} proved, {refused} not");
    assert!(proved > count / 20 && refused > count / 20);
}
