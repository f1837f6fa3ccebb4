//! Code that all ways into a block end with goes into the block.
//!
//! ```text
//! a: store i32 %x, ptr %p        a: br label %join
//!    br label %join              b: br label %join
//! b: store i32 %y, ptr %p   =>   join: %v = phi i32 [%x, %a], [%y, %b]
//!    br label %join                    store i32 %v, ptr %p
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::memory::{is_speculatable, underlying_object};
use truefold_ir::{AttrKind, Block, ConstKind, Inst, Opcode, Position, Use, Value};
use truefold_transform::{can_split_edge, split_predecessors};

use super::edges::{Blocks, Insts, distinct};
use super::hoist::does_the_same;
use super::{Cfg, require};

/// How many instructions of each block are looked at in one go.
const MAX_ROWS: usize = 32;

/// The instructions at one distance from the ends of the blocks, which would become one.
struct Row {
    insts: Insts,
    /// The positions at which their operands differ.
    differing: SmallVec<[usize; 2]>,
}

impl Cfg<'_, '_> {
    pub(super) fn sink_common_code(&mut self, join: Block) -> Option<()> {
        // Another visit would first go through all the phis that have been made so far.
        let mut has_more = self.sink_rows(join)?;
        while has_more {
            has_more = self.sink_rows(join) == Some(true);
        }
        Some(())
    }

    /// Sinks the last few rows, if any, and says whether there may be more.
    fn sink_rows(&mut self, join: Block) -> Option<bool> {
        // Code that sank into a loop's header would leave its preheader.
        require(self.settings.sinks && !self.is_header(join))?;
        let jumps = |&from: &Block| self.jump_target(from).is_some();
        let last = |from: Block| self.ed.insts_before(self.end(from)).next();
        let mut lasts = self.ed.predecessors(join).filter(jumps).map(last);
        require(does_the_same(self.ed, lasts.next()??, lasts.next()??))?;
        drop(lasts);

        let sources: Blocks = distinct(self.ed.predecessors(join).filter(jumps));
        let mut rows = self.common_suffix(&sources, join);
        let has_more = rows.len() == MAX_ROWS;
        while let Some(costly) = rows.iter().position(|row| !self.is_worth_sinking(row, &rows)) {
            rows.truncate(costly);
        }
        require(!rows.is_empty())?;
        let mut home = join;
        if self.ed.edge_count(join) > sources.len() {
            // A new block only pays for what could not have become a select.
            require(rows.iter().any(|row| !is_speculatable(self.ed, row.insts[0])))?;
            require(sources.iter().all(|&from| can_split_edge(self.ed, from, join)))?;
            home = split_predecessors(self.ed, join, &sources, ".sink.split");
        }
        rows.iter().for_each(|row| self.sink(row, &sources, home));
        Some(has_more)
    }

    /// The rows that can sink, the last first.
    fn common_suffix(&self, sources: &[Block], join: Block) -> Vec<Row> {
        let ed = &*self.ed;
        let mut rows: Vec<Row> = Vec::new();
        let mut row_of: FxHashMap<Inst, usize> = FxHashMap::default();
        while rows.len() < MAX_ROWS {
            let below = |lane: usize| rows.last().map_or(self.end(sources[lane]), |row| row.insts[lane]);
            let insts: Option<Insts> = (0..sources.len()).map(|lane| ed.insts_before(below(lane)).next()).collect();
            let Some(row) = insts.and_then(|insts| self.row_of_twins(insts)) else { break };
            // Each use must be one of a set that takes the whole row, so that one value can serve them all.
            let takes_row = |Use { user, position }: Use| match row_of.get(&user) {
                Some(&later) => {
                    rows[later].insts.iter().zip(&row.insts).all(|(&it, &own)| ed.operand(it, position) == own.into())
                }
                None => {
                    self.phi_of(join, user.into()).is_some()
                        && ed.operand(user, position + 1) == sources[0].into()
                        && sources
                            .iter()
                            .zip(&row.insts)
                            .all(|(&from, &own)| ed.incoming_from(user, from) == Some(own.into()))
                }
            };
            let uses = ed.uses(row.insts[0]).count();
            if !ed.uses(row.insts[0]).all(takes_row) || row.insts.iter().any(|&inst| ed.uses(inst).count() != uses) {
                break;
            }
            row_of.insert(row.insts[0], rows.len());
            rows.push(row);
        }
        rows
    }

    fn row_of_twins(&self, insts: Insts) -> Option<Row> {
        let (ed, first) = (&*self.ed, insts[0]);
        require(insts[1..].iter().all(|&other| does_the_same(ed, first, other)) && !ed.opcode(first).is_pad())?;
        if ed.opcode(first) == Opcode::Call {
            // Two copies of assembly may define different labels.
            require(!matches!(self.ctx.as_const(ed.operand(first, 0)), Some(ConstKind::InlineAsm(_))))?;
            require(!ed.call_has(self.ctx, first, AttrKind::ReturnsTwice))?;
        }
        let differs = |&at: &usize| insts.iter().any(|&inst| ed.operand(inst, at) != ed.operand(first, at));
        let differing: SmallVec<[usize; 2]> = (0..ed.operands(first).len()).filter(differs).collect();
        let can_vary = |&at: &usize| {
            let ty = ed.ty(ed.operand(first, at));
            insts.iter().all(|&inst| ed.ty(ed.operand(inst, at)) == ty && self.can_come_from_phi(inst, at))
        };
        differing.iter().all(can_vary).then_some(Row { insts, differing })
    }

    /// Whether an operand may be a phi, with no harm to later passes or to the machine code.
    fn can_come_from_phi(&self, inst: Inst, position: usize) -> bool {
        let (ctx, ed) = (self.ctx, &*self.ed);
        let operand = ed.operand(inst, position);
        let (ty, is_variable) = (ed.ty(operand), !operand.is_const());
        let is_data = ty.is_int() || ty.is_float() || ty.is_ptr() || ty.is_vector() || ty.is_aggregate();
        let is_local = ty.is_ptr() && ed.defined_by(underlying_object(ed, operand), Opcode::Alloca).is_some();
        let is_error_slot = |argument| ctx.param_attrs(ed.function_attrs(), argument).has(AttrKind::SwiftError);
        let suits = match ed.opcode(inst) {
            Opcode::Call if position == 0 => is_variable,
            Opcode::Call => position <= ed.arguments(inst).len() && (is_variable || ed.intrinsic_of(inst).is_none()),
            Opcode::GetElementPtr | Opcode::ShuffleVector | Opcode::ExtractElement | Opcode::InsertElement => {
                is_variable
            }
            opcode => is_variable || !(opcode.is_int_division() && position == 1 || ed.address(inst) == Some(operand)),
        };
        suits && is_data && !is_local && !matches!(operand.kind(), truefold_ir::ValueKind::Arg(at) if is_error_slot(at))
    }

    /// A row may cost one phi, and not one that takes an access away from the arithmetic of its address.
    fn is_worth_sinking(&self, row: &Row, rows: &[Row]) -> bool {
        let (ed, first) = (&*self.ed, row.insts[0]);
        let stays = |&&at: &&usize| !rows.iter().any(|earlier| ed.operand(first, at) == earlier.insts[0].into());
        let is_computed_address = |&at: &usize| {
            ed.address(first) == Some(ed.operand(first, at))
                && row.insts.iter().any(|&inst| ed.defined_by(ed.operand(inst, at), Opcode::GetElementPtr).is_some())
        };
        let mut phis = row.differing.iter().filter(stays);
        !phis.next().is_some_and(is_computed_address) && phis.next().is_none()
    }

    fn sink(&mut self, row: &Row, sources: &[Block], home: Block) {
        let first = row.insts[0];
        let start = self.ed.first_insertion_point(home).expect("a jump leads to no pad");
        let sunk = self.ed.insert_copy(Position::Before(start), first);
        self.ed.take_name(sunk, first);
        for &at in &row.differing {
            let arms: Vec<(Value, Block)> =
                row.insts.iter().zip(sources).map(|(&inst, &from)| (self.ed.operand(inst, at), from)).collect();
            let ty = self.ed.ty(arms[0].0);
            let phi = self.ed.builder(Position::Start(home), None).phi(ty, &arms);
            self.ed.derive_name(phi, arms[0].0, ".sink");
            self.ed.set_operand(sunk, at, phi);
        }
        row.insts[1..].iter().for_each(|&twin| self.ed.merge_into(sunk, twin));
        // The later rows have sunk, so only phis use these.
        while let Some(phi) = { self.ed.users(first).next() } {
            self.ed.replace(phi, sunk);
        }
        row.insts.iter().for_each(|&inst| self.ed.erase(inst));
    }
}
