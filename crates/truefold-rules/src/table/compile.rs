//! Ranking forms, and writing the table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::tree::TreeNode;
use super::variants::{MAX_TWISTS, Variant, small_literal, variants};
use super::{Node, screen};
use crate::{Arm, Error, Form, Id, Kind, Rule};

/// A form with what decides between it and the others that match. Less wins.
struct Candidate<'a> {
    rank: Rank<'a>,
    rule: &'a Rule,
    arm: &'a Arm,
    form: &'a Form,
    variants: Vec<Variant>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    makes_instructions: bool,
    priority: Reverse<i64>,
    growth: isize,
    specificity: Reverse<usize>,
    name: &'a str,
}

pub(super) fn compile(rules: &[Rule]) -> Result<Vec<u8>, Error> {
    let mut candidates = Vec::new();
    for rule in rules {
        add_candidates(rule, &mut candidates)?;
    }
    candidates.sort_by_key(|candidate| candidate.rank);

    let mut root = TreeNode::default();
    // For each arm, the rule that always wins over it, or `None` once some variant of it can fire.
    let mut hidden_by = BTreeMap::new();
    for (rank, candidate) in candidates.iter().enumerate() {
        for variant in &candidate.variants {
            let winner = root.insert(rank, variant, |earlier| covers(candidates[earlier].form, candidate.form));
            let verdict = hidden_by.entry((&candidate.rule.name, candidate.arm.place.line, candidate.arm.place.column));
            let (_, so_far) = verdict.or_insert((candidate.arm, winner));
            *so_far = so_far.and(winner);
        }
    }
    if let Some((arm, winner)) = hidden_by.into_values().find_map(|(arm, winner)| Some((arm, winner?))) {
        let winner = candidates[winner].rule;
        let cause = format!("this can never fire: `{}` at {} always wins", winner.name, winner.place);
        return Err(Error { place: arm.place.clone(), cause });
    }
    Ok(write(&candidates, &root))
}

fn add_candidates<'a>(rule: &'a Rule, candidates: &mut Vec<Candidate<'a>>) -> Result<(), Error> {
    let first = candidates.len();
    for arm in &rule.arms {
        for form in &arm.forms {
            let cause = format!("more than {MAX_TWISTS} operators here match either way round; mark some `.ordered`");
            let variants = variants(form).ok_or_else(|| Error { place: arm.place.clone(), cause })?;
            let matched = form.nodes.iter().filter(|node| matches!(node.kind, Kind::Match { .. })).count();
            let own = Rank {
                makes_instructions: form.cost > 0,
                priority: Reverse(rule.priority),
                growth: form.cost as isize - matched as isize,
                specificity: Reverse(variants[0].shape().len() + form.conditions.len()),
                name: &rule.name,
            };
            // Within a rule, what is written first for a pattern is tried first.
            let earlier = candidates[first..].iter().rfind(|other| other.variants[0].shape() == variants[0].shape());
            let rank = earlier.map_or(own, |earlier| own.max(earlier.rank));
            candidates.push(Candidate { rank, rule, arm, form, variants });
        }
    }
    Ok(())
}

/// Whether `first` applies to whatever passes its tests and suits the types of `second`.
fn covers(first: &Form, second: &Form) -> bool {
    let tested = |id: usize| first.nodes[id].kind != Kind::Equal || small_literal(first, id as Id).is_some();
    let same_types = first.types == second.types && first.relations == second.relations;
    first.conditions.is_empty() && (0..first.matched).all(tested) && same_types
}

pub(super) struct Writer(Vec<u8>);

impl Writer {
    /// Makes room for nodes side by side, and returns the place of the first.
    pub fn reserve(&mut self, count: usize) -> u32 {
        let place = self.0.len().div_ceil(Node::SIZE);
        self.0.resize((place + count) * Node::SIZE, 0);
        place as u32
    }

    /// Writes a node at a place that was reserved, and returns that.
    pub fn put(&mut self, place: u32, node: Node) -> u32 {
        self.0.as_chunks_mut::<{ Node::SIZE }>().0[place as usize]
            .copy_from_slice(node.to_words().map(u32::to_le_bytes).as_flattened());
        place
    }

    /// Appends bytes, and returns the offset of the first.
    pub fn bytes(&mut self, bytes: &[u8]) -> u32 {
        self.0.extend_from_slice(bytes);
        (self.0.len() - bytes.len()) as u32
    }

    fn encoded(&mut self, value: &impl serde::Serialize) -> u32 {
        self.bytes(&postcard::to_allocvec(value).expect("forms hold only plain data"))
    }
}

fn write(candidates: &[Candidate<'_>], root: &TreeNode) -> Vec<u8> {
    let mut out = Writer(vec![0; 28 + 8 * candidates.len()]);
    let mut written = BTreeMap::new();
    let mut screen_of =
        |form| *written.entry(screen::compile(form)).or_insert_with_key(|it| out.bytes(it.as_flattened()));
    let screens: Vec<u32> = candidates.iter().map(|candidate| screen_of(candidate.form)).collect();
    let mut header = vec![candidates.len() as u32, root.write(&mut out, &screens, 0)];
    let mut headings = BTreeMap::new();
    for Candidate { rule, form, .. } in candidates {
        header.push(*headings.entry(&rule.name).or_insert_with(|| out.encoded(&(&rule.name, &rule.about))));
        header.push(out.encoded(form));
    }
    header.push(candidates.partition_point(|candidate| !candidate.rank.makes_instructions) as u32);
    let roots = candidates.iter().filter_map(|candidate| candidate.form.node(0).operator());
    let opcodes = roots.fold(0u128, |all, root| all | 1 << root.opcode() as u32);
    header.extend([0, 32, 64, 96].map(|shift| (opcodes >> shift) as u32));
    out.0.splice(..4 * header.len(), header.into_iter().flat_map(u32::to_le_bytes));
    out.0
}
