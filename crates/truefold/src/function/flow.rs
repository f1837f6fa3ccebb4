//! Dominators and loops.

use super::{Block, Function};
use crate::Result;

/// A natural loop: a header, and the blocks that it dominates and that can come back to it.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Loop<'f> {
    /// The block through which it is entered.
    pub header: Block<'f>,
    /// All its blocks, those of inner loops too.
    pub blocks: Vec<Block<'f>>,
    /// The header of the loop around it.
    pub parent: Option<Block<'f>>,
}

/// The graph of blocks. Answers are kept until an edge changes. It is an error if the function is not finished.
///
/// ```
/// let text = "define void @f(i1 %c) { br label %again  again: br i1 %c, label %again, label %end  end: ret void }";
/// truefold::Module::read(text)?.inspect(|f| {
///     let [entry, again, end] = f.blocks()[..] else { panic!() };
///     assert_eq!(f.immediate_dominator(end).unwrap(), Some(again));
///     assert!(f.dominates(entry, end).unwrap() && f.loops().unwrap()[0].blocks == [again]);
/// });
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// The last block that every path to a block goes through. The entry, and a block that no path reaches, have none.
    pub fn immediate_dominator(&self, block: Block<'f>) -> Result<Option<Block<'f>>> {
        self.verify().map(|()| self.editor().dominators().immediate(block.0).map(Block::new))
    }

    /// Whether every path to `block` goes through `dominator`.
    pub fn dominates(&self, dominator: Block<'f>, block: Block<'f>) -> Result<bool> {
        self.verify().map(|()| self.editor().dominators().dominates(dominator.0, block.0))
    }

    /// The blocks that some path reaches, each before its successors but for the edges that close a cycle.
    pub fn reverse_postorder(&self) -> Result<Vec<Block<'f>>> {
        self.verify().map(|()| truefold_ir::reverse_postorder(self.body()).into_iter().map(Block::new).collect())
    }

    /// Its natural loops.
    pub fn loops(&self) -> Result<Vec<Loop<'f>>> {
        let forest = self.verify().map(|()| self.editor().loops())?;
        let lift = |this| Loop {
            header: Block::new(forest.header(this)),
            blocks: forest.blocks(this).iter().copied().map(Block::new).collect(),
            parent: forest.parent(this).map(|outer| Block::new(forest.header(outer))),
        };
        Ok(forest.loops().map(lift).collect())
    }
}
