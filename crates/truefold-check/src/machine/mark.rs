//! What the target carries that the machine gives no meaning to. It is justified only by the source's carrying the
//! same, on the same values.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use truefold_ir::{AttrKind, Flags, Inst, Int, Intrinsic, MdKind, Opcode};

use super::call::Site;
use super::conduct::Promises;
use super::vocabulary::{Clause, Sense, changed_clause, sense_of_metadata};
use super::{Code, Lanes, Machine, all_refine};
use crate::meaning::Lane;
use crate::term::{Key, Term};
use crate::validate::Digest;

/// How inexact an operation may be: its flags, and the error in its `!fpmath` as the bits of a `float`.
#[derive(Clone, Copy, Default)]
struct Liberty {
    flags: Flags,
    error: u128,
}

impl Liberty {
    fn union(self, other: Self) -> Self {
        Self { flags: self.flags | other.flags, error: self.error.max(other.error) }
    }

    fn intersection(self, other: Self) -> Self {
        Self { flags: self.flags & other.flags, error: self.error.min(other.error) }
    }

    fn includes(self, other: Self) -> bool {
        self.flags.contains(other.flags) && (self.error >= other.error || self.flags.contains(Flags::AFN))
    }
}

/// A call, as far as its attributes are not modelled.
struct Manner<'t> {
    clauses: Rc<[Clause]>,
    happens: Term<'t>,
    args: Lanes<'t>,
}

/// What one run has carried.
#[derive(Default)]
pub(super) struct Marks<'t> {
    /// For each piece of metadata, when it was met and on what operands.
    metadata: FxHashMap<Key, Vec<(Term<'t>, Lanes<'t>)>>,
    /// By callee.
    manners: FxHashMap<Option<Key>, Vec<Manner<'t>>>,
    /// By callee, the paths to the calls that may not be made to depend on other conditions.
    anchors: FxHashMap<Option<Key>, Vec<Term<'t>>>,
    liberties: FxHashMap<Key, Liberty>,
    /// What some operation allows, and what all that round do.
    most: Liberty,
    least: Option<Liberty>,
    /// The constants with `inrange`.
    bounded: Vec<Key>,
}

impl<'t> Machine<'t, '_> {
    pub(super) fn mark_metadata(&mut self, Code { ctx, body }: Code<'_>, inst: Inst, operands: &[Lanes<'t>]) {
        for &(kind, md) in ctx.attachments(body.attachments(inst)) {
            if self.setup.is_program || sense_of_metadata(ctx, kind, md) != Sense::Promise {
                continue;
            }
            let name = ctx.md_kind_name(kind);
            let (key, operands) = (Key::new((name, Digest::of_metadata(self.setup.unit, md))), operands.concat());
            if let Some(source) = &self.source {
                let earlier = source.marks.metadata.get(&key).into_iter().flatten();
                let is_old =
                    self.terms.any(earlier.map(|(happens, old)| *happens & all_refine(self.terms, old, &operands)));
                self.hint_if(!is_old, || format!("!{} is not modelled", name.escape_ascii()));
                self.suspect(!is_old, "it has new metadata");
                // It speaks of which pointer is used, and not only of its value.
                if kind == MdKind::INVARIANT_GROUP {
                    self.note_limit("!invariant.group is not modelled");
                }
                continue;
            }
            // Passes act on these.
            self.doubt_if(self.terms.bool([MdKind::INVARIANT_GROUP, MdKind::CALLEES].contains(&kind)));
            let happens = self.is_here();
            self.marks.metadata.entry(key).or_default().push((happens, operands));
        }
    }

    /// Notes a constant with `inrange`.
    pub(super) fn mark_bounds(&mut self, pointers: &[Lane<'t>], bounds: &(Int, Int)) {
        let key = Key::new((pointers.iter().map(|lane| lane.bits).collect::<Vec<_>>(), bounds));
        let is_new = self.source.as_ref().is_some_and(|source| !source.marks.bounded.contains(&key));
        self.regardless(|machine| machine.suspect(machine.terms.bool(is_new), "a new inrange is broken"));
        self.marks.bounded.push(key);
    }

    /// Compares the clauses of a call with those of the source's calls to the same function.
    pub(super) fn mark_call(&mut self, site: &Site<'t, '_>) {
        let (terms, args) = (self.terms, site.args.concat());
        self.anchor(site);
        let Some(source) = &self.source else {
            let manner = Manner { clauses: site.clauses.clone(), happens: self.is_here(), args };
            return self.marks.manners.entry(site.key).or_default().push(manner);
        };
        let earlier = source.marks.manners.get(&site.key).map_or(&[][..], |manners| manners);
        let changed = match earlier {
            [] => changed_clause(&site.declared_clauses, &site.clauses),
            _ => earlier.iter().find_map(|manner| changed_clause(&manner.clauses, &site.clauses)),
        };
        let Some(name) = changed.map(str::to_owned) else { return };
        let alike = earlier.iter().filter(|manner| changed_clause(&manner.clauses, &site.clauses).is_none());
        let is_new = !terms.any(alike.map(|manner| manner.happens & all_refine(terms, &manner.args, &args)));
        self.hint_if(is_new, || format!("a call differs in {name}, which is not modelled"));
        self.suspect(is_new, "it has other attributes");
    }

    /// The threads that make a convergent call together must stay the same, so it must be made on the same inputs.
    fn anchor(&mut self, site: &Site<'t, '_>) {
        let is_convergent = |promises: &Promises| promises.has(AttrKind::Convergent);
        let Code { ctx, body } = site.code;
        let stays = is_convergent(&site.promises) || body.call_has(ctx, site.inst, AttrKind::NoDuplicate);
        let (path, own) = (self.state.path, self.marks.anchors.get(&site.key).map_or(0, Vec::len));
        let earlier = self.source.as_ref().and_then(|source| source.marks.anchors.get(&site.key));
        if !stays && earlier.is_none() {
            return;
        }
        if self.source.is_some() {
            let twin = earlier.and_then(|paths| paths.iter().find(|&&it| it == path).or(paths.get(own)));
            let has_moved = twin.map_or(path, |&twin| twin.ne(path));
            self.hint_if(has_moved, || "a convergent call is made under other conditions".into());
            self.regardless(|machine| machine.suspect(has_moved, "it is convergent, and has moved"));
            let own = &self.scopes[0];
            let is_concealed = own.old.as_ref().is_some_and(is_convergent) && !is_convergent(&own.promises);
            self.suspect(self.terms.bool(is_concealed), "its caller is no longer convergent");
        }
        self.marks.anchors.entry(site.key).or_default().push(path);
    }

    /// The formulas take an operation as exact, whatever its flags allow. So one that rounds may have only the liberties
    /// that the source has for the same operation, or for all.
    pub(super) fn mark_liberty(&mut self, Code { ctx, body }: Code<'_>, inst: Inst, operands: &[Lanes<'t>]) {
        use Intrinsic as I;
        let op = body.op(inst);
        if self.setup.is_program || !op.allowed_flags(ctx).contains(Flags::FAST) {
            return;
        }
        let error = |md| Some(ctx.as_float(ctx.md_as_constant(ctx.node(md)?.item(0)?)?)?.bits());
        let error = ctx.attachment(body.attachments(inst), MdKind::FPMATH).and_then(error).unwrap_or(0);
        let own = Liberty { flags: op.flags & Flags::REWRITING, error };
        let is_exact = |id| matches!(id, I::FABS | I::COPYSIGN | I::MINNUM | I::MAXNUM | I::MINIMUM | I::MAXIMUM);
        let rounds = op.opcode.is_float_binary()
            || op.opcode == Opcode::Call && !body.intrinsic(ctx, inst).is_some_and(is_exact);
        let mut numbers: Vec<_> =
            operands.iter().flatten().map(|lane| lane.number().map_or(lane.bits, |it| it.bits).index()).collect();
        numbers.sort_unstable();
        let key = Key::new((op.opcode, numbers));
        if let Some(source) = self.source.as_ref().map(|source| &source.marks) {
            let same = source.liberties.get(&key).copied().unwrap_or_default();
            if !source.least.filter(|_| rounds).unwrap_or(source.most).union(same).includes(own) {
                self.note_limit("it is right if the new fast-math flags are not used");
            }
            return;
        }
        let marks = &mut self.marks;
        marks.most = marks.most.union(own);
        if rounds {
            marks.least = Some(marks.least.map_or(own, |least| least.intersection(own)));
            marks.liberties.entry(key).and_modify(|old| *old = old.intersection(own)).or_insert(own);
        }
    }
}
