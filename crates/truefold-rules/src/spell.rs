//! A node of a form as a term of the rule language, with its macros written out.

use truefold_ir::Flags;

use crate::{Form, Id, Kind, Literal, Operator, Special, Word};

impl Form {
    /// A term for a node, for messages. A part that has a name is called by that.
    pub fn spell(&self, id: Id) -> String {
        let node = self.node(id);
        let part = |&arg: &Id| match &self.node(arg).name {
            name if name.is_empty() => self.spell(arg),
            name => name.clone(),
        };
        let call = |name: &str| format!("{name}({})", node.args.iter().map(part).collect::<Vec<_>>().join(", "));
        match &node.kind {
            Kind::Value | Kind::Constant { .. } if node.name.is_empty() => "_".into(),
            Kind::Value | Kind::Constant { .. } => node.name.clone(),
            Kind::Equal => part(&node.args[0]),
            Kind::Match { op, .. } | Kind::Apply { op, .. } => call(&op.name()),
            Kind::Special(Special::Poison) => "poison".into(),
            Kind::Special(Special::Undef) => "undef".into(),
            Kind::Special(Special::Null) => "null".into(),
            Kind::Literal(Literal::Int(number)) => number.to_string(),
            Kind::Literal(Literal::SignedMin) => "SMIN".into(),
            Kind::Literal(Literal::SignedMax) => "SMAX".into(),
            Kind::Literal(Literal::Float(bits)) => format!("{:?}", f64::from_bits(*bits)),
            Kind::HasFlags(bits) => call(&Flags::from_bits_retain(*bits).keywords().collect::<Vec<_>>().join("_")),
            Kind::Word(Word::Is) if let Kind::Literal(Literal::Int(op)) = self.node(node.args[1]).kind => {
                format!("is({}, {})", part(&node.args[0]), Operator::from_literal(op).name())
            }
            Kind::Word(word) => call(word.name()),
        }
    }
}
