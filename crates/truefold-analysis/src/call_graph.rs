//! The order in which functions are optimized: callees first, with recursion cut in a fixed way.
//!
//! A function *waits for* those whose finished bodies it may read. Outside of recursion these are all that it uses. In
//! a set of mutually recursive functions it waits only for small ones, which it may inline, and not for those that
//! would close a cycle. So such a set, which may be most of a program, still gives work to many threads.

use std::cmp::Reverse;

use truefold_ir::{Global, Module};

use crate::References;

/// A function with more instructions than this, and several callers, is not waited for within recursion.
const SMALL: usize = 160;

/// The defined functions of a module. Each is known by the position of its body.
pub struct CallGraph {
    /// By global, the position of its body.
    nodes: Vec<Option<u32>>,
    /// For each function, the defined functions that it uses.
    pub uses: Vec<Vec<u32>>,
    /// For each function, those that it waits for.
    pub waits_for: Vec<Vec<u32>>,
    /// Every function, after those that it waits for.
    pub order: Vec<u32>,
    /// For each function, the number of its instructions.
    pub sizes: Vec<usize>,
    /// For each function, whether it lies on a cycle of uses.
    pub is_recursive: Vec<bool>,
}

impl CallGraph {
    /// Works out the order. It depends on the module alone, and not on its debug information.
    pub fn new(module: &Module, references: &References) -> Self {
        use rayon::prelude::*;
        let mut nodes = vec![None; module.ctx.global_count()];
        (0..).zip(&module.bodies).for_each(|(node, body)| nodes[body.function().index()] = Some(node));
        let defined = |used: &Vec<crate::Reference>| used.iter().filter_map(|it| nodes[it.global.index()]).collect();
        let uses: Vec<Vec<u32>> = references.of_bodies.iter().map(defined).collect();
        let sizes: Vec<usize> = module.bodies.par_iter().map(|body| body.all_insts().count()).collect();
        let all = 0..uses.len() as u32;

        let components = components(&uses);
        let are_mutual = |from: u32, to: u32| components[from as usize] == components[to as usize];
        let is_recursive = all.clone().map(|from| uses[from as usize].iter().any(|&to| are_mutual(from, to))).collect();
        let may_be_inlined = |to: u32| {
            let calls = references.usage(module.bodies[to as usize].function()).calls;
            calls == 1 || calls > 1 && sizes[to as usize] <= SMALL
        };
        let wanted = |from: u32| -> Vec<u32> {
            uses[from as usize].iter().copied().filter(|&to| !are_mutual(from, to) || may_be_inlined(to)).collect()
        };
        let mut waits_for: Vec<_> = all.clone().map(wanted).collect();

        // A search that starts at large functions cuts the edges back to those, which are the least worth inlining.
        let mut roots: Vec<u32> = all.collect();
        roots.sort_by_key(|&node| Reverse(sizes[node as usize]));
        let order = postorder(&waits_for, roots.into_iter());
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node as usize] = rank);
        waits_for.iter_mut().zip(&ranks).for_each(|(edges, &own)| edges.retain(|&to| ranks[to as usize] < own));
        Self { nodes, uses, waits_for, order, sizes, is_recursive }
    }

    /// The position of a function's body.
    pub fn node(&self, function: Global) -> Option<u32> {
        *self.nodes.get(function.index())?
    }
}

/// The same edges, the other way round.
pub fn reversed(edges: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    (0..).zip(edges).for_each(|(from, targets)| targets.iter().for_each(|&to| reversed[to as usize].push(from)));
    reversed
}

fn postorder(edges: &[Vec<u32>], roots: impl Iterator<Item = u32>) -> Vec<u32> {
    let (mut order, mut is_seen, mut stack) = (Vec::with_capacity(edges.len()), vec![false; edges.len()], Vec::new());
    let mut is_new = |node: &u32| !std::mem::replace(&mut is_seen[*node as usize], true);
    for root in roots {
        stack.extend(Some(root).filter(&mut is_new).map(|root| (root, edges[root as usize].iter().copied())));
        while let Some((node, targets)) = stack.last_mut() {
            match targets.find(&mut is_new) {
                Some(next) => stack.push((next, edges[next as usize].iter().copied())),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// For each node, one node of its strongly connected component, by Kosaraju's algorithm.
fn components(edges: &[Vec<u32>]) -> Vec<Option<u32>> {
    let (backwards, mut components) = (reversed(edges), vec![None; edges.len()]);
    let mut pending = Vec::new();
    for root in postorder(edges, 0..edges.len() as u32).into_iter().rev() {
        pending.push(root);
        while let Some(node) = pending.pop() {
            if components[node as usize].is_none() {
                components[node as usize] = Some(root);
                pending.extend(&backwards[node as usize]);
            }
        }
    }
    components
}
