//! The forest of natural loops.
//!
//! A loop is a *header*, and the blocks that it dominates and that lead back to it. The sources of those back edges are
//! its *latches*. A cycle with several entries is no loop: its blocks belong to the loop around it, if there is one.

use crate::{Block, Dominators, Editor, Value, handle};

handle! {
    /// A loop of one [`LoopForest`]. Its header names it for longer.
    pub struct Loop;
}

/// The loops of a body as it was when this was made.
#[derive(Default)]
pub struct LoopForest {
    /// Each comes before the loop around it.
    loops: Vec<LoopData>,
    /// By block, the innermost loop and the place in `order`.
    places: Vec<(Option<Loop>, u32)>,
    /// The blocks of all loops, those of each loop together.
    order: Vec<Block>,
    has_irreducible_cycle: bool,
}

#[derive(Clone, Copy)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    is_innermost: bool,
    first: u32,
    size: u32,
}

impl LoopForest {
    /// Finds the loops, inner ones first, by walking backwards from each latch to its header.
    pub fn new(editor: &Editor<'_>, dominators: &Dominators) -> Self {
        let mut forest = Self::default();
        let mut is_passed = vec![false; editor.block_count()];
        let mut back_edges = Vec::new();
        for &block in dominators.reverse_postorder() {
            is_passed[block.index()] = true;
            for target in editor.successors(block).filter(|target| is_passed[target.index()]) {
                match dominators.dominates(target, block) {
                    true => back_edges.push((target, block)),
                    false => forest.has_irreducible_cycle = true,
                }
            }
        }
        if back_edges.is_empty() {
            return forest;
        }
        back_edges.sort_by_key(|&(header, _)| std::cmp::Reverse(dominators.subtree(header).start));
        forest.places = vec![(None, 0); editor.block_count()];
        // By loop, some loop around it or itself: a union-find forest whose roots are the outermost so far.
        let mut outer: Vec<usize> = Vec::new();
        let mut pending = Vec::new();
        for edges in back_edges.chunk_by(|a, b| a.0 == b.0) {
            let (header, this) = (edges[0].0, Loop::new(outer.len()));
            let mut data = LoopData { header, parent: None, depth: 1, is_innermost: true, first: 0, size: 1 };
            outer.push(this.index());
            forest.places[header.index()].0 = Some(this);
            pending.extend(edges.iter().map(|&(_, latch)| latch));
            while let Some(mut block) = pending.pop() {
                if let Some(inner) = forest.places[block.index()].0 {
                    let mut root = inner.index();
                    while outer[root] != root {
                        outer[root] = outer[outer[root]];
                        root = outer[root];
                    }
                    if root == this.index() {
                        continue;
                    }
                    let child = &mut forest.loops[root];
                    (outer[root], child.parent, block) = (this.index(), Some(this), child.header);
                    (data.size, data.is_innermost) = (data.size + child.size, false);
                } else {
                    forest.places[block.index()].0 = Some(this);
                    data.size += 1;
                }
                pending.extend(editor.predecessors(block).filter(|&from| dominators.is_reachable(from)));
            }
            forest.loops.push(data);
        }
        forest.lay_out(dominators);
        forest
    }

    fn lay_out(&mut self, dominators: &Dominators) {
        let mut next_free = vec![0; self.loops.len()];
        for &block in dominators.reverse_postorder() {
            let Some(this) = self.innermost(block) else { continue };
            let mut data = self.loops[this.index()];
            if data.header == block {
                if let Some(parent) = data.parent {
                    (data.first, data.depth) = (next_free[parent.index()], self.depth(parent) + 1);
                    next_free[parent.index()] += data.size;
                } else {
                    data.first = self.order.len() as u32;
                    self.order.resize((data.first + data.size) as usize, block);
                }
                (self.loops[this.index()], next_free[this.index()]) = (data, data.first);
            }
            self.places[block.index()].1 = next_free[this.index()];
            self.order[next_free[this.index()] as usize] = block;
            next_free[this.index()] += 1;
        }
    }

    /// Every loop, each before the loop around it.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    /// Whether the function has a cycle with several entries.
    pub fn has_irreducible_cycle(&self) -> bool {
        self.has_irreducible_cycle
    }

    /// Whether the function has a cycle of any kind.
    pub fn has_cycle(&self) -> bool {
        self.has_irreducible_cycle || !self.loops.is_empty()
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.places.get(block.index())?.0
    }

    /// The loop whose header a block is.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&this| self.header(this) == block)
    }

    /// The block through which a loop is entered.
    pub fn header(&self, this: Loop) -> Block {
        self.loops[this.index()].header
    }

    /// The loop around a loop.
    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this.index()].parent
    }

    /// The number of loops that hold a loop's header, itself included.
    pub fn depth(&self, this: Loop) -> u32 {
        self.loops[this.index()].depth
    }

    /// Whether a loop holds no other.
    pub fn is_innermost(&self, this: Loop) -> bool {
        self.loops[this.index()].is_innermost
    }

    /// The blocks of a loop and of those in it: the header, then each before its successors but for back edges.
    pub fn blocks(&self, this: Loop) -> &[Block] {
        let LoopData { first, size, .. } = self.loops[this.index()];
        &self.order[first as usize..(first + size) as usize]
    }

    /// Whether a block is in a loop, at any depth.
    #[inline]
    pub fn contains(&self, this: Loop, block: Block) -> bool {
        let LoopData { first, size, .. } = self.loops[this.index()];
        matches!(self.places.get(block.index()), Some(&(Some(_), place)) if place.wrapping_sub(first) < size)
    }

    /// Whether a value is defined outside a loop.
    #[inline]
    pub fn is_invariant(&self, editor: &Editor<'_>, this: Loop, value: Value) -> bool {
        value.as_inst().and_then(|inst| editor.parent(inst)).is_none_or(|block| !self.contains(this, block))
    }

    /// The block that all edges into a loop come from, if it does nothing but jump to the header at its end.
    pub fn preheader(&self, editor: &Editor<'_>, this: Loop) -> Option<Block> {
        let mut outside = editor.predecessors(self.header(this)).filter(|&from| !self.contains(this, from));
        let only = outside.next().filter(|_| outside.next().is_none())?;
        editor.jump_target(editor.terminator(only)?).map(|_| only)
    }

    /// The source of a loop's back edge, if it has only one.
    pub fn latch(&self, editor: &Editor<'_>, this: Loop) -> Option<Block> {
        let mut inside = editor.predecessors(self.header(this)).filter(|&from| self.contains(this, from));
        inside.next().filter(|_| inside.next().is_none())
    }

    /// The edges that leave a loop, each as its source and its target.
    pub fn exits<'s>(&'s self, editor: &'s Editor<'_>, this: Loop) -> impl Iterator<Item = (Block, Block)> + 's {
        let edges = self.blocks(this).iter().flat_map(|&from| editor.successors(from).map(move |to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(this, to))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Block, Body, Context, Editor, Opcode, Operation, Type};

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let ctx = Context::default();
        let function = ctx.declare_function("f", Type::VOID, Default::default());
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut body = Body::new(function, &[]);
            let blocks: Vec<_> = (0..rng.usize(2..14)).map(|_| body.new_block()).collect();
            for &block in &blocks {
                let targets: Vec<_> = (0..rng.usize(1..3)).map(|_| blocks[rng.usize(1..blocks.len())].into()).collect();
                let branch = body.new_inst(Operation::new(Opcode::IndirectBr, Type::VOID), &targets);
                body.append_block(block);
                body.append_inst(block, branch);
            }
            let editor = Editor::new(&ctx, &mut body);
            let (tree, forest) = (editor.dominators(), editor.loops());
            for &header in &blocks {
                let is_under = |&block: &Block| tree.is_reachable(block) && tree.dominates(header, block);
                let (mut members, mut pending) = (Vec::new(), vec![header]);
                while let Some(block) = pending.pop() {
                    let found: Vec<_> =
                        editor.predecessors(block).filter(|b| is_under(b) && !members.contains(b)).collect();
                    members.extend(&found);
                    pending.extend(found);
                }
                let this = forest.headed_by(header);
                assert_eq!(this.is_some(), !members.is_empty());
                for &block in &blocks {
                    assert_eq!(this.is_some_and(|this| forest.contains(this, block)), members.contains(&block));
                    assert_eq!(this.is_some_and(|this| forest.blocks(this).contains(&block)), members.contains(&block));
                }
            }
        }
    }
}
