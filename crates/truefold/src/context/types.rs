//! Types as plain values, and their way into and out of a module's tables.

use std::fmt;

use truefold_ir::{self as ir, FloatFormat};

use super::{Context, depth, text};
use crate::Result;
use crate::error::{ensure, invalid};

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
    /// Any other type that a module has, such as a named structure. [`Context::describe_type`] says what it is.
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

/// What a [`Type::Other`] is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum TypeKind {
    /// A structure with an identity of its own. Only [`Module::add_struct`](crate::Module::add_struct) makes one.
    NamedStruct {
        /// Its name without the `%`, which is empty if it is numbered.
        name: String,
        /// Its fields, unless it is opaque.
        fields: Option<Vec<Type>>,
        /// Whether the fields have no padding between them.
        is_packed: bool,
    },
    /// `<{ fields }>`
    PackedStruct(Vec<Type>),
    /// The type of a function.
    Function(Signature),
    /// `target("name", types, numbers)`
    Target(String, Vec<Type>, Vec<u32>),
    /// `token`
    Token,
    /// `metadata`
    Metadata,
    /// `label`
    Label,
    /// `x86_amx`
    X86Amx,
}

/// How a type lies in memory, in bytes.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// The distance from one to the next in an array.
    pub size: u64,
    /// The alignment that the ABI asks for.
    pub align: u64,
    /// Where each field of a structure starts.
    pub offsets: Vec<u64>,
}

/// Types.
///
/// ```
/// use truefold::{Module, Type};
///
/// let mut module = Module::for_target("x86_64-linux-gnu")?;
/// let entry = module.add_struct("entry", Some(&[Type::I8, Type::PTR]), false)?;
/// let layout = module.context().layout(&entry)?;
/// assert_eq!((layout.size, layout.offsets), (16, vec![0, 8]));
/// assert_eq!(module.context().fields(&entry)?, [Type::I8, Type::PTR]);
/// # Ok::<(), truefold::Error>(())
/// ```
impl Context<'_> {
    /// One of the types that [`Type`] has no variant for.
    pub fn other_type(self, kind: TypeKind) -> Result<Type> {
        let ctx = self.inner;
        Ok(self.lift(match kind {
            TypeKind::NamedStruct { .. } => return Err(invalid!("only `add_struct` makes a named structure")),
            TypeKind::PackedStruct(fields) => ctx.struct_type(&self.lower_parts(&fields)?, true),
            TypeKind::Function(signature) => self.lower_signature(&signature)?,
            TypeKind::Target(name, types, ints) => {
                let lower =
                    |ty: &Type| if *ty == Type::Void { Ok(ir::Type::VOID) } else { Ok(self.lower_parts([ty])?[0]) };
                let types = types.iter().map(lower).collect::<Result<_>>()?;
                ctx.target_type(ir::TargetType { name: ctx.symbol(name), types, ints: ints.into() })
            }
            TypeKind::Token => ir::Type::TOKEN,
            TypeKind::Metadata => ir::Type::METADATA,
            TypeKind::Label => ir::Type::LABEL,
            TypeKind::X86Amx => ir::Type::X86_AMX,
        }))
    }

    /// What a [`Type::Other`] is.
    pub fn describe_type(self, ty: &ModuleType) -> Result<TypeKind> {
        ensure!(ty.module == self.module, "the type {} belongs to another module", ty.text);
        let (ctx, all) = (self.inner, |parts: &[ir::Type]| parts.iter().map(|&part| self.lift(part)).collect());
        Ok(match ctx.type_kind(ty.inner) {
            ir::TypeKind::Struct(Some(body)) if !ty.inner.is_identified_struct() => {
                TypeKind::PackedStruct(all(&body.fields))
            }
            ir::TypeKind::Struct(body) => TypeKind::NamedStruct {
                name: ctx.struct_name(ty.inner).map(|name| text(ctx.bytes(name))).unwrap_or_default(),
                fields: body.map(|body| all(&body.fields)),
                is_packed: body.is_some_and(|body| body.packed),
            },
            ir::TypeKind::Function(_) => TypeKind::Function(self.lift_signature(ty.inner)),
            ir::TypeKind::Target(it) => TypeKind::Target(text(ctx.bytes(it.name)), all(&it.types), it.ints.to_vec()),
            ir::TypeKind::Token => TypeKind::Token,
            ir::TypeKind::Metadata => TypeKind::Metadata,
            ir::TypeKind::Label => TypeKind::Label,
            ir::TypeKind::X86Amx => TypeKind::X86Amx,
            _ => unreachable!("`lift` gives the others variants of their own"),
        })
    }

    /// The fields of any structure that is not opaque.
    pub fn fields(self, ty: &Type) -> Result<Vec<Type>> {
        match self.inner.type_kind(self.lower(ty)?) {
            ir::TypeKind::Struct(Some(body)) => Ok(body.fields.iter().map(|&field| self.lift(field)).collect()),
            _ => Err(invalid!("{ty} has no fields")),
        }
    }

    /// How a type of fixed size lies in memory, by the module's data layout.
    pub fn layout(self, ty: &Type) -> Result<Layout> {
        let (ctx, inner) = (self.inner, self.lower_sized(ty)?);
        let size = ctx.alloc_size(inner).ok_or_else(|| invalid!("{ty} has no fixed size"))?;
        let fields = ctx.member_count(inner).filter(|_| inner.is_struct()).unwrap_or(0) as usize;
        let offsets = (0..fields).filter_map(|field| ctx.field_offset(inner, field)).collect();
        Ok(Layout { size, align: ctx.abi_align(inner).bytes(), offsets })
    }

    /// The parts of a new [`Type::Other`], which must leave it within the limit on nesting.
    pub(crate) fn lower_parts<'t>(self, parts: impl IntoIterator<Item = &'t Type>) -> Result<Box<[ir::Type]>> {
        let inside = |ty| match self.inner.type_kind(ty) {
            ir::TypeKind::Struct(Some(body)) => body.fields.to_vec(),
            ir::TypeKind::Target(target) => target.types.to_vec(),
            _ => self.inner.member_type(ty, 0).into_iter().collect(),
        };
        let mut known = Default::default();
        let lower = |part| {
            let inner = self.member_within(part, ir::MAX_NESTING)?;
            ensure!(depth(inner, &inside, &mut known) < ir::MAX_NESTING, "types nest at most {} deep", ir::MAX_NESTING);
            Ok(inner)
        };
        parts.into_iter().map(lower).collect()
    }

    /// A type that an array or a structure can hold. An opaque structure is one, though it has no size.
    fn member_within(self, ty: &Type, room: usize) -> Result<ir::Type> {
        let inner = self.lower_within(ty, room)?;
        ensure!(self.inner.is_sized(inner) || inner.is_aggregate(), "the type {ty} has no size");
        Ok(inner)
    }

    pub(crate) fn lift(self, ty: ir::Type) -> Type {
        let boxed = |part| Box::new(self.lift(part));
        match self.inner.type_kind(ty) {
            ir::TypeKind::Void => Type::Void,
            ir::TypeKind::Int(width) => Type::Int(width),
            ir::TypeKind::Float(format) => FLOATS.into_iter().find(|it| it.1 == format).expect("all are listed").0,
            ir::TypeKind::Ptr(space) => Type::Ptr(space),
            ir::TypeKind::Vector(vector) if vector.scalable => {
                Type::ScalableVector(vector.lanes, boxed(vector.element))
            }
            ir::TypeKind::Vector(vector) => Type::Vector(vector.lanes, boxed(vector.element)),
            ir::TypeKind::Array(array) => Type::Array(array.len, boxed(array.element)),
            ir::TypeKind::Struct(Some(body)) if !body.packed && !ty.is_identified_struct() => {
                Type::Struct(body.fields.iter().map(|&field| self.lift(field)).collect())
            }
            _ => Type::Other(ModuleType {
                module: self.module,
                inner: ty,
                text: truefold_text::type_text(self.inner, ty),
            }),
        }
    }

    pub(crate) fn lift_signature(self, ty: ir::Type) -> Signature {
        let signature = self.inner.signature(ty);
        let params = signature.params().iter().map(|&param| self.lift(param)).collect();
        Signature { result: self.lift(signature.result()), params, is_variadic: signature.is_variadic() }
    }

    pub(crate) fn lower(self, ty: &Type) -> Result<ir::Type> {
        self.lower_within(ty, ir::MAX_NESTING)
    }

    /// A type that memory can hold.
    pub(crate) fn lower_sized(self, ty: &Type) -> Result<ir::Type> {
        let inner = self.lower(ty)?;
        ensure!(self.inner.is_sized(inner), "the type {ty} has no size");
        Ok(inner)
    }

    pub(crate) fn lower_signature(self, signature: &Signature) -> Result<ir::Type> {
        let passed = |ty: &Type| {
            let inner = self.lower(ty)?;
            let is_value = !matches!(inner, ir::Type::VOID | ir::Type::LABEL) && !inner.is_function();
            ensure!(is_value, "a function cannot take or return a {ty}");
            Ok(inner)
        };
        let params = signature.params.iter().map(passed).collect::<Result<Vec<_>>>()?;
        let result = if signature.result == Type::Void { ir::Type::VOID } else { passed(&signature.result)? };
        ensure!(result != ir::Type::METADATA, "a function cannot return metadata");
        Ok(self.inner.function_type(result, &params, signature.is_variadic))
    }

    fn lower_within(self, ty: &Type, room: usize) -> Result<ir::Type> {
        ensure!(room > 0, "types nest at most {} deep", ir::MAX_NESTING);
        let part = |part: &Type| self.member_within(part, room - 1);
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
                self.inner.intern_vector_type(ir::VectorType { element, lanes, scalable })
            }
            Type::Array(len, ref element) => self.inner.array_type(part(element)?, len),
            Type::Struct(ref fields) => {
                self.inner.struct_type(&fields.iter().map(part).collect::<Result<Vec<_>>>()?, false)
            }
            Type::Other(ref other) => {
                ensure!(other.module == self.module, "the type {ty} belongs to another module");
                other.inner
            }
            ref float => ir::Type::float(float.float_format()),
        })
    }
}
