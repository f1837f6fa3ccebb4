//! The interpreter agrees with LLVM's, on generated functions.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use truefold_check::{Ending, generate, interpret};
use truefold_ir::{Const, Context, Float, Int, Type};
use truefold_text::{constant_text, type_text};

/// What leaves a choice, so that two right results may differ.
const OPEN: [&str; 10] =
    ["freeze", "undef", "nsz", "reassoc", "arcp", "fmuladd", "copysign", "bitcast", "minnum", "maxnum"];

fn argument(ctx: &Context, ty: Type, rng: &mut fastrand::Rng) -> Option<Const> {
    if let Some(lanes) = ctx.fixed_lanes(ty) {
        let lanes: Option<Vec<_>> = (0..lanes).map(|_| argument(ctx, ctx.scalar_type(ty), rng)).collect();
        return Some(ctx.aggregate(ty, &lanes?));
    }
    let number = rng.i64(..) >> [0, 56, 61, 62][rng.usize(..4)];
    let float = || Some(ctx.float(ty, Float::from_f64(ty.float_format()?, number as f64 / 4.0)));
    ty.int_width().map(|width| ctx.int(ty, Int::signed(width, number))).or_else(float)
}

/// The function of a seed, and instructions that print the seed if it gives another result than the interpreter's.
fn case(seed: u64, helpers: &mut BTreeSet<String>) -> Option<(String, String)> {
    let text = generate(seed).replace("noundef ", "");
    // A function with a personality has types and callees that the host lays out or defines differently.
    let text = Some(text).filter(|text| !text.contains("personality"))?;
    let (head, function) = text.split_at(text.find("define")?);
    if OPEN.iter().any(|word| function.contains(word)) || function.contains("icmp") && function.contains("ptr") {
        return None;
    }
    let define = |line: &str| Some(format!("define{} {{ ret void }}\n", line.strip_prefix("declare")?));
    let own: Vec<_> = head.lines().filter_map(define).collect();
    let module = truefold_text::parse(format!("{function}{}", own.concat())).unwrap();
    let (ctx, mut rng) = (&module.ctx, fastrand::Rng::with_seed(seed));
    let body = module.body(ctx.find_global("f")?)?;
    let signature = ctx.signature(ctx.global(body.function()).ty);
    let args: Vec<_> = signature.params().iter().map(|&ty| argument(ctx, ty, &mut rng)).collect::<Option<_>>()?;
    let Ending::Returned(value) = interpret(&module, body, &args, 10_000).ending else { return None };
    if value.contains("poison") || value.contains("undef") {
        return None;
    }
    helpers.extend(own);
    let result = signature.result();
    let [ty, lane] = [result, ctx.scalar_type(result)].map(|ty| type_text(ctx, ty));
    let (expected, mask, lanes) = match ctx.fixed_lanes(result) {
        Some(lanes) => (
            value.replace('<', &format!("<{lane} ")).replace(", ", &format!(", {lane} ")),
            format!("<{lanes} x i1>"),
            lanes,
        ),
        None => (value, "i1".into(), 1),
    };
    let typed = |&arg: &Const| format!("{} {}", type_text(ctx, ctx.const_type(arg)), constant_text(ctx, arg));
    let args = args.iter().map(typed).collect::<Vec<_>>().join(", ");
    let compare = if ctx.scalar_type(result).is_float() { "fcmp one" } else { "icmp ne" };
    let check = format!(
        "%r{seed} = call {ty} @f{seed}({args})\n%m{seed} = {compare} {ty} %r{seed}, {expected}\n\
         %b{seed} = bitcast {mask} %m{seed} to i{lanes}\n%d{seed} = icmp ne i{lanes} %b{seed}, 0\n\
         %s{seed} = select i1 %d{seed}, ptr @differs, ptr @agrees\ncall i32 (ptr, ...) @printf(ptr %s{seed}, i32 {seed})\n"
    );
    Some((function.replace("@f(", &format!("@f{seed}(")), check))
}

#[test]
#[ignore = "needs lli-22"]
fn results_agree_with_lli() {
    let mut helpers = BTreeSet::new();
    let (functions, checks): (Vec<_>, Vec<_>) = (0..1000).filter_map(|seed| case(seed, &mut helpers)).unzip();
    let mut text = helpers.into_iter().chain(functions).collect::<String>();
    text += "@differs = constant [4 x i8] c\"%d \\00\"\n@agrees = constant i8 0\ndeclare i32 @printf(ptr, ...)\n";
    _ = write!(text, "define i32 @main() {{\n{}ret i32 0\n}}", checks.concat());
    let mut lli = Command::new("lli-22").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    lli.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let done = lli.wait_with_output().unwrap();
    assert!(done.status.success() && checks.len() > 200, "{} cases", checks.len());
    assert_eq!(String::from_utf8_lossy(&done.stdout), "", "these seeds differ");
}
