//! The types of intrinsics.
//!
//! The table spells a signature in prefix form, the result first: `llvm.sadd.with.overflow` is
//! `struct2 anyint0 shaped0 i1 same0 same0`. A word that starts with `any` stands for the overloaded type with its
//! number. [`Reader::build`] gives the meaning of the rest.

use smallvec::SmallVec;

use super::{Intrinsic, table};
use crate::{Context, FloatFormat, TargetType, Type, TypeKind, VectorType};

/// The types that pick one signature of an intrinsic, in the order of the suffixes of its name.
pub type Overloads = SmallVec<[Type; 4]>;

struct Reader<'a> {
    ctx: &'a Context,
    words: std::str::Split<'static, char>,
    variadic: bool,
}

impl<'a> Reader<'a> {
    fn new(ctx: &'a Context, intrinsic: Intrinsic) -> Self {
        let all = table::signature(intrinsic.index());
        let fixed = all.trim_end_matches(" ...");
        Self { ctx, words: fixed.split(' '), variadic: fixed.len() < all.len() }
    }

    fn next(&mut self) -> Option<(&'static str, u32)> {
        let word = self.words.next()?;
        let (letters, digits) = word.split_at(word.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        Some((letters, digits.parse().unwrap_or(0)))
    }

    /// Reads one type, and notes the parts of `actual` that stand where it has overloaded ones.
    fn infer(&mut self, actual: Type, overloads: &mut Overloads) -> Option<()> {
        let (word, number) = self.next()?;
        if word.starts_with("any") {
            overloads.push(actual);
        }
        match word {
            "scalable" | "fraction" | "anyptrs" => self.infer(actual, overloads),
            "vector" | "shaped" => self.infer(self.ctx.scalar_type(actual), overloads),
            "struct" => (0..number).try_for_each(|at| self.infer(self.ctx.member_type(actual, at.into())?, overloads)),
            _ => Some(()),
        }
    }

    /// Reads one type. Fails if an overloaded type is missing or of the wrong kind.
    fn build(&mut self, overloads: &[Type]) -> Option<Type> {
        let (ctx, (word, number)) = (self.ctx, self.next()?);
        let vector = |vector| ctx.intern_vector_type(vector);
        Some(match word {
            "void" => Type::VOID,
            "i" => Type::int(number),
            "half" => Type::HALF,
            "bfloat" => Type::BFLOAT,
            "float" => Type::FLOAT,
            "double" => Type::DOUBLE,
            "quad" => Type::float(FloatFormat::Quad),
            "ppcquad" => Type::float(FloatFormat::PpcDoubleDouble),
            "ptr" => Type::ptr(number),
            "token" => Type::TOKEN,
            "metadata" => Type::METADATA,
            "amx" => Type::X86_AMX,
            "svcount" => {
                ctx.target_type(TargetType { name: ctx.symbol("aarch64.svcount"), types: [].into(), ints: [].into() })
            }
            "vector" => ctx.vector_type(self.build(overloads)?, number),
            "scalable" => vector(VectorType { scalable: true, ..ctx.as_vector(self.build(overloads)?)? }),
            "struct" => {
                ctx.struct_type(&(0..number).map(|_| self.build(overloads)).collect::<Option<Overloads>>()?, false)
            }
            "fraction" => {
                let whole = ctx.as_vector(self.build(overloads)?).filter(|whole| whole.lanes % number == 0)?;
                vector(VectorType { lanes: whole.lanes / number, ..whole })
            }
            _ => self.derive(word, *overloads.get(number as usize)?, overloads)?,
        })
    }

    /// The type that a word makes of an overloaded type.
    fn derive(&mut self, word: &str, ty: Type, overloads: &[Type]) -> Option<Type> {
        let (ctx, lane) = (self.ctx, self.ctx.scalar_type(ty));
        let int = |width: u32| (width <= Type::MAX_INT_WIDTH).then(|| ctx.with_scalar_type(ty, Type::int(width)));
        match word {
            "any" | "same" => Some(ty),
            "anyint" => lane.is_int().then_some(ty),
            "anyfloat" => lane.is_float().then_some(ty),
            "anyvector" => ty.is_vector().then_some(ty),
            "anyptr" => ty.is_ptr().then_some(ty),
            "anyptrs" => {
                let pointers = ctx.with_scalar_type(self.build(overloads)?, lane);
                (ty.is_vector() && lane.is_ptr() && pointers == ty).then_some(ty)
            }
            "shaped" => Some(ctx.with_scalar_type(ty, self.build(overloads)?)),
            "lane" => ty.is_vector().then_some(lane),
            "wider" => int(lane.int_width()? * 2),
            "narrower" => Some(ctx.with_scalar_type(ty, half_as_wide(lane)?)),
            "bits" => {
                int(lane.int_width().or(lane.float_format().map(FloatFormat::width)).filter(|_| ty.is_vector())?)
            }
            "split" => split_lanes(ctx, ty),
            "splittwice" => split_lanes(ctx, split_lanes(ctx, ty)?),
            _ => None,
        }
    }
}

fn half_as_wide(scalar: Type) -> Option<Type> {
    match scalar {
        Type::DOUBLE => Some(Type::FLOAT),
        Type::FLOAT => Some(Type::HALF),
        _ => scalar.int_width().filter(|width| width % 2 == 0).map(|width| Type::int(width / 2)),
    }
}

fn split_lanes(ctx: &Context, ty: Type) -> Option<Type> {
    let TypeKind::Vector(VectorType { element, lanes, scalable }) = ctx.type_kind(ty) else { return None };
    Some(ctx.intern_vector_type(VectorType { element: half_as_wide(element)?, lanes: lanes.checked_mul(2)?, scalable }))
}

impl Intrinsic {
    /// How many types pick one of the intrinsic's signatures.
    pub fn overload_count(self) -> usize {
        table::signature(self.index()).matches("any").count()
    }

    /// The function type at these overloaded types, if they suit the intrinsic.
    pub fn function_type(self, ctx: &Context, overloads: &[Type]) -> Option<Type> {
        let mut reader = Reader::new(ctx, self);
        let mut types = SmallVec::<[Type; 16]>::new();
        while reader.words.clone().next().is_some() {
            types.push(reader.build(overloads)?);
        }
        let (&result, params) = types.split_first()?;
        let valid = overloads.len() == self.overload_count() && !params.contains(&Type::VOID);
        valid.then(|| ctx.function_type(result, params, reader.variadic))
    }

    /// The overloaded types at which the intrinsic has this function type, if it can have it.
    pub fn match_type(self, ctx: &Context, function_type: Type) -> Option<Overloads> {
        let signature = ctx.signature(function_type);
        let overloads = self.infer_overloads(ctx, signature.result(), signature.params())?;
        (self.function_type(ctx, &overloads)? == function_type).then_some(overloads)
    }

    /// The overloaded types that a call with this result and these arguments asks for. They are not checked.
    pub fn infer_overloads(self, ctx: &Context, result: Type, args: &[Type]) -> Option<Overloads> {
        let (mut reader, mut overloads) = (Reader::new(ctx, self), Overloads::new());
        let (count, mut types) = (self.overload_count(), [result].into_iter().chain(args.iter().copied()));
        while overloads.len() < count {
            reader.infer(types.next()?, &mut overloads)?;
        }
        Some(overloads)
    }
}
