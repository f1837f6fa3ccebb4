//! The records of the type table.

use truefold_ir::{ArrayType, Context, FloatFormat, StructType, Symbol, TargetType, Type, TypeKind, VectorType};

use super::Port;
use super::codes::ty::*;
use super::numbers::{address_space, int_width};
use super::port::item;
use crate::error::{Result, ensure, error};

/// The types whose records have no fields.
const SIMPLE: [(u32, Type); 12] = [
    (VOID, Type::VOID),
    (LABEL, Type::LABEL),
    (METADATA, Type::METADATA),
    (TOKEN, Type::TOKEN),
    (X86_AMX, Type::X86_AMX),
    (HALF, Type::HALF),
    (BFLOAT, Type::BFLOAT),
    (FLOAT, Type::FLOAT),
    (DOUBLE, Type::DOUBLE),
    (X86_FP80, Type::float(FloatFormat::X86Fp80)),
    (FP128, Type::float(FloatFormat::Quad)),
    (PPC_FP128, Type::float(FloatFormat::PpcDoubleDouble)),
];

/// A type, taken apart.
#[derive(Default)]
pub struct TypeRecord {
    pub code: u32,
    /// It stands in a record of its own, before this one.
    pub name: Option<Symbol>,
    /// A width, an address space or a length.
    size: u64,
    /// Scalable, packed or variadic.
    flag: bool,
    pub types: Vec<Type>,
    ints: Vec<u32>,
}

impl TypeRecord {
    pub fn blank(code: u32, name: Option<Symbol>) -> Self {
        Self { code, name, ..Self::default() }
    }

    pub fn layout<'a, P: Port<'a>>(&mut self, io: &mut P) -> Result {
        match self.code {
            INTEGER | POINTER => io.field(&mut self.size),
            TYPED_POINTER => io.pass(0).and_then(|_pointee| io.field(&mut self.size)),
            ARRAY | VECTOR => {
                io.field(&mut self.size)?;
                io.ty(item(&mut self.types, 0, &Type::VOID))?;
                if io.has(1, self.flag) { io.field(&mut self.flag) } else { Ok(()) }
            }
            OPAQUE | LITERAL_STRUCT | NAMED_STRUCT | FUNCTION => {
                io.field(&mut self.flag)?;
                io.rest(&mut self.types, Type::VOID, P::ty)
            }
            TARGET => {
                io.counted(&mut self.types, Type::VOID, P::ty)?;
                io.rest(&mut self.ints, 0, P::field)
            }
            _ => Ok(()),
        }
    }

    pub fn of(ctx: &Context, ty: Type) -> Self {
        let record =
            |code, size, flag, types| Self { code, name: ctx.struct_name(ty), size, flag, types, ints: vec![] };
        match ctx.type_kind(ty) {
            TypeKind::Int(width) => record(INTEGER, width.into(), false, vec![]),
            TypeKind::Ptr(space) => record(POINTER, space.into(), false, vec![]),
            TypeKind::Vector(vector) => record(VECTOR, vector.lanes.into(), vector.scalable, vec![vector.element]),
            TypeKind::Array(ArrayType { element, len }) => record(ARRAY, len, false, vec![element]),
            TypeKind::Struct(None) => record(OPAQUE, 0, false, vec![]),
            TypeKind::Struct(Some(body)) => {
                let code = if ty.is_identified_struct() { NAMED_STRUCT } else { LITERAL_STRUCT };
                record(code, 0, body.packed, body.fields.to_vec())
            }
            TypeKind::Function(function) => {
                record(FUNCTION, 0, function.is_variadic(), [&[function.result()], function.params()].concat())
            }
            TypeKind::Target(TargetType { name, types, ints }) => {
                Self { name: Some(*name), ints: ints.to_vec(), ..record(TARGET, 0, false, types.to_vec()) }
            }
            _ => Self::blank(SIMPLE.iter().find(|entry| entry.1 == ty).expect("the rest are simple").0, None),
        }
    }

    pub fn build(&self, ctx: &Context) -> Result<Type> {
        let Self { code, name, size, flag, ref types, ref ints } = *self;
        self.check_parts(ctx)?;
        Ok(match code {
            INTEGER => Type::int(int_width(size)?),
            POINTER | TYPED_POINTER => Type::ptr(address_space(size)?),
            X86_MMX => ctx.vector_type(Type::I64, 1),
            ARRAY => ctx.array_type(types[0], size),
            VECTOR => {
                ensure!((1..=u32::MAX.into()).contains(&size), "a vector cannot have {size} lanes");
                ctx.intern_vector_type(VectorType { element: types[0], lanes: size as u32, scalable: flag })
            }
            OPAQUE => ctx.new_struct_type(name),
            LITERAL_STRUCT => ctx.struct_type(types, flag),
            NAMED_STRUCT => {
                let ty = ctx.new_struct_type(name);
                ctx.set_struct_body(ty, StructType { fields: types[..].into(), packed: flag });
                ty
            }
            FUNCTION => ctx.function_type(types[0], &types[1..], flag),
            TARGET => {
                let name = name.unwrap_or_else(|| ctx.symbol(""));
                ctx.target_type(TargetType { name, types: types[..].into(), ints: ints[..].into() })
            }
            _ => SIMPLE.iter().find(|entry| entry.0 == code).ok_or_else(|| error!("unknown type record {code}"))?.1,
        })
    }

    fn check_parts(&self, ctx: &Context) -> Result {
        let is_value = |ty: &Type| *ty != Type::VOID && !ty.is_function();
        let is_member = |ty: &Type| is_value(ty) && ![Type::LABEL, Type::METADATA, Type::TOKEN].contains(ty);
        let valid = match (self.code, &self.types[..]) {
            (VECTOR, &[lane]) => {
                matches!(
                    ctx.type_kind(lane),
                    TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr(_) | TypeKind::Target(_)
                )
            }
            (ARRAY, [element]) => is_member(element) && *element != Type::X86_AMX,
            (FUNCTION, [result, params @ ..]) => {
                !result.is_function() && ![Type::LABEL, Type::METADATA].contains(result) && params.iter().all(is_value)
            }
            (FUNCTION, []) => false,
            (TARGET, _) => true,
            (_, fields) => fields.iter().all(is_member),
        };
        ensure!(valid, "a type is made of a type that it cannot hold");
        Ok(())
    }
}
