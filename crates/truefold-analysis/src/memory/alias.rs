//! Whether two accesses may overlap, from the objects and offsets of their addresses, and from their metadata.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{
    Attachments, AttrKind, Editor, GlobalKind, Inst, Intrinsic, MemoryKind, Opcode, Use, Value, ValueKind,
};

use super::pointer::{constant_offset, underlying_object};

/// Some bytes of memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Region {
    /// The first byte.
    pub address: Value,
    /// The number of bytes. If it is not known, the region may reach anywhere in its object.
    pub size: Option<u64>,
    /// The metadata of the access, which may give it a type and scopes.
    pub tags: Attachments,
}

impl Region {
    /// What a load, a store or an atomic accesses.
    pub fn of(editor: &Editor<'_>, inst: Inst) -> Option<Self> {
        let value = match editor.opcode(inst) {
            Opcode::Store => editor.operand(inst, 0),
            Opcode::CmpXchg => editor.operand(inst, 1),
            _ => inst.into(),
        };
        let size = editor.ctx.store_size(editor.ty(value));
        Some(Self { address: editor.address(inst)?, size, tags: editor.attachments(inst) })
    }
}

/// Answers questions about memory in one function. It remembers which allocas escape, which no correct edit can
/// make false, so it need not hear of edits.
#[derive(Default)]
pub struct Aliases {
    escaping: FxHashMap<Value, bool>,
}

impl Aliases {
    /// Whether two regions may share a byte.
    pub fn may_overlap(&mut self, editor: &Editor<'_>, first: Region, second: Region) -> bool {
        let ((a, a_start), (b, b_start)) =
            (constant_offset(editor, first.address), constant_offset(editor, second.address));
        if a == b {
            let Some((a_size, b_size)) = first.size.zip(second.size) else { return true };
            let distance = i128::from(b_start) - i128::from(a_start);
            return -i128::from(b_size) < distance && distance < i128::from(a_size);
        }
        if editor.ctx.are_marked_apart(first.tags, second.tags) {
            return false;
        }
        let (a, b) = (underlying_object(editor, a), underlying_object(editor, b));
        a == b || !(self.is_apart(editor, a, b) || self.is_apart(editor, b, a))
    }

    /// Whether `object` is an allocation that the different pointer `other` cannot point into.
    fn is_apart(&mut self, editor: &Editor<'_>, object: Value, other: Value) -> bool {
        if !is_identified(editor, object) {
            return false;
        }
        let comes_from_outside = match other.kind() {
            ValueKind::Inst(inst) => {
                matches!(editor.opcode(inst), Opcode::Load | Opcode::IntToPtr) && self.is_private(editor, object)
            }
            ValueKind::Arg(_) => !object.is_const(),
            _ => editor.defined_by(object, Opcode::Alloca).is_some(),
        };
        comes_from_outside || is_identified(editor, other)
    }

    /// Whether an object is an alloca, or a `noalias` argument, that only the function's own pointers to it can reach.
    pub fn is_private(&mut self, editor: &Editor<'_>, object: Value) -> bool {
        let is_own = editor.defined_by(object, Opcode::Alloca).is_some()
            || object.as_arg().is_some() && is_identified(editor, object);
        is_own && !*self.escaping.entry(object).or_insert_with(|| escapes(editor, object))
    }

    /// Whether an instruction may change a region, or let another thread's change to it be seen.
    pub fn may_clobber(&mut self, editor: &Editor<'_>, inst: Inst, region: Region) -> bool {
        if !editor.may_write(editor.ctx, inst) {
            return false;
        }
        if editor.opcode(inst).is_call() {
            return self.call_may_clobber(editor, inst, region);
        }
        let orders_nothing = editor.op(inst).access().is_some_and(|access| {
            access.ordering <= truefold_ir::AtomicOrdering::Unordered && editor.opcode(inst) != Opcode::Fence
        });
        Region::of(editor, inst).filter(|_| orders_nothing).is_none_or(|own| self.may_overlap(editor, own, region))
    }

    fn call_may_clobber(&mut self, editor: &Editor<'_>, call: Inst, region: Region) -> bool {
        let (ctx, effects) = (editor.ctx, editor.call_effects(editor.ctx, call));
        let elsewhere = effects.access(MemoryKind::Other).writes() || effects.access(MemoryKind::Errno).writes();
        let object = underlying_object(editor, region.address);
        let may_unwind_stack = editor.intrinsic_of(call) == Some(Intrinsic::STACKRESTORE)
            || editor.call_has(ctx, call, AttrKind::ReturnsTwice);
        if !may_unwind_stack && ctx.have_other_scopes(editor.attachments(call), region.tags) {
            return false;
        }
        if may_unwind_stack || elsewhere && !self.is_private(editor, object) {
            return true;
        }
        let size = match editor.intrinsic_of(call) {
            Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET) => {
                ctx.as_int(editor.arguments(call)[2]).and_then(|length| length.to_u64())
            }
            _ => None,
        };
        editor.arguments(call).iter().enumerate().any(|(position, &address)| {
            let has = |kind| editor.param_has(ctx, call, position, kind);
            effects.access(MemoryKind::Argument).writes()
                && ![AttrKind::ByVal, AttrKind::ReadNone, AttrKind::ReadOnly].into_iter().any(has)
                && ctx.scalar_type(editor.ty(address)).is_ptr()
                && self.may_overlap(editor, Region { address, size, tags: Attachments::default() }, region)
        })
    }
}

/// Whether a pointer is the start of an object that no other such pointer reaches.
fn is_identified(editor: &Editor<'_>, object: Value) -> bool {
    let ctx = editor.ctx;
    match object.kind() {
        ValueKind::Inst(inst) if editor.opcode(inst).is_call() => editor.result_has(ctx, inst, AttrKind::NoAlias),
        ValueKind::Inst(inst) => editor.opcode(inst) == Opcode::Alloca,
        ValueKind::Arg(position) => {
            let attrs = ctx.param_attrs(editor.function_attrs(), position);
            attrs.has(AttrKind::NoAlias) || attrs.has(AttrKind::ByVal)
        }
        _ => ctx.as_global(object).is_some_and(|global| matches!(ctx.global(global).kind, GlobalKind::Variable(_))),
    }
}

/// Whether a pointer to an object may be kept in memory, in an integer or by a callee.
fn escapes(editor: &Editor<'_>, object: Value) -> bool {
    let ctx = editor.ctx;
    let (mut pending, mut seen) = (vec![object], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        for Use { user, position } in editor.uses(pointer) {
            let is_harmless = match editor.opcode(user) {
                Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select => {
                    pending.extend(seen.insert(user).then_some(Value::from(user)));
                    true
                }
                Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                    position == usize::from(editor.opcode(user) == Opcode::Store)
                        && editor.op(user).access().is_some_and(|access| !access.volatile)
                }
                Opcode::ICmp => true,
                opcode => {
                    let argument = position.wrapping_sub(1);
                    opcode.is_call()
                        && argument < editor.arguments(user).len()
                        && !editor.may_capture(ctx, user, argument)
                }
            };
            if !is_harmless {
                return true;
            }
        }
    }
    false
}
