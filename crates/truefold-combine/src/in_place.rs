//! The rules of `rules/in_place.rules`, as the build has compiled them, and the operators that they match and write.

use truefold_ir::{Detail, Editor, Flags, FloatFormat, Inst, Int, Opcode, Predicate, Type, Value, require};

/// The file that has these rules. They are in no table.
pub const FILE: &str = "in_place.rules";

/// An entry among the procedures that says when a rule is tried. A last argument, which cannot change anything, leads
/// from the instruction that is visited to the rule's root.
macro_rules! try_rule {
    ($name:ident, $stage:expr, $on:expr) => {
        $crate::in_place::try_rule!($name, $stage, $on, |_, root| Some(root))
    };
    ($name:ident, $stage:expr, $on:expr, $root:expr) => {
        $crate::Procedure {
            name: stringify!($name),
            about: $crate::in_place::rules::$name::ABOUT,
            llvm: &[],
            on: $on,
            stage: $stage,
            run: |cx, inst| {
                let root: fn(&truefold_ir::Editor<'_>, truefold_ir::Inst) -> Option<truefold_ir::Inst> = $root;
                let root = root(cx.ed, inst)?;
                $crate::in_place::rules::$name::run(cx, root)
            },
        }
    };
}
pub(crate) use try_rule;

#[allow(unused_variables, unused_parens, clippy::all, reason = "it is generated")]
pub mod rules {
    use truefold_analysis::Facts;
    use truefold_ir::eval::icmp;
    use truefold_rules::Word;

    use super::*;
    use crate::engine::oracle::{keeps_promise, truth};
    use crate::{Combiner, Rewrite};

    include!(concat!(env!("OUT_DIR"), "/in_place.rs"));
}

/// An instruction and its operands.
type Matched<const N: usize> = Option<(Inst, [Value; N])>;

#[inline(always)]
fn instruction<const N: usize>(ed: &Editor<'_>, value: Value, opcode: Opcode) -> Matched<N> {
    let inst = ed.defined_by(value, opcode)?;
    Some((inst, ed.operands(inst).try_into().ok()?))
}

#[inline(always)]
fn compare(ed: &Editor<'_>, value: Value, predicate: Predicate) -> Matched<2> {
    instruction(ed, value, Opcode::ICmp).filter(|&(inst, _)| ed.op(inst).predicate() == Some(predicate))
}

/// A `getelementptr` with one index.
#[inline(always)]
fn gep(ed: &Editor<'_>, value: Value) -> Matched<2> {
    instruction(ed, value, Opcode::GetElementPtr)
}

/// One that counts in bytes.
#[inline(always)]
pub(crate) fn ptradd(ed: &Editor<'_>, value: Value) -> Matched<2> {
    gep(ed, value).filter(|&(inst, _)| ed.op(inst).detail == Detail::Gep(Type::I8))
}

/// A `getelementptr` with two indices, without the second.
#[inline(always)]
fn member(ed: &Editor<'_>, value: Value) -> Matched<2> {
    instruction(ed, value, Opcode::GetElementPtr).map(|(inst, [base, index, _])| (inst, [base, index]))
}

/// The bytes by which the first index of a `getelementptr` counts, if its index type holds that number.
#[inline(always)]
fn stride(ed: &Editor<'_>, gep: Inst) -> Option<Int> {
    let Detail::Gep(source) = ed.op(gep).detail else { return None };
    let bytes = ed.ctx.alloc_size(source)?;
    Some(Int::new(ed.ctx.index_width(ed.ty(gep)), bytes)).filter(|stride| stride.low_word() == bytes)
}

/// The bytes that the second index of a `getelementptr` adds, if it is a number.
#[inline(always)]
fn member_offset(ed: &Editor<'_>, gep: Inst) -> Option<Int> {
    let (ctx, Detail::Gep(source), &[_, _, index]) = (ed.ctx, ed.op(gep).detail, ed.operands(gep)) else { return None };
    let (index, width) = (ctx.as_int(index)?, ctx.index_width(ed.ty(gep)));
    if source.is_struct() {
        return Some(Int::new(width, ctx.field_offset(source, index.to_u64()? as usize)?));
    }
    // The lanes of a vector may be closer together than the elements of an array.
    require(!source.is_vector())?;
    Some(&resize(index, width) * &Int::new(width, ctx.alloc_size(ctx.member_type(source, 0)?)?))
}

/// A number that is sign-extended or truncated.
#[inline(always)]
fn resize(number: &Int, width: u32) -> Int {
    if width < number.width() { number.trunc(width) } else { number.sext(width) }
}

/// No proof covers `ppc_fp128`.
fn is_ieee(ty: Type) -> bool {
    ty.float_format().is_some_and(|format| format != FloatFormat::PpcDoubleDouble)
}

#[inline(always)]
fn set_flags(ed: &mut Editor<'_>, inst: Inst, flags: Flags) {
    ed.set_flags(inst, flags | Flags::NUSW.when(flags.contains(Flags::INBOUNDS)));
}

fn set_compare(ed: &mut Editor<'_>, inst: Inst, predicate: Predicate, flags: Flags) {
    ed.set_op(inst, ed.op(inst).with_detail(Detail::Compare(predicate)).with_flags(flags));
}

fn set_ptradd(ed: &mut Editor<'_>, inst: Inst, flags: Flags, base: Value, offset: Int) {
    let offset = ed.ctx.int(Type::int(offset.width()), offset);
    ed.set_op(inst, ed.op(inst).with_detail(Detail::Gep(Type::I8)));
    set_flags(ed, inst, flags);
    ed.set_operands(inst, &[base, offset.into()]);
}
