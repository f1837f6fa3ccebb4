//! Lowering what stands between square brackets.

use truefold_ir::Flags;

use super::{Lowering, types};
use crate::error::{Checked, Fault};
use crate::syntax::{Expr, Notation};
use crate::{FlagTerm, Id, Kind, Operator};

/// The flags that a word names. `none` lets a `for` list have an entry with no flag.
fn named(word: &str) -> Option<Flags> {
    if word == "none" { Some(Flags::NONE) } else { Flags::from_keyword(word.as_bytes()) }
}

impl<'a> Lowering<'a> {
    /// The flags that a pattern's instruction must have. Other names are bound to the flags that it has.
    pub(super) fn required_flags(&mut self, id: Id, op: Operator, expr: &Expr<'a>) -> Checked<'a, Flags> {
        let mut required = Flags::NONE;
        for (item, condition) in &expr.flags {
            let Some(name) = item.as_name().filter(|_| condition.is_none()) else {
                return Err(Fault::new(item.at, "expected a flag, or a name for the instruction's flags"));
            };
            match named(name) {
                Some(flags) if op.allowed_flags().contains(flags) => required |= flags,
                Some(_) => return Err(Fault::new(item.at, format!("`{}` cannot be `{name}`", op.name()))),
                None => self.flag_names.push((name, id)),
            }
        }
        Ok(required)
    }

    /// The instructions whose flags a name is bound to.
    fn flag_sources(&self, name: &str, expr: &Expr<'a>) -> Checked<'a, Vec<Id>> {
        let sources: Vec<_> = self.flag_names.iter().filter(|(bound, _)| *bound == name).map(|&(_, id)| id).collect();
        if sources.is_empty() {
            return Err(Fault::new(expr.at, format!("`{name}` is no flag, and the pattern binds no flags to it")));
        }
        Ok(sources)
    }

    /// `f.nsw`
    pub(super) fn flag_test(&mut self, expr: &Expr<'a>) -> Checked<'a, Id> {
        let flag = |&word: &&'a str| named(word).ok_or_else(|| Fault::new(word, format!("`{word}` is no flag")));
        let flags: Flags = expr.modifiers.iter().map(flag).collect::<Checked<'_, _>>()?;
        let id = self.add(Kind::HasFlags(flags.bits()), true, types::BOOL, expr)?;
        self.node_mut(id).args = self.flag_sources(expr.head, expr)?;
        Ok(id)
    }

    /// The flags of a new instruction, less those that its operator cannot carry.
    pub(super) fn flag_terms(&mut self, op: Operator, expr: &Expr<'a>) -> Checked<'a, Vec<FlagTerm>> {
        let mut all = Vec::new();
        for (item, condition) in &expr.flags {
            let when = condition.as_ref().map(|condition| self.condition(condition)).transpose()?;
            for term in self.flag_set(item)? {
                let mask = term.mask & op.allowed_flags().bits();
                if term.from.is_empty() && mask & Flags::REWRITING.bits() != 0 {
                    return Err(Fault::new(
                        item.at,
                        "a result can only inherit `reassoc`, `arcp`, `contract` and `afn`",
                    ));
                }
                all.extend((mask != 0).then_some(FlagTerm { mask, when, ..term }));
            }
        }
        Ok(all)
    }

    /// A set of flags, as a union of intersections.
    fn flag_set(&self, expr: &Expr<'a>) -> Checked<'a, Vec<FlagTerm>> {
        if let Some(name) = expr.as_name() {
            return Ok(vec![match named(name) {
                Some(flags) => FlagTerm { mask: flags.bits(), from: Vec::new(), when: None },
                None => FlagTerm { mask: Flags::all().bits(), from: self.flag_sources(name, expr)?, when: None },
            }]);
        }
        let malformed = || Fault::new(expr.at, "flags combine with `|`, `&`, and `-` before a flag");
        let (Notation::Symbol, [left, right]) = (expr.form, &expr.args[..]) else { return Err(malformed()) };
        let (left, right) = (self.flag_set(left)?, self.flag_set(right)?);
        let both = |a: &FlagTerm, b: &FlagTerm| FlagTerm {
            mask: a.mask & b.mask,
            from: [&a.from[..], &b.from[..]].concat(),
            when: None,
        };
        match expr.head {
            "|" => Ok([left, right].concat()),
            "&" if left.len() * right.len() <= 64 => {
                Ok(left.iter().flat_map(|a| right.iter().map(|b| both(a, b))).collect())
            }
            "-" if right.iter().all(|term| term.from.is_empty()) => {
                let removed = right.iter().fold(0, |mask, term| mask | term.mask);
                Ok(left.into_iter().map(|term| FlagTerm { mask: term.mask & !removed, ..term }).collect())
            }
            _ => Err(malformed()),
        }
    }
}
