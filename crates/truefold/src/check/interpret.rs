//! Running a function.

use truefold_check::{Execution, interpret};
use truefold_ir::{Const, ConstKind, Context, Float, Int, Type, TypeKind};

use crate::error::{ensure, invalid};
use crate::{Constant, GlobalRef, Module, Result};

impl Module {
    /// Interprets a function for at most `max_steps` instructions. Globals start with their initializers.
    ///
    /// ```
    /// use truefold::check::Ending;
    /// use truefold::{Module, Type};
    ///
    /// let module = Module::read("define i8 @f(i8 %x) { %r = udiv i8 100, %x  ret i8 %r }")?;
    /// let run = |x| module.interpret("f", &[module.context().int(Type::I8, x)?], 1000);
    /// assert_eq!(run(7)?.ending, Ending::Returned("14".into()));
    /// assert!(matches!(run(0)?.ending, Ending::Undefined(_)));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn interpret(&self, function: impl GlobalRef, args: &[Constant], max_steps: u64) -> Result<Execution> {
        self.verify()?;
        let (ctx, body) = (&self.inner.ctx, self.body_of(function)?);
        let args = args.iter().map(|&arg| self.context().lower_constant(arg)).collect::<Result<Vec<_>>>()?;
        let params = ctx.signature(ctx.global(body.function()).ty).params();
        let fits = args.iter().map(|&arg| ctx.const_type(arg)).eq(params.iter().copied());
        ensure!(fits, "these are not the arguments that @{} takes", self.name_of(body.function()));
        Ok(interpret(&self.inner, body, &args, max_steps))
    }
}

impl crate::Context<'_> {
    /// Reads a value of a type as `truefold run` does: a number, `true`, `false`, `null`, `poison`, `undef` or `@global`, or
    /// members between `<>`, `[]` or `{}`.
    pub fn parse_argument(self, ty: &crate::Type, text: &str) -> Result<Constant> {
        let (ctx, inner) = (self.inner, self.lower(ty)?);
        let mut words = text.split([' ', ',', '<', '>', '[', ']', '{', '}']).filter(|word| !word.is_empty());
        let found =
            special(ctx, inner, text).or_else(|| value(ctx, inner, &mut words, 0).filter(|_| words.next().is_none()));
        found
            .map(|constant| self.lift_constant(constant))
            .ok_or_else(|| invalid!("'{text}' is not a value of type {ty}"))
    }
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
