//! A call means what its callee's body does.
//!
//! ```text
//! %y = call i32 @twice(i32 %x)   =>         br label %copy
//!                                     copy: %d = shl i32 %x, 1
//!                                           br label %rest
//!                                     rest: %y = phi i32 [%d, %copy]
//! ```
//!
//! The promises of the call and of the callee are dropped, which only makes the function more defined.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{
    AttrKind, AttrList, Attribute, Block, Body, Call, Context, Detail, Editor, Flags, Global, Inst, Intrinsic, MdKind,
    Opcode, Place, Position, TailKind, Type, Value, reverse_postorder,
};

use super::super::frame::shows_frame;
use super::super::values::starting_dead;
use super::{Callee, Callees};
use crate::machine::Code;
use crate::machine::vocabulary::{Sense, sense_of_attribute, sense_of_metadata};
use crate::validate::Versions;

/// The most instructions that the copies may have together.
const MAX_GROWTH: usize = 50_000;

/// What is done to the calls of a source.
pub struct Plan<'a> {
    versions: &'a Versions<'a>,
    callees: &'a Callees<'a>,
    codes: [Code<'a>; 2],
    /// The functions that the target still calls, as the source knows them.
    called: FxHashSet<Global>,
}

impl<'a> Plan<'a> {
    pub fn new(versions: &'a Versions<'a>, callees: &'a Callees<'a>, codes @ [_, after]: [Code<'a>; 2]) -> Self {
        let [source, target] = &versions.units;
        let called =
            after.body.all_insts().filter_map(|inst| target.counterpart(after.body.callee(after.ctx, inst)?, source));
        Self { versions, callees, codes, called: called.collect() }
    }

    pub fn is_empty(&self, body: &Body) -> bool {
        body.all_insts().all(|inst| self.inlined(body, inst).is_none() && self.annotated(body, inst).is_none())
    }

    pub fn apply(&self, editor: &mut Editor<'_>) {
        let (mut pending, mut room): (Vec<_>, _) = (editor.all_insts().collect(), MAX_GROWTH);
        pending.reverse();
        while let Some(call) = pending.pop() {
            if let Some(callee) = self.inlined(editor, call).filter(|it| it.body.slot_count() <= room) {
                room -= callee.body.slot_count();
                pending.extend(expand(editor, call, callee.body).into_iter().rev());
            } else if let Some(attrs) = self.annotated(editor, call) {
                editor.set_call_attrs(call, attrs);
            }
        }
    }

    /// Whether the target has the same instruction, as it does after a step that left that alone.
    fn is_kept(&self, call: Inst, function: Global) -> bool {
        let [before, Code { ctx, body }] = self.codes;
        std::ptr::eq(before.ctx, ctx)
            && call.index() < before.body.slot_count().min(body.slot_count())
            && body.parent(call).is_some()
            && body.callee(ctx, call) == Some(function)
    }

    /// The callee of a call that seems to have been inlined, if it can be expanded.
    fn inlined(&self, body: &Body, call: Inst) -> Option<Callee<'a>> {
        let (before @ Code { ctx, .. }, source) = (self.codes[0], &self.versions.units[0]);
        let function = body.callee(ctx, call).filter(|&it| source.defines(it) && it != body.function())?;
        let is_gone = match self.callees.contains_key(&function) && call.index() < before.body.slot_count() {
            true => !self.is_kept(call, function),
            false => !self.called.contains(&function),
        };
        let original = || source.body(function).map(|body| Callee { body, attrs: Code { ctx, body }.attrs() });
        let callee = is_gone.then(|| self.callees.get(&function).copied().or_else(original))??;
        (is_plain_call(ctx, body, call, callee) && has_same_setting(before, callee) && is_movable(ctx, callee.body))
            .then_some(callee)
    }

    /// The attributes of a call with those that the target has added, and that its finished callee has.
    fn annotated(&self, body: &Body, call: Inst) -> Option<AttrList> {
        let Code { ctx, body: after } = self.codes[1];
        let function = body.callee(self.codes[0].ctx, call).filter(|&function| self.is_kept(call, function))?;
        let (known, own) = (self.callees.get(&function)?.attrs, body.op(call).call()?);
        let attrs_at = |list, place| ctx.attrs(ctx.attr_set_at(list, place));
        let mut list = own.attrs;
        for (place, set) in ctx.attr_sets(after.op(call).call()?.attrs).filter(|_| own.bundles.is_none()) {
            let is_new = |it: &&Attribute| {
                sense_of_attribute(ctx, it) == Sense::Modelled
                    && it.kind().is_some_and(|kind| {
                        attrs_at(known, place).get(kind) == Some(it) && !attrs_at(own.attrs, place).has(kind)
                    })
            };
            list = ctx.attrs(set).iter().filter(is_new).fold(list, |list, it| ctx.with_attr(list, place, it.clone()));
        }
        (list != own.attrs).then_some(list)
    }
}

/// Whether a call passes its arguments as values, and does nothing but run its callee.
fn is_plain_call(ctx: &Context, body: &Body, inst: Inst, callee: Callee<'_>) -> bool {
    use AttrKind::{ByVal, InAlloca, Preallocated, SwiftAsync, SwiftError};
    let is_plain = |list| {
        [ByVal, InAlloca, Preallocated, SwiftAsync, SwiftError].iter().all(|&it| !ctx.attr_kinds(list).contains(it))
    };
    body.opcode(inst) == Opcode::Call
        && body.op(inst).call().is_some_and(|call| {
            call.signature == ctx.global(callee.body.function()).ty
                && !ctx.signature(call.signature).is_variadic()
                && call.bundles.is_none()
                && call.tail != TailKind::MustTail
                && is_plain(call.attrs)
                && is_plain(callee.attrs)
        })
}

/// Whether instructions mean the same in the caller as in the callee.
fn has_same_setting(caller @ Code { ctx, body }: Code<'_>, callee: Callee<'_>) -> bool {
    let [own, theirs] = [caller.attrs(), callee.attrs].map(|list| ctx.attrs(ctx.attr_set_at(list, Place::Function)));
    let is_setting = |it: &&Attribute| match sense_of_attribute(ctx, it) {
        Sense::Modelled => matches!(it.kind(), None | Some(AttrKind::NullPointerIsValid)),
        sense => sense == Sense::Other,
    };
    let [outer, inner] = [body, callee.body].map(|body| ctx.global(body.function()).function());
    own.iter().filter(is_setting).eq(theirs.iter().filter(is_setting))
        && !theirs.has(AttrKind::Naked)
        && (!own.has(AttrKind::MustProgress) || theirs.has(AttrKind::MustProgress) || theirs.has(AttrKind::WillReturn))
        && outer.zip(inner).is_some_and(|(outer, inner)| {
            (inner.personality.is_none() || inner.personality == outer.personality)
                && inner.gc == outer.gc
                && inner.prologue.is_none()
        })
}

/// Whether no instruction of a body depends on the frame that it runs in.
fn is_movable(ctx: &Context, body: &Body) -> bool {
    let is_movable = |inst| match body.op(inst).detail {
        Detail::Alloca(alloca) => {
            body.block_of(inst) == body.entry()
                && !alloca.inalloca
                && !alloca.swifterror
                && body.allocated_size(ctx, inst).is_some_and(|size| size > 0)
        }
        Detail::Call(call) => {
            call.tail != TailKind::MustTail
                && !body.intrinsic(ctx, inst).is_some_and(shows_frame)
                && body.operands(inst).iter().all(|&it| body.defined_by(it, Opcode::LocalMetadata).is_none())
        }
        _ => true,
    };
    !body.has_labels() && body.all_insts().all(is_movable)
}

/// Puts a copy of a body in the place of a call, and gives the copied calls.
fn expand(editor: &mut Editor<'_>, call: Inst, body: &Body) -> Vec<Inst> {
    let (ctx, head, order) = (editor.ctx, editor.block_of(call), reverse_postorder(body));
    let rest = editor.split_block(call, "");
    let mut copies: FxHashMap<Value, Value> = body.args().zip(editor.arguments(call).iter().copied()).collect();
    let blocks: FxHashMap<_, _> = order.iter().map(|&block| (block, editor.add_block("", Some(rest)))).collect();
    copies.extend(blocks.iter().map(|(&old, &new)| (Value::from(old), Value::from(new))));
    let copy_of = |copies: &FxHashMap<Value, Value>, value: Value| copies.get(&value).copied().unwrap_or(value);
    let is_tail = editor.op(call).call().is_some_and(|call| call.tail == TailKind::Tail);
    let (mut phis, mut returns, mut calls, mut locals) =
        (Vec::new(), Vec::<(Value, Block)>::new(), Vec::new(), Vec::new());
    let marked = starting_dead(Code { ctx, body });
    for inst in order.iter().flat_map(|&block| body.insts(block)) {
        let (block, mut op) = (blocks[&body.block_of(inst)], *body.op(inst));
        let operands = body.operands(inst).iter().filter(|_| op.opcode != Opcode::Phi);
        let operands: Vec<_> = operands.map(|&it| copy_of(&copies, it)).collect();
        if op.opcode == Opcode::Ret {
            returns.extend(operands.first().map(|&value| (value, block)));
            editor.builder(Position::End(block), None).jump(rest);
            continue;
        }
        // The call may use the locals of its new caller.
        if let Detail::Call(inner @ Call { tail: TailKind::Tail, .. }) = op.detail
            && !is_tail
        {
            op.detail = Detail::Call(Call { tail: TailKind::None, ..inner });
        }
        // A scope speaks of one run of the function that it is in.
        let metadata = ctx.filter_attachments(body.attachments(inst), |kind, md| {
            !matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS | MdKind::ACCESS_GROUP)
                && (kind != MdKind::LOOP || sense_of_metadata(ctx, kind, md) == Sense::Hint)
        });
        let at = if op.opcode == Opcode::Alloca { Position::Start(editor.entry()) } else { Position::End(block) };
        let copy = editor.insert_like(at, op, &operands, None, metadata);
        copies.insert(inst.into(), copy.into());
        match op.opcode {
            Opcode::Phi => phis.push((inst, copy)),
            Opcode::Call => calls.push(copy),
            Opcode::Alloca if !marked.contains(&inst.into()) => locals.push(copy),
            _ => {}
        }
    }
    for (phi, copy) in phis {
        for (value, from) in body.incoming(phi).filter(|arm| blocks.contains_key(&arm.1)) {
            editor.add_incoming(copy, copy_of(&copies, value), blocks[&from]);
        }
    }
    for (marker, at) in
        [(Intrinsic::LIFETIME_START, Position::End(head)), (Intrinsic::LIFETIME_END, Position::Before(call))]
    {
        for &local in &locals {
            let ty = editor.ty(local);
            editor.builder(at, None).intrinsic(Flags::NONE, marker, &[ty], &[local.into()]);
        }
    }
    editor.builder(Position::End(head), None).jump(blocks[&body.entry()]);
    if editor.ty(call) != Type::VOID && !returns.is_empty() {
        let ty = editor.ty(call);
        let result = editor.builder(Position::Start(rest), None).phi(ty, &returns);
        editor.replace_uses(call, result);
    }
    editor.erase(call);
    calls
}
