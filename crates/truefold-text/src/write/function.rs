//! Functions: their blocks, and the operands of their instructions.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use truefold_ir::{
    AttrList, AttrSet, Block, BlockLists, Body, Const, Detail, Global, Opcode, Place, Type, Value, ValueKind,
};

use super::UNKNOWN;
use super::locals::for_each_local;
use super::numbering::Numbering;
use super::pool::{Memo, Operand, Part, Pool, Span};
use super::text::Text;

/// The column where the comment that lists a block's predecessors starts.
const COMMENT_COLUMN: usize = 50;

/// Writes one function after another, and keeps the text of all that comes up again.
pub(super) struct FunctionWriter<'a> {
    pub numbering: &'a Numbering<'a>,
    pub attachments: Memo,
    pub attribute_comments: Memo,
    pub group_references: Memo,
    pub masks: Memo,
    pub expressions: FxHashMap<truefold_ir::Md, Span>,
    pub shared: Pool,
    attribute_sets: Memo,
    types: FxHashMap<Type, Span>,
    constants: Vec<Operand>,
    /// The values of the current function.
    locals: Pool,
    slots: Vec<Operand>,
    blocks: Vec<Operand>,
    predecessors: OnceCell<BlockLists>,
}

impl<'a> FunctionWriter<'a> {
    pub fn new(numbering: &'a Numbering<'a>) -> Self {
        Self {
            numbering,
            attachments: Memo::default(),
            attribute_comments: Memo::default(),
            group_references: Memo::default(),
            masks: Memo::default(),
            expressions: FxHashMap::default(),
            shared: Pool::default(),
            attribute_sets: Memo::default(),
            types: FxHashMap::default(),
            constants: Vec::new(),
            locals: Pool::default(),
            slots: Vec::new(),
            blocks: Vec::new(),
            predecessors: OnceCell::new(),
        }
    }

    /// Spells the values of a body, whose instructions can then be written.
    pub fn enter(&mut self, body: &Body) {
        let mut locals = std::mem::take(&mut self.locals);
        locals.clear();
        self.slots.clear();
        self.slots.resize(body.slot_count(), Operand::default());
        self.blocks.clear();
        self.blocks.resize(body.block_count(), Operand::default());
        for_each_local(body, |value, ty, label| {
            let operand = locals.add_operand(|out| self.ty(out, ty), |out| label.write(out.put("%")));
            match value.kind() {
                ValueKind::Block(block) => self.blocks[block.index()] = operand,
                ValueKind::Inst(inst) => self.slots[inst.index()] = operand,
                ValueKind::Arg(position) => self.slots[position] = operand,
                ValueKind::Const(_) => {}
            }
        });
        self.locals = locals;
        self.predecessors.take();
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
        self.locals.paste(out, self.blocks[block.index()].part(Part::Label));
        let padding = COMMENT_COLUMN.saturating_sub(out.put(":").len() - start).max(1);
        out.put_prefix(&[b' '; COMMENT_COLUMN], padding);
        if predecessors.is_empty() {
            out.put("; No predecessors!");
        } else {
            // LLVM lists the uses of a block from the newest to the oldest.
            let name =
                |out: &mut Text, from: &Block| self.locals.paste(out, self.blocks[from.index()].part(Part::Value));
            out.put("; preds = ").list(predecessors.iter().rev(), name);
        }
    }

    fn items(&mut self, out: &mut Text, body: &Body, block: Block) {
        for item in body.items(block) {
            self.item(out.put("\n  "), body, item);
        }
        out.put("\n");
    }

    #[inline]
    pub fn ty(&mut self, out: &mut Text, ty: Type) {
        if ty.is_compound() { self.compound_type(out, ty) } else { self.numbering.ty(out, ty) }
    }

    fn compound_type(&mut self, out: &mut Text, ty: Type) {
        let span = *self.types.entry(ty).or_insert_with(|| self.shared.add(|out| self.numbering.ty(out, ty)));
        self.shared.paste(out, span);
    }

    /// Each attribute, with a space before it.
    #[inline]
    pub fn attributes(&mut self, out: &mut Text, set: AttrSet) {
        if !set.is_empty() {
            self.attribute_sets.put(out, set.index(), |out| self.numbering.attributes(out, set));
        }
    }

    pub fn result_attributes(&mut self, out: &mut Text, list: AttrList) {
        self.attributes(out, self.numbering.ctx.attr_set_at(list, Place::Result));
    }

    pub fn argument_name(&mut self, out: &mut Text, position: usize) {
        self.locals.paste(out, self.slots.get(position).copied().unwrap_or_default().part(Part::Value));
    }

    /// An operand without its type.
    #[inline]
    pub fn value(&mut self, out: &mut Text, body: &Body, value: Value) {
        self.operand(out, body, value, Part::Value);
    }

    /// An operand with its type.
    #[inline]
    pub fn typed(&mut self, out: &mut Text, body: &Body, value: Value) {
        self.operand(out, body, value, Part::Whole);
    }

    pub fn typed_list(&mut self, out: &mut Text, body: &Body, values: &[Value]) {
        out.list(values, |out, &value| self.typed(out, body, value));
    }

    #[inline(always)]
    fn operand(&mut self, out: &mut Text, body: &Body, value: Value, part: Part) {
        let (pool, operand) = match value.kind() {
            ValueKind::Inst(inst) => (&self.locals, self.slots.get(inst.index())),
            ValueKind::Arg(position) => (&self.locals, self.slots.get(position)),
            ValueKind::Block(block) => (&self.locals, self.blocks.get(block.index())),
            ValueKind::Const(constant) => (&self.shared, self.constants.get(constant.index())),
        };
        match operand.map(|operand| operand.part(part)).filter(|span| span.is_made()) {
            Some(span) => pool.paste(out, span),
            None => self.unspelled(out, body, value, part),
        }
    }

    /// A constant that is met for the first time, wrapped metadata, or a value that is not in the function.
    #[cold]
    fn unspelled(&mut self, out: &mut Text, body: &Body, value: Value, part: Part) {
        if let Some(constant) = value.as_const() {
            let operand = self.spell_constant(constant);
            return self.shared.paste(out, operand.part(part));
        }
        let inst = value.as_inst().filter(|inst| inst.index() < body.slot_count());
        if let (Some(inst), Part::Whole) = (inst, part) {
            self.ty(out, body.op(inst).ty);
            out.put(" ");
        }
        let is_wrapper = |value: &Value| body.defined_by(*value, Opcode::LocalMetadata).is_some();
        match inst.map(|inst| (body.op(inst).detail, body.operands(inst))) {
            Some((Detail::LocalMetadata { list }, values)) if !values.iter().any(is_wrapper) => {
                self.described(out, body, values, list);
            }
            _ => _ = out.put(UNKNOWN),
        }
    }

    fn spell_constant(&mut self, constant: Const) -> Operand {
        let (numbering, ty) = (self.numbering, self.numbering.ctx.const_type(constant));
        self.constants.resize(self.constants.len().max(constant.index() + 1), Operand::default());
        let operand = self.shared.add_operand(|out| numbering.ty(out, ty), |out| numbering.constant(out, constant));
        self.constants[constant.index()] = operand;
        operand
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
