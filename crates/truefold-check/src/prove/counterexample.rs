//! Showing a person the values for which a rule is wrong.

use std::fmt::Write;

use truefold_ir::{Float, Int};
use truefold_rules::{Id, Kind, Literal, Sort};

use super::encode::Encoding;
use super::undef::Scenario;
use crate::term::{Model, Program, Term};

struct Printer<'e, 't, 'f> {
    encoding: &'e Encoding<'t, 'f>,
    model: Model,
}

/// The pattern and the result with the value of each part.
pub(super) fn describe(encoding: &Encoding<'_, '_>, model: Model) -> String {
    let (form, mut printer) = (encoding.form, Printer { encoding, model });
    let mut text = String::from("the result does not refine the pattern");
    let is_shown = |&id: &Id| {
        let node = form.node(id);
        let is_named_or_asked = !node.name.is_empty() || matches!(node.kind, Kind::Value | Kind::Word(_));
        encoding.lanes[usize::from(id)].is_some() && id != form.result && is_named_or_asked
    };
    for id in (1..=(form.nodes.len() - 1) as Id).filter(is_shown) {
        _ = write!(text, "\n  {} = {}", printer.term(id, true), printer.value(id));
    }
    _ = write!(text, "\n  pattern: {} = {}", printer.term(0, false), printer.value(0));
    let outcome = if let Some(id) = encoding.scenario.first() {
        format!("something else, if the uses of {0} differ; `pinned({0})` makes them agree", printer.term(id, true))
    } else if printer.holds(encoding.target.undefined) {
        "undefined behaviour".into()
    } else {
        printer.value(form.result)
    };
    _ = write!(text, "\n  result:  {} = {outcome}", printer.term(form.result, form.is_matched(form.result)));
    text
}

impl<'t> Printer<'_, 't, '_> {
    fn evaluate(&mut self, term: Term<'t>) -> Int {
        let mut program = Program::new(&[term]);
        program.run_in(&mut self.model);
        program.value(term).clone()
    }

    fn holds(&mut self, condition: Term<'t>) -> bool {
        !self.evaluate(condition).is_zero()
    }

    fn number(&mut self, sort: Sort, bits: Term<'t>) -> String {
        let bits = self.evaluate(bits);
        match sort {
            Sort::Int(1) => bits.is_one().to_string(),
            Sort::Float(format) => {
                format!("{} (0x{bits:x})", Float::from_bits(format, bits.to_u128().unwrap_or_default()))
            }
            _ => bits.to_string(),
        }
    }

    fn value(&mut self, id: Id) -> String {
        let (encoding, sort) = (self.encoding, self.encoding.sort(id));
        let Some(lane) = encoding.lanes[usize::from(id)] else { return "?".into() };
        let value = match encoding.scenario {
            _ if self.holds(lane.poison) => "poison".into(),
            Scenario::Undef(chosen) if chosen == id => "undef".into(),
            Scenario::Either(chosen) if id < 32 && chosen >> id & 1 == 1 => {
                let [one, other] = ["value", "other"].map(|what| self.number(sort, encoding.input(id, what).bits));
                format!("{one} or {other} at each use, as it is partly undef")
            }
            _ => self.number(sort, lane.bits),
        };
        format!("{sort} {value}")
    }

    /// A node as it is written in a rule, with the flags that it has here.
    fn term(&mut self, id: Id, by_name: bool) -> String {
        let (encoding, node) = (self.encoding, self.encoding.form.node(id));
        let head = match &node.kind {
            _ if by_name && !node.name.is_empty() && node.operator().is_none() => return node.name.clone(),
            Kind::Value | Kind::Constant { .. } => {
                return if node.name.is_empty() { "_".into() } else { node.name.clone() };
            }
            Kind::Equal if encoding.lanes[usize::from(id)].is_some_and(|lane| self.holds(lane.poison)) => {
                return "poison lane".into();
            }
            Kind::Equal => return self.term(node.args[0], true),
            Kind::Special(special) => return format!("{special:?}").to_lowercase(),
            Kind::Literal(Literal::Int(number)) => return number.to_string(),
            Kind::Literal(Literal::Float(bits)) => return format!("{:?}", f64::from_bits(*bits)),
            Kind::Literal(literal) => return if *literal == Literal::SignedMin { "SMIN" } else { "SMAX" }.into(),
            Kind::HasFlags(_) => return "flags".into(),
            Kind::Word(_) if node.args == [id] => return "WIDTH".into(),
            Kind::Word(word) => word.name().into(),
            Kind::Match { op, .. } | Kind::Apply { op, .. } => {
                let present = encoding.flags[usize::from(id)].0.iter().filter(|&&(_, present)| self.holds(present));
                let flags: Vec<_> = present.map(|&(flag, _)| flag).collect::<truefold_ir::Flags>().keywords().collect();
                if flags.is_empty() { op.name() } else { format!("{}[{}]", op.name(), flags.join(", ")) }
            }
        };
        let is_named = |arg: Id| !encoding.form.node(arg).name.is_empty() && !encoding.form.is_matched(arg);
        let mut operand =
            |&arg: &Id| if is_named(arg) { encoding.form.node(arg).name.clone() } else { self.term(arg, true) };
        let call = format!("{head}({})", node.args.iter().map(&mut operand).collect::<Vec<_>>().join(", "));
        if node.name.is_empty() { call } else { format!("{} @ {call}", node.name) }
    }
}
