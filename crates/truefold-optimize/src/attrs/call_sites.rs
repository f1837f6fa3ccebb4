//! Inferred attributes on calls.
//!
//! While functions are optimized in parallel, their declarations cannot change. So a caller copies what is new of
//! each callee to its own calls, and those copies go once the declarations have caught up.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use truefold_ir::{
    AttrKind, AttrList, AttrMask, Attribute, Body, Call, Context, Detail, Editor, Global, Inst, Module, Place,
};

/// All that `function-attrs` may add.
const INFERRED: AttrMask = {
    use AttrKind::*;
    AttrMask::of(&[
        Memory, NoUnwind, NoFree, NoSync, WillReturn, NoReturn, NoRecurse, Captures, ReadNone, ReadOnly, WriteOnly,
        NonNull, NoAlias,
    ])
};
/// At most one of these may stand on an argument, and none beside `writable`.
const ACCESS: AttrMask =
    AttrMask::of(&[AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::WriteOnly, AttrKind::Writable]);

/// The inferred attributes that `new` has and `old` has not.
fn new_attributes(ctx: &Context, old: AttrList, new: AttrList) -> impl Iterator<Item = (Place, &Attribute)> {
    let all = ctx.attr_sets(new).flat_map(|(place, set)| ctx.attrs(set).iter().map(move |it| (place, it)));
    all.filter(move |&(place, attribute)| {
        let before = ctx.attrs(ctx.attr_set_at(old, place));
        attribute.kind().is_some_and(|kind| INFERRED.contains(kind) && before.get(kind) != Some(attribute))
    })
}

/// The attributes that the module gives a function.
pub(crate) fn declared(ctx: &Context, function: Global) -> AttrList {
    ctx.global(function).function().map(|function| function.attrs).unwrap_or_default()
}

/// Adds to each call what `latest` knows of its callee and the module does not.
pub(crate) fn annotate(editor: &mut Editor<'_>, latest: impl Fn(Global) -> Option<AttrList>) {
    let ctx = editor.ctx;
    let calls: Vec<(Inst, Global)> =
        editor.all_insts().filter_map(|inst| Some((inst, editor.callee(ctx, inst)?))).collect();
    let mut annotated = FxHashMap::default();
    for (call, callee) in calls.into_iter().filter(|&(_, callee)| !ctx.global(callee).is_declaration()) {
        let (own, is_plain) = (editor.call_attrs(ctx, call)[0], editor.bundles(ctx, call).next().is_none());
        let add = |list, (place, attribute): (Place, &Attribute)| {
            let (attrs, kind) = (ctx.attrs(ctx.attr_set_at(list, place)), attribute.kind().expect("it has a keyword"));
            let clashes = ACCESS.contains(kind) && !(attrs.kinds() & ACCESS).is_empty()
                || kind == AttrKind::Memory && ctx.attr_kinds(list).contains(AttrKind::Writable);
            if attrs.has(kind) || clashes { list } else { ctx.with_attr(list, place, attribute.clone()) }
        };
        let annotate =
            || latest(callee).map_or(own, |latest| new_attributes(ctx, declared(ctx, callee), latest).fold(own, add));
        // A bundle may do more than the callee does.
        if is_plain {
            editor.set_call_attrs(call, *annotated.entry((own, callee)).or_insert_with(annotate));
        }
    }
}

/// Gives functions their new attributes, and takes those off their calls.
pub fn publish_attributes(module: &mut Module, changed: &FxHashMap<Global, AttrList>) {
    let ctx = &*module.ctx;
    let strip = |stripped: &mut FxHashMap<_, _>, body: &mut Body| {
        for inst in (0..body.slot_count()).map(Inst::new) {
            let callee = body.callee(ctx, inst).and_then(|callee| changed.get_key_value(&callee));
            let Some(((&callee, &new), &call)) = callee.zip(body.op(inst).call()) else { continue };
            let remove = |list, (place, attribute): (Place, &Attribute)| match attribute.kind() {
                Some(kind) if ctx.attrs(ctx.attr_set_at(list, place)).get(kind) == Some(attribute) => {
                    ctx.without_attrs(list, place, kind)
                }
                _ => list,
            };
            let without = || new_attributes(ctx, declared(ctx, callee), new).fold(call.attrs, remove);
            let attrs = *stripped.entry((call.attrs, callee)).or_insert_with(without);
            body.op_mut(inst).detail = Detail::Call(Call { attrs, ..call });
        }
    };
    if !changed.is_empty() {
        module.bodies.par_iter_mut().for_each_init(FxHashMap::default, strip);
    }
    for (&global, &attrs) in changed {
        if let truefold_ir::GlobalKind::Function(function) = &mut module.ctx.global_mut(global).kind {
            function.attrs = attrs;
        }
    }
}
