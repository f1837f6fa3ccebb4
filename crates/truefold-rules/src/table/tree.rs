//! Merging the tests of all variants into a tree, and laying that out as nodes.

use std::collections::BTreeMap;

use truefold_ir::Flags;

use super::compile::Writer;
use super::variants::Variant;
use super::{Node, Test, sieve, slot};
use crate::{Operator, OperatorKind};

/// How many factors are tried for a switch before it is given twice the room.
const FACTORS: u32 = 200;

#[derive(Default)]
pub(super) struct TreeNode {
    /// The rank of each form that ends here, with its registers, best first.
    leaves: Vec<(usize, Vec<u8>)>,
    children: BTreeMap<Test, TreeNode>,
    /// The best rank here or below.
    best: Option<u32>,
}

/// One test, or the tests of one register for different keys.
type Branch<'t> = &'t [(Test, &'t TreeNode)];

impl TreeNode {
    /// Adds a variant, unless a better form on its path always wins. That one's rank is then returned.
    /// Forms must come best first.
    pub fn insert(&mut self, rank: usize, variant: &Variant, always_wins: impl Fn(usize) -> bool) -> Option<usize> {
        let mut node = Some(&*self);
        let mut tests = variant.tests.iter();
        while let Some(here) = node {
            let mut earlier = here.leaves.iter().map(|&(earlier, _)| earlier).filter(|&earlier| earlier != rank);
            if let Some(winner) = earlier.find(|&earlier| always_wins(earlier)) {
                return Some(winner);
            }
            node = tests.next().and_then(|test| here.children.get(test));
        }
        let end = variant.tests.iter().fold(self, |node, test| {
            let child = node.children.entry(*test).or_default();
            child.best.get_or_insert(rank as u32);
            child
        });
        end.leaves.push((rank, variant.registers.clone()));
        None
    }

    /// Writes the subtree so that the walk goes on at `after`, and returns where it starts. Most tests fail, so the nodes
    /// that then follow each other lie side by side.
    pub fn write(&self, out: &mut Writer, screens: &[u32], after: u32) -> u32 {
        let children: Vec<_> = self.children.iter().map(|(&test, child)| (test, child)).collect();
        let same_switch = |a: &Test, b: &Test| a.kind == Test::KEY && (a.kind, a.register) == (b.kind, b.register);
        let mut branches: Vec<_> = children.chunk_by(|(a, _), (b, _)| same_switch(a, b)).collect();
        branches.sort_by_key(|branch| branch.iter().map(|(_, child)| child.best).min());
        let count = branches.len() + self.leaves.len();
        let first = out.reserve(count);
        (0..count).rfold(after, |otherwise, position| {
            let node = match position.checked_sub(branches.len()).map(|leaf| &self.leaves[leaf]) {
                Some((rank, registers)) => {
                    let test = Test { kind: Test::FORM, register: 0, free: 0, argument: screens[*rank] };
                    Node { test, best: *rank as u32, then: out.bytes(registers), otherwise }
                }
                None => write_branch(out, screens, branches[position], otherwise),
            };
            out.put(first + position as u32, node)
        })
    }
}

/// Writes all that lies below a branch, and returns its own node.
fn write_branch(out: &mut Writer, screens: &[u32], branch: Branch<'_>, otherwise: u32) -> Node {
    let mut nodes = BTreeMap::<u32, Node>::new();
    // Backwards, since a signed compare comes after its twin. One that is `samesign` has the unsigned key, and is both.
    for &(test, child) in branch.iter().rev() {
        let (twin, best) = (nodes.remove(&test.argument), child.best.expect("a child has a form"));
        let then = child.write(out, screens, twin.map_or(otherwise, |twin| twin.then));
        nodes
            .insert(test.argument, Node { test, best: twin.map_or(best, |twin| twin.best.min(best)), then, otherwise });
        if let Some(argument) = unsigned_twin(test) {
            let flagged = Test { kind: Test::FLAGS, argument: Flags::SAMESIGN.bits().into(), ..test };
            let place = out.reserve(1);
            let then = out.put(place, Node { test: flagged, best, then, otherwise });
            nodes.insert(argument, Node { test: Test { argument, ..test }, best, then, otherwise });
        }
    }
    let nodes: Vec<_> = nodes.into_values().collect();
    if let [only] = nodes[..] { only } else { write_switch(out, &nodes) }
}

/// The key of the unsigned compare, if the test is for a signed one.
fn unsigned_twin(test: Test) -> Option<u32> {
    let is_operator = test.kind == Test::KEY && test.argument < Test::NUMBER.into();
    let signed = is_operator.then_some(Operator(test.argument as u16))?.predicate().filter(|it| it.is_signed())?;
    Some(Operator::from(OperatorKind::Compare(signed.with_signedness(false))).0.into())
}

/// Writes a node for each slot, and returns the switch that picks among them.
fn write_switch(out: &mut Writer, nodes: &[Node]) -> Node {
    let shifts = (0..=32 - nodes.len().next_power_of_two().ilog2() as u8).rev();
    let mut hashes = shifts.flat_map(|shift| (1..=FACTORS).map(move |n| (n.wrapping_mul(0x9E37_79B9), shift)));
    let fill = |(factor, shift): (u32, u8)| {
        let mut slots = vec![None; 1 << (32 - shift)];
        let mut put = |&node: &Node| slots[slot(node.test.argument as u16, factor, shift)].replace(node).is_none();
        nodes.iter().all(&mut put).then_some((factor, shift, slots))
    };
    let (factor, shift, slots) = hashes.find_map(fill).expect("a slot for every number is enough");
    let (first, then) = (nodes[0], out.reserve(slots.len()));
    for (place, node) in (then..).zip(slots) {
        out.put(place, node.unwrap_or(Node { best: u32::MAX, ..first }));
    }
    let best = nodes.iter().fold(0, |all, node| all | sieve(node.test.argument as u16));
    Node { test: Test { kind: Test::SWITCH, free: shift, argument: factor, ..first.test }, best, then, ..first }
}
