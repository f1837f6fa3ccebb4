//! Creating blocks, terminators and phis.

use rustc_hash::FxHashSet;
use truefold_ir::{self as ir, Operation, Position};

use super::edit::check_name;
use super::{Block, Function, Inst, Value};
use crate::error::ensure;
use crate::{Opcode, Result, Type};

/// Control flow. A terminator needs a position at the end of a block. `simplifycfg` removes the blocks that are left over.
///
/// ```
/// use truefold::{Module, Opcode, Predicate, Signature, Type};
///
/// // Halves a number until it is odd.
/// Module::new().define("odd_part", Signature::new(Type::I32, [Type::I32]), |f| {
///     let (entry, test, halve, done) = (f.blocks()[0], f.add_block("test")?, f.add_block("halve")?, f.add_block("done")?);
///     let one = f.int(Type::I32, 1)?;
///     f.jump(test)?;
///
///     f.position_at_end(test);
///     let n = f.phi(Type::I32)?;
///     let low = f.binary(Opcode::And, n.into(), one)?;
///     let is_odd = f.compare(Predicate::Eq, low, one)?;
///     f.branch(is_odd, done, halve)?;
///
///     f.position_at_end(halve);
///     let half = f.binary(Opcode::LShr, n.into(), one)?;
///     f.jump(test)?;
///     f.set_incoming(n, &[(f.arg(0)?, entry), (half, halve)])?;
///
///     f.position_at_end(done);
///     f.ret(n.into())
/// })?;
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// Adds an empty block after all others. With an empty name it is numbered.
    pub fn add_block(&mut self, name: &str) -> Result<Block<'f>> {
        check_name(name)?;
        self.forget_facts();
        Ok(Block::new(self.edit().add_block(name, None)))
    }

    /// Names a block. With an empty name it is numbered.
    pub fn set_block_name(&mut self, block: Block<'f>, name: &str) -> Result<()> {
        check_name(name)?;
        self.edit().set_name(block.0, name);
        self.is_touched = true;
        Ok(())
    }

    /// Moves an instruction, and all after it, to a new block. The position goes to the end of the old block, which
    /// needs a new terminator.
    ///
    /// ```
    /// let mut module = truefold::Module::read("define void @f(i8 %x) { ret void }")?;
    /// module.run_pass(|f| {
    ///     let (rest, never) = (f.split_block(f.insts()[0], "rest")?, f.add_block("never")?);
    ///     f.switch(f.arg(0)?, rest, &[(0, never)])?;
    ///     f.position_at_end(never);
    ///     f.unreachable()
    /// })?;
    /// assert!(module.to_string().contains("i8 0, label %never"));
    /// # Ok::<(), truefold::Error>(())
    /// ```
    pub fn split_block(&mut self, first: Inst<'f>, name: &str) -> Result<Block<'f>> {
        check_name(name)?;
        let old = self.body().block_of(self.live(first)?);
        ensure!(self.opcode(first) != Opcode::Phi, "a block cannot be split at a phi");
        self.forget_facts();
        self.position = Some((Position::End(old), self.body().location(first.0)));
        Ok(Block::new(self.edit().split_block(first.0, name)))
    }

    /// A phi with no arms yet. Phis come first in their block.
    pub fn phi(&mut self, ty: Type) -> Result<Inst<'f>> {
        let ty = self.context.lower_sized(&ty)?;
        let phi = self.builder()?.phi(ty, &[]);
        self.forget_facts();
        Ok(Inst::new(phi))
    }

    /// Sets the arms of a phi. It needs one for each edge into its block.
    pub fn set_incoming(&mut self, phi: Inst<'f>, arms: &[(Value<'f>, Block<'f>)]) -> Result<()> {
        let ty = self.type_of(self.live(phi)?);
        ensure!(self.opcode(phi) == Opcode::Phi, "this '{}' is no phi", self.opcode(phi));
        let arm = |&(value, from): &(Value<'f>, Block<'f>)| Ok([self.typed(value, ty)?, from.0.into()]);
        let arms = arms.iter().map(arm).collect::<Result<Vec<_>>>()?;
        self.forget_facts();
        self.edit().set_operands(phi.0, arms.as_flattened());
        Ok(())
    }

    /// An unconditional `br`.
    pub fn jump(&mut self, target: Block<'f>) -> Result<()> {
        self.terminate(ir::Opcode::Br, &[target.0.into()])
    }

    /// A conditional `br`.
    pub fn branch(&mut self, condition: Value<'f>, yes: Block<'f>, no: Block<'f>) -> Result<()> {
        self.terminate(ir::Opcode::Br, &[self.typed(condition, ir::Type::I1)?, yes.0.into(), no.0.into()])
    }

    /// `switch`
    pub fn switch(&mut self, value: Value<'f>, default: Block<'f>, cases: &[(i128, Block<'f>)]) -> Result<()> {
        ensure!(self.type_of(value.0).is_int(), "expected an integer, found {}", self.ty(value));
        let (mut operands, mut seen) = (vec![self.usable(value)?, default.0.into()], FxHashSet::default());
        for &(number, target) in cases {
            let case = self.int(self.ty(value), number)?.0;
            ensure!(seen.insert(case), "the case {number} comes twice");
            operands.extend([case, target.0.into()]);
        }
        self.terminate(ir::Opcode::Switch, &operands)
    }

    /// `ret` of a value.
    pub fn ret(&mut self, value: Value<'f>) -> Result<()> {
        self.terminate(ir::Opcode::Ret, &[self.typed(value, self.result_type())?])
    }

    /// `ret void`
    pub fn ret_void(&mut self) -> Result<()> {
        ensure!(self.result_type() == ir::Type::VOID, "expected {}, found void", self.context.lift(self.result_type()));
        self.terminate(ir::Opcode::Ret, &[])
    }

    /// `unreachable`
    pub fn unreachable(&mut self) -> Result<()> {
        self.terminate(ir::Opcode::Unreachable, &[])
    }

    fn result_type(&self) -> ir::Type {
        self.ctx().signature(self.ctx().global(self.body().function()).ty).result()
    }

    fn terminate(&mut self, opcode: ir::Opcode, operands: &[ir::Value]) -> Result<()> {
        let mut builder = self.builder()?;
        ensure!(matches!(builder.position, Position::End(_)), "'{opcode}' can only come at the end of a block");
        builder.insert(Operation::new(opcode, ir::Type::VOID), operands);
        self.forget_facts();
        Ok(())
    }
}
