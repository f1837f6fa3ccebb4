//! Simplifying the users of an alloca, so that each touches scalars at one constant offset.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use truefold_ir::{Access, Context, Editor, Flags, Inst, Intrinsic, Opcode, Position, Type, TypeKind, Use, Value};

use super::slices::accessed_type;
use truefold_transform::{piece_tags, require};

/// The most members, and the deepest nesting, of an aggregate whose loads and stores are taken apart.
const MAX_MEMBERS: usize = 1024;
const MAX_DEPTH: usize = 32;

pub(super) fn simplify_users(editor: &mut Editor<'_>, alloca: Inst) {
    let mut pending: SmallVec<[Use; 16]> = editor.uses(alloca).collect();
    let mut seen = FxHashSet::default();
    while let Some(Use { user, position }) = pending.pop() {
        if editor.is_erased(user) {
            continue;
        }
        let derived = match editor.opcode(user) {
            Opcode::Load | Opcode::Store => {
                if position + 1 == editor.operands(user).len() {
                    split_aggregate(editor, user).or_else(|| fix_length(editor, user));
                }
                continue;
            }
            Opcode::GetElementPtr => {
                let choice = spell_out_choice(editor, user);
                let derived = unfold_gep(editor, user).unwrap_or(user);
                choice.into_iter().for_each(|choice| editor.erase_if_dead(choice));
                derived
            }
            Opcode::Phi | Opcode::Select if !seen.insert(user) => continue,
            Opcode::Phi | Opcode::Select => {
                let Some(only) = sole_choice(editor, user) else {
                    pending.extend(editor.uses(user));
                    continue;
                };
                pending.extend(editor.uses(user));
                editor.replace_uses(user, only);
                editor.erase(user);
                continue;
            }
            Opcode::BitCast | Opcode::AddrSpaceCast => user,
            _ => continue,
        };
        // Only in unreachable code can an instruction other than a phi lead back to itself.
        if derived == user && editor.operand(user, 0) == alloca.into() || seen.insert(derived) {
            pending.extend(editor.uses(derived));
        }
    }
}

/// The value of a phi or a select that has no real choice.
fn sole_choice(editor: &Editor<'_>, merge: Inst) -> Option<Value> {
    let only = match *editor.operands(merge) {
        _ if editor.opcode(merge) == Opcode::Phi => editor.sole_incoming(merge)?,
        [_, yes, no] if yes == no => yes,
        [condition, yes, no] => [yes, no][usize::from(editor.ctx.as_int(condition)?.is_zero())],
        _ => return None,
    };
    (only != merge.into()).then_some(only)
}

/// A scalar in an aggregate.
struct Leaf {
    path: SmallVec<[u32; 4]>,
    ty: Type,
    offset: u64,
}

fn leaves(ctx: &Context, whole: Type) -> Option<Vec<Leaf>> {
    let (mut found, mut pending) = (Vec::new(), vec![Leaf { path: SmallVec::new(), ty: whole, offset: 0 }]);
    let mut budget = 0..MAX_MEMBERS;
    while let Some(outer) = pending.pop() {
        if !outer.ty.is_aggregate() {
            found.push(outer);
            continue;
        }
        for index in (0..ctx.member_count(outer.ty).filter(|_| outer.path.len() < MAX_DEPTH)?).rev() {
            budget.next()?;
            let ty = ctx.member_type(outer.ty, index)?;
            let step = match outer.ty.is_struct() {
                true => ctx.field_offset(outer.ty, index as usize)?,
                false => ctx.alloc_size(ty)?.checked_mul(index)?,
            };
            let path = outer.path.iter().copied().chain([index as u32]).collect();
            pending.push(Leaf { path, ty, offset: outer.offset + step });
        }
    }
    Some(found)
}

/// Replaces a load or a store of an aggregate by one for each scalar.
fn split_aggregate(editor: &mut Editor<'_>, inst: Inst) -> Option<()> {
    let ctx = editor.ctx;
    let ty = accessed_type(editor, inst).filter(|ty| ty.is_aggregate())?;
    let (access, pointer) = (editor.op(inst).access().filter(|access| access.is_plain())?, editor.address(inst)?);
    let stored = (editor.opcode(inst) == Opcode::Store).then(|| editor.operand(inst, 0));
    let mut loaded = Value::from(ctx.poison(ty));
    let is_fake_use =
        |&user: &Inst| editor.intrinsic_of(user) == Some(Intrinsic::FAKE_USE) && editor.arguments(user).len() == 1;
    let fake_uses: SmallVec<[Inst; 2]> = editor.users(inst).filter(is_fake_use).collect();
    for leaf in leaves(ctx, ty)? {
        let tags = piece_tags(editor, inst, leaf.offset..leaf.offset + ctx.store_size(leaf.ty).unwrap_or(0), false);
        let builder = &mut editor.before(inst);
        let member = stored.map(|aggregate| builder.extract_value(aggregate, &leaf.path));
        let steps = [0].iter().chain(&leaf.path).map(|&index| ctx.small_int(Type::I32, index.into()).into());
        let address = builder.gep(Flags::INBOUNDS | Flags::NUSW, ty, pointer, &steps.collect::<SmallVec<[Value; 4]>>());
        let access = Access::plain(access.align.at_offset(leaf.offset));
        let piece = match member {
            Some(member) => builder.store(member, address, access),
            None => builder.load(leaf.ty, address, access),
        };
        builder.editor.set_attachments(piece, tags);
        if stored.is_none() {
            loaded = builder.insert_value(loaded, piece, &leaf.path);
        }
        // Each member is kept alive by itself.
        for &user in &fake_uses {
            let copy = editor.insert_copy(Position::Before(user), user);
            editor.set_operand(copy, 1, piece);
        }
    }
    fake_uses.into_iter().for_each(|user| editor.erase(user));
    editor.replace_uses(inst, loaded);
    editor.erase(inst);
    Some(())
}

/// Where `vscale` is known, accesses a scalable vector as a fixed one. With `vscale_range(2, 2)`:
///
/// ```text
/// store <vscale x 2 x i32> %v, ptr %p   =>   %f = call <4 x i32> @llvm.vector.extract(%v, i64 0)
///                                            store <4 x i32> %f, ptr %p
/// ```
fn fix_length(editor: &mut Editor<'_>, inst: Inst) -> Option<()> {
    let (ctx, ty) = (editor.ctx, accessed_type(editor, inst).filter(|ty| ty.is_vector())?);
    let TypeKind::Vector(vector) = ctx.type_kind(ty) else { return None };
    let access = editor.op(inst).access().filter(|access| vector.scalable && access.is_plain())?;
    let (vscale, _) = ctx.fn_attrs(editor.function_attrs()).vscale_range().filter(|&(min, max)| max == Some(min))?;
    let fixed = ctx.vector_type(vector.element, vector.lanes.checked_mul(vscale).filter(|&lanes| lanes != 0)?);
    let (pointer, start) = (editor.address(inst)?, ctx.zero(Type::I64).into());
    let builder = &mut editor.before(inst);
    if builder.editor.opcode(inst) == Opcode::Store {
        let arguments = [builder.editor.operand(inst, 0), start];
        let lanes = builder.intrinsic(Flags::NONE, Intrinsic::VECTOR_EXTRACT, &[fixed, ty], &arguments);
        editor.set_operand(inst, 0, lanes);
    } else {
        let arguments = [ctx.poison(ty).into(), builder.load(fixed, pointer, access).into(), start];
        let whole = builder.intrinsic(Flags::NONE, Intrinsic::VECTOR_INSERT, &[ty, fixed], &arguments);
        editor.replace_uses(inst, whole);
        editor.erase(inst);
    }
    Some(())
}

/// `getelementptr %p, (zext i1 %c)  =>  select %c, (getelementptr %p, 1), (getelementptr %p, 0)`, by way of a select of
/// the index.
fn spell_out_choice(editor: &mut Editor<'_>, gep: Inst) -> Option<Value> {
    let mut unknown = editor.operands(gep).iter().copied().enumerate().skip(1).filter(|(_, index)| !index.is_const());
    let (position, index) = unknown.next().filter(|_| unknown.next().is_none())?;
    let condition = editor.operand(editor.defined_by(index, Opcode::ZExt)?, 0);
    require(editor.ty(condition) == Type::I1 && editor.ty(gep).is_ptr())?;
    let [one, zero] = [1, 0].map(|number| editor.ctx.small_int(editor.ty(index), number));
    let choice = editor.before(gep).select(condition, one, zero);
    editor.set_operand(gep, position, choice);
    Some(choice)
}

/// Moves a `getelementptr` into the arms of the phi or the select that is its only unknown, so that each arm has a
/// constant offset. Returns the new phi or select.
fn unfold_gep(editor: &mut Editor<'_>, gep: Inst) -> Option<Inst> {
    let is_merge = |value: Value| value.as_inst().filter(|&i| matches!(editor.opcode(i), Opcode::Phi | Opcode::Select));
    let operands = editor.operands(gep);
    let (position, merge) = operands.iter().enumerate().find_map(|(at, &operand)| Some((at, is_merge(operand)?)))?;
    let is_phi = editor.opcode(merge) == Opcode::Phi;
    let arms: SmallVec<[usize; 4]> =
        if is_phi { (0..editor.operands(merge).len()).step_by(2).collect() } else { [1, 2][..].into() };
    // The arms of a phi are computed in the entry block, so they must be available there.
    let is_fixed = |value: Value| value.as_inst().is_none_or(|inst| is_static_alloca(editor, inst));
    let is_known =
        |at: usize, value: Value| if at == 0 { !is_phi || is_fixed(value) } else { editor.ctx.as_int(value).is_some() };
    let others_known = operands.iter().enumerate().all(|(at, &operand)| at == position || is_known(at, operand));
    if !editor.ty(gep).is_ptr()
        || !others_known
        || !arms.iter().all(|&arm| is_known(position, editor.operand(merge, arm)))
    {
        return None;
    }
    let new = editor.insert_copy(Position::Before(if is_phi { merge } else { gep }), merge);
    editor.set_op(new, truefold_ir::Operation { ty: editor.ty(gep), ..*editor.op(merge) });
    let at = Position::Before(if is_phi { editor.terminator(editor.entry())? } else { new });
    let mut made: SmallVec<[(Value, Value); 4]> = SmallVec::new();
    for arm in arms {
        let choice = editor.operand(merge, arm);
        let address = made.iter().find(|known| known.0 == choice).map(|known| known.1).unwrap_or_else(|| {
            let mut operands: SmallVec<[Value; 4]> = editor.operands(gep).into();
            operands[position] = choice;
            let op = *editor.op(gep);
            editor.builder(at, None).build(op, &operands)
        });
        made.push((choice, address));
        editor.set_operand(new, arm, address);
    }
    editor.replace(gep, new);
    Some(new)
}

fn is_static_alloca(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::Alloca && editor.parent(inst) == Some(editor.entry())
}
