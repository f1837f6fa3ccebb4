//! Which bytes of an alloca each of its users touches.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{AttrKind, CaptureParts, Detail, Editor, Inst, Intrinsic, Opcode, Type, Use, Value};

use truefold_transform::promote::is_hint;

use super::transfer::{SOURCE, TARGET};

/// One use of some bytes. It repeats what is often asked of its user, since in a large function each look at one would
/// miss the cache.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub start: u64,
    /// The end, cut off at that of the alloca.
    pub end: u64,
    pub used: Use,
    /// A call is a [bulk operation](is_bulk).
    pub opcode: Opcode,
    /// The [type](accessed_type) of a load or a store.
    pub ty: Option<Type>,
    pub volatile: bool,
    /// Whether the user can be replaced by several that each touch some of the bytes.
    pub divisible: bool,
}

impl Slice {
    pub fn is_bulk(&self) -> bool {
        self.opcode == Opcode::Call
    }

    /// Whether it is one side of a `memcpy` or a `memmove`.
    pub fn is_copy(&self, editor: &Editor<'_>) -> bool {
        self.is_bulk() && editor.ty(editor.operand(self.used.user, SOURCE)).is_ptr()
    }

    /// The address of a store and the target of a copy or a fill are both the second operand.
    pub fn writes(&self) -> bool {
        self.used.position == TARGET && matches!(self.opcode, Opcode::Store | Opcode::Call)
    }

    /// Whether it writes, or is a phi or a select that something may write through.
    pub fn may_write(&self) -> bool {
        self.writes() || matches!(self.opcode, Opcode::Phi | Opcode::Select)
    }
}

/// All that happens to an alloca whose address does not escape.
#[derive(Default)]
pub(super) struct Usage {
    /// In the order of their starts.
    pub slices: Vec<Slice>,
    /// The starts and ends of its lifetime.
    pub markers: Vec<Inst>,
    /// The other [hints](is_hint).
    pub hints: Vec<Use>,
    /// The pointers that are derived from the alloca, each after its base.
    pub pointers: Vec<Inst>,
    /// Accesses that do nothing, or that are out of bounds.
    pub dead_users: Vec<Inst>,
    /// Arms of phis and selects that are out of bounds.
    pub dead_operands: Vec<Use>,
    /// Whether it is read at an unknown offset, or by a callee.
    pub is_read_anywhere: bool,
    /// Whether it has a user of a kind that [`prepare`](super::prepare) may simplify.
    pub may_simplify: bool,
}

/// The type of the value that a load or a store moves.
pub(super) fn accessed_type(editor: &Editor<'_>, inst: Inst) -> Option<Type> {
    match editor.opcode(inst) {
        Opcode::Load => Some(editor.ty(inst)),
        Opcode::Store => Some(editor.ty(editor.operand(inst, 0))),
        _ => None,
    }
}

/// Whether an instruction is a `memset`, a `memcpy` or a `memmove`.
fn is_bulk(editor: &Editor<'_>, inst: Inst) -> bool {
    use Intrinsic as I;
    matches!(editor.intrinsic_of(inst), Some(I::MEMSET | I::MEMSET_INLINE | I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE))
}

struct Walk<'e, 'a> {
    editor: &'e Editor<'a>,
    size: u64,
    usage: Usage,
    /// Pointers to visit, with their offsets where those are constant.
    pending: Vec<(Inst, Option<i64>)>,
    /// For each copy, the slice of the side that was met first, unless that was out of bounds.
    copies: FxHashMap<Inst, Option<usize>>,
    /// Whether some use leaves the alloca.
    overruns: bool,
}

impl Usage {
    /// `None` if the alloca escapes, or is written at an unknown offset.
    pub fn of(editor: &Editor<'_>, alloca: Inst, size: u64) -> Option<Self> {
        Self::within(editor, alloca, size, usize::MAX)
    }

    /// The same, or `None` if it has more uses than this.
    pub fn within(editor: &Editor<'_>, alloca: Inst, size: u64, max_uses: usize) -> Option<Self> {
        let mut budget = 0..max_uses;
        let mut walk = Walk {
            editor,
            size,
            usage: Self::default(),
            pending: vec![(alloca, Some(0))],
            copies: FxHashMap::default(),
            overruns: false,
        };
        while let Some((pointer, offset)) = walk.pending.pop() {
            editor.uses(pointer).try_for_each(|used| budget.next().and_then(|_| walk.visit(used, offset)))?;
        }
        let mut usage = walk.usage;
        // A volatile access stays even if it is out of bounds, and so does what a sanitizer would report.
        if usage.dead_users.iter().any(|&user| editor.is_volatile(user))
            || walk.overruns && editor.policy().is_memory_sanitized()
        {
            return None;
        }
        usage.slices.retain(|slice| slice.start < slice.end);
        usage.slices.sort_by_key(|slice| (slice.start, slice.divisible, std::cmp::Reverse(slice.end)));
        Some(usage)
    }
}

impl Walk<'_, '_> {
    fn visit(&mut self, used: Use, offset: Option<i64>) -> Option<()> {
        let (editor, user) = (self.editor, used.user);
        match (editor.opcode(user), editor.op(user).detail) {
            (Opcode::Store, _) if used.position == 0 => return None,
            (Opcode::Load, _) if offset.is_none() && !editor.is_volatile(user) => self.usage.is_read_anywhere = true,
            (Opcode::Load | Opcode::Store, _) => self.access(used, offset?)?,
            (_, Detail::Gep(source)) if editor.ty(user).is_ptr() => {
                let step = editor.ctx.constant_gep_offset(editor.ty(user), source, &editor.operands(user)[1..]);
                self.usage.may_simplify |= step.is_none();
                self.derive(user, offset.zip(step).and_then(|(offset, step)| self.add(user, offset, step)));
            }
            (Opcode::BitCast | Opcode::AddrSpaceCast, _) if editor.ty(user).is_ptr() => self.derive(user, offset),
            (Opcode::Phi | Opcode::Select, _) => self.merge(used, offset)?,
            (Opcode::Call, _) if editor.is_lifetime_marker(editor.ctx, user) => self.usage.markers.push(user),
            (Opcode::Call, _) if is_hint(editor, user) => self.usage.hints.push(used),
            (Opcode::Call, _) if is_bulk(editor, user) && used.position <= 2 => self.bulk(used, offset?),
            (opcode, _) if opcode.is_call() && only_reads(editor, used) => self.usage.is_read_anywhere = true,
            _ => return None,
        }
        Some(())
    }

    /// The sum of two offsets, unless it would wrap at the pointer's index width.
    fn add(&self, pointer: Inst, offset: i64, step: i64) -> Option<i64> {
        let bits = self.editor.ctx.index_width(self.editor.ty(pointer));
        offset.checked_add(step).filter(|sum| matches!(sum >> (bits - 1), 0 | -1))
    }

    fn derive(&mut self, pointer: Inst, offset: Option<i64>) {
        self.usage.pointers.push(pointer);
        self.pending.push((pointer, offset));
    }

    /// Adds a slice and returns its number, unless it is empty or starts out of bounds. A volatile one is never
    /// divisible.
    fn slice(&mut self, used: Use, offset: i64, bytes: u64, divisible: bool) -> Option<usize> {
        self.overruns |= offset < 0 || (offset as u64).saturating_add(bytes) > self.size;
        let start = u64::try_from(offset).ok().filter(|&start| start < self.size && bytes != 0)?;
        let (editor, end) = (self.editor, start.saturating_add(bytes).min(self.size));
        let (opcode, ty, volatile) =
            (editor.opcode(used.user), accessed_type(editor, used.user), editor.is_volatile(used.user));
        self.usage.slices.push(Slice { start, end, used, opcode, ty, volatile, divisible: divisible && !volatile });
        Some(self.usage.slices.len() - 1)
    }

    fn access(&mut self, used: Use, offset: i64) -> Option<()> {
        let ty = accessed_type(self.editor, used.user)?;
        let bytes = self.editor.ctx.store_size(ty)?;
        let divisible = ty.int_width().is_some_and(|width| width % 8 == 0);
        let overflows =
            self.editor.opcode(used.user) == Opcode::Store && (offset as u64).saturating_add(bytes) > self.size;
        self.overruns |= overflows;
        self.usage.may_simplify |= ty.is_aggregate();
        if overflows || self.slice(used, offset, bytes, divisible).is_none() {
            self.usage.dead_users.push(used.user);
        }
        Some(())
    }

    fn bulk(&mut self, used: Use, offset: i64) {
        let (editor, user) = (self.editor, used.user);
        let length = editor.ctx.as_int(editor.arguments(user)[2]).and_then(|length| length.to_u64());
        let own = self.slice(used, offset, length.unwrap_or(u64::MAX), length.is_some());
        let Some(other) = self.copies.insert(user, own) else {
            return self.usage.dead_users.extend(own.is_none().then_some(user));
        };
        // Both sides are in this alloca.
        let slices = &mut self.usage.slices;
        let moves = own.zip(other).is_some_and(|(a, b)| slices[a].start != slices[b].start || editor.is_volatile(user));
        for side in [own, other].into_iter().flatten() {
            slices[side].divisible = false;
            slices[side].end = if moves { slices[side].end } else { slices[side].start };
        }
        self.usage.dead_users.extend((!moves).then_some(user));
    }

    /// A phi or a select uses as many bytes as the largest access through it.
    fn merge(&mut self, used: Use, offset: Option<i64>) -> Option<()> {
        let editor = self.editor;
        self.usage.may_simplify = true;
        if !editor.is_used(used.user) {
            self.usage.dead_users.push(used.user);
            return Some(());
        }
        if editor.opcode(used.user) == Opcode::Phi {
            editor.first_insertion_point(editor.block_of(used.user))?;
        }
        let mut largest = 1;
        for access in accesses_through(editor, used.user)? {
            largest = largest.max(editor.ctx.store_size(accessed_type(editor, access)?)?);
        }
        if self.slice(used, offset?, largest, false).is_none() {
            self.usage.dead_operands.push(used);
        }
        Some(())
    }
}

/// The loads and stores that a pointer reaches unchanged, if it has no other use. At most a few, to bound the work.
pub(super) fn accesses_through(editor: &Editor<'_>, pointer: Inst) -> Option<Vec<Inst>> {
    const MAX_USES: usize = 256;
    let (mut accesses, mut pending, mut seen) = (Vec::new(), vec![pointer], FxHashSet::default());
    let mut budget = 0..MAX_USES;
    while let Some(pointer) = pending.pop() {
        for Use { user, position } in editor.uses(pointer) {
            budget.next()?;
            let adds_nothing = || editor.operands(user)[1..].iter().all(|&index: &Value| editor.ctx.is_zero(index));
            match editor.opcode(user) {
                Opcode::Load => accesses.push(user),
                Opcode::Store if position == 1 => accesses.push(user),
                Opcode::GetElementPtr if !adds_nothing() => return None,
                Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                _ => return None,
            }
        }
    }
    Some(accesses)
}

/// Whether a call cannot write through an argument, now or later.
fn only_reads(editor: &Editor<'_>, Use { user, position }: Use) -> bool {
    let (ctx, argument) = (editor.ctx, position.wrapping_sub(1));
    if argument >= editor.arguments(user).len() {
        return false;
    }
    let attrs = editor.call_attrs(ctx, user).map(|list| ctx.param_attrs(list, argument));
    let has = |kind| attrs.iter().any(|attrs| attrs.has(kind));
    let keeps =
        attrs.iter().all(|attrs| (attrs.captures().other | attrs.captures().result).contains(CaptureParts::PROVENANCE));
    has(AttrKind::ByVal) || !keeps && (has(AttrKind::ReadOnly) || has(AttrKind::ReadNone))
}
