//! Creating instructions. Each is checked before it is folded or inserted.

use truefold_ir::{self as ir, Detail, Operation, Position};

use super::{Block, Function, Inst, Value};
use crate::error::{ensure, invalid};
use crate::{Flags, Opcode, Predicate, Result, Type};

/// Computing. New instructions go to the function's position, one after another.
///
/// An operation on constants is folded, so what comes back is a [`Value`], which need not be an instruction.
///
/// ```
/// use truefold::{Flags, Module, Opcode, Predicate, Signature, Type};
///
/// let mut module = Module::new();
/// module.define("distance", Signature::new(Type::I64, [Type::I32; 2]), |f| {
///     let difference = f.binary_with(Opcode::Sub, Flags::NSW, f.arg(0)?, f.arg(1)?)?;
///     let zero = f.zero(Type::I32)?;
///     let is_negative = f.compare(Predicate::Slt, difference, zero)?;
///     let negated = f.binary(Opcode::Sub, zero, difference)?;
///     let distance = f.select(is_negative, negated, difference)?;
///     let wide = f.cast(Opcode::ZExt, distance, Type::I64)?;
///     f.ret(wide)
/// })?;
/// module.optimize("instcombine")?;
/// assert!(module.to_string().contains("@llvm.abs.i32"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// Puts the position before an instruction. New instructions get its debug location.
    pub fn position_before(&mut self, inst: Inst<'f>) -> Result<()> {
        self.position = Some((Position::Before(self.live(inst)?), self.body().location(inst.0)));
        Ok(())
    }

    /// Puts the position at the end of a block that has no terminator yet. New instructions get the debug location of
    /// its last one, or else the location that was in use.
    pub fn position_at_end(&mut self, block: Block<'f>) {
        let last = self.body().last_item(block.0).and_then(|last| self.body().location(last));
        self.position = Some((Position::End(block.0), last.or(self.position.and_then(|(_, location)| location))));
    }

    /// The block that the position is in.
    pub fn current_block(&self) -> Option<Block<'f>> {
        match self.position?.0 {
            Position::End(block) | Position::Start(block) => Some(Block::new(block)),
            Position::Before(inst) | Position::After(inst) => self.body().parent(inst).map(Block::new),
        }
    }

    /// `fneg` or `freeze`.
    pub fn unary(&mut self, opcode: Opcode, value: Value<'f>) -> Result<Value<'f>> {
        ensure!(matches!(opcode, Opcode::FNeg | Opcode::Freeze), "'{opcode}' is no unary operator");
        self.build(Operation::new(opcode.lower(), self.type_of(value.0)), &[value])
    }

    /// An integer or floating-point operator, such as `add`, with no flags.
    pub fn binary(&mut self, opcode: Opcode, left: Value<'f>, right: Value<'f>) -> Result<Value<'f>> {
        self.binary_with(opcode, Flags::NONE, left, right)
    }

    /// The same, with flags.
    pub fn binary_with(
        &mut self,
        opcode: Opcode,
        flags: Flags,
        left: Value<'f>,
        right: Value<'f>,
    ) -> Result<Value<'f>> {
        ensure!(opcode.lower().is_binary(), "'{opcode}' is no binary operator");
        self.build(Operation::new(opcode.lower(), self.type_of(left.0)).with_flags(flags.0), &[left, right])
    }

    /// A conversion, such as `zext`.
    pub fn cast(&mut self, opcode: Opcode, value: Value<'f>, to: Type) -> Result<Value<'f>> {
        ensure!(opcode.lower().is_cast(), "'{opcode}' is no conversion");
        self.build(Operation::new(opcode.lower(), self.context.lower_sized(&to)?), &[value])
    }

    /// `icmp` or `fcmp`, whichever has the predicate.
    pub fn compare(&mut self, predicate: Predicate, left: Value<'f>, right: Value<'f>) -> Result<Value<'f>> {
        let opcode = if predicate.lower().is_int() { ir::Opcode::ICmp } else { ir::Opcode::FCmp };
        let ty = self.ctx().with_scalar_type(self.type_of(left.0), ir::Type::I1);
        self.build(Operation::new(opcode, ty).with_detail(Detail::Compare(predicate.lower())), &[left, right])
    }

    /// `select`
    pub fn select(&mut self, condition: Value<'f>, yes: Value<'f>, no: Value<'f>) -> Result<Value<'f>> {
        self.build(Operation::new(ir::Opcode::Select, self.type_of(yes.0)), &[condition, yes, no])
    }
}

impl<'f> Function<'f> {
    /// A builder at the position, if an instruction can go there.
    pub(super) fn builder(&mut self) -> Result<ir::Builder<'_, 'f>> {
        let (position, location) =
            self.position.ok_or_else(|| invalid!("`position_before` must say where to build"))?;
        match position {
            Position::Before(next) => {
                ensure!(self.body().parent(next).is_some(), "the position is before an erased instruction")
            }
            Position::End(block) => ensure!(self.body().terminator(block).is_none(), "the block has ended already"),
            Position::After(_) | Position::Start(_) => {}
        }
        Ok(self.edit().builder(position, location))
    }

    pub(super) fn build(&mut self, op: Operation, operands: &[Value<'f>]) -> Result<Value<'f>> {
        let operands = operands.iter().map(|&operand| self.usable(operand)).collect::<Result<Vec<_>>>()?;
        self.check_operation(&op, &operands)?;
        self.check_flags(&op, Flags(op.flags))?;
        Ok(Value::new(self.builder()?.build(op, &operands)))
    }

    pub(super) fn check_operation(&self, op: &Operation, operands: &[ir::Value]) -> Result<()> {
        let types: Vec<_> = operands.iter().map(|&operand| self.type_of(operand)).collect();
        ir::verify_operation(self.ctx(), op, &types, |position| operands[position]).map_err(|fault| {
            invalid!("'{}' of ({}) to {}: {}", op.opcode, self.list(&types), self.context.lift(op.ty), fault.cause())
        })
    }

    pub(super) fn check_flags(&self, op: &Operation, flags: Flags) -> Result<()> {
        ensure!(op.allowed_flags(self.ctx()).contains(flags.0), "this '{}' cannot be '{flags}'", op.opcode);
        Ok(())
    }

    pub(super) fn list(&self, types: &[ir::Type]) -> String {
        crate::context::list(types.iter().map(|&ty| self.context.lift(ty)))
    }
}
