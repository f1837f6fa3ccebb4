//! Types. Scalars are spelled out in their handle, and the rest are interned.

use std::borrow::Borrow;
use std::num::NonZeroU32;
use std::sync::OnceLock;

use crate::intern::Interner;
use crate::table::Table;
use crate::{Context, Symbol, keywords};

keywords! {
    /// A floating-point format.
    pub enum FloatFormat {
        Half = "half",
        BFloat = "bfloat",
        Single = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Quad = "fp128",
        PpcDoubleDouble = "ppc_fp128",
    }
}

impl FloatFormat {
    /// The width of a value's bit pattern.
    pub const fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Quad | Self::PpcDoubleDouble => 128,
        }
    }
}

/// A type. Two types are the same exactly when their handles are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type(NonZeroU32);

/// The top bits of a [`Type`]. The rest is a width, an address space, or an index into a table.
mod tag {
    pub const SHIFT: u32 = 28;
    pub const SIMPLE: u32 = 1;
    pub const INT: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const PTR: u32 = 4;
    pub const VECTOR: u32 = 5;
    pub const ARRAY: u32 = 6;
    pub const STRUCT: u32 = 7;
    pub const NAMED: u32 = 8;
    pub const FUNCTION: u32 = 9;
    pub const TARGET: u32 = 10;
}

/// What a [`Type`] is made of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TypeKind<'a> {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `metadata`
    Metadata,
    /// `token`
    Token,
    /// `x86_amx`
    X86Amx,
    /// An integer of this width.
    Int(u32),
    /// A floating-point number.
    Float(FloatFormat),
    /// A pointer into this address space.
    Ptr(u32),
    /// A fixed or scalable vector.
    Vector(VectorType),
    /// An array.
    Array(ArrayType),
    /// A literal or identified structure. An opaque one has no body.
    Struct(Option<&'a StructType>),
    /// A function's signature.
    Function(&'a FunctionType),
    /// `target("name", ...)`
    Target(&'a TargetType),
}

/// `<lanes x element>`, or `<vscale x lanes x element>`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct VectorType {
    /// The type of a lane.
    pub element: Type,
    /// The number of lanes, or their least number if the vector is scalable.
    pub lanes: u32,
    /// Whether `vscale` multiplies the number of lanes.
    pub scalable: bool,
}

/// `[len x element]`
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ArrayType {
    /// The type of an element.
    pub element: Type,
    /// The number of elements.
    pub len: u64,
}

/// The body of a structure.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct StructType {
    /// The fields in order.
    pub fields: Box<[Type]>,
    /// Whether the fields follow each other with no padding.
    pub packed: bool,
}

/// `result (params, ...)`
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct FunctionType {
    /// The result, then the parameters, then `void` if the function is variadic: the key that it is interned by.
    parts: Box<[Type]>,
}

impl FunctionType {
    /// The return type.
    #[inline]
    pub fn result(&self) -> Type {
        self.parts[0]
    }

    /// The fixed parameters.
    #[inline]
    pub fn params(&self) -> &[Type] {
        &self.parts[1..self.parts.len() - usize::from(self.is_variadic())]
    }

    /// Whether more arguments may follow the fixed ones.
    #[inline]
    pub fn is_variadic(&self) -> bool {
        self.parts[1..].last() == Some(&Type::VOID)
    }
}

impl Borrow<[Type]> for FunctionType {
    fn borrow(&self) -> &[Type] {
        &self.parts
    }
}

/// A type whose meaning belongs to a target.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct TargetType {
    /// The name, such as `spirv.Image`.
    pub name: Symbol,
    /// The type parameters.
    pub types: Box<[Type]>,
    /// The integer parameters.
    pub ints: Box<[u32]>,
}

struct NamedStruct {
    name: Option<Symbol>,
    body: OnceLock<StructType>,
}

#[derive(Default)]
pub(crate) struct TypeTables {
    vectors: Interner<VectorType>,
    arrays: Interner<ArrayType>,
    structs: Interner<StructType>,
    named: Table<NamedStruct>,
    functions: Interner<FunctionType>,
    targets: Interner<TargetType>,
}

impl TypeTables {
    pub fn settle(&mut self) {
        self.vectors.settle();
        self.arrays.settle();
        self.structs.settle();
        self.named.settle();
        self.functions.settle();
    }
}

#[expect(missing_docs, reason = "each is the type that it spells")]
impl Type {
    pub const VOID: Self = Self::pack(tag::SIMPLE, 0);
    pub const LABEL: Self = Self::pack(tag::SIMPLE, 1);
    pub const METADATA: Self = Self::pack(tag::SIMPLE, 2);
    pub const TOKEN: Self = Self::pack(tag::SIMPLE, 3);
    pub const X86_AMX: Self = Self::pack(tag::SIMPLE, 4);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const HALF: Self = Self::float(FloatFormat::Half);
    pub const BFLOAT: Self = Self::float(FloatFormat::BFloat);
    pub const FLOAT: Self = Self::float(FloatFormat::Single);
    pub const DOUBLE: Self = Self::float(FloatFormat::Double);
    pub const PTR: Self = Self::ptr(0);
}

impl Type {
    /// The widest integer type that LLVM allows.
    pub const MAX_INT_WIDTH: u32 = 1 << 23;
    /// The highest address space that LLVM allows.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    #[inline]
    const fn pack(tag: u32, payload: usize) -> Self {
        assert!(payload < 1 << tag::SHIFT);
        Self(NonZeroU32::new(tag << tag::SHIFT | payload as u32).expect("no tag is zero"))
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0.get() >> tag::SHIFT
    }

    #[inline]
    const fn payload(self) -> u32 {
        self.0.get() & ((1 << tag::SHIFT) - 1)
    }

    /// `iN`
    #[inline]
    pub const fn int(width: u32) -> Self {
        Self::pack(tag::INT, width as usize)
    }

    /// The floating-point type of a format.
    #[inline]
    pub const fn float(format: FloatFormat) -> Self {
        Self::pack(tag::FLOAT, format as usize)
    }

    /// `ptr addrspace(N)`
    #[inline]
    pub const fn ptr(address_space: u32) -> Self {
        Self::pack(tag::PTR, address_space as usize)
    }

    /// The width of a scalar integer type.
    #[inline]
    pub fn int_width(self) -> Option<u32> {
        self.is_int().then(|| self.payload())
    }

    /// The format of a scalar floating-point type.
    #[inline]
    pub fn float_format(self) -> Option<FloatFormat> {
        self.is_float().then(|| FloatFormat::ALL[self.payload() as usize])
    }

    /// The address space of a scalar pointer type.
    #[inline]
    pub fn address_space(self) -> Option<u32> {
        self.is_ptr().then(|| self.payload())
    }

    /// Whether this is a scalar integer type.
    #[inline]
    pub fn is_int(self) -> bool {
        self.tag() == tag::INT
    }

    /// Whether this is a scalar floating-point type.
    #[inline]
    pub fn is_float(self) -> bool {
        self.tag() == tag::FLOAT
    }

    /// Whether this is a scalar pointer type.
    #[inline]
    pub fn is_ptr(self) -> bool {
        self.tag() == tag::PTR
    }

    /// Whether this is a fixed or scalable vector type.
    #[inline]
    pub fn is_vector(self) -> bool {
        self.tag() == tag::VECTOR
    }

    /// Whether this is an array type.
    #[inline]
    pub fn is_array(self) -> bool {
        self.tag() == tag::ARRAY
    }

    /// Whether this is a structure type, literal or identified.
    #[inline]
    pub fn is_struct(self) -> bool {
        matches!(self.tag(), tag::STRUCT | tag::NAMED)
    }

    /// Whether this is a structure type with an identity of its own: `%name` or `%0`.
    #[inline]
    pub fn is_identified_struct(self) -> bool {
        self.tag() == tag::NAMED
    }

    /// Whether this is an array or structure type.
    #[inline]
    pub fn is_aggregate(self) -> bool {
        self.is_array() || self.is_struct()
    }

    /// Whether this is made of other types, or could be: anything but a scalar or a simple keyword.
    #[inline]
    pub fn is_compound(self) -> bool {
        self.tag() >= tag::VECTOR
    }

    /// Whether this is a function type.
    #[inline]
    pub fn is_function(self) -> bool {
        self.tag() == tag::FUNCTION
    }
}

impl Context {
    /// What a type is made of.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> TypeKind<'_> {
        let (tables, index) = (&self.types, ty.payload() as usize);
        match ty.tag() {
            tag::INT => TypeKind::Int(ty.payload()),
            tag::FLOAT => TypeKind::Float(FloatFormat::ALL[index]),
            tag::PTR => TypeKind::Ptr(ty.payload()),
            tag::VECTOR => TypeKind::Vector(tables.vectors[index]),
            tag::ARRAY => TypeKind::Array(tables.arrays[index]),
            tag::STRUCT => TypeKind::Struct(Some(&tables.structs[index])),
            tag::NAMED => TypeKind::Struct(tables.named[index].body.get()),
            tag::FUNCTION => TypeKind::Function(&tables.functions[index]),
            tag::TARGET => TypeKind::Target(&tables.targets[index]),
            _ => [TypeKind::Void, TypeKind::Label, TypeKind::Metadata, TypeKind::Token, TypeKind::X86Amx][index],
        }
    }

    /// `<lanes x element>`
    pub fn vector_type(&self, element: Type, lanes: u32) -> Type {
        self.intern_vector_type(VectorType { element, lanes, scalable: false })
    }

    /// A fixed or scalable vector type.
    pub fn intern_vector_type(&self, vector: VectorType) -> Type {
        Type::pack(tag::VECTOR, self.types.vectors.intern(vector))
    }

    /// `[len x element]`
    pub fn array_type(&self, element: Type, len: u64) -> Type {
        Type::pack(tag::ARRAY, self.types.arrays.intern(ArrayType { element, len }))
    }

    /// A literal structure type.
    pub fn struct_type(&self, fields: &[Type], packed: bool) -> Type {
        Type::pack(tag::STRUCT, self.types.structs.intern(StructType { fields: fields.into(), packed }))
    }

    /// A new identified structure type, opaque until [`Self::set_struct_body`]. The caller keeps names unique.
    pub fn new_struct_type(&self, name: Option<Symbol>) -> Type {
        Type::pack(tag::NAMED, self.types.named.push(NamedStruct { name, body: OnceLock::new() }))
    }

    /// Gives an opaque structure its body. Returns false, and changes nothing, for any other type.
    pub fn set_struct_body(&self, ty: Type, body: StructType) -> bool {
        ty.is_identified_struct() && self.types.named[ty.payload() as usize].body.set(body).is_ok()
    }

    /// The names of all identified structure types, used or not.
    pub fn struct_names(&self) -> impl Iterator<Item = Symbol> {
        self.types.named.iter().filter_map(|(_, named)| named.name)
    }

    /// The name of an identified structure type.
    pub fn struct_name(&self, ty: Type) -> Option<Symbol> {
        ty.is_identified_struct().then(|| self.types.named[ty.payload() as usize].name)?
    }

    /// `result (params)`, or `result (params, ...)`. No parameter may be `void`.
    pub fn function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        let mut parts = smallvec::SmallVec::<[Type; 16]>::new();
        parts.push(result);
        parts.extend_from_slice(params);
        parts.extend(variadic.then_some(Type::VOID));
        let index = self.types.functions.intern_with(&parts[..], || FunctionType { parts: parts[..].into() });
        Type::pack(tag::FUNCTION, index)
    }

    /// A target extension type.
    pub fn target_type(&self, target: TargetType) -> Type {
        Type::pack(tag::TARGET, self.types.targets.intern(target))
    }

    /// Whether any target extension type has been made.
    pub(crate) fn has_target_types(&self) -> bool {
        self.types.targets.count() > 0
    }

    /// The parts of a function type.
    ///
    /// # Panics
    /// If `ty` is another kind of type.
    #[inline]
    pub fn signature(&self, ty: Type) -> &FunctionType {
        assert!(ty.is_function());
        &self.types.functions[ty.payload() as usize]
    }

    /// The shape of a vector type.
    #[inline]
    pub fn as_vector(&self, ty: Type) -> Option<VectorType> {
        ty.is_vector().then(|| self.types.vectors[ty.payload() as usize])
    }

    /// The number of lanes of a fixed vector type.
    #[inline]
    pub fn fixed_lanes(&self, ty: Type) -> Option<u32> {
        self.as_vector(ty).filter(|vector| !vector.scalable).map(|vector| vector.lanes)
    }

    /// The type of a vector's lanes, or any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |vector| vector.element)
    }

    /// The width of an integer type, or of the lanes of an integer vector type.
    #[inline]
    pub fn lane_width(&self, ty: Type) -> Option<u32> {
        self.scalar_type(ty).int_width()
    }

    /// A vector of `scalar` with as many lanes as `shape`, or `scalar` itself if `shape` is no vector.
    #[inline]
    pub fn with_scalar_type(&self, shape: Type, scalar: Type) -> Type {
        self.as_vector(shape).map_or(scalar, |v| self.intern_vector_type(VectorType { element: scalar, ..v }))
    }

    /// The number of members of a structure, an array or a fixed vector.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.type_kind(ty) {
            TypeKind::Struct(body) => body.map(|body| body.fields.len() as u64),
            TypeKind::Array(array) => Some(array.len),
            _ => self.fixed_lanes(ty).map(u64::from),
        }
    }

    /// The type of a structure's field, or of any element of an array or a vector.
    #[inline]
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_kind(ty) {
            TypeKind::Struct(body) => body?.fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array(ArrayType { element, .. }) | TypeKind::Vector(VectorType { element, .. }) => Some(element),
            _ => None,
        }
    }
}
