//! A hash of what IR means that is the same in every context, and ignores names, hints and debug information.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::FxHashMap;
use truefold_ir::{
    AttrList, Attribute, Block, Body, Const, ConstKind, Context, Detail, Global, GlobalKind, Inst, Md, MdKind,
    Operation, Type, TypeKind, Value,
};

use crate::machine::vocabulary::{Sense, loop_has, sense_of_attribute, sense_of_metadata};
use crate::machine::{Unit, block_addresses};
use crate::term::Key;

/// How far the contents of a local constant include those of the others that it points to.
const MAX_NESTING: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Type(Type),
    Const(Const),
    Global(Global),
    Attrs(AttrList),
    Md(Md),
}

/// Each item is hashed as the number of its first mention, and its contents follow once.
pub struct Digest<'m> {
    unit: &'m Unit<'m>,
    ctx: &'m Context,
    /// How many more levels of local constants are told by their contents.
    nesting: u32,
    hasher: DefaultHasher,
    numbers: FxHashMap<Item, usize>,
    pending: Vec<Item>,
}

impl<'m> Digest<'m> {
    fn of(unit: &'m Unit<'m>, start: impl FnOnce(&mut Self)) -> Key {
        let mut digest = Self {
            unit,
            ctx: unit.ctx,
            nesting: 0,
            hasher: DefaultHasher::new(),
            numbers: FxHashMap::default(),
            pending: Vec::new(),
        };
        start(&mut digest);
        while let Some(item) = digest.pending.pop() {
            digest.expand(item);
        }
        Key::new(digest.hasher.finish())
    }

    pub fn of_type(unit: &'m Unit<'m>, ty: Type) -> Key {
        Self::of(unit, |digest| digest.mention(Item::Type(ty)))
    }

    pub fn of_constant(unit: &'m Unit<'m>, constant: Const) -> Key {
        Self::of(unit, |digest| digest.mention(Item::Const(constant)))
    }

    pub fn of_metadata(unit: &'m Unit<'m>, md: Md) -> Key {
        Self::of(unit, |digest| digest.mention(Item::Md(md)))
    }

    pub fn of_attribute(unit: &'m Unit<'m>, attribute: &Attribute) -> Key {
        Self::of(unit, |digest| digest.attribute(attribute))
    }

    /// A variable's initializer, whatever the local constants in it are called.
    pub fn of_contents(unit: &'m Unit<'m>, global: Global) -> Option<Key> {
        Self::of_nested(unit, global, MAX_NESTING)
    }

    fn of_nested(unit: &'m Unit<'m>, global: Global, nesting: u32) -> Option<Key> {
        let initializer = unit.ctx.global(global).variable()?.initializer?;
        Some(Self::of(unit, |digest| {
            digest.nesting = nesting;
            digest.mention(Item::Const(initializer));
        }))
    }

    /// The types, bundles, assembly and metadata of a call.
    pub fn of_call(unit: &'m Unit<'m>, body: &Body, call: Inst) -> Key {
        let ctx = unit.ctx;
        Self::of(unit, |digest| {
            digest.mention_all(body.op(call).call().map(|call| call.signature), Item::Type);
            digest.mention_all(body.arguments(call).iter().map(|&arg| body.type_of(ctx, arg)), Item::Type);
            body.bundles(ctx, call).for_each(|(tag, values)| digest.add((ctx.bytes(tag), values.len())));
            for constant in body.operands(call).iter().filter_map(|operand| operand.as_const()) {
                if matches!(ctx.const_kind(constant), ConstKind::InlineAsm(_) | ConstKind::Metadata(_)) {
                    digest.mention(Item::Const(constant));
                }
            }
        })
    }

    pub fn of_operation(unit: &'m Unit<'m>, op: &Operation) -> Key {
        Self::of(unit, |digest| digest.operation(op))
    }

    /// What a global's address and its contents depend on.
    pub fn of_storage(unit: &'m Unit<'m>, global: Global) -> Key {
        let data = unit.ctx.global(global);
        Self::of(unit, |digest| {
            digest.add((data.linkage, data.align, data.thread_local, Self::of_contents(unit, global)));
            digest.add(data.variable().map(|it| (it.constant, unit.ctx.alloc_size(data.ty))));
            if let GlobalKind::Alias(target) | GlobalKind::IFunc(target) = data.kind {
                digest.mention(Item::Const(target));
            }
        })
    }

    /// What a call relies on. A callee that is defined answers for its own attributes.
    pub fn of_callee(unit: &'m Unit<'m>, callee: Global) -> Key {
        Self::of(unit, |digest| digest.callee(callee))
    }

    fn callee(&mut self, callee: Global) {
        match self.ctx.global(callee).function() {
            Some(function) if self.unit.defines(callee) => self.add(function.conv),
            _ => self.header(callee),
        }
    }

    /// What a function tells its callers.
    pub fn of_header(unit: &'m Unit<'m>, function: Global) -> Key {
        Self::of(unit, |digest| digest.header(function))
    }

    fn header(&mut self, function: Global) {
        let data = self.ctx.global(function);
        self.mention(Item::Type(data.ty));
        if let Some(function) = data.function() {
            self.add(function.conv);
            self.mention(Item::Attrs(function.attrs));
        }
    }

    /// A whole function, with the declarations that it uses.
    pub fn of_function(unit: &'m Unit<'m>, body: &Body) -> Key {
        let ctx = unit.ctx;
        let values = body.blocks().flat_map(|block| body.insts(block).map(Value::from).chain([block.into()]));
        let numbers: FxHashMap<_, _> = body.args().chain(values).zip(0u32..).collect();
        Self::of(unit, |digest| {
            digest.add(ctx.layout().text());
            digest.header(body.function());
            if let Some(function) = ctx.global(body.function()).function() {
                digest.add(function.gc.map(|name| ctx.bytes(name)));
                [function.prefix, function.prologue, function.personality]
                    .into_iter()
                    .for_each(|it| digest.mention_all(it, Item::Const));
            }
            let place = |(constant, _, block): (_, _, Block)| {
                (Self::of_constant(unit, constant).number(), numbers.get(&block.into()))
            };
            digest.add(block_addresses(ctx, body).into_iter().map(place).collect::<BTreeSet<_>>());
            for inst in body.all_insts() {
                digest.operation(body.op(inst));
                digest.add(body.operands(inst).len());
                for operand in body.operands(inst) {
                    digest.add(numbers.get(operand));
                    operand.as_const().into_iter().for_each(|constant| digest.mention(Item::Const(constant)));
                }
                body.callee(ctx, inst).into_iter().for_each(|callee| digest.callee(callee));
                for &(kind, md) in ctx.attachments(body.attachments(inst)) {
                    if kind == MdKind::LOOP && loop_has(ctx, md, b"llvm.loop.mustprogress") {
                        digest.add(kind);
                    }
                    if sense_of_metadata(ctx, kind, md) != Sense::Hint {
                        digest.add(ctx.md_kind_name(kind));
                        digest.mention(Item::Md(md));
                    }
                }
            }
        })
    }

    fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.hasher);
    }

    fn mention(&mut self, item: Item) {
        let next = self.numbers.len();
        let number = *self.numbers.entry(item).or_insert(next);
        self.pending.extend((number == next).then_some(item));
        self.add(number);
    }

    fn mention_all<T>(&mut self, items: impl IntoIterator<Item = T>, item: fn(T) -> Item) {
        items.into_iter().for_each(|it| self.mention(item(it)));
        self.add(usize::MAX);
    }

    fn operation(&mut self, op: &Operation) {
        let ctx = self.ctx;
        self.add((op.opcode, op.flags));
        self.mention(Item::Type(op.ty));
        self.add(op.access().map(|it| (it.align, it.volatile, it.ordering, it.scope.map(|scope| ctx.bytes(scope)))));
        match op.detail {
            Detail::Gep(ty) => self.mention(Item::Type(ty)),
            Detail::Indices(path) => self.add(ctx.indices(path)),
            Detail::Alloca(alloca) => {
                self.add((alloca.align, alloca.inalloca, alloca.swifterror));
                self.mention(Item::Type(alloca.allocated));
            }
            Detail::Access(_) => {}
            Detail::CmpXchg { failure, weak, .. } => self.add((failure, weak)),
            Detail::AtomicRmw(rmw, _) => self.add(rmw),
            Detail::Call(call) => {
                self.add((call.conv, call.tail));
                ctx.bundles(call.bundles).iter().for_each(|bundle| self.add((ctx.bytes(bundle.tag), bundle.len)));
                self.mention(Item::Type(call.signature));
                self.mention(Item::Attrs(call.attrs));
            }
            detail => self.add(detail),
        }
    }

    fn expand(&mut self, item: Item) {
        let ctx = self.ctx;
        match item {
            Item::Type(ty) => self.expand_type(ty),
            Item::Const(constant) => self.expand_constant(constant),
            Item::Global(global) => self.expand_global(global),
            Item::Attrs(list) => {
                let all = ctx.attr_sets(list).flat_map(|(place, set)| ctx.attrs(set).iter().map(move |it| (place, it)));
                for (place, attribute) in all.filter(|it| sense_of_attribute(ctx, it.1) != Sense::Hint) {
                    self.add(place);
                    self.attribute(attribute);
                }
                self.add(usize::MAX);
            }
            Item::Md(md) => {
                self.add(ctx.md_as_string(md));
                self.mention_all(ctx.md_as_constant(md), Item::Const);
                let tuple = ctx.node_of(md, truefold_ir::metadata::NodeKind::Tuple);
                self.mention_all(tuple.into_iter().flat_map(|node| node.items().flatten()), Item::Md);
            }
        }
    }

    fn attribute(&mut self, attribute: &Attribute) {
        self.add(attribute.kind());
        match attribute {
            Attribute::Type(_, ty) => self.mention(Item::Type(*ty)),
            Attribute::String(key, value) => self.add((self.ctx.bytes(*key), self.ctx.bytes(*value))),
            plain => self.add(plain),
        }
    }

    /// Whole modules are compared for all else that a global has.
    fn expand_global(&mut self, global: Global) {
        let data = self.ctx.global(global);
        self.add(self.unit.key(global));
        if self.unit.is_whole() {
            return;
        }
        self.add((data.linkage, data.align));
        self.mention(Item::Type(data.ty));
        match &data.kind {
            GlobalKind::Variable(it) => self.mention_all(it.initializer.filter(|_| it.constant), Item::Const),
            GlobalKind::Function(_) => {}
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self.mention(Item::Const(*target)),
        }
    }

    /// Whether a global is told by its contents, and not by its name.
    fn is_anonymous(&self, global: Global) -> bool {
        let data = self.ctx.global(global);
        self.nesting > 0 && data.linkage.is_local() && data.variable().is_some_and(|it| it.constant)
    }

    fn expand_type(&mut self, ty: Type) {
        let kind = self.ctx.type_kind(ty);
        self.add(discriminant(&kind));
        match kind {
            TypeKind::Vector(vector) => {
                self.add((vector.lanes, vector.scalable));
                self.mention(Item::Type(vector.element));
            }
            TypeKind::Array(array) => {
                self.add(array.len);
                self.mention(Item::Type(array.element));
            }
            TypeKind::Struct(body) => {
                self.add(body.map(|body| body.packed));
                self.mention_all(body.iter().flat_map(|body| body.fields.iter().copied()), Item::Type);
            }
            TypeKind::Function(function) => {
                self.add(function.is_variadic());
                self.mention_all(function.params().iter().copied().chain([function.result()]), Item::Type);
            }
            TypeKind::Target(target) => {
                self.add((self.ctx.bytes(target.name), &target.ints));
                self.mention_all(target.types.iter().copied(), Item::Type);
            }
            _ => self.add(ty),
        }
    }

    fn expand_constant(&mut self, constant: Const) {
        let (ctx, kind) = (self.ctx, self.ctx.const_kind(constant));
        let numbered =
            |digest: &mut Self, operand: Const| match ctx.as_global(operand).filter(|&it| digest.is_anonymous(it)) {
                Some(global) => digest.add(Self::of_nested(digest.unit, global, digest.nesting - 1)),
                None => digest.mention(Item::Const(operand)),
            };
        self.add(discriminant(kind));
        self.mention(Item::Type(ctx.const_type(constant)));
        ctx.const_operands(constant).iter().for_each(|&operand| numbered(self, operand));
        self.add(usize::MAX);
        match kind {
            ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Bytes(_) => self.add(kind),
            ConstKind::Global(global) if self.is_anonymous(*global) => {
                self.add(Self::of_nested(self.unit, *global, self.nesting - 1))
            }
            ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global) => {
                self.mention(Item::Global(*global));
            }
            ConstKind::BlockAddress(function, label) => {
                // A label's number is the reader's own, so the block is told by its place among those that have one.
                let place = self.unit.body(*function).and_then(|body| {
                    let own = body.labelled_block(*label)?;
                    body.blocks().filter(|&block| body.is_address_taken(block)).position(|block| block == own)
                });
                self.add((ctx.global_name(*function), place.ok_or(label)));
            }
            ConstKind::Expr(expr) => {
                self.add(&expr.in_range);
                self.operation(&expr.op);
            }
            ConstKind::InlineAsm(asm) => {
                self.add((ctx.bytes(asm.text), ctx.bytes(asm.constraints)));
                self.add((asm.side_effects, asm.align_stack, asm.intel_dialect, asm.unwinds));
            }
            ConstKind::Metadata(md) => self.mention(Item::Md(*md)),
            _ => {}
        }
    }
}
