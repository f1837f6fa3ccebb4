//! Making and reading constants.

use truefold_ir::{self as ir, Float};

use super::{Block, Function, Value};
use crate::error::ensure;
use crate::{Constant, Result, Type};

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
        self.constant(self.context.int(ty, value)?)
    }

    /// The floating-point number of a type that is nearest to `value`.
    pub fn float(&self, ty: Type, value: f64) -> Result<Value<'f>> {
        self.constant(self.context.float(ty, value)?)
    }

    /// `0`, `null` or `zeroinitializer`.
    pub fn zero(&self, ty: Type) -> Result<Value<'f>> {
        Ok(Value::new(self.ctx().zero(self.context.lower_sized(&ty)?)))
    }

    /// `poison`
    pub fn poison(&self, ty: Type) -> Result<Value<'f>> {
        Ok(Value::new(self.ctx().poison(self.context.lower_sized(&ty)?)))
    }

    /// The address of one of the module's functions or variables.
    pub fn global(&self, name: &str) -> Result<Value<'f>> {
        self.constant(self.context.address(name)?)
    }

    /// Any constant of the module, as a value.
    pub fn constant(&self, constant: Constant) -> Result<Value<'f>> {
        self.context.lower_constant(constant).map(Value::new)
    }

    /// The address of a new private constant that holds these bytes, and a NUL after them.
    pub fn string(&mut self, bytes: impl AsRef<[u8]>) -> Value<'f> {
        let (ctx, bytes) = (self.ctx(), self.ctx().byte_array(&[bytes.as_ref(), &[0]].concat()));
        let variable = ir::Variable { initializer: Some(bytes), constant: true, ..Default::default() };
        let data = ir::GlobalData {
            linkage: ir::Linkage::Private,
            dso_local: true,
            unnamed_addr: Some(ir::UnnamedAddr::Global),
            address_space: ctx.layout().globals_space,
            align: Some(ir::Align::ONE),
            ..ir::GlobalData::new(None, ctx.const_type(bytes), ir::GlobalKind::Variable(variable))
        };
        let global = ctx.add_global(data).expect("any number of globals have no name");
        self.strings.push(global);
        Value::new(ctx.global_address(global))
    }

    /// `blockaddress`, for an `indirectbr`.
    pub fn block_address(&mut self, block: Block<'f>) -> Result<Value<'f>> {
        ensure!(block.0 != self.body().entry(), "the entry block has no address");
        self.is_touched = true;
        Ok(Value::new(self.edit().block_address(block.0)))
    }

    /// The block of this function that a `blockaddress` names.
    pub fn addressed_block(&self, address: Value<'f>) -> Option<Block<'f>> {
        let &ir::ConstKind::BlockAddress(function, label) = self.ctx().as_const(address.0)? else { return None };
        self.body().labelled_block(label).filter(|_| function == self.body().function()).map(Block::new)
    }

    /// The constant that a value is, for [`Context::describe_constant`](crate::Context::describe_constant).
    pub fn as_constant(&self, value: Value<'f>) -> Option<Constant> {
        value.0.as_const().map(|constant| self.context.lift_constant(constant))
    }

    /// Whether a value is a constant, as the address of a global is.
    pub fn is_constant(&self, value: Value<'f>) -> bool {
        value.0.is_const()
    }

    /// An integer constant as a signed number, if that fits.
    pub fn as_signed(&self, value: Value<'f>) -> Option<i128> {
        self.ctx().as_int(value.0)?.to_i128()
    }

    /// An integer constant as an unsigned number, if that fits.
    pub fn as_unsigned(&self, value: Value<'f>) -> Option<u128> {
        self.ctx().as_int(value.0)?.to_u128()
    }

    /// The `f64` that is nearest to a floating-point constant.
    pub fn as_float(&self, value: Value<'f>) -> Option<f64> {
        self.ctx().as_float(value.0).map(Float::to_f64)
    }
}
