//! What memory is known to hold. Every write, and every join of paths, begins a new generation.

use truefold_ir::{AtomicOrdering, Editor, Inst, MdKind, Opcode, Value};

use super::copies::ShortCopy;
use super::key::{Key, Reuse};
use super::scoped::Scoped;
use super::take_over;

/// An access or a call, and the generation just after it.
#[derive(Clone, Copy)]
struct Seen {
    inst: Inst,
    generation: u32,
}

/// The state at the end of a block that dominates the current one.
struct Scope {
    depth: u32,
    generation: u32,
    marks: [usize; 3],
}

#[derive(Default)]
pub(super) struct Memory {
    /// Grows along each path down the dominator tree.
    generation: u32,
    depth: u32,
    scopes: Vec<Scope>,
    /// By address, the last load, store or short copy.
    accesses: Scoped<Value, Seen>,
    calls: Scoped<Key, Seen>,
    /// By address and size, the generation since which the bytes cannot change.
    invariants: Scoped<(Value, u64), u32>,
    /// A store of this block that nothing can have seen yet.
    unseen_store: Option<Inst>,
    sees_through_copies: bool,
    has_copies: bool,
}

impl Memory {
    pub fn new(sees_through_copies: bool) -> Self {
        Self { sees_through_copies, ..Self::default() }
    }

    pub fn enter(&mut self, depth: u32, is_join: bool) {
        while self.scopes.pop_if(|scope| scope.depth >= depth).is_some() {}
        if let Some(&Scope { generation, marks: [accesses, calls, invariants], .. }) = self.scopes.last() {
            self.generation = generation + u32::from(is_join);
            self.accesses.rewind(accesses);
            self.calls.rewind(calls);
            self.invariants.rewind(invariants);
        }
        (self.depth, self.unseen_store) = (depth, None);
    }

    pub fn leave(&mut self) {
        let marks = [self.accesses.mark(), self.calls.mark(), self.invariants.mark()];
        self.scopes.push(Scope { depth: self.depth, generation: self.generation, marks });
    }

    /// Notes that all memory may have been read.
    pub fn observe(&mut self) {
        self.unseen_store = None;
    }

    /// An `invariant.start` that nothing ends holds for good.
    pub fn start_invariant(&mut self, editor: &Editor<'_>, call: Inst) {
        let size = editor.ctx.as_int(editor.operand(call, 1)).and_then(|size| size.to_u64());
        if let Some(size) = size.filter(|_| !editor.is_used(call)) {
            self.note_invariant((editor.operand(call, 2), size));
        }
        self.observe();
    }

    fn note_invariant(&mut self, bytes: (Value, u64)) {
        if self.invariants.get(&bytes).is_none() {
            self.invariants.insert(bytes, self.generation);
        }
    }

    pub fn visit(&mut self, editor: &mut Editor<'_>, inst: Inst, reuse: Reuse) {
        let ctx = editor.ctx;
        match editor.opcode(inst) {
            Opcode::Phi | Opcode::Br | Opcode::Alloca => {}
            Opcode::Load => self.load(editor, inst),
            Opcode::Store => self.store(editor, inst),
            // Later loads may move above a release fence.
            Opcode::Fence if editor.op(inst).access().is_some_and(|it| it.ordering == AtomicOrdering::Release) => {
                self.observe();
            }
            _ if reuse == Reuse::UntilWrite => self.call(editor, inst),
            _ => {
                if let Some(copy) = ShortCopy::of(editor, inst).filter(|_| self.sees_through_copies) {
                    return self.copy(editor, copy);
                }
                self.generation += u32::from(editor.may_write(ctx, inst));
                self.observe();
            }
        }
    }

    fn call(&mut self, editor: &mut Editor<'_>, call: Inst) {
        let key = Key::of(editor, call);
        let earlier = self.calls.get(&key).filter(|seen| seen.generation == self.generation);
        if let Some(earlier) = earlier.filter(|seen| editor.may_merge(seen.inst, call)) {
            return take_over(editor, earlier.inst, call);
        }
        self.generation += u32::from(editor.may_write(editor.ctx, call));
        self.calls.insert(key, Seen { inst: call, generation: self.generation });
        self.observe();
    }

    fn copy(&mut self, editor: &mut Editor<'_>, copy: ShortCopy) {
        let is_store = |seen: &Seen| seen.generation == self.generation && editor.opcode(seen.inst) == Opcode::Store;
        let stored = self.accesses.get(&copy.source).filter(is_store).map(|seen| accessed(editor, seen.inst));
        if let Some(value) = stored.filter(|&value| copy.moves(editor, editor.ty(value))) {
            let store = copy.store_instead(editor, value);
            return self.store(editor, store);
        }
        (self.generation, self.has_copies) = (self.generation + 1, true);
        self.accesses.insert(copy.target, Seen { inst: copy.call, generation: self.generation });
        self.observe();
    }

    /// If a short copy has just written what `load` reads, a load of its source holds the value from now on.
    fn look_through_copy(&mut self, editor: &mut Editor<'_>, load: Inst, address: Value) -> Option<()> {
        let seen = self.accesses.get(&address).filter(|seen| seen.generation == self.generation)?;
        let copy = ShortCopy::of(editor, seen.inst).filter(|copy| copy.moves(editor, editor.ty(load)))?;
        editor.op(load).access().filter(|access| access.is_plain())?;
        let inst = copy.load_source(editor, editor.ty(load));
        self.accesses.insert(address, Seen { inst, ..seen });
        Some(())
    }

    /// The earlier access whose value the memory of `access` still holds.
    fn holder(&self, editor: &Editor<'_>, access: Inst, address: Value) -> Option<Inst> {
        let seen = self.accesses.get(&address)?;
        let ty = editor.ty(accessed(editor, access));
        let is_unchanged = || {
            let since = editor.ctx.store_size(ty).and_then(|size| self.invariants.get(&(address, size)));
            is_invariant_load(editor, access) || since.is_some_and(|since| since <= seen.generation)
        };
        (editor.ty(accessed(editor, seen.inst)) == ty
            && is_unordered(editor, access)
            && is_atomic(editor, seen.inst) >= is_atomic(editor, access)
            && (seen.generation == self.generation || is_unchanged()))
        .then_some(seen.inst)
    }

    fn load(&mut self, editor: &mut Editor<'_>, load: Inst) {
        let address = editor.operand(load, 0);
        self.generation += u32::from(!is_unordered(editor, load));
        if is_invariant_load(editor, load)
            && let Some(size) = editor.ctx.store_size(editor.ty(load))
        {
            self.note_invariant((address, size));
        }
        if self.has_copies {
            self.look_through_copy(editor, load, address);
        }
        match self.holder(editor, load, address) {
            Some(earlier) if editor.opcode(earlier) == Opcode::Load => take_over(editor, earlier, load),
            Some(store) => {
                editor.replace_uses(load, editor.operand(store, 0));
                editor.erase(load);
            }
            None => {
                self.accesses.insert(address, Seen { inst: load, generation: self.generation });
                self.observe();
            }
        }
    }

    fn store(&mut self, editor: &mut Editor<'_>, store: Inst) {
        let (value, address) = (editor.operand(store, 0), editor.operand(store, 1));
        // What a volatile or ordered load gave need not be there any more.
        let has_left = |&it: &Inst| {
            accessed(editor, it) == value && (editor.opcode(it) == Opcode::Store || is_unordered(editor, it))
        };
        if let Some(earlier) = self.holder(editor, store, address).filter(has_left) {
            if editor.opcode(earlier) == Opcode::Store {
                editor.stand_in(earlier, store);
            }
            return editor.erase(store);
        }
        let is_unordered = is_unordered(editor, store);
        if let Some(earlier) = self.unseen_store.filter(|_| is_unordered)
            && editor.operand(earlier, 1) == address
            && editor.ty(editor.operand(earlier, 0)) == editor.ty(value)
        {
            editor.erase(earlier);
        }
        self.generation += 1;
        self.accesses.insert(address, Seen { inst: store, generation: self.generation });
        self.unseen_store = is_unordered.then_some(store);
    }
}

/// The value that is loaded or stored.
fn accessed(editor: &Editor<'_>, access: Inst) -> Value {
    if editor.opcode(access) == Opcode::Store { editor.operand(access, 0) } else { access.into() }
}

fn is_unordered(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.op(inst).access().is_some_and(|access| access.is_unordered())
}

fn is_atomic(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.op(inst).access().is_some_and(|access| access.ordering != AtomicOrdering::NotAtomic)
}

fn is_invariant_load(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Load
        && editor.ctx.attachment(editor.attachments(inst), MdKind::INVARIANT_LOAD).is_some()
}
