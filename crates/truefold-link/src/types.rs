//! Bringing types from one module into another. Structures that differ only in a number after their name become one.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Context, StructType, TargetType, Type, TypeKind, VectorType};

/// The named structures of the joined module.
#[derive(Default)]
pub(crate) struct Structs {
    /// By name, less any number.
    by_stem: FxHashMap<Vec<u8>, Vec<Type>>,
    by_body: FxHashMap<(Vec<u8>, StructType), Type>,
    names: FxHashSet<Vec<u8>>,
}

fn stem(name: &[u8]) -> &[u8] {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    name[..name.len() - digits].strip_suffix(b".").filter(|_| digits > 0).unwrap_or(name)
}

impl Structs {
    fn find(&mut self, ctx: &Context, name: Option<&[u8]>, body: Option<StructType>) -> Type {
        let stem = name.map(stem).unwrap_or_default().to_vec();
        let key = body.clone().map(|body| (stem.clone(), body));
        if let Some(&equal) = key.as_ref().and_then(|key| self.by_body.get(key)) {
            return equal;
        }
        // An opaque structure stands for any of its name. Only the first of a name can be one.
        let namesakes = self.by_stem.entry(stem.clone()).or_default();
        let fits =
            |&ty: &Type| name.is_some() && (body.is_none() || matches!(ctx.type_kind(ty), TypeKind::Struct(None)));
        let ty = namesakes.first().copied().filter(fits).unwrap_or_else(|| {
            let numbered = (namesakes.len()..).map(|number| [&stem[..], format!(".{number}").as_bytes()].concat());
            let free = name
                .map(|name| std::iter::once(name.to_vec()).chain(numbered).find(|it| self.names.insert(it.clone())));
            let ty = ctx.new_struct_type(free.flatten().map(|name| ctx.symbol(name)));
            namesakes.push(ty);
            ty
        });
        if let Some((key, body)) = key.zip(body) {
            ctx.set_struct_body(ty, body);
            self.by_body.insert(key, ty);
        }
        ty
    }
}

/// The types of one module in another.
pub(crate) struct TypeMap<'a> {
    pub from: &'a Context,
    pub to: &'a Context,
    pub structs: &'a mut Structs,
    pub known: FxHashMap<Type, Type>,
}

impl TypeMap<'_> {
    pub fn get(&mut self, ty: Type) -> Type {
        // Named structures may nest without limit, so this keeps its own stack.
        let mut pending = Vec::from_iter(self.found(ty).is_none().then_some(ty));
        while let Some(&top) = pending.last() {
            let (parts, waiting) = (self.parts(top), pending.len());
            pending.extend(parts.iter().filter(|&&part| self.found(part).is_none()));
            if pending.len() == waiting {
                pending.pop();
                if self.found(top).is_none() {
                    let made = self.make(top, parts.iter().filter_map(|&part| self.found(part)).collect());
                    self.known.insert(top, made);
                }
            }
        }
        self.found(ty).expect("it has just been made")
    }

    /// The handles of scalars are the same in every module.
    fn found(&self, ty: Type) -> Option<Type> {
        if ty.is_compound() { self.known.get(&ty).copied() } else { Some(ty) }
    }

    fn parts(&self, ty: Type) -> Vec<Type> {
        match self.from.type_kind(ty) {
            TypeKind::Vector(vector) => vec![vector.element],
            TypeKind::Array(array) => vec![array.element],
            TypeKind::Struct(Some(body)) => body.fields.to_vec(),
            TypeKind::Function(signature) => [&[signature.result()], signature.params()].concat(),
            TypeKind::Target(target) => target.types.to_vec(),
            _ => Vec::new(),
        }
    }

    fn make(&mut self, ty: Type, parts: Vec<Type>) -> Type {
        let (from, to) = (self.from, self.to);
        match from.type_kind(ty) {
            TypeKind::Vector(vector) => to.intern_vector_type(VectorType { element: parts[0], ..vector }),
            TypeKind::Array(array) => to.array_type(parts[0], array.len),
            TypeKind::Struct(body) if ty.is_identified_struct() => {
                let body = body.map(|body| StructType { fields: parts.into(), packed: body.packed });
                self.structs.find(to, from.struct_name(ty).map(|name| from.bytes(name)), body)
            }
            TypeKind::Struct(body) => to.struct_type(&parts, body.is_some_and(|body| body.packed)),
            TypeKind::Function(signature) => to.function_type(parts[0], &parts[1..], signature.is_variadic()),
            TypeKind::Target(target) => to.target_type(TargetType {
                name: to.symbol(from.bytes(target.name)),
                types: parts.into(),
                ints: target.ints.clone(),
            }),
            _ => ty,
        }
    }
}
