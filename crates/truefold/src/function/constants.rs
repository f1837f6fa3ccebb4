//! Making and reading constants.

use truefold_ir::{Float, Int};

use super::{Function, Value};
use crate::error::{ensure, invalid};
use crate::{Result, Type};

/// Constants. A number of a vector type has that number in every lane.
///
/// ```
/// use truefold::{Module, Signature, Type};
///
/// Module::new().define("f", Signature::new(Type::Void, []), |f| {
///     let byte = f.int(Type::I8, 255)?;
///     assert_eq!((f.as_signed(byte), f.as_unsigned(byte)), (Some(-1), Some(255)));
///     assert!(f.int(Type::I8, 256).is_err() && f.int(Type::Double, 1).is_err());
///     assert_eq!(f.as_float(f.float(Type::vector(4, Type::Half), 0.5)?), Some(0.5));
///     assert_eq!(f.zero(Type::I8)?, f.int(Type::I8, 0)?);
///     assert!(f.is_constant(f.poison(Type::PTR)?) && f.is_constant(f.global("f")?));
///     f.ret_void()
/// })?;
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// An integer. The type must hold it, as a signed or as an unsigned number.
    pub fn int(&self, ty: Type, value: i128) -> Result<Value<'f>> {
        let (ctx, inner) = (self.editor.ctx, self.types.lower(&ty)?);
        let width = ctx.scalar_type(inner).int_width().ok_or_else(|| invalid!("{ty} is no integer type"))?;
        let int = Int::from_i128(width, value);
        let fits = int.to_i128() == Some(value) || value >= 0 && int.to_u128() == Some(value.cast_unsigned());
        ensure!(fits, "{value} does not fit in {ty}");
        Ok(Value::new(ctx.int(inner, int)))
    }

    /// The floating-point number of a type that is nearest to `value`.
    pub fn float(&self, ty: Type, value: f64) -> Result<Value<'f>> {
        let (ctx, inner) = (self.editor.ctx, self.types.lower(&ty)?);
        let format = ctx.scalar_type(inner).float_format().ok_or_else(|| invalid!("{ty} is no floating-point type"))?;
        Ok(Value::new(ctx.float(inner, Float::from_f64(format, value))))
    }

    /// `0`, `null` or `zeroinitializer`.
    pub fn zero(&self, ty: Type) -> Result<Value<'f>> {
        Ok(Value::new(self.editor.ctx.zero(self.types.lower_sized(&ty)?)))
    }

    /// `poison`
    pub fn poison(&self, ty: Type) -> Result<Value<'f>> {
        Ok(Value::new(self.editor.ctx.poison(self.types.lower_sized(&ty)?)))
    }

    /// The address of one of the module's functions or variables.
    pub fn global(&self, name: &str) -> Result<Value<'f>> {
        Ok(Value::new(self.editor.ctx.global_address(self.find_global(name)?)))
    }

    /// Whether a value is a constant, as the address of a global is.
    pub fn is_constant(&self, value: Value<'f>) -> bool {
        value.0.is_const()
    }

    /// An integer constant as a signed number, if that fits.
    pub fn as_signed(&self, value: Value<'f>) -> Option<i128> {
        self.editor.ctx.as_int(value.0)?.to_i128()
    }

    /// An integer constant as an unsigned number, if that fits.
    pub fn as_unsigned(&self, value: Value<'f>) -> Option<u128> {
        self.editor.ctx.as_int(value.0)?.to_u128()
    }

    /// The `f64` that is nearest to a floating-point constant.
    pub fn as_float(&self, value: Value<'f>) -> Option<f64> {
        self.editor.ctx.as_float(value.0).map(Float::to_f64)
    }

    pub(super) fn find_global(&self, name: &str) -> Result<truefold_ir::Global> {
        // Other threads declare intrinsics meanwhile, so whether one is found would depend on timing.
        ensure!(!name.starts_with("llvm."), "@{name} is reserved; `intrinsic` calls an intrinsic");
        self.editor.ctx.find_global(name).ok_or_else(|| invalid!("there is no global @{name}"))
    }
}
