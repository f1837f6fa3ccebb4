//! Any instruction, as an operation, values and blocks.

use truefold_ir::{self as ir, Position};

use super::{Block, Function, Inst, Value};
use crate::error::ensure;
use crate::{Detail, Opcode, Operation, Result};

/// Any instruction. It is an [`Operation`], its [operands](Self::operands) and its [targets](Self::targets).
///
/// ```
/// use truefold::{Detail, Module};
///
/// let mut module = Module::read("define i8 @f(ptr %p) { %x = load i8, ptr %p  ret i8 %x }")?;
/// module.run_pass(|f| {
///     let load = f.insts()[0];
///     let mut operation = f.operation(load);
///     if let Detail::Access(access) = &mut operation.detail {
///         access.is_volatile = true;
///     }
///     f.set_operation(load, &operation)
/// })?;
/// assert!(module.to_string().contains("load volatile i8"));
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// All that an instruction says besides its operands, such as an alloca's type or a call's attributes.
    pub fn operation(&self, inst: Inst<'f>) -> Operation {
        self.context.lift_operation(self.body().op(inst.0))
    }

    /// The blocks that an instruction names, in the order of its text. A `catchswitch` has its unwind target first.
    pub fn targets(&self, inst: Inst<'f>) -> Vec<Block<'f>> {
        self.body().operands(inst.0).iter().filter_map(|operand| operand.as_block()).map(Block::new).collect()
    }

    /// Creates any instruction at the position. Nothing is folded.
    pub fn insert(&mut self, operation: &Operation, operands: &[Value<'f>], targets: &[Block<'f>]) -> Result<Inst<'f>> {
        let (op, operands) = self.checked(operation, operands, targets)?;
        let mut builder = self.builder()?;
        let is_at_end = matches!(builder.position, Position::End(_));
        ensure!(is_at_end || !op.opcode.is_terminator(), "'{}' can only come at the end of a block", op.opcode);
        let inst = builder.insert(op, &operands);
        if !op.opcode.is_pure() {
            self.forget_facts();
        }
        Ok(Inst::new(inst))
    }

    /// Changes the flags and the detail of an instruction. Its opcode and its type stay.
    pub fn set_operation(&mut self, inst: Inst<'f>, operation: &Operation) -> Result<()> {
        let old = *self.body().op(self.live(inst)?);
        let (new, _) = self.checked(operation, &self.operands(inst), &self.targets(inst))?;
        ensure!((new.opcode, new.ty) == (old.opcode, old.ty), "an instruction keeps its opcode and its type");
        self.forget_facts();
        self.edit().set_op(inst.0, new);
        Ok(())
    }

    /// Values as one `metadata` argument of an intrinsic.
    pub fn wrap_as_metadata(&mut self, value: Value<'f>) -> Result<Value<'f>> {
        let value = self.usable(value)?;
        ensure!(self.type_of(value) != ir::Type::METADATA, "this is metadata already");
        if let Some(constant) = self.as_constant(Value::new(value)) {
            let metadata = self.context.metadata(crate::Node::Constant(constant))?;
            return self.constant(self.context.constant(crate::ConstantKind::Metadata(metadata))?);
        }
        let op = ir::Operation::new(ir::Opcode::LocalMetadata, ir::Type::METADATA);
        Ok(Value::new(
            self.edit().wrap_as_metadata(op.with_detail(ir::Detail::LocalMetadata { list: false }), &[value]),
        ))
    }

    /// The arguments and results that a `metadata` argument wraps.
    pub fn wrapped_values(&self, value: Value<'f>) -> Vec<Value<'f>> {
        let wrapper = self.body().defined_by(value.0, ir::Opcode::LocalMetadata);
        wrapper.iter().flat_map(|&wrapper| self.body().operands(wrapper)).copied().map(Value::new).collect()
    }

    /// The operation and the operands as a body holds them. What only the whole function shows is checked at the end.
    fn checked(
        &self,
        operation: &Operation,
        operands: &[Value<'f>],
        targets: &[Block<'f>],
    ) -> Result<(ir::Operation, Vec<ir::Value>)> {
        let op = self.context.lower_operation(operation, operands.len())?;
        let counts = (operands.len(), targets.len());
        ensure!(has_shape(operation, counts), "no '{}' has {} operands and {} targets", op.opcode, counts.0, counts.1);
        let values = operands.iter().map(|&operand| self.usable(operand)).collect::<Result<Vec<_>>>()?;
        let blocks = targets.iter().map(|target| ir::Value::from(target.0));
        match op.opcode {
            ir::Opcode::Phi | ir::Opcode::Switch => {
                let ty = if op.opcode == ir::Opcode::Phi { op.ty } else { self.type_of(values[0]) };
                operands.iter().try_for_each(|&operand| self.typed(operand, ty).map(drop))?;
                return Ok((op, values.into_iter().zip(blocks).flat_map(<[_; 2]>::from).collect()));
            }
            _ if let Some(call) = op.call() => {
                ensure!(self.type_of(values[0]).is_ptr(), "expected a pointer to call, found {}", self.ty(operands[0]));
                self.arguments(call.signature, &operands[1..=call.arg_count as usize])?;
            }
            opcode if opcode.is_terminator() || opcode.is_pad() => {}
            _ => self.check_operation(&op, &values)?,
        }
        Ok((op, values.into_iter().chain(blocks).collect()))
    }
}

/// Whether an operation can have so many operands and targets.
fn has_shape(operation: &Operation, counts: (usize, usize)) -> bool {
    use Opcode::*;
    match (operation.opcode, counts) {
        (Ret, (0 | 1, 0)) | (Br, (0, 1) | (1, 2)) | (Unreachable, (0, 0)) | (Resume, (1, 0)) => true,
        (IndirectBr, (1, _)) | (CleanupRet, (1, 0 | 1)) | (CatchRet, (1, 1)) => true,
        (Invoke, (_, 2)) | (CallBr, (_, 1..)) | (CleanupPad | CatchPad, (1.., 0)) => true,
        (Phi, (values, blocks)) | (Switch, (values @ 1.., blocks)) => values == blocks,
        (CatchSwitch, (1, blocks)) => {
            blocks > usize::from(operation.detail == Detail::CatchSwitch { has_unwind_target: true })
        }
        (CleanupPad | CatchPad, _) => false,
        (opcode, (_, blocks)) => blocks == 0 && !opcode.lower().is_terminator(),
    }
}
