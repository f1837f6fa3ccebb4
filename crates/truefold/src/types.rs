//! Types as plain values, and their way into and out of a module's tables.

use std::fmt;

use truefold_ir::{self as ir, FloatFormat, TypeKind};

use crate::Result;
use crate::error::ensure;

/// A type. It is a plain value, which any module takes; one that LLVM does not allow is refused where it is used.
///
/// ```
/// use truefold::Type;
///
/// let pair = Type::Struct(vec![Type::PTR, Type::vector(4, Type::Float)]);
/// assert_eq!(Type::array(2, pair).to_string(), "[2 x { ptr, <4 x float> }]");
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Type {
    /// `void`
    Void,
    /// An integer of this many bits.
    Int(u32),
    /// `half`
    Half,
    /// `bfloat`
    BFloat,
    /// `float`
    Float,
    /// `double`
    Double,
    /// `x86_fp80`
    X86Fp80,
    /// `fp128`
    Fp128,
    /// `ppc_fp128`
    PpcFp128,
    /// A pointer into this address space.
    Ptr(u32),
    /// A vector with this many lanes.
    Vector(u32, Box<Type>),
    /// A vector with `vscale` times this many lanes.
    ScalableVector(u32, Box<Type>),
    /// An array of this length.
    Array(u64, Box<Type>),
    /// A structure that has no name and is not packed.
    Struct(Vec<Type>),
    /// Any other type that a module has, such as a named structure.
    Other(ModuleType),
}

/// A type that belongs to the module that it came from. Any other module refuses it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ModuleType {
    module: u64,
    inner: ir::Type,
    text: String,
}

const FLOATS: [(Type, FloatFormat); 7] = [
    (Type::Half, FloatFormat::Half),
    (Type::BFloat, FloatFormat::BFloat),
    (Type::Float, FloatFormat::Single),
    (Type::Double, FloatFormat::Double),
    (Type::X86Fp80, FloatFormat::X86Fp80),
    (Type::Fp128, FloatFormat::Quad),
    (Type::PpcFp128, FloatFormat::PpcDoubleDouble),
];

impl Type {
    /// `i1`
    pub const I1: Self = Self::Int(1);
    /// `i8`
    pub const I8: Self = Self::Int(8);
    /// `i16`
    pub const I16: Self = Self::Int(16);
    /// `i32`
    pub const I32: Self = Self::Int(32);
    /// `i64`
    pub const I64: Self = Self::Int(64);
    /// `ptr`
    pub const PTR: Self = Self::Ptr(0);

    /// `<lanes x lane>`
    pub fn vector(lanes: u32, lane: Self) -> Self {
        Self::Vector(lanes, Box::new(lane))
    }

    /// `[len x element]`
    pub fn array(len: u64, element: Self) -> Self {
        Self::Array(len, Box::new(element))
    }

    fn float_format(&self) -> FloatFormat {
        FLOATS.into_iter().find(|(ty, _)| ty == self).expect("the other types are matched first").1
    }
}

/// The text form.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(width) => write!(f, "i{width}"),
            Self::Ptr(0) => f.write_str("ptr"),
            Self::Ptr(space) => write!(f, "ptr addrspace({space})"),
            Self::Vector(lanes, lane) => write!(f, "<{lanes} x {lane}>"),
            Self::ScalableVector(lanes, lane) => write!(f, "<vscale x {lanes} x {lane}>"),
            Self::Array(len, element) => write!(f, "[{len} x {element}]"),
            Self::Struct(fields) if fields.is_empty() => f.write_str("{}"),
            Self::Struct(fields) => write!(f, "{{ {} }}", list(fields.iter().cloned())),
            Self::Other(other) => f.write_str(&other.text),
            float => float.float_format().fmt(f),
        }
    }
}

/// Types with commas between them.
pub(crate) fn list(types: impl Iterator<Item = Type>) -> String {
    types.map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ")
}

/// What a function takes and returns.
///
/// ```
/// use truefold::{Signature, Type};
///
/// let printf = Signature::new(Type::I32, [Type::PTR]).variadic();
/// assert!(printf.is_variadic && printf.params == [Type::PTR]);
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The type of the result.
    pub result: Type,
    /// The types of the fixed parameters.
    pub params: Vec<Type>,
    /// Whether more arguments may follow them.
    pub is_variadic: bool,
}

impl Signature {
    /// A signature with fixed parameters.
    pub fn new(result: Type, params: impl IntoIterator<Item = Type>) -> Self {
        Self { result, params: params.into_iter().collect(), is_variadic: false }
    }

    /// The same, with `...` after the parameters.
    #[must_use]
    pub fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }
}

/// The tables of one module, with the number that tells its types from another's.
#[derive(Clone, Copy)]
pub(crate) struct Types<'a> {
    pub ctx: &'a ir::Context,
    pub module: u64,
}

impl Types<'_> {
    pub fn lift(self, ty: ir::Type) -> Type {
        let boxed = |part| Box::new(self.lift(part));
        match self.ctx.type_kind(ty) {
            TypeKind::Void => Type::Void,
            TypeKind::Int(width) => Type::Int(width),
            TypeKind::Float(format) => FLOATS.into_iter().find(|it| it.1 == format).expect("all are listed").0,
            TypeKind::Ptr(space) => Type::Ptr(space),
            TypeKind::Vector(vector) if vector.scalable => Type::ScalableVector(vector.lanes, boxed(vector.element)),
            TypeKind::Vector(vector) => Type::Vector(vector.lanes, boxed(vector.element)),
            TypeKind::Array(array) => Type::Array(array.len, boxed(array.element)),
            TypeKind::Struct(Some(body)) if !body.packed && !ty.is_identified_struct() => {
                Type::Struct(body.fields.iter().map(|&field| self.lift(field)).collect())
            }
            _ => {
                Type::Other(ModuleType { module: self.module, inner: ty, text: truefold_text::type_text(self.ctx, ty) })
            }
        }
    }

    pub fn lift_signature(self, ty: ir::Type) -> Signature {
        let signature = self.ctx.signature(ty);
        let params = signature.params().iter().map(|&param| self.lift(param)).collect();
        Signature { result: self.lift(signature.result()), params, is_variadic: signature.is_variadic() }
    }

    pub fn lower(self, ty: &Type) -> Result<ir::Type> {
        self.lower_within(ty, ir::MAX_NESTING)
    }

    /// A type that memory can hold.
    pub fn lower_sized(self, ty: &Type) -> Result<ir::Type> {
        self.sized_within(ty, ir::MAX_NESTING)
    }

    pub fn lower_signature(self, signature: &Signature) -> Result<ir::Type> {
        let params = signature.params.iter().map(|param| self.lower_sized(param)).collect::<Result<Vec<_>>>()?;
        let result = if signature.result == Type::Void { ir::Type::VOID } else { self.lower_sized(&signature.result)? };
        Ok(self.ctx.function_type(result, &params, signature.is_variadic))
    }

    fn sized_within(self, ty: &Type, room: usize) -> Result<ir::Type> {
        let inner = self.lower_within(ty, room)?;
        ensure!(self.ctx.is_sized(inner), "the type {ty} has no size");
        Ok(inner)
    }

    fn lower_within(self, ty: &Type, room: usize) -> Result<ir::Type> {
        ensure!(room > 0, "types nest at most {} deep", ir::MAX_NESTING);
        let part = |part: &Type| self.sized_within(part, room - 1);
        Ok(match *ty {
            Type::Void => ir::Type::VOID,
            Type::Int(width) => {
                ensure!((1..=ir::Type::MAX_INT_WIDTH).contains(&width), "no integer has {width} bits");
                ir::Type::int(width)
            }
            Type::Ptr(space) => {
                ensure!(space <= ir::Type::MAX_ADDRESS_SPACE, "there is no address space {space}");
                ir::Type::ptr(space)
            }
            Type::Vector(lanes, ref lane) | Type::ScalableVector(lanes, ref lane) => {
                let (element, scalable) = (part(lane)?, matches!(ty, Type::ScalableVector(..)));
                let is_lane = element.is_int() || element.is_float() || element.is_ptr();
                ensure!(is_lane && lanes > 0, "a vector has one or more numbers or pointers, unlike {ty}");
                self.ctx.intern_vector_type(ir::VectorType { element, lanes, scalable })
            }
            Type::Array(len, ref element) => self.ctx.array_type(part(element)?, len),
            Type::Struct(ref fields) => {
                self.ctx.struct_type(&fields.iter().map(part).collect::<Result<Vec<_>>>()?, false)
            }
            Type::Other(ref other) => {
                ensure!(other.module == self.module, "the type {ty} belongs to another module");
                other.inner
            }
            ref float => ir::Type::float(float.float_format()),
        })
    }
}
