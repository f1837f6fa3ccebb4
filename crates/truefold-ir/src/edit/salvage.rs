//! Describing a variable by the operands of an instruction that is about to go.

use smallvec::SmallVec;

use crate::debug::{Expression, Step, op};
use crate::metadata::dwarf::ENCODING;
use crate::{DebugRecord, Detail, Editor, Inst, Opcode, Predicate, RecordKind, Type, Use, Value};

/// The most locations, and the most elements, that a rewritten record may have.
const MAX_LOCATIONS: usize = 16;
const MAX_ELEMENTS: usize = 128;

/// How to compute an instruction's result from its first operand.
#[derive(Default)]
struct Recipe {
    /// Each `DW_OP_LLVM_arg` here indexes `others`.
    steps: SmallVec<[Step; 6]>,
    others: SmallVec<[Value; 2]>,
}

impl Recipe {
    fn push_value(&mut self, value: Value) {
        self.steps.push(Step::with(op::ARG, self.others.len() as u64));
        self.others.push(value);
    }
}

impl Editor<'_> {
    /// Rewrites the debug records that mention an instruction in terms of its operands, where DWARF can say that.
    /// Do this before an instruction is erased, moved out of their reach, or made to compute something else.
    pub fn salvage(&mut self, inst: Inst) {
        let uses: SmallVec<[Use; 4]> = self.debug_uses(inst).collect();
        let Some(recipe) = uses.first().and_then(|_| self.recipe(inst)) else { return };
        for Use { user, position } in uses {
            match self.record(user) {
                Some(record) if position < self.record_locations(user).len() => {
                    self.salvage_location(user, record, position, &recipe);
                }
                Some(_) if recipe.others.is_empty() => self.salvage_address(user, position, &recipe),
                _ => {}
            }
        }
    }

    fn salvage_location(&mut self, user: Inst, record: DebugRecord, position: usize, recipe: &Recipe) {
        let Some(inst) = self.operand(user, position).as_inst() else { return };
        let count = self.record_locations(user).len();
        let takes_list = record.kind == RecordKind::Value;
        if !recipe.others.is_empty() && (!takes_list || count + recipe.others.len() > MAX_LOCATIONS) {
            return;
        }
        let mut expression = Expression::read(self.ctx, record.expression);
        if !recipe.others.is_empty() && !expression.names_locations() {
            expression.steps.insert(0, Step::with(op::ARG, 0));
        }
        let renumber = |&step: &Step| if step.0 == op::ARG { Step::with(op::ARG, step.1 + count as u64) } else { step };
        expression.apply_to_location(position, &recipe.steps.iter().map(renumber).collect::<SmallVec<[Step; 6]>>());
        expression.stack_value |= record.kind != RecordKind::Declare && !recipe.steps.is_empty();
        if expression.elements().count() <= MAX_ELEMENTS {
            self.set_operand(user, position, self.operand(inst, 0));
            self.push_operands(user, &recipe.others);
            let list = record.list || !recipe.others.is_empty();
            self.set_record(user, DebugRecord { list, expression: Some(expression.intern(self.ctx)), ..record });
        }
    }

    /// The address of an assignment is followed by an expression of its own.
    fn salvage_address(&mut self, user: Inst, position: usize, recipe: &Recipe) {
        let Some(inst) = self.operand(user, position).as_inst() else { return };
        let mut expression = Expression::read(self.ctx, self.ctx.as_metadata(self.operand(user, position + 1)));
        expression.apply_to_location(0, &recipe.steps);
        if expression.elements().count() <= MAX_ELEMENTS {
            self.set_operand(user, position, self.operand(inst, 0));
            self.set_operand(user, position + 1, self.ctx.metadata_operand(expression.intern(self.ctx)));
        }
    }

    fn recipe(&self, inst: Inst) -> Option<Recipe> {
        let (operation, operands) = (self.op(inst), self.operands(inst));
        let mut recipe = Recipe::default();
        match (operation.opcode, operation.detail) {
            (Opcode::BitCast, _) => {}
            _ if operation.ty.is_vector() => return None,
            (opcode, _) if opcode.is_cast() => {
                recipe.steps.extend(self.conversion(opcode, self.ty(operands[0]), operation.ty)?.into_iter().flatten());
            }
            (_, Detail::Gep(source)) => {
                let offset = self.ctx.gep_offset(source, &operands[1..], |index, stride| {
                    recipe.push_value(index);
                    recipe.steps.extend([Step::with(op::CONSTU, stride), Step::bare(op::MUL), Step::bare(op::PLUS)]);
                    Some(())
                })?;
                recipe.steps.extend(Step::offset(offset));
            }
            (opcode, _) => {
                let predicate = operation.predicate();
                let operator = dwarf_operator(opcode, predicate)?;
                let Some(constant) = self.ctx.as_int(operands[1]) else {
                    recipe.push_value(operands[1]);
                    recipe.steps.push(Step::bare(operator));
                    return Some(recipe);
                };
                let constant = constant.to_i64().filter(|_| constant.width() <= 64)?;
                let push = if predicate.is_some_and(Predicate::is_signed) { op::CONSTS } else { op::CONSTU };
                match opcode {
                    Opcode::Add => recipe.steps.extend(Step::offset(constant)),
                    Opcode::Sub => recipe.steps.extend(Step::offset(constant.wrapping_neg())),
                    _ => recipe.steps.extend([Step::with(push, constant as u64), Step::bare(operator)]),
                }
            }
        }
        Some(recipe)
    }

    /// The steps of a cast between integers and pointers, which has none if it keeps the width.
    fn conversion(&self, opcode: Opcode, from: Type, to: Type) -> Option<Option<[Step; 2]>> {
        use Opcode::*;
        let encoding = match opcode {
            SExt => const { ENCODING.of("signed") },
            Trunc | ZExt | PtrToInt | IntToPtr => const { ENCODING.of("unsigned") },
            _ => return None,
        };
        let widths = [self.ctx.size_in_bits(from)?, self.ctx.size_in_bits(to)?];
        Some((widths[0] != widths[1]).then(|| widths.map(|bits| Step(op::CONVERT, bits, encoding))))
    }
}

fn dwarf_operator(opcode: Opcode, predicate: Option<Predicate>) -> Option<u64> {
    Some(match opcode {
        Opcode::Add => op::PLUS,
        Opcode::Sub => op::MINUS,
        Opcode::Mul => op::MUL,
        Opcode::SDiv => op::DIV,
        Opcode::SRem => op::MOD,
        Opcode::And => op::AND,
        Opcode::Or => op::OR,
        Opcode::Xor => op::XOR,
        Opcode::Shl => op::SHL,
        Opcode::LShr => op::SHR,
        Opcode::AShr => op::SHRA,
        Opcode::ICmp => match predicate? {
            Predicate::Eq => op::EQ,
            Predicate::Ne => op::NE,
            Predicate::Ugt | Predicate::Sgt => op::GT,
            Predicate::Uge | Predicate::Sge => op::GE,
            Predicate::Ult | Predicate::Slt => op::LT,
            _ => op::LE,
        },
        _ => return None,
    })
}
