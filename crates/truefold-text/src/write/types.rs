//! Types.

use truefold_ir::{StructType, Type, TypeKind};

use super::UNKNOWN;
use super::numbering::Numbering;
use super::text::Text;

impl Numbering<'_> {
    pub fn ty(&self, out: &mut Text, ty: Type) {
        if ty.is_identified_struct() {
            match (self.ctx.struct_name(ty), self.struct_number(ty)) {
                (Some(name), _) => out.put("%").name(self.ctx.bytes(name)),
                (None, Some(number)) => out.put("%").number(number),
                (None, None) => out.put("%").put(UNKNOWN),
            };
            return;
        }
        match self.ctx.type_kind(ty) {
            TypeKind::Void => out.put("void"),
            TypeKind::Label => out.put("label"),
            TypeKind::Metadata => out.put("metadata"),
            TypeKind::Token => out.put("token"),
            TypeKind::X86Amx => out.put("x86_amx"),
            TypeKind::Int(width) => out.put("i").number(width),
            TypeKind::Float(format) => out.put(format.keyword()),
            TypeKind::Ptr(0) => out.put("ptr"),
            TypeKind::Ptr(space) => out.put("ptr").address_space(space),
            TypeKind::Vector(vector) => {
                self.ty(
                    out.put("<").put_if(vector.scalable, "vscale x ").number(vector.lanes).put(" x "),
                    vector.element,
                );
                out.put(">")
            }
            TypeKind::Array(array) => {
                self.ty(out.put("[").number(array.len).put(" x "), array.element);
                out.put("]")
            }
            TypeKind::Struct(body) => self.struct_body(out, body),
            TypeKind::Function(signature) => {
                self.ty(out, signature.result());
                out.put(" (").list(signature.params(), |out, &param| self.ty(out, param));
                out.end_parameters(signature.is_variadic(), signature.params().len())
            }
            TypeKind::Target(target) => {
                out.put("target(").quoted(self.ctx.bytes(target.name));
                target.types.iter().for_each(|&ty| self.ty(out.put(", "), ty));
                target.ints.iter().for_each(|&int| _ = out.put(", ").number(int));
                out.put(")")
            }
        };
    }

    pub fn struct_body<'t>(&self, out: &'t mut Text, body: Option<&StructType>) -> &'t mut Text {
        match body {
            Some(body) => out.fields(&body.fields, body.packed, |out, field| self.ty(out, field)),
            None => out.put("opaque"),
        }
    }
}

impl Text {
    /// The fields of a structure, as a type or as a constant.
    pub fn fields<T: Copy>(&mut self, fields: &[T], packed: bool, put: impl FnMut(&mut Self, T)) -> &mut Self {
        let padded = !fields.is_empty();
        self.put_if(packed, "<").put("{").put_if(padded, " ").list(fields.iter().copied(), put);
        self.put_if(padded, " ").put("}").put_if(packed, ">")
    }

    /// Closes a list of `count` parameters or arguments.
    #[inline]
    pub fn end_parameters(&mut self, variadic: bool, count: usize) -> &mut Self {
        self.put_if(variadic && count > 0, ", ").put_if(variadic, "...").put(")")
    }
}
