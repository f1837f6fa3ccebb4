//! Writing out `for`, `def` and `either`.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::error::{Checked, Fault};
use crate::syntax::{Definition, Expr, File, Notation};

/// How many ways one rule's `for`s, or one pattern's `either`s, may be chosen.
const MAX_CHOICES: usize = 4096;
/// How large a term may become once definitions are written out.
const MAX_TERMS: usize = 10_000;
const MAX_DEPTH: usize = 96;

/// What the names of `for` and the parameters of a definition stand for.
pub(crate) type Bindings<'a> = Vec<(&'a str, Expr<'a>)>;

pub(crate) struct Definitions<'f, 'a> {
    by_name: FxHashMap<&'a str, &'f Definition<'a>>,
    terms_left: Cell<usize>,
}

impl<'f, 'a> Definitions<'f, 'a> {
    pub fn new(prelude: &'f File<'a>, file: &'f File<'a>) -> Checked<'a, Self> {
        let mut by_name = FxHashMap::default();
        for definition in prelude.definitions.iter().chain(&file.definitions) {
            if by_name.insert(definition.name, definition).is_some() {
                return Err(Fault::new(definition.name, format!("`{}` is already defined", definition.name)));
            }
        }
        Ok(Self { by_name, terms_left: Cell::new(0) })
    }

    /// Every way to choose from a rule's `for` lists. A list may use the names of those before it.
    pub fn choices(&self, loops: &[(Vec<&'a str>, Expr<'a>)]) -> Checked<'a, Vec<Bindings<'a>>> {
        let mut choices = vec![Bindings::new()];
        for (names, list) in loops {
            let mut longer = Vec::new();
            for choice in choices {
                let mut items = Vec::new();
                gather(self.expand(list, &choice)?, names.len(), &mut items)?;
                longer.extend(items.into_iter().map(|item| {
                    choice.iter().cloned().chain(names.iter().copied().zip(item)).collect::<Bindings<'a>>()
                }));
                limit(longer.len(), list)?;
            }
            choices = longer;
        }
        Ok(choices)
    }

    /// A term with its bound names and definitions written out.
    pub fn expand(&self, expr: &Expr<'a>, bindings: &Bindings<'a>) -> Checked<'a, Expr<'a>> {
        self.terms_left.set(MAX_TERMS);
        self.write_out(expr, bindings, 0)
    }

    fn write_out(&self, expr: &Expr<'a>, bindings: &[(&'a str, Expr<'a>)], depth: usize) -> Checked<'a, Expr<'a>> {
        if depth > MAX_DEPTH || self.terms_left.replace(self.terms_left.get().saturating_sub(1)) == 0 {
            return Err(Fault::new(expr.at, "this term is too large once its definitions are written out"));
        }
        let bound = |name: &str| bindings.iter().rev().find(|(key, _)| *key == name).map(|(_, value)| value);
        let inner = |inner: &Expr<'a>| self.write_out(inner, bindings, depth + 1);
        let mut term = Expr { at: expr.at, ..Expr::new(expr.form, expr.head, Vec::new()) };
        if matches!(expr.form, Notation::Name | Notation::Call | Notation::Binding)
            && let Some(value) = bound(expr.head)
        {
            term = self.write_out(value, &[], depth + 1)?;
            if expr.form != Notation::Name && term.form != Notation::Name {
                return Err(Fault::new(expr.at, format!("`{}` does not stand for a name here", expr.head)));
            }
        }
        if expr.form != Notation::Name {
            term.form = expr.form;
            term.args = expr.args.iter().map(inner).collect::<Checked<'_, _>>()?;
        }
        let modifiers: Vec<_> = expr.modifiers.iter().map(|&m| bound(m).and_then(Expr::as_name).unwrap_or(m)).collect();
        let flag = |(flags, when): &(_, Option<_>)| Ok((inner(flags)?, when.as_ref().map(inner).transpose()?));
        decorate(&mut term, &modifiers, &expr.flags.iter().map(flag).collect::<Checked<'_, Vec<_>>>()?);
        self.apply_definition(term, depth)
    }

    fn apply_definition(&self, term: Expr<'a>, depth: usize) -> Checked<'a, Expr<'a>> {
        // A definition with parameters may be named alone, as an item of a list.
        let applies = |d: &&&Definition<'_>| {
            term.form == Notation::Call || term.form == Notation::Name && d.parameters.is_empty()
        };
        let Some(definition) = self.by_name.get(term.head).filter(applies) else { return Ok(term) };
        if definition.parameters.len() != term.args.len() {
            return Err(Fault::new(
                term.at,
                format!("`{}` takes {} arguments", term.head, definition.parameters.len()),
            ));
        }
        let arguments: Bindings<'a> = definition.parameters.iter().copied().zip(term.args).collect();
        let mut body = self.write_out(&definition.body, &arguments, depth + 1)?;
        decorate(&mut body, &term.modifiers, &term.flags);
        Ok(Expr { at: term.at, ..body })
    }
}

/// Adds modifiers and flags to a term's operator, or to that of each of its alternatives.
fn decorate<'a>(term: &mut Expr<'a>, modifiers: &[&'a str], flags: &[(Expr<'a>, Option<Expr<'a>>)]) {
    if is_either(term) {
        term.args.iter_mut().for_each(|alternative| decorate(alternative, modifiers, flags));
    } else if matches!(term.form, Notation::Once | Notation::Binding | Notation::Typed) {
        decorate(&mut term.args[0], modifiers, flags);
    } else {
        term.modifiers.extend(modifiers);
        term.flags.extend_from_slice(flags);
    }
}

fn is_either(expr: &Expr<'_>) -> bool {
    expr.form == Notation::Call && expr.head == "either"
}

/// Collects the items of a list, each a tuple of `arity` terms. Lists within it are spliced in.
fn gather<'a>(list: Expr<'a>, arity: usize, items: &mut Vec<Vec<Expr<'a>>>) -> Checked<'a, ()> {
    if list.form != Notation::List && arity == 1 {
        items.push(vec![list]);
    } else if list.form == Notation::List && (arity == 1 || list.args.iter().all(|item| item.form == Notation::List)) {
        list.args.into_iter().try_for_each(|item| gather(item, arity, items))?;
    } else if list.form == Notation::List && list.args.len() == arity {
        items.push(list.args);
    } else {
        return Err(Fault::new(list.at, format!("expected a tuple of {arity} terms")));
    }
    Ok(())
}

/// Every pattern that a choice at each `either` gives.
pub(crate) fn alternatives<'a>(pattern: &Expr<'a>) -> Checked<'a, Vec<Expr<'a>>> {
    let mut all = Vec::new();
    if is_either(pattern) {
        for alternative in &pattern.args {
            all.extend(alternatives(alternative)?);
            limit(all.len(), pattern)?;
        }
        return Ok(all);
    }
    all.push(pattern.clone());
    for (position, arg) in pattern.args.iter().enumerate().filter(|(_, arg)| has_either(arg)) {
        let options = alternatives(arg)?;
        limit(all.len() * options.len(), pattern)?;
        let with = |(term, option): (&Expr<'a>, &Expr<'a>)| {
            let mut term = term.clone();
            term.args[position] = option.clone();
            term
        };
        all = all.iter().flat_map(|term| options.iter().map(move |option| (term, option))).map(with).collect();
    }
    Ok(all)
}

fn has_either(expr: &Expr<'_>) -> bool {
    is_either(expr) || expr.args.iter().any(has_either)
}

fn limit<'a>(count: usize, at: &Expr<'a>) -> Checked<'a, ()> {
    if count <= MAX_CHOICES { Ok(()) } else { Err(Fault::new(at.at, format!("more than {MAX_CHOICES} choices"))) }
}
