//! What has been proved of each rule, as lines of its name, a hash of its forms, and its standing.

use std::collections::BTreeMap;
use std::fmt;

use truefold_ir::Opcode;
use truefold_rules::{Kind, Operator, Rule};

/// The record of the built-in rules, which `truefold prove --record` keeps.
pub const BUILT_IN: &str = include_str!("../standing.txt");

pub struct Record(BTreeMap<String, (String, String)>);

impl Record {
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
        self.0.get(&rule.name).filter(|(hash, _)| *hash == fingerprint(rule)).map(|(_, standing)| &**standing)
    }

    pub fn set(&mut self, rule: &Rule, standing: String) {
        self.0.insert(rule.name.clone(), (fingerprint(rule), standing));
    }

    /// Forgets all but these rules.
    pub fn keep_only(&mut self, rules: &[Rule]) {
        self.0.retain(|name, _| rules.iter().any(|rule| rule.name == *name));
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, (hash, standing))| writeln!(f, "{name} {hash} {standing}"))
    }
}

/// FNV-1a of a rule's forms, with its macros written out and its operators by name.
fn fingerprint(rule: &Rule) -> String {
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
