//! What a constant is, and what a definition says of itself in attributes, metadata and flags.

use truefold_ir::{
    AttrKind, Attrs, Const, ConstKind, Detail, Editor, Flags, FpClass, GlobalKind, Inst, Int, Linkage, MdKind, Opcode,
    Value, fold,
};

use super::cache::{Aspect, Fact};
use super::poison::Taint;
use crate::memory::null_is_valid;
use crate::{Classes, Known, low_mask};

#[inline(always)]
pub(super) fn of_constant(editor: &Editor<'_>, value: Value, aspect: Aspect) -> Fact {
    match (editor.ctx.as_const(value), aspect) {
        (Some(ConstKind::Int(int)), Aspect::Value) => Known::of(int).map_or(Fact::Opaque, Fact::Int),
        (Some(ConstKind::Int(_) | ConstKind::Float(_)), Aspect::Taint) => Fact::Taint(Taint::empty()),
        _ => of_other_constant(editor, value, aspect),
    }
}

fn of_other_constant(editor: &Editor<'_>, value: Value, aspect: Aspect) -> Fact {
    let ctx = editor.ctx;
    let Some(constant) = value.as_const() else { return Fact::Taint(Taint::empty()) };
    match (Fact::any(editor, value, aspect), ctx.const_kind(constant)) {
        (Fact::Taint(_), _) => {
            let mut taint = Taint::empty();
            taint.set(Taint::UNDEF, ctx.any_part(constant, |part| ctx.is_undef(part)));
            taint.set(Taint::POISON, ctx.any_part(constant, |part| ctx.may_be_poison_itself(part)));
            Fact::Taint(taint)
        }
        (Fact::Opaque, _) => Fact::Opaque,
        (any, ConstKind::Poison) => any.none(),
        (any, ConstKind::Aggregate(lanes)) => {
            lanes.iter().fold(any.none(), |all, &lane| all.join(&of_constant(editor, lane.into(), aspect)))
        }
        (_, ConstKind::Float(float)) => Fact::Float(Classes::of(*float)),
        (Fact::Int(any), ConstKind::Zero) => Fact::Int(Known::exactly(any.width(), 0)),
        (Fact::Int(any), _) if !editor.ty(value).is_vector() => {
            Fact::Int(of_address(editor, constant, any).unwrap_or(any))
        }
        (any, _) => any,
    }
}

/// A constant pointer, or the integer that one is cast to.
fn of_address(editor: &Editor<'_>, constant: Const, any: Known) -> Option<Known> {
    let ctx = editor.ctx;
    let pointer = match ctx.const_kind(constant) {
        ConstKind::Expr(cast) if cast.op.opcode == Opcode::IntToPtr => {
            return Some(Known::of(ctx.as_int(cast.operands[0])?)?.zext(any.width()));
        }
        ConstKind::Expr(cast) if cast.op.opcode == Opcode::PtrToInt => cast.operands[0],
        _ => constant,
    };
    let ty = Some(ctx.const_type(pointer)).filter(|ty| ty.is_ptr())?;
    let place = fold::address(ctx, pointer);
    let global = ctx.as_global(place.base)?;
    let (data, low) = (ctx.global(global), low_mask(ctx.global_alignment(global).log2().min(place.offset.width())));
    let offset = u128::from(place.offset.low_word());
    let known = any.with_bits(low & !offset | !low_mask(ctx.pointer_width(ty)), low & offset);
    let may_be_null = data.linkage == Linkage::ExternWeak
        || matches!(data.kind, GlobalKind::Alias(_))
        || data.metadata.iter().any(|&(kind, _)| kind == MdKind::ABSOLUTE_SYMBOL);
    let is_whole = !null_is_valid(editor, ty) && any.width() >= ctx.pointer_width(ty);
    Some(if place.in_bounds && is_whole && !may_be_null { known.non_zero() } else { known })
}

/// What an argument or an instruction says of itself.
#[inline]
pub(super) fn of_definition(editor: &Editor<'_>, value: Value, aspect: Aspect) -> Fact {
    let (ctx, mut fact) = (editor.ctx, Fact::any(editor, value, aspect));
    let Some(inst) = value.as_inst() else {
        let position = value.as_arg().expect("it is no constant");
        add_attributes(editor, &mut fact, value, ctx.param_attrs(editor.function_attrs(), position));
        return fact;
    };
    if !editor.attachments(inst).is_empty() {
        add_metadata(editor, &mut fact, inst);
    }
    match (&editor.op(inst).detail, &mut fact) {
        (Detail::Call(_), _) => {
            for list in editor.call_attrs(ctx, inst) {
                add_attributes(editor, &mut fact, value, ctx.result_attrs(list));
            }
        }
        (Detail::Alloca(alloca), Fact::Int(known)) => {
            *known = known.with_bits(low_mask(alloca.align.log2()), 0);
            *known = if null_is_valid(editor, editor.ty(value)) { *known } else { known.non_zero() };
        }
        (Detail::Alloca(_), Fact::Taint(taint)) => *taint = Taint::empty(),
        _ => {}
    }
    if let Fact::Float(classes) = &mut fact {
        *classes = classes.without(ruled_out_by(editor.flags(inst)));
    }
    fact
}

/// The classes that make an instruction with these flags poison.
pub(super) fn ruled_out_by(flags: Flags) -> FpClass {
    let mut classes = FpClass::empty();
    classes.set(FpClass::NAN, flags.contains(Flags::NNAN));
    classes.set(FpClass::INF, flags.contains(Flags::NINF));
    classes
}

fn run(width: u32, start: &Int, end: &Int) -> Known {
    let ends = start.to_u128().zip(end.to_u128()).filter(|_| start.width() == width);
    ends.map_or(Known::any(width), |(start, end)| Known::from_run(width, start, end))
}

fn add_attributes(editor: &Editor<'_>, fact: &mut Fact, value: Value, attrs: &Attrs) {
    match fact {
        Fact::Int(known) if editor.ctx.scalar_type(editor.ty(value)).is_ptr() => {
            if let Some(align) = attrs.align() {
                *known = known.with_bits(low_mask(align.log2()), 0);
            }
            let is_object = attrs.dereferenceable() > 0 || attrs.has(AttrKind::ByVal) || attrs.has(AttrKind::InAlloca);
            if attrs.has(AttrKind::NonNull) || is_object && !null_is_valid(editor, editor.ty(value)) {
                *known = known.non_zero();
            }
        }
        Fact::Int(known) => {
            if let Some((start, end)) = attrs.range() {
                *known = known.meet(&run(known.width(), start, end));
            }
        }
        Fact::Float(classes) => *classes = classes.without(attrs.no_fp_class()),
        Fact::Taint(taint) => {
            if attrs.has(AttrKind::NoUndef) || attrs.dereferenceable() > 0 || attrs.dereferenceable_or_null() > 0 {
                *taint = Taint::empty();
            }
        }
        Fact::Opaque => {}
    }
}

fn add_metadata(editor: &Editor<'_>, fact: &mut Fact, inst: Inst) {
    let ctx = editor.ctx;
    for &(kind, md) in ctx.attachments(editor.attachments(inst)) {
        let number = |index: usize| ctx.as_int(ctx.md_as_constant(ctx.node(md)?.item(index)?)?);
        match (kind, &mut *fact) {
            (MdKind::RANGE, Fact::Int(known)) => {
                let runs = (0..).map_while(|pair| Some(run(known.width(), number(2 * pair)?, number(2 * pair + 1)?)));
                *known = runs.reduce(|all, run| all.join(&run)).unwrap_or(*known);
            }
            (MdKind::NONNULL, Fact::Int(known)) => *known = known.non_zero(),
            (MdKind::ALIGN, Fact::Int(known)) => {
                *known = known.with_bits(low_mask(number(0).map_or(0, Int::trailing_zeros)), 0);
            }
            (MdKind::NOUNDEF | MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL, Fact::Taint(taint)) => {
                *taint = Taint::empty();
            }
            _ => {}
        }
    }
}
