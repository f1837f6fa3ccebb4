//! Proofs over the real numbers, for rules that fast-math flags allow.
//!
//! The pattern is taken to be defined: no divisor is zero and no root is of a negative number. An operator that has no
//! meaning here is an unknown function, and a condition that has none is left out.

use std::fmt::Write;
use std::time::Duration;

use truefold_ir::{Intrinsic, Opcode, Predicate};
use truefold_rules::{Classes, Form, Id, Kind, LaneType, Literal, Node, OperatorKind, Word};

use super::RuleVerdict;
use crate::solver::Solver;

pub(super) fn prove(form: &Form, solver: Option<&mut Solver>, timeout: Duration) -> RuleVerdict {
    let Some(solver) = solver else { return RuleVerdict::Undecided("a proof over the reals needs a solver".into()) };
    let mut script =
        Script { form, text: String::new(), defined: vec![false; form.nodes.len()], functions: Vec::new() };
    let (before, after) = (script.node(0), script.node(form.result));
    for &condition in &form.conditions {
        let condition = script.node(condition);
        _ = writeln!(script.text, "(assert {condition})");
    }
    _ = writeln!(script.text, "(assert (distinct {before} {after}))");
    let tactic = if script.functions.is_empty() { "qfnra" } else { "smt" };
    match solver.check(&script.text, tactic, timeout) {
        Ok(false) => RuleVerdict::ProvedOverReals,
        Ok(true) => RuleVerdict::Wrong("the result differs from the pattern over the real numbers".into()),
        Err(reason) => RuleVerdict::Undecided(reason),
    }
}

struct Script<'f> {
    form: &'f Form,
    text: String,
    defined: Vec<bool>,
    functions: Vec<String>,
}

impl Script<'_> {
    fn sort(&self, id: Id) -> &'static str {
        let var = self.form.types[usize::from(self.form.node(id).ty)];
        if var.fixed == Some(LaneType::Int(1)) { "Bool" } else { "Real" }
    }

    fn is_float(&self, id: Id) -> bool {
        self.form.types[usize::from(self.form.node(id).ty)].classes == Classes::FLOAT
    }

    /// The name of a node, which is defined on first use.
    fn node(&mut self, id: Id) -> String {
        let name = format!("n{id}");
        if !std::mem::replace(&mut self.defined[usize::from(id)], true) {
            let value = self.value(id, self.form.node(id));
            _ = writeln!(self.text, "(declare-const {name} {})", self.sort(id));
            _ = value.map(|value| writeln!(self.text, "(assert {value})"));
        }
        name
    }

    /// What is known of a node.
    fn value(&mut self, id: Id, node: &Node) -> Option<String> {
        let value = match &node.kind {
            Kind::Equal | Kind::Word(Word::Pinned) => self.node(node.args[0]),
            Kind::Literal(Literal::Int(truth)) if self.sort(id) == "Bool" => (*truth != 0).to_string(),
            Kind::Literal(Literal::Int(number)) => decimal(*number as f64),
            Kind::Literal(Literal::Float(bits)) => {
                Some(f64::from_bits(*bits)).filter(|x| x.is_finite()).map(decimal)?
            }
            Kind::Match { .. } | Kind::Apply { .. } => return self.operation(id, node),
            _ => return None,
        };
        Some(format!("(= n{id} {value})"))
    }

    fn operation(&mut self, id: Id, node: &Node) -> Option<String> {
        use {Intrinsic as I, OperatorKind as K};
        let args: Vec<String> = node.args.iter().map(|&arg| self.node(arg)).collect();
        let [a, b, c] = [0, 1, 2].map(|position| args.get(position).map_or("", String::as_str));
        let (op, is_matched) = (node.operator()?, self.form.is_matched(id));
        let given =
            |domain: String, fact: String| Some(format!("({} {domain} {fact})", if is_matched { "and" } else { "=>" }));
        let value = match op.kind() {
            K::Opcode(Opcode::FDiv) => return given(format!("(distinct {b} 0.0)"), format!("(= (* n{id} {b}) {a})")),
            K::Intrinsic(I::SQRT) => {
                return given(format!("(>= {a} 0.0)"), format!("(and (>= n{id} 0.0) (= (* n{id} n{id}) {a}))"));
            }
            K::Opcode(Opcode::FAdd) => format!("(+ {a} {b})"),
            K::Opcode(Opcode::FSub) => format!("(- {a} {b})"),
            K::Opcode(Opcode::FMul) => format!("(* {a} {b})"),
            K::Opcode(Opcode::FNeg) => format!("(- {a})"),
            K::Opcode(Opcode::FPExt | Opcode::FPTrunc | Opcode::Freeze) | K::Intrinsic(I::CANONICALIZE) => a.into(),
            K::Opcode(Opcode::Select) => format!("(ite {a} {b} {c})"),
            K::Opcode(Opcode::Xor) if self.sort(id) == "Bool" => format!("(xor {a} {b})"),
            K::Intrinsic(I::FMA | I::FMULADD) => format!("(+ (* {a} {b}) {c})"),
            K::Intrinsic(I::FABS) => format!("(ite (< {a} 0.0) (- {a}) {a})"),
            K::Intrinsic(I::COPYSIGN) => format!("(ite (= (< {a} 0.0) (< {b} 0.0)) {a} (- {a}))"),
            K::Intrinsic(I::MINNUM | I::MINIMUM | I::MINIMUMNUM) => format!("(ite (< {a} {b}) {a} {b})"),
            K::Intrinsic(I::MAXNUM | I::MAXIMUM | I::MAXIMUMNUM) => format!("(ite (< {a} {b}) {b} {a})"),
            K::Compare(predicate) if self.is_float(node.args[0]) => {
                let ways = [(Predicate::LESS, "<"), (Predicate::EQUAL, "="), (Predicate::GREATER, ">")];
                let ways = ways.iter().filter(|(outcome, _)| predicate.outcomes() & outcome != 0);
                ways.fold("(or false".to_owned(), |text, (_, relation)| format!("{text} ({relation} {a} {b})")) + ")"
            }
            _ => {
                let types: String =
                    node.args.iter().chain([&id]).map(|&arg| format!("_{}", self.form.node(arg).ty)).collect();
                let function = format!("f_{}{types}", op.name());
                if !self.functions.contains(&function) {
                    let sorts: Vec<_> = node.args.iter().map(|&arg| self.sort(arg)).collect();
                    _ = writeln!(self.text, "(declare-fun {function} ({}) {})", sorts.join(" "), self.sort(id));
                    self.functions.push(function.clone());
                }
                format!("({function} {})", args.join(" "))
            }
        };
        Some(format!("(= n{id} {value})"))
    }
}

/// A finite number, exactly.
fn decimal(number: f64) -> String {
    let digits = format!("{:.1074}", number.abs());
    let digits = format!("{}0", digits.trim_end_matches('0'));
    if number < 0.0 { format!("(- {digits})") } else { digits }
}
