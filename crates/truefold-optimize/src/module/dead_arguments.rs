//! `deadargelim`: an internal function loses the arguments that it does not use, and a result that nobody does.
//!
//! ```text
//! define internal i32 @f(i32 %a, i32 %unused)   =>   define internal void @f(i32 %a)
//! call i32 @f(i32 1, i32 2)                     =>   call void @f(i32 1)
//! ```
//!
//! An argument that is only handed on to such arguments is not used either.
//!
//! A function keeps its signature if its address is taken, it is variadic, or it makes or takes a `musttail` call.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use truefold_analysis::References;
use truefold_ir::metadata::{Field, NodeBuf};
use truefold_ir::{
    Attachments, AttrKind, AttrList, AttrMask, AttrSet, Body, Call, Context, Detail, Editor, Flags, Global, GlobalKind,
    Inst, MdKind, Module, Opcode, Operation, Position, Type, Value,
};

use super::edit_some;

/// An argument of a function, or with `None` its result.
type Part = (Global, Option<usize>);

/// Attributes that tie a function to its signature.
const FIXES_SIGNATURE: AttrMask = {
    use AttrKind::*;
    AttrMask::of(&[
        Naked,
        OptNone,
        PresplitCoroutine,
        InAlloca,
        Preallocated,
        SwiftError,
        SwiftAsync,
        SwiftSelf,
        AllocSize,
        AllocKind,
        Returned,
    ])
};
/// `DW_CC_nocall`, which tells a debugger not to call the function.
const NO_CALL: u64 = 3;

/// What one body needs.
#[derive(Default)]
struct Needs {
    live: Vec<Part>,
    /// If the first is live, so is the second.
    implied: Vec<(Part, Part)>,
    /// The functions whose signatures must stay.
    fixed: Vec<Global>,
}

/// What a function keeps.
struct NewSignature {
    signature: Type,
    keeps: Vec<bool>,
    keeps_result: bool,
}

pub(super) fn run(module: &mut Module) -> bool {
    let (ctx, references) = (&*module.ctx, References::new(module));
    let may_change = |function: Global| {
        let data = ctx.global(function);
        references.are_all_calls_known(ctx, function)
            && !ctx.signature(data.ty).is_variadic()
            && data.metadata.iter().all(|(kind, _)| *kind != MdKind::CALLBACK)
    };
    let needs: Vec<Needs> = module.bodies.par_iter().map(|body| needs_of(ctx, body, &may_change)).collect();
    let mut implied: FxHashMap<Part, Vec<Part>> = FxHashMap::default();
    needs.iter().flat_map(|it| &it.implied).for_each(|&(cause, effect)| implied.entry(cause).or_default().push(effect));
    let all_parts = |&function: &Global| {
        (0..ctx.signature(ctx.global(function).ty).params().len())
            .map(Some)
            .chain([None])
            .map(move |part| (function, part))
    };
    let mut pending: Vec<Part> =
        needs.iter().flat_map(|it| it.fixed.iter().flat_map(all_parts).chain(it.live.iter().copied())).collect();
    let mut live = FxHashSet::default();
    while let Some(part) = pending.pop() {
        live.insert(part);
        pending.extend(implied.remove(&part).into_iter().flatten());
    }

    let shape_of = |function: Global| {
        let old = ctx.signature(ctx.global(function).ty);
        let keeps: Vec<bool> =
            (0..old.params().len()).map(|position| live.contains(&(function, Some(position)))).collect();
        let keeps_result = old.result() == Type::VOID || live.contains(&(function, None));
        let params: Vec<Type> = kept(&keeps, old.params()).collect();
        let signature = ctx.function_type(if keeps_result { old.result() } else { Type::VOID }, &params, false);
        (signature != ctx.global(function).ty).then_some((function, NewSignature { signature, keeps, keeps_result }))
    };
    let shapes: FxHashMap<Global, NewSignature> =
        module.bodies.iter().map(Body::function).filter(|&it| may_change(it)).filter_map(shape_of).collect();
    let is_affected = |(body, used): (&Body, &Vec<truefold_analysis::Reference>)| {
        shapes.get(&body.function()).is_some_and(|it| !it.keeps_result)
            || used.iter().any(|it| shapes.contains_key(&it.global))
    };
    let affected: Vec<bool> = module.bodies.iter().zip(&references.of_bodies).map(is_affected).collect();
    edit_some(module, |position| affected[position], |editor| rewrite(editor, &shapes));
    let ctx = &mut *module.ctx;
    module.bodies.par_iter_mut().for_each(|body| {
        shapes
            .get(&body.function())
            .inspect(|shape| *body = body.with_arguments(ctx, |position| shape.keeps[position]));
    });
    shapes.iter().for_each(|(&function, shape)| redeclare(ctx, function, shape));
    !shapes.is_empty()
}

fn kept<'a, T: Copy>(keeps: &'a [bool], all: &'a [T]) -> impl Iterator<Item = T> + 'a {
    all.iter().zip(keeps).filter(|(_, keeps)| **keeps).map(|(&item, _)| item)
}

fn needs_of(ctx: &Context, body: &Body, may_change: &impl Fn(Global) -> bool) -> Needs {
    let (function, mut needs) = (body.function(), Needs::default());
    let own = ctx.global(function).function().map(|it| it.attrs).unwrap_or_default();
    let mut is_fixed = !(ctx.attr_kinds(own) & FIXES_SIGNATURE).is_empty();
    let changeable_callee = |inst| body.callee(ctx, inst).filter(|&callee| may_change(callee));
    let (mut is_live, has_parts) = (vec![false; body.slot_count()], may_change(function));
    let part_of = |value: Value| match value.as_arg() {
        Some(position) => has_parts.then_some((function, Some(position))),
        None => Some((changeable_callee(value.as_inst()?)?, None)),
    };
    for inst in body.all_insts() {
        let callee = changeable_callee(inst);
        is_fixed |= body.is_must_tail(inst);
        if let Some((callee, call)) = callee.zip(body.op(inst).call())
            && (body.is_must_tail(inst)
                || call.bundles.is_some()
                || !(ctx.attr_kinds(call.attrs) & FIXES_SIGNATURE).is_empty())
        {
            needs.fixed.push(callee);
        }
        for (position, &operand) in body.operands(inst).iter().enumerate() {
            let Some((part, slot)) = part_of(operand).zip(operand.slot()) else { continue };
            match callee {
                Some(callee) if (1..=body.arguments(inst).len()).contains(&position) => {
                    needs.implied.push(((callee, Some(position - 1)), part))
                }
                None if has_parts && body.opcode(inst) == Opcode::Ret => needs.implied.push(((function, None), part)),
                _ => needs.live.extend((!std::mem::replace(&mut is_live[slot], true)).then_some(part)),
            }
        }
    }
    needs.fixed.extend((is_fixed && has_parts).then_some(function));
    needs
}

fn reshape_attrs(ctx: &Context, list: AttrList, shape: &NewSignature) -> AttrList {
    let at = |place| ctx.attr_set_at(list, place);
    let params: Vec<AttrSet> = kept(&shape.keeps, ctx.param_attr_sets(list)).collect();
    let result = if shape.keeps_result { at(truefold_ir::Place::Result) } else { AttrSet::EMPTY };
    ctx.attr_list(at(truefold_ir::Place::Function), result, &params)
}

fn rewrite(editor: &mut Editor<'_>, shapes: &FxHashMap<Global, NewSignature>) {
    let ctx = editor.ctx;
    let loses_result = shapes.get(&editor.function()).is_some_and(|shape| !shape.keeps_result);
    for inst in editor.all_insts().collect::<Vec<Inst>>() {
        if loses_result && editor.opcode(inst) == Opcode::Ret {
            editor.truncate_operands(inst, 0);
        }
        let Some((shape, &call)) = editor.callee(ctx, inst).and_then(|it| shapes.get(&it)).zip(editor.op(inst).call())
        else {
            continue;
        };
        let (old, arguments) = (editor.operands(inst), kept(&shape.keeps, editor.arguments(inst)));
        let operands: Vec<Value> =
            [old[0]].into_iter().chain(arguments).chain(old[1 + shape.keeps.len()..].iter().copied()).collect();
        let (attrs, arg_count) =
            (reshape_attrs(ctx, call.attrs, shape), ctx.signature(shape.signature).params().len() as u32);
        let mut op =
            editor.op(inst).with_detail(Detail::Call(Call { signature: shape.signature, attrs, arg_count, ..call }));
        let mut tags = editor.attachments(inst);
        if !shape.keeps_result {
            (op, tags) = (Operation { ty: Type::VOID, flags: Flags::NONE, ..op }, Attachments::NONE);
        }
        let new = editor.insert_like(Position::Before(inst), op, &operands, editor.location(inst), tags);
        if shape.keeps_result { editor.replace(inst, new) } else { editor.erase(inst) }
    }
}

fn redeclare(ctx: &mut Context, global: Global, shape: &NewSignature) {
    let attrs = ctx.global(global).function().map(|it| reshape_attrs(ctx, it.attrs, shape)).unwrap_or_default();
    let data = ctx.global_mut(global);
    data.ty = shape.signature;
    if let GlobalKind::Function(function) = &mut data.kind {
        function.attrs = attrs;
    }
    let subprogram = data.metadata.iter().find(|(kind, _)| *kind == MdKind::DBG).map(|&(_, md)| md);
    let parts = subprogram.and_then(|md| Some((md, ctx.node(md)?, ctx.node(ctx.node(md)?.get(Field::Type)?)?)));
    if let Some((md, subprogram, ty)) = parts {
        let mut node = NodeBuf::from(subprogram);
        node.set(Field::Type, ctx.add_node(NodeBuf::from(ty).set_number(Field::Cc, NO_CALL)));
        ctx.redefine_node(md, &node);
    }
}
