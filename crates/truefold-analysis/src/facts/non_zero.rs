//! Values that cannot be zero, by what the program has already done with them.

use rustc_hash::FxHashMap;
use truefold_ir::{Detail, Editor, Flags, Inst, Opcode, Use, Value};

use super::Facts;
use super::cache::{Fact, Point};
use crate::memory::null_is_valid;

/// How many addresses are looked through, and how many arms a phi among them may have.
const MAX_DEPTH: u32 = 4;
const MAX_ARMS: usize = 4;
/// A value with more uses than this has a list of its witnesses, of which so many are kept.
const MAX_USES: usize = 12;
const MAX_WITNESSES: usize = 128;

/// For values with many uses, those that would be undefined behaviour for zero. A use may have gone since.
#[derive(Default)]
pub(super) struct Witnesses(FxHashMap<Value, Vec<Use>>);

impl Witnesses {
    /// Takes note of a new or changed instruction.
    #[inline]
    pub fn update(&mut self, editor: &Editor<'_>, user: Inst) {
        let opcode = editor.opcode(user);
        if self.0.is_empty() || opcode == Opcode::Phi || opcode.is_pure() && !opcode.is_int_division() {
            return;
        }
        for (position, operand) in editor.operands(user).iter().enumerate() {
            if let Some(list) = self.0.get_mut(operand).filter(|list| list.len() < MAX_WITNESSES)
                && needs_non_zero(editor, user, position)
                && !list.iter().any(|old| (old.user, old.position) == (user, position))
            {
                list.push(Use { user, position });
            }
        }
    }
}

impl Facts {
    /// Whether the value, or an address whose object it lies in, has been dereferenced or divided by before `at`, or
    /// lies a distance that is not zero from another.
    pub(super) fn is_used_as_non_zero(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        self.catch_up(editor);
        self.shows_non_zero(editor, value, at, MAX_DEPTH)
    }

    fn shows_non_zero(&mut self, editor: &Editor<'_>, value: Value, at: Inst, depth: u32) -> bool {
        if self.has_witness(editor, value, at) {
            return true;
        }
        let Some(inst) = value.as_inst().filter(|_| depth > 0 && editor.ty(value).is_ptr()) else { return false };
        let is_known = |facts: &mut Self, value, at| facts.known(editor, value, at).is_some_and(|it| it.is_non_zero());
        match (editor.op(inst).detail, editor.operands(inst)) {
            (Detail::Gep(element), &[base, ref indices @ ..]) => {
                let stays_off_null = editor.flags(inst).contains(Flags::NUW)
                    || editor.flags(inst).contains(Flags::INBOUNDS) && !null_is_valid(editor, editor.ty(value));
                stays_off_null
                    && (self.shows_non_zero(editor, base, at, depth - 1)
                        || matches!(*indices, [index] if editor.ctx.alloc_size(element) > Some(0) && is_known(self, index, at)))
            }
            (_, arms) if editor.opcode(inst) == Opcode::Phi && depth == MAX_DEPTH && arms.len() <= 2 * MAX_ARMS => {
                editor.incoming(inst).all(|(arm, from)| {
                    editor.terminator(from).is_some_and(|end| {
                        matches!(self.on_edge(editor, arm, inst, Point::query(end)), Fact::Int(it) if it.is_non_zero())
                            || self.shows_non_zero(editor, arm, end, depth - 1)
                    })
                })
            }
            _ => false,
        }
    }

    /// Whether a use that would be undefined behaviour for zero has run before `at`.
    fn has_witness(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        let Some(block) = editor.parent(at).filter(|_| value.slot().is_some()) else { return false };
        let needs = |used: &Use| needs_non_zero(editor, used.user, used.position);
        let mut has_run = |used: &Use| match editor.parent(used.user) {
            Some(home) if home == block => editor.comes_before(used.user, at),
            home => home.is_some_and(|home| self.guards.flow(editor).tree.dominates(home, block)),
        };
        if editor.uses(value).nth(MAX_USES).is_none() {
            return editor.uses(value).any(|used| has_run(&used) && needs(&used));
        }
        let list = self
            .witnesses
            .0
            .entry(value)
            .or_insert_with(|| editor.uses(value).filter(needs).take(MAX_WITNESSES).collect());
        let is_current = |used: &Use| editor.operands(used.user).get(used.position) == Some(&value) && needs(used);
        list.iter().any(|used| has_run(used) && is_current(used))
    }
}

/// Whether an instruction's behaviour is undefined if this operand is zero or null.
fn needs_non_zero(editor: &Editor<'_>, user: Inst, position: usize) -> bool {
    use truefold_ir::AttrKind::{Dereferenceable, NoUndef, NonNull};
    let value = editor.operand(user, position);
    match editor.opcode(user) {
        Opcode::Load | Opcode::Store => {
            position + 1 == editor.operands(user).len()
                && editor.op(user).access().is_some_and(|access| !access.volatile)
                && !null_is_valid(editor, editor.ty(value))
        }
        opcode if opcode.is_call() && (1..=editor.arguments(user).len()).contains(&position) => {
            let stated = editor.call_attrs(editor.ctx, user).map(|list| editor.ctx.param_attrs(list, position - 1));
            let has = |kind| stated.iter().any(|attrs| attrs.has(kind));
            has(NonNull) && has(NoUndef) || has(Dereferenceable) && !null_is_valid(editor, editor.ty(value))
        }
        opcode => opcode.is_int_division() && position == 1,
    }
}
