//! What functions mention that the module must number. Threads each survey a run of functions.

use rustc_hash::FxHashSet;
use truefold_ir::{
    AttrList, AttrSet, Body, Const, Context, Detail, GlobalData, Inst, Md, MdKind, Opcode, Place, Type, Value,
};

/// Something that may lead to an identified structure type.
#[derive(Clone, Copy)]
pub(super) enum Mention {
    Type(Type),
    Constant(Const),
    Attributes(AttrList),
    Metadata(Md),
}

/// Each list is in the order of first use, and has few repeats.
#[derive(Default)]
pub(super) struct Survey<'a> {
    pub mentions: Vec<Mention>,
    /// The function attributes of calls.
    pub groups: Vec<AttrSet>,
    pub metadata: Vec<Md>,
    /// The bodies that a `blockaddress` may look into.
    pub addressed: Vec<&'a Body>,
    seen_types: FxHashSet<Type>,
    seen_constants: Seen,
    seen_lists: Seen,
    seen_attachments: Seen,
}

/// A set of indices.
#[derive(Default)]
pub(super) struct Seen(Vec<bool>);

impl Seen {
    #[inline]
    fn contains(&self, index: usize) -> bool {
        self.0.get(index) == Some(&true)
    }

    /// Adds an index, and tells whether it is new.
    #[inline]
    pub fn insert(&mut self, index: usize) -> bool {
        if self.0.len() <= index {
            self.0.resize(2 * index + 64, false);
        }
        !std::mem::replace(&mut self.0[index], true)
    }
}

/// The attachments of a global, in the order that they print.
pub(super) fn attachments_of(ctx: &Context, global: &GlobalData) -> Vec<(MdKind, Md)> {
    let mut list = global.metadata.clone();
    list.sort_by_key(|&(kind, _)| ctx.md_kind_order(kind));
    list
}

impl<'a> Survey<'a> {
    pub fn function(&mut self, ctx: &Context, data: &GlobalData, body: Option<&'a Body>) {
        self.ty(data.ty);
        if let Some(function) = data.function() {
            self.mentions.push(Mention::Attributes(function.attrs));
            let constants = [function.personality, function.prefix, function.prologue];
            self.mentions.extend(constants.into_iter().flatten().map(Mention::Constant));
        }
        self.metadata.extend(attachments_of(ctx, data).iter().map(|&(_, md)| md));
        let Some(body) = body else { return };
        body.prefetch();
        let mut addressed = false;
        for block in body.blocks() {
            addressed |= body.is_address_taken(block);
            body.items(block).for_each(|item| self.item(ctx, body, item));
        }
        self.addressed.extend(addressed.then_some(body));
    }

    #[inline]
    fn ty(&mut self, ty: Type) {
        if ty.is_compound() && !self.seen_types.contains(&ty) {
            self.new_type(ty);
        }
    }

    #[cold]
    fn new_type(&mut self, ty: Type) {
        self.seen_types.insert(ty);
        self.mentions.push(Mention::Type(ty));
    }

    #[inline]
    fn operands(&mut self, ctx: &Context, operands: &[Value]) {
        for operand in operands {
            // All other values share the first entry, so that nothing branches on the kind of an operand.
            if !self.seen_constants.contains(operand.as_const().map_or(0, |constant| constant.index() + 1)) {
                self.new_operand(ctx, *operand);
            }
        }
    }

    #[cold]
    fn new_operand(&mut self, ctx: &Context, operand: Value) {
        self.seen_constants.insert(operand.as_const().map_or(0, |constant| constant.index() + 1));
        self.mentions.extend(operand.as_const().map(Mention::Constant));
        self.metadata.extend(ctx.as_metadata(operand));
    }

    #[inline]
    fn item(&mut self, ctx: &Context, body: &Body, item: Inst) {
        let (op, operands) = (body.op(item), body.operands(item));
        let (location, attachments) = (body.location(item), body.attachments(item));
        self.ty(op.ty);
        match op.detail {
            Detail::Call(call) => {
                let (callee, arguments) = operands.split_at(operands.len().min(1));
                self.operands(ctx, arguments);
                self.operands(ctx, callee);
                for wrapped in arguments.iter().filter_map(|&value| body.defined_by(value, Opcode::LocalMetadata)) {
                    self.operands(ctx, body.operands(wrapped));
                }
                if self.seen_lists.insert(call.attrs.index()) {
                    self.mentions.push(Mention::Attributes(call.attrs));
                    self.groups.push(ctx.attr_set_at(call.attrs, Place::Function));
                }
            }
            Detail::Record(record) => {
                let (locations, assignment) = operands.split_at(body.record_locations(item).len());
                self.operands(ctx, locations);
                self.metadata.push(record.variable);
                self.operands(ctx, assignment);
            }
            Detail::Gep(ty) | Detail::Alloca(truefold_ir::Alloca { allocated: ty, .. }) => {
                self.operands(ctx, operands);
                self.ty(ty);
            }
            _ => self.operands(ctx, operands),
        }
        if let Some(location) = location.filter(|location| self.metadata.last() != Some(location)) {
            self.metadata.push(location);
        }
        if !attachments.is_empty() && self.seen_attachments.insert(attachments.index()) {
            for (_, md) in ctx.attachments_in_order(attachments) {
                self.metadata.push(md);
                self.mentions.push(Mention::Metadata(md));
            }
        }
    }
}
