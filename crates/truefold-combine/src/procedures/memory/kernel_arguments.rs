//! Reading an argument in AMDGPU's constant memory where it is, and not from a copy in scratch memory.
//!
//! ```text
//! %copy = alloca [64 x i32], addrspace(5)
//! call void @llvm.memcpy(ptr addrspace(5) %copy, ptr addrspace(4) %arg, i64 256, i1 false)
//! %at = getelementptr inbounds i32, ptr addrspace(5) %copy, i64 %i    =>    %at = getelementptr inbounds i32, ptr addrspace(4) %arg, i64 %i
//! %v = load i32, ptr addrspace(5) %at                                       %v = load i32, ptr addrspace(4) %at
//! ```

use smallvec::SmallVec;
use truefold_analysis::memory::object_align;
use truefold_ir::{AttrKind, Detail, Editor, Flags, Inst, Intrinsic, MdKind, Opcode, Operation, Use, Value};
use truefold_transform::require;

use crate::{Combiner, On, Procedure, Rewrite, Stage};

/// The address space whose contents do not change while a kernel runs.
const CONSTANT: u32 = 4;
/// How many uses of the copy are looked at.
const MAX_USES: usize = 256;

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[Procedure {
    // memcpy(%a, ptr addrspace(4) %arg); load %a  =>  load ptr addrspace(4) %arg
    name: "read_kernel_argument",
    about: "An alloca that only holds a copy of an argument in AMDGPU's constant memory gives way to that.",
    llvm: &["PointerReplacer"],
    on: On::Opcodes(&[Opcode::Alloca]),
    stage: Stage::Combine,
    run: read_kernel_argument,
}];

/// What is done with an alloca that is filled once and then only loaded from.
#[derive(Default)]
struct Uses {
    /// Casts, offsets and loads, each after the one that gives it its pointer.
    readers: SmallVec<[Inst; 8]>,
    copy: Option<Inst>,
    markers: SmallVec<[Inst; 2]>,
}

fn uses(ed: &Editor<'_>, alloca: Inst) -> Option<Uses> {
    let (mut found, mut budget) = (Uses::default(), 0..MAX_USES);
    // Each pointer, and whether it is to the first byte.
    let mut pending = vec![(alloca, true)];
    while let Some((pointer, is_start)) = pending.pop() {
        for Use { user, position } in ed.uses(pointer) {
            budget.next()?;
            let is_transfer = matches!(ed.intrinsic_of(user), Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE));
            match ed.opcode(user) {
                Opcode::Load if ed.op(user).access()?.is_plain() => {}
                Opcode::AddrSpaceCast => pending.push((user, is_start)),
                // Any other offset may wrap at the width of its own address space.
                Opcode::GetElementPtr if ed.flags(user).contains(Flags::INBOUNDS) && ed.ty(user).is_ptr() => {
                    pending.push((user, false));
                }
                Opcode::Call if ed.is_lifetime_marker(ed.ctx, user) => found.markers.push(user),
                Opcode::Call if is_transfer && position == 1 && is_start && ed.ctx.is_zero(ed.operand(user, 4)) => {
                    require(found.copy.replace(user).is_none())?;
                }
                _ => return None,
            }
            found.readers.extend((ed.opcode(user) != Opcode::Call).then_some(user));
        }
    }
    Some(found)
}

fn read_kernel_argument(cx: &mut Combiner<'_, '_>, alloca: Inst) -> Option<Rewrite> {
    let (ed, ctx) = (&mut *cx.ed, cx.ctx);
    require(ctx.triple().is_amdgpu())?;
    let Uses { readers, copy, markers } = uses(ed, alloca)?;
    let original = ed.operand(copy?, 2);
    let attrs = ctx.param_attrs(ed.function_attrs(), original.as_arg()?);
    let bytes = attrs.ty(AttrKind::ByRef).and_then(|ty| ctx.store_size(ty)).unwrap_or(0).max(attrs.dereferenceable());
    let Detail::Alloca(detail) = ed.op(alloca).detail else { return None };
    let is_enough = bytes >= ed.allocated_size(ctx, alloca)? && object_align(ed, original) >= detail.align;
    require(ed.ty(original).address_space() == Some(CONSTANT) && is_enough)?;

    let mut moved = rustc_hash::FxHashMap::from_iter([(Value::from(alloca), original)]);
    for &reader in &readers {
        let mut operands = SmallVec::<[Value; 4]>::from_slice(ed.operands(reader));
        operands[0] = moved[&operands[0]];
        match ed.opcode(reader) {
            Opcode::Load => {
                // Other metadata may speak of the memory that it used to read.
                let holds = |kind, _| matches!(kind, MdKind::RANGE | MdKind::NOUNDEF | MdKind::NONNULL | MdKind::TBAA);
                ed.set_attachments(reader, ctx.filter_attachments(ed.attachments(reader), holds));
                ed.set_operand(reader, 0, operands[0]);
            }
            Opcode::AddrSpaceCast => _ = moved.insert(reader.into(), operands[0]),
            _ => {
                let op = Operation { ty: ed.ty(original), flags: ed.flags(reader) - Flags::NUW, ..*ed.op(reader) };
                moved.insert(reader.into(), ed.before(reader).build(op, &operands));
            }
        }
    }
    markers.into_iter().chain(copy).for_each(|inst| ed.erase(inst));
    Some(Rewrite::Done)
}
