//! Where edges of the source meet, the cursors that are at one place become one.

use truefold_ir::{Block, Inst};

use super::cursor::Cursor;
use super::graph::Ids;
use super::phis::Counterpart;
use super::source::Edge;
use super::{Proof, TARGET};

/// A cursor on an edge of the source.
#[derive(Clone)]
pub struct Arrival {
    pub edge: Edge,
    pub cursor: Cursor,
}

/// The items, in groups that have one key, in the order of their first members.
fn grouped<T, K: PartialEq>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups = Vec::<Vec<T>>::new();
    for item in items {
        match groups.iter_mut().rfind(|group| key(&group[0]) == key(&item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

impl Proof<'_> {
    pub(super) fn edge(&self, from: Block, to: Block) -> Option<Edge> {
        self.courses[to.index()].edges.iter().find(|edge| edge.from == from).copied()
    }

    /// Puts cursors on an edge of the source.
    pub(super) fn send(&mut self, from: Block, to: Block, cursors: Vec<Cursor>) -> Option<()> {
        let (edge, course) = (self.edge(from, to)?, &mut self.courses[to.index()]);
        let arrivals = cursors.into_iter().map(|cursor| Arrival { edge, cursor });
        if course.is_matched {
            return self.close_cycle(to, arrivals.collect());
        }
        course.arrivals.extend(arrivals);
        Some(())
    }

    /// The cursors at the start of a block of the source. There are none if it was shown not to run.
    pub(super) fn join(&mut self, block: Block) -> Option<Vec<Cursor>> {
        let course = &mut self.courses[block.index()];
        let mut arrivals = std::mem::take(&mut course.arrivals);
        if course.is_header && !arrivals.is_empty() {
            return self.enter_loop(block, arrivals).map(|cursor| vec![cursor]);
        } else if course.selector.is_none() {
            return Some(self.unite(arrivals.into_iter().map(|arrival| arrival.cursor).collect()));
        }
        course.edges.iter_mut().for_each(|edge| edge.is_dead = arrivals.iter().all(|it| it.edge.from != edge.from));
        self.catch_up(&mut arrivals);
        let groups = grouped(self.unite_on_edges(arrivals), |arrival| arrival.cursor.place());
        let is_alone = groups.len() == 1;
        groups.into_iter().map(|group| self.merge(block, &group, is_alone)).collect()
    }

    /// Lets the cursors that are behind go on, until they have met the others or can go no further.
    fn catch_up(&mut self, arrivals: &mut [Arrival]) {
        let (mut reached, mut is_stuck) = (None, vec![false; arrivals.len()]);
        while let Some(goal) = arrivals.iter().map(|it| self.outline.progress(&it.cursor)).max()
            && reached.replace(goal) != Some(goal)
        {
            for (arrival, is_stuck) in arrivals.iter_mut().zip(&mut is_stuck) {
                std::mem::swap(&mut self.cursor, &mut arrival.cursor);
                while !*is_stuck && self.outline.progress(&self.cursor) < goal {
                    *is_stuck = self.step(arrival.edge.site()).is_none();
                }
                std::mem::swap(&mut self.cursor, &mut arrival.cursor);
            }
        }
    }

    pub(super) fn unite_on_edges(&mut self, arrivals: Vec<Arrival>) -> Vec<Arrival> {
        let mut united = Vec::new();
        for group in grouped(arrivals, |arrival| arrival.edge.from) {
            let (edge, cursors) = (group[0].edge, self.unite(group.into_iter().map(|it| it.cursor).collect()));
            united.extend(cursors.into_iter().map(|cursor| Arrival { edge, cursor }));
        }
        united
    }

    /// Makes one of those cursors at a site of the source that are at one place. Their guards tell their values apart.
    pub(super) fn unite(&mut self, cursors: Vec<Cursor>) -> Vec<Cursor> {
        let (one, mut united) = (self.number(1), Vec::<Cursor>::new());
        for cursor in cursors {
            let Some(kept) = united.iter_mut().find(|it| it.place() == cursor.place()) else {
                united.push(cursor);
                continue;
            };
            let [kept_guard, guard] = [kept.guard, cursor.guard].map(|guard| guard.unwrap_or(one));
            for inst in kept.values.differences(&cursor.values).collect::<Vec<_>>() {
                let arms = kept.values.get(inst.index()).zip(cursor.values.get(inst.index()));
                kept.values.set(inst.index(), arms.map(|(own, other)| self.graph.phi(guard, &[own, other])));
            }
            kept.guard = Some(self.graph.phi(guard, &[kept_guard, one]));
            kept.must_progress |= cursor.must_progress;
        }
        united
    }

    /// The first of some cursors at one place, without the values in which they differ, and those of these that all have
    /// and that may be used from there on.
    pub(super) fn common_part(&self, arrivals: &[Arrival]) -> (Cursor, Vec<Inst>) {
        let mut cursor = arrivals[0].cursor.clone();
        let mut differing: Vec<_> =
            arrivals.iter().flat_map(|it| cursor.values.differences(&it.cursor.values)).collect();
        differing.sort_unstable_by_key(|inst| inst.index());
        differing.dedup();
        differing.iter().for_each(|inst| cursor.values.set(inst.index(), None));
        differing.retain(|&inst| {
            self.outline.is_available(inst, cursor.next)
                && arrivals.iter().all(|it| it.cursor.values.get(inst.index()).is_some())
        });
        cursor.must_progress = arrivals.iter().any(|it| it.cursor.must_progress);
        (cursor, differing)
    }

    /// Makes one of cursors at one place, each on another edge into a block. Its selector tells their values apart.
    fn merge(&mut self, block: Block, group: &[Arrival], is_alone: bool) -> Option<Cursor> {
        let course = &self.courses[block.index()];
        let on_edge = |edge: &Edge| group.iter().find(|it| it.edge.from == edge.from).map(|it| &it.cursor);
        let (selector, cursors): (_, Vec<_>) = (course.selector?, course.edges.iter().map(on_edge).collect());
        let differing;
        (self.cursor, differing) = self.common_part(group);
        for inst in differing {
            let arms = cursors.iter().map(|cursor| cursor.unwrap_or(&group[0].cursor).values.get(inst.index()));
            let own = self.graph.phi(selector, &arms.collect::<Option<Ids>>()?);
            let counterpart = Counterpart { value: inst, user: None };
            let paired = if self.graph.is_old(own) { None } else { self.pair_phi(block, group, counterpart) };
            self.define(TARGET, inst, paired.map_or(own, |pair| pair.1));
        }
        let [zero, one] = [0, 1].map(|number| self.number(number));
        let guards: Ids = cursors.iter().map(|cursor| cursor.map_or(zero, |it| it.guard.unwrap_or(one))).collect();
        self.cursor.guard = (!is_alone).then(|| self.graph.phi(selector, &guards));
        Some(self.cursor.clone())
    }
}
