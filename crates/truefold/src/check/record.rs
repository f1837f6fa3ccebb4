//! What has been proved of each rule, as lines of its name, a hash of its forms, and its standing.

use std::collections::BTreeMap;
use std::fmt;

use truefold_ir::Opcode;
use truefold_rules::{Kind, Operator};

use super::Rule;

/// What has been proved of some rules, as `truefold prove --record` keeps it. It displays as the text that it is read from.
#[derive(Clone, Debug, Default)]
pub struct ProofRecord(BTreeMap<String, (String, String)>);

impl ProofRecord {
    /// A line that is no entry is left out, so its rule is proved again.
    pub fn parse(text: &str) -> Self {
        let entry = |line: &str| {
            let (name, rest) = line.split_once(' ')?;
            let (hash, standing) = rest.split_once(' ')?;
            Some((name.to_owned(), (hash.to_owned(), standing.to_owned())))
        };
        Self(text.lines().filter_map(entry).collect())
    }

    /// A rule's standing, unless the rule has changed since.
    pub fn standing(&self, rule: &Rule) -> Option<&str> {
        self.0.get(rule.name()).filter(|(hash, _)| *hash == fingerprint(rule)).map(|(_, standing)| &**standing)
    }

    /// Notes a rule's standing, which is one line.
    pub fn set(&mut self, rule: &Rule, standing: String) {
        self.0.insert(rule.name().into(), (fingerprint(rule), standing.replace('\n', " ")));
    }

    /// Forgets all but these rules.
    pub fn keep_only(&mut self, rules: &[Rule]) {
        self.0.retain(|name, _| rules.iter().any(|rule| rule.name() == name));
    }
}

impl fmt::Display for ProofRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, (hash, standing))| writeln!(f, "{name} {hash} {standing}"))
    }
}

/// FNV-1a of a rule's forms, with its macros written out and its operators by name.
fn fingerprint(Rule(rule): &Rule) -> String {
    let mut text = rule.is_assumed.to_string();
    for mut form in rule.arms.iter().flat_map(|arm| arm.forms.clone()) {
        for node in &mut form.nodes {
            if let Kind::Match { op, .. } | Kind::Apply { op, .. } = &mut node.kind {
                text += &std::mem::replace(op, Operator::of_opcode(Opcode::ALL[0])).name();
            }
        }
        text += &format!("{form:?}");
    }
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x}")
}
