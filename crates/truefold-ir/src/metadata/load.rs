//! Loads many nodes at once, in parallel, whatever their forward references and cycles.
//!
//! A reader fills any number of [`MdBatch`]es, in which nodes name each other by slot, and hands them all to
//! [`Context::load_metadata`]. Distinct nodes get their handles first, which cuts most cycles. The others are interned
//! from the leaves up, by any thread that reaches them. The few that lead to a cycle are left for one thread.

use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicU32, Ordering::Acquire, Ordering::Release};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Field, Md, Node, NodeBuf, NodeKind, PlainLocation, dwarf, table};
use crate::Context;

/// Nodes that one thread has read.
#[derive(Default, Debug)]
pub struct MdBatch {
    words: Vec<u32>,
    /// Where each node's words end.
    ends: Vec<u32>,
    bindings: Vec<(u32, Md)>,
    /// The composite types that have an identifier.
    identified_types: Vec<u32>,
}

/// A node refers to this slot, which no batch binds.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[error("metadata slot {0} is used but not defined")]
pub struct UndefinedSlot(pub usize);

impl MdBatch {
    /// One more than the highest slot.
    pub const MAX_SLOTS: usize = 1 << table::SHIFT;

    /// Stands for what a slot is bound to. It is only for the nodes of batches.
    #[inline]
    pub const fn slot(slot: usize) -> Md {
        Md::pack(table::SLOT, slot)
    }

    /// Adds a node. The result is only for [`Self::bind`] and for the other nodes of this batch.
    #[inline]
    pub fn add(&mut self, node: &NodeBuf) -> Md {
        let (node, index) = (node.view(), self.ends.len());
        if node.kind() == NodeKind::CompositeType && node.get(Field::Identifier).is_some() {
            self.identified_types.push(index as u32);
        }
        self.words.extend_from_slice(node.0);
        self.ends.push(self.words.len() as u32);
        Md::pack(table::BATCHED, index)
    }

    /// As [`Self::add`], for the commonest node.
    #[inline]
    pub fn add_location(&mut self, location: PlainLocation) -> Md {
        self.words.extend(location.words());
        self.ends.push(self.words.len() as u32);
        Md::pack(table::BATCHED, self.ends.len() - 1)
    }

    /// Binds a slot to a node of this batch, or to metadata that the context already has.
    #[inline]
    pub fn bind(&mut self, slot: usize, md: Md) {
        assert!(md.table() != table::SLOT);
        self.bindings.push((slot as u32, md));
    }

    #[inline]
    fn node(&self, index: usize) -> Node<'_> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Node(&self.words[start as usize..self.ends[index] as usize])
    }
}

/// The state of a node that is not yet interned, and of one that leads to a cycle. No handle has these words.
const OPEN: u32 = 0;
const CYCLIC: u32 = 1;

struct Loader<'a> {
    ctx: &'a Context,
    batches: &'a [MdBatch],
    /// Nodes are numbered across batches. These are the numbers of each batch's first.
    bases: Vec<usize>,
    slots: Vec<Option<Md>>,
    /// For each node, its handle, `OPEN` or `CYCLIC`.
    states: Vec<AtomicU32>,
}

/// A node, and the number of the first node of its batch.
type Placed<'a> = (Node<'a>, usize);

impl Context {
    /// Interns the nodes of the batches, given in input order, and returns what each slot is bound to.
    ///
    /// As in `opt`, composite types with the same identifier become one distinct node, and a node that is its own
    /// operand becomes distinct.
    pub fn load_metadata(&self, batches: &[MdBatch]) -> Result<Vec<Option<Md>>, UndefinedSlot> {
        let loader = Loader::new(self, batches);
        let superseded = loader.merge_identified_types();
        let reserved = loader.for_batches(|nodes| loader.reserve_distinct(nodes));
        let reserved = reserved.into_iter().collect::<Result<Vec<_>, _>>()?;
        let cyclic = loader.for_batches(|nodes| loader.intern_acyclic(nodes)).concat();
        loader.merge_cyclic(&cyclic);
        reserved.par_iter().flatten_iter().filter(|number| !superseded.contains(number)).for_each(|&number| {
            loader.define(number, loader.resolved(loader.node(number)).set_distinct(true));
        });
        Ok(loader.slots.iter().map(|&md| loader.handle(md?, 0).ok()).collect())
    }
}

impl<'a> Loader<'a> {
    fn new(ctx: &'a Context, batches: &'a [MdBatch]) -> Self {
        let bound = batches.iter().flat_map(|batch| &batch.bindings).map(|&(slot, _)| slot as usize + 1).max();
        let (mut bases, mut slots, mut count) = (Vec::new(), vec![None; bound.unwrap_or(0)], 0);
        for batch in batches {
            for &(slot, md) in &batch.bindings {
                let is_batched = md.table() == table::BATCHED;
                slots[slot as usize] = Some(if is_batched { Md::pack(table::BATCHED, count + md.index()) } else { md });
            }
            bases.push(count);
            count += batch.ends.len();
        }
        Self { ctx, batches, bases, slots, states: (0..count).map(|_| AtomicU32::new(OPEN)).collect() }
    }

    fn for_batches<T: Send>(&self, work: impl Fn((&'a MdBatch, usize)) -> T + Sync + Send) -> Vec<T> {
        self.batches.par_iter().zip(self.bases.par_iter().copied()).map(work).collect()
    }

    fn node(&self, number: usize) -> Placed<'a> {
        let batch = self.bases.partition_point(|&base| base <= number) - 1;
        (self.batches[batch].node(number - self.bases[batch]), self.bases[batch])
    }

    #[inline]
    fn state(&self, number: usize) -> u32 {
        self.states[number].load(Acquire)
    }

    #[inline]
    fn settle(&self, number: usize, md: Md) {
        self.states[number].store(md.0.get(), Release);
    }

    /// What a reference stands for: metadata of the context, or else the number of a node.
    #[inline]
    fn target(&self, md: Md, base: usize) -> Result<Md, usize> {
        let (md, base) = match md.table() {
            table::SLOT => (self.slots[md.index()].expect("slots were checked"), 0),
            _ => (md, base),
        };
        if md.table() == table::BATCHED { Err(base + md.index()) } else { Ok(md) }
    }

    /// The final handle of a reference, or else the number of a node that has none yet.
    #[inline]
    fn handle(&self, md: Md, base: usize) -> Result<Md, usize> {
        self.target(md, base)
            .or_else(|number| Md::from_word(self.state(number)).filter(|md| md.0.get() != CYCLIC).ok_or(number))
    }

    fn resolved(&self, (node, base): Placed) -> NodeBuf {
        let mut node = NodeBuf::from(node);
        node.map_references(|md| self.handle(md, base).ok());
        node
    }

    fn define(&self, number: usize, node: &NodeBuf) {
        self.ctx.define_node(Md::from_word(self.state(number)).expect("the handle was reserved"), node);
    }

    /// Gives types of one identifier one handle. Returns all but the first definition of each.
    fn merge_identified_types(&self) -> FxHashSet<usize> {
        let is_declaration = |node: Node| node.number(Field::Flags) & const { dwarf::FLAG.of("FwdDecl") } != 0;
        let (mut chosen, mut superseded) = (FxHashMap::default(), FxHashSet::default());
        for (batch, base) in self.batches.iter().zip(&self.bases) {
            for &index in &batch.identified_types {
                let (node, number) = (batch.node(index as usize), base + index as usize);
                let identifier = node.get(Field::Identifier).map(|md| match md.table() {
                    table::SLOT => self.slots.get(md.index()).copied().flatten(),
                    _ => Some(md),
                });
                let best = chosen.entry(identifier).or_insert_with(|| (node, number, self.ctx.reserve_node()));
                if best.0.number(Field::Tag) != node.number(Field::Tag) {
                    continue;
                }
                self.settle(number, best.2);
                if is_declaration(best.0) && !is_declaration(node) {
                    superseded.insert(best.1);
                    *best = (node, number, best.2);
                } else if best.1 != number {
                    superseded.insert(number);
                }
            }
        }
        superseded
    }

    /// Checks the slots that a batch uses, and returns its distinct nodes, which now have handles.
    fn reserve_distinct(&self, (batch, base): (&MdBatch, usize)) -> Result<Vec<usize>, UndefinedSlot> {
        let mut distinct = Vec::new();
        for index in 0..batch.ends.len() {
            let (node, number) = (batch.node(index), base + index);
            let mut is_distinct = node.is_distinct();
            let mut check = |md: Md| {
                if md.table() != table::SLOT {
                    return Ok(());
                }
                let bound = self.slots.get(md.index()).copied().flatten().ok_or(UndefinedSlot(md.index()))?;
                is_distinct |= bound == Md::pack(table::BATCHED, number);
                Ok(())
            };
            match PlainLocation::of(node) {
                Some(location) => check(location.scope).and(location.inlined_at.map_or(Ok(()), check))?,
                None => node.references().try_for_each(check)?,
            }
            if is_distinct && self.state(number) == OPEN {
                self.settle(number, self.ctx.reserve_node());
            }
            distinct.extend((self.state(number) != OPEN).then_some(number));
        }
        Ok(distinct)
    }

    /// Interns a batch's nodes and all that they lead to. Returns those of the batch that lead to a cycle.
    fn intern_acyclic(&self, (batch, base): (&'a MdBatch, usize)) -> Vec<usize> {
        let (mut stack, mut path) = (Vec::new(), FxHashSet::default());
        let (mut cyclic, mut locations) = (Vec::new(), Vec::new());
        for root in base..base + batch.ends.len() {
            if self.state(root) != OPEN {
                cyclic.extend((self.state(root) == CYCLIC).then_some(root));
                continue;
            } else if let Some(location) = self.resolved_location((batch.node(root - base), base)) {
                locations.push((root, location));
                continue;
            }
            stack.push(root);
            while let Some(&number) = stack.last() {
                let height = stack.len();
                if self.state(number) == OPEN {
                    let placed = if number == root { (batch.node(root - base), base) } else { self.node(number) };
                    self.visit(number, placed, &mut stack, &path);
                }
                if stack.len() > height {
                    path.insert(number);
                } else {
                    stack.pop();
                    path.remove(&number);
                }
            }
            cyclic.extend((self.state(root) == CYCLIC).then_some(root));
        }
        let handles = self.ctx.md_locations(locations.iter().map(|&(_, location)| location));
        locations.iter().zip(handles).for_each(|(&(number, _), md)| self.settle(number, md));
        cyclic
    }

    /// A plain location whose operands have their handles, as nearly all do.
    #[inline]
    fn resolved_location(&self, (node, base): Placed) -> Option<PlainLocation> {
        let location = PlainLocation::of(node)?;
        let inlined_at = location.inlined_at.map(|md| self.handle(md, base)).transpose().ok()?;
        Some(PlainLocation { scope: self.handle(location.scope, base).ok()?, inlined_at, ..location })
    }

    /// Interns a node, or marks it as cyclic, or pushes the operands that it waits for.
    #[inline]
    fn visit(&self, number: usize, (node, base): Placed, stack: &mut Vec<usize>, path: &FxHashSet<usize>) {
        let (height, mut is_cyclic) = (stack.len(), false);
        let mut node = NodeBuf::from(node);
        node.map_references(|md| {
            let handle = self.handle(md, base);
            if let Err(operand) = handle {
                is_cyclic |= self.state(operand) == CYCLIC || path.contains(&operand);
                stack.push(operand);
            }
            handle.ok()
        });
        if is_cyclic {
            stack.truncate(height);
            self.states[number].store(CYCLIC, Release);
        } else if stack.len() == height {
            self.settle(number, self.ctx.add_node(&node));
        }
    }

    /// Gives each cyclic node a handle, and merges those with equal operands until no two are left.
    fn merge_cyclic(&self, cyclic: &[usize]) {
        let mut users = FxHashMap::<usize, Vec<usize>>::default();
        for &number in cyclic {
            let (node, base) = self.node(number);
            for operand in node.references().filter_map(|md| self.handle(md, base).err()) {
                users.entry(operand).or_default().push(number);
            }
        }
        cyclic.iter().for_each(|&number| self.settle(number, self.ctx.reserve_node()));
        let mut classes: FxHashMap<u32, Vec<usize>> = cyclic.iter().map(|&n| (self.state(n), vec![n])).collect();
        let (mut known, mut work) = (FxHashMap::default(), cyclic.to_vec());
        while let Some(number) = work.pop() {
            let equal = match known.entry(self.resolved(self.node(number))) {
                Entry::Occupied(entry) => *entry.get(),
                Entry::Vacant(entry) => *entry.insert(number),
            };
            let mut pair = [self.state(number), self.state(equal)];
            if pair[0] != pair[1] {
                pair.sort_by_key(|handle| classes[handle].len());
                for moved in classes.remove(&pair[0]).unwrap_or_default() {
                    self.states[moved].store(pair[1], Release);
                    classes.entry(pair[1]).or_default().push(moved);
                    work.extend(users.get(&moved).into_iter().flatten());
                }
            }
        }
        cyclic.iter().for_each(|&number| self.define(number, &self.resolved(self.node(number))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loads tuples of slots, each in a batch of its own.
    fn load(ctx: &Context, tuples: &[Vec<usize>]) -> Result<Vec<Md>, UndefinedSlot> {
        let batch = |(slot, items): (usize, &Vec<usize>)| {
            let (mut batch, mut node) = (MdBatch::default(), NodeBuf::new(NodeKind::Tuple));
            for &item in items {
                node.push_item(MdBatch::slot(item));
            }
            let md = batch.add(&node);
            batch.bind(slot, md);
            batch
        };
        let batches: Vec<_> = tuples.iter().enumerate().map(batch).collect();
        Ok(ctx.load_metadata(&batches)?.into_iter().flatten().collect())
    }

    #[test]
    fn equal_nodes_merge_through_forward_references() {
        let ctx = Context::default();
        let md = load(&ctx, &[vec![2], vec![3], vec![], vec![]]).unwrap();
        assert_eq!((md[0], md[1]), (ctx.md_tuple([md[2]]), md[0]));
    }

    #[test]
    fn cycles_merge_equal_members_and_only_self_references_become_distinct() {
        let ctx = Context::default();
        let md = load(&ctx, &[vec![1], vec![0, 2], vec![1], vec![3]]).unwrap();
        assert_eq!(md[0], md[2]);
        assert_eq!(ctx.node(md[1]).unwrap().references().collect::<Vec<_>>(), [md[0], md[0]]);
        assert_eq!([1, 3].map(|at| ctx.node(md[at]).unwrap().is_distinct()), [false, true]);
    }

    #[test]
    fn a_long_chain_needs_no_deep_stack() {
        let ctx = Context::default();
        let chain: Vec<_> = (1..50_000).map(|next| vec![next]).chain([vec![]]).collect();
        let md = load(&ctx, &chain).unwrap();
        assert_eq!(ctx.node(md[0]).unwrap().item(0), Some(md[1]));
    }

    #[test]
    fn an_unbound_slot_is_an_error() {
        assert_eq!(load(&Context::default(), &[vec![7]]), Err(UndefinedSlot(7)));
    }
}
