//! What is known about each `target("...")` type.

use rustc_hash::FxHashSet;

use crate::{Context, TargetType, Type, TypeKind, VectorType};

/// How a target type may be used.
#[derive(Clone, Copy, Debug)]
pub struct TargetTypeInfo {
    /// The type that it lies in memory as, or `void` if it has no size.
    pub layout: Type,
    /// Whether it has a `zeroinitializer`.
    pub has_zero: bool,
    /// Whether a global variable may hold it.
    pub can_be_global: bool,
    /// Whether an `alloca` may hold it.
    pub can_be_local: bool,
    /// Whether a vector may hold it.
    pub can_be_lane: bool,
    /// Whether it is kept out of `phi`, `select` and ordinary calls, as `token` is.
    pub is_token_like: bool,
}

const ZERO: u8 = 1;
const GLOBAL: u8 = 2;
const LOCAL: u8 = 4;
const LANE: u8 = 8;
const TOKEN: u8 = 16;

impl Context {
    /// How a target type may be used.
    pub fn target_type_info(&self, target: &TargetType) -> TargetTypeInfo {
        let scalable = |element, lanes| self.intern_vector_type(VectorType { element, lanes, scalable: true });
        let int = |at: usize| target.ints.get(at).copied().unwrap_or(0);
        let name = self.bytes(target.name);
        let (layout, uses) = match name {
            b"spirv.Image" | b"spirv.SignedImage" => (Type::PTR, GLOBAL | LOCAL),
            b"spirv.Type" if int(1) > 0 && (1..=Type::MAX_INT_WIDTH / 8).contains(&int(2)) => {
                (self.array_type(Type::int(int(2) * 8), (int(1) / int(2)).into()), ZERO | GLOBAL | LOCAL)
            }
            b"spirv.Type" => (Type::I32, ZERO | GLOBAL | LOCAL),
            b"spirv.IntegralConstant" | b"spirv.Literal" => (Type::VOID, 0),
            b"spirv.Padding" | b"dx.Padding" => (self.array_type(Type::I8, int(0).into()), GLOBAL),
            _ if name.starts_with(b"spirv.") => (Type::PTR, ZERO | GLOBAL | LOCAL),
            _ if name.starts_with(b"dx.") => (Type::PTR, GLOBAL | LOCAL | TOKEN),
            b"aarch64.svcount" => (scalable(Type::I1, 16), ZERO | LOCAL),
            b"riscv.vector.tuple" => {
                let bytes =
                    target.types.first().and_then(|&field| self.as_vector(field)).map_or(0, |field| field.lanes);
                (scalable(Type::I8, bytes.max(8).saturating_mul(int(0))), ZERO | LOCAL)
            }
            b"amdgcn.named.barrier" => (self.vector_type(Type::I32, 4), GLOBAL),
            b"llvm.test.vectorelement" => (Type::I32, LOCAL | LANE),
            _ => (Type::VOID, 0),
        };
        TargetTypeInfo {
            layout,
            has_zero: uses & ZERO != 0,
            can_be_global: uses & GLOBAL != 0,
            can_be_local: uses & LOCAL != 0,
            can_be_lane: uses & LANE != 0,
            is_token_like: uses & TOKEN != 0,
        }
    }

    /// Whether a type is or holds a target type that passes a test.
    pub(crate) fn holds_target_type(&self, ty: Type, test: impl Fn(TargetTypeInfo) -> bool) -> bool {
        if !self.has_target_types() {
            return false;
        }
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            match self.type_kind(ty) {
                TypeKind::Target(target) if test(self.target_type_info(target)) => return true,
                TypeKind::Array(array) => pending.push(array.element),
                TypeKind::Struct(Some(body)) if seen.insert(ty) => pending.extend(&body.fields),
                _ => {}
            }
        }
        false
    }
}
