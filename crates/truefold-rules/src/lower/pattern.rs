//! Lowering patterns.

use super::term::{is_built_in, special};
use super::{Lowering, MAX_MATCHED, operator, types};
use crate::error::{Checked, Fault};
use crate::syntax::{Expr, Notation};
use crate::{Classes, Id, Kind, TypeVar, Word};

const ANY: TypeVar = types::of_class(Classes::ANY);

impl<'a> Lowering<'a> {
    pub(super) fn whole_pattern(&mut self, pattern: &Expr<'a>) -> Checked<'a, Id> {
        let root = self.pattern(pattern)?;
        self.matched = self.nodes.len();
        if !matches!(self.node(root).kind, Kind::Match { .. }) {
            return Err(Fault::new(pattern.at, "a pattern must be an instruction with an operand that is no constant"));
        }
        if self.matched > MAX_MATCHED {
            return Err(Fault::new(pattern.at, format!("a pattern may have {MAX_MATCHED} terms")));
        }
        for (id, expr) in std::mem::take(&mut self.pending) {
            if expr.form == Notation::Typed {
                self.annotate(id, &expr.args[1])?;
                continue;
            }
            let value = self.term(&expr)?;
            if !self.node(value).is_constant {
                return Err(Fault::new(expr.at, "expected a constant"));
            }
            self.same_type(id, value, &expr)?;
            self.node_mut(id).args = vec![value];
        }
        Ok(root)
    }

    fn pattern(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        match expr.form {
            Notation::Binding => {
                let id = self.pattern(&expr.args[0])?;
                self.bind(expr.head, id)?;
                Ok(id)
            }
            Notation::Once => {
                let id = self.pattern(&expr.args[0])?;
                let Kind::Match { once, .. } = &mut self.node_mut(id).kind else {
                    return Err(Fault::new(expr.at, "`once` goes before an operator; of a name, ask `one_use(x)`"));
                };
                *once = true;
                Ok(id)
            }
            Notation::Typed => {
                let id = self.pattern(&expr.args[0])?;
                self.pending.push((id, expr.clone()));
                Ok(id)
            }
            Notation::Name if !is_built_in(expr.head) => self.variable(expr),
            Notation::Name if let Some((special, ty)) = special(expr.head) => {
                self.add(Kind::Special(special), false, ty, expr)
            }
            Notation::Call if !is_constant(expr) => self.instruction(expr),
            _ => {
                let id = self.add(Kind::Equal, true, types::of_letter(b'n'), expr)?;
                self.pending.push((id, expr.clone()));
                Ok(id)
            }
        }
    }

    fn variable(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        let name = expr.as_name().ok_or_else(|| Fault::new(expr.at, "expected operands in parentheses"))?;
        if let Some(id) = self.lookup(name) {
            return Ok(id);
        }
        let id = if is_constant(expr) {
            self.add(Kind::Constant { absorbs: false }, true, types::of_letter(b'n'), expr)?
        } else {
            self.add(Kind::Value, false, ANY, expr)?
        };
        if name != "_" {
            self.bind(name, id)?;
        }
        Ok(id)
    }

    fn instruction(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        let (op, signature) = operator(expr)?;
        let ordered = expr.modifiers.contains(&"ordered");
        let id = self.add(Kind::Value, false, ANY, expr)?;
        let flags = self.required_flags(id, op, expr)?.bits();
        self.node_mut(id).kind = Kind::Match { op, flags, once: false, ordered };
        let mut args = expr.args.iter().map(|arg| self.pattern(arg)).collect::<Checked<'_, Vec<_>>>()?;
        if op.takes_literal(args.len()) {
            args.push(self.add(Kind::Value, false, types::BOOL, expr)?);
        }
        self.connect(id, args, signature, expr)?;
        self.relate_widths(id, op, expr)?;
        Ok(id)
    }
}

/// Whether a term of a pattern is written with constants alone.
fn is_constant(expr: &Expr<'_>) -> bool {
    match expr.form {
        Notation::Number | Notation::Symbol => true,
        Notation::Name => {
            expr.head.starts_with(|c: char| c.is_ascii_uppercase()) || matches!(expr.head, "true" | "false")
        }
        Notation::Call => Word::named(expr.head).is_some() || expr.args.iter().all(is_constant),
        Notation::Typed => is_constant(&expr.args[0]),
        Notation::Binding | Notation::Once | Notation::List => false,
    }
}
