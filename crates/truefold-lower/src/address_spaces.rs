//! `infer-address-spaces`: on a GPU, an access through a flat pointer goes straight to the memory that it must be in.
//!
//! ```text
//! %f = addrspacecast ptr addrspace(3) %p to ptr
//! %q = getelementptr i32, ptr %f, i64 %i          =>   %q = getelementptr i32, ptr addrspace(3) %p, i64 %i
//! store i32 0, ptr %q                                  store i32 0, ptr addrspace(3) %q
//! ```
//!
//! Only accesses get the new pointers. Whatever can see a pointer's bits keeps the flat one.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use truefold_ir::{
    Arch, AtomicOrdering, AttrKind, Call, Const, ConstKind, Context, Detail, Editor, Flags, Inst, Intrinsic, Opcode,
    Operation, Place, Position, Type, Use, Value, fold,
};
use truefold_transform::{FunctionPass, Observer, PassError};

/// The address spaces, which AMDGPU and NVPTX number alike.
const FLAT: u32 = 0;
const GLOBAL: u32 = 1;
const SHARED: u32 = 3;
const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;

/// The pass. It changes nothing for a target that has no flat address space.
pub struct InferAddressSpaces;

impl FunctionPass for InferAddressSpaces {
    fn run(&self, editor: &mut Editor<'_>, _: &mut Observer<'_>) -> Result<(), PassError> {
        if !matches!(editor.ctx.triple().arch, Arch::AmdGcn | Arch::Nvptx | Arch::Nvptx64) {
            return Ok(());
        }
        let mut pointers = Pointers::infer(editor);
        let places =
            editor.all_insts().flat_map(|user| addresses(editor, user).map(move |position| Use { user, position }));
        for Use { user, position } in places.collect::<Vec<_>>() {
            let old = editor.operand(user, position);
            let space = pointers.space(editor, old).filter(|&space| is_possible(editor, user, position, space));
            if let Some(space) = space.filter(|_| editor.ty(old) == Type::ptr(FLAT)) {
                let new = pointers.rebuild(editor, old, space, user);
                editor.set_operand(user, position, new);
                if editor.opcode(user) == Opcode::Call {
                    redeclare(editor, user, position - 1);
                }
            }
        }
        pointers.erase_unused(editor);
        Ok(())
    }
}

/// The operands through which an instruction accesses memory. A volatile access stays as it is written.
fn addresses(editor: &Editor<'_>, inst: Inst) -> std::ops::Range<usize> {
    match (editor.opcode(inst), editor.intrinsic_of(inst)) {
        _ if editor.is_volatile(inst) => 0..0,
        (Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg, _) => 0..1,
        (Opcode::Store, _) | (_, Some(Intrinsic::MEMSET)) => 1..2,
        (_, Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE)) => 1..3,
        _ => 0..0,
    }
}

/// Whether the targets have an instruction for this access in a space.
fn is_possible(editor: &Editor<'_>, inst: Inst, position: usize, space: u32) -> bool {
    let is_atomic = matches!(editor.opcode(inst), Opcode::AtomicRmw | Opcode::CmpXchg)
        || editor.op(inst).access().is_some_and(|access| access.ordering != AtomicOrdering::NotAtomic);
    match space {
        GLOBAL | SHARED => true,
        PRIVATE => !is_atomic,
        CONSTANT => !is_atomic && position != 1,
        _ => false,
    }
}

/// Points a `memcpy` or the like at the declaration for its new types. `nonnull` and its kin may not hold in the new
/// space, where zero can be an address.
fn redeclare(editor: &mut Editor<'_>, call: Inst, argument: usize) -> Option<()> {
    let (ctx, id, place) = (editor.ctx, editor.intrinsic_of(call)?, Place::Param(argument));
    let arguments: SmallVec<[Value; 4]> = editor.arguments(call).into();
    let overloaded: &[usize] = if id == Intrinsic::MEMSET { &[0, 2] } else { &[0, 1, 2] };
    let types: SmallVec<[Type; 3]> = overloaded.iter().map(|&at| editor.ty(arguments[at])).collect();
    let model = editor.before(call).intrinsic(Flags::NONE, id, &types, &arguments);
    let (signature, old) = (editor.op(model).call()?.signature, *editor.op(call).call()?);
    let kinds = [AttrKind::NonNull, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];
    let attrs = kinds.into_iter().fold(old.attrs, |attrs, kind| ctx.without_attrs(attrs, place, kind));
    editor.set_op(call, editor.op(call).with_detail(Detail::Call(Call { signature, attrs, ..old })));
    editor.set_operand(call, 0, editor.operand(model, 0));
    editor.erase(model);
    Some(())
}

/// The operands of which a flat pointer is one, give or take an offset.
fn sources(editor: &Editor<'_>, inst: Inst) -> std::iter::StepBy<std::ops::Range<usize>> {
    match editor.opcode(inst) {
        Opcode::Phi => (0..editor.operands(inst).len()).step_by(2),
        Opcode::Select => (1..3).step_by(1),
        _ => (0..1).step_by(1),
    }
}

/// The pointer that a constant is cast from, and where it is from there.
fn cast_constant(ctx: &Context, pointer: Const) -> Option<(Const, fold::Address)> {
    let address = fold::address(ctx, pointer);
    let ConstKind::Expr(cast) = ctx.const_kind(address.base) else { return None };
    (cast.op.opcode == Opcode::AddrSpaceCast).then(|| (cast.operands[0], address))
}

/// The flat pointers of a function that are made from other pointers.
struct Pointers {
    /// Where each points. `None` while only poison is known to reach it.
    spaces: FxHashMap<Inst, Option<u32>>,
    /// Those that have been rebuilt, and their twins.
    twins: FxHashMap<Inst, Value>,
}

impl Pointers {
    /// Assumes the best and gives way, so that a pointer that steps through a loop keeps its space.
    fn infer(editor: &Editor<'_>) -> Self {
        let is_derived = |&inst: &Inst| {
            editor.ty(inst) == Type::ptr(FLAT)
                && matches!(
                    editor.opcode(inst),
                    Opcode::AddrSpaceCast | Opcode::GetElementPtr | Opcode::Phi | Opcode::Select
                )
        };
        let mut pending: Vec<_> = editor.all_insts().filter(is_derived).collect();
        let mut pointers =
            Self { spaces: pending.iter().map(|&inst| (inst, None)).collect(), twins: FxHashMap::default() };
        while let Some(inst) = pending.pop() {
            let spaces = sources(editor, inst).filter_map(|at| pointers.space(editor, editor.operand(inst, at)));
            let space = spaces.reduce(|first, second| if first == second { first } else { FLAT });
            if pointers.spaces.insert(inst, space) != Some(space) {
                pending.extend(editor.users(inst).filter(is_derived));
            }
        }
        pointers
    }

    fn space(&self, editor: &Editor<'_>, pointer: Value) -> Option<u32> {
        match (editor.ty(pointer).address_space()?, pointer.as_inst(), pointer.as_const()) {
            (FLAT, Some(inst), _) => self.spaces.get(&inst).copied().unwrap_or(Some(FLAT)),
            (FLAT, _, Some(_)) if editor.ctx.is_poison(pointer) => None,
            (FLAT, _, Some(constant)) if let Some((source, _)) = cast_constant(editor.ctx, constant) => {
                editor.ty(source).address_space()
            }
            (space, ..) => Some(space),
        }
    }

    /// A pointer that is known to be in `space`, computed there.
    fn rebuild(&mut self, editor: &mut Editor<'_>, pointer: Value, space: u32, user: Inst) -> Value {
        let mut unfinished = Vec::new();
        let twin = self.twin(editor, pointer, space, user, &mut unfinished);
        while let Some(copy) = unfinished.pop() {
            for at in sources(editor, copy) {
                let source = self.twin(editor, editor.operand(copy, at), space, user, &mut unfinished);
                editor.set_operand(copy, at, source);
            }
        }
        twin
    }

    /// One step of [`Self::rebuild`]. A new instruction is left `unfinished`, with flat operands.
    fn twin(
        &mut self,
        editor: &mut Editor<'_>,
        old: Value,
        space: u32,
        user: Inst,
        unfinished: &mut Vec<Inst>,
    ) -> Value {
        let (ctx, ty) = (editor.ctx, Type::ptr(space));
        if let Some((source, address)) = old.as_const().and_then(|constant| cast_constant(ctx, constant)) {
            let offset = ctx.int(Type::int(address.offset.width()), address.offset);
            return editor.before(user).gep(Flags::NONE, Type::I8, source, &[offset.into()]);
        }
        let Some(inst) = old.as_inst().filter(|_| self.space(editor, old).is_some()) else {
            return ctx.poison(ty).into();
        };
        *self.twins.entry(inst).or_insert_with(|| {
            if editor.opcode(inst) == Opcode::AddrSpaceCast {
                return editor.operand(inst, 0);
            }
            // An offset that leaves its object may wrap in a narrower space.
            let flags = editor.flags(inst);
            let flags = if flags.contains(Flags::INBOUNDS) { flags } else { Flags::NONE };
            let copy = editor.insert_copy(Position::Before(inst), inst);
            editor.set_op(copy, Operation { ty, flags, ..*editor.op(inst) });
            editor.take_name(copy, inst);
            unfinished.push(copy);
            copy.into()
        })
    }

    /// Erases the rebuilt pointers that only each other use.
    fn erase_unused(self, editor: &mut Editor<'_>) {
        let mut unused: FxHashSet<Inst> = self.twins.keys().copied().collect();
        let mut needed: Vec<_> =
            unused.iter().copied().filter(|&inst| editor.users(inst).any(|user| !unused.contains(&user))).collect();
        while let Some(inst) = needed.pop() {
            if unused.remove(&inst) {
                needed.extend(editor.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            }
        }
        for inst in editor.all_insts().filter(|inst| unused.contains(inst)).collect::<Vec<_>>() {
            editor.erase(inst);
        }
    }
}
