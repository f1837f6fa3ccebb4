//! The mechanics of inlining: copying a body to the place of a call.
//!
//! Constants are folded during the copy, and blocks that they rule out are never made. The caller's block is split only
//! when the copy first branches.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;
use truefold_ir::{
    Align, AttrKind, Block, Body, Builder, Bundle, ConstKind, Context, Detail, Editor, Flags, Inst, Intrinsic, Md,
    MdKind, Opcode, Operation, Place, Position, RecordKind, TailKind, Type, Value,
};
use truefold_transform::ScopeRenewal;

use super::Profile;
use super::coldness::Heat;
use super::cost::{Known, known_of};
use super::debug::Relocation;
use super::features::Features;
use super::profile::is_static_alloca;
use super::unwind::{Handler, PadBodies, funclet_of};
use crate::constants::{evaluate, known_target};
use crate::module::Finished;

type Operands = SmallVec<[Value; 8]>;

/// What is remembered of a caller from one of its calls to the next.
pub(super) struct Caller {
    /// The type of its landing pads.
    pub pad_type: Option<Type>,
    pad_bodies: PadBodies,
}

impl Caller {
    pub fn new(editor: &Editor<'_>) -> Self {
        let mut firsts = editor.blocks().filter_map(|block| editor.first_non_phi(block));
        let pad_type = firsts.find(|&first| editor.opcode(first) == Opcode::LandingPad).map(|pad| editor.ty(pad));
        Self { pad_type, pad_bodies: PadBodies::default() }
    }
}

/// What has become of a block of the callee.
#[derive(Clone, Copy, Default)]
struct BlockCopy {
    first: Option<Block>,
    /// Where its terminator went.
    last: Option<Block>,
    /// The only successor that it still has.
    only_target: Option<Block>,
}

struct Copier<'c, 'e, 'a> {
    ctx: &'a Context,
    editor: &'e mut Editor<'a>,
    caller: &'c mut Caller,
    call: Inst,
    callee: &'c Finished,
    body: &'c Body,
    profile: &'c Profile,
    /// Where the next instruction goes.
    at: Position,
    /// By slot of the callee.
    values: Vec<Option<Value>>,
    /// By block of the callee.
    blocks: Vec<BlockCopy>,
    /// The ranks of the blocks that are reached and not copied yet.
    pending: BinaryHeap<Reverse<u32>>,
    /// Each new block, with the block of the callee whose place in the text it takes.
    made: Vec<(Block, Block)>,
    /// Each phi of the callee whose copy has no arms yet.
    open_phis: Vec<Inst>,
    returns: SmallVec<[(Value, Block); 2]>,
    promising: Vec<(Inst, Heat)>,
    handler: Option<Handler>,
    relocation: Relocation,
    renewal: ScopeRenewal,
    argument_scopes: Vec<Md>,
    /// Whether a copied `tail` call still leaves the stack of the function that it is in alone.
    keeps_tail_calls: bool,
    /// Whether the caller has more target features, which may let it inline what the callee could not.
    has_more_features: bool,
}

/// Inlines a call that passes the [checks](super::legality). Returns the copied calls that have gained from its
/// arguments, each with its heat within the callee.
pub(super) fn inline(editor: &mut Editor<'_>, caller: &mut Caller, call: Inst, callee: &Finished) -> Vec<(Inst, Heat)> {
    let (ctx, body) = (editor.ctx, &callee.body);
    let profile = callee.profile(ctx);
    caller.pad_type = caller.pad_type.or(profile.pad_type);
    let is_tail = editor.op(call).call().is_some_and(|call| matches!(call.tail, TailKind::Tail | TailKind::MustTail));
    let [own, theirs] = [editor.function_attrs(), callee.attrs].map(|list| Features::of(ctx, ctx.fn_attrs(list)));
    let mut copier = Copier {
        ctx,
        handler: Handler::of(editor, call, &mut caller.pad_bodies, profile.has_resume),
        relocation: Relocation::new(editor, call, body.function()),
        editor,
        caller,
        call,
        callee,
        body,
        profile,
        at: Position::Before(call),
        values: vec![None; body.slot_count()],
        blocks: vec![BlockCopy::default(); body.block_count()],
        pending: BinaryHeap::new(),
        made: Vec::new(),
        open_phis: Vec::new(),
        returns: SmallVec::new(),
        promising: Vec::new(),
        renewal: ScopeRenewal::of_all(),
        argument_scopes: Vec::new(),
        has_more_features: own != theirs,
        keeps_tail_calls: is_tail && !ctx.attr_kinds(callee.attrs).contains(AttrKind::ByVal),
    };
    copier.run();
    copier.promising
}

impl<'a> Copier<'_, '_, 'a> {
    fn run(&mut self) {
        let (body, profile) = (self.body, self.profile);
        let mut locals = self.pass_arguments();
        for alloca in body.insts(body.entry()).filter(|&inst| is_static_alloca(body, inst)) {
            let (at, tags) =
                (Position::Start(self.editor.entry()), self.relocation.attachments(self.ctx, body.attachments(alloca)));
            self.values[alloca.index()] =
                Some(self.editor.insert_like(at, *body.op(alloca), body.operands(alloca), None, tags).into());
        }
        for alloca in &profile.unmarked {
            locals.push(self.value((*alloca).into()));
            self.mark_lifetime(Intrinsic::LIFETIME_START, locals[locals.len() - 1]);
        }
        let stack_type = Type::ptr(self.ctx.layout().alloca_space);
        let stack = profile
            .has_dynamic_alloca
            .then(|| self.at_call().intrinsic(Flags::NONE, Intrinsic::STACKSAVE, &[stack_type], &[]));
        if let Some(origins) = &profile.origins {
            self.argument_scopes = origins.declare(&mut self.at_call());
        }

        self.copy_from(body.entry());
        while let Some(Reverse(rank)) = self.pending.pop() {
            let block = profile.order[rank as usize];
            self.at = Position::End(self.blocks[block.index()].first.expect("it was made when it was reached"));
            self.copy_from(block);
        }
        self.close_phis();

        let rest = self.editor.block_of(self.call);
        self.made.sort_by_key(|(original, _)| original.index());
        self.made.iter().for_each(|&(_, block)| self.editor.move_block(block, Some(rest)));
        locals.into_iter().for_each(|local| self.mark_lifetime(Intrinsic::LIFETIME_END, local));
        stack.inspect(|&stack| {
            _ = self.at_call().intrinsic(Flags::NONE, Intrinsic::STACKRESTORE, &[stack_type], &[stack.into()])
        });
        self.replace_call(rest);
    }

    fn at_call(&mut self) -> Builder<'_, 'a> {
        self.editor.builder(Position::Before(self.call), self.relocation.call)
    }

    fn mark_lifetime(&mut self, marker: Intrinsic, local: Value) {
        let ty = self.editor.ty(local);
        self.at_call().intrinsic(Flags::NONE, marker, &[ty], &[local]);
    }

    /// Gives the callee's arguments their values. Returns the copies that `byval` asks for.
    fn pass_arguments(&mut self) -> Operands {
        let (ctx, mut copies) = (self.ctx, Operands::new());
        for position in 0..self.body.args().len() {
            let (attrs, mut value) =
                (ctx.param_attrs(self.callee.attrs, position), self.editor.arguments(self.call)[position]);
            if let Some((ty, size)) = attrs.ty(AttrKind::ByVal).and_then(|ty| Some((ty, ctx.alloc_size(ty)?))) {
                let (pointer, align) =
                    (self.editor.ty(value), ctx.preferred_align(ty).max(attrs.align().unwrap_or(Align::ONE)));
                let start = Position::Start(self.editor.entry());
                let copy = self.editor.builder(start, None).alloca(ty, align, ctx.layout().alloca_space).into();
                self.mark_lifetime(Intrinsic::LIFETIME_START, copy);
                let args = [copy, value, ctx.small_int(Type::I64, size as i64).into(), ctx.bool(false).into()];
                let call =
                    self.at_call().intrinsic(Flags::NONE, Intrinsic::MEMCPY, &[pointer, pointer, Type::I64], &args);
                self.editor.set_call_attrs(call, ctx.with_attr(Default::default(), Place::Param(0), align));
                copies.push(copy);
                value = copy;
            }
            self.values[position] = Some(value);
        }
        copies
    }

    /// Only a debug record can name a value that has no copy.
    fn value(&self, old: Value) -> Value {
        let poison = || self.ctx.poison(self.body.type_of(self.ctx, old)).into();
        old.slot().map_or(old, |slot| self.values[slot].unwrap_or_else(poison))
    }

    fn operand(&mut self, old: Value) -> Value {
        if let Some(block) = old.as_block() {
            return self.reach(block).into();
        }
        let Some(wrapper) = self.body.defined_by(old, Opcode::LocalMetadata) else { return self.value(old) };
        let wrapped: Operands = self.body.operands(wrapper).iter().map(|&value| self.value(value)).collect();
        self.editor.wrap_as_metadata(*self.body.op(wrapper), &wrapped).into()
    }

    fn new_block(&mut self, original: Block) -> Block {
        let block = self.editor.add_block("", None);
        self.made.push((original, block));
        block
    }

    /// The copy of a block that an edge goes to.
    fn reach(&mut self, block: Block) -> Block {
        self.blocks[block.index()].first.unwrap_or_else(|| {
            let copy = self.new_block(block);
            self.blocks[block.index()].first = Some(copy);
            self.pending.push(Reverse(self.profile.ranks[block.index()]));
            copy
        })
    }

    /// The block that the next instruction goes to, and that it can end. The first time, this splits the caller's.
    fn open_block(&mut self) -> Block {
        if let Position::End(block) = self.at {
            return block;
        }
        let head = split_before(self.editor, self.call);
        self.at = Position::End(head);
        head
    }

    /// Copies a block, and with it those that only its jump leads to.
    fn copy_from(&mut self, mut block: Block) {
        let body = self.body;
        loop {
            let end = body.terminator(block).expect("a finished block");
            body.items(block).filter(|&item| item != end).for_each(|item| self.copy_item(item, block));
            let only_target = known_target(self.ctx, body, end, |value| self.value(value).as_const());
            self.blocks[block.index()].only_target = only_target;
            match only_target {
                Some(next) if self.is_only_way_to(next) => {
                    for phi in body.phis(next) {
                        self.values[phi.index()] = body.incoming_from(phi, block).map(|value| self.value(value));
                    }
                    block = next;
                }
                _ => return self.copy_terminator(end, block),
            }
        }
    }

    /// Whether no edge but the one at hand will be copied to a block.
    fn is_only_way_to(&self, block: Block) -> bool {
        self.profile.entries[block.index()] == 1 || !self.profile.has_cycle && self.pending.is_empty()
    }

    fn copy_terminator(&mut self, end: Inst, block: Block) {
        let (ctx, body) = (self.ctx, self.body);
        let returned = body.operands(end).first().map(|&value| self.value(value));
        if body.opcode(end) == Opcode::Ret && self.at == Position::Before(self.call) {
            return self.returns.extend(returned.map(|value| (value, self.editor.block_of(self.call))));
        }
        let from = self.open_block();
        self.blocks[block.index()].last = Some(from);
        let target = match (body.opcode(end), &self.handler, returned) {
            (Opcode::Ret, ..) => {
                self.returns.extend(returned.map(|value| (value, from)));
                self.editor.block_of(self.call)
            }
            (Opcode::Resume, Some(handler), Some(exception)) => {
                handler.resume_from(self.editor, &self.caller.pad_bodies, from, exception)
            }
            _ => match self.blocks[block.index()].only_target {
                Some(target) => self.reach(target),
                None => return self.copy_item(end, block),
            },
        };
        let location = self.relocation.location(ctx, body.location(end));
        let hints = ctx.filter_attachments(body.attachments(end), |kind, _| kind == MdKind::LOOP);
        let hints = self.relocation.attachments(ctx, hints);
        self.editor.insert_like(self.at, Operation::new(Opcode::Br, Type::VOID), &[target.into()], location, hints);
    }

    fn copy_item(&mut self, item: Inst, block: Block) {
        let (ctx, body) = (self.ctx, self.body);
        let mut op = *body.op(item);
        let known = match op.opcode {
            Opcode::Alloca | Opcode::Phi if self.values[item.index()].is_some() => return,
            Opcode::DebugRecord if !self.relocation.keeps_records() => return,
            Opcode::Phi => self.sole_arm(item, block),
            _ => evaluate(ctx, (body, self.editor.function_attrs()), item, |value| self.value(value).as_const())
                .map(Value::from),
        };
        if known.is_some() {
            return self.values[item.index()] = known;
        }
        let mut operands = Operands::new();
        if op.opcode == Opcode::Phi {
            self.open_phis.push(item);
        } else {
            body.operands(item).iter().for_each(|&old| operands.push(self.operand(old)));
        }
        let mut tags = self.relocation.attachments(ctx, body.attachments(item));
        let mut next_block = None;
        match (op.detail, &self.handler) {
            (Detail::LandingPad { .. }, Some(handler)) => handler.extend(self.editor, &mut op, &mut operands),
            (Detail::Record(record), _) if record.kind == RecordKind::Assign => {
                let id = operands.len() - 3;
                if let Some(old) = ctx.as_metadata(operands[id]) {
                    operands[id] = ctx.metadata_operand(self.relocation.assignment(ctx, old)).into();
                }
            }
            (Detail::Call(_), _) => {
                next_block = self.adapt_call(item, block, &mut op, &mut operands);
                tags = next_block.map_or(tags, |_| ctx.with_attachment(tags, MdKind::PROF, None));
            }
            _ => {}
        }
        let location = self.relocation.location(ctx, body.location(item));
        let copy = self.editor.insert_like(self.at, op, &operands, location, tags);
        self.values[item.index()] = Some(copy.into());
        self.at = next_block.map_or(self.at, Position::End);
        self.renewal.apply(self.editor, copy);
        if let Some(origins) = &self.profile.origins {
            self.editor.set_attachments(
                copy,
                origins.mark(ctx, body, item, &self.argument_scopes, self.editor.attachments(copy)),
            );
        }
        if op.opcode.is_call() && self.has_gained(item, copy) {
            self.promising.push((copy, self.profile.heats[block.index()]));
        }
    }

    /// Fits a copied call to its new place. If it becomes an `invoke`, returns the block that it returns to.
    fn adapt_call(&mut self, item: Inst, block: Block, op: &mut Operation, operands: &mut Operands) -> Option<Block> {
        let (ctx, mut call) = (self.ctx, *op.call()?);
        let is_quiet_asm = matches!(ctx.as_const(operands[0]), Some(ConstKind::InlineAsm(asm)) if !asm.unwinds);
        let unwinds = op.opcode == Opcode::Call && !is_quiet_asm && self.body.may_throw(ctx, item);
        if call.tail == TailKind::Tail && !self.keeps_tail_calls {
            call.tail = TailKind::None;
        }
        let is_call = || self.body.intrinsic(ctx, item).is_none_or(Intrinsic::becomes_run_time_call);
        if let Some(pad) = funclet_of(self.editor, self.call).filter(|_| unwinds || is_call()) {
            let funclet = Bundle { tag: ctx.symbol("funclet"), len: 1 };
            call.bundles = ctx.intern_bundles(&[ctx.bundles(call.bundles), &[funclet]].concat());
            operands.push(pad);
        }
        let mut next_block = None;
        if unwinds && self.editor.call_has(ctx, self.call, AttrKind::NoUnwind) {
            call.attrs = ctx.with_attr(call.attrs, Place::Function, AttrKind::NoUnwind);
        } else if unwinds && self.handler.is_some() {
            let (from, next) = (self.open_block(), self.new_block(block));
            let pad = self.handler.as_ref()?.enter_from(self.editor, from);
            operands.extend([next, pad].map(Value::from));
            (op.opcode, op.flags, call.tail, next_block) = (Opcode::Invoke, Flags::NONE, TailKind::None, Some(next));
        }
        op.detail = Detail::Call(call);
        next_block
    }

    /// Whether more is known of the copy of a call than when the callee decided against inlining it.
    fn has_gained(&self, original: Inst, copy: Inst) -> bool {
        let is_news = |(&old, &new): (&Value, &Value)| {
            !old.is_const()
                && self.body.defined_by(old, Opcode::Alloca).is_none()
                && known_of(self.editor, new, 0) != Known::Nothing
        };
        let operands = self.body.operands(original).iter().zip(self.editor.operands(copy));
        self.editor.callee(self.ctx, copy).is_some_and(|callee| !self.ctx.global(callee).is_declaration())
            && (self.has_more_features || operands.take(1 + self.body.arguments(original).len()).any(is_news))
    }

    fn is_edge_copied(&self, from: Block, to: Block) -> bool {
        let copy = self.blocks[from.index()];
        copy.last.is_some() && copy.only_target.is_none_or(|target| target == to)
    }

    /// The value of a phi that has only one left to give.
    fn sole_arm(&self, phi: Inst, block: Block) -> Option<Value> {
        let arms = self.body.incoming(phi).filter(|&(_, from)| self.profile.ranks[from.index()] != u32::MAX);
        if self.profile.entries[block.index()] == 1 {
            return arms.map(|(value, _)| self.value(value)).next();
        }
        // With a cycle, an edge may yet be copied.
        let mut values = arms.filter(|&(_, from)| self.is_edge_copied(from, block)).map(|(value, _)| self.value(value));
        values.next().filter(|&first| !self.profile.has_cycle && values.all(|value| value == first))
    }

    fn close_phis(&mut self) {
        for phi in std::mem::take(&mut self.open_phis) {
            let (block, mut operands) = (self.body.block_of(phi), Operands::new());
            // A `switch` that became a jump may have had several edges to the block.
            let mut jumps = rustc_hash::FxHashSet::default();
            for (value, from) in self.body.incoming(phi).filter(|&(_, from)| self.is_edge_copied(from, block)) {
                let copy = self.blocks[from.index()];
                let was_jump = self.body.terminator(from).is_some_and(|end| self.body.jump_target(end).is_some());
                if copy.only_target.is_none() || was_jump || jumps.insert(from) {
                    operands.extend([self.value(value), copy.last.expect("its edge is copied").into()]);
                }
            }
            self.editor.push_operands(self.value(phi.into()).as_inst().expect("it was copied"), &operands);
        }
    }

    fn replace_call(&mut self, rest: Block) {
        let (editor, call) = (&mut *self.editor, self.call);
        let ty = editor.ty(call);
        if ty != Type::VOID {
            let result = match self.returns[..] {
                [] => self.ctx.poison(ty).into(),
                [(first, _), ..] if self.returns.iter().all(|&(value, _)| value == first) => first,
                _ => editor.builder(Position::Start(rest), None).phi(ty, &self.returns).into(),
            };
            if result.as_inst().is_some_and(|inst| inst.index() > call.index()) {
                editor.take_name(result, call);
            }
            editor.replace_uses(call, result);
        }
        if let (Opcode::Invoke, &[.., normal, pad]) = (editor.opcode(call), editor.operands(call)) {
            editor.remove_arms(rest, pad.as_block().expect("an invoke has two targets"));
            editor.before(call).jump(normal.as_block().expect("an invoke has two targets"));
        }
        editor.erase(call);
    }
}

/// Parts a block before a call, and returns the first part, which has no terminator yet. That part is the one that
/// moves, so that a block with many calls costs no more than its length.
fn split_before(editor: &mut Editor<'_>, call: Inst) -> Block {
    let block = editor.block_of(call);
    if editor.is_address_taken(block) {
        editor.split_block(call, "");
        return block;
    }
    let head = editor.add_block("", Some(block));
    editor.take_name(head, block);
    editor.replace_uses(block, head);
    while let Some(item) = editor.first_item(block).filter(|&item| item != call) {
        editor.move_to(item, Position::End(head));
    }
    head
}
