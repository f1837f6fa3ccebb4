//! One pass over a function's body: its blocks, and each instruction.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::constant::{self, Summary};
use super::uses::{Reach, Usable};
use super::{Check, Locate, attachment, call, operation};
use crate::{
    Attachments, AttrKind, AttrList, Block, BlockLists, Body, Const, Context, Detail, Dominators, Function,
    FunctionType, Inst, Md, Opcode, Operation, Type, Value, ValueMap,
};

/// With fewer instructions than this for each thread, waking another costs more than it saves.
const SLOTS_FOR_A_THREAD: usize = 2048;

/// What one thread keeps from body to body. It remembers only successes, so errors do not depend on it.
pub struct Memory<'a> {
    pub ctx: &'a Context,
    /// Those past the end are summed up at each use.
    pub constants: &'a [Summary],
    pub call_shapes: FxHashMap<(Type, AttrList, bool), call::Shape<'a>>,
    pub attachments: FxHashSet<(Attachments, Opcode, Type)>,
    pub nodes: attachment::Checked,
    /// The subprogram that each debug scope lies in, and the one that each inlined location ends up in.
    pub subprograms: FxHashMap<Md, Md>,
    pub usable: ValueMap<Usable>,
    /// For each block, how many of its edges the current phi has yet to name, and the value that it gave for them.
    pub edges: Vec<(u32, Option<Value>)>,
    /// Room for the types of an instruction's operands.
    types: Vec<Type>,
}

impl<'a> Memory<'a> {
    pub fn new(ctx: &'a Context, constants: &'a [Summary]) -> Self {
        let (call_shapes, attachments, nodes, subprograms, edges, types) = Default::default();
        let usable = ValueMap::new(Usable::UNKNOWN);
        Self { ctx, constants, call_shapes, attachments, nodes, subprograms, usable, edges, types }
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
    /// Whether `llvm.localescape` has been called.
    pub has_escapes: bool,
    /// The type of the function's landing pads and of what it resumes with.
    pub exception_type: Option<Type>,
    dominators: OnceCell<Dominators>,
    pub predecessors: OnceCell<BlockLists>,
}

/// Checks bodies on all threads, and reports the first that fails. Each thread has one [`Memory`] throughout.
pub fn check_all(ctx: &Context, constants: &[Summary], bodies: &[Body]) -> Check {
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut memory = Memory::new(ctx, constants);
        let claim = || bodies.chunks(4).enumerate().nth(next.fetch_add(1, Ordering::Relaxed));
        std::iter::from_fn(claim)
            .find_map(|(index, run)| Some((index, run.iter().find_map(|it| check(&mut memory, it).err())?)))
    };
    let useful = 1 + bodies.iter().map(Body::slot_count).sum::<usize>() / SLOTS_FOR_A_THREAD;
    let threads = (0..rayon::current_num_threads().min(useful)).into_par_iter().with_max_len(1);
    threads.filter_map(work).min_by_key(|&(index, _)| index).map_or(Ok(()), |(_, error)| Err(error))
}

pub fn check(memory: &mut Memory<'_>, body: &Body) -> Check {
    body.prefetch();
    let (ctx, data) = (memory.ctx, memory.ctx.global(body.function()));
    let function = need!(data.function().filter(|function| function.defined), "a body belongs to no definition");
    memory.usable.reset(body);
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
        has_escapes: false,
        exception_type: None,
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
        self.memory.constants.get(constant.index()).copied().unwrap_or_else(|| constant::summarize(self.ctx, constant))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.ctx, value)
    }

    fn check_body(&mut self) -> Check {
        let (ctx, body) = (self.ctx, self.body);
        let params = self.signature.params().iter().copied();
        require!(body.args().map(|arg| self.type_of(arg)).eq(params), "the arguments are not those of the signature");
        self.check_graph()?;
        self.admit_arguments_and_blocks();
        let mut types = std::mem::take(&mut self.memory.types);
        body.blocks().try_for_each(|block| self.check_block(block, &mut types))?;
        self.memory.types = types;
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
    pub fn is_block_here(&self, block: Block) -> bool {
        block.index() < self.body.block_count() && self.body.is_placed(block)
    }

    #[inline]
    fn check_block(&mut self, block: Block, types: &mut Vec<Type>) -> Check {
        let (body, reach) = (self.body, self.reach_of(block));
        let mut next = body.first_item(block);
        while let Some(phi) = next.filter(|&item| body.opcode(item) == Opcode::Phi) {
            self.check_phi(body.op(phi), body.operands(phi), block).at_inst(phi)?;
            self.memory.usable.set(phi.into(), Usable::within(body.op(phi).ty, reach));
            self.check_notes(phi).at_inst(phi)?;
            next = body.next_item(phi);
        }
        while let Some(item) = next {
            next = body.next_item(item);
            self.check_item(item, block, reach, types).at_inst(item)?;
        }
        Ok(())
    }

    #[inline]
    fn check_item(&mut self, item: Inst, block: Block, reach: Reach, room: &mut Vec<Type>) -> Check {
        let (op, operands) = (self.body.op(item), self.body.operands(item));
        if op.opcode == Opcode::DebugRecord {
            operands.iter().try_for_each(|&operand| self.check_described_value(operand))?;
            return self.check_record(item).in_debug_info();
        }
        if room.len() < operands.len() {
            room.resize(operands.len(), Type::VOID);
        }
        let types = &mut room[..operands.len()];
        for (position, (ty, &operand)) in types.iter_mut().zip(operands).enumerate() {
            *ty = match self.known_type(operand, reach) {
                Some(ty) => ty,
                None => self.check_use(operand, block, Some((item, position)))?,
            };
        }
        if op.opcode <= Opcode::Call || op.opcode >= Opcode::LandingPad {
            self.check_control(item, block, types)?;
        } else if !operation::is_plainly_valid(op, types) {
            self.check_operation(op, operands, types)?;
        }
        let reach =
            if op.opcode == Opcode::Invoke && op.ty != Type::VOID { self.reach_of_normal_edge(block) } else { reach };
        self.memory.usable.set(item.into(), Usable::within(op.ty, reach));
        self.check_notes(item)
    }

    #[inline(never)]
    fn check_operation(&mut self, op: &Operation, operands: &[Value], types: &[Type]) -> Check {
        require!(op.opcode != Opcode::Phi, "phis must come first in their block");
        self.has_swifterror |= matches!(op.detail, Detail::Alloca(alloca) if alloca.swifterror);
        operation::check(self.ctx, op, types, |position| operands[position])
    }

    /// Flags, attachments and the debug location.
    #[inline(always)]
    fn check_notes(&mut self, inst: Inst) -> Check {
        let (op, attachments, location) = (self.body.op(inst), self.body.attachments(inst), self.body.location(inst));
        let flags_fit = op.flags.is_empty() || op.allowed_flags(self.ctx).contains(op.flags);
        require!(flags_fit, "a flag does not suit '{}'", op.opcode);
        if !attachments.is_empty() && !self.memory.attachments.contains(&(attachments, op.opcode, op.ty)) {
            self.check_attachments(inst)?;
        }
        location.map_or(Ok(()), |location| self.check_location(location).in_debug_info())
    }

    /// Terminators, calls and pads.
    #[inline]
    fn check_control(&mut self, inst: Inst, block: Block, types: &[Type]) -> Check {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let (opcode, last) = (op.opcode, self.body.next_item(inst).is_none());
        require!(last || !opcode.is_terminator(), "a terminator stands in the middle of a block");
        let blocks = |from: usize| operands[from..].iter().all(|operand| operand.as_block().is_some());
        let fits = match (opcode, types) {
            (Opcode::Call | Opcode::Invoke | Opcode::CallBr, _) => {
                return self.check_call(inst, need!(op.call(), "a call needs a signature"), types);
            }
            (Opcode::Br, [_]) => blocks(0),
            (Opcode::Br, [Type::I1, _, _]) => blocks(1),
            (Opcode::Ret, []) => self.signature.result() == Type::VOID,
            (Opcode::Ret, &[value]) => self.signature.result() == value && value != Type::VOID,
            (Opcode::Unreachable, []) => true,
            (Opcode::IndirectBr, [address, ..]) => address.is_ptr() && blocks(1),
            (Opcode::Switch, &[value, _, ..]) => self.check_cases(value, operands).map(|()| value.is_int())?,
            (Opcode::Resume | Opcode::CleanupRet | Opcode::CatchRet, _) => return self.check_pad(inst, block, types),
            _ if opcode.is_pad() => return self.check_pad(inst, block, types),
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
