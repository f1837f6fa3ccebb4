//! What `!tbaa`, `!alias.scope` and `!noalias` say of two accesses.

use smallvec::SmallVec;

use crate::{Attachments, Context, Md, MdKind, Type, require};

/// A tag whose types nest more deeply than this says nothing.
const MAX_NESTING: usize = 32;

/// A type and an offset in it, then the field at that offset, and so on through the scalar's parents to the root.
type Path = SmallVec<[(Md, u64); 8]>;

impl Context {
    /// Whether the metadata of two accesses promises that they share no byte.
    pub fn are_marked_apart(&self, first: Attachments, second: Attachments) -> bool {
        self.have_other_types(first, second) == Some(true) || self.have_other_scopes(first, second)
    }

    /// Like [`Self::are_marked_apart`], by `!alias.scope` and `!noalias` alone, which a call may have too.
    pub fn have_other_scopes(&self, first: Attachments, second: Attachments) -> bool {
        self.avoids_scopes(first, second) == Some(true) || self.avoids_scopes(second, first) == Some(true)
    }

    fn have_other_types(&self, first: Attachments, second: Attachments) -> Option<bool> {
        let (first, second) = (self.attachment(first, MdKind::TBAA)?, self.attachment(second, MdKind::TBAA)?);
        require(first != second)?;
        let (first, second) = (self.type_path(first)?, self.type_path(second)?);
        Some(first.last() == second.last() && !first.contains(&second[0]) && !second.contains(&first[0]))
    }

    /// Whether, in some domain, `avoider` excludes every scope that `access` is in.
    fn avoids_scopes(&self, avoider: Attachments, access: Attachments) -> Option<bool> {
        let list = |of, kind| Some(self.node(self.attachment(of, kind)?)?.items().flatten());
        let (excluded, scopes) = (list(avoider, MdKind::NOALIAS)?, list(access, MdKind::ALIAS_SCOPE)?);
        let domain = |scope| self.node(scope)?.item(1);
        let is_excluded = |scope| excluded.clone().any(|other| other == scope);
        let covers = |of| scopes.clone().filter(|&scope| domain(scope) == Some(of)).all(is_excluded);
        Some(scopes.clone().filter_map(domain).any(covers))
    }

    /// The most precise `!tbaa` tag that may alias all that either of two does.
    pub(crate) fn common_type_tag(&self, first: Md, second: Md) -> Option<Md> {
        let (own, other) = (self.type_path(first)?, self.type_path(second)?);
        let shared = own.iter().position(|step| other.contains(step)).filter(|&at| at + 1 < own.len())?;
        let accessed = self.node(first)?.item(1)?;
        let scalar = own.iter().position(|&(ty, _)| ty == accessed)?;
        let (base, offset) = own[shared];
        let offset = self.md_constant(self.small_int(Type::I64, offset as i64));
        Some(self.md_tuple([base, own[scalar.max(shared)].0, offset]))
    }

    /// `None` for a tag in the experimental format whose types have sizes.
    fn type_path(&self, tag: Md) -> Option<Path> {
        let number = |md| self.md_scalar_int(md)?.to_u64();
        let tag = self.node(tag)?;
        let mut path = Path::from_slice(&[(tag.item(0)?, number(tag.item(2))?)]);
        while let Some(&(md, offset)) = path.last().filter(|_| path.len() < MAX_NESTING) {
            let ty = self.node(md)?;
            let count = ty.items().len();
            if count < 2 {
                return Some(path);
            }
            ty.item(0)?.as_symbol()?;
            let start = |field: usize| if count == 2 { Some(0) } else { number(ty.item(2 * field + 2)) };
            let (mut field, mut end) = (0, count / 2);
            while end - field > 1 {
                let middle = field.midpoint(end);
                *(if start(middle)? <= offset { &mut field } else { &mut end }) = middle;
            }
            path.push((ty.item(2 * field + 1)?, offset.checked_sub(start(field)?)?));
        }
        None
    }
}
