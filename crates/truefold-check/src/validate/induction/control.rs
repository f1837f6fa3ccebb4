//! Branches. On each edge of the source, the target takes an edge that is shown to go with it, or stays behind.

use rustc_hash::FxHashMap;
use truefold_ir::{Block, Inst, Opcode, Type, require};

use super::cursor::Cursor;
use super::effects::Effect;
use super::facts::{Claim, Point};
use super::graph::{Id, Ids, Kind, Node};
use super::metadata::{meaningful, must_progress};
use super::source::Edge;
use super::target::Site;
use super::{Proof, SOURCE, TARGET};
use crate::machine::block_addresses;
use crate::term::Key;
use crate::validate::Digest;

/// The most successors of a `switch` that are tried one by one.
const MAX_WAYS: usize = 24;

pub fn is_branch(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Br | Opcode::Switch)
}

/// For each successor, the first position that has the same block.
fn first_positions(successors: &[Block]) -> Vec<usize> {
    let mut firsts = FxHashMap::default();
    successors.iter().enumerate().map(|(at, block)| *firsts.entry(block).or_insert(at)).collect()
}

/// The positions that stand for themselves, which is one for each edge.
fn ways(numbers: &[usize]) -> Vec<usize> {
    (0..numbers.len()).filter(|&at| numbers[at] == at).collect()
}

impl Proof<'_> {
    fn route(&mut self, operands: Ids, numbers: &[usize]) -> Id {
        let sort = self.sort(SOURCE, Type::int(32));
        self.graph.add(Node::new(Kind::Route(numbers.into()), sort, Key::new(("route", numbers)), operands))
    }

    /// A constant of the type of routes, selectors and guards.
    pub(super) fn number(&mut self, number: usize) -> Id {
        self.route(Ids::new(), &[number])
    }

    fn successors(&self, side: usize, terminator: Inst) -> Vec<Block> {
        let body = self.codes[side].body;
        body.successors(body.block_of(terminator)).collect()
    }

    /// Notes the edges out of a block of the source.
    pub(super) fn note_edges(&mut self, block: Block, terminator: &Effect) {
        let opcode = self.codes[SOURCE].body.opcode(terminator.inst);
        let successors = self.successors(SOURCE, terminator.inst);
        let numbers = first_positions(&successors);
        let is_choice = is_branch(opcode) && successors.len() > 1;
        let route = is_choice.then(|| self.route(terminator.operands.clone(), &numbers));
        let mut ways = ways(&numbers);
        if let Some(route) = route.filter(|&route| self.graph[route].support == 0)
            && let Some(&way) = ways.iter().find(|&&way| self.holds(Claim::Is(route, way), Point::default()))
        {
            ways = vec![way];
        }
        for at in ways {
            let mut point = if opcode == Opcode::Invoke && at == 0 { terminator.after } else { terminator.horizon };
            route.into_iter().for_each(|route| self.note(&mut point, Claim::Is(route, at)));
            let edge = Edge { from: block, point, state: terminator.states[1], is_dead: false };
            self.courses[successors[at].index()].edges.push(edge);
        }
    }

    /// Takes the cursor, which is at a terminator, into one of its successors.
    pub(super) fn cross(&mut self, to: Block) -> Option<()> {
        let (code, terminator) = (self.codes[TARGET], self.cursor.next);
        let mut values = Vec::new();
        for phi in code.body.phis(to) {
            require(code.body.flags(phi).is_empty() && meaningful(code, phi).next().is_none())?;
            values.push((phi, self.value(TARGET, code.body.incoming_from(phi, code.body.block_of(terminator))?)?));
        }
        self.cursor.next = code.body.first_non_phi(to)?;
        self.cursor.is_waiting = self.outline.is_header(to);
        self.cursor.must_progress = self.cursor.is_waiting && must_progress(code, terminator);
        values.into_iter().for_each(|(phi, id)| self.define(TARGET, phi, id));
        Some(())
    }

    /// Sends the cursor along the edges of a terminator that does just what that of the source's block does.
    pub(super) fn follow_edges(&mut self, block: Block) -> Option<()> {
        let (body, cursor) = (self.codes[SOURCE].body, self.cursor.clone());
        let (olds, news): (Vec<_>, _) = (body.successors(block).collect(), self.successors(TARGET, cursor.next));
        let numbers = first_positions(&olds);
        require(numbers == first_positions(&news))?;
        if self.codes[TARGET].body.opcode(cursor.next) == Opcode::IndirectBr {
            let [old_labels, new_labels] = [SOURCE, TARGET].map(|side| self.labels(side));
            require(olds.iter().zip(&news).all(|(old, new)| old_labels.get(old) == new_labels.get(new)))?;
        }
        ways(&numbers).into_iter().try_for_each(|at| {
            self.cursor.clone_from(&cursor);
            self.cross(news[at])?;
            self.send(block, olds[at], vec![self.cursor.clone()])
        })
    }

    /// The blocks whose address is taken, each with the digest of that address.
    fn labels(&self, side: usize) -> FxHashMap<Block, Key> {
        let addresses = block_addresses(self.codes[side].ctx, self.codes[side].body).into_iter();
        addresses.map(|it| (it.2, Digest::of_constant(&self.versions.units[side], it.0))).collect()
    }

    /// Sends cursors along the edges of a `br` or a `switch` of the source.
    pub(super) fn follow_branch(&mut self, site: Site, branch: &Effect, cursors: Vec<Cursor>) -> Option<()> {
        let olds = self.successors(SOURCE, branch.inst);
        let numbers = first_positions(&olds);
        let mut ways = ways(&numbers);
        ways.retain(|&at| self.edge(site.block, olds[at]).is_some());
        let cursors: Vec<_> = cursors.into_iter().map(|cursor| self.finish_block(site, cursor)).collect();
        if let [only] = ways[..] {
            return self.send(site.block, olds[only], cursors);
        }
        let mut sent = vec![Vec::new(); olds.len()];
        for cursor in cursors {
            self.cursor.clone_from(&cursor);
            while !self.is_at_choice() && self.step(site).is_some() {}
            let (ahead, point) = (self.cursor.clone(), site.point.given(cursor.guard));
            let partners = self.match_branch(branch, &numbers, point);
            for &at in &ways {
                self.cursor.clone_from(&ahead);
                if let Some(partners) = &partners {
                    self.cross(partners[at])?;
                    sent[at].push(self.cursor.clone());
                } else if !self.is_never_taken(branch, &numbers, at, point) {
                    let site = self.edge(site.block, olds[at])?.site();
                    sent[at].push(self.pass_choices(site).unwrap_or_else(|| cursor.clone()));
                }
            }
        }
        ways.into_iter().try_for_each(|at| self.send(site.block, olds[at], std::mem::take(&mut sent[at])))
    }

    /// Takes a cursor through straight code at the end of a block of the source, while the loads of that are at hand.
    /// What lies beyond a join is best done once, when the other cursors have come there too.
    fn finish_block(&mut self, site: Site, cursor: Cursor) -> Cursor {
        let body = self.codes[SOURCE].body;
        if self.outline.is_at_join(&cursor) && body.insts(site.block).all(|inst| body.opcode(inst) != Opcode::Load) {
            return cursor;
        }
        self.cursor = cursor;
        while !self.is_at_choice() && self.step(site).is_some() && !self.outline.is_at_join(&self.cursor) {}
        self.cursor.clone()
    }

    /// Whether the cursor is at a branch on something other than a constant.
    fn is_at_choice(&mut self) -> bool {
        let (body, inst) = (self.codes[TARGET].body, self.cursor.next);
        is_branch(body.opcode(inst))
            && body.jump_target(inst).is_none()
            && self.value(TARGET, body.operand(inst, 0)).is_none_or(|id| self.graph[id].support != 0)
    }

    /// The cursor after the choices ahead of it that are decided at a site, unless there is none.
    fn pass_choices(&mut self, site: Site) -> Option<Cursor> {
        let mut decided = None;
        while decided.is_none() || !self.outline.is_at_join(&self.cursor) {
            let is_choice = self.is_at_choice();
            let Some(()) = self.step(site) else { break };
            decided = is_choice.then(|| self.cursor.clone()).or(decided);
        }
        decided
    }

    fn is_never_taken(&mut self, branch: &Effect, numbers: &[usize], way: usize, point: Point) -> bool {
        let is_way: Vec<_> = numbers.iter().map(|&number| usize::from(number == way)).collect();
        let is_taken = self.route(branch.operands.clone(), &is_way);
        self.holds(Claim::Is(is_taken, 0), point)
    }

    /// The successor that a branch of the target is shown to take.
    pub(super) fn way_taken(&mut self, branch: Inst, point: Point) -> Option<Block> {
        let (news, operands) = (self.successors(TARGET, branch), self.operands(TARGET, branch)?);
        let Some(&condition) = operands.first() else { return Some(news[0]) };
        let numbers = first_positions(&news);
        let (route, mut ways) = (self.route(operands.clone(), &numbers), ways(&numbers));
        let known = self.facts.at(point).find_map(|fact| match fact {
            Claim::Is(id, way) if id == route => Some(way),
            _ => None,
        });
        let likely = known.or_else(|| Some(numbers[1 + operands[1..].iter().position(|&case| case == condition)?]));
        ways.sort_by_key(|&way| Some(way) != likely);
        let way = ways.into_iter().take(MAX_WAYS).find(|&way| self.holds(Claim::Is(route, way), point))?;
        // To branch on `undef` is undefined even where each choice leads the same way.
        let is_telling = self.codes[TARGET].body.opcode(branch) == Opcode::Br && news[0] != news[1];
        require(is_telling || self.holds(Claim::Defined(condition), point))?;
        Some(news[way])
    }

    /// If the cursor is at a branch that follows the source's, the block that it goes to for each successor of that.
    fn match_branch(&mut self, branch: &Effect, numbers: &[usize], point: Point) -> Option<Vec<Block>> {
        let ([before, after], inst) = (self.codes, self.cursor.next);
        require(!self.cursor.is_waiting && after.body.opcode(inst) == before.body.opcode(branch.inst))?;
        require(after.body.jump_target(inst).is_none())?;
        require(meaningful(after, inst).next().is_none() || self.keeps_metadata(branch.inst, inst))?;
        let (news, operands) = (self.successors(TARGET, inst), self.operands(TARGET, inst)?);
        let (old, new, own) = (branch.operands[0], operands[0], first_positions(&news));
        let [old_support, new_support] = [old, new].map(|id| self.graph[id].support);
        require(old_support == new_support || old_support & new_support != 0)?;
        let is_telling = after.body.opcode(inst) == Opcode::Br && news[0] != news[1];
        let is_defined = |proof: &mut Self| {
            old == new || proof.holds(Claim::Narrows(old, new), point) || proof.holds(Claim::Defined(new), point)
        };
        require(is_telling || is_defined(self))?;
        let taken = self.route(operands.clone(), &own);
        self.guess_positions(branch, &operands).into_iter().find_map(|positions| {
            let guess: Vec<_> = positions.into_iter().map(|at| own[at]).collect();
            require((0..guess.len()).all(|at| guess[at] == guess[numbers[at]]))?;
            let expected = self.route(branch.operands.clone(), &guess);
            self.refines(expected, taken, point).then(|| guess.into_iter().map(|at| news[at]).collect())
        })
    }

    /// The likely ways to give each successor of the source's branch one of the branch at the cursor.
    fn guess_positions(&self, branch: &Effect, operands: &[Id]) -> Vec<Vec<usize>> {
        let (olds, news) = (self.successors(SOURCE, branch.inst), self.successors(TARGET, self.cursor.next));
        let (in_order, is_same): (Vec<_>, _) = ((0..olds.len()).collect(), branch.operands[0] == operands[0]);
        if self.codes[SOURCE].body.opcode(branch.inst) == Opcode::Br {
            // Passes keep the order of blocks.
            let is_swapped = !is_same && (olds[0].index() < olds[1].index()) != (news[0].index() < news[1].index());
            return if is_swapped { vec![vec![1, 0], in_order] } else { vec![in_order, vec![1, 0]] };
        }
        let cases: FxHashMap<_, _> = operands.iter().copied().zip(0..).skip(1).collect();
        let by_value = branch.operands[1..].iter().map(|case| cases.get(case).copied().unwrap_or(0));
        let mut guesses = vec![std::iter::once(0).chain(by_value).collect()];
        if olds.len() == news.len() {
            guesses.insert(usize::from(is_same), in_order);
        }
        guesses
    }
}
