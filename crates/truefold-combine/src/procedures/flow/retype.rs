//! Phis that carry a value in another type than it is made and used in.

use smallvec::{SmallVec, smallvec};
use truefold_ir::{Editor, Inst, Opcode, Operation, Position, Type, Use, Value};
use truefold_transform::require;

use super::phis::{MAX_ARMS, MAX_PHIS};
use crate::procedures::memory::loads::{retyped_load, suits};
use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage};

pub(in crate::procedures) const PROCEDURES: &[Procedure] = &[Procedure {
    // bitcast (phi [(bitcast %x), %a], [(bitcast %y), %b])  =>  phi [%x, %a], [%y, %b]
    name: "retype_phis",
    about: "Phis of values that were cast from the type that they are cast back to have that type.",
    llvm: &["optimizeBitCastFromPhi"],
    on: On::Over(Operands::PHI, &On::Opcodes(&[Opcode::BitCast])),
    stage: Stage::Combine,
    run: retype_phis,
}];

type Web = SmallVec<[Inst; MAX_PHIS]>;

/// A phi and those that it is joined to, if all that comes in and goes out can have another type at no cost.
fn web_of(ed: &Editor<'_>, first: Inst, wanted: Type) -> Option<Web> {
    let (mut web, mut next): (Web, _) = (smallvec![first], 0);
    let can_retype = |inst| ed.op(inst).access().is_some_and(|access| access.is_plain() && suits(access, wanted));
    while let Some(&phi) = web.get(next) {
        next += 1;
        require(ed.incoming(phi).len() <= MAX_ARMS && ed.uses(phi).nth(MAX_ARMS).is_none())?;
        let sources = ed.incoming(phi).filter(|(value, _)| !value.is_const()).map(|(value, _)| {
            value.as_inst().filter(|&source| match ed.opcode(source) {
                Opcode::BitCast => ed.ty(ed.operand(source, 0)) == wanted,
                Opcode::Load => ed.has_one_use(source) && can_retype(source),
                opcode => opcode == Opcode::Phi,
            })
        });
        let users = ed.uses(phi).map(|Use { user, position }| {
            Some(user).filter(|_| match ed.opcode(user) {
                Opcode::BitCast => ed.ty(user) == wanted,
                Opcode::Store => position == 0 && can_retype(user),
                opcode => opcode == Opcode::Phi,
            })
        });
        for neighbour in sources.chain(users) {
            if ed.opcode(neighbour?) == Opcode::Phi && !web.contains(&neighbour?) {
                require(web.len() < MAX_PHIS)?;
                web.push(neighbour?);
            }
        }
    }
    Some(web)
}

fn retype_phis(cx: &mut Combiner<'_, '_>, cast: Inst) -> Option<Rewrite> {
    let (wanted, ed) = (cx.ed.ty(cast), &mut *cx.ed);
    let first = ed.defined_by(ed.operand(cast, 0), Opcode::Phi)?;
    require(![ed.ty(first), wanted].contains(&Type::X86_AMX))?;
    let web = web_of(ed, first, wanted)?;
    let retyped: Web = (web.iter())
        .map(|&phi| {
            ed.builder(Position::Before(phi), ed.location(phi)).insert(Operation::new(Opcode::Phi, wanted), &[])
        })
        .collect();
    let twin = |value: Value| web.iter().position(|&phi| value == phi.into()).map(|place| Value::from(retyped[place]));
    for (&old, &new) in web.iter().zip(&retyped) {
        for (value, from) in ed.incoming(old).collect::<Vec<_>>() {
            let value = twin(value).unwrap_or_else(|| match value.as_inst() {
                Some(load) if ed.opcode(load) == Opcode::Load => retyped_load(ed, load, wanted).into(),
                Some(source) => ed.operand(source, 0),
                None => ed.before(cast).bitcast(value, wanted),
            });
            ed.push_operands(new, &[value, from.into()]);
        }
    }
    for (&old, &new) in web.iter().zip(&retyped) {
        for user in ed.users(old).collect::<Vec<_>>() {
            match ed.opcode(user) {
                Opcode::BitCast => ed.replace(user, new),
                Opcode::Store => ed.set_operand(user, 0, new),
                _ => {}
            }
        }
        ed.replace_debug_uses(old.into(), new.into());
    }
    web.into_iter().for_each(|phi| ed.erase(phi));
    Some(Rewrite::Done)
}
