//! From syntax to typed forms.

mod finish;
mod flags;
mod pattern;
mod term;
mod types;

use rustc_hash::FxHashSet;
use truefold_ir::{Intrinsic, Opcode, Predicate};

use crate::error::{Checked, Fault};
use crate::expand::{Definitions, alternatives};
use crate::syntax::{Expr, Notation, RuleText};
use crate::{Arm, Form, Id, Kind, Node, Operator, OperatorKind, Place, Rule, Source, TypeVar, WidthRelation};

/// How many terms a pattern may have.
pub(crate) const MAX_MATCHED: usize = 32;

pub(crate) fn rule<'a>(
    text: &RuleText<'a>,
    definitions: &Definitions<'_, 'a>,
    source: Source<'a>,
) -> Checked<'a, Rule> {
    let choices = definitions.choices(&text.loops)?;
    let mut arms = Vec::new();
    for clause in &text.clauses {
        for (guard, result) in &clause.arms {
            let (mut forms, mut seen) = (Vec::new(), FxHashSet::default());
            for choice in &choices {
                let expand = |expr: &Expr<'a>| definitions.expand(expr, choice);
                let steps =
                    clause.steps.iter().map(|(name, expr)| (*name, expr)).chain(guard.iter().map(|g| (None, g)));
                let steps: Vec<_> = steps.map(|(name, expr)| Ok((name, expand(expr)?))).collect::<Checked<'_, _>>()?;
                let result = expand(result)?;
                for pattern in alternatives(&expand(&clause.pattern)?)? {
                    let form = Lowering::default().form(&pattern, &steps, &result)?;
                    forms.extend(seen.insert(form.clone()).then_some(form));
                }
            }
            arms.push(Arm { place: Place::of(result.at, source), forms });
        }
    }
    let (name, about, place) = (text.name.to_owned(), text.about.clone(), Place::of(text.name, source));
    Ok(Rule {
        name,
        about,
        text: text.text.to_owned(),
        place,
        priority: text.priority,
        is_assumed: text.is_assumed,
        arms,
    })
}

/// A form in the making.
#[derive(Default)]
struct Lowering<'a> {
    nodes: Vec<Node>,
    /// For each node, where it was written and its type variable.
    origins: Vec<(&'a str, usize)>,
    matched: usize,
    unifier: types::Unifier,
    relations: Vec<(usize, WidthRelation, usize)>,
    names: Vec<(&'a str, Id)>,
    /// Each place where the pattern binds a name to flags.
    flag_names: Vec<(&'a str, Id)>,
    /// What must wait until every name of the pattern is bound: constant expressions, and types.
    pending: Vec<(Id, Expr<'a>)>,
}

impl<'a> Lowering<'a> {
    fn form(
        mut self,
        pattern: &Expr<'a>,
        steps: &[(Option<&'a str>, Expr<'a>)],
        result: &Expr<'a>,
    ) -> Checked<'a, Form> {
        let root = self.whole_pattern(pattern)?;
        let mut conditions = Vec::new();
        for (name, expr) in steps {
            match name {
                Some(name) => self.term(expr).and_then(|id| self.bind(name, id))?,
                None => self.conjuncts(expr, &mut conditions)?,
            }
        }
        let replacement = self.term(result)?;
        self.same_type(root, replacement, result)?;
        self.finish(conditions, replacement)
    }

    fn conjuncts(&mut self, expr: &Expr<'a>, conditions: &mut Vec<Id>) -> Checked<'a, ()> {
        if expr.form == Notation::Symbol && expr.head == "&&" {
            return expr.args.iter().try_for_each(|arg| self.conjuncts(arg, conditions));
        }
        conditions.push(self.condition(expr)?);
        Ok(())
    }

    fn condition(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        let id = self.term(expr)?;
        if !self.node(id).is_constant {
            return Err(Fault::new(expr.at, "a condition must be known when the rule is applied: use `known(...)`"));
        }
        self.constrain(id, types::BOOL, expr)?;
        Ok(id)
    }

    fn node(&self, id: Id) -> &Node {
        &self.nodes[usize::from(id)]
    }

    fn node_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[usize::from(id)]
    }

    fn type_var(&self, id: Id) -> usize {
        self.origins[usize::from(id)].1
    }

    fn add(&mut self, kind: Kind, is_constant: bool, ty: TypeVar, expr: &Expr<'a>) -> Checked<'a, Id> {
        let id = Id::try_from(self.nodes.len()).map_err(|_| Fault::new(expr.at, "the rule has too many terms"))?;
        self.nodes.push(Node { kind, args: Vec::new(), ty: 0, is_constant, name: String::new() });
        self.origins.push((expr.at, self.unifier.fresh(ty)));
        Ok(id)
    }

    fn lookup(&self, name: &str) -> Option<Id> {
        self.names.iter().find(|(bound, _)| *bound == name).map(|&(_, id)| id)
    }

    fn bind(&mut self, name: &'a str, id: Id) -> Checked<'a, ()> {
        if self.lookup(name).is_some() || term::is_built_in(name) {
            return Err(Fault::new(name, format!("`{name}` already has a meaning")));
        }
        self.names.push((name, id));
        name.clone_into(&mut self.node_mut(id).name);
        Ok(())
    }

    fn unify(&mut self, first: usize, second: usize, expr: &Expr<'a>) -> Checked<'a, ()> {
        if self.unifier.unify(first, second) { Ok(()) } else { Err(Fault::new(expr.at, "no type suits this term")) }
    }

    fn same_type(&mut self, first: Id, second: Id, expr: &Expr<'a>) -> Checked<'a, ()> {
        self.unify(self.type_var(first), self.type_var(second), expr)
    }

    fn constrain(&mut self, id: Id, ty: TypeVar, expr: &Expr<'a>) -> Checked<'a, ()> {
        let wanted = self.unifier.fresh(ty);
        self.unify(self.type_var(id), wanted, expr)
    }

    /// Applies `: i8`, `: float` or `: type(x)`.
    fn annotate(&mut self, id: Id, ty: &Expr<'a>) -> Checked<'a, ()> {
        if let ("type", [like]) = (ty.head, &ty.args[..]) {
            let like = self.term(like)?;
            return self.same_type(id, like, ty);
        }
        let unknown = || Fault::new(ty.at, "expected a type: iN, f16, f32, f64, int, float, ptr or type(x)");
        self.constrain(id, ty.as_name().and_then(types::named).ok_or_else(unknown)?, ty)
    }

    /// Gives a node its operands, and them and it the types of a signature.
    fn connect(&mut self, id: Id, args: Vec<Id>, signature: &str, expr: &Expr<'a>) -> Checked<'a, ()> {
        let letters: Vec<u8> = signature.bytes().filter(|&letter| letter != b'>').collect();
        if args.len() + 1 != letters.len() {
            return Err(Fault::new(expr.at, format!("`{}` takes {} operands", expr.head, letters.len() - 1)));
        }
        let parts: Vec<Id> = args.iter().copied().chain([id]).collect();
        for (position, (&part, &letter)) in parts.iter().zip(&letters).enumerate() {
            match letters[..position].iter().position(|&earlier| earlier == letter) {
                Some(earlier) => self.same_type(parts[earlier], part, expr)?,
                None => self.constrain(part, types::of_letter(letter), expr)?,
            }
        }
        self.node_mut(id).args = args;
        Ok(())
    }

    /// Adds what an operator asks of widths. Outside a pattern, an integer cast goes whichever way the types do.
    fn relate_widths(&mut self, id: Id, op: Operator, expr: &Expr<'a>) -> Checked<'a, ()> {
        use {Opcode::*, WidthRelation::*};
        let matched = matches!(self.node(id).kind, Kind::Match { .. });
        let (from, to) = (self.type_var(*self.node(id).args.last().unwrap_or(&id)), self.type_var(id));
        let int = types::of_class(crate::Classes::INT);
        let relation = match op.kind() {
            OperatorKind::Opcode(ZExt | SExt | FPExt) if matched => (from, Narrower, to),
            OperatorKind::Opcode(Trunc | FPTrunc) if matched => (to, Narrower, from),
            OperatorKind::Opcode(FPExt) => (from, NoWider, to),
            OperatorKind::Opcode(FPTrunc) => (to, NoWider, from),
            OperatorKind::Opcode(BitCast | PtrToInt | IntToPtr) | OperatorKind::PtrAdd => (from, AsWide, to),
            _ if op.reads_layout() => (from, AsWide, to),
            OperatorKind::Intrinsic(Intrinsic::BSWAP) => {
                return self.constrain(id, TypeVar { width_step: 16, ..int }, expr);
            }
            OperatorKind::Intrinsic(Intrinsic::UCMP | Intrinsic::SCMP) => {
                return self.constrain(id, TypeVar { min_width: 2, ..int }, expr);
            }
            _ => return Ok(()),
        };
        self.relations.push(relation);
        Ok(())
    }
}

/// The operator that a term names, after its modifiers, and its signature.
fn operator<'a>(expr: &Expr<'a>) -> Checked<'a, (Operator, &'static str)> {
    let unknown = || Fault::new(expr.at, format!("`{}` is no operator, word or definition", expr.head));
    let (mut op, signature) = Operator::named(expr.head).ok_or_else(unknown)?;
    for &modifier in expr.modifiers.iter().filter(|&&modifier| modifier != "ordered") {
        let change: fn(Predicate) -> Predicate = match modifier {
            "inverse" => Predicate::inverse,
            "swapped" => Predicate::swapped,
            "strict" => Predicate::strict,
            "nonstrict" => Predicate::non_strict,
            "signed" => |predicate| predicate.with_signedness(true),
            "unsigned" => |predicate| predicate.with_signedness(false),
            _ => return Err(Fault::new(modifier, format!("`{modifier}` is no modifier of an operator"))),
        };
        let predicate = op.predicate().ok_or_else(|| Fault::new(modifier, "only a compare can be changed so"))?;
        op = OperatorKind::Compare(change(predicate)).into();
    }
    Ok((op, signature))
}
