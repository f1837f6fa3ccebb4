//! Variables that become SSA form.

use truefold_transform::Observer;
use truefold_transform::promote::{is_promotable, promote};

use super::{Function, Inst, Value};
use crate::error::invalid;
use crate::{Detail, Metadata, Result, Type};

/// A variable of the [`Function`] `'f`, which may be assigned any number of times.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Variable<'f>(Inst<'f>);

/// Variables. While the function is open they live in memory. When your closure returns, each read has become the value
/// that reaches it, with phis where paths join. One that no assignment reaches is `undef`.
///
/// ```
/// use truefold::{Module, Signature, Type};
///
/// let mut module = Module::new();
/// module.define("f", Signature::new(Type::I32, [Type::I1]), |f| {
///     let (x, change, done) = (f.variable(Type::I32, "x")?, f.add_block("change")?, f.add_block("done")?);
///     f.assign(x, f.int(Type::I32, 1)?)?;
///     f.branch(f.arg(0)?, change, done)?;
///     f.position_at_end(change);
///     f.assign(x, f.int(Type::I32, 2)?)?;
///     f.jump(done)?;
///     f.position_at_end(done);
///     let result = f.value_of(x)?;
///     f.ret(result)
/// })?;
/// assert!(module.to_string().contains("phi i32") && !module.to_string().contains("alloca"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// A new variable. Its phis are named after it.
    pub fn variable(&mut self, ty: Type, name: &str) -> Result<Variable<'f>> {
        super::edit::check_name(name)?;
        let slot = self.entry_alloca(ty)?;
        let alloca = self.as_inst(slot).expect("an alloca is never folded");
        self.variables.push(alloca.0);
        self.set_name(slot, name).map(|()| Variable(alloca))
    }

    /// Gives a variable a value, at the position.
    pub fn assign(&mut self, variable: Variable<'f>, value: Value<'f>) -> Result<()> {
        self.typed(value, self.context.lower(&self.variable_type(variable)?)?)?;
        self.store(value, variable.0.into())
    }

    /// The value that a variable has at the position.
    pub fn value_of(&mut self, variable: Variable<'f>) -> Result<Value<'f>> {
        self.load(self.variable_type(variable)?, variable.0.into())
    }

    /// Says that a variable is this `DILocalVariable`, so that a debugger sees each of its values.
    pub fn describe_variable(&mut self, described: Metadata, variable: Variable<'f>) -> Result<()> {
        self.describe_address(described, variable.0.into())
    }

    fn variable_type(&self, variable: Variable<'f>) -> Result<Type> {
        match self.operation(variable.0).detail {
            Detail::Alloca { ty, .. } => Ok(ty),
            _ => Err(invalid!("this is no variable")),
        }
    }

    /// Needs a valid function.
    pub(super) fn promote_variables(&mut self) {
        let mut allocas = std::mem::take(&mut self.variables);
        allocas.retain(|&it| self.body().parent(it) == Some(self.body().entry()) && is_promotable(self.editor(), it));
        if !allocas.is_empty() {
            promote(self.edit(), &allocas, &mut Observer::default());
        }
    }
}
