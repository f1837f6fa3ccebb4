//! The metadata of instructions. The target's must be among the source's.

use rustc_hash::FxHashMap;
use truefold_ir::metadata::NodeKind;
use truefold_ir::{Align, Inst, Md, MdKind, require};

use super::graph::Constraint;
use super::{Proof, SOURCE, TARGET};
use crate::machine::Code;
use crate::machine::vocabulary::{Sense, loop_has, sense_of_metadata};
use crate::validate::Digest;

/// How many ancestors of a `!tbaa` type are looked at.
const MAX_TYPE_DEPTH: usize = 16;

/// The nodes of the two sides that stand for each other. Two alias scopes may look alike, so this is one to one.
#[derive(Default)]
pub struct Correspondence([FxHashMap<Md, Md>; 2]);

/// The metadata of an instruction that is no hint.
pub fn meaningful(Code { ctx, body }: Code<'_>, inst: Inst) -> impl Iterator<Item = (MdKind, Md)> {
    ctx.attachments(body.attachments(inst))
        .iter()
        .copied()
        .filter(|it| sense_of_metadata(ctx, it.0, it.1) != Sense::Hint)
}

/// Whether a branch makes it undefined to go round its loop for ever with no effect.
pub fn must_progress(Code { ctx, body }: Code<'_>, inst: Inst) -> bool {
    ctx.attachment(body.attachments(inst), MdKind::LOOP).is_some_and(|md| loop_has(ctx, md, b"llvm.loop.mustprogress"))
}

/// What an instruction's metadata says of its result.
pub fn constraints(Code { ctx, body }: Code<'_>, inst: Inst) -> impl Iterator<Item = Constraint> {
    ctx.attachments(body.attachments(inst)).iter().filter_map(|&(kind, md)| {
        let number = |position| ctx.as_int(ctx.md_as_constant(ctx.node(md)?.item(position)?)?).cloned();
        match kind {
            MdKind::NONNULL => Some(Constraint::NonZero),
            MdKind::ALIGN => Align::from_bytes(number(0)?.to_u64()?).map(Constraint::Aligned),
            MdKind::RANGE => {
                let starts = (0..ctx.node(md)?.items().count()).step_by(2);
                starts.map(|at| number(at).zip(number(at + 1))).collect::<Option<_>>().map(Constraint::Within)
            }
            _ => None,
        }
    })
}

impl Proof<'_> {
    /// Whether the metadata of an instruction of the target promises no more than that of one of the source.
    pub(super) fn keeps_metadata(&mut self, old: Inst, new: Inst) -> bool {
        let [before, after] = self.codes;
        meaningful(after, new).all(|(kind, md)| {
            let is_namesake = |it: &(MdKind, Md)| before.ctx.md_kind_name(it.0) == after.ctx.md_kind_name(kind);
            // It speaks of which pointer is used, and not only of its value.
            kind != MdKind::INVARIANT_GROUP
                && meaningful(before, old).find(is_namesake).is_some_and(|(_, old)| {
                    self.correspond(old, md) || kind == MdKind::TBAA && self.widens(old, md).is_some()
                })
        })
    }

    /// Shows that a `!tbaa` of the target is for a whole scalar of the source's type, or of a more general one.
    fn widens(&mut self, old: Md, new: Md) -> Option<()> {
        let [before, after] = self.codes.map(|code| code.ctx);
        let (tag, mut ty) = (after.node(new)?, before.node(old)?.item(1)?);
        require(tag.items().count() == 3 && tag.item(0) == tag.item(1))?;
        for _ in 0..MAX_TYPE_DEPTH {
            if self.correspond(ty, tag.item(1)?) {
                return Some(());
            }
            ty = before.node(ty)?.item(1)?;
        }
        None
    }

    pub(super) fn correspond(&mut self, old: Md, new: Md) -> bool {
        if std::ptr::eq(self.codes[SOURCE].ctx, self.codes[TARGET].ctx) {
            return old == new;
        }
        let mut added = Vec::new();
        let is_same = self.pair_nodes(old, new, &mut added).is_some();
        for (old, new) in added.into_iter().filter(|_| !is_same) {
            self.metadata.0[SOURCE].remove(&old);
            self.metadata.0[TARGET].remove(&new);
        }
        is_same
    }

    fn pair_nodes(&mut self, old: Md, new: Md, added: &mut Vec<(Md, Md)>) -> Option<()> {
        let ([source, target], [forwards, backwards]) = (&self.versions.units, &mut self.metadata.0);
        let mut pending = vec![(old, new)];
        while let Some((old, new)) = pending.pop() {
            if forwards.get(&old) == Some(&new) {
                continue;
            }
            require(!forwards.contains_key(&old) && !backwards.contains_key(&new))?;
            forwards.insert(old, new);
            backwards.insert(new, old);
            added.push((old, new));
            match (source.ctx.node_of(old, NodeKind::Tuple), target.ctx.node_of(new, NodeKind::Tuple)) {
                (Some(old), Some(new)) => {
                    require(old.items().map(|it| it.is_some()).eq(new.items().map(|it| it.is_some())))?;
                    pending.extend(old.items().flatten().zip(new.items().flatten()));
                }
                (None, None) => require(Digest::of_metadata(source, old) == Digest::of_metadata(target, new))?,
                _ => return None,
            }
        }
        Some(())
    }
}
