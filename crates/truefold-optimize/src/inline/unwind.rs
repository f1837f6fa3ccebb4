//! Inlining at an `invoke`: whatever unwinds out of the copy must reach the caller's pad.
//!
//! ```text
//! call void @g()    =>   invoke void @g() to label %next unwind label %pad
//! landingpad ...    =>   landingpad ..., and the clauses of %pad
//! resume %e         =>   br label %pad.body, which is %pad past its landingpad and takes %e for that
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{Block, Detail, Editor, Inst, Opcode, Operation, Position, Value, require};

/// By landing pad, the phis that stand for its block's phis, and last for itself, in the code after it.
pub(super) type PadBodies = FxHashMap<Inst, Vec<Inst>>;

/// The pad of the funclet that a call is in.
pub(super) fn funclet_of(editor: &Editor<'_>, call: Inst) -> Option<Value> {
    editor.bundles(editor.ctx, call).find(|&(tag, _)| editor.ctx.bytes(tag) == b"funclet")?.1.first().copied()
}

/// Where an `invoke` unwinds to.
pub(super) struct Handler {
    pad: Inst,
    /// The phis before the pad, each with the value that it takes from the `invoke`.
    arms: SmallVec<[(Inst, Value); 4]>,
}

impl Handler {
    pub fn of(editor: &mut Editor<'_>, invoke: Inst, bodies: &mut PadBodies, has_resume: bool) -> Option<Self> {
        require(editor.opcode(invoke) == Opcode::Invoke)?;
        let block = editor.successors(editor.block_of(invoke)).next_back()?;
        let pad = editor.first_non_phi(block)?;
        if has_resume {
            bodies.entry(pad).or_insert_with(|| split_after(editor, pad));
        }
        let arm = |phi| (phi, editor.incoming_from(phi, editor.block_of(invoke)).expect("an arm for each edge"));
        Some(Self { pad, arms: editor.phis(block).map(arm).collect() })
    }

    /// Readies the pad for a new edge from a block, and returns the pad's block.
    pub fn enter_from(&self, editor: &mut Editor<'_>, from: Block) -> Block {
        self.arms.iter().for_each(|&(phi, value)| editor.add_incoming(phi, value, from));
        editor.block_of(self.pad)
    }

    /// Readies the code after the pad to go on with `exception` from a block, and returns that code's block.
    pub fn resume_from(&self, editor: &mut Editor<'_>, bodies: &PadBodies, from: Block, exception: Value) -> Block {
        let (phis, values) = (&bodies[&self.pad], self.arms.iter().map(|&(_, value)| value).chain([exception]));
        phis.iter().zip(values).for_each(|(&phi, value)| editor.add_incoming(phi, value, from));
        editor.block_of(phis[0])
    }

    /// Makes a copied landing pad also stop for what the caller's does.
    pub fn extend(&self, editor: &Editor<'_>, op: &mut Operation, clauses: &mut SmallVec<[Value; 8]>) {
        for &clause in editor.operands(self.pad) {
            if !clauses.contains(&clause) {
                clauses.push(clause);
            }
        }
        if let cleans @ Detail::LandingPad { cleanup: true } = editor.op(self.pad).detail {
            op.detail = cleans;
        }
    }
}

fn split_after(editor: &mut Editor<'_>, pad: Inst) -> Vec<Inst> {
    let (block, first) = (editor.block_of(pad), editor.next_item(pad).expect("a finished block"));
    let body = editor.split_block(first, "");
    editor.derive_name(body, block, ".body");
    let location = editor.location(pad);
    editor.builder(Position::End(block), location).jump(body);
    let outer: Vec<Inst> = editor.phis(block).chain([pad]).collect();
    let stand_in = |outer: Inst| {
        let ty = editor.ty(outer);
        let inner = editor.builder(Position::Before(first), None).phi(ty, &[]);
        editor.replace_uses(outer, inner);
        editor.add_incoming(inner, outer, block);
        inner
    };
    outer.into_iter().map(stand_in).collect()
}
