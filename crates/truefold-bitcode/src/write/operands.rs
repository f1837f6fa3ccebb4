//! The numbers of one function's operands.

use std::hint::select_unpredictable;

use truefold_ir::{Body, Detail, Md, Opcode, Type, Value};

use super::plan::{Plan, Typed, UNNUMBERED};
use crate::error::{Result, error};
use crate::record::instruction::{InstructionPort, Numbering};
use crate::record::metadata::MetadataPort;
use crate::record::{Port, Writer, rotate_sign};

/// Metadata that only one function has. Its numbers follow the module's.
#[derive(Clone, Copy)]
pub enum Wrapped {
    Value(Value),
    /// A `DIArgList` of the metadata with these numbers.
    List {
        first: u32,
        count: u32,
    },
}

/// A body that is being written. Its arguments and then its results are numbered after the module's values.
pub struct Scope<'a> {
    plan: &'a Plan<'a>,
    body: &'a Body,
    slots: Vec<Typed>,
    blocks: Vec<u32>,
    pub wrapped: Vec<Wrapped>,
    /// The number that the next result gets.
    pub next: u32,
    /// The operands of the current record, of which so many are exits of a call, or locations of a debug record.
    pub operands: &'a [Value],
    pub exits: usize,
    pub locations: usize,
}

impl<'a> Scope<'a> {
    pub fn new(plan: &'a Plan<'a>, body: &'a Body) -> Self {
        let (slots, blocks, wrapped, operands, next, exits, locations) = Default::default();
        Self { plan, body, slots, blocks, wrapped, next, operands, exits, locations }
    }

    /// Turns to a body and numbers its values. Returns the count of its blocks.
    pub fn number(&mut self, body: &'a Body) -> u32 {
        let first = self.plan.value_count();
        (self.body, self.next) = (body, first + body.args().len() as u32);
        self.wrapped.clear();
        self.slots.clear();
        self.slots.extend((first..).zip(body.args().map(|arg| body.type_of(self.plan.ctx, arg))));
        self.slots.resize(body.slot_count(), (UNNUMBERED, Type::METADATA));
        self.blocks.clear();
        self.blocks.resize(body.block_count(), UNNUMBERED);
        let (mut next, mut blocks) = (self.next, 0);
        for block in body.blocks() {
            self.blocks[block.index()] = blocks;
            blocks += 1;
            for item in body.items(block) {
                let ty = body.op(item).ty;
                self.slots[item.index()] = (next, ty);
                next += u32::from(ty != Type::VOID);
            }
        }
        blocks
    }

    /// The number of a value, or of a block among blocks, and its type.
    #[inline(always)]
    pub fn typed(&self, value: Value) -> Typed {
        match value.as_block() {
            Some(block) => (self.blocks[block.index()], Type::LABEL),
            None => {
                let table = select_unpredictable(value.is_const(), &self.plan.constant_numbers, &self.slots);
                table[value.as_const().map(|constant| constant.index()).or(value.slot()).unwrap_or_default()]
            }
        }
    }

    /// The number that an operand is written as.
    #[inline]
    fn operand(&mut self, at: usize) -> Result<u32> {
        let operand = self.operands[at];
        match self.typed(operand).0 {
            UNNUMBERED => self.metadata_argument(operand),
            number => Ok(number),
        }
    }

    #[cold]
    fn metadata_argument(&mut self, operand: Value) -> Result<u32> {
        let wrapper = self.body.defined_by(operand, Opcode::LocalMetadata);
        let wrapper = wrapper.ok_or_else(|| error!("an operand is not in its function"))?;
        Ok(self.wrap(self.body.operands(wrapper), self.body.op(wrapper).detail == Detail::LocalMetadata { list: true }))
    }

    /// The number of metadata for one value, or for a list of them.
    fn wrap(&mut self, values: &[Value], list: bool) -> u32 {
        if let (false, &[value]) = (list, values)
            && let Some(number) = self.plan.ctx.as_metadata(value).and_then(|md| self.plan.metadata(md))
        {
            return number;
        }
        let first = self.plan.md_count() + self.wrapped.len() as u32;
        self.wrapped.extend(values.iter().copied().map(Wrapped::Value));
        self.wrapped.extend(list.then_some(Wrapped::List { first, count: values.len() as u32 }));
        self.plan.md_count() + self.wrapped.len() as u32 - 1
    }
}

impl<'a> MetadataPort<'a> for Writer<'a, &mut Scope<'_>> {
    #[inline]
    fn metadata(&mut self, md: Option<Md>, bias: u64) -> Result<Option<Md>> {
        self.pass(self.scope.plan.metadata_field(md, bias)?).map(|_| md)
    }
}

impl<'a> InstructionPort<'a> for Writer<'a, &mut Scope<'_>> {
    #[inline]
    fn operand_count(&self) -> usize {
        self.scope.operands.len()
    }

    #[inline]
    fn operand_type(&self, at: usize) -> Type {
        self.scope.typed(self.scope.operands[at]).1
    }

    #[inline(always)]
    fn typed(&mut self, at: usize) -> Result<Type> {
        let ((number, mut ty), next) = (self.scope.typed(self.scope.operands[at]), self.scope.next);
        if number == UNNUMBERED || ty == Type::METADATA || ty == Type::LABEL {
            return Err(error!("bitcode cannot hold metadata, a block or a value from elsewhere as this operand"));
        }
        self.fields.push(next.wrapping_sub(number).into());
        if number >= next {
            self.ty(&mut ty)?;
        }
        Ok(ty)
    }

    #[inline(always)]
    fn value(&mut self, at: usize, _: Type, numbering: Numbering) -> Result {
        let (number, next) = (self.scope.operand(at)?, self.scope.next);
        self.fields.push(match numbering {
            Numbering::Relative => next.wrapping_sub(number).into(),
            Numbering::Signed => rotate_sign(i64::from(next) - i64::from(number)),
            Numbering::Absolute => number.into(),
        });
        Ok(())
    }

    #[inline]
    fn block(&mut self, at: usize) -> Result {
        self.value(at, Type::LABEL, Numbering::Absolute)
    }

    fn exit(&mut self, from_end: usize) -> Result {
        self.block(self.operand_count() - from_end)
    }

    fn exit_count(&self) -> usize {
        self.scope.exits
    }

    fn wrapped(&mut self, at: usize) -> Result {
        let number = self.scope.wrap(&self.scope.operands[at..=at], false);
        self.pass(number.into()).map(drop)
    }

    fn locations(&mut self, list: &mut bool) -> Result<usize> {
        let number = self.scope.wrap(&self.scope.operands[..self.scope.locations], *list);
        self.pass(number.into()).map(|_| self.scope.locations)
    }
}
