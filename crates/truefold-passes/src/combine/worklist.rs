//! Which instructions to look at next, learned from the editor's log.

use truefold_ir::{Change, Editor, Inst, Opcode, Value};

/// How far above a changed instruction a pattern may have its root.
const PATTERN_DEPTH: u8 = 3;
/// How many instructions before a load are searched for its value.
pub(super) const LOAD_REACH: usize = 6;

#[derive(Clone, Copy, Default)]
struct Entry {
    queued: bool,
    /// Whether it was queued for its own sake, so that its users are not waiting.
    is_alone: bool,
    /// How many rewrites in a row led to the instruction as it is.
    age: u32,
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
        if !self.entry(inst).queued {
            self.push_with_users(inst);
            self.entry(inst).is_alone = true;
        }
    }

    /// Queues an instruction whose users are waiting.
    #[inline]
    pub fn push_with_users(&mut self, inst: Inst) {
        self.entry(inst).is_alone = false;
        if !std::mem::replace(&mut self.entry(inst).queued, true) {
            self.stack.push(inst);
        }
    }

    /// The next instruction, and its age.
    #[inline]
    pub fn pop(&mut self) -> Option<(Inst, u32)> {
        let inst = self.stack.pop()?;
        let entry = self.entry(inst);
        (entry.queued, entry.is_alone) = (false, false);
        Some((inst, entry.age))
    }

    /// Queues the users of an instruction, and theirs, as far as a pattern reaches.
    pub fn push_users(&mut self, editor: &Editor<'_>, value: impl Into<Value>) {
        self.push_users_within(editor, value.into(), PATTERN_DEPTH);
    }

    fn push_users_within(&mut self, editor: &Editor<'_>, value: Value, depth: u8) {
        for user in editor.users(value) {
            // The users of one that waits have not been visited either, or were queued with it, unless it is alone.
            let entry = self.entry(user);
            let is_new = !std::mem::replace(&mut entry.queued, true);
            if is_new || entry.is_alone {
                let goes_on = depth > 1 && is_part_of_patterns(editor, user);
                entry.is_alone = !goes_on;
                if goes_on {
                    self.push_users_within(editor, user.into(), depth - 1);
                }
            }
            if is_new {
                self.stack.push(user);
            }
        }
    }

    /// Queues the accesses that profit when an instruction leaves its block: a store that will then end the block, and loads
    /// that will be nearer to another use of their address.
    #[inline]
    pub fn push_neighbours(&mut self, editor: &Editor<'_>, leaving: Inst) {
        for later in editor.insts_after(leaving).take(LOAD_REACH) {
            if self.entry(later).queued {
                break;
            }
            if editor.opcode(later) == Opcode::Load && !editor.has_one_use(editor.operand(later, 0)) {
                self.push(later);
            }
        }
        if editor.insts_after(leaving).next().is_some_and(|next| editor.opcode(next) == Opcode::Br)
            && let Some(store) = editor.insts_before(leaving).next().filter(|&it| editor.opcode(it) == Opcode::Store)
        {
            self.push(store);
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
                self.push_neighbours(editor, inst);
                editor.erase(inst);
            }
        }
        let changes = || editor.changes()[start..].iter().rev();
        for &change in changes() {
            match change {
                Change::LostUse(inst) if !editor.is_erased(inst) => {
                    if editor.has_one_use(inst) {
                        self.push_users(editor, inst);
                    }
                    self.push(inst);
                }
                Change::Moved(inst) if !editor.is_erased(inst) && editor.opcode(inst) != Opcode::Phi => {
                    editor.operands(inst).iter().filter_map(|operand| operand.as_inst()).for_each(|i| self.push(i));
                }
                _ => {}
            }
        }
        for &change in changes() {
            if let Change::Inserted(inst) | Change::Modified(inst) | Change::Strengthened(inst) | Change::Moved(inst) =
                change
                && !editor.is_erased(inst)
                && (!self.entry(inst).queued || self.entry(inst).is_alone)
            {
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
