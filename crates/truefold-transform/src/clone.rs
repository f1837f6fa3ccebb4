//! Copying instructions and blocks within a function. Threading, rotation, unswitching and unrolling are policies on
//! top of this.
//!
//! ```text
//! %y = add i32 %x, 1        %y.1 = add i32 7, 1          ; with 7 standing for %x
//! %z = mul i32 %y, %y  =>   %z.1 = mul i32 %y.1, %y.1
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{Block, Editor, Inst, Opcode, Position, Value};

use crate::ScopeRenewal;

/// What stands for each value and block in a copy. What it does not name stands for itself.
#[derive(Clone, Default)]
pub struct CloneMap(FxHashMap<Value, Value>);

impl CloneMap {
    /// Has `new` stand for `old`. An instruction that has such a value beforehand is not copied.
    pub fn insert(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        self.0.insert(old.into(), new.into());
    }

    /// What stands for a value.
    pub fn value(&self, old: impl Into<Value>) -> Value {
        let old = old.into();
        if old.is_const() { old } else { self.0.get(&old).copied().unwrap_or(old) }
    }

    /// What stands for a block.
    pub fn block(&self, old: Block) -> Block {
        self.value(old).as_block().expect("a block stands for a block")
    }

    /// Whether something has been said to stand for a value or a block.
    pub fn has(&self, old: impl Into<Value>) -> bool {
        self.0.contains_key(&old.into())
    }
}

/// Copies instructions and debug records, each of which comes after those that it uses, to the end of a block or
/// before an instruction. They must be ones that may be duplicated.
pub fn clone_insts(editor: &mut Editor<'_>, items: &[Inst], at: Position, map: &mut CloneMap) {
    debug_assert!(matches!(at, Position::Before(_) | Position::End(_)));
    let mut scopes = ScopeRenewal::of_declared(editor, items.iter().copied());
    for &item in items {
        if !map.has(item) {
            clone_item(editor, item, at, map, &mut scopes);
        }
    }
}

/// Copies blocks, in any order, to new ones that are written before `before` or else last.
///
/// Edges among the blocks become edges among the copies. The caller sees to the rest: a copied phi keeps its arms from
/// outside, the phis of the blocks that the copies leave for get no arm, and uses outside keep the original values.
pub fn clone_blocks(editor: &mut Editor<'_>, blocks: &[Block], before: Option<Block>, map: &mut CloneMap) {
    let mut scopes = ScopeRenewal::of_declared(editor, blocks.iter().flat_map(|&block| editor.insts(block)));
    for &block in blocks {
        let copy = editor.add_block("", before);
        editor.derive_name(copy, block, "");
        map.insert(block, copy);
    }
    // The operands whose copies do not exist yet.
    let mut ahead = Vec::new();
    for &block in blocks {
        let (at, mut next) = (Position::End(map.block(block)), editor.first_item(block));
        while let Some(item) = next {
            next = editor.next_item(item);
            if map.has(item) {
                continue;
            }
            let is_ahead = |inst: Inst| editor.parent(inst).is_some_and(|home| map.has(home)) && !map.has(inst);
            let operands = editor.operands(item).iter().enumerate();
            ahead.extend(operands.filter(|(_, it)| it.as_inst().is_some_and(is_ahead)).map(|(at, _)| (item, at)));
            clone_item(editor, item, at, map, &mut scopes);
        }
    }
    for (item, position) in ahead {
        let copy = map.value(item).as_inst().expect("it has been copied");
        editor.set_operand(copy, position, map.value(editor.operand(item, position)));
    }
}

fn clone_item(editor: &mut Editor<'_>, item: Inst, at: Position, map: &mut CloneMap, scopes: &mut ScopeRenewal) {
    let mut operands = SmallVec::<[Value; 8]>::from_slice(editor.operands(item));
    for operand in &mut operands {
        *operand = match editor.defined_by(*operand, Opcode::LocalMetadata) {
            Some(wrapper) => {
                let wrapped: SmallVec<[Value; 2]> = editor.operands(wrapper).iter().map(|&it| map.value(it)).collect();
                editor.wrap_as_metadata(*editor.op(wrapper), &wrapped).into()
            }
            None => map.value(*operand),
        };
    }
    let copy = editor.insert_like(at, *editor.op(item), &operands, editor.location(item), editor.attachments(item));
    editor.derive_name(copy, item, "");
    scopes.apply(editor, copy);
    map.insert(item, copy);
}
