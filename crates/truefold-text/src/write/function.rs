//! Functions: their blocks, and the operands of their instructions.

use std::cell::OnceCell;

use truefold_ir::{AttrSet, Block, BlockLists, Body, Const, Detail, Global, Md, Opcode, Type, Value, ValueMap};

use super::UNKNOWN;
use super::locals::{Label, for_each_local};
use super::numbering::Numbering;
use super::snippet::{Glossary, Memo, Pool, Snippet};
use super::text::Text;

/// The column where the comment that lists a block's predecessors starts.
const COMMENT_COLUMN: usize = 50;

#[derive(Clone, Copy)]
struct Operand {
    ty: Snippet,
    value: Snippet,
}

/// Writes one function after another, and keeps the text of all that comes up again.
pub(super) struct FunctionWriter<'a> {
    pub numbering: &'a Numbering<'a>,
    pub alignments: Memo,
    pub attachments: Memo,
    pub attribute_comments: Memo,
    pub flags: Memo,
    pub group_references: Memo,
    pub masks: Memo,
    pub predicates: Memo,
    attribute_sets: Memo,
    pool: Pool,
    types: Glossary<Type>,
    expressions: Glossary<Md>,
    /// The values of the current function, and the constants that have been met.
    operands: ValueMap<Operand>,
    predecessors: OnceCell<BlockLists>,
}

impl<'a> FunctionWriter<'a> {
    pub fn new(numbering: &'a Numbering<'a>) -> Self {
        Self {
            numbering,
            alignments: Memo::default(),
            attachments: Memo::default(),
            attribute_comments: Memo::default(),
            flags: Memo::default(),
            group_references: Memo::default(),
            masks: Memo::default(),
            predicates: Memo::default(),
            attribute_sets: Memo::default(),
            pool: Pool::default(),
            types: Glossary::new(),
            expressions: Glossary::new(),
            operands: ValueMap::new(Operand { ty: Snippet::MISSING, value: Snippet::MISSING }),
            predecessors: OnceCell::new(),
        }
    }

    /// Spells the values of a body, whose instructions can then be written.
    pub fn enter(&mut self, body: &Body) {
        body.prefetch();
        self.operands.reset(body);
        self.predecessors.take();
        for_each_local(
            body,
            #[inline]
            |local, ty, label| self.relabel(local, ty, label),
        );
    }

    /// Spells one local value.
    #[inline]
    pub fn relabel(&mut self, local: Value, ty: Type, label: Label<'_>) {
        let value = label.number().and_then(Snippet::numbered);
        let value = value.unwrap_or_else(|| self.pool.add(move |out| label.write(out.put("%"))));
        let operand = Operand { ty: self.type_snippet(ty), value };
        self.operands.set(local, operand);
    }

    pub fn predecessors(&self, body: &Body) -> &BlockLists {
        self.predecessors.get_or_init(|| BlockLists::predecessors(body))
    }

    pub fn function(&mut self, out: &mut Text, global: Global, body: Option<&Body>) {
        let Some(body) = body else {
            self.header(out, global, false);
            out.put("\n");
            return;
        };
        self.enter(body);
        self.header(out, global, true);
        out.put(" {");
        let mut blocks = body.blocks();
        if let Some(entry) = blocks.next() {
            if let Some(name) = body.name(entry) {
                out.put("\n").name(name).put(":");
            }
            self.items(out, body, entry);
        }
        for block in blocks {
            self.block_heading(out, body, block);
            self.items(out, body, block);
        }
        out.put("}\n");
    }

    fn block_heading(&self, out: &mut Text, body: &Body, block: Block) {
        let predecessors = &self.predecessors(body)[block];
        let start = out.put("\n").len();
        out.put(self.spelling(block.into()).strip_prefix(b"%").unwrap_or_default());
        let padding = COMMENT_COLUMN.saturating_sub(out.put(":").len() - start).max(1);
        out.put_prefix(&[b' '; COMMENT_COLUMN], padding);
        if predecessors.is_empty() {
            out.put("; No predecessors!");
        } else {
            // LLVM lists the uses of a block from the newest to the oldest.
            out.put("; preds = ").list(predecessors.iter().rev(), |out, &from| self.local(out, from.into()));
        }
    }

    #[inline(never)]
    fn items(&mut self, out: &mut Text, body: &Body, block: Block) {
        for item in body.items(block) {
            self.item(out.put("\n  "), body, item);
        }
        out.put("\n");
    }

    #[inline]
    fn type_snippet(&mut self, ty: Type) -> Snippet {
        *self.types.get(&mut self.pool, ty, |out| self.numbering.ty(out, ty))
    }

    #[inline]
    pub fn ty(&mut self, out: &mut Text, ty: Type) {
        let snippet = self.types.get(&mut self.pool, ty, |out| self.numbering.ty(out, ty));
        self.pool.paste(out, snippet);
    }

    pub fn expression(&mut self, out: &mut Text, md: Md) {
        let snippet = self.expressions.get(&mut self.pool, md, |out| self.numbering.metadata(out, md));
        self.pool.paste(out, snippet);
    }

    /// Each attribute, with a space before it.
    #[inline]
    pub fn attributes(&mut self, out: &mut Text, set: AttrSet) {
        if !set.is_empty() {
            self.attribute_sets.put(out, set.index(), |out| self.numbering.attributes(out, set));
        }
    }

    fn spelling(&self, local: Value) -> &[u8] {
        self.operands.get(local).map_or(&[], |operand| self.pool.text(&operand.value))
    }

    /// An argument, an instruction or a block of the current function.
    #[inline]
    pub fn local(&self, out: &mut Text, local: Value) {
        if let Some(operand) = self.operands.get(local) {
            self.pool.paste(out, &operand.value);
        }
    }

    /// An operand without its type.
    #[inline]
    pub fn value(&mut self, out: &mut Text, body: &Body, value: Value) {
        if !self.operands.get(value).is_some_and(|operand| operand.value.try_paste(out)) {
            self.long_or_new_value(out, body, value);
        }
    }

    /// The type of an operand.
    #[inline]
    pub fn type_of(&mut self, out: &mut Text, body: &Body, value: Value) {
        if !self.operands.get(value).is_some_and(|operand| operand.ty.try_paste(out)) {
            self.long_or_new_type(out, body, value);
        }
    }

    /// An operand with its type.
    #[inline(always)]
    pub fn typed(&mut self, out: &mut Text, body: &Body, value: Value) {
        match self.operands.get(value) {
            Some(operand) if operand.ty.try_paste(out) => {
                if !operand.value.try_paste(out.put(" ")) {
                    self.long_or_new_value(out, body, value);
                }
            }
            _ => {
                self.long_or_new_type(out, body, value);
                self.long_or_new_value(out.put(" "), body, value);
            }
        }
    }

    /// A space and a list of operands, if there are any. The commonest instructions each have a copy of this loop.
    #[inline]
    pub fn typed_operands(&mut self, out: &mut Text, body: &Body, values: &[Value]) {
        let mut separator = (b"  ", 1);
        for &value in values {
            self.typed(out.put_prefix(separator.0, separator.1), body, value);
            separator = (b", ", 2);
        }
    }

    #[inline(never)]
    pub fn typed_list(&mut self, out: &mut Text, body: &Body, values: &[Value]) {
        out.list(values, |out, &value| self.typed(out, body, value));
    }

    #[inline(never)]
    fn long_or_new_type(&mut self, out: &mut Text, body: &Body, value: Value) {
        if value.slot().is_none_or(|slot| slot < body.slot_count()) {
            self.ty(out, body.type_of(self.numbering.ctx, value));
        }
    }

    /// Besides long values, this meets new constants, wrapped metadata, and values that are not in the function.
    #[inline(never)]
    fn long_or_new_value(&mut self, out: &mut Text, body: &Body, value: Value) {
        if let Some(operand) = self.operands.get(value).filter(|operand| !operand.value.is_missing()) {
            return self.pool.paste(out, &operand.value);
        }
        if let Some(constant) = value.as_const() {
            return self.new_constant(out, constant);
        }
        let is_inside = |value: &Value| value.slot().is_none_or(|slot| slot < body.slot_count());
        let wrapper = |value: Value| body.defined_by(Some(value).filter(is_inside)?, Opcode::LocalMetadata);
        match wrapper(value).map(|inst| (body.op(inst).detail, body.operands(inst))) {
            Some((Detail::LocalMetadata { list }, values)) if values.iter().all(|&it| wrapper(it).is_none()) => {
                self.described(out, body, values, list);
            }
            _ => _ = out.put(UNKNOWN),
        }
    }

    fn new_constant(&mut self, out: &mut Text, constant: Const) {
        let ty = self.type_snippet(self.numbering.ctx.const_type(constant));
        let value = self.pool.add(|out| self.numbering.constant(out, constant));
        self.operands.set(constant.into(), Operand { ty, value });
        self.pool.paste(out, &value);
    }

    /// Values as metadata: one, or a `DIArgList`.
    pub fn described(&mut self, out: &mut Text, body: &Body, values: &[Value], is_list: bool) {
        out.put_if(is_list, "!DIArgList(").list(values, |out, &value| match self.numbering.ctx.as_metadata(value) {
            Some(_) => self.value(out, body, value),
            None => self.typed(out, body, value),
        });
        out.put_if(is_list, ")");
    }
}
