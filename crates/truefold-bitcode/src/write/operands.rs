//! The numbers of one function's operands.

use truefold_ir::{Body, Const, Detail, Md, Opcode, Type, Value, ValueKind};

use super::plan::{Plan, parts};
use super::survey;
use crate::error::{Result, error};
use crate::record::instruction::{InstructionPort, Numbering};
use crate::record::metadata::MetadataPort;
use crate::record::{Numbered, Port, Writer, rotate_sign};

/// The place of an instruction without a result, or of something that is not in the function.
const NOWHERE: u32 = u32::MAX;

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

/// A body that is being written. Its values are numbered after the module's: arguments, constants, instructions.
pub struct Scope<'a> {
    plan: &'a Plan<'a>,
    body: &'a Body,
    /// The constants that the module has no number for.
    pub constants: Numbered<Const>,
    first_constant: u32,
    first_result: u32,
    /// By slot, the place of an instruction among those with a result.
    results: Vec<u32>,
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
        let (constants, results, blocks, wrapped, operands) = Default::default();
        let (first_constant, first_result, next, exits, locations) = Default::default();
        Self {
            plan,
            body,
            constants,
            first_constant,
            first_result,
            results,
            blocks,
            wrapped,
            next,
            operands,
            exits,
            locations,
        }
    }

    /// Turns to a body and numbers its values. Returns the count of its blocks.
    pub fn number(&mut self, body: &'a Body) -> u32 {
        let (plan, mut results, mut blocks) = (self.plan, 0, 0);
        self.body = body;
        self.constants.clear();
        self.wrapped.clear();
        for (table, size) in [(&mut self.results, body.slot_count()), (&mut self.blocks, body.block_count())] {
            table.clear();
            table.resize(size, NOWHERE);
        }
        let is_local = |&constant: &Const| plan.constant(constant).is_none();
        for block in body.blocks() {
            self.blocks[block.index()] = blocks;
            blocks += 1;
            for item in body.items(block) {
                self.constants.extend(survey::constants(body, item).filter(is_local));
                if body.op(item).ty != Type::VOID {
                    self.results[item.index()] = results;
                    results += 1;
                }
            }
        }
        let mut index = 0;
        while let Some(constant) = self.constants.get(index) {
            self.constants.extend(parts(plan.ctx, constant).iter().copied().filter(is_local));
            index += 1;
        }
        self.first_constant = plan.value_count() + body.args().len() as u32;
        self.first_result = self.first_constant + self.constants.items.len() as u32;
        self.next = self.first_result;
        blocks
    }

    /// The number of a value, or of a block among blocks.
    #[inline(always)]
    pub fn value_number(&self, value: Value) -> Option<u32> {
        match value.kind() {
            ValueKind::Inst(inst) => {
                self.first_result.checked_add(self.results[inst.index()]).filter(|&n| n != NOWHERE)
            }
            ValueKind::Const(constant) => {
                self.plan.constant(constant).or_else(|| Some(self.first_constant + self.constants.number(constant)?))
            }
            ValueKind::Arg(position) => Some(self.plan.value_count() + position as u32),
            ValueKind::Block(block) => Some(self.blocks[block.index()]).filter(|&number| number != NOWHERE),
        }
    }

    #[inline(always)]
    pub fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.plan.ctx, value)
    }

    /// The number that an operand is written as.
    #[inline(always)]
    fn operand(&mut self, at: usize) -> Result<u32> {
        let operand = self.operands[at];
        self.value_number(operand).map_or_else(|| self.metadata_argument(operand), Ok)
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
    #[inline(always)]
    fn metadata(&mut self, md: Option<Md>, bias: u64) -> Result<Option<Md>> {
        self.pass(self.scope.plan.metadata_field(md, bias)?).map(|_| md)
    }
}

impl<'a> InstructionPort<'a> for Writer<'a, &mut Scope<'_>> {
    #[inline(always)]
    fn operand_count(&self) -> usize {
        self.scope.operands.len()
    }

    #[inline(always)]
    fn operand_type(&self, at: usize) -> Type {
        self.scope.type_of(self.scope.operands[at])
    }

    #[inline(always)]
    fn typed(&mut self, at: usize) -> Result<Type> {
        let (number, next, mut ty) = (self.scope.operand(at)?, self.scope.next, self.operand_type(at));
        if ty == Type::METADATA || ty == Type::LABEL {
            return Err(error!("bitcode cannot hold metadata or a block as this operand"));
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

    #[inline(always)]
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
