//! Which atomics AMD's GPUs do in one instruction: that depends on the memory, the scope and what the metadata promises.

use truefold_ir::{AtomicOp, DenormalMode, Detail, Editor, FloatFormat, MdKind, Type};

use super::{BUFFER, CONSTANT, CONSTANT_32_BIT, FLAT, GLOBAL, LAST_NAMED, LOCAL, PRIVATE};
use crate::atomic::{Atomic, Atomics, Elsewhere, Kind, Strategy, test_address};
use crate::target::Target;

pub(super) struct AmdGpu<'a>(pub Target<'a>);

const TEST_FOR_SCRATCH: Strategy<'_> = Strategy::Custom(|editor, atomic| test_address(editor, atomic, Elsewhere::Flat));
const TEST_EVERY_SPACE: Strategy<'_> =
    Strategy::Custom(|editor, atomic| test_address(editor, atomic, Elsewhere::LocalOrGlobal));

impl Atomics for AmdGpu<'_> {
    fn widest(&self) -> u32 {
        64
    }

    fn narrowest(&self) -> u32 {
        32
    }

    fn has_library(&self) -> bool {
        false
    }

    fn casts(&self, _: Kind) -> bool {
        false
    }

    fn strategy(&self, editor: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        let question = Question { target: &self.0, editor, atomic };
        match (atomic.address_space, atomic.kind) {
            (PRIVATE, _) if self.0.has("globally-addressable-scratch") => Strategy::Custom(make_flat),
            (PRIVATE, _) => Strategy::NotAtomic,
            (_, Kind::Load | Kind::Store) => Strategy::Native,
            // The hardware drops a flat 64-bit atomic whose address is in scratch memory.
            (FLAT, kind) if atomic.bits == 64 && question.may_reach_scratch() => {
                let adds_doubles = kind == Kind::Rmw(AtomicOp::FAdd) && atomic.ty == Type::DOUBLE;
                if adds_doubles && self.0.has("flat-buffer-global-fadd-f64-inst") {
                    TEST_EVERY_SPACE
                } else if question.changes_nothing() {
                    Strategy::Custom(add_zero)
                } else {
                    TEST_FOR_SCRATCH
                }
            }
            (_, Kind::CmpXchg) => Strategy::Native,
            (_, Kind::Rmw(op)) => question.modify(op),
        }
    }
}

struct Question<'q, 'a> {
    target: &'q Target<'q>,
    editor: &'q Editor<'a>,
    atomic: &'q Atomic,
}

fn native_if(condition: bool) -> Strategy<'static> {
    if condition { Strategy::Native } else { Strategy::CompareExchange }
}

impl Question<'_, '_> {
    fn has(&self, feature: &str) -> bool {
        self.target.has(feature)
    }

    fn promises(&self, name: &str) -> bool {
        self.atomic.has_metadata(self.editor, name)
    }

    fn changes_nothing(&self) -> bool {
        matches!(self.atomic.kind, Kind::Rmw(AtomicOp::Sub | AtomicOp::Or | AtomicOp::Xor))
            && self.editor.ctx.is_zero(self.atomic.value(self.editor))
    }

    fn may_reach_scratch(&self) -> bool {
        let ctx = self.editor.ctx;
        let excluded = ctx.attachment(self.editor.attachments(self.atomic.inst), MdKind::NOALIAS_ADDRSPACE);
        let number = |item| ctx.as_int(ctx.md_as_constant(item?)?)?.to_u64();
        let bounds: Vec<u64> =
            excluded.and_then(|md| ctx.node(md)).iter().flat_map(|n| n.items()).filter_map(number).collect();
        let holds_private = |&[low, high]: &[u64; 2]| u64::from(PRIVATE).wrapping_sub(low) < high.wrapping_sub(low);
        !bounds.as_chunks().0.iter().any(holds_private)
    }

    /// Whether the address is surely in global memory.
    fn is_global(&self) -> bool {
        matches!(self.atomic.address_space, GLOBAL | CONSTANT | CONSTANT_32_BIT)
            || self.atomic.address_space > LAST_NAMED
    }

    /// Whether the scope is narrower than the system, on a processor whose atomics all work there.
    fn scope_is_safe(&self) -> bool {
        let is_narrow = self.atomic.access.scope.is_some_and(|scope| self.editor.ctx.bytes(scope) != b"one-as");
        is_narrow && self.has("agent-scope-fine-grained-remote-memory-atomics")
            || self.has("emulated-system-scope-atomics")
    }

    /// Whether floating-point instructions work on the memory.
    fn memory_takes_floats(&self) -> bool {
        self.scope_is_safe()
            || self.promises("amdgpu.no.fine.grained.memory")
            || self.promises("amdgpu.no.remote.memory") && self.has("agent-scope-fine-grained-remote-memory-atomics")
    }

    /// Whether every integer instruction works on the memory. PCI Express has only add, swap and compare-exchange.
    fn memory_takes_integers(&self) -> bool {
        let may_be_remote = self.is_global() && self.atomic.address_space != CONSTANT_32_BIT
            || matches!(self.atomic.address_space, FLAT | BUFFER);
        !may_be_remote
            || self.scope_is_safe()
            || self.promises("amdgpu.no.fine.grained.memory")
            || self.promises("amdgpu.no.remote.memory")
    }

    fn modify(&self, op: AtomicOp) -> Strategy<'static> {
        use AtomicOp::*;
        let bits = self.atomic.bits;
        match op {
            Xchg | Add => native_if(bits >= 32),
            Nand | FSub | FMaximum | FMinimum => Strategy::CompareExchange,
            FAdd => self.float_add(),
            FMax | FMin => native_if(self.has_float_min_max()),
            USubCond if bits != 32 || !self.has("gfx12-insts") => Strategy::CompareExchange,
            USubSat if bits != 32 || !self.has("gfx10-3-insts") => Strategy::CompareExchange,
            _ if self.memory_takes_integers() => native_if(bits >= 32),
            _ if bits >= 32 && self.changes_nothing() => Strategy::Custom(add_zero),
            _ => Strategy::CompareExchange,
        }
    }

    fn has_float_min_max(&self) -> bool {
        let [flat, global] = match self.atomic.ty {
            Type::FLOAT => ["atomic-fmin-fmax-flat-f32", "atomic-fmin-fmax-global-f32"],
            Type::DOUBLE => ["atomic-fmin-fmax-flat-f64", "atomic-fmin-fmax-global-f64"],
            _ => return false,
        };
        match self.atomic.address_space {
            LOCAL => true,
            FLAT => self.has(flat) && self.memory_takes_floats(),
            space => (self.is_global() || space == BUFFER) && self.has(global) && self.memory_takes_floats(),
        }
    }

    fn float_add(&self) -> Strategy<'static> {
        let (ctx, ty, space) = (self.editor.ctx, self.atomic.ty, self.atomic.address_space);
        let pair = (ctx.fixed_lanes(ty) == Some(2) && self.atomic.bits == 32).then(|| ctx.scalar_type(ty));
        let unused = !self.editor.is_used(self.atomic.inst);
        native_if(match (ty, pair) {
            (Type::FLOAT, _) if space == LOCAL => self.has("gfx8-insts"),
            (Type::DOUBLE, _) if space == LOCAL => self.has("gfx90a-insts") || self.has("gfx1250-insts"),
            (_, Some(_)) if space == LOCAL => self.has("atomic-ds-pk-add-16-insts"),
            _ if !self.memory_takes_floats() => false,
            (Type::FLOAT, _) => return self.single_add(unused),
            (Type::DOUBLE, _) => self.has("flat-buffer-global-fadd-f64-inst"),
            (_, Some(_)) if space == FLAT => self.has("atomic-flat-pk-add-16-insts"),
            (_, Some(Type::HALF)) => {
                (self.is_global() || space == BUFFER) && self.has("atomic-buffer-global-pk-add-f16-insts")
                    || unused && self.has("atomic-buffer-global-pk-add-f16-no-rtn-insts")
            }
            (_, Some(_)) if space == BUFFER => self.has("atomic-buffer-pk-add-bf16-inst"),
            (_, Some(_)) => self.is_global() && self.has("atomic-global-pk-add-bf16-inst"),
            _ => false,
        })
    }

    /// `fadd` of a `float` outside local memory.
    fn single_add(&self, unused: bool) -> Strategy<'static> {
        // The older instructions flush denormals, whatever the mode.
        let mode = self.editor.ctx.denormal_mode(self.editor.function_attrs(), FloatFormat::Single);
        let may_flush = mode == DenormalMode::PRESERVE_SIGN || self.promises("amdgpu.ignore.denormal.mode");
        if !may_flush && !self.has("memory-atomic-fadd-f32-denormal-support") {
            return Strategy::CompareExchange;
        }
        let has_global = self.has(if unused { "atomic-fadd-no-rtn-insts" } else { "atomic-fadd-rtn-insts" });
        match self.atomic.address_space {
            FLAT if self.has("flat-atomic-fadd-f32-inst") => Strategy::Native,
            FLAT if has_global && self.has("gfx8-insts") => TEST_EVERY_SPACE,
            space => native_if(space != FLAT && has_global),
        }
    }
}

/// Where other threads can reach scratch memory, its atomics go through flat addresses.
fn make_flat(editor: &mut Editor<'_>, atomic: &Atomic) {
    let address = editor.before(atomic.inst).named("scratch.ascast").addrspacecast(atomic.address, Type::PTR);
    atomic.set_address(editor, address);
}

/// Turns an operation that changes nothing into `add 0`, which works on any memory.
fn add_zero(editor: &mut Editor<'_>, atomic: &Atomic) {
    editor.set_op(atomic.inst, editor.op(atomic.inst).with_detail(Detail::AtomicRmw(AtomicOp::Add, atomic.access)));
    if atomic.address_space == FLAT {
        test_address(editor, &Atomic::made(editor, atomic.inst), Elsewhere::Flat);
    }
}
