//! `truefold run`

use std::path::PathBuf;
use std::process::ExitCode;

use truefold_check::{Ending, interpret};
use truefold_ir::{Const, ConstKind, Context, Float, Int, Type, TypeKind};
use truefold_text::type_text;

use crate::{Failure, input, output};

#[derive(clap::Args)]
pub struct Args {
    /// The module, as text or bitcode; - is standard input
    file: PathBuf,
    /// The function, such as @main
    function: String,
    /// Its arguments: numbers, true, false, null, poison, undef, @global, or members between <>, [] or {}
    #[arg(allow_hyphen_values = true)]
    args: Vec<String>,
    /// Give up after this many instructions
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    max_steps: u64,
}

/// Reads a value of this type from the next words. An aggregate takes those of its members.
fn value<'a>(ctx: &Context, ty: Type, words: &mut impl Iterator<Item = &'a str>, depth: u32) -> Option<Const> {
    if let Some(count) = ctx.member_count(ty).filter(|_| depth < 64) {
        let members = (0..count).map(|index| value(ctx, ctx.member_type(ty, index)?, words, depth + 1));
        return Some(ctx.aggregate(ty, &members.collect::<Option<Vec<_>>>()?));
    }
    let word = words.next()?;
    match (word, ctx.type_kind(ty)) {
        _ if let Some(special) = special(ctx, ty, word) => Some(special),
        ("true" | "false", TypeKind::Int(1)) => Some(ctx.bool(word == "true")),
        ("null", TypeKind::Ptr(_)) => Some(ctx.zero(ty)),
        (_, TypeKind::Ptr(_)) if let Some(name) = word.strip_prefix('@') => {
            Some(ctx.global_address(ctx.find_global(name)?)).filter(|&address| ctx.const_type(address) == ty)
        }
        (_, TypeKind::Int(width)) => Some(ctx.int(ty, integer(word, width)?)),
        (_, TypeKind::Float(format)) => Some(ctx.float(
            ty,
            match word.strip_prefix("0x") {
                Some(digits) if digits.len() == 16 && format.width() < 64 => {
                    Float::from_double_bits(format, u64::from_str_radix(digits, 16).ok()?)?
                }
                Some(_) => Float::from_bits(format, integer(word, format.width())?.to_u128()?),
                None => Float::parse(format, word)?,
            },
        )),
        _ => None,
    }
}

fn special(ctx: &Context, ty: Type, word: &str) -> Option<Const> {
    match word {
        "poison" => Some(ctx.constant(ty, ConstKind::Poison)),
        "undef" => Some(ctx.constant(ty, ConstKind::Undef)),
        "zeroinitializer" => Some(ctx.zero(ty)),
        _ => None,
    }
}

/// A number that fits in `width` bits, as signed or as unsigned.
fn integer(word: &str, width: u32) -> Option<Int> {
    let wide = width + 4 * u32::try_from(word.len()).ok()?;
    let value = match word.strip_prefix("0x") {
        Some(digits) => Int::from_hex(wide, digits.as_bytes())?,
        None => Int::from_decimal(wide, word.as_bytes())?,
    };
    (value.active_bits() <= width || value.significant_bits() <= width).then(|| value.trunc(width))
}

fn argument(ctx: &Context, ty: Type, text: &str) -> Result<Const, Failure> {
    let mut words = text.split([' ', ',', '<', '>', '[', ']', '{', '}']).filter(|word| !word.is_empty());
    let found = special(ctx, ty, text).or_else(|| value(ctx, ty, &mut words, 0).filter(|_| words.next().is_none()));
    found.ok_or_else(|| Failure::new(format!("'{text}' is not a value of type {}", type_text(ctx, ty))))
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let module = input::read_module(&args.file)?;
    let (ctx, name) = (&module.ctx, args.function.strip_prefix('@').unwrap_or(&args.function));
    let body = ctx.find_global(name).and_then(|function| module.body(function));
    let body = body.ok_or_else(|| Failure::new(format!("{} defines no function @{name}", args.file.display())))?;
    let signature = ctx.signature(ctx.global(body.function()).ty);
    if signature.params().len() != args.args.len() {
        return Err(Failure::new(format!(
            "@{name} takes {} arguments, and was given {}",
            signature.params().len(),
            args.args.len()
        )));
    }
    let values = signature.params().iter().zip(&args.args).map(|(&ty, text)| argument(ctx, ty, text));
    let execution = interpret(&module, body, &values.collect::<Result<Vec<_>, _>>()?, args.max_steps);
    execution.poisoned.iter().for_each(|place| output::warn(&format!("poison arose at {place}")));
    match execution.ending {
        Ending::Returned(value) => {
            output::write_to("-".as_ref(), |out| {
                writeln!(out, "{}", format!("{} {value}", type_text(ctx, signature.result())).trim_end())
            })?;
            Ok(ExitCode::SUCCESS)
        }
        Ending::Undefined(story) => {
            output::warn(&format!("undefined behaviour at {story}"));
            Ok(ExitCode::from(1))
        }
        Ending::Stopped(why) => Err(Failure::new(why)),
    }
}
