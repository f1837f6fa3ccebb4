//! How a right rule could say more.

use truefold_ir::Flags;
use truefold_rules::{Arm, FlagTerm, Form, Id, Kind, Node, Rule, Word};

use super::{Prover, RuleVerdict};

impl Prover {
    /// The conditions that a proved rule does not need, and the flags that its results could also have.
    pub fn advise(&self, rule: &Rule) -> Vec<String> {
        let mut advice = Vec::new();
        for arm in &rule.arms {
            let Some(form) = arm.forms.first().filter(|form| !form.is_over_reals()) else { continue };
            // The forms of one `=>` are advised together only if their nodes correspond.
            let shape = |form: &Form| (form.nodes.len(), form.matched, form.conditions.clone());
            if arm.forms.iter().any(|other| shape(other) != shape(form)) {
                continue;
            }
            for (index, &condition) in form.conditions.iter().enumerate() {
                if !is_beyond_advice(form, condition) && self.holds_with(arm, |form| _ = form.conditions.remove(index))
                {
                    advice.push(format!("{}: condition {} is not needed", arm.place, index + 1));
                }
            }
            let built = form.reachable(form.result, Node::is_built);
            for id in (0..form.nodes.len()).filter(|&id| built[id] && form.nodes[id].is_built()) {
                advice.extend(self.spare_flags(arm, id as Id).map(|text| format!("{}: {text}", arm.place)));
            }
        }
        advice
    }

    fn holds_with(&self, arm: &Arm, change: impl Fn(&mut Form)) -> bool {
        let mut changed = arm.clone();
        changed.forms.iter_mut().for_each(change);
        self.survey(&[changed], false).verdict < RuleVerdict::Undecided(String::new())
    }

    fn spare_flags(&self, arm: &Arm, id: Id) -> impl Iterator<Item = String> {
        let form = &arm.forms[0];
        let (op, stated) = match &form.node(id).kind {
            Kind::Apply { op, flags } => (Some(*op), flags.iter().fold(0, |all, term| all | term.mask)),
            _ => (None, 0),
        };
        let is_float = form.types[usize::from(form.node(id).ty)].classes == truefold_rules::Classes::FLOAT;
        let allowed =
            op.map_or(Flags::NONE, |op| op.allowed_flags()) & (Flags::POISONING - Flags::FAST.when(!is_float));
        (allowed - Flags::from_bits_retain(stated)).iter().filter_map(move |flag| {
            let carries = |&id: &Id| form.node(id).operator().is_some_and(|op| op.allowed_flags().contains(flag));
            let holds_from = |from: &[Id]| {
                self.holds_with(arm, |form| {
                    if let Kind::Apply { op, flags } = &mut form.nodes[usize::from(id)].kind {
                        flags.push(FlagTerm {
                            mask: (flag & op.allowed_flags()).bits(),
                            from: from.to_vec(),
                            when: None,
                        });
                    }
                })
            };
            let (sources, name) =
                ((0..form.matched as Id).filter(carries).collect::<Vec<_>>(), flag.keywords().last()?);
            let when = match () {
                () if holds_from(&[]) => "",
                () if !sources.is_empty() && holds_from(&sources) => " where the matched instructions have it",
                () => return None,
            };
            Some(format!("the result's `{}` could also be `{name}`{when}", op?.name()))
        })
    }
}

/// A hint means nothing to a proof, and a condition on a width may matter only at types wider than those tried.
fn is_beyond_advice(form: &Form, condition: Id) -> bool {
    let reached = form.reachable(condition, |node| node.is_constant);
    let is_hint = |node: &Node| matches!(node.kind, Kind::Word(word) if word.is_hint() || word == Word::Width);
    form.nodes.iter().zip(reached).any(|(node, reached)| reached && is_hint(node))
}
