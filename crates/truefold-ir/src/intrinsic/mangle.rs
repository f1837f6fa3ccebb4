//! The suffixes that tell an intrinsic's signatures apart.

use super::Intrinsic;
use crate::{Context, FloatFormat, Type, TypeKind};

/// What is still to be written.
enum Piece {
    Type(Type),
    Text(&'static str),
    Number(u32),
}

impl Intrinsic {
    /// The name of the intrinsic's declaration at these overloaded types, such as `llvm.umax.v4i32`.
    pub fn mangled_name(self, ctx: &Context, overloads: &[Type]) -> Vec<u8> {
        self.mangle(ctx, overloads).0
    }

    /// The name, and whether it needs a number to be unique, as it does if a structure in it has no name.
    pub(crate) fn mangle(self, ctx: &Context, overloads: &[Type]) -> (Vec<u8>, bool) {
        let (mut name, mut ambiguous) = (self.name().as_bytes().to_vec(), false);
        let mut stack: Vec<_> = overloads.iter().rev().flat_map(|&ty| [Piece::Type(ty), Piece::Text(".")]).collect();
        while let Some(piece) = stack.pop() {
            match piece {
                Piece::Text(text) => name.extend(text.bytes()),
                Piece::Number(number) => name.extend(number.to_string().bytes()),
                Piece::Type(ty) if ty.is_identified_struct() => {
                    ambiguous |= ctx.struct_name(ty).is_none();
                    name.extend(
                        [&b"s_"[..], ctx.struct_name(ty).map_or(&[][..], |name| ctx.bytes(name)), b"s"].concat(),
                    );
                }
                Piece::Type(ty) => {
                    let rest = stack.len();
                    spell(ctx, ty, &mut name, &mut stack);
                    stack[rest..].reverse();
                }
            }
        }
        (name, ambiguous)
    }
}

/// Writes the start of a type, and lists what follows in order.
fn spell(ctx: &Context, ty: Type, name: &mut Vec<u8>, then: &mut Vec<Piece>) {
    let types = |types: &[Type]| types.iter().copied().map(Piece::Type).collect::<Vec<_>>();
    match ctx.type_kind(ty) {
        TypeKind::Void => name.extend(b"isVoid"),
        TypeKind::Label => name.extend(b"label"),
        TypeKind::Metadata => name.extend(b"Metadata"),
        TypeKind::Token => name.extend(b"token"),
        TypeKind::X86Amx => name.extend(b"x86amx"),
        TypeKind::Int(width) => then.extend([Piece::Text("i"), Piece::Number(width)]),
        TypeKind::Ptr(space) => then.extend([Piece::Text("p"), Piece::Number(space)]),
        TypeKind::Float(FloatFormat::BFloat) => name.extend(b"bf16"),
        TypeKind::Float(FloatFormat::PpcDoubleDouble) => name.extend(b"ppcf128"),
        TypeKind::Float(format) => then.extend([Piece::Text("f"), Piece::Number(format.width())]),
        TypeKind::Vector(vector) => {
            name.extend(if vector.scalable { "nxv" } else { "v" }.bytes());
            then.extend([Piece::Number(vector.lanes), Piece::Type(vector.element)]);
        }
        TypeKind::Array(array) => {
            name.extend(format!("a{}", array.len).bytes());
            then.push(Piece::Type(array.element));
        }
        TypeKind::Struct(body) => {
            name.extend(b"sl_");
            then.extend(types(body.map_or(&[], |body| &body.fields)));
            then.push(Piece::Text("s"));
        }
        TypeKind::Function(signature) => {
            then.extend([Piece::Text("f_"), Piece::Type(signature.result())]);
            then.extend(types(signature.params()));
            then.push(Piece::Text(if signature.is_variadic() { "varargf" } else { "f" }));
        }
        TypeKind::Target(target) => {
            name.extend([b"t", ctx.bytes(target.name)].concat());
            let ints = target.ints.iter().copied().map(Piece::Number);
            then.extend(types(&target.types).into_iter().chain(ints).flat_map(|piece| [Piece::Text("_"), piece]));
            then.push(Piece::Text("t"));
        }
    }
}
