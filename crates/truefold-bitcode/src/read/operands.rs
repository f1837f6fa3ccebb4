//! The operands of one function's records.

use truefold_ir::{Block, Body, Context, Detail, Inst, Md, Opcode, Operation, Type, Value};

use super::constants::Values;
use super::metadata::{Item, Metadata};
use crate::error::{Result, ensure, error};
use crate::record::instruction::{InstructionPort, Numbering};
use crate::record::metadata::MetadataPort;
use crate::record::{Port, Reader, unrotate_sign};

/// A body that is being read, with what the numbers in its records stand for.
pub struct Scope<'a> {
    pub body: Body,
    pub values: Values<'a>,
    pub metadata: Metadata<'a>,
    /// Its first `count` entries are the operands of the current record.
    operands: Vec<Value>,
    count: usize,
    /// The blocks that the current call goes to.
    pub exits: Vec<Value>,
    /// The number and the type of each use of a later value. Until then it reads as an argument past the last.
    forward: Vec<(u32, Type)>,
    /// The instructions that may have such an operand, and the length of `forward` when the last was noted.
    unresolved: Vec<Inst>,
    noted: usize,
}

impl<'a> Scope<'a> {
    pub fn new(body: Body, values: Values<'a>, metadata: Metadata<'a>) -> Self {
        let (exits, forward, unresolved) = Default::default();
        let operands = vec![Value::arg(0); 16];
        Self { body, values, metadata, operands, count: 0, exits, forward, unresolved, noted: 0 }
    }

    #[inline]
    fn set(&mut self, at: usize, value: Value) {
        #[cold]
        fn grow(operands: &mut Vec<Value>, at: usize, value: Value) {
            operands.resize(at * 2, value);
        }
        match self.operands.get_mut(at) {
            Some(operand) => *operand = value,
            None => grow(&mut self.operands, at, value),
        }
        self.count = self.count.max(at + 1);
    }

    pub fn push(&mut self, value: Value) {
        self.set(self.count, value);
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        &mut self.operands[..self.count]
    }

    /// Moves the operands so far to the end of a list.
    pub fn drain_into(&mut self, list: &mut Vec<Value>) {
        list.extend_from_slice(&self.operands[..std::mem::take(&mut self.count)]);
    }

    /// Makes an instruction of the operands so far.
    #[inline]
    pub fn new_inst(&mut self, op: Operation) -> Inst {
        let inst = self.body.new_inst(op, &self.operands[..std::mem::take(&mut self.count)]);
        if self.noted != self.forward.len() {
            self.noted = self.forward.len();
            self.unresolved.push(inst);
        }
        inst
    }

    /// The value with this number, which must have this type.
    #[inline(always)]
    fn value(&mut self, number: u32, ty: Type) -> Result<Value> {
        match self.values.get(number.into()) {
            Some((value, found)) if found == ty => Ok(value),
            Some(_) => Err(wrong_type(number)),
            None => self.later(number, ty),
        }
    }

    fn later(&mut self, number: u32, ty: Type) -> Result<Value> {
        let position = self.body.args().len() + self.forward.len();
        ensure!(position < Inst::MAX_COUNT, "a function uses too many values before it defines them");
        self.forward.push((number, ty));
        Ok(Value::arg(position))
    }

    /// Puts each later value in the place of what stood for it.
    pub fn resolve_forward_uses(&mut self) -> Result {
        let args = self.body.args().len();
        for &inst in &self.unresolved {
            for operand in self.body.operands_mut(inst) {
                let Some(index) = operand.as_arg().and_then(|position| position.checked_sub(args)) else { continue };
                let (number, ty) = self.forward[index];
                let (value, found) =
                    self.values.get(number.into()).ok_or_else(|| error!("value {number} is not defined"))?;
                if found != ty {
                    return Err(wrong_type(number));
                }
                *operand = value;
            }
        }
        Ok(())
    }

    #[inline]
    fn block(&self, number: u64) -> Result<Value> {
        ensure!(number < self.body.block_count() as u64, "there is no block {number}");
        Ok(Block::new(number as usize).into())
    }

    /// Metadata as an operand of a debug record: the value that it wraps, or else itself.
    fn unwrapped(&mut self, ctx: &Context, number: u64) -> Result<Value> {
        match self.metadata.get(number) {
            Some(Item::Md(md)) => Ok(ctx.md_as_constant(md).unwrap_or_else(|| ctx.metadata_operand(md)).into()),
            Some(Item::Local(value, ty)) => self.value(value, ty),
            _ => Err(error!("metadata {number} cannot be an operand")),
        }
    }

    /// The values that metadata wraps, and whether they are a `DIArgList`.
    fn locations(&mut self, ctx: &Context, number: u64, mut add: impl FnMut(&mut Self, Value)) -> Result<bool> {
        let Some(Item::List(list)) = self.metadata.get(number) else {
            return self.unwrapped(ctx, number).map(|value| add(self, value)).map(|()| false);
        };
        for index in 0..self.metadata.list(list).len() {
            let value = self.unwrapped(ctx, self.metadata.list(list)[index])?;
            ensure!(ctx.as_metadata(value).is_none(), "a DIArgList holds something that is no value");
            add(self, value);
        }
        Ok(true)
    }

    /// Metadata as an argument of a call.
    pub fn metadata_argument(&mut self, ctx: &Context, field: u64) -> Result<Value> {
        let number = self.values.next().wrapping_sub(field as u32).into();
        if let Some(Item::Md(md)) = self.metadata.get(number) {
            return Ok(ctx.metadata_operand(md).into());
        }
        let mut values = Vec::new();
        let list = self.locations(ctx, number, |_, value| values.push(value))?;
        let op = Operation::new(Opcode::LocalMetadata, Type::METADATA).with_detail(Detail::LocalMetadata { list });
        let inst = self.body.new_inst(op, &values);
        self.unresolved.push(inst);
        Ok(inst.into())
    }
}

#[cold]
fn wrong_type(number: u32) -> crate::Error {
    error!("value {number} does not have the type that its use expects")
}

impl<'a> MetadataPort<'a> for Reader<'a, &mut Scope<'_>> {
    #[inline]
    fn metadata(&mut self, _: Option<Md>, bias: u64) -> Result<Option<Md>> {
        self.pass(0)?.checked_sub(bias).map(|number| self.scope.metadata.node(number)).transpose()
    }
}

impl<'a> InstructionPort<'a> for Reader<'a, &mut Scope<'_>> {
    #[inline]
    fn operand_count(&self) -> usize {
        self.scope.count
    }

    fn operand_type(&self, _: usize) -> Type {
        Type::VOID
    }

    #[inline(always)]
    fn typed(&mut self, at: usize) -> Result<Type> {
        let number = self.scope.values.next().wrapping_sub(self.pass(0)? as u32);
        let (value, ty) = match self.scope.values.get(number.into()) {
            Some(found) => found,
            None => {
                let mut ty = Type::VOID;
                self.ty(&mut ty)?;
                (self.scope.later(number, ty)?, ty)
            }
        };
        self.scope.set(at, value);
        Ok(ty)
    }

    #[inline(always)]
    fn value(&mut self, at: usize, ty: Type, numbering: Numbering) -> Result {
        let (field, next) = (self.pass(0)?, self.scope.values.next());
        let value = match numbering {
            Numbering::Relative if ty == Type::METADATA => self.scope.metadata_argument(self.ctx, field),
            Numbering::Relative => self.scope.value(next.wrapping_sub(field as u32), ty),
            Numbering::Signed => self.scope.value(next.wrapping_sub(unrotate_sign(field) as u32), ty),
            Numbering::Absolute => self.scope.value(field as u32, ty),
        }?;
        self.scope.set(at, value);
        Ok(())
    }

    #[inline]
    fn block(&mut self, at: usize) -> Result {
        let number = self.pass(0)?;
        self.scope.block(number).map(|block| self.scope.set(at, block))
    }

    fn exit(&mut self, _: usize) -> Result {
        let number = self.pass(0)?;
        self.scope.block(number).map(|block| self.scope.exits.push(block))
    }

    fn exit_count(&self) -> usize {
        0
    }

    fn wrapped(&mut self, at: usize) -> Result {
        let number = self.pass(0)?;
        self.scope.unwrapped(self.ctx, number).map(|value| self.scope.set(at, value))
    }

    fn locations(&mut self, list: &mut bool) -> Result<usize> {
        let number = self.pass(0)?;
        *list = self.scope.locations(self.ctx, number, Scope::push)?;
        Ok(self.scope.count)
    }
}
