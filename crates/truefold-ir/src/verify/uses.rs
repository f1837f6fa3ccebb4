//! Whether a value may be used where it is.
//!
//! One table tells, for every sort of value alike, its type and the part of the dominator tree where it may be used.
//! An instruction enters the table when it has been passed. What the table does not settle is checked the long way.

use super::body::Checker;
use super::constant::{self, Role, Summary};
use super::{Check, operation};
use crate::{Block, BlockLists, Detail, Inst, Opcode, Operation, Type, Value, ValueKind};

/// A range of places in the dominator tree's preorder. A block's range starts with its own place.
#[derive(Clone, Copy)]
pub struct Reach {
    first: u32,
    count: u32,
}

impl Reach {
    const EVERYWHERE: Self = Self { first: 0, count: u32::MAX };
    /// Also the range of an unreachable block, which lies in none but [`Self::EVERYWHERE`].
    pub const NOWHERE: Self = Self { first: u32::MAX - 1, count: 0 };

    /// Whether the block whose range is `at` lies in this one.
    #[inline]
    fn holds(self, at: Self) -> bool {
        at.first.wrapping_sub(self.first) < self.count
    }
}

#[derive(Clone, Copy)]
pub struct Usable {
    ty: Type,
    reach: Reach,
}

impl Usable {
    pub const UNKNOWN: Self = Self::within(Type::VOID, Reach::NOWHERE);

    #[inline]
    pub const fn within(ty: Type, reach: Reach) -> Self {
        Self { ty, reach }
    }
}

impl Checker<'_, '_> {
    pub fn admit_arguments_and_blocks(&mut self) {
        for (arg, &ty) in self.body.args().zip(self.signature.params()) {
            self.memory.usable.set(arg, Usable::within(ty, Reach::EVERYWHERE));
        }
        for block in self.body.blocks() {
            self.memory.usable.set(block.into(), Usable::within(Type::LABEL, Reach::EVERYWHERE));
        }
    }

    #[inline]
    pub fn reach_of(&self, block: Block) -> Reach {
        if block == self.body.entry() {
            return Reach::EVERYWHERE;
        }
        match self.dominators().subtree(block) {
            places if places.is_empty() => Reach::NOWHERE,
            places => Reach { first: places.start as u32, count: places.len() as u32 },
        }
    }

    /// The type of a value, if the table shows that it may be used in the block with this reach.
    #[inline]
    pub fn known_type(&self, value: Value, at: Reach) -> Option<Type> {
        let usable = self.memory.usable.get(value)?;
        usable.reach.holds(at).then_some(usable.ty)
    }

    /// Checks that a value may be used in a block, as an operand of some instruction or else of a phi. Gives its type.
    #[inline(never)]
    pub fn check_use(&mut self, value: Value, block: Block, operand: Option<(Inst, usize)>) -> Check<Type> {
        match value.kind() {
            ValueKind::Inst(inst) => self.check_definition(inst, block).map(|()| self.body.op(inst).ty),
            ValueKind::Const(constant) => {
                let Summary { ty, role, .. } = self.summary(constant);
                if role == Role::Ordinary && constant.index() < self.memory.constants.len() {
                    self.memory.usable.set(value, Usable::within(ty, Reach::EVERYWHERE));
                } else if !operand.is_some_and(|(user, position)| self.may_name(user, position, role)) {
                    constant::check_role(role)?;
                }
                Ok(ty)
            }
            ValueKind::Arg(_) => fail!("there is no such argument"),
            ValueKind::Block(_) => fail!("an operand is a block that is not in the function"),
        }
    }

    /// An instruction that is used in `block`, and has not been passed there.
    fn check_definition(&self, definition: Inst, block: Block) -> Check {
        let body = self.body;
        require!(definition.index() < body.slot_count(), "an operand is not defined");
        if body.opcode(definition) == Opcode::LocalMetadata {
            return body.operands(definition).iter().try_for_each(|&value| self.check_described_value(value));
        }
        let home = need!(body.parent(definition), "an operand is an instruction that is not in the function");
        let dominated = if body.opcode(definition) == Opcode::Invoke {
            self.reach_of_normal_edge(home).holds(self.reach_of(block))
        } else {
            home != block && self.dominators().dominates(home, block)
        };
        require!(dominated || !self.dominators().is_reachable(block), "a value does not dominate its use");
        Ok(())
    }

    /// The blocks that can be reached only by leaving, in the normal way, the `invoke` that ends `home`.
    pub fn reach_of_normal_edge(&self, home: Block) -> Reach {
        let (tree, Some(normal)) = (self.dominators(), self.body.successors(home).next()) else {
            return Reach::NOWHERE;
        };
        let entering = self.predecessors(normal).iter().filter(|&&from| from == home || !tree.dominates(normal, from));
        if entering.take(2).count() == 1 { self.reach_of(normal) } else { Reach::NOWHERE }
    }

    /// A value that metadata describes need only exist.
    #[inline]
    pub fn check_described_value(&self, value: Value) -> Check {
        let exists = match value.kind() {
            ValueKind::Inst(inst) => inst.index() < self.body.slot_count() && self.body.parent(inst).is_some(),
            ValueKind::Arg(position) => position < self.signature.params().len(),
            ValueKind::Block(block) => self.is_block_here(block),
            ValueKind::Const(_) => true,
        };
        require!(exists, "metadata describes a value that is not in the function");
        Ok(())
    }

    pub fn check_phi(&mut self, op: &Operation, operands: &[Value], block: Block) -> Check {
        let plain = operation::is_data(op.ty) && !operation::is_token_like(self.ctx, op.ty);
        require!(plain && op.detail == Detail::None, "a phi cannot have this type");
        let predecessors = &self.predecessors.get_or_init(|| BlockLists::predecessors(self.body))[block];
        require!(operands.len() == 2 * predecessors.len(), "a phi must have one entry for each edge into its block");
        for from in predecessors {
            let edge = &mut self.memory.edges[from.index()];
            *edge = (edge.0 + 1, None);
        }
        for &[value, from] in operands.as_chunks().0 {
            let from = need!(from.as_block(), "an entry of a phi needs a block");
            let edge = self.memory.edges.get_mut(from.index()).filter(|edge| edge.0 > 0);
            let (left, given) = need!(edge, "the entries of a phi do not match the edges into its block");
            *left -= 1;
            require!(*given.get_or_insert(value) == value, "a phi has different values for one block");
            let ty = match self.known_type(value, self.reach_of(from)) {
                Some(ty) => ty,
                None => self.check_incoming(value, from, block)?,
            };
            require!(ty == op.ty, "an entry of a phi has the wrong type");
        }
        Ok(())
    }

    /// Checks that a value is there on the edge between two blocks, and gives its type.
    fn check_incoming(&mut self, value: Value, from: Block, to: Block) -> Check<Type> {
        let body = self.body;
        let local = value.as_inst().filter(|&inst| inst.index() < body.slot_count() && body.parent(inst) == Some(from));
        let Some(inst) = local else { return self.check_use(value, from, None) };
        let defined = body.opcode(inst) != Opcode::Invoke || body.successors(from).next() == Some(to);
        require!(defined || !self.dominators().is_reachable(from), "a value does not dominate its use");
        Ok(body.op(inst).ty)
    }
}
