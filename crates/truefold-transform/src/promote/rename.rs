//! Gives each load the value that was last stored, in one walk for all variables.

use smallvec::SmallVec;
use truefold_analysis::memory::underlying_object;
use truefold_ir::{
    Access, Align, Block, Dominators, Editor, Flags, Inst, Intrinsic, MdKind, Opcode, Position, Predicate, Type, Value,
};

use super::Variable;
use super::placement::NewPhi;
use truefold_analysis::evident::{can_replace_undef, is_never_null};

struct Renamer<'v> {
    variables: &'v [Variable],
    /// By instruction: the variable that an alloca or a new phi stands for.
    variable_of: Vec<Option<u32>>,
    current: Vec<Value>,
    /// The values that were current before, to return to when the walk backs up.
    undo: Vec<(u32, Value)>,
    /// By block: how many arms of its new phis are filled in.
    filled: Vec<u32>,
    exposed: Vec<Inst>,
}

/// Erases the reachable loads and stores. Returns the allocas whose addresses were stored.
pub(super) fn rename(editor: &mut Editor<'_>, variables: &[Variable], phis: &[NewPhi]) -> Vec<Inst> {
    let mut renamer = Renamer {
        variables,
        variable_of: vec![None; editor.slot_count()],
        current: variables.iter().map(|variable| editor.ctx.undef(variable.ty).into()).collect(),
        undo: Vec::new(),
        filled: vec![0; editor.block_count()],
        exposed: Vec::new(),
    };
    let allocas = variables.iter().enumerate().map(|(number, variable)| (variable.alloca, number));
    for (inst, number) in allocas.chain(phis.iter().map(|new| (new.phi, new.variable))) {
        renamer.variable_of[inst.index()] = Some(number as u32);
    }
    let mut visited = vec![false; editor.block_count()];
    let mut edges = vec![(None, editor.entry(), 0)];
    while let Some((from, block, undo_len)) = edges.pop() {
        for (variable, value) in renamer.undo.drain(undo_len..).rev() {
            renamer.current[variable as usize] = value;
        }
        if let Some(from) = from {
            renamer.fill_arm(editor, block, from);
        }
        if !std::mem::replace(&mut visited[block.index()], true) {
            renamer.visit(editor, block);
            edges.extend(editor.successors(block).rev().map(|next| (Some(block), next, renamer.undo.len())));
        }
    }
    let unreachable: Vec<Block> = editor.blocks().filter(|block| !visited[block.index()]).collect();
    renamer.current = variables.iter().map(|variable| editor.ctx.poison(variable.ty).into()).collect();
    for from in unreachable {
        editor.successors(from).collect::<Vec<_>>().into_iter().for_each(|to| renamer.fill_arm(editor, to, from));
    }
    renamer.exposed
}

impl Renamer<'_> {
    #[inline]
    fn variable(&self, value: impl Into<Value>) -> Option<u32> {
        *self.variable_of.get(value.into().as_inst()?.index())?
    }

    /// The variable that an address is the alloca of. A new phi has a number too, but is a value.
    #[inline]
    fn variable_at(&self, address: Value) -> Option<u32> {
        self.variable(address).filter(|&variable| address == self.variables[variable as usize].alloca.into())
    }

    fn fill_arm(&mut self, editor: &mut Editor<'_>, block: Block, from: Block) {
        let position = 2 * self.filled[block.index()] as usize;
        self.filled[block.index()] += 1;
        let mut item = editor.first_item(block);
        while let Some(phi) = item
            && let Some(variable) = self.variable(phi).filter(|_| editor.opcode(phi) == Opcode::Phi)
        {
            editor.set_operand(phi, position, self.current[variable as usize]);
            editor.set_operand(phi, position + 1, from);
            item = editor.next_item(phi);
        }
    }

    fn visit(&mut self, editor: &mut Editor<'_>, block: Block) {
        let mut item = editor.first_item(block);
        let mut after_phis = None;
        while let Some(inst) = item {
            item = editor.next_item(inst);
            match editor.opcode(inst) {
                Opcode::Phi => {
                    let Some(variable) = self.variable(inst) else { continue };
                    self.assign(variable, inst.into());
                    for &declare in &self.variables[variable as usize].declares {
                        if let Some(first) = *after_phis.get_or_insert_with(|| editor.first_insertion_point(block)) {
                            editor.describe_contents(declare, inst.into(), Position::Before(first));
                        }
                    }
                }
                Opcode::Load => {
                    let Some(variable) = self.variable_at(editor.operand(inst, 0)) else { continue };
                    keep_promises(editor, inst, self.current[variable as usize]);
                    editor.replace_uses(inst, self.current[variable as usize]);
                    editor.erase(inst);
                }
                Opcode::Store => {
                    if let Some(variable) = self.variable_at(editor.operand(inst, 1)) {
                        self.store(editor, inst, variable);
                    }
                }
                Opcode::Call if editor.intrinsic_of(inst) == Some(Intrinsic::LIFETIME_START) => {
                    if let Some(variable) = self.variable_at(editor.operand(inst, 1)) {
                        self.assign(variable, editor.ctx.undef(self.variables[variable as usize].ty).into());
                    }
                }
                _ => {}
            }
        }
    }

    fn assign(&mut self, variable: u32, value: Value) {
        self.undo.push((variable, std::mem::replace(&mut self.current[variable as usize], value)));
    }

    fn store(&mut self, editor: &mut Editor<'_>, store: Inst, variable: u32) {
        let value = editor.operand(store, 0);
        self.assign(variable, value);
        let Variable { ty, declares, .. } = &self.variables[variable as usize];
        declares.iter().for_each(|&declare| editor.describe_contents(declare, value, Position::Before(store)));
        if ty.is_ptr() {
            self.exposed.extend(editor.defined_by(underlying_object(editor, value), Opcode::Alloca));
        }
        editor.erase(store);
    }
}

/// Restates what the metadata of a load promised about the value that replaces it.
fn keep_promises(editor: &mut Editor<'_>, load: Inst, value: Value) {
    let ctx = editor.ctx;
    let has = |kind| ctx.attachment(editor.attachments(load), kind).is_some();
    if !has(MdKind::NOUNDEF) || editor.policy().is_memory_sanitized() {
        return;
    }
    if ctx.is_undef_or_poison(value) {
        editor.before(load).store(ctx.bool(true), ctx.poison(Type::PTR), Access::plain(Align::ONE));
    } else if has(MdKind::NONNULL) && !is_never_null(editor, value) {
        let null = ctx.zero(editor.ty(value));
        let mut builder = editor.builder(Position::Before(load), None);
        let holds = builder.icmp(Predicate::Ne, value, null);
        builder.intrinsic(Flags::NONE, Intrinsic::ASSUME, &[], &[holds]);
    }
}

/// Replaces the new phis that have only one defined value to give, and then those that this leaves so.
pub(super) fn fold_phis(editor: &mut Editor<'_>, dominators: &Dominators, phis: &[NewPhi]) {
    let Some(oldest) = phis.first().map(|new| new.phi.index()) else { return };
    let mut pending: Vec<Inst> = phis.iter().rev().map(|new| new.phi).collect();
    while let Some(phi) = pending.pop() {
        if let Some(value) = (!editor.is_erased(phi)).then(|| defined_value(editor, dominators, phi)).flatten() {
            let users: SmallVec<[Inst; 8]> = editor.users(phi).collect();
            pending
                .extend(users.into_iter().filter(|&user| user.index() >= oldest && editor.opcode(user) == Opcode::Phi));
            editor.replace_uses(phi, value);
            editor.erase(phi);
        }
    }
}

fn defined_value(editor: &Editor<'_>, dominators: &Dominators, phi: Inst) -> Option<Value> {
    let ctx = editor.ctx;
    let values = editor.incoming(phi).map(|(value, _)| value).filter(|&value| value != phi.into());
    let mut defined = values.clone().filter(|&value| !ctx.is_undef_or_poison(value));
    let first = defined.next();
    if defined.any(|value| Some(value) != first) {
        return None;
    }
    let undef = values.clone().find(|&value| ctx.is_undef(value));
    let Some(value) = first else { return undef.or(Some(ctx.poison(editor.ty(phi)).into())) };
    let in_same_block = value.as_inst().is_some_and(|inst| editor.parent(inst) == editor.parent(phi));
    let is_available = !in_same_block && dominators.is_available(editor, value, phi);
    (is_available && (undef.is_none() || can_replace_undef(editor, value))).then_some(value)
}
