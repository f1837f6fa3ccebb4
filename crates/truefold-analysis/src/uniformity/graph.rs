//! Small graphs of numbered nodes, searched within a budget.

use smallvec::SmallVec;

/// The steps that are left. Each search gives `None` once they have run out.
pub(super) struct Budget(pub usize);

impl Budget {
    pub fn step(&mut self) -> Option<()> {
        self.0 = self.0.checked_sub(1)?;
        Some(())
    }
}

type Nodes = SmallVec<[usize; 2]>;

/// A directed graph whose root is node 0.
#[derive(Default)]
pub(super) struct Graph {
    successors: Vec<Nodes>,
    predecessors: Vec<Nodes>,
}

impl Graph {
    pub fn add_node(&mut self) -> usize {
        self.successors.push(Nodes::new());
        self.predecessors.push(Nodes::new());
        self.successors.len() - 1
    }

    pub fn add_edge(&mut self, from: usize, to: usize) {
        self.successors[from].push(to);
        self.predecessors[to].push(from);
    }

    fn postorder(&self) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.successors.len()]);
        let mut stack = vec![(0, self.successors[0].iter())];
        seen[0] = true;
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| !seen[next]) {
                seen[next] = true;
                stack.push((next, self.successors[next].iter()));
            } else {
                order.push(*node);
                stack.pop();
            }
        }
        order
    }

    /// The immediate dominator of each node that the root reaches.
    pub fn dominators(&self, budget: &mut Budget) -> Option<Vec<Option<usize>>> {
        let order = self.postorder();
        let (mut rank, mut parent) = (vec![0; self.successors.len()], vec![None; self.successors.len()]);
        order.iter().enumerate().for_each(|(position, &node)| rank[node] = position);
        parent[0] = Some(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in order.iter().rev().skip(1) {
                let mut common = None;
                for mut other in self.predecessors[node].iter().copied().filter(|&from| parent[from].is_some()) {
                    budget.step()?;
                    let common = common.get_or_insert(other);
                    while *common != other {
                        budget.step()?;
                        let lower = if rank[*common] < rank[other] { &mut *common } else { &mut other };
                        *lower = parent[*lower]?;
                    }
                }
                changed |= std::mem::replace(&mut parent[node], common) != common;
            }
        }
        Some(parent)
    }

    /// Whether two paths from the root that share no node lead to `node`, which only the root dominates.
    pub fn has_two_ways(&self, node: usize, parents: &[Option<usize>], budget: &mut Budget) -> Option<bool> {
        for mut from in self.predecessors[node].iter().copied().filter(|&from| from != 0) {
            while parents[from]? != 0 {
                budget.step()?;
                from = parents[from]?;
            }
            if from != node {
                return Some(true);
            }
        }
        Some(false)
    }

    /// For each node, whether it has a path to `goal`.
    pub fn reaching(&self, goal: usize) -> Vec<bool> {
        let (mut reaches, mut pending) = (vec![false; self.successors.len()], vec![goal]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reaches[node], true) {
                pending.extend(&self.predecessors[node]);
            }
        }
        reaches
    }
}
