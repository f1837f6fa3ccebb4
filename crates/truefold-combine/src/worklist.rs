//! Which instructions to look at next, learned from the editor's log.

use truefold_analysis::memory::underlying_object;
use truefold_ir::{Change, Editor, Inst, Intrinsic, Opcode, Type, Value};

/// How far above a changed instruction a pattern may have its root.
const PATTERN_DEPTH: u8 = 3;
/// How many instructions before a load or a store are searched for another access to its address.
pub(super) const ACCESS_REACH: usize = 6;
/// How many items of a block are looked at around a change.
const MAX_SCAN: usize = 64;

#[derive(Clone, Copy, Default)]
struct Entry {
    queued: bool,
    /// See [`Visit::is_settled`].
    is_settled: bool,
    /// How many levels of its users were queued with it.
    reach: u8,
    /// How many rewrites in a row led to the instruction as it is.
    age: u32,
}

/// An instruction whose turn it is.
pub(super) struct Visit {
    pub inst: Inst,
    /// How many rewrites in a row led to it.
    pub age: u32,
    /// Whether all that it is computed from is as it was at its last visit.
    pub is_settled: bool,
}

#[derive(Default)]
pub(super) struct Worklist {
    stack: Vec<Inst>,
    entries: Vec<Entry>,
    /// How much of the editor's log has been read.
    read: usize,
}

impl Worklist {
    /// Makes room for the instructions that there are, and for some that are to come.
    pub fn prepare(&mut self, editor: &Editor<'_>) {
        self.entries.resize(editor.slot_count() * 5 / 4 + 8, Entry::default());
        self.stack.reserve(editor.slot_count());
    }

    /// All that the changes from some place in the log on may have made foldable.
    pub fn of_changes(editor: &mut Editor<'_>, since: usize) -> Self {
        let mut worklist = Self { read: since, ..Self::default() };
        worklist.prepare(editor);
        worklist.catch_up(editor, 0);
        worklist
    }

    pub fn holds(&self, inst: Inst) -> bool {
        self.entries.get(inst.index()).is_none_or(|entry| entry.queued)
    }

    /// Takes no notice of the changes so far.
    pub fn skip_log(&mut self, editor: &Editor<'_>) {
        self.read = editor.changes().len();
    }

    #[inline]
    fn entry(&mut self, inst: Inst) -> &mut Entry {
        if inst.index() >= self.entries.len() {
            self.entries.resize(inst.index() + 1, Entry::default());
        }
        &mut self.entries[inst.index()]
    }

    #[inline]
    pub fn push(&mut self, inst: Inst) {
        self.entry(inst).is_settled = false;
        self.push_for_uses(inst);
    }

    /// Queues an instruction for the folds that depend on where and how it is used.
    #[inline]
    fn push_for_uses(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.entry(inst).queued, true) {
            self.stack.push(inst);
        }
    }

    /// Queues an instruction whose users are waiting.
    #[inline]
    pub fn push_with_users(&mut self, inst: Inst) {
        self.entry(inst).reach = PATTERN_DEPTH;
        self.push(inst);
    }

    pub fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Visit> {
        let inst = self.stack.pop()?;
        let entry = self.entry(inst);
        (entry.queued, entry.reach) = (false, 0);
        Some(Visit { inst, age: entry.age, is_settled: std::mem::replace(&mut entry.is_settled, true) })
    }

    /// Queues the users of an instruction, and theirs, as far as a pattern reaches.
    pub fn push_users(&mut self, editor: &Editor<'_>, value: impl Into<Value>) {
        self.push_users_within(editor, value.into(), PATTERN_DEPTH);
    }

    fn push_users_within(&mut self, editor: &Editor<'_>, value: Value, depth: u8) {
        for user in editor.users(value) {
            let entry = self.entry(user);
            entry.is_settled = false;
            let is_new = !std::mem::replace(&mut entry.queued, true);
            if entry.reach < depth - 1 && is_part_of_patterns(editor, user) {
                entry.reach = depth - 1;
                self.push_users_within(editor, user.into(), depth - 1);
            }
            if is_new {
                self.stack.push(user);
            }
        }
    }

    /// Queues the accesses that search backwards as far as `item`.
    fn push_later_accesses(&mut self, editor: &Editor<'_>, item: Inst) {
        for later in std::iter::once(item).chain(editor.insts_after(item).take(ACCESS_REACH)) {
            if matches!(editor.opcode(later), Opcode::Load | Opcode::Store) && may_have_twin(editor, later)
                || is_copy(editor, later)
            {
                self.push(later);
            }
        }
    }

    /// Queues the branches whose condition an instruction may have come to use behind them.
    #[inline]
    fn push_branches_on_operands(&mut self, editor: &Editor<'_>, inst: Inst) {
        for &operand in editor.operands(inst).iter().take(MAX_SCAN) {
            if !operand.is_const() && editor.ty(operand) == Type::I1 && !editor.has_one_use(operand) {
                self.push_users_of_kind(editor, operand, Opcode::Br);
            }
        }
    }

    fn push_users_of_kind(&mut self, editor: &Editor<'_>, value: Value, opcode: Opcode) {
        editor
            .users(value)
            .take(MAX_SCAN)
            .filter(|&user| editor.opcode(user) == opcode)
            .for_each(|user| self.push(user));
    }

    /// Queues what may profit when an instruction has left the place before `item`: accesses that are now nearer to each
    /// other, a store that now ends the block, and loads that are no longer held back by a write.
    fn close_gap(&mut self, editor: &Editor<'_>, item: Inst, was_pure: bool) {
        self.push_later_accesses(editor, item);
        for (distance, earlier) in editor.insts_before(item).take(if was_pure { 1 } else { MAX_SCAN }).enumerate() {
            match editor.opcode(earlier) {
                Opcode::Store if distance == 0 => return self.push(earlier),
                opcode if opcode.is_pure() => {}
                _ if editor.may_write(editor.ctx, earlier) => return,
                _ if editor.users(earlier).next().is_some_and(|user| editor.parent(user) != editor.parent(item)) => {
                    self.push_for_uses(earlier);
                }
                _ => {}
            }
        }
    }

    /// Erases what the latest changes left dead, and queues what they may have made foldable. What they made or
    /// changed comes first, oldest first, and is given this age.
    pub fn catch_up(&mut self, editor: &mut Editor<'_>, age: u32) {
        let start = self.read;
        while let Some(&change) = editor.changes().get(self.read) {
            self.read += 1;
            if let Change::LostUse(inst) | Change::Inserted(inst) = change
                && !editor.is_erased(inst)
                && editor.is_dead(inst)
            {
                editor.erase(inst);
            }
        }
        let changes = || editor.changes()[start..].iter().rev();
        let mut was_pure = true;
        for &change in changes() {
            match change {
                // The log names what left just after the gap.
                Change::Erased(inst) => was_pure = editor.opcode(inst).is_pure(),
                Change::Gap(item) if !editor.is_erased(item) => self.close_gap(editor, item, was_pure),
                Change::Inserted(inst) | Change::Modified(inst)
                    if !editor.is_erased(inst) && (editor.address(inst).is_some() || is_copy(editor, inst)) =>
                {
                    self.push_later_accesses(editor, inst);
                }
                Change::LostUse(inst) if !editor.is_erased(inst) => {
                    if editor.has_one_use(inst) {
                        self.push_users(editor, inst);
                    } else if editor.ty(inst) == Type::I1 {
                        self.push_users_of_kind(editor, inst.into(), Opcode::Xor);
                    }
                    self.push_for_uses(inst);
                    // That may have been the last use to read an allocation, or to let it escape.
                    if editor.ty(inst).is_ptr()
                        && let Some(object) = underlying_object(editor, inst.into()).as_inst()
                        && matches!(editor.opcode(object), Opcode::Alloca | Opcode::Call | Opcode::Invoke)
                    {
                        self.push(object);
                    }
                }
                Change::Moved(inst) if !editor.is_erased(inst) && editor.opcode(inst) != Opcode::Phi => {
                    was_pure = editor.opcode(inst).is_pure();
                    if !was_pure {
                        self.push_later_accesses(editor, inst);
                    }
                    let operands = editor.operands(inst).iter().filter_map(|operand| operand.as_inst());
                    operands.for_each(|operand| self.push_for_uses(operand));
                }
                _ => {}
            }
        }
        for &change in changes() {
            if let Change::Inserted(inst) | Change::Modified(inst) | Change::Strengthened(inst) | Change::Moved(inst) =
                change
                && !editor.is_erased(inst)
                && self.entry(inst).reach < PATTERN_DEPTH
            {
                self.push_branches_on_operands(editor, inst);
                self.push_users(editor, inst);
                self.push_with_users(inst);
                self.entry(inst).age = age;
            }
        }
    }
}

fn is_part_of_patterns(editor: &Editor<'_>, inst: Inst) -> bool {
    let opcode = editor.opcode(inst);
    opcode.is_pure() || opcode == Opcode::Phi || editor.intrinsic_of(inst).is_some()
}

/// Whether another access may have the same address as this one.
fn may_have_twin(editor: &Editor<'_>, access: Inst) -> bool {
    let is_shared = |address| !editor.has_one_use(address);
    editor.address(access).is_some_and(|address| {
        is_shared(address)
            || editor.defined_by(address, Opcode::GetElementPtr).is_some_and(|gep| is_shared(editor.operand(gep, 0)))
    })
}

pub(super) fn is_copy(editor: &Editor<'_>, inst: Inst) -> bool {
    matches!(editor.intrinsic_of(inst), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE))
}
