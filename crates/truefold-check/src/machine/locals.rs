//! Numbers the allocas of a function, so that those of two functions which stand for each other get one address.

use rustc_hash::FxHashMap;
use truefold_ir::{Align, Detail, Inst, Intrinsic, Opcode, reverse_postorder};

use super::Code;

#[derive(Clone, Copy)]
pub struct Local {
    /// Whether its address may be seen outside the function.
    pub escapes: bool,
    /// Its place among those that escape, or among the others.
    pub number: usize,
    /// How many others had escaped when it first did.
    rank: usize,
    pub align: Align,
    /// Whether it is dead until `llvm.lifetime.start`.
    pub starts_dead: bool,
    /// Whether a compare asks if it lies above or below something.
    is_ordered: bool,
    size: Option<u64>,
}

/// The allocas of a function.
pub struct Locals(FxHashMap<Inst, Local>);

impl Locals {
    pub fn new(Code { ctx, body }: Code<'_>) -> Self {
        let (mut locals, mut escaped) = (FxHashMap::default(), 0);
        let mut roots: FxHashMap<Inst, Vec<Inst>> = FxHashMap::default();
        for inst in reverse_postorder(body).into_iter().flat_map(|block| body.insts(block)) {
            let (opcode, id) = (body.opcode(inst), body.intrinsic(ctx, inst));
            if let Detail::Alloca(alloca) = body.op(inst).detail {
                let (number, size) = (locals.len(), body.allocated_size(ctx, inst));
                locals.insert(
                    inst,
                    Local {
                        escapes: false,
                        number,
                        rank: 0,
                        align: alloca.align,
                        starts_dead: false,
                        is_ordered: false,
                        size,
                    },
                );
                roots.insert(inst, vec![inst]);
            }
            for (position, operand) in body.operands(inst).iter().enumerate() {
                for root in operand.as_inst().and_then(|operand| roots.get(&operand)).cloned().unwrap_or_default() {
                    let local = locals.get_mut(&root).expect("a root is an alloca");
                    local.starts_dead |= id == Some(Intrinsic::LIFETIME_START);
                    match opcode {
                        Opcode::GetElementPtr | Opcode::BitCast | Opcode::Phi | Opcode::Select | Opcode::Freeze => {
                            let known = roots.entry(inst).or_default();
                            if !known.contains(&root) {
                                known.push(root);
                            }
                        }
                        Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg
                            if body.op(inst).access().is_some_and(|access| !access.volatile)
                                && position == usize::from(opcode == Opcode::Store) => {}
                        Opcode::ICmp => {
                            local.is_ordered |= body.op(inst).predicate().is_some_and(|it| !it.is_equality())
                        }
                        _ if body.is_lifetime_marker(ctx, inst) || local.escapes => {}
                        _ if matches!(id, Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET)) => {}
                        _ => {
                            (local.escapes, local.rank) = (true, escaped);
                            escaped += 1;
                        }
                    }
                }
            }
        }
        let mut counts = [0; 2];
        for inst in body.all_insts() {
            let Some(local) = locals.get_mut(&inst) else { continue };
            local.number = counts[usize::from(local.escapes)];
            counts[usize::from(local.escapes)] += 1;
        }
        Self(locals)
    }

    pub(super) fn get(&self, alloca: Inst) -> Local {
        self.0[&alloca]
    }

    /// Places the source's locals as the target's are, which it may. Returns whether those whose addresses matter surely correspond.
    pub fn follow(&mut self, target: &Self) -> bool {
        let by_place: FxHashMap<_, _> = target.0.values().map(|local| ((local.escapes, local.number), local)).collect();
        let escaping = |locals: &Self| locals.0.values().filter(|local| local.escapes).count();
        let mut correspond = escaping(self) == escaping(target);
        correspond &= self.0.len() == target.0.len() || !self.0.values().any(|local| local.is_ordered);
        for local in self.0.values_mut() {
            if let Some(other) = by_place.get(&(local.escapes, local.number)) {
                local.align = local.align.max(other.align);
                correspond &= !local.escapes || (local.size, local.rank) == (other.size, other.rank);
            }
        }
        correspond
    }
}
