//! Writes a rewrite in the rule language.

use truefold_ir::{Flags, Opcode, Predicate};
use truefold_rules::{Operator, OperatorKind};

use super::generalize::Rewrite;
use super::inputs::MAX_VARIABLES;
use super::term::{Kind, Term};

const VARIABLES: [&str; MAX_VARIABLES] = ["x", "y", "z", "w"];

/// How much a rule says of its types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Types {
    /// Only what its operators imply.
    Open,
    /// Values of one width in the example have one type.
    Related,
    /// Each has the width that it has in the example.
    Fixed,
}

struct Speller<'r> {
    parts: Vec<&'r Term>,
    types: Types,
    /// The operations of the pattern that something refers to, and those that have been written.
    named: Vec<&'r Term>,
    written: Vec<&'r Term>,
}

/// The pattern with its conditions, and the result.
pub(super) fn spell(rewrite: &Rewrite, types: Types) -> [String; 2] {
    let mut speller = Speller { parts: rewrite.pattern.parts(), types, named: Vec::new(), written: Vec::new() };
    let result = speller.value(&rewrite.result);
    let conditions: Vec<_> = rewrite.conditions.iter().map(|it| speller.formula(it, false)).collect();
    // The first time only finds what needs a name.
    speller.pattern(&rewrite.pattern, false);
    speller.written.clear();
    let pattern = speller.pattern(&rewrite.pattern, false);
    [if conditions.is_empty() { pattern } else { format!("{pattern}  if {}", conditions.join(" && ")) }, result]
}

fn is_cast(term: &Term) -> bool {
    matches!(term.kind, Kind::Apply(OperatorKind::Opcode(Opcode::Trunc | Opcode::ZExt | Opcode::SExt), ..))
}

fn head(op: OperatorKind, flags: Flags) -> String {
    let (name, flags) = (Operator::from(op).name(), flags.keywords().collect::<Vec<_>>().join(", "));
    if flags.is_empty() { name } else { format!("{name}[{flags}]") }
}

fn infix(op: OperatorKind) -> Option<&'static str> {
    use {Opcode::*, Predicate::*};
    let opcodes = [
        (Add, "+"),
        (Sub, "-"),
        (Mul, "*"),
        (UDiv, "/u"),
        (Shl, "<<"),
        (LShr, ">>u"),
        (And, "&"),
        (Or, "|"),
        (Xor, "^"),
    ];
    let compares = [
        (Eq, "=="),
        (Ne, "!="),
        (Ult, "<u"),
        (Ule, "<=u"),
        (Ugt, ">u"),
        (Slt, "<s"),
        (Sle, "<=s"),
        (Sgt, ">s"),
        (Sge, ">=s"),
    ];
    match op {
        OperatorKind::Opcode(opcode) => opcodes.iter().find(|it| it.0 == opcode).map(|it| it.1),
        OperatorKind::Compare(predicate) => compares.iter().find(|it| it.0 == predicate).map(|it| it.1),
        _ => None,
    }
}

impl<'r> Speller<'r> {
    fn name(&mut self, term: &'r Term) -> String {
        if let Kind::Variable(index) = term.kind {
            return VARIABLES[index].into();
        }
        let index = self.named.iter().position(|&other| other == term).unwrap_or_else(|| {
            self.named.push(term);
            self.named.len() - 1
        });
        char::from(b'a' + index as u8).into()
    }

    /// The first value of the pattern that has a width.
    fn first_of_width(&self, width: u32) -> &'r Term {
        let first = self.parts.iter().find(|part| part.width == width && part.variables() != 0);
        first.expect("a rewrite has only the widths of its pattern")
    }

    /// What follows a term to give its type.
    fn annotation(&mut self, term: &'r Term) -> String {
        match self.types {
            _ if term.width == 1 => ": i1".into(),
            Types::Fixed => format!(": i{}", term.width),
            Types::Related if self.first_of_width(term.width) != term => {
                format!(": type({})", self.name(self.first_of_width(term.width)))
            }
            _ => String::new(),
        }
    }

    /// `is_loose` says that nothing around the term decides its type.
    fn pattern(&mut self, term: &'r Term, is_loose: bool) -> String {
        if term.variables() == 0 {
            return self.formula(term, false);
        }
        if self.written.contains(&term) {
            return self.name(term);
        }
        self.written.push(term);
        let Kind::Apply(op, flags, args) = &term.kind else {
            let is_typed = is_loose || self.types == Types::Fixed;
            return self.name(term) + &if is_typed { self.annotation(term) } else { String::new() };
        };
        let is_loose = |arg: &Term| arg.width != term.width && *op != OperatorKind::Opcode(Opcode::Select) || is_loose;
        let args: Vec<_> = args.iter().map(|arg| self.pattern(arg, is_loose(arg))).collect();
        let name = if self.named.contains(&term) { self.name(term) + " @ " } else { String::new() };
        let annotation = if is_cast(term) { self.annotation(term) } else { String::new() };
        format!("{name}{}({}){annotation}", head(*op, *flags), args.join(", "))
    }

    fn value(&mut self, term: &'r Term) -> String {
        match &term.kind {
            _ if term.variables() == 0 => self.formula(term, false),
            Kind::Apply(op, flags, args) if !self.parts.contains(&term) => {
                let args: Vec<_> = args.iter().map(|arg| self.value(arg)).collect();
                let annotation = if is_cast(term) { self.annotation(term) } else { String::new() };
                format!("{}({}){annotation}", head(*op, *flags), args.join(", "))
            }
            _ => self.name(term),
        }
    }

    fn formula(&mut self, term: &'r Term, is_operand: bool) -> String {
        let text = match &term.kind {
            Kind::Number(number) if term.width == 1 => return (*number != 0).to_string(),
            Kind::Number(number) => return number.to_string(),
            Kind::Symbol(index) => return format!("C{}", index + 1),
            Kind::WidthOf(width) => return format!("width({})", self.name(self.first_of_width(*width))),
            Kind::Variable(_) => return self.name(term),
            Kind::Fits(operation) => return format!("fits({})", self.formula(operation, false)),
            Kind::Apply(op, flags, args) => match (infix(*op).filter(|_| *flags == Flags::NONE), &args[..]) {
                (Some("-"), [Term { kind: Kind::Number(0), .. }, b]) => format!("-{}", self.formula(b, true)),
                (Some("^"), [a, Term { kind: Kind::Number(-1), .. }]) => format!("~{}", self.formula(a, true)),
                (Some(sign), [a, b]) => format!("{} {sign} {}", self.formula(a, true), self.formula(b, true)),
                _ => {
                    let args: Vec<_> = args.iter().map(|arg| self.formula(arg, false)).collect();
                    let annotation = if is_cast(term) { self.annotation(term) } else { String::new() };
                    return format!("{}({}){annotation}", head(*op, *flags), args.join(", "));
                }
            },
        };
        if is_operand { format!("({text})") } else { text }
    }
}
