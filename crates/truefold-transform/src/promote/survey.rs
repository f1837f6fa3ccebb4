//! Finds the blocks that use each variable, in one walk for all of them. Use lists would jump to and fro in the function
//! once for each variable.

use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, Intrinsic, Opcode, Use, Value};

use super::{Variable, drop_hint, is_hint};

/// Where a variable is used, in the order of the text.
#[derive(Default)]
pub(super) struct Survey {
    /// The blocks that store it.
    pub stores: SmallVec<[Block; 4]>,
    /// The blocks that load it before any store.
    pub loads: SmallVec<[Block; 4]>,
    /// How many loads and stores it has.
    pub accesses: usize,
}

impl Survey {
    fn add(&mut self, block: Block, writes: bool) {
        self.accesses += 1;
        if self.stores.last() == Some(&block) {
            return;
        }
        if writes {
            self.stores.push(block);
        } else if self.loads.last() != Some(&block) {
            self.loads.push(block);
        }
    }
}

/// Surveys each variable, and leaves it with no other users than loads, stores and [restarts](is_restart).
pub(super) fn survey(editor: &mut Editor<'_>, variables: &mut [Variable]) {
    let mut numbers = vec![None; editor.slot_count()];
    variables.iter().zip(0u32..).for_each(|(variable, number)| numbers[variable.alloca.index()] = Some(number));
    let number_of = |pointer: Value| numbers[pointer.as_inst()?.index()];
    let mut others = Vec::new();
    for block in editor.blocks() {
        for user in editor.insts(block) {
            let (position, writes) = match editor.opcode(user) {
                Opcode::Load => (0, false),
                Opcode::Store => (1, true),
                Opcode::Call if is_restart(editor, user) => (1, true),
                opcode
                    if is_hint(editor, user)
                        || matches!(opcode, Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast) =>
                {
                    let pointers = editor.operands(user).iter().enumerate().filter(|&(_, &it)| number_of(it).is_some());
                    others.extend(pointers.map(|(position, _)| Use { user, position }));
                    continue;
                }
                _ => continue,
            };
            if let Some(number) = number_of(editor.operand(user, position)) {
                variables[number as usize].survey.add(block, writes);
            }
        }
    }
    for used in others {
        if editor.opcode(used.user) == Opcode::Call {
            drop_hint(editor, used);
        } else {
            editor.uses(used.user).collect::<Vec<_>>().into_iter().for_each(|inner| drop_hint(editor, inner));
            editor.erase(used.user);
        }
    }
}

/// Erases the restarts of a variable that stays in memory after all. Without their ends they would only mislead.
pub(super) fn drop_restarts(editor: &mut Editor<'_>, alloca: Inst) {
    let restarts: Vec<Inst> = editor.users(alloca).filter(|&user| is_restart(editor, user)).collect();
    restarts.into_iter().for_each(|restart| editor.erase(restart));
}

/// Whether an instruction starts a lifetime, perhaps not for the first time. That counts as a store of `undef`, so that
/// a local of a loop's body carries no value from one round to the next.
fn is_restart(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.intrinsic_of(inst) == Some(Intrinsic::LIFETIME_START) && editor.parent(inst) != Some(editor.entry())
}
