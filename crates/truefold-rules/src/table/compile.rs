//! Ranking forms, and writing the table.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use truefold_ir::Opcode;

use super::tree::TreeNode;
use super::variants::{MAX_TWISTS, Variant, small_literal, variants};
use super::{Extended, Node, screen};
use crate::{Arm, Error, Form, Id, Kind, Operator, Rule};

/// A form with what decides between it and the others that match. Less wins.
struct Candidate<'a> {
    rank: Rank<'a>,
    rule: &'a Rule,
    arm: &'a Arm,
    form: &'a Form,
    variants: Vec<Variant>,
    /// Where it stands among the user's rules, if it is one of those.
    origin: Option<[usize; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank<'a> {
    makes_instructions: bool,
    priority: Reverse<i64>,
    growth: isize,
    specificity: Reverse<usize>,
    name: &'a str,
}

pub(super) fn compile(built_in: &[Rule], own: &[Rule], disabled: &[String]) -> Result<Extended, Error> {
    let mut candidates = Vec::new();
    for rule in built_in {
        add_candidates(rule, None, &mut candidates)?;
    }
    for (index, rule) in own.iter().enumerate() {
        add_candidates(rule, Some(index), &mut candidates)?;
    }
    candidates.sort_by_key(|candidate| candidate.rank);

    let mut root = TreeNode::default();
    // For each arm, the rule that always wins over it, or `None` once some variant of it can fire.
    let mut hidden_by = BTreeMap::new();
    for (rank, candidate) in candidates.iter().enumerate() {
        for variant in &candidate.variants {
            let winner = root.insert(rank, variant, |earlier| {
                covers(candidates[earlier].form, candidate.form) && !disabled.contains(&candidates[earlier].rule.name)
            });
            let verdict = hidden_by.entry((&candidate.rule.name, candidate.arm.place.line, candidate.arm.place.column));
            let (_, so_far) = verdict.or_insert((candidate, winner));
            *so_far = so_far.and(winner);
        }
    }
    let mut hidden = Vec::new();
    for (loser, winner) in hidden_by.into_values().filter_map(|(loser, winner)| Some((loser, &candidates[winner?]))) {
        let cause = format!("this can never fire: `{}` at {} always wins", winner.rule.name, winner.rule.place);
        let error = Error { place: loser.arm.place.clone(), cause };
        match (loser.origin, winner.origin) {
            (Some(_), None) => hidden.push(error),
            (None, Some(_)) => {}
            _ => return Err(error),
        }
    }
    let origins = candidates.iter().map(|candidate| candidate.origin).collect();
    Ok(Extended { bytes: write(&candidates, &root), origins, hidden })
}

fn add_candidates<'a>(rule: &'a Rule, own: Option<usize>, candidates: &mut Vec<Candidate<'a>>) -> Result<(), Error> {
    let first = candidates.len();
    for (arm_index, arm) in rule.arms.iter().enumerate() {
        for (form_index, form) in arm.forms.iter().enumerate() {
            if let Some(op) = form.operators().find(|&op| op.reads_layout() || op == Operator::of_opcode(Opcode::Br)) {
                let cause = format!("`{}` is only for the built-in rules that work in place", op.name());
                return Err(Error { place: arm.place.clone(), cause });
            }
            let origin = own.map(|rule| [rule, arm_index, form_index]);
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
            candidates.push(Candidate { rank, rule, arm, form, variants, origin });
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
