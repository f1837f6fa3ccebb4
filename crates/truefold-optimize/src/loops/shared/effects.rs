//! What a loop does to memory, and what it is sure to do.

use smallvec::{SmallVec, smallvec};
use truefold_analysis::memory::{Aliases, Location, Region};
use truefold_ir::{Attachments, Block, Editor, Inst, Intrinsic, Md, MdKind, Opcode};

use super::LoopView;

/// How many blocks are searched for what is certain.
const MAX_BLOCKS: usize = 32;
/// How many questions about aliases one loop may ask: some to begin with, and some for each access.
const QUERIES: usize = 1000;
const QUERIES_PER_ACCESS: usize = 8;

/// The instructions that the first iteration reaches whenever the loop is entered.
///
/// LLVM calls these "guaranteed to execute".
pub(crate) struct Certain {
    blocks: SmallVec<[Block; 4]>,
    /// The first instruction that the next may not follow.
    stop: Option<Inst>,
}

impl Certain {
    pub fn new(editor: &Editor<'_>, view: &LoopView) -> Self {
        let mut certain = Self { blocks: SmallVec::new(), stop: None };
        // The blocks that some path has been followed to, but not yet through.
        let mut open: SmallVec<[Block; 8]> = smallvec![view.header];
        for (position, &block) in view.blocks().iter().enumerate().take(MAX_BLOCKS) {
            open.retain(|other| *other != block);
            certain.blocks.extend(open.is_empty().then_some(block));
            let goes_on = |to| view.contains(to) && !view.blocks()[..=position].contains(&to);
            certain.stop = editor.insts(block).find(|&inst| match editor.opcode(inst) {
                Opcode::Br | Opcode::Switch => !editor.successors(block).all(goes_on),
                _ => !editor.always_continues(editor.ctx, inst),
            });
            if certain.stop.is_some() {
                break;
            }
            open.extend(editor.successors(block));
        }
        certain
    }

    pub fn includes(&self, editor: &Editor<'_>, inst: Inst) -> bool {
        let block = editor.block_of(inst);
        self.blocks.contains(&block)
            && self.stop.is_none_or(|stop| editor.parent(stop) != Some(block) || !editor.comes_before(stop, inst))
    }
}

/// The instructions of a loop that touch memory.
pub(crate) struct Effects {
    /// Those that may write, calls first since they most often settle a question.
    pub writers: Vec<Inst>,
    /// Those that may only read.
    pub readers: Vec<Inst>,
    /// Whether some instruction may unwind out of the function, or never end.
    pub may_stop: bool,
    /// The alias scopes that each iteration opens anew.
    scopes: SmallVec<[Md; 2]>,
    queries: usize,
}

impl Effects {
    pub fn new(editor: &Editor<'_>, view: &LoopView) -> Self {
        let ctx = editor.ctx;
        let (mut writers, mut readers, mut scopes, mut may_stop) = (Vec::new(), Vec::new(), SmallVec::new(), false);
        for inst in view.insts(editor).filter(|&inst| !editor.opcode(inst).is_pure()) {
            match editor.intrinsic_of(inst) {
                Some(Intrinsic::ASSUME) => continue,
                Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => {
                    let list = ctx.as_metadata(editor.arguments(inst)[0]).and_then(|list| ctx.node(list));
                    scopes.extend(list.into_iter().flat_map(|list| list.items().flatten()));
                }
                _ if editor.may_write(ctx, inst) => writers.push(inst),
                _ => readers.extend(editor.may_read(ctx, inst).then_some(inst)),
            }
            may_stop |= editor.may_throw(ctx, inst) || !editor.will_return(ctx, inst);
        }
        writers.sort_by_key(|&inst| !editor.opcode(inst).is_call());
        let queries = QUERIES + QUERIES_PER_ACCESS * (writers.len() + readers.len());
        Self { writers, readers, may_stop, scopes, queries }
    }

    /// The metadata of an access that also holds against the accesses of other iterations.
    pub fn lasting_tags(&self, editor: &Editor<'_>, tags: Attachments) -> Attachments {
        let ctx = editor.ctx;
        let is_renewed =
            |list| ctx.node(list).is_some_and(|it| it.items().flatten().any(|it| self.scopes.contains(&it)));
        let lasts = |kind, list| !(matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS) && is_renewed(list));
        if self.scopes.is_empty() { tags } else { ctx.filter_attachments(tags, lasts) }
    }

    /// A region with only its [lasting tags](Self::lasting_tags).
    pub fn lasting(&self, editor: &Editor<'_>, region: Region) -> Region {
        Region { tags: self.lasting_tags(editor, region.tags), ..region }
    }

    /// Whether any iteration may change a region whose address is invariant, but through the accesses in `own`.
    pub fn may_write(&mut self, editor: &Editor<'_>, aliases: &mut Aliases, region: Region, own: &[Inst]) -> bool {
        let place = Location::new(editor, self.lasting(editor, region));
        any_of(editor, &self.writers, own, &mut self.queries, |inst| aliases.may_write_at(editor, inst, &place))
    }

    /// Like [`Self::may_write`], for reading.
    pub fn may_read(&mut self, editor: &Editor<'_>, aliases: &mut Aliases, region: Region, own: &[Inst]) -> bool {
        let place = Location::new(editor, self.lasting(editor, region));
        let mut reads = |inst| aliases.may_read_at(editor, inst, &place);
        [&self.writers, &self.readers].into_iter().any(|list| any_of(editor, list, own, &mut self.queries, &mut reads))
    }
}

/// Whether a test holds of some instruction that is not in `own`. Once the queries are used up, it does of each.
fn any_of(
    editor: &Editor<'_>,
    list: &[Inst],
    own: &[Inst],
    queries: &mut usize,
    mut test: impl FnMut(Inst) -> bool,
) -> bool {
    list.iter().any(|inst| {
        *queries = queries.saturating_sub(1);
        *queries == 0 || !own.contains(inst) && !editor.is_erased(*inst) && test(*inst)
    })
}
