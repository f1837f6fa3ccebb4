//! One pass over a function's body: its blocks, the dominance of its values, and each instruction.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::constant::{self, Role, Summary};
use super::{Check, Locate, attachment, operation};
use crate::{
    Attachments, AttrKind, AttrList, Block, BlockLists, Body, Const, Context, Detail, Dominators, Function,
    FunctionType, Inst, Md, Opcode, Operation, Type, Value, ValueKind,
};

/// What one thread keeps from body to body. It remembers only successes, so errors do not depend on it.
pub struct Memory<'a> {
    ctx: &'a Context,
    constants: &'a [Summary],
    pub call_shapes: FxHashSet<(Type, AttrList, bool)>,
    pub attachments: FxHashSet<(Attachments, Opcode, Type)>,
    pub nodes: attachment::Checked,
    /// The subprogram that each debug scope lies in, and the one that each inlined location ends up in.
    pub subprograms: FxHashMap<Md, Md>,
    /// For each instruction that has been passed, its block.
    seen_in: Vec<Option<Block>>,
    /// For each block, how many of its edges the current phi has yet to name, and the value that it gave for them.
    edges: Vec<(u32, Option<Value>)>,
}

impl<'a> Memory<'a> {
    pub fn new(ctx: &'a Context, constants: &'a [Summary]) -> Self {
        let (call_shapes, attachments, nodes, subprograms, seen_in, edges) = Default::default();
        Self { ctx, constants, call_shapes, attachments, nodes, subprograms, seen_in, edges }
    }
}

pub struct Checker<'a, 'm> {
    pub ctx: &'a Context,
    pub body: &'a Body,
    pub function: &'a Function,
    pub signature: &'a FunctionType,
    pub memory: &'a mut Memory<'m>,
    pub debug: super::debug_use::State,
    /// Whether [`Self::check_convergence`] has anything to do.
    pub has_convergence_tokens: bool,
    /// Whether [`Self::check_swifterror_uses`] has.
    pub has_swifterror: bool,
    /// Whether [`Self::check_funclets`] has.
    pub has_funclets: bool,
    /// The type of the function's landing pads and of what it resumes with.
    pub exception_type: Option<Type>,
    constants: &'a [Summary],
    dominators: OnceCell<Dominators>,
    predecessors: OnceCell<BlockLists>,
}

pub fn check(memory: &mut Memory<'_>, body: &Body) -> Check {
    let (ctx, constants, data) = (memory.ctx, memory.constants, memory.ctx.global(body.function()));
    let function = need!(data.function().filter(|function| function.defined), "a body belongs to no definition");
    memory.seen_in.clear();
    memory.seen_in.resize(body.slot_count(), None);
    memory.edges.clear();
    memory.edges.resize(body.block_count(), (0, None));
    let mut checker = Checker {
        ctx,
        body,
        function,
        signature: ctx.signature(data.ty),
        memory,
        debug: super::debug_use::State::new(data),
        has_convergence_tokens: false,
        has_swifterror: ctx.attr_kinds(function.attrs).contains(AttrKind::SwiftError),
        has_funclets: false,
        exception_type: None,
        constants,
        dominators: OnceCell::new(),
        predecessors: OnceCell::new(),
    };
    checker.check_body().in_global(ctx, body.function())
}

impl Checker<'_, '_> {
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.body))
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors.get_or_init(|| BlockLists::predecessors(self.body))[block]
    }

    #[inline]
    pub fn summary(&self, constant: Const) -> Summary {
        self.constants.get(constant.index()).copied().unwrap_or_else(|| constant::summarize(self.ctx, constant))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.ctx, value)
    }

    fn check_body(&mut self) -> Check {
        let (ctx, body) = (self.ctx, self.body);
        let params = self.signature.params().iter().copied();
        require!(body.args().map(|arg| self.type_of(arg)).eq(params), "the arguments are not those of the signature");
        self.check_graph()?;
        let mut types = Vec::with_capacity(16);
        for block in body.blocks() {
            let mut phis_allowed = true;
            for item in body.items(block) {
                self.check_item(item, block, &mut phis_allowed, &mut types).at_inst(item)?;
            }
        }
        if ctx.fn_attrs(self.function.attrs).has(AttrKind::Naked) {
            let mut operands = body.all_insts().flat_map(|inst| body.operands(inst));
            require!(operands.all(|operand| operand.as_arg().is_none()), "a naked function cannot use its arguments");
        }
        if self.has_funclets {
            self.check_funclets()?;
        }
        if self.has_swifterror {
            body.all_insts().try_for_each(|inst| self.check_swifterror_uses(inst).at_inst(inst))?;
        }
        if self.has_convergence_tokens { self.check_convergence() } else { Ok(()) }
    }

    /// What must hold before anything may walk the graph of blocks.
    fn check_graph(&self) -> Check {
        let body = self.body;
        let entry = need!(body.blocks().next(), "a definition needs a block");
        for block in body.blocks() {
            let terminator = need!(body.terminator(block), "a block does not end in a terminator");
            let check = || {
                let (operands, passed) = (body.operands(terminator), body.op(terminator).call().map(|it| it.arg_count));
                let targets = need!(operands.get(passed.unwrap_or(0) as usize..), "the call lacks operands");
                for target in targets.iter().filter_map(|operand| operand.as_block()) {
                    require!(self.is_block_here(target), "a branch goes to a block that is not in the function");
                    require!(target != entry, "the entry block cannot be branched to");
                }
                Ok(())
            };
            check().at_inst(terminator)?;
        }
        Ok(())
    }

    #[inline]
    fn is_block_here(&self, block: Block) -> bool {
        block.index() < self.body.block_count() && self.body.is_placed(block)
    }

    #[inline]
    fn check_item(&mut self, item: Inst, block: Block, phis_allowed: &mut bool, types: &mut Vec<Type>) -> Check {
        let (ctx, body) = (self.ctx, self.body);
        let (op, operands) = (body.op(item), body.operands(item));
        let phis_were_allowed = std::mem::replace(phis_allowed, op.opcode == Opcode::Phi);
        match op.opcode {
            Opcode::Phi => {
                require!(phis_were_allowed, "phis must come first in their block");
                self.check_phi(op, operands, block)?;
            }
            Opcode::DebugRecord => {
                operands.iter().try_for_each(|&operand| self.check_described_value(operand))?;
                return self.check_record(item).in_debug_info();
            }
            opcode => {
                types.clear();
                for (position, &operand) in operands.iter().enumerate() {
                    types.push(self.check_operand(operand, block, |role| self.may_name(item, position, role))?);
                }
                if opcode <= Opcode::Call {
                    self.check_control(item, block, types)?;
                } else if opcode >= Opcode::LandingPad {
                    self.check_pad(item, block, types)?;
                } else {
                    operation::check(ctx, op, types, |position| operands[position])?;
                    self.has_swifterror |= matches!(op.detail, Detail::Alloca(alloca) if alloca.swifterror);
                }
            }
        }
        self.memory.seen_in[item.index()] = Some(block);
        require!(
            op.flags.is_empty() || op.allowed_flags(ctx).contains(op.flags),
            "a flag does not suit '{}'",
            op.opcode
        );
        if !body.attachments(item).is_empty() {
            self.check_attachments(item)?;
        }
        body.location(item).map_or(Ok(()), |location| self.check_location(location).in_debug_info())
    }

    /// Checks that a value may be used here, and gives its type.
    #[inline]
    fn check_operand(&self, value: Value, block: Block, allows: impl Fn(Role) -> bool) -> Check<Type> {
        match value.kind() {
            ValueKind::Inst(inst) => {
                if self.memory.seen_in.get(inst.index()) != Some(&Some(block)) {
                    self.check_distant_use(inst, block)?;
                }
                Ok(self.body.op(inst).ty)
            }
            ValueKind::Const(constant) => {
                let Summary { ty, role } = self.summary(constant);
                if role != Role::Ordinary && !allows(role) {
                    constant::check_role(role)?;
                }
                Ok(ty)
            }
            ValueKind::Arg(position) => Ok(*need!(self.signature.params().get(position), "there is no such argument")),
            ValueKind::Block(block) => {
                require!(self.is_block_here(block), "an operand is a block that is not in the function");
                Ok(Type::LABEL)
            }
        }
    }

    /// A use in `block` of an instruction that has not been passed in that block.
    fn check_distant_use(&self, definition: Inst, block: Block) -> Check {
        let body = self.body;
        require!(definition.index() < body.slot_count(), "an operand is not defined");
        if body.opcode(definition) == Opcode::LocalMetadata {
            return body.operands(definition).iter().try_for_each(|&value| self.check_described_value(value));
        }
        let home = need!(body.parent(definition), "an operand is an instruction that is not in the function");
        let dominated = if body.opcode(definition) == Opcode::Invoke {
            self.normal_edge_dominates(home, block)
        } else {
            home != block && (home == body.entry() || self.dominators().dominates(home, block))
        };
        require!(dominated || !self.dominators().is_reachable(block), "a value does not dominate its use");
        Ok(())
    }

    /// Whether every path to `block` leaves the `invoke` that ends `home` in the normal way.
    fn normal_edge_dominates(&self, home: Block, block: Block) -> bool {
        let (tree, Some(normal)) = (self.dominators(), self.body.successors(home).next()) else { return false };
        let entering = self.predecessors(normal).iter().filter(|&&from| from == home || !tree.dominates(normal, from));
        tree.dominates(normal, block) && entering.take(2).count() == 1
    }

    /// A value that metadata describes need only exist.
    fn check_described_value(&self, value: Value) -> Check {
        let exists = match value.kind() {
            ValueKind::Inst(inst) => inst.index() < self.body.slot_count() && self.body.parent(inst).is_some(),
            ValueKind::Arg(position) => position < self.signature.params().len(),
            ValueKind::Block(block) => self.is_block_here(block),
            ValueKind::Const(_) => true,
        };
        require!(exists, "metadata describes a value that is not in the function");
        Ok(())
    }

    fn check_phi(&mut self, op: &Operation, operands: &[Value], block: Block) -> Check {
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
            require!(self.check_incoming(value, from, block)? == op.ty, "an entry of a phi has the wrong type");
        }
        Ok(())
    }

    /// Checks that a value is there on the edge between two blocks, and gives its type.
    #[inline]
    fn check_incoming(&self, value: Value, from: Block, to: Block) -> Check<Type> {
        let body = self.body;
        let local = value.as_inst().filter(|&inst| inst.index() < body.slot_count() && body.parent(inst) == Some(from));
        let Some(inst) = local else { return self.check_operand(value, from, |_| false) };
        let defined = body.opcode(inst) != Opcode::Invoke || body.successors(from).next() == Some(to);
        require!(defined || !self.dominators().is_reachable(from), "a value does not dominate its use");
        Ok(body.op(inst).ty)
    }

    /// Terminators and calls.
    fn check_control(&mut self, inst: Inst, block: Block, types: &[Type]) -> Check {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let (opcode, last) = (op.opcode, self.body.next_item(inst).is_none());
        require!(last || opcode == Opcode::Call, "a terminator stands in the middle of a block");
        let blocks = |from: usize| operands[from..].iter().all(|operand| operand.as_block().is_some());
        let fits = match (opcode, types) {
            (Opcode::Call | Opcode::Invoke | Opcode::CallBr, _) => return self.check_call(inst, types),
            (Opcode::Br, [_]) => blocks(0),
            (Opcode::Br, [Type::I1, _, _]) => blocks(1),
            (Opcode::Ret, []) => self.signature.result() == Type::VOID,
            (Opcode::Ret, &[value]) => self.signature.result() == value && value != Type::VOID,
            (Opcode::Unreachable, []) => true,
            (Opcode::IndirectBr, [address, ..]) => address.is_ptr() && blocks(1),
            (Opcode::Switch, &[value, _, ..]) => self.check_cases(value, operands).map(|()| value.is_int())?,
            (Opcode::Resume | Opcode::CleanupRet | Opcode::CatchRet | Opcode::CatchSwitch, _) => {
                return self.check_pad(inst, block, types);
            }
            _ => false,
        };
        require!(fits && op.ty == Type::VOID, "the operands have types that do not suit this '{opcode}'");
        Ok(())
    }

    fn check_cases(&self, ty: Type, operands: &[Value]) -> Check {
        let (pairs, rest) = operands.as_chunks::<2>();
        require!(rest.is_empty() && pairs.iter().all(|[_, to]| to.as_block().is_some()), "a case needs a block");
        let mut seen = FxHashSet::with_capacity_and_hasher(pairs.len(), Default::default());
        for &[case, _] in &pairs[1..] {
            require!(
                self.ctx.as_int(case).is_some() && self.type_of(case) == ty,
                "a case must be a constant of the value's type"
            );
            require!(seen.insert(case), "a 'switch' has the same case twice");
        }
        Ok(())
    }
}
