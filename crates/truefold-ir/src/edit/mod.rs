//! The one way to change a function.

mod blocks;
mod builder;
mod edges;
mod flow;
mod limits;
mod merge;
mod order;
mod records;
mod salvage;
mod uses;

use std::ops::Deref;

use crate::{Attachments, AttrList, Block, Body, Context, Flags, Inst, Intrinsic, Md, Opcode, Operation, Type, Value};
pub use builder::{Builder, FastMath};
pub use order::Position;
pub use uses::Use;

/// An entry of the editor's log. Worklists and caches each keep their own place in it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Change {
    /// A new instruction was put in a block.
    Inserted(Inst),
    /// An instruction's operands, flags, detail or metadata changed. What was known of its value may be false.
    Modified(Inst),
    /// An instruction gained flags. What was known of its value still holds.
    Strengthened(Inst),
    /// An instruction went to another place.
    Moved(Inst),
    /// An instruction lost one of its uses.
    LostUse(Inst),
    /// An instruction left the function.
    Erased(Inst),
    /// An instruction was erased or moved from just before this one, debug records aside.
    Gap(Inst),
    /// Blocks or edges changed.
    ControlFlow,
}

/// A body that is open for change. It keeps use lists and the order of instructions, and logs each change.
///
/// It dereferences to the [`Body`] for reading. Dropping it makes the names that were given unique.
pub struct Editor<'a> {
    /// The shared part of the module.
    pub ctx: &'a Context,
    /// Held by value, which saves a load in each look at an instruction.
    body: Body,
    /// Where the body goes back to, unless it is the editor's own.
    home: Option<&'a mut Body>,
    uses: uses::UseLists,
    /// By slot, a number that grows along each block.
    order: Vec<u64>,
    /// By slot, what [`Self::intrinsic_of`] says.
    intrinsics: Vec<Option<Intrinsic>>,
    log: Vec<Change>,
    flow: flow::FlowCache,
    names_mark: usize,
    probe: Option<Inst>,
    function_attrs: AttrList,
}

impl Deref for Editor<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        &self.body
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if let Some(home) = self.home.take() {
            self.body.make_names_unique(self.names_mark);
            std::mem::swap(&mut self.body, home);
        }
    }
}

impl<'a> Editor<'a> {
    /// Opens a body, in time proportional to its size.
    pub fn new(ctx: &'a Context, home: &'a mut Body) -> Self {
        home.prefetch();
        let mut editor = Self::detached(ctx, std::mem::replace(home, Body::new(home.function(), &[])));
        editor.home = Some(home);
        editor
    }

    /// Starts afresh on another body, which takes the place of this one.
    pub fn restore(&mut self, body: Body) {
        let (home, names_mark) = (self.home.take(), self.names_mark);
        *self = Self::detached(self.ctx, body);
        (self.home, self.names_mark) = (home, names_mark);
    }

    /// Opens a body that goes when the editor does.
    pub fn detached(ctx: &'a Context, body: Body) -> Self {
        let (mut uses, slots) = (uses::UseLists::new(&body), body.slot_count());
        let (mut order, mut intrinsics) = (with_room(slots), with_room(slots));
        let mut placed = body.args().len();
        for block in body.blocks() {
            for (inst, number) in body.items(block).zip(order::numbers()) {
                (order[inst.index()], intrinsics[inst.index()]) = (number, body.intrinsic(ctx, inst));
                uses.link_all(&body, inst);
                placed += 1;
            }
        }
        if placed < slots {
            let wrappers = (0..slots).map(Inst::new).filter(|&inst| body.opcode(inst) == Opcode::LocalMetadata);
            wrappers.for_each(|wrapper| uses.link_all(&body, wrapper));
        }
        let function_attrs = ctx.global(body.function()).function().map(|function| function.attrs).unwrap_or_default();
        let (log, names_mark) = (Vec::with_capacity(slots), body.names_mark());
        Self {
            ctx,
            body,
            home: None,
            uses,
            order,
            intrinsics,
            log,
            flow: Default::default(),
            names_mark,
            probe: None,
            function_attrs,
        }
    }

    /// Every change since the body was opened, oldest first. Those to debug records are left out.
    #[inline]
    pub fn changes(&self) -> &[Change] {
        &self.log
    }

    /// The type of any value.
    #[inline]
    pub fn ty(&self, value: impl Into<Value>) -> Type {
        self.body.type_of(self.ctx, value)
    }

    /// The intrinsic that a `call` calls.
    #[inline]
    pub fn intrinsic_of(&self, inst: Inst) -> Option<Intrinsic> {
        self.intrinsics[inst.index()]
    }

    /// Whether the function has, or has had, a `call` of an intrinsic. Takes time in proportion to its size.
    pub fn may_call(&self, intrinsic: Intrinsic) -> bool {
        self.intrinsics.iter().fold(false, |found, &called| found | (called == Some(intrinsic)))
    }

    /// The calls of any of these intrinsics, in the order of the text.
    pub fn calls_of(&self, intrinsics: &[Intrinsic]) -> Vec<Inst> {
        if !intrinsics.iter().any(|&it| self.may_call(it)) {
            return Vec::new();
        }
        self.all_insts().filter(|&inst| self.intrinsic_of(inst).is_some_and(|it| intrinsics.contains(&it))).collect()
    }

    /// The attributes of the function itself.
    #[inline]
    pub fn function_attrs(&self) -> AttrList {
        self.function_attrs
    }

    /// The function's personality routine.
    pub fn personality(&self) -> Option<crate::Const> {
        self.ctx.global(self.function()).function()?.personality
    }

    /// The name of the function's personality routine.
    pub fn personality_name(&self) -> Option<&[u8]> {
        Some(self.ctx.global_name(self.ctx.as_global(self.personality()?)?))
    }

    /// Whether an instruction has left the function.
    #[inline]
    pub fn is_erased(&self, inst: Inst) -> bool {
        self.parent(inst).is_none()
    }

    /// Logs a change to `inst`, and one to the control flow if `touches_edges`.
    #[inline]
    fn note(&mut self, inst: Inst, change: fn(Inst) -> Change, touches_edges: bool) {
        if !self.opcode(inst).is_pseudo() {
            self.log.push(change(inst));
        }
        if touches_edges {
            self.note_control_flow();
        }
    }

    /// Logs that an instruction's operation or operands have changed.
    #[inline(always)]
    fn note_modified(&mut self, inst: Inst, touches_edges: bool) {
        self.intrinsics[inst.index()] = self.body.intrinsic(self.ctx, inst);
        self.note(inst, Change::Modified, touches_edges);
    }

    /// Creates an instruction that is in no block yet.
    #[inline(always)]
    fn create(&mut self, op: Operation, operands: &[Value]) -> Inst {
        let inst = self.body.new_inst(op, operands);
        self.uses.add_inst(&self.body, inst);
        self.order.push(0);
        self.intrinsics.push(self.body.intrinsic(self.ctx, inst));
        inst
    }

    /// Creates an instruction or a debug record exactly as given. A [`Builder`] folds constants first.
    pub fn insert(&mut self, at: Position, op: Operation, operands: &[Value]) -> Inst {
        let inst = self.create(op, operands);
        self.place(inst, at);
        self.note(inst, Change::Inserted, op.opcode.is_terminator());
        inst
    }

    /// An instruction to ask questions about without creating it: it is in no block and uses nothing. There is
    /// one such, which each call overwrites, and it has at most three operands.
    pub fn probe(&mut self, op: Operation, operands: &[Value]) -> Inst {
        let probe = self.probe.unwrap_or_else(|| self.create(op, &[self.ctx.bool(false).into(); 3]));
        self.probe = Some(probe);
        assert!(operands.len() <= 3);
        let data = &mut self.body.insts[probe.index()];
        (data.op, data.operand_count) = (op, operands.len() as u32);
        self.body.operands_mut(probe).copy_from_slice(operands);
        self.intrinsics[probe.index()] = self.body.intrinsic(self.ctx, probe);
        probe
    }

    /// Inserts a copy of an instruction, with its debug location and metadata but no name.
    pub fn insert_copy(&mut self, at: Position, original: Inst) -> Inst {
        let operands = smallvec::SmallVec::<[Value; 8]>::from_slice(self.operands(original));
        self.insert_like(at, *self.op(original), &operands, self.location(original), self.attachments(original))
    }

    /// Like [`Self::insert`], with a debug location and metadata.
    pub fn insert_like(
        &mut self,
        at: Position,
        op: Operation,
        operands: &[Value],
        location: Option<Md>,
        attachments: Attachments,
    ) -> Inst {
        let inst = self.insert(at, op, operands);
        self.body.set_location(inst, location);
        self.body.set_attachments(inst, attachments);
        inst
    }

    /// Wraps values as a call's metadata argument. The operation is an [`Opcode::LocalMetadata`].
    pub fn wrap_as_metadata(&mut self, op: Operation, values: &[Value]) -> Inst {
        self.create(op, values)
    }

    /// Changes the attributes that passes see on the function. Its declaration in the module stays as it is.
    pub fn set_function_attrs(&mut self, attrs: AttrList) {
        self.function_attrs = attrs;
    }

    /// Moves an instruction. The debug records around it stay where they are.
    pub fn move_to(&mut self, inst: Inst, at: Position) {
        if at != Position::Before(inst) && at != Position::After(inst) {
            self.take_out(inst);
            self.place(inst, at);
            self.note(inst, Change::Moved, self.opcode(inst).is_terminator());
        }
    }

    fn take_out(&mut self, inst: Inst) {
        let next = if self.is_record(inst) { None } else { self.next_inst(inst) };
        self.log.extend(next.map(Change::Gap));
        self.body.unlink_inst(inst);
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, inst: Inst, position: usize, value: impl Into<Value>) {
        let (old, new) = (self.operand(inst, position), value.into());
        if old != new {
            self.release(inst, position..position + 1);
            self.body.operands_mut(inst)[position] = new;
            self.uses.link(&self.body, inst, position);
            self.note_modified(inst, old.as_block().is_some() && self.opcode(inst).is_terminator());
        }
    }

    /// Changes all the operands, and perhaps their number.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        let fits = operands.len() <= self.operands(inst).len() && !self.opcode(inst).is_terminator();
        self.truncate_operands(inst, if fits { operands.len() } else { 0 });
        if fits {
            operands.iter().enumerate().for_each(|(position, &operand)| self.set_operand(inst, position, operand));
        } else {
            self.push_operands(inst, operands);
        }
    }

    /// Appends operands, such as an arm of a phi, in amortized constant time each.
    pub fn push_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.uses.push_operands(&mut self.body, inst, operands);
        self.note_modified(inst, self.opcode(inst).is_terminator());
    }

    /// Keeps only the first `count` operands.
    pub fn truncate_operands(&mut self, inst: Inst, count: usize) {
        self.release(inst, count..self.operands(inst).len());
        let kept = &mut self.body.insts[inst.index()].operand_count;
        *kept = (count as u32).min(*kept);
        self.note_modified(inst, self.opcode(inst).is_terminator());
    }

    /// Exchanges two operands. The arguments of a call take their attributes along.
    pub fn swap_operands(&mut self, inst: Inst, first: usize, second: usize) {
        let (a, b) = (self.operand(inst, first), self.operand(inst, second));
        self.set_operand(inst, first, b);
        self.set_operand(inst, second, a);
        if let (Some(call), Some(first), Some(second)) =
            (self.op(inst).call(), first.checked_sub(1), second.checked_sub(1))
        {
            self.set_call_attrs(inst, self.ctx.with_params_swapped(call.attrs, first, second));
        }
    }

    /// Takes some of an instruction's operands out of the use lists.
    #[inline(always)]
    fn release(&mut self, inst: Inst, positions: std::ops::Range<usize>) {
        for position in positions {
            self.uses.unlink(&self.body, inst, position);
            if let Some(operand) = self.operand(inst, position).as_inst().filter(|_| !self.opcode(inst).is_pseudo()) {
                self.note(operand, Change::LostUse, false);
            }
        }
    }

    /// Changes what an instruction does. It stays a terminator, a phi or a debug record if it was one.
    pub fn set_op(&mut self, inst: Inst, op: Operation) {
        if *self.op(inst) != op {
            debug_assert_eq!(self.opcode(inst).is_terminator(), op.opcode.is_terminator(), "edges are counted");
            *self.body.op_mut(inst) = op;
            self.note_modified(inst, false);
        }
    }

    /// Sets an instruction's flags.
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        let old = std::mem::replace(&mut self.body.op_mut(inst).flags, flags);
        if old != flags {
            let only_promises = flags.contains(old) && Flags::POISONING.contains(flags - old);
            self.note(inst, if only_promises { Change::Strengthened } else { Change::Modified }, false);
        }
    }

    /// Adds to an instruction's flags.
    pub fn add_flags(&mut self, inst: Inst, flags: Flags) {
        self.set_flags(inst, self.flags(inst) | flags);
    }

    /// Sets an instruction's metadata.
    pub fn set_attachments(&mut self, inst: Inst, attachments: Attachments) {
        if self.attachments(inst) != attachments {
            self.body.set_attachments(inst, attachments);
            self.note(inst, Change::Modified, false);
        }
    }

    /// Sets an instruction's debug location.
    pub fn set_location(&mut self, inst: Inst, location: Option<Md>) {
        self.body.set_location(inst, location);
    }

    /// Names a block, or an instruction that has a result. A number is appended later if the name is taken.
    pub fn set_name(&mut self, value: impl Into<Value>, name: impl AsRef<[u8]>) {
        let value = value.into();
        if self.ty(value) != Type::VOID {
            self.body.set_name(value, name.as_ref());
        }
    }

    /// Names a value after another, if that one has a name.
    pub fn derive_name(&mut self, value: impl Into<Value>, from: impl Into<Value>, suffix: &str) {
        if let Some(base) = self.name(from) {
            self.set_name(value, [base, suffix.as_bytes()].concat());
        }
    }

    /// Moves the name of `from`, if it has one, to `to`.
    pub fn take_name(&mut self, to: impl Into<Value>, from: impl Into<Value>) {
        self.body.move_name(from.into(), to.into());
    }

    /// Makes every use of `old` a use of `new`. Debug records follow.
    #[inline]
    pub fn replace_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old != new {
            while let Some(used) = { self.uses(old).next() } {
                self.set_operand(used.user, used.position, new);
            }
            self.replace_debug_uses(old, new);
        }
    }

    /// Makes every debug record that describes `old` describe `new`.
    pub fn replace_debug_uses(&mut self, old: Value, new: Value) {
        while let Some(used) = { self.debug_uses(old).next().filter(|_| old != new) } {
            self.set_operand(used.user, used.position, new);
        }
    }

    /// Replaces an instruction by a value and erases it. A newer instruction with no name takes its name.
    pub fn replace(&mut self, inst: Inst, value: impl Into<Value>) {
        let value = value.into();
        if value.as_inst().is_some_and(|new| new.index() > inst.index()) && self.name(value).is_none() {
            self.take_name(value, inst);
        }
        self.replace_uses(inst, value);
        self.erase(inst);
    }

    /// Takes an instruction or a debug record out of the function. Debug records that mention it are
    /// [salvaged](Self::salvage), and any use that is left becomes `poison`.
    ///
    /// It gives up its own uses at once, but its handle, operation and operands can still be read.
    pub fn erase(&mut self, inst: Inst) {
        if self.is_erased(inst) {
            return;
        }
        if self.is_used(inst) || self.debug_uses(inst).next().is_some() {
            self.salvage(inst);
            let ty = self.ty(inst);
            self.replace_uses(inst, if ty == Type::TOKEN { self.ctx.zero(ty) } else { self.ctx.poison(ty) });
        }
        self.release(inst, 0..self.operands(inst).len());
        self.take_out(inst);
        self.note(inst, Change::Erased, self.opcode(inst).is_terminator());
    }

    /// Whether an instruction has no use, and no effect that would be missed.
    #[inline]
    pub fn is_dead(&self, inst: Inst) -> bool {
        !self.is_used(inst) && self.is_removable(self.ctx, inst)
    }

    /// Erases a value's instruction if it is dead, and then each one that this leaves dead.
    pub fn erase_if_dead(&mut self, value: impl Into<Value>) {
        let mut pending: smallvec::SmallVec<[Inst; 8]> = value.into().as_inst().into_iter().collect();
        while let Some(inst) = pending.pop() {
            if !self.is_erased(inst) && self.is_dead(inst) {
                self.erase(inst);
                pending.extend(self.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            }
        }
    }

    /// The blocks that branch to a block, once for each edge, the latest edge first.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.users(block).filter(|&user| self.opcode(user) != Opcode::Call).filter_map(|user| self.parent(user))
    }

    /// The block that the only edge into a block comes from.
    #[inline]
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        (self.edge_count(block) == 1).then(|| self.predecessors(block).next())?
    }
}

/// A table of `len` empty entries that can grow a little before it moves.
fn with_room<T: Clone + Default>(len: usize) -> Vec<T> {
    let mut table = Vec::with_capacity(len + len / 4 + 8);
    table.resize(len, T::default());
    table
}
