//! Lowering conditions and results.

use truefold_ir::Opcode;

use super::{Lowering, operator, types};
use crate::error::{Checked, Fault};
use crate::syntax::{Expr, Notation};
use crate::{Classes, Id, Kind, Literal, Operator, Special, TypeVar, Word};

const INT: TypeVar = types::of_class(Classes::INT);
const FLOAT: TypeVar = types::of_class(Classes::FLOAT);

/// The operator that each infix symbol stands for.
const INFIX: [(&str, &str); 23] = [
    ("+", "add"),
    ("-", "sub"),
    ("*", "mul"),
    ("/u", "udiv"),
    ("/s", "sdiv"),
    ("%u", "urem"),
    ("%s", "srem"),
    ("<<", "shl"),
    (">>u", "lshr"),
    (">>s", "ashr"),
    ("&", "and"),
    ("|", "or"),
    ("^", "xor"),
    ("==", "eq"),
    ("!=", "ne"),
    ("<u", "ult"),
    ("<=u", "ule"),
    (">u", "ugt"),
    (">=u", "uge"),
    ("<s", "slt"),
    ("<=s", "sle"),
    (">s", "sgt"),
    (">=s", "sge"),
];

pub(super) fn special(name: &str) -> Option<(Special, TypeVar)> {
    match name {
        "poison" => Some((Special::Poison, types::of_class(Classes::ANY))),
        "undef" => Some((Special::Undef, types::of_class(Classes::ANY))),
        "null" => Some((Special::Null, types::of_class(Classes::PTR))),
        _ => None,
    }
}

fn named_literal(name: &str) -> Option<(Literal, TypeVar)> {
    match name {
        "true" => Some((Literal::Int(-1), types::BOOL)),
        "false" => Some((Literal::Int(0), types::BOOL)),
        "SMIN" => Some((Literal::SignedMin, INT)),
        "SMAX" => Some((Literal::SignedMax, INT)),
        "INF" => Some(float(f64::INFINITY)),
        "NAN" => Some(float(f64::NAN)),
        _ => None,
    }
}

pub(super) fn is_built_in(name: &str) -> bool {
    name == "WIDTH" || special(name).is_some() || named_literal(name).is_some()
}

fn float(value: f64) -> (Literal, TypeVar) {
    (Literal::Float(value.to_bits()), FLOAT)
}

fn int(value: i64) -> (Literal, TypeVar) {
    let min_width = if value < 0 { 65 - value.leading_ones() } else { (64 - value.leading_zeros()).max(1) };
    (Literal::Int(value), TypeVar { min_width, ..INT })
}

fn number<'a>(expr: &Expr<'a>) -> Checked<'a, (Literal, TypeVar)> {
    let parsed = match expr.head.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok().map(int),
        None if expr.head.contains('.') => expr.head.parse().ok().map(float),
        None => expr.head.parse().ok().map(int),
    };
    parsed.ok_or_else(|| Fault::new(expr.at, "expected a float, or an integer below 2^63"))
}

impl<'a> Lowering<'a> {
    pub(super) fn term(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        match expr.form {
            Notation::Number => self.literal(number(expr)?, expr),
            Notation::Name => self.name(expr),
            Notation::Symbol => self.symbol(expr),
            Notation::Call => match Word::named(expr.head) {
                Some((word, signature)) => self.word(word, signature, expr),
                None => self.operation(expr),
            },
            Notation::Typed => {
                let id = self.term(&expr.args[0])?;
                self.annotate(id, &expr.args[1])?;
                Ok(id)
            }
            Notation::Binding | Notation::Once => Err(Fault::new(expr.at, "this belongs in a pattern")),
            Notation::List => Err(Fault::new(expr.at, "a list belongs after `for ... in`")),
        }
    }

    fn terms(&mut self, exprs: &[Expr<'a>]) -> Checked<'a, Vec<Id>> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    fn literal(&mut self, (literal, ty): (Literal, TypeVar), expr: &Expr<'a>) -> Checked<'a, Id> {
        self.add(Kind::Literal(literal), true, ty, expr)
    }

    fn name(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        let Some(name) = expr.as_name() else { return self.flag_test(expr) };
        if let Some(id) = self.lookup(name) {
            Ok(id)
        } else if let Some(literal) = named_literal(name) {
            self.literal(literal, expr)
        } else if let Some((special, ty)) = special(name) {
            self.add(Kind::Special(special), false, ty, expr)
        } else if name == "WIDTH" {
            // It is its own operand: the width of whatever type it is used at.
            let id = self.add(Kind::Word(Word::Width), true, INT, expr)?;
            self.node_mut(id).args = vec![id];
            Ok(id)
        } else {
            Err(Fault::new(expr.at, format!("the pattern does not bind `{name}`")))
        }
    }

    fn apply(&mut self, op: Operator, args: Vec<Id>, expr: &Expr<'a>) -> Checked<'a, Id> {
        let is_constant = args.iter().all(|&arg| self.node(arg).is_constant);
        let id = self.add(Kind::Apply { op, flags: Vec::new() }, is_constant, types::of_class(Classes::ANY), expr)?;
        self.connect(id, args, op.signature().unwrap_or_default(), expr)?;
        self.relate_widths(id, op, expr)?;
        Ok(id)
    }

    fn operation(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        let (op, _) = operator(expr)?;
        let mut args = self.terms(&expr.args)?;
        if op.takes_literal(args.len()) {
            args.push(self.literal((Literal::Int(0), types::BOOL), expr)?);
        }
        let id = self.apply(op, args, expr)?;
        self.node_mut(id).kind = Kind::Apply { op, flags: self.flag_terms(op, expr)? };
        Ok(id)
    }

    fn symbol(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        let mut args = self.terms(&expr.args)?;
        if let ("-", &[operand]) = (expr.head, &args[..])
            && let Kind::Literal(literal @ (Literal::Int(_) | Literal::Float(_))) = self.node(operand).kind
        {
            let negated = match literal {
                Literal::Int(value) => int(value.wrapping_neg()),
                _ => float(-literal.float(truefold_ir::FloatFormat::Double).to_f64()),
            };
            let id = self.literal(negated, expr)?;
            // In `-1: type(x)` the type was given to the `1`.
            if expr.args[0].form == Notation::Typed || matches!(literal, Literal::Float(_)) {
                self.same_type(id, operand, expr)?;
            }
            return Ok(id);
        }
        let mut insert = |position, literal| self.literal(literal, expr).map(|id| args.insert(position, id));
        let (truth, falsehood) = ((Literal::Int(-1), types::BOOL), (Literal::Int(0), types::BOOL));
        let name = match (expr.head, expr.args.len()) {
            ("-", 1) => insert(0, int(0)).map(|()| "sub")?,
            ("~", _) => insert(1, int(-1)).map(|()| "xor")?,
            ("!", _) => insert(1, truth).map(|()| "xor")?,
            ("&&", _) => insert(2, falsehood).map(|()| "select")?,
            ("||", _) => insert(1, truth).map(|()| "select")?,
            (symbol, _) => INFIX.iter().find(|(key, _)| *key == symbol).map_or("", |&(_, name)| name),
        };
        let op = Operator::named(name).map_or(Operator::of_opcode(Opcode::Add), |(op, _)| op);
        let id = self.apply(op, args, expr)?;
        if self.node(id).is_constant {
            Ok(id)
        } else if op.predicate().is_some() {
            self.ask(Word::Known, "1>1", vec![id], expr)
        } else {
            Err(Fault::new(
                expr.at,
                format!("`{}` computes with constants; an instruction is `{name}(...)`", expr.head),
            ))
        }
    }

    fn word(&mut self, word: Word, signature: &str, expr: &Expr<'a>) -> Checked<'a, Id> {
        let args = match (word, &expr.args[..]) {
            (Word::Is, [value, op]) => {
                let code = (Literal::Int(operator(op)?.0.0.into()), types::I32);
                vec![self.term(value)?, self.literal(code, op)?]
            }
            _ => self.terms(&expr.args)?,
        };
        self.ask(word, signature, args, expr)
    }

    fn ask(&mut self, word: Word, signature: &str, args: Vec<Id>, expr: &Expr<'a>) -> Checked<'a, Id> {
        let id = self.add(Kind::Word(word), word != Word::Pinned, types::of_class(Classes::ANY), expr)?;
        self.connect(id, args, signature, expr)?;
        let args = &self.node(id).args;
        let exists = |&arg: &Id| usize::from(arg) < self.matched || self.node(arg).is_constant;
        let applied = args.first().map(|&arg| self.node(arg)).filter(|node| matches!(node.kind, Kind::Apply { .. }));
        let cause = match (word, applied) {
            (Word::Pinned | Word::Width, _) => None,
            (Word::Known, Some(node)) if !node.is_constant => {
                let compares = node.operator().and_then(Operator::predicate).is_some_and(|p| p.is_int());
                (!compares || !node.args.iter().all(exists))
                    .then_some("an integer compare of matched values or constants")
            }
            (Word::Fits, applied) => {
                let plain = applied.is_some_and(|node| node.args.iter().all(exists));
                (!plain).then_some("an operation on matched values or constants")
            }
            (Word::Never, _) if !self.node(args[1]).is_constant => Some("a constant set of classes"),
            _ => (!args.iter().all(exists)).then_some("matched values or constants"),
        };
        cause.map_or(Ok(id), |cause| Err(Fault::new(expr.at, format!("`{}` asks about {cause}", expr.head))))
    }
}
