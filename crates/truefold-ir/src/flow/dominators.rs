//! The dominator tree, by Lengauer and Tarjan's algorithm with path compression.

use super::graph::search;
use crate::{Block, Body, Editor, Inst, Value};

/// The dominator tree of a body as it was when this was made.
pub struct Dominators {
    nodes: Vec<Node>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<Block>,
    depth: u32,
    /// The block's place in the tree's preorder.
    first: u32,
    /// The number of blocks that it dominates; zero if it is unreachable.
    size: u32,
}

/// A block during the computation, which numbers blocks in the order that the search found them.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    /// The parent in the search, until path compression shortens it.
    ancestor: u32,
    semi: u32,
    /// The vertex with the least `semi` on the compressed path.
    best: u32,
    idom: u32,
    /// The vertices that this is the semidominator of, linked through `next_in_bucket`; zero ends the list.
    bucket: u32,
    next_in_bucket: u32,
    /// The latest of the edges into it that come from a vertex found later.
    late_edges: u32,
}

/// The source of an edge, and the next one into the same vertex; zero ends the list.
type LateEdge = (u32, u32);

type Path = smallvec::SmallVec<[usize; 32]>;

impl Dominators {
    /// Computes the tree.
    pub fn new(body: &Body) -> Self {
        if body.block_count() == 1 {
            let (nodes, order) = (vec![Node { size: 1, ..Node::default() }], vec![body.entry()]);
            return Self { nodes, reverse_postorder: order.clone(), preorder: order };
        }
        let vertex = |block, number, ancestor| Vertex {
            block,
            ancestor,
            semi: ancestor,
            best: number,
            idom: 0,
            bucket: 0,
            next_in_bucket: 0,
            late_edges: 0,
        };
        let mut numbers = vec![0u32; body.block_count()];
        let mut vertices = Vec::with_capacity(body.block_count());
        vertices.push(vertex(body.entry(), 0, 0));
        let mut edges = Vec::with_capacity(body.block_count() + 1);
        edges.push((0, 0));
        let reverse_postorder = search(body, |from, to, first_visit| {
            let source = numbers[from.index()];
            if first_visit {
                numbers[to.index()] = vertices.len() as u32;
                return vertices.push(vertex(to, numbers[to.index()], source));
            }
            let target = &mut vertices[numbers[to.index()] as usize];
            if source < numbers[to.index()] {
                target.semi = target.semi.min(source);
            } else {
                edges.push((source, std::mem::replace(&mut target.late_edges, edges.len() as u32)));
            }
        });
        find_immediate_dominators(&mut vertices, &edges);

        let mut nodes = vec![Node::default(); body.block_count()];
        for (number, vertex) in vertices.iter().enumerate().rev() {
            let node = &mut nodes[vertex.block.index()];
            node.size += 1;
            node.parent = (number > 0).then(|| vertices[vertex.idom as usize].block);
            if let Node { parent: Some(parent), size, .. } = *node {
                nodes[parent.index()].size += size;
            }
        }
        let preorder = lay_out(&mut nodes, &reverse_postorder, numbers);
        Self { nodes, reverse_postorder, preorder }
    }

    #[inline]
    fn node(&self, block: Block) -> Node {
        self.nodes.get(block.index()).copied().unwrap_or_default()
    }

    /// Whether a path leads from the entry to a block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).size > 0
    }

    /// The nearest other block that dominates a block.
    #[inline]
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.node(block).parent
    }

    /// The number of other blocks that dominate a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.node(block).depth
    }

    /// Whether every path from the entry to `block` passes `dominator`. That is so if there is no such path.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (above, below) = (self.node(dominator), self.node(block));
        below.first.wrapping_sub(above.first) < above.size || below.size == 0
    }

    /// The reachable blocks, each before its successors but for loops' back edges.
    #[inline]
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The reachable blocks, each directly followed by those that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The part of [`Self::preorder`] that holds a block and those that it dominates.
    #[inline]
    pub fn subtree(&self, block: Block) -> std::ops::Range<usize> {
        let node = self.node(block);
        node.first as usize..(node.first + node.size) as usize
    }

    /// Whether every path to `block` takes the edge from `from` to `to`, which must be the only such edge.
    pub fn edge_dominates(&self, editor: &Editor<'_>, (from, to): (Block, Block), block: Block) -> bool {
        let mut entering = editor.predecessors(to).filter(|&other| other == from || !self.dominates(to, other));
        self.dominates(to, block) && entering.next() == Some(from) && entering.next().is_none()
    }

    /// Whether a value has been computed whenever `at` is about to run.
    pub fn is_available(&self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        let Some(definition) = value.as_inst() else { return true };
        let (Some(home), Some(block)) = (editor.parent(definition), editor.parent(at)) else { return false };
        if editor.opcode(definition).is_terminator() && editor.opcode(definition).is_call() {
            return editor.successors(home).next().is_some_and(|to| self.edge_dominates(editor, (home, to), block));
        }
        if home == block { editor.comes_before(definition, at) } else { self.dominates(home, block) }
    }
}

fn find_immediate_dominators(vertices: &mut [Vertex], edges: &[LateEdge]) {
    let mut path = Path::new();
    for current in (0..vertices.len()).rev() {
        // Vertices above `current` are linked into the forest.
        let mut waiting = vertices[current].bucket as usize;
        while waiting != 0 {
            let best = least_semi(vertices, waiting, current, &mut path);
            let same = vertices[best].semi == vertices[waiting].semi;
            vertices[waiting].idom = if same { current } else { best } as u32;
            waiting = vertices[waiting].next_in_bucket as usize;
        }
        if current == 0 {
            break;
        }
        let mut edge = vertices[current].late_edges;
        while edge != 0 {
            let (source, next) = edges[edge as usize];
            let best = least_semi(vertices, source as usize, current, &mut path);
            (vertices[current].semi, edge) = (vertices[current].semi.min(vertices[best].semi), next);
        }
        let Vertex { semi, ancestor, .. } = vertices[current];
        // Mostly that is the parent, and then no vertex lies between the two.
        if semi == ancestor {
            vertices[current].idom = semi;
        } else {
            vertices[current].next_in_bucket = std::mem::replace(&mut vertices[semi as usize].bucket, current as u32);
        }
    }
    for current in 1..vertices.len() {
        let Vertex { idom, semi, .. } = vertices[current];
        if idom != semi {
            vertices[current].idom = vertices[idom as usize].idom;
        }
    }
}

/// The vertex with the least semidominator on the path up from `start` through those numbered above `unlinked`.
#[inline]
fn least_semi(vertices: &mut [Vertex], start: usize, unlinked: usize, path: &mut Path) -> usize {
    let mut top = start;
    while vertices[top].ancestor as usize > unlinked {
        path.push(top);
        top = vertices[top].ancestor as usize;
    }
    while let Some(below) = path.pop() {
        let Vertex { best, ancestor, .. } = vertices[top];
        if vertices[best as usize].semi < vertices[vertices[below].best as usize].semi {
            vertices[below].best = best;
        }
        vertices[below].ancestor = ancestor;
        top = below;
    }
    vertices[start].best as usize
}

/// Gives each node its depth and its place in the preorder, which it returns. `next_free` is scratch space.
fn lay_out(nodes: &mut [Node], reverse_postorder: &[Block], mut next_free: Vec<u32>) -> Vec<Block> {
    let mut preorder = reverse_postorder.to_vec();
    for &block in reverse_postorder {
        let mut node = nodes[block.index()];
        if let Some(parent) = node.parent {
            (node.first, node.depth) = (next_free[parent.index()], nodes[parent.index()].depth + 1);
            next_free[parent.index()] += node.size;
        }
        next_free[block.index()] = node.first + 1;
        preorder[node.first as usize] = block;
        nodes[block.index()] = node;
    }
    preorder
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Global, Opcode, Operation, Type};

    fn reachable_without(body: &Body, avoided: Option<Block>) -> Vec<Block> {
        let mut found = Vec::new();
        let mut pending = vec![body.entry()];
        while let Some(block) = pending.pop() {
            if Some(block) != avoided && !found.contains(&block) {
                found.push(block);
                pending.extend(body.successors(block));
            }
        }
        found
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut body = Body::new(Global::new(0), &[]);
            let blocks: Vec<_> = (0..rng.usize(2..14)).map(|_| body.new_block()).collect();
            for &block in &blocks {
                let targets: Vec<_> = (0..rng.usize(1..4)).map(|_| blocks[rng.usize(1..blocks.len())].into()).collect();
                let branch = body.new_inst(Operation::new(Opcode::IndirectBr, Type::VOID), &targets);
                body.append_block(block);
                body.append_inst(block, branch);
            }
            let tree = Dominators::new(&body);
            for &a in &blocks {
                assert_eq!(tree.is_reachable(a), reachable_without(&body, None).contains(&a));
                let around = reachable_without(&body, Some(a));
                blocks.iter().for_each(|&b| assert_eq!(tree.dominates(a, b), !around.contains(&b)));
            }
        }
    }
}
