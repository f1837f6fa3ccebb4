//! `mem2reg`: turns allocas that are only loaded and stored whole into SSA values.
//!
//! ```text
//!       %p = alloca i32
//! a:    store i32 1, ptr %p           a:    ...
//! b:    store i32 2, ptr %p     =>    b:    ...
//! join: %x = load i32, ptr %p         join: %x = phi i32 [1, %a], [2, %b]
//! ```
//!
//! It stops at a volatile access, at one of another type, and where the phis would dwarf the function.

mod frontiers;
mod placement;
mod rename;
mod survey;

use smallvec::SmallVec;
use truefold_ir::{Bundle, Call, Detail, Editor, Inst, Intrinsic, Opcode, RecordKind, Type, Use};

use crate::Observer;

/// Promoting a pointer may free the alloca that it points at for another round. Each round reads the whole function.
pub const MAX_ROUNDS: usize = 32;

/// Promotes every alloca of the entry block that can be.
pub fn run(editor: &mut Editor<'_>, observer: &mut Observer<'_>) {
    for _ in 0..MAX_ROUNDS {
        let allocas: Vec<Inst> = editor.insts(editor.entry()).filter(|&inst| is_promotable(editor, inst)).collect();
        if allocas.is_empty() || promote(editor, &allocas, observer).is_empty() {
            break;
        }
    }
}

/// The type that an `alloca` holds one of.
pub fn allocated_type(editor: &Editor<'_>, inst: Inst) -> Option<Type> {
    if let Detail::Alloca(alloca) = editor.op(inst).detail { Some(alloca.allocated) } else { None }
}

/// Whether an instruction is an alloca that is only loaded and stored as its own type.
pub fn is_promotable(editor: &Editor<'_>, alloca: Inst) -> bool {
    let Some(ty) = allocated_type(editor, alloca) else { return false };
    editor.uses(alloca).all(|Use { user, position }| match (editor.opcode(user), editor.op(user).detail) {
        (Opcode::Load, Detail::Access(access)) => !access.volatile && editor.ty(user) == ty,
        (Opcode::Store, Detail::Access(access)) => {
            !access.volatile && position == 1 && editor.ty(editor.operand(user, 0)) == ty
        }
        (Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast, _) => {
            editor.operands(user)[1..].iter().all(|&index| editor.ctx.is_zero(index))
                && editor.users(user).all(|inner| is_hint(editor, inner))
        }
        _ => is_hint(editor, user),
    })
}

/// Whether an instruction only says something about the pointers that it is given.
pub fn is_hint(editor: &Editor<'_>, inst: Inst) -> bool {
    use Intrinsic as I;
    matches!(editor.intrinsic_of(inst), Some(I::LIFETIME_START | I::LIFETIME_END | I::ASSUME))
}

/// Makes a [hint](is_hint) forget one operand. An `assume` keeps its other claims.
pub fn drop_hint(editor: &mut Editor<'_>, Use { user, position }: Use) {
    let ctx = editor.ctx;
    let Some(&call) = editor.op(user).call().filter(|_| editor.intrinsic_of(user) == Some(Intrinsic::ASSUME)) else {
        return editor.erase(user);
    };
    let mut bundles: SmallVec<[Bundle; 4]> = ctx.bundles(call.bundles).into();
    let mut end = 1 + call.arg_count as usize;
    if let Some(bundle) = bundles.iter_mut().find(|bundle| {
        end += bundle.len as usize;
        position < end
    }) {
        bundle.tag = ctx.symbol("ignore");
    }
    editor.set_op(
        user,
        editor.op(user).with_detail(Detail::Call(Call { bundles: ctx.intern_bundles(&bundles), ..call })),
    );
    editor.set_operand(user, position, ctx.poison(editor.ty(editor.operand(user, position))));
}

/// An alloca on its way to SSA form.
struct Variable {
    alloca: Inst,
    ty: Type,
    declares: SmallVec<[Inst; 2]>,
    survey: survey::Survey,
}

/// Promotes [promotable](is_promotable) allocas. Returns the other allocas whose addresses were kept in them.
pub fn promote(editor: &mut Editor<'_>, allocas: &[Inst], observer: &mut Observer<'_>) -> Vec<Inst> {
    let dominators = &*editor.dominators();
    let mut variables = Vec::with_capacity(allocas.len());
    for &alloca in allocas {
        let Some(ty) = allocated_type(editor, alloca) else { continue };
        let declares = editor.records_of(alloca, RecordKind::Declare);
        variables.push(Variable { alloca, ty, declares, survey: Default::default() });
    }
    survey::survey(editor, &mut variables);
    let wanted = variables.len();
    let phis = placement::insert_phis(editor, dominators, &mut variables);
    if variables.len() < wanted {
        observer.remark(|| {
            format!("{} locals stay in memory: their phis would dwarf the function", wanted - variables.len())
        });
    }
    let exposed = rename::rename(editor, &variables, &phis);
    variables.iter().for_each(|variable| retire(editor, variable));
    rename::fold_phis(editor, dominators, &phis);
    exposed
}

/// Erases an alloca with its markers, the accesses that unreachable code makes to it, and the records of its address.
fn retire(editor: &mut Editor<'_>, variable: &Variable) {
    while let Some(access) = { editor.users(variable.alloca).next() } {
        editor.erase(access);
    }
    variable.declares.iter().for_each(|&declare| editor.erase(declare));
    editor.erase(variable.alloca);
}
