//! Control flow. Blocks run in an order in which paths that join are merged before they go on.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use truefold_ir::{AttrKind, Block, BlockLists, Inst, MdKind, Opcode, Value, ValueKind, reverse_postorder};

use super::conduct::Promises;
use super::footprint::Claims;
use super::object::{Class, provenance};
use super::scope::pointers_of;
use super::unwind::Unwinding;
use super::vocabulary::loop_has;
use super::{Code, Lanes, Locals, Machine, Run, State, Step, promise, unsupported};
use crate::decide::tighten;
use crate::meaning::Lane;
use crate::term::{Model, Rewriter, Term};

/// The value that one execution of an instruction gave.
#[derive(Clone)]
struct Version<'t> {
    visit: u32,
    path: Term<'t>,
    lanes: Lanes<'t>,
    is_used: bool,
}

/// A way into a block, with the values of its phis, or out of the function, with the result.
struct Edge<'t> {
    state: State<'t>,
    values: Vec<Lanes<'t>>,
}

/// The place of a block in the order: its cycle, the number of back edges taken in that, and its rank.
type Turn = (u32, u64, u32);

/// One activation of a function.
pub(super) struct Frame<'t, 'm> {
    pub code: Code<'m>,
    pub locals: Locals,
    pub unwinding: Unwinding,
    activation: u32,
    /// The objects that end with it.
    pub objects: Vec<u64>,
    values: Vec<SmallVec<[Version<'t>; 1]>>,
    /// For each block, the rank of the first block of its strongly connected component, and its own.
    ranks: Vec<(u32, u32)>,
    pending: BTreeMap<Turn, (Block, Vec<Edge<'t>>)>,
    returns: Vec<Edge<'t>>,
    turn: Turn,
    /// How often a value has changed, or anything else has happened.
    progress: u64,
    /// For each block, the visit, the progress and the number of choices with which it was last entered.
    entries: Vec<Option<(u32, (u64, u32))>>,
}

fn ranks(code: Code<'_>) -> Vec<(u32, u32)> {
    let (order, predecessors) = (reverse_postorder(code.body), BlockLists::predecessors(code.body));
    let mut ranks = vec![(0, 0); code.body.block_count()];
    (0..).zip(&order).for_each(|(rank, block)| ranks[block.index()] = (u32::MAX, rank));
    for (cycle, &first) in (0..).zip(&order) {
        let mut pending = vec![first];
        while let Some(block) = pending.pop() {
            if ranks[block.index()].0 == u32::MAX {
                ranks[block.index()].0 = cycle;
                pending.extend(&predecessors[block]);
            }
        }
    }
    ranks
}

impl<'t, 'm> Machine<'t, 'm> {
    /// Runs the machine's function, and gives its result. The machine is then where the function returns.
    pub fn start(&mut self, args: Vec<Lanes<'t>>) -> Run<Lanes<'t>> {
        let code = self.code;
        if self.setup.is_program {
            return self.run(code, args, Vec::new(), Unwinding::Out);
        }
        let promises = Promises::new(&[(code.ctx, code.attrs())], args.len());
        let unwinding = if promises.has(AttrKind::NoUnwind) { Unwinding::Forbidden } else { Unwinding::Out };
        let old = self.source.as_ref().and_then(|source| source.own_scope.as_ref()).map(|it| it.promises.clone());
        self.open_scope(promises, old, args.clone());
        self.own_scope = self.scopes.first().cloned();
        self.note_modes();
        let result = self.run(code, args, self.objects.own(|object| object.class == Class::Copy), unwinding)?;
        let returned = pointers_of(std::slice::from_ref(&result));
        returned.iter().for_each(|it| self.escape_contents(provenance(it.1)));
        self.close_scope(&result)?;
        returned.iter().for_each(|it| self.escape(provenance(it.1), self.terms.bool(true)));
        self.regardless(Self::heed_alias_metadata)?;
        self.regardless(Self::heed_separations);
        Ok(result)
    }

    /// Runs a function that owns `objects` from the start.
    pub(super) fn run(
        &mut self,
        code: Code<'m>,
        args: Vec<Lanes<'t>>,
        objects: Vec<u64>,
        unwinding: Unwinding,
    ) -> Run<Lanes<'t>> {
        let (body, entry) = (code.body, self.state.path);
        let mut frame = Frame {
            code,
            locals: Locals::new(code),
            unwinding,
            activation: self.activations,
            objects,
            values: vec![SmallVec::new(); body.slot_count()],
            ranks: ranks(code),
            pending: BTreeMap::new(),
            returns: Vec::new(),
            turn: (0, 0, 0),
            progress: 0,
            entries: vec![None; body.block_count()],
        };
        self.enter(code);
        self.stack.push(body.function());
        self.place = (body.function(), None);
        for (position, lanes) in args.into_iter().enumerate() {
            let lanes = self.keep_parameter(code, position, lanes)?;
            self.define(&mut frame, Value::arg(position), lanes);
        }
        self.run_block(&mut frame, body.entry())?;
        let (mut round, mut round_path, mut repeats) = ((0, 0), self.state.path, 0);
        while let Some((turn, (block, edges))) = frame.pending.pop_first() {
            let values = self.merge(edges);
            if (turn.0, turn.1) != round {
                repeats = if turn.0 == round.0 { repeats + u32::from(self.state.path != round_path) } else { 0 };
                (round, round_path) = ((turn.0, turn.1), self.state.path);
            }
            if repeats > self.setup.unroll || self.steps > self.setup.max_steps {
                self.cut_if(self.terms.bool(true));
                continue;
            }
            frame.turn = turn;
            for (phi, lanes) in body.phis(block).zip(values) {
                self.mark_metadata(code, phi, std::slice::from_ref(&lanes));
                let lanes = lanes.into_iter().map(|lane| self.meaning.with_fast_math(body.flags(phi), lane)).collect();
                self.define(&mut frame, phi.into(), lanes);
            }
            if !self.idles(&mut frame, block) {
                self.run_block(&mut frame, block)?;
            }
        }
        let result = if frame.returns.is_empty() {
            self.state.path = self.terms.bool(false);
            let ty = self.ctx.signature(self.ctx.global(body.function()).ty).result();
            self.leaves(ty)?.into_iter().map(|ty| self.poison(ty)).collect()
        } else {
            self.merge(frame.returns).remove(0)
        };
        frame.objects.iter().for_each(|&id| self.end_life(id, entry));
        self.stack.pop();
        Ok(result)
    }

    /// Ends the run if nothing at all has changed since it last entered this block, for then it never will.
    fn idles(&mut self, frame: &mut Frame<'t, 'm>, block: Block) -> bool {
        let (code @ Code { ctx, body }, now) = (frame.code, (frame.progress, self.meaning.choice_count()));
        let last = frame.entries[block.index()].replace((self.state.visit, now));
        let is_stuck = last.is_some_and(|(visit, then)| then == now && self.passes(&mut { self.state.visit }, visit));
        if !is_stuck || self.depth > 0 || self.setup.is_program {
            return false;
        }
        let must_progress = ctx.fn_attrs(code.attrs()).has(AttrKind::MustProgress);
        let is_marked = |inst| {
            let md = ctx.attachment(body.attachments(inst), MdKind::LOOP);
            md.is_some_and(|md| loop_has(ctx, md, b"llvm.loop.mustprogress"))
        };
        // It is not known which loop it is in.
        if !must_progress && body.all_insts().any(is_marked) {
            return false;
        }
        self.place = (body.function(), body.terminator(block));
        self.fail_if(self.terms.bool(must_progress), "it runs for ever with no effect, against mustprogress");
        self.hang(self.terms.bool(true));
        true
    }

    /// Moves to where edges meet, and gives the values that they bring.
    fn merge(&mut self, mut edges: Vec<Edge<'t>>) -> Vec<Lanes<'t>> {
        let Edge { mut state, mut values } = edges.pop().expect("a block is entered by an edge");
        for Edge { state: other, values: others } in edges.into_iter().rev() {
            for (lane, &new) in values.iter_mut().flatten().zip(others.iter().flatten()) {
                *lane = Lane::select(other.path, new, *lane);
            }
            let mut visit = other.visit;
            while visit != state.visit {
                let later = if visit > state.visit { &mut visit } else { &mut state.visit };
                *later = self.visits[*later as usize];
            }
            state.path = state.path | other.path;
            state.events = other.path.ite(other.events, state.events);
            state.freeing = other.path.ite(other.freeing, state.freeing);
            state.exception = other.path.ite(other.exception, state.exception);
            let ((least, most), (other_least, other_most)) = (state.event_range, other.event_range);
            state.event_range = (least.min(other_least), most.max(other_most));
        }
        self.state = state;
        if !state.path.is_true() || state.visit as usize + 1 != self.visits.len() {
            self.start_visit();
        }
        values
    }

    pub(super) fn start_visit(&mut self) {
        self.visits.push(self.state.visit);
        self.state.visit = self.visits.len() as u32 - 1;
    }

    /// Whether every way to `visit` goes through `earlier`. It moves `visit` back, so ask about later visits first.
    pub(super) fn passes(&self, visit: &mut u32, earlier: u32) -> bool {
        while *visit > earlier {
            *visit = self.visits[*visit as usize];
        }
        *visit == earlier
    }

    pub(super) fn define(&mut self, frame: &mut Frame<'t, 'm>, value: Value, lanes: Lanes<'t>) {
        let State { path, visit, .. } = self.state;
        if let Some(inst) = value.as_inst().filter(|_| self.setup.traces && self.depth == 0) {
            self.trace.push(Step { inst, path: self.is_here(), value: lanes.clone() });
        }
        let versions = &mut frame.values[value.slot().expect("it is an argument or an instruction")];
        let is_same =
            versions.last().is_some_and(|last| last.lanes == lanes && self.passes(&mut { visit }, last.visit));
        frame.progress += u64::from(!is_same);
        if path.is_true() {
            versions.clear();
        }
        versions.push(Version { visit, path, lanes, is_used: false });
    }

    /// An operand, as one more use sees it.
    pub(super) fn fetch(&mut self, frame: &mut Frame<'t, 'm>, value: Value) -> Run<Lanes<'t>> {
        let versions = match value.kind() {
            ValueKind::Const(constant) => return self.constant(constant),
            ValueKind::Block(_) => return Ok(Vec::new()),
            _ => &mut frame.values[value.slot().expect("it is an argument or an instruction")],
        };
        let mut visit = self.state.visit;
        let first = (1..versions.len()).rev().find(|&index| self.passes(&mut visit, versions[index].visit));
        let (mut merged, mut is_used) = (Vec::new(), false);
        for version in &mut versions[first.unwrap_or(0)..] {
            is_used |= std::mem::replace(&mut version.is_used, true);
            if merged.is_empty() {
                merged.clone_from(&version.lanes);
            }
            merged.iter_mut().zip(&version.lanes).for_each(|(old, &new)| *old = Lane::select(version.path, new, *old));
        }
        if is_used {
            self.meaning.another_use_of_all(&mut merged);
        }
        Ok(merged)
    }

    fn run_block(&mut self, frame: &mut Frame<'t, 'm>, block: Block) -> Run<()> {
        let body = frame.code.body;
        for inst in body.insts(block).filter(|&inst| body.opcode(inst) != Opcode::Phi) {
            if self.is_here().is_false() {
                break;
            }
            self.check_size()?;
            self.steps += 1;
            self.place = (body.function(), Some(inst));
            let opcode = body.opcode(inst);
            frame.progress += u64::from(!opcode.is_pure() && !matches!(opcode, Opcode::Br | Opcode::Switch));
            let operands = body.operands(inst).iter().map(|&operand| self.fetch(frame, operand));
            let operands = operands.collect::<Run<Vec<_>>>()?;
            self.claims =
                Claims { metadata: body.attachments(inst), activation: frame.activation, ..Claims::default() };
            self.mark_metadata(frame.code, inst, &operands);
            self.mark_liberty(frame.code, inst, &operands);
            if body.opcode(inst).is_terminator() {
                return self.leave(frame, block, inst, &operands);
            }
            let result = self.execute(frame, inst, &operands)?;
            let has_poison = |lanes: &Lanes<'t>| lanes.iter().any(|lane| !lane.poison.is_false());
            if self.setup.is_program
                && has_poison(&result)
                && !operands.iter().any(has_poison)
                && !self.poisoned.contains(&self.place)
            {
                self.poisoned.push(self.place);
            }
            self.define(frame, inst.into(), result);
        }
        Ok(())
    }

    fn execute(&mut self, frame: &mut Frame<'t, 'm>, inst: Inst, operands: &[Lanes<'t>]) -> Run<Lanes<'t>> {
        let Code { ctx, body } = frame.code;
        let result = match body.opcode(inst) {
            Opcode::Call => self.call(frame, inst, operands)?,
            Opcode::Alloca => self.alloca(frame, inst, operands[0][0])?,
            Opcode::LandingPad => self.landing_pad(frame.code, inst)?,
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.access(frame.code, inst, operands)?
            }
            _ => {
                let types: SmallVec<[_; 3]> =
                    body.operands(inst).iter().map(|&value| body.type_of(ctx, value)).collect();
                let op = body.op(inst);
                if matches!(op.opcode, Opcode::ICmp | Opcode::PtrToInt | Opcode::PtrToAddr) {
                    self.heed_inspection(frame.code, inst, operands);
                }
                self.compute(&op.with_flags(promise::flags_of(frame.code, inst)), &types, operands)?
            }
        };
        Ok(self.keep_metadata(frame.code, inst, result))
    }

    /// The bits of a value that decides where the run goes.
    fn decisive(&mut self, lane: Lane<'t>) -> Term<'t> {
        self.require_defined(&[lane], "it branches on poison or undef");
        if !self.terms.is_concrete() || lane.bits.is_const() {
            return lane.bits;
        }
        self.doubt_if(self.terms.bool(lane.bits.taint().loose));
        let exact = tighten(&mut Rewriter::default(), lane.bits);
        if self.setup.is_program { Model::default().settle(exact) } else { exact }
    }

    fn leave(&mut self, frame: &mut Frame<'t, 'm>, block: Block, inst: Inst, operands: &[Lanes<'t>]) -> Run<()> {
        let (code, always) = (frame.code, self.terms.bool(true));
        let targets: SmallVec<[Block; 2]> = code.body.successors(block).collect();
        let conditions = match code.body.opcode(inst) {
            Opcode::Br if targets.len() == 1 => vec![always],
            Opcode::Br => {
                let condition = self.decisive(operands[0][0]);
                vec![condition, !condition]
            }
            Opcode::Switch => {
                let value = self.decisive(operands[0][0]);
                let cases: Vec<_> = operands[2..].iter().step_by(2).map(|case| value.eq(case[0].bits)).collect();
                [vec![!self.terms.any(cases.iter().copied())], cases].concat()
            }
            Opcode::IndirectBr => {
                let address = self.decisive(operands[0][0]);
                let never = self.terms.bool(false);
                let is_target =
                    |&target| self.block_address(code, target, address.width()).map_or(never, |it| address.eq(it));
                let conditions: Vec<_> = targets.iter().map(is_target).collect();
                self.fail_if(!self.terms.any(conditions.iter().copied()), "it jumps to a block that is not listed");
                conditions
            }
            Opcode::Invoke => {
                let earlier = self.thrown.len();
                let result = self.call(frame, inst, operands)?;
                let result = self.keep_metadata(code, inst, result);
                self.define(frame, inst.into(), result);
                self.go_to(frame, block, targets[0], always)?;
                return self.catch(frame, block, targets[1], earlier);
            }
            Opcode::Ret => {
                self.fail_if(
                    self.terms.bool(self.ctx.fn_attrs(code.attrs()).has(AttrKind::NoReturn)),
                    "it is noreturn",
                );
                let result = operands.first().cloned().unwrap_or_default();
                let ty = self.ctx.signature(self.ctx.global(code.body.function()).ty).result();
                let values = vec![self.keep_attributes(ty, self.ctx.result_attrs(code.attrs()), result)];
                frame.returns.push(Edge { state: self.state, values });
                return Ok(());
            }
            Opcode::Resume => return self.resume(frame, &operands[0]),
            Opcode::Unreachable => {
                self.fail_if(always, "it is reached");
                return Ok(());
            }
            opcode => return unsupported(opcode.keyword()),
        };
        targets
            .into_iter()
            .zip(conditions)
            .try_for_each(|(target, condition)| self.go_to(frame, block, target, condition))
    }

    /// Takes an edge, if `condition` holds.
    pub(super) fn go_to(
        &mut self,
        frame: &mut Frame<'t, 'm>,
        block: Block,
        target: Block,
        condition: Term<'t>,
    ) -> Run<()> {
        let (body, state) = (frame.code.body, State { path: self.state.path & condition, ..self.state });
        if (state.path & !self.halted).is_false() {
            return Ok(());
        }
        let incoming = body.phis(target).filter_map(|phi| body.incoming_from(phi, block));
        let values = incoming.map(|value| self.fetch(frame, value)).collect::<Run<_>>()?;
        let ((cycle, rank), now) = (frame.ranks[target.index()], frame.turn);
        let round = if cycle == now.0 { now.1 + u64::from(rank <= now.2) } else { 0 };
        frame.pending.entry((cycle, round, rank)).or_insert((target, Vec::new())).1.push(Edge { state, values });
        Ok(())
    }
}
