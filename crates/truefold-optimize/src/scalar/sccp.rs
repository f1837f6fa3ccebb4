//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! ```text
//! loop: %x = phi [1, %entry], [%y, %loop]
//!       %y = mul i32 %x, %x                  =>   1
//! ```
//!
//! Each block is taken never to run, and each value to be one constant, until something shows otherwise. So it finds
//! what holds only because it held a round earlier. `undef` counts as no constant.
//!
//! It tracks no ranges, and nothing in memory but constants.

use rustc_hash::FxHashSet;
use truefold_ir::{Block, Const, Editor, Inst, Opcode, Value};

use crate::constants::{evaluate, known_target};

/// A phi with more arms is taken to vary.
const MAX_ARMS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Constant(Const),
    Varying,
}

struct Solver<'s, 'a> {
    editor: &'s Editor<'a>,
    /// By slot.
    states: Vec<State>,
    is_live: Vec<bool>,
    edges: FxHashSet<(Block, Block)>,
    /// The values whose users have yet to hear of their state.
    changed: Vec<Inst>,
    /// The blocks that have become live and not been gone through.
    entered: Vec<Block>,
}

pub(super) fn run(editor: &mut Editor<'_>) {
    let mut states = vec![State::Unseen; editor.slot_count()];
    states[..editor.args().len()].fill(State::Varying);
    let (is_live, entered) = (vec![false; editor.block_count()], vec![editor.entry()]);
    let mut solver = Solver { editor, states, is_live, edges: FxHashSet::default(), changed: Vec::new(), entered };
    solver.solve();
    let states = solver.states;
    let constant =
        |inst: Inst| if let State::Constant(constant) = states[inst.index()] { Some((inst, constant)) } else { None };
    for (inst, constant) in editor.all_insts().filter_map(constant).collect::<Vec<_>>() {
        editor.replace_uses(inst, constant);
        editor.erase_if_dead(inst);
    }
    if editor.blocks().collect::<Vec<_>>().into_iter().filter(|&block| editor.fold_terminator(block)).count() > 0 {
        editor.remove_unreachable_blocks();
    }
}

impl Solver<'_, '_> {
    fn solve(&mut self) {
        let editor = self.editor;
        self.is_live[editor.entry().index()] = true;
        loop {
            if let Some(block) = self.entered.pop() {
                editor
                    .insts(block)
                    .filter(|&inst| editor.opcode(inst) != Opcode::Phi)
                    .for_each(|inst| self.visit(inst));
            } else if let Some(inst) = self.changed.pop() {
                for used in editor.uses(inst) {
                    let block = editor.block_of(used.user);
                    if editor.opcode(used.user) != Opcode::Phi && self.is_live[block.index()] {
                        self.visit(used.user);
                    } else if self.edges.contains(&(truefold_transform::block_of_use(editor, used), block)) {
                        self.lower(used.user, self.states[inst.index()]);
                    }
                }
            } else {
                return;
            }
        }
    }

    fn state(&self, value: Value) -> State {
        let ctx = self.editor.ctx;
        match (value.as_const(), value.as_inst()) {
            (Some(constant), _) if !ctx.any_part(constant, |part| ctx.is_undef(part)) => State::Constant(constant),
            (_, Some(inst)) if !self.editor.opcode(inst).is_pseudo() => self.states[inst.index()],
            _ => State::Varying,
        }
    }

    /// Notes one more thing that an instruction may give.
    fn lower(&mut self, inst: Inst, state: State) {
        let old = self.states[inst.index()];
        let new = match state {
            State::Unseen => old,
            _ if old == State::Unseen || old == state => state,
            _ => State::Varying,
        };
        if new != old {
            self.states[inst.index()] = new;
            self.changed.push(inst);
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (editor, ctx) = (self.editor, self.editor.ctx);
        let known = |value| if let State::Constant(constant) = self.state(value) { Some(constant) } else { None };
        let waits = |operands: &[Value]| operands.iter().any(|&operand| self.state(operand) == State::Unseen);
        if !editor.opcode(inst).is_terminator() {
            if self.states[inst.index()] != State::Varying && !waits(editor.operands(inst)) {
                let value = evaluate(ctx, (editor, editor.function_attrs()), inst, known);
                self.lower(inst, value.map_or(State::Varying, |constant| self.state(constant.into())));
            }
        } else if editor.operands(inst).first().is_none_or(|&first| !waits(&[first])) {
            let (from, only) = (editor.block_of(inst), known_target(ctx, editor, inst, known));
            self.lower(inst, State::Varying);
            editor
                .successors(from)
                .filter(|&to| only.is_none_or(|only| only == to))
                .for_each(|to| self.take_edge(from, to));
        }
    }

    fn take_edge(&mut self, from: Block, to: Block) {
        if !self.edges.insert((from, to)) {
            return;
        }
        if !std::mem::replace(&mut self.is_live[to.index()], true) {
            self.entered.push(to);
        }
        for phi in self.editor.phis(to) {
            // Searching a wide phi for each of its edges would take quadratic time.
            let arm =
                (self.editor.incoming(phi).len() <= MAX_ARMS).then(|| self.editor.incoming_from(phi, from)).flatten();
            self.lower(phi, arm.map_or(State::Varying, |value| self.state(value)));
        }
    }
}
