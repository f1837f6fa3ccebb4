//! Metadata attached to instructions and globals.

use smallvec::SmallVec;

use super::Md;
use crate::{Context, Symbol};

/// The name of an attachment, such as `!tbaa`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MdKind(u32);

macro_rules! fixed_kinds {
    ($($name:ident = $text:literal,)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "it only numbers the constants")]
        enum Number { $($name),* }

        impl MdKind {
            $(#[doc = concat!("`!", $text, "`")] pub const $name: Self = Self(Number::$name as u32);)*

            /// The names of the kinds that every module has, in the order of their numbers.
            pub const FIXED: &[&str] = &[$($text),*];

            #[inline]
            fn fixed(name: &[u8]) -> Option<Self> {
                $(if name == $text.as_bytes() { return Some(Self::$name); })*
                None
            }
        }
    };
}

fixed_kinds! {
    DBG="dbg", TBAA="tbaa", PROF="prof", FPMATH="fpmath", RANGE="range", TBAA_STRUCT="tbaa.struct",
    INVARIANT_LOAD="invariant.load", ALIAS_SCOPE="alias.scope", NOALIAS="noalias", NONTEMPORAL="nontemporal",
    MEM_PARALLEL_LOOP_ACCESS="llvm.mem.parallel_loop_access", NONNULL="nonnull", DEREFERENCEABLE="dereferenceable",
    DEREFERENCEABLE_OR_NULL="dereferenceable_or_null", MAKE_IMPLICIT="make.implicit", UNPREDICTABLE="unpredictable",
    INVARIANT_GROUP="invariant.group", ALIGN="align", LOOP="llvm.loop", TYPE="type",
    SECTION_PREFIX="section_prefix", ABSOLUTE_SYMBOL="absolute_symbol", ASSOCIATED="associated", CALLEES="callees",
    IRR_LOOP="irr_loop", ACCESS_GROUP="llvm.access.group", CALLBACK="callback",
    PRESERVE_ACCESS_INDEX="llvm.preserve.access.index", VCALL_VISIBILITY="vcall_visibility", NOUNDEF="noundef",
    ANNOTATION="annotation", NOSANITIZE="nosanitize", FUNC_SANITIZE="func_sanitize", EXCLUDE="exclude",
    MEMPROF="memprof", CALLSITE="callsite", KCFI_TYPE="kcfi_type", PCSECTIONS="pcsections", ASSIGN_ID="DIAssignID",
    CORO_OUTSIDE_FRAME="coro.outside.frame", MMRA="mmra", NOALIAS_ADDRSPACE="noalias.addrspace",
    CALLEE_TYPE="callee_type", NOFREE="nofree", CAPTURES="captures", ALLOC_TOKEN="alloc_token",
    IMPLICIT_REF="implicit.ref",
}

impl MdKind {
    /// LLVM's number for the kind, if it is a fixed one.
    #[inline]
    pub fn fixed_number(self) -> Option<u32> {
        (self.0 < Self::FIXED.len() as u32).then_some(self.0)
    }
}

/// An interned list of attachments. The default is the empty list.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attachments(u32);

impl Attachments {
    /// The empty list.
    pub const NONE: Self = Self(0);

    /// Whether this is the empty list.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// A small number for side tables. The empty list's is zero.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

type List = SmallVec<[(MdKind, Md); 8]>;

impl Context {
    /// The kind with this name, written without `!`.
    #[inline]
    pub fn md_kind(&self, name: impl AsRef<[u8]>) -> MdKind {
        let name = name.as_ref();
        MdKind::fixed(name).unwrap_or_else(|| MdKind((MdKind::FIXED.len() + self.symbol(name).index()) as u32))
    }

    /// The name of a kind.
    #[inline]
    pub fn md_kind_name(&self, kind: MdKind) -> &[u8] {
        match MdKind::FIXED.get(kind.0 as usize) {
            Some(name) => name.as_bytes(),
            None => self.bytes(Symbol::new(kind.0 as usize - MdKind::FIXED.len())),
        }
    }

    /// Has a custom kind print after those ranked before it. A reader calls this from one thread, in input order.
    pub fn rank_md_kind(&self, kind: MdKind) {
        if kind.fixed_number().is_none() {
            self.metadata.ranked_kinds.intern(kind);
        }
    }

    /// A key that sorts kinds as writers do: the fixed ones, then the ranked ones, then the rest by name.
    pub fn md_kind_order(&self, kind: MdKind) -> impl Ord {
        let rank = || self.metadata.ranked_kinds.find(&kind).map_or(usize::MAX, |rank| MdKind::FIXED.len() + rank);
        (kind.fixed_number().map_or_else(rank, |number| number as usize), self.md_kind_name(kind))
    }

    /// Interns a list given in any order. A kind may repeat, as `!type` does on globals.
    pub fn intern_attachments(&self, list: &[(MdKind, Md)]) -> Attachments {
        if list.is_empty() {
            return Attachments::NONE;
        }
        let mut list = List::from_slice(list);
        list.sort_by_key(|&(kind, _)| (kind.fixed_number().unwrap_or(u32::MAX), self.md_kind_name(kind)));
        Attachments(self.metadata.attachments.intern_with(&list[..], || list[..].into()) as u32 + 1)
    }

    /// The entries of a list: the fixed kinds by number, then the others by name.
    #[inline]
    pub fn attachments(&self, list: Attachments) -> &[(MdKind, Md)] {
        if list.is_empty() { &[] } else { &self.metadata.attachments[list.0 as usize - 1] }
    }

    /// Every list that has been interned so far, used or not, in no reliable order.
    pub(crate) fn attachment_lists(&self) -> impl Iterator<Item = Attachments> + use<> {
        (1..=self.metadata.attachments.count() as u32).map(Attachments)
    }

    /// The entries of a list in the order that writers use.
    pub fn attachments_in_order(&self, list: Attachments) -> impl Iterator<Item = (MdKind, Md)> {
        let mut list = List::from_slice(self.attachments(list));
        list.sort_by_key(|&(kind, _)| self.md_kind_order(kind));
        list.into_iter()
    }

    /// The first attachment of a kind.
    #[inline]
    pub fn attachment(&self, list: Attachments, kind: MdKind) -> Option<Md> {
        self.attachments(list).iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    /// The list with `md` in place of its attachments of this kind. `None` removes them.
    pub fn with_attachment(&self, list: Attachments, kind: MdKind, md: impl Into<Option<Md>>) -> Attachments {
        let others = self.attachments(list).iter().copied().filter(|entry| entry.0 != kind);
        self.intern_attachments(&others.chain(md.into().map(|md| (kind, md))).collect::<List>())
    }

    /// The list with only the attachments that `keep` accepts.
    pub fn filter_attachments(&self, list: Attachments, mut keep: impl FnMut(MdKind, Md) -> bool) -> Attachments {
        let all = self.attachments(list);
        let kept: List = all.iter().copied().filter(|&(kind, md)| keep(kind, md)).collect();
        if kept.len() == all.len() { list } else { self.intern_attachments(&kept) }
    }
}
